import json

import pytest

PATIENT = ("--timeout", 300)


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["prove", "jaccard <= dice"], 0, "Proved: jaccard <= dice"),
        (["prove", "dice <= jaccard"], 1, "x = [1, 1]"),
        (["prove", "sqrt(b - c) >= 0"], 3, "Unknown"),
        (["prove", "sqrt(b - c) >= 0", "--defined-only"], 0, "where defined as written"),
        (["prove", "tversky <= jaccard"], 4, "alpha >= 1 and beta >= 1"),
        (["prove", "tversky <= jaccard", "-p", "alpha=2", "--assume", "beta > 1"], 0, "beta > 1"),
        (["equivalent", "jaccard", "dice"], 0, "2*s/(s + 1)"),
        (["equivalent", "jaccard", "-dice"], 1, "exactly opposite"),
        (["equivalent", "a", "a - b", "--fixed", "x"], 0, "for each fixed x"),
        (["equivalent", "tversky", "dice", "-p", "α=2"], 4, "beta == 2"),
        (["equivalent", "manhattan", "euclidean", "--domain", "binary"], 0, "sqrt(s)"),
    ],
)
def test_the_exit_status_tells_the_verdict(simdsl, arguments, status, text):
    result = simdsl(*arguments, *PATIENT)
    assert result.exit_code == status and text in result.stdout


def test_json(simdsl):
    answer = json.loads(simdsl("equivalent", "jaccard", "1 - jaccard", "--json", *PATIENT).stdout)
    assert (answer["status"], answer["reversed"], answer["link"]) == ("refuted", True, "1 - s")
    assert all(len(run["entries"]) == 4 for run in answer["witness"]["runs"])


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["prove", "jaccard"], "not a comparison"),
        (["equivalent", "jacard", "dice"], "Did you mean 'jaccard'"),
        (["equivalent", "tversky", "dice", "-p", "alpah=1"], "Did you mean 'alpha'"),
    ],
)
def test_bad_input(simdsl, arguments, text):
    result = simdsl(*arguments)
    assert result.exit_code == 2 and text in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["prove", "dice <= jaccard"], 1),
        (["equivalent", "jaccard", "dice"], 0),
        (["check", "a/(a + alpha*b + c)", "symmetric"], 4),
    ],
)
def test_verify_repeats_the_verdict_of_a_certificate(simdsl, tmp_path, arguments, status):
    path = tmp_path / "proof.json"
    asked, checked = simdsl(*arguments, "--certificate", path, *PATIENT), simdsl("verify", path)
    assert (asked.exit_code, checked.exit_code) == (status, status)
    assert asked.stdout.splitlines()[:2] == checked.stdout.splitlines()[:2]
    assert json.loads(simdsl("verify", "-", "--json", stdin=path.read_text()).stdout)["holes"] == []
    path.write_text(path.read_text().replace("dice", "(a - n)").replace("+ c)", "+ 2*c)"))
    refused = simdsl("verify", path)
    assert refused.exit_code == 2 and "proof.json is refused" in refused.stderr


def test_an_unknown_verdict_writes_no_certificate(simdsl, tmp_path):
    result = simdsl("prove", "sqrt(b - c) >= 0", "--certificate", tmp_path / "proof.json", *PATIENT)
    assert result.exit_code == 3 and "is not written" in result.stderr and not list(tmp_path.iterdir())


def test_a_certificate_is_for_one_property(simdsl, tmp_path):
    result = simdsl("check", "dice", "symmetric", "psd", "--certificate", tmp_path / "proof.json")
    assert result.exit_code == 2 and "one property" in result.stderr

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

"""A user's properties, from a library file to every interface."""

import json
import pickle

import pytest
from typer.testing import CliRunner

import simdsl as sd
from simdsl.analysis.explanation import Findings
from simdsl.cli.app import build
from simdsl.entries.library import load_library
from simdsl.present.results.meanings import meanings
from simdsl.proofs.common.setting import Setting

ROWS = """
[lenient]
claim = "at(S, b=b + 1) == S"
sentence = "forgives false alarms <b>{0}</b>"
holds = "Guessing 1 everywhere costs nothing."

[bounded]
claim = ["S <= 1", "S >= -1"]
"""


@pytest.fixture
def library(tmp_path):
    (path := tmp_path / "own.toml").write_text(ROWS)
    return str(path)


def run(*words):
    return CliRunner().invoke(build(), words)


def test_a_library_may_hold_only_properties(library):
    own = load_library(library)
    assert list(own) == list(sd.catalog) and own != sd.catalog
    assert list(pickle.loads(pickle.dumps(own)).properties) == [*sd.catalog.properties, "lenient", "bounded"]
    assert sd.measure("a/(a + c + 1)", library=library).check("lenient", timeout=60)
    with pytest.raises(sd.FormulaError, match="no property 'lenient'"):
        sd.measure("recall").check("lenient")


def test_a_claim_may_use_the_entries_of_its_file(tmp_path):
    (path := tmp_path / "own.toml").write_text('[mine]\nformula = "a/n"\n[generous]\nclaim = "S >= mine"')
    assert sd.measure("jaccard", library=path).check("generous", timeout=60)
    assert not sd.measure("mine/2", library=path).check("generous", timeout=60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[p]\nclaim = "S + 1"', "property 'p'.*is a comparison"),
        ('[p]\nclaim = "jaccard <= 1"', "has no S"),
        ('[p]\nclaim = "S <= jacard"', "Did you mean 'jaccard'"),
        ('[p]\nclaim = "S <= (1"', r"property 'p'(.|\n)*\^"),
        ("[p]\nclaim = 3", "'claim' must be"),
        ("[p]\nclaim = [1]", "'claim' must be text"),
        ("[p]\nclaim = []", "one claim or more"),
        ('[p]\nsentence = "is good"', "'claim' is missing"),
        ('[p]\nclaim = "S > 0"\nsentense = "is good"', "Did you mean 'sentence'"),
        ('[p]\nclaim = "S > 0"\nformula = "a"', "not both"),
        ('[p]\nclaim = "S > 0"\nprover = "psd"', "or a prover"),
        ('[p]\nclaim = "S > 0"\nkind = "transfer"', "'kind' must be"),
        ('[p]\nclaim = "S > 0"\nassume = "S < 1"', "Only a claim may speak of S"),
        ('[p]\nclaim = "each(dist, S*x) > 0"', "cannot change its rows"),
        ('[p]\nclaim = "S > 0"\nwhole = "k"', "'k' is not a letter of any claim"),
        ('[p]\nprover = "triangel"', "Did you mean 'triangle'"),
        ('[metric]\nclaim = "S > 0"', "taken by a built-in property"),
        ('[root_p]\nclaim = "S > 0"', "square root"),
        ('[properties.p]\nclaim = "S > 0"', r"Write \[p\]"),
    ],
)
def test_bad_rows(tmp_path, text, message):
    (path := tmp_path / "own.toml").write_text(text)
    with pytest.raises(sd.FormulaError, match=message):
        sd.measure("jaccard", library=path)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["dice", "symmetric", "bounded"], 0),
        (["tversky", "symmetric", "lenient"], 1),
        (["tversky", "symmetric", "bounded"], 4),
        (["tversky", "symmetric", "--assume", "alpha == beta"], 0),
        (["tversky", "symmetric", "-p", "alpha=1", "-p", "beta=2"], 1),
        (["sqrt(b - c)", "positive"], 3),
        (["sqrt(b - c)", "positive", "--defined-only"], 0),
        (["dice", "symetric"], 2),
        (["dice"], 2),
    ],
)
def test_the_command_check(library, words, status):
    assert run("check", *words, "--library", library, "--timeout", "60").exit_code == status


def test_the_command_prints_json_and_lists(library):
    assert json.loads(run("check", "dice", "symmetric", "--json").stdout)["status"] == "proved"
    both = json.loads(run("check", "dice", "bounded", "lenient", "--json", "--library", library).stdout)
    assert [one["status"] for one in both] == ["proved", "refuted"] and "m(x, y)" in both[1]["witness"][
        "code"
    ]
    assert "at(S, b=b + 1) == S" in run("check", "--list", "--library", library).stdout


def test_a_property_that_does_not_apply_spares_the_others():
    result = run("check", "dice", "scale_invariant", "symmetric")
    assert result.exit_code == 2 and "scale_invariant does not apply" in result.stderr
    assert result.stdout.startswith("Proved: dice is symmetric")


def test_they_can_be_required(library):
    listed = run("list", "wong", "--require", "lenient", "--library", library).stdout
    names = {line.split("\t")[0] for line in listed.splitlines()}
    assert "wong_1" in names and "wong_2" not in names
    rows = [[1, 1, 0, 0], [1, 0, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1], [0, 0, 0, 1], [0, 1, 1, 1]]
    candidates = ["dice", sd.measure("wong_1")]
    found = sd.select(rows, list("AAABBB"), candidates, require="lenient", library=library, k=1, folds=3)
    assert found.formula == "wong_1" and found.excluded == {"dice": "lenient: no"}


def test_explain_says_what_they_mean_and_leaves_out_what_the_assumptions_contradict(library):
    found = sd.measure("a/(a + c + 1)", library=library).explain(assume="(a + b)*(c + d) == 0", timeout=120)
    assert {"Guessing 1 everywhere costs nothing.", "It has the property bounded."} <= set(found.conclusions)
    assert found.to_dict()["properties"]["lenient"]["status"] == "proved"
    assert "<b>{0}" not in found._repr_html_() and "lenient" in found.to_latex()
    assert "class_symmetric" in found.properties and "strictly_monotone" not in found.properties


def test_explain_says_when_the_rule_for_0_over_0_alone_breaks_a_symmetry():
    measure = sd.measure("yule_q")
    verdicts = {"class_symmetric": measure.check("class_symmetric", timeout=120)}
    found = Findings("yule_q", "", "similarity", Setting(), properties=verdicts, rows=sd.catalog.properties)
    [sentence] = meanings(found)
    assert sentence.startswith("Wherever the formula is defined, it is unchanged when 0 and 1 are exchanged.")
    assert "Only the rule for 0/0 breaks that" in sentence
    first, second = map(eval, sentence.rstrip(".").partition("= ")[2].split(" and "))
    assert first == second[::-1] and measure.from_counts(*first) != measure.from_counts(*second)

"""Nothing is decided unless the checker accepts it, whatever the search says."""

import json
from dataclasses import replace

import pytest
import sympy

import simdsl as sd
from simdsl.analysis import worker
from simdsl.analysis.assumptions import setting_of
from simdsl.checker.goals import Step
from simdsl.checker.questions import Question
from simdsl.proofs import prover, questions
from simdsl.proofs.common.example import Example
from simdsl.proofs.headers import header_of
from simdsl.proofs.verdict import Range, Verdict

S = sympy.Symbol("s")


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(worker, "run", lambda function, *args, timeout: function(*args))


@pytest.fixture
def lying(monkeypatch):
    """Makes the search change its answer to one kind of question."""

    def lie(question, change):
        honest = getattr(questions, question)
        monkeypatch.setattr(questions, question, lambda *args, **more: change(honest(*args, **more)))

    return lie


@pytest.mark.parametrize(
    ("claim", "lie"),
    [
        ("dice <= jaccard", Verdict("proved")),
        ("sqrt(b - c) >= 0", Verdict("proved")),
        ("jaccard <= dice", Verdict("refuted", example=Example.of([1, 1], [1, 0]))),
        (
            "tversky <= jaccard",
            Verdict("refuted", example=Example.of([1, 1], [1, 0], parameters={"alpha": 0})),
        ),
    ],
)
def test_a_search_that_lies_yields_unknown(lying, claim, lie):
    lying("prove", lambda _: lie)
    verdict = sd.prove(claim)
    assert (verdict.status, verdict.certificate, verdict.witness) == ("unknown", None, None)


@pytest.mark.parametrize("condition", ["alpha >= 1", "(alpha >= 2) & (beta >= 1)"], ids=["weak", "strong"])
def test_a_condition_is_checked_in_both_directions(lying, condition):
    form = sympy.sympify(condition, {name: sympy.Symbol(name) for name in ("alpha", "beta")})
    lying("prove", lambda verdict: replace(verdict, condition=form))
    assert sd.prove("tversky <= jaccard").status == "unknown"


def test_a_tactic_that_lies_yields_unknown(lying, monkeypatch):
    lying("check", lambda _: Verdict("proved"))
    monkeypatch.setattr(prover, "_tactics", [(0, ("all",), lambda goal: [Step(goal, "parts", {}, ())])])
    monkeypatch.setattr(prover, "_proofs", {})
    assert sd.measure("1 - dice").check("metric").status == "unknown"


def test_a_remark_that_does_not_check_is_dropped(lying):
    lying("equivalent", lambda verdict: replace(verdict, link=S, reversed=verdict.status == "refuted"))
    alike, apart = sd.equivalent("jaccard", "dice"), sd.equivalent("jaccard", "a")
    assert (alike.status, alike.link, apart.status, apart.reversed) == ("proved", None, "refuted", False)


def test_an_end_that_does_not_check_is_dropped(lying):
    lying("bounds", lambda found: replace(found, low=sympy.S(-1), high=sympy.S.Half))
    found = sd.measure("jaccard").range()
    assert (tuple(found), found.tight) == ((-1, sympy.oo), (False, False))
    assert sd.verify(found.certificate).interval == "within [-1, inf]"


def test_an_answer_that_is_offered_early_is_checked_too(monkeypatch):
    def hasty(tree, setting, offer):
        offer(Range(sympy.S(0), sympy.S.Half))
        return Range(sympy.S(0), sympy.S(1))

    offered = []
    monkeypatch.setattr(questions, "bounds", hasty)
    monkeypatch.setattr("simdsl.analysis.verdicts.offer", offered.append)
    assert (tuple(sd.measure("jaccard").range()), tuple(offered[0])) == ((0, 1), (0, sympy.oo))


def test_identify_lists_only_what_checks(monkeypatch):
    monkeypatch.setattr(questions, "equivalent", lambda *_: Verdict("proved"))
    monkeypatch.setattr(questions, "prove", lambda *_: Verdict("proved"))
    monkeypatch.setattr(prover, "prove", lambda goal: None)
    known = sd.measure("a/(a + (b + c)/2)").identify()
    assert not known and {"dice", "jaccard"} <= set(known.undecided)


@pytest.mark.parametrize(
    ("options", "claim"),
    [
        ({"alpha": 0.5, "beta": "1/2"}, "tversky with alpha = 0.5, beta = 0.5 is symmetric"),
        (
            {"alpha": 1, "beta": 1, "undefined": 0},
            "tversky with alpha = 1, beta = 1, undefined = 0 is symmetric",
        ),
    ],
)
def test_a_certificate_holds_the_options_of_its_measure(options, claim):
    certificate = sd.measure("tversky", **options).check("symmetric").certificate
    assert sd.verify(json.loads(json.dumps(certificate))).claim == claim


def test_a_certificate_holds_the_entries_that_it_needs(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        '[mild]\nformula = "a/(a + half)"\n[half]\nformula = "(b + c)/2"\n[secret]\nformula = "a"'
    )
    certificate = sd.prove("jaccard <= mild", library=path).certificate
    path.unlink()
    assert list(certificate["formulas"][0]["library"]) == ["mild", "half"]
    assert "It defines half as (b + c)/2." in str(sd.verify(certificate))


def test_other_arrays_and_fits_are_other_formulas():
    def distinct(first, second):
        return len(set(Question(header_of("equivalent", [first, second], setting_of([first, second]))).trees))

    weighted, scaled = sd.measure("weighted(manhattan, w)"), sd.measure("ranged(manhattan)")
    for make in (lambda u: weighted.bind(w=u), lambda u: scaled.fit([[0, 0], u])):
        assert (distinct(make([1, 2]), make([1, 2])), distinct(make([1, 2]), make([2, 1]))) == (1, 2)


def test_an_assumption_that_is_not_needed_loses_no_proof():
    assert sd.prove("chord <= 2", assume="dist <= 1", defined_only=True, timeout=300).status == "proved"


def test_a_claim_through_views_is_not_proved_of_nothing():
    assert sd.prove("p*presence(jaccard) + ranged(dist) < -5", assume=["p > 1", "p < 1"]).status == "unknown"
    assert sd.measure("each(1/dist, 2*x)").check("maximal", defined_only=True).status == "unknown"

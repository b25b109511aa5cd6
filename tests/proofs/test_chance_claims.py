"""The published results on chance, the rules for sums, and near misses of each."""

import pytest

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, prove, values_on

MIXED = ["a + b > 0", "a + c > 0", "b + d > 0", "c + d > 0"]


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("expected(a) == (a + b)*(a + c)/n", None),
        ("adjusted(simple_matching) == cohen_kappa", None),
        ("adjusted(dice) == cohen_kappa", None),
        ("adjusted(simpson) == (a*d - b*c)/min((a + b)*(b + d), (a + c)*(c + d))", MIXED),
        ("expected(cohen_kappa) == 0", MIXED),
        ("expected(jaccard) == 73/200", ["a + b == 3", "a + c == 3", "n == 6"]),
        ("0 < expected(jaccard) < 1", MIXED),
        ("expected(jaccard) <= expected(dice)", None),
        ("expected(n*dice - jaccard) == n*expected(dice) - expected(jaccard)", None),
        ("expected(swap(tversky(1, 2))) == swap(expected(tversky(1, 2)))", None),
        ("adjusted(jaccard) <= 1", None),
    ],
)
def test_proved(claim, assume):
    assert prove(claim, assume=assume).status == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "expected(cohen_kappa) == 0",
        "expected(jaccard) < 1",
        "expected(jaccard) >= expected(dice)",
        "expected(jaccard^2) == expected(jaccard)^2",
        "expected(a*jaccard) == a*expected(jaccard)",
        "expected(tversky(1, 2)) == swap(expected(tversky(1, 2)))",
    ],
)
def test_refuted(claim):
    verdict = prove(claim)
    assert verdict.status == "refuted"
    assert values_on(verdict, claim, "xy") == [0]


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        # Each is true of the formulas on the pair's own table, and fails only where no search sums.
        ("expected(jaccard*(a < 1000)) == expected(jaccard)", ["a < 1000"]),
        ("expected(a*jaccard) == a*expected(jaccard)", ["a == 1000", "d == 1000"]),
    ],
)
def test_near_misses_are_not_proved(claim, assume):
    assert prove(claim, assume=assume).status != "proved"


@pytest.mark.parametrize(
    ("text", "status", "shown"),
    [
        ("forbes_1", "proved", "E0 = 1"),
        ("adjusted(jaccard)", "proved", "E0 = 0"),
        ("russell_rao", "refuted", "E = (a + b)*(a + c)/n^2"),
        ("odds_ratio", "refuted", "inf"),
        ("tversky", "refuted", "all values of the parameters"),
    ],
)
def test_constant_baseline(text, status, shown):
    verdict = check(text, "constant_baseline")
    assert verdict.status == status
    assert shown in " ".join(verdict.steps)


def test_the_witness_of_a_baseline_shows_both_means():
    *lines, last = check("presence(jaccard)", "constant_baseline").calls
    names = {"sd": sd}
    exec("\n".join(lines), names)
    assert eval(last, names) == pytest.approx((5 / 9, 1 / 2))


@pytest.mark.parametrize(
    ("text", "assume"), [("jaccard", "b > 0"), ("jaccard", "a + b == 3"), ("n + 0*a", "n > 4")]
)
def test_a_baseline_fails_on_two_pairs_that_meet_the_assumption(text, assume):
    verdict = check(text, "constant_baseline", assume=assume)
    assert verdict.status == "refuted"
    assert values_on(verdict, assume, "xy", "zt") == [1, 1]
    first, second = values_on(verdict, f"expected({text})", "xy", "zt")
    assert first != second


def test_a_baseline_fails_where_it_is_defined():
    verdict = check("a/b", "constant_baseline", defined_only=True)
    first, second = values_on(verdict, "expected(defined(a/b))", "xy", "zt")
    assert verdict.status == "refuted"
    assert 0 < abs(first - second) < float("inf")


@pytest.mark.parametrize("text", ["expected(sokal_sneath_1)", "adjusted(rogers_tanimoto)"])
def test_a_mean_keeps_the_symmetry_of_its_formula(text):
    assert check(text, "class_symmetric").status == "proved"


def test_range_of_a_mean_as_written():
    assert tuple(sd.measure("expected(yule_q)").range(defined_only=True, timeout=PATIENCE)) == (-1, 1)


@pytest.mark.parametrize(
    ("text", "shown"), [("adjusted(precision)", "(-inf, 1]"), ("a/expected(a)", "[0, inf]")]
)
def test_a_closed_form_shows_that_an_end_is_tight(text, shown):
    assert str(sd.measure(text).range(timeout=PATIENCE)) == shown


def test_range_of_a_sum():
    found = sd.measure("expected(jaccard)").range(timeout=PATIENCE)
    assert (found.low, found.high) == (0, 1)

"""Verdicts through views: what carries back, and what must stay unknown."""

import numpy as np
import pytest

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, equivalent, prove

MIX = "0.7*presence(jaccard) + 0.3*standardized(gaussian_kernel(1))"


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("mahalanobis", "metric"),
        ("weighted(ranged(manhattan), w)", "metric"),
        ("nominal(1 - jaccard)", "metric"),
        ("1 - fuzzy(jaccard)", "metric"),
        ("1 - presence(jaccard)", "triangle"),
        ("on(dist, 0, 1) + 2*on(manhattan, 2)", "triangle"),
        ("weighted(jaccard, w)", "normalized"),
        ("swap(precision)", "normalized"),
        (MIX, "normalized"),
        (MIX, "psd"),
        ("gaussian(rescale(mahalanobis), 0.5, 2)", "maximal"),
        ("rescale(jaccard)", "monotone"),
        ("weighted(dist, w) + weighted(manhattan, v)", "metric"),
        ("2*presence(a/(b + c)) + dist", "positive"),
    ],
)
def test_a_proof_carries_back(formula, name):
    assert check(formula, name).status == "proved"


def test_a_fitted_linear_view_keeps_a_metric_a_metric():
    fitted = sd.measure("mahalanobis").fit(np.random.default_rng(0).random((9, 3)))
    assert check(fitted, "metric").status == "proved"


@pytest.mark.parametrize(
    ("formula", "name", "values", "rows"),
    [
        ("skip_missing(dist)", "triangle", {}, ([0, 0], [np.nan, 0], [9, 0])),
        ("on(dist, 0)", "metric", {}, ([1, 2], [1, 3], None)),
        ("weighted(dist, w)", "metric", {"w": [1, 0]}, ([1, 2], [1, 3], None)),
    ],
)
def test_a_view_that_breaks_a_metric_is_not_proved(formula, name, values, rows):
    measure, (x, y, z) = sd.measure(formula, **values), rows
    assert measure(x, y) == 0 if z is None else measure(x, z) > measure(x, y) + measure(y, z)
    assert check(measure, name, defined_only=True).status == "unknown"


@pytest.mark.parametrize(
    ("claim", "x", "w"),
    [
        ("fuzzy(a^2) >= fuzzy(a)", [0.5], None),
        ("quadratic(b) >= 0", [1.0], None),
        ("weighted(presence(sum(x^2) >= 1 or sum(x^2) == 0), w) == 1", [1.0], [0.5]),
        ("standardized(sum(x)) >= 0", [0.0], None),
    ],
)
def test_what_holds_only_for_whole_or_unsigned_values_is_not_proved(claim, x, w):
    measure = sd.measure(claim, **({"w": w} if w else {}))
    assert measure.fit([[0], [2]])(x, [2]) == 0
    assert prove(measure, domain="nonnegative").status == "unknown"


def test_a_witness_carries_back_only_through_views_that_leave_it_alone():
    verdict = check("1 - fuzzy(dice)", "triangle")
    measure, (x, y, z) = sd.measure("1 - fuzzy(dice)"), verdict.witness
    assert measure(x, z) > measure(x, y) + measure(y, z)
    # On one column Dice's distance is a metric.
    assert check("on(1 - dice, 0)", "triangle").status == "unknown"


def test_a_witness_for_some_parameters_does_not_carry_back_either():
    formula = "sum(abs(x - y)^p)^q"
    assert check(formula, "triangle").witness == check(f"skip_missing({formula})", "triangle").witness
    verdict = check(f"ranged({formula})", "triangle")
    assert (verdict.status, verdict.witness) == ("unknown", None)


def test_what_a_refutation_proves_besides_stays_inside_the_views():
    verdict = equivalent("quadratic(b)", "quadratic(-b^2)")
    assert (verdict.status, verdict.reversed) == ("refuted", False)
    assert "inside the views" in verdict.steps[0]


def test_rescale_clips_and_so_keeps_neither_ranks_nor_triangles():
    measure = sd.measure("rescale(dist)").fit([[0], [1], [2]])
    assert measure([0], [0]) == measure([0], [1]) == measure([1], [2]) == 0 < measure([0], [2])
    assert check(measure, "triangle").status == equivalent(measure, "dist").status == "unknown"


def test_rescale_has_other_ends_under_other_views():
    claim = "presence(rescale(manhattan)) == rescale(manhattan)"
    assert sd.measure(claim).fit([[5, 0], [1, 1], [0, 9]])([1, 0], [0, 1]) == 0
    assert prove(claim, domain="binary").status == "unknown"


def test_a_parameter_that_the_inner_formula_lacks_does_no_harm():
    assert check("weighted(precision, w)", "symmetric").status == "unknown"
    x, y = check(formula := "presence(precision) + p*fuzzy(jaccard)", "symmetric").witness
    assert all(sd.measure(formula, p=p)(x, y) != sd.measure(formula, p=p)(y, x) for p in (0.1, 1, 9))


@pytest.mark.parametrize("view", ["weighted", "bilinear"])
def test_two_free_arrays_make_two_views(view):
    assert prove(f"{view}(dist, w) == {view}(dist, v)").status == "unknown"
    assert prove(f"{view}(dist, w) <= {view}(2*dist, w)").status == "proved"


@pytest.mark.parametrize(
    "formula",
    [
        "presence(a/(b + c))*(b + c)",
        "rescale(b + c)*(a/(b + c))",
        "P*exp(-P) + dist where P = presence(a/(b + c))",
    ],
)
def test_no_limit_mends_inf_times_zero_across_views(formula):
    with pytest.raises(sd.UndefinedValueError):
        sd.measure(formula).fit([[1, 0], [1, 1], [0, 1]])([1, 1], [1, 1])
    assert check(formula, "positive").status == "unknown"


def test_a_step_under_fuzzy_can_cross_a_pole():
    measure = sd.measure("fuzzy(a/(b - a))")
    assert measure([1.5, 1], [0.5, 1]) < measure([1.5], [0.5])
    assert check("a/(b - a)", "monotone", defined_only=True).status == "proved"
    assert check(measure, "monotone", defined_only=True).status == "unknown"
    assert check("presence(a/(b - a))", "monotone").only_at_resolved_forms
    verdict = check(measure, "monotone")
    assert (verdict.status, verdict.only_at_resolved_forms) == ("refuted", False)


def test_no_link_reads_a_length_that_a_view_has_changed():
    verdict = equivalent("on(manhattan, 0, 1)", "on(mean_absolute, 0, 1)")
    assert (verdict.status, verdict.link) == ("proved", None)
    assert str(equivalent("ranged(manhattan)", "ranged(mean_absolute)").link) == "s/n"


def test_presence_is_a_metric_only_on_bits():
    x, y = check("1 - presence(jaccard)", "metric").witness
    assert x != y
    assert sd.measure("1 - presence(jaccard)")(x, y) == 0
    assert check("1 - presence(jaccard)", "metric", domain="binary").status == "proved"


def test_skip_missing_can_raise_so_it_is_proved_only_where_defined():
    assert check("gower", "symmetric").status == "unknown"
    assert check("gower", "symmetric", defined_only=True).status == "proved"


def test_comparisons_need_the_same_views_on_both_sides():
    assert str(equivalent("fuzzy(jaccard)", "fuzzy(dice)").link) == "2*s/(s + 1)"
    assert prove("presence(jaccard) <= presence(dice)").status == "proved"
    assert equivalent("fuzzy(jaccard)", "presence(jaccard)").status == "unknown"
    assert equivalent("mahalanobis", "dist").status == "unknown"


def test_on_bits_presence_and_fuzzy_change_nothing():
    assert str(equivalent("jaccard", "presence(dice)").link) == "2*s/(s + 1)"
    first, second = sd.measure("fuzzy(jaccard)"), sd.measure("presence(ochiai)")
    x, y, z, t = equivalent(first, second).witness
    assert np.sign(first(x, y) - first(z, t)) != np.sign(second(x, y) - second(z, t))


def test_bounds_carry_back_but_are_tight_only_with_the_witnesses():
    assert repr(sd.measure("presence(phi)").range(timeout=PATIENCE)) == "[-1, 1]"
    assert repr(sd.measure("on(phi, 0)").range(timeout=PATIENCE)) == "within [-1, 1]"

"""Calculus with `at`, `each`, `soft` and `adjusted`, and on poles and tiny values of functions."""

import math

import pytest
import sympy

import simdsl as sd
from simdsl import plots

PATIENT = {"timeout": 300}


@pytest.mark.parametrize(
    ("formula", "twin"),
    [
        ("adjusted(dice)", "cohen_kappa"),
        ("exp(-each(dist, sqrt(x))^2)", "exp(-sqrt(sum((sqrt(x) - sqrt(y))^2))^2)"),
    ],
)
def test_discrimination_is_that_of_the_formula_written_out(formula, twin):
    found, expected = (sd.measure(text).discrimination(**PATIENT) for text in (formula, twin))
    assert found.peaks == expected.peaks
    assert sympy.simplify(found.derivative - expected.derivative) == 0
    assert plots.profile(formula).get_xlabel() == plots.profile(twin).get_xlabel()


@pytest.mark.parametrize("formula", ["soft(dice)", "each(bray_curtis, sqrt(x))"])
def test_the_value_at_two_zero_vectors_is_that_of_evaluation(formula):
    measure = sd.measure(formula)
    [place] = (place for place in measure.singularities(**PATIENT) if place.both_empty)
    assert float(place.value) == measure([0, 0], [0, 0])


def test_a_parameter_inside_a_reduction_is_seen_through_each():
    assert sd.measure("exp(-each(dist, sqrt(x)))").limit(z="inf", **PATIENT).value == 0
    with pytest.raises(sd.FormulaError, match="inside a reduction"):
        sd.measure("each(minkowski(p), sqrt(x))").limit(p="inf", **PATIENT)


def test_a_member_is_found_through_at():
    assert sd.measure("at(tversky(t, 1), b=c, c=b)").identify(**PATIENT).equal == ["tversky(1, t)"]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [("sum(abs(cumsum(x) - cumsum(y)))", "rank and cumsum"), ("adjusted(jaccard)", "no closed form")],
)
@pytest.mark.parametrize("analysis", ["discrimination", "singularities"])
def test_what_cannot_be_written_out_is_refused(formula, cause, analysis):
    with pytest.raises(sd.SimdslError, match=cause):
        getattr(sd.measure(formula), analysis)(**PATIENT)


@pytest.mark.parametrize(
    ("formula", "poles"),
    [("tan(dist)", ["cos(dist) == 0"]), ("sum(tan(x - y))", ["cos(x - y) == 0 in a term"]), ("tan(a/n)", [])],
)
def test_the_poles_of_tan_are_listed_if_they_can_be_met(formula, poles):
    places = sd.measure(formula).singularities(**PATIENT)
    assert [place.where for place in places if place.meaning == "a pole of tan"] == poles


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("log1p(a*1e-20)*b/b", math.log1p(2e-20)),
        ("log1p(1e-20)*b/b", math.log1p(1e-20)),
        ("3*expm1(a*1e-20 + b)*sin(b)/b", 3 * math.expm1(2e-20)),
        ("exp(-50*a)*expm1(b)/b", math.exp(-100)),
    ],
)
def test_a_limit_keeps_tiny_values(formula, expected):
    assert sd.measure(formula).from_counts(2, 0, 1, 1) == pytest.approx(expected, rel=1e-12, abs=0)

import math

import numpy as np
import pytest
import sympy
from sympy import Rational, nan, oo, pi

import simdsl as sd

PATIENT = {"timeout": 300}
alpha, beta, sigma, theta = sympy.symbols("alpha beta sigma theta")


def discrimination(formula, **options):
    return sd.measure(formula).discrimination(**options, **PATIENT)


def severity(formula, *level):
    return sd.measure(formula).severity(*level, **PATIENT)


@pytest.mark.parametrize(
    "formula", ["jaccard", "ochiai", "phi", "simpson", "ct4", "russell_rao", "cosine + 0*a"]
)
def test_the_gradient_matches_differences_of_values(formula):
    measure, table = sd.measure(formula), {"a": 3, "b": 2, "c": 5, "d": 7}
    for count, slope in discrimination(formula).gradient.items():
        low, high = (measure.from_counts(**{**table, count: table[count] + step}) for step in (-1e-5, 1e-5))
        assert float(slope.subs(table)) == pytest.approx((high - low) / 2e-5, abs=1e-7)


@pytest.mark.parametrize(
    ("formula", "splits"),
    [
        ("dice", False),
        ("fermi_dirac", False),
        ("ochiai", True),
        ("tversky(0.9, 0.1)", True),
        ("simpson", True),
    ],
)
def test_the_profile_is_the_measure_in_its_angles(formula, splits):
    found, (a, b, c) = discrimination(formula), (3, 2, 5)
    assert (found.second_angle is not None) == splits
    angles = {found.variable: math.atan((b + c) / a), "psi": math.atan(c / b)}
    assert float(found.profile.subs(angles)) == pytest.approx(sd.measure(formula).from_counts(a, b, c))
    assert float(found.derivative.subs(angles)) == pytest.approx(
        float(found.profile.diff(found.variable).subs(angles))
    )


@pytest.mark.parametrize(
    "formula", ["ct4", "phi", "a - b", "jaccard if a > 3 else 0", "jaccard if d > a else 0"]
)
def test_other_binary_measures_have_a_profile_only_on_a_section(formula):
    assert discrimination(formula).section


@pytest.mark.parametrize("formula", ["cosine", "d/(b - c)"])
def test_some_measures_have_no_single_variable(formula):
    assert discrimination(formula).variable is None


@pytest.mark.parametrize(
    ("formula", "variable", "peaks"),
    [
        ("jaccard", "phi", [0, pi / 2]),
        ("dice", "phi", [pi / 2]),
        ("rogers_tanimoto", "phi", [0]),
        ("fermi_dirac(pi/6, 0.001)", "phi", [pi / 6]),
        ("fermi_dirac(φ, 0.1)", "theta", [sympy.Symbol("phi")]),
        ("gaussian_kernel", "dist", [sigma]),
        ("cauchy(manhattan, 0.5, 2)", "z", [sympy.sqrt(3) / 6]),
        ("gaussian(saturate(dist, 0, 4), 0.5, 2)", "dist", [sympy.sqrt(2)]),
        ("gaussian(saturate(dist, 0, 1), 2, 2)", "dist", [1]),
        ("saturate(dist, 1, 4)", "dist", [sympy.Interval(1, 4)]),
        ("tanh(dot + 2)", "dot", [-2]),
        ("exp(cosine)", "z", [1]),
        ("dist^2", "dist", [oo]),
        ("max(dist*log2(dist), 1 - dist)", "dist", [oo]),
        ("dist^2/(dist + 2)", "dist", [oo]),
        ("dist*cos(dist)", "dist", None),
        ("gaussian(hamming, 2, 2)", "z", [1]),
        ("fermi(dist, 20000, 1) + dist*log(1 + dist)/1e9", "dist", [pytest.approx(20000)]),
    ],
)
def test_peaks(formula, variable, peaks):
    found = discrimination(formula)
    assert (found.variable.name, found.peaks) == (variable, peaks)


@pytest.mark.parametrize(
    "formula",
    [
        "sorgenfrei",
        "jaccard^3",
        "1/sqrt(1 + dist^2)",
        "dist/(1 + dist^3)",
        "exp(-dist)*log(1 + dist^2)",
        "atan(dist^2)",
    ],
)
def test_a_peak_is_the_steepest_point_of_a_fine_grid(formula):
    found = discrimination(formula)
    slope = sympy.lambdify(found.variable, abs(found.derivative.subs("psi", pi / 4)))
    grid = np.linspace(1e-6, min(float(found.interval[1]) - 1e-6, 10), 20001)
    assert any(float(peak) == pytest.approx(grid[np.argmax(slope(grid))], abs=1e-3) for peak in found.peaks)


def test_parameters_choose_between_peaks():
    peaks = discrimination("a/(a + theta*(b + c))").peaks
    for value, expected in ((2, {0}), (1, {0, pi / 2}), (Rational(1, 2), {pi / 2})):
        assert {peak.subs(theta, value) for peak in peaks} - {nan} == expected
    assert discrimination("cauchy", assume="gamma <= 1").peaks == [0]


@pytest.mark.parametrize(
    ("formula", "level", "least"),
    [
        ("jaccard", 0.5, Rational(2, 3)),
        ("jaccard", 0.7, Rational(14, 17)),
        ("1 - jaccard", 0.3, Rational(14, 17)),
        ("ochiai", "1/3", Rational(1, 3)),
        ("cosine", 0.5, Rational(1, 2)),
        ("sorgenfrei", 0.5, sympy.sqrt(2) / 2),
        ("fermi_dirac", 0.5, Rational(2, 3)),
        ("tversky", 0.5, (alpha + beta) / (alpha + beta + 1)),
        ("jaccard", 0, 0),
        ("jaccard", 1, 1),
    ],
)
def test_severity(formula, level, least):
    assert sympy.simplify(severity(formula, level) - least) == 0


def test_a_level_out_of_reach_has_no_severity():
    assert severity("jaccard", 2) is nan


@pytest.mark.parametrize("formula", ["simple_matching", "phi", "yule_q"])
def test_severity_can_depend_on_the_sizes(formula):
    a = 10 * float(severity(formula).subs({"M": 10, "d": 3}))
    assert sd.measure(formula).from_counts(a, 10 - a, 10 - a, 3) == pytest.approx(0.5)


@pytest.mark.parametrize(("formula", "least"), [("(1 - a)/n^2", 0), ("(5 - a)/n^2", 0), ("a/n^2", nan)])
def test_severity_can_be_evaluated_where_a_root_of_another_case_is_not_real(formula, least):
    assert severity(formula).subs({"M": 10, "d": 3}) == least


def test_severity_without_an_answer_says_why():
    with pytest.raises(sd.SimdslError, match="No closed form"):
        severity("ct4")
    with pytest.raises(sd.SimdslError, match="high or low"):
        severity("(jaccard - 1/2)^2")

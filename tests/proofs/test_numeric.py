"""Verdicts on non-negative and real vectors. Witnesses are looked at again by the oracle."""

import math

import pytest
import sympy

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, equivalent, prove, values_on

s, n, p, sigma = sympy.symbols("s n p sigma")


@pytest.mark.parametrize(
    "claim",
    [
        "chebyshev <= dist <= manhattan",
        "manhattan <= sqrt(n)*dist",
        "chebyshev <= minkowski(p)",
        "abs(cosine) <= 1",
        "soergel == 1 - ruzicka",
        "whittaker <= 1",
        "generalized_kl >= 0",
        "gaussian_kernel(sigma) == gaussian(dist, sqrt(2)*sigma, 2)",
        "0 <= 1 - gaussian(saturate(dist, l, h), sigma, gamma) <= 1",
    ],
)
def test_true_claims(claim):
    assert prove(claim).status == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "manhattan <= dist",
        "cosine >= 0",
        "requires(sum(x*log(x/y)), 'nonnegative') >= 0",
        "canberra <= 100",
        "dist >= 0.001 or dist == 0",
    ],
)
def test_false_claims(claim):
    verdict = prove(claim)
    assert verdict.status == "refuted"
    assert values_on(verdict, claim, "xy") == [0]


def test_a_failure_that_the_search_misses_is_not_a_proof():
    assert prove("manhattan != 123.456").status == "unknown"
    assert prove("manhattan <= 1e5*chebyshev").status == "unknown"


def test_the_domain_decides():
    assert prove("bray_curtis <= 1", domain="nonnegative").status == "proved"
    assert prove("bray_curtis <= 1", domain="real").status == "refuted"


def test_resolved_forms_are_part_of_the_claim():
    verdict = prove("cosine*norm(x)*norm(y) == dot and norm(x)*norm(y)/norm(y) + (cosine == cosine) >= 1")
    assert verdict.status == "proved"
    verdict = prove("dist/norm(x) < inf")
    assert (verdict.status, verdict.only_at_resolved_forms) == ("refuted", True)
    assert not any(verdict.witness[0])


def test_a_formula_that_can_raise_needs_defined_only():
    assert check("sqrt(dot)", "positive").status == "unknown"
    assert check("sqrt(dot)", "positive", defined_only=True).status == "proved"


def test_assumptions_on_the_data():
    assert prove("dot <= 1", assume="norm(x) == 1 and norm(y) == 1").status == "proved"


def test_dot_is_not_maximal_and_cosine_is():
    same, other = values_on(check("dot", "maximal"), "dot", "xx", "xy")
    assert same < other
    assert check("dot/sqrt(dot(x, x)*dot(y, y))", "maximal").status == "proved"


def test_symmetry():
    assert check("max(x - y) - min(x - y)", "symmetric").status == "proved"
    there, back = values_on(check("neyman_chi_squared", "symmetric"), "neyman_chi_squared", "xy", "yx")
    assert there != back
    alpha, beta = sympy.symbols("alpha beta")
    condition = check("sum(alpha*x*x*y + beta*x*y*y)", "symmetric").condition
    assert condition == sympy.Eq(alpha, beta)


def test_one_more_position():
    assert check("canberra", "ignores_d").status == "proved"
    assert check("ruzicka", "monotone").status == "proved"
    verdict = check("mean_absolute", "ignores_d")
    x, y, z, t = verdict.witness
    assert (z, t) == ((*x, 0), (*y, 0))
    assert len(set(values_on(verdict, "mean_absolute", "xy", "zt"))) == 2


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [
        ("dist", "sum((y - x)*(y - x))", s**2),
        ("manhattan", "mean_absolute", s / n),
        ("ruzicka", "2*sum(pmin(x, y))/(sum(x) + sum(y))", 2 * s / (s + 1)),
        ("minkowski(p)", "sum(abs(y - x)^p)", s**p),
        ("exp(-dist)", "1/(1 + dist)", 1 / (1 - sympy.log(s))),
    ],
)
def test_links(first, second, link):
    verdict = equivalent(first, second)
    assert verdict.status == "proved"
    assert sympy.simplify(verdict.link - link) == 0


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [
        ("dist", "gaussian_kernel(sigma)", sympy.exp(-(s**2) / (2 * sigma**2))),
        ("cosine", "chord", sympy.sqrt(2 - 2 * s)),
        ("fidelity", "bhattacharyya", -sympy.log(s)),
    ],
)
def test_reversed_orders(first, second, link):
    verdict = equivalent(first, second)
    assert (verdict.status, verdict.reversed) == ("refuted", True)
    assert sympy.simplify(verdict.link - link) == 0


@pytest.mark.parametrize("formula", ["tan(dist/1e9)", "atan(tan(dist/1e9))"])
def test_a_positive_slope_proves_nothing_across_a_pole(formula):
    assert sd.measure(formula)([0], [2e9]) < 0
    assert equivalent("dist", formula).status == "unknown"
    assert equivalent("hamming", formula.replace("dist/1e9", "hamming")).status == "proved"


def test_a_link_that_cannot_be_checked_is_left_out():
    verdict = equivalent("dist - log(1 + dist)", "dist")
    assert (verdict.status, verdict.link) == ("proved", None)


@pytest.mark.parametrize(
    ("first", "second"), [("dist", "manhattan"), ("dot", "dot^2"), ("dist", "min(dist, 4)")]
)
def test_different_rankings(first, second):
    verdict = equivalent(first, second)
    (u, v), (w, z) = (values_on(verdict, formula, "xy", "zt") for formula in (first, second))
    assert (u < v, v < u) != (w < z, z < w)
    assert not verdict.reversed


def test_ranking_for_one_query():
    assert equivalent("-dist", "2*dot - dot(y, y)", "x").status == "proved"
    x, _, z, _ = equivalent("-dist", "2*dot - dot(x, x)", "x").witness
    assert x == z


def test_conditions_on_parameters():
    assert prove("minkowski(p) <= manhattan").condition == (p >= 1)
    assert equivalent("minkowski(p)", "manhattan").condition == sympy.Eq(p, 1)


@pytest.mark.parametrize(
    ("formula", "low", "high", "attained"),
    [
        ("cosine", -1, 1, (True, True)),
        ("motyka", 0.5, 1, (True, True)),
        ("k*exp(-dist)", 0, sympy.Symbol("k"), (False, True)),
        ("canberra", 0, math.inf, (True, False)),
        ("requires(sum(x*log(x/y)), 'nonnegative')", -math.inf, math.inf, (False, True)),
    ],
)
def test_ranges(formula, low, high, attained):
    found = sd.measure(formula).range(timeout=PATIENCE)
    assert tuple(found) == (sympy.nsimplify(low), sympy.nsimplify(high))
    assert (found.tight, found.attained) == ((True, True), attained)


@pytest.mark.parametrize(
    "kernel",
    [
        "(1 + sqrt(3)*dist)*exp(-sqrt(3)*dist)",
        "(1 + sqrt(5)*dist/l + 5*dist^2/(3*l^2))*exp(-sqrt(5)*dist/l)",
        "(1 + r + 2*(r^2)/5 + (r^3)/15)/exp(r) where r = sqrt(7)*dist",
    ],
)
def test_matern_kernels_fall_with_distance(kernel):
    assert equivalent(kernel, "-dist").status == "proved"


@pytest.mark.parametrize("kernel", ["(1 + 1.0001*dist)*exp(-dist)", "(1 + dist + 0.5001*dist^2)*exp(-dist)"])
def test_a_kernel_that_rises_at_first_is_not_proved_to_fall(kernel):
    assert equivalent(kernel, "-dist").status != "proved"


def test_a_link_through_a_half_angle():
    assert equivalent("2*atan(dist)", "2/(1 + dist^2) - 1").link == sympy.cos(s)

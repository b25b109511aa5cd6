"""psd, triangle and metric, by closure rules."""

import ast
import re

import numpy as np
import pytest
import sympy

import simdsl as sd
from tests import oracle
from tests.proofs.asking import check, values_on

gamma, p, theta = sympy.symbols("gamma p theta")


@pytest.mark.parametrize(
    "formula",
    [
        "gaussian_kernel(sigma)",
        "1/(1 + manhattan/sigma)",
        "(1 + dist^2)^(-k)",
        "(dot + 1)^3",
        "exp(cosine)",
        "correlation",
        "chi2_kernel",
        "ruzicka",
        "1 - hamming",
        "jaccard",
        "phi",
        "a/max(a + b, a + c)",
        "2*P*R/(P + R) where P = a/(a + b), R = a/(a + c)",
        "(jaccard + simple_matching)/2",
    ],
)
def test_kernels(formula):
    assert check(formula, "psd").status == "proved"


@pytest.mark.parametrize(
    "formula",
    ["sigmoid_kernel", "exp(-chebyshev)", "exp(-dist^3)", "dot - 1 + norm(x)*0", "simpson", "sokal_sneath_1"],
)
def test_a_refuted_kernel_has_a_negative_eigenvalue(formula):
    verdict, tree = check(formula, "psd"), sd.measure(formula).tree
    matrix = np.array([[oracle.on_vectors(tree, x, y) for y in verdict.witness] for x in verdict.witness])
    stated = re.search(r"w = (\[.*?\])", verdict.steps[0])
    weights = np.array(ast.literal_eval(stated[1]) if stated else np.eye(len(matrix))[0])
    assert weights @ matrix @ weights < 0


def test_a_sum_inside_a_term_still_reads_the_zero_entries():
    measure = sd.measure("sum(x*y/(x + y)*sum(1 if x > 0 else 1 + 1e-12))")
    assert measure([1, 0], [1, 1]) != measure([1, 1], [1, 0])
    assert check(measure, "psd", domain="nonnegative").status != "proved"


@pytest.mark.parametrize(
    ("formula", "name"), [("1/dist", "psd"), ("1/(b + c)", "psd"), ("-1/dist", "maximal")]
)
def test_nothing_is_proved_of_a_diagonal_that_is_never_defined(formula, name):
    assert check(formula, name, defined_only=True).status == "unknown"


def test_a_kernel_is_symmetric_on_the_pairs_that_are_assumed():
    verdict = check("(2*d + b + a)/(2*a)", "psd", assume="d == 0")
    forth, back = values_on(verdict, "(2*d + b + a)/(2*a)", "xy", "yx")
    assert (verdict.status, values_on(verdict, "d", "xy", "yx")) == ("refuted", [0, 0])
    assert forth != back


def test_an_empty_set_can_spoil_a_kernel():
    formula = "1 if a + b == 0 or a + c == 0 else ochiai"
    assert check(formula, "psd").status == "refuted"
    assert check(formula, "psd", assume="a + b > 0 and a + c > 0").status == "proved"


@pytest.mark.parametrize(
    "formula",
    [
        "dist",
        "(chebyshev + mean(abs(y - x)))/2",
        "canberra",
        "lorentzian",
        "soergel",
        "1 - exp(-dist/sigma)",
        "min(manhattan, 4)",
        "jensen_shannon_distance",
        "sqrt(1 - gaussian_kernel(sigma))",
        "sqrt(1 - ochiai)",
    ],
)
def test_metrics(formula):
    assert check(formula, "metric").status == "proved"


@pytest.mark.parametrize("formula", ["chord", "span_norm", "acos(cosine)"])
def test_the_triangle_inequality_alone(formula):
    assert check(formula, "triangle").status == "proved"
    verdict = check(formula, "metric")
    assert verdict.witness[0] != verdict.witness[1]
    assert values_on(verdict, formula, "xy") == [pytest.approx(0, abs=1e-20)]


@pytest.mark.parametrize(
    "formula",
    [
        "squared_euclidean",
        "bray_curtis",
        "1 - cosine",
        "1 - gaussian_kernel(sigma)",
        "sqrt(kulczynski_vegan)",
    ],
)
def test_broken_triangles(formula):
    direct, first, second = values_on(check(formula, "triangle"), formula, "xz", "xy", "yz")
    assert direct > first + second


@pytest.mark.parametrize(
    ("formula", "name", "condition"),
    [
        ("minkowski(p)", "metric", p >= 1),
        ("dist^p", "metric", p <= 1),
        ("exp(-dist^gamma)", "psd", gamma <= 2),
        # Gower and Legendre (1986)
        ("a/(a + theta*(b + c))", "psd", theta >= sympy.Rational(1, 2)),
        ("(a + d)/(a + d + theta*(b + c))", "psd", theta >= 1),
    ],
)
def test_conditions(formula, name, condition):
    verdict = check(formula, name)
    assert (verdict.status, verdict.condition) == ("conditional", condition)

"""Functions that no pass names, from their rows alone: against mpmath, in every way of computing them."""

from math import isnan, log, nan

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.ir.functions import LOG, Function
from simdsl.ir.symbols import DOT
from simdsl.ir.tree import Node
from simdsl.lower.range_guards import ANY_SIZE, guard
from simdsl.runtime.dense.numpy_scorer import on_vectors
from simdsl.runtime.search import by_products
from tests.lower.test_range import from_source


@pytest.mark.parametrize("name", ["sinh", "cosh", "asinh", "acosh", "atanh", "log1p", "expm1", "erf"])
def test_every_way(name, monkeypatch):
    monkeypatch.setattr(by_products, "_MIN_ENTRIES", 0)
    rng = np.random.default_rng(0)
    x, y = (rng.random((rows, 16)) * (rng.random((rows, 16)) < 0.7) / 4 for rows in (16, 256))
    shift = int(name == "acosh")
    m = sd.measure(f"{name}(dot + {shift})", kind="similarity")
    expected = np.vectorize(lambda u: float(getattr(mpmath, name)(u)))(x[:2] @ y.T + shift)
    for found in (
        m.pairwise(x[:2], y, engine="numpy"),
        m.pairwise(x[:2], y, engine="native"),
        m.pairwise(csr_array(x[:2]), csr_array(y), engine="native"),
        m.to_numpy()(x[:2, None], y),
        from_source(m)(x[:2, None], y),
    ):
        assert_allclose(found, expected, rtol=1e-12)
    hits = sd.Index(y).search(x, m, k=2)
    assert_allclose([hits[0].scores, hits[1].scores], np.sort(expected)[:, :-3:-1], rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("log(sinh(dot))", 30, 30, 900 - log(2)),
        ("cosh(sum(x))/cosh(sum(y))", -801, 800, np.e),
        ("log1p(expm1(dot))", 30, 30, 900),
        ("asinh(-exp(dot))", 100, 100, -10_000 - log(2)),
        ("acosh(exp(dot))", 100, 100, 10_000 + log(2)),
        ("log(atanh(exp(-dot)))", 30, 30, -900),
        ("erf(sum(x))*sum(y)", 2.0**-1070, 2.0**1000, 2.0**-69 / np.pi**0.5),
    ],
)
def test_overflow_and_underflow_on_the_way(text, x, y, expected):
    m = sd.measure(text, kind="distance")
    assert m.pairwise([[x]], [[y]], engine="numpy")[0, 0] == pytest.approx(expected, rel=1e-12, abs=0)
    with pytest.raises(ArithmeticError, match="range of float64"):
        from_source(m)([x], [y])


def test_only_rounding_is_moved_to_the_end_of_a_domain():
    def value(text, x, y):
        return sd.measure(text, undefined=nan).to_numpy()(x, y)

    assert value("acosh(sum(abs(x*y)))", [49], [1 / 49]) == 0
    assert isnan(value("acosh(sum(abs(x*y)))", [0.999999], [1]))
    for name in ("sinh", "asinh", "expm1", "log1p"):
        assert isnan(value(f"sqrt(1 - {name}(dot))", [1e100], [1]))
    assert isnan(value("sqrt(expm1(dot))", [-1e100], [1]))


def test_the_source_of_a_view_imports_what_numpy_lacks():
    found = from_source(sd.measure("erf(on(dot, 0)) + presence(erf(a))"))([0.5, 1], [1, 1])
    assert found == pytest.approx(float(mpmath.erf(0.5) + mpmath.erf(2)))


@pytest.mark.parametrize("name", ["sin", "tanh", "sinh", "expm1", "erf"])
def test_a_subnormal_value_of_a_function_may_overflow_a_quotient(name):
    expected = -float(mpmath.log(getattr(mpmath, name)(1e-320)))
    assert sd.measure(f"log(1/{name}(dot))").to_numpy()([1e-320], [1]) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("name", "expected"), [("log1p", 0), ("atanh", 0), ("erf", 0), ("cosh", 1)])
def test_underflow_is_harmless_where_a_function_is_analytic(name, expected):
    assert from_source(sd.measure(f"{name}(exp(-dot))"))([40], [40]) == expected


@pytest.mark.parametrize("text", ["cosh(dist)", "1/cosh(sum(y - x))"])
def test_scores_that_an_even_function_merges_keep_their_order(text):
    m = sd.measure(text, kind="distance" if "dist" in text else "similarity")
    hits = sd.Index([[3000.0], [-2000.0], [1000.0], [2e-9], [-1e-9]]).search([[0.0]], m, k=5)
    assert list(hits[0].indices) == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("text", "u", "expected"),
    [
        ("log(erfc(dot))", 30, float(mpmath.log(mpmath.erfc(30)))),
        ("log(gamma(dot))", 200, float(mpmath.loggamma(200))),
        ("gamma(dot)", -1, nan),
        ("lgamma(dot)", 2, 0),
        ("log(lgamma(dot))", 1e308, nan),
    ],
)
def test_nothing_is_assumed_of_a_row_that_states_nothing(text, u, expected):
    name = text.split("(")[-2]
    call = Node(Function(name, None), DOT)
    program = Node(LOG, call) if text.startswith("log(") else call
    assert_allclose(on_vectors(program, np.array([float(u)]), np.ones(1)), expected, rtol=1e-12)


def test_the_size_of_a_rising_function_is_unbounded_where_math_raises():
    row = Function("sinh", None, slope=1)
    assert guard(Node(row, DOT), ANY_SIZE).span.high == np.inf


def test_the_source_of_a_view_holds_an_infinite_level():
    rows = np.array([[1, np.inf], [1, -np.inf]])
    assert from_source(sd.measure("nominal(sokal_michener)").fit(rows))(*rows) == pytest.approx(1 / 3)

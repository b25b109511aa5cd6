"""The vector functions against mpmath, and against C's rules at the edges."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from simdsl.ir.functions import FUNCTIONS, LOG2
from simdsl.ir.symbols import A, B
from simdsl.ir.tree import Node, number
from simdsl.runtime.dense.tile_scorer import score_counts

EDGES = np.array([0, 5e-324, 1e-310, 0.5, 1, 2, 3, 709.7, 710, 745, 746, 1e300, 1.7e308, np.inf, np.nan])
EDGES = np.concatenate([EDGES, -EDGES[1:]])


def run(program, a, b=0):
    return score_counts(program, np.stack(np.broadcast_arrays(a, b, 0.0, 0.0), axis=-1))


def worst_ulps(found, exact, *arguments):
    with mpmath.workdps(40):
        truths = [exact(*map(mpmath.mpf, row)) for row in zip(*arguments, strict=True)]
        return max(
            abs(value - truth) / np.spacing(abs(float(truth)))
            for value, truth in zip(found, truths, strict=True)
        )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(name):
    rng, row = np.random.default_rng(0), FUNCTIONS[name]
    x = np.concatenate([rng.uniform(-3, 3, 1500), rng.uniform(-745, 709, 300), 1 + rng.normal(0, 1e-6, 100)])
    x = np.concatenate([x, 10 ** rng.uniform(-323, 2.8 if name == "exp" else 308, 300)])
    x = x[(row.domain[0] < x) & (x < row.domain[1])]
    error = worst_ulps(run(Node(FUNCTIONS[name], A), x), lambda u: row.apply(mpmath, u), x)
    assert error < (1.5 if name in ("exp", "log") else 2.5)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_edges(name):
    with np.errstate(all="ignore"):
        assert_allclose(run(Node(FUNCTIONS[name], A), EDGES), FUNCTIONS[name].on_arrays(EDGES), rtol=1e-15)


def test_power_accuracy():
    rng = np.random.default_rng(0)
    x = np.concatenate([10 ** rng.uniform(-300, 300, 1000), rng.uniform(0, 3, 1000)])
    y = np.concatenate([rng.uniform(-1, 1, 1000), rng.uniform(-20, 20, 1000)])
    assert worst_ulps(run(A**B, x, y), mpmath.power, x, y) < 2


def test_power_edges():
    x, y = (grid.ravel() for grid in np.meshgrid(EDGES, EDGES))
    with np.errstate(all="ignore"):
        assert_allclose(run(A**B, x, y), np.power(x, y), rtol=2e-14, atol=5e-324)


def test_an_exponent_written_as_a_quotient_takes_roots():
    x = np.random.default_rng(0).random(100)
    assert (run(A ** (number(3) / 4), x) == np.sqrt(x) * np.sqrt(np.sqrt(x))).all()


def test_whole_results_are_exact():
    k = np.arange(-1074.0, 1024)
    assert (run(Node(LOG2, A), 2**k) == k).all()
    assert (run(A**B, 2, k) == 2**k).all()
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(-12, 13), np.arange(14)))
    assert (run(A**B, x, y) == x**y).all()


@pytest.mark.parametrize(
    "exponent", ["0", "1", "2", "7", "-3", "1/2", "5/2", "3/4", "-9/4", "-3/2", "1/3", "101"]
)
def test_constant_powers(exponent):
    x, exponent = np.array([0, 0.3, 1, 2.5, np.inf, -2]), Fraction(exponent)
    with np.errstate(all="ignore"):
        assert_allclose(run(A ** number(exponent), x), np.power(x, float(exponent)), rtol=1e-15)

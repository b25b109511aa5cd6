"""Every way to a value gives the oracle's, on data that hits a formula's zeros, poles and constants, and on
float64's ends."""

from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.lower.program import to_program
from simdsl.runtime.recomputing import count_pairs, recompute
from tests import oracle
from tests.laws.laws import WITH_ZEROS
from tests.random_formulas import (
    CONSTANTS,
    FAMILIES,
    binary_formula,
    formula_with_constants,
    numeric_formula,
    steep_formula,
)

SIZES = (0, 5e-324, 1e-308, 1e-200, 1e-160, 1e-80, 0.3, 1, 2, 30, 400, 720, 1e80, 1e160, 1e200, 1.7e308)


def oracle_matrix(find, tree, X):
    """The values, and where they are known."""

    def value(x, y):
        try:
            return find(tree, x, y)
        except oracle.Undecided:
            return None

    values = np.array([[value(x, y) for y in X.tolist()] for x in X.tolist()])
    return values.astype(float), np.not_equal(values, None)


def with_values(expected, known, X):
    """Rows on all of whose pairs the oracle has a value."""
    good, rows = known & ~np.isnan(expected), []
    for row in np.argsort(-good.sum(axis=0) - good.sum(axis=1), kind="stable"):
        if good[np.ix_([*rows, row], [*rows, row])].all():
            rows.append(row)
    return expected[np.ix_(rows, rows)], X[rows]


def assert_every_way(text, find, X, *, atol, source_may_raise):
    """It gives the number of pairs that it checked."""
    m, module = sd.measure(text, kind="distance"), {}
    exec(m.source(), module)
    expected, known = oracle_matrix(find, m.tree, X)

    def same(values, right, way):
        np.testing.assert_allclose(values, right, rtol=1e-8, atol=atol, err_msg=f"{text}: {way}")

    for i, j in np.argwhere(known):
        if np.isnan(expected[i, j]):
            for way in (m, module["measure"]):
                with pytest.raises(ArithmeticError):
                    pytest.fail(f"{text} is {way(X[i], X[j])} for {X[i]} and {X[j]}")
            continue
        same(m(X[i], X[j]), expected[i, j], f"m({X[i]}, {X[j]})")
        try:
            same(module["measure"](X[i], X[j]), expected[i, j], f"source on {X[i]}, {X[j]}")
        except ArithmeticError:
            assert source_may_raise
    expected, X = with_values(expected, known, X)
    if len(X):
        for engine in ("numpy", "native"):
            same(m.pairwise(X, engine=engine), expected, f"one table, {engine}")
            same(m.pairwise(X, X.copy(), engine=engine), expected, f"two tables, {engine}")
        same(m.pairwise(csr_array(X), engine="numpy"), expected, "sparse")
        same(m.to_numpy()(X[:, None], X), expected, "to_numpy")
        for query, hits in enumerate(sd.Index(X).search(X, m, k=len(X))):
            same(hits.scores, expected[query, hits.indices], "search")
            same(hits.scores, np.sort(expected[query]), "the order of hits")
    return known.sum()


@pytest.mark.parametrize("seed", range(10))
def test_on_the_formulas_own_constants(seed):
    random, values = Random(seed), (0, 0.5, *CONSTANTS, 9)
    X = np.array([[k, k] for k in (0, *CONSTANTS)] + [[7, 9], [9, 0.5], random.sample(values, 2)], float)
    text = formula_with_constants(seed)
    assert (
        assert_every_way(text, oracle.on_vectors, X[seed % 3 > 0 :], atol=1e-11, source_may_raise=False) > 8
    )


@pytest.mark.parametrize("seed", range(12))
def test_on_the_ends_of_float64(seed):
    random = Random(seed)
    X = np.array([random.choices(SIZES[max(0, k - 2) : k + 3], k=2) for k in range(1, len(SIZES), 2)], float)
    X[-2, 0] = random.choice(SIZES)
    assert assert_every_way(steep_formula(seed), oracle.at_any_size, X, atol=3e-308, source_may_raise=True)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(5))
def test_limits_that_wait_for_the_data_are_those_worked_out_ahead(family, seed):
    tables = count_pairs(*np.indices((3, 3, 3, 2)).reshape(4, -1)[:, 1:])
    i, j = np.indices((len(WITH_ZEROS),) * 2).reshape(2, -1)
    vectors = {"x": WITH_ZEROS[i], "y": WITH_ZEROS[j], "n": WITH_ZEROS.shape[1]}
    for text, pairs in ((binary_formula(seed, family), tables), (numeric_formula(seed, family), vectors)):
        tree = sd.measure(text).tree
        ahead, late = (
            recompute(to_program(tree, counts=pairs is tables, effort=effort), pairs).floats()
            for effort in (10**6, 0)
        )
        np.testing.assert_allclose(late, ahead, rtol=1e-9, atol=1e-11, err_msg=text)

"""Means without a closed form, in every engine and interface."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import hypergeom

import simdsl as sd
from simdsl.data.inputs import as_dataset
from simdsl.runtime.evaluation import task_of

ADJUSTED = sd.measure("adjusted(tversky(1, 1/2))")


def fingerprints(rows, width, most=1.0):
    random = np.random.default_rng(width)
    X = random.random((rows, width)) < random.uniform(0, most, (rows, 1))
    X[:2], X[2] = False, True
    return X


def by_scipy(x, y):
    r, s, n, a = x.sum(), y.sum(), len(x), (x & y).sum()
    if not (0 < r < n and 0 < s < n):
        return float(a == r == s)
    shared = np.arange(min(r, s) + 1)
    scores = 2 * shared / (2 * r + s - shared)
    mean = hypergeom.pmf(shared, n, r, s) @ scores
    return (scores[a] - mean) / (1 - mean)


@pytest.mark.parametrize(("rows", "width", "most"), [(70, 300, 1), (520, 1000, 0.05), (8, 9000, 1)])
def test_every_way_to_a_matrix(rows, width, most):
    X = fingerprints(rows, width, most)
    matrix = ADJUSTED.pairwise(X, engine="native")
    assert np.allclose(matrix[:6, :6], [[by_scipy(x, y) for y in X[:6]] for x in X[:6]], rtol=0, atol=1e-10)
    assert np.allclose(matrix[:70, :70], ADJUSTED.pairwise(X[:70], engine="numpy"), rtol=0, atol=1e-12)
    assert matrix[5].tolist() == [ADJUSTED(X[5], y) for y in X]


def test_sparse_rows_and_sets():
    X = fingerprints(40, 20_000, 0.001)[3:]
    matrix = ADJUSTED.pairwise(csr_array(X), engine="native")
    assert np.allclose(matrix[0], [by_scipy(X[0], y) for y in X], rtol=0, atol=1e-10)
    sets = [set(np.flatnonzero(row)) for row in X]
    assert np.allclose(ADJUSTED.pairwise(sets, universe=20_000), matrix, rtol=0, atol=1e-12)
    with pytest.raises(sd.DataError, match="universe"):
        ADJUSTED(*sets[:2])


def test_a_matrix_in_progress_keeps_its_table():
    scorer = task_of(ADJUSTED, as_dataset(fingerprints(70, 40)), None, engine="native", n_pairs=1).scorer
    before, after = np.empty((2, 70, 70))
    scorer.block(slice(0, 70), slice(0, 70), before)
    ADJUSTED.pairwise(fingerprints(70, 41), engine="native")
    scorer.block(slice(0, 70), slice(0, 70), after)
    assert (before == after).all()


def test_search_is_exact():
    X = fingerprints(2000, 40, 0.5)
    assert ADJUSTED.kind == "similarity" and not ADJUSTED.kind_is_guessed
    wanted = -np.sort(-ADJUSTED.pairwise(X[:50], X, engine="native"))[:, :4]
    assert [hits.scores.tolist() for hits in sd.Index(X).search(X[:50], ADJUSTED, k=4)] == wanted.tolist()


@pytest.mark.parametrize("text", ["expected(jaccard)", "adjusted(jaccard)"])
def test_generated_source_fills_in_for_empty_rows(text):
    exec(sd.measure(text, undefined=7).source(), module := {})
    assert module["measure"](0, 0, 0, 4) == 7


def test_sympy_keeps_the_cases_inside_a_mean():
    again = sd.measure(sd.measure("adjusted(a > 1)").to_sympy())
    assert again.from_counts(1, 1, 1, 0) == pytest.approx(-1 / 2)


def test_exports_and_missing_cells(tmp_path):
    x, y = fingerprints(5, 40)[3:]
    counts, module = [(u & v).sum() for u in (x, ~x) for v in (y, ~y)], {}
    exec(ADJUSTED.source(), module)
    ADJUSTED.save(tmp_path / "saved.json")
    masked = sd.measure(f"skip_missing({ADJUSTED})")([np.nan, *x], [1, *y])
    values = module["measure"](*counts), ADJUSTED.to_numpy()(*counts), sd.load(tmp_path / "saved.json")(x, y)
    assert [*values, masked] == pytest.approx([by_scipy(x, y)] * 4)

"""Views of sparse rows and sets."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, eye_array
from scipy.spatial.distance import cdist

import simdsl as sd
from simdsl.views import column_views as columns
from tests.views.reference import ENGINES, assert_every_way, literal, written

RANDOM = np.random.default_rng(0)
ROWS = (
    RANDOM.choice([0.25, 0.5, 1, -0.75], (9, 40)) * (RANDOM.random((9, 40)) < 0.2)
    + np.tile(np.eye(9), 5)[:, :40] * 2
)
ROWS[:, 0] += 1000
HOLED = np.where(RANDOM.random(ROWS.shape) < 0.05, np.nan, ROWS)
WEIGHTS = np.arange(40) % 3


@pytest.mark.parametrize(
    ("views", "formula"),
    [
        ("standardized", "dist"),
        ("standardized", "cosine"),
        ("ranged fuzzy", "phi"),
        ("standardized ranged", "dot"),
        ("standardized on", "dot"),
        ("standardized nominal", "phi"),
        ("nominal ranged", "dist"),
        ("skip_missing standardized standardized", "dot"),
        ("skip_missing", "correlation"),
        ("skip_missing standardized", "chebyshev"),
        ("skip_missing presence", "simple_matching"),
        ("weighted", "canberra"),
        ("weighted skip_missing nominal", "rogers_tanimoto"),
    ],
)
def test_views_mean_the_same_when_few_rows_are_dense_at_a_time(views, formula, monkeypatch):
    monkeypatch.setattr(columns, "MOST_DENSE_CELLS", 4 * ROWS.shape[1])
    views = views.split()
    rows = HOLED if "skip_missing" in views else ROWS
    expected = np.array([[literal(views, formula, rows, x, y, WEIGHTS) for y in rows[:5]] for x in rows[:5]])
    given = {"w": WEIGHTS} if "weighted" in views else {}
    measure = sd.measure(written(views, formula), kind="distance", **given).fit(csr_array(rows))
    X, close = csr_array(rows[:5]), {"rtol": 1e-9, "atol": 1e-11}
    for engine in ENGINES:
        np.testing.assert_allclose(measure.pairwise(X, engine=engine), expected, **close)
    np.testing.assert_allclose(measure.pairwise(rows[:5], X), expected, **close)
    np.testing.assert_allclose(measure.paired(X, X[::-1]), expected[:, ::-1].diagonal(), **close)
    graph = sd.Index(X).graph(measure, k=2)
    np.testing.assert_allclose(
        [hit.scores for hit in graph], np.sort(expected + np.diag([np.inf] * 5))[:, :2], **close
    )


def test_rows_that_go_a_few_at_a_time_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(columns, "MOST_DENSE_CELLS", 4)
    X = csr_array([[1, 0], [0, 1], [1, 1], [1, 1], [3, 0]])
    with pytest.raises(sd.UndefinedValueError, match="row 0 against row 4"):
        sd.measure("weighted(sqrt(sum(2 + x - y) - 3), w)", w=[1, 1]).pairwise(X)
    with pytest.raises(sd.DataError, match="row 4, column 0"):
        sd.measure("nominal(phi)").fit(X[:4]).pairwise(X)


@pytest.mark.parametrize("text", ["mahalanobis", "standardized(mahalanobis)"])
def test_whitening_is_fitted_on_sparse_rows(text, monkeypatch):
    monkeypatch.setattr(columns, "MOST_DENSE_CELLS", 30)
    rows = RANDOM.random((25, 3)) * (RANDOM.random((25, 3)) < 0.5)
    found = sd.measure(text).fit(csr_array(rows)).pairwise(csr_array(rows))
    np.testing.assert_allclose(found, cdist(rows, rows, "mahalanobis", VI=np.linalg.inv(np.cov(rows.T))))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("standardized(dist)", 2000**0.5),
        ("ranged(fuzzy(b + c))", 2),
        ("gower", 2e-5),
        ("standardized(dot)", -1),
        ("standardized(ranged(dot + sum(x)))", 1),
    ],
)
def test_a_wide_table_is_never_dense(text, value):
    X = eye_array(1000, 100_000, format="csr")
    tracemalloc.start()
    found = (
        sd.measure(text).fit(X).paired(X[:-1], X[1:])
        if "dot" not in text
        else sd.measure(text).fit(X).pairwise(X[:1], X[1:], threads=1)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found, value)
    assert peak < 200e6


def test_a_value_in_a_column_that_was_empty_is_named():
    measure = sd.measure("standardized(dist)").fit(csr_array([[0, 1], [0, 2]]))
    with pytest.raises(sd.DataError, match="Found 5 at row 1, column 0, but that column is always 0"):
        measure.pairwise(csr_array([[0, 1], [5, 2]]))


@pytest.mark.parametrize("values", [(1, 2), (0, 1e-200), (1e200, 2e200), (-0.25, 0.25)])
def test_any_two_values_differ_fully_in_a_column_that_was_constant(values):
    measure, rows = sd.measure("gower").fit([[1e20, 1], [1e20, 2]]), np.c_[values, [1, 1]]
    assert_every_way(measure, rows, [[0, 0.5], [0.5, 0]])
    assert measure.pairwise(csr_array(rows), rows).tolist() == [[0, 0.5], [0.5, 0]]


def test_weights_too_large_to_scale_by():
    assert (
        sd.measure("weighted(jaccard, w)", w=[1e308] * 2).pairwise(csr_array([[1, 1], [1, 0]]))[0, 1] == 0.5
    )


def test_a_fit_on_sets_asks_for_the_universe_and_keeps_it():
    sets = [{2}, {3}]
    with pytest.raises(sd.DataError, match="universe="):
        sd.measure("gower").fit(sets)
    assert sd.measure("gower").fit(sets, universe=10)(*sets) == 0.2
    assert sd.measure("nominal(simple_matching)").fit(sets, universe=4)(*sets, universe=4) == 2 / 6
    assert sd.measure("ranged(minkowski(p))").fit(sets).bind(p=1)(*sets) == 2


def test_an_item_or_a_name_that_is_a_number_is_no_position():
    weighted = sd.measure("weighted(a, w)", w={5: 100, 7: 10})
    for measure in (weighted, sd.measure("ranged(manhattan)").fit([{5: 2}, {7: 4}])):
        with pytest.raises(sd.DataError, match="the item 1,"):
            measure({1}, {5})
    with pytest.raises(sd.DataError, match="none for 1"):
        weighted.pairwise(pd.DataFrame([[1, 1]], columns=[5, 1]))
    rows, w = pd.DataFrame([[1, 0]], columns=[1, 0]), pd.Series([100, 10])
    assert sd.measure("weighted(a, w)", w=w)(rows, rows) == 10
    assert sd.measure("weighted(a, w)", w=w)(*[pd.Series({"p": 1, "q": 0})] * 2) == 100
    assert sd.measure("bilinear(dot, W)", W=pd.DataFrame(np.diag(w)))(rows, rows) == pytest.approx(10)

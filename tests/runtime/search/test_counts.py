"""Searches with formulas in the counts."""

from math import inf, nan

import numpy as np
import pytest

import simdsl as sd
from simdsl.runtime.search import by_columns, collector
from simdsl.runtime.search.by_columns import ColumnSearch
from simdsl.runtime.search.column_index import ColumnIndex
from tests.random_formulas import FAMILIES, binary_formula
from tests.runtime.search.reference import assert_search_sorts, fingerprints, listed, sorted_hits

ROWS = fingerprints(0, 2300, 70)
QUERIES = np.vstack((fingerprints(1, 12, 70), ROWS[[5, 2299]]))


@pytest.fixture
def by_columns_only(monkeypatch):
    """Fails the test unless it searches by columns."""
    used, find = [], ColumnSearch.find
    monkeypatch.setattr(ColumnSearch, "pays", lambda self: True)
    monkeypatch.setattr(ColumnSearch, "find", lambda *arguments: used.append(1) or find(*arguments))
    yield
    assert used


def matrix(measure, queries, rows):
    return measure.pairwise(queries, rows, engine="native")


@pytest.mark.parametrize("seed", range(12))
def test_random_formulas(seed, by_columns_only):
    text = binary_formula(seed, list(FAMILIES)[seed % 3], depth=2)
    undefined = nan if seed % 4 == 3 else None
    measure = sd.measure(text, kind=("similarity", "distance")[seed % 2], undefined=undefined)
    try:
        scores = matrix(measure, QUERIES, ROWS)
    except sd.UndefinedValueError:
        with pytest.raises(sd.UndefinedValueError):
            sd.Index(ROWS).search(QUERIES, measure, k=1)
        return
    assert_search_sorts(scores, sd.Index(ROWS), QUERIES, measure, seed)
    assert_search_sorts(scores[:, :90], sd.Index(ROWS[:90]), QUERIES, measure, seed)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("jaccard", None),
        ("jaccard", "distance"),
        ("1 - jaccard", None),
        ("tversky(0.9, 0.1)", None),
        ("phi", None),
        ("a/(b + c)", None),
        ("log(a/(b + c))", "similarity"),
        ("cos(a)*(d - b)", "similarity"),
        ("a > 2", "similarity"),
    ],
)
def test_every_shape_of_formula(text, kind, by_columns_only):
    measure = sd.measure(text, kind=kind)
    assert_search_sorts(matrix(measure, QUERIES, ROWS), sd.Index(ROWS), QUERIES, measure)


@pytest.mark.parametrize(("width", "density"), [(1, 0.5), (64, 0.5), (166, 0.3), (1024, 0.5), (2100, 0.02)])
def test_every_width_and_density(width, density, by_columns_only):
    rows, measure = fingerprints(2, 2048 + width % 7, width, density), sd.measure("phi")
    queries = np.vstack((fingerprints(3, 6, width, density), rows[:2]))
    assert_search_sorts(matrix(measure, queries, rows), sd.Index(rows), queries, measure)


def test_a_graph_leaves_out_each_row_but_not_its_duplicates(by_columns_only):
    measure = sd.measure("tversky(0.9, 0.1)")
    scores, index = matrix(measure, ROWS, None), sd.Index(ROWS)
    for options in ({"k": 3}, {"threshold": 0.9}):
        expected = sorted_hits(scores, "similarity", **options, graph=True)
        for threads in (1, 3):
            assert listed(index.graph(measure, **options, threads=threads)) == expected
    assert_search_sorts(scores[:60, :60], sd.Index(ROWS[:60]), None, measure)


def test_small_batches_and_tables_give_the_same_hits(monkeypatch, by_columns_only):
    monkeypatch.setattr(collector, "MAX_PAIRS", 1)
    monkeypatch.setattr(by_columns, "_CELLS_AT_ONCE", 100)
    monkeypatch.setattr(by_columns, "_VISITS_AT_ONCE", 1)
    measure, index = sd.measure("jaccard"), sd.Index(ROWS)
    assert_search_sorts(matrix(measure, QUERIES, ROWS), index, QUERIES, measure)
    assert max(len(batch.rows) for batch in index.stream(QUERIES, measure, threshold=0)) == len(ROWS)


@pytest.mark.parametrize("n_rows", [50, 2300])
class TestUndefinedPairs:
    def test_they_raise_though_they_could_not_be_hits(self, n_rows):
        rows = ROWS[:n_rows] | (np.arange(70) == 0)
        rows[37] = False
        measure, index = sd.measure("jaccard + 0*sqrt(a - 1)", kind="similarity"), sd.Index(rows)
        for options in ({"k": 1}, {"threshold": 2}, {"threshold": inf}):
            with pytest.raises(
                sd.UndefinedValueError, match="row 0 of the queries against row 37 of the index"
            ):
                index.search(rows[:20], measure, **options)

    def test_counts_that_do_not_occur_do_not_raise(self, n_rows):
        rows = ROWS[:n_rows] | (np.arange(70) == 0)
        measure = sd.measure("jaccard + 0*sqrt(a - 1)", kind="similarity")
        assert_search_sorts(matrix(measure, rows[:20], rows), sd.Index(rows), rows[:20], measure)

    def test_as_nan_they_are_never_hits(self, n_rows):
        measure = sd.measure("sqrt(a - 2)/(b + c)", kind="similarity", undefined=nan)
        scores = matrix(measure, QUERIES, ROWS[:n_rows])
        assert np.isnan(scores).any()
        assert_search_sorts(scores, sd.Index(ROWS[:n_rows]), QUERIES, measure)

    def test_a_value_that_overflow_hides_is_a_hit(self, n_rows):
        measure = sd.measure("exp(80*a)/(exp(80*a) + exp(80*b))*a", kind="similarity")
        queries, rows = np.vstack((QUERIES[:5], np.arange(70) < 66)), ROWS[:n_rows].copy()
        rows[11] = np.arange(70) < 60
        hits = sd.Index(rows).search(queries, measure, k=4)
        assert listed(hits) == sorted_hits(matrix(measure, queries, rows), "similarity", k=4)
        assert 11 in hits[5].indices


def test_the_columns_hold_the_rows_in_order_of_their_totals():
    columns = ColumnIndex.build(sd.Bits.from_dense(ROWS))
    bits = np.unpackbits(columns.blocks, axis=2, bitorder="little").transpose(0, 2, 1).reshape(-1, 71)
    assert columns.order.tolist() == np.argsort(ROWS.sum(axis=1), kind="stable").tolist()
    assert np.array_equal(bits[:2300], np.column_stack((ROWS[columns.order], np.ones(2300))))
    assert not bits[2300:].any()


def test_sets_and_sparse_rows_stay_sparse(by_columns_only):
    sets = [set(np.flatnonzero(row).tolist()) for row in ROWS]
    queries, measure = [{1, 50, 69}, {3, 60, "new"}, set()], sd.measure("jaccard")
    index = sd.Index(sets)
    exact = [[len(x & y) / len(x | y) if x | y else 1.0 for y in sets] for x in queries]
    assert index.data.is_sparse
    assert_search_sorts(np.array(exact), index, queries, measure)
    assert_search_sorts(np.array(exact[:1]), index, queries[:1], measure)

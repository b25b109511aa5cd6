"""What the index and its hits offer, on every kind of input."""

import copy
import doctest
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import simdsl as sd
from simdsl.api import index as index_module
from simdsl.data import memory
from simdsl.data.inputs import as_dataset
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.search import collector, indexed_rows, methods
from simdsl.runtime.search.driver import Lookup, find_hits
from simdsl.runtime.search.found import Request, concatenated, merge
from tests.runtime.search.reference import (
    assert_search_sorts,
    fingerprints,
    listed,
    measurements,
    pair_by_pair,
    sorted_hits,
)

ANIMALS = pd.DataFrame(
    {"fur": [1, 1, 0, 0], "legs": [1, 1, 1, 0], "wings": [0, 0, 1, 0]}, index=["cat", "dog", "hen", "eel"]
)


def test_the_example_in_the_docstring():
    result = doctest.testmod(index_module)
    assert (result.failed, result.attempted) == (0, 4)


def test_ties_go_to_the_first_rows_and_nothing_is_padded():
    index = sd.Index([[0, 1], [-1, 0], [1, 0], [0, -1]])
    assert listed(index.search([0, 0], "dist", k=2)) == [([0, 1], [1, 1])]
    assert listed(sd.Index([[5, 5]]).search([5, 2], "dist", k=3)) == [([0], [3])]
    assert listed(sd.Index([[5, 5]]).graph("dist")) == [([], [])]


def test_a_threshold_is_reached_in_both_directions():
    index, query = sd.Index([[1] * 7 + [0] * 3]), [1] * 10
    assert len(index.search(query, "jaccard", threshold=0.7)[0]) == 1
    assert len(index.search(query, "1 - jaccard", threshold=0.3)[0]) == 1


def test_no_metric_is_assumed():
    hits = sd.Index([[4, 0], [1, 2], [2, 1], [3, 3]]).search([0, 4], "bray_curtis", k=1)
    assert listed(hits) == [([3], [0.4])]


def test_ten_hits_unless_told_otherwise():
    index = sd.Index(np.arange(30.0)[:, None])
    assert len(index.search([2.5], "dist")[0]) == 10
    assert len(index.search([2.5], "dist", threshold=99)[0]) == 30


def test_hits_by_label_as_a_frame_and_as_a_sparse_array():
    queries = pd.DataFrame({"wings": [1, 0], "fur": [1, 0], "legs": [1, 0]}, index=["bat", "worm"])
    hits = sd.Index(ANIMALS).search(queries, "jaccard", k=2)
    assert (len(hits), hits[0].labels, hits[-1].labels) == (2, ["cat", "dog"], ["eel", "cat"])
    assert hits.to_frame().to_dict("list") == {
        "query": ["bat", "bat", "worm", "worm"],
        "target": ["cat", "dog", "eel", "cat"],
        "score": [2 / 3, 2 / 3, 1, 0],
    }
    sparse = hits.to_sparse()
    assert (sparse.toarray().tolist(), sparse.nnz) == ([[2 / 3, 2 / 3, 0, 0], [0, 0, 0, 1]], 4)
    sparse.sort_indices()
    assert hits[1].indices.tolist() == [3, 0]
    assert repr(hits).splitlines()[0] == "<Hits: 4 for 2 queries>"
    with pytest.raises(IndexError, match="no query 2"):
        hits[2]


@pytest.mark.parametrize(("queries", "rows"), [(0, 3), (3, 0), (0, 0), (0, 2100)])
@pytest.mark.parametrize("text", ["jaccard", "dist"])
def test_no_queries_or_no_rows(queries, rows, text):
    value = 1 if text == "jaccard" else 2.5
    hits = sd.Index(np.full((rows, 4), value)).search(np.full((queries, 4), value), text)
    assert listed(hits) == [([], [])] * queries
    assert (hits.to_frame().shape, hits.to_sparse().shape) == ((0, 3), (queries, rows))


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("jaccard", {"k": 0}, "k must be"),
        ("jaccard", {"k": 2.0}, "k must be"),
        ("jaccard", {"threshold": float("nan")}, "threshold must be"),
        ("jaccard", {"threshold": "0.7"}, "threshold must be"),
        ("jaccard", {"threads": 0}, "threads must be"),
        ("cos(a)", {}, "kind="),
        ("jacard", {}, "Did you mean 'jaccard'"),
    ],
)
def test_bad_requests(measure, options, message):
    with pytest.raises(sd.SimdslError, match=message):
        sd.Index(ANIMALS).graph(measure, **options)


def test_bad_data_is_named():
    with pytest.raises(sd.DataError, match="the index has 3 entries a row and the queries has 2"):
        sd.Index(ANIMALS).search([1, 0], "jaccard")
    with pytest.raises(sd.DataError, match="Found 2 at row 0 of the queries"):
        sd.Index(ANIMALS).search([1, 0, 2], "jaccard")
    with pytest.raises(sd.DataError, match=r"missing value .* row 1 of the index"):
        sd.Index([[1, 2], [np.nan, 0]]).search([1, 0], "dist")


def test_hits_that_cannot_fit_are_refused_but_can_be_streamed(monkeypatch):
    index = sd.Index(fingerprints(0, 2100, 70))
    monkeypatch.setattr(memory, "memory_limit", lambda: 48 * 2_000_000)
    monkeypatch.setattr(collector, "MAX_PAIRS", 50_000)
    with pytest.raises(sd.DataError, match=r"The 2,100,000 hits .* Index\.stream"):
        index.graph("jaccard", k=1000)
    monkeypatch.setattr(indexed_rows, "_SAMPLE_AFTER_HITS", 1000)
    with pytest.raises(sd.DataError, match="An estimated 4,410,000 hits"):
        index.graph("jaccard", threshold=0)
    sizes = [len(batch.rows) for batch in index.stream(index.data[:300], "jaccard", threshold=0)]
    assert sum(sizes) == 300 * 2100
    assert max(sizes) <= 50_000


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: sd.Bits(rows, 16)])
def test_later_changes_to_the_callers_array_do_not_reach_the_index(wrap):
    rows = np.random.default_rng(0).integers(256, size=(2100, 2), dtype=np.uint8)
    index, query = sd.Index(wrap(rows)), wrap(rows[:1].copy())
    before = listed(index.search(query, "manhattan"))
    rows[:] = 0
    assert listed(index.search(query, "manhattan")) == before
    assert np.asarray(index.data).any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))])
def test_a_copy_stands_alone(clone):
    rows = fingerprints(0, 2100, 70)
    index = sd.Index(rows)
    expected, other = listed(index.search(rows[:3], "jaccard")), clone(index)
    index._columns.own.blocks[:, :-1] = 0
    assert listed(other.search(rows[:3], "jaccard")) == expected


def test_columns_in_another_order_score_as_single_pairs():
    rows = pd.DataFrame(measurements(0, 20, 9), columns=list("pqrstuvwz"))
    queries, measure = rows.iloc[:4, ::-1] * 3, sd.measure("manhattan")
    scores = pair_by_pair(measure, *([row for _, row in table.iterrows()] for table in (queries, rows)))
    assert_search_sorts(scores, sd.Index(rows), queries, measure)


def test_queries_need_only_the_columns_that_the_measure_reads():
    hits = sd.Index(ANIMALS).search(pd.DataFrame({"wings": [1]}), 'on(b + c, "wings")', threshold=0)
    assert hits[0].labels == ["hen"]


def test_threads_give_up_their_batches_when_the_search_ends(monkeypatch):
    waits, check = [], collector.Collector.check

    def stalling(self):
        if self.left_out[0]:
            waits.append(self.ending.wait(20))
        check(self)

    monkeypatch.setattr(collector.Collector, "check", stalling)
    batches = sd.Index(fingerprints(0, 2100, 70)).stream(None, "jaccard", threads=2)
    next(batches)
    batches.close()
    assert all(waits)
    assert waits


def test_progress_counts_the_queries():
    steps = []
    sd.Index(fingerprints(0, 2100, 70)).graph("jaccard", threads=1, progress=lambda *step: steps.append(step))
    assert steps == [(1024, 2100), (2048, 2100), (2100, 2100)]


@pytest.mark.parametrize(
    ("text", "rows"), [("jaccard", fingerprints(0, 90, 20)), ("dist", measurements(0, 90, 5))]
)
@pytest.mark.parametrize("options", [{"k": 4, "threshold": None}, {"k": None, "threshold": 0.5}])
def test_hits_in_parts_of_a_table_merge_to_those_in_the_whole(text, rows, options):
    measure, data = sd.measure(text), as_dataset(rows)
    request = Request(**options, sign=-1.0 if measure.kind == "similarity" else 1.0)
    parts = [
        found
        for start, stop in [(60, 90), (0, 7), (7, 60)]
        for found in find_hits(
            Lookup(partial(task_of, measure), data[20:70], data[start:stop], request, None, 20, offset=start)
        )
    ]
    whole = concatenated(list(sd.Index(rows).stream(None, measure, **options)))
    whole = whole.take((whole.queries >= 20) & (whole.queries < 70))
    np.testing.assert_array_equal(merge(parts, request), whole._replace(queries=whole.queries - 20))


class TestViews:
    ROWS, QUERIES = measurements(0, 40, 36), measurements(1, 4, 36) * 5

    @pytest.mark.parametrize(
        "text",
        [
            "standardized(dist)",
            "0.7*presence(jaccard) + 0.3*exp(-ranged(dist))",
            "fuzzy(a/(a + 0.9b + 0.1c))",
            "rescale(dist)",
        ],
    )
    def test_they_are_fitted_on_the_index_and_score_as_single_pairs(self, text):
        measure = sd.measure(text, kind="similarity")
        scores = pair_by_pair(measure.fit(self.ROWS), self.QUERIES, self.ROWS)
        assert_search_sorts(scores, sd.Index(self.ROWS), self.QUERIES, measure)

    def test_a_fit_that_was_made_is_kept(self):
        measure = sd.measure("standardized(dist)").fit(self.ROWS[:9] * 3)
        scores = pair_by_pair(measure, self.QUERIES, self.ROWS)
        assert_search_sorts(scores, sd.Index(self.ROWS), self.QUERIES, measure)

    def test_missing_values(self):
        rows, measure = self.ROWS.copy(), sd.measure("skip_missing(dist)")
        rows[::5, 3] = np.nan
        assert_search_sorts(pair_by_pair(measure, rows[:6], rows), sd.Index(rows), rows[:6], measure)

    def test_presence_is_searched_by_columns_that_are_made_once(self, monkeypatch):
        rows, measure = fingerprints(0, 2100, 70) * 2.5, sd.measure("presence(jaccard)")
        monkeypatch.delattr(methods, "BlockSearch")
        monkeypatch.setattr(methods.ColumnSearch, "pays", lambda self: True)
        index, expected = sd.Index(rows), sorted_hits(measure.pairwise(rows[:5], rows), "similarity", k=10)
        assert listed(index.search(rows[:5], measure)) == expected
        monkeypatch.delattr(methods.ColumnIndex, "build")
        assert listed(index.search(rows[:5], measure)) == expected

    def test_text_columns(self):
        table = pd.DataFrame({"colour": ["red", "red", "blue"], "size": ["S", "L", "L"]}, index=list("pqr"))
        query = pd.DataFrame({"size": ["L"], "colour": ["green"]}, index=["new"])
        assert listed(sd.Index(table).search(query, "nominal(jaccard)")) == [([1, 2, 0], [1 / 3, 1 / 3, 0])]

"""Searches with numeric formulas. Each score must be that of m(x, y), to the last bit."""

from math import nan

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.runtime.search import by_products
from simdsl.runtime.search.by_products import ProductSearch
from tests.random_formulas import FAMILIES, numeric_formula
from tests.runtime.search.reference import (
    assert_search_sorts,
    listed,
    measurements,
    pair_by_pair,
    sorted_hits,
)

ROWS = measurements(0, 700, 40)
QUERIES = np.vstack((measurements(1, 13, 40), ROWS[:4]))


@pytest.fixture
def screened(monkeypatch):
    """Screens even small jobs. It lists the number of queries in each search that had to be made again."""
    used, again, find, exactly = [], [], ProductSearch.find, ProductSearch._exactly
    monkeypatch.setattr(by_products, "_MIN_ENTRIES", 0)
    monkeypatch.setattr(ProductSearch, "find", lambda *arguments: used.append(1) or find(*arguments))
    monkeypatch.setattr(
        ProductSearch, "_exactly", lambda *given: again.append(len(given[1])) or exactly(*given)
    )
    yield again
    assert used


@pytest.mark.parametrize("seed", range(6))
def test_random_formulas(seed):
    text = numeric_formula(seed, list(FAMILIES)[seed % 3], depth=1)
    measure = sd.measure(text, kind=("similarity", "distance")[seed % 2], undefined=nan if seed > 2 else 0.5)
    rows = ROWS[:100]
    assert_search_sorts(pair_by_pair(measure, QUERIES, rows), sd.Index(rows), QUERIES, measure, seed)


@pytest.mark.parametrize("text", ["manhattan", "sum(x*log(x/y))", "0.3*dist + 0.7*(1 - cosine)"])
def test_formulas_that_the_matrix_rearranges(text):
    measure, rows = sd.measure(text, kind="distance"), ROWS[:150]
    assert_search_sorts(pair_by_pair(measure, rows, rows), sd.Index(rows), None, measure)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("dist", "distance"),
        ("dist", "similarity"),
        ("cosine", "similarity"),
        ("correlation", None),
        ("exp(-dist^2/4)", "similarity"),
        ("1/(dot - 6)", "similarity"),
        ("(dist - 3)^2 if dot(x, x) > dist^2*1.2 else -dist", "distance"),
        ("min(dot + 1e9, 1e99) - 1e9", "similarity"),
    ],
)
def test_the_screen_loses_no_hit(text, kind, screened):
    measure = sd.measure(text, kind=kind)
    assert_search_sorts(pair_by_pair(measure, QUERIES, ROWS), sd.Index(ROWS), QUERIES, measure)


@pytest.mark.parametrize("text", ["dist", "cosine"])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows + 1.7e9,
        lambda rows: rows * 1e-25,
        lambda rows: rows * 1e-170,
        lambda rows: rows * 1e25,
        lambda rows: rows * 10.0 ** (np.arange(len(rows))[:, None] % 9 * 12 - 50),
        lambda rows: np.where(np.arange(len(rows))[:, None] % 2, rows * 1e-5 + 100, rows),
        lambda rows: rows[np.arange(len(rows)) % 3],
    ],
)
def test_the_screen_loses_no_hit_where_float32_fails(text, change, screened):
    measure, queries, rows = sd.measure(text), change(QUERIES), change(ROWS)
    assert_search_sorts(pair_by_pair(measure, queries, rows), sd.Index(rows), queries, measure)


@pytest.mark.parametrize(("text", "offset"), [("dist", 0), ("dist", 1e6), ("cosine", 0)])
def test_the_screen_decides_ordinary_data_alone(text, offset, screened):
    rows, measure = np.random.default_rng(0).normal(offset, size=(600, 40)), sd.measure(text)
    expected = sorted_hits(pair_by_pair(measure, rows, rows), measure.kind, k=5, graph=True)
    assert listed(sd.Index(rows).graph(measure, k=5)) == expected
    assert screened == []


def test_the_screen_hides_no_undefined_pair(screened):
    rows = ROWS + 1
    rows[600] *= -1
    with pytest.raises(sd.UndefinedValueError, match="row 600"):
        sd.Index(rows).search(QUERIES + 1, sd.measure("sqrt(dot)", kind="similarity"), k=2)
    measure = sd.measure("sqrt(dot)", kind="distance", undefined=nan)
    assert_search_sorts(pair_by_pair(measure, QUERIES, rows), sd.Index(rows), QUERIES, measure)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_two_rows_of_bits_among_numbers_score_as_they_do_alone(form):
    rows, measure = ROWS[:21].copy(), sd.measure("sum(0.1*abs(x - y))")
    rows[::3] = rows[::3] > 0.5
    rows[4] = 0
    singles = [form(row[None]) for row in rows]
    scores = pair_by_pair(measure, singles, singles)
    assert not np.array_equal(scores, measure.pairwise(form(rows), engine="native"))
    assert_search_sorts(scores, sd.Index(form(rows)), None, measure)


def test_sets_with_amounts():
    def sets(table, first_item):
        return [
            {item: amount for item, amount in enumerate(row, first_item) if amount > 0.5} for row in table
        ]

    rows, queries, measure = sets(ROWS[:30], 0), sets(QUERIES[:5], -7), sd.measure("manhattan")
    assert_search_sorts(pair_by_pair(measure, queries, rows), sd.Index(rows), queries, measure)


def test_rows_of_bits_take_numeric_queries():
    rows, measure = ROWS[:80] > 0.5, sd.measure("sum(0.1*abs(x - y))")
    queries = np.vstack((QUERIES[:3], rows[:2]))
    assert_search_sorts(pair_by_pair(measure, queries, rows * 1.0), sd.Index(rows), queries, measure)

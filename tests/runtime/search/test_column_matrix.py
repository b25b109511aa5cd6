"""The matrix of sparse fingerprints, which is counted by column."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import simdsl as sd
from simdsl.runtime.dense import bit_columns
from simdsl.runtime.dense import tile_scorer as scorer
from tests.runtime.search.reference import fingerprints


@pytest.fixture(autouse=True)
def no_counting_by_row(monkeypatch):
    monkeypatch.delattr(scorer._TileScorer, "_run_tiles")


def counts(x, y):
    a = x.astype(float) @ y.T
    return a, x.sum(axis=1)[:, None] - a, y.sum(axis=1) - a


@pytest.mark.parametrize(("width", "full_rows"), [(700, False), (701, True), (2100, True)])
def test_every_count_is_right(width, full_rows):
    x, y = fingerprints(0, 401, width, 0.03), fingerprints(1, 2051, width, 0.03)
    x = x if full_rows else x[~x.all(axis=1)]
    a, b, c = counts(x, y)
    found = sd.measure("a + 10^4*b + 10^8*c + 10^12*d").pairwise(x, y, engine="native")
    assert_array_equal(found, a + 1e4 * b + 1e8 * c + 1e12 * (width - a - b - c))


def test_one_table_in_every_form(monkeypatch):
    monkeypatch.setattr(bit_columns, "_KEPT_BYTES", 1)
    rows, measure = fingerprints(0, 777, 300, 0.03), sd.measure("b + c")
    _, b, c = counts(rows, rows)
    assert_array_equal(measure.pairwise(rows, engine="native", dtype="float32", threads=2), b + c)
    assert_array_equal(measure.pdist(rows, engine="native"), (b + c)[np.triu_indices(777, 1)])


def test_an_undefined_pair_is_found():
    rows = fingerprints(0, 600, 300, 0.03) | (np.arange(300) == 0)
    rows[599] = False
    with pytest.raises(sd.UndefinedValueError, match="row 0 of X against row 599"):
        sd.measure("sqrt(a - 1)").pairwise(rows[:200], rows, engine="native")

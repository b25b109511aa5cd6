"""The choice of a search method. All of them give each pair the score of `m(x, y)`, bit for bit."""

from typing import Any

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.dataset import Dataset
from simdsl.data.memory import row_blocks
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.dense.tile_scorer import CountScorer, VectorScorer
from simdsl.runtime.matrix import listed_pairs
from simdsl.runtime.search.by_blocks import BlockSearch, OverlaidScorer
from simdsl.runtime.search.by_columns import ColumnSearch
from simdsl.runtime.search.by_products import ProductSearch, screen_for
from simdsl.runtime.search.column_index import ColumnCache, ColumnIndex
from simdsl.runtime.search.found import Request
from simdsl.runtime.task import AS_WRITTEN, Task, TaskMaker

_LISTED_AT_ONCE = 2**14

Method = BlockSearch | ColumnSearch | ProductSearch
"""Each takes `batch` queries at once. `find` gives their hits and NaNs, and numbers the queries from 0."""


def choose_method(
    make_task: TaskMaker, x: Dataset, y: Dataset, request: Request, columns: ColumnCache
) -> tuple[Method, Task]:
    task = _exact_task(make_task, x, y)
    scorer = task.scorer
    if isinstance(scorer, CountScorer):
        queries, rows = scorer.tables
        search = ColumnSearch(scorer.program, queries, columns.of(rows)) if ColumnIndex.suits(rows) else None
        if search and search.pays():
            return search, task
    elif binary := _binary_among_others(x, y):
        # Two rows of 0/1 are scored by their counts, which rounds differently, whatever the other rows hold.
        on_counts = _exact_task(make_task, x[binary[0]], y[binary[1]]).scorer
        return BlockSearch(OverlaidScorer(scorer, on_counts, *binary)), task
    elif isinstance(scorer, VectorScorer) and (screen := screen_for(scorer, request)):
        return ProductSearch(task, scorer, screen), task
    return BlockSearch(scorer), task


def score_pairs(make_task: TaskMaker, x: Dataset, i: Indices, y: Dataset, j: Indices) -> Floats:
    """The scores of these pairs. Only their own rows are prepared."""
    scores = np.empty(len(i))
    for part in spans(0, len(i), _LISTED_AT_ONCE):
        (x_rows, i_new), (y_rows, j_new) = (np.unique(rows[part], return_inverse=True) for rows in (i, j))
        u, v = x[x_rows], y[y_rows]
        scores[part] = listed_pairs(_exact_task(make_task, u, v), i_new, j_new)
        if binary := _binary_among_others(u, v):
            both = np.isin(i_new, binary[0]) & np.isin(j_new, binary[1])
            places = binary[0].searchsorted(i_new[both]), binary[1].searchsorted(j_new[both])
            scores[part][both] = listed_pairs(_exact_task(make_task, u[binary[0]], v[binary[1]]), *places)
    return scores


def _exact_task(make_task: TaskMaker, x: Dataset, y: Dataset) -> Task:
    return make_task(x, y, engine=AS_WRITTEN, n_pairs=len(x) * len(y))


def _binary_among_others(x: Dataset, y: Dataset) -> tuple[Indices, Indices] | None:
    """The rows of 0/1 in each table, if both have some and there are other rows too."""
    if x.categories or y.categories or not len(i := _binary_rows(x)) or not len(j := _binary_rows(y)):
        return None
    return (i, j) if len(i) + len(j) < len(x) + len(y) else None


def _binary_rows(data: Dataset) -> Indices:
    values = data.values
    if isinstance(values, Bits):
        return np.arange(len(data))
    if isinstance(values, np.ndarray):
        others = np.empty(len(data), bool)
        for rows in row_blocks(data.shape):
            others[rows] = _is_other(values[rows]).any(axis=1)
        return np.flatnonzero(~others)
    return np.flatnonzero(np.diff(np.r_[0, _is_other(values.data).cumsum()][values.indptr]) == 0)


def _is_other(values: Any) -> Any:
    return (values != 0) & (values != 1)

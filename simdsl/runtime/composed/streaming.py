"""Tasks that take their rows through the views a few at a time, as the pairs are asked for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from simdsl.data.alignment import align
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.lower.range_guards import ANY_SIZE, SizeSpan, hull
from simdsl.runtime.array_types import Floats, Indices, length, spans
from simdsl.runtime.task import Fallback, Scorer, Task, block_in_pieces
from simdsl.runtime.wide_float import Wide

TaskOf = Callable[[Sequence[Dataset]], Task]

_CELLS_AT_ONCE = 2**18
_CELL_COST = 100
"""In nanoseconds."""


def streamed_task(task_of: TaskOf, tables: Sequence[Dataset], size: int) -> Task:
    """For a view that makes sparse rows dense. `task_of` is given at most `size` rows of each table."""
    tables = [table.numbered() for table in tables]
    # Bad values are found now, and not halfway through the result.
    found = [task_of([table[rows]]).fallback.span for table in tables for rows in spans(0, len(table), size)]
    first = task_of([table[:size] for table in tables])
    span = hull([first.fallback.span, *found])

    fallback = _fallback(task_of, tables, min(size, first.fallback.at_once), span)
    scorer = _StreamedScorer(task_of, tables[0], tables[-1], size, first.scorer.pair_cost)
    return Task(scorer, fallback, may_mirror=len(tables) == 1)


def pair_by_pair_task(task_of: TaskOf, tables: Sequence[Dataset]) -> Task:
    """For a view that reads both rows. `task_of` is given two tables, and scores row k against row k."""
    x, y = tables = align(*(table.numbered() for table in tables))
    size = max(1, _CELLS_AT_ONCE // max(1, x.width))
    scorer = _PairByPairScorer(task_of, x, y, size, _CELL_COST * x.width)
    return Task(scorer, _fallback(task_of, tables, size, ANY_SIZE), may_mirror=False)


def _fallback(task_of: TaskOf, tables: Sequence[Dataset], at_once: int, span: SizeSpan) -> Fallback:
    def values(i: Indices, j: Indices) -> Wide:
        places = np.arange(len(i))
        return task_of([tables[0][i], tables[-1][j]]).fallback.recompute(places, places)

    def refusal(i: int, j: int) -> UndefinedValueError:
        return task_of([tables[0][i], tables[-1][j]]).fallback.refusal(0, 0)

    return Fallback(values, refusal, at_once, span)


class _StreamedScorer(Scorer):
    def __init__(self, task_of: TaskOf, x: Dataset, y: Dataset, size: int, pair_cost: float) -> None:
        self._scorer_of: Callable[[Any, Any], Scorer] = lambda i, j: task_of([x[i], y[j]]).scorer
        self._size, self.shape, self.pair_cost = size, (len(x), len(y)), pair_cost

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        return block_in_pieces(self._scorer_of, self._size, rows, columns, out)

    def pairs(self, i: Indices, j: Indices) -> Floats:
        values = np.empty(len(i))
        for part in spans(0, len(values), self._size):
            places = np.arange(length(part))
            values[part] = self._scorer_of(i[part], j[part]).pairs(places, places)
        return values


class _PairByPairScorer(_StreamedScorer):
    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        i, j = np.indices(out.shape).reshape(2, -1)
        out[...] = self.pairs(rows.start + i, columns.start + j).reshape(out.shape)
        return bool(np.isnan(out).any())

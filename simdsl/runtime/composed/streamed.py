"""The task of a view that makes sparse rows dense. It is given a few rows at a time."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.lower.range_guards import hull
from simdsl.runtime.array_types import Floats, Indices, Side, length, spans
from simdsl.runtime.task import Fallback, Task
from simdsl.runtime.wide_float import Wide

TaskOf = Callable[[Sequence[Dataset]], Task]


def streamed_task(task_of: TaskOf, tables: Sequence[Dataset], size: int) -> Task:
    """`task_of` is given at most `size` rows of each table."""
    tables = [table.numbered() for table in tables]
    # Bad values are found now, and not halfway through the result.
    found = [task_of([table[rows]]).fallback.span for table in tables for rows in spans(0, len(table), size)]
    first = task_of([table[:size] for table in tables])
    span = hull([first.fallback.span, *found])

    def values(i: Indices, j: Indices) -> Wide:
        places = np.arange(len(i))
        return task_of([tables[0][i], tables[-1][j]]).fallback.recompute(places, places)

    def refusal(i: int, j: int) -> UndefinedValueError:
        return task_of([tables[0][i], tables[-1][j]]).fallback.refusal(0, 0)

    fallback = Fallback(values, refusal, min(size, first.fallback.at_once), span)
    scorer = _StreamedScorer(task_of, size, first.scorer.pair_cost)
    return Task(scorer, tables[0], tables[1] if len(tables) > 1 else None, fallback)


class _StreamedScorer:
    def __init__(self, task_of: TaskOf, size: int, pair_cost: float) -> None:
        self._task_of, self._size, self.pair_cost = task_of, size, pair_cost

    def prepare(self, rows: Dataset, side: Side) -> Dataset:
        return rows

    def block(self, x: Dataset, x_slice: slice, y: Dataset, y_slice: slice, out: Floats) -> bool:
        x, y, has_nan = x[x_slice], y[y_slice], False
        for rows, columns in product(*(spans(0, size, self._size) for size in out.shape)):
            task = self._task_of([x[rows], y[columns]])
            has_nan |= task.block(slice(0, length(rows)), slice(0, length(columns)), out[rows, columns])
        return has_nan

    def pairs(self, x: Dataset, x_indices: Indices, y: Dataset, y_indices: Indices) -> Floats:
        values = np.empty(len(x_indices))
        for part in spans(0, len(values), self._size):
            task = self._task_of([x[x_indices[part]], y[y_indices[part]]])
            values[part] = task.pairs(np.arange(length(part)), np.arange(length(part)))
        return values

"""The task of a part that has a value only on some of the rows."""

from collections.abc import Callable, Sequence

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.runtime.array_types import Floats, Indices, within
from simdsl.runtime.composed.transforming import NoImage
from simdsl.runtime.task import Scorer, Task
from simdsl.runtime.wide_float import Wide


def partial_task(
    task_of: Callable[[Sequence[Dataset]], Task], tables: Sequence[Dataset], gaps: NoImage
) -> Task:
    """`task_of` is given only the rows that have an image. A pair with any other is undefined."""
    task = task_of([table.numbered()[kept] for table, kept in zip(tables, gaps.kept, strict=True)])
    scorer = _PartialScorer(task.scorer, (len(tables[0]), len(tables[-1])), gaps.kept[0], gaps.kept[-1])

    def values(i: Indices, j: Indices) -> Wide:
        has_value, *places = scorer.among_kept(i, j)
        mantissa = np.full((len(i), 1), np.nan)
        if not has_value.any():
            return Wide(mantissa)
        found = task.fallback.recompute(*places).normal()
        exponent = np.zeros(mantissa.shape, found.exponent.dtype)
        mantissa[has_value], exponent[has_value] = found
        return Wide(mantissa, exponent)

    def refusal(i: int, j: int) -> UndefinedValueError:
        row, column = int(scorer.places[0][i]), int(scorer.places[1][j])
        if min(row, column) >= 0:
            return task.fallback.refusal(row, column)
        return gaps.refusal(0, i) if row < 0 else gaps.refusal(-1, j)

    return Task(scorer, task.fallback._replace(recompute=values, refusal=refusal), task.may_mirror)


class _PartialScorer(Scorer):
    def __init__(self, scorer: Scorer, shape: tuple[int, int], rows: Indices, columns: Indices) -> None:
        self._scorer, self._kept, self.shape, self.pair_cost = (
            scorer,
            (rows, columns),
            shape,
            scorer.pair_cost,
        )
        self.places = [np.full(size, -1) for size in shape]
        """Where each row is among those that are kept, or -1."""
        for places, kept in zip(self.places, self._kept, strict=True):
            places[kept] = np.arange(len(kept))

    def among_kept(self, i: Indices, j: Indices) -> tuple[Indices, Indices, Indices]:
        """Whether both rows of each pair are kept, and the places of those that are."""
        u, v = self.places[0][i], self.places[1][j]
        both = np.minimum(u, v) >= 0
        return both, u[both], v[both]

    def pairs(self, i: Indices, j: Indices) -> Floats:
        has_value, *places = self.among_kept(i, j)
        values = np.full(len(i), np.nan)
        values[has_value] = self._scorer.pairs(*places)
        return values

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        (x_part, i), (y_part, j) = map(within, self._kept, (rows, columns))
        out[...] = np.nan
        if len(i) and len(j):
            values = np.empty((len(i), len(j)))
            self._scorer.block(x_part, y_part, values)
            out[np.ix_(i, j)] = values
        return True

"""The search that serves any scorer: score a block of the matrix, and keep what passes."""

import numpy as np

from simdsl.backends.llvm.search.top_pairs import OVERREAD, sift_kernel
from simdsl.runtime.array_types import Floats, Indices, length, spans
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.schedule import block_shape
from simdsl.runtime.search.collector import Collector
from simdsl.runtime.search.found import Found
from simdsl.runtime.task import Task


class BlockSearch:
    def __init__(self, task: Task) -> None:
        self.task, self._cost = task, task.scorer.pair_cost
        self.batch = block_shape(self._cost, *task.shape)[0]

    def fill(self, queries: slice, rows: slice, out: Floats) -> None:
        self.task.block(queries, rows, out)

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        height, n_rows, sift = length(queries), self.task.shape[1], kernel(sift_kernel)
        breadth = min(n_rows, block_shape(self._cost, height, n_rows)[1])
        room = np.empty(height * breadth + OVERREAD)
        for rows in spans(0, n_rows, breadth):
            count = length(rows)
            self.fill(queries, rows, room[: height * count].reshape(height, count))
            sift(
                collector.state,
                collector.request.rounded(room),
                height,
                rows.start,
                count,
                collector.request.sign,
            )
            collector.check()
        return collector.results()


class PairSearch(BlockSearch):
    """For so few queries that packing the rows into tiles would take longer than scoring them as they lie."""

    def fill(self, queries: slice, rows: slice, out: Floats) -> None:
        j = np.arange(rows.start, rows.stop)
        for place, query in enumerate(range(queries.start, queries.stop)):
            out[place] = self.task.pairs(np.full(len(j), query), j)


class OverlaidSearch(BlockSearch):
    """Some queries against some rows, given by their rising positions, take the scores of another search."""

    def __init__(self, whole: BlockSearch, part: BlockSearch, queries: Indices, rows: Indices) -> None:
        super().__init__(whole.task)
        self._whole, self._part, self._queries, self._rows = whole, part, queries, rows

    def fill(self, queries: slice, rows: slice, out: Floats) -> None:
        self._whole.fill(queries, rows, out)
        (x_part, i), (y_part, j) = _within(self._queries, queries), _within(self._rows, rows)
        if len(i) and len(j):
            values = np.empty((len(i), len(j)))
            self._part.fill(x_part, y_part, values)
            out[np.ix_(i, j)] = values


def _within(positions: Indices, span: slice) -> tuple[slice, Indices]:
    part = slice(*positions.searchsorted([span.start, span.stop]).tolist())
    return part, positions[part] - span.start

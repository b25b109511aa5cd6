"""The search that serves any scorer: score a block of the matrix, and keep what passes."""

from typing import Any

import numpy as np

from simdsl.compute.arrays import Floats, Indices, spans
from simdsl.compute.kernels import kernel
from simdsl.compute.schedule import block_shape
from simdsl.compute.scorer import Scorer
from simdsl.compute.search.collector import Collector
from simdsl.compute.search.found import Found
from simdsl.native.search.selection import OVERREAD, sift_kernel


class BlockSearch:
    def __init__(self, scorer: Scorer, x: Any, y: Any) -> None:
        """The rows are as the scorer prepared them."""
        self.scorer, self.x, self.y = scorer, x, y
        self.batch = block_shape(scorer.pair_cost, len(x), len(y))[0]

    def fill(self, queries: slice, rows: slice, out: Floats) -> None:
        self.scorer.block(self.x, queries, self.y, rows, out)

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        height, n_rows, sift = queries.stop - queries.start, len(self.y), kernel(sift_kernel)
        breadth = min(n_rows, block_shape(self.scorer.pair_cost, height, n_rows)[1])
        room = np.empty(height * breadth + OVERREAD)
        for rows in spans(0, n_rows, breadth):
            count = rows.stop - rows.start
            self.fill(queries, rows, room[: height * count].reshape(height, count))
            sift(collector.state, room, height, rows.start, count, collector.request.sign)
            collector.check()
        return collector.results()


class PairSearch(BlockSearch):
    """For so few queries that packing the rows into tiles would take longer than scoring them as they lie."""

    def fill(self, queries: slice, rows: slice, out: Floats) -> None:
        j = np.arange(rows.start, rows.stop)
        for place, query in enumerate(range(queries.start, queries.stop)):
            out[place] = self.scorer.pairs(self.x, np.full(len(j), query), self.y, j)


class OverlaidSearch(BlockSearch):
    """Some queries against some rows, given by their rising positions, take the scores of another search."""

    def __init__(self, whole: BlockSearch, part: BlockSearch, queries: Indices, rows: Indices) -> None:
        super().__init__(whole.scorer, whole.x, whole.y)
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

"""The search that serves any scorer: score a block of the matrix, and keep what passes."""

import numpy as np

from simdsl.backends.llvm.search.top_pairs import OVERREAD, sift_kernel
from simdsl.runtime.array_types import Floats, Indices, length, spans, within
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.schedule import block_shape
from simdsl.runtime.search.collector import Collector
from simdsl.runtime.search.found import Found
from simdsl.runtime.task import Scorer


class BlockSearch:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self.batch = scorer, block_shape(scorer.pair_cost, *scorer.shape)[0]

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        height, n_rows, sift = length(queries), self._scorer.shape[1], kernel(sift_kernel)
        breadth = min(n_rows, block_shape(self._scorer.pair_cost, height, n_rows)[1])
        room, request = np.empty(height * breadth + OVERREAD), collector.request
        for rows in spans(0, n_rows, breadth):
            count = length(rows)
            self._scorer.block(queries, rows, room[: height * count].reshape(height, count))
            sift(collector.state, request.rounded(room), height, rows.start, count, request.sign)
            collector.check()
        return collector.results()


class OverlaidScorer(Scorer):
    """Some rows against some columns, given by their rising positions, take the values of another scorer."""

    def __init__(self, whole: Scorer, part: Scorer, rows: Indices, columns: Indices) -> None:
        self.shape, self.pair_cost = whole.shape, whole.pair_cost
        self._whole, self._part, self._rows, self._columns = whole, part, rows, columns

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        self._whole.block(rows, columns, out)
        (x_part, i), (y_part, j) = within(self._rows, rows), within(self._columns, columns)
        if len(i) and len(j):
            values = np.empty((len(i), len(j)))
            self._part.block(x_part, y_part, values)
            out[np.ix_(i, j)] = values
        return True

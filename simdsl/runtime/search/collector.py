"""The memory in which kernels keep the best pairs of a batch of queries."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from simdsl.backends.llvm.search.top_pairs import STATE_FIELDS, drain_kernel
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.search.found import NOTHING, Found, Request, merge

MAX_PAIRS = 2**21
"""A batch holds no more pairs than this, unless it is one query."""


class Abandoned(Exception):
    """The batch has too many hits to hold at once, or they are no longer wanted."""


@dataclass
class Collector:
    """`replace` gives an empty one. backends/llvm/search/top_pairs.py describes its `state`."""

    request: Request
    left_out: Indices
    """The row that each query leaves out, or a number that is no row."""
    n_rows: int
    lists_nans: bool
    ending: Event

    def __post_init__(self) -> None:
        k, n_queries = self.request.k, len(self.left_out)
        self._lists_hits = k is None or k >= self.n_rows
        self._k = 1 if self._lists_hits else k or 1
        self._capacity = max(self.n_rows, min(n_queries * self.n_rows, MAX_PAIRS))
        start, self._list_start = len(STATE_FIELDS), len(STATE_FIELDS) + 2 * (self._k + 1) * n_queries
        self.state = np.empty(self._list_start + 3 * (self._capacity + 1), np.int64)
        self.state[:start] = 0, self._capacity, self._lists_hits, self.lists_nans, self._k, n_queries
        # As one complex number, an entry's cost and row are filled in at once.
        self._heaps = self.state[start : self._list_start].view(complex).reshape(n_queries, self._k + 1)
        self._heaps.fill(complex(self.request.bar, np.inf))
        self._heaps[:, -1] = np.nan
        self._heaps.imag[:, -1] = self.left_out

    @property
    def n_listed(self) -> int:
        return self.state.item(0)

    def check(self) -> None:
        """Call it after each kernel. It raises if the list has overflowed, or the search has ended."""
        if self.n_listed > self._capacity or self.ending.is_set():
            raise Abandoned

    def bars(self) -> Floats:
        """For each query, a lower bound on the cost of the rejected pairs. NaN if all miss the threshold."""
        return np.where(self._heaps[:, 0].imag < np.inf, self._heaps[:, 0].real, np.nan)

    def results(self) -> tuple[Found, Found]:
        """The hits, and the pairs that came out as NaN. The collector is then used up."""
        listed = nans = NOTHING
        if self.n_listed:
            records = self.state[self._list_start :].view(float).reshape(-1, 3)
            queries, rows, costs = records[: self.n_listed].T
            listed = Found(queries.astype(np.intp), rows.astype(np.intp), costs * self.request.sign)
            nans = listed.take(np.isnan(costs))
        if self._lists_hits:
            return merge([listed], self.request), nans
        size = len(self.left_out) * self._k
        hits = Found(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
        count = kernel(drain_kernel)(self.state, len(self.left_out), self.request.sign, *hits)
        # A mask copies, which frees the unused room.
        return hits if count == size else hits.take(np.arange(size) < count), nans

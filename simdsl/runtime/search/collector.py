"""The memory in which kernels keep the best pairs of a batch of queries."""

from dataclasses import replace
from threading import Event

import numpy as np

from simdsl.backends.llvm.search.top_pairs import STATE_FIELDS, drain_kernel, start_kernel
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.search.found import NOTHING, Found, Request, merge

MAX_PAIRS = 2**21
"""A batch holds no more pairs than this, unless it is one query."""


class Abandoned(Exception):
    """The batch has too many hits to hold at once, or they are no longer wanted."""


class Collector:
    def __init__(
        self, request: Request, own_rows: range, n_rows: int, lists_nans: bool, ending: Event
    ) -> None:
        """`own_rows` has the row that each query leaves out, or a number that is no row."""
        self.request, self.own_rows, self.lists_nans = request, own_rows, lists_nans
        self._n_rows, self._ending = n_rows, ending
        self._lists_hits = request.k is None or request.k >= n_rows
        self._k = 1 if self._lists_hits else request.k or 1
        self._capacity = max(n_rows, min(len(own_rows) * n_rows, MAX_PAIRS))
        self._list_start = len(STATE_FIELDS) + 2 * (self._k + 1) * len(own_rows)
        self.state = np.empty(self._list_start + 3 * (self._capacity + 1), np.int64)
        fields = 0, self._capacity, self._lists_hits, lists_nans, self._k, len(own_rows)
        kernel(start_kernel)(self.state, request.bar, own_rows.start, *fields)

    def with_k(self, k: int | None) -> "Collector":
        """An empty one for another number of hits."""
        return Collector(
            replace(self.request, k=k), self.own_rows, self._n_rows, self.lists_nans, self._ending
        )

    def only(self, queries: Indices) -> "Collector":
        """An empty one for some of the queries."""
        part = Collector(self.request, range(len(queries)), self._n_rows, self.lists_nans, self._ending)
        part._heaps()[:, -1, 1] = queries + self.own_rows.start
        return part

    @property
    def n_listed(self) -> int:
        return self.state.item(0)

    def check(self) -> None:
        """Call it after each kernel. It raises if the list has overflowed, or the search has ended."""
        if self.n_listed > self._capacity or self._ending.is_set():
            raise Abandoned

    def bars(self) -> Floats:
        """For each query, a lower bound on the cost of the rejected pairs. NaN if all miss the threshold."""
        costs, rows = self._heaps()[:, 0].T
        return np.where(rows < np.inf, costs, np.nan)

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
        size = len(self.own_rows) * self._k
        hits = Found(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
        count = kernel(drain_kernel)(self.state, len(self.own_rows), self.request.sign, *hits)
        # A mask copies, which frees the unused room.
        return hits if count == size else hits.take(np.arange(size) < count), nans

    def _heaps(self) -> Floats:
        return self.state[len(STATE_FIELDS) : self._list_start].view(float).reshape(-1, self._k + 1, 2)

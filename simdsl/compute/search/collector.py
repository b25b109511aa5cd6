"""The memory in which kernels keep the best pairs of a batch of queries. See native/selection.py."""

from math import inf

import numpy as np

from simdsl.compute.arrays import Floats
from simdsl.compute.search.found import NOTHING, Found, Request, merge
from simdsl.native.selection import State

MAX_PAIRS = 2**21
"""A batch holds no more pairs than this, unless it is one query."""


class Overflow(Exception):
    """The batch has too many hits to hold at once."""


class Collector:
    def __init__(self, request: Request, own_rows: Floats, n_rows: int, lists_nans: bool) -> None:
        """`own_rows` has the row that each query leaves out, or a number that is no row."""
        self.request, self.own_rows, self.n_rows, self.lists_nans = request, own_rows, n_rows, lists_nans
        self._lists_hits = request.k is None or request.k >= n_rows
        k = 1 if self._lists_hits else request.k or 1
        # Complex numbers sort by their first part and then by their second: here the cost, and the row.
        self._heaps = np.full((len(own_rows), k + 1), complex(request.bar, inf))
        self._heaps[:, k] = complex(-inf, -inf)
        self._capacity = max(n_rows, min(len(own_rows) * n_rows, MAX_PAIRS))
        self._listed = np.empty((self._capacity + 1, 3))
        listing = (0, self._capacity, self._listed.ctypes.data, self._lists_hits, lists_nans)
        self._state = np.array(State(*listing, self._heaps.ctypes.data, k, own_rows.ctypes.data), np.int64)
        self.address: int = self._state.ctypes.data

    @property
    def n_listed(self) -> int:
        return int(self._state[0])

    def require_room(self) -> None:
        if self.n_listed > self._capacity:
            raise Overflow

    def bars(self) -> Floats:
        """No pair that was passed over costs less. NaN where all of those miss the threshold."""
        roots = self._heaps[:, 0]
        return np.where(roots.imag < inf, roots.real, np.nan)

    def results(self) -> tuple[Found, Found]:
        """The hits, and the pairs that came out as NaN."""
        self.require_room()
        best = np.sort(self._heaps[:, :-1])
        filled = best.imag < inf
        best = best[filled]
        hits = Found(filled.nonzero()[0], best.imag.astype(np.intp), best.real * self.request.sign)
        if not self.n_listed:
            return hits, NOTHING
        queries, rows, costs = self._listed[: self.n_listed].T
        listed = Found(queries.astype(np.intp), rows.astype(np.intp), costs * self.request.sign)
        return merge([listed], self.request) if self._lists_hits else hits, listed.take(np.isnan(costs))

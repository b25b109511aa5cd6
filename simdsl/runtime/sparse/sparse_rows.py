"""One side of a sparse matrix, in the forms that the kernels read."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from simdsl.backends.llvm.sparse.merge import feature_kernel
from simdsl.backends.llvm.sparse.postings import SCATTER
from simdsl.data.dataset import Sparse, with_width
from simdsl.lower.plan import Features
from simdsl.runtime.array_types import Floats, Integers
from simdsl.runtime.kernel_cache import kernel

PADDING = 8
"""Kernels read whole vectors, so up to this far past the last row."""

# The slices of one matrix overlap a little, so their postings may hold an entry more than once.
_KEPT_COPIES = 2


class Postings(NamedTuple):
    """Some rows by column, as backends/llvm/sparse/postings.py describes."""

    shift: int
    buckets: Integers
    records: Floats
    kinds: Floats
    kind_of: Integers


class SparseRows:
    """All but the rows themselves is made when a block first needs it."""

    def __init__(self, table: Sparse, features: Features) -> None:
        self.table, self._features = table, features
        self.starts = np.ascontiguousarray(table.indptr, np.int64)
        self.columns = np.concatenate((table.indices, [0]), dtype=np.int64)
        self.values = np.concatenate((table.data, [0]), dtype=np.float64)
        self.arrays = self.starts, self.columns, self.values
        self.longest = int(np.diff(self.starts).max(initial=0))
        self.used_width = int(self.columns.max()) + 1
        self._kept: dict[tuple[int, int], Postings] = {}
        self._room = _KEPT_COPIES * (len(self.values) + len(self))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def features(self) -> tuple[Floats, Floats]:
        """A line for each scalar feature, and the vector features of each entry."""
        scalars = np.empty((len(self._features.scalars), len(self) + PADDING))
        vectors = np.empty((len(self.values), len(self._features.vectors)))
        results = scalars, scalars.shape[1], vectors
        kernel(feature_kernel, self._features)(*self.arrays, len(self), self.table.shape[1], *results)
        scalars[:, len(self) :] = scalars[:, len(self) - 1, None]
        return scalars, vectors

    def postings(self, rows: slice) -> Postings:
        found = self._kept.get((rows.start, rows.stop))
        if found is None:
            found = self._invert(rows)
            if self._room > 0:
                self._room -= len(found.records) + len(found.kind_of)
                self._kept[rows.start, rows.stop] = found
        return found

    def dense(self, rows: slice, width: int) -> Floats:
        """The first `width` columns, which must hold every entry."""
        return with_width(self.table[rows], width).toarray()

    def _invert(self, rows: slice) -> Postings:
        starts, vectors = self.starts[rows.start : rows.stop + 1], self.features[1]
        entries = np.arange(starts[0], starts[-1])
        bits = min(max(1, len(entries)), 2 * self.table.shape[1]).bit_length()
        columns = self.columns[starts[0] : starts[-1]].view(np.uint64)
        hashes = ((columns * np.uint64(SCATTER)) >> np.uint64(64 - bits)).view(np.int64)
        by_bucket = csr_array((entries, hashes, starts - starts[0]), shape=(len(starts) - 1, 2**bits)).tocsc()
        records = np.empty((len(entries), 2 + vectors.shape[1]))
        records.view(np.int64)[:, 0] = self.columns[by_bucket.data]
        records.view(np.int64)[:, 1] = by_bucket.indices
        records[:, 2:] = vectors.take(by_bucket.data, axis=0)
        kinds, kind_of = np.unique(np.diff(starts), return_inverse=True)
        padded = _padded(kinds).astype(np.float64), _padded(kind_of).astype(np.int64)
        return Postings(64 - bits, by_bucket.indptr.astype(np.int64), records, *padded)


def _padded(line: Integers) -> Integers:
    return np.concatenate((line, line[-1:].repeat(PADDING)))

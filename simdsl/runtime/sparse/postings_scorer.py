"""The native engine for sparse rows. Its three ways to fill a block give each pair the same bits."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from simdsl.backends.llvm.dense.popcount import count_plan
from simdsl.backends.llvm.sparse.merge import feature_kernel, merge_kernel
from simdsl.backends.llvm.sparse.postings import SCATTER, Operands, postings_kernel
from simdsl.backends.llvm.target import host
from simdsl.data.dataset import Sparse, with_width
from simdsl.ir.tree import Node, number
from simdsl.lower.plan import Features, Plan, make_plan
from simdsl.lower.shapes import is_count_program, steps, with_length
from simdsl.lower.sparse_programs import by_overlap, skipping_zeros
from simdsl.runtime.array_types import Floats, Indices, Integers, Side, shifted, spans
from simdsl.runtime.dense.tile_scorer import VectorScorer
from simdsl.runtime.kernel_cache import check_block, checked_pairs, kernel
from simdsl.runtime.task import block_by_pairs

PADDING = 8
"""Kernels read whole vectors, so up to this far past the last row."""

# The slices of one matrix overlap a little, so their postings may hold an entry more than once.
_KEPT_COPIES = 2
# Fewer rows of x do not repay making those of y dense.
_MIN_DENSE_ROWS, _DENSE_CELLS = 16, 2**21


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


class SparseScorer:
    """For sorted CSR arrays. The tables only guide the choice of a method."""

    def __init__(self, program: Node, tables: Sequence[Sparse]) -> None:
        self._n, self._on_counts = tables[0].shape[1], is_count_program(program)
        self._program, self._plan, self._by_overlap = _prepared(program)
        work = self._plan.entry_steps()
        entries = sum(table.nnz / max(1, table.shape[0]) for table in (tables[0], tables[-1]))
        if self._by_overlap:
            finish = 0 if self._on_counts else steps(self._plan.finish, self._plan.x.scalars) / 30
            self.pair_cost = 1 + finish + entries / 100 + _shared_entries(tables) * (1 + work / 6)
        else:
            self.pair_cost = 10 + entries * (3 + work / 6)
        self.likes_long_rows = self._on_counts
        """Whether most of its time goes to writing the result, which is quicker in long rows."""
        # Narrower rows are scored sooner by the dense tiles.
        self._max_dense_width = 0 if self._on_counts else (self.pair_cost - 2) * 30 / max(1, work)

    def prepare(self, rows: Sparse, side: Side) -> SparseRows:
        return SparseRows(rows, self._plan.features(side))

    def block(self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats) -> bool:
        check_block(x, x_slice, y, y_slice, out)
        if not out.size:
            return False
        if max(x.used_width, y.used_width) < self._max_dense_width and len(out) >= _MIN_DENSE_ROWS:
            return self._dense_block(x, x_slice, y, y_slice, out)
        if not self._by_overlap:
            return block_by_pairs(self, x, x_slice, y, y_slice, out)
        has_nan = self._overlap_block(x, x_slice, y, y_slice, out)
        if self._on_counts or not has_nan:
            return has_nan
        nans = np.divmod(np.flatnonzero(np.isnan(out)), out.shape[1])
        return block_by_pairs(self, x, x_slice, y, y_slice, out, nans)

    def pairs(self, x: SparseRows, x_indices: Indices, y: SparseRows, y_indices: Indices) -> Floats:
        i, j = checked_pairs(x, x_indices, y, y_indices)
        values = np.empty(len(i))
        if len(i):
            room = np.empty((x.longest + y.longest + 1, 2, host().lanes))
            kernel(merge_kernel, self._program)(*x.arrays, i, *y.arrays, j, len(i), self._n, room, values)
        return values

    def _overlap_block(
        self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats
    ) -> bool:
        (x_scalars, x_vectors), (y_scalars, _), postings = x.features, y.features, y.postings(y_slice)
        room = np.empty((len(self._plan.reductions) + 3, out.shape[1] + PADDING))
        order = np.diff(x.starts[x_slice.start : x_slice.stop + 1]).argsort().astype(np.int64)
        operands = Operands(
            x_rows=len(out),
            x_order=order,
            x_starts=x.starts[x_slice],
            x_columns=x.columns,
            x_vectors=x_vectors,
            x_scalars=x_scalars[:, x_slice],
            x_stride=x_scalars.shape[1],
            y_rows=out.shape[1],
            y_scalars=y_scalars[:, y_slice],
            y_stride=y_scalars.shape[1],
            shift=postings.shift,
            buckets=postings.buckets,
            postings=postings.records,
            n_kinds=len(postings.kinds) - PADDING,
            kinds=postings.kinds,
            kind_of=postings.kind_of,
            room=room,
            out=out,
            out_stride=out.strides[0] // 8,
        )
        return bool(kernel(postings_kernel, self._plan, self._on_counts)(*operands, self._n))

    def _dense_block(self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats) -> bool:
        width = max(x.used_width, y.used_width)
        scorer = VectorScorer(with_length(self._program, number(self._n)), width, as_written=True)
        size, has_nan = max(1, _DENSE_CELLS // width), False
        for rows, columns in product(*(spans(0, length, size) for length in out.shape)):
            u = scorer.prepare(x.dense(shifted(rows, x_slice.start), width), "x")
            v = scorer.prepare(y.dense(shifted(columns, y_slice.start), width), "y")
            has_nan |= scorer.block(u, slice(0, len(u)), v, slice(0, len(v)), out[rows, columns])
        return has_nan


@lru_cache
def _prepared(program: Node) -> tuple[Node, Plan, bool]:
    """What a pair computes, its plan, and whether that reduces only over the shared positions."""
    if is_count_program(program):
        plan = count_plan(program)
        return plan.finish, plan, True
    whole = skipping_zeros(program)
    split = by_overlap(whole)
    return split or whole, make_plan(split or whole, False), split is not None


def _shared_entries(tables: Sequence[Sparse]) -> float:
    """About how many positions a pair shares. Columns are folded together, as there may be very many."""
    size = min(tables[0].shape[1], sum(table.nnz for table in tables) | 1)
    shares = [np.bincount(table.indices % size, minlength=size) / max(1, table.shape[0]) for table in tables]
    return float((shares[0] * shares[-1]).sum())

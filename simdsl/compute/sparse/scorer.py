"""The native engine for sparse rows. Its three ways to fill a block give each pair the same bits."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from simdsl.compute.arrays import Floats, Indices, Side, spans
from simdsl.compute.dense.scorer import VectorScorer
from simdsl.compute.kernels import kernel
from simdsl.compute.scorer import is_count_program
from simdsl.compute.sparse.rows import PADDING, SparseRows
from simdsl.data.dataset import Sparse
from simdsl.language.tree import N, Node, number, substitute
from simdsl.native.dense.popcount import count_plan
from simdsl.native.dense.tiles import term_steps
from simdsl.native.emit import steps
from simdsl.native.plan import Plan, make_plan
from simdsl.native.sparse.merge import merge_kernel
from simdsl.native.sparse.overlap import by_overlap
from simdsl.native.sparse.postings import Operands, postings_kernel
from simdsl.native.sparse.zeros import skipping_zeros
from simdsl.native.target import host

# Fewer rows of x do not repay making those of y dense.
_MIN_DENSE_ROWS, _DENSE_CELLS = 16, 2**21


class SparseScorer:
    """For sorted CSR arrays. The tables only guide the choice of a method."""

    def __init__(self, program: Node, tables: Sequence[Sparse]) -> None:
        self._n, self._on_counts = tables[0].shape[1], is_count_program(program)
        self._program, self._plan, self._by_overlap = _prepared(program)
        work = sum(1 + term_steps(self._plan, reduction) for reduction in self._plan.reductions)
        entries = sum(table.nnz / max(1, table.shape[0]) for table in (tables[0], tables[-1]))
        if self._by_overlap:
            finish = 0 if self._on_counts else steps(self._plan.finish, self._plan.x.scalars) / 30
            self.pair_cost = 1 + finish + entries / 100 + _shared_entries(tables) * (1 + work / 6)
        else:
            self.pair_cost = 10 + entries * (3 + work / 6)
        self.likes_long_rows = self._on_counts
        """Most of its time then goes to writing the result."""
        self._max_dense_width = 0 if self._on_counts else (self.pair_cost - 2) * 30 / max(1, work)

    def prepare(self, rows: Sparse, side: Side) -> SparseRows:
        return SparseRows(rows, self._plan.x if side == "x" else self._plan.y.in_x())

    def block(self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats) -> bool:
        shape = (x_slice.stop - x_slice.start, y_slice.stop - y_slice.start)
        if x_slice.stop > len(x) or y_slice.stop > len(y) or min(x_slice.start, y_slice.start) < 0:
            raise ValueError("A block must lie within the rows.")
        if out.shape != shape or out.dtype != np.float64 or (shape[1] > 1 and out.strides[1] != 8):
            raise ValueError(f"A block must be float64, of shape {shape}, with contiguous rows.")
        if not out.size:
            return False
        if max(x.used_width, y.used_width) < self._max_dense_width and len(out) >= _MIN_DENSE_ROWS:
            return self._dense_block(x, x_slice, y, y_slice, out)
        if not self._by_overlap:
            i, j = np.divmod(np.arange(out.size), shape[1])
        elif not self._overlap_block(x, x_slice, y, y_slice, out):
            return False
        elif self._on_counts:
            return True
        else:
            i, j = np.divmod(np.flatnonzero(np.isnan(out)), shape[1])
        out[i, j] = values = self.pairs(x, i + x_slice.start, y, j + y_slice.start)
        return bool(np.isnan(values).any())

    def pairs(self, x: SparseRows, x_indices: Indices, y: SparseRows, y_indices: Indices) -> Floats:
        i, j = np.ascontiguousarray(x_indices, np.int64), np.ascontiguousarray(y_indices, np.int64)
        values = np.empty(len(i))
        if len(values):
            if len(i) != len(j) or min(i.min(), j.min()) < 0 or i.max() >= len(x) or j.max() >= len(y):
                raise IndexError("The pairs must be two equally long lists of row positions.")
            room = np.empty((x.longest + y.longest + 1, 2, host().lanes))
            rows = (*x.addresses, i.ctypes.data, *y.addresses, j.ctypes.data)
            kernel(merge_kernel, self._program)(*rows, len(i), self._n, room.ctypes.data, values.ctypes.data)
        return values

    def _overlap_block(
        self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats
    ) -> bool:
        (x_scalars, x_vectors), (y_scalars, _), postings = x.features, y.features, y.postings(y_slice)
        room = np.empty((len(self._plan.reductions) + 3, out.shape[1] + PADDING))
        order = np.diff(x.starts[x_slice.start : x_slice.stop + 1]).argsort().astype(np.int64)
        operands = Operands(
            x_rows=len(out),
            x_order=order.ctypes.data,
            x_starts=x.starts[x_slice].ctypes.data,
            x_columns=x.columns.ctypes.data,
            x_vectors=x_vectors.ctypes.data,
            x_scalars=x_scalars[:, x_slice].ctypes.data,
            x_stride=x_scalars.shape[1],
            y_rows=out.shape[1],
            y_scalars=y_scalars[:, y_slice].ctypes.data,
            y_stride=y_scalars.shape[1],
            shift=postings.shift,
            buckets=postings.buckets.ctypes.data,
            postings=postings.records.ctypes.data,
            n_kinds=len(postings.kinds) - PADDING,
            kinds=postings.kinds.ctypes.data,
            kind_of=postings.kind_of.ctypes.data,
            room=room.ctypes.data,
            out=out.ctypes.data,
            out_stride=out.strides[0] // 8,
        )
        packed = np.array(operands, np.int64)
        return bool(kernel(postings_kernel, self._plan, self._on_counts)(packed.ctypes.data, self._n))

    def _dense_block(self, x: SparseRows, x_slice: slice, y: SparseRows, y_slice: slice, out: Floats) -> bool:
        width = max(x.used_width, y.used_width)
        scorer = VectorScorer(_with_width(self._program, self._n), width, as_written=True)
        size, has_nan = max(1, _DENSE_CELLS // width), False
        for rows, columns in product(*(spans(0, length, size) for length in out.shape)):
            u = scorer.prepare(x.dense(_shifted(rows, x_slice), width), "x")
            v = scorer.prepare(y.dense(_shifted(columns, y_slice), width), "y")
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


@lru_cache
def _with_width(program: Node, n: int) -> Node:
    return substitute(program, {N: number(n)})


def _shifted(part: slice, whole: slice) -> slice:
    return slice(whole.start + part.start, whole.start + part.stop)


def _shared_entries(tables: Sequence[Sparse]) -> float:
    """About how many positions a pair shares. Columns are folded together, as there may be very many."""
    size = min(tables[0].shape[1], sum(table.nnz for table in tables) | 1)
    shares = [np.bincount(table.indices % size, minlength=size) / max(1, table.shape[0]) for table in tables]
    return float((shares[0] * shares[-1]).sum())

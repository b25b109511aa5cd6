"""The native engine for sparse rows. Its three ways to fill a block give each pair the same bits."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from simdsl.backends.llvm.sparse.merge import feature_kernel, merge_kernel
from simdsl.backends.llvm.sparse.postings import SCATTER, Operands, postings_kernel
from simdsl.backends.llvm.target import host
from simdsl.data.dataset import Sparse, with_width
from simdsl.ir.tree import Node, number
from simdsl.lower.plan import Features, count_plan
from simdsl.lower.shapes import is_count_program, steps, with_length
from simdsl.lower.sparse_programs import sparse_plan
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.dense.tile_scorer import VectorScorer, score_counts
from simdsl.runtime.kernel_cache import check_block, checked_pairs, kernel
from simdsl.runtime.mean_tables import MeanTables
from simdsl.runtime.task import Scorer, block_in_pieces

PADDING = 8
"""Kernels read whole vectors, so up to this far past the last row."""

# The slices of one matrix overlap a little, so their postings may hold an entry more than once.
_KEPT_COPIES = 2
# Fewer rows of x do not repay making those of y dense.
_MIN_DENSE_ROWS, _DENSE_CELLS = 16, 2**21


Postings = dict[str, Any]
"""The inverted index of some rows, as fields of `Operands`."""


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
                self._room -= len(found["postings"]) + len(found["kind_of"])
                self._kept[rows.start, rows.stop] = found
        return found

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
        return {
            "shift": 64 - bits,
            "buckets": by_bucket.indptr.astype(np.int64),
            "postings": records,
            "n_kinds": len(kinds),
            "kinds": np.pad(kinds, (0, PADDING), "edge").astype(np.float64),
            "kind_of": np.pad(kind_of, (0, PADDING), "edge").astype(np.int64),
        }


class SparseScorer(Scorer):
    """For one sorted CSR array, or two."""

    def __init__(self, program: Node, tables: Sequence[Sparse]) -> None:
        self._n, self._on_counts = tables[0].shape[1], is_count_program(program)
        self._program, self._plan, self._by_overlap = sparse_plan(program)
        self._given = program
        self._x = SparseRows(tables[0], self._plan.features("x"))
        self._y = SparseRows(tables[-1], self._plan.features("y"))
        self.shape = len(self._x), len(self._y)
        work = self._plan.entry_steps()
        entries = sum(table.nnz / max(1, table.shape[0]) for table in (tables[0], tables[-1]))
        if self._by_overlap:
            finish = 0 if self._on_counts else steps(self._plan.finish, self._plan.x.scalars) / 30
            self.pair_cost = 1 + finish + entries / 100 + _shared_entries(tables) * (1 + work / 6)
        else:
            self.pair_cost = 10 + entries * (3 + work / 6)
        self.likes_long_rows = self._on_counts
        # Narrower rows are scored sooner by the dense tiles.
        self._max_dense_width = 0 if self._on_counts else (self.pair_cost - 2) * 30 / max(1, work)

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        check_block(self.shape, rows, columns, out)
        if not out.size:
            return False
        width = max(self._x.used_width, self._y.used_width)
        if width < self._max_dense_width and len(out) >= _MIN_DENSE_ROWS:
            return self._dense_block(rows, columns, out, width)
        if not self._by_overlap:
            return super().block(rows, columns, out)
        has_nan = self._overlap_block(rows, columns, out)
        if self._on_counts or not has_nan:
            return has_nan
        return self.fill_cells(rows, columns, out, *np.divmod(np.flatnonzero(np.isnan(out)), out.shape[1]))

    def pairs(self, i: Indices, j: Indices) -> Floats:
        (u, v), x, y, values = checked_pairs(self.shape, i, j), self._x, self._y, np.empty(len(i))
        if len(u):
            room = np.empty((x.longest + y.longest + 1, 2, host().lanes))
            kernel(merge_kernel, self._program)(*x.arrays, u, *y.arrays, v, len(u), self._n, room, values)
        return values

    @cached_property
    def _means(self) -> MeanTables:
        totals = (np.diff(rows.starts) for rows in (self._x, self._y))
        return MeanTables(self._given, totals, self._n, score_counts)

    def _overlap_block(self, rows: slice, columns: slice, out: Floats) -> bool:
        x, (x_scalars, x_vectors), (y_scalars, _) = self._x, self._x.features, self._y.features
        operands = Operands(
            x_rows=len(out),
            x_order=np.diff(x.starts[rows.start : rows.stop + 1]).argsort().astype(np.int64),
            x_starts=x.starts[rows],
            x_columns=x.columns,
            x_vectors=x_vectors,
            x_scalars=x_scalars[:, rows],
            x_stride=x_scalars.shape[1],
            y_rows=out.shape[1],
            y_scalars=y_scalars[:, columns],
            y_stride=y_scalars.shape[1],
            **self._y.postings(columns),
            room=np.empty((len(self._plan.reductions) + 3, out.shape[1] + PADDING)),
            out=out,
            out_stride=out.strides[0] // 8,
        )
        plan = count_plan(self._means.prepared(rows)) if self._on_counts else self._plan
        return bool(kernel(postings_kernel, plan, self._on_counts)(*operands, self._n))

    def _dense_block(self, rows: slice, columns: slice, out: Floats, width: int) -> bool:
        program = with_length(self._program, number(self._n))

        def scorer(i: slice, j: slice) -> Scorer:
            x, y = (with_width(part, width).toarray() for part in (self._x.table[i], self._y.table[j]))
            return VectorScorer(program, x, y, as_written=True)

        return block_in_pieces(scorer, max(1, _DENSE_CELLS // width), rows, columns, out)


def _shared_entries(tables: Sequence[Sparse]) -> float:
    """About how many positions a pair shares. Columns are folded together, as there may be very many."""
    size = min(tables[0].shape[1], sum(table.nnz for table in tables) | 1)
    shares = [np.bincount(table.indices % size, minlength=size) / max(1, table.shape[0]) for table in tables]
    return float((shares[0] * shares[-1]).sum())

"""The native engine: tiles for the common path, and the pair kernel for the rest."""

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np

from simdsl.backends.llvm.dense.listed_pairs import count_kernel, pair_kernel, row_kernel
from simdsl.backends.llvm.dense.popcount import pack_bits, packed_width, popcount_kernel
from simdsl.backends.llvm.dense.tiles import PANEL_MULTIPLE, finish_kernel, tile_kernel
from simdsl.backends.llvm.target import host
from simdsl.data.bits import Bits
from simdsl.errors import DataError
from simdsl.ir.tree import Node
from simdsl.lower.plan import Plan, count_plan, make_plan, with_row_weights
from simdsl.lower.tabulating import tabled_means
from simdsl.runtime.array_types import Floats, Indices, Side, aligned_empty, count_tables, length, spans
from simdsl.runtime.blas import one_blas_thread
from simdsl.runtime.dense.bit_columns import ColumnCounter, row_totals
from simdsl.runtime.kernel_cache import check_block, checked_pairs, kernel
from simdsl.runtime.mean_tables import MeanTables, steps_with_tables
from simdsl.runtime.task import Scorer

# The bytes of y that a kernel passes over again and again, of x that it takes at once, and of y that stay
# packed between blocks.
_Y_BYTES, _X_BYTES, _KEPT_BYTES = 2**18, 2**22, 2**25
_MAX_COLUMNS = 480
# Narrower rows gain little from rearranging a sum, so they are rounded as the formula is written.
_REARRANGED_WIDTH = 32
# On narrower rows the tiles multiply as fast as BLAS, and finish while the product is in the cache.
_BLAS_WIDTH = 1024
# Panels of longer rows would take too much memory, so these go pair by pair.
_MAX_PANEL_LENGTH = 2**17
# Against so few queries of a search, packing the rows takes longer than scoring them as they lie.
_FEW_QUERIES = 3


class Panels:
    """One side of a matrix. It is packed piece by piece, so that large data is never copied whole.

    A row takes `length` words. `pack(rows, panels)` fills an array of shape (panels, length, lanes).
    """

    def __init__(self, rows: Any, side: Side, length: int, pack: Callable[[Any, Floats], None]) -> None:
        self.rows, self.length, self._pack = rows, length, pack
        self._side, self._multiple = side, PANEL_MULTIPLE if side == "y" else 1
        self._kept: dict[tuple[int, int], Floats] = {}
        self._kept_bytes = 0
        unit = self._multiple * host().lanes
        fitting = (_Y_BYTES if side == "y" else _X_BYTES) // (8 * max(1, length))
        self.piece_rows = max(1, (min(fitting, _MAX_COLUMNS) if side == "y" else fitting) // unit) * unit

    def piece(self, part: slice) -> Floats:
        panels = self._kept.get((part.start, part.stop))
        if panels is None:
            lanes = host().lanes
            count = -(-(part.stop - part.start) // (lanes * self._multiple)) * self._multiple
            panels = aligned_empty((count, self.length, lanes))
            self._pack(self.rows[part], panels)
            if self._side == "y" and self._kept_bytes + panels.nbytes <= _KEPT_BYTES:
                self._kept_bytes += panels.nbytes
                self._kept[part.start, part.stop] = panels
        return panels


def score_counts(program: Node, tables: Floats) -> Floats:
    """A count program's value on each row of a, b, c and d, rounded just as in a matrix."""
    tables = np.ascontiguousarray(tables, np.float64).reshape(-1, 4)
    values = np.empty(len(tables))
    if len(values):
        kernel(count_kernel, program)(tables, len(values), values)
    return values


class _TileScorer(Scorer):
    plan: Plan

    def __init__(self, x: Any, y: Any) -> None:
        (rows, *_, self.n), (columns, *_, other) = x.shape, y.shape
        if other != self.n:
            raise DataError(f"Expected rows of {self.n} values, not {other}.")
        self.tables, self.shape = (x, y), (rows, columns)

    @cached_property
    def x(self) -> Panels:
        return self._panels(self.tables[0], "x")

    @cached_property
    def y(self) -> Panels:
        return self._panels(self.tables[1], "y")

    def _panels(self, rows: Any, side: Side) -> Panels:
        raise NotImplementedError

    def _run_tiles(self, tiles: Any, width: int, rows: slice, columns: slice, out: Floats) -> Indices:
        """Fill a checked block with a kernel made by `Strips`, and return the places in it that are NaN."""
        sums = aligned_empty((len(self.plan.reductions), host().lanes, self.y.piece_rows))
        flags, stride = np.empty(len(out), np.bool_), out.strides[0]
        sums_at, flags_at, out_at = sums.ctypes.data, flags.ctypes.data, out.ctypes.data
        found = [np.empty((2, 0), np.intp)]
        for top in range(0, len(out), self.x.piece_rows):
            height = min(self.x.piece_rows, len(out) - top)
            x_panels = self.x.piece(slice(rows.start + top, rows.start + top + height))
            x_at = x_panels.ctypes.data
            for part in spans(columns.start, columns.stop, self.y.piece_rows):
                left, breadth, y_panels = part.start - columns.start, length(part), self.y.piece(part)
                operands = (x_at, height, y_panels.ctypes.data, breadth, width, self.n)
                if tiles(*operands, sums_at, out_at + top * stride + left * 8, stride // 8, flags_at, 1.0):
                    flagged = top + np.flatnonzero(flags[:height])
                    i, j = np.divmod(np.flatnonzero(np.isnan(out[flagged, left : left + breadth])), breadth)
                    found.append(np.stack((flagged[i], left + j)))
        return np.concatenate(found, axis=1)


class CountScorer(_TileScorer):
    def __init__(self, program: Node, x: Bits, y: Bits) -> None:
        super().__init__(x, y)
        self.program, self.plan = program, count_plan(program)
        self._words = packed_width(self.n, host())
        self.pair_cost = 1 + self.n / 500 + steps_with_tables(program) / 30

    @cached_property
    def _means(self) -> MeanTables:
        totals = (row_totals(rows.packed) for rows in self.tables)
        return MeanTables(self.program, totals, self.n, score_counts)

    @cached_property
    def _by_column(self) -> ColumnCounter:
        return ColumnCounter(*self.tables)

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        check_block(self.shape, rows, columns, out)
        program = self._means.prepared(rows)
        if out.size and self._by_column.pays():
            return self._by_column.block(program, rows, columns, out)
        if self.x.length > _MAX_PANEL_LENGTH:
            return super().block(rows, columns, out)
        tiles = kernel(popcount_kernel, count_plan(program))
        return self._run_tiles(tiles, self._words, rows, columns, out).size > 0

    def pairs(self, i: Indices, j: Indices) -> Floats:
        return score_counts(self.program, count_tables(self.tables[0], i, self.tables[1], j))

    def _panels(self, rows: Bits, side: Side) -> Panels:
        panels = Panels(rows.packed, side, 1 + self._words, partial(pack_bits, target=host()))
        if side == "y" and tabled_means(self.program):
            panels.piece_rows *= 4  # Each piece fetches a row's means again.
        return panels


class VectorScorer(_TileScorer):
    """With `as_written`, `block` rounds exactly as `pairs` does, at any width, and may be slower.

    If the program has channels, the tables have them along a middle axis.
    """

    def __init__(
        self, program: Node, x: Floats, y: Floats, weights: Floats | None = None, *, as_written: bool = False
    ) -> None:
        super().__init__(x, y)
        self._program = program if weights is None else with_row_weights(program)
        self._weights = np.ascontiguousarray(() if weights is None else weights, np.float64)
        # With weights nothing is rearranged, so that sum(w*x) and sum(w*min(x, y)) round alike.
        self._rearranged = self.n >= _REARRANGED_WIDTH and not as_written and weights is None
        plan = make_plan(self._program, self._rearranged)
        self.pair_cost = 2 + self.n * plan.entry_steps() / 40
        self._has_few_queries = as_written and len(x) <= _FEW_QUERIES
        self._uses_blas = self.n >= _BLAS_WIDTH and plan.is_plain_product and x.ndim == 2
        self.plan = plan.without_vectors() if self._uses_blas else plan

    def with_x(self, x: Floats) -> "VectorScorer":
        """For other rows against the same y."""
        other = copy(self)
        other.tables, other.shape, other.x = (
            (x, self.tables[1]),
            (len(x), self.shape[1]),
            self._panels(x, "x"),
        )
        return other

    def _panels(self, rows: Floats, side: Side) -> Panels:
        # A closure over the scorer would make a cycle, and keep the panels until the next collection.
        features, rearranged, n, weights = self.plan.features(side), self._rearranged, self.n, self._weights

        def pack(part: Floats, panels: Floats) -> None:
            tables = part if part.ndim == 2 else np.ascontiguousarray(part.swapaxes(0, 1))
            kernel(row_kernel, features, rearranged)(tables, len(part), n, weights, panels, len(panels))

        words = len(features.scalars) + n * len(features.vectors)
        return Panels(np.ascontiguousarray(rows, np.float64), side, words, pack)

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        check_block(self.shape, rows, columns, out)
        if self._has_few_queries or max(self.x.length, self.y.length) > _MAX_PANEL_LENGTH:
            return super().block(rows, columns, out)
        if self._uses_blas:
            with one_blas_thread, np.errstate(all="ignore"):
                np.matmul(self.x.rows[rows], self.y.rows[columns].T, out=out)
        tiles = kernel(finish_kernel if self._uses_blas else tile_kernel, self.plan)
        return self.fill_cells(rows, columns, out, *self._run_tiles(tiles, self.n, rows, columns, out))

    def pairs(self, i: Indices, j: Indices) -> Floats:
        (u, v), values = checked_pairs(self.shape, i, j), np.empty(len(i))
        if len(u):
            run = kernel(pair_kernel, self._program)
            if self.x.rows.ndim > 2:
                u, v = (places * self.x.rows.shape[1] for places in (u, v))
            run(self.x.rows, u, self.y.rows, v, len(u), self.n, self._weights, values)
        return values

"""The native engine: tiles for the common path, and the pair kernel for the rest."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simdsl.backends.llvm.dense.listed_pairs import count_kernel, pair_kernel, row_kernel
from simdsl.backends.llvm.dense.popcount import count_plan, pack_bits, packed_width, popcount_kernel
from simdsl.backends.llvm.dense.tiles import PANEL_MULTIPLE, finish_kernel, tile_kernel
from simdsl.backends.llvm.target import host
from simdsl.data.bits import Bits
from simdsl.errors import DataError
from simdsl.ir.tree import Node
from simdsl.lower.plan import Plan, make_plan, with_row_weights
from simdsl.lower.shapes import steps
from simdsl.runtime.array_types import (
    Floats,
    Indices,
    Side,
    aligned_empty,
    count_tables,
    length,
    shifted,
    spans,
)
from simdsl.runtime.blas import one_blas_thread
from simdsl.runtime.dense.bit_columns import ColumnRows
from simdsl.runtime.kernel_cache import check_block, checked_pairs, kernel
from simdsl.runtime.task import block_by_pairs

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

_steps = lru_cache(steps)


class Panels:
    """One side of a matrix. It is packed piece by piece, so that large data is never copied whole.

    A row takes `length` words. `pack(part, panels)` fills an array of shape (panels, length, lanes).
    """

    def __init__(self, rows: Any, side: Side, length: int, pack: Callable[[slice, Floats], None]) -> None:
        self.rows, self.length, self._pack = rows, length, pack
        self._side, self._multiple = side, PANEL_MULTIPLE if side == "y" else 1
        self._kept: dict[tuple[int, int], Floats] = {}
        self._kept_bytes = 0
        unit = self._multiple * host().lanes
        fitting = (_Y_BYTES if side == "y" else _X_BYTES) // (8 * max(1, length))
        self.piece_rows = max(1, (min(fitting, _MAX_COLUMNS) if side == "y" else fitting) // unit) * unit

    def __len__(self) -> int:
        return len(self.rows)

    def piece(self, part: slice) -> Floats:
        panels = self._kept.get((part.start, part.stop))
        if panels is None:
            lanes = host().lanes
            count = -(-(part.stop - part.start) // (lanes * self._multiple)) * self._multiple
            panels = aligned_empty((count, self.length, lanes))
            self._pack(part, panels)
            if self._side == "y" and self._kept_bytes + panels.nbytes <= _KEPT_BYTES:
                self._kept_bytes += panels.nbytes
                self._kept[part.start, part.stop] = panels
        return panels


def run_tiles(
    tiles: Any,
    plan: Plan,
    width: int,
    n: int,
    x: Panels,
    x_slice: slice,
    y: Panels,
    y_slice: slice,
    out: Floats,
) -> tuple[Indices, Indices]:
    """Fill a checked block with a kernel made by `Strips`, and return the places in it that are NaN."""
    sums = aligned_empty((len(plan.reductions), host().lanes, y.piece_rows))
    flags = np.empty(len(out), np.bool_)
    sums_at, flags_at, out_at, stride = sums.ctypes.data, flags.ctypes.data, out.ctypes.data, out.strides[0]
    found = [np.empty((2, 0), np.intp)]
    for rows in spans(0, len(out), x.piece_rows):
        top, height = rows.start, length(rows)
        x_panels = x.piece(shifted(rows, x_slice.start))
        x_at = x_panels.ctypes.data
        for columns in spans(y_slice.start, y_slice.stop, y.piece_rows):
            left, breadth = columns.start - y_slice.start, length(columns)
            y_panels = y.piece(columns)
            operands = (x_at, height, y_panels.ctypes.data, breadth, width, n)
            if tiles(*operands, sums_at, out_at + top * stride + left * 8, stride // 8, flags_at, 1.0):
                flagged = top + np.flatnonzero(flags[:height])
                i, j = np.divmod(np.flatnonzero(np.isnan(out[flagged, left : left + breadth])), breadth)
                found.append(np.stack((flagged[i], left + j)))
    i, j = np.concatenate(found, axis=1)
    return i, j


def score_counts(program: Node, tables: Floats) -> Floats:
    """A count program's value on each row of a, b, c and d, rounded just as in a matrix."""
    tables = np.ascontiguousarray(tables, np.float64).reshape(-1, 4)
    values = np.empty(len(tables))
    if len(values):
        kernel(count_kernel, program)(tables, len(values), values)
    return values


class _BitPanels(Panels):
    """Rows that can be counted either way."""

    @cached_property
    def columns(self) -> ColumnRows:
        return ColumnRows(self.rows)


class CountScorer:
    def __init__(self, program: Node, n_bits: int) -> None:
        self.program, self._n_bits, self._width = program, n_bits, packed_width(n_bits, host())
        self.plan = count_plan(program)
        self.pair_cost = 1 + n_bits / 500 + _steps(program) / 30

    def prepare(self, rows: Bits, side: Side) -> _BitPanels:
        if rows.n_bits != self._n_bits:
            raise DataError(f"Expected rows of {self._n_bits} bits, not {rows.n_bits}.")
        return _BitPanels(
            rows, side, 1 + self._width, lambda part, panels: pack_bits(rows.packed[part], panels, host())
        )

    def block(self, x: _BitPanels, x_slice: slice, y: _BitPanels, y_slice: slice, out: Floats) -> bool:
        check_block(x, x_slice, y, y_slice, out)
        if out.size and x.columns.pays_against(y.columns):
            return x.columns.fill(self.program, x_slice, y.columns, y_slice, out)
        if x.length > _MAX_PANEL_LENGTH:
            return block_by_pairs(self, x, x_slice, y, y_slice, out)
        tiles = kernel(popcount_kernel, self.plan)
        i, _ = run_tiles(tiles, self.plan, self._width, self._n_bits, x, x_slice, y, y_slice, out)
        return len(i) > 0

    def pairs(self, x: _BitPanels, x_indices: Indices, y: _BitPanels, y_indices: Indices) -> Floats:
        return score_counts(self.program, count_tables(x.rows, x_indices, y.rows, y_indices))


class VectorScorer:
    """With `as_written`, `block` rounds exactly as `pairs` does, at any width, and may be slower."""

    def __init__(
        self, program: Node, width: int, weights: Floats | None = None, *, as_written: bool = False
    ) -> None:
        self._program, self._width = program if weights is None else with_row_weights(program), width
        self._weights = np.ascontiguousarray(() if weights is None else weights, np.float64)
        # With weights nothing is rearranged, so that sum(w*x) and sum(w*min(x, y)) round alike.
        self._rearranged = width >= _REARRANGED_WIDTH and not as_written and weights is None
        plan = make_plan(self._program, self._rearranged)
        self.pair_cost = 2 + width * plan.entry_steps() / 40
        self._uses_blas = width >= _BLAS_WIDTH and plan.is_plain_product
        self.plan = plan.without_vectors() if self._uses_blas else plan

    def prepare(self, rows: Floats, side: Side) -> Panels:
        rows = np.ascontiguousarray(rows, np.float64)
        if rows.ndim != 2 or rows.shape[1] != self._width:
            raise DataError(f"Expected rows of {self._width} values, not an array of shape {rows.shape}.")
        features = self.plan.features(side)

        def pack(part: slice, panels: Floats) -> None:
            run = kernel(row_kernel, features, self._rearranged)
            run(rows[part], len(rows[part]), self._width, self._weights, panels, len(panels))

        return Panels(rows, side, len(features.scalars) + self._width * len(features.vectors), pack)

    def block(self, x: Panels, x_slice: slice, y: Panels, y_slice: slice, out: Floats) -> bool:
        check_block(x, x_slice, y, y_slice, out)
        if max(x.length, y.length) > _MAX_PANEL_LENGTH:
            return block_by_pairs(self, x, x_slice, y, y_slice, out)
        if self._uses_blas:
            with one_blas_thread, np.errstate(all="ignore"):
                np.matmul(x.rows[x_slice], y.rows[y_slice].T, out=out)
        tiles = kernel(finish_kernel if self._uses_blas else tile_kernel, self.plan)
        nans = run_tiles(tiles, self.plan, self._width, self._width, x, x_slice, y, y_slice, out)
        return block_by_pairs(self, x, x_slice, y, y_slice, out, nans)

    def pairs(self, x: Panels, x_indices: Indices, y: Panels, y_indices: Indices) -> Floats:
        i, j = checked_pairs(x, x_indices, y, y_indices)
        values = np.empty(len(i))
        if len(i):
            run = kernel(pair_kernel, self._program)
            run(x.rows, i, y.rows, j, len(i), self._width, self._weights, values)
        return values

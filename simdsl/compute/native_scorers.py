"""The native engine: feeds the kernels with panels that fit the cache."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simdsl.compute.arrays import Floats, Indices, Side, count_tables, spans
from simdsl.compute.kernels import kernel
from simdsl.data.bits import Bits
from simdsl.errors import DataError
from simdsl.language.tree import Node
from simdsl.native.emit import steps
from simdsl.native.pairs import count_kernel, pair_kernel, row_kernel
from simdsl.native.plan import Features, Plan, make_plan
from simdsl.native.popcount import count_plan, pack_bits, packed_width, popcount_kernel
from simdsl.native.target import host
from simdsl.native.tiles import PANEL_MULTIPLE, term_steps, tile_kernel

# The bytes of y that a kernel passes over again and again, of x that it takes at once, and of each side
# that stay packed between blocks.
_Y_BYTES, _X_BYTES, _KEPT_BYTES = 2**18, 2**22, 2**25
_MAX_COLUMNS = 480
# Narrower rows gain little from matrix products, so they are rounded as the formula is written.
_PRODUCT_WIDTH = 32
# Panels of longer rows would take too much memory, so these go pair by pair.
_MAX_PANEL_LENGTH = 2**17


class Panels:
    """One side of a matrix. It is packed piece by piece, so that large data is never copied whole."""

    def __init__(self, rows: Any, side: Side, length: int, pack: Callable[[slice, Floats], None]) -> None:
        self.rows, self._length, self._pack = rows, length, pack
        self._multiple = PANEL_MULTIPLE if side == "y" else 1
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
            panels = _aligned(count * self._length * lanes).reshape(count, self._length, lanes)
            self._pack(part, panels)
            if self._multiple > 1 and self._kept_bytes + panels.nbytes <= _KEPT_BYTES:
                self._kept_bytes += panels.nbytes
                self._kept[part.start, part.stop] = panels
        return panels


def _aligned(size: int) -> Floats:
    """An empty array that starts on a cache line."""
    room = np.empty(size + 7)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + size]


def _run_tiles(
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
    """Fill `out`, and return the places in it that are NaN."""
    shape = (x_slice.stop - x_slice.start, y_slice.stop - y_slice.start)
    if x_slice.stop > len(x) or y_slice.stop > len(y) or min(x_slice.start, y_slice.start) < 0:
        raise ValueError("A block must lie within the rows.")
    if out.shape != shape or out.dtype != np.float64 or (shape[1] > 1 and out.strides[1] != 8):
        raise ValueError(f"A block must be float64, of shape {shape}, with contiguous rows.")
    sums = _aligned(len(plan.reductions) * host().lanes * y.piece_rows)
    flags = np.empty(shape[0], np.bool_)
    sums_at, flags_at, out_at, stride = sums.ctypes.data, flags.ctypes.data, out.ctypes.data, out.strides[0]
    found = [np.empty((2, 0), np.intp)]
    for rows in spans(0, shape[0], x.piece_rows):
        top, height = rows.start, rows.stop - rows.start
        x_panels = x.piece(slice(x_slice.start + top, x_slice.start + rows.stop))
        x_at = x_panels.ctypes.data
        for columns in spans(y_slice.start, y_slice.stop, y.piece_rows):
            left, breadth = columns.start - y_slice.start, columns.stop - columns.start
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
        kernel(count_kernel, program)(tables.ctypes.data, len(values), values.ctypes.data)
    return values


class CountScorer:
    def __init__(self, program: Node, n_bits: int) -> None:
        self._program, self._n_bits, self._width = program, n_bits, packed_width(n_bits, host())
        self._plan = _count_plan(program)
        self.pair_cost = 1 + n_bits / 500 + steps(program) / 30

    def prepare(self, rows: Bits, side: Side) -> Panels:
        if rows.n_bits != self._n_bits:
            raise DataError(f"Expected rows of {self._n_bits} bits, not {rows.n_bits}.")
        return Panels(
            rows, side, 1 + self._width, lambda part, panels: pack_bits(rows.packed[part], panels, host())
        )

    def block(self, x: Panels, x_slice: slice, y: Panels, y_slice: slice, out: Floats) -> bool:
        if self._width > _MAX_PANEL_LENGTH:
            return _pair_by_pair(self, x, x_slice, y, y_slice, out)
        tiles = kernel(popcount_kernel, self._plan)
        i, _ = _run_tiles(tiles, self._plan, self._width, self._n_bits, x, x_slice, y, y_slice, out)
        return len(i) > 0

    def pairs(self, x: Panels, x_indices: Indices, y: Panels, y_indices: Indices) -> Floats:
        return score_counts(self._program, count_tables(x.rows, x_indices, y.rows, y_indices))


class VectorScorer:
    def __init__(self, program: Node, width: int) -> None:
        self._program, self._width, self._use_products = program, width, width >= _PRODUCT_WIDTH
        self._plan = plan = _vector_plan(program, self._use_products)
        per_entry = sum(1 + term_steps(plan, reduction) for reduction in plan.reductions)
        self.pair_cost = 2 + width * per_entry / 40

    def prepare(self, rows: Floats, side: Side) -> Panels:
        rows = np.ascontiguousarray(rows, np.float64)
        if rows.ndim != 2 or rows.shape[1] != self._width:
            raise DataError(f"Expected rows of {self._width} values, not an array of shape {rows.shape}.")
        features = self._features[side]

        def pack(part: slice, panels: Floats) -> None:
            piece, run = rows[part], kernel(row_kernel, features, self._use_products)
            run(piece.ctypes.data, len(piece), self._width, panels.ctypes.data, len(panels))

        return Panels(rows, side, self._length(features), pack)

    def block(self, x: Panels, x_slice: slice, y: Panels, y_slice: slice, out: Floats) -> bool:
        if max(map(self._length, self._features.values())) > _MAX_PANEL_LENGTH:
            return _pair_by_pair(self, x, x_slice, y, y_slice, out)
        tiles = kernel(tile_kernel, self._plan)
        i, j = _run_tiles(tiles, self._plan, self._width, self._width, x, x_slice, y, y_slice, out)
        out[i, j] = values = self.pairs(x, i + x_slice.start, y, j + y_slice.start)
        return bool(np.isnan(values).any())

    def pairs(self, x: Panels, x_indices: Indices, y: Panels, y_indices: Indices) -> Floats:
        i, j = np.ascontiguousarray(x_indices, np.int64), np.ascontiguousarray(y_indices, np.int64)
        values = np.empty(len(i))
        if len(values):
            if len(i) != len(j) or min(i.min(), j.min()) < 0 or i.max() >= len(x) or j.max() >= len(y):
                raise IndexError("The pairs must be two equally long lists of row positions.")
            operands = (x.rows.ctypes.data, i.ctypes.data, y.rows.ctypes.data, j.ctypes.data)
            kernel(pair_kernel, self._program)(*operands, len(values), self._width, values.ctypes.data)
        return values

    @cached_property
    def _features(self) -> dict[Side, Features]:
        return {"x": self._plan.x, "y": self._plan.y.in_x()}

    def _length(self, features: Features) -> int:
        return len(features.scalars) + self._width * len(features.vectors)


def _pair_by_pair(
    scorer: CountScorer | VectorScorer, x: Panels, x_slice: slice, y: Panels, y_slice: slice, out: Floats
) -> bool:
    i, j = np.mgrid[x_slice, y_slice].reshape(2, -1)
    out[...] = scorer.pairs(x, i, y, j).reshape(out.shape)
    return True


_count_plan, _vector_plan = lru_cache(count_plan), lru_cache(make_plan)

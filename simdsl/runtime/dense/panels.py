"""Feeds a tile kernel with pieces of both sides that fit the cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simdsl.backends.llvm.dense.tiles import PANEL_MULTIPLE
from simdsl.backends.llvm.target import host
from simdsl.lower.plan import Plan
from simdsl.runtime.array_types import Floats, Indices, Side, aligned_empty, length, shifted, spans

# The bytes of y that a kernel passes over again and again, of x that it takes at once, and of y that stay
# packed between blocks.
_Y_BYTES, _X_BYTES, _KEPT_BYTES = 2**18, 2**22, 2**25
_MAX_COLUMNS = 480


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

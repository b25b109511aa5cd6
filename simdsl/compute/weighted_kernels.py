"""The native engine with weights. The tiles are the usual ones; only the kernels that read rows differ."""

from functools import lru_cache
from math import pi

import numpy as np

from simdsl.compute.arrays import Floats, Indices, Side
from simdsl.compute.dense.panels import Panels, run_tiles
from simdsl.compute.kernels import kernel
from simdsl.compute.weighted import X_WEIGHT, Y_WEIGHT
from simdsl.language.tree import Node, X, Y
from simdsl.native.code import FLOAT, INT, POINTER, VOID, Code, Value
from simdsl.native.dense.pairs import _entries, _places
from simdsl.native.dense.tiles import term_steps, tile_kernel
from simdsl.native.emit import Bindings, Emitter, scalars_in
from simdsl.native.plan import WEIGHT, Features, make_plan
from simdsl.native.target import Target

# Panels of longer rows would take too much memory, so these go pair by pair.
_MAX_PANEL_LENGTH = 2**17
_plan = lru_cache(make_plan)


class WeightedScorer:
    def __init__(self, program: Node, weights: Floats) -> None:
        self._program, self._weights, self._width = program, np.ascontiguousarray(weights), len(weights)
        # Nothing is rearranged, so that sum(w*x) and sum(w*min(x, y)) round alike.
        self._plan = _plan(program, False)
        per_entry = sum(1 + term_steps(self._plan, reduction) for reduction in self._plan.reductions)
        self.pair_cost = 2 + self._width * per_entry / 40

    def prepare(self, rows: Floats, side: Side) -> Panels:
        rows = np.ascontiguousarray(rows, np.float64).reshape(len(rows), self._width)
        features = self._plan.x if side == "x" else self._plan.y.in_x()

        def pack(part: slice, panels: Floats) -> None:
            piece, run, weights = rows[part], kernel(_row_kernel, features), self._weights.ctypes.data
            run(piece.ctypes.data, len(piece), self._width, weights, panels.ctypes.data, len(panels))

        return Panels(rows, side, len(features.scalars) + self._width * len(features.vectors), pack)

    def block(self, x: Panels, x_slice: slice, y: Panels, y_slice: slice, out: Floats) -> bool:
        if max(x.length, y.length) > _MAX_PANEL_LENGTH:
            i, j = np.indices(out.shape).reshape(2, -1)
        else:
            tiles = kernel(tile_kernel, self._plan)
            i, j = run_tiles(tiles, self._plan, self._width, self._width, x, x_slice, y, y_slice, out)
        out[i, j] = values = self.pairs(x, i + x_slice.start, y, j + y_slice.start)
        return bool(np.isnan(values).any())

    def pairs(self, x: Panels, x_indices: Indices, y: Panels, y_indices: Indices) -> Floats:
        i, j = np.ascontiguousarray(x_indices, np.int64), np.ascontiguousarray(y_indices, np.int64)
        values = np.empty(len(i))
        if len(values):
            if len(i) != len(j) or min(i.min(), j.min()) < 0 or i.max() >= len(x) or j.max() >= len(y):
                raise IndexError("The pairs must be two equally long lists of row positions.")
            operands = (array.ctypes.data for array in (x.rows, i, y.rows, j, self._weights, values))
            kernel(_pair_kernel, self._program)(*operands, len(values), self._width)
        return values


def _pair_kernel(program: Node, target: Target) -> Code:
    code, lanes = Code(VOID, *[POINTER] * 6, INT, INT), target.lanes
    x, x_indices, y, y_indices, weights, out, count, width = code.arguments
    with code.loop(count, lanes) as first:
        places = _places(first, count, lanes)
        x_rows = [x.at(x_indices.at(place).load(INT) * width) for place in places]
        y_rows = [y.at(y_indices.at(place).load(INT) * width) for place in places]

        def entries(k: Value) -> Bindings:
            weight = weights.at(k).load().splat(lanes)
            return {X: _entries(x_rows, k), Y: _entries(y_rows, k), X_WEIGHT: weight, Y_WEIGHT: weight}

        out.at(first).store_first(Emitter(code, lanes, {}, (width, entries)).number(program), count - first)
    return code.finish()


def _row_kernel(features: Features, target: Target) -> Code:
    code, lanes = Code(VOID, POINTER, INT, INT, POINTER, POINTER, INT), target.lanes
    data, count, width, weights, panels, n_panels = code.arguments
    with code.loop(n_panels) as index:
        rows = [data.at(place * width) for place in _places(index * lanes, count, lanes)]
        panel = panels.at(index * (width * len(features.vectors) + len(features.scalars)) * lanes)

        def entries(k: Value) -> Bindings:
            weight, arbitrary = weights.at(k).load(), 1 / (k.cast("sitofp", FLOAT) + pi)
            return {X: _entries(rows, k), X_WEIGHT: weight.splat(lanes), WEIGHT: arbitrary.splat(lanes)}

        emitter = Emitter(code, lanes, {}, (width, entries))
        for place, node in enumerate(features.scalars):
            panel.at(place * lanes).store(emitter.number(node))
        for place, node in enumerate(features.vectors):
            for scalar in scalars_in(node):
                emitter.number(scalar)
            start = panel.at((width * place + len(features.scalars)) * lanes)
            with code.loop(width) as k:
                start.at(k * lanes).store(emitter.within(entries(k)).number(node))
    return code.finish()

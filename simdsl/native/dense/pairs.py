"""Kernels that read rows as they lie: one for listed pairs, and one that packs rows for the tiles."""

from collections.abc import Callable
from math import pi

from simdsl.language.tree import A, B, C, D, N, Node, X, Y, walk
from simdsl.native.code import FLOAT, INT, POINTER, VOID, Code, Value
from simdsl.native.emit import Bindings, Emitter, scalars_in
from simdsl.native.plan import WEIGHT, Features
from simdsl.native.rearrange import square_base
from simdsl.native.target import Target


def pair_kernel(program: Node, target: Target) -> Code:
    """kernel(x, x_indices, y, y_indices, count, width, out): the whole program, exactly as it is written."""
    code, lanes = Code(VOID, POINTER, POINTER, POINTER, POINTER, INT, INT, POINTER), target.lanes
    x, x_indices, y, y_indices, count, width, out = code.arguments
    with code.loop(count, lanes) as first:
        places = _places(first, count, lanes)
        x_rows = [x.at(x_indices.at(place).load(INT) * width) for place in places]
        y_rows = [y.at(y_indices.at(place).load(INT) * width) for place in places]
        emitter = _emitter(code, lanes, width, lambda k: {X: _entries(x_rows, k), Y: _entries(y_rows, k)})
        out.at(first).store_first(emitter.number(program), count - first)
    return code.finish()


def count_kernel(program: Node, target: Target) -> Code:
    """kernel(tables, count, out), where `tables` has `count` rows of a, b, c and d, as floats."""
    code, lanes = Code(VOID, POINTER, INT, POINTER), target.lanes
    tables, count, out = code.arguments
    with code.loop(count, lanes) as first:
        rows = [tables.at(place * 4) for place in _places(first, count, lanes)]
        a, b, c, d = (_entries(rows, k) for k in range(4))
        emitter = Emitter(code, lanes, {A: a, B: b, C: c, D: d, N: a + b + c + d})
        out.at(first).store_first(emitter.number(program), count - first)
    return code.finish()


def row_kernel(features: Features, rearranged: bool, target: Target) -> Code:
    """kernel(rows, count, width, panels, n_panels): features of x, in the layout that tiles.py describes.

    Lanes past the last row repeat it, so they take no rare path that it does not take.
    """
    code, lanes = Code(VOID, POINTER, INT, INT, POINTER, INT), target.lanes
    data, count, width, panels, n_panels = code.arguments
    # Squares round as the tiles' products do, so that dot(x, x) equals dot(x, y) where y is x.
    nodes = walk(Node("add", *features.scalars, *features.vectors))
    squares = {node for node in nodes if rearranged and square_base(node)}
    with code.loop(n_panels) as index:
        rows = [data.at(place * width) for place in _places(index * lanes, count, lanes)]
        panel = panels.at(index * (width * len(features.vectors) + len(features.scalars)) * lanes)

        def entries(k: Value) -> Bindings:
            return {X: _entries(rows, k), WEIGHT: (1 / (k.cast("sitofp", FLOAT) + pi)).splat(lanes)}

        emitter = _emitter(code, lanes, width, entries)
        emitter.fused = squares
        for place, node in enumerate(features.scalars):
            panel.at(place * lanes).store(emitter.number(node))
        for place, node in enumerate(features.vectors):
            for scalar in scalars_in(node):
                emitter.number(scalar)
            start = panel.at((width * place + len(features.scalars)) * lanes)
            with code.loop(width) as k:
                start.at(k * lanes).store(emitter.within(entries(k)).number(node))
    return code.finish()


def _emitter(code: Code, lanes: int, width: Value, entries: Callable[[Value], Bindings]) -> Emitter:
    return Emitter(code, lanes, {N: width.cast("sitofp", FLOAT).splat(lanes)}, (width, entries))


def _places(first: Value, count: Value, lanes: int) -> list[Value]:
    return [(first + lane).intrinsic("smin", count - 1) for lane in range(lanes)]


def _entries(rows: list[Value], index: Value | int) -> Value:
    return rows[0].code.gather([row.at(index).load() for row in rows])

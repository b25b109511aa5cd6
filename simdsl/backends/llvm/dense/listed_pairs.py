"""Kernels that read rows as they lie: one for listed pairs, and one that packs rows for the tiles."""

from simdsl.backends.llvm.code import ARRAY, INT, VOID, Code, Value
from simdsl.backends.llvm.control import lane_places, salt
from simdsl.backends.llvm.emit import Bindings, Emitter
from simdsl.backends.llvm.target import Target
from simdsl.ir.ops import Op
from simdsl.ir.symbols import A, B, C, D, N, X, Y
from simdsl.ir.tree import Node, walk
from simdsl.lower.channels import channels_in
from simdsl.lower.plan import SALT, X_WEIGHT, Y_WEIGHT, Features
from simdsl.lower.shapes import square_base


def pair_kernel(program: Node, target: Target) -> Code:
    """kernel(x, x_indices, y, y_indices, count, width, weights, out): the program, just as it is written.

    A row's channels are the rows that follow it.
    """
    code, lanes = Code(VOID, ARRAY, ARRAY, ARRAY, ARRAY, INT, INT, ARRAY, ARRAY), target.lanes
    x, x_indices, y, y_indices, count, width, weights, out = code.arguments
    weighted, channels = _weights_in(program), channels_in(program)
    with code.loop(count, lanes) as first:
        places = lane_places(first, count, lanes)
        x_rows = [x.at(x_indices.at(place).load(INT) * width) for place in places]
        y_rows = [y.at(y_indices.at(place).load(INT) * width) for place in places]

        def entries(k: Value) -> Bindings:
            weight = {node: weights.at(k).load().splat(lanes) for node in weighted}
            rows = {X: x_rows, Y: y_rows}
            stored = {node: _entries(rows[node.args[0]], k + width * node.value) for node in channels}
            return {X: _entries(x_rows, k), Y: _entries(y_rows, k), **weight, **stored}

        emitter = Emitter(code, lanes, {N: width.to_float().splat(lanes)}, (width, entries))
        out.at(first).store_first(emitter.number(program), count - first)
    return code.finish()


def count_kernel(program: Node, target: Target) -> Code:
    """kernel(tables, count, out), where `tables` has `count` rows of a, b, c and d, as floats."""
    code, lanes = Code(VOID, ARRAY, INT, ARRAY), target.lanes
    tables, count, out = code.arguments
    with code.loop(count, lanes) as first:
        rows = [tables.at(place * 4) for place in lane_places(first, count, lanes)]
        a, b, c, d = (_entries(rows, k) for k in range(4))
        emitter = Emitter(code, lanes, {A: a, B: b, C: c, D: d, N: a + b + c + d})
        out.at(first).store_first(emitter.number(program), count - first)
    return code.finish()


def row_kernel(features: Features, rearranged: bool, target: Target) -> Code:
    """kernel(rows, count, width, weights, panels, n_panels): features of x, laid out as tiles.py describes.

    Lanes past the last row repeat it, so they take no rare path that it does not take. Each channel is a
    further table of `count` rows.
    """
    code, lanes = Code(VOID, ARRAY, INT, INT, ARRAY, ARRAY, INT), target.lanes
    data, count, width, weights, panels, n_panels = code.arguments
    whole = Node(Op.ADD, *features.scalars, *features.vectors)
    weighted, channels = _weights_in(whole), channels_in(whole)
    # Squares round as the tiles' products do, so that dot(x, x) equals dot(x, y) where y is x.
    squares = {node for node in walk(whole) if rearranged and square_base(node)}
    with code.loop(n_panels) as index:
        rows = [data.at(place * width) for place in lane_places(index * lanes, count, lanes)]
        panel = panels.at(index * (width * len(features.vectors) + len(features.scalars)) * lanes)

        def entries(k: Value) -> Bindings:
            weight = {node: weights.at(k).load().splat(lanes) for node in weighted}
            stored = {node: _entries(rows, k + count * width * node.value) for node in channels}
            return {X: _entries(rows, k), SALT: salt(k).splat(lanes), **weight, **stored}

        emitter = Emitter(code, lanes, {N: width.to_float().splat(lanes)}, (width, entries), squares)
        for place, node in enumerate(features.scalars):
            panel.at(place * lanes).store(emitter.number(node))
        for place, node in enumerate(features.vectors):
            emitter.hoist(node)
            start = panel.at((width * place + len(features.scalars)) * lanes)
            with code.loop(width) as k:
                start.at(k * lanes).store(emitter.within(entries(k)).number(node))
    return code.finish()


def _entries(rows: list[Value], index: Value | int) -> Value:
    return rows[0].code.gather([row.at(index).load() for row in rows])


def _weights_in(program: Node) -> list[Node]:
    """Weights are an argument, so that one kernel serves them all. Only a program that has them reads it."""
    return [node for node in walk(program) if node in (X_WEIGHT, Y_WEIGHT)]

"""Kernels that read sparse rows as they lie: one for listed pairs, and one for the features of each row.

A table is three arrays: where each row starts, the columns and the values. The last two have a spare entry
at the end. The programs come from `skipping_zeros`, so a row may be padded with zeros.
"""

import operator
from functools import reduce

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, VOID, Code, Value
from simdsl.backends.llvm.control import lane_places, salt, while_
from simdsl.backends.llvm.emit import Bindings, Emitter
from simdsl.backends.llvm.target import Target
from simdsl.ir.symbols import N, X, Y
from simdsl.ir.tree import Node
from simdsl.lower.plan import SALT, Features

_PAST_EVERY_COLUMN = 2**63 - 1


def merge_kernel(program: Node, target: Target) -> Code:
    """kernel(*x, x_indices, *y, y_indices, count, n, room, out).

    Each lane lays its two rows side by side in `room`, which holds two vectors for each of their entries,
    and two more. The lanes advance together, since one merge alone would wait on its own loads.
    """
    code, lanes = Code(VOID, *[ARRAY] * 8, INT, FLOAT, ARRAY, ARRAY), target.lanes
    tables, (count, n, room, out) = (code.arguments[:4], code.arguments[4:8]), code.arguments[8:]
    with code.loop(count, lanes) as first:
        places = lane_places(first, count, lanes)
        starts = [table[0].at(table[3].at(place).load(INT)) for place in places for table in tables]
        ends = [start.at(1).load(INT) for start in starts]
        state = [*(start.load(INT) for start in starts), code.integer(0)]

        def is_unfinished() -> Value:
            return reduce(operator.or_, map(operator.lt, state, ends), state[-1].eq(0))

        with while_(code, state, is_unfinished):
            for lane in range(lanes):
                cursors = (2 * lane, 2 * lane + 1)
                columns = [
                    (state[k] < ends[k]).select(table[1].at(state[k]).load(INT), _PAST_EVERY_COLUMN)
                    for k, table in zip(cursors, tables, strict=True)
                ]
                least = columns[0].at_most(columns[1]).at_most(_PAST_EVERY_COLUMN - 1)
                for side, k in enumerate(cursors):
                    # A mask, as the processor would guess a branch wrong half the time.
                    taken = columns[side].eq(least).cast("sext", INT)
                    bits = tables[side][2].at(state[k]).load(INT) & taken
                    room.at((state[-1] * 2 + side) * lanes + lane).store(bits)
                    state[k] -= taken
            state[-1] += 1

        def entries(k: Value) -> Bindings:
            return {
                node: room.at((k * 2 + side) * lanes).load(FLOAT, lanes) for side, node in enumerate((X, Y))
            }

        emitter = Emitter(code, lanes, {N: n.splat(lanes)}, (state[-1], entries))
        out.at(first).store_first(emitter.number(program), count - first)
    return code.finish()


def feature_kernel(features: Features, target: Target) -> Code:
    """kernel(*x, count, n, scalars, stride, vectors).

    `scalars` gets a line of `stride` values for each scalar feature. `vectors` gets the other features,
    entry by entry, and has room for one more entry.
    """
    code = Code(VOID, ARRAY, ARRAY, ARRAY, INT, FLOAT, ARRAY, INT, ARRAY)
    starts, columns, values, count, n, scalars, stride, vectors = code.arguments
    with code.loop(count) as row:
        start, end = starts.at(row).load(INT), starts.at(row + 1).load(INT)
        # An empty row is taken as one 0. What that writes is replaced by the next row that has entries.
        length = (end - start).intrinsic("smax", 1)

        def entries(k: Value) -> Bindings:
            entry = (start < end).select(values.at(start + k).load(), 0)
            return {X: entry, SALT: salt(columns.at(start + k).load(INT))}

        emitter = Emitter(code, 1, {N: n}, (length, entries))
        for place, node in enumerate(features.scalars):
            scalars.at(stride * place + row).store(emitter.number(node))
        for place, node in enumerate(features.vectors):
            emitter.hoist(node)
            with code.loop(length) as k:
                value = emitter.within(entries(k)).number(node)
                vectors.at((start + k) * len(features.vectors) + place).store(value)
    return code.finish()

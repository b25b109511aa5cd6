"""Counting by column: one row against 512, at a cost that grows with its 1s and not with its length.

A *block* holds 64 bytes for each column, with a bit for each of its rows. A last column marks the rows that
exist. The rows' counters are bit-sliced: *plane* p holds bit p of them all. The other row
comes as a *list* of where its columns lie in a block, padded with that last column to whole rounds.
"""

from typing import Any

from llvmlite import ir

from simdsl.backends.llvm.code import ARRAY, BIT, BYTE, FLOAT, INT, INT32, VOID, Code, Value
from simdsl.backends.llvm.control import any_bit, set_bits, while_
from simdsl.backends.llvm.emit import score_from_totals
from simdsl.backends.llvm.target import Target
from simdsl.ir.tree import Node

BLOCK_ROWS, COLUMN_BYTES, COLUMN_WORDS = 512, 64, 8
MAX_BITS = 2**24
"""Longer rows are not counted by column, as one block of them would pass a gigabyte."""
ROUND = 8
"""The columns that are added between two looks at the counters."""


def planes_for(total: int) -> int:
    """Enough to count that far. There are few sizes, as each is a kernel to compile."""
    return 7 if total < 2**7 else 11 if total < 2**11 else 25


def list_length(total: Any) -> Any:
    """For an integer, an array of them, or one in a kernel."""
    return (total + (ROUND - 1)) & -ROUND


def total_kernel(target: Target) -> Code:
    """kernel(rows, count, words, totals): the number of 1s in each row."""
    code = Code(VOID, ARRAY, INT, INT, ARRAY)
    rows, count, words, totals = code.arguments
    with code.loop(count) as row:
        total = [code.integer(0)]
        with code.loop(words, carry=total) as word:
            total[0] += rows.at(row * words + word).load(INT).intrinsic("ctpop")
        totals.at(row).store(total[0])
    return code.finish()


def list_kernel(target: Target) -> Code:
    """kernel(rows, count, words, ranks, columns, n_bits, scratch, lists): the lists, one after another.

    Column j comes at place ranks[j] in the order, and `columns` is the inverse. `scratch` is room for a row.
    """
    code = Code(VOID, ARRAY, INT, INT, ARRAY, ARRAY, INT, ARRAY, ARRAY)
    rows, count, words, ranks, columns, n_bits, scratch, lists = code.arguments
    end = [code.integer(0)]

    def append(column: Value) -> None:
        lists.at(end[0], INT32).store((column * COLUMN_WORDS).cast("trunc", INT32))
        end[0] += 1

    with code.loop(count, carry=end) as row:
        with code.loop(words) as word:
            scratch.at(word).store(code.integer(0))
        with code.loop(words) as word, set_bits(rows.at(row * words + word).load(INT)) as bit:
            rank = ranks.at(word * 64 + bit).load(INT)
            place = scratch.at(rank >> 6)
            place.store(place.load(INT) | (code.integer(1) << (rank & 63)))
        with code.loop(words, carry=end) as word, set_bits(scratch.at(word).load(INT), end) as bit:
            append(columns.at(word * 64 + bit).load(INT))
        with while_(code, end, lambda: (end[0] & (ROUND - 1)).ne(0)):
            append(n_bits)
    return code.finish()


def count_down(
    block: Value, columns: Value, total: Value, start: Value, n_planes: int, alive: Value
) -> tuple[list[Value], Value]:
    """Count down from `start`, by one for each listed column that a row lacks.

    It returns the planes, and which of the rows that were `alive` never went below 0. It stops when none is.
    """
    code, lanes = block.code, alive.lanes
    planes = [((start.splat(lanes) << 63 - p) < 0).cast("sext", INT) for p in range(n_planes)]
    state = [code.integer(0), alive, *planes]
    with while_(code, state, lambda: (state[0] < total) & any_bit(state[1])):
        done, alive, *planes = state

        def carry(plane: int, first: int) -> Value:
            """Carry-save addition of 2^(plane + 1) columns. It works alike on complements, so counts 0s."""
            if plane < 0:
                return listed_column(block, columns, done + first).load(INT, lanes)
            u, v = carry(plane - 1, first), carry(plane - 1, first + 2**plane)
            either, before = u ^ v, planes[plane]
            planes[plane] = either ^ before
            return (u & v) | (either & before)

        added = ROUND.bit_length() - 1
        borrow = ~carry(added - 1, 0)
        for plane in range(added, n_planes):
            planes[plane], borrow = planes[plane] ^ borrow, ~planes[plane] & borrow
        state[:] = done + ROUND, alive & ~borrow, *planes
    return state[2:], state[1]


def listed_column(block: Value, columns: Value, place: Value) -> Value:
    return block.at(columns.at(place, INT32).load(INT32).cast("zext", INT))


def column_matrix_kernel(program: Node, n_planes: int, target: Target) -> Code:
    """kernel(lists, x_totals, rows, block, y_totals, first, count, n, out, out_stride) -> any is NaN.

    It scores the rows of x against `count` rows of one block, from `first`. `y_totals` are padded.
    """
    code = Code(INT, ARRAY, ARRAY, INT, ARRAY, ARRAY, INT, INT, FLOAT, ARRAY, INT)
    lists, x_totals, rows, block, y_totals, first, count, n, out, out_stride = code.arguments
    lanes, unit = target.lanes, ir.IntType(1 << (n_planes - 1).bit_length())
    planes_room, counts_room = code.stack(n_planes * lanes), code.stack(BLOCK_ROWS)
    # The finish reads whole vectors, so a little past the block.
    counts_room.at(BLOCK_ROWS, unit).store(code.constant(0, unit, lanes))
    state = [lists, code.constant(0, INT, lanes)]
    with code.loop(rows, carry=state) as row:
        total = x_totals.at(row).load(INT)
        with code.loop(COLUMN_WORDS, lanes) as word:
            everyone = code.constant(-1, INT, lanes)
            planes, _ = count_down(block.at(word), state[0], total, total, n_planes, everyone)
            for place, plane in enumerate(planes):
                planes_room.at(place * lanes).store(plane)
            _spread(planes_room, n_planes, lanes, counts_room.at(word * 64, unit), unit)
        x_total, out_row, nans = total.to_float().splat(lanes), out.at(row * out_stride), state[1:]
        with code.loop(count, lanes, nans) as column:
            out_row.at(column + out_stride).prefetch(to_write=True)
            a = counts_room.at(first + column, unit).load(unit, lanes).cast("zext", INT32).to_float()
            y_total = y_totals.at(first + column).load(FLOAT, lanes)
            value = score_from_totals(program, a, x_total, y_total, n.splat(lanes))
            nans[0] |= value.nan_mask()
            out_row.at(column).store_first(value, count - column)
        state[:] = state[0].at(list_length(total), INT32), nans[0]
    return code.finish(any_bit(state[1]).cast("zext", INT))


def _spread(planes: Value, n_planes: int, words: int, counts: Value, unit: ir.IntType) -> None:
    """From planes to one integer for each row."""
    code, rows = planes.code, words * 64 // unit.width
    with code.loop(words * 64, rows) as first:
        total = code.constant(0, unit, rows)
        for plane in reversed(range(n_planes)):
            bits = planes.at(plane * words).at(first >> 3, BYTE).load(ir.IntType(rows))
            total = total + total - bits.cast("bitcast", BIT, rows).cast("sext", unit)
        counts.at(first, unit).store(total)

"""A mean over the tables with given row totals: summed as in array_code/mean_sums.py, or looked up."""

from collections.abc import Callable, Sequence
from math import inf, nan

from simdsl.backends.array_code import mean_sums as limits
from simdsl.backends.llvm.code import FLOAT, INT, INT32, POINTER, Code, Value
from simdsl.backends.llvm.control import greater, lesser, while_

_COLUMNS_FOR_A_LINE = 200
"""A tile fetches one cache line for so many columns in use. Fewer of them stay in the cache anyway."""


def summed(term: Callable[[Value], Value], bound: float, in_x: Value, in_y: Value, n: Value) -> Value:
    """`term` gives the value at a count a. Each lane stops by itself, so that no other changes its sum."""
    code, zero = n.code, n.like(0)
    low, high = greater(in_x + in_y - n, zero), lesser(in_x, in_y)
    mode = greater(lesser(((in_x + 1) * (in_y + 1) / (n + 2)).intrinsic("floor"), high), low)
    is_short = high - low < limits.MOST_TABLES
    possible = (is_short | (n <= limits.MOST_LENGTH) if bound < inf else is_short) & (low <= high)
    for count in (in_x, in_y, n):
        possible &= count.intrinsic("floor").eq(count) & (count < limits.MOST_WHOLE)
    sums = [zero] * 4
    # Up from the mode, down from it, and then each end alone: it may be infinite, however unlikely it is.
    with code.loop(4, carry=sums) as turn:
        rises, is_end = (turn & 1).eq(0).splat(n.lanes), (turn > 1).splat(n.lanes)
        step, end = rises.select(1, -1), rises.select(high, low)
        state = [possible, is_end.select(end, mode), is_end.select(0, 1), *sums]
        with while_(code, state, lambda: state[0].any()):
            live, a, weight, total, size, mass, decisive = state
            value, is_past_mode = term(a), a.ne(mode)
            is_finite = abs(value) < inf
            counts = live & is_finite & (rises | is_past_mode)
            share = counts.select(weight * value, 0)
            b, c = in_x - a, in_y - a
            d = n - in_x - c
            ratio = rises.select(b * c, a * d) / rises.select((a + 1) * (d + 1), (b + 1) * (c + 1))
            is_settled = is_past_mode & (weight * abs(end - a) * bound <= size * limits.NEGLIGIBLE)
            state[:] = (
                live & a.ne(end) & value.eq(value) & ~is_settled,
                greater(lesser(a + step, high), low),
                (weight < limits.LEAST_WEIGHT).select(0, weight) * ratio,
                total + share,
                size + abs(share),
                mass + counts.select(weight, 0),
                decisive + (live & ~is_finite).select(value, 0),
            )
        sums[:] = state[3:]
    total, size, mass, decisive = sums
    mean = (abs(total) < size * limits.NOISE).select(0, total / mass)
    return possible.select(decisive.ne(0).select(decisive, mean), nan)


def looked_up(header: int, row: Value, column: Value) -> Value:
    """From a square of complemented floats, so that a cell that is still zero gives NaN."""
    code, lanes, fields = row.code, row.lanes, _fields(row.code, header)
    square, side = fields.load(POINTER), fields.at(1).load().splat(lanes)
    # Two places leave the vector in each word. A gather instruction is slower than these loads.
    words = row.times_plus(side, column).cast("fptosi", INT32).cast("bitcast", INT, lanes // 2)
    places = (
        half for word in map(words.lane, range(lanes // 2)) for half in (word & (2**32 - 1), word >> 32)
    )
    return (~code.gather([square.at(place).load(INT) for place in places])).cast("bitcast", FLOAT)


def prefetch_rows(header: int, rows: Sequence[Value], share: Value) -> None:
    """A few cache lines of these rows of the square, at this share of the way along the columns in use."""
    fields = _fields(share.code, header)
    square, side, first, breadth = fields.load(POINTER), *(fields.at(place).load() for place in (1, 2, 3))
    column = share.times_plus(breadth, first)
    starts = [square.at(row.times_plus(side, column).cast("fptosi", INT)) for row in rows]
    with share.code.loop((breadth / _COLUMNS_FOR_A_LINE).cast("fptosi", INT)) as line:
        for start in starts:
            start.at(line * 8).prefetch(to_write=False)


def _fields(code: Code, header: int) -> Value:
    """The address of the square; then as floats its side, the first column in use, and their breadth."""
    return Value(code, code.builder.inttoptr(code.integer(header).ir, POINTER))

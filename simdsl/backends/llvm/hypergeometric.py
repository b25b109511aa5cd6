"""A mean over the tables with given row totals: summed as in array_code/mean_sums.py, or looked up."""

from collections.abc import Callable
from math import inf, nan

from simdsl.backends.array_code import mean_sums as limits
from simdsl.backends.llvm.code import FLOAT, INT, POINTER, Value
from simdsl.backends.llvm.control import greater, lesser, while_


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
    total, _, mass, decisive = sums
    return possible.select(decisive.ne(0).select(decisive, total / mass), nan)


def looked_up(header: int, in_x: Value, in_y: Value) -> Value:
    """From a square of complemented floats, so that an empty cell is NaN, as is one beyond the edge.

    At the address `header` lie that of the square, and as floats its first total and its side.
    """
    code, lanes = in_x.code, in_x.lanes
    fields = Value(code, code.builder.inttoptr(code.integer(header).ir, POINTER))
    origin, side = (fields.at(place).load().splat(lanes) for place in (1, 2))
    row, column = in_x - origin, in_y - origin
    is_inside = (lesser(row, column) >= 0) & (greater(row, column) < side)
    # Adding 2^52 leaves a whole number in the low bits. The cell before the square is empty.
    cell = (is_inside.select(row.times_plus(side, column), -1) + (2.0**52 + 1)).cast("bitcast", INT) & (
        2**32 - 1
    )
    start = fields.load(POINTER)
    return (~code.gather([start.at(cell.lane(k)).load(INT) for k in range(lanes)])).cast("bitcast", FLOAT)

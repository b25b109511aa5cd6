"""Kernels that rule pairs out by a float32 matrix product, with a bound on its error.

It serves a plan whose one reduction is sum(u*v) or sum((u - v)^2), for vectors u of x and v of y. Rounding u
and v to float32 and adding their n products in any order errs by under (n + 3) 2^-24 |u| |v|, for n < 2^14.
Twice that also covers every float64 rounding, in the reduction itself and here. Lengths are raised by 2^-50
to cover underflow, and count as infinite from 2^60, before anything can overflow.
"""

from fractions import Fraction
from functools import lru_cache, reduce
from math import inf
from typing import NamedTuple

from llvmlite import ir

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, VOID, Code, Value
from simdsl.backends.llvm.control import greater, lesser, when
from simdsl.backends.llvm.dense.tiles import PANEL_MULTIPLE, Panel
from simdsl.backends.llvm.emit import Emitter
from simdsl.backends.llvm.search.top_pairs import TopPairs
from simdsl.backends.llvm.target import Target
from simdsl.ir.ops import Op
from simdsl.ir.tree import INF, N, Node, any_of, number, parameter
from simdsl.lower.enclosure import as_truth, enclose
from simdsl.lower.plan import Plan
from simdsl.lower.shapes import factors, square_base, without_abs

MAX_WIDTH = 2**14 - 1

_FLOAT32 = ir.FloatType()
_LEAST, _MOST, _X_LENGTH, _Y_LENGTH = map(parameter, ("least estimate", "greatest estimate", "|u|", "|v|"))
_RELATIVE_ERROR = (N + 4) * number(Fraction(1, 2**23))


class Screen(NamedTuple):
    plan: Plan
    subtracts: bool
    """Whether the reduction is of differences, which stay the same if both sides are moved."""
    least_cost: Node
    """No more than the cost of a pair with such an estimate; -inf if one may be suspect or undefined."""


@lru_cache
def make_screen(plan: Plan, sign: float) -> Screen | None:
    """For a plan that is not rearranged."""
    if [node.op for node in plan.reductions] != [Op.SUM] or {len(plan.x.vectors), len(plan.y.vectors)} != {1}:
        return None
    (reduction,), (u,), (v,) = plan.reductions, plan.x.vectors, plan.y.vectors
    base = without_abs(square_base(reduction) or reduction)
    subtracts = base.op is Op.ADD and set(base.args) in ({u, -v}, {v, -u})
    if subtracts:
        error = (_X_LENGTH + _Y_LENGTH) ** 2 * (_RELATIVE_ERROR / 2)
    elif set(factors(reduction.args[0]) or ()) == {u, v}:
        error = _RELATIVE_ERROR * _X_LENGTH * _Y_LENGTH
    else:
        return None
    score, suspect = (
        enclose(n, reduction, _LEAST - error, _MOST + error) for n in (plan.finish, plan.suspect)
    )
    if score is None or suspect is None:
        return None
    doubt = any_of([score.doubt, suspect.doubt, as_truth(suspect).high])
    return Screen(plan, subtracts, Node(Op.IF, doubt, -INF, score.low if sign > 0 else -score.high))


def float32_kernel(target: Target) -> Code:
    """kernel(vectors, n_panels, panel_length, width, centre, floats, sizes): one side of the product.

    `vectors` is where the vector feature starts in the first panel. `floats` gets it less the centre, with a
    row for each entry. `sizes` gets the sums of its squares, and then its lengths.
    """
    code, lanes = Code(VOID, ARRAY, INT, INT, INT, ARRAY, ARRAY, ARRAY), target.lanes
    vectors, n_panels, panel_length, width, centre, floats, sizes = code.arguments
    rows = n_panels * lanes
    with code.loop(rows, lanes) as row:
        squares = [code.constant(0, FLOAT, lanes)]
        with code.loop(width, carry=squares) as k:
            entry = vectors.at(row * panel_length + k * lanes).load(FLOAT, lanes)
            entry -= centre.at(k).load().splat(lanes)
            floats.at(k * rows + row, _FLOAT32).store(entry.cast("fptrunc", _FLOAT32))
            squares[0] += entry * entry
        length = squares[0].intrinsic("sqrt") + 2.0**-50
        sizes.at(row).store(squares[0])
        sizes.at(rows + row).store((length < 2.0**60).select(length, inf))
    return code.finish()


def screen_kernel(screen: Screen, target: Target) -> Code:
    """kernel(state, products, width, first_row, *x, *y): offer the least cost of each pair.

    Each side is (panels, sizes, rows, padded rows). `products` has a row for each padded row of x.
    """
    code, lanes = Code(VOID, ARRAY, ARRAY, INT, INT, *[ARRAY, ARRAY, INT, INT] * 2), target.lanes
    state, products, width, first_row = code.arguments[:4]
    (x, x_sizes, x_rows, x_padded), (y, y_sizes, y_rows, y_padded) = code.arguments[4:8], code.arguments[8:]
    top, plan, stretch = TopPairs(state), screen.plan, PANEL_MULTIPLE * lanes
    with code.loop(x_rows) as query:
        panel = Panel(x.at((query & -lanes) * (width + len(plan.x.scalars))), plan.x, width, lanes)
        x_squares, x_length = (x_sizes.at(place).load().splat(lanes) for place in (query, x_padded + query))
        known = {N: width.to_float().splat(lanes), _X_LENGTH: x_length}
        of_query = Emitter(code, lanes, {**known, **panel.scalars(query & (lanes - 1))})
        of_query.number(_RELATIVE_ERROR / 2)

        def estimate(row: Value) -> Value:
            product = products.at(query * y_padded + row, _FLOAT32).load(_FLOAT32, lanes).cast("fpext", FLOAT)
            if not screen.subtracts:
                return product
            return product.times_plus(-2, x_squares + y_sizes.at(row).load(FLOAT, lanes))

        def least_cost(*rows: Value) -> Value:
            """Of all these vectors of rows. A NaN estimate may be lost, but not its infinite length."""
            estimates = list(map(estimate, rows))
            lengths = [y_sizes.at(y_padded + row).load(FLOAT, lanes) for row in rows]
            known = {_LEAST: reduce(lesser, estimates), _MOST: reduce(greater, estimates)}
            known |= Panel(y.at(rows[0] * (width + len(plan.y.scalars))), plan.y, width, lanes).scalars()
            return of_query.within({**known, _Y_LENGTH: reduce(greater, lengths)}).number(screen.least_cost)

        if plan.y.scalars:
            top.sift(query, first_row, y_rows, lanes, 2, least_cost)
        else:
            # The formula knows a row only by the estimate, so one bound serves several rows.
            with code.loop(y_rows, stretch) as first:
                together = least_cost(*(first + place for place in range(0, stretch, lanes)))
                with when((together <= top.bar(query)[0].splat(lanes)).any(), likely=False):
                    count = (y_rows - first).at_most(stretch)
                    top.sift(query, first_row + first, count, lanes, 2, lambda row: least_cost(first + row))
    return code.finish()

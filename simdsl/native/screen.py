"""Kernels that rule pairs out by a float32 matrix product, with a bound on its error.

It serves a plan whose one reduction is sum(u*v) or sum((u - v)^2), for vectors u of x and v of y. Rounding u
and v to float32 and adding their n products in any order errs by under (n + 3) 2^-24 |u| |v|, for n < 2^14.
Twice that also covers every float64 rounding, in the reduction itself and here. Lengths are raised by 2^-50
to cover underflow, and count as infinite from 2^60, before anything can overflow.
"""

from fractions import Fraction
from math import inf
from typing import NamedTuple

from llvmlite import ir

from simdsl.language.tree import INF, N, Node, number, parameter
from simdsl.native.code import FLOAT, INT, POINTER, VOID, Code, Value
from simdsl.native.emit import Emitter, factors
from simdsl.native.enclosure import either, enclose, truth
from simdsl.native.plan import Plan
from simdsl.native.selection import Selection
from simdsl.native.target import Target
from simdsl.native.tiles import Panel

MAX_WIDTH = 2**14 - 1
SIFTED_VECTORS = 2
"""The panels of y must be padded to a multiple of this."""

_SINGLE = ir.FloatType()
_PRODUCT, _X_SQUARES, _Y_SQUARES, _X_LENGTH, _Y_LENGTH = map(parameter, ("uv", "uu", "vv", "|u|", "|v|"))
_RELATIVE_ERROR = (N + 4) * number(Fraction(1, 2**23))


class Screen(NamedTuple):
    plan: Plan
    subtracts: bool
    """Whether the reduction is of differences, which stay the same if both sides are moved."""
    least_cost: Node
    """No more than the pair's cost; minus infinity if the pair may be suspect or undefined."""


def make_screen(plan: Plan, sign: float) -> Screen | None:
    """For a plan that is not rearranged."""
    if len(plan.reductions) != 1 or plan.reductions[0].op != "sum":
        return None
    reduction, sides = plan.reductions[0], {*plan.x.vectors, *plan.y.vectors}
    first, second = factors(reduction.args[0]) or (None, None)
    if len(sides) != 2 or first is None:
        return None
    (u,), (v,) = plan.x.vectors, plan.y.vectors
    base = first.args[0] if first.op == "abs" else first
    subtracts = first is second and base.op == "add" and set(base.args) in ({u, -v}, {v, -u})
    if subtracts:
        estimate, reach = _X_SQUARES + _Y_SQUARES + _PRODUCT * -2, _X_LENGTH + _Y_LENGTH
        error = reach * reach * (_RELATIVE_ERROR / 2)
    elif {first, second} == sides:
        estimate, error = _PRODUCT, _RELATIVE_ERROR * _X_LENGTH * _Y_LENGTH
    else:
        return None
    score, suspect = (
        enclose(node, reduction, estimate - error, estimate + error) for node in (plan.finish, plan.suspect)
    )
    if score is None or suspect is None:
        return None
    doubt = either(score.doubt, suspect.doubt, truth(suspect).high)
    return Screen(plan, subtracts, Node("if", doubt, -INF, score.low if sign > 0 else -score.high))


def single_kernel(target: Target) -> Code:
    """kernel(vectors, n_panels, panel_length, width, centre, singles, sizes): one side of the product.

    `vectors` is where the vector feature starts in the first panel. `singles` gets it less the centre, with a
    row for each entry. `sizes` gets the sums of its squares, and then its lengths.
    """
    code, lanes = Code(VOID, POINTER, INT, INT, INT, POINTER, POINTER, POINTER), target.lanes
    vectors, n_panels, panel_length, width, centre, singles, sizes = code.arguments
    rows = n_panels * lanes
    with code.loop(rows, lanes) as row:
        squares = [code.constant(0, FLOAT, lanes)]
        with code.loop(width, carry=squares) as k:
            entry = vectors.at(row * panel_length + k * lanes).load(FLOAT, lanes) - centre.at(k).load().splat(
                lanes
            )
            singles.at(k * rows + row, _SINGLE).store(entry.cast("fptrunc", _SINGLE))
            squares[0] += entry * entry
        length = squares[0].intrinsic("sqrt") + 2.0**-50
        sizes.at(row).store(squares[0])
        sizes.at(rows + row).store((length < 2.0**60).select(length, inf))
    return code.finish()


def screen_kernel(screen: Screen, target: Target) -> Code:
    """kernel(state, products, width, first_row, *x, *y): offer the least cost of each pair.

    Each side is (panels, sizes, rows, padded rows). `products` has a row for each padded row of x.
    """
    code, lanes = Code(VOID, POINTER, POINTER, INT, INT, *[POINTER, POINTER, INT, INT] * 2), target.lanes
    state, products, width, first_row, x, x_sizes, x_rows, x_padded, y, y_sizes, y_rows, y_padded = (
        code.arguments
    )
    selection, plan = Selection(state), screen.plan
    n = width.cast("sitofp", FLOAT).splat(lanes)
    with code.loop(x_rows) as query:
        panel = Panel(x.at((query & -lanes) * (width + len(plan.x.scalars))), plan.x, width, lanes)
        known = {N: n, **panel.scalars(query & (lanes - 1))}
        known[_X_SQUARES] = x_sizes.at(query).load().splat(lanes)
        known[_X_LENGTH] = x_sizes.at(x_padded + query).load().splat(lanes)
        of_query = Emitter(code, lanes, known)
        of_query.number(_RELATIVE_ERROR / 2)
        start = products.at(query * y_padded, _SINGLE)

        def least_costs(row: Value) -> Value:
            known = dict(Panel(y.at(row * (width + len(plan.y.scalars))), plan.y, width, lanes).scalars())
            known[_Y_SQUARES] = y_sizes.at(row).load(FLOAT, lanes)
            known[_Y_LENGTH] = y_sizes.at(y_padded + row).load(FLOAT, lanes)
            known[_PRODUCT] = start.at(row, _SINGLE).load(_SINGLE, lanes).cast("fpext", FLOAT)
            return of_query.within(known).number(screen.least_cost)

        selection.sift(query, first_row, y_rows, lanes, SIFTED_VECTORS, least_costs)
    return code.finish()

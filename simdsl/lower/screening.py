"""The least that a pair can cost, given a float32 estimate of its one reduction.

It serves a plan whose one reduction is sum(u*v) or sum((u - v)^2), for vectors u of x and v of y. Rounding u
and v to float32 and adding their n products in any order errs by under (n + 3) 2^-24 |u| |v|, for n < 2^14.
Twice that also covers every float64 rounding, in the reduction itself and here. Lengths are raised by 2^-50
to cover underflow, and count as infinite from 2^60, before anything can overflow.
"""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from simdsl.ir.logic import some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, N
from simdsl.ir.tree import Node, number, parameter
from simdsl.lower.enclosure import as_truth, enclose
from simdsl.lower.plan import Plan
from simdsl.lower.shapes import factors, square_base, without_abs

MAX_WIDTH = 2**14 - 1
LEAST, MOST, X_LENGTH, Y_LENGTH = map(parameter, ("least estimate", "greatest estimate", "|u|", "|v|"))
RELATIVE_ERROR = (N + 4) * number(Fraction(1, 2**23))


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
        error = (X_LENGTH + Y_LENGTH) ** 2 * (RELATIVE_ERROR / 2)
    elif set(factors(reduction.args[0]) or ()) == {u, v}:
        error = RELATIVE_ERROR * X_LENGTH * Y_LENGTH
    else:
        return None
    score, suspect = (enclose(n, reduction, LEAST - error, MOST + error) for n in (plan.finish, plan.suspect))
    if score is None or suspect is None:
        return None
    doubt = some(score.doubt, suspect.doubt, as_truth(suspect).high)
    return Screen(plan, subtracts, Node(Op.IF, doubt, -INF, score.low if sign > 0 else -score.high))

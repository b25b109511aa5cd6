"""What the engines need to sum a mean: the program of its terms, and how far the sum must go."""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from simdsl.ir.logic import every, gt, lt
from simdsl.ir.means import summand
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, NAN
from simdsl.ir.tree import Node, number
from simdsl.limits.chance import is_regular_inside
from simdsl.limits.resolution import AHEAD
from simdsl.lower.program import to_program
from simdsl.lower.range_guards import ANY_SIZE, MEAN_BITS, WHOLE, guard


class MeanTerms(NamedTuple):
    program: Node
    marked: Node
    """For float64. It is NaN for a table that needs wide floats."""
    bound: float
    """On the size of the terms, but for the first and the last. If it is infinite, all must be seen."""


@lru_cache(maxsize=256)
def terms_of(mean: Node, effort: int = AHEAD) -> MeanTerms:
    program = to_program(summand(mean), counts=True, effort=effort)
    guarded = guard(program, WHOLE, ANY_SIZE._replace(error=0))
    marked, bits = guarded.marking(), guarded.span.high
    if bits <= MEAN_BITS:
        return MeanTerms(program, marked, 2.0 ** (bits + 1) if is_regular_inside(summand(mean)) else inf)
    is_huge = every(gt(abs(marked), number(2**MEAN_BITS)), lt(abs(marked), INF))
    return MeanTerms(program, Node(Op.RARE, is_huge, NAN, marked), inf)

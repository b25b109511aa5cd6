"""1 - expected(S) cancels where the mean is near 1. There it is taken again, as the mean of 1 - S.

That keeps its digits, and is 0 where the mean is exactly 1, so `adjusted` sees its 0/0.
"""

from fractions import Fraction
from functools import partial

from simdsl.ir.logic import eq, lt
from simdsl.ir.means import Summand, means_in, totals_of
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, fold, number, walk
from simdsl.limits.cases import defer
from simdsl.limits.resolution import AHEAD

_NEAR = number(Fraction(1, 2**20))
_SUMS = {Op.ADD, *COMPARISONS}


def near_one(mean: Node) -> Node:
    """A mean of one table is S itself, and needs no care."""
    in_x, in_y, n = totals_of(mean)
    return Node(Op.IF, eq(in_x * (n - in_x) * in_y * (n - in_y), 0), ZERO, lt(abs(mean - 1), _NEAR))


def exact_near_one(program: Node, effort: int) -> Node:
    """Kernels leave the second sum to the fallback."""
    for mean in means_in(program):
        if any(_meets_one(node, mean) for node in walk(program)):
            by_gap = partial(_by_gap, program, mean)
            arm = by_gap() if effort > AHEAD else defer(by_gap, program, ())
            program = Node(Op.RARE, near_one(mean), arm, program)
    return program


def _meets_one(node: Node, mean: Node) -> bool:
    has_one = any(u in (ONE, -ONE, number(-1)) for u in node.args)
    return node.op in _SUMS and has_one and (mean in node.args or -mean in node.args)


def _by_gap(program: Node, mean: Node) -> Node:
    gap = mean.with_args(Node(Op.SUMMAND, value=Summand(1 - mean.args[0].value.tree)), *mean.args[1:])
    parts = {mean: (ONE, -gap), -mean: (-ONE, gap)}

    def step(node: Node, args: list[Node]) -> Node:
        found = [parts.get(old, (new, ZERO)) for old, new in zip(node.args, args, strict=True)]
        if parts.keys().isdisjoint(node.args) or node.op not in _SUMS:
            return node.with_args(*args)
        large, small = zip(*found, strict=True)
        if node.op is Op.ADD:
            return Node(Op.ADD, Node(Op.ADD, *large), *(u for u in small if u is not ZERO))
        return node.with_args(large[0] - large[1], small[1] - small[0])

    return fold(program, step)

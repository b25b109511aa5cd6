"""Interval arithmetic on a program: what it may give if one of its parts is only known to lie in a range.

It encloses the rounded value, not the ideal one. Rounding keeps order, so the same operation on the ends of
a range, rounded the same way, bounds it exactly. Other functions are good to a few ulps, and are widened.
"""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from simdsl.ir import functions
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import every, gt, joined, lt, ne, no, some
from simdsl.ir.ops import CHOICES, COMPARISONS, CONVERSES, TRUTHS, Op
from simdsl.ir.symbols import INF, ZERO
from simdsl.ir.tree import Node, Operation, number

_SLACK, _UNDERFLOW = number(Fraction(1, 2**40)), number(Fraction(1, 2**1000))


class Enclosure(NamedTuple):
    """Unless `doubt` is true, the value is finite and lies from `low` to `high`."""

    low: Node
    high: Node
    doubt: Node = ZERO


class _NotMonotone(Exception):
    pass


def enclose(root: Node, part: Node, low: Node, high: Node) -> Enclosure | None:
    """None if the part passes through a function that neither rises nor falls."""
    try:
        return _Intervals(part, _finite(low, high))(root)
    except _NotMonotone:
        return None


class _Intervals(Arithmetic[Enclosure]):
    def __init__(self, part: Node, given: Enclosure) -> None:
        super().__init__({part: given})
        self._varying = {part}

    def apply(self, node: Node, args: list[Enclosure]) -> Enclosure:
        if self._varying.isdisjoint(node.args):
            is_finite = node.op in TRUTHS or (node.op is Op.NUMBER and abs(node.value) < 1e300)
            return Enclosure(node, node, ZERO if is_finite else no(lt(abs(node), INF)))
        self._varying.add(node)
        if node.op in CHOICES:
            return _choice(*args)
        if node.op in COMPARISONS and node.args[1] is INF:
            args[1] = Enclosure(INF, INF)  # The guard against overflow is no cause for doubt.
        result = _operation(node, args)
        return result._replace(doubt=some(*(value.doubt for value in (result, *args))))


def as_truth(value: Enclosure) -> Enclosure:
    """Three-valued truth: `low` says that it surely holds, and `high` that it may."""
    low, high, doubt = value
    if {low.op, high.op} <= TRUTHS:
        return value
    return Enclosure(some(gt(low, 0), lt(high, 0)), some(ne(low, 0), ne(high, 0)), doubt)


def _operation(node: Node, args: list[Enclosure]) -> Enclosure:
    op, u = node.op, args[0]
    if op in COMPARISONS:
        return _comparison(op, *args)
    match op:
        case Op.NOT:
            return _negation(as_truth(u))
        case Op.AND | Op.OR:
            return _rising(op, list(map(as_truth, args)))
        case Op.MIN | Op.MAX | Op.SIGN:
            return _rising(op, args)
        case Op.ADD:
            return u if node.args[1:] == (ZERO,) else _finite(*_rising(op, args)[:2])
        case Op.NEG:
            return Enclosure(-u.high, -u.low)
        case Op.ABS:
            return _absolute(u)
        case Op.MUL:
            return reduce(lambda u, v: _at_corners(Op.MUL, u, v, u.doubt), args)
        case Op.DIV:
            return _at_corners(op, u, args[1], no(as_truth(args[1]).low))
        case Op.POW:
            u = _absolute(u) if node.args[1].op is Op.NUMBER and node.args[1].value % 2 == 0 else u
            return _widened(_at_corners(op, u, args[1], lt(u.low, 0)))
        case functions.SQRT:
            return _rising(op, args)._replace(doubt=lt(u.low, 0))
        case Function(slope=slope) if slope:
            # A domain has no gaps, so the function is defined between two ends at which it is finite.
            return _widened(Enclosure(*_rising(op, args)[:2][::slope]))
    raise _NotMonotone


def _rising(op: Operation, args: list[Enclosure]) -> Enclosure:
    return Enclosure(Node(op, *(arg.low for arg in args)), Node(op, *(arg.high for arg in args)))


def _at_corners(op: Operation, u: Enclosure, v: Enclosure, doubt: Node) -> Enclosure:
    """For an operation that only rises or only falls in each operand, and gives no NaN, unless in doubt."""
    corners = list(dict.fromkeys(Node(op, first, second) for first in u[:2] for second in v[:2]))
    return _finite(joined(Op.MIN, corners, INF), joined(Op.MAX, corners, -INF), doubt)


def _absolute(u: Enclosure) -> Enclosure:
    return Enclosure(Node(Op.MAX, u.low, -u.high, ZERO), Node(Op.MAX, u.high, -u.low))


def _widened(u: Enclosure) -> Enclosure:
    below, above = (abs(end) * _SLACK + _UNDERFLOW for end in u[:2])
    return _finite(u.low - below, u.high + above, u.doubt)


def _finite(low: Node, high: Node, doubt: Node = ZERO) -> Enclosure:
    return Enclosure(low, high, some(doubt, no(lt(high - low, INF))))


def _comparison(op: Operation, u: Enclosure, v: Enclosure) -> Enclosure:
    if op in (Op.GT, Op.GE):
        return _comparison(CONVERSES[op], v, u)
    if op in (Op.LT, Op.LE):
        return Enclosure(Node(op, u.high, v.low), Node(op, u.low, v.high))
    equal = _rising(Op.AND, [_comparison(Op.LE, u, v), _comparison(Op.LE, v, u)])
    return equal if op is Op.EQ else _negation(equal)


def _negation(u: Enclosure) -> Enclosure:
    return Enclosure(no(u.high), no(u.low))


def _choice(condition: Enclosure, then: Enclosure, otherwise: Enclosure) -> Enclosure:
    """An arm that is surely not taken may be anything."""
    surely, maybe, doubt = as_truth(condition)

    def end(op: Operation, first: Node, second: Node) -> Node:
        return Node(Op.IF, surely, first, Node(Op.IF, maybe, Node(op, first, second), second))

    def within(taken: Node, arm: Enclosure) -> Node:
        return ZERO if arm.doubt is ZERO else every(taken, arm.doubt)

    doubt = some(doubt, within(maybe, then), within(no(surely), otherwise))
    return Enclosure(end(Op.MIN, then.low, otherwise.low), end(Op.MAX, then.high, otherwise.high), doubt)

"""Interval arithmetic on a program: what it may give if one of its parts is only known to lie in a range.

It encloses the rounded value, not the ideal one. Rounding keeps order, so the same operation on the ends of
a range, rounded the same way, bounds it exactly. Other functions are good to a few ulps, and are widened.
"""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import CHOICES, COMPARISONS, CONVERSES, LOGIC, TRUTHS, Op
from simdsl.ir.tree import INF, ZERO, Node, Operation, any_of, fold, number

_SLACK, _UNDERFLOW = number(Fraction(1, 2**40)), number(Fraction(1, 2**1000))


class Enclosure(NamedTuple):
    """Unless `doubt` is true, the value is finite and lies from `low` to `high`."""

    low: Node
    high: Node
    doubt: Node = ZERO


def enclose(root: Node, part: Node, low: Node, high: Node) -> Enclosure | None:
    """None if the part passes through a function that neither rises nor falls."""
    varying = {part}

    def step(node: Node, args: list[Enclosure | None]) -> Enclosure | None:
        if node is part:
            return _finite(low, high)
        if varying.isdisjoint(node.args):
            return Enclosure(
                node, node, ZERO if _is_plainly_finite(node) else _not_below(Node(Op.ABS, node), INF)
            )
        varying.add(node)
        known = [arg for arg in args if arg is not None]
        if len(known) < len(args):
            return None
        if node.op in CHOICES:
            return _choice(*known)
        if node.op in COMPARISONS and node.args[1] is INF:
            known[1] = Enclosure(INF, INF)  # The guard against overflow is no cause for doubt.
        result = _apply(node, known)
        return result and result._replace(doubt=any_of(own.doubt for own in (result, *known)))

    return fold(root, step)


def truth(value: Enclosure) -> Enclosure:
    """Whether it surely is true, and whether it may be."""
    if {value.low.op, value.high.op} <= TRUTHS:
        return value
    surely = Node(Op.OR, Node(Op.GT, value.low, ZERO), Node(Op.LT, value.high, ZERO))
    return Enclosure(
        surely, Node(Op.OR, Node(Op.NE, value.low, ZERO), Node(Op.NE, value.high, ZERO)), value.doubt
    )


def _apply(node: Node, args: list[Enclosure]) -> Enclosure | None:
    op, u = node.op, args[0]
    if op in COMPARISONS:
        return _comparison(op, *args)
    if op is Op.NOT:
        return _negation(truth(u))
    if op in (Op.AND, Op.OR, Op.MIN, Op.MAX, Op.SIGN):
        return _rising(op, list(map(truth, args)) if op in LOGIC else args)
    if op is Op.ADD:
        return u if node.args[1:] == (ZERO,) else _finite(*_rising(op, args)[:2])
    if op is Op.NEG:
        return Enclosure(-u.high, -u.low)
    if op is Op.ABS:
        return _size(u)
    if op is Op.MUL:
        return reduce(lambda u, v: _at_corners(Op.MUL, u, v, u.doubt), args)
    if op is Op.DIV:
        return _at_corners(Op.DIV, u, args[1], Node(Op.NOT, truth(args[1]).low))
    if op is Op.POW:
        exponent = node.args[1]
        u = _size(u) if exponent.op is Op.NUMBER and exponent.value % 2 == 0 else u
        return _widened(_at_corners(Op.POW, u, args[1], Node(Op.LT, u.low, ZERO)))
    if op is SQRT:
        return _rising(op, args)._replace(doubt=Node(Op.LT, u.low, ZERO))
    if isinstance(op, Function) and op.slope:
        # A domain has no gaps, so the function is defined between two ends at which it is finite.
        return _widened(Enclosure(*_rising(op, args)[:2][:: op.slope]))
    return None


def _rising(op: Operation, args: list[Enclosure]) -> Enclosure:
    return Enclosure(Node(op, *(arg.low for arg in args)), Node(op, *(arg.high for arg in args)))


def _at_corners(op: Operation, u: Enclosure, v: Enclosure, doubt: Node) -> Enclosure:
    """For an operation that only rises or only falls in each operand, and gives no NaN, unless in doubt."""
    corners = list(dict.fromkeys(Node(op, first, second) for first in u[:2] for second in v[:2]))
    return _finite(_extreme(Op.MIN, corners), _extreme(Op.MAX, corners), doubt)


def _extreme(op: Operation, nodes: list[Node]) -> Node:
    return Node(op, *nodes) if len(nodes) > 1 else nodes[0]


def _size(u: Enclosure) -> Enclosure:
    return Enclosure(Node(Op.MAX, u.low, -u.high, ZERO), Node(Op.MAX, u.high, -u.low))


def _widened(u: Enclosure) -> Enclosure:
    below, above = (Node(Op.ABS, end) * _SLACK + _UNDERFLOW for end in u[:2])
    return _finite(u.low - below, u.high + above, u.doubt)


def _finite(low: Node, high: Node, doubt: Node = ZERO) -> Enclosure:
    return Enclosure(low, high, any_of([doubt, _not_below(high - low, INF)]))


def _not_below(u: Node, v: Node) -> Node:
    return Node(Op.NOT, Node(Op.LT, u, v))


def _is_plainly_finite(node: Node) -> bool:
    return node.op in TRUTHS or (node.op is Op.NUMBER and abs(node.value) < 1e300)


def _comparison(op: Operation, u: Enclosure, v: Enclosure) -> Enclosure:
    if op in (Op.GT, Op.GE):
        return _comparison(CONVERSES[op], v, u)
    if op in (Op.LT, Op.LE):
        return Enclosure(Node(op, u.high, v.low), Node(op, u.low, v.high))
    equal = _rising(Op.AND, [_comparison(Op.LE, u, v), _comparison(Op.LE, v, u)])
    return equal if op is Op.EQ else _negation(equal)


def _negation(u: Enclosure) -> Enclosure:
    return Enclosure(Node(Op.NOT, u.high), Node(Op.NOT, u.low))


def _choice(condition: Enclosure, then: Enclosure, otherwise: Enclosure) -> Enclosure:
    """An arm that is surely not taken may be anything."""
    surely, maybe, doubt = truth(condition)

    def end(op: Operation, first: Node, second: Node) -> Node:
        return Node(Op.IF, surely, first, Node(Op.IF, maybe, Node(op, first, second), second))

    def within(taken: Node, arm: Enclosure) -> Node:
        return ZERO if arm.doubt is ZERO else Node(Op.AND, taken, arm.doubt)

    doubt = any_of([doubt, within(maybe, then), within(Node(Op.NOT, surely), otherwise)])
    return Enclosure(end(Op.MIN, then.low, otherwise.low), end(Op.MAX, then.high, otherwise.high), doubt)

"""Interval arithmetic on a program: what it may give if one of its parts is only known to lie in a range.

It encloses the rounded value, not the ideal one. Rounding keeps order, so the same operation on the ends of
a range, rounded the same way, bounds it exactly. Other functions are good to a few ulps, and are widened.
"""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.tree import COMPARISONS, INF, LOGIC, ZERO, Node, any_of, fold, number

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
                node, node, ZERO if _is_plainly_finite(node) else _not_below(Node("abs", node), INF)
            )
        varying.add(node)
        known = [arg for arg in args if arg is not None]
        if len(known) < len(args):
            return None
        if node.op in ("if", "rare"):
            return _choice(*known)
        if node.op in COMPARISONS and node.args[1] is INF:
            known[1] = Enclosure(INF, INF)  # The guard against overflow is no cause for doubt.
        result = _apply(node, known)
        return result and result._replace(doubt=any_of(own.doubt for own in (result, *known)))

    return fold(root, step)


def truth(value: Enclosure) -> Enclosure:
    """Whether it surely is true, and whether it may be."""
    if {value.low.op, value.high.op} <= COMPARISONS | LOGIC:
        return value
    surely = Node("or", Node("gt", value.low, ZERO), Node("lt", value.high, ZERO))
    return Enclosure(
        surely, Node("or", Node("ne", value.low, ZERO), Node("ne", value.high, ZERO)), value.doubt
    )


def _apply(node: Node, args: list[Enclosure]) -> Enclosure | None:
    op, u = node.op, args[0]
    if op in COMPARISONS:
        return _comparison(op, *args)
    if op == "not":
        return _negation(truth(u))
    if op in ("and", "or", "min", "max", "sign"):
        return _rising(op, list(map(truth, args)) if op in LOGIC else args)
    if op == "add":
        return u if node.args[1:] == (ZERO,) else _finite(*_rising(op, args)[:2])
    if op == "neg":
        return Enclosure(-u.high, -u.low)
    if op == "abs":
        return _size(u)
    if op == "mul":
        return reduce(lambda u, v: _at_corners("mul", u, v, u.doubt), args)
    if op == "div":
        return _at_corners("div", u, args[1], Node("not", truth(args[1]).low))
    if op == "pow":
        exponent = node.args[1]
        u = _size(u) if exponent.op == "number" and exponent.value % 2 == 0 else u
        return _widened(_at_corners("pow", u, args[1], Node("lt", u.low, ZERO)))
    if op == "sqrt":
        return _rising(op, args)._replace(doubt=Node("lt", u.low, ZERO))
    if op in FUNCTIONS and FUNCTIONS[op].slope:
        # A domain has no gaps, so the function is defined between two ends at which it is finite.
        return _widened(Enclosure(*_rising(op, args)[:2][:: FUNCTIONS[op].slope]))
    return None


def _rising(op: str, args: list[Enclosure]) -> Enclosure:
    return Enclosure(Node(op, *(arg.low for arg in args)), Node(op, *(arg.high for arg in args)))


def _at_corners(op: str, u: Enclosure, v: Enclosure, doubt: Node) -> Enclosure:
    """For an operation that only rises or only falls in each operand, and gives no NaN, unless in doubt."""
    corners = list(dict.fromkeys(Node(op, first, second) for first in u[:2] for second in v[:2]))
    return _finite(_extreme("min", corners), _extreme("max", corners), doubt)


def _extreme(op: str, nodes: list[Node]) -> Node:
    return Node(op, *nodes) if len(nodes) > 1 else nodes[0]


def _size(u: Enclosure) -> Enclosure:
    return Enclosure(Node("max", u.low, -u.high, ZERO), Node("max", u.high, -u.low))


def _widened(u: Enclosure) -> Enclosure:
    below, above = (Node("abs", end) * _SLACK + _UNDERFLOW for end in u[:2])
    return _finite(u.low - below, u.high + above, u.doubt)


def _finite(low: Node, high: Node, doubt: Node = ZERO) -> Enclosure:
    return Enclosure(low, high, any_of([doubt, _not_below(high - low, INF)]))


def _not_below(u: Node, v: Node) -> Node:
    return Node("not", Node("lt", u, v))


def _is_plainly_finite(node: Node) -> bool:
    return node.op in COMPARISONS | LOGIC or (node.op == "number" and abs(node.value) < 1e300)


def _comparison(op: str, u: Enclosure, v: Enclosure) -> Enclosure:
    if op in ("gt", "ge"):
        return _comparison("l" + op[1], v, u)
    if op in ("lt", "le"):
        return Enclosure(Node(op, u.high, v.low), Node(op, u.low, v.high))
    equal = _rising("and", [_comparison("le", u, v), _comparison("le", v, u)])
    return equal if op == "eq" else _negation(equal)


def _negation(u: Enclosure) -> Enclosure:
    return Enclosure(Node("not", u.high), Node("not", u.low))


def _choice(condition: Enclosure, then: Enclosure, otherwise: Enclosure) -> Enclosure:
    """An arm that is surely not taken may be anything."""
    surely, maybe, doubt = truth(condition)

    def end(op: str, first: Node, second: Node) -> Node:
        return Node("if", surely, first, Node("if", maybe, Node(op, first, second), second))

    def within(taken: Node, arm: Enclosure) -> Node:
        return ZERO if arm.doubt is ZERO else Node("and", taken, arm.doubt)

    doubt = any_of([doubt, within(maybe, then), within(Node("not", surely), otherwise)])
    return Enclosure(end("min", then.low, otherwise.low), end("max", then.high, otherwise.high), doubt)

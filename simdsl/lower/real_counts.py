"""A program over a, b, c and d as one over x and y, with the counts written as sums."""

from collections import Counter
from fractions import Fraction

from simdsl.ir.logic import joined, le
from simdsl.ir.ops import Op
from simdsl.ir.tree import (
    DIST,
    DOT,
    ZERO,
    A,
    B,
    C,
    D,
    N,
    Node,
    X,
    Y,
    fold,
    number,
    substitute,
    swapped,
)
from simdsl.limits.symmetry import mirrors
from simdsl.views.parts import Part

# d is what is left of n, so below this share of n it is only rounding.
_NOISE = number(Fraction(1, 2**40))

_Linear = dict[Node, Fraction] | None


def from_vectors(program: Node, part: Part) -> Node:
    """The counts are the quadratic ones if the part says so, and else fuzzy, which on 0/1 is plain."""
    quadratic = part.has("quadratic")
    both, total = (
        (DOT, Node(Op.SUM, X * X)) if quadratic else (Node(Op.SUM, Node(Op.MIN, X, Y)), Node(Op.SUM, X))
    )
    in_x, in_y = total, swapped(total)
    rest = N - (in_x + in_y - both)
    if mirrors(part.tree):
        # The same operations in the same order, whichever object comes first.
        in_x, in_y = Node(Op.MIN, in_x, in_y), Node(Op.MAX, in_x, in_y)
    sums = {A: both, B: in_x - both, C: in_y - both}
    sums[D] = Node(Op.IF, le(abs(rest), N * _NOISE), ZERO, rest)
    if quadratic:
        sums |= _without_cancelling(program, in_x, in_y)
    return substitute(program, sums)


def _without_cancelling(program: Node, in_x: Node, in_y: Node) -> dict[Node, Node]:
    """Quadratic counts have signs, so their sums would cancel. b + c is taken as the squared distance."""
    forms: dict[Node, Node] = {}

    def step(node: Node, args: list[_Linear]) -> _Linear:
        linear = _linear(node, args)
        if linear and node.op is Op.ADD:
            a, b, c = (linear.get(count, Fraction()) for count in (A, B, C))
            shares = {DIST.args[0]: b} if a == 0 and b == c else {DOT: a - b - c, in_x: b, in_y: c}
            terms = [total if k == 1 else number(k) * total for total, k in shares.items() if k]
            forms[node] = joined(Op.ADD, terms, ZERO)
        return linear

    fold(program, step)
    return forms


def _linear(node: Node, args: list[_Linear]) -> _Linear:
    """The coefficients of a, b and c, if the node is a sum of multiples of them."""
    if node in (A, B, C):
        return {node: Fraction(1)}
    if node.op is Op.ADD and None not in args:
        total: Counter[Node] = Counter()
        for arg in args:
            total.update(arg)
        return dict(total)  # type: ignore[arg-type]
    is_multiple = node.op is Op.MUL and len(args) == 2 and node.args[0].op is Op.NUMBER
    if (node.op is Op.NEG or is_multiple) and (last := args[-1]):
        return {count: k * (node.args[0].value if is_multiple else -1) for count, k in last.items()}
    return None

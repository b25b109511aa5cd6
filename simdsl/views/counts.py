"""A program over a, b, c and d as one over x and y, with the counts written as sums."""

from collections import Counter
from fractions import Fraction

from simdsl.language.tree import (
    DIST,
    DOT,
    INF,
    NAN,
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
from simdsl.language.views import REAL_COUNTS
from simdsl.symbolic.symmetry import is_symmetric
from simdsl.views.parts import Part

# d is what is left of n, so below this share of n it is only rounding.
_NOISE = number(Fraction(1, 2**40))
# Room for the constants of a program, and for counts far smaller than a row's total.
_ABOVE, _BELOW = number(2**200), number(Fraction(1, 2**270))

_Linear = dict[Node, Fraction] | None


def from_vectors(program: Node, part: Part) -> Node:
    """On 0/1 data the fuzzy counts are the plain ones, so those need no sums of their own."""
    quadratic = part.has("quadratic")
    both, total = (DOT, Node("sum", X * X)) if quadratic else (Node("sum", Node("min", X, Y)), Node("sum", X))
    in_x, in_y = total, swapped(total)
    rest = N - (in_x + in_y - both)
    if is_symmetric(part.tree):
        # The same operations in the same order, whichever object comes first.
        in_x, in_y = Node("min", in_x, in_y), Node("max", in_x, in_y)
    sums = {A: both, B: in_x - both, C: in_y - both}
    sums[D] = Node("if", Node("le", Node("abs", rest), N * _NOISE), ZERO, rest)
    if quadratic:
        sums |= _without_cancelling(program, in_x, in_y)
    result = substitute(program, sums)
    if not part.has("weighted", *REAL_COUNTS):
        return result
    size = Node("maximum", Node("abs", X)) if quadratic else total
    extreme = _leaves_range(size, fold(program, _count_degree) * (2 if quadratic else 1))
    return Node("rare", Node("or", extreme, swapped(extreme)), NAN, result)


def _leaves_range(size: Node, power: int) -> Node:
    """Whether products of such counts could overflow or underflow.

    The NaN that follows sends a pair to arithmetic of unlimited range, in which this is never true.
    """
    product = size ** max(power, 1)
    vanishes = Node("and", Node("gt", size, ZERO), Node("eq", product * _BELOW, ZERO))
    return Node("or", Node("eq", product * _ABOVE, INF), vanishes)


def _count_degree(node: Node, args: list[int]) -> int:
    """About the most counts that are multiplied together."""
    if node.op == "mul":
        return sum(args)
    if node.op == "pow" and node.args[1].op == "number":
        return args[0] * min(32, max(1, int(abs(node.args[1].value))))
    return max(args, default=int(node in (A, B, C, D)))


def _without_cancelling(program: Node, in_x: Node, in_y: Node) -> dict[Node, Node]:
    """Quadratic counts have signs. Their sums are taken from the vectors: b + c is the squared distance."""
    forms: dict[Node, Node] = {}

    def step(node: Node, args: list[_Linear]) -> _Linear:
        linear = _linear(node, args)
        if linear and node.op == "add":
            a, b, c = (linear.get(count, Fraction()) for count in (A, B, C))
            shares = {DIST.args[0]: b} if a == 0 and b == c else {DOT: a - b - c, in_x: b, in_y: c}
            terms = [total if k == 1 else number(k) * total for total, k in shares.items() if k]
            forms[node] = Node("add", *terms) if len(terms) > 1 else terms[0] if terms else ZERO
        return linear

    fold(program, step)
    return forms


def _linear(node: Node, args: list[_Linear]) -> _Linear:
    """The coefficients of a, b and c, if the node is a sum of multiples of them."""
    if node in (A, B, C):
        return {node: Fraction(1)}
    if node.op == "add" and None not in args:
        total: Counter[Node] = Counter()
        for arg in args:
            total.update(arg)
        return dict(total)  # type: ignore[arg-type]
    is_multiple = node.op == "mul" and len(args) == 2 and node.args[0].op == "number"
    if (node.op == "neg" or is_multiple) and (last := args[-1]):
        return {count: k * (node.args[0].value if is_multiple else -1) for count, k in last.items()}
    return None

"""Guards against rounding: arguments pushed out of a domain, identical objects, and NaN that could vanish."""

from fractions import Fraction
from functools import reduce
from math import inf, isfinite

import sympy

from simdsl.ir import functions
from simdsl.ir.facts import NONNEGATIVE, NONZERO, Facts, whole_exponent
from simdsl.ir.functions import Function, Tail
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import eq, gt, le, lt, ne, outer_reductions
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.symbols import IDENTICAL, NAN, ONE, ZERO, A, B, C, D, N, uses_counts, uses_vectors
from simdsl.ir.sympy_form import Expr, is_small, to_sympy
from simdsl.ir.tree import Node, fold, number, substitute, walk
from simdsl.limits.diagonal import Diagonal

_TOLERANCE = number(Fraction(1, 10**13))
_ROUNDING_NOISE = number(Fraction(1, 10**6))
_DEEPEST_FOR_ALGEBRA = 32
_MOST_GAIN = number(2**40)
"""It keeps a call's error below its size. Else a huge argument would excuse any value as rounding."""


def clamp_arguments(tree: Node, facts: Facts, *, whole: bool = True) -> Node:
    """An argument that only rounding has put outside its function's domain moves to the edge.

    `whole` says that the variables other than x and y are whole numbers.
    """

    def step(node: Node, args: list[Node]) -> Node:
        low, high = _domain(node)
        if (low > -inf or high < inf) and _may_cancel(node.args[0], whole):
            u, slack = args[0], _TOLERANCE * simplify(_Magnitude()(node.args[0]), facts)
            if high < inf:
                edge = number(Fraction(high))
                args[0] = Node(Op.RARE, gt(u, edge), Node(Op.IF, lt(u, edge + slack), edge, u), u)
            if low > 0 or (low > -inf and not facts(node.args[0]).signs <= NONNEGATIVE):
                edge = number(Fraction(low))
                args[0] = Node(Op.RARE, lt(u, edge), Node(Op.IF, gt(u, edge - slack), edge, u), args[0])
        return node.with_args(*args)

    return fold(tree, step)


def _domain(node: Node) -> tuple[float, float]:
    """The values that the operation allows its first operand."""
    if node.op is Op.POW and whole_exponent(node) is None:
        return 0, inf
    return node.op.domain if isinstance(node.op, Function) else (-inf, inf)


def _may_cancel(tree: Node, whole: bool) -> bool:
    """Rounding cannot carry integer arithmetic, or a single step from the data, across an edge."""
    inner = [node for node in walk(tree) if node.args]
    integral = (Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.MIN, Op.MAX)
    is_whole = whole and not tree.reads & {"x", "y"} and all(node.op in integral for node in inner)
    return not is_whole and sum(node.op not in (Op.NEG, Op.ABS) for node in inner) > 1


class _Magnitude(Arithmetic[Node]):
    """Running error analysis: a tree that the rounding error is proportional to, however much cancels."""

    def apply(self, node: Node, args: list[Node]) -> Node:
        match node.op:
            case Op.ADD | Op.MUL | Op.SUM | Op.CUMSUM | functions.SQRT:
                return Node(node.op, *args)
            case Op.NEG | Op.ABS:
                return args[0]
            case Op.MIN | Op.MAX | Op.MAXIMUM | Op.MINIMUM:
                pairs = zip(node.args, args, strict=True)
                chosen = (Node(Op.IF, eq(arg, node), size, ZERO) for arg, size in pairs)
                return Node(Op.MAXIMUM if node.op in REDUCTIONS else Op.MAX, *chosen)
            case Op.IF | Op.RARE:
                return Node(Op.IF, node.args[0], *args[1:])
            case Op.DIV:
                return args[0] / abs(node.args[1])
            case Op.POW if node.args[1].op is Op.NUMBER and node.args[1].value > 0:
                return args[0] ** node.args[1]
            case functions.EXP:
                return abs(node) * (ONE + Node(Op.MIN, args[0], _MOST_GAIN))
            case Function():
                return abs(node) + _times_slope(args[0], node)
        return abs(node)


def _times_slope(size: Node, call: Node) -> Node:
    """First-order error propagation: `size` times an estimate of |f'|, from the row's poles or tails."""
    row, u = call.function, call.args[0]
    if row.poles:
        return reduce(Node.__add__, (size / abs(u - number(Fraction(p)) if p else u) for p in row.poles))

    def along(tail: Tail | None) -> Node:
        if tail and isfinite(tail.limit):
            return size / (ONE + u**2)
        if tail and tail.pace == "logarithmic":
            return size / (ONE + abs(u))
        gain = Node(Op.MIN, size, _MOST_GAIN)
        return gain * (ONE + abs(call)) if tail and tail.pace == "exponential" else gain

    left, right = map(along, row.tails)
    return left if left is right else Node(Op.IF, lt(u, ZERO), left, right)


def pass_nan_on(tree: Node, facts: Facts) -> Node:
    """Hardware and C give a number for min(NaN, 1), NaN^0 and 1^NaN. An undefined part must not vanish so."""

    def step(node: Node, args: list[Node]) -> Node:
        result = node.with_args(*args)
        if node.op not in (Op.MIN, Op.MAX, Op.MAXIMUM, Op.MINIMUM, Op.SIGN, Op.POW):
            return result
        if node.op is Op.POW and not node.args[1].reads and facts(node.args[1]).signs <= NONZERO:
            return result
        failures = [
            ne(new, new) for old, new in zip(node.args, args, strict=True) if facts(old).may_be_undefined
        ]
        if failures and node.op in REDUCTIONS:
            failures = [Node(Op.SUM, failures[0])]
        return build(Op.IF, build(Op.OR, ZERO, *failures, facts=facts), NAN, result, facts=facts)

    return fold(tree, step)


def exact_on_identical(tree: Node, program: Node, *, counts: bool, whole: bool = True) -> Node:
    """Where algebra shows one value for all identical pairs, rounding does not move it."""
    if (uses_counts(tree) and uses_vectors(tree)) or tree.depth > _DEEPEST_FOR_ALGEBRA:
        return program
    if uses_vectors(tree):
        diagonal = Diagonal()
        if all(diagonal(node) == 0 for node in outer_reductions(tree)):
            return program
        value = diagonal(tree)
    elif not whole or any(isinstance(node.op, Function) or node.op is Op.POW for node in walk(tree)):
        identical = substitute(tree, {B: ZERO, C: ZERO, N: A + D})
        value = to_sympy(identical, lambda name: sympy.Symbol(name, positive=True))
    else:
        return program
    if (constant := _as_number(value)) is None:
        return program
    near = le(abs(program - constant), _ROUNDING_NOISE)
    condition = eq(B + C, ZERO) if counts else IDENTICAL
    return Node(Op.RARE, condition, Node(Op.IF, near, constant, program), program)


def _as_number(value: Expr) -> Node | None:
    if not value.is_Rational and is_small(value):
        value = sympy.expand(value)
    return number(Fraction(value.p, value.q)) if value.is_Rational and abs(value) < 1e300 else None

"""Derivatives of plain terms, and the mean value theorem.

A derivative is taken from the right, so that abs, min and max have one. The theorem holds for those too.
"""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.ir.function_trees import TREES, domain_ends
from simdsl.ir.functions import ATAN, COS, LOG, Function
from simdsl.ir.logic import eq, every, finite, gt, implies, joined, le, lt, ne, no, some
from simdsl.ir.ops import CHOICES, TRUTHS, Op
from simdsl.ir.symbols import NAN, ONE, ZERO
from simdsl.ir.tree import Node, fold, number, substitute, walk

_FINITE = (Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.PI, Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.MIN, Op.MAX)


class Germ(NamedTuple):
    """A term as a function of one letter."""

    slope: Node
    continuous: Node
    """Throughout an interval where this holds, the term is finite and continuous."""
    smooth: Node
    """Where this holds too, `slope` is its derivative."""


def germ(tree: Node, letter: Node) -> Germ:
    def step(node: Node, inner: list[Germ | None]) -> Germ | None:
        if not any(inner):
            return Germ(ONE, ONE, ONE) if node is letter else None
        parts = [part or _constant(arg) for part, arg in zip(inner, node.args, strict=True)]
        if node.op in CHOICES and node.args[0].op in TRUTHS and not inner[0]:
            test, (slopes, *claims) = node.args[0], zip(*parts[1:], strict=True)
            either = (every(implies(test, u), implies(no(test), v)) for u, v in claims)
            return Germ(Node(Op.IF, test, *slopes), *either)
        slopes, continuous, smooth = zip(*parts, strict=True)
        last = _chain_rule(node, slopes)
        return Germ(last.slope, every(*continuous, last.continuous), every(*smooth, last.smooth))

    return fold(tree, step) or _constant(tree)


def derivative(tree: Node, letter: Node) -> Node:
    return germ(tree, letter).slope


def _constant(tree: Node) -> Germ:
    return Germ(ZERO, ONE if all(node.op in _FINITE for node in walk(tree)) else finite(tree), ONE)


def _chain_rule(node: Node, slopes: tuple[Node, ...]) -> Germ:
    args, u, v, du, dv = node.args, node.args[0], node.args[-1], slopes[0], slopes[-1]
    match node.op:
        case Op.ADD:
            return Germ(_sum(*slopes), ONE, ONE)
        case Op.NEG:
            return Germ(-du, ONE, ONE)
        case Op.MUL:
            terms = (_product(*args[:i], slope, *args[i + 1 :]) for i, slope in enumerate(slopes))
            return Germ(_sum(*terms), ONE, ONE)
        case Op.DIV:
            return Germ(du / v if dv is ZERO else (_product(du, v) - _product(u, dv)) / v**2, ne(v, 0), ONE)
        case Op.ABS:
            return Germ(_larger((u, du), (-u, -du))[1], ONE, ONE)
        case Op.MAX:
            return Germ(reduce(_larger, zip(args, slopes, strict=True))[1], ONE, ONE)
        case Op.MIN:
            return Germ(-reduce(_larger, ((-w, -d) for w, d in zip(args, slopes, strict=True)))[1], ONE, ONE)
        case Op.POW if v.op is Op.NUMBER and v.value.denominator == 1:
            return Germ(_product(v, u ** number(v.value - 1), du), ONE if v.value > 0 else ne(u, 0), ONE)
        case Op.POW:
            rate = _sum(_product(dv, Node(LOG, u)), ZERO if du is ZERO else _product(v, du) / u)
            return Germ(node * rate, some(gt(u, 0), every(le(0, u), gt(v, 0))), gt(u, 0))
        case Function() as row if row.derivative:
            ends = [((end, u)[::side], is_pole) for end, side, is_pole in domain_ends(row)]
            within = every(*((lt if is_pole else le)(*pair) for pair, is_pole in ends))
            no_pole = ne(row.inner_poles(TREES, u), 0) if row.inner_poles else ONE
            inside = every(*(lt(*pair) for pair, _ in ends))
            return Germ(_product(row.derivative(TREES, u), du), every(within, no_pole), inside)
    return Germ(NAN, ZERO, ZERO)


def _larger(first: tuple[Node, Node], second: tuple[Node, Node]) -> tuple[Node, Node]:
    """Of two values, each with its slope."""
    (u, du), (v, dv) = first, second
    return Node(Op.MAX, u, v), Node(Op.IF, gt(u, v), du, Node(Op.IF, gt(v, u), dv, Node(Op.MAX, du, dv)))


def _sum(*terms: Node) -> Node:
    return joined(Op.ADD, [u for u in terms if u is not ZERO], ZERO)


def _product(*factors: Node) -> Node:
    return ZERO if ZERO in factors else joined(Op.MUL, [u for u in factors if u is not ONE], ONE)


@rule("holds")
def mean_value(goal: Goal, function: Node, letter: Node, low: Node, high: Node, strict: bool) -> Premises:
    """By the sign of its derivative, {function} does not fall as {letter} goes from {low} to {high}.

    The mean value theorem: a function that is continuous on a closed interval, and whose derivative from the
    right is never negative inside it, does not fall there. If that derivative is positive, it rises.
    """
    goal.require_new(letter, low, high)
    slope, continuous, smooth = germ(function, letter)
    require(continuous is not ZERO, "The function has a part that is not known to be continuous.")
    below = lt if strict else le
    ends = every(_constant(low).continuous, _constant(high).continuous, below(low, high))
    return [
        replace(goal, terms=(ends,)),
        replace(goal, terms=(continuous,)).assuming(le(low, letter), le(letter, high)),
        replace(goal, terms=(every(smooth, below(0, slope)),)).assuming(lt(low, letter), lt(letter, high)),
        goal.assuming(below(*(substitute(function, {letter: end}) for end in (low, high)))),
    ]


@rule("holds")
def double_angle(goal: Goal, tangent: Node) -> Premises:
    """The cosine of twice the angle with the tangent {tangent} is rational in that.

    For every real u, cos(2*atan(u)) = (1 - u^2)/(1 + u^2).
    """
    cosine = eq(Node(COS, 2 * Node(ATAN, tangent)), (1 - tangent**2) / (1 + tangent**2))
    return [goal.assuming(implies(finite(tangent), cosine))]

"""Derivatives of resolved trees in the counts."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations

import sympy

from simdsl.ir.function_trees import domain_ends
from simdsl.ir.functions import LOG, Function
from simdsl.ir.logic import every, ge, le, ne
from simdsl.ir.ops import COMPARISONS, LOGIC, TRUTHS, Op
from simdsl.ir.symbols import NAN, ZERO
from simdsl.ir.sympy_form import FORMS, NoValue, from_sympy
from simdsl.ir.tree import Node, fold, number, substitute, variable, walk

_ARGUMENT = variable("u")


def derivative(tree: Node, direction: Mapping[Node, int]) -> Node:
    """The directional derivative, by the chain rule. At a kink it is that of one side, and at a cusp 0."""

    def step(node: Node, slopes: list[Node]) -> Node:
        if node in direction:
            return number(direction[node])
        if all(slope is ZERO for slope in slopes) or node.op in TRUTHS | {Op.SIGN}:
            return ZERO
        return _chain(node, slopes)

    return fold(tree, step)


def _chain(node: Node, slopes: list[Node]) -> Node:
    args, first = node.args, node.args[0]
    match node.op:
        case Op.ADD | Op.NEG:
            return Node(node.op, *slopes)
        case Op.MUL:
            moving = (i for i, slope in enumerate(slopes) if slope is not ZERO)
            return Node(Op.ADD, *(Node(Op.MUL, *args[:i], slopes[i], *args[i + 1 :]) for i in moving))
        case Op.DIV:
            return (slopes[0] - node * slopes[1]) / args[1]
        case Op.IF | Op.RARE:
            return Node(Op.IF, first, *slopes[1:])
        case Op.ABS:
            return Node(Op.IF, ge(first, 0), slopes[0], -slopes[0])
        case Op.MIN | Op.MAX:
            result = slopes[-1]
            for arg, slope in zip(args[:-1], slopes, strict=False):
                result = Node(Op.IF, (le if node.op is Op.MIN else ge)(arg, node), slope, result)
            return result
        case Op.POW if slopes[1] is ZERO:
            inner = args[1] * first ** (args[1] - 1) * slopes[0]
        case Op.POW:
            inner = node * (slopes[1] * Node(LOG, first) + args[1] * slopes[0] / first)
        case _:
            inner = substitute(_function_slope(node.function), {_ARGUMENT: first}) * slopes[0]
    return Node(Op.IF, every(*(ne(edge, 0) for edge in _edges(node))), inner, ZERO)


@cache
def _function_slope(row: Function) -> Node:
    """It is nan, of which nothing can be proved, if the language cannot write it."""
    u = sympy.Symbol("u")
    try:
        return from_sympy(row.apply(FORMS, u).diff(u), {u: _ARGUMENT})
    except NoValue:
        return NAN


def _edges(node: Node) -> list[Node]:
    """What is 0 at the ends of a function's domain."""
    if node.op is Op.POW:
        exponent = node.args[1]
        is_smooth = exponent.op is Op.NUMBER and exponent.value.denominator == 1 and exponent.value > 0
        return [] if is_smooth else [node.args[0]]
    return [node.args[0] - end for end, _, _ in domain_ends(node.function)]


def kinks(tree: Node) -> Iterator[Node]:
    """Where these are finite and not 0, and the tree has a finite value, it is smooth."""
    for node in (node for node in walk(tree) if node.reads):
        if node.op in COMPARISONS | {Op.MIN, Op.MAX}:
            yield from (u - v for u, v in combinations(node.args, 2) if u is not v)
        elif node.op in LOGIC | {Op.IF, Op.RARE}:
            tests = node.args if node.op in LOGIC else node.args[:1]
            yield from (test for test in tests if test.reads and test.op not in TRUTHS)
        elif node.op in (Op.ABS, Op.SIGN, Op.DIV):
            yield node.args[-1]
        elif node.op is Op.POW or isinstance(node.op, Function):
            yield from _edges(node)

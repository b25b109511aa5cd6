"""Derivatives of resolved trees in the counts."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import isfinite

import sympy

from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.sympy_form import from_sympy
from simdsl.ir.tree import COMPARISONS, LOGIC, ONE, ZERO, Node, fold, number, substitute, variable, walk

_ARGUMENT = variable("u")


def derivative(tree: Node, direction: Mapping[Node, int]) -> Node:
    """Its rate of change as the variables move so. At a kink it is that of one side, and at a cusp 0."""

    def step(node: Node, slopes: list[Node]) -> Node:
        if node in direction:
            return number(direction[node])
        if all(slope is ZERO for slope in slopes) or node.op in COMPARISONS | LOGIC | {"sign"}:
            return ZERO
        return _chain(node, slopes)

    return fold(tree, step)


def _chain(node: Node, slopes: list[Node]) -> Node:
    args, first = node.args, node.args[0]
    match node.op:
        case "add" | "neg":
            return Node(node.op, *slopes)
        case "mul":
            moving = (i for i, slope in enumerate(slopes) if slope is not ZERO)
            return Node("add", *(Node("mul", *args[:i], slopes[i], *args[i + 1 :]) for i in moving))
        case "div":
            return (slopes[0] - node * slopes[1]) / args[1]
        case "if" | "rare":
            return Node("if", first, *slopes[1:])
        case "abs":
            return Node("if", Node("ge", first, ZERO), slopes[0], -slopes[0])
        case "min" | "max":
            result = slopes[-1]
            for arg, slope in zip(args[:-1], slopes, strict=False):
                result = Node("if", Node("le" if node.op == "min" else "ge", arg, node), slope, result)
            return result
        case "pow" if slopes[1] is ZERO:
            inner = args[1] * first ** (args[1] - 1) * slopes[0]
        case "pow":
            inner = node * (slopes[1] * Node("log", first) + args[1] * slopes[0] / first)
        case _:
            inner = substitute(_function_slope(node.op), {_ARGUMENT: first}) * slopes[0]
    return Node("if", Node("and", ONE, *(Node("ne", edge, ZERO) for edge in _edges(node))), inner, ZERO)


@cache
def _function_slope(name: str) -> Node:
    u = sympy.Symbol("u")
    return from_sympy(FUNCTIONS[name].exact(sympy, u).diff(u), {u: _ARGUMENT})


def _edges(node: Node) -> list[Node]:
    """What is 0 at the ends of a function's domain."""
    if node.op == "pow":
        exponent = node.args[1]
        is_smooth = exponent.op == "number" and exponent.value.denominator == 1 and exponent.value > 0
        return [] if is_smooth else [node.args[0]]
    return [node.args[0] - number(Fraction(end)) for end in FUNCTIONS[node.op].domain if isfinite(end)]


def kinks(tree: Node) -> Iterator[Node]:
    """Where these are finite and not 0, and the tree has a finite value, it is smooth."""
    for node in (node for node in walk(tree) if node.reads):
        if node.op in COMPARISONS | {"min", "max"}:
            yield from (u - v for u, v in combinations(node.args, 2) if u is not v)
        elif node.op in LOGIC | {"if", "rare"}:
            tests = node.args if node.op in LOGIC else node.args[:1]
            yield from (test for test in tests if test.reads and test.op not in COMPARISONS | LOGIC)
        elif node.op in ("abs", "sign", "div"):
            yield node.args[-1]
        elif node.op == "pow" or node.op in FUNCTIONS:
            yield from _edges(node)

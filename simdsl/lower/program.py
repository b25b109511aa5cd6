"""The stages from a formula's tree to a program: a tree that engines evaluate as plain float64."""

from fractions import Fraction
from functools import lru_cache

import sympy

from simdsl.ir.facts import ANY, POSITIVE, Facts
from simdsl.ir.functions import Function
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.sympy_form import Expr, is_small, to_sympy
from simdsl.ir.tree import (
    IDENTICAL,
    ZERO,
    A,
    B,
    C,
    D,
    N,
    Node,
    number,
    substitute,
    uses_counts,
    uses_vectors,
    walk,
)
from simdsl.limits.counting import on_counts
from simdsl.limits.diagonal import Diagonal
from simdsl.limits.resolution import AHEAD, resolve, resolve_plainly
from simdsl.limits.symmetry import mirrors
from simdsl.lower.cancellation import avoid_cancellation
from simdsl.lower.norms import make_safe
from simdsl.lower.one_fraction import as_one_fraction
from simdsl.lower.rounding import clamp_arguments, pass_nan_on

_ROUNDING_NOISE = number(Fraction(1, 10**6))
_DEEPEST_FOR_ALGEBRA = 32


def to_program(tree: Node, *, counts: bool, effort: int = AHEAD) -> Node:
    """With `counts`, a program over a, b, c, d and n; else over x and y. NaN stands for undefined."""
    return _program(tree, counts, effort)


@lru_cache(maxsize=512)
def _program(tree: Node, counts: bool, effort: int) -> Node:
    make_room_for(2 * tree.depth)
    facts = Facts()
    program = resolve_plainly(tree, effort)
    if counts and uses_vectors(tree) and not uses_counts(tree):
        program = on_counts(program, facts)
    rounded_once = False
    if counts:
        program, rounded_once = as_one_fraction(program, facts)
    else:
        program = make_safe(avoid_cancellation(program))
    if not rounded_once:
        program = _exact_on_identical(tree, clamp_arguments(program, facts), counts)
    program = pass_nan_on(program, facts)
    if counts and not rounded_once and not _is_mixed(tree) and mirrors(tree):
        # The same operations in the same order, whichever object comes first.
        program = substitute(program, {B: Node(Op.MIN, B, C), C: Node(Op.MAX, B, C)})
    return program if program.op in (Op.NUMBER, Op.VARIABLE) else program + ZERO  # -0.0 + 0 is 0.0.


@lru_cache(maxsize=512)
def to_real_program(tree: Node, *, signed: bool, effort: int = AHEAD) -> Node:
    """A program over counts that need not be whole numbers, and with `signed` may be negative."""
    make_room_for(2 * tree.depth)
    facts = Facts(dict.fromkeys((A, B, C, D), ANY) | {Node(Op.ADD, A, B, C, D): POSITIVE} if signed else {})
    program, _ = as_one_fraction(resolve(tree, facts, counts=True, effort=effort), facts)
    program = _exact_on_identical(tree, clamp_arguments(program, facts, whole=False), True, whole=False)
    return pass_nan_on(program, facts) + ZERO


def _is_mixed(tree: Node) -> bool:
    return uses_counts(tree) and uses_vectors(tree)


def _exact_on_identical(tree: Node, program: Node, counts: bool, whole: bool = True) -> Node:
    """Where algebra shows one value for all identical pairs, rounding does not move it."""
    if _is_mixed(tree) or tree.depth > _DEEPEST_FOR_ALGEBRA:
        return program
    if uses_vectors(tree):
        diagonal = Diagonal()
        outermost = (node for node in walk(tree, lambda node: node.op in REDUCTIONS) if node.op in REDUCTIONS)
        if all(diagonal(node) == 0 for node in outermost):
            return program
        value = diagonal(tree)
    elif not whole or any(isinstance(node.op, Function) or node.op is Op.POW for node in walk(tree)):
        identical = substitute(tree, {B: ZERO, C: ZERO, N: A + D})
        value = to_sympy(identical, lambda name: sympy.Symbol(name, positive=True))
    else:
        return program
    if (constant := _as_number(value)) is None:
        return program
    near = Node(Op.LE, Node(Op.ABS, program - constant), _ROUNDING_NOISE)
    condition = Node(Op.EQ, B + C, ZERO) if counts else IDENTICAL
    return Node(Op.RARE, condition, Node(Op.IF, near, constant, program), program)


def _as_number(value: Expr) -> Node | None:
    if not value.is_Rational and is_small(value):
        value = sympy.expand(value)
    return number(Fraction(value.p, value.q)) if value.is_Rational and abs(value) < 1e300 else None

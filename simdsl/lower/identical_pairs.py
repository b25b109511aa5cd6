"""Makes a program exact on identical objects, so that a self-similarity of 1 is not 0.9999999999999999."""

from fractions import Fraction

import sympy

from simdsl.ir.functions import Function
from simdsl.ir.logic import eq, le
from simdsl.ir.ops import REDUCTIONS, Op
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
from simdsl.limits.diagonal import Diagonal

_ROUNDING_NOISE = number(Fraction(1, 10**6))
_DEEPEST_FOR_ALGEBRA = 32


def exact_on_identical(tree: Node, program: Node, *, counts: bool, whole: bool = True) -> Node:
    """Where algebra shows one value for all identical pairs, rounding does not move it."""
    if (uses_counts(tree) and uses_vectors(tree)) or tree.depth > _DEEPEST_FOR_ALGEBRA:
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
    near = le(abs(program - constant), _ROUNDING_NOISE)
    condition = eq(B + C, ZERO) if counts else IDENTICAL
    return Node(Op.RARE, condition, Node(Op.IF, near, constant, program), program)


def _as_number(value: Expr) -> Node | None:
    if not value.is_Rational and is_small(value):
        value = sympy.expand(value)
    return number(Fraction(value.p, value.q)) if value.is_Rational and abs(value) < 1e300 else None

"""A binary formula's partial derivatives, and what they show."""

from collections.abc import Mapping

import sympy
from sympy import S

from simdsl.analysis.calculus.general_position import symbols
from simdsl.analysis.calculus.sweep import factored, freeze
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import outside_reductions
from simdsl.ir.ops import JUMPS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.sympy_form import Expr, form_of, is_small
from simdsl.ir.tree import N, Node, X, substitute, uses_vectors
from simdsl.limits.diagonal import degree


def inside(tree: Node, setting: Setting) -> Node:
    """The formula on tables without a zero count."""
    facts = setting.facts.given(dict.fromkeys(CELLS, POSITIVE))
    on_tables = setting.resolved(tree) if uses_vectors(tree) else tree
    return simplify(substitute(on_tables, {N: Node(Op.ADD, *CELLS)}), facts)


def gradient(tree: Node, setting: Setting) -> dict[Node, Expr]:
    leaves = symbols(setting)
    form = form_of(tree, leaves)
    return {count: form.diff(leaves(count)) for count in CELLS}


def neat(expr: Expr) -> Expr:
    if expr.is_Atom or not is_small(expr) or expr.has(sympy.Piecewise):
        return expr
    frozen, meanings = freeze(expr, S.Zero)
    forms = (sympy.factor(frozen), sympy.cancel(frozen), frozen)
    return min((form.xreplace(meanings) for form in forms), key=sympy.count_ops)


def vanishes(expr: Expr) -> bool:
    is_factorable = not (expr.is_Atom or expr.has(sympy.Piecewise))
    return bool((factored(expr, S.Zero) if is_factorable else expr) == 0)


def has_jumps(tree: Node) -> bool:
    return any(node.op in JUMPS for node in outside_reductions(tree))


def ignores_scale(tree: Node, slopes: Mapping[Node, Expr], setting: Setting) -> bool:
    """By its degree, or for a continuous formula by Euler's identity."""
    if degree(substitute(tree, dict.fromkeys(CELLS, X))) == 0:
        return True
    leaves = symbols(setting)
    return not has_jumps(tree) and vanishes(sum(leaves(count) * slope for count, slope in slopes.items()))

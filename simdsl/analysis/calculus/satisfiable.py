"""Whether SymPy conditions can hold together.

The solver is told only true things of functions, so "no" is always right. "Yes" is given only for conditions
that are algebraic, of which nothing was left out.
"""

from collections.abc import Iterable
from functools import lru_cache

import sympy

from simdsl.ir.facts import ANY, Facts
from simdsl.ir.logic import differ, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import Expr, from_sympy, row_of
from simdsl.ir.tree import Node
from simdsl.proofs.smt.solver import solve

_RELATIONS = {"<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE, "==": Op.EQ}


def satisfiable(claims: Iterable[Expr], given: Iterable[Expr] = ()) -> bool | None:
    """None if it is not clear. `given` is taken to be possible, so its unrelated parts are left out."""
    chosen, others = set(map(sympy.S, claims)), set(given)
    while linked := {claim for claim in others if any(_overlap(claim, other) for other in chosen)}:
        chosen, others = chosen | linked, others - linked
    return False if sympy.false in chosen else _solve(frozenset(chosen - {sympy.true}))


def _overlap(first: Expr, second: Expr) -> bool:
    return not first.free_symbols.isdisjoint(second.free_symbols)


@lru_cache(maxsize=20_000)
def _solve(claims: frozenset[Expr]) -> bool | None:
    leaves: dict[Expr, Node] = {}

    def name_leaves(part: Expr) -> None:
        if part.is_Add or part.is_Mul or part.is_Pow or part.func is sympy.Abs or row_of(part):
            for arg in part.args:
                name_leaves(arg)
        elif not (part.is_Rational or part in (sympy.pi, sympy.E, sympy.oo, -sympy.oo)):
            leaves.setdefault(part, unknown_number(str(len(leaves))))

    def tree(claim: Expr) -> Node:
        if not claim.is_Relational:
            return Node(Op(type(claim).__name__.lower()), *map(tree, claim.args))
        name_leaves(claim.lhs)
        name_leaves(claim.rhs)
        sides = (from_sympy(side, leaves) for side in claim.args)
        return differ(*sides) if claim.rel_op == "!=" else Node(_RELATIONS[claim.rel_op], *sides)

    trees = list(map(tree, sorted(claims, key=sympy.default_sort_key)))
    answer = solve(trees, Facts({node: _signs(part) for part, node in leaves.items()}, overflow=False))
    if answer.model is None:
        return False if answer.is_impossible else None
    return answer.model.keys() <= {node for part, node in leaves.items() if part.is_Symbol} or None


def _signs(expr: Expr) -> frozenset[int]:
    possible = {-1: expr.is_negative, 0: expr.is_zero, 1: expr.is_positive}
    return frozenset(sign for sign in ANY if possible[sign] is not False) or ANY

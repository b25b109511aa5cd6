"""Equality by algebra on powers whose exponents hold parameters, which the solvers do not multiply out."""

from contextlib import suppress
from functools import cache, partial
from itertools import product

import sympy
from sympy import nan

from simdsl.analysis.calculus.conditions import SolverCase, as_claims, cases, symbols
from simdsl.analysis.calculus.factoring import Factoring
from simdsl.checker.setting import Setting
from simdsl.ir.ops import JUMPS, Op
from simdsl.ir.sympy_form import Expr, Leaves, NoValue, is_leaf
from simdsl.ir.tree import Node, walk
from simdsl.limits.following import Follower
from simdsl.proofs.verdict import Verdict

_MOST_QUANTITIES = 4
_UNREAD = JUMPS | {Op.DEFINED, Op.AT, Op.MEAN, Op.INF, Op.NAN}


def by_normal_form(first: Node, second: Node, setting: Setting) -> Verdict | None:
    """A proof that the two are equal, for formulas that have a finite value everywhere as written."""
    nodes = list(walk(first - second, stop=is_leaf))
    quantities = [node for node in nodes if is_leaf(node) and node.reads]
    facts = list(map(setting.facts, quantities))
    if len(facts) > _MOST_QUANTITIES or any(node.op in _UNREAD for node in nodes):
        return None
    if not all(fact.is_finite for fact in facts):
        return None

    def values(node: Node) -> list[Expr]:
        size, signs = sympy.Symbol(str(node), positive=True), setting.facts(node).signs
        return [sign * size for sign in sorted(signs)]

    def agree(leaves: Leaves, case: SolverCase) -> bool:
        one, other = map(Follower(leaves, case), (first, second))
        return nan not in (one, other) and _normal(one - other) == 0

    given = as_claims(setting.conditions, symbols(setting))
    with suppress(NoValue):
        points = (dict(zip(quantities, row, strict=True)) for row in product(*map(values, quantities)))
        if all(same for u in points for _, same in cases(partial(agree, symbols(setting, u)), given)):
            names = ", ".join(map(str, quantities))
            step = f"For each sign of {names}, both have a value, and their difference factors to 0."
            return Verdict("proved", (step,))
    return None


def _normal(form: Expr) -> Expr:
    """With each power of a positive base as an exponential, and each argument factored."""
    factoring = Factoring()

    @cache
    def inside(part: Expr) -> Expr:
        if part.is_Atom:
            return part
        if part.is_Pow and not part.exp.is_Rational and part.base.is_positive:
            return sympy.exp(whole(part.exp * sympy.expand_log(sympy.log(whole(part.base)))))
        return part.func(*map(inside if part.is_Add or part.is_Mul else whole, part.args))

    def whole(part: Expr) -> Expr:
        return factoring(inside(part)).form

    return whole(sympy.expand_power_base(sympy.powsimp(inside(form))))

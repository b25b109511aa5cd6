"""Run a computation once for each sign that its questions can have, leaving out impossible cases."""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Generic, NamedTuple, TypeVar

import sympy

from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.ir.sympy_form import Expr, NoValue, is_small
from simdsl.limits.cases import Case

T = TypeVar("T")

_MOST_CASES = 1500
_RELATION = {1: sympy.Gt, -1: sympy.Lt, 0: sympy.Eq}


class Outcome(NamedTuple, Generic[T]):
    conditions: tuple[Expr, ...]
    result: T


class Branch(Case):
    """One case. It takes the first possible answer to an open question, and leaves the others for later."""

    def __init__(self, claims: Sequence[Expr], signs: dict[Expr, int], pending: list["Branch"]) -> None:
        super().__init__({})
        self.claims, self._signs, self._pending = list(claims), signs, pending

    def assume(self, *claims: Expr) -> None:
        self.claims += [claim for claim in claims if claim not in self.claims]

    def allows(self, *claims: Expr) -> bool:
        """False only if they are sure not to hold together in this case."""
        return satisfiable(claims, self.claims) is not False

    def is_zero(self, expr: Expr) -> bool:
        return self.sign(expr) == 0

    def compare(self, first: Expr, second: Expr) -> int:
        """The sign of first - second, where either may be infinite."""
        if first.is_infinite or second.is_infinite:
            return 0 if first == second else self.sign(first if first.is_infinite else -second)
        return self.sign(first - second)

    def sign(self, expr: Expr) -> int:
        if expr.is_extended_positive or expr.is_extended_negative or expr.is_zero:
            return 0 if expr.is_zero else 1 if expr.is_extended_positive else -1
        if expr is sympy.nan or expr.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.I):
            raise NoValue
        if expr.could_extract_minus_sign():
            return -self.sign(-expr)
        if expr not in self._signs:
            self._signs[expr] = self._decide(expr)
        return self._signs[expr]

    def _decide(self, expr: Expr) -> int:
        options = [sign for sign, relation in _RELATION.items() if self.allows(relation(expr, 0))]
        if not options:
            raise NoValue
        if len(options) > 1 and expr.is_rational_function() and is_small(expr):
            factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.factor(expr))]
            if factors[1:] or factors[0][1] != 1:
                return int(prod(self.sign(base) ** abs(power) for base, power in factors if power.is_Integer))
        for sign in options[1:]:
            claims = [*self.claims, _RELATION[sign](expr, 0)]
            self._pending.append(Branch(claims, {**self._signs, expr: sign}, self._pending))
        if len(options) > 1:
            self.assume(_RELATION[options[0]](expr, 0))
        return options[0]


def cases(run: Callable[[Branch], T], given: Sequence[Expr] = ()) -> list[Outcome[T]]:
    """Together the outcomes cover all that `given` allows. Raises NoValue if there are too many."""
    pending: list[Branch] = []
    pending.append(Branch(given, {}, pending))
    outcomes: list[Outcome[T]] = []
    while pending:
        branch = pending.pop()
        result = run(branch)
        outcomes.append(Outcome(tuple(branch.claims[len(given) :]), result))
        if len(outcomes) > _MOST_CASES:
            raise NoValue
    return outcomes


def joined(outcomes: Iterable[Outcome[Expr]], given: Sequence[Expr] = ()) -> Expr:
    """One expression over plain symbols for all the cases: a Piecewise where they differ."""
    groups: dict[Expr, list[Expr]] = {}
    # Cases with an equation come last, as they are mostly the edge of another.
    for conditions, result in sorted(outcomes, key=lambda outcome: len(_solved(outcome.conditions))):
        solved = _solved(conditions)
        simplest = sorted(groups, key=sympy.count_ops)
        same = (other for other in simplest if _agree(other.subs(solved), result.subs(solved)))
        groups.setdefault(next(same, result), []).append(sympy.And(*conditions))
    ordered = sorted(groups, key=lambda result: (result is sympy.nan, not result.free_symbols))
    arms = [(plain(result), shortest(sympy.Or(*groups[result]), given)) for result in ordered[:-1]]
    return sympy.Piecewise(*arms, (plain(ordered[-1]), True))


def shortest(condition: Expr, given: Sequence[Expr] = ()) -> Expr:
    """The same condition for a reader: one of its own comparisons, if that says it all."""
    comparisons = sorted(condition.atoms(sympy.Rel), key=sympy.default_sort_key)
    relations = (sympy.Eq, sympy.Gt, sympy.Lt, sympy.Ge, sympy.Le, sympy.Ne)
    for candidate in (relation(*own.args) for own in comparisons for relation in relations):
        differences = sympy.Or(condition & ~candidate, candidate & ~condition)
        if satisfiable([differences], given) is False:
            condition = candidate
            break
    return plain(_real_everywhere(condition, given)).replace(lambda part: part.is_Relational, _balanced)


def _real_everywhere(condition: Expr, given: Sequence[Expr]) -> Expr:
    """A root or a logarithm was taken in one case only, but a condition is evaluated in all."""

    def may_fail(part: Expr) -> bool:
        is_partial = isinstance(part, sympy.log) or (part.is_Pow and not part.exp.is_integer)
        return is_partial and satisfiable([part.args[0] < 0], given) is not False

    return condition.replace(may_fail, lambda part: part.func(abs(part.args[0]), *part.args[1:]))


def plain(expr: Expr) -> Expr:
    """Over symbols without assumptions, as `to_sympy` gives them."""
    return expr.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in expr.free_symbols})


def _balanced(comparison: Expr) -> Expr:
    terms = sympy.Add.make_args(comparison.lhs - comparison.rhs)
    right = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    balanced = comparison.func(sympy.Add(*terms) + right, right)
    return balanced.reversed if balanced.is_Relational and balanced.lhs.is_number else balanced


def _solved(conditions: Iterable[Expr]) -> list[tuple[Expr, Expr]]:
    pairs = (sympy.solve_linear(claim.lhs - claim.rhs) for claim in conditions if isinstance(claim, sympy.Eq))
    return [(symbol, value) for symbol, value in pairs if symbol.is_Symbol]


def _agree(first: Expr, second: Expr) -> bool:
    if first == second or not all(isinstance(side, sympy.Expr) for side in (first, second)):
        return bool(first == second)
    difference = first - second
    return bool(difference.is_rational_function() and sympy.cancel(difference) == 0)

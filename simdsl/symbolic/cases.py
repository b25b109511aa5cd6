"""Run a symbolic computation once for each sign that its questions can have, and join the results."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from simdsl.language.tree import NAN, ZERO, Node

Expr = Any

_MOST_CASES = 400
_MOST_OPERATIONS = 150


class NoValue(Exception):
    """In this case the expression is undefined, has no limit, or defeats the method."""


class Undecided(Exception):
    """A question that this case leaves open."""

    def __init__(self, expr: Expr, question: str) -> None:
        self.expr, self.question = expr, question


class Case:
    """Answers `expr == 0` and `expr > 0` from SymPy's knowledge, or else from what this case assumes."""

    def __init__(self, assumed: Mapping[tuple[Expr, str], bool]) -> None:
        self._assumed = assumed

    def is_zero(self, expr: Expr) -> bool:
        if expr.is_zero is not None:
            return bool(expr.is_zero)
        return any(power > 0 and self._ask(base, "eq") for base, power in _factors(expr))

    def sign(self, expr: Expr) -> int:
        if self.is_zero(expr):
            return 0
        if expr.is_extended_positive or expr.is_extended_negative:
            return 1 if expr.is_extended_positive else -1
        negatives = sum(1 for base, power in _factors(expr) if power % 2 and not self._ask(base, "gt"))
        return -1 if negatives % 2 else 1

    def _ask(self, expr: Expr, question: str) -> bool:
        known = expr.is_zero if question == "eq" else expr.is_extended_nonnegative
        if known is None and question == "gt" and expr.is_extended_nonpositive:
            known = False
        if known is not None:
            return bool(known)
        if (expr, question) not in self._assumed:
            raise Undecided(expr, question)
        return self._assumed[expr, question]


def is_small(expr: Expr) -> bool:
    """Whether multiplying it out is sure to be quick."""

    def terms(part: Expr) -> float:
        counts = [terms(arg) for arg in part.args]
        if part.is_Pow and part.exp.is_Rational:
            return float(min(counts[0], 1e3) ** min(max(abs(part.exp.p) // part.exp.q, 1), 50))
        return float(sympy.prod(counts) if part.is_Mul else sum(counts) or 1)

    small_powers = all(abs(power.exp.p) <= 24 for power in expr.atoms(sympy.Pow) if power.exp.is_Rational)
    return bool(small_powers and sympy.count_ops(expr) <= _MOST_OPERATIONS and terms(expr) <= 2000)


@sympy.cacheit  # type: ignore[untyped-decorator]
def _factors(expr: Expr) -> list[tuple[Expr, int]]:
    """Factors with whole powers, so that b - c and (c - b)(a + b) raise one question."""
    if expr.is_Mul:
        return [factor for arg in expr.args for factor in _factors(arg)]
    if expr.is_Pow and expr.exp.is_Rational:
        scale = int(expr.exp) if expr.exp.is_Integer else 2 * int(sympy.sign(expr.exp))
        return [(base, power * scale) for base, power in _factors(expr.base)]
    if expr.is_Add and is_small(expr):
        factored = sympy.factor(sympy.expand_log(expr))
        return [(factored, 1)] if factored.is_Add else _factors_of_product(factored)
    return [(expr, 1)]


def _factors_of_product(product: Expr) -> list[tuple[Expr, int]]:
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(product))
    return [(base, int(power)) if power.is_Integer else (base**power, 1) for base, power in powers]


def explore(run: Callable[[Case], Node | None], to_tree: Callable[[Expr], Node]) -> Node | None:
    """One tree of conditions over all cases. `run` gives None for a case that cannot occur."""
    budget = iter(range(_MOST_CASES))

    def branch(assumed: dict[tuple[Expr, str], bool]) -> Node | None:
        try:
            return NAN if next(budget, None) is None else run(Case(assumed))
        except Undecided as fork:
            key = fork.expr, fork.question
        except NoValue:
            return NAN
        try:
            condition = Node(key[1], to_tree(key[0]), ZERO)
        except NoValue:
            # It depends on the direction of approach. Almost no direction makes it 0, but its sign is open.
            return branch({**assumed, key: False}) if key[1] == "eq" else NAN
        return choice(condition, branch({**assumed, key: True}), branch({**assumed, key: False}))

    return branch({})


def choice(condition: Node, then: Node | None, otherwise: Node | None) -> Node | None:
    if then is None or otherwise is None or then is otherwise:
        return then or otherwise
    return Node("if", condition, then, otherwise)

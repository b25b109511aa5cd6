"""Run a computation in every case of its signs that the solver does not rule out."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import sympy

from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import Expr, NoValue
from simdsl.limits.cases import Answers, SignCase

T = TypeVar("T")

_MOST_CASES = 1500
_ANSWERS = {
    Op.EQ: {sympy.Gt: False, sympy.Lt: False, sympy.Eq: True},
    Op.GT: {sympy.Gt: True, sympy.Lt: False},
}
"""To each question, by the expression's relation to 0. The more general answer comes first."""


class Outcome(NamedTuple, Generic[T]):
    conditions: tuple[Expr, ...]
    result: T


class SolverCase(SignCase):
    """At an open question it goes on with the first answer that is possible, and queues the other."""

    def __init__(self, claims: Sequence[Expr], assumed: Answers, pending: list["SolverCase"]) -> None:
        super().__init__(assumed)
        self.claims, self._pending = list(claims), pending

    def assume(self, *claims: Expr) -> None:
        self.claims += [claim for claim in claims if claim not in self.claims]

    def allows(self, *claims: Expr) -> bool:
        """False only if they are sure not to hold together in this case."""
        return satisfiable(claims, self.claims) is not False

    def is_zero(self, expr: Expr) -> bool:
        is_real = not expr.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo, sympy.I)
        if not (is_real or expr.is_extended_positive or expr.is_extended_negative):
            raise NoValue
        return super().is_zero(expr)

    def factors(self, expr: Expr) -> list[tuple[Expr, int]]:
        """Only rational functions are factored. The solver often knows the sign of another as a whole."""
        found = []
        for base, power in super().factors(expr) if expr.is_rational_function() else [(expr, 1)]:
            is_negated = base.could_extract_minus_sign()
            found += [(sympy.S.NegativeOne, power), (-base, power)] if is_negated else [(base, power)]
        return found

    def split(self, expr: Expr, question: Op) -> bool:
        claims: dict[bool, Expr] = {}
        for relation, answer in _ANSWERS[question].items():
            if self.allows(relation(expr, 0)):
                claims[answer] = sympy.Ne(expr, 0) if answer in claims else relation(expr, 0)
        if not claims:
            raise NoValue
        answer = next(iter(claims))
        if len(claims) > 1:
            assumed = {**self.assumed, (expr, question): not answer}
            self._pending.append(SolverCase([*self.claims, claims[not answer]], assumed, self._pending))
            self.assume(claims[answer])
        self.assumed = {**self.assumed, (expr, question): answer}
        return answer


def cases(run: Callable[[SolverCase], T], given: Sequence[Expr] = ()) -> list[Outcome[T]]:
    """Together the outcomes cover all that `given` allows. Raises NoValue if there are too many."""
    pending: list[SolverCase] = []
    pending.append(SolverCase(given, {}, pending))
    outcomes: list[Outcome[T]] = []
    while pending:
        case = pending.pop()
        result = run(case)
        outcomes.append(Outcome(_without_implied(case.claims[len(given) :]), result))
        if len(outcomes) > _MOST_CASES:
            raise NoValue
    return outcomes


def _without_implied(claims: Sequence[Expr]) -> tuple[Expr, ...]:
    signed = {claim.args for claim in claims if isinstance(claim, sympy.Gt | sympy.Lt)}
    return tuple(claim for claim in claims if not (isinstance(claim, sympy.Ne) and claim.args in signed))

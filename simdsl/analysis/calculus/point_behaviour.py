"""What is known of a formula at one point, and near it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy
from sympy import nan

from simdsl.analysis.calculus.conditions import (
    Outcome,
    SolverCase,
    cases,
    joined,
    plain,
    satisfiable,
    shortest,
)
from simdsl.analysis.calculus.paths import Behaviour, is_of_data
from simdsl.ir.sympy_form import Expr, Leaves, NoValue
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import Node
from simdsl.limits.following import Follower

Targets = Mapping[Node, Expr]
"""A point: where each leaf that it names is."""

DEFINED_THERE = "The formula is defined there as written"
FILLED_IN = "undefined= decides"


@dataclass(frozen=True)
class Limit:
    """Whatever `where` does not name is held, and is not 0. Values are SymPy's, with nan for undefined."""

    where: str
    value: Any = None
    """What evaluation gives there. None if it was not found in time."""
    exists: bool | None = None
    """True with a proof that all paths agree, False with two paths that do not, else None."""
    exists_when: Any = None
    """Where free parameters decide that: the limit exists exactly when this holds."""
    bounds: tuple[Any, Any] | None = None
    """The least and the greatest limit over all paths, where both are proved."""
    reason: str = ""
    """Why evaluation gives that value."""
    meaning: str = ""
    """The place in words, such as "x is empty"."""
    paths: tuple[tuple[str, Any], ...] = ()
    """Some paths, and the limit along each."""
    condition: Any = True
    """Exactly when the value stays the same if held counts are 0 too."""
    exceptions: tuple[tuple[str, Any], ...] = ()
    """The zero counts that change the value, and what it then is."""
    assumes: tuple[str, ...] = ()
    """What is taken to hold of the vector that does not move, or of the rest of the pair."""
    timed_out: bool = False
    both_empty: bool = False
    """Whether the place is that of two empty rows, or of two zero vectors."""

    @property
    def place(self) -> str:
        return f"{self.where} ({self.meaning})" if self.meaning else self.where


class Singularities(tuple[Limit, ...]):
    """The places where a formula, as written, divides by 0 or meets the pole of a function."""


class Place(NamedTuple):
    """The value is quick to find. What happens nearby is not, and is sought only if there is a `near`."""

    limit: Limit
    near: Callable[[SolverCase], Behaviour] | None = None
    given: Sequence[Expr] = ()

    def completed(self) -> Limit:
        with suppress(NoValue):
            if self.near:
                return _with_behaviour(self.limit, cases(self.near, self.given), self.given)
        return self.limit


def with_value(
    named: Limit, cause: str, rule: str, value: Callable[[SolverCase], Expr], given: Sequence[Expr]
) -> Limit:
    """Its reason is the cause, and then the rule if one gives the value."""
    try:
        found = joined(cases(value, given), given)
    except NoValue:
        found = None
    ending = ", and has no value" if found is nan else f", so {rule}" if rule else ""
    return replace(named, value=found, reason=f"{cause}{ending}.")


def format_fault(tree: Node, leaves: Leaves, given: Sequence[Expr]) -> str:
    """The part that has no value as written, in the first case where there is one."""

    def fault(case: SolverCase) -> str:
        (follower := Follower(leaves, case))(tree)
        return "{} is {}".format(*follower.fault) if follower.fault else ""

    return next((found for _, found in cases(fault, given) if found), "")


def format_point(point: Targets) -> str:
    groups: dict[Expr, list[str]] = {}
    for node, target in point.items():
        groups.setdefault(target, []).append(str(node))
    return ", ".join(" = ".join([*names, format_expr(target)]) for target, names in groups.items())


def _with_behaviour(limit: Limit, outcomes: list[Outcome[Behaviour]], given: Sequence[Expr]) -> Limit:
    """The limit exists if it does in every case. It does not if that is so for all parameters."""
    verdicts = {behaviour.exists for _, behaviour in outcomes}
    exists = next(iter(verdicts)) if len(verdicts) == 1 else None
    example = outcomes[0].result
    for conditions, behaviour in outcomes:
        if behaviour.exists is False and all(map(is_of_data, conditions)) and satisfiable(conditions, given):
            exists, example = False, behaviour
            break
    if exists is None and verdicts == {True, False}:
        when = sympy.Or(*(sympy.And(*claims) for claims, behaviour in outcomes if behaviour.exists))
        limit = replace(limit, exists_when=shortest(when, given))
    spans = [(claims, behaviour.bounds) for claims, behaviour in outcomes if behaviour.bounds]
    if len(spans) == len(outcomes):
        low, high = (joined([Outcome(claims, span[end]) for claims, span in spans], given) for end in (0, 1))
        limit = replace(limit, bounds=(low, high))
    paths = tuple((words, plain(value)) for value, words in example.reached.items())
    return replace(limit, exists=exists, paths=paths if exists is False or len(outcomes) == 1 else ())

"""What is known of a formula at one point, and near it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import nan

from simdsl.analysis.calculus.paths import Behaviour, is_of_data
from simdsl.analysis.calculus.piecewise import joined, plain, shortest
from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.analysis.calculus.solver_cases import Outcome, SolverCase, cases
from simdsl.ir.sympy_form import Expr, NoValue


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
    """The places where a formula, as written, divides by 0 or takes the logarithm of 0."""


Question = tuple[Limit, Callable[[], Limit]]
"""The value, which is quick to find, and a function that adds what happens nearby."""


def question(
    named: Limit,
    value: Callable[[SolverCase], Expr],
    near: Callable[[SolverCase], Behaviour],
    given: Sequence[Expr],
) -> Question:
    try:
        valued = replace(named, value=joined(cases(value, given), given))
    except NoValue:
        valued = named
    if valued.value is nan:
        valued = replace(
            valued, reason=f"{named.reason.partition(', so ')[0].rstrip('.')}, and has no value."
        )

    def completed() -> Limit:
        try:
            return _with_behaviour(valued, cases(near, given), given)
        except NoValue:
            return valued

    return valued, completed


def settled(limit: Limit) -> Question:
    """For a place that is not a point, where no limit is sought."""
    return limit, lambda: limit


def answers(questions: Sequence[Question]) -> Iterator[Singularities]:
    """Ever fuller answers, so that a timeout keeps what was found."""
    found = [valued for valued, _ in questions]
    yield Singularities(found)
    for place, (_, completed) in enumerate(questions):
        found[place] = completed()
        yield Singularities(found)


def _with_behaviour(limit: Limit, outcomes: list[Outcome[Behaviour]], given: Sequence[Expr]) -> Limit:
    """The limit exists if it does in every case. It does not if that is so for all parameters."""
    verdicts = {behaviour.exists for _, behaviour in outcomes}
    exists = next(iter(verdicts)) if len(verdicts) == 1 else None
    shown = outcomes[0].result
    for conditions, behaviour in outcomes:
        if behaviour.exists is False and all(map(is_of_data, conditions)) and satisfiable(conditions, given):
            exists, shown = False, behaviour
            break
    if exists is None and verdicts == {True, False}:
        when = sympy.Or(*(sympy.And(*own) for own, behaviour in outcomes if behaviour.exists))
        limit = replace(limit, exists_when=shortest(when, given))
    bounds = None
    if all(behaviour.bounds for _, behaviour in outcomes):
        ends = ([Outcome(own, behaviour.bounds[end]) for own, behaviour in outcomes] for end in (0, 1))  # type: ignore[index]
        bounds = joined(next(ends), given), joined(next(ends), given)
    paths = tuple((words, plain(value)) for value, words in shown.reached.items())
    return replace(
        limit, exists=exists, bounds=bounds, paths=paths if exists is False or not outcomes[1:] else ()
    )

"""The search for a certificate, by backward chaining with the checker's own rules.

A *tactic* offers plans for a goal. It is not trusted: the checker's rule says what a plan leaves to prove.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from simdsl.checker.budget import budget
from simdsl.checker.goals import Goal, Hole, Step
from simdsl.checker.rules import RULES
from simdsl.checker.values import is_composed
from simdsl.errors import CertificateError


class Plan(NamedTuple):
    rule: str
    args: Mapping[str, Any]
    below: tuple[Way, ...]
    """For each goal that the rule leaves. Those that it lacks go to the tactics."""


Way = Plan | Step | Callable[[Goal], Any] | None
"""How to prove a goal: by a plan, as a known proof goes, by a function that gives a way, or by any tactic."""
Tactic = TypeVar("Tactic", bound=Callable[[Goal], Iterable[Way]])

_MOST_REMEMBERED = 20_000
_tactics: list[tuple[int, tuple[str, ...], Callable[[Goal], Iterable[Way]]]] = []
_taking_views: set[object] = set()
"""The others never meet a view, a rank or a running sum."""
_proofs: dict[Goal, Step | None] = {}
_open: set[Goal] = set()


def by(rule: Callable[..., Any], /, *below: Way, **args: Any) -> Plan:
    return Plan(rule.__name__, args, below)


def tactic(*kinds: str, cost: int, takes_views: bool = False) -> Callable[[Tactic], Tactic]:
    """The cheapest is tried first. A function that `by` takes gives None to give up, as a tactic may too."""

    def register(function: Tactic) -> Tactic:
        _taking_views.update([function] if takes_views else [])
        _tactics.append((cost, kinds, function))
        _tactics.sort(key=lambda row: (row[0], row[2].__module__, row[2].__name__))
        return function

    return register


def prove(goal: Goal) -> Step | None:
    if goal in _proofs or goal in _open:  # No goal may prove itself.
        return _proofs.get(goal)
    _open.add(goal)
    try:
        offers = [offer for _, kinds, offer in _tactics if goal.kind in kinds]
        offers = [u for u in offers if u in _taking_views] if is_composed(*goal.trees) else offers
        ways = (way for offer in offers for way in offer(goal) if way)
        proof = next(filter(None, (carry_out(way, goal) for way in ways)), None)
    finally:
        _open.remove(goal)
    _proofs[goal] = proof
    return proof


def prove_by(way: Way, goal: Goal) -> Step | None:
    """As `prove`, but in this one way. A failure is not remembered."""
    if proof := _proofs.get(goal) or carry_out(way, goal):
        _proofs[goal] = proof
    return proof


def forget_failures(*kinds: str) -> None:
    """Before each question, as a failure may be owed to the clock or to the goals that were open."""
    is_full = len(_proofs) > _MOST_REMEMBERED
    for goal in [
        u for u, proof in _proofs.items() if (not kinds or u.kind in kinds) and (is_full or not proof)
    ]:
        del _proofs[goal]


def carry_out(way: Way, goal: Goal) -> Step | None:
    if way is None:
        return prove(goal)
    if isinstance(way, Step):
        if way.goal == goal:
            return way
        way = Plan(way.rule, way.args, tuple(u for u in way.below if isinstance(u, Step)))
    if not isinstance(way, Plan):
        return carry_out(found, goal) if (found := way(goal)) else None
    with suppress(CertificateError):
        with budget():
            premises = RULES[way.rule].premises(goal, way.args)
        ways, below = iter(way.below), list[Step | Hole]()
        for premise in premises:
            if not (proof := premise if isinstance(premise, Hole) else carry_out(next(ways, None), premise)):
                return None
            below.append(proof)
        return Step(goal, way.rule, way.args, tuple(below))
    return None

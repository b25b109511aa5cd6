"""The tactic that computes a goal case by case. Z3 is asked only about the cases in which it would fail."""

from collections.abc import Iterator
from contextlib import suppress

from simdsl.checker.budget import budget
from simdsl.checker.goals import Goal, Step
from simdsl.checker.signs import Leaf, emptiness
from simdsl.errors import CertificateError
from simdsl.ir.polynomials import TooHard
from simdsl.proofs.prover import Way, carry_out, tactic
from simdsl.proofs.signs.search import WORK, Search, by_signs, terms_in
from simdsl.proofs.smt.closing import by_solver

_MOST_TERMS = 1500


@tactic("holds", "eventually", cost=20, takes_views=True)
def by_computing(goal: Goal) -> Iterator[Way]:
    yield case_by_case(goal)


def case_by_case(goal: Goal) -> Step | None:
    return by_signs(goal, emptied)


def without_holes(goal: Goal, work: int = WORK // 20) -> Step | None:
    return by_signs(goal, None, work)


def truth_of(goal: Goal) -> bool | None:
    """True if it holds in every case, and False if it fails in every case."""
    with suppress(TooHard, CertificateError), budget(WORK):
        found = {leaf.holds for leaves in Search(goal).regions() for leaf in leaves}
        return found.pop() if len(found) == 1 else None
    return None


def is_small(leaf: Leaf) -> bool:
    return terms_in(leaf) <= _MOST_TERMS


def emptied(leaf: Leaf) -> Step | None:
    """Z3's proof that no numbers have the signs of this case."""
    return carry_out(by_solver, emptiness(leaf)) if leaf.terms.numbers.assumed and is_small(leaf) else None

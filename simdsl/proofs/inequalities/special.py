"""The last step of a proof, and the pairs at which a tangent does not exist, as where a sum is 0."""

from collections.abc import Iterable, Iterator
from itertools import chain, product

from simdsl.checker import logic, sums
from simdsl.checker.goals import Goal, Step
from simdsl.checker.rules import RULES
from simdsl.ir.logic import defined, eq, every, finite, implies, le, lt, no, reductions_in
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO, X, Y
from simdsl.ir.tree import Node
from simdsl.proofs.inequalities.entries import seems_always
from simdsl.proofs.numeric.by_lemmas import by_lemmas
from simdsl.proofs.prover import Plan, Way, by, carry_out
from simdsl.proofs.signs.computing import without_holes

_MASSES = Node(Op.SUM, X), Node(Op.SUM, Y)


def left_by(step: Plan, goal: Goal) -> list[Goal]:
    """Its premises, to plan for before any of them is proved."""
    return [u for u in RULES[step.rule].premises(goal, step.args) if isinstance(u, Goal)]


def closed(goal: Goal) -> Step | None:
    """By the tactics that use no tangent, so that the search ends."""
    return without_holes(goal) or _first(by_lemmas(goal), goal)


def _first(ways: Iterable[Way], goal: Goal) -> Step | None:
    return next(filter(None, (carry_out(way, goal) for way in ways if way)), None)


def usually(test: Node, then: Way, otherwise: Way, order: int = 1) -> Way:
    """The first way is for the pairs that pass the test, or fail it if the order is -1. All may do so."""
    usual = (test, no(test))[::order][0]

    def way(goal: Goal) -> Way:
        if always := closed(goal.holds(usual)):
            return by(logic.lemma, always, then, claim=usual)
        return by(logic.cases, *(then, otherwise)[::order], test=test)

    return way


def special(goal: Goal) -> Step | None:
    """For the pairs that the latest hypothesis singles out."""
    totals = [u for u in reductions_in(*goal.trees) if u.op is Op.SUM]
    tested = [u for u in reductions_in(*goal.given[-1:]) if u.op is Op.SUM]
    return closed(goal) or _first(chain.from_iterable(_at_ends(u, totals, goal.domain) for u in tested), goal)


def _at_ends(total: Node, totals: list[Node], domain: str) -> Iterator[Way]:
    """A sum is at an end of its range only if each term is, as for identical or disjoint vectors.

    Then another sum is 0, or else one is infinite, as that of x*log(x/y) is if x is not 0 wherever y is.
    """
    both = _MASSES[0] + _MASSES[1]
    tests = {u: finite if seems_always(defined(*u.args), domain) else defined for u in totals}
    tame = {test(u): test(*u.args) for u, test in tests.items() if not seems_always(test(*u.args), domain)}
    for test, of_terms in tame.items():
        if seems_always(implies(of_terms, lt(0, *total.args)), domain):
            yield by(logic.cases, by(sums.inherited, closed, closed, claim=lt(0, total)), closed, test=test)
    ends = [(ZERO, total), *([] if total in _MASSES else [(total, both), (total, both / 2)])]
    for (low, high), zero in product(ends, dict.fromkeys([*totals, *_MASSES])):
        u, v = (sums.term_of(side)[0] for side in (low, high))
        is_end, is_trivial = every(finite(u), le(u, v)), implies(eq(u, v), eq(X + Y, 0))
        if zero is total or not seems_always(is_end, domain) or seems_always(is_trivial, domain):
            continue
        way = by(sums.vanishing, closed, closed, low=low, high=high, zero=zero)
        way = way if low is ZERO else by(sums.summed, None, way, claim=le(low, high))
        if seems_always(follows := implies(eq(u, v), eq(zero.args[0], 0)), domain):
            yield way
        elif zero in _MASSES:
            helping = (test for test, held in tame.items() if seems_always(implies(held, follows), domain))
            yield from (by(logic.cases, way, closed, test=test) for test in helping)

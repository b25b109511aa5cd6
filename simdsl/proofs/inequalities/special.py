"""The last step of a proof, and the pairs at which a tangent does not exist, as where a sum is 0."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import permutations

from simdsl.checker import logic, sums
from simdsl.checker.goals import Goal
from simdsl.ir.logic import defined, eq, every, finite, implies, le, lt, no, reductions_in
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO, X, Y
from simdsl.ir.tree import Node
from simdsl.proofs.inequalities.entries import seems_always
from simdsl.proofs.numeric.lemma_prover import by_lemmas
from simdsl.proofs.prover import Way, by, carry_out
from simdsl.proofs.signs.computing import without_holes

Lemma = Callable[[Way], Way]
"""It puts a fact in front of the rest of a proof."""


def closed(goal: Goal) -> Way:
    """By the tactics that use no tangent, so that the search ends."""
    return without_holes(goal) or next(filter(None, (carry_out(u, goal) for u in by_lemmas(goal) if u)), None)


def usually(test: Node, then: Way, otherwise: Way, order: int = 1) -> Way:
    """The first way is for the pairs that pass the test, or that fail it if the order is -1. All may do so."""
    usual = (test, no(test))[::order][0]

    def way(goal: Goal) -> Way:
        if always := closed(goal.holds(usual)):
            return by(logic.lemma, always, then, claim=usual)
        return by(logic.cases, *(then, otherwise)[::order], test=test)

    return way


def special(goal: Goal) -> Way:
    totals = [u for u in reductions_in(*goal.trees) if u.op is Op.SUM]
    lemmas = [*_by_infinities(totals, goal.domain), *_by_ends(totals, goal)]
    together = (
        reduce(lambda way, lemma: lemma(way), lemmas[1:], lemmas[0](closed)) if len(lemmas) > 1 else None
    )
    ways = [*(lemma(closed) for lemma in lemmas), together]
    return closed(goal) or next(filter(None, (carry_out(u, goal) for u in ways if u)), None)


def _by_infinities(totals: list[Node], domain: str) -> Iterator[Lemma]:
    """A sum such as that of x*log(x/y) is finite only if x is 0 wherever y is."""
    for wild, size in permutations(totals, 2):
        [u], [v] = wild.args, size.args
        is_tame = finite if seems_always(defined(u), domain) else defined
        if seems_always(is_tame(u), domain) or not seems_always(implies(is_tame(u), le(0, v)), domain):
            continue
        if seems_always(implies(is_tame(u), lt(0, v)), domain):
            yield partial(_inheriting, is_tame(wild), lt(0, size))
            continue
        for entry in (X, Y):
            follows = implies(eq(v, 0), eq(entry, 0))
            if seems_always(implies(is_tame(u), follows), domain) and not seems_always(follows, domain):
                yield partial(_inheriting, every(is_tame(wild), eq(size, 0)), eq(Node(Op.SUM, entry), 0))


def _inheriting(test: Node, claim: Node, then: Way) -> Way:
    why = by(logic.cases, by(sums.inherited, closed, closed, claim=claim), closed, test=test)
    return by(logic.lemma, why, then, claim=implies(test, claim))


def _by_ends(totals: list[Node], goal: Goal) -> Iterator[Lemma]:
    """A sum is at an end of its range only if each term is, as for identical or disjoint vectors."""
    both = Node(Op.SUM, X) + Node(Op.SUM, Y)
    tested = reductions_in(*goal.given[-1:])
    for total, zero in permutations((u for u in totals if u not in both.args), 2):
        for low, high in ((ZERO, total), (total, both), (total, both / 2)) if total in tested else ():
            u, v = (sums.term_of(side)[0] for side in (low, high))
            is_end = every(finite(u), le(u, v), implies(eq(u, v), eq(*zero.args, 0)))
            if seems_always(is_end, goal.domain) and not seems_always(
                implies(eq(u, v), eq(X + Y, 0)), goal.domain
            ):
                yield partial(_vanishing, low, high, zero)


def _vanishing(low: Node, high: Node, zero: Node, then: Way) -> Way:
    way = by(sums.vanishing, None, then, low=low, high=high, zero=zero)
    return way if low is ZERO else by(sums.summed, None, way, claim=le(low, high))

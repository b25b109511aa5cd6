"""That a distance has a value, and is 0 on identical vectors alone, where it is spelt with several sums.

Such sums add up to one, whose terms are positive unless their two entries are equal.
"""

from collections.abc import Iterator
from contextlib import suppress

from simdsl.checker import logic, sums
from simdsl.checker.goals import Goal
from simdsl.checker.values import values_in
from simdsl.errors import CertificateError
from simdsl.ir.logic import eq, le, lt, no, outer_reductions, outside_reductions, reductions_in, some
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import IDENTICAL, ZERO, X, Y, swapped
from simdsl.ir.tree import Node, walk
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.psd.pairs import Pairs
from simdsl.proofs.psd.roots import radicand


@tactic("holds", cost=80)
def as_one_sum(goal: Goal) -> Iterator[Way]:
    claim = goal.term
    if goal.domain == "binary" or claim.is_vector or values_in(*goal.trees) or not claim.reads <= set("nxy"):
        return
    nodes = outside_reductions(claim)
    tests = list(walk(claim, lambda node: node.op not in TRUTHS))
    separates = IDENTICAL in tests and any(node.op is Op.GT and node.args[1] is ZERO for node in tests)
    totals = list(dict.fromkeys([*_radicands(nodes), *(_squares(nodes) if separates else ())]))
    if not totals or any(no(lt(total, ZERO)) in goal.given for total in totals):
        return
    pairs = Pairs(goal)
    for total in totals if pairs.seems(claim) else ():
        with suppress(CertificateError):
            term, _ = sums.term_of(total)
            if not reductions_in(term) and pairs.seems(some(eq(X, Y), lt(0, term))):
                each = by(logic.lemma, _at_each_entry(term, pairs), claim=some(eq(X, Y), lt(0, term)))
                apart = by(sums.vanishing, each, low=ZERO, high=total, zero=IDENTICAL.args[0])
                yield by(sums.summed, each, apart if separates else None, claim=le(0, total))


def _at_each_entry(term: Node, pairs: Pairs) -> Way:
    """A term's resolved forms are at zero entries. Elsewhere calculus applies."""
    way = by(logic.lemma, claim=lt(0, plain := pairs.generic(term)))
    for test in (eq(X, Y),) if plain is term else (eq(X, 0), eq(Y, 0), eq(X, Y)):
        way = by(logic.cases, None, way, test=test)
    return way


def _radicands(nodes: list[Node]) -> Iterator[Node]:
    inner = filter(None, map(radicand, nodes))
    return (u for u in inner if outer_reductions(u))


def _squares(nodes: list[Node]) -> Iterator[Node]:
    """For each dot product, the squared distance of its two vectors."""
    for node in nodes:
        if (found := match(Node(Op.SUM, U * V), node)) and found[V] is swapped(u := found[U]):
            yield Node(Op.SUM, u * u) + Node(Op.SUM, swapped(u * u)) - 2 * node

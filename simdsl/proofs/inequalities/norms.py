"""Hölder's and Minkowski's inequalities, for sums of powers. Tangents cannot take a free exponent."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from simdsl.checker import inequalities, logic
from simdsl.checker.goals import Goal
from simdsl.errors import CertificateError
from simdsl.ir.logic import conjuncts, eq, outer_reductions
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, N
from simdsl.ir.tree import Node
from simdsl.proofs.inequalities.pairs import typical_pairs
from simdsl.proofs.inequalities.special import closed, left_by
from simdsl.proofs.prover import Plan, Way, by


def by_norms(goal: Goal) -> Iterator[Way]:
    totals = [u for u in outer_reductions(goal.term) if u.op is Op.SUM]
    powers = {u: found for u in totals if (found := _as_power(u.args[0]))}
    for mixed, first, second in permutations(powers, 3):
        sizes, p = [powers[u][0] for u in (mixed, first, second)], powers[mixed][1]
        yield _if_it_fits(
            goal, by(inequalities.norm_of_sum, mixed=mixed, first=first, second=second, p=p, sizes=sizes)
        )
    for mixed in (u for u in totals if u not in powers):
        for (first, (u, p)), (second, (v, q)) in permutations(powers.items(), 2):
            named = {"mixed": mixed, "first": first, "second": second}
            yield _if_it_fits(goal, by(inequalities.hoelder, **named, p=p, q=q, weight=ONE, u=u, v=v))
        for first, (u, p) in powers.items():
            means = {"mixed": mixed / N, "first": first / N, "second": ONE, "weight": ONE / N}
            way = _if_it_fits(goal, by(inequalities.hoelder, **means, p=p, q=p / (p - 1), u=u, v=ONE))
            yield way and by(logic.cases, None, way, test=eq(p, 1))


def _as_power(term: Node) -> tuple[Node, Node] | None:
    """Its base and its exponent, in the case that the base is not 0."""
    while term.op is Op.RARE:
        term = term.args[2]
    return (term.args[0], term.args[1]) if term.op is Op.POW and not term.args[1].is_vector else None


def _if_it_fits(goal: Goal, plan: Plan) -> Plan | None:
    with suppress(CertificateError):
        premise = left_by(plan, goal)[0]
        if typical_pairs(goal).where(premise.term).mean() > 0.5:  # An exponent of 1 is a case of its own.
            return plan._replace(below=(by(logic.parts, *(closed for _ in conjuncts(premise.term))), closed))
    return None

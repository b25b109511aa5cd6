"""A claim of the search as the goal that the checker makes of its text, so that it is proved once."""

from dataclasses import replace

from simdsl.checker.claims import Claims, goal_in, moved
from simdsl.checker.goals import Goal, pair_of
from simdsl.checker.values import on_runs
from simdsl.ir.logic import defined, every
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, walk
from simdsl.language.views import View
from simdsl.proofs.claims import Apart, Baseline, OneMore, Triangle
from simdsl.proofs.common.claim import XX, XY, YX, YY, ZT, Claim, Use
from simdsl.proofs.common.example import Pair
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.written_means import with_chance

_PAIRINGS: dict[Pair, tuple[str, ...]] = {XY: (), YX: ("swap",), XX: ("itself",), YY: ("itself", "swap")}


def goal_of(claim: Claim, setting: Setting) -> Goal:
    """For the triangle inequality, and for claims about one pair and those that are made of it."""
    claims = Claims(setting := claim.within(setting))
    if isinstance(claim, Baseline):
        return next(Claims(setting, with_chance(claim.subject, setting)).of_prover("constant_baseline"))
    claim = replace(
        claim, uses=tuple(use._replace(tree=with_chance(use.tree, setting)) for use in claim.uses)
    )
    if isinstance(claim, Apart):
        *_, apart, _ = Claims(setting, claim.trees[0]).of_prover("metric")
        return apart
    if isinstance(claim, Triangle):
        return claims.goal("three sides", claims.value(claim.trees[0]))
    if claim.vector_count > 2 and not isinstance(claim, OneMore):
        return Goal("holds", (ZERO,))  # The checker cannot state it, so nothing proves it.

    def on_pair(term: Node, use: Use) -> Node:
        assert isinstance(claim, OneMore)
        return on_runs(term, moved({claim.count: claim.count + 1}, pair_of(setting.domain, use.tree)))

    def value(use: Use) -> Node:
        tree = use.tree
        for name in () if use.pair == ZT else _PAIRINGS[use.pair]:
            tree = View(name).around(tree)
        return on_pair(claims.value(tree), use) if use.pair == ZT else claims.value(tree)

    values, compared = list(map(value, claim.uses)), list(walk(claim.relation))
    goal = goal_in(setting, "holds", claim.about(claim.relation, values))
    if ZT in claim.pairs:
        goal = goal.assuming(*(on_pair(u, claim.uses[0]) for u in goal.given if u.reads))
    has_values = [defined(claim.about(u, values)) for u in compared if u in claim.symbols]
    if claim.applies is not None:
        return goal.assuming(claim.about(claim.applies, values))
    if setting.defined_only:
        return goal.assuming(*has_values, *map(defined, values))
    return replace(goal, terms=(every(*has_values, goal.term),))

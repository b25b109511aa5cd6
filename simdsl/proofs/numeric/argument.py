"""A claim about one pair of vectors, as the goals that the checker states for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from simdsl.checker.claims import Claims, moved
from simdsl.checker.goals import Goal, pair_of
from simdsl.checker.values import Runs, on_runs
from simdsl.ir.logic import conjuncts, defined, eq, every, is_true, no, on_identical, sides
from simdsl.ir.ops import TRUTHS
from simdsl.ir.symbols import ONE, A, B, C, D, X, Y, swapped
from simdsl.ir.tree import Node, walk
from simdsl.proofs import prover
from simdsl.proofs.claims import OneMore
from simdsl.proofs.common.claim import XX, XY, YX, YY, ZT, Claim
from simdsl.proofs.common.example import Pair
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.goals import goal_in, value_in
from simdsl.proofs.numeric import by_lemmas  # noqa: F401  Its tactic proves these goals.

_MOVES: dict[Pair, Callable[[Node], Node]] = {
    YX: swapped,
    XX: on_identical,
    YY: lambda u: swapped(on_identical(u)),
}


def is_proved(claim: Claim, setting: Setting) -> bool:
    if claim.vector_count > 2 and not isinstance(claim, OneMore):
        return False
    return all(map(prover.prove, _goals(claim, claim.within(setting))))


def is_about_no_pair(claim: Claim, setting: Setting) -> bool:
    """As "maximal" is of 1/dist, where that is defined."""
    if claim.vector_count > 2:
        return False
    goal = next(_goals(claim, claim.within(setting)))
    on_pairs, on_letters = ([u for u in goal.given if bool(u.reads) == reads] for reads in (True, False))
    none = replace(goal, terms=(no(every(*on_pairs)),), given=tuple(on_letters))
    return bool(on_pairs and prover.prove(none))


def _goals(claim: Claim, setting: Setting) -> Iterator[Goal]:
    def at(pair: Pair, value: Node, formula: Node) -> Node:
        return value if pair == XY else on_runs(value, _runs(claim, pair, pair_of(setting.domain, formula)))

    if claim.relation is no(eq(claim.symbols[0], 0)) and claim.trees[0].op in TRUTHS:  # A typed claim.
        parts = conjuncts(claim.trees[0])
        yield from (Claims(setting).comparison(part, *parts) for part in parts)
        return
    values = {use.symbol: at(use.pair, Claims(setting).value(use.tree), use.tree) for use in claim.uses}
    with_limits = replace(setting, defined_only=False)
    tests = [
        at(pair, is_true(value_in(with_limits, u)), u)
        for pair in claim.pairs
        for u in setting.pair_conditions
    ]
    goal = goal_in(replace(setting, pair_conditions=()), "holds", ONE).assuming(*tests)
    for part in conjuncts(claim.relation):
        relation = claim.about(part, [values[symbol] for symbol in claim.symbols])
        if setting.defined_only:
            yield replace(goal, terms=(relation,)).assuming(*map(defined, values.values()))
        else:
            compared = (u for side in sides(part) for u in walk(side) if u in values)
            yield replace(goal, terms=(every(*(defined(values[u]) for u in compared), relation),))


def _runs(claim: Claim, pair: Pair, own: Runs) -> Runs:
    if isinstance(claim, OneMore) and pair == ZT:
        return moved({claim.count: claim.count + 1}, own)
    letters = (X, Y) if own[0].is_vector else (A, B, C, D)
    return moved({u: _MOVES[pair](u) for u in letters}, own)

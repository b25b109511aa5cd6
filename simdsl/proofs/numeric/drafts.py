"""Proofs that are found but not yet written out, as most are wanted only for their yes or no.

Written out, a draft is a step whose goal keeps only the hypotheses that it uses. So a lemma that nothing
uses is left out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from simdsl.checker import logic, sums
from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Step
from simdsl.ir.logic import conjuncts, every
from simdsl.ir.symbols import IDENTICAL, INF, X, Y
from simdsl.ir.tree import Node, substitute, walk
from simdsl.proofs.numeric.lemmas import Lemma, use
from simdsl.proofs.prover import Way, by, carry_out
from simdsl.proofs.signs.computing import without_holes
from simdsl.proofs.smt.closing import Stated, ask, needed

Draft = Callable[[], Step]

_QUICKLY = [("qfnra-nlsat", 30_000)]
_SMALL_WORK = 60_000


class Known(NamedTuple):
    """A lemma whose premise is proved, or evident."""

    lemma: Lemma
    parts: tuple[Node, ...]
    premise: Draft | None = None
    for_just: Callable[[Collection[Node]], Known] | None = None
    """A lighter lemma that gives these parts."""


def from_fewer(step: Step) -> Way:
    """For the same claim under more hypotheses."""
    return lambda goal: step if goal == step.goal else by(logic.forget, step, keep=list(step.goal.given))


def _keeping(goal: Goal, kept: Collection[Node]) -> Goal:
    return replace(goal, given=tuple(u for u in goal.given if u in kept))


def _written(way: Way, goal: Goal) -> Step:
    require(step := carry_out(way, goal), "A draft is no proof.")
    assert step
    return step


def by_rule(goal: Goal, rule: Callable[..., Any], *below: Draft, **args: Node) -> Draft:
    @cache
    def write() -> Step:
        steps = [draft() for draft in below]
        kept = {u for step in steps for u in step.goal.given}
        if rule is logic.cases and (alone := [u for u in steps if set(u.goal.given) <= set(goal.given)]):
            return alone[0]
        if rule is logic.assumed or rule is sums.branch:
            kept.update(conjuncts(args.get("known", goal.term)))
        if rule is sums.identical:
            made = kept.difference(goal.given)
            kept |= {IDENTICAL, *(u for u in goal.given if substitute(u, {Y: X}) in made)}
        return _written(by(rule, *map(from_fewer, steps), **args), _keeping(goal, kept))

    return write


def with_lemmas(goal: Goal, lemmas: Iterable[Known], last: Draft) -> Draft:
    """Each lemma may use those before it, and the last draft may use all."""
    known = list(lemmas)

    @cache
    def write() -> Step:
        way, kept, evident = from_fewer(last()), list(last().goal.given), list[Node]()
        for one in reversed(known):
            if not (used := set(kept).intersection(one.parts).difference(goal.given)):
                continue
            kept = [u for u in kept if u not in used]
            one = one.for_just(used) if one.for_just else one
            if one.lemma.rule is sums.inherited and not one.premise:
                evident[:0] = (part for part in one.parts if part in used)
                continue
            first = [one.premise()] if one.premise else []
            kept += (u for step in first for u in step.goal.given)
            way = by(one.lemma.rule, *map(from_fewer, first), way, **dict(one.lemma.args))
        way = by(sums.inherited, way, claim=every(*evident)) if evident else way
        return _written(way, _keeping(goal.assuming(*kept), kept))

    return write


def stated(claim: Node, draft: Draft) -> Known:
    return Known(use(logic.lemma, claim=claim), tuple(conjuncts(claim)), draft)


def computed(goal: Goal) -> Step | None:
    """A proof without holes, if it takes little work."""
    return without_holes(goal, _SMALL_WORK)


def by_z3(goal: Goal, problem: str, opaque: Collection[Node] = (), marks: Sequence[Node] = ()) -> Draft:
    """For a goal whose problem has no solution. It drops the hypotheses that Z3 can do without."""
    problems = {goal: problem}

    def is_enough(fewer: Goal) -> bool:
        if fewer not in problems:
            problems[fewer] = ask(fewer, _QUICKLY, opaque=opaque, marks=marks).problem
        return bool(problems[fewer])

    def without(wider: Goal, dropped: Collection[Node]) -> Goal:
        """The signs of an unknown go too, once nothing else speaks of it."""
        rest = [u for u in wider.given if u not in dropped]
        others = [goal.term, *(u for u in rest if u not in signs)]
        spoken = {node for tree in others for node in walk(tree, facts.is_unknown)}
        return _keeping(wider, {u for u in rest if u not in signs or signs[u] in spoken})

    facts = Stated(goal, opaque)
    signs = facts.signs

    @cache
    def write() -> Step:
        others = [u for u in goal.given if u not in signs]
        core = needed(goal, opaque, marks) if len(others) > 1 else None
        least = without(goal, [u for u in others if core is not None and u not in core])
        # An evident sign costs the reader nothing, and it is not worth a call of Z3.
        doubtful = [u for u in least.given if u in signs and signs[u].args and _takes_a_step(u, goal)]
        for hypothesis in reversed([*doubtful, *(others if core is None else ())]):
            least = fewer if is_enough(fewer := without(least, [hypothesis])) else least
        if step := not opaque and computed(least):
            return step
        least = least if is_enough(least) else goal
        return _written(by(logic.solver, problem=problems[least]), least)

    return write


def _takes_a_step(sign: Node, goal: Goal) -> bool:
    """That a reduction is finite does not count, as Z3 takes it for a real number because of that."""
    return {INF, -INF}.isdisjoint(sign.args) and not sums.is_evident(sign, goal.domain)

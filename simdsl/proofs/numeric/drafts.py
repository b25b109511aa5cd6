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
from simdsl.checker.goals import Goal, Step, conjuncts
from simdsl.ir.logic import every, finite, outside_reductions
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.symbols import IDENTICAL, X, Y
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.numeric.lemmas import Lemma, use
from simdsl.proofs.prover import Way, by, carry_out
from simdsl.proofs.signs.computing import without_holes
from simdsl.proofs.smt.closing import ask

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


def _keeping(goal: Goal, needed: Collection[Node]) -> Goal:
    return replace(goal, given=tuple(u for u in goal.given if u in needed))


def _written(way: Way, goal: Goal) -> Step:
    require(step := carry_out(way, goal), "A draft is no proof.")
    assert step
    return step


def by_rule(goal: Goal, rule: Callable[..., Any], *below: Draft, **args: Node) -> Draft:
    @cache
    def write() -> Step:
        steps = [draft() for draft in below]
        needed = {u for step in steps for u in step.goal.given}
        if rule is logic.cases and (alone := [u for u in steps if set(u.goal.given) <= set(goal.given)]):
            return alone[0]
        if rule is logic.assumed or rule is sums.branch:
            needed.update(conjuncts(args.get("known", goal.term)))
        if rule is sums.identical:
            made = needed.difference(goal.given)
            needed |= {IDENTICAL, *(u for u in goal.given if substitute(u, {Y: X}) in made)}
        return _written(by(rule, *map(from_fewer, steps), **args), _keeping(goal, needed))

    return write


def with_lemmas(goal: Goal, lemmas: Iterable[Known], last: Draft) -> Draft:
    """Each lemma may use those before it, and the last draft may use all."""
    known = list(lemmas)

    @cache
    def write() -> Step:
        way, needed, evident = from_fewer(last()), list(last().goal.given), list[Node]()
        for one in reversed(known):
            if not (used := set(needed).intersection(one.parts).difference(goal.given)):
                continue
            needed = [u for u in needed if u not in used]
            one = one.for_just(used) if one.for_just else one
            if one.lemma.rule is sums.inherited and not one.premise:
                evident[:0] = (part for part in one.parts if part in used)
                continue
            first = [one.premise()] if one.premise else []
            needed += (u for step in first for u in step.goal.given)
            way = by(one.lemma.rule, *map(from_fewer, first), way, **dict(one.lemma.args))
        way = by(sums.inherited, way, claim=every(*evident)) if evident else way
        return _written(way, _keeping(goal.assuming(*needed), needed))

    return write


def stated(claim: Node, draft: Draft) -> Known:
    return Known(use(logic.lemma, claim=claim), tuple(conjuncts(claim)), draft)


def computed(goal: Goal) -> Step | None:
    """A proof without holes, if it takes little work."""
    return without_holes(goal, _SMALL_WORK)


def by_z3(goal: Goal, problem: str, opaque: Collection[Node] = (), marks: Sequence[Node] = ()) -> Draft:
    """For a goal whose problem has no solution. It drops each hypothesis that Z3 can do without."""

    @cache
    def write() -> Step:
        least, text = goal, problem
        for dropped in _dispensable(goal):
            fewer = _keeping(least, set(least.given).difference(dropped(least)))
            if fewer != least and (found := ask(fewer, _QUICKLY, opaque=opaque, marks=marks).problem):
                least, text = fewer, found
        return (not opaque and computed(least)) or _written(by(logic.solver, problem=text), least)

    return write


def _dispensable(goal: Goal) -> Iterable[Callable[[Goal], Sequence[Node]]]:
    """The latest first. That a reduction is finite is kept for as long as anything else speaks of it."""
    nodes = (node for tree in goal.trees for node in outside_reductions(tree))
    bounds = {part: node for node in nodes if node.op in REDUCTIONS for part in finite(node).args}

    def idle(least: Goal) -> list[Node]:
        spoken = {node for tree in least.trees if tree not in bounds for node in outside_reductions(tree)}
        spoken.update(outside_reductions(least.term))
        return [part for part, node in bounds.items() if node not in spoken]

    for hypothesis in reversed(goal.given):
        is_about_letters = hypothesis.op is Op.GT and hypothesis.args[0].op is Op.PARAMETER
        if hypothesis not in bounds and not is_about_letters:
            yield lambda _, u=hypothesis: [u]  # type: ignore[misc]
    yield idle

"""The tactic for "fails". The search has found the vectors, and this finds the part that they break."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import count, product
from typing import Any

from simdsl.checker import logic, witnesses
from simdsl.checker.goals import Goal
from simdsl.checker.values import Run, on_runs
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.logic import every, lt, no
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, variable, walk
from simdsl.limits.resolution import T
from simdsl.proofs.common.claim import XY, ZT, Claim
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.common.witness import BOTTOM, TOP, Witness
from simdsl.proofs.goals import goal_in, value_in
from simdsl.proofs.numeric.small_t import for_all_small, quickly, seems_false
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.proofs.signs.computing import without_holes

_suggested: ContextVar[Sequence[Witness]] = ContextVar("witnesses", default=())


@contextmanager
def suggested(cases: Sequence[Witness]) -> Iterator[None]:
    """Together they cover all values of the parameters."""
    token = _suggested.set(cases)
    try:
        yield
    finally:
        _suggested.reset(token)


@tactic("fails", cost=10, takes_views=True)
def refuted(goal: Goal) -> Iterator[Way]:
    if cases := _suggested.get():
        yield by_cases(cases)


@tactic("holds", cost=1, takes_views=True)
def as_it_was_found(goal: Goal) -> Iterator[Way]:
    for old, new in (u.respelt for u in _suggested.get() if u.respelt):
        if old in walk(goal.term):
            yield by(logic.equals, without_holes, old=old, new=new)
            yield by(logic.respelt, old=old, new=new)


def by_cases(cases: Sequence[Witness]) -> Way:
    first, *others = cases
    if not others:
        return partial(_with_letters, first)
    return by(logic.cases, by_cases(others), by_cases([first]), test=first.unless)


def _with_letters(witness: Witness, goal: Goal) -> Way:
    """Its letters get names that the claim does not use."""
    taken = {name for tree in goal.trees for name in (*parameters_of(tree), *tree.reads)}

    def free(letter: str) -> str:
        return next(name for i in count() if (name := f"{letter}{i or ''}") not in taken)

    names = {T: parameter(free("t")), TOP: variable(free("k")), BOTTOM: variable(free("l"))}
    then = partial(_breaking, witness, names)
    if not witness.ratio:
        return then
    low, high = witness.ratio
    return by(witnesses.ratio, None, then, top=names[TOP], bottom=names[BOTTOM], low=low, high=high)


def _breaking(witness: Witness, names: Mapping[Node, Node], goal: Goal) -> Way:
    """Exact computation quickly passes over the parts that hold, and other methods would not."""
    if goal.parts[-1].kind == "constant" and len(witness.runs[0][0]) == 4:
        first, second = ([_count(witness.pair(pair), cell) for cell in ENTRIES.values()] for pair in (XY, ZT))
        return by(witnesses.two_values, first=first, second=second)
    rule = witnesses.family if witness.is_family else witnesses.witness
    slowly = partial(for_all_small, substitute(witness.unit, names)) if witness.is_family else None
    for way, (place, part) in product((quickly, slowly), enumerate(goal.parts)):
        for args in _arguments(witness, names, part.kind):
            if proof := carry_out(by(rule, way, way, part=place, **args), goal):
                return proof
    return None


def _count(runs: Sequence[Run], cell: tuple[Node, Node]) -> Node:
    return next((run.times for run in runs if run[:2] == cell), ZERO)


def _arguments(witness: Witness, names: Mapping[Node, Node], kind: str) -> Iterator[dict[str, Any]]:
    gaps = [i for i, (column, _) in enumerate(witness.runs[:-1]) if column[0] is None]
    more = {"small": names[T]} if witness.is_family else {"gap": gaps[0]} if gaps and kind == "holds" else {}
    runs = [(column, substitute(times, names)) for column, times in witness.runs if column[0]]
    for order, weights in _readings(kind, len(runs[0][0]), witness.weights):
        entries = [substitute(u, names) for i in order for column, _ in runs if (u := column[i])]
        if len(entries) == len(order) * len(runs):
            yield {
                "entries": entries,
                "lengths": [u for _, u in runs],
                "weights": [*map(number, weights)],
                **more,
            }


def breaks(witness: Witness, claim: Claim, setting: Setting) -> bool:
    """Whether it is proved to, for all parameters of the setting. The search asks this of its guesses."""
    values = [on_runs(value_in(setting, use.tree), witness.pair(use.pair)) for use in claim.uses]
    whole = goal_in(claim.within(setting), "holds")
    assumed = [on_runs(u, witness.pair(pair)) for u in whole.given if u.reads for pair in claim.pairs]
    goal = replace(whole, given=tuple(u for u in whole.given if not u.reads))
    if witness.ratio:
        low, high = witness.ratio
        goal = goal.assuming(lt(0, TOP), lt(0, BOTTOM), lt(low * BOTTOM, TOP), lt(TOP, high * BOTTOM))
    needed = no(claim.about(claim.relation, values)), every(claim.about(claim.premise, values), *assumed)
    if witness.is_family:
        goals = [goal.that("eventually", u, T) for u in needed]
        return all(carry_out(partial(for_all_small, witness.unit), u) for u in goals)
    return not seems_false(goal := goal.holds(every(*needed))) and bool(quickly(goal) or prove(goal))


def _readings(kind: str, size: int, weights: Sequence[int]) -> list[tuple[Sequence[int], Sequence[int]]]:
    """Which of that many vectors may break a part of this kind, and with which weights."""
    if weights:
        return [(range(size), weights)] if kind in ("psd", "euclidean") else []
    if size == 1:
        return [([0], [1])] if kind == "psd" else [([0, 0], ())] if kind == "holds" else []
    if kind == "psd":
        return [([0], [1]), ([0, 1], ())]
    if kind == "euclidean":  # The triangle on x, y and x again shows that it is not symmetric.
        return [([0, 1, 2 if size == 3 else 0], ())]
    if kind == "holds":
        return [([0, 1], ())] if size != 3 else []
    return [(range(size), ())] if size == (3 if kind == "three sides" else 4) else []

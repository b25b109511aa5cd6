"""Inequalities by the mean value theorem: the margin is not negative at one point, and grows away from it.

The sign of the slope is a goal like any other, so it may in turn be proved by the next derivative.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count, islice

import numpy as np

from simdsl.checker import calculus, logic
from simdsl.checker.goals import Goal, Step
from simdsl.checker.values import values_in
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import (
    conjuncts,
    every,
    finite,
    implies,
    le,
    lt,
    outside_reductions,
    unknown_number,
)
from simdsl.ir.ops import CHOICES, COMPARISONS, REDUCTIONS, TRUTHS, Op
from simdsl.ir.symbols import ONE, ZERO, N, X, Y
from simdsl.ir.tree import Node, parameter, parameters_of, substitute
from simdsl.proofs.falsify.sampler import COARSE, Sample
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.proofs.signs.computing import without_holes

ORDERS: dict[object, int] = {Op.LT: 1, Op.LE: 1, Op.GT: -1, Op.GE: -1}
_MOST_DERIVATIVES, _MOST_PLANS, _LARGEST = 3, 2, 400
_POINTS = 4000
_TOLERANCE = COARSE._replace(absolute=1e-15)  # As cos(pi/2) is not 0 in floats.
_ROUND = (-2, -1, -0.5, 0, 0, 0.25, 0.5, 1, 1, 2, 3)


def new_letter(goal: Goal, *others: Node, name: str = "t") -> Node:
    taken = {name for tree in (*goal.trees, *others) for name in parameters_of(tree)}
    return parameter(next(u for u in (f"{name}{k or ''}" for k in count()) if u not in taken))


@lru_cache(maxsize=64)
def _points(given: tuple[Node, ...], unknowns: tuple[Node, ...], domain: str) -> dict[Node, np.ndarray]:
    random, known = np.random.default_rng(0), {}
    for node in unknowns:
        spread = random.choice((-1, 1, 1), _POINTS) * np.exp(random.normal(-0.3, 1.1, _POINTS))
        values = np.where(random.random(_POINTS) < 0.3, random.choice(_ROUND, _POINTS), spread)
        if node in (X, Y):
            values = values if domain == "real" else np.abs(values)
        elif node.op is Op.VARIABLE:
            values = np.maximum(np.round(2 * np.abs(values)), node is N)
        known[node] = values
    kept = Sample.at(known | {unknown_number("row"): np.zeros(_POINTS)}).where(every(*given))
    return {node: values[kept] for node, values in known.items()}


def points_of(goal: Goal) -> dict[Node, np.ndarray]:
    """Numbers for its letters, entries and sums that meet its plain hypotheses. They only guide a search."""
    given = tuple(u for u in goal.given if not values_in(u))
    leaves = (node for tree in (*given, *goal.terms) for node in outside_reductions(tree))
    unknowns = dict.fromkeys(u for u in leaves if u.op in (Op.PARAMETER, Op.VARIABLE, *REDUCTIONS))
    return _points(given, tuple(unknowns), goal.domain)


def seems(claim: Node, points: dict[Node, np.ndarray]) -> bool:
    sample = Sample.at(points, _TOLERANCE)
    return bool(sample.where(claim)[sample.is_reliable(claim)].all())


def often_fails(goal: Goal) -> bool:
    """At more points than rounding would explain. The goal is plain."""
    sample = Sample.at(points_of(goal), _TOLERANCE)
    return bool((~sample.where(goal.term) & sample.is_reliable(goal.term)).sum() > _POINTS // 200)


def exactly(goal: Goal) -> Step | None:
    """A proof by signs or by slopes if there is one, as those need no solver."""
    if set(conjuncts(goal.term)) <= {ONE, *goal.given}:
        return prove(goal)
    by_slopes = (carry_out(way, goal) for way in by_slope(goal))
    return without_holes(goal) or next(filter(None, by_slopes), None) or prove(goal)


@tactic("holds", cost=70)
def by_slope(goal: Goal) -> Iterator[Way]:
    """For a comparison of plain terms with functions in them."""
    claim = goal.term
    if claim.op not in ORDERS or claim.size > _LARGEST or values_in(claim) or not has_functions(claim):
        return
    points = points_of(goal)
    if not points or not len(next(iter(points.values()))) or not seems(claim, points):
        return
    choices = (node for node in outside_reductions(claim) if node.op in CHOICES and node.args[0].op in TRUTHS)
    if choice := next(choices, None):
        test, *branches = choice.args
        yield by(logic.cases, *(by(logic.equals, old=choice, new=branch) for branch in branches), test=test)
    else:
        yield from islice(_plans(goal, points), _MOST_PLANS)


def has_functions(claim: Node) -> bool:
    """Other than roots."""
    return any(
        (isinstance(node.op, Function) and node.op is not SQRT)
        or (node.op is Op.POW and node.args[1].op is not Op.NUMBER)
        for node in outside_reductions(claim)
    )


def _plans(goal: Goal, points: dict[Node, np.ndarray]) -> Iterator[Way]:
    low, high = goal.term.args[:: ORDERS[goal.term.op]]
    margin, strict = high if low is ZERO else high - low, goal.term.op in (Op.LT, Op.GT)
    if sum(name.startswith("t'") for name in parameters_of(every(*goal.trees))) >= _MOST_DERIVATIVES:
        return
    letter = new_letter(goal, name="t'")
    leaves = [node for node in outside_reductions(margin) if node in points]
    for moving in sorted(leaves, key=lambda node: not str(node).startswith("t'")):
        function = substitute(margin, {moving: letter}, lambda node: node.op in REDUCTIONS)
        slope, continuous, smooth = (
            substitute(part, {letter: moving}) for part in calculus.germ(function, letter)
        )
        tests = (u for u in goal.given if u.op in COMPARISONS and moving in u.args)
        for anchor in dict.fromkeys([*(end for test in tests for end in test.args), ZERO, ONE, *leaves]):
            if moving in outside_reductions(anchor):
                continue
            start, below = substitute(function, {letter: anchor}), lt if strict else le
            is_steep = strict and not seems(lt(0, start), points)
            rises, falls = ((lt if is_steep else le)(*pair) for pair in ((ZERO, slope), (slope, ZERO)))
            needed = every(
                le(0, start),
                finite(start),
                continuous,
                implies(lt(anchor, moving), every(smooth, rises)),
                implies(lt(moving, anchor), every(smooth, falls)),
            )
            if continuous is ZERO or not seems(needed, points):
                continue
            last = by(logic.lemma, claim=(le if is_steep else below)(0, start))
            away = partial(by, calculus.mean_value, None, None, None, last, letter=letter, strict=is_steep)
            up = away(function=function, low=anchor, high=moving)
            down = away(function=-function, low=moving, high=anchor)
            if seems(le(anchor, moving), points):
                yield up
            elif seems(le(moving, anchor), points):
                yield down
            else:
                yield by(logic.cases, up, down, test=le(anchor, moving))

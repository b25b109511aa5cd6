"""Pairs in general position that meet a goal's hypotheses. They only guide the search."""

from functools import lru_cache

import numpy as np

from simdsl.checker.goals import Goal
from simdsl.ir.logic import every, outer_reductions
from simdsl.ir.ops import Op
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import assignments, columns
from simdsl.proofs.goals import setting_of

_ROWS, _WIDTH = 400, 4


def masses_of(goal: Goal) -> dict[Node, Node]:
    """The positive numbers that the hypotheses give for sum(x) and sum(y)."""
    equations = [sides for u in goal.given if u.op is Op.EQ for sides in (u.args, u.args[::-1])]
    numbers = {total: k for total, k in equations if k.op is Op.NUMBER and k.value > 0}
    numbers |= {total: numbers[other] for total, other in equations if other in numbers}
    return {v: numbers[Node(Op.SUM, v)] for v in (X, Y) if Node(Op.SUM, v) in numbers}


@lru_cache(maxsize=32)
def typical_pairs(goal: Goal) -> Sample:
    random, masses = np.random.default_rng(0), masses_of(goal)
    times = 1.0 * (np.arange(_WIDTH) < random.integers(2, _WIDTH + 1, (_ROWS, 1)))
    x, y = random.normal(size=(2, _ROWS, _WIDTH)) * random.choice((0.2, 1, 2), (_ROWS, 1))
    rows = {v: u if goal.domain == "real" else np.exp(u) for v, u in ((X, x), (Y, y))}
    for v, mass in masses.items():
        rows[v] = rows[v] * float(mass.value) / (rows[v] * times).sum(axis=1, keepdims=True)
    grid = columns(assignments(setting_of(goal), *goal.trees))
    known = {node: np.resize(values, _ROWS) for node, values in grid.items()}
    kept = Sample(rows[X], rows[Y], times, known).where(every(*goal.given))
    return Sample(rows[X][kept], rows[Y][kept], times[kept], {node: u[kept] for node, u in known.items()})


def ties_sums(goal: Goal) -> bool:
    """Whether the range of each sum is not enough: the claim fails if the sums are of different pairs."""
    pairs, random = typical_pairs(goal), np.random.default_rng(0)
    totals = [u for u in outer_reductions(goal.term) if u.args[0] not in masses_of(goal)]
    mixed = {u: random.permutation(pairs.column(u)) for u in totals}
    letters = {u: pairs.column(u) for u in map(parameter, parameters_of(goal.term))}
    return not Sample(pairs(X), pairs(Y), pairs.times, letters | mixed).where(goal.term).all()

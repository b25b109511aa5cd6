"""What the parameters must meet for a claim on 0/1 vectors, each with the vectors that break it otherwise.

For two formulas to rank alike, that may need infinitely many tables. Gradients and ties then suggest it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations, product, zip_longest
from math import prod
from typing import Any

import numpy as np

from simdsl.checker.calculus import derivative
from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.logic import every, le, lt, no, unknown_number
from simdsl.ir.ops import JUMPS, TRUTHS, Op
from simdsl.ir.polynomials import Term, TooHard, coefficients, members
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import INF, ONE, A, B, C, D
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.faces import RationalForms
from simdsl.limits.resolution import T
from simdsl.proofs.binary.parameters import LARGE, always, as_claim, where_true, with_large
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.example import CELLS, Example
from simdsl.proofs.common.witness import BOTTOM, TOP, Witness
from simdsl.proofs.falsify.trials import on_tables, small_points
from simdsl.proofs.signs.unknowns import is_rational

Necessity = tuple[Node, Witness]
"""The witness fails wherever the condition does. If it has a ratio, that is only a guess."""
_Change = tuple[Node, Node, Node]
"""What some positions count as in one table, what in the other, and how many they are."""

_TRADES = {None: ((A, D), (B, D), (C, D)), "x": ((A, B), (C, D)), "y": ((A, C), (B, D))}
"""Directions between tables that are compared: one count rises as another falls."""
_POINTS = ((4, 9, 1, 16), (7, 5, 1, 3), (3, 1, 11, 2))
_RESTS = (((1, 0), (0, 1)), ((1, 2), (2, 1)), ((1, 0), (2, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 3)))
"""Values of the two small counts, in one table and in the other."""
_RATIO = unknown_number("ratio")


def necessities(problem: CountProblem[Any], example: Example, turn: int) -> Iterator[Necessity]:
    if not isinstance(problem.claim, SameOrder):
        yield from _at_example(problem, example, grows=turn > 0)
        return
    at_example = _at_example(problem, example, grows=turn > 1)
    needed, witness = next(_at_example(problem, example, grows=False))
    if always(no(needed), problem.setting, problem.parameters):
        yield needed, witness
    if not problem.setting.pair_conditions and turn < 2:
        yield from _shared_ties(problem) if turn else _parallel_gradients(problem)
    yield from at_example


def _at_example(problem: CountProblem[Any], example: Example, *, grows: bool) -> Iterator[Necessity]:
    """The claim on this example, and in the limit as some of its counts grow."""
    layout, witness = problem.layout, Witness.of(example)
    fixed = dict(zip(layout.counts, map(number, layout.counts_in(example)), strict=True))
    formula = replace(problem, setting=replace(problem.setting, conditions=())).formula
    yield problem.setting.summed_out(substitute(formula, fixed)), witness
    present = [cell for cell, times in fixed.items() if times.value]
    for growing in [present, *([cell] for cell in present)] if grows else []:
        with suppress(TooHard):
            grown = substitute(formula, fixed | {cell: fixed[cell] * LARGE for cell in growing})
            columns = [layout.cells[cell] for cell in growing]
            runs = (
                (entries, _often(times) if column in columns else times)
                for (column, _), (entries, times) in zip(example.runs, witness.runs, strict=True)
            )
            yield as_claim(where_true(grown, with_large(problem.parameters))), Witness(tuple(runs))


def _often(times: Node) -> Node:
    return ONE / T if times is ONE else times * (ONE / T)


def _inside(problem: CountProblem[SameOrder]) -> list[Node]:
    """The two formulas on tables without a zero count."""
    written = replace(problem.setting, defined_only=True)
    facts = written.facts.given(dict.fromkeys(CELLS, POSITIVE))
    return [simplify(with_n_as_total(written.resolved(tree)), facts) for tree in problem.claim.measures]


def _parallel_gradients(problem: CountProblem[SameOrder]) -> Iterator[Necessity]:
    """Unless they are parallel, some step from a large table raises one formula and lowers the other."""
    if any(_seems_reordered(problem, tree) for tree in problem.claim.measures):
        return
    fixed, trees, facts, later = problem.claim.fixed, _inside(problem), problem.setting.facts, []
    planes = [*combinations(_TRADES[fixed], 2), *([] if fixed else [((A, B), (D, B))])]
    for counts, (first, second) in product(_POINTS, planes):
        point = dict(zip(CELLS, map(number, counts), strict=True))
        for other in (second, second[::-1]):
            slopes = [_slope(u, point, *first) * _RATIO + _slope(u, point, *other) for u in trees]
            changes = [(count, count, _often(times)) for count, times in point.items()]
            changes += [(first[1], first[0], TOP), (other[1], other[0], BOTTOM)]
            for found in _no_inversion(slopes, changes, facts):
                if all(facts(end).signs == POSITIVE for end in found[1].ratio or ()):
                    yield found
                else:  # The signs of its ends would make cases of the condition.
                    later.append(found)
    yield from later


def _slope(tree: Node, point: dict[Node, Node], up: Node, down: Node) -> Node:
    tests = {node: substitute(node, point) for node in walk(tree) if node.op in TRUTHS | {Op.SIGN}}
    branch = substitute(tree, tests)
    return substitute(derivative(branch, up) - derivative(branch, down), point)


def _seems_reordered(problem: CountProblem[SameOrder], tree: Node) -> bool:
    """Whether doubling all counts seems to change its order. A small table is then no guide."""
    rows, written = small_points(4) + 1, replace(problem.setting, defined_only=True)
    for values in problem.samples[:2]:
        plain, doubled = (on_tables(tree, rows * k, written, values) for k in (1, 2))
        ordered = doubled[np.argsort(plain)]
        if (np.diff(ordered[np.isfinite(ordered)]) < -1e-6).any():
            return True
    return False


def _shared_ties(problem: CountProblem[SameOrder]) -> Iterator[Necessity]:
    """Two rational formulas must reverse an order at the same ratio, as two large counts change places."""
    trees, fixed = _inside(problem), problem.claim.fixed
    if not all(map(is_rational, trees)) or any(node.op in JUMPS for tree in trees for node in walk(tree)):
        return
    for (up, down), sizes in product(_TRADES[fixed], _RESTS):
        rest = [count for count in CELLS if count not in (up, down)]
        if fixed and sum(sizes[0]) != sum(sizes[1]):
            continue
        few = ([rest[0]] * first + [rest[1]] * second for first, second in sizes)
        changes = [(up, down, _often(TOP)), (down, up, _often(BOTTOM))]
        changes += [(one, other, ONE) for one, other in zip_longest(*few, fillvalue=down)]
        gaps = [_on(tree, changes, 0) - _on(tree, changes, 1) for tree in trees]
        yield from _no_inversion(gaps, changes, problem.setting.facts)


def _on(tree: Node, changes: Sequence[_Change], side: int) -> Node:
    table = {count: sum((u[2] for u in changes if u[side] is count), number(0)) for count in CELLS}
    return substitute(substitute(tree, table), {TOP: _RATIO, BOTTOM: ONE})


def _no_inversion(gaps: Sequence[Node], changes: Sequence[_Change], facts: Facts) -> Iterator[Necessity]:
    """For small T, the gaps have the signs of the two differences. These may differ between two roots."""
    forms = RationalForms()
    forms.facts = facts
    runs = tuple((tuple(map(number, CELLS[one] + CELLS[other])), times) for one, other, times in changes)
    with suppress(TooHard):
        small, ratio = (members(forms(u).variables)[0] for u in (T, _RATIO))
        parts = [part for term in map(forms, gaps) for part in (term.top, term.bottom)]
        if not all(parts):
            return
        leading = [next(iter(coefficients(part, small).values())) for part in parts]
        scale, factors = prod(leading[1:], start=leading[0]).factor()
        odd = [factor for factor, k in factors if k % 2]
        sign = Term(prod(odd, start=forms.ring.constant(scale)))
        lines = [coefficients(factor, ratio) for factor in odd if factor.degrees()[ratio] == 1]
        roots = [Term(-line[0], line[1]) for line in lines if 0 in line]
        for ends in permutations((u for u in roots if 1 in facts(forms.tree(u)).signs), 2):
            low, high, middle = map(forms.tree, (*ends, sign.replaced(ratio, (ends[0] + ends[1]) / 2)))
            is_inverted = every(le(0, low), lt(low, high), lt(high, INF), lt(middle, 0))
            yield no(is_inverted), Witness(runs, ratio=(low, high))

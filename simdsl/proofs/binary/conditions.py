"""What the parameters must meet for a claim on 0/1 vectors, each with the vectors that break it otherwise.

For two formulas to rank alike, that may need infinitely many tables. Gradients and ties then suggest it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations, product, zip_longest
from typing import Any

import numpy as np
import sympy

from simdsl.checker.calculus import derivative
from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.logic import every, le, lt, no
from simdsl.ir.ops import JUMPS, TRUTHS, Op
from simdsl.ir.polynomials import Term, TooHard, coefficients
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import INF, ONE, A, B, C, D
from simdsl.ir.sympy_form import NoValue, from_sympy, is_small, to_sympy
from simdsl.ir.tree import Node, number, parameter, substitute, walk
from simdsl.limits.faces import RationalForms
from simdsl.limits.resolution import T
from simdsl.proofs.binary.parameters import LARGE, as_claim, where_true, with_large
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
_POINTS = ((2, 3, 5, 7), (7, 5, 1, 3), (3, 1, 11, 2))
_RESTS = (((1, 0), (0, 1)), ((1, 2), (2, 1)), ((1, 0), (2, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 3)))
"""Values of the two small counts, in one table and in the other."""
_RATIO = parameter("·")


def necessities(problem: CountProblem[Any], example: Example, turn: int) -> Iterator[Necessity]:
    if not isinstance(problem.claim, SameOrder):
        yield from _at_example(problem, example, grows=turn > 0)
        return
    at_example = _at_example(problem, example, grows=turn > 1)
    if all(problem.refuted_by(replace(example, parameters=values)) for values in problem.samples):
        yield from at_example  # It may rule out all parameters at once.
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
    for counts, (first, second) in product(_POINTS, combinations(_TRADES[problem.claim.fixed], 2)):
        point = dict(zip(CELLS, map(number, counts), strict=True))
        for other in (second, second[::-1]):
            slopes = [_slope(u, point, *first) * _RATIO + _slope(u, point, *other) for u in _inside(problem)]
            changes = [(count, count, _often(times)) for count, times in point.items()]
            yield from _no_inversion(slopes, [*changes, (*first[::-1], TOP), (*other[::-1], BOTTOM)])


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
        changes += [(*kinds, ONE) for kinds in zip_longest(*few, fillvalue=down)]
        with suppress(TooHard):
            gaps = [_leading(_on(tree, changes, 0) - _on(tree, changes, 1)) for tree in trees]
            yield from _no_inversion(gaps, changes)


def _on(tree: Node, changes: Sequence[_Change], side: int) -> Node:
    table = {count: sum((u[2] for u in changes if u[side] is count), number(0)) for count in CELLS}
    return substitute(substitute(tree, table), {TOP: _RATIO, BOTTOM: ONE})


def _leading(gap: Node) -> Node:
    """What has the sign of a rational function for small T."""
    forms = RationalForms()
    term = forms(gap)
    if not term.top or T not in forms.leaves:
        raise TooHard
    top, bottom = (
        next(iter(coefficients(u, forms.leaves.index(T)).values())) for u in (term.top, term.bottom)
    )
    return forms.tree(Term(top * bottom))


def _no_inversion(gaps: Sequence[Node], changes: Sequence[_Change]) -> Iterator[Necessity]:
    """The gaps have the signs of the two differences, by the ratio. These may differ between two roots."""
    ratio = sympy.Symbol(_RATIO.value)
    with suppress(NoValue):
        if not is_small(both := to_sympy(simplify(gaps[0] * gaps[1], Facts(overflow=False)))):
            return
        leaves = {symbol: parameter(symbol.name) for symbol in both.free_symbols}
        both = sympy.factor(both)
        factors = [u.as_base_exp()[0] for u in sympy.Mul.make_args(both)]
        lines = [u for u in factors if u.has(ratio) and not u.diff(ratio).has(ratio)]
        roots = [from_sympy(sympy.factor(-u.subs(ratio, 0) / u.diff(ratio)), leaves) for u in lines]
        sign = from_sympy(both, leaves)
        runs = tuple((tuple(map(number, CELLS[one] + CELLS[other])), times) for one, other, times in changes)
        for low, high in permutations(roots, 2):
            is_inverted = lt(substitute(sign, {_RATIO: (low + high) / 2}), 0)
            yield (
                no(every(le(0, low), lt(low, high), lt(high, INF), is_inverted)),
                Witness(runs, ratio=(low, high)),
            )

"""The least and greatest values of a formula.

Floats suggest where each end lies: at a table, or at the end of a ray of tables. The exact value there is
then proved to be a bound. Failing that, round numbers are tried.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import numpy as np
import sympy

from simdsl.checker import exact, replay
from simdsl.checker.claim import XY
from simdsl.checker.setting import Setting
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import defined, every, ge, gt, implies, le, lt
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.sympy_form import Expr, is_small
from simdsl.ir.tree import INF, NAN, ONE, ZERO, A, B, C, D, N, Node, number, parameters_of, substitute, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import LARGE, parameter_unknowns, premise, premises, samples, with_large
from simdsl.proofs.binary.problem import CountProblem, Finding, comparison
from simdsl.proofs.falsify import trial_tables
from simdsl.proofs.falsify.sampler import FINE, Array, close
from simdsl.proofs.falsify.trial_parameters import Assignment
from simdsl.proofs.falsify.trial_tables import Rows, on_tables
from simdsl.proofs.range_ends import End, as_range
from simdsl.proofs.signs.proof import is_proved
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore

_RAYS = sorted(filter(any, product((None, 0, 1, 2), repeat=4)), key=lambda ray: sum(filter(None, ray)))
"""Each count is 0, or a power of one large number."""
_FAR = 10**5


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    ends = {-1: End(-INF), 1: End(INF)}
    given = parameter_unknowns(setting, [tree])
    for side, values in product(ends, samples(setting, given)[:1]):
        for end in _guesses(tree, side, setting, values):
            if end.bound in (INF, -INF):
                proof: Finding = Verdict("proved") if end.bound is ends[side].bound else None
            else:
                proof = _settled((le if side > 0 else ge)(tree, end.bound), setting)
            if isinstance(proof, Verdict):
                ends[side] = end._replace(proof=proof.steps)
                offer(as_range(ends, _factored))
                break
    for side, end in ends.items():
        if end.is_attained is None:
            strict = _settled((lt if side > 0 else gt)(tree, end.bound), setting)
            if isinstance(strict, Verdict):
                ends[side] = end._replace(is_attained=False, reach=f"{end.reach} No table has that value.")
            elif strict and not given.all:
                ends[side] = end._replace(is_attained=True, reach=_at_table(PAIR.counts_in(strict.example)))
            offer(as_range(ends, _factored))
    return as_range(ends, _factored)


def _settled(claim: Node, setting: Setting) -> Finding:
    problem = CountProblem(comparison(claim), setting)
    return problem.find() or problem.prove()


def _at_table(counts: Sequence[int]) -> str:
    return f"The table (a, b, c, d) = {tuple(counts)} has that value."


def _always(claims: Iterable[Node], tree: Node, setting: Setting) -> bool:
    """For all parameters, and for LARGE as it grows."""
    unknowns = with_large(parameter_unknowns(setting, [tree]))
    return is_proved(implies(premises(setting), every(*claims)), unknowns)


def _factored(bound: Expr) -> Expr:
    return sympy.factor(bound) if is_small(bound) and not bound.has(sympy.exp) else bound


def _guesses(tree: Node, side: int, setting: Setting, values: Assignment) -> Iterator[End]:
    def scores(rows: Rows) -> Array:
        return np.asarray(np.fmax(side * on_tables(tree, rows, setting, values), -np.inf))

    small, large = trial_tables.small_points(4), trial_tables.large_points(4)
    near = trial_tables.points_near_constants(tree, 4)
    rays = np.array([[0 if power is None else _FAR**power for power in ray] for ray in _RAYS])
    yield from _at_best(small, scores(small), tree, setting)
    if not setting.pair_conditions:
        found = scores(rays)
        for place in islice(np.argsort(-found.round(9), kind="stable"), 3):
            yield from _along(_RAYS[place], tree, setting)
    rows = np.concatenate([small, near, large])
    rows = rows[rows.any(axis=1)]
    yield from _at_best(rows, scores(rows), tree, setting)
    if abs(best := float(scores(rows).max())) < 1000:
        yield from (End(number(side * (math.ceil(best - 1e-9) + more))) for more in (0, 1))


def _at_best(rows: Rows, scores: Array, tree: Node, setting: Setting) -> Iterator[End]:
    """The exact value at the smallest of the tables that score highest."""
    best = rows[close(scores, scores.max(), FINE)]
    counts = best[np.argmin(best.sum(axis=1))].tolist()
    table = dict(zip((A, B, C, D, N), map(number, (*counts, sum(counts))), strict=True))
    value = simplify(substitute(setting.resolved(tree), table), setting.facts)
    admitted = (substitute(premise(condition, setting), table) for condition in setting.pair_conditions)
    with suppress(exact.Undecided):
        if (bound := _plain(value, tree, setting)) and _always(admitted, tree, setting):
            yield End(bound, _at_table(counts), is_attained=True)


def _along(ray: tuple[int | None, ...], tree: Node, setting: Setting) -> Iterator[End]:
    """The limit along a ray, if no condition in the formula changes on it."""
    powers = dict(zip(PAIR.counts, ray, strict=True))
    zeros = {count: ZERO for count, power in powers.items() if power is None}
    facts = setting.facts.given({count: POSITIVE for count in powers if count not in zeros})
    face = simplify(substitute(substitute(setting.resolved(tree), PAIR.table(XY)), zeros), facts)
    if any(node.op in COMPARISONS | {Op.IF, Op.RARE, Op.SIGN} for node in walk(face)):
        return
    path = {count: ONE / T**power if power else ONE for count, power in powers.items()}
    moving = substitute(face, path)
    far = substitute(moving, {T: ONE / LARGE})
    with suppress(exact.Undecided):
        bound = _plain(limit(face, path, setting.facts), tree, setting)
        if bound and (
            not setting.facts.given({T: POSITIVE})(moving).may_be_undefined
            or _always([defined(far)], tree, setting)
        ):
            table = ", ".join({None: "0", 0: "1", 1: "m"}.get(power, f"m^{power}") for power in ray)
            yield End(bound, f"The tables (a, b, c, d) = ({table}) tend to {bound} as m grows.", None)


def _plain(value: Node, tree: Node, setting: Setting) -> Node | None:
    """A constant in its simplest form, or a formula without conditions that always has a value."""
    if not parameters_of(value):
        constant = replay.evaluate(value, {})
        return None if exact.is_undefined(constant) else exact.as_tree(constant)
    if any(node in (NAN, INF) or node.op in COMPARISONS for node in walk(value)):
        return None
    written = replace(setting, defined_only=True).resolved(value)
    return value if _always([defined(written)], tree, setting) else None

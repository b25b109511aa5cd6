"""The triangle inequality for formulas in the counts: by range, through a known metric, or on three rows.

A function of a known metric leaves a claim in one or three unknowns, where the direct claim has eight.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np
import sympy

from simdsl.checker import metrics
from simdsl.ir.functions import Function
from simdsl.ir.logic import eq
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, C, D, N
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, number, parameters_of, substitute, walk
from simdsl.proofs.falsify.trials import standard_tables, table_sample
from simdsl.proofs.numeric.transforms import S, applied, as_function, as_sympy
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.psd.parts import Parts, with_parts
from simdsl.proofs.psd.triangle import composed, seems_to_obey
from simdsl.proofs.signs.computing import case_by_case, without_holes

_FIELD = (Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.POW)
_JACCARD = Node(Op.IF, eq(B + C, 0), ZERO, (B + C) / (A + B + C))
_METRICS = ((B + C, S, (INF,)), ((B + C) / N, N * S, (ONE,)), (_JACCARD, N * S, (INF, ONE)))
"""Each with the mismatches of a pair that has no d and is at the distance `S`, and bounds on its values."""


@tactic("triangle", cost=10)
@with_parts
def through_a_metric(parts: Parts) -> Iterator[Way]:
    """The closure rules reach most such formulas too, but more slowly."""
    goal = parts.goal
    if goal.domain != "binary" or not goal.term.reads - {"n"} or not seems_to_obey(parts, goal.term):
        return
    value = parts.plain(goal.term)
    yield from _by_range(parts, value)
    if not parameters_of(value) and all(map(_is_rational, walk(value))):
        yield by(metrics.three_rows, without_holes)
    for metric, mismatches, bounds in _METRICS:
        table = {A: N - mismatches, B: mismatches, C: ZERO, D: ZERO}
        profiles = (substitute(form, table) for form in (parts.generic(value), value))
        if profile := next((f for f in profiles if parts.seems_to_be(applied(f, metric))), None):
            yield from composed(parts, simplify(_cancelled(profile, parts), parts.facts), metric, bounds)


@tactic("three sides", "triangle", cost=30)
@with_parts
def on_three_rows(parts: Parts) -> Iterator[Way]:
    if parts.goal.kind == "three sides":
        yield from _by_range(parts, parts.plain(parts.goal.term))
    if parts.goal.domain == "binary" and seems_to_obey(parts, parts.goal.term):
        yield by(metrics.three_rows, case_by_case)


def _by_range(parts: Parts, value: Node) -> Iterator[Way]:
    """Any formula whose greatest value is at most twice its least obeys it."""
    if parts.goal.domain == "binary" and not parameters_of(value):
        sample = table_sample(standard_tables(), {})
        scores = np.where(sample.where(parts.given), sample.column(value), np.nan)
        least, most = np.fmin.reduce(scores), np.fmax.reduce(scores)
        if 0 < most <= 2.000001 * least < np.inf:
            yield by(
                metrics.narrow_range, least=number(Fraction(least / 2 + most / 4).limit_denominator(1000))
            )


def _is_rational(node: Node) -> bool:
    is_root = node.op is Op.POW and (node.args[1].op is not Op.NUMBER or node.args[1].value % 1)
    return not (is_root or isinstance(node.op, Function))


def _cancelled(function: Node, parts: Parts) -> Node:
    """With each of its fractions in lowest terms, so that n drops out."""
    if not all(_is_rational(u) and (not u.args or u.op in _FIELD) for u in walk(function)):
        return function.with_args(*(_cancelled(arg, parts) for arg in function.args))
    u = sympy.Dummy(positive=True)
    with suppress(NoValue):
        if is_small(expr := as_sympy(function, u, parts.setting)):
            return as_function(sympy.cancel(expr), u)
    return function

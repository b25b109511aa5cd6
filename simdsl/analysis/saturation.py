"""Where float64 gives one value to pairs whose exact values differ."""

from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from simdsl.analysis.calculus.transfer import as_transfer
from simdsl.ir.logic import outer_reductions
from simdsl.ir.symbols import A, B, C, D, N, uses_counts
from simdsl.ir.tree import Node, parameters_of, substitute
from simdsl.lower.program import to_program
from simdsl.proofs.common.exact import Undecided, compare, is_undefined
from simdsl.proofs.common.replay import evaluate
from simdsl.proofs.common.setting import Setting
from simdsl.runtime.recomputing import count_pairs, recompute

JACCARD = "a/(a + b + c)"
"""The variable of a formula in the counts."""

_STEPS = 1000
_SHORTEST_RUN = 5


class Saturation(NamedTuple):
    """The value is `value` where the variable is on this side of `edge`."""

    variable: str
    side: Literal["above", "below"]
    edge: float
    value: float


def saturation(tree: Node) -> list[Saturation]:
    """Found on a sweep of pairs from unlike to like, with the code that evaluation runs."""
    if uses_counts(tree):
        shared = np.arange(1.0, _STEPS)
        tables = [2 * shared, _STEPS - shared, _STEPS - shared, np.full_like(shared, 2 * _STEPS)]
        return _flat_ends(tree, JACCARD, shared / _STEPS, tables)
    transfer = as_transfer(tree)
    if not transfer or transfer.tree.reads or len(outer_reductions(transfer.core)) > 1:
        return []
    sizes = np.geomspace(1e-3, 1e4, _STEPS)
    in_one_count = substitute(transfer.tree, {transfer.variable: A})
    return _flat_ends(in_one_count, str(transfer.core), sizes, [sizes, *np.ones((3, _STEPS))])


def _flat_ends(tree: Node, variable: str, sweep: Any, tables: list[Any]) -> list[Saturation]:
    if parameters_of(tree):
        return []
    values = recompute(to_program(tree, counts=True), count_pairs(*tables)).floats().ravel()

    def exact(step: int) -> Any:
        counts = {count: Fraction(column[step]) for count, column in zip((A, B, C, D), tables, strict=True)}
        return evaluate(Setting().resolved(tree), {**counts, N: sum(counts.values(), Fraction())})

    def differ(first: int, second: int) -> bool:
        with suppress(Undecided):
            return not is_undefined(exact(first)) and compare(exact(first), exact(second)) != 0
        return False

    found = []
    steps = np.arange(len(values))
    for side, inward, rounding in (("above", steps[::-1], ROUND_CEILING), ("below", steps, ROUND_FLOOR)):
        run = inward[np.logical_and.accumulate(values[inward] == values[inward[0]])]
        if len(run) >= _SHORTEST_RUN and differ(run[-1], run[-2]):
            edge = float(Context(prec=2, rounding=rounding).create_decimal(repr(float(sweep[run[-1]]))))
            found.append(Saturation(variable, side, edge, float(values[run[0]])))  # type: ignore[arg-type]
    return found

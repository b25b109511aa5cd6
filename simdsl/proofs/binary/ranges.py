"""The least and greatest values of a formula.

Floats suggest where each end lies: at a table, or at the end of a ray of tables. The exact value there is
then proved to be a bound. Failing that, round numbers are tried.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.language.tree import (
    COMPARISONS,
    INF,
    NAN,
    ONE,
    ZERO,
    A,
    B,
    C,
    D,
    N,
    Node,
    number,
    substitute,
    walk,
)
from simdsl.proofs import exact, replay
from simdsl.proofs.binary import search
from simdsl.proofs.binary.layouts import PAIR, XY
from simdsl.proofs.binary.parameters import parameter_unknowns, samples
from simdsl.proofs.binary.properties import comparison
from simdsl.proofs.binary.rankings import on_tables
from simdsl.proofs.binary.statement import Parameters
from simdsl.proofs.setting import Setting
from simdsl.proofs.verdict import Range
from simdsl.proofs.worker import Offer, ignore
from simdsl.symbolic.cases import is_small
from simdsl.symbolic.facts import POSITIVE
from simdsl.symbolic.sympy_form import to_sympy
from simdsl.symbolic.tidying import tidy

_RAYS = sorted(product((None, 0, 1, 2), repeat=4), key=lambda ray: sum(filter(None, ray)))
"""Each count is 0, or a power of one large number."""
_RAYS = [ray for ray in _RAYS if any(ray)]
_LARGE = 10**5


class _End(NamedTuple):
    bound: Node
    reach: str = ""
    """How values come near it, if they are known to."""
    is_attained: bool = False
    proof: tuple[str, ...] = ()


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    ends = {-1: _End(-INF), 1: _End(INF)}
    for values in samples(setting, parameter_unknowns(setting, [tree]))[:1]:
        for side in ends:
            for end in _guesses(tree, side, setting, values):
                claim = comparison(Node("le" if side > 0 else "ge", tree, end.bound))
                if end.bound in (INF, -INF):
                    proof: object = [] if end.bound is ends[side].bound else None
                else:
                    proof = claim.find(setting) or claim.prove(setting)
                if isinstance(proof, list):
                    ends[side] = end._replace(proof=tuple(proof))
                    offer(_as_range(*ends.values()))
                    break
    return _as_range(*ends.values())


def _as_range(low: _End, high: _End) -> Range:
    exprs = [to_sympy(end.bound) for end in (low, high)]
    steps = tuple(step for end in (low, high) for step in (*end.proof, end.reach) if step)
    least, most = (
        sympy.factor(expr) if is_small(expr) and not expr.has(sympy.exp) else expr for expr in exprs
    )
    return Range(least, most, (bool(low.reach), bool(high.reach)), (low.is_attained, high.is_attained), steps)


def _guesses(tree: Node, side: int, setting: Setting, values: Parameters) -> Iterator[_End]:
    def scores(rows: search.Rows) -> search.Floats:
        return np.fmax(side * on_tables(tree, rows, setting, values), -np.inf)

    small, large = search.small_points(4), search.large_points(4)
    near = search.points_near_constants(tree, 4)
    rays = np.array([[0 if power is None else _LARGE**power for power in ray] for ray in _RAYS])
    yield from _at_best(small, scores(small), tree, setting, values)
    if not setting.pair_conditions:
        found = scores(rays)
        for place in islice(np.argsort(-found.round(9), kind="stable"), 3):
            yield from _along(_RAYS[place], tree, setting)
    rows = np.concatenate([small, near, large])
    rows = rows[rows.any(axis=1)]
    yield from _at_best(rows, scores(rows), tree, setting, values)
    if abs(best := float(scores(rows).max())) < 1000:
        yield from (_End(number(side * (math.ceil(best - 1e-9) + more))) for more in (0, 1))


def _at_best(
    rows: search.Rows, scores: search.Floats, tree: Node, setting: Setting, values: Parameters
) -> Iterator[_End]:
    best = rows[search.is_near(scores, scores.max())]
    counts = best[np.argmin(best.sum(axis=1))].tolist()
    table = dict(zip((A, B, C, D, N), map(number, (*counts, sum(counts))), strict=True))
    value = tidy(substitute(setting.resolved(tree), table), setting.facts)
    with suppress(exact.Undecided):
        if replay.is_admitted(setting, PAIR.example(counts, values), XY) and (bound := _plain(value)):
            yield _End(bound, f"The table (a, b, c, d) = {tuple(counts)} has that value.", is_attained=True)


def _along(ray: tuple[int | None, ...], tree: Node, setting: Setting) -> Iterator[_End]:
    """The rule for indeterminate forms takes the limit, with d standing in for 1/m."""
    powers = dict(zip(PAIR.counts, ray, strict=True))
    zeros = {count: ZERO for count, power in powers.items() if power is None}
    facts = setting.facts.given({count: POSITIVE for count in powers if count not in zeros})
    face = tidy(substitute(substitute(setting.resolved(tree), PAIR.table(XY)), zeros), facts)
    if any(node.op in COMPARISONS | {"if", "rare", "sign"} for node in walk(face)):
        return
    moving = substitute(face, {count: ONE / D**power if power else ONE for count, power in powers.items()})
    limit = substitute(Setting(positive=setting.positive).resolved(moving), {A: ONE, B: ONE, C: ONE, D: ZERO})
    with suppress(exact.Undecided):
        if bound := _plain(tidy(limit, setting.facts)):
            table = ", ".join({None: "0", 0: "1", 1: "m"}.get(power, f"m^{power}") for power in ray)
            yield _End(bound, f"The tables (a, b, c, d) = ({table}) tend to {bound} as m grows.")


def _plain(value: Node) -> Node | None:
    """A constant in its simplest form; or a formula in the parameters, if it has no conditions."""
    if not any(node.op == "parameter" for node in walk(value)):
        value = exact.as_tree(replay.evaluate(value, {}))
    is_plain = value in (INF, -INF) or not any(
        node in (NAN, INF) or node.op in COMPARISONS for node in walk(value)
    )
    return value if is_plain else None

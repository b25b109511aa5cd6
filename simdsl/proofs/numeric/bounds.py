"""The range of a numeric formula.

An end is tight if a pair attains it, or if it is the limit along a family of pairs: vectors that grow,
shrink or close in on each other, or ever more copies of their entries. It must also be proved a bound.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.language.tree import (
    COMPARISONS,
    INF,
    LOGIC,
    ONE,
    ZERO,
    A,
    B,
    C,
    D,
    Node,
    number,
    substitute,
    walk,
)
from simdsl.proofs.exact import Undecided, as_tree
from simdsl.proofs.numeric.argument import Steps, shown
from simdsl.proofs.numeric.claims import defined, every, implies, is_true, le, lt, no, unknown_number
from simdsl.proofs.numeric.laws import Column, unrolled
from simdsl.proofs.numeric.pairs import Pairs
from simdsl.proofs.numeric.samples import Sample, assignments, close, columns
from simdsl.proofs.numeric.transforms import enclosure
from simdsl.proofs.replay import evaluate
from simdsl.proofs.setting import Setting, free_parameters
from simdsl.proofs.verdict import Range
from simdsl.proofs.worker import Offer
from simdsl.symbolic.sympy_form import to_sympy
from simdsl.symbolic.tidying import tidy

_T = unknown_number("t")
"""It falls to 0 along a family."""
_SMALL = (1e-3, 1e-6)
_MOST_TRIED = 4
_PAIRS = (
    ((1, 1),),
    ((1, 0),),
    ((0, 1),),
    ((0, 0),),
    ((1, 0), (0, 1)),
    ((1, 1), (0, 0)),
    ((1, 2),),
    ((2, 1),),
    ((1, 2), (2, 1)),
    ((1, 1), (2, 2)),
    ((1, -1),),
    ((-1, -1),),
    ((-1, 1),),
)


class End(NamedTuple):
    value: Node
    is_tight: bool = False
    is_attained: bool = False
    reason: str = ""


def bounds(tree: Node, setting: Setting, offer: Offer) -> Range:
    value = setting.resolved(tree)
    pairs = Pairs.of(setting, value)
    interval = enclosure(pairs, value)
    ends = [End(interval.low), End(interval.high)]
    offer(_range(ends))
    families = [(entries, unrolled(value, entries, setting)) for entries in _families(setting)]
    for place, side in enumerate((-1, 1)):
        for end in _extremes(families, side, setting):
            if end.value is ends[place].value or pairs.holds(
                implies(defined(value), le(*(value, end.value)[::side]))
            ):
                ends[place] = end
                break
    return _range(ends)


def _range(ends: Sequence[End]) -> Range:
    low, high = ends
    steps: Steps = []
    for end, word in ((low, "below"), (high, "above")):
        steps += [f"Z3 shows that no value is {word} {shown(end.value)}."] * (end.value not in (INF, -INF))
        steps += [end.reason] * bool(end.reason)
    tight, attained = (low.is_tight, high.is_tight), (low.is_attained, high.is_attained)
    values = (sympy.factor_terms(to_sympy(end.value)) for end in ends)
    return Range(*values, tight, attained, tuple(steps) or ("No bound was proved.",))  # type: ignore[call-arg]


def _families(setting: Setting) -> Iterator[list[Column]]:
    """Single pairs come first."""
    pairs = [pair for pair in _PAIRS if setting.domain == "real" or np.min(pair) >= 0]
    bases = [[(number(x), number(y)) for x, y in pair] for pair in pairs]
    large = ONE / _T
    for u, v in ((ONE, ONE), (large, large), (_T, _T), (ONE, _T), (_T, ONE), (ONE, large), (large, ONE)):
        yield from ([(u * x, v * y, ONE) for x, y in base] for base in bases)
    yield from ([(x, y, large) for x, y in base] for base in bases)
    yield [(ONE, ONE + _T, ONE)]
    yield [(ONE, _T, ONE), (_T, ONE, ONE)]


def _extremes(families: Sequence[tuple[list[Column], Node]], side: int, setting: Setting) -> Iterator[End]:
    """Ends that are proved tight if they are bounds. Floats choose which families to work out."""
    known = columns(assignments(setting, families[0][1])[:1]) | {_T: _SMALL}
    sample = Sample.at(known)
    rated = []
    for entries, value in families:
        near, nearer = side * np.broadcast_to(sample.column(value), 2)
        if not np.isnan(nearer):
            is_growing = np.isfinite(nearer) and nearer - near > 0.3
            rated.append(
                (np.inf if is_growing else np.round(nearer, 2), not close(near, nearer), entries, value)
            )
    rated.sort(key=lambda row: (-row[0], row[1] or _T in walk(row[3])))
    for *_, entries, value in rated[:_MOST_TRIED]:
        if end := _limit(entries, value, setting):
            yield end


def _limit(entries: list[Column], value: Node, setting: Setting) -> End | None:
    near = Pairs(setting, [lt(0, _T), lt(_T, Fraction(1, 1000))])
    admitted = [
        is_true(unrolled(setting.resolved(part), entries, setting)) for part in setting.pair_conditions
    ]
    if not near.holds(every(defined(value), *admitted)) or (plain := _without_branches(value, near)) is None:
        return None
    x, y = (", ".join(shown(tidy(column[k], setting.facts)) for column in entries) for k in (0, 1))
    where = f"x = [{x}], y = [{y}]" + ", each repeated 1/t times" * (entries[0][2] is not ONE)
    is_fixed = _T not in walk(plain)
    if not is_fixed:
        # The rule for indeterminate forms takes the limit as a count falls to 0.
        limits = Setting(positive=setting.positive).resolved(substitute(plain, {_T: A}))
        plain = _without_branches(substitute(limits, {A: ZERO, B: ONE, C: ONE, D: ONE}), near)
    if plain is None or not near.holds(defined(plain)):
        return None
    if not free_parameters([plain]):
        with suppress(Undecided):
            plain = as_tree(evaluate(plain, {}))
    reason = (
        f"It is {shown(plain)} at {where}."
        if is_fixed
        else f"It tends to {shown(plain)} at {where}, as t falls to 0."
    )
    return End(plain, True, is_fixed, reason)


def _without_branches(value: Node, near: Pairs) -> Node | None:
    """With each condition replaced by its truth for small t, if that is proved."""
    value = tidy(value, near.facts)
    while test := next((node for node in walk(value) if node.op in COMPARISONS | LOGIC), None):
        truth = next((truth for truth, claim in ((ZERO, no(test)), (ONE, test)) if near.holds(claim)), None)
        if truth is None:
            return None
        value = tidy(substitute(value, {test: truth}), near.facts)
    has_jumps = any(node.op in ("if", "rare", "sign") and _T in walk(node) for node in walk(value))
    return None if has_jumps else value

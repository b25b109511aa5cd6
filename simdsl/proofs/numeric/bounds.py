"""The range of a numeric formula.

An end must be proved a bound. It is tight if a pair attains it, or if none does and it is the limit along a
family of pairs: vectors that grow, shrink or close in on each other, or ever more copies of their entries.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, product
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.checker.example import Example
from simdsl.checker.narrowing import is_within
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, implies, is_true, le, lt
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import INF, NAN, ONE, Node, number, parameters_of, walk
from simdsl.limits.resolution import T
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trial_parameters import assignments, columns
from simdsl.proofs.numeric.argument import Steps, format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_parameter import for_small_t, simplest_limit
from simdsl.proofs.numeric.transforms import enclosure
from simdsl.proofs.numeric.unrolling import Column, unrolled
from simdsl.proofs.verdict import Offer, Range

_SMALL = (1e-3, 1e-6)
_GROWING = 1e300
_MOST_TRIED = 5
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
    pairs = LemmaProver.of(setting, value)
    if not setting.defined_only and _may_hide_values(value) and not pairs.holds(defined(value)):
        return _range([End(-INF), End(INF)])
    interval = enclosure(pairs, value)
    ends = [End(interval.low), End(interval.high)]
    offer(_range(ends))
    families = [(entries, unrolled(value, entries, setting)) for entries in _families(setting)]
    for place, side in enumerate((-1, 1)):
        for end in _extremes(families, side, setting):
            within = (le if end.is_attained else lt)(*(value, end.value)[::side])
            if pairs.holds(implies(defined(value), within)):
                ends[place] = end
                offer(_range(ends))
                break
    return _range(ends)


def _may_hide_values(value: Node) -> bool:
    """A form that has no limit for a free p may have one for some values, as (-dist)^p/dist^p has for 2."""
    return any(
        node.op is Op.RARE and parameters_of(node) and NAN in walk(node.args[1]) for node in walk(value)
    )


def _range(ends: Sequence[End]) -> Range:
    low, high = ends
    steps: Steps = []
    for end, word in ((low, "below"), (high, "above")):
        steps += [f"Z3 shows that no value is {word} {format_tree(end.value)}."] * (
            end.value not in (INF, -INF)
        )
        steps += [end.reason] * bool(end.reason)
    tight, attained = (low.is_tight, high.is_tight), (low.is_attained, high.is_attained)
    values = (sympy.factor_terms(to_sympy(end.value)) for end in ends)
    return Range(*values, tight, attained, tuple(steps) or ("No bound was proved.",))  # type: ignore[call-arg]


def _families(setting: Setting) -> Iterator[list[Column]]:
    """Single pairs come first."""
    pairs = [pair for pair in _PAIRS if setting.domain == "real" or np.min(pair) >= 0]
    bases = [[(number(x), number(y)) for x, y in pair] for pair in pairs]
    large = ONE / T
    if setting.narrower:
        taken = (is_within(setting.narrower, Example(tuple((u, 1) for u in pair))) for pair in pairs)
        for base, times in product(
            compress(bases, taken), [ONE] if "proportions" in setting.narrower else [ONE, large]
        ):
            yield [(x, y, times) for x, y in base]
        return
    for u, v in ((ONE, ONE), (large, large), (T, T), (ONE, T), (T, ONE), (ONE, large), (large, ONE)):
        yield from ([(u * x, v * y, ONE) for x, y in base] for base in bases)
    yield from ([(x, y, large) for x, y in base] for base in bases)
    yield [(ONE, ONE + T, ONE)]
    yield [(ONE, T, ONE), (T, ONE, ONE)]


def _extremes(families: Sequence[tuple[list[Column], Node]], side: int, setting: Setting) -> Iterator[End]:
    """Ends that are proved tight if they are bounds. Floats choose which families to work out."""
    known = columns(assignments(setting, families[0][1])[:1]) | {T: _SMALL}
    sample = Sample.at(known)
    best: dict[tuple[float, bool], tuple[list[Column], Node]] = {}
    for entries, value in families:
        near, nearer = side * np.broadcast_to(sample.column(value), 2)
        is_growing = np.isfinite(nearer) and nearer - near > 0.3
        if not np.isnan(nearer):
            rating = _GROWING if is_growing else float(f"{nearer:.9g}")
            best.setdefault((rating, T not in walk(value)), (entries, value))
    for key in sorted(best, reverse=True)[:_MOST_TRIED]:
        if end := _end(*best[key], setting):
            yield end


def _end(entries: list[Column], value: Node, setting: Setting) -> End | None:
    admitted = (unrolled(setting.resolved(part), entries, setting) for part in setting.pair_conditions)
    plain = for_small_t(value, setting, *map(is_true, admitted))
    if plain is None or (end := simplest_limit(plain, setting)) is None:
        return None
    x, y = (", ".join(format_tree(simplify(column[k], setting.facts)) for column in entries) for k in (0, 1))
    where = f"x = [{x}], y = [{y}]" + ", each repeated 1/t times" * (entries[0][2] is not ONE)
    if T in walk(plain):
        return End(end, True, False, f"It tends to {format_tree(end)} at {where}, as t falls to 0.")
    return End(end, True, True, f"It is {format_tree(end)} at {where}.")

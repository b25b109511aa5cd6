"""The range of a numeric formula.

An end must be proved a bound. It is tight if a pair attains it, or if none does and it is the limit along a
family of pairs: vectors that grow, shrink or close in on each other, or ever more copies of their entries.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, product

import numpy as np
import sympy

from simdsl.checker.example import Example
from simdsl.checker.narrowing import is_within
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, implies, is_true, le, lt
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import INF, NAN, ONE, Node, number, parameters_of, walk
from simdsl.limits.resolution import T
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trial_parameters import assignments, columns
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_parameter import for_small_t, simplest_limit
from simdsl.proofs.numeric.transforms import enclosure
from simdsl.proofs.numeric.unrolling import Column, unrolled
from simdsl.proofs.range_ends import End, as_range
from simdsl.proofs.verdict import Offer, Range

_SMALL = (1e-3, 1e-6)
_GROWING = 1e300
_MOST_TRIED = 5
# fmt: off
_PAIRS = (
    ((1, 1),), ((1, 0),), ((0, 1),), ((0, 0),), ((1, 0), (0, 1)), ((1, 1), (0, 0)),
    ((1, 2),), ((2, 1),), ((1, 2), (2, 1)), ((1, 1), (2, 2)),
    ((1, -1),), ((-1, -1),), ((-1, 1),),
)
"""Short pairs, position by position: of bits, of positive entries, and of signed ones."""
# fmt: on


def bounds(tree: Node, setting: Setting, offer: Offer) -> Range:
    value = setting.resolved(tree)
    pairs = LemmaProver.of(setting, value)
    if not setting.defined_only and _may_hide_values(value) and not pairs.holds(defined(value)):
        return as_range({-1: End(-INF), 1: End(INF)}, sympy.factor_terms)
    interval = enclosure(pairs, value)
    ends = {-1: _proved(End(interval.low), -1), 1: _proved(End(interval.high), 1)}
    offer(as_range(ends, sympy.factor_terms))
    families = [(entries, unrolled(value, entries, setting)) for entries in _families(setting)]
    for side in ends:
        for end in _extremes(families, side, setting):
            within = (le if end.is_attained else lt)(*(value, end.bound)[::side])
            if pairs.holds(implies(defined(value), within)):
                ends[side] = _proved(end, side)
                offer(as_range(ends, sympy.factor_terms))
                break
    return as_range(ends, sympy.factor_terms)


def _may_hide_values(value: Node) -> bool:
    """A form that has no limit for a free p may have one for some values, as (-dist)^p/dist^p has for 2."""
    forms = (node for node in walk(value) if node.op is Op.RARE)
    return any(parameters_of(form) and NAN in walk(form.args[1]) for form in forms)


def _proved(end: End, side: int) -> End:
    step = f"Z3 shows that no value is {'above' if side > 0 else 'below'} {format_tree(end.bound)}."
    return end if end.bound in (INF, -INF) else end._replace(proof=(step,))


def _families(setting: Setting) -> Iterator[list[Column]]:
    """Single pairs come first."""
    pairs = [pair for pair in _PAIRS if setting.domain == "real" or np.min(pair) >= 0]
    bases = [[(number(x), number(y)) for x, y in pair] for pair in pairs]
    large = ONE / T
    if setting.narrower:
        taken = (is_within(setting.narrower, Example(tuple((u, 1) for u in pair))) for pair in pairs)
        repeats = [ONE] if "proportions" in setting.narrower else [ONE, large]
        for base, times in product(compress(bases, taken), repeats):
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
    repeats = "" if entries[0][2] is ONE else ", each repeated 1/t times"
    where = f"x = [{x}], y = [{y}]{repeats}"
    if T in walk(plain):
        return End(end, f"It tends to {format_tree(end)} at {where}, as t falls to 0.")
    return End(end, f"It is {format_tree(end)} at {where}.", is_attained=True)

"""The least and greatest values of a formula.

Floats suggest where each end lies: at one pair, or in the limit along a family of pairs, which on 0/1 vectors
is a ray of tables. The exact value there is then proved to be a bound. Failing that, round numbers are tried.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.checker.claims import Claims
from simdsl.checker.values import Run
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.facts import POSITIVE
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import defined, eq, every, implies, joined, le, lt
from simdsl.ir.means import means_in
from simdsl.ir.ops import COMPARISONS, JUMPS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, A, B, C, D, N, X, Y
from simdsl.ir.sympy_form import Expr, NoValue, from_sympy, is_small, to_sympy
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import LARGE, always, samples, with_large
from simdsl.proofs.binary.problem import CountProblem, comparison, require_possible
from simdsl.proofs.common import exact, replay
from simdsl.proofs.common.claim import XY
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.falsify import trials
from simdsl.proofs.falsify.sampler import FINE, Array, Sample, close
from simdsl.proofs.falsify.trials import Assignment, Rows, assignments, columns, on_tables
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_t import SMALL, for_small_t, simplest_limit, unrolled
from simdsl.proofs.numeric.transforms import enclosure
from simdsl.proofs.prover import prove
from simdsl.proofs.signs.unknowns import parameter_unknowns
from simdsl.proofs.verdict import Offer, Range
from simdsl.proofs.written_means import with_chance

_RAYS = sorted(filter(any, product((None, 0, 1, 2), repeat=4)), key=lambda ray: sum(filter(None, ray)))
"""Each count is 0, or a power of one large number."""
_FAR = 10**5
_STEPS = (1e-3, 1e-6)
_GROWING = 1e300
_MOST_TRIED = 5
# fmt: off
_PAIRS = (
    ((1, 1),), ((1, 0),), ((0, 1),), ((0, 0),), ((1, 0), (0, 1)), ((1, 1), (0, 0)),
    ((1, 2),), ((2, 1),), ((1, 2), (2, 1)), ((1, 1), (2, 2)), ((2, 0), (0, 2)),
    ((1, -1),), ((-1, -1),), ((-1, 1),),
)
"""Short pairs, position by position: of bits, of positive entries, and of signed ones."""
# fmt: on


class End(NamedTuple):
    bound: Node
    witness: Witness | None = None
    """Where it is attained or approached, if it is tight."""
    is_attained: bool | None = False


Ends = Iterator[tuple[int, End]]
"""Ever better ends, each after its side: -1 for the lower and 1 for the upper."""


def unbounded(reason: str) -> Range:
    return Range(-sympy.oo, sympy.oo, notes=(reason,))


def bounds(tree: Node, setting: Setting, offer: Offer) -> Range:
    require_possible(setting)
    ends = {-1: End(-INF), 1: End(INF)}

    def so_far() -> Range:
        low, high = ends.values()
        tight, attained = (bool(low.witness), bool(high.witness)), (low.is_attained, high.is_attained)
        notes = () if low != End(-INF) or high != End(INF) else ("No bound was proved.",)
        least, most = (_shown(end.bound, setting) for end in (low, high))
        return Range(least, most, tight, attained, notes, witnesses=(low.witness, high.witness))

    try:
        for side, end in (_on_counts if setting.domain == "binary" else _on_vectors)(tree, setting):
            if end.witness and _is_respelt(end.bound, setting):
                spellings = _as_shown(end.bound, setting), end.bound
                end = end._replace(witness=end.witness._replace(respelt=spellings))
            ends[side] = end
            offer(so_far())
    except TooManyCases as gap:
        return unbounded(str(gap))
    return so_far()


def _shown(bound: Node, setting: Setting) -> Expr:
    form = to_sympy(bound)
    if setting.domain != "binary":
        return sympy.factor_terms(form)
    return sympy.factor(form) if is_small(form) and not form.has(sympy.exp) else form


def _as_shown(bound: Node, setting: Setting) -> Node:
    with suppress(NoValue):
        form = _shown(bound, setting)
        return from_sympy(form, {symbol: parameter(symbol.name) for symbol in form.free_symbols})
    return bound


def _is_respelt(bound: Node, setting: Setting) -> bool:
    """Whether SymPy rewrites a call or a power in it, as cos(pi/5) in roots. A proof needs that very part."""
    calls = {u for u in walk(bound) if u.op is Op.POW or (isinstance(u.op, Function) and u.op is not SQRT)}
    return bool(calls) and not calls.issubset(walk(_as_shown(bound, setting)))


def _is_bound(tree: Node, side: int, bound: Node, setting: Setting, *, is_strict: bool = False) -> bool:
    """It is proved in the form that the user sees, as that is what the certificate states."""
    if bound in (INF, -INF) and not is_strict:
        return (bound is INF) == (side > 0)
    bound = bound if _is_respelt(bound, setting) else _as_shown(bound, setting)
    return bool(prove(Claims(setting).bound(with_chance(tree, setting), side, bound, is_strict=is_strict)))


def _on_counts(tree: Node, setting: Setting) -> Ends:
    def beyond(side: int, bound: Node, *, is_strict: bool = False) -> Counterexample | None:
        claim = (lt if is_strict else le)(*(tree, bound)[::side])
        return CountProblem(comparison(claim), setting).find()

    given, proved = parameter_unknowns(setting, [tree]), []
    for side, values in product((-1, 1), samples(setting, given)[:1]):
        for end in _guesses(tree, side, setting, values):
            is_likely = end.bound in (INF, -INF) or not beyond(side, end.bound)
            if is_likely and _is_bound(tree, side, end.bound, setting):
                proved.append((side, end))
                yield side, end
                break
    for side, end in proved:
        if end.is_attained is None:
            if found := beyond(side, end.bound, is_strict=True):
                if not given.all:
                    yield side, End(end.bound, Witness.of(found.example), is_attained=True)
            elif _is_bound(tree, side, end.bound, setting, is_strict=True):
                yield side, end._replace(is_attained=False)


def _always(claim: Node, tree: Node, setting: Setting) -> bool:
    """For all parameters, and for LARGE as it grows."""
    return always(claim, setting, with_large(parameter_unknowns(setting, [tree])))


def _guesses(tree: Node, side: int, setting: Setting, values: Assignment) -> Iterator[End]:
    """From small tables, from rays, from large tables, and then whole numbers."""

    def scores(rows: Rows) -> Array:
        return np.asarray(np.fmax(side * on_tables(tree, rows, setting, values), -np.inf))

    small, large = trials.small_points(4), trials.large_points(4)
    near = trials.points_near_constants(tree, 4)
    rays = np.array([[0 if power is None else _FAR**power for power in ray] for ray in _RAYS])
    yield from _at_best_table(small, scores(small), tree, setting)
    if not (setting.pair_conditions or means_in(setting.resolved_with_means(tree))):
        found = scores(rays)
        for place in islice(np.argsort(-found.round(9), kind="stable"), 3):
            yield from _along_ray(_RAYS[place], tree, setting)
    rows = np.concatenate([small, near, large])
    rows = rows[rows.any(axis=1)]
    yield from _at_best_table(rows, scores(rows), tree, setting)
    if abs(best := float(scores(rows).max())) < 1000:
        yield from (End(number(side * (math.ceil(best - 1e-9) + more))) for more in (0, 1))


def _at_best_table(rows: Rows, scores: Array, tree: Node, setting: Setting) -> Iterator[End]:
    """The exact value at the smallest of the tables that score highest."""
    best = rows[close(scores, scores.max(), FINE)]
    counts = best[np.argmin(best.sum(axis=1))].tolist()
    table = dict(zip((A, B, C, D, N), map(number, (*counts, sum(counts))), strict=True))
    value = setting.summed_out(simplify(substitute(setting.resolved_with_means(tree), table), setting.facts))
    if means_in(value):
        return
    admitted = (substitute(part, table) for part in setting.pair_premises)
    with suppress(exact.Undecided):
        if (bound := _as_bound(value, tree, setting)) and _always(every(*admitted), tree, setting):
            yield End(bound, Witness.of(PAIR.example(counts, {})), is_attained=True)


def _along_ray(ray: tuple[int | None, ...], tree: Node, setting: Setting) -> Iterator[End]:
    """The limit along a ray, if no condition in the formula changes on it."""
    powers = dict(zip(PAIR.counts, ray, strict=True))
    zeros = {count: ZERO for count, power in powers.items() if power is None}
    facts = setting.facts.given({count: POSITIVE for count in powers if count not in zeros})
    face = simplify(substitute(substitute(setting.resolved(tree), PAIR.table(XY)), zeros), facts)
    if any(node.op in JUMPS for node in walk(face)):
        return
    path = {count: ONE / T**power if power else ONE for count, power in powers.items()}
    moving = substitute(face, path)
    far = substitute(moving, {T: ONE / LARGE})
    with suppress(exact.Undecided):
        bound = _as_bound(limit(face, path, setting.facts), tree, setting)
        if bound and (
            not setting.facts.given({T: POSITIVE})(moving).may_be_undefined
            or _always(defined(far), tree, setting)
        ):
            lengths = {
                count: joined(Op.MUL, [ONE / T] * k, ONE) for count, k in powers.items() if k is not None
            }
            yield End(
                bound, Witness(tuple((ENTRIES[count], times) for count, times in lengths.items())), None
            )


def _as_bound(value: Node, tree: Node, setting: Setting) -> Node | None:
    """A constant in its simplest form, or a formula without conditions that always has a value."""
    if not parameters_of(value):
        constant = replay.evaluate(value, {})
        return None if exact.is_undefined(constant) else exact.as_tree(constant)
    if any(node in (NAN, INF) or node.op in COMPARISONS for node in walk(value)):
        return None
    written = replace(setting, defined_only=True).resolved(value)
    return value if _always(defined(written), tree, setting) else None


def _on_vectors(tree: Node, setting: Setting) -> Ends:
    pairs = LemmaProver.of(setting, value := setting.resolved(tree))
    # A form that has no limit for a free p may have one for some values, as (-dist)^p/dist^p has for 2.
    may_hide = any(u.op is Op.RARE and parameters_of(u) and NAN in walk(u.args[1]) for u in walk(value))
    if may_hide and not setting.defined_only and not pairs.holds(defined(value)):
        return
    interval = enclosure(pairs, value)
    for side, bound in ((-1, interval.low), (1, interval.high)):
        if _is_bound(tree, side, bound, setting):
            yield side, End(bound)
    families = [(entries, unrolled(value, entries, setting)) for entries in _families(setting)]
    if "proportions" in setting.narrower:
        pairs = pairs.where(every(*(eq(Node(Op.SUM, v), 1) for v in (X, Y))))
    for side in (-1, 1):
        for end in _extremes(families, side, setting):
            within = (le if end.is_attained else lt)(*(value, end.bound)[::side])
            is_likely = pairs.seems(implies(defined(value), within))
            if is_likely and _is_bound(tree, side, end.bound, setting, is_strict=not end.is_attained):
                yield side, end
                break


def short_pairs(setting: Setting) -> list[list[tuple[Node, Node]]]:
    entries = {"binary": (0, 1), "nonnegative": (0, 1, 2), "real": (-1, 0, 1, 2)}[setting.domain]
    pairs = (pair for pair in _PAIRS if np.isin(pair, entries).all())
    taken = (pair for pair in pairs if Example(tuple((u, 1) for u in pair)).is_within(setting.narrower))
    return [[(number(x), number(y)) for x, y in pair] for pair in taken]


def _families(setting: Setting) -> Iterator[list[Run]]:
    """Families of pairs in a small number T. The constant ones come first."""
    bases, large = short_pairs(setting), ONE / T
    if setting.narrower:
        grown = [] if "proportions" in setting.narrower else [(ONE, large), (large, ONE)]
        for base, (size, times) in product(bases, [(ONE, ONE), *grown]):
            yield [Run(size * x, size * y, times) for x, y in base]
        return
    for u, v in ((ONE, ONE), (large, large), (T, T), (ONE, T), (T, ONE), (ONE, large), (large, ONE)):
        yield from ([Run(u * x, v * y) for x, y in base] for base in bases)
    yield from ([Run(x, y, large) for x, y in base] for base in bases)
    yield [Run(ONE, ONE + T)]
    yield [Run(ONE - T, ZERO)]
    yield [Run(ONE, T), Run(T, ONE)]


def _extremes(families: Sequence[tuple[list[Run], Node]], side: int, setting: Setting) -> Iterator[End]:
    """Ends that are proved tight if they are bounds. Floats choose which families to work out."""
    known = columns(assignments(setting, families[0][1])[:1]) | {T: _STEPS}
    sample = Sample.at(known)
    best: dict[tuple[float, bool], tuple[list[Run], Node]] = {}
    for entries, value in families:
        near, nearer = side * np.broadcast_to(sample.column(value), 2)
        is_growing = np.isfinite(nearer) and nearer - near > 0.3
        if not np.isnan(nearer):
            rating = _GROWING if is_growing else float(f"{nearer:.9g}")
            best.setdefault((rating, T not in walk(value)), (entries, value))
    for key in sorted(best, reverse=True)[:_MOST_TRIED]:
        if end := _end_of_family(*best[key], setting):
            yield end


def _end_of_family(entries: list[Run], value: Node, setting: Setting) -> End | None:
    admitted = (unrolled(part, entries, setting) for part in setting.pair_premises)
    plain = for_small_t(value, setting, *admitted)
    if plain is None or (end := simplest_limit(plain, setting)) is None:
        return None
    if T not in walk(plain):  # The value is constant, so any small number will do.
        entries = [Run(*(substitute(u, {T: SMALL / 10}) for u in run)) for run in entries]
    runs = (tuple(simplify(u, setting.facts) for u in run) for run in entries)
    return End(end, Witness(tuple(((x, y), times) for x, y, times in runs)), T not in walk(plain))

"""The least and greatest values of a formula.

Floats suggest where each end lies: at one pair, or in the limit along a family of pairs, which on 0/1 vectors
is a ray of tables. The exact value there is then proved to be a bound. Failing that, round numbers are tried.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, islice, product
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.checker.values import Run as Position
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import defined, every, ge, gt, implies, le, lt
from simdsl.ir.means import means_in
from simdsl.ir.ops import COMPARISONS, JUMPS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, A, B, C, D, N
from simdsl.ir.sympy_form import Expr, is_small, to_sympy
from simdsl.ir.tree import Node, number, parameters_of, substitute, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import LARGE, always, samples, with_large
from simdsl.proofs.binary.problem import CountProblem, Finding, comparison, require_possible
from simdsl.proofs.common import exact, replay
from simdsl.proofs.common.claim import XY
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.falsify import trials
from simdsl.proofs.falsify.sampler import FINE, Array, Sample, close
from simdsl.proofs.falsify.trials import Assignment, Rows, assignments, columns, on_tables
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_t import for_small_t, simplest_limit, unrolled
from simdsl.proofs.numeric.transforms import enclosure
from simdsl.proofs.signs.unknowns import parameter_unknowns
from simdsl.proofs.verdict import Offer, Range, Verdict

_RAYS = sorted(filter(any, product((None, 0, 1, 2), repeat=4)), key=lambda ray: sum(filter(None, ray)))
"""Each count is 0, or a power of one large number."""
_FAR = 10**5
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


class End(NamedTuple):
    bound: Node
    reach: str = ""
    """A sentence on where it is attained or approached, if it is tight."""
    is_attained: bool | None = False
    proof: tuple[str, ...] = ()
    """The steps that show it to be a bound."""


Ends = Iterator[tuple[int, End]]
"""Ever better ends, each after its side: -1 for the lower and 1 for the upper."""


def unbounded(reason: str) -> Range:
    return Range(-sympy.oo, sympy.oo, steps=(reason,))


def bounds(tree: Node, setting: Setting, offer: Offer) -> Range:
    require_possible(setting)
    ends = {-1: End(-INF), 1: End(INF)}
    tidy = _factored if setting.domain == "binary" else sympy.factor_terms

    def so_far() -> Range:
        low, high = ends.values()
        steps = tuple(step for end in (low, high) for step in (*end.proof, end.reach) if step)
        tight, attained = (bool(low.reach), bool(high.reach)), (low.is_attained, high.is_attained)
        least, most = (tidy(to_sympy(end.bound)) for end in (low, high))
        return Range(least, most, tight, attained, steps or ("No bound was proved.",))

    try:
        for side, end in (_on_counts if setting.domain == "binary" else _on_vectors)(tree, setting):
            ends[side] = end
            offer(so_far())
    except TooManyCases as gap:
        return unbounded(str(gap))
    return so_far()


def _on_counts(tree: Node, setting: Setting) -> Ends:
    given, proved = parameter_unknowns(setting, [tree]), []
    for side, values in product((-1, 1), samples(setting, given)[:1]):
        for end in _guesses(tree, side, setting, values):
            if end.bound in (INF, -INF):
                proof: Finding = Verdict("proved") if (end.bound is INF) == (side > 0) else None
            else:
                proof = _find_or_prove((le if side > 0 else ge)(tree, end.bound), setting)
            if isinstance(proof, Verdict):
                proved.append((side, end._replace(proof=proof.steps)))
                yield proved[-1]
                break
    for side, end in proved:
        if end.is_attained is None:
            strict = _find_or_prove((lt if side > 0 else gt)(tree, end.bound), setting)
            if isinstance(strict, Verdict):
                yield side, end._replace(is_attained=False, reach=f"{end.reach} No table has that value.")
            elif strict and not given.all:
                yield side, end._replace(is_attained=True, reach=_at_table(PAIR.counts_in(strict.example)))


def _find_or_prove(claim: Node, setting: Setting) -> Finding:
    problem = CountProblem(comparison(claim), setting)
    return problem.find() or problem.prove()


def _at_table(counts: Sequence[int]) -> str:
    return f"The table (a, b, c, d) = {tuple(counts)} has that value."


def _always(claim: Node, tree: Node, setting: Setting) -> bool:
    """For all parameters, and for LARGE as it grows."""
    return always(claim, setting, with_large(parameter_unknowns(setting, [tree])))


def _factored(bound: Expr) -> Expr:
    return sympy.factor(bound) if is_small(bound) and not bound.has(sympy.exp) else bound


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
            yield End(bound, _at_table(counts), is_attained=True)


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
            table = ", ".join({None: "0", 0: "1", 1: "m"}.get(power, f"m^{power}") for power in ray)
            yield End(bound, f"The tables (a, b, c, d) = ({table}) tend to {bound} as m grows.", None)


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
    def proved(side: int, end: End) -> tuple[int, End]:
        step = f"Z3 shows that no value is {'above' if side > 0 else 'below'} {format_tree(end.bound)}."
        return side, end if end.bound in (INF, -INF) else end._replace(proof=(step,))

    pairs = LemmaProver.of(setting, value := setting.resolved(tree))
    # A form that has no limit for a free p may have one for some values, as (-dist)^p/dist^p has for 2.
    may_hide = any(u.op is Op.RARE and parameters_of(u) and NAN in walk(u.args[1]) for u in walk(value))
    if may_hide and not setting.defined_only and not pairs.holds(defined(value)):
        return
    interval = enclosure(pairs, value)
    yield from (proved(-1, End(interval.low)), proved(1, End(interval.high)))
    families = [(entries, unrolled(value, entries, setting)) for entries in _families(setting)]
    for side in (-1, 1):
        for end in _extremes(families, side, setting):
            within = (le if end.is_attained else lt)(*(value, end.bound)[::side])
            if pairs.holds(implies(defined(value), within)):
                yield proved(side, end)
                break


def _families(setting: Setting) -> Iterator[list[Position]]:
    """Families of pairs in a small number T. The constant ones come first."""
    pairs = [pair for pair in _PAIRS if setting.domain == "real" or np.min(pair) >= 0]
    bases = [[(number(x), number(y)) for x, y in pair] for pair in pairs]
    large = ONE / T
    if setting.narrower:
        taken = (Example(tuple((u, 1) for u in pair)).is_within(setting.narrower) for pair in pairs)
        repeats = [ONE] if "proportions" in setting.narrower else [ONE, large]
        for base, times in product(compress(bases, taken), repeats):
            yield [(x, y, times) for x, y in base]
        return
    for u, v in ((ONE, ONE), (large, large), (T, T), (ONE, T), (T, ONE), (ONE, large), (large, ONE)):
        yield from ([(u * x, v * y, ONE) for x, y in base] for base in bases)
    yield from ([(x, y, large) for x, y in base] for base in bases)
    yield [(ONE, ONE + T, ONE)]
    yield [(ONE, T, ONE), (T, ONE, ONE)]


def _extremes(families: Sequence[tuple[list[Position], Node]], side: int, setting: Setting) -> Iterator[End]:
    """Ends that are proved tight if they are bounds. Floats choose which families to work out."""
    known = columns(assignments(setting, families[0][1])[:1]) | {T: _SMALL}
    sample = Sample.at(known)
    best: dict[tuple[float, bool], tuple[list[Position], Node]] = {}
    for entries, value in families:
        near, nearer = side * np.broadcast_to(sample.column(value), 2)
        is_growing = np.isfinite(nearer) and nearer - near > 0.3
        if not np.isnan(nearer):
            rating = _GROWING if is_growing else float(f"{nearer:.9g}")
            best.setdefault((rating, T not in walk(value)), (entries, value))
    for key in sorted(best, reverse=True)[:_MOST_TRIED]:
        if end := _end_of_family(*best[key], setting):
            yield end


def _end_of_family(entries: list[Position], value: Node, setting: Setting) -> End | None:
    admitted = (unrolled(part, entries, setting) for part in setting.pair_premises)
    plain = for_small_t(value, setting, *admitted)
    if plain is None or (end := simplest_limit(plain, setting)) is None:
        return None
    x, y = (", ".join(format_tree(simplify(column[k], setting.facts)) for column in entries) for k in (0, 1))
    repeats = "" if entries[0][2] is ONE else ", each repeated 1/t times"
    where = f"x = [{x}], y = [{y}]{repeats}"
    if T in walk(plain):
        return End(end, f"It tends to {format_tree(end)} at {where}, as t falls to 0.")
    return End(end, f"It is {format_tree(end)} at {where}.", is_attained=True)

"""Measures in classes that are proved to put the same pairs first."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations, permutations
from typing import Any, Literal, TypeVar

import numpy as np
import sympy

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.kinds import cost_sign, kind_of
from simdsl.analysis.verdicts import equivalent
from simdsl.analysis.worker import checked_timeout
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary
from simdsl.data.dataset import Dataset
from simdsl.errors import SimdslError
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.clock import cut_short
from simdsl.proofs.verdict import Verdict, unknown
from simdsl.runtime.array_types import Floats
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.matrix import Matrix
from simdsl.views.part_domains import has_missing

T = TypeVar("T")
Kinship = Literal["neighbours", "defined", "defined neighbours", "opposite", "unknown"]

_S = sympy.Symbol("s")
_PROBE_ROWS = 24
_BEYOND_ROUNDING, _HUGE = 1e-7, 1e300
_LEAST_SECONDS = 0.02


@dataclass(frozen=True)
class Member:
    link: Any = None
    """Its value as a SymPy function of `s`, the value of the first of its class; None if none was found."""
    reversed: bool = False
    """Whether its values fall as the first's rise, because one is a distance and the other a similarity."""
    verdict: Verdict | None = None
    """The proof that it ranks like another member, negated if their kinds differ. The first has none."""


@dataclass(frozen=True, repr=False)
class EquivalenceClass(Mapping[str, Member]):
    """Measures that are proved to put the same pairs first, by name."""

    members: Mapping[str, Member]

    def __getitem__(self, name: str) -> Member:
        return self.members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def first(self) -> str:
        return next(iter(self))

    def __repr__(self) -> str:
        return f"{{{', '.join(self)}}}"


@dataclass(frozen=True)
class Relation:
    """Two classes, each named by its first measure, that do not simply differ.

    "neighbours": proved to rank the rows alike for each query, though not pairs with different queries.
    "defined": proved to rank alike wherever both are defined as written, but not at their resolved forms.
    "defined neighbours": proved to rank alike for each query, wherever both are defined as written.
    "opposite": proved to rank in opposite orders, so that the nearest of one is the farthest of the other.
    "unknown": alike on a sample, with no proof either way.
    """

    first: str
    second: str
    kind: Kinship
    verdict: Verdict


@dataclass(frozen=True)
class Grouping:
    classes: tuple[EquivalenceClass, ...]
    relations: tuple[Relation, ...]
    """Any two classes that are not named here have a counterexample."""


class Clock:
    """One timeout for many analyses. It runs only while they do."""

    def __init__(self, timeout: float) -> None:
        self.left = checked_timeout(timeout)

    def ask(self, analysis: Callable[..., T]) -> T | None:
        """None if there is no answer. Each has half the time left, so that a hard one spares the rest."""
        started = time.monotonic()
        try:
            return analysis(timeout=self.left / 2) if self.left > _LEAST_SECONDS else None
        except SimdslError:
            return None
        finally:
            self.left -= time.monotonic() - started


def data_domain(data: Dataset) -> Domain:
    """The narrowest that holds the cells that are not missing."""
    if isinstance(data.values, Bits) or is_binary(data):
        return "binary"
    cells = data.values if isinstance(data.values, np.ndarray) else data.values.data
    if has_missing(data) and not data.categories and ((cells == 0) | (cells == 1) | np.isnan(cells)).all():
        return "binary"
    return "real" if np.fmin.reduce(cells, axis=None) < 0 else "nonnegative"


def group(
    measures: Mapping[str, Definition],
    domain: Domain,
    clock: Clock,
    *,
    fixed: Literal["x"] | None = None,
    data: Dataset | None = None,
) -> Grouping:
    """Classes in the order given. A distance joins the similarities whose nearest pairs are its own.

    The measures need a kind and values for their parameters. With `fixed="x"`, a class need only give each
    query the same neighbours. `data` helps to tell apart measures that take no other rows, as fitted ones.
    """
    prover = _Prover(measures, domain, clock, data)
    place = {name: i for i, name in enumerate(measures)}
    classes = {name: {name: Member(_S)} for name in measures}
    first_of = {name: name for name in measures}
    verdicts: dict[tuple[str, str], Verdict | None] = {}
    # Where the first of a class gives no answer, its other members are asked.
    for name, other in permutations(measures, 2):
        first = first_of[name]
        if other not in classes or place[first] >= place[other]:
            continue
        if (first, other) in verdicts and not _is_unknown(verdicts[first, other]):
            continue
        verdict = verdicts[first, other] = prover.ask(name, other, fixed)
        if verdict is not None and verdict.status == "proved":
            is_reversed = kind_of(measures[name]) != kind_of(measures[other])
            link = -verdict.link if is_reversed and verdict.link is not None else verdict.link
            step = Member(link, is_reversed, verdict)
            for joining, member in classes.pop(other).items():
                classes[first][joining] = _chained(_chained(classes[first][name], step), member)
                first_of[joining] = first
    relations = (prover.relation(*pair, verdicts.get(pair), fixed) for pair in combinations(classes, 2))
    ordered = ({name: own[name] for name in sorted(own, key=place.__getitem__)} for own in classes.values())
    return Grouping(tuple(map(EquivalenceClass, ordered)), tuple(filter(None, relations)))


def _is_unknown(verdict: Verdict | None) -> bool:
    return verdict is not None and not verdict.is_decided


def _chained(inner: Member, outer: Member) -> Member:
    link = None
    if inner.link is not None and outer.link is not None:
        link = outer.link.xreplace({s: inner.link for s in outer.link.free_symbols if s.name == "s"})
    return Member(link, inner.reversed != outer.reversed, outer.verdict or inner.verdict)


class _Prover:
    def __init__(
        self, measures: Mapping[str, Definition], domain: Domain, clock: Clock, data: Dataset | None
    ) -> None:
        self.measures, self.domain, self.clock = measures, domain, clock
        self.probes = [_probe(domain)]
        if data is not None and any(own.is_composed or own.formula.narrower for own in measures.values()):
            self.probes.append(data[:: -(-len(data) // _PROBE_ROWS)])
        self.nearness = {
            name: [_nearness(measure, rows) for rows in self.probes] for name, measure in measures.items()
        }

    def ask(self, name: str, other: str, fixed: Literal["x"] | None, sign: int = 1) -> Verdict | None:
        """Whether they put the same pairs first, or with a sign of -1 opposite ones. None if plainly not."""
        if any(_inverted(u, sign * v) for u, v in self._samples(name, other, fixed)):
            return None
        one, two = self.measures[name], self.measures[other]
        if one.meaning == two.meaning and kind_of(one) == kind_of(two) and sign > 0:
            return Verdict("proved", ("The two formulas are the same.",), link=_S)
        negate = (kind_of(one) != kind_of(two)) == (sign > 0)
        two = combined(-U, two) if negate else two
        verdict = self.clock.ask(
            partial(equivalent, one, two, fixed, setting_of([one, two], domain=self.domain))
        )
        return cut_short(unknown("No answer was found within the timeout.")) if verdict is None else verdict

    def relation(
        self, name: str, other: str, alike: Verdict | None, fixed: Literal["x"] | None
    ) -> Relation | None:
        if alike is not None and alike.only_at_resolved_forms and self._tie_alike(name, other, fixed):
            return Relation(name, other, "defined", alike)
        by_query = None if fixed else self.ask(name, other, "x")
        if by_query is not None and not _is_unknown(alike):
            if by_query.status == "proved":
                return Relation(name, other, "neighbours", by_query)
            if by_query.only_at_resolved_forms and self._tie_alike(name, other, "x"):
                return Relation(name, other, "defined neighbours", by_query)
        for verdict in (alike, by_query):
            if verdict is not None and not verdict.is_decided:
                return Relation(name, other, "unknown", verdict)
        opposite = None if alike is not None else self.ask(name, other, fixed, -1)
        if opposite is not None and opposite.status == "proved":
            return Relation(name, other, "opposite", opposite)
        return None

    def _tie_alike(self, name: str, other: str, fixed: Literal["x"] | None) -> bool:
        """A formula that is hardly ever defined as written ranks like any other there, which says nothing."""
        samples = self._samples(name, other, fixed)
        return not any(_merged(u, v) or _merged(v, u) for u, v in samples)

    def _samples(self, name: str, other: str, fixed: Literal["x"] | None) -> list[tuple[Floats, Floats]]:
        samples = zip(self.nearness[name], self.nearness[other], strict=True)
        return [(u, v) if fixed else (u.ravel(), v.ravel()) for u, v in samples]


@cache
def _probe(domain: Domain) -> Dataset:
    """Rows of many sizes. They only spare the prover the pairs of measures that plainly differ."""
    random = np.random.default_rng(0)
    if domain == "binary":
        return Dataset(random.random((_PROBE_ROWS, 60)) < np.linspace(0.1, 0.9, _PROBE_ROWS)[:, None])
    sizes = np.linspace(0.2, 1, _PROBE_ROWS)[:, None]
    values = random.uniform(-1 if domain == "real" else 0, 1, (_PROBE_ROWS, 8)) * sizes
    values[::2, 2:] *= random.random((_PROBE_ROWS // 2, 6)) < 0.5
    return Dataset(values)


def _nearness(measure: Definition, rows: Dataset) -> Floats:
    """High for like rows, and NaN where the measure has no value."""
    try:
        task = task_of(measure, rows, None, engine="numpy", n_pairs=len(rows) ** 2)
        values = Matrix(replace(task, allows_nan=True), threads=1).pairwise()
    except SimdslError:
        return np.full((len(rows), len(rows)), np.nan)
    return np.asarray(-cost_sign(measure) * values).clip(-_HUGE, _HUGE)


def _inverted(u: Floats, v: Floats) -> bool:
    """Whether, along the last axis, u rises somewhere while v falls, both by far more than rounding."""
    u, v = _sorted(u, v)
    return bool((_rises(u) & _rises(-v)).any())


def _merged(u: Floats, v: Floats) -> bool:
    """Whether u rises somewhere while v stays as it is."""
    u, v = _sorted(u, v)
    return bool((_rises(u) & (np.diff(v) == 0)).any())


def _sorted(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    order = np.lexsort((v, u))
    return np.take_along_axis(u, order, -1), np.take_along_axis(v, order, -1)


def _rises(values: Floats) -> Any:
    low, high = values[..., :-1], values[..., 1:]
    return high - low > _BEYOND_ROUNDING * np.maximum(abs(low) + abs(high), 1)

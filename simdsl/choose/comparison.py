"""Which measures are proved to rank alike, and how far the others agree on a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import comb
from typing import Any, Literal

import numpy as np
import pandas as pd

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.descriptions import severity_of
from simdsl.analysis.kinds import kind_of, require_kind_on
from simdsl.analysis.rank_classes.partition import EquivalenceClass, Partition, Relation
from simdsl.analysis.verdicts import prove
from simdsl.analysis.worker import TimeBudget
from simdsl.choose.agreement import SAME_SCORE, Disagreement, Queries, Scores, Totals, degree, survey
from simdsl.choose.data_traits import by_reason, data_domain
from simdsl.data.dataset import Dataset
from simdsl.errors import DataError, UndefinedValueError, whole_number
from simdsl.ir.logic import le
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, V, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.common.setting import DOMAINS
from simdsl.proofs.verdict import Verdict
from simdsl.runtime.array_types import Indices
from simdsl.runtime.evaluation import fitted, needs_fit
from simdsl.runtime.matrix import Progress

_DEFAULT_WIDTH = 10
_MOST_EXACT_ROWS, _LEAST_QUERIES = 3000, 200
_SAMPLED_PAIRS = 4000
_BLURRED = 0.9995


@dataclass(frozen=True)
class Severity:
    """How high a measure scores. A distance D counts as 1 - D."""

    name: str
    mean: float
    """Its mean over the queries against all other rows."""
    needed: Any
    """`Measure.severity()`: the share that two sets of one size need in common to score 1/2, if constant."""
    never_above: str | None
    """A milder measure that it is proved never to exceed."""
    verdict: Verdict | None
    """That proof."""


@dataclass(frozen=True, eq=False)
class Comparison:
    measures: Mapping[str, Definition]
    """Those that were compared, by name, in the order of the tables."""
    skipped: Mapping[str, str]
    """Those that have no values on the data, and why."""
    domain: Domain
    classes: tuple[EquivalenceClass, ...]
    relations: tuple[Relation, ...]
    """The pairs of classes that do not simply differ. Those without a proof either way are here."""
    agreement: pd.DataFrame
    """The degree of equivalence: 1 for the same order, 0 for the opposite, about 1/2 for unrelated ones."""
    agreement_interval: tuple[pd.DataFrame, pd.DataFrame]
    """The ends of the 95% interval. They are equal if every row was a query."""
    k: int
    overlap: pd.DataFrame
    """The share of a query's k nearest other rows that two measures have in common."""
    overlap_interval: tuple[pd.DataFrame, pd.DataFrame]
    severity: tuple[Severity, ...]
    """The measures whose scores lie in [0, 1], the most severe first."""
    disagreements: tuple[Disagreement, ...]
    """The largest few for each two classes, in both directions; the largest first."""
    scores: pd.DataFrame
    """A few thousand random pairs of different rows, with a column for each measure. They may hold inf."""
    blurred: Mapping[str, float]
    """Measures whose rounded values lose the order of their class, and how well they still agree with it."""
    fitted: tuple[str, ...]
    """The measures that were fitted on the data."""
    source: str
    """The rows, in words."""
    has_data: bool
    n_rows: int
    n_queries: int
    seed: int

    @property
    def is_exact(self) -> bool:
        """Whether every row was a query."""
        return self.n_queries == self.n_rows

    @property
    def unknown(self) -> list[tuple[str, str]]:
        """The pairs of classes, by their first measures, that may be equivalent but have no proof."""
        return [(pair.first, pair.second) for pair in self.relations if pair.kind == "unknown"]


def compare(
    given: Mapping[str, Definition],
    data: Dataset | None,
    k: int | None,
    queries: int | Literal["all"] | None,
    seed: int,
    domain: Domain | None,
    timeout: float,
    threads: int,
    progress: Progress,
) -> Comparison:
    budget, random = TimeBudget(timeout), np.random.default_rng(seed)
    if data is None:
        setting = setting_of(list(given.values()), domain=domain)
        domain = setting.domain
        rows, source = _synthetic(domain, setting.narrower, random)
    else:
        rows = data
        if len(rows) < 2:
            raise DataError(f"A ranking needs at least 2 rows, but the data has {len(rows)}.")
        domain = _checked_domain(rows, domain)
        source = f"the {len(rows):,} rows of {rows.source or 'the data'}"
    k = min(10, max(1, (len(rows) - 1) // 2)) if k is None else min(k, len(rows) - 1)
    asked = _queries(rows, queries, random)
    is_cube = data is None and domain == "binary" and len(asked.rows) == len(rows)
    if is_cube and not any(m.is_composed for m in given.values()):
        asked = _orbit_queries(rows)

    pairs, trial = _pairs(asked, random), slice(0, asked.ranked_at_once(1))
    usable, scorers, samples, skipped = {}, {}, {}, {}
    for name, measure in given.items():
        try:
            measure = fitted(measure, rows, refit=False, threads=threads)
            if data is not None:
                require_kind_on(measure, rows)
            scorer = Scores(measure, asked)
            scorer.band(trial)
            usable[name], scorers[name], samples[name] = measure, scorer, scorer.pairs(*pairs)
        except (DataError, UndefinedValueError) as error:
            skipped[name] = str(error)
    _require_some(usable, skipped)

    setting_of(list(usable.values()), domain=domain)  # It refuses a domain that a formula cannot have.
    grouping = Partition(usable, domain, rows, budget)
    relations = grouping.relations()
    blurred: dict[str, float] = {}
    sharpest = {members.first: _sharpest(members, scorers, trial, blurred) for members in grouping.classes}
    found = survey({name: scorers[name] for name in sharpest.values()}, asked, k, threads, progress)
    stands_for = {name: sharpest[members.first] for members in grouping.classes for name in members}
    skipped |= {name: found.undefined[ran] for name, ran in stands_for.items() if ran in found.undefined}
    usable = {name: measure for name, measure in usable.items() if name not in skipped}
    _require_some(usable, skipped)

    n_queries = int(asked.weights.sum())
    agreement, overlap = _tables(found, {name: stands_for[name] for name in usable}, n_queries, len(rows))
    scores = pd.DataFrame({name: samples[name] for name in usable})
    means = {name: mean for name in usable if (mean := scorers[name].unit_mean(threads)) is not None}
    disagreements = [
        one for pair, worst in found.disagreements.items() if usable.keys() >= set(pair) for one in worst
    ]
    return Comparison(
        measures=usable,
        skipped={name: skipped[name] for name in given if name in skipped},
        domain=domain,
        classes=tuple(members for members in grouping.classes if members.first in usable),
        relations=tuple(kin for kin in relations if usable.keys() >= {kin.first, kin.second}),
        agreement=agreement[0],
        agreement_interval=(agreement[1], agreement[2]),
        k=k,
        overlap=overlap[0],
        overlap_interval=(overlap[1], overlap[2]),
        severity=tuple(_severities(usable, means, scores, domain, budget)),
        disagreements=tuple(sorted(disagreements, key=found.mildness)),
        scores=scores,
        blurred=blurred,
        fitted=tuple(name for name in usable if needs_fit(given[name])),
        source=source,
        has_data=data is not None,
        n_rows=len(rows),
        n_queries=n_queries,
        seed=seed,
    )


def _checked_domain(data: Dataset, asked: Domain | None) -> Domain:
    narrowest = data_domain(data)
    if asked not in (None, *(wider := DOMAINS[DOMAINS.index(narrowest) :])):
        raise DataError(f"For this data, domain must be {' or '.join(map(repr, wider))}, not {asked!r}.")
    return asked or narrowest


def _synthetic(domain: Domain, narrower: frozenset[str], random: np.random.Generator) -> tuple[Dataset, str]:
    """Rows for when there is no data. Numeric measures get random ones, as many rank alike on 0/1 rows."""
    shape = 2**_DEFAULT_WIDTH, _DEFAULT_WIDTH
    if domain == "binary":
        points = np.array(list(product((0, 1), repeat=_DEFAULT_WIDTH)))
        labels = tuple("".join(map(str, point)) for point in points)
        return Dataset(points, labels), f"all {shape[0]:,} points of {{0,1}}^{shape[1]}"
    if "proportions" in narrower:
        return Dataset(random.dirichlet([1] * shape[1], shape[0])), f"{shape[0]:,} random rows of proportions"
    if "counts" in narrower:
        return Dataset(random.integers(0, 10, shape)), f"{shape[0]:,} random rows of counts from 0 to 9"
    if domain == "nonnegative":
        return Dataset(random.random(shape)), f"{shape[0]:,} uniform random points of [0,1]^{shape[1]}"
    return Dataset(random.normal(size=shape)), f"{shape[0]:,} standard normal points in {shape[1]} dimensions"


def _queries(data: Dataset, wanted: int | str | None, random: np.random.Generator) -> Queries:
    if wanted is None:
        wanted = max(_LEAST_QUERIES, _MOST_EXACT_ROWS**2 // len(data))
    count = len(data) if wanted == "all" else whole_number("queries, unless 'all',", wanted, 2)
    rows = np.arange(len(data)) if count >= len(data) else random.choice(len(data), count, replace=False)
    return Queries(data, np.sort(rows), np.ones(len(rows)))


def _orbit_queries(cube: Dataset) -> Queries:
    """One query for each orbit under permutations of the columns, which only a view tells apart."""
    ones = np.arange(cube.width + 1)
    return Queries(cube, 2**ones - 1, np.array([comb(cube.width, count) for count in ones], float))


def _pairs(queries: Queries, random: np.random.Generator) -> tuple[Indices, Indices]:
    """Places among the queries, and other rows: all such pairs if they are few."""
    n_queries, n_others = len(queries.rows), len(queries.data) - 1
    if n_queries * n_others <= _SAMPLED_PAIRS:
        places, others = np.divmod(np.arange(n_queries * n_others), n_others)
    else:
        places = random.choice(n_queries, _SAMPLED_PAIRS, p=queries.weights / queries.weights.sum())
        others = random.integers(n_others, size=_SAMPLED_PAIRS)
    return places, others + (others >= queries.rows[places])


def _require_some(usable: Mapping[str, Definition], skipped: Mapping[str, str]) -> None:
    if not usable:
        raise DataError(f"None of the measures has values on this data.{by_reason(skipped)}")


def _sharpest(
    members: EquivalenceClass, scorers: Mapping[str, Scores], trial: slice, blurred: dict[str, float]
) -> str:
    """The member whose rounded values keep the class's order best. Those that lose it go into `blurred`."""
    if len(members) == 1:
        return members.first
    levels = {name: scorers[name].ranking(trial, 1).n_levels for name in members}
    best = next(name for name in members if levels[name] >= 0.99 * max(levels.values()))
    ranking = scorers[best].ranking(trial, 1)
    for name in (name for name in members if levels[name] < levels[best]):
        if (kept := float(degree(ranking, scorers[name].ranking(trial, 1)).mean())) < _BLURRED:
            blurred[name] = kept
    return best


def _tables(
    found: Totals, stands_for: Mapping[str, str], n_queries: int, n_rows: int
) -> Sequence[Sequence[pd.DataFrame]]:
    """For the agreement and for the overlap: the mean, and the ends of its interval."""
    names = list(stands_for)
    moments = np.full((2, 2, len(names), len(names)), float(n_queries))
    for (i, one), (j, other) in product(enumerate(stands_for.values()), repeat=2):
        if (one, other) in found.moments:
            moments[..., i, j] = moments[..., j, i] = found.moments[one, other]
    mean, square = moments / n_queries
    margin = np.zeros_like(mean)
    if n_queries < n_rows:
        from scipy.special import stdtrit

        # Student's 95% interval, with the finite population correction.
        variance = np.maximum(square - mean**2, 0) / (n_queries - 1) * (1 - n_queries / n_rows)
        margin = stdtrit(n_queries - 1, 0.975) * np.sqrt(variance)
    ends = np.stack([mean, mean - margin, mean + margin], axis=1).clip(0, 1)
    return [[pd.DataFrame(table, names, names) for table in three] for three in ends]


def _severities(
    measures: Mapping[str, Definition],
    unit_means: Mapping[str, float],
    scores: pd.DataFrame,
    domain: Domain,
    budget: TimeBudget,
) -> Iterator[Severity]:
    """Of the measures in `unit_means`, from the lowest mean up. Only scores in [0, 1] share a scale."""

    def as_similarity(name: str, value: Any) -> Any:
        return value if kind_of(measures[name]) == "similarity" else 1 - value

    means = {name: as_similarity(name, mean) for name, mean in unit_means.items()}
    order = sorted(means, key=lambda name: round(means[name], 12)) if len(means) > 1 else []
    values = {name: as_similarity(name, scores[name]) for name in order}
    for place, name in enumerate(order):
        # The sample only chooses the claim that is worth a proof.
        above = (other for other in order[place + 1 :] if (values[name] <= values[other] + SAME_SCORE).all())
        milder, verdict = next(above, None), None
        if milder is not None:
            verdict = budget.ask(_never_above, measures[name], measures[milder], domain)
        if verdict is None or verdict.status != "proved":
            milder, verdict = None, None
        needed = None
        if domain == "binary" and measures[name].tree.reads.isdisjoint("dn"):
            needed = budget.ask(severity_of, measures[name], 0.5, setting_of([measures[name]], None, domain))
        is_constant = needed is not None and needed.is_number and needed.is_finite
        yield Severity(name, means[name], needed if is_constant else None, milder, verdict)


def _never_above(severe: Definition, mild: Definition, domain: Domain, timeout: float) -> Verdict:
    severe, mild = (m if kind_of(m) == "similarity" else combined(1 - U, m) for m in (severe, mild))
    claim = combined(le(U - V, 0), severe, mild)
    verdict = prove(claim, setting_of([claim], domain=domain), timeout)
    return replace(verdict, claim=f"{severe} is never above {mild}")

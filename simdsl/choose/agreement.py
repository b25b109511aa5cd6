"""How alike measures rank the rows for each query. Only a few queries' scores are held at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.kinds import cost_sign
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Floats, Indices, length, shifted, spans
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.matrix import Progress, listed_pairs, mended_rows
from simdsl.runtime.rank_degrees import degrees
from simdsl.runtime.schedule import in_order
from simdsl.runtime.search.indexed_rows import tie_break_of
from simdsl.runtime.task import Task

Flags = NDArray[np.bool_]
Pair = tuple[str, str]
Rank = TypeVar("Rank", float, Floats)

SAME_SCORE = 1e-12
"""Scores within this relative distance are tied, as rounding separates equal ones by less."""
_RESIDUE = 1e-15

# Each block of scores reads all the data, so it pays to score more queries at once than are ranked at once.
_SCORED_AT_ONCE, _RANKED_AT_ONCE, _RANKED_BY_ONE = 2**22, 2**20, 2**16
_ENOUGH_QUERIES = 48
_MOST_DISAGREEMENTS = 3


@dataclass(frozen=True)
class Queries:
    data: Dataset
    rows: Indices
    weights: Floats
    """How many queries each stands for."""

    def label(self, row: int) -> Hashable:
        return int(row) if self.data.labels is None else self.data.labels[row]

    def bands(self, n_measures: int) -> Iterator[slice]:
        """Runs of queries to score at once."""
        room = min(_ENOUGH_QUERIES, _SCORED_AT_ONCE // n_measures // len(self.data))
        return spans(0, len(self.rows), max(room, self.ranked_at_once(n_measures)))

    def ranked_at_once(self, n_measures: int) -> int:
        room = min(_RANKED_BY_ONE, _RANKED_AT_ONCE // n_measures) // len(self.data)
        return max(1, min(room, len(self.rows)))


class Ranker:
    """What orders the rows of y for each row of x: a measure's scores, and for equal ones its tie-break."""

    def __init__(self, measure: Definition, x: Dataset, y: Dataset | None, engine: str, n_pairs: int) -> None:
        self._task_of = partial(task_of, measure, x, y, engine=engine, n_pairs=n_pairs)
        self.task, self.sign = self._task_of(), cost_sign(measure)
        self.tie_break = tie_break_of(measure, (x if y is None else y).width, self.sign)

    @cached_property
    def inner_task(self) -> Task:
        """For the tie-break's quantity. It is compiled at the first tie."""
        assert self.tie_break
        return self._task_of(part=self.tie_break.inner.tree)


class Scores(Ranker):
    """One measure's values for the queries against all rows."""

    def __init__(self, measure: Definition, queries: Queries) -> None:
        self._queries, data = queries, queries.data
        x, y = (data, None) if len(queries.rows) == len(data) else (data.numbered()[queries.rows], data)
        super().__init__(measure, x, y, "auto", len(queries.rows) * len(data))

    def pairs(self, queries: Indices, rows: Indices) -> Floats:
        values = listed_pairs(self.task, queries, rows)
        for place in np.flatnonzero(np.isnan(values)):
            raise self._unranked(queries[place], rows[place])
        return values

    def ranking(self, band: slice, k: int, values: Floats | None = None) -> Ranking:
        values = self.band(band) if values is None else values
        order, is_new = _sorted(self.sign * values)
        if self.tie_break and not is_new.all():
            inner = self.tie_break.rounded(mended_rows(self.inner_task, band))
            finer = _levels(*_sorted(self.tie_break.as_costs(inner)))
            order, is_new = _sorted((_levels(order, is_new) * values.shape[1] + finer), _differs)
        return Ranking(values, order, is_new, self._queries.rows[band], k)

    def unit_mean(self, threads: int) -> float | None:
        """The mean over pairs of different rows, if all values lie in [0, 1]."""
        queries, total = self._queries, 0.0
        with closing(in_order(self.band, queries.bands(1), threads)) as results:
            for band, values in results:
                if values.min() < 0 or values.max() > 1 + SAME_SCORE:
                    return None
                diagonal = values[np.arange(len(values)), queries.rows[band]]
                total += (values.sum(axis=1) - diagonal) @ queries.weights[band]
        return float(total / queries.weights.sum() / (len(self._queries.data) - 1))

    def band(self, band: slice) -> Floats:
        values = mended_rows(self.task, band)
        if np.isnan(values.min()):
            i, j = np.argwhere(np.isnan(values))[0]
            raise self._unranked(band.start + i, j)
        return values

    def _unranked(self, query: int, row: int) -> UndefinedValueError:
        data = self._queries.data
        return UndefinedValueError(
            f"It gives NaN for {data.place(self._queries.rows[query])} against {data.place(row)}, and NaN "
            "has no rank. Give undefined= a number."
        )


class Ranking:
    """Each array is queries by rows."""

    def __init__(self, scores: Floats, order: Indices, is_new: Flags, query_rows: Indices, k: int) -> None:
        """`is_new` tells which places of the order start a level."""
        n_queries, m = scores.shape
        lines = np.arange(n_queries)
        self.scores = scores
        self.order = order
        """The rows from the nearest on."""
        flat_order = (self.order + m * lines[:, None]).ravel()
        # Levels are runs of tied rows. They are numbered through all the queries, to serve as indices.
        level = np.empty((n_queries, m), np.intp)
        level.ravel()[flat_order] = np.cumsum(is_new) - 1
        query, nearer = np.divmod(starts := np.flatnonzero(is_new), m)
        size = np.diff(starts, append=is_new.size)
        self.n_levels = len(starts)
        self.levels = level - np.flatnonzero(nearer == 0)[:, None]
        """0 for the nearest rows, 1 for the next, and so on."""

        query_level = level[lines, query_rows]
        nearer -= np.arange(len(starts)) > query_level[query]
        size[query_level] -= 1
        self.ranks = (nearer + (size + 1) / 2)[level]
        """Among the rows other than the query, whose own is 0. Tied rows have the mean of their ranks."""
        self.shares = ((k - nearer) / np.maximum(size, 1)).clip(0, 1)[level]
        """How much of a place each has among the k nearest. Rows that tie for the last places share them."""
        self.ranks[lines, query_rows] = self.shares[lines, query_rows] = 0


def _starts_level(ascending: Floats) -> Flags:
    # Scores of both signs come from terms that cancel, which leave a rounding residue in place of 0.
    for line in np.flatnonzero((ascending[:, 0] < 0) & (ascending[:, -1] > 0)):
        sizes = abs(ascending[line])
        ascending[line, sizes <= _RESIDUE * sizes.max(where=sizes < np.inf, initial=0)] = 0
    low, high = ascending[:, :-1], ascending[:, 1:]
    is_new = np.ones(ascending.shape, bool)
    with np.errstate(invalid="ignore", over="ignore", under="ignore"):
        is_new[:, 1:] = (high - low > SAME_SCORE * abs(low)) | ((low == -np.inf) & (high > low))
    return is_new


def _differs(ascending: Indices) -> Flags:
    return np.asarray(np.diff(ascending, prepend=-1) > 0)


def _sorted(costs: Any, starts_level: Callable[[Any], Flags] = _starts_level) -> tuple[Indices, Flags]:
    order = np.argsort(costs, axis=1)
    flat_order = order + costs.shape[1] * np.arange(len(costs))[:, None]
    return order, starts_level(costs.ravel()[flat_order])


def _levels(order: Indices, is_new: Flags) -> Indices:
    levels = np.empty_like(order)
    np.put_along_axis(levels, order, is_new.cumsum(axis=1) - 1, axis=1)
    return levels


def degree(one: Ranking, other: Ranking) -> Floats:
    """For each query, the degree of equivalence: 1 for the same order, and 0 for the opposite."""
    return degrees(one.order, one.levels, other.levels)


@dataclass(frozen=True)
class Disagreement:
    """A row that one measure puts near a query, and another far from it."""

    near: str
    far: str
    query: Hashable
    row: Hashable
    """Both are labels, or positions where the rows have none."""
    near_rank: float
    far_rank: float
    """1 is the nearest of the other rows. Tied rows have the mean of their ranks."""
    near_score: float
    far_score: float


@dataclass
class Totals:
    """The agreement of each two measures, summed over the queries."""

    k: int
    moments: dict[Pair, Floats] = field(default_factory=dict)
    """The sums, and under them the sums of squares, of the degree and the overlap."""
    disagreements: dict[Pair, list[Disagreement]] = field(default_factory=lambda: defaultdict(list))
    undefined: dict[str, str] = field(default_factory=dict)

    def add(self, other: Totals) -> None:
        self.undefined = other.undefined | self.undefined
        for pair, moments in other.moments.items():
            self.moments[pair] = self.moments.get(pair, 0) + moments
        for pair, found in other.disagreements.items():
            both = sorted([*self.disagreements[pair], *found], key=self.mildness)
            self.disagreements[pair] = both[:_MOST_DISAGREEMENTS]

    def mildness(self, case: Disagreement) -> float:
        return -_spread(case.near_rank, case.far_rank, self.k)


def _spread(near: Rank, far: Rank, k: int) -> Rank:
    """A ratio, as ranks 2 and 500 differ more for a user than 20,000 and 30,000. With k, 1 and 5 do not."""
    return (far + k) / (near + k)


def survey(
    measures: Mapping[str, Scores], queries: Queries, k: int, threads: int, progress: Progress
) -> Totals:
    """Compare every two measures on every query. One that turns out to be undefined drops out."""
    total = Totals(k)

    def work(band: slice) -> Totals:
        found, values = Totals(k), {}
        for name in (name for name in measures if name not in total.undefined):
            try:
                values[name] = measures[name].band(band)
            except UndefinedValueError as error:
                found.undefined[name] = str(error)
        if len(values) < 2:
            return found
        for part in spans(0, length(band), queries.ranked_at_once(len(measures))):
            places = shifted(part, band.start)
            rankings = {
                name: measures[name].ranking(places, k, scores[part]) for name, scores in values.items()
            }
            found.add(_compared(rankings, queries, places, k))
        return found

    with closing(in_order(work, queries.bands(len(measures)), threads)) as results:
        for band, found in results:
            total.add(found)
            if progress:
                progress(band.stop, len(queries.rows))
    return total


def _compared(rankings: Mapping[str, Ranking], queries: Queries, band: slice, k: int) -> Totals:
    found = Totals(k)
    for pair in combinations(rankings, 2):
        one, other = rankings[pair[0]], rankings[pair[1]]
        values = np.array([degree(one, other), np.minimum(one.shares, other.shares).sum(axis=1) / k])
        found.moments[pair] = (np.array([values, values**2]) * queries.weights[band]).sum(axis=2)
        for near, far in (pair, pair[::-1]):
            one, other = rankings[near], rankings[far]
            found.disagreements[near, far] = [
                Disagreement(
                    near,
                    far,
                    queries.label(queries.rows[band][i]),
                    queries.label(j),
                    *(float(table[i, j]) for table in (one.ranks, other.ranks, one.scores, other.scores)),
                )
                for i, j in _widest(_spread(one.ranks, other.ranks, k))
            ]
    return found


def _widest(spreads: Floats) -> list[tuple[int, int]]:
    """At most one for a query, so that they show different cases."""
    rows = spreads.argmax(axis=1)
    widest = spreads[np.arange(len(rows)), rows]
    return [(i, rows[i]) for i in np.argsort(-widest, kind="stable")[:_MOST_DISAGREEMENTS] if widest[i] > 1]

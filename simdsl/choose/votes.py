"""The vote of a query's nearest rows, for any measure.

A query's *credit* is 1 if its class wins the vote, a share if several classes win, and else 0. An engine
gives each measure an array of credits, by shift and query, or the error that says why it has none.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.kinds import cost_sign
from simdsl.choose.folds import Folds
from simdsl.data.dataset import Dataset
from simdsl.errors import DataError, UndefinedValueError
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.evaluation import fitted, needs_fit, task_of
from simdsl.runtime.matrix import fill_rows, listed_pairs
from simdsl.runtime.schedule import block_pairs, in_order
from simdsl.runtime.search.indexed_rows import tie_break_of
from simdsl.runtime.task import Task

Credits = NDArray[np.float32]
Outcome = Credits | DataError | UndefinedValueError
Advance = Callable[[int], object]
"""Told of each further number of queries that have had their votes under one measure."""
Keys = Callable[[slice, Indices, Indices], Floats]
"""What orders equal scores, for pairs of a query, counted within a run of them, and a row."""

_LEAST_QUERIES = 48


def credit(nearer: Any, within: Any, sizes: Any, truth: Any, k: int) -> Floats:
    """From the rows, by class on the first axis, that are nearer than the k-th, no farther, and in all.

    The rows that tie with the k-th share the places that are left. A class's votes are divided by its size.
    """
    tied = (within - nearer).astype(np.float64)
    n_tied = tied.sum(axis=0)
    places = np.minimum(k - nearer.sum(axis=0), n_tied)
    # Whole numbers up to the one division, so that equal votes are equal floats.
    votes = (nearer * np.maximum(n_tied, 1) + tied * places) / np.maximum(sizes, 1)
    wins = votes == votes.max(axis=0)
    return np.asarray(np.take_along_axis(wins, truth[None], axis=0)[0] / wins.sum(axis=0))


def as_costs(values: Floats, measure: Definition) -> Floats:
    """In place. Less is nearer, and a pair that `undefined=` leaves as NaN is the farthest."""
    if cost_sign(measure) < 0:
        np.negative(values, out=values)
    return np.fmin(values, np.inf, out=values) if measure.allows_nan else values


def by_blocks(
    measure: Definition, shifts: int, folds: Folds, engine: str, threads: int, advance: Advance
) -> Outcome:
    """From blocks of the matrix. What the measure learns, it learns from the neighbours' folds alone."""
    credits = np.empty((shifts, len(folds.queries)), np.float32)
    passes = [[shift] for shift in range(shifts)] if needs_fit(measure) else [list(range(shifts))]
    try:
        for fold in np.unique(folds.fold[folds.queries]).tolist():
            chosen = np.flatnonzero(folds.fold[folds.queries] == fold)
            queries = folds.queries[chosen]
            for served in passes:
                trained = measure
                if needs_fit(measure):
                    trained = fitted(measure, folds.data[folds.training(fold, served[0])], threads=threads)
                pairs = len(folds.queries) * len(folds.data)
                sides = folds.data[queries], folds.data
                task = task_of(trained, *sides, engine=engine, n_pairs=pairs)
                keys = _tie_keys(trained, sides, engine, pairs)
                report = advance if 0 in served else lambda _: None
                credits[np.array(served)[:, None], chosen] = _vote(
                    measure, task, keys, queries, served, folds, threads, report
                )
    except (DataError, UndefinedValueError) as error:
        return error
    return credits


def _tie_keys(measure: Definition, sides: tuple[Dataset, Dataset], engine: str, n_pairs: int) -> Keys | None:
    if not (tie_break := tie_break_of(measure, sides[1].width, cost_sign(measure))):
        return None
    task = cache(partial(tie_break.make_task, *sides, engine=engine, n_pairs=n_pairs))
    return lambda part, i, j: tie_break.keys(listed_pairs(task(), i + part.start, j))


def _vote(
    measure: Definition,
    task: Task,
    keys: Keys | None,
    queries: Indices,
    shifts: Sequence[int],
    folds: Folds,
    threads: int,
    advance: Advance,
) -> Floats:
    """The queries are of one fold."""
    fold, n_rows, pairs = int(folds.fold[queries[0]]), len(folds.data), block_pairs(task.scorer.pair_cost)
    training = [(folds.training(fold, shift), folds.training_sizes(fold, shift)) for shift in shifts]

    def work(part: slice) -> Floats:
        asked = queries[part]
        values = np.empty((len(asked), n_rows))
        may_hold_nan = fill_rows(task, part, values)
        values[np.arange(len(asked)), asked] = 0
        if may_hold_nan:
            task.mend_block(part, slice(0, n_rows), values)
        costs = as_costs(values, measure)
        return np.array(
            [
                credit(
                    *_tallies(costs, rows, folds, partial(keys, part) if keys else None),
                    sizes[:, None],
                    folds.label[asked],
                    folds.k,
                )
                for rows, sizes in training
            ]
        )

    results = []
    parts = spans(0, len(queries), max(_LEAST_QUERIES, pairs // n_rows))
    with closing(in_order(work, parts, threads)) as done:
        for part, credits in done:
            results.append(credits)
            advance(part.stop - part.start)
    return np.hstack(results)


def _tallies(
    costs: Floats, rows: Indices, folds: Folds, keys: Callable[[Indices, Indices], Floats] | None
) -> tuple[Any, Any]:
    costs, shape, k = costs.take(rows, 1), (len(folds.names), len(costs)), min(folds.k, len(rows))
    bar, i, j = _up_to_kth(costs, k)
    if keys and len(i) > k * len(costs):
        is_tied, finer = costs[i, j] == bar[i], np.full(costs.shape, np.inf)
        finer[i, j] = -np.inf
        finer[i[is_tied], j[is_tied]] = keys(i[is_tied], rows[j[is_tied]])
        bar, i, j = _up_to_kth(costs := finer, k)
    cells = folds.label[rows[j]] * len(costs) + i
    nearer, within = (
        np.bincount(c, minlength=shape[0] * shape[1]) for c in (cells[costs[i, j] < bar[i]], cells)
    )
    return nearer.reshape(shape), within.reshape(shape)


def _up_to_kth(costs: Floats, k: int) -> tuple[Floats, Indices, Indices]:
    """The k-th least cost of each line, and the places of those that are no greater."""
    bar = np.partition(costs, k - 1, axis=1)[:, k - 1]
    i, j = np.divmod(np.flatnonzero(costs <= bar[:, None]), costs.shape[1])
    return bar, i, j

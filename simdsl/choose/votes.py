"""The vote of a query's nearest rows, for any measure.

A query's *credit* is 1 if its class wins the vote, a share if several classes win, and else 0. An engine
gives each measure an array of credits, by shift and query, or the error that says why it has none.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.kinds import cost_sign
from simdsl.choose.agreement import Ranker
from simdsl.choose.folds import Folds
from simdsl.errors import DataError, UndefinedValueError
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Floats, Indices, length, spans
from simdsl.runtime.evaluation import fitted, needs_fit
from simdsl.runtime.matrix import fill_rows, listed_pairs
from simdsl.runtime.schedule import block_pairs, in_order

Credits = NDArray[np.float32]
Outcome = Credits | DataError | UndefinedValueError
Advance = Callable[[int], object]
"""Told of each further number of queries that have had their votes under one measure."""

_LEAST_QUERIES = 48


def credit(nearer: Any, within: Any, sizes: Any, truth: Any, k: int) -> Floats:
    """The arrays count rows by class, on axis 0: those nearer than the k-th, those no farther, and all.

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
    """From blocks of the matrix. A measure that needs a fit is fitted on the training folds alone."""
    credits, fold_of = np.empty((shifts, len(folds.queries)), np.float32), folds.fold[folds.queries]
    passes = [[shift] for shift in range(shifts)] if needs_fit(measure) else [list(range(shifts))]
    try:
        for fold, served in product(np.unique(fold_of).tolist(), passes):
            chosen, trained = np.flatnonzero(fold_of == fold), measure
            if needs_fit(measure):
                trained = fitted(measure, folds.data[folds.training(fold, served[0])], threads=threads)
            vote, parts = _voter(trained, folds.queries[chosen], served, folds, engine)
            with closing(in_order(vote, parts, threads)) as results:
                for part, earned in results:
                    credits[np.ix_(served, chosen[part])] = earned
                    if 0 in served:
                        advance(length(part))
    except (DataError, UndefinedValueError) as error:
        return error
    return credits


def _voter(
    measure: Definition, queries: Indices, shifts: Sequence[int], folds: Folds, engine: str
) -> tuple[Callable[[slice], list[Floats]], Iterator[slice]]:
    """For queries of one fold: what gives a run of them its credits under each shift, and the runs."""
    fold, n_rows = int(folds.fold[queries[0]]), len(folds.data)
    ranker = Ranker(measure, folds.data[queries], folds.data, engine, len(folds.queries) * n_rows)
    training = [(folds.training(fold, shift), folds.training_sizes(fold, shift)) for shift in shifts]

    def vote(part: slice) -> list[Floats]:
        asked, values = queries[part], np.empty((length(part), n_rows))
        may_hold_nan = fill_rows(ranker.task, part, values)
        values[np.arange(len(asked)), asked] = 0  # A query need have no value against itself.
        if may_hold_nan:
            ranker.task.mend_block(part, slice(0, n_rows), values)
        costs, truth = as_costs(values, measure), folds.label[asked]
        return [
            credit(*_tallies(costs, rows, folds, ranker, part.start), sizes[:, None], truth, folds.k)
            for rows, sizes in training
        ]

    step = max(_LEAST_QUERIES, block_pairs(ranker.task.scorer.pair_cost) // n_rows)
    return vote, spans(0, len(queries), step)


def _tallies(costs: Floats, rows: Indices, folds: Folds, ranker: Ranker, first: int) -> tuple[Any, Any]:
    """`nearer` and `within` of `credit`, among these rows. The queries start at the ranker's `first`."""
    costs, shape, k = costs.take(rows, 1), (len(folds.names), len(costs)), min(folds.k, len(rows))
    bar, i, j = _up_to_kth(costs, k)
    if ranker.tie_break and len(i) > k * len(costs):
        is_tied, finer = costs[i, j] == bar[i], np.full(costs.shape, np.inf)
        finer[i, j] = -np.inf
        inner = listed_pairs(ranker.inner_task, first + i[is_tied], rows[j[is_tied]])
        finer[i[is_tied], j[is_tied]] = ranker.tie_break.keys(inner)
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

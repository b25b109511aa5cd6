"""The votes of many count formulas on 0/1 data, from one count of each pair.

backends/llvm/search/cell_votes.py explains cells and runs. Queries with one total are taken together, so each
formula is evaluated and sorted once for all of them, and only on the cells that they have rows in.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.kinds import cost_sign
from simdsl.backends.llvm.search.cell_votes import ENTRY_FIELDS, tally_kernel, walk_kernel
from simdsl.choose.candidates import Trial
from simdsl.choose.folds import Folds
from simdsl.choose.votes import Advance, Credits, Outcome, as_costs, credit
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.lower.program import to_program
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Floats, Indices, length, shifted, spans
from simdsl.runtime.dense.numpy_scorer import on_counts
from simdsl.runtime.evaluation import matrix_of, program_of, task_of
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.matrix import mended_rows
from simdsl.runtime.schedule import in_order
from simdsl.runtime.search.indexed_rows import tie_break_of
from simdsl.runtime.task import FIRST

Words = NDArray[np.int32]

_PAIRS_IN_BATCH, _PAIRS_IN_CACHE, _TALLIES_AT_ONCE, _ORDERED_AT_ONCE = 2**24, 2**21, 2**17, 2**22


def by_cells(
    shifts: Mapping[Trial, int], folds: Folds, threads: int, advance: Advance
) -> dict[Trial, Outcome]:
    """As `by_blocks`, for each of these trials with its number of shifts. Their measures have no views."""
    tallier = _Tallier(folds)
    credits = {trial: np.empty((count, len(folds.queries)), np.float32) for trial, count in shifts.items()}
    failed: dict[Trial, Outcome] = {}

    def work(batch: slice) -> dict[Trial, Outcome]:
        cells, alive = _Cells(tallier, batch), [trial for trial in shifts if trial not in failed]
        errors: dict[Trial, Outcome] = {}
        for group in spans(0, len(alive), max(1, _ORDERED_AT_ONCE // len(cells.filled))):
            costs = {}
            for trial in alive[group]:
                try:
                    costs[trial] = cells.costs(trial.measure)
                except UndefinedValueError as error:
                    errors[trial] = error
            earned = cells.credits(list(costs.values()), [shifts[trial] for trial in costs])
            for trial, part in zip(costs, earned, strict=True):
                credits[trial][:, tallier.by_total[batch]] = part
        return errors

    with closing(in_order(work, tallier.batches(), threads)) as results:
        for batch, errors in results:
            failed = errors | failed
            advance(length(batch) * len(shifts))
    return {**credits, **failed}


class _Tallier:
    """What all batches share."""

    def __init__(self, folds: Folds) -> None:
        self.folds, data, both = folds, folds.data, Definition("a", {})
        self.totals = matrix_of(both, data, data, "numpy", 1, None, len(data)).paired().astype(np.intp)
        self.by_total = np.argsort(self.totals[folds.queries], kind="stable")
        self.queries = folds.queries[self.by_total]
        n_pairs = len(self.queries) * len(data)
        self.task = task_of(both, data[self.queries], data, engine="auto", n_pairs=n_pairs)
        self.distinct, self.group = np.unique(self.totals, return_inverse=True)
        fold, label = np.nonzero(folds.sizes)
        self.run_ends = folds.sizes[fold, label].cumsum()
        self.runs = fold.astype(np.int32), label.astype(np.int32)

    def first_cells(self, total: int) -> Indices:
        """For each distinct total, and then the number of cells."""
        return np.append(0, np.cumsum(np.minimum(self.distinct, total) + 1))

    def batches(self) -> Iterator[slice]:
        totals, starts, counts = np.unique(self.totals[self.queries], return_index=True, return_counts=True)
        for total, start, count in zip(totals, starts.tolist(), counts.tolist(), strict=True):
            most = max(1, _PAIRS_IN_BATCH // max(len(self.totals), int(self.first_cells(total)[-1])))
            yield from (shifted(part, start) for part in spans(0, count, most))


class _Cells:
    """The rows in each cell, for some queries with one total."""

    def __init__(self, tallier: _Tallier, batch: slice) -> None:
        self.tallier, self.folds, self.queries = tallier, tallier.folds, tallier.queries[batch]
        total, n_rows = tallier.totals[self.queries[0]], len(tallier.totals)
        starts = tallier.first_cells(total)
        first_cells = starts[tallier.group].astype(np.int32)
        # A last cell, which no order holds, takes the query itself.
        self.heads = np.zeros((len(self.queries), starts[-1] + 1), np.int32)
        self.entries = np.empty((len(self.queries) * n_rows + 1, len(ENTRY_FIELDS)), np.int32)
        free, step = 1, max(1, _PAIRS_IN_CACHE // n_rows)
        room = np.empty((min(step, len(self.queries)), n_rows))
        for part in spans(0, len(self.queries), step):
            asked, shared = self.queries[part], room[: length(part)]
            tallier.task.scorer.block(shifted(part, batch.start), slice(0, n_rows), shared)
            shared[np.arange(len(asked)), asked] = starts[-1] - first_cells[asked]
            runs = first_cells, tallier.run_ends, len(tallier.run_ends)
            lists = self.heads[part], self.heads.shape[1], self.entries, free
            free = kernel(tally_kernel)(shared, len(asked), n_rows, *runs, *lists)

        self.filled = np.flatnonzero(self.heads[:, :-1].any(axis=0))
        group = starts.searchsorted(self.filled, "right") - 1
        a, others = self.filled - starts[group], tallier.distinct[group]
        # Sets without a universe have no d, and the measures that read it were skipped.
        width = self.folds.data.width + (not self.folds.data.width_known)
        self.counts = np.array([a, total - a, others - a, width - total - others + a], np.float64)
        self._first = batch.start

    def costs(self, measure: Definition) -> Floats:
        """For the filled cells, least for the nearest. It raises if the measure is undefined in one."""
        values = on_counts(program_of(measure, counts=True), list(self.counts))
        for place in [] if measure.allows_nan else np.flatnonzero(np.isnan(values)).tolist():
            task_of(measure, *self._pair_in(place), engine="numpy", n_pairs=1).mend(FIRST, FIRST)
        costs, width = as_costs(values, measure), self.folds.data.width
        if not (tie_break := tie_break_of(measure, width, cost_sign(measure))):
            return costs
        keys = tie_break.keys(on_counts(to_program(tie_break.inner.tree, counts=True), list(self.counts)))
        return np.asarray(_ranks(costs) * float(len(costs)) + _ranks(keys))

    def _pair_in(self, place: int) -> tuple[Dataset, Dataset]:
        """A query and a row of a filled cell."""
        number, totals = int(self.heads[:, self.filled[place]].argmax()), self.tallier.totals
        [shared] = mended_rows(self.tallier.task, shifted(slice(0, 1), self._first + number))
        a, _, c, _ = self.counts[:, place]
        rows = np.flatnonzero((shared == a) & (totals == a + c))
        return self.folds.data[self.queries[number]], self.folds.data[rows[rows != self.queries[number]][0]]

    def credits(self, costs: Sequence[Floats], shifts: Sequence[int]) -> list[Credits]:
        """Measures that put these cells in one order share their walks."""
        orders: dict[bytes, int] = {}
        walks: dict[tuple[int, int], int] = {}
        taken = []
        for by_measure, count in zip(costs, shifts, strict=True):
            order = orders.setdefault(_ranks(by_measure).tobytes(), len(orders))
            taken.append([walks.setdefault((order, shift), len(walks)) for shift in range(count)])
        if not walks:
            return []
        # The kernel reads one pair past the end of an order.
        pairs = np.zeros((len(orders) * len(self.filled) + 1, 2), np.int32)
        for place, ranks in zip(pairs[:-1].reshape(len(orders), -1, 2), orders, strict=True):
            by_cell = np.frombuffer(ranks, np.int32)
            rising = by_cell.argsort()
            place[:, 0], place[:, 1] = self.filled[rising], by_cell[rising]
        credits = self._walk(pairs, np.array(list(walks), np.int32))
        return [credits[places] for places in taken]

    def _walk(self, orders: Words, walks: Words) -> Credits:
        folds, classes = self.folds, len(self.folds.names)
        credits = np.empty((len(walks), len(self.queries)), np.float32)
        for part in spans(0, len(self.queries), max(1, _TALLIES_AT_ONCE // (len(walks) * classes))):
            fold, truth = folds.fold[self.queries[part]], folds.label[self.queries[part]]
            tallies = np.zeros((len(fold), len(walks), 2, classes), np.int32)
            lists = self.heads[part], len(fold), self.heads.shape[1], self.entries
            kernel(walk_kernel)(
                *(*lists, fold.astype(np.int32), *self.tallier.runs),
                *(orders, len(self.filled), walks, len(walks)),
                *(folds.count, folds.k, classes, tallies),
            )
            nearer, within = np.ascontiguousarray(tallies.transpose(2, 3, 1, 0))
            sizes = np.moveaxis(folds.training_sizes(fold, np.arange(folds.count)[:, None]), 2, 0)
            credits[:, part] = credit(nearer, within, sizes[:, walks[:, 1]], truth[None], folds.k)
        return credits


def _ranks(costs: Floats) -> Words:
    return np.unique(costs, return_inverse=True)[1].astype(np.int32)

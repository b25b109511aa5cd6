"""The task of a program on tables of which at least one is sparse."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.alignment import moved_columns
from simdsl.data.bits import Bits
from simdsl.data.checks import require_bits, require_sparse, require_width
from simdsl.data.dataset import Dataset, Sparse
from simdsl.data.sparse import sorted_items
from simdsl.errors import UndefinedValueError
from simdsl.ir.tree import Node
from simdsl.limits.cases import without_length
from simdsl.lower.extremes import guard_on
from simdsl.lower.range_guards import WHOLE, SizeSpan, guard
from simdsl.lower.shapes import is_count_program, pairs_at_once
from simdsl.lower.sparse_programs import needs_width, of_stored_entries, skipping_zeros
from simdsl.runtime.array_types import Indices
from simdsl.runtime.dense.dense_task import dense_task
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute
from simdsl.runtime.sparse.compacting_scorer import SparseNumpyScorer, counts_of, side_by_side
from simdsl.runtime.task import FIRST, Fallback, Job, Scorer, Task, goes_native, pair_name, undefined
from simdsl.runtime.wide_float import Wide

_ENTRY_BYTES = 12
# The nanoseconds that it takes to copy a value across the diagonal, in a matrix too large for the cache.
_COPY_COST, _MIN_UNMIRRORED_ROWS = 2.5, 2000
# The cause of an undefined value is sought on dense vectors, which must stay short.
_MOST_DENSE_ZEROS = 1024


def sparse_task(program: Node, job: Job, counts: bool) -> Task:
    tables, masked = job.tables, job.masked
    if not tables[0].width_known:
        program = without_length(program)
        tables = _with_dummy_item(program, tables, masked)
    if counts and _packs_well(tables):
        return dense_task(program, [require_bits(table) for table in tables], job._replace(tables=tables))
    if not counts and tables[0].sets and len(tables) > 1:
        tables = _with_sorted_items(tables)
    rows = [require_sparse(table, binary=counts, allow_missing=masked) for table in tables]
    guarded = guard(program, WHOLE) if counts else guard_on(program, (side.data for side in rows))
    marked = guarded.marking()
    scorer: Scorer = SparseNumpyScorer(marked, rows[0], rows[-1])
    if goes_native(marked, job.engine, job.n_pairs * scorer.pair_cost):
        from simdsl.runtime.sparse.postings_scorer import SparseScorer  # Imports LLVM.

        scorer = SparseScorer(marked, rows)
    may_mirror = len(rows) == 1 and not (counts and _takes_both_triangles(scorer, marked, rows[0]))
    return Task(scorer, _fallback(program, rows, job._replace(tables=tables), guarded.span), may_mirror)


def _with_dummy_item(program: Node, tables: Sequence[Dataset], masked: bool) -> Sequence[Dataset]:
    """Sets get one more item, which none holds, so that d > 0 in any batch. It raises if d or n matters."""
    if not is_count_program(program):
        nonnegative = all(
            require_sparse(table, allow_missing=masked).data.min(initial=0) >= 0 for table in tables
        )
        program = skipping_zeros(program, nonnegative=nonnegative)
    if needs_width(program):
        require_width(tables[0])
    return [table.with_universe(table.width + 1) for table in tables]


def _packs_well(tables: Sequence[Dataset]) -> bool:
    """Whether packed bits take no more room than the tables do. They are then also quicker to count."""

    def held(values: Any) -> int:
        if isinstance(values, Bits | np.ndarray):
            return int(values.shape[0] * values.shape[1] // 8)
        return int(values.nnz * _ENTRY_BYTES)

    packed = sum(len(table) * table.width // 8 for table in tables if table.is_sparse)
    return packed <= sum(held(table.values) for table in tables)


def _with_sorted_items(tables: Sequence[Dataset]) -> Sequence[Dataset]:
    """Aligning puts the items of x first. A sum must take a pair's items in one order in every batch."""
    held = tables[0].columns or ()
    if (items := sorted_items(held)) == held:
        return tables
    place = {item: j for j, item in enumerate(items)}
    moved = [place[item] for item in held]
    return [
        replace(table, values=moved_columns(table.values, moved, table.width), columns=items)
        for table in tables
    ]


def _takes_both_triangles(scorer: Scorer, program: Node, rows: Sparse) -> bool:
    """Whether to compute both triangles of a matrix: if that is quicker than a copy, and as symmetric."""
    if scorer.pair_cost > _COPY_COST or rows.shape[0] < _MIN_UNMIRRORED_ROWS:
        return False
    totals = np.unique(np.diff(rows.indptr)).astype(np.int64)
    if len(totals) ** 2 * totals[-1] > rows.shape[0] ** 2 // 64:
        return False
    from simdsl.runtime.dense.tile_scorer import score_counts  # Imports LLVM.

    in_x, in_y, a = np.meshgrid(totals, totals, np.arange(totals[-1] + 1))
    tables = np.stack((a, in_x - a, in_y - a, rows.shape[1] - (in_x + in_y - a)), axis=-1)
    tables = tables[tables.min(axis=-1) >= 0]
    values, swapped = score_counts(program, tables), score_counts(program, tables[:, [0, 2, 1, 3]])
    return np.array_equal(values, swapped, equal_nan=True)


def _fallback(program: Node, rows: Sequence[Sparse], job: Job, span: SizeSpan) -> Fallback:
    n, on_counts = job.tables[0].width, is_count_program(program)
    width = 1 + sum(int(np.diff(side.indptr).max(initial=0)) for side in (rows[0], rows[-1]))

    def pairs(i: Indices, j: Indices) -> Pairs:
        u, v = rows[0][i], rows[-1][j]
        x, y = side_by_side(u, v, 1 + (np.diff(u.indptr) + np.diff(v.indptr)).max())
        return count_pairs(*counts_of(x, y, n)) if on_counts else {"x": x, "y": y}

    def values(i: Indices, j: Indices) -> Wide:
        return recompute(program if on_counts else of_stored_entries(program, n), pairs(i, j))

    def refusal(i: int, j: int) -> UndefinedValueError:
        name = pair_name(job.tables, i, j)
        if on_counts:
            return job.refuse(pairs(FIRST + i, FIRST + j), name, ())
        return _refuse_vectors(program, rows[0][i : i + 1], rows[-1][j : j + 1], job, name)

    return Fallback(values, refusal, pairs_at_once(program, width), span)


def _refuse_vectors(program: Node, u: Sparse, v: Sparse, job: Job, name: str) -> UndefinedValueError:
    """The diagnosis takes whole vectors, so it is given the stored entries and a few zeros."""
    n, stored = job.tables[0].width, np.union1d(u.indices, v.indices)
    every_zero_counts = needs_width(skipping_zeros(program))
    n_zeros = _MOST_DENSE_ZEROS if every_zero_counts else 1
    columns = np.union1d(stored, np.setdiff1d(np.arange(min(n, len(stored) + n_zeros)), stored)[:n_zeros])
    if every_zero_counts and len(columns) < n:
        return undefined(name, "it has no value there")
    x, y = vectors = np.zeros((2, len(columns)))
    for vector, row in zip(vectors, (u, v), strict=True):
        vector[columns.searchsorted(row.indices)] = row.data
    names = [repr(job.tables[0].column_name(j)) for j in columns.tolist()]
    return job.refuse({"x": x, "y": y, "n": len(columns)}, name, names)

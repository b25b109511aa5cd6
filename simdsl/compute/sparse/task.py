"""The task of a program on tables of which at least one is sparse."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from simdsl.compute.scorer import Scorer, choose_scorer, goes_native, is_count_program
from simdsl.compute.sparse.reference import SparseNumpyScorer, of_stored_entries
from simdsl.compute.task import Mend, Task, dense_task, pair_name, undefined
from simdsl.data.alignment import moved_columns
from simdsl.data.bits import Bits
from simdsl.data.checks import require_bits, require_sparse, require_width
from simdsl.data.dataset import Dataset, Sparse
from simdsl.data.sparse import sorted_items
from simdsl.errors import UndefinedValueError
from simdsl.language.tree import Node
from simdsl.native.sparse.zeros import needs_width, skipping_zeros
from simdsl.symbolic.unbounded import evaluate

_ENTRY_BYTES = 12
# The nanoseconds that it takes to copy a value across the diagonal, in a matrix too large for the cache.
_COPY_COST, _MIN_UNMIRRORED_ROWS = 2.5, 2000
# The search for the cause of an undefined value takes every entry in turn, in slow arithmetic.
_MAX_SHOWN_ZEROS = 1024


def sparse_task(
    program: Node,
    tables: Sequence[Dataset],
    mend: Mend,
    counts: bool,
    engine: str,
    n_pairs: int,
    masked: bool,
) -> Task:
    """As `program_task`."""
    if not tables[0].width_known:
        tables = _with_some_universe(program, tables, masked)
    if counts and _packs_well(tables):
        scorer = choose_scorer(program, engine, n_pairs, tables[0].width)
        return dense_task(scorer, [require_bits(table) for table in tables], tables, mend)
    if not counts and tables[0].sets and len(tables) > 1:
        tables = _with_sorted_items(tables)
    rows = [require_sparse(table, binary=counts, allow_missing=masked) for table in tables]

    def on_nan(i: int, j: int) -> float:
        u, v, where = rows[0][i : i + 1], rows[-1][j : j + 1], partial(pair_name, tables, i, j)
        return mend(_counts(u, v), where) if counts else _mend_vectors(program, u, v, mend, where, tables[0])

    scorer = _choose_scorer(program, rows, engine, n_pairs)
    if len(rows) == 1 and not (counts and _takes_both_triangles(scorer, program, rows[0])):
        return Task(scorer, rows[0], None, on_nan)
    return Task(scorer, rows[0], rows[-1], on_nan)


def _with_some_universe(program: Node, tables: Sequence[Dataset], masked: bool) -> Sequence[Dataset]:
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
    """Bits that take no more room than the tables do already are also quicker to count."""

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


def _choose_scorer(program: Node, rows: Sequence[Sparse], engine: str, n_pairs: int) -> Scorer:
    reference = SparseNumpyScorer(program, rows)
    if not goes_native(program, engine, n_pairs * reference.pair_cost):
        return reference
    from simdsl.compute.sparse.scorer import SparseScorer  # Imports LLVM.

    return SparseScorer(program, rows)


def _takes_both_triangles(scorer: Scorer, program: Node, rows: Sparse) -> bool:
    """Whether to compute both triangles of a matrix: if that is quicker than a copy, and as symmetric."""
    if scorer.pair_cost > _COPY_COST or rows.shape[0] < _MIN_UNMIRRORED_ROWS:
        return False
    totals = np.unique(np.diff(rows.indptr)).astype(np.int64)
    if len(totals) ** 2 * totals[-1] > rows.shape[0] ** 2 // 64:
        return False
    from simdsl.compute.dense.scorer import score_counts  # Imports LLVM.

    in_x, in_y, a = np.meshgrid(totals, totals, np.arange(totals[-1] + 1))
    tables = np.stack((a, in_x - a, in_y - a, rows.shape[1] - (in_x + in_y - a)), axis=-1)
    tables = tables[tables.min(axis=-1) >= 0]
    values, swapped = score_counts(program, tables), score_counts(program, tables[:, [0, 2, 1, 3]])
    return np.array_equal(values, swapped, equal_nan=True)


def _counts(u: Sparse, v: Sparse) -> dict[str, int]:
    a, n = len(np.intersect1d(u.indices, v.indices)), u.shape[1]
    return {"a": a, "b": u.nnz - a, "c": v.nnz - a, "d": n - u.nnz - v.nnz + a, "n": n}


def _mend_vectors(
    program: Node, u: Sparse, v: Sparse, mend: Mend, where: Callable[[], str], table: Dataset
) -> float:
    """`mend` takes whole vectors, so it only words the error, from the stored entries and a few zeros."""
    n, stored = table.width, np.union1d(u.indices, v.indices)

    def pair(n_zeros: int) -> tuple[Any, dict[str, Any]]:
        zeros = np.setdiff1d(np.arange(min(n, len(stored) + n_zeros)), stored)[:n_zeros]
        columns = np.union1d(stored, zeros)
        vectors = np.zeros((2, len(columns)))
        for vector, row in zip(vectors, (u, v), strict=True):
            vector[columns.searchsorted(row.indices)] = row.data
        return columns, {"n": len(columns), "x": tuple(vectors[0].tolist()), "y": tuple(vectors[1].tolist())}

    value = evaluate(of_stored_entries(program, n), pair(1)[1])
    if not isnan(value):
        return value
    every_zero_counts = needs_width(skipping_zeros(program))
    columns, shown = pair(_MAX_SHOWN_ZEROS if every_zero_counts else 1)
    try:
        if len(columns) == n or not every_zero_counts:
            mend(shown, where)
    except UndefinedValueError as error:
        head, found, tail = re.split(r"(?<= at entry )(\d+)(?=\. To give)|$", str(error), maxsplit=1)
        column = repr(table.column_name(int(columns[int(found)]))) if found else ""
        raise UndefinedValueError(head + column + tail) from None
    raise undefined(where(), "it has no value there")

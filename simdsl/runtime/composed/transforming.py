"""The transform of `each`, on tables. A row's image does not depend on the other rows of its batch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from simdsl.backends.array_code.lambdified import term_function
from simdsl.data.bits import Bits
from simdsl.data.checks import check_numbers, require_sparse, require_width
from simdsl.data.dataset import Dataset, Sparse, Values, csr_rows
from simdsl.data.memory import require_memory, row_blocks
from simdsl.errors import DataError, UndefinedValueError
from simdsl.ir.constants import to_float
from simdsl.ir.ops import COMPARISONS, REDUCTIONS, SCANS, Op
from simdsl.ir.scans import has_scans, reads_order, reads_whole_row
from simdsl.ir.symbols import X
from simdsl.ir.tree import Node, number, walk, without_defined
from simdsl.language.views import gives_bits
from simdsl.lower.extremes import guard_on
from simdsl.lower.shapes import pairs_at_once, with_length
from simdsl.lower.sparse_programs import needs_width, skipping_zeros
from simdsl.lower.view_programs import term_program
from simdsl.runtime.array_types import CELLS_IN_CACHE, Floats, Indices, spans
from simdsl.runtime.recomputing import recompute
from simdsl.runtime.remembering import remembered
from simdsl.runtime.task import undefined
from simdsl.views.column_views import ViewedTables, dense
from simdsl.views.row_steps import Transform, has_missing

MOST_UNPACKED = 2**25
"""More bits than this are taken as sparse rows."""


class NoImage(Exception):
    """Some rows have no finite image. The caller is to go on with the others."""

    def __init__(self, kept: list[Indices], refusal: Callable[[int, int], UndefinedValueError]) -> None:
        self.kept = kept
        """For each table, the positions of the rows that have one."""
        self.refusal = refusal
        """The error for a row that has none, from the place of its table and its own."""


class _NotFinite(Exception):
    def __init__(self, rows: Indices) -> None:
        self.rows = rows


def transformed(step: Transform, rows: ViewedTables) -> ViewedTables:
    # Sets stay as they are if they can, since aligning copies them, and a copy has no remembered image.
    if all(table.sets for table in rows.tables) and (images := _images(step, rows, may_fill=False)):
        return images
    return _images(step, rows.aligned(), may_fill=True) or rows


def require_whole_rows(tree: Node, table: Dataset) -> Dataset:
    """The table, for a formula in which every column counts. It may raise `TooDense`."""
    if table.sets and reads_order(tree):
        raise DataError(
            "cumsum runs along the columns, and the items of sets have no order. Pass a table, or list the "
            'items in their order with on(S, "first", "second", ...).'
        )
    require_width(table)
    return dense(table)


def _images(step: Transform, rows: ViewedTables, *, may_fill: bool) -> ViewedTables | None:
    """Without `may_fill`, None if a zero of sparse rows may not stay 0."""
    term, weights = step.term, rows.weights
    images, kept = [], []
    for table in rows.tables:
        key = step, may_fill, table.width_known, None if weights is None else weights.tobytes()
        try:
            values = remembered(table.values, key, partial(_checked_image, step, table, weights, may_fill))
        except _NotFinite as failure:
            kept.append(np.setdiff1d(np.arange(len(table)), failure.rows))
            continue
        if values is None:
            return None
        table = dense(table) if table.sets and isinstance(values, np.ndarray | Bits) else table
        source = f"{table.source or 'the data'} after {step.view}(..., {without_defined(term)})"
        images.append(replace(table, values=values, source=source))
        kept.append(np.arange(len(table)))
    if len(images) < len(kept):
        raise NoImage(kept, lambda side, row: _refusal(term, rows.tables[side].numbered()[row], weights))
    return ViewedTables(tuple(images), weights)


def _checked_image(step: Transform, table: Dataset, weights: Floats | None, may_fill: bool) -> Values | None:
    check_numbers(table, allow_missing=step.allows_missing)
    if (image := _image(step.term, table, weights, may_fill)) is None:
        return None
    cells = image if isinstance(image, np.ndarray) else image.data
    if cells.dtype == bool:
        return Bits(np.packbits(cells.view(np.uint8), axis=1, bitorder="little"), table.width)
    if np.isfinite(cells).all():
        return image
    for i, j in zip(*_where(image, np.isinf(cells)), strict=True):
        raise DataError(
            f"{without_defined(step.term)} is more than a float can hold at {table.place(i, j)}. "
            "Scale the data, or leave the row out."
        )
    if len(failures := _failures(table, image)[0]):
        raise _NotFinite(failures)
    return image


def _image(
    term: Node, table: Dataset, weights: Floats | None, may_fill: bool = True
) -> Floats | Sparse | None:
    """NaN where the term has no finite value, or the cell is missing. Infinite where it overflows."""
    if isinstance(table.values, Bits) and len(table) * require_width(table) > MOST_UNPACKED:
        table = replace(table, values=require_sparse(table))
    drops = weights is not None and not weights.all()
    masked = reads_whole_row(term) and (drops or has_missing(table))
    program = term_program(term, weighted=weights is not None, masked=masked)
    may_stay_sparse = table.is_sparse and not (drops or "w" in program.reads or has_scans(program))
    if may_stay_sparse and (sparse := _sparse_image(program, table)) is not None:
        return sparse
    if not may_fill:
        return None
    values: Any = require_whole_rows(term, table).values
    require_memory(8 * len(table) * table.width, f"A table of {len(table):,} x {table.width:,} floats")
    image = np.empty(table.shape, bool if gives_bits(term) else np.float64)
    is_threshold = term.op in COMPARISONS and term.args[0] is X and term.args[1].op is Op.NUMBER
    is_threshold = is_threshold and not (drops or has_missing(table))
    for block in spans(0, len(table), max(1, CELLS_IN_CACHE // table.width)):
        x = np.ascontiguousarray(values[block].toarray() if table.is_sparse else values[block], np.float64)
        if is_threshold:  # A program's checks would take longer than the comparison.
            found = getattr(np, str(term.op.numpy))(x, to_float(term.args[1].value))
        elif weights is None or not drops:
            found = _values(program, x, weights)
        else:  # A column of weight 0 is left out, as a missing one is.
            found = np.where(weights > 0, _values(program, np.where(weights > 0, x, np.nan), weights), 0)
        if image.dtype != found.dtype and np.isnan(found).any():
            image = image.astype(np.float64)
        image[block] = found
    return image


def _sparse_image(program: Node, table: Dataset) -> Sparse | None:
    """From each row's stored entries and a few zeros, which stand for all. None unless those stay 0."""
    rows = require_sparse(table, allow_missing=True)
    program = skipping_zeros(program, nonnegative=not (rows.data < 0).any())
    if not table.width_known and needs_width(program):
        return None
    n = table.width + (not table.width_known)
    program, lengths, cells = with_length(program, number(n)), np.diff(rows.indptr), np.empty(rows.nnz)
    # NumPy's sums round by their length, so each row is padded to a power of 2 that it alone decides.
    powers = np.frexp(lengths)[1]
    for power in np.unique(powers).tolist():
        alike = np.flatnonzero(powers == power)
        for chosen in (alike[block] for block in row_blocks((len(alike), 2**power))):
            is_stored = np.arange(2**power) < lengths[chosen, None]
            places = (rows.indptr[chosen, None] + np.arange(2**power))[is_stored]
            x = np.zeros(is_stored.shape)
            x[is_stored] = rows.data[places]
            values = _values(program, x, None)
            fails = (np.isnan(values) & is_stored & (x == x)).any(axis=1)
            if ((values[:, -1] != 0) & (lengths[chosen] < n) & ~fails).any():
                return None
            cells[places] = values[is_stored]
    image = csr_rows(cells, rows.indices.copy(), rows.indptr.copy(), table.width)
    image.eliminate_zeros()
    return image


def _values(program: Node, x: Floats, weights: Floats | None) -> Floats:
    named = {} if weights is None else {"w": weights}
    values = term_function(guard_on(program, [x, *named.values()]).marking(), weights)(x)
    is_missing = np.isnan(x)
    if not np.isfinite(values).all():
        doubtful = np.flatnonzero(~(np.isfinite(values) | is_missing).all(axis=1))
        for rows in (doubtful[part] for part in spans(0, len(doubtful), pairs_at_once(program, x.shape[1]))):
            again = recompute(program, {"x": x[rows], "n": x.shape[1], **named})
            values[rows] = np.where(np.isfinite(again.mantissa), again.floats(), np.nan)
    if is_missing.any():
        values[is_missing] = np.nan
    return values


def _where(image: Any, flags: Any) -> tuple[Indices, Indices]:
    """The rows and columns of the flagged cells, which for sparse rows are among the stored ones."""
    if isinstance(image, np.ndarray):
        return np.nonzero(flags)  # type: ignore[return-value]
    places = np.flatnonzero(flags)
    return image.indptr.searchsorted(places, "right") - 1, image.indices[places]


def _failures(table: Dataset, image: Any) -> tuple[Indices, Indices]:
    """The cells that have a value, and no image."""
    i, j = _where(image, np.isnan(image if isinstance(image, np.ndarray) else image.data))
    if len(i) and has_missing(table):
        values: Any = table.values
        is_present = ~np.isnan(values[i, j])
        return i[is_present], j[is_present]
    return i, j


def _refusal(term: Node, row: Dataset, weights: Floats | None) -> UndefinedValueError:
    """One bad cell spoils every sum and scan of its row, so the terms inside those are tried first."""
    inner = (node.args[0] for node in walk(term) if node.op in REDUCTIONS or node.op in SCANS)
    inner = (term.with_args(u, *term.args[1:]) if term.op is Op.DEFINED else u for u in inner)
    part, j = next(
        (part, int(j)) for part in (*inner, term) for j in _failures(row, _image(part, row, weights))[1]
    )
    cell = row.take_columns([j]).to_dense().item()
    return undefined(
        row.place(0, j), f"{without_defined(part)} has no finite value there, where x = {cell:g}"
    )

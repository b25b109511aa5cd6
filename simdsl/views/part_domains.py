"""The values that a part takes, once its views have done their work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import check_binary, check_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError
from simdsl.ir.tree import uses_counts, uses_vectors
from simdsl.language.views import REAL_COUNTS
from simdsl.views.parts import Part


def checked(part: Part, table: Dataset, needs_length: Callable[[Part], bool]) -> Dataset:
    allow_missing = part.has("skip_missing")
    if not uses_counts(part.tree) and not uses_vectors(part.tree):
        table = _blank(table, keep_missing=allow_missing)
    if uses_counts(part.tree) and not part.has(*REAL_COUNTS):
        check_binary(table, allow_missing=allow_missing)
    else:
        check_numbers(table, nonnegative=part.has("fuzzy"), allow_missing=allow_missing)
    if part.has("fuzzy") and needs_length(part):
        _refuse_above_one(table)
    if not table.width_known and allow_missing and needs_length(part):
        require_width(table)
    return table


def has_missing(table: Dataset) -> bool:
    cells = stored_values(table)
    return cells.dtype.kind == "f" and bool(np.isnan(cells.max(initial=0)))


def _blank(table: Dataset, *, keep_missing: bool) -> Dataset:
    """For a part that only counts the columns, and so does not mind what they hold."""
    values: Any = table.values
    if not (keep_missing and has_missing(table)):
        values = type(values)(table.shape) if table.is_sparse else np.broadcast_to(False, table.shape)
    return replace(table, values=values, categories={})


def stored_values(table: Dataset) -> Any:
    """The array that holds a table's numbers, which is empty for `Bits`."""
    values: Any = table.values
    return values.packed[:0] if isinstance(values, Bits) else values.data if table.is_sparse else values


def _refuse_above_one(table: Dataset) -> None:
    cells = stored_values(table)
    if not cells.size or not np.fmax.reduce(cells, axis=None) > 1:
        return
    for block in row_blocks(table.shape):
        values: Any = table.values[block]
        for i, j in zip(*(values > 1).nonzero(), strict=True):
            raise DataError(
                f"Found {values[i, j]:g} at {table.place(block.start + i, j)}. With d or n in the formula, "
                "fuzzy(...) takes only degrees from 0 to 1. Put ranged(...) round it, or scale the data."
            )

"""The steps from the data to a part: its views, and then a check that it can take what they give."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import check_binary, check_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError
from simdsl.ir.tree import uses_counts, uses_vectors
from simdsl.language.views import PAIRINGS, REAL_COUNTS, reads_differences
from simdsl.views import array_steps as arrays
from simdsl.views.column_views import ViewedTables
from simdsl.views.parts import Part
from simdsl.views.row_steps import Calls, DropUnweighted, RowStep, view_steps

_IGNORING_COLUMNS = frozenset({"presence", "skip_missing", *REAL_COUNTS, *PAIRINGS})
_IGNORING_CENTRES = frozenset({"skip_missing", "weighted", "on", *PAIRINGS})


@lru_cache(maxsize=256)
def part_steps(part: Part, needs_length: Callable[[Part], bool]) -> tuple[RowStep, ...]:
    """`needs_length` is asked only where it matters, as it takes the part's program."""
    steps: list[RowStep] = []
    for place, view in enumerate(part.views):
        inner = {other.name for other in part.views[place + 1 :]}
        open_ended = view.name == "nominal" and inner <= _IGNORING_COLUMNS and not needs_length(part)
        centred = not (inner <= _IGNORING_CENTRES and reads_differences(part.tree))
        steps += view_steps(view, missing=part.has("skip_missing"), open_ended=open_ended, centred=centred)
    return *steps, DropUnweighted(part.views), _Admit(part, needs_length)


class _Admit:
    """Refuses the values that a part cannot take."""

    def __init__(self, part: Part, needs_length: Callable[[Part], bool]) -> None:
        self._needs_length = partial(needs_length, part)
        self._missing, self._is_fuzzy = part.has("skip_missing"), part.has("fuzzy")
        self._is_binary = uses_counts(part.tree) and not part.has(*REAL_COUNTS)
        self._reads_cells = uses_counts(part.tree) or uses_vectors(part.tree)

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        return rows.each(self._checked)

    def _checked(self, table: Dataset) -> Dataset:
        if not self._reads_cells:
            table = _blank(table, keep_missing=self._missing)
        if self._is_binary:
            check_binary(table, allow_missing=self._missing)
        else:
            check_numbers(table, nonnegative=self._is_fuzzy, allow_missing=self._missing)
        if self._is_fuzzy and self._needs_length():
            _refuse_above_one(table)
        if not table.width_known and self._missing and self._needs_length():
            require_width(table)
        return table

    def on_arrays(self) -> Calls:
        if not self._reads_cells:
            yield arrays.encode, slice(None)
        bounds = (0, 1 if self._needs_length() else np.inf) if self._is_fuzzy else ()
        yield arrays.as_numbers, self._missing or not self._reads_cells, *bounds
        if self._is_binary:
            yield arrays.expect_domain, "binary", "Counts need 0 or 1"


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

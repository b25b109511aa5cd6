"""`nominal`: one 0/1 column for each value of each column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.checks import require_sparse, require_width
from simdsl.data.columns import as_text
from simdsl.data.dataset import Dataset, Values
from simdsl.data.memory import require_memory
from simdsl.errors import DataError
from simdsl.language.arrays import Fit
from simdsl.views.column_views import Indices, ViewedTables, dense

Level = str | float
Levels = tuple[tuple[Level, ...], ...]

# With more values than this to a column, on average, the result is kept sparse.
_DENSE_LEVELS = 64


def levels_of(table: Dataset) -> Levels:
    if not table.is_sparse:
        values = table.to_dense()
        return tuple(tuple(_distinct(table, values, j)[0]) for j in range(table.width))
    stored = require_sparse(table, allow_missing=True).tocsc()
    columns = (column.tolist() for column in np.split(stored.data, stored.indptr[1:-1]))
    found = ({*column, 0.0} if len(column) < len(table) else set(column) for column in columns)
    return tuple(tuple(sorted(level for level in levels if level == level)) for levels in found)


def nominal(fit: Fit | None, rows: ViewedTables, *, open_ended: bool) -> ViewedTables:
    """With `open_ended`, the measure does not mind further columns, so a new value simply gets one."""
    require_width(rows.tables[0])  # For sets, each item that both lack is a value in common.
    tables = [dense(table) for table in rows.tables]
    first = tables[0]
    known = [list(levels) for levels in fit.levels] if fit else [[] for _ in range(first.width)]
    codes = [_codes(table, known, open_ended) for table in tables]
    # A column with no value at all is still missing.
    known = [levels or [""] for levels in known]
    owners = np.repeat(np.arange(first.width), list(map(len, known)))
    names = tuple(
        f"{first.column_name(j)}={as_text(level)}" for j, levels in enumerate(known) for level in levels
    )
    seen = tuple(
        replace(table, values=_indicators(coded, owners), columns=names, categories={})
        for table, coded in zip(tables, codes, strict=True)
    )
    return ViewedTables(seen, None if rows.weights is None else rows.weights[owners])


def _distinct(table: Dataset, values: NDArray[Any], column: int) -> tuple[list[Level], Indices]:
    """A column's values, and each row's place among them, which is past their end for a missing one."""
    numbers, places = np.unique(values[:, column], return_inverse=True)
    found = (numbers[numbers == numbers] + 0).tolist()
    texts = table.categories.get(column)
    return found if texts is None else [texts[int(code)] for code in found], places


def _codes(table: Dataset, known: list[list[Level]], open_ended: bool) -> Indices:
    """Each cell's place among the known values of its column, which grow, or -1 if it is missing."""
    values = table.to_dense()
    codes = np.empty(table.shape, np.intp)
    for j, levels in enumerate(known):
        found, places = _distinct(table, values, j)
        keys = _comparable([*levels, *found])
        place = {key: k for k, key in enumerate(keys[: len(levels)])}
        keys = keys[len(levels) :]
        for k, key in enumerate(keys):
            if key not in place:
                if not open_ended:
                    raise _unseen(found[k], table.place(int(np.argmax(places == k)), j))
                place[key] = len(levels)
                levels.append(found[k])
        codes[:, j] = np.array([*map(place.__getitem__, keys), -1])[places]
    return codes


def _comparable(levels: Sequence[Level]) -> Sequence[Level]:
    """A column that is text in one table may have been read as numbers in another."""
    if len({isinstance(level, str) for level in levels}) < 2:
        return levels
    return [_as_number(level) if isinstance(level, str) else level for level in levels]


def _as_number(text: str) -> Level:
    value = cells.LETTERS.get(text.lower(), cells.number(text))
    return text if value is None else value


def _unseen(level: Level, place: str) -> DataError:
    return DataError(
        f"Found {as_text(level)!r} at {place}, which the fitted data does not have. This measure depends on "
        "which values there are, so fit it on data that has them all."
    )


def _indicators(codes: Indices, owners: Indices) -> Values:
    n_rows, width = codes.shape
    missing = codes < 0
    columns = codes.clip(0) + np.searchsorted(owners, np.arange(width))
    if len(owners) > _DENSE_LEVELS * width and not missing.any():
        from scipy.sparse import csr_array

        starts = np.arange(n_rows + 1) * width
        return csr_array((np.ones(codes.size), columns.ravel(), starts), shape=(n_rows, len(owners)))
    dtype = np.dtype(np.float64 if missing.any() else np.bool_)
    require_memory(n_rows * len(owners) * dtype.itemsize, f"A table of {n_rows:,} x {len(owners):,} values")
    values = np.zeros((n_rows, len(owners)), dtype)
    np.put_along_axis(values, columns, 1, axis=1)
    if missing.any():
        values[missing[:, owners]] = np.nan
    return values

"""The views that choose, order and weight columns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from simdsl.data.alignment import align
from simdsl.data.dataset import Dataset
from simdsl.data.memory import require_memory
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError, did_you_mean
from simdsl.ir.printing import format_column
from simdsl.language.arrays import Array, Column, ColumnRange, Fit, Names
from simdsl.language.views import NAMED_TWICE, View

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Sparse rows are made dense only where a view leaves no zeros, and only this many cells at a time.
MOST_DENSE_CELLS = 2**22
_COLUMN_BYTES = 64


class TooDense(Exception):
    """A view would fill in too many sparse rows at once. Its caller is to pass it fewer."""

    def __init__(self, most_rows: int) -> None:
        self.most_rows = most_rows


@dataclass(frozen=True)
class ViewedTables:
    """One table or two, as a measure sees them."""

    tables: tuple[Dataset, ...]
    weights: Floats | None = None
    """One for each column. The tables are then aligned."""

    def aligned(self) -> "ViewedTables":
        if len(self.tables) == 1:
            return self
        x, y = align(*self.tables)
        names = x.columns if _has_names(x) else y.columns
        return replace(self, tables=(_named(x, names), _named(y, names)))

    def like(self, layout: Dataset) -> "ViewedTables":
        """With the columns of another table, in its order."""
        tables = self.aligned().tables
        moved = tuple(_named(_like(layout, table), layout.columns) for table in tables)
        if self.weights is None:
            return ViewedTables(moved)
        weights = Dataset(self.weights[None], columns=tables[0].columns)
        return ViewedTables(moved, align(layout, weights)[1].to_dense()[0])

    def each(self, change: Callable[..., Dataset], *args: object, **options: object) -> "ViewedTables":
        return ViewedTables(tuple(change(table, *args, **options) for table in self.tables), self.weights)

    def take(self, positions: Sequence[int]) -> "ViewedTables":
        weights = None if self.weights is None else self.weights[list(positions)]
        return ViewedTables(tuple(table.take_columns(positions) for table in self.tables), weights)


def fitted_layout(fit: Fit) -> Dataset:
    return replace(_layout(fit.width or 0, fit.columns, "the fitted data"), fingerprint=fit.fingerprint)


def array_layout(array: Array) -> Dataset:
    return _layout(len(array.numbers), array.columns, array.name)


def dense(table: Dataset) -> Dataset:
    """For a table that is about to be made dense. It raises `TooDense` if that would take too much room."""
    if table.is_sparse and len(table) > (most_rows := max(1, MOST_DENSE_CELLS // max(1, table.width))):
        raise TooDense(most_rows)
    return as_table(table)


def as_table(table: Dataset) -> Dataset:
    """Sets become a table with a column for each item."""
    require_memory(_COLUMN_BYTES * table.width, f"A record of each of {table.width:,} columns")
    if not table.sets:
        return table
    items = table.columns or ()
    others = (f"unnamed item {j}" for j in range(len(items), table.width))
    return replace(table, columns=(*items, *others), sets=False, universe=None)


def on(view: View, rows: ViewedTables) -> ViewedTables:
    """Tables with names need only have the chosen columns."""
    wanted: Sequence[Hashable] = view.columns
    if view.fit and view.fit.width:
        layout = fitted_layout(view.fit)
        wanted = [layout.column_name(j) for j in chosen_positions(view, layout)]
        if not (_has_names(layout) and all(map(_has_names, rows.tables))):
            rows = rows.like(layout)
    elif has_ranges(view.columns):
        rows = rows.aligned()
        return rows.take(chosen_positions(view, rows.tables[0]))
    by_name = all(isinstance(name, str) for name in wanted) and all(map(_has_names, rows.tables))
    tables = (rows if by_name else rows.aligned()).tables
    if rows.weights is not None:
        return rows.take(tables[0].positions(wanted))
    # An item that no set of a batch holds is still an item.
    tables = tuple(align(from_sets([wanted]), table)[1] if table.sets else table for table in tables)
    return ViewedTables(tuple(table.select(wanted) for table in tables))


def has_ranges(columns: Sequence[Column]) -> bool:
    return any(isinstance(column, ColumnRange) for column in columns)


def chosen_positions(view: View, table: Dataset) -> list[int]:
    if not has_ranges(columns := view.columns):
        return table.positions(columns)
    if table.sets:
        raise DataError("The items of sets have no order, so a range or a mask cannot choose them.")
    for width in view.widths - {table.width}:
        raise DataError(f"There are {table.width} columns, but the mask of on(...) has {width} entries.")
    runs = (_run(c, table) if isinstance(c, ColumnRange) else table.positions([c]) for c in columns)
    positions = list(chain.from_iterable(runs))
    if len(set(positions)) < len(positions):
        raise DataError(NAMED_TWICE)
    return positions


def _run(ends: ColumnRange, table: Dataset) -> range:
    first, last = ends
    start = table.positions([first])[0] if isinstance(first, str) else first or 0
    stop = table.positions([last])[0] + 1 if isinstance(last, str) else table.width if last is None else last
    if not start < stop <= table.width:
        fault = "goes past the last one" if max(start + 1, stop) > table.width else "runs backwards"
        raise DataError(f"There are {table.width} columns, and the range {format_column(ends)} {fault}.")
    require_memory(_COLUMN_BYTES * (stop - start), f"A record of each of {stop - start:,} columns")
    return range(start, stop)


def weighted(array: Array, rows: ViewedTables) -> ViewedTables:
    first = rows.tables[0]
    if first.sets or not _go_by_name(array, first.columns):
        rows = rows.like(array_layout(array))
    weights = weights_for(array, rows.tables[0].columns)
    return ViewedTables(rows.tables, weights if rows.weights is None else weights * rows.weights)


def weights_for(array: Array, columns: Names) -> Floats:
    """Named weights may name further columns, so that one Series serves inside `on` too."""
    if array.columns == columns or not _go_by_name(array, columns):
        return array.numbers
    place = {name: j for j, name in enumerate(array.columns or ())}
    for name in (name for name in columns or () if name not in place):
        hint = did_you_mean(str(name), map(str, place))
        raise DataError(f"Every column needs a weight, and {array.name} has none for {name!r}.{hint}")
    return array.numbers[[place[name] for name in columns or ()]]


def _go_by_name(array: Array, columns: Names) -> bool:
    """Weights labelled 0, 1, 2... go by position, unless some columns have numbers for names."""
    if array.columns is None or not _are_names(columns):
        return False
    return _are_names(array.columns) or not all(isinstance(name, str) for name in columns or ())


def _like(layout: Dataset, table: Dataset) -> Dataset:
    if table.sets and _has_names(layout):
        # An item that is a number must not be taken for a position.
        known = set(layout.columns or ())
        for item in (item for item in table.columns or () if item not in known):
            raise DataError(f"The sets hold the item {item!r}, which {layout.source} does not have.")
    # A message about two tables names neither unless both have a source.
    return replace(align(layout, replace(table, source=table.source or "the data"))[1], source=table.source)


def _layout(width: int, columns: Names, source: str) -> Dataset:
    return Dataset(np.empty((0, width)), columns=columns, source=source)


def _are_names(columns: Names) -> bool:
    """pandas' default 0, 1, 2... are no names."""
    return columns is not None and any(name != j for j, name in enumerate(columns))


def _has_names(table: Dataset) -> bool:
    return table.sets or _are_names(table.columns)


def _named(table: Dataset, columns: Names) -> Dataset:
    return table if columns is None or _has_names(table) else replace(table, columns=columns)

"""The views that choose, order and weight columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from simdsl.data.alignment import align
from simdsl.data.dataset import Dataset
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError
from simdsl.language.arrays import Array, Fit, Names
from simdsl.language.views import View

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Sparse rows are made dense only where a view leaves no zeros, and only up to this many cells.
MOST_DENSE_CELLS = 2**25


@dataclass(frozen=True)
class Sight:
    """One table or two, as a measure sees them."""

    tables: tuple[Dataset, ...]
    weights: Floats | None = None
    """One for each column. The tables are then aligned."""

    def aligned(self) -> "Sight":
        if len(self.tables) == 1:
            return self
        x, y = align(*self.tables)
        names = x.columns if _has_names(x) else y.columns
        return replace(self, tables=(_named(x, names), _named(y, names)))

    def like(self, layout: Dataset) -> "Sight":
        """With the columns of another table, in its order."""
        tables = self.aligned().tables
        moved = tuple(_named(_like(layout, table), layout.columns) for table in tables)
        if self.weights is None:
            return Sight(moved)
        weights = Dataset(self.weights[None], columns=tables[0].columns)
        return Sight(moved, align(layout, weights)[1].to_dense()[0])

    def as_fitted(self, fit: Fit | None) -> "Sight":
        return self.aligned() if fit is None or fit.width is None else self.like(fitted_layout(fit))

    def take(self, positions: Sequence[int]) -> "Sight":
        weights = None if self.weights is None else self.weights[list(positions)]
        return Sight(tuple(table.take_columns(positions) for table in self.tables), weights)


def fitted_layout(fit: Fit) -> Dataset:
    return _layout(fit.width or 0, fit.columns, "the fitted data")


def array_layout(array: Array) -> Dataset:
    return _layout(len(array.numbers), array.columns, array.name)


def dense(table: Dataset, name: str) -> Dataset:
    """The table, with a name for each column, if it is small enough or not sparse."""
    if table.is_sparse and len(table) * table.width > MOST_DENSE_CELLS:
        raise DataError(
            f"{name}(...) cannot keep this data sparse, and {len(table):,} x {table.width:,} cells are more "
            f"than the {MOST_DENSE_CELLS:,} that it makes dense by itself. Choose columns with on(...) "
            "round it, or pass a dense array."
        )
    return table.take_columns(range(table.width)) if table.sets else table


def on(view: View, sight: Sight) -> Sight:
    """Tables with names need only have the chosen columns."""
    wanted: Sequence[Hashable] = view.columns
    if view.fit and view.fit.width:
        layout = fitted_layout(view.fit)
        wanted = [layout.column_name(j) for j in layout.positions(wanted)]
        if not (_has_names(layout) and all(map(_has_names, sight.tables))):
            sight = sight.like(layout)
    by_name = all(isinstance(name, str) for name in wanted) and all(map(_has_names, sight.tables))
    tables = (sight if by_name else sight.aligned()).tables
    if sight.weights is not None:
        return sight.take(tables[0].positions(wanted))
    # An item that no set of a batch holds is still an item.
    tables = tuple(align(from_sets([wanted]), table)[1] if table.sets else table for table in tables)
    return Sight(tuple(table.select(wanted) for table in tables))


def weighted(view: View, sight: Sight) -> Sight:
    assert view.array
    sight = sight.as_fitted(view.fit)
    first = sight.tables[0]
    if first.sets or not (view.array.columns and _has_names(first)):
        sight = sight.like(array_layout(view.array))
    weights = weights_for(view.array, sight.tables[0].columns)
    return Sight(sight.tables, weights if sight.weights is None else weights * sight.weights)


def weights_for(array: Array, columns: Names) -> Floats:
    """Named weights may name further columns, so that one Series serves inside `on` too."""
    layout = array_layout(array)
    if array.columns is None or array.columns == columns or not _are_names(columns):
        return array.numbers
    try:
        return array.numbers[layout.positions(columns or ())]
    except DataError as error:
        raise DataError(f"Every column needs a weight. {error}") from None


def _like(layout: Dataset, table: Dataset) -> Dataset:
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

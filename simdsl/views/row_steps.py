"""What views do to rows, as a list of steps. Engines run it on tables, and generated source on arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import FormulaError
from simdsl.language.views import View
from simdsl.views import array_steps as arrays
from simdsl.views import categories, column_views, scales
from simdsl.views.column_views import ViewedTables, array_layout, fitted_layout, weights_for
from simdsl.views.fits import SCALES, unfitted

Calls = Iterator[tuple[Any, ...]]
"""Each is a function of `array_steps`, and its constants."""


class RowStep(Protocol):
    def on_tables(self, rows: ViewedTables) -> ViewedTables: ...

    def on_arrays(self) -> Calls: ...


def run_steps(steps: Iterable[RowStep], tables: Sequence[Dataset]) -> ViewedTables:
    rows = ViewedTables(tuple(tables))
    for step in steps:
        rows = step.on_tables(rows)
    return rows


def view_steps(view: View, *, missing: bool, open_ended: bool = False, centred: bool = True) -> list[RowStep]:
    """`missing` allows NaN. With `open_ended`, `nominal` gives a new value a new column.

    Unless `centred`, a scale may leave out its centring, which would fill in the zeros of sparse rows.
    """
    if view.fit is None and (view.name in SCALES or (view.name == "nominal" and not open_ended)):
        return [Unfitted(view)]
    match view.name:
        case "on":
            return [On(view)]
        case "presence":
            return [_Presence(missing)]
        case "proportions":
            return [_Proportions()]
        case "weighted":
            return [_AsFitted(view), _Weighted(view)]
        case "nominal":
            return [_AsFitted(view), _Nominal(view, open_ended)]
        case "bilinear" if view.array:
            return [_AsFitted(view), _Bilinear(view)]
    return [_AsFitted(view), _Scale(view, missing, centred)] if view.name in SCALES else []


@dataclass
class Unfitted:
    view: View

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        raise unfitted(self.view.name)

    def on_arrays(self) -> Calls:
        raise unfitted(self.view.name)


@dataclass
class _AsFitted:
    """The fitted columns, in their order."""

    view: View

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        fit = self.view.fit
        return rows.aligned() if fit is None or fit.width is None else rows.like(fitted_layout(fit))

    def on_arrays(self) -> Calls:
        if self.view.fit and self.view.fit.width:
            yield arrays.expect_width, self.view.fit.width


@dataclass
class On:
    view: View

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        return column_views.on(self.view, rows)

    def on_arrays(self) -> Calls:
        fit, columns = self.view.fit, list(self.view.columns)
        if not (fit and fit.width) and not all(isinstance(column, int) for column in columns):
            raise FormulaError(
                "Arrays have no column names, so on(...) must first learn where its columns are. "
                "Use m.fit(X), or --fit DATA."
            )
        yield from _AsFitted(self.view).on_arrays()
        yield arrays.take_columns, fitted_layout(fit).positions(columns) if fit and fit.width else columns


@dataclass
class _Weighted:
    view: View

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        assert self.view.array
        return column_views.weighted(self.view.array, rows)

    def on_arrays(self) -> Calls:
        assert self.view.array
        weights = weights_for(self.view.array, self.view.fit.columns if self.view.fit else None)
        yield arrays.expect_width, len(weights)
        yield arrays.weigh, weights


@dataclass
class DropUnweighted:
    """The tables aligned, and without the columns to which these views give the weight 0."""

    views: Sequence[View]

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        rows = rows.aligned()
        if rows.weights is None or rows.weights.all():
            return rows
        return rows.take(np.flatnonzero(rows.weights).tolist())

    def on_arrays(self) -> Calls:
        if any(view.name == "weighted" for view in self.views):
            yield (arrays.drop_unweighted,)


@dataclass
class _Nominal:
    view: View
    open_ended: bool

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        return categories.nominal(self.view.fit, rows, open_ended=self.open_ended)

    def on_arrays(self) -> Calls:
        yield arrays.one_hot, self.view.fit.levels if self.view.fit else None, self.open_ended


@dataclass
class _Presence:
    missing: bool

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        return rows.each(lambda table: scales.presence(table, allow_missing=self.missing))

    def on_arrays(self) -> Calls:
        yield arrays.as_numbers, self.missing
        yield (arrays.presence,)


class _Proportions:
    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        return rows.each(lambda table: scales.proportions(table, rows.weights))

    def on_arrays(self) -> Calls:
        yield arrays.as_numbers, False, 0
        yield (arrays.proportions,)


@dataclass
class _Bilinear:
    view: View

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        matrix = self.view.array
        assert matrix
        return rows.like(array_layout(matrix)).each(lambda table: scales.bilinear(table, matrix))

    def on_arrays(self) -> Calls:
        fit, matrix = self.view.fit, self.view.array
        assert matrix
        if fit and fit.columns and matrix.columns and set(fit.columns) == set(matrix.columns):
            yield arrays.take_columns, fitted_layout(fit).positions(matrix.columns)
        yield arrays.expect_width, len(matrix.numbers)
        yield arrays.as_numbers, False
        yield arrays.multiply, scales.root_of(matrix)


@dataclass
class _Scale:
    view: View
    missing: bool
    centred: bool

    def on_tables(self, rows: ViewedTables) -> ViewedTables:
        name, fit = self.view.name, self.view.fit
        assert fit
        centred = self.centred or not any(table.is_sparse for table in rows.tables)
        rows = rows.each(lambda t: scales.scaled(t, name, fit, allow_missing=self.missing, centred=centred))
        if name == "mixed":
            scales.set_apart(rows.tables, fit.numbers["spread"] == 0)
        return rows

    def on_arrays(self) -> Calls:
        assert self.view.fit
        numbers = self.view.fit.numbers
        centre, spread, is_constant = numbers["centre"], numbers["spread"], numbers["spread"] == 0
        if noisy := np.flatnonzero(is_constant & (centre != 0)).tolist():
            yield arrays.snap_to_constants, noisy, centre[noisy]
        if self.view.name == "mixed" and is_constant.any():
            yield arrays.encode, np.flatnonzero(is_constant).tolist()
            centre, spread = np.where(is_constant, 0, centre), np.where(is_constant, 1, spread)
        yield arrays.as_numbers, self.missing
        yield arrays.scale, centre, spread
        if self.view.name == "whitened":
            yield arrays.multiply, numbers["matrix"]

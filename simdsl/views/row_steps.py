"""What views do to rows, as a list of steps. Engines run it on tables, and generated source on arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import check_binary, check_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError, FormulaError
from simdsl.ir.scans import reads_whole_row
from simdsl.ir.symbols import X, uses_counts, uses_vectors
from simdsl.ir.tree import Node, without_defined
from simdsl.language.arrays import Array, ColumnRange, Fit
from simdsl.language.fits import refuse_unfitted
from simdsl.language.parts import Part
from simdsl.language.views import PAIRINGS, REAL_COUNTS, SCALES, View, reads_differences
from simdsl.views import array_steps as arrays
from simdsl.views import column_views, scales
from simdsl.views.categories import nominal
from simdsl.views.column_views import ViewedTables, array_layout, fitted_layout, weights_for

Call = tuple[Any, ...]
"""A function of `array_steps`, and its constants."""

_IGNORING_COLUMNS = frozenset({"presence", "skip_missing", *REAL_COUNTS, *PAIRINGS})
_IGNORING_CENTRES = frozenset({"skip_missing", "weighted", "on", *PAIRINGS})


class Transform(NamedTuple):
    """The step of `each`. Engines and generated source make a program of it."""

    term: Node
    allows_missing: bool
    of_pair: bool = False
    """Whether the term may read y too."""
    view: str = "each"


class NewVectors(NamedTuple):
    """The step of `at`: one term gives the new x, and another the new y."""

    terms: tuple[Node, ...]
    allows_missing: bool
    is_of_pair: bool
    """Whether the image of a row depends on the row that it is paired with."""


class RowStep(NamedTuple):
    on_tables: Callable[[ViewedTables], ViewedTables] | Transform | NewVectors
    on_arrays: Callable[[], Iterable[Call]]
    lacks_fit: bool = False


@lru_cache(maxsize=256)
def part_steps(part: Part, needs_length: Callable[[Part], bool]) -> tuple[RowStep, ...]:
    """`needs_length` is asked only where it matters, as it takes the part's program."""
    steps: list[RowStep] = []
    for place, view in enumerate(part.row_views):
        inner = {other.name for other in part.views[place + 1 :]}
        open_ended = view.name == "nominal" and inner <= _IGNORING_COLUMNS and not needs_length(part)
        centred = not (inner <= _IGNORING_CENTRES and reads_differences(part.tree))
        if view.changes:
            steps.append(_move(view, part.has("skip_missing"), View("skip_missing") in part.views[:place]))
        steps += view_steps(view, missing=part.has("skip_missing"), open_ended=open_ended, centred=centred)
    return *steps, drop_unweighted(part.views), _admit(part, needs_length)


def view_steps(view: View, *, missing: bool, open_ended: bool = False, centred: bool = True) -> list[RowStep]:
    """`missing` allows NaN. With `open_ended`, `nominal` gives a new value a new column.

    Unless `centred`, a scale may leave out its centring, which would fill in the zeros of sparse rows.
    """
    name, array, fit, term = view.name, view.array, view.fit, view.term
    if fit is None and (name in SCALES or (name == "nominal" and not open_ended)):
        refuse = partial(refuse_unfitted, name)
        return [RowStep(lambda rows: refuse(), refuse, lacks_fit=True)]
    if name == "presence":
        calls: list[Call] = [(arrays.as_numbers, missing), (arrays.presence,)]
        return [RowStep(lambda rows: rows.each(scales.presence, allow_missing=missing), lambda: calls)]
    if name == "proportions":
        calls = [(arrays.as_numbers, False, 0), (arrays.proportions,)]
        return [RowStep(lambda rows: rows.each(scales.proportions, rows.weights), lambda: calls)]
    if name == "chisq_scaled" and fit:
        shares = view_steps(View("proportions"), missing=missing)
        return [_as_fitted(fit), *shares, _scale(name, fit, missing, centred)]
    if term and without_defined(term) is not X:
        step = Transform(term, missing)
        calls = [
            (arrays.as_numbers, missing),
            (arrays.transform, step, step, False, str(without_defined(term))),
        ]
        return [RowStep(step, lambda: calls)]
    if name == "on":
        return [_on(view)]
    if name == "nominal":
        calls = [(arrays.one_hot, fit.levels if fit else None, open_ended)]
        return [_as_fitted(fit), RowStep(partial(nominal, fit, open_ended=open_ended), lambda: calls)]
    if array:
        return [_as_fitted(fit), (_weighted if name == "weighted" else _bilinear)(array, fit)]
    return [_as_fitted(fit), _scale(name, fit, missing, centred)] if fit and name in SCALES else []


def drop_unweighted(views: Sequence[View]) -> RowStep:
    """The tables aligned, and without the columns to which these views give the weight 0."""

    def on_tables(rows: ViewedTables) -> ViewedTables:
        rows = rows.aligned()
        if rows.weights is None or rows.weights.all():
            return rows
        return rows.take(np.flatnonzero(rows.weights).tolist())

    is_weighted = any(view.name == "weighted" for view in views)
    return RowStep(on_tables, lambda: [(arrays.drop_unweighted,)] if is_weighted else [])


def _move(view: View, missing: bool, is_masked: bool) -> RowStep:
    u, v = terms = tuple(view.trees)
    is_of_pair = "y" in u.reads or "x" in v.reads or (is_masked and any(map(reads_whole_row, terms)))
    programs = (Transform(term, missing, of_pair=True) for term in terms)
    text = " or ".join(str(without_defined(term)) for term in terms)
    calls: list[Call] = [(arrays.as_numbers, missing), (arrays.transform, *programs, is_of_pair, text)]
    return RowStep(NewVectors(terms, missing, is_of_pair), lambda: calls)


def _as_fitted(fit: Fit | None) -> RowStep:
    """The fitted columns, in their order."""
    if fit is None or fit.width is None:
        return RowStep(ViewedTables.aligned, list)
    return RowStep(lambda rows: rows.like(fitted_layout(fit)), lambda: [(arrays.expect_width, fit.width)])


def _on(view: View) -> RowStep:
    def on_arrays() -> Iterator[Call]:
        fit, columns = view.fit, view.columns
        ranges = (ColumnRange(c.first or 0, c.last) if isinstance(c, ColumnRange) else [c] for c in columns)
        ends: list[Any] = [end for ends in ranges for end in ends]
        if fit and fit.width:
            layout = fitted_layout(fit)
        elif all(isinstance(end, int) for end in ends):
            layout = Dataset(np.empty((0, max(view.widths or [max(ends) + 1]))))
            yield from ((arrays.expect_width, width) for width in view.widths)
        else:
            raise FormulaError(
                "Arrays have no column names, so on(...) must first learn where its columns are. "
                "Use m.fit(X), or --fit DATA."
            )
        yield from _as_fitted(fit).on_arrays()
        yield arrays.take_columns, column_views.chosen_positions(view, layout)

    return RowStep(partial(column_views.on, view), on_arrays)


def _weighted(array: Array, fit: Fit | None) -> RowStep:
    def on_arrays() -> list[Call]:
        weights = weights_for(array, fit.columns if fit else None)
        return [(arrays.expect_width, len(weights)), (arrays.weigh, weights)]

    return RowStep(partial(column_views.weighted, array), on_arrays)


def _bilinear(matrix: Array, fit: Fit | None) -> RowStep:
    def on_arrays() -> Iterator[Call]:
        if fit and fit.columns and matrix.columns and set(fit.columns) == set(matrix.columns):
            yield arrays.take_columns, fitted_layout(fit).positions(matrix.columns)
        yield arrays.expect_width, len(matrix.numbers)
        yield arrays.as_numbers, False
        yield arrays.multiply, scales.root_of(matrix)

    return RowStep(lambda rows: rows.like(array_layout(matrix)).each(scales.bilinear, matrix), on_arrays)


def _scale(name: str, fit: Fit, missing: bool, centred: bool) -> RowStep:
    centre, spread, is_constant = fit.numbers["centre"], fit.numbers["spread"], fit.numbers["spread"] == 0

    def on_tables(rows: ViewedTables) -> ViewedTables:
        is_dense = not any(table.is_sparse for table in rows.tables)
        rows = rows.each(scales.scaled, name, fit, allow_missing=missing, centred=centred or is_dense)
        if name == "mixed":
            scales.set_apart(rows.tables, is_constant)
        return rows

    def on_arrays() -> Iterator[Call]:
        if noisy := np.flatnonzero(is_constant & (centre != 0)).tolist():
            yield arrays.snap_to_constants, noisy, centre[noisy]
        if (is_coded := is_constant & (name == "mixed")).any():
            yield arrays.encode, np.flatnonzero(is_coded).tolist()
        yield arrays.as_numbers, missing
        yield arrays.scale, np.where(is_coded, 0, centre), np.where(is_coded, 1, spread)
        if name == "whitened":
            yield arrays.multiply, fit.numbers["matrix"]

    return RowStep(on_tables, on_arrays)


def _admit(part: Part, needs_length: Callable[[Part], bool]) -> RowStep:
    """Refuses the values that a part cannot take."""
    missing, of_degrees = part.has("skip_missing"), part.has("fuzzy", "soft")
    is_binary = uses_counts(part.tree) and not (part.has(*REAL_COUNTS) or part.pair_terms)
    reads_cells = uses_counts(part.tree) or uses_vectors(part.tree)

    def is_bounded() -> bool:
        return part.has("soft") or (part.has("fuzzy") and needs_length(part))

    def checked(table: Dataset) -> Dataset:
        table = table if reads_cells else _blank(table, keep_missing=missing)
        if is_binary:
            check_binary(table, allow_missing=missing)
        else:
            check_numbers(table, allow_missing=missing, nonnegative=part.has("fuzzy"))
        if is_bounded():
            _refuse_beyond_degrees(
                table, "soft(...)" if part.has("soft") else "With d or n in the formula, fuzzy(...)"
            )
        if not table.width_known and missing and needs_length(part):
            require_width(table)
        return table

    def on_arrays() -> Iterator[Call]:
        if not reads_cells:
            yield arrays.encode, slice(None)
        bounds = (0, 1 if is_bounded() else np.inf) if of_degrees else ()
        yield arrays.as_numbers, missing or not reads_cells, *bounds
        if is_binary:
            yield arrays.expect_domain, "binary", "Counts need 0 or 1"

    return RowStep(lambda rows: rows.each(checked), on_arrays)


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


def _refuse_beyond_degrees(table: Dataset, subject: str) -> None:
    cells = stored_values(table)
    if not cells.size or not (np.fmax.reduce(cells, axis=None) > 1 or np.fmin.reduce(cells, axis=None) < 0):
        return
    for block in row_blocks(table.shape):
        values: Any = table.values[block]
        for i, j in zip(*((values > 1) + (values < 0)).nonzero(), strict=True):
            raise DataError(
                f"Found {values[i, j]:g} at {table.place(block.start + i, j)}. {subject} takes only "
                "degrees from 0 to 1. Put ranged(...) round it, or scale the data."
            )

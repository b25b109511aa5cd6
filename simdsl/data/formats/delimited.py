"""CSV and its relatives. We find the layout and check each row's length; pandas parses the cells."""

import re
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import dropped_columns, find_columns, label_column
from simdsl.data.formats.layout import Layout, find_layout
from simdsl.data.formats.options import Options
from simdsl.data.formats.rows import Rows
from simdsl.data.formats.values import fill_values
from simdsl.data.memory import require_memory
from simdsl.errors import DataError

_TOTAL = re.compile(r"(grand )?(totals?|sums?|summe|gesamt)\b", re.IGNORECASE)


def read_table(text: str, options: Options) -> Dataset:
    layout = find_layout(text, options)
    names, width = layout.names, len(layout.sample)
    dropped = dropped_columns(names, width, options)
    as_text = find_columns(options.text, names, width, options.name)
    label = label_column(names, layout.sample, dropped | as_text, options)
    if options.like is not None and names:
        known = {options.like.column_name(j) for j in options.like.categories}
        as_text |= {j for j, name in enumerate(names) if name in known}
    kept = [j for j in range(width) if j != label and j not in dropped]
    numeric = [j for j in kept if j not in as_text]

    decimal = (
        options.decimal or cells.decimal_evidence({cell for j in numeric for cell in layout.sample[j]})[0]
    )
    likely = decimal or ("," if layout.separator == ";" else ".")
    wordy = {j for j in numeric if any(cells.kind(cell) == "text" for cell in layout.sample[j][:5])}
    rows = Rows(text, layout, options)
    columns = _parse(rows, layout, label, as_text | wordy | dropped, likely)

    kept = _without_margins(kept, names, columns)
    require_memory(8 * len(rows.lines) * len(kept), f"The table in {options.name}")
    table = Dataset(
        np.empty((len(rows.lines), len(kept)), order="F"),
        labels=None if label is None else tuple(map(cells.tidy, columns[label].tolist())),
        columns=None if names is None else tuple(names[j] for j in kept),
        label_name=names[label] or None if names and label is not None else None,
        source=options.name,
        lines=np.array(rows.lines, np.intp),
    )
    forced = {new for new, j in enumerate(kept) if j in as_text}
    table = fill_values(table, [columns[j] for j in kept], forced, decimal, likely)
    _refuse_totals(table)
    return table


def _parse(
    rows: Rows, layout: Layout, label: int | None, as_text: Collection[int], decimal: str
) -> list[NDArray[Any]]:
    """Each column as numbers, or as objects where pandas does not take every cell for one."""
    source: Any = rows
    width = len(layout.sample)
    missing: Any = list(cells.MISSING)
    if label is not None:
        missing = {j: missing for j in range(width) if j != label}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            source,
            sep=layout.separator,
            header=None,
            names=range(width),
            dtype={j: object for j in (*as_text, label) if j is not None} or None,
            na_values=missing,
            keep_default_na=False,
            decimal=decimal,
            # It slows pandas by half, and serves only to find the marks of missing cells after a space.
            skipinitialspace=layout.padded,
            skip_blank_lines=False,
        )
    return [column.to_numpy() for _, column in frame.items()]


def _without_margins(kept: list[int], names: list[str] | None, columns: list[NDArray[Any]]) -> list[int]:
    """Spreadsheets leave columns with neither name nor values. With no header, only leading ones go."""
    blank = {
        j
        for j in kept
        if not (names and names[j]) and pd.isna(columns[j][:1]).all() and pd.isna(columns[j]).all()
    }
    if names is None:
        blank = {j for j in blank if blank.issuperset(range(j))}
    return [j for j in kept if j not in blank]


def _refuse_totals(table: Dataset) -> None:
    if (
        table.labels is None
        or table.lines is None
        or len(table) < 3
        or not _TOTAL.match(str(table.labels[-1]))
    ):
        return
    values = np.delete(table.to_dense(), list(table.categories), axis=1)
    given = np.isfinite(values[-1])
    with np.errstate(all="ignore"):
        sums = np.nansum(values[:-1, given], axis=0)
        if np.allclose(sums, values[-1, given], rtol=0.01):
            raise DataError(
                f"The last row, {table.place(len(table) - 1)}, holds the totals of the others. Leave it out "
                f"with --skip-lines {table.lines[-1]}, or rename it if it is an object like them."
            )

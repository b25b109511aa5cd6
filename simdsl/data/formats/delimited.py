"""CSV and its relatives. We find the layout and check each row's length; pandas parses the cells."""

import re
import warnings
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait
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
from simdsl.data.formats.values import Pieces, fill_values
from simdsl.data.memory import require_memory
from simdsl.errors import DataError

_TOTAL = re.compile(r"(grand )?(totals?|sums?|summe|gesamt)\b", re.IGNORECASE)
# pandas has a fixed cost for each part, and for each of its columns.
_PART_BYTES, _PART_BYTES_A_COLUMN = 2**21, 2**16
_COLUMNS_FOR_DECIMAL = 1000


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

    seen = {cell for j in numeric[:_COLUMNS_FOR_DECIMAL] for cell in layout.sample[j]}
    decimal = options.decimal or cells.decimal_evidence(seen)[0]
    likely = decimal or ("," if layout.separator == ";" else ".")
    tops = {j: layout.sample[j][:5] for j in numeric}
    wordy = {j for j, top in tops.items() if not cells.are_plain(top) and "text" in map(cells.kind, top)}
    rows = Rows(text, layout, options)
    columns = _parse(rows, layout, label, as_text | wordy | dropped, likely, options.threads)

    kept = _without_margins(kept, names, columns)
    require_memory(8 * len(rows.lines) * len(kept), f"The table in {options.name}")
    table = Dataset(
        np.empty((len(rows.lines), len(kept)), order="F"),
        labels=None if label is None else tuple(map(cells.tidy, np.concatenate(columns[label]).tolist())),
        columns=None if names is None else tuple(names[j] for j in kept),
        label_name=names[label] or None if names and label is not None else None,
        source=options.name,
        lines=np.array(rows.lines, np.intp),
    )
    forced = {new for new, j in enumerate(kept) if j in as_text}
    table = fill_values(table, [columns[j] for j in kept], forced, decimal, likely, options.threads)
    _refuse_totals(table)
    return table


def _parse(
    rows: Rows, layout: Layout, label: int | None, as_text: Collection[int], decimal: str, threads: int
) -> list[Pieces]:
    """Parts of the table are parsed on threads, while the next are checked."""
    width = len(layout.sample)

    def parse(part: Any) -> list[NDArray[Any]]:
        frame = pd.read_csv(
            part,
            sep=layout.separator,
            header=None,
            names=range(width),
            dtype={j: object for j in as_text if j != label} or None,
            # The space keeps NA a label. Marks of missing cells for each column would cost far more.
            converters=None if label is None else {label: " ".__add__},
            na_values=list(cells.MISSING),
            keep_default_na=False,
            decimal=decimal,
            # It slows pandas by half, and serves only to find the marks of missing cells after a space.
            skipinitialspace=layout.padded,
            skip_blank_lines=False,
        )
        return [column.to_numpy() for _, column in frame.items()]

    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        parsed = []
        for part in rows.parts(max(_PART_BYTES, width * _PART_BYTES_A_COLUMN), threads):
            parsed.append(pool.submit(parse, part))
            wait(parsed[: -threads - 1][-1:])  # So that the text is not held a second time.
        return list(zip(*(future.result() for future in parsed), strict=True))


def _without_margins(kept: list[int], names: list[str] | None, columns: list[Pieces]) -> list[int]:
    """Spreadsheets leave columns with neither name nor values. With no header, only leading ones go."""
    blank = {
        j for j in kept if not (names and names[j]) and all(pd.isna(piece).all() for piece in columns[j])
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

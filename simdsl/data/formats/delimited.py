"""CSV and its relatives. We find the layout and check each row's length; pandas parses the cells."""

import io
import math
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.columns import EXACT_INTEGERS, TOO_LARGE, encode, too_large
from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import excerpt
from simdsl.data.formats.labels import find_columns, label_column
from simdsl.data.formats.layout import Layout, find_layout
from simdsl.data.formats.options import Options
from simdsl.data.formats.records import join_cells, records, split_cells
from simdsl.data.memory import require_memory
from simdsl.errors import DataError

_TOTAL = re.compile(r"(grand )?(totals?|sums?|summe|gesamt)\b", re.IGNORECASE)


def read_table(text: str, options: Options) -> Dataset:
    layout = find_layout(text, options)
    names, width = layout.names, len(layout.sample)
    dropped = find_columns(options.drop, names, width, options.name)
    as_text = find_columns(options.text, names, width, options.name)
    label = label_column(names, layout.sample, dropped | as_text, options)
    kept = [j for j in range(width) if j != label and j not in dropped]
    numeric = [j for j in kept if j not in as_text]

    decimal = (
        options.decimal or cells.decimal_evidence({cell for j in numeric for cell in layout.sample[j]})[0]
    )
    likely = decimal or ("," if layout.separator == ";" else ".")
    wordy = {j for j in numeric if any(cells.kind(cell) == "text" for cell in layout.sample[j][:5])}
    rows = _Rows(text, layout, options)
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
    table = _filled(table, [columns[j] for j in kept], forced, decimal, likely)
    _refuse_totals(table)
    return table


class _Rows(io.BufferedIOBase):
    """The rows of values as a stream for pandas, which would pad short rows and shift long ones."""

    def __init__(self, text: str, layout: Layout, options: Options) -> None:
        self.lines: list[int] = []
        self._batches = self._checked(text, layout, options)

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        return next(self._batches, b"")

    read1 = read

    def _checked(self, text: str, layout: Layout, options: Options) -> Iterator[bytes]:
        separator, width = layout.separator, len(layout.sample)
        batch, size = [], 0
        for line, record, count in records(text, separator, options):
            if line < layout.first_line:
                continue
            if count != width:
                record = _trimmed(record, count, layout, f"Line {line} of {options.name}", line)
            self.lines.append(line)
            batch.append(record)
            size += len(record)
            if size > 1 << 18:
                yield "\n".join([*batch, ""]).encode(errors="replace")
                batch, size = [], 0
        yield "\n".join([*batch, ""]).encode(errors="replace")


def _trimmed(record: str, count: int, layout: Layout, where: str, line: int) -> str:
    """A row without the empty cells beyond the last column."""
    separator, width = layout.separator, len(layout.sample)
    if count > width and record.endswith(separator * (count - width)):
        return record[: width - count]
    row = split_cells(record, separator)
    if count > width and not any(row[width:]):
        return join_cells(row[:width], separator)
    cause = "Give every row all its cells" if count < width else "Quote any cell that holds the separator"
    raise DataError(
        f"{where} has {count} cells, but the {'table' if layout.names is None else 'header'} has {width}, "
        f"separated by {separator!r}: {excerpt(record)}. {cause}, leave the line out with --skip-lines "
        f"{line}, or give another --separator. If each line lists the items of a set, pass --format basket."
    )


def _parse(
    rows: _Rows, layout: Layout, label: int | None, as_text: Collection[int], decimal: str
) -> list[NDArray[Any]]:
    """Each column as numbers, or as objects where pandas does not take every cell for one."""
    source: Any = rows
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            source,
            sep=layout.separator,
            header=None,
            names=range(len(layout.sample)),
            dtype={j: object for j in as_text if j != label} or None,
            converters=None if label is None else {label: str},
            na_values=list(cells.MISSING),
            keep_default_na=False,
            decimal=decimal,
            skipinitialspace=layout.separator != " ",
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


def _filled(
    table: Dataset, columns: list[NDArray[Any]], as_text: Collection[int], decimal: str | None, likely: str
) -> Dataset:
    values, categories = table.to_dense(), {}
    worded: dict[int, tuple[NDArray[np.intp], list[Any]]] = {}
    for j, column in enumerate(columns):
        if column.dtype == object:
            codes, found = pd.factorize(column)
            worded[j] = codes, [cells.tidy(cell) if isinstance(cell, str) else cell for cell in found]
            continue
        if column.dtype.kind in "iu" and max(int(column.max()), -int(column.min())) > EXACT_INTEGERS:
            row = int(too_large(column).argmax())
            raise DataError(f"Found {column[row]} at {table.place(row, j)}. {TOO_LARGE}")
        values[:, j] = column
    undecided = {j: distinct for j, (_, distinct) in worded.items() if j not in as_text}
    if decimal is None and undecided:
        decimal = _late_decimal(table, columns, chain.from_iterable(undecided.values()), likely)
    for j, (codes, distinct) in worded.items():
        numbers = None if j in as_text else _numbers(table, j, codes, distinct, decimal or likely)
        if numbers is None:
            numbers, categories[j] = encode(
                [None if cell in cells.MISSING else str(cell) for cell in distinct]
            )
        values[:, j] = np.append(numbers, math.nan)[codes]
    return replace(table, categories=categories)


def _late_decimal(table: Dataset, columns: list[NDArray[Any]], rest: Iterable[Any], likely: str) -> str:
    """The decimal mark, where the first rows did not show it and some cells are still to be read."""
    rest = list(rest)
    parsed = [
        np.array([cell for cell in rest if isinstance(cell, float)]),
        *(c for c in columns if c.dtype == float),
    ]
    if any((np.modf(column)[0] > 0).any() for column in map(np.abs, parsed)):
        return likely
    decimal, doubtful = cells.decimal_evidence(cell for cell in rest if isinstance(cell, str))
    if decimal is None and doubtful and likely not in doubtful:
        raise DataError(
            f"In {table.source}, {doubtful!r} could be a decimal or have its thousands grouped. "
            "Give the decimal mark: --decimal , or --decimal . (decimal=)."
        )
    return decimal or likely


def _numbers(
    table: Dataset, column: int, codes: NDArray[np.intp], distinct: list[Any], decimal: str
) -> NDArray[np.float64] | None:
    """The value of each distinct cell, or None for a column of text. Text among numbers is a bad cell."""
    spelt = {str(cell).lower() for cell in distinct if cell not in cells.MISSING}
    if spelt <= {"y", "n"} or spelt <= {"t", "f"}:
        return np.array([cells.LETTERS.get(cell.lower(), math.nan) for cell in distinct])
    if too_long := [
        i for i, cell in enumerate(distinct) if isinstance(cell, int) and abs(cell) > EXACT_INTEGERS
    ]:
        row = int(np.argmax(codes == too_long[0]))
        raise DataError(
            f"Found {excerpt(str(distinct[too_long[0]]))} at {table.place(row, column)}. {TOO_LARGE}"
        )
    numbers = [
        math.nan if cell in cells.MISSING else cells.number(cell, decimal) if isinstance(cell, str) else cell
        for cell in distinct
    ]
    bad = np.array([number is None for number in numbers] + [False])[codes]
    if not bad.any():
        return np.array(numbers, np.float64)
    # yes and no beside other words are categories, like them.
    digits = [
        n is not None and n == n and str(c).lower() not in cells.WORDS
        for n, c in zip(numbers, distinct, strict=True)
    ]
    if np.array([*digits, False])[codes].sum() < bad.sum():
        return None
    row = int(bad.argmax())
    assert table.lines is not None
    raise DataError(
        f"Found {excerpt(distinct[codes[row]])} at {table.place(row, column)}, among numbers"
        f"{' with decimal commas' if decimal == ',' else ''}. Correct it, or empty it if it is missing; "
        f"leave out the line (--skip-lines {table.lines[row]}) or the column (--drop); or read the column as "
        "categories (--text)."
    )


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

"""CSV and its relatives. We find the layout and check each row's length; pandas parses the cells."""

import warnings
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.dataset import Dataset
from simdsl.data.formats.bookkeeping import TOP_ROWS, LeftOut
from simdsl.data.formats.content import split_lines
from simdsl.data.formats.labels import Roles, as_option, find_roles
from simdsl.data.formats.layout import TableLayout, find_layout
from simdsl.data.formats.read_options import Options
from simdsl.data.formats.records import records
from simdsl.data.formats.rows import Rows
from simdsl.data.formats.table import finish_table
from simdsl.data.formats.values import NO_MARK, Pieces, fill_values
from simdsl.data.memory import require_memory
from simdsl.errors import DataError

# pandas has a fixed cost for each part, and for each of its columns.
_PART_BYTES, _PART_BYTES_A_COLUMN = 2**21, 2**16
_COLUMNS_FOR_DECIMAL, _MOST_LEFT_OUT = 1000, 100
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
# Its default parser may miss the nearest float.
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def read_table(text: str, options: Options) -> Dataset:
    layout = find_layout(text, options)
    roles = find_roles(layout.names, layout.sample, options)
    names, width, label, kept, as_text, _ = roles
    numeric = [j for j in kept if j not in as_text]

    seen = {cell for j in numeric[:_COLUMNS_FOR_DECIMAL] for cell in layout.sample[j]}
    decimal = options.decimal or cells.decimal_evidence(seen)[0]
    # Semicolons come with either mark.
    likely = decimal or (NO_MARK if layout.separator == ";" else ".")
    tops = {j: layout.sample[j][:5] for j in numeric}
    wordy = {j for j, top in tops.items() if not cells.are_plain(top) and "text" in map(cells.kind, top)}
    if any(map(cells.is_too_large, seen)):
        wordy |= {j for j in numeric if any(map(cells.is_too_large, layout.sample[j]))}
    rows, as_words = Rows(text, layout, options), {*range(width)} - {*numeric} | wordy
    columns = _parse(rows, layout, label, as_words, likely, options)
    if _IS_OLD_PANDAS and (huge := {j for j in numeric if any(map(_is_past_64_bits, columns[j]))}):
        rows = Rows(text, layout, options)
        columns = _parse(rows, layout, label, as_words | huge, likely, options)
    lines = rows.lines()

    if not options.long:
        roles = roles._replace(kept=_without_margins(kept, layout.names, columns))
    require_memory(8 * len(lines) * len(roles.kept), f"The table in {options.name}")
    table = Dataset(
        np.empty((len(lines), len(roles.kept)), order="F"),
        labels=None if label is None else _labels(np.concatenate(columns[label]), options),
        columns=None if names is None else tuple(names[j] for j in roles.kept),
        label_name=names[label] or None if names and label is not None else None,
        source=options.name,
        lines=lines,
    )
    table = fill_values(table, [columns[j] for j in roles.kept], roles, decimal, likely, options.threads)
    left_out = _left_out(text, layout, columns, roles, decimal or ".", options)
    table = finish_table(table, roles, options, left_out)
    return _with_blank_rows(table, text, layout, options) if table.labels is None else table


def _is_past_64_bits(piece: NDArray[Any]) -> bool:
    """Older pandas reads such whole numbers as floats."""
    return piece.dtype == float and bool(np.fmax.reduce(abs(piece), initial=0) >= 2**63)


def _labels(texts: NDArray[Any], options: Options) -> tuple[str, ...]:
    if not options.long:
        return tuple(map(cells.tidy, texts.tolist()))
    codes, distinct = pd.factorize(texts)
    return tuple(np.array([*map(cells.tidy, distinct)], object)[codes].tolist())


def _parse(
    rows: Rows,
    layout: TableLayout,
    label: int | None,
    as_text: Collection[int],
    decimal: str,
    options: Options,
) -> list[Pieces]:
    """Parts of the table are parsed on threads, while the next are checked."""
    width, threads = len(layout.sample), options.threads
    missing: Any = list(cells.MISSING)
    # NA stays a label. A space before it costs a call for each row, and marks of its own one for each column.
    if options.long:
        missing, label = {j: missing for j in range(width) if j != label}, None

    def parse(part: Any) -> list[NDArray[Any]]:
        frame = pd.read_csv(
            part,
            sep=layout.separator,
            header=None,
            names=range(width),
            dtype={j: object for j in as_text if j != label} or None,
            converters=None if label is None else {label: " ".__add__},
            na_values=missing,
            keep_default_na=False,
            decimal=decimal,
            # It slows pandas by half, and serves only to find the marks of missing cells after a space.
            skipinitialspace=layout.padded,
            skip_blank_lines=False,
            **_EXACT_FLOATS,
        )
        return [column.to_numpy() for _, column in frame.items()]

    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        parsed = []
        for part in rows.parts(max(_PART_BYTES, width * _PART_BYTES_A_COLUMN), threads):
            parsed.append(pool.submit(parse, part))
            wait(parsed[: -threads - 1][-1:])  # So that the text is not held a second time.
        return list(zip(*(future.result() for future in parsed), strict=True))


def _left_out(
    text: str, layout: TableLayout, columns: list[Pieces], roles: Roles, decimal: str, options: Options
) -> LeftOut:
    if options.long:
        return LeftOut()

    def numbers(texts: Iterable[object]) -> list[Any]:
        return [cells.number(str(cell).strip(' "'), decimal) for cell in texts]

    dropped = sorted({*range(roles.width)} - {*roles.kept, roles.label})[:_MOST_LEFT_OUT]
    lines = enumerate(split_lines(text) if options.skip_lines else (), 1)
    skipped = islice(((at, line) for at, line in lines if at in options.skip_lines), _MOST_LEFT_OUT)
    rows = {at: line.split(layout.separator.strip(" ") or None) for at, line in skipped}
    return LeftOut(
        {j: numbers(islice(chain(*columns[j]), TOP_ROWS)) for j in dropped},
        {at: numbers(row[j] for j in roles.kept) for at, row in rows.items() if len(row) == roles.width},
    )


def _without_margins(kept: list[int], names: list[str] | None, columns: list[Pieces]) -> list[int]:
    """Spreadsheets leave columns with neither name nor values. With no header, only leading ones go."""
    blank = {
        j for j in kept if not (names and names[j]) and all(pd.isna(piece).all() for piece in columns[j])
    }
    if names is None:
        blank = {j for j in blank if blank.issuperset(range(j))}
    return [j for j in kept if j not in blank]


def _with_blank_rows(table: Dataset, text: str, layout: TableLayout, options: Options) -> Dataset:
    """Rows without labels are known by their places, so a record of empty cells keeps its own."""
    assert table.lines is not None
    start, end = layout.header_line or table.lines[0] - 1, table.lines[-1]
    if end - start == len(table) and options.fill is None and not options.keep_lines:
        return table
    everything = records(text, layout.separator, options, blanks=True)
    width = len(layout.sample)
    blank = [
        line
        for line, record, count in everything
        if not record and count >= width and line > layout.header_line
    ]
    kept = [line for line in blank if start < line < end or line in options.keep_lines]
    # Spreadsheets leave such records round a table, but with --fill they could also be empty sites.
    if options.fill is not None and width > 1 and (outer := sorted({*blank} - {*kept})):
        is_run = outer[-1] - outer[0] == len(outer) - 1 > 0
        lines = f"{outer[0]}-{outer[-1]}" if is_run else as_option(outer[:50])
        raise DataError(
            f"Line {outer[0]} of {options.name} has only empty cells, at the edge of the table. If that is "
            f"not data, pass --skip-lines {lines}. To fill it in as a row, pass --keep-lines {lines}."
        )
    require_memory(8 * (len(table) + len(kept)) * table.width, f"The table in {options.name}")
    places = table.lines.searchsorted(kept)
    values = np.insert(table.to_dense(), places, np.nan, axis=0) if kept else table.values
    return replace(table, values=values, lines=np.insert(table.lines, places, kept))

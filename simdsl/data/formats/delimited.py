"""CSV and its relatives. pandas parses the cells, but would pad or shift a row of the wrong length."""

import re
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain, islice
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import Roles, find_roles
from simdsl.data.formats.layout import TableLayout, find_layout
from simdsl.data.formats.records import BLANK, join_cells, records, split_cells
from simdsl.data.formats.source_file import Options, excerpt, split_lines
from simdsl.data.formats.table import TOP_ROWS, LeftOut, finish_table
from simdsl.data.formats.values import NO_MARK, Pieces, fill_values
from simdsl.data.memory import require_memory
from simdsl.errors import DataError

# pandas has a fixed cost for each part, and for each of its columns.
_PART_BYTES, _PART_BYTES_A_COLUMN = 2**21, 2**16
_COLUMNS_FOR_DECIMAL, _MOST_LEFT_OUT = 1000, 100
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
# Older pandas' default parser may miss the nearest float.
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}
_BLOCK = 1 << 19


def read_table(text: str, options: Options) -> Dataset:
    layout = find_layout(text, options)
    roles = find_roles(layout.names, layout.sample, options)
    names, width, label, kept, as_text, _ = roles
    numeric = [j for j in kept if j not in as_text]

    seen = {cell for j in numeric[:_COLUMNS_FOR_DECIMAL] for cell in layout.sample[j]}
    decimal = options.decimal or cells.decimal_evidence(seen)[0]
    # A file with semicolons may have either decimal mark.
    likely = decimal or (NO_MARK if layout.separator == ";" else ".")
    tops = {j: layout.sample[j][:5] for j in numeric}
    wordy = {j for j, top in tops.items() if not cells.are_plain(top) and "text" in map(cells.kind, top)}
    if any(map(cells.is_too_large, seen)):
        wordy |= {j for j in numeric if any(map(cells.is_too_large, layout.sample[j]))}
    as_words = {*range(width)} - {*numeric} | wordy
    columns, lines = _parse(text, layout, label, as_words, likely, options)
    if _IS_OLD_PANDAS and (huge := {j for j in numeric if any(map(_is_past_64_bits, columns[j]))}):
        columns, lines = _parse(text, layout, label, as_words | huge, likely, options)

    if not options.long:
        roles = roles._replace(kept=_without_blank_columns(kept, layout.names, columns))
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
    text: str, layout: TableLayout, label: int | None, as_text: set[int], decimal: str, options: Options
) -> tuple[list[Pieces], NDArray[np.intp]]:
    """The columns, and each row's line. Parts are parsed on threads while the next are checked."""
    width, threads = len(layout.sample), options.threads
    missing: Any = list(cells.MISSING)
    # A label such as NA must not become missing. Prefixing a space costs a call a row, and giving each column
    # its own na_values costs one a column, which is the cheaper only in a long table.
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

    size = max(_PART_BYTES, width * _PART_BYTES_A_COLUMN)
    if len(text) > size:  # The threads get equal numbers of parts.
        size = len(text) // (threads * ceil(len(text) / (size * threads)))
    lines: list[NDArray[np.intp]] = []
    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        parsed = []
        for part in _parts(_checked_rows(text, layout, options, lines), size):
            parsed.append(pool.submit(parse, part))
            wait(parsed[: -threads - 1][-1:])  # So that the text is not held a second time.
        return list(zip(*(future.result() for future in parsed), strict=True)), np.concatenate(lines)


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


def _without_blank_columns(kept: list[int], names: list[str] | None, columns: list[Pieces]) -> list[int]:
    """Spreadsheets leave columns with neither name nor values. With no header, only leading ones go."""
    unnamed = (j for j in kept if not (names and names[j]))
    blank = {j for j in unnamed if all(pd.isna(piece).all() for piece in columns[j])}
    if names is None:
        blank = {j for j in blank if blank.issuperset(range(j))}
    return [j for j in kept if j not in blank]


def _with_blank_rows(table: Dataset, text: str, layout: TableLayout, options: Options) -> Dataset:
    """Rows without labels are identified by position, so a record of empty cells stays, as a row of NaN."""
    assert table.lines is not None
    start, end = layout.header_line or table.lines[0] - 1, table.lines[-1]
    if end - start == len(table) and options.fill is None and not options.keep_lines:
        return table
    everything = records(text, layout.separator, options, blanks=True)
    width = len(layout.sample)
    empty = (line for line, record, count in everything if not record and count >= width)
    blank = [line for line in empty if line > layout.header_line]
    kept = [line for line in blank if start < line < end or line in options.keep_lines]
    # Spreadsheets leave such records round a table, but with --fill they could also be empty sites.
    if options.fill is not None and width > 1 and (outer := sorted({*blank} - {*kept})):
        is_run = outer[-1] - outer[0] == len(outer) - 1 > 0
        lines = f"{outer[0]}-{outer[-1]}" if is_run else outer[:50]
        raise DataError(
            f"{options.where(outer[0])} has only empty cells, at the edge of the table.",
            "If that is not data, pass {lines:skip-lines}. To fill it in as a row, pass {lines:keep-lines}.",
            lines=lines,
        )
    require_memory(8 * (len(table) + len(kept)) * table.width, f"The table in {options.name}")
    places = table.lines.searchsorted(kept)
    values = np.insert(table.to_dense(), places, np.nan, axis=0) if kept else table.values
    return replace(table, values=values, lines=np.insert(table.lines, places, kept))


class _Blocks:
    """Blocks of bytes as a file. pandas would decode a BytesIO, only to encode it again."""

    def __init__(self, blocks: list[bytes]) -> None:
        self._blocks = blocks[::-1]

    def read(self, size: int = -1) -> bytes:
        return self._blocks.pop() if self._blocks else b""


def _parts(blocks: Iterator[bytes], size: int) -> Iterator[_Blocks]:
    """Blocks gathered until they reach this many bytes."""
    part: list[bytes] = []
    for block in blocks:
        part.append(block)
        if sum(map(len, part)) >= size:
            yield _Blocks(part)
            part = []
    if any(part):
        yield _Blocks(part)


def _checked_rows(text: str, layout: TableLayout, options: Options, lines: list[Any]) -> Iterator[bytes]:
    """Blocks of rows of values, each row with all its cells. Their line numbers are added to `lines`.

    Whole blocks pass for as long as they need no repair, which is far quicker. The rest goes row by row.
    """
    line, last = layout.first_line, text.rfind("\n")
    above = re.match(rf"(?:[^\r\n]*+(?>\r\n?|\n)){{{line - 1}}}+", text)
    start = above.end() if above else 0
    while not options.skip_lines and start <= last:
        end = text.find("\n", min(start + _BLOCK, last)) + 1
        block = text[start:end].encode(errors="replace")
        if not (count := _regular_rows(block, layout)):
            break
        lines.append(np.arange(line, line + count, dtype=np.intp))
        yield block
        start, line = end, line + count
    batch, numbers, size = [], [], 0
    for number, record, count in records(text, layout.separator, options, start, line):
        if count != len(layout.sample):
            record = _trimmed(record, count, layout, options, number)
        numbers.append(number)
        batch.append(record)
        size += len(record)
        if size > _BLOCK:
            yield "\n".join([*batch, ""]).encode(errors="replace")
            batch, size = [], 0
    lines.append(np.array(numbers, np.intp))
    yield "\n".join([*batch, ""]).encode(errors="replace")


def _regular_rows(block: bytes, layout: TableLayout) -> int:
    """The number of lines, if `records` would pass each as it is and each has all its cells; else 0."""
    if layout.separator == " ":
        return 0
    codes = np.frombuffer(block, np.uint8)

    def places(character: str) -> NDArray[np.intp]:
        return np.flatnonzero(codes == ord(character)) if ord(character) in block else np.empty(0, np.intp)

    ends, quotes, returns = places("\n"), places('"'), places("\r")
    separators = _count_before(codes == ord(layout.separator), np.append(ends, quotes))
    at_ends, at_quotes = separators[: len(ends)], separators[len(ends) :]
    if (at_ends != (len(layout.sample) - 1) * np.arange(1, len(ends) + 1)).any():
        return 0
    if (codes[returns + 1] != ord("\n")).any() or np.isin(codes[quotes - 1], list(b" \\")).any():
        return 0
    for marks in (at_quotes, ends.searchsorted(quotes)):
        if not np.array_equal(marks[::2], marks[1::2]):
            return 0
    # A row is surely not blank if one of its first two characters is part of a value.
    blank = np.zeros(256, bool)
    blank[list(f"{BLANK}{layout.separator}\r\n".encode())] = True
    starts = np.append(0, ends[:-1] + 1)
    return 0 if (blank[codes[starts]] & blank[codes[np.minimum(starts + 1, ends)]]).any() else len(ends)


def _count_before(marked: NDArray[np.bool_], places: NDArray[np.intp]) -> NDArray[np.int64]:
    """How many are marked before each place, counted 64 at a time."""
    packed = np.packbits(marked, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
    totals = np.bitwise_count(words).cumsum(dtype=np.int64)
    word, bit = np.divmod(places, 64)
    return np.asarray(totals[word] - np.bitwise_count(words[word] >> bit.astype(np.uint64)))


def _trimmed(record: str, count: int, layout: TableLayout, options: Options, line: int) -> str:
    """A row without the empty cells beyond the last column."""
    separator, width = layout.separator, len(layout.sample)
    if count > width and record.endswith(separator * (count - width)):
        return record[: width - count]
    row = split_cells(record, separator)
    if count > width and not any(row[width:]):
        return join_cells(row[:width], separator)
    remedy = "Give every row all its cells" if count < width else "Quote any cell that holds the separator"
    # A basket holds an item once.
    could_be_set = len(set(row) - cells.MISSING) == sum(cell not in cells.MISSING for cell in row)
    raise DataError(
        f"{options.where(line)} has {count} {'cell' if count == 1 else 'cells'}, but the "
        f"{'table' if layout.names is None else 'header'} has {width}, separated by {separator!r}: "
        f"{excerpt(record)}.",
        remedy
        + ", leave the line out with {line:skip-lines}, or give another --separator."
        + (" If each line lists the items of a set, pass --format basket." if could_be_set else ""),
        line=line,
    )

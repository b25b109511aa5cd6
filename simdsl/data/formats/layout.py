"""Telling from its first rows how a table is laid out: the separator, any title, the header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, zip_longest
from typing import NamedTuple

from simdsl.data import cells
from simdsl.data.columns import is_identifier
from simdsl.data.formats.content import excerpt, split_lines
from simdsl.data.formats.header import could_be_names
from simdsl.data.formats.read_options import Options
from simdsl.data.formats.records import Record, given_separator, records, split_cells
from simdsl.errors import DataError

_SAMPLE_ROWS, _LEAST_ROWS, _SAMPLE_CHARACTERS = 100, 20, 20_000


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_quoted: bool
    """Whether its last cell is."""

    @property
    def extent(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1]), 0)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class TableLayout(NamedTuple):
    separator: str
    names: list[str] | None
    header_line: int
    """Or 0."""
    first_line: int
    """Where the rows of values begin."""
    sample: list[list[str]]
    """The cells of the first rows of values, column by column."""
    padded: bool
    """Whether spaces follow the separators."""


def find_layout(text: str, options: Options) -> TableLayout:
    separator, declarations = given_separator(text, options)
    separator = separator or _separator(text, options)
    first = islice(records(text, separator, options), declarations, None)
    sample = _sample(first)
    lines = enumerate(islice(split_lines(text), sample[-1][0] if sample else 0), 1)
    quoted = {number for number, line in lines if line.rstrip().endswith('"')}
    rows = [Row(line, split_cells(record, separator), line in quoted) for line, record, _ in sample]
    if not any(row.filled for row in rows):
        raise DataError(f"{options.name} is empty.")
    rows = _without_title(rows, options)
    header, body = None, rows
    if _has_header(rows, options) if options.header is None else options.header:
        header, body = rows[0], rows[1:]
    if not body:
        raise DataError(f"{options.name} has a header but no rows. If that line is data, pass --no-header.")
    usual = _commonest(len(row.cells) for row in body)
    width = max(row.extent for row in body if len(row.cells) == usual) or 1
    names = None
    if header:
        names = [cells.tidy(name) for name in header.cells[: header.extent]]
        # One name above "1,5" is likelier one column with decimal commas than R's header.
        split_number = width == 2 and separator == "," and "".join(body[0].cells).isdecimal()
        if (
            len(header.cells) < usual
            and len(names) == width - 1
            and _has_row_names(body)
            and not split_number
        ):
            names.insert(0, "")
        elif len(header.cells) < width:
            width = len(header.cells)
        width = max(width, len(names))
        names += [""] * (width - len(names))
    columns = zip(*[row.cells[:width] + [""] * (width - len(row.cells)) for row in body], strict=True)
    padded = separator != " " and f"{separator} " in text[:_SAMPLE_CHARACTERS]
    header_line = header.line if header else 0
    return TableLayout(separator, names, header_line, body[0].line, list(map(list, columns)), padded)


def _sample(rows: Iterator[Record]) -> list[Record]:
    taken, size = [], 0
    for row in islice(rows, _SAMPLE_ROWS):
        taken.append(row)
        size += len(row[1])
        if size > _SAMPLE_CHARACTERS and len(taken) >= _LEAST_ROWS:
            break
    return taken


def _commonest(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def _separator(text: str, options: Options) -> str:
    """The one that gives the most rows the same number of cells, and then the most numbers."""
    scores: dict[str, tuple[float, float]] = {}
    faults: list[DataError] = []
    for separator in "\t;,| ":
        if separator == " " and (scores or faults):
            break
        try:
            rows = _sample(records(text, separator, options))
        except DataError as fault:
            faults.append(fault)
            continue
        counts = [count for _, _, count in rows if count > 1]
        if 2 * len(counts) >= len(rows) > 0:
            last = split_cells(rows[-1][1], separator)
            numbers = sum(cells.kind(cell) != "text" for cell in last) / len(last)
            scores[separator] = counts.count(_commonest(counts)) / len(rows), numbers
    if faults and not scores:
        raise faults[0]
    return max(scores, key=scores.__getitem__, default=",")


def _without_title(rows: list[Row], options: Options) -> list[Row]:
    """Drop the short lines above a header. Where no header follows them, only lone pieces of text go."""
    width = max(row.filled for row in rows[len(rows) // 2 :])

    def is_short(row: Row) -> bool:
        lacks_corner = row.filled == width - 1 and row.extent >= width
        return row.filled < width and row.filled <= max(2, width / 2) and not lacks_corner

    def is_remark(row: Row) -> bool:
        could_be_data = options.header is False and len(row.cells) >= width
        return row.filled == 1 < width - 1 and cells.kind("".join(row.cells)) == "text" and not could_be_data

    below = list(dropwhile(is_short, rows))
    if 1 < len(below) < len(rows) and options.header is not False and _has_header(below, options):
        return below
    return list(dropwhile(is_remark, rows))


def _misfits(rows: Sequence[Row]) -> tuple[list[str], list[str], list[Sequence[str]]]:
    """The first row's cells above columns of values: the texts, the values, and the columns under those."""
    first, body = rows[0].cells, rows[1:][-_LEAST_ROWS:]
    texts: list[str] = []
    values: list[str] = []
    under: list[Sequence[str]] = []
    shift = int(_lacks_corner(rows[0], body[-1:]))
    columns = islice(zip_longest(*(row.cells for row in body), fillvalue=""), shift, None)
    for j, (cell, below) in enumerate(zip(first, columns, strict=False), shift):
        if j == 0 and any(map(cells.is_code, below)):
            continue
        usual = "value" if cells.are_plain(below) else _usual_kind(below)
        if usual == "text" or cell in cells.MISSING:
            continue
        if cells.kind(cell) == usual:
            values.append(cell)
            under.append(below)
        else:
            texts.append(cell)
    return texts, values, under


def _lacks_corner(first: Row, body: Sequence[Row]) -> bool:
    """R leaves out the name of the first column."""
    return all(len(row.cells) == len(first.cells) + 1 and row.cells[-1] for row in body)


def _usual_kind(column: Sequence[str]) -> cells.CellKind:
    kinds = Counter(map(cells.kind, column))
    del kinds["missing"]
    return max(kinds, key=kinds.__getitem__, default="text")


def _all_names(rows: Sequence[Row]) -> bool:
    """With no column of values to judge by, a header is a row whose cells do not come again below it."""
    first = rows[0].cells
    again = [any(row.cells[j : j + 1] == [cell] for row in rows[1:]) for j, cell in enumerate(first) if cell]
    return not any(again) and all(cells.kind(cell) != "value" for cell in first)


def _has_header(rows: Sequence[Row], options: Options) -> bool:
    first, body = rows[0], rows[1:]
    texts, values, under = _misfits(rows)
    if len(texts) > len(values):
        return True
    if not values:
        return _all_names(rows)
    # Some columns may be named by numbers, such as years or another table's labels.
    corner, labels = first.cells[0], [row.cells[0] for row in body]
    if is_identifier(corner) and not any(map(is_identifier, labels)):
        return True
    has_labels = _usual_kind(labels) == "text"
    if len(set(values)) > 0.9 * len(values):
        is_quoted = first.is_quoted and cells.kind(first.cells[-1]) == "value"
        if is_quoted and not any(row.is_quoted for row in body):
            return True
        is_shifted = _lacks_corner(first, body) and has_labels and cells.kind(corner) == "value"
        if is_shifted or (not corner and _has_row_names(body)):
            return True
    known = set(getattr(options.like, "columns", None) or ())
    if known.issuperset(values) and len(set(values)) == len(values) >= len(known) - len(texts):
        return True
    if not texts and not could_be_names(values, under, [corner, *labels] if has_labels else []):
        return False
    if options.header is None:
        raise DataError(
            f"Line {first.line} of {options.name} could be the header or a row of values: it holds "
            f"{excerpt(', '.join([*texts[:1], *values[:4]]))}, unlike the rows below. Pass --header or "
            "--no-header (header=True or False)."
        )
    return options.header


def _has_row_names(body: Sequence[Row]) -> bool:
    names = [row.cells[0] for row in body]
    if not all(names):
        return False
    if all(cells.kind(name) == "value" for name in names):
        return all(name.isdecimal() for name in names) and len(set(names)) == len(names)
    return True

"""Inferring a text table's layout from its first rows: the separator, any title, and the header."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.columns import SAMPLE_ROWS, is_identifier
from simdsl.data.formats.records import Record, given_separator, records, split_cells
from simdsl.data.formats.source_file import Options, excerpt, split_lines
from simdsl.errors import DataError

_LEAST_ROWS, _SAMPLE_CHARACTERS = 20, 20_000
_RARE, _FAR = 0.005, 10
_MOST_COLUMNS = 200
_KIND_OF_ROW = re.compile(
    r"#?\s*(species|sp{1,2}\.?|tax(on|a)|otu|asv|genes?|features?|items?)", re.IGNORECASE
)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    is_quoted: bool
    """Whether its last cell is in quotation marks."""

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
    """0 if there is no header."""
    first_line: int
    """Where the rows of values begin."""
    sample: list[list[str]]
    """The cells of the first rows of values, column by column."""
    padded: bool
    """Whether spaces follow the separators."""


def find_layout(text: str, options: Options) -> TableLayout:
    separator, declarations = given_separator(text, options)
    separator = separator or _separator(text, options)
    sample = _sample(islice(records(text, separator, options), declarations, None))
    lines = enumerate(islice(split_lines(text), sample[-1][0] if sample else 0), 1)
    quoted = {number for number, line in lines if line.rstrip().endswith('"')}
    rows = [_Row(line, split_cells(record, separator), line in quoted) for line, record, _ in sample]
    if not any(row.filled for row in rows):
        raise DataError(f"{options.name} is empty.")
    rows = _without_title(rows, options)
    header, body = None, rows
    if _has_header(rows, options) if options.header is None else options.header:
        header, body = rows[0], rows[1:]
    if not body:
        raise DataError(
            f"{options.name} has a header but no rows.", "If that line is data, pass --no-header."
        )
    usual = _commonest(len(row.cells) for row in body)
    width = max(row.extent for row in body if len(row.cells) == usual) or 1
    names = None
    if header:
        names = [cells.tidy(name) for name in header.cells[: header.extent]]
        # One name above "1,5" is likelier one column with decimal commas than R's header.
        split_number = width == 2 and separator == "," and "".join(body[0].cells).isdecimal()
        is_one_short = len(header.cells) < usual and len(names) == width - 1
        if is_one_short and _has_row_names(body) and not split_number:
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
    for row in islice(rows, SAMPLE_ROWS):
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


def _without_title(rows: list[_Row], options: Options) -> list[_Row]:
    """Drop the short lines above a header. Where no header follows them, only lone pieces of text go."""
    width = max(row.filled for row in rows[len(rows) // 2 :])

    def is_short(row: _Row) -> bool:
        lacks_corner = row.filled == width - 1 and row.extent >= width
        return row.filled < width and row.filled <= max(2, width / 2) and not lacks_corner

    def is_remark(row: _Row) -> bool:
        could_be_data = options.header is False and len(row.cells) >= width
        return row.filled == 1 < width - 1 and cells.kind("".join(row.cells)) == "text" and not could_be_data

    below = list(dropwhile(is_short, rows))
    if 1 < len(below) < len(rows) and options.header is not False and _has_header(below, options):
        return below
    return list(dropwhile(is_remark, rows))


def _above_values(rows: Sequence[_Row]) -> tuple[list[str], list[str], list[Sequence[str]]]:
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


def _lacks_corner(first: _Row, body: Sequence[_Row]) -> bool:
    """R leaves out the name of the first column."""
    return all(len(row.cells) == len(first.cells) + 1 and row.cells[-1] for row in body)


def _usual_kind(column: Sequence[str]) -> cells.CellKind:
    kinds = Counter(map(cells.kind, column))
    del kinds["missing"]
    return max(kinds, key=kinds.__getitem__, default="text")


def _all_names(rows: Sequence[_Row]) -> bool:
    """With no column of values to judge by, a header is a row whose cells do not come again below it."""
    first = rows[0].cells
    again = [any(row.cells[j : j + 1] == [cell] for row in rows[1:]) for j, cell in enumerate(first) if cell]
    return not any(again) and all(cells.kind(cell) != "value" for cell in first)


def _has_header(rows: Sequence[_Row], options: Options) -> bool:
    first, body = rows[0], rows[1:]
    texts, values, under = _above_values(rows)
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
    known = set(options.known)
    if known.issuperset(values) and len(set(values)) == len(values) >= len(known) - len(texts):
        return True
    if not texts and not _could_be_names(values, under, [corner, *labels] if has_labels else []):
        return False
    if options.header is None:
        raise DataError(
            f"{options.where(first.line)} could be the header or a row of values: it holds "
            f"{excerpt(', '.join([*texts[:1], *values[:4]]))}, unlike the rows below.",
            "Pass --header or --no-header (header=True or False).",
        )
    return options.header


def _has_row_names(body: Sequence[_Row]) -> bool:
    names = [row.cells[0] for row in body]
    if not all(names):
        return False
    if all(cells.kind(name) == "value" for name in names):
        return all(name.isdecimal() for name in names) and len(set(names)) == len(names)
    return True


@np.errstate(all="ignore")
def _could_be_names(first: Sequence[str], below: Sequence[Sequence[str]], labels: Sequence[str]) -> bool:
    """Whether a first row of numbers could name the columns, as site numbers, years and wavelengths do.

    `below` holds the cells under each of `first`. `labels` is the first column, if that is text.
    """
    if _is_series(first) and not _is_series([column[0] for column in below]):
        return True
    if 2 * sum(map(cells.is_code, first)) > len(first) and not any(cells.is_code(c[0]) for c in below):
        return True
    top = _numbers([first[:_MOST_COLUMNS]])[0]
    body = _numbers(below[:_MOST_COLUMNS]).T
    body = np.nan_to_num(body[np.isfinite(body).any(axis=1)], nan=0, posinf=0, neginf=0)
    if len(top) < 2 or not len(body) or not np.isfinite(top).all() or len(set(top)) <= 0.9 * len(top):
        return False
    is_whole, direction = (top % 1 == 0).all() and top.min() >= 0, _direction(top[None])[0]
    if not is_whole and not (direction and len(top) > 2):
        return False
    is_counting = top[0] == 1 and (np.diff(top) == 1).all() and len(top) + bool(labels) > 3
    if is_counting and not _direction(body).all():
        return True
    is_above_flags = (top > 1).sum() > 1 and np.isin(body, (0, 1)).all() and body.size > 8
    if is_above_flags or top.min() > _FAR * max(1, body.max()):
        return True
    if labels and _is_heading(labels[0], labels[1:]):
        return True
    # Each sign is the logarithm of the chance that a row of values would show it.
    repeats = (np.diff(np.sort(body, axis=1), axis=1) == 0).sum(axis=1)
    # Large values and a lack of repeats go together in a rich site, so only the stronger counts.
    signs = [min(_outlying(top, body), -float(repeats.min() + repeats.mean()) / 2)]
    if direction and (_direction(body) == direction).mean() < 0.3:
        signs.append(min(0, math.log(1 if direction > 0 else 4) - math.lgamma(len(top) + 1)))
    if is_whole:
        fractions = (body % 1 != 0).sum(axis=0) / ((body != 0).sum(axis=0) + 1)
        signs.append(float(np.log1p(-fractions[top != 0]).sum()))
    # The signs are not independent, so the weaker count half. Labelled rows make a header likelier.
    return min(signs) + (sum(signs) - min(signs)) / 2 < math.log(_RARE * (3 if labels and is_whole else 1))


def _numbers(rows: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    def number(cell: str) -> float | None:
        value = cells.number(cell)
        return cells.number(cell, ",") if value is None else value

    return np.array([[number(cell) for cell in row] for row in rows], np.float64)


def _direction(rows: NDArray[np.float64]) -> NDArray[np.intp]:
    """1 for a row that rises all the way, -1 for one that falls, else 0."""
    return np.asarray((rows[:, 1:] > rows[:, :-1]).all(axis=1) * 1 - (rows[:, 1:] < rows[:, :-1]).all(axis=1))


def _outlying(top: NDArray[np.float64], body: NDArray[np.float64]) -> float:
    """The log p-value of the top row's size, by Student's t on log sizes, as sites differ by factors."""
    if len(body) < 2 or ((top > body.max(axis=0)).mean() < 0.6 and (top < body.min(axis=0)).mean() < 0.6):
        return 0
    sizes = (abs(np.vstack([top, body])) / len(top)).sum(axis=1)
    sizes = np.log(sizes + sizes[sizes > 0].min(initial=1) / 2)
    freedom = len(body) - 1
    t = (sizes[0] - sizes[1:].mean()) / (max(sizes[1:].std(ddof=1), 0.25) * math.sqrt(1 + 1 / len(body)))
    log_density = -freedom / 2 * math.log1p(t * t / freedom)
    return log_density - math.log(max(1, min(abs(float(t)), freedom**0.5) * 2.5))


def _is_heading(corner: str, labels: Sequence[str]) -> bool:
    """Whether the corner cell is a heading: unlike all the labels below it, or a word such as species."""

    def pattern(label: str) -> tuple[bool, bool, bool]:
        return any(map(str.isdigit, label)), len(label) == 1, bool(re.search(r"[ _.]", label))

    patterns = set(map(pattern, labels))
    is_odd = len(labels) > 2 and len(patterns) == 1 and not any(pattern(corner)) and any(patterns.pop())
    return is_odd or _KIND_OF_ROW.fullmatch(corner) is not None


def _is_series(row: Sequence[str]) -> bool:
    """Whether these could be numbered columns: pandas' 0, 1, 2, years, or a long run of even steps."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in row):
        return False
    numbers = [int(cell) for cell in row]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if not steps or min(steps) <= 0:
        return False
    years = numbers[0] >= 1900 and numbers[-1] <= 2100
    is_from_zero = len(numbers) >= 3 and numbers[-1] == len(numbers) - 1
    return years or is_from_zero or (len(steps) == 1 and len(numbers) >= 5)

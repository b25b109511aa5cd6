"""From lines of delimited text to records, each with the number of its first line."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from simdsl.data.formats.source_file import Options, split_lines
from simdsl.errors import DataError

BLANK = ' \t"\xa0\x1a'
"""A line of only these and separators is an empty row."""

Record = tuple[int, str, int]
"""The line number, the text and the number of cells."""


def given_separator(text: str, options: Options) -> tuple[str | None, int]:
    """The separator from the user or a first line such as `sep=;`, and the number of such lines."""
    declared = re.match(r'"?sep=([,;|\t])"?[\r\n]', text)
    return options.separator or (declared[1] if declared else None), int(bool(declared))


def records(
    text: str, separator: str, options: Options, start: int = 0, first_line: int = 1, *, blanks: bool = False
) -> Iterator[Record]:
    """The records, with irregular quoting made regular. With `blanks`, blank ones come too, as no text."""
    blank = separator + BLANK
    lines = enumerate(split_lines(text, start), first_line)
    for number, line in lines:
        if number in options.skip_lines:
            continue
        if not line.strip(blank):
            if blanks:
                yield number, "", 1 if separator == " " else line.count(separator) + 1
            continue
        if '\\"' in line and not _is_strict(line, separator):
            line = line.replace('\\"', '""')  # As R's write.table escapes it.
        if separator != " " and ('"' not in line or _plainly_quoted(line, separator)):
            yield number, line, line.count(separator) + 1
            continue
        following = (later for _, later in lines)
        try:
            cells = _parse(line.strip() if separator == " " else line, following, separator)
        except csv.Error:
            raise DataError(
                f'{options.where(number)} opens a quotation mark (") that is not closed at the end '
                'of a cell. Inside a quoted cell, write it twice ("").'
            ) from None
        yield number, join_cells(cells, separator), len(cells)


def split_cells(record: str, separator: str) -> list[str]:
    """The cells of a record, without the spaces round them."""
    cells = record.split(separator)
    if '"' in record:
        try:
            cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"A quoted cell cannot be read: {error}.") from None
    return [cell.strip() for cell in cells]


def join_cells(cells: Iterable[str], separator: str) -> str:
    return separator.join(
        '"' + cell.replace('"', '""') + '"' if separator in cell or '"' in cell or "\n" in cell else cell
        for cell in cells
    )


def _plainly_quoted(line: str, separator: str) -> bool:
    """Whether no separator or line end lies between a pair of quotation marks, and no space before one."""
    quoted = line[: line.rindex('"') + 1]
    parts = quoted.split('"')
    return len(parts) % 2 == 1 and separator not in "".join(parts[1::2]) and ' "' not in quoted


def _is_strict(line: str, separator: str) -> bool:
    """Whether quotation marks stand only round cells, or doubled inside them."""
    mark = re.escape(separator)
    cell = rf' *+(?:"(?:[^"]|"")*+"|[^"{mark}]*+)'
    return re.fullmatch(rf"{cell}(?: ?{mark}{cell})*+\s*", line) is not None


def _parse(line: str, following: Iterator[str], separator: str) -> list[str]:
    cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True), [])
    if not cells or not cells[-1].endswith("\n"):
        return cells
    # The cell spans lines. A stray quotation mark would swallow whole rows, so this parse is strict.
    lines = (part + "\n" for part in chain([line], following))
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))

"""The rows of a table in parts for pandas, which on its own would pad short rows and shift long ones."""

import re
from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.formats.content import excerpt
from simdsl.data.formats.layout import TableLayout
from simdsl.data.formats.read_options import Options
from simdsl.data.formats.records import BLANK, join_cells, records, split_cells
from simdsl.errors import DataError

_BLOCK = 1 << 19


class Chunk:
    """Blocks as a file. pandas would decode a BytesIO, only to encode it again."""

    def __init__(self, blocks: list[bytes]) -> None:
        self._blocks = blocks[::-1]

    def read(self, size: int = -1) -> bytes:
        return self._blocks.pop() if self._blocks else b""


class Rows:
    """Only rows of values, each with all its cells. Once it is read, `lines()` gives their numbers."""

    def __init__(self, text: str, layout: TableLayout, options: Options) -> None:
        self._regular, self._others = range(0), list[int]()
        self._text, self._layout, self._options = text, layout, options

    def lines(self) -> NDArray[np.intp]:
        regular = np.arange(self._regular.start, self._regular.stop, dtype=np.intp)
        return np.append(regular, self._others) if self._others else regular

    def parts(self, size: int, threads: int) -> Iterator[Chunk]:
        """Runs of whole rows, of up to about this many bytes, that the threads can share evenly."""
        if len(self._text) > size:
            size = len(self._text) // (threads * ceil(len(self._text) / (size * threads)))
        blocks: list[bytes] = []
        for block in self._all_blocks():
            blocks.append(block)
            if sum(map(len, blocks)) >= size:
                yield Chunk(blocks)
                blocks = []
        if any(blocks):
            yield Chunk(blocks)

    def _all_blocks(self) -> Iterator[bytes]:
        """Whole blocks for as long as they need no repair, which is far quicker, and then row by row."""
        text, line = self._text, self._layout.first_line
        above = re.match(rf"(?:[^\r\n]*+(?>\r\n?|\n)){{{line - 1}}}+", text)
        start = above.end() if above else 0
        last = text.rfind("\n")
        while not self._options.skip_lines and start <= last:
            end = text.find("\n", min(start + _BLOCK, last)) + 1
            block = text[start:end].encode(errors="replace")
            count = _regular_rows(block, self._layout)
            if not count:
                break
            self._regular = range(self._layout.first_line, line + count)
            yield block
            start, line = end, line + count
        yield from self._repaired(start, line)

    def _repaired(self, start: int, first_line: int) -> Iterator[bytes]:
        layout, options = self._layout, self._options
        batch, size = [], 0
        for line, record, count in records(self._text, layout.separator, options, start, first_line):
            if count != len(layout.sample):
                record = _trimmed(record, count, layout, f"Line {line} of {options.name}", line)
            self._others.append(line)
            batch.append(record)
            size += len(record)
            if size > _BLOCK:
                yield "\n".join([*batch, ""]).encode(errors="replace")
                batch, size = [], 0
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


def _trimmed(record: str, count: int, layout: TableLayout, where: str, line: int) -> str:
    """A row without the empty cells beyond the last column."""
    separator, width = layout.separator, len(layout.sample)
    if count > width and record.endswith(separator * (count - width)):
        return record[: width - count]
    row = split_cells(record, separator)
    if count > width and not any(row[width:]):
        return join_cells(row[:width], separator)
    cause = "Give every row all its cells" if count < width else "Quote any cell that holds the separator"
    # A basket holds an item once.
    could_be_set = len(set(row) - cells.MISSING) == sum(cell not in cells.MISSING for cell in row)
    raise DataError(
        f"{where} has {count} {'cell' if count == 1 else 'cells'}, but the "
        f"{'table' if layout.names is None else 'header'} has {width}, "
        f"separated by {separator!r}: {excerpt(record)}. {cause}, leave the line out with --skip-lines "
        f"{line}, or give another --separator."
        + (" If each line lists the items of a set, pass --format basket." if could_be_set else "")
    )

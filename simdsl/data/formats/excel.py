"""Excel workbooks. A sheet is turned into tab-separated text, with decimal points, and read as that."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from simdsl.data import cells
from simdsl.data.dataset import Dataset
from simdsl.data.formats.delimited import read_table
from simdsl.data.formats.records import join_cells
from simdsl.data.formats.source_file import Options, import_extra, library_errors, open_zip, require_size
from simdsl.data.formats.values import unknown_decimal
from simdsl.errors import DataError, did_you_mean

_MAX_ROWS = 1 << 20
_MAX_CELLS = 50_000_000


def read_excel(content: bytes, options: Options) -> Dataset:
    open_zip(content, options.name)  # It refuses an archive that would unpack past the limit.
    openpyxl = import_extra("openpyxl", "excel")
    cause = f"{options.name} is not a readable Excel workbook"
    with library_errors(cause, Exception), warnings.catch_warnings():  # Each layer has its own errors.
        # openpyxl warns of every style and extension that it does not keep.
        warnings.simplefilter("ignore", UserWarning)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        rows = list(_rows(_sheet(book, options), options.name))
    while rows and not rows[-1]:
        rows.pop()
    # A sheet does not store the empty cells at the end of a row.
    width = max(map(len, rows), default=0)
    require_size(width * len(rows), options.name)
    decimal = options.decimal or _decimal_of_texts(rows, options)
    text = "\n".join(
        join_cells([_text(cell, decimal) for cell in row] or [""], "\t") + "\t" * (width - max(1, len(row)))
        for row in rows
    )
    header = _is_typed_header(rows, width) or None if options.header is None else options.header
    return read_table(text, replace(options, separator="\t", decimal=".", header=header))


def _decimal_of_texts(rows: list[tuple[Any, ...]], options: Options) -> str:
    """The decimal mark of the numbers that are stored as text."""
    kept = (row for line, row in enumerate(rows, 1) if line not in options.skip_lines)
    texts = (cell.strip() for row in kept for cell in row if isinstance(cell, str))
    decimal, doubtful = cells.decimal_evidence(texts)
    if decimal is None and doubtful and "," in doubtful:
        raise unknown_decimal(doubtful, options.name)
    return decimal or "."


def _is_typed_header(rows: list[tuple[Any, ...]], width: int) -> bool:
    """Whether a full first row of text, even of digits, stands above typed numbers."""
    if len(rows) < 2 or len(rows[0]) < width or not all(isinstance(cell, str) for cell in rows[0]):
        return False
    return len(set(rows[0])) == width > 1 and all(type(row[-1]) in (int, float) for row in rows[1:] if row)


def _sheet(book: Any, options: Options) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            hint = did_you_mean(options.sheet, sheets) or f" It has {', '.join(map(repr, sheets))}."
            raise DataError(f"{options.name} has no sheet {options.sheet!r}.{hint}")
        return sheets[options.sheet]
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    used = [sheet.title for sheet in visible if any(_rows(sheet, options.name))]
    if not used:
        raise DataError(f"{options.name} is empty.")
    # A sheet with one cell a row holds notes, if another holds a table.
    tables = [title for title in used if any(len(row) > 1 for row in _rows(sheets[title], options.name))]
    used = tables or used
    if len(used) > 1:
        raise DataError(
            f"{options.name} has the sheets {', '.join(map(repr, used))}.",
            "Choose one, as with {title:sheet} (sheet=).",
            title=used[0],
        )
    return sheets[used[0]]


def _rows(sheet: Any, name: str) -> Iterator[tuple[Any, ...]]:
    # The size that a sheet declares is often wrong, in either direction.
    sheet.reset_dimensions()
    count = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        count += len(row)
        if number > _MAX_ROWS or count > _MAX_CELLS:
            raise DataError(
                f"{name} is past the limit of {_MAX_ROWS:,} rows or {_MAX_CELLS:,} cells in a sheet."
            )
        yield row[: next((j for j in range(len(row), 0, -1) if row[j - 1] is not None), 0)]


def _text(cell: object, decimal: str) -> str:
    """The cell as text. Numbers get a decimal point, also those that are stored as text with a comma."""
    if cell is None:
        return ""
    if decimal == "," and isinstance(cell, str) and ("," in cell or "." in cell):
        number = cells.number(cell.strip(), ",")
        cell = cell if number is None else number
    # One row stays one line, so that messages give the sheet's row numbers.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).splitlines())

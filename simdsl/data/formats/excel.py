"""Excel workbooks. A sheet is read as a text table, in which its typed numbers can mean only themselves."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from simdsl.data import cells
from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import import_extra, require_size
from simdsl.data.formats.delimited import read_table
from simdsl.data.formats.labels import as_option
from simdsl.data.formats.read_options import Options
from simdsl.data.formats.records import join_cells
from simdsl.data.formats.values import unknown_decimal
from simdsl.errors import DataError, did_you_mean

_MAX_ROWS = 1 << 20
_MAX_CELLS = 50_000_000


def read_excel(content: bytes, options: Options) -> Dataset:
    openpyxl = import_extra("openpyxl", "excel")
    try:
        with warnings.catch_warnings():
            # openpyxl warns of every style and extension that it does not keep.
            warnings.simplefilter("ignore", UserWarning)
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            rows = list(_rows(_sheet(book, options), options.name))
    except DataError:
        raise
    except (
        Exception
    ) as error:  # A damaged workbook fails in its zip, XML or schema layer, each in its own way.
        raise DataError(f"{options.name} is not a readable Excel workbook: {error!s:.200}.") from None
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
    texts = (
        cell.strip()
        for line, row in enumerate(rows, 1)
        if line not in options.skip_lines
        for cell in row
        if isinstance(cell, str)
    )
    decimal, doubtful = cells.decimal_evidence(texts)
    if decimal is None and doubtful and "," in doubtful:
        raise unknown_decimal(doubtful, options.name)
    return decimal or "."


def _is_typed_header(rows: list[tuple[Any, ...]], width: int) -> bool:
    """Whether a full first row of text, even of digits, stands above typed numbers."""
    if len(rows) < 2 or len(rows[0]) < width or not all(isinstance(cell, str) for cell in rows[0]):
        return False
    return (
        width > 1
        and len(set(rows[0])) == width
        and all(type(row[-1]) in (int, float) for row in rows[1:] if row)
    )


def _sheet(book: Any, options: Options) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            hint = did_you_mean(options.sheet, sheets) or f" It has {', '.join(map(repr, sheets))}."
            raise DataError(f"{options.name} has no sheet {options.sheet!r}.{hint}")
        return sheets[options.sheet]
    used = [
        title
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible" and any(_rows(sheet, options.name))
    ]
    if not used:
        raise DataError(f"{options.name} is empty.")
    # A sheet of notes, with one cell a row, is no rival to a table.
    used = [
        title for title in used if any(len(row) > 1 for row in _rows(sheets[title], options.name))
    ] or used
    if len(used) > 1:
        raise DataError(
            f"{options.name} has the sheets {', '.join(map(repr, used))}. Choose one, as with "
            f"--sheet {as_option(used[:1])} (sheet=)."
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
    """With a decimal point, whichever mark the sheet's texts have."""
    if cell is None:
        return ""
    if decimal == "," and isinstance(cell, str) and ("," in cell or "." in cell):
        number = cells.number(cell.strip(), ",")
        cell = cell if number is None else number
    # One row stays one line, so that messages give the sheet's row numbers.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).splitlines())

"""Columns of mixed types to one array of numbers, with text as codes."""

import math
import re
import sys
from collections.abc import Hashable, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.dataset import Dataset
from simdsl.errors import DataError

SAMPLE_ROWS = 100
"""How many of the first rows are used to infer a layout or the role of a column."""
EXACT_INTEGERS = 2**53
TOO_LARGE = (
    "Whole numbers beyond 2^53 would be rounded. Subtract an offset, convert them to floats yourself, "
    "or drop the column if it holds identifiers."
)
PACKED = "For packed fingerprints, pass sd.Bits(np.array([list(row) for row in rows], np.uint8), n_bits)."

_IDENTIFIER = re.compile(
    r"(?i:#?\s*(?:id|name|label|row|rownames?|index|key|nr|code|site|plot|station|quadrat|stand|relev[eé]|sample"
    r"|specimen|member|case|subject|patient|cid|unnamed: 0(?:\.\d)?)s?|.*[ _.-](?:id|no|nr)\.?"
    r"|(?:site|plot|sample|user|item|customer|patient)id)|.*[a-z]I[dD]"
)


def from_columns(
    arrays: Sequence[NDArray[Any]],
    names: tuple[Hashable, ...] | None,
    labels: tuple[Hashable, ...] | None = None,
    label_name: Hashable = None,
) -> Dataset:
    if not arrays:
        raise DataError("The data has no columns to compare.")
    flags = all(array.dtype == bool for array in arrays)
    values = np.empty((len(arrays[0]), len(arrays)), bool if flags else np.float64, order="F")
    categories: dict[int, tuple[str, ...]] = {}
    table = Dataset(values, labels, names, categories, label_name=label_name)
    for j, array in enumerate(arrays):
        if array.dtype.kind in "OUST":
            cells = [_cell(cell, table, i, j) for i, cell in enumerate(array.tolist())]
            if any(isinstance(cell, str) for cell in cells):
                values[:, j], categories[j] = encode([as_text(cell) for cell in cells])
            else:
                values[:, j] = cells
            continue
        require_real(array.dtype, f"Column {table.column_name(j)!r}")
        if array.dtype.kind in "iu" and (large := np.flatnonzero(too_large(array))).size:
            raise DataError(f"Found {array[large[0]]} at {table.place(large[0], j)}. {TOO_LARGE}")
        values[:, j] = array
    return table


def require_real(dtype: np.dtype[Any], what: str) -> None:
    if dtype.kind == "c":
        raise DataError(f"{what} holds complex numbers. Compare their real and imaginary parts, or abs().")
    if dtype.kind in "mM":
        raise DataError(f"{what} holds dates or times. Convert them to numbers in a unit of your choice.")
    if dtype.kind not in "biuf":
        raise DataError(f"{what} holds {dtype}, not numbers or text.")


def too_large(integers: NDArray[Any]) -> NDArray[np.bool_]:
    return (integers > EXACT_INTEGERS) | (integers < -EXACT_INTEGERS)


def encode(texts: Sequence[str | None]) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """Each text's index among the sorted texts, with NaN for None."""
    known = tuple(sorted({text for text in texts if text is not None}))
    code: dict[str | None, float] = {text: i for i, text in enumerate(known)}
    code[None] = math.nan
    return np.array([code[text] for text in texts], np.float64), known


def as_text(cell: str | float) -> str | None:
    """How a cell is spelt in a text column; None if it is missing."""
    if isinstance(cell, str):
        return cell
    return None if math.isnan(cell) else repr(cell).removesuffix(".0")


def is_identifier(name: str) -> bool:
    """Whether a column's name says that it identifies the rows."""
    return _IDENTIFIER.fullmatch(name) is not None


def names_rows(texts: Sequence[str | None], *, other_text: bool) -> bool:
    """Whether a leading text column, in a table that cannot mark its labels, is names and not a category.

    Names hardly repeat. Beside other text columns a category is likelier, so fewer repeats are allowed.
    """
    return len(set(texts)) >= len(texts) * (0.9 if other_text else 0.5)


def _cell(cell: object, table: Dataset, row: int, column: int) -> str | float:
    if isinstance(cell, str | float):
        return cell if isinstance(cell, str) else float(cell)
    if cell is None or cell is np.ma.masked or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan
    if isinstance(cell, Integral) and abs(int(cell)) > EXACT_INTEGERS:
        raise DataError(f"Found {Decimal(int(cell)):.20g} at {table.place(row, column)}. {TOO_LARGE}")
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell)
    if isinstance(cell, bytes):
        raise DataError(f"Found bytes at {table.place(row, column)}. {PACKED}")
    raise DataError(
        f"Found a value of type {type(cell).__name__} at {table.place(row, column)}. A cell is a real "
        "number, a boolean, text or missing: convert the column, or drop it."
    )

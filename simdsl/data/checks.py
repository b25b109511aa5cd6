"""Every check of the values in a `Dataset`. Engines trust what passes, and check nothing again."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits, ones_in, pack
from simdsl.data.cells import kind
from simdsl.data.columns import EXACT_INTEGERS, TOO_LARGE, too_large
from simdsl.data.dataset import Dataset, Sparse
from simdsl.data.memory import require_memory, row_blocks
from simdsl.errors import DataError

_CellTest = Callable[[NDArray[Any]], NDArray[np.bool_]]

_MISSING = (
    "Fill it in (--fill 0, if it means absent), or put skip_missing(...) round the formula to compare only "
    "the positions that both rows have."
)

ROUNDING = 5.0001e-5
"""How far a cell that was printed with four decimals may be from its value."""
ALWAYS_ALLOWED = 200
"""How many cells' rounding is allowed for, whether or not the cells show that they were rounded."""


def is_binary(data: Dataset) -> bool:
    """Whether every value is 0 or 1. The first row is tried first, as it usually rules that out."""
    if isinstance(data.values, Bits):
        return True
    if data.categories:
        return False
    cells = _stored(data)
    return ones_in(cells[:1]) is not None and all(
        ones_in(cells[rows]) is not None for rows in row_blocks(cells.shape)
    )


def is_read_only(array: NDArray[Any]) -> bool:
    """Whether the memory itself is read-only. A read-only view of a writable array can still change."""
    owner: Any = array
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    try:
        return memoryview(owner).readonly
    except (TypeError, ValueError):
        return False


def require_bits(data: Dataset) -> Bits:
    """The rows packed, if all are 0/1. Sparse rows are packed without being made dense first."""
    values = data.values
    if isinstance(values, Bits):
        return values
    _refuse_text(data)
    if not isinstance(values, np.ndarray):
        return _packed(require_sparse(data, binary=True))
    if (bits := pack(values)) is None:
        raise _not_binary(data)
    return bits


def require_numbers(
    data: Dataset, *, nonnegative: bool = False, allow_missing: bool = False
) -> NDArray[np.float64]:
    """The rows as finite, C-contiguous float64: the input's own array where it is that already."""
    check_numbers(data, nonnegative=nonnegative, allow_missing=allow_missing)
    if not isinstance(data.values, np.ndarray) or data.values.dtype != np.float64:
        require_memory(8 * len(data) * data.width, f"A table of {len(data):,} x {data.width:,} floats")
    return np.ascontiguousarray(data.to_dense(), np.float64)


def require_sparse(
    data: Dataset, *, binary: bool = False, nonnegative: bool = False, allow_missing: bool = False
) -> Sparse:
    """The rows as a sorted CSR array of float64 with no stored zeros. Sparse input is never made dense."""
    from scipy.sparse import csr_array, vstack

    if binary:
        check_binary(data, allow_missing=allow_missing)
    else:
        check_numbers(data, nonnegative=nonnegative, allow_missing=allow_missing)
    if not isinstance(data.values, np.ndarray | Bits):
        return data.values.astype(np.float64, copy=False)
    if not len(data):
        return csr_array(data.shape, dtype=np.float64)
    parts = [csr_array(np.asarray(data.values[rows], np.float64)) for rows in row_blocks(data.shape)]
    return csr_array(vstack(parts, format="csr"))


def require_width(data: Dataset) -> int:
    """The number of positions, n, for a formula that uses n or d."""
    if data.width_known:
        return data.width
    if isinstance(data.values, Bits):
        raise DataError(
            "This formula needs d or n, so it needs the number of bits, which packed bytes do not tell. "
            f"Give it as universe= (--universe): from {data.width - 7} to {data.width}."
        )
    raise DataError(
        "This formula needs d or n, so it needs the number of possible items, which sets do not tell. "
        f"Give it as universe= (--universe); these sets hold {len(data.columns or ())} different items."
    )


def check_binary(data: Dataset, *, allow_missing: bool = False) -> None:
    """Raise unless every value is 0 or 1. Nothing is converted."""
    _refuse_text(data)
    if not is_binary(data) and (not allow_missing or _first(data, _not_flag)):
        raise _not_binary(data)


def check_numbers(data: Dataset, *, nonnegative: bool = False, allow_missing: bool = False) -> None:
    """Raise unless every value is a finite number that float64 holds. Nothing is converted."""
    if isinstance(data.values, Bits):
        return
    _refuse_text(data)
    cells = _stored(data)
    if not cells.size or cells.dtype == bool:
        return
    least, greatest = (np.fmin, np.fmax) if allow_missing else (np.minimum, np.maximum)
    low, high = least.reduce(cells, axis=None), greatest.reduce(cells, axis=None)
    if cells.dtype.kind != "f":
        if max(int(high), -int(low)) > EXACT_INTEGERS:
            refuse_cells(data, too_large, TOO_LARGE)
    elif not (math.isfinite(low) and math.isfinite(high)):
        if not allow_missing:
            refuse_cells(data, np.isnan, _MISSING)
        largest = np.finfo(np.float64).max
        remedy = "Values must be finite: replace it, or drop the row."
        refuse_cells(data, lambda block: abs(block) > largest, remedy)
    if nonnegative and low < 0:
        refuse_negative(data, "This measure takes no negative values: shift or rescale the column.")


def refuse_negative(data: Dataset, remedy: str) -> None:
    if isinstance(data.values, Bits) or (cells := _stored(data)).dtype.kind in "bu":
        return
    # A missing cell makes the least one NaN.
    if not cells.min(initial=0) >= 0:
        refuse_cells(data, lambda block: block < 0, remedy)


def refuse_masked(name: str, value: object, error: type[Exception] = DataError) -> None:
    """For arguments that have no missing values. NumPy would use the number under the mask."""
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float}:
        for item in value:
            refuse_masked(name, item, error)
    elif np.ma.is_masked(value):
        raise error(f"{name} has a masked cell. Give it a value, as with numpy.ma.filled.")


def _stored(data: Dataset) -> NDArray[Any]:
    """The values that may be other than 0, in rows; a sparse array's are one column."""
    values: Any = data.values
    return np.asarray(values if isinstance(values, np.ndarray) else values.data[:, None])


def _not_flag(block: NDArray[Any]) -> Any:
    return (block != 0) & (block != 1) & (block == block)


def _packed(values: Sparse) -> Bits:
    n_rows, width = values.shape
    n_bytes = -(-width // 8)
    require_memory(n_rows * n_bytes, f"A table of {n_rows:,} x {width:,} bits")
    packed = np.zeros((n_rows, n_bytes), np.uint8)
    rows = np.repeat(np.arange(n_rows), np.diff(values.indptr))
    np.bitwise_or.at(packed, (rows, values.indices >> 3), (1 << (values.indices & 7)).astype(np.uint8))
    return Bits(packed, width)


def _first(data: Dataset, test: _CellTest) -> str | None:
    """A sentence that locates the first cell that meets the test."""
    cells = _stored(data)
    for rows in row_blocks(cells.shape):
        found = test(cells[rows])
        if found.any():
            row, column = divmod(int(found.argmax()), cells.shape[1])
            row += rows.start
            value = cells[row, column]
            if not isinstance(data.values, np.ndarray | Bits):
                column = int(data.values.indices[row])
                row = int(data.values.indptr.searchsorted(row, "right")) - 1
            shown = "a missing value (NaN)" if value != value else str(value).removesuffix(".0")
            return f"Found {shown} at {data.place(row, column)}."
    return None


def refuse_cells(data: Dataset, test: _CellTest, remedy: str) -> None:
    """Raise for the first cell that meets a test, which 0 and 1 must not meet."""
    if not isinstance(data.values, Bits) and (found := _first(data, test)):
        raise DataError(f"{found} {remedy}")


def _not_binary(data: Dataset) -> DataError:
    found = _first(data, _not_flag)
    if found is None:
        return DataError(f"{_first(data, np.isnan)} {_MISSING}")
    cells = data.values if isinstance(data.values, np.ndarray) else np.empty((0, 0))
    if cells.dtype.kind in "iu" and min(cells.shape) > 1 and (cells[:, 1:] > cells[:, :-1]).all():
        found += " Each row rises. If it lists the positions of its 1s, pass it as a set. Otherwise:"
    message = (
        f"{found} A formula of the counts a, b, c, d takes only 0/1 or booleans. Put presence(...) "
        "round it to count every value above 0 as present, or fuzzy(...) to use the amounts; or leave the "
        "column out (--drop)."
    )
    if cells.dtype == np.uint8:
        message += " If these bytes are packed bits, pass sd.Bits(packed, n_bits, bitorder=...)."
    return DataError(message)


def _refuse_text(data: Dataset) -> None:
    if not data.categories:
        return
    column = min(data.categories)
    codes, texts = data.to_dense()[:, column], data.categories[column]
    words = [code for code, text in enumerate(texts) if kind(text) != "value"]
    found = f"Column {data.column_name(column)!r} holds text."
    if (rows := np.flatnonzero(np.isin(codes, words))).size:
        found = f"Found the text {texts[int(codes[rows[0]])][:40]!r} at {data.place(rows[0], column)}."
    others = [repr(data.column_name(j)) for j in sorted(data.categories)[1:6]]
    if others:
        found += f" There is also text in {', '.join(others)}."
    if data.lines is not None and data.labels and 2 * len(set(data.labels)) <= len(data):
        found += (
            " The labels repeat, so if this is a long table, pass --long with the columns of the objects, "
            "the items and the amounts."
        )
    raise DataError(
        f"{found} Leave the column out (--drop), make it the labels (--labels, or a DataFrame's index), "
        "choose columns with on(...), or compare categories with nominal(...)."
    )


def row_totals(data: Dataset, weights: NDArray[Any] | None = None) -> NDArray[np.float64]:
    """The sum of each row, whose rounding does not depend on the other rows of the batch."""
    values: Any = data.values
    with np.errstate(over="ignore"):
        if data.is_sparse:
            cells = values.data if weights is None else values.data * weights[values.indices]
            rows = np.repeat(np.arange(len(data)), np.diff(values.indptr))
            return np.asarray(np.bincount(rows, cells, len(data)), np.float64)
        if isinstance(values, Bits) and weights is None:
            return np.asarray(np.bitwise_count(values.packed).sum(axis=1), np.float64)
        totals = np.empty(len(data))
        for block in row_blocks(data.shape):
            cells = np.ascontiguousarray(values[block], np.float64)
            totals[block] = np.einsum("ij->i", cells if weights is None else cells * weights)
        return totals


def first_not_proportions(data: Dataset, weights: NDArray[Any] | None = None) -> tuple[int, float] | None:
    """The first row whose total is further from 1 than printing explains, and that total."""
    values: Any = data.values
    totals = row_totals(data, weights)
    for row in np.flatnonzero(~(abs(totals - 1) <= ROUNDING)).tolist():
        if data.is_sparse:
            cells = values.data[values.indptr[row] : values.indptr[row + 1]]
        else:
            cells = np.asarray(values[row : row + 1])
        if not is_rounded_one(float(totals[row]), cells, data.width):
            return row, float(totals[row])
    return None


def is_rounded_one(total: float, cells: NDArray[Any], width: int) -> bool:
    """Generated source copies it, so it may use only NumPy."""
    # Any cell may have been rounded down, but a 0 was not rounded up.
    most = width if total < 1 else np.count_nonzero(cells)
    if abs(total - 1) <= ROUNDING * min(most, ALWAYS_ALLOWED):
        return True
    if not abs(total - 1) < min(ROUNDING * most, 0.5):
        return False
    return bool(np.allclose(cells, cells.astype(np.float64).round(4), rtol=1e-6, atol=0))

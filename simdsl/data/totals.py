"""The totals of rows, and whether they are those of proportions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits
from simdsl.data.dataset import Dataset
from simdsl.data.memory import row_blocks

Floats = NDArray[np.float64]

ROUNDING = 5.0001e-5
"""How far a cell that was printed with four decimals may be from its value."""
ALWAYS_ALLOWED = 200
"""How many cells' rounding is allowed for, whether or not the cells show that they were rounded."""


def row_totals(data: Dataset, weights: Floats | None = None) -> Floats:
    """A row's total is rounded alike whatever batch it is in."""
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


def first_not_proportions(data: Dataset, weights: Floats | None = None) -> tuple[int, float] | None:
    """The first row whose total is further from 1 than printing explains, and that total."""
    totals = row_totals(data, weights)
    for row in np.flatnonzero(~(abs(totals - 1) <= ROUNDING)).tolist():
        values: Any = data.values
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

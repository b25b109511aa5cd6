"""The views that change values, row by row. A row is rounded alike whatever batch it is in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits
from simdsl.data.checks import check_numbers, refuse_negative, require_numbers, require_sparse, row_totals
from simdsl.data.columns import EXACT_INTEGERS
from simdsl.data.dataset import Dataset, Sparse, Values
from simdsl.errors import DataError, FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, walk
from simdsl.language.arrays import Array, Fit
from simdsl.views.column_views import Floats, as_table, dense

_FEW_COLUMNS = 16
# A column whose centre is more than this many spreads from 0 has hardly any zeros to keep.
_NEAR_ZERO = 4
NINE_DIGITS = 2.0**-1044
"""The least size at which a float has the accuracy that the manual states."""
_LEAST_NORMAL, _LEAST = 2.0**-1022, 2.0**-1074
NOISE = 16 * float(np.finfo(np.float64).eps)
"""As a share of the values. A long sum errs by several units in its last place."""
SINGLE_NOISE = 2 * float(np.finfo(np.float32).eps)
"""float32 has few digits to spare, so this allows for a single operation."""


def presence(table: Dataset, *, allow_missing: bool) -> Dataset:
    check_numbers(table, allow_missing=allow_missing)
    values = table.values
    if isinstance(values, Bits):
        return table
    if isinstance(values, np.ndarray):
        missing = allow_missing and np.isnan(values).any()
        return replace(table, values=np.heaviside(values, 0) if missing else values > 0)
    present = values.astype(np.float64)
    present.data = np.heaviside(present.data, 0)
    present.eliminate_zeros()
    return replace(table, values=present)


def proportions(table: Dataset, weights: Floats | None) -> Dataset:
    """Each row over its total, in which a column counts as often as its weight says."""
    check_numbers(table)
    refuse_negative(
        table, "proportions(...) takes no negative values. Use the amounts as they were measured."
    )
    rows: Any = require_sparse(table) if table.is_sparse else require_numbers(table)
    totals = row_totals(replace(table, values=rows), weights)
    least = _LEAST if weights is None else NINE_DIGITS  # Products underflow, and plain sums do not.
    for row in np.flatnonzero((totals < least) | (totals == np.inf))[:1]:
        fault = "more than a float can hold" if totals[row] > 1 else "0 or too near it"
        raise DataError(
            f"The total of {table.place(row)} is {fault}, so it has no proportions. Leave it out."
        )
    rows = rows.copy()
    divisors = np.repeat(totals, np.diff(rows.indptr)) if table.is_sparse else totals[:, None]
    _divide(table, rows, divisors, "proportions")
    return _changed(table, rows, "proportions")


def scaled(table: Dataset, name: str, fit: Fit, *, allow_missing: bool, centred: bool) -> Dataset:
    """By the centres and spreads of a fit. Unless `centred`, columns near 0 are not moved."""
    table = replace(
        as_table(table), categories={j: texts for j, texts in table.categories.items() if j not in fit.text}
    )
    centre, spread = fit.numbers["centre"], fit.numbers["spread"]
    constants = np.where(spread == 0, centre, 0)
    if name == "mixed":  # It tells the other values of such a column apart, so they keep every digit.
        centre = centre - constants
    if not centred:
        centre = np.where(abs(centre) / _NEAR_ZERO <= spread, 0, centre)
    rows: Any
    if table.is_sparse and name != "whitened" and _stays_sparse(table, centre):
        rows = _minus(require_sparse(table, allow_missing=allow_missing), centre)
        cells, columns = rows.data, rows.indices
    else:
        with np.errstate(over="ignore"):
            rows = require_numbers(dense(table), allow_missing=allow_missing) - centre
        cells, columns = rows, slice(None)
    if (noisy := (constants != 0)[columns]).any():
        found, fitted, shift = cells[..., noisy], constants[columns][noisy], centre[columns][noisy]
        is_same = is_noise(found + shift, fitted, getattr(table.values, "dtype", None))
        cells[..., noisy] = np.where(is_same, fitted - shift, found)
    if name != "mixed" and (abs(cells[..., (spread == 0)[columns]]) > 0).any():
        raise _no_scale(table, rows, name, centre, spread)
    _divide(table, rows, np.where(spread == 0, 1, spread)[columns], name)
    if cells is not rows:
        rows.eliminate_zeros()
    return _changed(table, _times(rows, fit.numbers["matrix"]) if name == "whitened" else rows, name)


def set_apart(tables: Sequence[Dataset], chosen: NDArray[np.bool_]) -> None:
    """Number the values of the chosen columns in place, so that different ones are at least 1 apart."""
    stored: list[Any] = [table.values for table in tables]
    places = [
        (v, (..., chosen)) if isinstance(v, np.ndarray) else (v.data, chosen[v.indices]) for v in stored
    ]
    levels = np.unique(np.concatenate([[0], *(cells[where].ravel() for cells, where in places)]))
    for cells, where in places:
        old = cells[where]
        cells[where] = np.where(np.isnan(old), old, levels.searchsorted(old) - levels.searchsorted(0))


def bilinear(table: Dataset, array: Array) -> Dataset:
    table = dense(table)
    rows = require_numbers(table)
    product = _times(rows, root_of(array))
    # Its formulas ignore rotation, so only a row's largest entries need their digits.
    tiny = np.flatnonzero(abs(product).max(axis=1, initial=0) < NINE_DIGITS)
    for row in tiny[rows[tiny].any(axis=1)][:1]:
        raise _underflow(table.place(row), "bilinear")
    return _changed(table, product, "bilinear")


def check_matrices(tree: Node) -> None:
    for node in walk(tree):
        if node.op is Op.VIEW and node.value.name == "bilinear" and node.value.array:
            root_of(node.value.array)


@lru_cache(maxsize=16)
def root_of(array: Array) -> Floats:
    """R with R'R = W, so that dist and dot under W are the plain ones of Rx and Ry."""
    matrix = array.numbers
    sizes = np.sqrt(abs(matrix.diagonal()))
    # The inverse of a symmetric matrix is symmetric only to rounding.
    if (abs(matrix - matrix.T) > 1e-6 * np.outer(sizes, sizes)).any():
        raise FormulaError(f"The matrix {array.name} of bilinear(...) must be symmetric.")
    try:
        return np.ascontiguousarray(np.linalg.cholesky(matrix / 2 + matrix.T / 2, upper=True), np.float64)
    except np.linalg.LinAlgError:
        raise FormulaError(f"The matrix {array.name} of bilinear(...) must be positive definite.") from None


def _stays_sparse(table: Dataset, centre: Floats) -> bool:
    """Whether the columns that move are few, or nearly full already."""
    stored: Any = table.values
    return bool(np.count_nonzero(centre) * len(table) <= 2 * stored.nnz + _FEW_COLUMNS * len(table))


def _minus(rows: Sparse, centre: Floats) -> Any:
    from scipy.sparse import csr_array

    return (rows - csr_array(centre[None])[np.zeros(rows.shape[0], np.intp)]).sorted_indices()


def _no_scale(table: Dataset, centred: Any, name: str, centre: Floats, spread: Floats) -> DataError:
    i, j = min((i, j) for i, j in zip(*(abs(centred) > 0).nonzero(), strict=True) if not spread[j])
    return DataError(
        f"Found {table[int(i)].to_dense()[0, j]:.15g} at {table.place(i, j)}, but that column is always "
        f"{centre[j]:.15g} in the fitted data, so {name}(...) has no scale for it. Leave it out, or fit on "
        "other data."
    )


def _divide(table: Dataset, rows: Any, divisors: Floats, name: str) -> None:
    """In place. A cell that was subnormal already may stay so, but none may become 0."""
    cells = rows if isinstance(rows, np.ndarray) else rows.data
    lost = cells != 0
    with np.errstate(over="ignore", under="ignore"):
        cells /= divisors
    least = np.where(divisors > _LEAST_NORMAL / NINE_DIGITS, NINE_DIGITS, _LEAST)
    lost &= (-least < cells) & (cells < least)
    if lost.any():
        place = np.argwhere(lost)[0]
        if cells is not rows:
            place = rows.indptr.searchsorted(place[0], "right") - 1, rows.indices[place[0]]
        raise _underflow(f"the value at {table.place(*map(int, place))}", name)


def _underflow(what: str, name: str) -> DataError:
    return DataError(
        f"{name}(...) makes {what} too small for a float to hold. Set it to 0, or leave the row out."
    )


def _times(rows: Floats, matrix: Floats) -> Floats:
    # Unlike BLAS, einsum adds in an order that does not depend on the other rows.
    product: Floats = np.einsum("ij,kj->ik", rows, matrix, order="C")
    product[np.isnan(product)] = np.inf  # Only overflow gives NaN here, and that is no missing value.
    return product


def _changed(table: Dataset, values: Values, name: str) -> Dataset:
    """Later messages show the changed values, so they say so."""
    return replace(table, values=values, source=f"{table.source or 'the data'} after {name}(...)")


def is_noise(u: Any, v: Any, dtype: Any = np.float64) -> Any:
    """Whether only rounding parts them, as it does 0.1 + 0.2 and 0.3. Whole numbers are exact."""
    share = SINGLE_NOISE if dtype == np.float32 else NOISE
    with np.errstate(over="ignore", invalid="ignore"):
        are_whole = (u == np.floor(u)) & (v == np.floor(v)) & (abs(v) <= EXACT_INTEGERS)
        return (u == v) | ((abs(u - v) <= share * abs(v)) & ~are_whole)

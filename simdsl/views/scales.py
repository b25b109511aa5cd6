"""The views that change values, row by row. A row gets the same bits whatever batch it is in."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import check_numbers, require_numbers
from simdsl.data.dataset import Dataset, Values
from simdsl.errors import DataError, FormulaError
from simdsl.language.arrays import Array, Fit
from simdsl.language.tree import Node, walk
from simdsl.views.columns import Floats, Indices, dense

CATEGORY_SPREAD = 1e-150
"""Dividing by it puts any two different values more than 1 apart."""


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


def scaled(table: Dataset, name: str, fit: Fit, *, allow_missing: bool) -> Dataset:
    """`standardized`, `ranged`, `mixed` or `whitened`."""
    table = dense(table, name)
    table = replace(
        table, categories={j: texts for j, texts in table.categories.items() if j not in fit.text}
    )
    rows = require_numbers(table, allow_missing=allow_missing)
    centre, spread = fit.numbers["centre"], fit.numbers["spread"]
    if name != "mixed":
        _require_constant(table, rows, name, centre, np.flatnonzero(spread == 0))
    with np.errstate(over="ignore"):
        rows = rows - centre
        rows /= np.where(spread == 0, CATEGORY_SPREAD, spread)
    return _seen(table, _times(rows, fit.numbers["matrix"]) if name == "whitened" else rows, name)


def bilinear(table: Dataset, array: Array) -> Dataset:
    table = dense(table, "bilinear")
    return _seen(table, _times(require_numbers(table), root_of(array)), "bilinear")


def check_matrices(tree: Node) -> None:
    for node in walk(tree):
        if node.op == "view" and node.value.name == "bilinear" and node.value.array:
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


def _require_constant(table: Dataset, rows: Floats, name: str, centre: Floats, columns: Indices) -> None:
    for i, k in np.argwhere(abs(rows[:, columns] - centre[columns]) > 0):
        j = columns[k]
        raise DataError(
            f"Found {rows[i, j]:.15g} at {table.place(i, j)}, but that column is always {centre[j]:.15g} in "
            f"the fitted data, so {name}(...) has no scale for it. Leave it out, or fit on other data."
        )


def _times(rows: Floats, matrix: Floats) -> Floats:
    # Unlike BLAS, einsum adds in an order that does not depend on the other rows.
    product: Floats = np.einsum("ij,kj->ik", rows, matrix, order="C")
    product[np.isnan(product)] = np.inf  # Only overflow gives NaN here, and that is no missing value.
    return product


def _seen(table: Dataset, values: Values, name: str) -> Dataset:
    """Later messages show the changed values, so they say so."""
    return replace(table, values=values, source=f"{table.source or 'the data'} after {name}(...)")

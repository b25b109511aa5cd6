"""What each view of the data learns from reference rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from simdsl.data.checks import require_numbers, require_sparse, require_width
from simdsl.data.dataset import Dataset, Sparse
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError
from simdsl.language.arrays import Fit
from simdsl.language.views import SCALES
from simdsl.views.categories import Levels, levels_of
from simdsl.views.column_views import MOST_DENSE_CELLS, Floats, as_table
from simdsl.views.scales import is_noise

Pieces = Callable[[], Iterable[Dataset]]
"""Goes through the reference rows afresh, in one table or in several with the same columns."""
Rows: TypeAlias = "Floats | Sparse"
Term = Callable[[Floats, Any], Any]
"""What to sum over each column, from shares and their columns."""

# Below this ratio of its least to its greatest axis, a cloud of z-scores is flat. Data that was once held in
# float32 has errors of a tenth of that.
_FLAT = 1e-6
# Subnormal numbers below this have fewer than 11 digits.
_LEAST_SPREAD = 1e-312


def learn(name: str, pieces: Pieces, *, allow_missing: bool) -> Fit:
    table = next(iter(pieces()))
    if name not in ("nominal", *SCALES):
        # These learn only what the columns are, so that plain arrays can follow. Sets name their own items.
        return Fit() if table.sets else Fit(table.width, table.columns)
    if name == "nominal":
        require_width(table)
    table = as_table(table)
    if name == "nominal":
        return Fit(
            table.width, table.columns, levels=reduce(_united, map(levels_of, map(as_table, pieces())))
        )
    text = tuple(sorted(table.categories)) if name == "mixed" else ()

    def checked(piece: Dataset) -> Rows:
        require = require_sparse if piece.is_sparse else require_numbers
        return require(replace(piece, categories={}) if text else piece, allow_missing=allow_missing)

    first = checked(table)  # Mostly it is the only piece, and then no pass checks or converts it again.

    def rows() -> Iterator[Rows]:
        yield first
        yield from (checked(as_table(piece)) for piece in islice(pieces(), 1, None))

    n_rows, (low, high) = 0, np.full((2, table.width), np.nan)
    for part in rows():
        n_rows += part.shape[0]
        low, high = np.fmin(low, _extreme(np.fmin, part)), np.fmax(high, _extreme(np.fmax, part))
    with np.errstate(over="ignore"):
        span = high - low
    span[is_noise(high, low, getattr(table.values, "dtype", None)) & np.isfinite(span)] = 0
    if name == "mixed":
        unscaled = [*np.flatnonzero(np.isnan(span)), *text]
        span[unscaled] = low[unscaled] = 0
    for j in np.flatnonzero(~np.isfinite(span)).tolist():
        fault = "has no values" if np.isnan(span[j]) else "spans more than a float can hold"
        raise DataError(f"Column {table.column_name(j)!r} {fault}, so {name}(...) has no scale for it.")
    if name in ("ranged", "mixed"):
        numbers = {"centre": low, "spread": span}
    elif name == "max_scaled":
        numbers = {"centre": np.zeros_like(low), "spread": np.maximum(abs(low), abs(high))}
    else:
        numbers = _moments(rows, low, span)
    if name == "chisq_scaled":
        numbers = {"centre": np.zeros_like(low), "spread": _root_masses(table, low, numbers["centre"])}
    for j in np.flatnonzero((span > 0) & (numbers["spread"] < _LEAST_SPREAD)).tolist():
        raise DataError(
            f"Column {table.column_name(j)!r} varies by only {span[j]:.3g}, which a float holds with too few "
            f"digits for {name}(...) to scale it. Measure it in smaller units."
        )
    if name == "whitened":
        numbers["matrix"] = _whitening(table, pieces, n_rows, **numbers)
    return Fit(table.width, table.columns, numbers, text=text)


def _united(first: Levels, second: Levels) -> Levels:
    return tuple(tuple(sorted({*some, *more})) for some, more in zip(first, second, strict=True))


def _extreme(pick: np.ufunc, rows: Rows) -> Floats:
    if isinstance(rows, np.ndarray):
        return np.asarray(pick.reduce(rows))
    found = np.where(_zeros(rows), 0, np.nan)
    with np.errstate(invalid="ignore"):
        pick.at(found, rows.indices, rows.data)
    return found


def _zeros(rows: Sparse) -> NDArray[np.intp]:
    return rows.shape[0] - np.bincount(rows.indices, minlength=rows.shape[1])


def _moments(parts: Callable[[], Iterable[Rows]], low: Floats, span: Floats) -> dict[str, Floats]:
    """Taken within [0, 1], where nothing overflows and a constant column has a spread of exactly 0."""
    unit = np.where(span == 0, 1, span)

    def total(term: Term) -> Floats:
        return np.asarray(sum(subtotal(rows, term) for rows in parts()))

    def subtotal(rows: Rows, term: Term) -> Floats:
        if isinstance(rows, np.ndarray):
            blocks = (term((rows[block] - low) / unit, ...) for block in row_blocks(rows.shape))
            return np.asarray(sum(np.nansum(block, axis=0) for block in blocks))
        j, zeros = rows.indices, _zeros(rows)
        stored = np.nan_to_num(term((rows.data - low[j]) / unit[j], j))
        at_zero: Floats = term(np.where(zeros, -low, 0) / unit, ...)
        return np.bincount(j, stored, len(low)) + zeros * at_zero

    counts = total(lambda shares, _: shares == shares)
    mean = total(lambda shares, _: shares) / counts
    variance = total(lambda shares, j: np.square(shares - mean[j])) / np.maximum(counts - 1, 1)
    return {"centre": low + span * mean, "spread": span * np.sqrt(variance)}


def _root_masses(table: Dataset, low: Floats, means: Floats) -> Floats:
    """A column's mass is its share of the grand total."""
    for j in np.flatnonzero(low < 0).tolist():
        raise DataError(
            f"chisq_scaled(...) takes no negative values, and column {table.column_name(j)!r} has one."
        )
    if not means.any():
        raise DataError("Every value is 0, so chisq_scaled(...) has no scale.")
    roots = np.sqrt(means) / np.sqrt(means.max())
    return np.asarray(roots / np.linalg.norm(roots))


def _whitening(table: Dataset, pieces: Pieces, n_rows: int, centre: Floats, spread: Floats) -> Floats:
    """What takes z-scores to centred rows times the symmetric inverse root of the covariance."""
    for j in np.flatnonzero(spread == 0).tolist():
        raise _singular(f"column {table.column_name(j)!r} is constant")
    if n_rows <= table.width:
        raise DataError(
            f"The covariance is singular: whitened(...) needs more rows than columns, and has {n_rows:,} "
            f"rows for the {table.width:,} columns {_listed(table, list(range(table.width)))}."
        )
    # Working on the rows, and not on their covariance, loses half as many digits.
    triangle = np.empty((0, table.width))
    height = max(4 * table.width, min(8192, MOST_DENSE_CELLS // table.width))
    for piece in pieces():
        for start in range(0, len(piece), height):
            scores = (piece[start : start + height].to_dense() - centre) / spread
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, scores]), mode="r"))
    _, lengths, axes = np.linalg.svd(triangle / np.sqrt(n_rows - 1))
    noise = 4 * np.finfo(float).eps * abs(centre / spread).max()
    if (flat := lengths < max(_FLAT * lengths[0], noise)).any():
        involved = np.flatnonzero(abs(axes[flat]).max(axis=0) > 1e-3).tolist()
        raise _singular(f"the columns {_listed(table, involved)} depend on one another")
    # Any whitening is a rotation of the symmetric one. Rotating last keeps distances right, however
    # different the scales of the columns are.
    whitening = axes / lengths[:, None]
    left, _, right = np.linalg.svd(whitening * (spread.min() / spread))
    return np.ascontiguousarray((left @ right).T @ whitening)


def _listed(table: Dataset, columns: list[int]) -> str:
    more = f" and {len(columns) - 8} more" if len(columns) > 8 else ""
    return ", ".join(repr(table.column_name(j)) for j in columns[:8]) + more


def _singular(cause: str) -> DataError:
    return DataError(
        f"The covariance is singular, as {cause}. Leave a column out, or choose some with on(...)."
    )

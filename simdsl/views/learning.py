"""What each view of the data learns from reference rows."""

from dataclasses import replace

import numpy as np

from simdsl.data.checks import require_numbers
from simdsl.data.dataset import Dataset, row_blocks
from simdsl.errors import DataError
from simdsl.language.arrays import Fit
from simdsl.views.categories import levels_of
from simdsl.views.columns import Floats, dense
from simdsl.views.seeing import SCALES

# Below this ratio of its least to its greatest axis, a cloud of z-scores is flat. Data that was once held in
# float32 has errors of a tenth of that.
_FLAT = 1e-6


def learn(name: str, table: Dataset, *, allow_missing: bool) -> Fit:
    if name not in ("nominal", *SCALES):
        # These learn only what the columns are, so that plain arrays can follow. Sets name their own items.
        return Fit() if table.sets else Fit(table.width, table.columns)
    table = dense(table, name)
    if name == "nominal":
        return Fit(table.width, table.columns, levels=levels_of(table))
    text = tuple(sorted(table.categories)) if name == "mixed" else ()
    rows = require_numbers(replace(table, categories={}) if text else table, allow_missing=allow_missing)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    with np.errstate(over="ignore"):
        span = high - low
    if name == "mixed":
        low, span = np.nan_to_num(low), np.where(np.isnan(span), 0, span)
        low[list(text)] = span[list(text)] = 0
    for j in np.flatnonzero(~np.isfinite(span)).tolist():
        fault = "has no values" if np.isnan(span[j]) else "spans more than a float can hold"
        raise DataError(f"Column {table.column_name(j)!r} {fault}, so {name}(...) has no scale for it.")
    numbers = {"centre": low, "spread": span} if name in ("ranged", "mixed") else _moments(rows, low, span)
    if name == "whitened":
        numbers["matrix"] = _whitening(table, rows, **numbers)
    return Fit(table.width, table.columns, numbers, text=text)


def _moments(rows: Floats, low: Floats, span: Floats) -> dict[str, Floats]:
    """Taken within [0, 1], where nothing overflows and a constant column has a spread of exactly 0."""
    shares = (rows - low) / np.where(span == 0, 1, span)
    counts = np.count_nonzero(shares == shares, axis=0)
    mean = np.nansum(shares, axis=0) / counts
    shares -= mean
    variance = np.nansum(np.square(shares, out=shares), axis=0) / np.maximum(counts - 1, 1)
    return {"centre": low + span * mean, "spread": span * np.sqrt(variance)}


def _whitening(table: Dataset, rows: Floats, centre: Floats, spread: Floats) -> Floats:
    """What takes z-scores to centred rows times the symmetric inverse root of the covariance."""
    for j in np.flatnonzero(spread == 0).tolist():
        raise _singular(f"column {table.column_name(j)!r} is constant")
    if len(rows) <= table.width:
        raise DataError(
            f"The covariance is singular: whitened(...) needs more rows than columns, and has {len(rows):,} "
            f"rows for the {table.width:,} columns {_listed(table, list(range(table.width)))}."
        )
    # Working on the rows, and not on their covariance, loses half as many digits.
    triangle = np.empty((0, table.width))
    for block in row_blocks((len(rows), min(table.width, 16))):
        scores = (rows[block] - centre) / spread
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, scores]), mode="r"))
    _, lengths, axes = np.linalg.svd(triangle / np.sqrt(len(rows) - 1))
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

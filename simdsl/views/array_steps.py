"""The steps of views on plain arrays. Generated source copies those that it uses, with what they name.

So they may use only NumPy. Each takes and returns x, y and the columns' weights.
"""

from typing import Any

import numpy as np

from simdsl.data.checks import ROUNDING, is_rounded_one
from simdsl.views.scales import NINE_DIGITS, is_noise


def expect_width(x: Any, y: Any, w: Any, width: int) -> Any:
    if len(w) != width:
        raise ValueError(f"Expected {width} columns, not {len(w)}.")
    return x, y, w


def take_columns(x: Any, y: Any, w: Any, columns: list[int]) -> Any:
    return x[..., columns], y[..., columns], w[columns]


def weigh(x: Any, y: Any, w: Any, weights: Any) -> Any:
    return x, y, w * weights


def drop_unweighted(x: Any, y: Any, w: Any) -> Any:
    return x[..., w > 0], y[..., w > 0], w[w > 0]


def as_numbers(x: Any, y: Any, w: Any, missing: bool, low: float = -np.inf, high: float = np.inf) -> Any:
    if any(isinstance(cell, str) for v in (x, y) if v.dtype == object for cell in v.flat):
        raise ValueError("Expected numbers, but found text.")
    x, y = (np.asarray(v, dtype=np.float64) for v in (x, y))
    if not all(np.all((np.isfinite(v) & (v >= low) & (v <= high)) | (np.isnan(v) & missing)) for v in (x, y)):
        raise ValueError(f"Expected finite numbers from {low} to {high}.")
    return x, y, w


def expect_domain(x: Any, y: Any, w: Any, domain: str, message: str) -> Any:
    for v in (x, y):
        fails = (v < 0) | (v > (1 if domain == "binary" else np.inf))
        if domain in ("binary", "counts"):
            fails |= v > np.floor(v)
        for place in np.argwhere(fails)[:1].tolist():
            raise ValueError(f"{message}, but found {v[tuple(place)]:g} at {place}.")
    return x, y, w


def expect_unit_totals(x: Any, y: Any, w: Any, message: str) -> Any:
    for v in (x, y):
        totals = np.atleast_1d(np.sum(v * w, axis=-1))
        for place in np.argwhere(~(abs(totals - 1) <= ROUNDING)).tolist():
            if not is_rounded_one(total := totals[tuple(place)], np.atleast_2d(v)[tuple(place)], len(w)):
                raise ValueError(f"{message}, but row {place} sums to {total:g}. Divide by that.")
    return x, y, w


def presence(x: Any, y: Any, w: Any) -> Any:
    return np.heaviside(x, 0), np.heaviside(y, 0), w


def proportions(x: Any, y: Any, w: Any) -> Any:
    with np.errstate(over="ignore", under="raise"):
        totals = [np.sum(v * w, axis=-1, keepdims=True) for v in (x, y)]
        if not all(np.all((total > 0) & (total < np.inf)) for total in totals):
            raise ValueError("A row has proportions only if its total is finite and above 0.")
        return x / totals[0], y / totals[1], w


def snap_to_constants(x: Any, y: Any, w: Any, columns: list[int], constants: Any) -> Any:
    dtype = np.float32 if np.float32 in (x.dtype, y.dtype) else np.float64
    x, y = x.astype(object), y.astype(object)
    for v in (x, y):
        cells = v[..., columns]
        floats = np.reshape([cell if isinstance(cell, float) else np.nan for cell in cells.flat], cells.shape)
        v[..., columns] = np.where(is_noise(floats, constants, dtype), constants, cells)
    return x, y, w


def scale(x: Any, y: Any, w: Any, centre: Any, spread: Any) -> Any:
    with np.errstate(all="ignore", under="raise"):
        return *(np.where(v == centre, 0, (v - centre) / spread) for v in (x, y)), w


def multiply(x: Any, y: Any, w: Any, matrix: Any) -> Any:
    products = [np.einsum("...j,kj->...k", v, matrix) for v in (x, y)]
    for v, product in zip((x, y), products, strict=True):
        if np.any(v.any(axis=-1) & (abs(product).max(axis=-1) < NINE_DIGITS)):
            raise ArithmeticError("The matrix makes a row too small for a float to hold.")
    return *products, w


def encode(x: Any, y: Any, w: Any, columns: Any) -> Any:
    codes = {None: np.nan}
    x, y = x.astype(object), y.astype(object)
    for v in (x, y):
        cells = v[..., columns]
        coded = [codes.setdefault(cell, len(codes)) if cell == cell else cell for cell in cells.flat]
        v[..., columns] = np.reshape(coded, cells.shape)
    return x, y, w


def one_hot(x: Any, y: Any, w: Any, known: Any, open_ended: bool) -> Any:
    owners, levels = [], []
    for j, values in enumerate(known or [()] * len(w)):
        cells = (cell for v in (x, y) for cell in v[..., j].ravel().tolist())
        found = dict.fromkeys([*values, *(cell for cell in cells if cell == cell and cell is not None)])
        if len(found) > len(values) and not open_ended:
            raise ValueError(f"Column {j} holds {list(found)[-1]!r}, which the fitted data does not have.")
        owners += [j] * (len(found) or 1)
        levels += list(found) or [""]
    wanted, none = np.array(levels, dtype=object), np.array(None)
    x, y = (v[..., owners].astype(object) for v in (x, y))
    return *(np.where((v != v) | (v == none), np.nan, v == wanted) for v in (x, y)), w[owners]


def transform(x: Any, y: Any, w: Any, first: Any, second: Any, is_of_pair: bool, text: str) -> Any:
    x, y = (np.where(w > 0, v, np.nan) for v in (x, y))
    if is_of_pair:
        x, y = (np.where(np.isnan(x) | np.isnan(y), np.nan, v) for v in (x, y))
    found = (first(x, w, y), second(x, w, y)) if is_of_pair else (first(x, w), second(y, w))
    images = [np.where(np.isnan(v), np.nan, image) for v, image in zip((x, y), found, strict=True)]
    fails = [~(np.isfinite(image) | np.isnan(v)) for v, image in zip((x, y), images, strict=True)]
    for place in (place for found in fails for place in np.argwhere(found)[:1].tolist()):
        error: Any = ArithmeticError(f"{text} has no finite value at {place}.")
        error.pairs = fails[0].any(axis=-1) | fails[1].any(axis=-1)
        raise error
    return *(np.where(w > 0, image, 0) for image in images), w


def where_transformed(function: Any, x: Any, y: Any) -> Any:
    try:
        return function(x, y)
    except ArithmeticError as error:
        if not hasattr(error, "pairs"):
            raise
        kept = ~np.asarray(error.pairs)
    values = np.full(kept.shape, np.nan)
    if kept.any():
        values[kept] = where_transformed(function, *(v[kept] for v in np.broadcast_arrays(x, y)))
    return values

"""Views taken literally, one pair at a time: each changes two vectors, and the oracle scores what is left."""

from fractions import Fraction

import numpy as np
from scipy.linalg import sqrtm

import simdsl as sd
from tests import oracle

ENGINES = ("numpy", "native")


def literal(views, formula, reference, x, y, weights):
    """`views` from the outside in. Weights must be whole numbers: a column is repeated that many times."""
    table = np.vstack([x, y, reference]).astype(float)
    repeats, counts = np.ones(table.shape[1], int), None
    for view in views:
        fitted = table[2:]
        if view == "presence":
            table = np.where(np.isnan(table), np.nan, table > 0)
        elif view == "standardized":
            table = (table - np.nanmean(fitted, axis=0)) / np.nanstd(fitted, axis=0, ddof=1)
        elif view == "ranged":
            low, high = np.nanmin(fitted, axis=0), np.nanmax(fitted, axis=0)
            table = (table - low) / (high - low)
        elif view == "whitened":
            table = (table - fitted.mean(axis=0)) @ np.linalg.inv(sqrtm(np.cov(fitted.T)))
        elif view == "nominal":
            cells = [(j, v) for j, column in enumerate(fitted.T) for v in set(column[column == column])]
            owners, levels = map(list, zip(*cells, strict=True))
            repeats = repeats[owners]
            table = np.where(np.isnan(table[:, owners]), np.nan, table[:, owners] == levels)
        elif view == "on":
            table, repeats = table[:, [3, 0, 2]], repeats[[3, 0, 2]]
        elif view == "weighted":
            repeats = repeats * weights[: len(repeats)]
        elif view == "skip_missing":
            table[:2, np.isnan(table[:2]).any(axis=0)] = np.nan
        elif view in ("swap", "itself"):
            table[:2] = table[[1, 0] if view == "swap" else [0, 0]]
        else:
            counts = view
    u, v = np.repeat(table[:2], repeats, axis=1)
    u, v = u[u == u], v[v == v]
    tree = sd.measure(formula).tree
    if not len(u):
        return np.nan
    if counts is None:
        return oracle.on_vectors(tree, u, v)
    u, v = (np.array([Fraction(value) for value in vector]) for vector in (u, v))
    a, in_x, in_y = (sum(np.minimum(u, v)), sum(u), sum(v)) if counts == "fuzzy" else (u @ v, u @ u, v @ v)
    # The oracle takes whole counts, so the formula must be one that ignores their scale.
    return oracle.on_counts(tree, *(2**60 * k for k in (a, in_x - a, in_y - a, len(u) - in_x - in_y + a)))


def written(views, formula):
    for view in reversed(views):
        extra = {"on": ", 3, 0, 2", "weighted": ", w"}.get(view, "")
        formula = f"{view}({formula}{extra})"
    return formula


def from_source(measure):
    module = {}
    exec(measure.source(), module)
    return module["measure"]


def every_way(measure, X, Y=None):
    """The matrix from each engine, pair by pair, from `to_numpy` and from the generated module."""
    Y = X if Y is None else Y
    rows, columns = np.asarray(X)[:, None], np.asarray(Y)[None]
    results = {engine: np.asarray(measure.pairwise(X, Y, engine=engine)) for engine in ENGINES}
    results["call"] = np.array([[measure(x, y) for y in columns[0]] for x in rows[:, 0]])
    results["to_numpy"] = measure.to_numpy()(rows, columns)
    results["source"] = from_source(measure)(rows, columns)
    return results


def assert_every_way(measure, X, expected, Y=None):
    for way, values in every_way(measure, X, Y).items():
        np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-11, err_msg=f"{measure} by {way}")

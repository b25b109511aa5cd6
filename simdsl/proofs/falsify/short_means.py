"""Means over tables in floats, for the rows of a sample whose sums are short."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simdsl.checker.setting import Setting
from simdsl.ir.symbols import A, B, C, D, N
from simdsl.ir.tree import Node, parameter, parameters_of

_MOST_TABLES = 16


def short_mean(mean: Node, args: list[Any], evaluate: Callable[[Node, Mapping[Node, Any]], Any]) -> Any:
    """NaN for the other rows. `args` are columns: the totals, and then the parameters."""
    formula, columns = mean.args[0].value.tree, np.hstack(np.broadcast_arrays(*args))
    low = np.maximum(columns[:, 0] + columns[:, 1] - columns[:, 2], 0)
    tables = columns[:, :2].min(axis=1) - low + 1
    is_short = (tables >= 1) & (tables <= _MOST_TABLES) & (columns[:, :3] % 1 == 0).all(axis=1)
    result = np.full((len(columns), 1), np.nan)
    if not is_short.any():
        return result
    distinct, places = np.unique(columns[is_short], axis=0, return_inverse=True)
    in_x, in_y, n, *values = distinct.T[:, :, None]
    a = np.maximum(in_x + in_y - n, 0) + np.arange(tables[is_short].max())
    is_possible = a <= np.minimum(in_x, in_y)
    b, c, d = in_x - a, in_y - a, n - in_x - (in_y - a)
    ratios = np.where(is_possible, (b + 1) * (c + 1) / (a * d), 0)
    ratios[:, 0] = 1
    known = {A: a, B: b, C: c, D: d, N: n} | dict(
        zip(map(parameter, parameters_of(formula)), values, strict=True)
    )
    flat = {node: np.broadcast_to(u, a.shape)[is_possible] for node, u in known.items()}
    weights, terms = ratios.cumprod(axis=1), np.zeros(a.shape)
    terms[is_possible] = evaluate(Setting().resolved_in_part(formula), flat)
    result[is_short, 0] = (np.vecdot(weights, terms) / weights.sum(axis=1))[places.ravel()]
    return result

"""Means over tables in floats, for the rows of a sample whose sums are short."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simdsl.backends.array_code.mean_sums import can_sum, summed_outward
from simdsl.ir.symbols import A, B, C, D, N
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.proofs.common.setting import Setting

_MOST_TABLES = 16


def short_mean(mean: Node, args: list[Any], evaluate: Callable[[Node, Mapping[Node, Any]], Any]) -> Any:
    """NaN for the other rows. `args` are columns: the totals, and then the parameters."""
    formula, columns = mean.args[0].value.tree, np.hstack(np.broadcast_arrays(*args))
    names = A, B, C, D, *map(parameter, parameters_of(formula))
    resolved, (in_x, in_y, n) = Setting().resolved_in_part(formula), columns.T[:3]

    def term(*given: Any) -> Any:
        known = dict(zip(names, map(np.ravel, np.broadcast_arrays(*given)), strict=True))
        return evaluate(resolved, known | {N: np.ravel(sum(given[:4]))}).reshape(given[0].shape)

    is_short = can_sum(np.inf, in_x, in_y, n) & (np.min([in_x, in_y, n - in_x, n - in_y], 0) < _MOST_TABLES)
    result = np.full((len(columns), 1), np.nan)
    if is_short.any():
        distinct, places = np.unique(columns[is_short], axis=0, return_inverse=True)
        result[is_short, 0] = summed_outward(term, np.inf, *distinct.T)[places.ravel()]
    return result

"""The arithmetic of NumPy's float64 arrays."""

from functools import reduce
from typing import Any

import numpy as np

from simdsl.ir.constants import to_float
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import MANY, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.tree import Node


class FloatArrays(Arithmetic[Any]):
    """Each operation as the tables name it, with the entries of a vector along the last axis.

    Give it the arrays of the variables and parameters.
    """

    def __call__(self, root: Node) -> Any:
        with np.errstate(all="ignore"):
            return super().__call__(root)

    def apply(self, node: Node, args: list[Any]) -> Any:
        op = node.op
        if isinstance(op, Function):
            return op.on_arrays(*args)
        if not args:
            return np.float64(to_float(node.value) if op is Op.NUMBER else by_meaning(op, []))
        if op in SCANS:
            return SCAN_FUNCTIONS[op](*args)
        function = getattr(np, op.numpy)
        if op in REDUCTIONS:
            return function(*args, axis=-1, keepdims=True)
        result = reduce(function, args) if op.arity == MANY else function(*args)
        return 1.0 * (result != 0) if op in TRUTHS else result


# Generated source copies the next two functions, so they may use only NumPy.


def mean_ranks(u: Any, weights: Any = None) -> Any:
    """Along the last axis. An entry counts as often as its weight says, and one NaN spoils its row."""
    u, weights = (u, None) if weights is None else np.broadcast_arrays(u, weights)
    rows, n = np.reshape(u, (-1, u.shape[-1])), u.shape[-1]
    order = np.argsort(rows, axis=-1) + n * np.arange(len(rows))[:, None]
    ordered = rows.take(order)
    times = np.ones(n) if weights is None else weights.take(order)
    through = np.cumsum(times, axis=-1)
    is_first = np.ones(rows.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_first[:, 1:])
    if is_first.all():
        means = through - (times - 1) / 2
    else:
        bounds = np.flatnonzero(np.append(is_first, True))
        before, through = (np.broadcast_to(v, rows.shape).ravel() for v in (through - times, through))
        shared = (before[bounds[:-1]] + through[bounds[1:] - 1] + 1) / 2
        means = np.repeat(shared, np.diff(bounds)).reshape(rows.shape)
    ranks = np.empty(rows.shape)
    ranks.ravel()[order] = means
    ranks[np.isnan(ordered[:, -1])] = np.nan
    return ranks.reshape(u.shape)


def running_sums(u: Any) -> Any:
    """Along the last axis. A row has none unless all are finite."""
    sums = np.cumsum(u, axis=-1)
    sums[~np.isfinite(sums[..., -1])] = np.nan
    return sums


SCAN_FUNCTIONS: dict[object, Any] = {Op.RANK: mean_ranks, Op.CUMSUM: running_sums}

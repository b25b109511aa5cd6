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
    rows, n = np.ascontiguousarray(u, np.float64).reshape(-1, u.shape[-1]), u.shape[-1]
    starts, low_bits = n * np.arange(len(rows))[:, None], 2 ** n.bit_length() - 1
    # Sorting values that carry their positions in their last bits is thrice as fast as argsort.
    keys = np.sort((rows.view(np.int64) & ~low_bits | np.arange(n)).view(np.float64), axis=-1)
    order = (keys.view(np.int64) & low_bits) + starts
    ordered = rows.take(order, mode="clip")
    if not (np.isfinite(keys).all() and (ordered[:, 1:] >= ordered[:, :-1]).all()):
        order = np.argsort(rows, axis=-1) + starts
        ordered = rows.take(order)
    is_first = np.ones(rows.size + 1, bool)
    np.not_equal(ordered.ravel()[1:], ordered.ravel()[:-1], out=is_first[1:-1])
    is_first[::n] = True
    means = np.arange(1.0, n + 1)
    if weights is not None or not is_first.all():
        bounds = np.flatnonzero(is_first)
        first, sizes = bounds[:-1], np.diff(bounds)
        if weights is None:
            before, tied = first - first // n * n, sizes
        else:
            times = weights.take(order)
            before, tied = (times.cumsum(axis=-1) - times).take(first), np.add.reduceat(times.ravel(), first)
        means = np.repeat(before + (tied + 1) / 2, sizes).reshape(rows.shape)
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

"""How far two rankings of the same rows agree."""

import numpy as np

from simdsl.backends.llvm.rank_agreement import agreement_kernel
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.kernel_cache import kernel


def degrees(order: Indices, first: Indices, second: Indices) -> Floats:
    """The degree of equivalence for each query.

    Each array has a line for each query. `first` and `second` number the distinct scores from 0 up, and
    `order` sorts `first`.
    """
    n_queries, m = order.shape
    balance = np.empty(n_queries, np.int64)
    lines = (np.ascontiguousarray(array, np.int64) for array in (order, first, second))
    room = np.empty(2 * m + 2, np.int64)
    kernel(agreement_kernel)(*lines, second.max(axis=1) + 1, room, balance, n_queries, m)
    # An inverted pair costs 1, and one that just one ranking ties costs 1/2.
    return np.asarray(0.5 + balance / (m * (m - 1)))

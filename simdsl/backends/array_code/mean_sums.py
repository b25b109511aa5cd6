"""The mean of a term over the tables with given row totals. Generated source copies these functions.

The weights are found by ratios outward from the likeliest table. They only fall from there, so a bound on
the terms tells when the rest cannot matter.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

MOST_TABLES, MOST_LENGTH, MOST_WHOLE = 1e7, 1e12, 2.0**53
NEGLIGIBLE, LEAST_WEIGHT = 2.0**-50, 2.0**-1000
NOISE = 2.0**-44
"""A sum that cancels to this share of its terms is only rounding, and counts as 0."""
TABLE_SIDE = 4096
TERMS_AT_ONCE = 2**16

Term = Callable[..., Any]


def looked_up_mean(term: Term, bound: float, kept: dict[float, Any], in_x: Any, in_y: Any, n: Any) -> Any:
    """Each two totals are summed once. `kept` holds the sums for the latest n."""
    in_x, in_y, n = np.broadcast_arrays(in_x, in_y, n)
    is_listed = can_sum(bound, in_x, in_y, n) & (np.maximum(in_x, in_y) < TABLE_SIDE)
    if n.size < TABLE_SIDE or not (is_listed.all() and n.min() == n.max()):
        return hypergeometric_mean(term, bound, in_x, in_y, n)
    length = float(n.max())
    side = int(min(length + 1, TABLE_SIDE))
    if (found := kept.get(length)) is None:
        kept.clear()
        found = kept[length] = np.zeros(side**2), np.zeros(side**2, bool)
    (means, is_known), cells = found, (in_x * side + in_y).astype(np.intp)
    if len(new := np.unique(cells[~is_known[cells]])):
        means[new] = hypergeometric_mean(term, bound, new // side, new % side, length)
        is_known[new] = True
    return means[cells]


def can_sum(bound: float, in_x: Any, in_y: Any, n: Any) -> Any:
    """Whether the totals are those of whole counts, and within the limits."""
    tables = np.minimum(in_x, in_y) - np.maximum(in_x + in_y - n, 0) + 1
    is_whole = (np.floor(in_x) == in_x) & (np.floor(in_y) == in_y) & (np.floor(n) == n) & (n < MOST_WHOLE)
    return is_whole & (tables >= 1) & ((tables <= MOST_TABLES) | ((n <= MOST_LENGTH) & (bound < np.inf)))


def hypergeometric_mean(term: Term, bound: float, in_x: Any, in_y: Any, n: Any) -> Any:
    """NaN where it cannot sum."""
    totals = np.stack(np.broadcast_arrays(in_x, in_y, n), axis=-1).astype(np.float64)
    distinct, places = np.unique(totals.reshape(-1, 3), axis=0, return_inverse=True)
    means, possible = np.full(len(distinct), np.nan), can_sum(bound, *distinct.T)
    means[possible] = summed_outward(term, bound, *distinct[possible].T)
    return means[places].reshape(totals.shape[:-1])


def summed_outward(term: Term, bound: float, in_x: Any, in_y: Any, n: Any, *others: Any) -> Any:
    """`term` takes the four counts, and then the `others` that go with their totals."""
    low, high = np.maximum(in_x + in_y - n, 0), np.minimum(in_x, in_y)
    mode = np.clip(np.floor((in_x + 1) * (in_y + 1) / (n + 2)), low, high)
    a = np.stack((mode, low, high))
    values = term(a, in_x - a, in_y - a, n - in_x - (in_y - a), *others) + np.zeros(a.shape)
    # An infinite or undefined term decides the mean, whatever its weight.
    decisive = np.where(np.isfinite(values), 0, values).sum(axis=0)
    total, size, mass = values[0].copy(), np.abs(values[0]), np.ones(len(n))
    for step, end in ((1, high), (-1, low)):
        live, weight, done, width = np.flatnonzero(mode != end), np.ones(len(n)), 0, 16
        while len(live):
            for cells in np.array_split(live, -(-len(live) * width // TERMS_AT_ONCE)):
                r, s, length, first, last = (u[cells, None] for u in (in_x, in_y, n, mode, end))
                a = first + step * np.arange(done + 1, done + width + 1)
                is_possible = step * (last - a) >= 0
                a = np.where(is_possible, a, last)
                b, c, d = r - a, s - a, length - r - (s - a)
                ratios = (b + 1) * (c + 1) / (a * d) if step > 0 else (a + 1) * (d + 1) / (b * c)
                weights = weight[cells, None] * np.cumprod(np.where(is_possible, ratios, 0), axis=1)
                weights[weights < LEAST_WEIGHT] = 0
                values = term(a, b, c, d, *(u[cells, None] for u in others)) + np.zeros(a.shape)
                decisive[cells] += np.where(np.isfinite(values), 0, values).sum(axis=1)
                total[cells] += (weights * values).sum(axis=1)
                size[cells] += np.abs(weights * values).sum(axis=1)
                mass[cells] += weights.sum(axis=1)
                weight[cells] = weights[:, -1]
            done, width = done + width, min(max(16, done // 4), TERMS_AT_ONCE)
            left = np.abs(end - mode)[live] - done
            is_settled = (weight[live] * left * bound <= NEGLIGIBLE * size[live]) | np.isnan(decisive[live])
            is_settled |= (decisive[live] != 0) & (bound < np.inf)
            live = live[(left > 0) & ~is_settled]
    return np.where(decisive != 0, decisive, np.where(np.abs(total) < NOISE * size, 0, total / mass))

"""The means that float64 left as NaN: the counts have no sum, or its terms need wide floats."""

from collections.abc import Callable

import numpy as np

from simdsl.backends.array_code.mean_sums import MOST_LENGTH, MOST_TABLES, NOISE, can_sum, summed_outward
from simdsl.errors import DataError
from simdsl.ir.means import summand
from simdsl.ir.tree import Node
from simdsl.lower.mean_terms import terms_of
from simdsl.runtime.array_types import Floats, spans
from simdsl.runtime.wide_float import Wide

OnTables = Callable[[Node, Floats, Floats, Floats, Floats], Wide]
"""A count program's values, with a row for each table."""

_AT_ONCE = 2**16
_FAINT = 2.0**-400
"""A smaller mean may come from tables whose weights underflow."""


def wide_mean(mean: Node, totals: list[Wide], evaluate: OnTables) -> Wide:
    terms, given = terms_of(mean), np.hstack(np.broadcast_arrays(*(total.floats() for total in totals)))
    distinct, places = np.unique(given, axis=0, return_inverse=True)
    has_table = np.isfinite(distinct).all(axis=1)
    for refused in distinct[has_table & ~can_sum(terms.bound, *distinct.T)]:
        raise _refusal(mean, terms.bound, *refused)

    def term(*table: Floats) -> Floats:
        return evaluate(terms.program, *table).floats().reshape(table[0].shape)

    mantissa, exponent = np.where(has_table, 0, np.nan), np.zeros(len(distinct), np.int64)
    if terms.bound < np.inf and has_table.any():
        mantissa[has_table] = summed_outward(term, terms.bound, *distinct[has_table].T)
    for cell in np.flatnonzero((np.abs(mantissa) < _FAINT) & can_sum(np.inf, *distinct.T)):
        mantissa[cell], exponent[cell] = _by_logarithms(terms.program, evaluate, *distinct[cell])
    return Wide(mantissa[places.reshape(-1, 1)], exponent[places.reshape(-1, 1)])


def _by_logarithms(
    program: Node, evaluate: OnTables, in_x: float, in_y: float, n: float
) -> tuple[float, int]:
    """Over all the tables, with weights that cannot underflow."""
    a = np.arange(max(in_x + in_y - n, 0), min(in_x, in_y) + 1)
    b, c, d = in_x - a, in_y - a, n - in_x - (in_y - a)
    steps = np.log2(b[:-1] * c[:-1] / (a[1:] * d[1:]))
    mode = np.count_nonzero(steps > 0)
    weights = np.concatenate((-steps[:mode][::-1].cumsum()[::-1], [0], steps[mode:].cumsum()))
    mantissas, sizes = np.empty(len(a)), np.empty(len(a))
    for part in spans(0, len(a), _AT_ONCE):
        mantissa, exponent = evaluate(program, a[part], b[part], c[part], d[part]).normal()
        if np.isnan(mantissa).any():
            return np.nan, 0
        mantissas[part], sizes[part] = mantissa[:, 0], np.clip(exponent[:, 0], -(2**60), 2**60)
    if np.isinf(mantissas).any() or not mantissas.any():
        return mantissas[np.isinf(mantissas)].sum(), 0
    mantissas, sizes = mantissas[mantissas != 0], (sizes + weights)[mantissas != 0]
    top = int(sizes.max())
    shares = mantissas * np.exp2(sizes - top) / np.exp2(weights).sum()
    return shares.sum() if abs(shares.sum()) >= NOISE * np.abs(shares).sum() else 0, top


def _refusal(mean: Node, bound: float, in_x: float, in_y: float, n: float) -> DataError:
    name = (
        f"expected({summand(mean)}) has no closed form, so it is a sum over the tables with the same totals"
    )
    found = f"the row totals {in_x:.15g} and {in_y:.15g}, with n = {n:.15g}"
    if in_x % 1 or in_y % 1 or n % 1 or not 0 <= min(in_x, in_y) <= max(in_x, in_y) <= n:
        return DataError(f"{name}. No table of whole counts has {found}.")
    limit = f"{MOST_TABLES:,.0f} tables" + (
        f", or n = {MOST_LENGTH:.0e}" if bound < np.inf else ", as no bound on the formula is known"
    )
    return DataError(f"{name}. It is too long for {found}: the limit is {limit}.")

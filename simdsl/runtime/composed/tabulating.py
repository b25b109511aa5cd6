"""Short rows have few different images under a transform such as rank: 24, for 4 entries without ties.

Many pairs are then identical, which kernels treat as rare. So each different pair is scored once.
"""

import numpy as np

from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.task import Scorer

_MOST_IMAGES, _WIDEST, _FEWEST_PAIRS = 160, 8, 2**19
# Their ratios are irrational, so different rows seldom share a checksum.
_SALTS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19])


def tabulated(scorer: Scorer, x: object, y: object, n_pairs: int) -> Scorer:
    """The scorer of these tables, or one that looks its values up if that pays."""
    if n_pairs < _FEWEST_PAIRS or not ((rows := _distinct(x)) and (columns := _distinct(y))):
        return scorer
    return _TableScorer(scorer, rows, columns)


def _distinct(rows: object) -> tuple[Indices, Indices] | None:
    """One position for each different row, and which of those each row is. None unless they are few."""
    if not isinstance(rows, np.ndarray) or rows.shape[1] > _WIDEST:
        return None
    with np.errstate(all="ignore"):
        checksums = np.einsum("ij,j->i", rows, _SALTS[: rows.shape[1]])
    if len(np.unique(checksums[: 2 * _MOST_IMAGES])) > _MOST_IMAGES:
        return None
    _, firsts, kinds = np.unique(checksums, return_index=True, return_inverse=True)
    is_few = len(firsts) <= min(_MOST_IMAGES, len(rows) // 4)
    return (firsts, kinds) if is_few and np.array_equal(rows[firsts][kinds], rows) else None


class _TableScorer(Scorer):
    pair_cost, likes_long_rows = 1, True

    def __init__(self, scorer: Scorer, x: tuple[Indices, Indices], y: tuple[Indices, Indices]) -> None:
        (i, self._x), (j, self._y), self.shape = x, y, scorer.shape
        self._table = scorer.pairs(i.repeat(len(j)), np.tile(j, len(i))).reshape(len(i), len(j))
        self._has_nan = bool(np.isnan(self._table).any())

    def pairs(self, i: Indices, j: Indices) -> Floats:
        return np.asarray(self._table[self._x[i], self._y[j]])

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        out[...] = self._table.take(self._y[columns], axis=1)[self._x[rows]]
        return self._has_nan

"""A matrix of any size, shrunk to the size of a picture as its rows arrive."""

from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

import numpy as np

from simdsl.errors import DataError
from simdsl.runtime.array_types import Floats

_MOST_CELLS = 600


class Blocks(NamedTuple):
    means: Floats
    """Of each block's finite values. A block without any is infinite or NaN, as its values are."""
    shape: tuple[int, int]
    """The whole matrix's."""
    steps: tuple[int, int]
    """The rows and the columns in a block."""


def block_means(bands: Iterable[Floats], shape: tuple[int, ...]) -> Blocks:
    height, width = shape
    if not height * width:
        raise DataError("There is nothing to draw: the matrix is empty.")
    down, across = ceil(height / _MOST_CELLS), ceil(width / _MOST_CELLS)
    starts = np.arange(0, width, across)
    sums, counts, others = np.zeros((3, ceil(height / down), len(starts)))
    row = 0
    with np.errstate(all="ignore"):
        for band in bands:
            for part in np.split(band, range(down - row % down, len(band), down)):
                totals = part.sum(axis=0)
                kept, rest = np.full(width, len(part)), np.zeros(width)
                # Only the few columns whose sum is not finite need a second look.
                odd = np.flatnonzero(~np.isfinite(totals))
                is_finite = np.isfinite(part[:, odd])
                rest[odd] = totals[odd]
                totals[odd], kept[odd] = part[:, odd].sum(axis=0, where=is_finite), is_finite.sum(axis=0)
                for table, line in ((sums, totals), (counts, kept), (others, rest)):
                    table[row // down] += np.add.reduceat(line, starts)
                row += len(part)
        return Blocks(np.where(counts > 0, sums / counts, others), (height, width), (down, across))

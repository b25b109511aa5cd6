"""Types and small functions on arrays that the whole package uses."""

from collections.abc import Iterator
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simdsl.data.bits import Bits

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Integers = NDArray[np.int64]
Side = Literal["x", "y"]

CELLS_IN_CACHE = 2**15
"""So few floats, with the temporaries of array code on them, stay in the cache."""
_BYTES_AT_ONCE = 2**20


def spans(start: int, stop: int, size: int) -> Iterator[slice]:
    """Cut a range at the multiples of `size`, so that ranges that overlap share their pieces."""
    for edge in range(start - start % size, stop, size) if start < stop else ():
        yield slice(max(start, edge), min(stop, edge + size))


def length(span: slice) -> int:
    return int(span.stop - span.start)


def shifted(span: slice, offset: int) -> slice:
    return slice(span.start + offset, span.stop + offset)


def within(positions: Indices, span: slice) -> tuple[slice, Indices]:
    """Which of some rising positions lie in a span, and their places in it."""
    part = slice(*positions.searchsorted([span.start, span.stop]).tolist())
    return part, positions[part] - span.start


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """An empty array that starts on a cache line."""
    room = np.empty(prod(shape) * np.dtype(dtype).itemsize + 63, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % 64)


def count_tables(x: Bits, x_indices: Indices, y: Bits, y_indices: Indices) -> Floats:
    """A row of a, b, c and d for each pair."""
    tables = np.empty((len(x_indices), 4))
    for part in spans(0, len(tables), max(1, _BYTES_AT_ONCE // max(1, x.packed.shape[1]))):
        u, v = x.packed[x_indices[part]], y.packed[y_indices[part]]
        if u.shape[1] % 8 == 0:
            u, v = u.view(np.uint64), v.view(np.uint64)
        a, in_x, in_y = (np.bitwise_count(bits).sum(axis=1, dtype=np.int64) for bits in (u & v, u, v))
        tables[part] = np.column_stack((a, in_x - a, in_y - a, x.n_bits - in_x - in_y + a))
    return tables

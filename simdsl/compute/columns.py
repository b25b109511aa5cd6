"""Bits by column, in the layout that native/bit_columns.py describes."""

import numpy as np
from numpy.typing import NDArray

from simdsl.compute.arrays import spans
from simdsl.compute.kernels import kernel
from simdsl.data.bits import Bits
from simdsl.native.bit_columns import BLOCK_ROWS, COLUMN_BYTES, COLUMN_WORDS, ROUND, list_kernel

Integers = NDArray[np.int64]
Words = NDArray[np.uint64]

MAX_BITS = 2**24
"""Longer rows are not counted by column, as one block of them would pass a gigabyte."""

_BYTES_AT_ONCE = 2**18


def as_words(packed: NDArray[np.uint8]) -> Words:
    if spare := -packed.shape[1] % 8:
        packed = np.concatenate((packed, np.zeros((len(packed), spare), np.uint8)), axis=1)
    return packed.view("<u8")


def row_totals(packed: NDArray[np.uint8]) -> Integers:
    totals = np.empty(len(packed), np.int64)
    for part in spans(0, len(packed), max(1, _BYTES_AT_ONCE // packed.shape[1])):
        np.bitwise_count(as_words(packed[part])).sum(axis=1, dtype=np.int64, out=totals[part])
    return totals


def to_blocks(bits: Bits, order: Integers) -> NDArray[np.uint8]:
    """These rows, as an array of shape (blocks, n_bits + 1, 64) that starts on a cache line."""
    shape = (-(-len(order) // BLOCK_ROWS), bits.n_bits + 1, COLUMN_BYTES)
    room = np.empty(shape[0] * shape[1] * COLUMN_BYTES + 63, np.uint8)
    blocks = room[-room.ctypes.data % 64 :][: len(room) - 63].reshape(shape)
    for part in spans(0, len(blocks), max(1, _BYTES_AT_ONCE // (shape[1] * COLUMN_BYTES))):
        rows = as_words(bits.packed[order[part.start * BLOCK_ROWS : part.stop * BLOCK_ROWS]])
        count = part.stop - part.start
        exists = np.arange(count * BLOCK_ROWS) < len(rows)
        rows = rows if exists[-1] else np.pad(rows, ((0, len(exists) - len(rows)), (0, 0)))
        squares = np.ascontiguousarray(rows.reshape(count, COLUMN_WORDS, 64, -1).transpose(2, 0, 3, 1))
        _transpose(squares)
        columns = squares.transpose(1, 2, 0, 3).reshape(count, -1, COLUMN_WORDS)
        blocks[part, :-1].view("<u8")[...] = columns[:, : bits.n_bits]
        blocks[part, -1] = np.packbits(exists, bitorder="little").reshape(count, -1)
    return blocks


def _transpose(squares: Words) -> None:
    """Exchange bit j of squares[i] with bit i of squares[j], by swapping ever smaller quarters."""
    for size in (32, 16, 8, 4, 2, 1):
        halves = squares.reshape(32 // size, 2, -1)
        upper, lower = halves[:, 0], halves[:, 1]
        swapped = upper >> size
        swapped ^= lower
        swapped &= np.uint64((2**64 - 1) // (2**size + 1))
        lower ^= swapped
        swapped <<= size
        upper ^= swapped


class ColumnOrder:
    """The order in which a row's columns are listed."""

    def __init__(self, columns: Integers) -> None:
        self._columns, self._ranks = columns, np.argsort(columns)

    def lists(self, packed: NDArray[np.uint8], totals: Integers) -> tuple[NDArray[np.uint32], Integers]:
        """The lists of these rows, and where each starts."""
        words, lengths = as_words(packed), (totals + (ROUND - 1)) & -ROUND
        ends = lengths.cumsum()
        lists, scratch = np.empty(ends[-1], np.uint32), np.zeros(words.shape[1], np.uint64)
        order = self._ranks.ctypes.data, self._columns.ctypes.data, len(self._columns)
        kernel(list_kernel)(words.ctypes.data, *words.shape, *order, scratch.ctypes.data, lists.ctypes.data)
        return lists, ends - lengths

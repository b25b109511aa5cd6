"""Bits by column, in the layout that backends/llvm/dense/column_counts.py describes."""

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.dense.column_counts import (
    BLOCK_ROWS,
    COLUMN_BYTES,
    COLUMN_WORDS,
    list_kernel,
    total_kernel,
)
from simdsl.data.bits import Bits
from simdsl.runtime.array_types import Integers, aligned_empty, spans
from simdsl.runtime.kernel_cache import kernel

_BYTES_AT_ONCE = 2**18


def row_totals(packed: NDArray[np.uint8]) -> Integers:
    totals, step = np.empty(len(packed), np.int64), max(1, _BYTES_AT_ONCE // packed.shape[1])
    for start in range(0, len(packed), step):
        rows = _whole_words(packed[start : start + step])
        kernel(total_kernel)(rows, len(rows), rows.shape[1] // 8, totals[start:])
    return totals


def to_blocks(bits: Bits, order: Integers) -> NDArray[np.uint8]:
    """These rows, as an array of shape (blocks, n_bits + 1, 64) that starts on a cache line."""
    shape = (-(-len(order) // BLOCK_ROWS), bits.n_bits + 1, COLUMN_BYTES)
    blocks = aligned_empty(shape, np.uint8)
    for part in spans(0, len(blocks), max(1, _BYTES_AT_ONCE // (shape[1] * COLUMN_BYTES))):
        rows = _whole_words(bits.packed[order[part.start * BLOCK_ROWS : part.stop * BLOCK_ROWS]]).view("<u8")
        count = part.stop - part.start
        exists = np.arange(count * BLOCK_ROWS) < len(rows)
        rows = rows if exists[-1] else np.pad(rows, ((0, len(exists) - len(rows)), (0, 0)))
        squares = np.ascontiguousarray(rows.reshape(count, COLUMN_WORDS, 64, -1).transpose(2, 0, 3, 1))
        _transpose(squares)
        columns = squares.transpose(1, 2, 0, 3).reshape(count, -1, COLUMN_WORDS)
        blocks[part, :-1].view("<u8")[...] = columns[:, : bits.n_bits]
        blocks[part, -1] = np.packbits(exists, bitorder="little").reshape(count, -1)
    return blocks


def _transpose(squares: NDArray[np.uint64]) -> None:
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

    def lists(self, packed: NDArray[np.uint8], length: int) -> NDArray[np.uint32]:
        """The lists of these rows, whose lengths add up to `length`."""
        rows, lists = _whole_words(packed), np.empty(length, np.uint32)
        order, scratch = (self._ranks, self._columns, len(self._columns)), np.empty(rows.shape[1], np.uint8)
        kernel(list_kernel)(rows, len(rows), rows.shape[1] // 8, *order, scratch, lists)
        return lists


def _whole_words(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    spare = -packed.shape[1] % 8
    return np.concatenate((packed, np.zeros((len(packed), spare), np.uint8)), axis=1) if spare else packed

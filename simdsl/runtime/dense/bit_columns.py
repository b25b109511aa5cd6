"""Bits by column, as backends/llvm/dense/column_counts.py describes. Rows with few 1s count faster so."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.dense.column_counts import (
    BLOCK_ROWS,
    COLUMN_BYTES,
    COLUMN_WORDS,
    column_matrix_kernel,
    list_kernel,
    list_length,
    planes_for,
    total_kernel,
)
from simdsl.data.bits import Bits
from simdsl.ir.tree import Node
from simdsl.runtime.array_types import Floats, Integers, aligned_empty, spans
from simdsl.runtime.kernel_cache import kernel

_BYTES_AT_ONCE = 2**18
# With fewer rows, turning those of y into columns, or the empty part of a block, takes more than it saves.
_MIN_X_ROWS, _MIN_Y_ROWS = 128, BLOCK_ROWS
# The cost of a listed column and of the rest of a pair. Counting one bit by row costs 1.
_COLUMN_COST, _PAIR_COST = 4, 128
# A block of the longest rows takes 16 MB.
_KEPT_BYTES, _MAX_BITS = 2**26, 2**18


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


class ColumnCounter:
    """Scores blocks of a matrix. The rows of x become lists and those of y blocks, as they are needed."""

    def __init__(self, x: Bits, y: Bits) -> None:
        self._x, self._y = x, y
        self._blocks: dict[int, tuple[NDArray[np.uint8], Floats]] = {}
        self._last: tuple[slice, NDArray[np.uint32]] | None = None

    @cached_property
    def _totals(self) -> Integers:
        return row_totals(self._x.packed)

    def pays(self) -> bool:
        if len(self._x) < _MIN_X_ROWS or len(self._y) < _MIN_Y_ROWS or self._x.n_bits > _MAX_BITS:
            return False
        return bool(self._totals.mean() * _COLUMN_COST + _PAIR_COST < self._x.n_bits)

    def block(self, program: Node, rows: slice, columns: slice, out: Floats) -> bool:
        """As `Scorer.block`."""
        totals, last, has_nan = self._totals[rows], self._last, False
        if last is None or last[0] != rows:
            lists = _natural_order(self._x.n_bits).lists(self._x.packed[rows], list_length(totals).sum())
            last = self._last = rows, lists
        run = kernel(column_matrix_kernel, program, planes_for(int(totals.max())))
        for part in spans(columns.start, columns.stop, BLOCK_ROWS):
            y = *self._y_block(part.start // BLOCK_ROWS), part.start % BLOCK_ROWS, part.stop - part.start
            place = out[:, part.start - columns.start :], out.strides[0] // 8
            has_nan |= run(last[1], totals, len(totals), *y, self._x.n_bits, *place)
        return bool(has_nan)

    def _y_block(self, number: int) -> tuple[NDArray[np.uint8], Floats]:
        found = self._blocks.get(number)
        if found is None:
            rows = np.arange(number * BLOCK_ROWS, min(len(self._y), (number + 1) * BLOCK_ROWS))
            # The kernel reads whole vectors, so a little past the last row.
            totals = np.pad(row_totals(self._y.packed[rows]).astype(np.float64), (0, 8), "edge")
            found = to_blocks(self._y, rows), totals
            if len(self._blocks) * found[0].nbytes < _KEPT_BYTES:
                self._blocks[number] = found
        return found


@lru_cache(maxsize=4)
def _natural_order(n_bits: int) -> ColumnOrder:
    return ColumnOrder(np.arange(n_bits))

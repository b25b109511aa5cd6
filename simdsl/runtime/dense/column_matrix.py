"""Blocks of a count program's matrix, counted by column. That is faster wherever rows of x have few 1s."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.dense.column_counts import BLOCK_ROWS, column_matrix_kernel, list_length, planes_for
from simdsl.data.bits import Bits
from simdsl.ir.tree import Node
from simdsl.runtime.array_types import Floats, Integers, spans
from simdsl.runtime.dense.bit_columns import ColumnOrder, row_totals, to_blocks
from simdsl.runtime.kernel_cache import kernel

# With fewer rows, turning those of y into columns, or the empty part of a block, takes more than it saves.
_MIN_X_ROWS, _MIN_Y_ROWS = 128, BLOCK_ROWS
# The cost of a listed column and of the rest of a pair. Counting one bit by row costs 1.
_COLUMN_COST, _PAIR_COST = 4, 128
# A block of the longest rows takes 16 MB.
_KEPT_BYTES, _MAX_BITS = 2**26, 2**18


class ColumnRows:
    """One side of a matrix. The rows of x become lists and those of y blocks, as they are needed."""

    def __init__(self, bits: Bits) -> None:
        self._bits = bits
        self._blocks: dict[int, tuple[NDArray[np.uint8], Floats]] = {}
        self._last: tuple[slice, NDArray[np.uint32]] | None = None

    @cached_property
    def _totals(self) -> Integers:
        return row_totals(self._bits.packed)

    def pays_against(self, y: "ColumnRows") -> bool:
        n_bits = self._bits.n_bits
        if len(self._bits) < _MIN_X_ROWS or len(y._bits) < _MIN_Y_ROWS or n_bits > _MAX_BITS:
            return False
        return bool(self._totals.mean() * _COLUMN_COST + _PAIR_COST < n_bits)

    def fill(self, program: Node, x_slice: slice, y: "ColumnRows", y_slice: slice, out: Floats) -> bool:
        """As `Scorer.block`, with these rows as x."""
        totals, lists, has_nan = self._totals[x_slice], self._lists(x_slice), False
        run = kernel(column_matrix_kernel, program, planes_for(int(totals.max())))
        for part in spans(y_slice.start, y_slice.stop, BLOCK_ROWS):
            block, y_totals = y._block(part.start // BLOCK_ROWS)
            rows = block, y_totals, part.start % BLOCK_ROWS, part.stop - part.start
            place = out[:, part.start - y_slice.start :], out.strides[0] // 8
            has_nan |= run(lists, totals, len(totals), *rows, self._bits.n_bits, *place)
        return bool(has_nan)

    def _lists(self, rows: slice) -> NDArray[np.uint32]:
        last = self._last
        if last is None or last[0] != rows:
            length = list_length(self._totals[rows]).sum()
            last = self._last = rows, _natural_order(self._bits.n_bits).lists(self._bits.packed[rows], length)
        return last[1]

    def _block(self, number: int) -> tuple[NDArray[np.uint8], Floats]:
        found = self._blocks.get(number)
        if found is None:
            rows = np.arange(number * BLOCK_ROWS, min(len(self._bits), (number + 1) * BLOCK_ROWS))
            # The kernel reads whole vectors, so a little past the last row.
            found = to_blocks(self._bits, rows), np.pad(self._totals[rows].astype(np.float64), (0, 8), "edge")
            if len(self._blocks) * found[0].nbytes < _KEPT_BYTES:
                self._blocks[number] = found
        return found


@lru_cache(maxsize=4)
def _natural_order(n_bits: int) -> ColumnOrder:
    return ColumnOrder(np.arange(n_bits))

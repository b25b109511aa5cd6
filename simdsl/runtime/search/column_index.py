"""Rows of bits, sorted by their totals and stored by column, for the search of count formulas."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.dense.column_counts import BLOCK_ROWS, COLUMN_BYTES, MAX_BITS
from simdsl.data.bits import Bits
from simdsl.data.memory import memory_limit
from simdsl.runtime.array_types import Integers
from simdsl.runtime.dense.bit_columns import ColumnOrder, row_totals, to_blocks

# Fewer rows are soon scored in full, and would leave much of their blocks empty.
_MIN_ROWS = 4 * BLOCK_ROWS
_SAMPLED_BLOCKS = 32


class ColumnIndex:
    """It serves every formula. backends/llvm/search/column_search.py explains groups and kinds."""

    def __init__(
        self, bits: Bits, blocks: NDArray[np.uint8], order: Integers, totals: Integers, ends: Integers
    ) -> None:
        """The blocks hold the rows of `bits` in this `order`. Each group has a total and an end."""
        self.bits, self.blocks, self.order, self.totals, self.ends = bits, blocks, order, totals, ends
        starts = np.arange(0, len(order), BLOCK_ROWS)
        last = np.minimum(starts + BLOCK_ROWS, len(order)) - 1
        groups = ends.searchsorted(np.column_stack((starts, last)), "right")
        kinds, kind_of = np.unique(groups, axis=0, return_inverse=True)
        self.kinds = np.ascontiguousarray(kinds, np.int64)
        self.records = np.column_stack((kind_of.ravel(), groups[:, 0], np.minimum.reduceat(order, starts)))
        self.table_lines = len(totals) + len(kinds)
        self.layout = blocks, self.records, ends, order, bits.n_bits, len(totals)
        self.tables: dict[Hashable, Any] = {}
        """Tables of costs, which searches for one query at a time keep here between calls."""

    @staticmethod
    def suits(bits: Bits) -> bool:
        """Not where the columns would crowd the memory, as beside a memory map that is larger than it."""
        return len(bits) >= _MIN_ROWS and bits.n_bits <= MAX_BITS and 2 * bits.packed.nbytes < memory_limit()

    @classmethod
    def build(cls, bits: Bits) -> Self:
        totals = row_totals(bits.packed)
        # NumPy sorts narrow integers by radix.
        order = np.argsort(totals.astype(np.min_scalar_type(bits.n_bits)), kind="stable")
        sizes = np.bincount(totals)
        present = np.flatnonzero(sizes)
        return cls(bits, to_blocks(bits, order), order, present, sizes[present].cumsum())

    @classmethod
    def checked(
        cls, bits: Bits, blocks: NDArray[np.uint8], order: Integers, totals: Integers, ends: Integers
    ) -> Self:
        """From arrays of a file. Kernels trust these facts, and would otherwise read beyond their arrays."""
        n_rows, padded = len(bits), -(-len(bits) // BLOCK_ROWS) * BLOCK_ROWS
        if not (
            blocks.dtype == np.uint8
            and blocks.shape == (padded // BLOCK_ROWS, bits.n_bits + 1, COLUMN_BYTES)
            and order.dtype == totals.dtype == ends.dtype == np.int64
            and (order.shape, totals.shape) == ((n_rows,), (ends.size,))
            and 0 <= order.min() <= order.max() < n_rows == ends[-1]
            and (np.diff(ends, prepend=0) > 0).all()
            and blocks[:, -1].tobytes()
            == np.packbits(np.arange(padded) < n_rows, bitorder="little").tobytes()
        ):
            raise ValueError("its bit columns do not fit its rows.")
        return cls(bits, blocks, order, totals, ends)

    @cached_property
    def rarest_first(self) -> ColumnOrder:
        """Most rows lack a query's rare columns, so those rule them out soonest."""
        sample = self.blocks[:: -(-len(self.blocks) // _SAMPLED_BLOCKS), :-1]
        return ColumnOrder(np.argsort(np.bitwise_count(sample.view(np.uint64)).sum(axis=(0, 2))))


class ColumnCache:
    """The columns of a table's own bits, if any, and of the last bits that a view made from the table."""

    def __init__(self, own: ColumnIndex | None = None) -> None:
        self.own = own
        self._last: ColumnIndex | None = None

    def of(self, bits: Bits) -> ColumnIndex:
        for columns in (self.own, self._last):
            if columns is not None and (columns.bits is bits or columns.bits == bits):
                return columns
        self._last = columns = ColumnIndex.build(bits)
        return columns

"""The search of a count program in a `ColumnIndex`."""

from collections.abc import Iterator
from math import inf, nan

import numpy as np

from simdsl.compute.arrays import Floats, spans
from simdsl.compute.columns import Integers, row_totals
from simdsl.compute.kernels import kernel
from simdsl.compute.search.collector import Collector
from simdsl.compute.search.column_index import ColumnIndex
from simdsl.compute.search.found import Found
from simdsl.data.bits import Bits
from simdsl.language.tree import Node
from simdsl.native.bit_columns import ROUND, planes_for
from simdsl.native.column_search import column_search_kernel, table_kernel
from simdsl.native.target import host

_BATCH, _LISTED_AT_ONCE = 1024, 2**22
_CELLS_AT_ONCE, _MAX_CELLS = 2**20, 2**24
# A kernel cannot be interrupted, so one call takes at most this many queries times blocks.
_VISITS_AT_ONCE = 2**15

Record = tuple[int, int, int, int, int]
"""A query, as in `QUERY_FIELDS`."""


class ColumnSearch:
    def __init__(self, program: Node, queries: Bits, index: ColumnIndex) -> None:
        self._program, self._queries, self._index = program, queries, index
        self._totals = row_totals(queries.packed)
        self._most = int(self._totals.max(initial=0))
        self.batch = max(1, min(_BATCH, _LISTED_AT_ONCE // (self._most + ROUND)))

    def pays(self) -> bool:
        """False where the tables would cost more than the pairs: on long rows with many different totals."""
        sample, lines = self._totals[: self.batch].tolist(), self._index.table_lines
        cells = sum(total + 2 for total in set(sample)) * lines
        pairs = len(sample) * len(self._index.order)
        return (self._most + 2) * lines <= _MAX_CELLS and cells <= pairs * (1 + self._queries.n_bits / 500)

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        index, totals = self._index, self._totals[queries]
        lists, starts = index.rarest_first.lists(self._queries.packed[queries], totals)
        search = kernel(column_search_kernel, planes_for(self._most), len(lists) < 2 * index.bits.n_bits)
        for group, distinct, size in self._sharing_tables(totals.tolist(), starts.tolist()):
            records, tables = np.array(group, np.int64), self._tables(distinct, size, collector)
            *_, total, _, table = group[len(group) // 2]
            visits = self._likeliest_first(tables[table:], total)
            batch = records.ctypes.data, len(records), lists.ctypes.data, tables.ctypes.data
            for part in spans(0, len(visits), max(1, _VISITS_AT_ONCE // len(records))):
                blocks = visits[part].ctypes.data, part.stop - part.start
                search(collector.address, index.layout.ctypes.data, *blocks, *batch)
                collector.require_room()
        return collector.results()

    def _sharing_tables(
        self, totals: list[int], starts: list[int]
    ) -> Iterator[tuple[list[Record], list[int], int]]:
        """As many queries at a time as memory allows, their distinct totals, and the size of the tables."""
        group: list[Record] = []
        distinct: list[int] = []
        table = size = 0
        for query in sorted(range(len(totals)), key=totals.__getitem__):
            if [total := totals[query]] != distinct[-1:]:
                if size > _CELLS_AT_ONCE:
                    yield group, distinct, size
                    group, distinct, size = [], [], 0
                distinct.append(total)
                table, size = size, size + (total + 2) * self._index.table_lines
            group.append((0, query, total, starts[query], table))
        yield group, distinct, size

    def _tables(self, distinct: list[int], size: int, collector: Collector) -> Floats:
        index, totals, tables = self._index, np.array(distinct, np.int64), np.empty(size + host().lanes)
        kernel(table_kernel, self._program)(
            *(totals.ctypes.data, len(totals), index.totals.ctypes.data, len(index.totals)),
            *(index.kinds.ctypes.data, len(index.kinds), index.bits.n_bits, collector.request.sign),
            *(nan if collector.lists_nans else inf, tables.ctypes.data),
        )
        return tables

    def _likeliest_first(self, table: Floats, total: int) -> Integers:
        """The blocks, by the least cost that they offer a typical query, so that bars fall early."""
        floors = table[1 :: total + 2][len(self._index.totals) :]
        return floors[self._index.records[:, 0]].argsort(kind="stable")

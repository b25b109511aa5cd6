"""The search of a count program in a `ColumnIndex`."""

from collections.abc import Iterator
from itertools import accumulate
from math import inf, nan

import numpy as np

from simdsl.backends.llvm.dense.column_counts import list_length, planes_for
from simdsl.backends.llvm.search.column_search import column_search_kernel, table_kernel
from simdsl.backends.llvm.target import host
from simdsl.data.bits import Bits
from simdsl.ir.tree import Node
from simdsl.runtime.array_types import Floats, Integers
from simdsl.runtime.dense.bit_columns import row_totals
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.search.collector import Collector
from simdsl.runtime.search.column_index import ColumnIndex
from simdsl.runtime.search.found import Found

_BATCH, _LISTED_AT_ONCE = 1024, 2**22
_CELLS_AT_ONCE, _MAX_CELLS = 2**20, 2**24
_KEPT_TABLES, _KEPT_CELLS = 128, 2**14
# A kernel cannot be interrupted, so one call takes at most this many queries times blocks.
_VISITS_AT_ONCE = 2**15

Record = tuple[int, int, int, int, int]
"""A query, as in `QUERY_FIELDS`."""


class ColumnSearch:
    def __init__(self, program: Node, queries: Bits, index: ColumnIndex) -> None:
        self._program, self._packed, self._index = program, queries.packed, index
        self._totals: list[int] = row_totals(queries.packed).tolist()
        self._most = max(self._totals, default=0)
        self.batch = max(1, min(_BATCH, _LISTED_AT_ONCE // (self._most + 1)))

    def pays(self) -> bool:
        """False where the tables would cost more than the pairs: on long rows with many different totals."""
        sample, index = self._totals[: self.batch], self._index
        cells = sum(total + 2 for total in set(sample)) * index.table_lines
        pairs = len(sample) * len(index.order) * (1 + index.bits.n_bits / 500)
        return cells <= pairs and (self._most + 2) * index.table_lines <= _MAX_CELLS

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        index, totals = self._index, self._totals[queries]
        starts = [0, *accumulate(map(list_length, totals))]
        lists = index.rarest_first.lists(self._packed[queries], starts[-1])
        search = kernel(column_search_kernel, planes_for(self._most), starts[-1] < 2 * index.bits.n_bits)
        for group in self._sharing_tables(totals, starts):
            tables, visits = self._kept_tables(group, collector)
            batch = np.array(group, np.int64), len(group), lists, tables
            step = max(1, _VISITS_AT_ONCE // len(group))
            for start in range(0, len(visits), step):
                blocks = visits[start : start + step]
                search(collector.state, blocks, len(blocks), *batch, *index.layout)
                collector.check()
        return collector.results()

    def _sharing_tables(self, totals: list[int], starts: list[int]) -> Iterator[list[Record]]:
        """The queries by rising total, as many at a time as there is room for the tables of."""
        group: list[Record] = []
        last, table, size = -1, 0, 0
        for query in sorted(range(len(totals)), key=totals.__getitem__):
            if totals[query] != last:
                if size > _CELLS_AT_ONCE:
                    yield group
                    group, size = [], 0
                last = totals[query]
                table, size = size, size + (last + 2) * self._index.table_lines
            group.append((0, query, last, starts[query], table))
        yield group

    def _kept_tables(self, group: list[Record], collector: Collector) -> tuple[Floats, Integers]:
        kept, total = self._index.tables, group[0][2]
        if total != group[-1][2] or total * self._index.table_lines > _KEPT_CELLS:
            return self._tables(group, collector)
        key = self._program, total, collector.request.sign, collector.request.rounding, collector.lists_nans
        if (found := kept.get(key)) is None:
            if len(kept) >= _KEPT_TABLES:
                kept.clear()
            found = kept[key] = self._tables(group, collector)
        return found

    def _tables(self, group: list[Record], collector: Collector) -> tuple[Floats, Integers]:
        """The tables, and the blocks from the most promising for a typical query, to lower the bars early."""
        index, totals = self._index, np.array(sorted({record[2] for record in group}), np.int64)
        tables = np.empty((totals + 2).sum() * index.table_lines + host().lanes)
        rows = index.totals, len(index.totals), index.kinds, len(index.kinds), index.bits.n_bits
        costs = collector.request.sign, nan if collector.lists_nans else inf
        kernel(table_kernel, self._program)(totals, len(totals), *rows, *costs, tables)
        tables = collector.request.rounded(tables)
        *_, total, _, table = group[len(group) // 2]
        floors = tables[table + 1 :: total + 2][len(index.totals) :]
        return tables, floors[index.records[:, 0]].argsort(kind="stable")

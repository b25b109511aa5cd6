"""A table that is kept for searching, and the search of it by a measure."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, is_read_only, require_bits
from simdsl.data.dataset import Dataset, Values
from simdsl.data.memory import require_memory
from simdsl.measures.definition import Definition
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.matrix import Progress
from simdsl.runtime.search import saved
from simdsl.runtime.search.cluster import find_on_cluster
from simdsl.runtime.search.column_index import ColumnCache, ColumnIndex
from simdsl.runtime.search.driver import find_hits
from simdsl.runtime.search.found import Found, Request, concatenated
from simdsl.runtime.search.tie_breaking import tie_break_of

# A query, a row and a score, held twice while the batches are joined.
_HIT_BYTES = 48
_SAMPLED_QUERIES, _SAMPLE_AFTER_HITS = 64, 2**22
_TOO_MANY = (
    "Ask for fewer with k= or a stricter threshold, or take them a batch at a time from Index.stream. "
    "The command 'simdsl search' streams them to a file."
)


@dataclass(frozen=True)
class IndexedRows:
    data: Dataset
    columns: ColumnCache

    @classmethod
    def build(cls, table: Dataset) -> IndexedRows:
        """It copies the values, unless they cannot change."""
        is_packable = isinstance(table.values, np.ndarray) and is_binary(table)
        values = require_bits(table) if is_packable else _unchanging(table.values)
        columns = (
            ColumnIndex.build(values) if isinstance(values, Bits) and ColumnIndex.suits(values) else None
        )
        return cls(replace(table, values=values), ColumnCache(columns))

    def find(
        self,
        queries: Dataset | None,
        measure: Definition,
        request: Request,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Iterator[Found]:
        """In batches, for a fitted measure. Without queries, each row is searched for among the others."""
        rows, table = self.data, self.data if queries is None else queries
        # Counts and sets do not depend on the order of columns, so those of the index can stay put.
        has_bits = isinstance(rows.values, Bits) and not measure.is_composed and is_binary(table)
        if has_bits or (rows.sets and table.sets):
            rows, table = align(rows, table)
        make_task, is_graph = partial(task_of, measure), queries is None
        search, tie_break = (make_task, table, rows, request), tie_break_of(measure, rows.width, request.sign)
        if client is not None:
            return find_on_cluster(client, *search, tie_break, is_graph, threads, progress)
        options: dict[str, Any] = {"threads": threads, "progress": progress, "columns": self.columns}
        return find_hits(*search, tie_break=tie_break, first_own=0 if is_graph else None, **options)

    def collect(
        self,
        queries: Dataset | None,
        measure: Definition,
        request: Request,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Found:
        """All the batches of `find`, unless they would fill the memory."""
        table = self.data if queries is None else queries
        if request.threshold is None:
            _require_room(len(table) * min(request.k or 0, len(self.data)), "The")
        parts, count, sampled = [], 0, request.threshold is None
        for found in self.find(queries, measure, request, threads, progress, client):
            parts.append(found)
            count += len(found.rows)
            _require_room(count, "The first")
            if count > _SAMPLE_AFTER_HITS and not sampled:
                # Refuse now what would fill the memory only after minutes.
                sample, sampled = table[:: -(-len(table) // _SAMPLED_QUERIES)], True
                in_sample = sum(len(part.rows) for part in self.find(sample, measure, request, threads))
                _require_room(in_sample * len(table) // len(sample), "An estimated")
        return concatenated(parts)


def _require_room(hits: int, words: str) -> None:
    require_memory(hits * _HIT_BYTES, f"{words} {hits:,} hits", _TOO_MANY)


def _unchanging(values: Values) -> Values:
    """What the caller does to its own array later must not reach the index."""
    if isinstance(values, Bits):
        return values if _can_stay(values.packed) else Bits(values.packed.copy(), values.n_bits)
    if isinstance(values, np.ndarray):
        values = values if _can_stay(values) else np.array(values, order="C")
        values.flags.writeable = False
        return values
    return values.copy()


def _can_stay(array: NDArray[Any]) -> bool:
    """A read-only map still changes with its file, and so stays only if it must."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return is_read_only(array) and (
        not isinstance(owner, mmap.mmap) or saved.is_too_large_to_read(array.nbytes)
    )

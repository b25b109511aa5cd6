"""A table that is kept for searching, and the search of it by a measure."""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, is_read_only, require_bits
from simdsl.data.dataset import Dataset, Values
from simdsl.data.memory import require_memory
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node
from simdsl.language.views import view_names
from simdsl.lower.inner_quantity import inner_quantity
from simdsl.measures.definition import Definition
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.matrix import Progress
from simdsl.runtime.remembering import declare_constant
from simdsl.runtime.search import saved
from simdsl.runtime.search.cluster import find_on_cluster
from simdsl.runtime.search.column_index import ColumnCache, ColumnIndex
from simdsl.runtime.search.driver import Lookup, find_hits
from simdsl.runtime.search.found import Found, Request, concatenated
from simdsl.runtime.search.ties import TieBreak

# A query, a row and a score, held twice while the batches are joined.
_HIT_BYTES = 48
_SAMPLED_QUERIES, _SAMPLE_AFTER_HITS = 64, 2**22
_TOO_MANY = (
    "Ask for fewer with k= or a stricter threshold, or take them a batch at a time from Index.stream. "
    "The command 'simdsl search' streams them to a file."
)


def kept(table: Dataset) -> tuple[Dataset, ColumnCache]:
    """A table as an index keeps it: packed if it is of 0 and 1, and copied unless it cannot change."""
    values = packed(table).values
    values = _private_copy(values) if values is table.values else values
    columns = ColumnIndex.build(values) if isinstance(values, Bits) and ColumnIndex.suits(values) else None
    return replace(table, values=values), ColumnCache(columns)


def packed(table: Dataset) -> Dataset:
    is_packable = isinstance(table.values, np.ndarray) and is_binary(table)
    return replace(table, values=require_bits(table)) if is_packable else table


@dataclass(slots=True)
class Search:
    rows: Dataset
    columns: ColumnCache
    queries: Dataset | None
    """None to search for each row among the others."""
    measure: Definition
    """It is fitted already."""
    request: Request
    threads: int | None = None
    progress: Progress = None
    client: Any = None

    @property
    def asking(self) -> Dataset:
        return self.rows if self.queries is None else self.queries

    def batches(self) -> Iterator[Found]:
        rows, table, is_graph = self.rows, self.asking, self.queries is None
        # Counts and sets do not depend on the order of columns, so those of the index can stay put.
        has_bits = isinstance(rows.values, Bits) and not self.measure.is_composed and is_binary(table)
        if self.measure.is_composed:
            # The rows of the index keep their images, and their order of columns is the one that counts.
            declare_constant(rows.values)
            if table.columns != rows.columns and set(table.columns or ()) == set(rows.columns or ()):
                rows, table = align(rows, table)
        if has_bits or (rows.sets and table.sets and not _transforms_rows(self.measure.tree)):
            rows, table = align(rows, table)
        search = partial(task_of, self.measure), table, rows, self.request
        tie_break = tie_break_of(self.measure, rows.width, self.request.sign)
        lookup = Lookup(
            *search, tie_break, 0 if is_graph else None, threads=self.threads, columns=self.columns
        )
        if self.client is not None:
            return find_on_cluster(self.client, lookup, self.progress)
        return find_hits(lookup, self.progress)

    def hits(self) -> Found:
        """All the batches, unless they would fill the memory."""
        table, parts, count = self.asking, [], 0
        if is_bounded := self.request.threshold is None:
            _require_room(len(table) * min(self.request.k or 0, len(self.rows)), "The")
        for found in self.batches():
            parts.append(found)
            count += len(found.rows)
            _require_room(count, "The first")
            if count > _SAMPLE_AFTER_HITS and not is_bounded:
                # Refuse now what would fill the memory only after minutes.
                sample, is_bounded = table[:: -(-len(table) // _SAMPLED_QUERIES)], True
                trial = replace(self, queries=sample, progress=None, client=None).batches()
                n_sampled = sum(len(part.rows) for part in trial)
                _require_room(n_sampled * len(table) // len(sample), "An estimated")
        return concatenated(parts)


@lru_cache
def _transforms_rows(tree: Node) -> bool:
    return has_scans(tree) or "each" in view_names(tree)


def _require_room(hits: int, words: str) -> None:
    require_memory(hits * _HIT_BYTES, f"{words} {hits:,} hits", _TOO_MANY)


def _private_copy(values: Values) -> Values:
    """What the caller does to its own array later must not reach the index."""
    if isinstance(values, Bits):
        return values if _is_safe_to_share(values.packed) else Bits(values.packed.copy(), values.n_bits)
    if isinstance(values, np.ndarray):
        values = values if _is_safe_to_share(values) else np.array(values, order="C")
        values.flags.writeable = False
        return values
    return values.copy()


def _is_safe_to_share(array: NDArray[Any]) -> bool:
    """Whether it need not be copied. A read-only map changes with its file, so is copied if it fits."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return is_read_only(array) and (
        not isinstance(owner, mmap.mmap) or saved.is_too_large_to_read(array.nbytes)
    )


def tie_break_of(measure: Definition, width: int, sign: float) -> TieBreak | None:
    """For a fitted measure, whose scores times `sign` are least for the nearest. None if equal scores tie."""
    inner = inner_quantity(measure.tree, width)
    return inner and TieBreak(inner, partial(task_of, measure, part=inner.tree), float(sign * inner.slope))

"""The best matches in one table, by any formula."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simdsl.api.evaluation import task_of
from simdsl.api.hits import Hits
from simdsl.api.kinds import require_kind_on
from simdsl.api.measure import Measure
from simdsl.api.measure import measure as as_measure
from simdsl.api.tie_breaking import tie_break_of
from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, is_read_only, require_bits
from simdsl.data.dataset import Dataset, Values
from simdsl.data.inputs import as_dataset, as_rows
from simdsl.data.memory import require_memory
from simdsl.errors import DataError, whole_number
from simdsl.runtime.matrix import Progress
from simdsl.runtime.search import saved
from simdsl.runtime.search.cluster import find_on_cluster
from simdsl.runtime.search.column_index import ColumnCache, ColumnIndex
from simdsl.runtime.search.driver import find_hits
from simdsl.runtime.search.found import Found, Request, concatenated

DEFAULT_K = 10

# A query, a row and a score, held twice while the batches are joined.
_HIT_BYTES = 48
_SAMPLED_QUERIES, _SAMPLE_AFTER_HITS = 64, 2**22
_TOO_MANY = (
    "Ask for fewer with k= or a stricter threshold, or take them a batch at a time from Index.stream. "
    "The command 'simdsl search' streams them to a file."
)

_from_text = lru_cache(as_measure)


class Index:
    """Rows to search. One index serves every formula, and every search is exact.

    A measure that needs fitting is fitted on these rows, and never on queries.

    >>> import simdsl as sd
    >>> index = sd.Index([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]])
    >>> hits = index.search([1, 1, 1, 1], "jaccard", k=2)
    >>> hits[0].indices.tolist(), hits[0].scores.tolist()
    ([1, 0], [0.75, 0.5])
    """

    data: Dataset

    def __init__(self, data: object, *, universe: int | None = None) -> None:
        """It copies the data, unless that cannot change. `universe` counts the possible items of sets."""
        table = as_dataset(data, source="the index", universe=universe)
        is_packable = isinstance(table.values, np.ndarray) and is_binary(table)
        values = require_bits(table) if is_packable else _unchanging(table.values)
        columns = (
            ColumnIndex.build(values) if isinstance(values, Bits) and ColumnIndex.suits(values) else None
        )
        self._start(replace(table, values=values), columns)

    def _start(self, data: Dataset, columns: ColumnIndex | None) -> None:
        self.data, self._columns = data, ColumnCache(columns)
        self._last_fit: tuple[Measure, Measure] | None = None

    def search(
        self,
        queries: object,
        measure: Measure | str,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Hits:
        """For each query, as x, the `k` best rows that reach the `threshold`. With neither, the 10 best.

        With a Dask `client`, its workers share the rows, and find the same hits.
        """
        table = as_rows(queries, source="the queries")
        return self._collect(table, measure, k, threshold, threads, progress, client)

    def graph(
        self,
        measure: Measure | str,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Hits:
        """Search for every row among the others. A row leaves out itself, but not its duplicates."""
        return self._collect(None, measure, k, threshold, threads, progress, client)

    def stream(
        self,
        queries: object | None,
        measure: Measure | str,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Iterator[Found]:
        """The hits of `search`, or of `graph` if `queries` is None, in batches that are never all in memory.

        Each batch is three arrays: the positions of queries, the positions of rows, and the scores.
        """
        table = None if queries is None else as_rows(queries, source="the queries")
        return self._find(table, *self._prepare(measure, k, threshold, threads), threads, progress, client)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index to one file. An earlier file of that name stays whole until this one is."""
        saved.save(path, self.data, self._columns.own)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Check a saved index, and read it. Only one that would take over half the memory is mapped."""
        index = cls.__new__(cls)
        index._start(*saved.load(path))
        return index

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return repr(self.data).replace("Dataset", "Index", 1).replace(" from the index>", ">")

    def _prepare(
        self, measure: Measure | str, k: int | None, threshold: float | None, threads: int | None
    ) -> tuple[Measure, Request]:
        k = None if k is None else whole_number("k", k, 1)
        if threshold is not None and (not isinstance(threshold, Real) or threshold != threshold):
            raise DataError(f"threshold must be a number, not {threshold!r}.")
        measure = _from_text(measure) if isinstance(measure, str) else as_measure(measure)
        measure.formula.require_values(measure.library)
        sign = -1.0 if measure.require_kind() == "similarity" else 1.0
        if measure.needs_fit:
            last = self._last_fit
            if last is None or last[0] != measure:
                last = self._last_fit = measure, measure.fit(self.data, refit=False, threads=threads)
            measure = last[1]
        if threshold is None:
            return measure, Request(k or DEFAULT_K, None, sign)
        return measure, Request(k, float(threshold), sign)

    def _find(
        self,
        queries: Dataset | None,
        measure: Measure,
        request: Request,
        threads: int | None,
        progress: Progress,
        client: Any = None,
    ) -> Iterator[Found]:
        rows, table = self.data, self.data if queries is None else queries
        require_kind_on(measure, rows, table)
        # Counts and sets do not depend on the order of columns, so those of the index can stay put.
        has_bits = isinstance(rows.values, Bits) and not measure.is_composed and is_binary(table)
        if has_bits or (rows.sets and table.sets):
            rows, table = align(rows, table)
        make_task, is_graph = partial(task_of, measure), queries is None
        search, tie_break = (make_task, table, rows, request), tie_break_of(measure, rows.width)
        if client is not None:
            return find_on_cluster(client, *search, tie_break, is_graph, threads, progress)
        options: dict[str, Any] = {"threads": threads, "progress": progress, "columns": self._columns}
        return find_hits(*search, tie_break=tie_break, first_own=0 if is_graph else None, **options)

    def _collect(
        self,
        queries: Dataset | None,
        measure: Measure | str,
        k: int | None,
        threshold: float | None,
        threads: int | None,
        progress: Progress,
        client: Any,
    ) -> Hits:
        measure, request = self._prepare(measure, k, threshold, threads)
        table = self.data if queries is None else queries
        if threshold is None:
            _require_room(len(table) * min(request.k or 0, len(self)), "The")
        parts, count, sampled = [], 0, threshold is None
        for found in self._find(queries, measure, request, threads, progress, client):
            parts.append(found)
            count += len(found.rows)
            _require_room(count, "The first")
            if count > _SAMPLE_AFTER_HITS and not sampled:
                # Refuse now what would fill the memory only after minutes.
                sample, sampled = table[:: -(-len(table) // _SAMPLED_QUERIES)], True
                in_sample = sum(
                    len(part.rows) for part in self._find(sample, measure, request, threads, None)
                )
                _require_room(in_sample * len(table) // len(sample), "An estimated")
        return Hits(concatenated(parts), (len(table), len(self)), table.labels, self.data.labels)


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

"""A search on a Dask cluster: each batch of queries against each shard of the rows.

Shards go out as tasks and are not scattered, so the scheduler can restore what a lost worker held.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.data.foreign import is_a
from simdsl.errors import DataError, UndefinedValueError
from simdsl.runtime.array_types import Floats, spans
from simdsl.runtime.matrix import Progress
from simdsl.runtime.schedule import thread_count
from simdsl.runtime.search.collector import MAX_PAIRS
from simdsl.runtime.search.column_index import ColumnCache
from simdsl.runtime.search.driver import Lookup, find_hits
from simdsl.runtime.search.found import Found, Request, concatenated, merge, merge_by_keys
from simdsl.runtime.search.saved import value_arrays
from simdsl.runtime.task import AS_WRITTEN

# Dask warns of a task above 10 MB.
_SHARD_BYTES = 2**23
# Bars rule out little among fewer rows, and a task's overhead would outweigh its work.
_LEAST_SHARD_ROWS = 2**13
_MOST_QUERIES = 2**12
_TASKS_A_THREAD = 3

Failure = type[OverflowError] | type[UndefinedValueError]
"""Why a batch has no hits. A raised error would fill the workers' logs."""
Keyed = tuple[Found, Floats | None]
"""The hits in one shard, with the keys that break their ties with those of other shards."""


class _Shard:
    """Rows or queries from a position on. Their names stay with the client, which words every error."""

    def __init__(self, table: Dataset, rows: slice) -> None:
        self.start, self.table = rows.start, replace(table, labels=None, lines=None)[rows]
        self.columns = ColumnCache()

    def __sizeof__(self) -> int:
        """By this the scheduler brings the queries to a shard, and a worker keeps to its memory limit."""
        return _size(self.table)


def find_on_cluster(client: Any, lookup: Lookup, progress: Progress) -> Iterator[Found]:
    """What `find_hits` gives and raises, for whole tables. `threads` is for each task, and 1 by default."""
    queries, rows, request, is_graph = lookup.queries, lookup.rows, lookup.request, lookup.first_own == 0
    if not is_a(client, "distributed", "Client") or client.asynchronous:
        raise DataError(f"client must be a synchronous dask.distributed.Client, not {client!r:.60}.")
    threads = 1 if lookup.threads is None else thread_count(lookup.threads)
    lookup.make_task(queries, rows, engine=AS_WRITTEN, n_pairs=0)  # Names the first bad value of all shards.
    if not len(queries) or not len(rows):
        return

    def send(value: object) -> Any:
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)

    slots = max(1, sum(client.nthreads().values()))
    height = min(_most_rows(rows), max(_LEAST_SHARD_ROWS, -(-len(rows) // slots)))
    shards = [send(_Shard(rows, part)) for part in spans(0, len(rows), height)]
    make_lookup = send(
        partial(Lookup, lookup.make_task, request=request, tie_break=lookup.tie_break, threads=threads)
    )
    most_hits = max(1, MAX_PAIRS // len(shards))
    ahead = 1 + -(-_TASKS_A_THREAD * slots // len(shards))
    size = min(_MOST_QUERIES, _most_rows(queries), max(1, most_hits // min(request.k or 1, height)))

    search = partial(_search, is_graph=is_graph, most_hits=most_hits)

    def start(batch: slice) -> Any:
        asking = send(_Shard(queries, batch))
        tiles = [client.submit(search, make_lookup, asking, shard, pure=False) for shard in shards]
        return client.submit(partial(_merged, request), *tiles, pure=False, priority=-batch.start)

    running: deque[tuple[slice, Any]] = deque()
    done = 0
    try:
        while done < len(queries):
            while len(running) < ahead and (first := running[-1][0].stop if running else done) < len(queries):
                batch = slice(first, min(first + size, len(queries)))
                running.append((batch, start(batch)))
            batch, outcome = running[0][0], running[0][1].result()
            running.popleft()
            if outcome is OverflowError:
                size = max(1, (batch.stop - batch.start) // 4)
                client.cancel([future for _, future in running])
                running.clear()
                continue
            if outcome is UndefinedValueError:
                # Searched here, the batch raises for its first such pair, by the names of the rows.
                asking, first_own = queries.numbered()[batch], batch.start if is_graph else None
                parts = find_hits(replace(lookup, queries=asking, first_own=first_own))
                outcome = concatenated(list(parts))
            yield outcome._replace(queries=outcome.queries + batch.start)
            done = batch.stop
            if progress:
                progress(done, len(queries))
    finally:
        # A traceback would keep these alive, and their work with them.
        for future in (*(future for _, future in running), *shards, make_lookup):
            future.release()


def _search(
    make_lookup: Callable[..., Lookup], queries: _Shard, shard: _Shard, *, is_graph: bool, most_hits: int
) -> Keyed | Failure:
    first_own, parts, count = queries.start if is_graph else None, [], 0
    lookup = make_lookup(
        queries.table, shard.table, first_own=first_own, offset=shard.start, columns=shard.columns
    )
    try:
        for found in find_hits(lookup):
            parts.append(found)
            count += len(found.rows)
            if count > most_hits and len(queries.table) > 1:
                return OverflowError
    except UndefinedValueError:
        return UndefinedValueError
    hits = concatenated(parts)
    if not (tie_break := lookup.tie_break):
        return hits, None
    return hits, tie_break.keys(lookup.score(tie_break.make_task, hits.queries, hits.rows - shard.start))


def _merged(request: Request, *outcomes: Keyed | Failure) -> Found | Failure:
    if failures := [outcome for outcome in outcomes if not isinstance(outcome, tuple)]:
        return failures[0]
    parts, keys = zip(*outcomes, strict=True)
    if keys[0] is None:
        return merge(parts, request)
    return merge_by_keys(concatenated(parts), np.concatenate(keys), request)


def _size(table: Dataset) -> int:
    return sum(array.nbytes for array in value_arrays(table.values).values())


def _most_rows(table: Dataset) -> int:
    return max(1, _SHARD_BYTES * len(table) // max(1, _size(table)))

"""The hits of some queries in some rows, batch by batch, on threads."""

from collections.abc import Iterator
from contextlib import closing
from threading import Event

import numpy as np

from simdsl.compute.matrix import Progress
from simdsl.compute.schedule import in_order, thread_count
from simdsl.compute.search.collector import MAX_PAIRS, Abandoned, Collector
from simdsl.compute.search.column_index import ColumnCache
from simdsl.compute.search.found import Found, Request, merge
from simdsl.compute.search.methods import choose_method
from simdsl.compute.task import Task, TaskMaker
from simdsl.data.dataset import Dataset

# Fewer pairs are not worth a thread of their own.
_PAIRS_FOR_A_THREAD = 2**21


def find_hits(
    make_task: TaskMaker,
    queries: Dataset,
    rows: Dataset,
    request: Request,
    *,
    offset: int = 0,
    first_own: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
    columns: ColumnCache | None = None,
) -> Iterator[Found]:
    """The hits, in order, a bounded number at a time. Those in several parts of a table join by `merge`.

    The rows have the positions from `offset` on. With `first_own`, the queries are the rows from that
    position on, and each leaves itself out. The measure must be fitted already.
    """
    method, task = choose_method(make_task, queries, rows, request, columns or ColumnCache())
    n_queries, n_rows, threads = len(queries), len(rows), thread_count(threads)
    if not n_queries or not n_rows:
        return
    heap_size = request.k if request.k and request.k < n_rows else 1
    share = max(-(-n_queries // threads), _PAIRS_FOR_A_THREAD // n_rows)
    size = max(1, min(method.batch, share, MAX_PAIRS // heap_size))
    shift = -n_queries if first_own is None else first_own - offset

    def work(batch: slice) -> tuple[Found, Found] | None:
        own_rows = range(batch.start + shift, batch.stop + shift)
        try:
            return method.find(batch, Collector(request, own_rows, n_rows, task.mends, ending))
        except Abandoned:
            return None

    done, ending = 0, Event()
    while done < n_queries:
        ending.clear()
        batches = (slice(start, min(start + size, n_queries)) for start in range(done, n_queries, size))
        with closing(in_order(work, batches, threads, ending)) as results:
            for batch, result in results:
                if result is None:
                    size = max(1, (batch.stop - batch.start) // 4)
                    break
                hits = _mended(*result, done, task, request)
                yield Found(hits.queries + done, hits.rows + offset, hits.scores) if done or offset else hits
                done = batch.stop
                if progress:
                    progress(done, n_queries)


def _mended(hits: Found, nans: Found, first_query: int, task: Task, request: Request) -> Found:
    """A NaN is either an undefined pair, which raises, or hides a value that may be a hit."""
    if not len(nans.rows):
        return hits
    nans = nans.take(np.lexsort((nans.rows, nans.queries)))
    return merge([hits, nans._replace(scores=task.mend(nans.queries + first_query, nans.rows))], request)

"""The hits of some queries in some rows, batch by batch, on threads."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.matrix import Progress
from simdsl.runtime.schedule import in_order, thread_count
from simdsl.runtime.search.collector import MAX_PAIRS, Abandoned, Collector
from simdsl.runtime.search.column_index import ColumnCache
from simdsl.runtime.search.found import Found, Request, concatenated, first, merge, merge_by_keys
from simdsl.runtime.search.methods import choose_method, score_pairs
from simdsl.runtime.search.ties import TieBreak
from simdsl.runtime.task import Task, TaskMaker

# Fewer pairs are not worth a thread of their own.
_PAIRS_FOR_A_THREAD = 2**21


def find_hits(
    make_task: TaskMaker,
    queries: Dataset,
    rows: Dataset,
    request: Request,
    *,
    tie_break: TieBreak | None = None,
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
    columns, ties = columns or ColumnCache(), None
    if tie_break:
        own_start = None if first_own is None else first_own - offset
        ties = _Ties(tie_break, make_task, queries, rows, request, own_start, threads, columns)
        request = replace(request, k=request.k and request.k + 1)  # One more shows a tie for the last place.
    method, task = choose_method(make_task, queries, rows, request, columns)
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
                hits = hits._replace(queries=hits.queries + done) if done else hits
                hits = ties.settled(hits) if ties else hits
                yield hits._replace(rows=hits.rows + offset) if offset else hits
                done = batch.stop
                if progress:
                    progress(done, n_queries)


def _mended(hits: Found, nans: Found, first_query: int, task: Task, request: Request) -> Found:
    """A NaN is either an undefined pair, which raises, or hides a value that may be a hit."""
    if not len(nans.rows):
        return hits
    nans = nans.take(np.lexsort((nans.rows, nans.queries)))
    scores = request.rounded(task.mend(nans.queries + first_query, nans.rows))
    return merge([hits, nans._replace(scores=scores)], request)


@dataclass
class _Ties:
    """Settles the ties of one search."""

    tie_break: TieBreak
    make_task: TaskMaker
    queries: Dataset
    rows: Dataset
    request: Request
    own_start: int | None
    threads: int | None
    columns: ColumnCache

    def settled(self, hits: Found) -> Found:
        """From hits in the order of their scores and rows, with one more than k where there are as many."""
        k = self.request.k
        repeats = np.flatnonzero(
            (hits.scores[1:] == hits.scores[:-1]) & (hits.queries[1:] == hits.queries[:-1])
        )
        if not len(repeats):
            return first(hits, k)
        tied, values = np.union1d(repeats, repeats + 1), np.zeros(len(hits.rows))
        values[tied] = self._inner(hits.take(tied))
        if self.tie_break.is_sharp(self.tie_break.rounded(values[tied])).all():
            return first(hits, k)
        # Where a tie that rounding made runs past the last place, rows that were not kept may be nearer.
        spare = repeats[repeats + 1 - hits.queries.searchsorted(hits.queries[repeats]) == k] + 1
        spare = spare[~self.tie_break.is_sharp(self.tie_break.rounded(values[spare]))]
        if k and len(spare):
            more, more_values = self._nearest(hits.take(spare), hits, k)
            hits, values = concatenated([hits, more]), np.r_[values, more_values]
        return merge_by_keys(hits, self.tie_break.keys(values), self.request)

    def _inner(self, pairs: Found) -> Floats:
        return score_pairs(self.tie_break.make_task, self.queries, pairs.queries, self.rows, pairs.rows)

    def _nearest(self, last: Found, known: Found, k: int) -> tuple[Found, Floats]:
        """The further pairs that tie with these last hits and are nearest by the inner quantity, with it."""
        request = Request(k + 1, None, self.tie_break.sign, self.tie_break.rounded)
        search = self.tie_break.make_task, self.queries[last.queries], self.rows, request
        places, j, values = concatenated(list(find_hits(*search, threads=self.threads, columns=self.columns)))
        i = last.queries[places]
        is_new = ~np.isin(self._numbers(i, j), self._numbers(known.queries, known.rows))
        if self.own_start is not None:
            is_new &= j != i + self.own_start
        places, i, j, values = places[is_new], i[is_new], j[is_new], values[is_new]
        scores = score_pairs(self.make_task, self.queries, i, self.rows, j)
        is_tied = scores == last.scores[places]
        return Found(i, j, scores).take(is_tied), values[is_tied]

    def _numbers(self, i: Indices, j: Indices) -> Indices:
        return i * len(self.rows) + j

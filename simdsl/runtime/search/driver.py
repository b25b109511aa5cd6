"""The hits of some queries in some rows, batch by batch, on threads."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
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


@dataclass(slots=True)
class Lookup:
    """Some queries, the rows to search for them, and a measure that is fitted already."""

    make_task: TaskMaker
    queries: Dataset
    rows: Dataset
    request: Request
    tie_break: TieBreak | None = None
    first_own: int | None = None
    """If given, the queries are the rows from this position on, and each leaves itself out."""
    offset: int = 0
    """The position of the first row. The hits in several parts of a table join by `merge`."""
    threads: int | None = None
    columns: ColumnCache = field(default_factory=ColumnCache)

    @property
    def first_left_out(self) -> int:
        """The place in `rows` that the first query leaves out. It is out of reach if no query does so."""
        return -len(self.queries) if self.first_own is None else self.first_own - self.offset

    def score(self, make_task: TaskMaker, i: Indices, j: Indices) -> Floats:
        return score_pairs(make_task, self.queries, i, self.rows, j)


def find_hits(lookup: Lookup, progress: Progress = None) -> Iterator[Found]:
    """The hits, in order, a bounded number at a time."""
    request, tie_break, offset = lookup.request, lookup.tie_break, lookup.offset
    if tie_break:
        request = replace(request, k=request.k and request.k + 1)  # One more shows a tie for the last place.
    method, task = choose_method(lookup.make_task, lookup.queries, lookup.rows, request, lookup.columns)
    n_queries, n_rows, threads = len(lookup.queries), len(lookup.rows), thread_count(lookup.threads)
    if not n_queries or not n_rows:
        return
    heap_size = request.k if request.k and request.k < n_rows else 1
    share = max(-(-n_queries // threads), _PAIRS_FOR_A_THREAD // n_rows)
    size = max(1, min(method.batch, share, MAX_PAIRS // heap_size))

    def work(batch: slice) -> tuple[Found, Found] | None:
        left_out = np.arange(batch.start, batch.stop) + lookup.first_left_out
        try:
            return method.find(batch, Collector(request, left_out, n_rows, task.mends, ending))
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
                hits = _with_ties_broken(lookup, tie_break, hits) if tie_break else hits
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


def _with_ties_broken(lookup: Lookup, tie_break: TieBreak, hits: Found) -> Found:
    """From hits in the order of their scores and rows, with one more than k where there are as many."""
    k = lookup.request.k
    repeats = np.flatnonzero((hits.scores[1:] == hits.scores[:-1]) & (hits.queries[1:] == hits.queries[:-1]))
    if not len(repeats):
        return first(hits, k)
    tied, values = np.union1d(repeats, repeats + 1), np.zeros(len(hits.rows))
    values[tied] = lookup.score(tie_break.make_task, hits.queries[tied], hits.rows[tied])
    if tie_break.is_sharp(tie_break.rounded(values[tied])).all():
        return first(hits, k)
    # Where a tie that rounding made runs past the last place, rows that were not kept may be nearer.
    spare = repeats[repeats + 1 - hits.queries.searchsorted(hits.queries[repeats]) == k] + 1
    spare = spare[~tie_break.is_sharp(tie_break.rounded(values[spare]))]
    if k and len(spare):
        more, more_values = _further_ties(lookup, tie_break, hits.take(spare), hits, k)
        hits, values = concatenated([hits, more]), np.r_[values, more_values]
    return merge_by_keys(hits, tie_break.keys(values), lookup.request)


def _further_ties(
    lookup: Lookup, tie_break: TieBreak, last: Found, known: Found, k: int
) -> tuple[Found, Floats]:
    """The new pairs that tie with these last hits and are nearest by the inner quantity, and its values."""
    request, n_rows = Request(k + 1, None, tie_break.sign, tie_break.rounded), len(lookup.rows)
    search = tie_break.make_task, lookup.queries[last.queries], lookup.rows, request
    by_inner = Lookup(*search, threads=lookup.threads, columns=lookup.columns)
    places, j, values = concatenated(list(find_hits(by_inner)))
    i = last.queries[places]
    is_new = ~np.isin(i * n_rows + j, known.queries * n_rows + known.rows) & (j != i + lookup.first_left_out)
    places, i, j, values = places[is_new], i[is_new], j[is_new], values[is_new]
    scores = lookup.score(lookup.make_task, i, j)
    is_tied = scores == last.scores[places]
    return Found(i, j, scores).take(is_tied), values[is_tied]

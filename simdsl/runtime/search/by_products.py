"""The search of a formula of one dot product or Euclidean distance, screened in float32.

Filter and refine: it keeps a few more than k candidates, by a lower bound on their cost, and scores those.
Where a pair that it passed over might still beat a hit, the query is searched again with exact blocks.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.search.screen import float32_kernel, screen_kernel
from simdsl.lower.screening import MAX_WIDTH, Screen, make_screen
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.blas import one_blas_thread
from simdsl.runtime.dense.tile_scorer import Panels, VectorScorer
from simdsl.runtime.kernel_cache import kernel
from simdsl.runtime.matrix import listed_pairs
from simdsl.runtime.search.by_blocks import BlockSearch
from simdsl.runtime.search.collector import Abandoned, Collector
from simdsl.runtime.search.found import Found, Request, concatenated, merge
from simdsl.runtime.task import Task

# Smaller jobs are done in less time than it takes to compile the screen, or to convert the rows.
_MIN_WIDTH, _MIN_QUERIES, _MIN_ENTRIES = 16, 16, 2**28
_BATCH, _BREADTH, _BATCH_ENTRIES = 1024, 240, 2**21
# Scoring one listed pair takes about as long as this many pairs of an exact block.
_LISTED_PAIR_COST = 32


def screen_for(scorer: VectorScorer, request: Request) -> Screen | None:
    """None if there is none, or it would not pay for this many queries, rows and columns."""
    (queries, rows), width = scorer.shape, scorer.n
    is_large = queries >= _MIN_QUERIES and queries * rows * width >= _MIN_ENTRIES
    if not (is_large and _MIN_WIDTH <= width <= MAX_WIDTH):
        return None
    if request.threshold is None and _oversampled(request.k or rows) * _LISTED_PAIR_COST > rows:
        return None
    return make_screen(scorer.plan, request.sign)


def _oversampled(k: int) -> int:
    return k + k // 8 + 4


class ProductSearch:
    def __init__(self, task: Task, scorer: VectorScorer, screen: Screen) -> None:
        self._task, self._scorer, self._screen = task, scorer, screen
        self._n_rows, self._width = scorer.shape[1], (width := scorer.n)
        self.batch = min(_BATCH, _BATCH_ENTRIES // width)
        self._centre = np.zeros(width)
        if screen.subtracts:
            # The error grows with the vectors' lengths, so they are measured from among the rows.
            panels = scorer.y.piece(slice(0, min(self._n_rows, _BREADTH)))
            first = panels[:, -width:].transpose(1, 0, 2).reshape(width, -1)
            self._centre = np.sort(first)[:, first.shape[1] // 2].copy()

    def find(self, queries: slice, collector: Collector) -> tuple[Found, Found]:
        request, n_queries = collector.request, len(collector.left_out)
        candidates = replace(collector, request=replace(request, k=request.k and _oversampled(request.k)))
        try:
            self._offer(queries, candidates)
        except Abandoned:
            return self._exactly(np.arange(n_queries), queries, collector)
        passed_over, (pairs, _) = candidates.bars(), candidates.results()
        scores = request.rounded(
            listed_pairs(self._task, pairs.queries + queries.start, pairs.rows, mended=False)
        )
        scored = pairs._replace(scores=scores)
        hits, nans = merge([scored], request), scored.take(np.isnan(scores) & collector.lists_nans)
        unsure = request.rounded(passed_over) <= _bars(hits, n_queries, request)
        if not unsure.any():
            return hits, nans
        more_hits, more_nans = self._exactly(np.flatnonzero(unsure), queries, collector)
        hits, nans = hits.take(~unsure[hits.queries]), nans.take(~unsure[nans.queries])
        return merge([hits, more_hits], request), concatenated([nans, more_nans])

    def _offer(self, queries: slice, candidates: Collector) -> None:
        (x_floats, x), run = self._side(self._scorer.x, queries), kernel(screen_kernel, self._screen)
        with one_blas_thread, np.errstate(all="ignore"):
            for rows in spans(0, self._n_rows, _BREADTH):
                y_floats, y = self._side(self._scorer.y, rows)
                run(candidates.state, x_floats.T @ y_floats, self._width, rows.start, *x, *y)
                candidates.check()
                if candidates.n_listed * _LISTED_PAIR_COST > len(candidates.left_out) * self._n_rows:
                    raise Abandoned

    def _side(self, side: Panels, rows: slice) -> tuple[NDArray[np.float32], tuple[Floats, Floats, int, int]]:
        """These rows as a float32 factor of the product, and as arguments of the screen."""
        panels = side.piece(rows)
        count, length, lanes = panels.shape
        floats, sizes = np.empty((self._width, count * lanes), np.float32), np.empty((2, count * lanes))
        kernel(float32_kernel)(
            panels[:, -self._width :], count, length, self._width, self._centre, floats, sizes
        )
        return floats, (panels, sizes, rows.stop - rows.start, count * lanes)

    def _exactly(self, chosen: Indices, queries: slice, collector: Collector) -> tuple[Found, Found]:
        search = BlockSearch(self._scorer.with_x(self._scorer.x.rows[queries][chosen]))
        hits, nans = search.find(
            slice(0, len(chosen)), replace(collector, left_out=collector.left_out[chosen])
        )
        return hits._replace(queries=chosen[hits.queries]), nans._replace(queries=chosen[nans.queries])


def _bars(hits: Found, n_queries: int, request: Request) -> Floats:
    """What a further pair would have to cost, at most, to be a hit of each query."""
    bars, counts = np.full(n_queries, request.bar), np.bincount(hits.queries, minlength=n_queries)
    full = counts == request.k
    bars[full] = hits.scores[counts.cumsum()[full] - 1] * request.sign
    return bars

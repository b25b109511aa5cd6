"""Whole results from a scorer: a matrix, its upper triangle, its bands, or row against row.

All take the same options. `on_nan(i, j)` gives the value of a pair that came out as NaN, or raises; it and
`progress(done, total)` are called on the caller's thread, in an order that does not depend on `threads`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simdsl.compute.arrays import Floats, Indices, spans
from simdsl.compute.results import result_array
from simdsl.compute.schedule import block_pairs, block_shape, flat_shape, in_order, thread_count
from simdsl.compute.scorer import Scorer
from simdsl.errors import DataError

Progress = Callable[[int, int], object] | None
OnNan = Callable[[int, int], float] | None
Block = tuple[slice, slice]

_BAND_VALUES = 2**22
# Listed pairs share no work, and are read from all over memory.
_LISTED_PAIR_COST = 10


class _Job:
    def __init__(
        self, scorer: Scorer, X: Any, Y: Any, threads: int | None, progress: Progress, on_nan: OnNan
    ) -> None:
        self.scorer, self.threads, self.progress, self.on_nan = (
            scorer,
            thread_count(threads),
            progress,
            on_nan,
        )
        self.x, self.y = scorer.prepare(X, "x"), scorer.prepare(X if Y is None else Y, "y")
        self.shape = len(self.x), len(self.y)
        self.done = 0

    def blocks(self, rows: slice, upper: bool) -> Iterator[Block]:
        """With `upper`, each band of rows starts with the square on the diagonal."""
        height, breadth = block_shape(self.scorer.pair_cost, rows.stop - rows.start, self.shape[1])
        if getattr(self.scorer, "likes_long_rows", False) and not upper and breadth < self.shape[1]:
            height, breadth = flat_shape(self.scorer.pair_cost)
        for band in spans(0, rows.stop - rows.start, height):
            band = slice(rows.start + band.start, rows.start + band.stop)
            if upper:
                yield band, band
            for columns in spans(band.stop if upper else 0, self.shape[1], breadth):
                yield band, columns

    def score(self, block: Block, values: Floats | None = None) -> tuple[Floats, NDArray[np.bool_] | None]:
        """The block's values, and where they are NaN if that matters and may be so."""
        rows, columns = block
        values = np.empty((_length(rows), _length(columns))) if values is None else values
        may_hold_nan = self.scorer.block(self.x, rows, self.y, columns, values)
        nans = np.isnan(values) if may_hold_nan and self.on_nan else None
        return values, nans if nans is not None and nans.any() else None

    def run(
        self, work: Callable[[Block], Any], blocks: Iterable[Block], upper: bool, total: int
    ) -> Iterator[tuple[int, int, float]]:
        """Do the work, which returns a block's NaNs, and give the value that each of them is to have."""
        with closing(in_order(work, blocks, self.threads)) as results:
            for (rows, columns), nans in results:
                if nans is not None and self.on_nan:
                    for i, j in np.argwhere(nans) + (rows.start, columns.start):  # noqa: RUF005
                        if j >= i or not upper:
                            yield i, j, self.on_nan(int(i), int(j))
                if self.progress:
                    self.done += _pairs_in(rows, columns, upper)
                    self.progress(self.done, total)

    def fill(self, out: NDArray[Any], band: slice, mirror: bool) -> None:
        """Put a band of rows into `out`."""
        in_place = out.dtype == np.float64 and out.flags.c_contiguous and out.flags.aligned

        def work(block: Block) -> Any:
            rows, columns = block
            place = out[rows.start - band.start : rows.stop - band.start, columns]
            values, nans = self.score(block, place if in_place else None)
            if not in_place:
                _copy(values, place)
            if mirror:
                _mirror(values, out, rows, columns)
            return nans

        total = self.shape[0] * (self.shape[0] + 1) // 2 if mirror else self.shape[0] * self.shape[1]
        for i, j, value in self.run(work, self.blocks(band, mirror), mirror, total):
            out[i - band.start, j] = value
            if mirror:
                out[j, i] = value


def _length(part: slice) -> int:
    return int(part.stop - part.start)


def _pairs_in(rows: slice, columns: slice, upper: bool) -> int:
    if not upper:
        return _length(rows) * _length(columns)
    return int((columns.stop - np.arange(rows.start, rows.stop)).clip(0, _length(columns)).sum())


def _copy(values: Floats, place: NDArray[Any], where: Any = True) -> None:
    with np.errstate(over="ignore", under="ignore"):  # In float32, a value out of range rounds to inf or 0.
        np.copyto(place, values, where=where)


def _mirror(values: Floats, out: NDArray[Any], rows: slice, columns: slice) -> None:
    """Copy a block's values from above the diagonal to below it."""
    if rows == columns:
        _copy(values.T.copy(), out[rows, rows], where=np.tri(_length(rows), k=-1, dtype=bool))
    else:
        _copy(values.T, out[columns, rows])


def pairwise(
    scorer: Scorer,
    X: Any,
    Y: Any = None,
    *,
    symmetric: bool = False,
    out: Any = None,
    dtype: DTypeLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
    on_nan: OnNan = None,
) -> NDArray[Any]:
    """Every row of X against every row of Y, or of X. On one table, `symmetric` halves the work."""
    job = _Job(scorer, X, Y, threads, progress, on_nan)
    result = result_array(job.shape, out, dtype, X, Y)
    job.fill(np.asarray(result), slice(0, job.shape[0]), mirror=symmetric and Y is None)
    return result


def bands(
    scorer: Scorer,
    X: Any,
    Y: Any = None,
    *,
    dtype: DTypeLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
    on_nan: OnNan = None,
) -> Iterator[NDArray[Any]]:
    """The rows of the matrix from the top, a few at a time, so that it is never held whole."""
    job = _Job(scorer, X, Y, threads, progress, on_nan)
    for band in spans(0, job.shape[0], max(1, _BAND_VALUES // max(1, job.shape[1]))):
        result = result_array((_length(band), job.shape[1]), None, dtype)
        job.fill(result, band, mirror=False)
        yield result


def pdist(
    scorer: Scorer,
    X: Any,
    *,
    out: Any = None,
    dtype: DTypeLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
    on_nan: OnNan = None,
) -> NDArray[Any]:
    """The pairs i < j in SciPy's order."""
    job = _Job(scorer, X, None, threads, progress, on_nan)
    n = job.shape[0]
    result = result_array((n * (n - 1) // 2,), out, dtype, X)
    flat = np.asarray(result)

    def place(i: int, j: int) -> int:
        return i * (2 * n - i - 3) // 2 + j - 1

    def work(block: Block) -> Any:
        rows, columns = block
        values, nans = job.score(block)
        with np.errstate(over="ignore", under="ignore"):
            for i, row in zip(range(rows.start, columns.stop - 1), values, strict=False):
                first = max(i + 1, columns.start)
                flat[place(i, first) : place(i, columns.stop)] = row[first - columns.start :]
        return None if nans is None else np.triu(nans, rows.start - columns.start + 1)

    for i, j, value in job.run(work, job.blocks(slice(0, n), upper=True), True, n * (n + 1) // 2):
        flat[place(i, j)] = value
    return result


def paired(
    scorer: Scorer,
    X: Any,
    Y: Any,
    *,
    out: Any = None,
    dtype: DTypeLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
    on_nan: OnNan = None,
) -> NDArray[Any]:
    """Each row of X against the row of Y at the same position."""
    job = _Job(scorer, X, Y, threads, progress, on_nan)
    n = job.shape[0]
    if n != job.shape[1]:
        raise DataError(f"Paired tables must have equally many rows, not {n:,} and {job.shape[1]:,}.")
    result = result_array((n,), out, dtype, X, Y)

    def work(part: slice) -> Indices:
        rows = np.arange(part.start, part.stop)
        values = scorer.pairs(job.x, rows, job.y, rows)
        _copy(values, result[part])
        return rows[np.isnan(values)]

    parts = spans(0, n, block_pairs(_LISTED_PAIR_COST * scorer.pair_cost))
    with closing(in_order(work, parts, job.threads)) as results:
        for part, nans in results:
            if on_nan:
                result[nans] = [on_nan(i, i) for i in nans.tolist()]
            if progress:
                progress(part.stop, n)
    return result

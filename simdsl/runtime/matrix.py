"""Results from a task: a matrix, its triangle, its bands, or listed pairs. Ctrl-C is heard between blocks."""

import operator
from collections.abc import Callable, Iterator
from contextlib import closing
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simdsl.data.dataset import Dataset
from simdsl.data.memory import memory_limit
from simdsl.errors import DataError
from simdsl.runtime.array_types import Floats, Indices, length, shifted, spans
from simdsl.runtime.schedule import TILE, block_pairs, block_shape, in_order, thread_count
from simdsl.runtime.task import Task
from simdsl.views.row_steps import stored_values

Progress = Callable[[int, int], object] | None
Block = tuple[slice, slice]

_BAND_VALUES, _SQUARE = 2**22, 128
_ROUNDING = 1e-10
# Listed pairs share no work, and are read from all over memory.
_LISTED_PAIR_COST = 10
# A decorator: in a float32 result, a value out of range rounds to infinity or 0, with no warning.
_narrowing = np.errstate(over="ignore", under="ignore")
_store: Callable[[Any, Any, Floats], None] = _narrowing(operator.setitem)


class Matrix:
    """Makes one result of a task.

    `task.mend` and `progress(done, total)` are called on the caller's thread, in an order that does not
    depend on `threads`.
    """

    def __init__(self, task: Task, threads: int | None = None, progress: Progress = None) -> None:
        self._task, self._threads, self._progress = task, thread_count(threads), progress
        self._shape, self._done = task.scorer.shape, 0

    def pairwise(
        self, out: Any = None, dtype: DTypeLike | None = None, *, symmetric: bool = False
    ) -> NDArray[Any]:
        """Every row of x against every row of y. On one table, `symmetric` halves the work."""
        result = result_array(self._shape, out, dtype)
        self._fill(np.asarray(result), slice(0, self._shape[0]), mirror=symmetric and self._task.may_mirror)
        return result

    def bands(self, dtype: DTypeLike | None = None) -> Iterator[NDArray[Any]]:
        """The rows of the matrix from the top, a few at a time, so that it is never held whole."""
        n_rows, n_columns = self._shape
        for band in spans(0, n_rows, max(1, _BAND_VALUES // max(1, n_columns))):
            result = result_array((length(band), n_columns), None, dtype)
            self._fill(result, band, mirror=False)
            yield result

    def pdist(self, out: Any = None, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """The pairs i < j in SciPy's order."""
        n = self._shape[0]
        result = result_array((n * (n - 1) // 2,), out, dtype)
        flat = np.asarray(result)

        def place(i: Any, j: Any) -> Any:
            return i * (2 * n - i - 3) // 2 + j - 1

        def work(block: Block) -> Any:
            rows, columns = block
            values, nans = self._score(block)
            for i, row in zip(range(rows.start, columns.stop - 1), values, strict=False):
                first = max(i + 1, columns.start)
                flat[place(i, first) : place(i, columns.stop)] = row[first - columns.start :]
            return None if nans is None else np.triu(nans, rows.start - columns.start + 1)

        for i, j, value in self._run(work, slice(0, n), upper=True):
            _store(flat, place(i, j), value)
        return result

    def paired(self, out: Any = None, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """Each row of x against the row of y at the same position."""
        task, (n, others) = self._task, self._shape
        if n != others:
            raise DataError(f"Paired tables must have equally many rows, not {n:,} and {others:,}.")
        result = result_array((n,), out, dtype)

        def work(part: slice) -> Indices:
            rows = np.arange(part.start, part.stop)
            values = task.scorer.pairs(rows, rows)
            _store(result, part, values)
            return rows[np.isnan(values)]

        parts = spans(0, n, block_pairs(_LISTED_PAIR_COST * task.scorer.pair_cost))
        with closing(in_order(work, parts, self._threads)) as results:
            for part, nans in results:
                if task.mends:
                    _store(result, nans, task.mend(nans, nans))
                self._advance(length(part), n)
        return result

    def blocks(self, rows: slice, *, upper: bool) -> Iterator[Block]:
        """With `upper`, each band of rows starts with the square on the diagonal."""
        scorer, n_columns = self._task.scorer, self._shape[1]
        height, breadth = block_shape(scorer.pair_cost, length(rows), n_columns)
        if scorer.likes_long_rows and not upper and breadth < n_columns:
            # Few and long rows fill each fresh page of the result while it is still in the cache.
            height, breadth = TILE, max(1, 2 * block_pairs(scorer.pair_cost) // TILE)
        for part in spans(0, length(rows), height):
            band = shifted(part, rows.start)
            if upper:
                yield band, band
            for columns in spans(band.stop if upper else 0, n_columns, breadth):
                yield band, columns

    def _fill(self, out: NDArray[Any], band: slice, mirror: bool) -> None:
        """Put a band of rows into `out`."""
        in_place = out.dtype == np.float64 and out.flags.c_contiguous and out.flags.aligned

        def work(block: Block) -> Any:
            rows, columns = block
            place = out[shifted(rows, -band.start), columns]
            values, nans = self._score(block, place if in_place else None)
            if not in_place:
                place[...] = values
            if mirror and rows == columns:
                np.copyto(place, values.T.copy(), where=np.tri(len(place), k=-1, dtype=bool))
            elif mirror:
                out[columns, rows] = values.T
            return nans

        for i, j, value in self._run(work, band, upper=mirror):
            _store(out, (i - band.start, j), value)
            if mirror:
                _store(out, (j, i), value)

    def _score(self, block: Block, values: Floats | None = None) -> tuple[Floats, NDArray[np.bool_] | None]:
        """The block's values, and where they are NaN, if any is and must not stay so."""
        rows, columns = block
        values = np.empty((length(rows), length(columns))) if values is None else values
        may_hold_nan = self._task.scorer.block(rows, columns, values)
        nans = np.isnan(values) if may_hold_nan and self._task.mends else None
        return values, nans if nans is not None and nans.any() else None

    def _run(
        self, work: Callable[[Block], Any], band: slice, upper: bool
    ) -> Iterator[tuple[Indices, Indices, Floats]]:
        """Do the work, which returns a block's NaNs, and give their places and their right values."""
        n_rows, n_columns = self._shape
        total = n_rows * (n_rows + 1) // 2 if upper else n_rows * n_columns
        with closing(in_order(_narrowing(work), self.blocks(band, upper=upper), self._threads)) as results:
            for (rows, columns), nans in results:
                if nans is not None:
                    i, j = np.nonzero(np.triu(nans) if upper and rows == columns else nans)
                    i, j = i + rows.start, j + columns.start
                    yield i, j, self._task.mend(i, j)
                height = length(rows)
                below = height * (height - 1) // 2 if upper and rows == columns else 0
                self._advance(height * length(columns) - below, total)

    def _advance(self, pairs: int, total: int) -> None:
        self._done += pairs
        if self._progress:
            self._progress(self._done, total)


def even_out(matrix: NDArray[Any]) -> None:
    """Mirror the values that differ from their mirror images only by rounding."""
    tolerance = max(_ROUNDING, 2 * float(np.finfo(matrix.dtype).eps))
    for rows in spans(0, len(matrix), _SQUARE):
        for columns in spans(0, rows.stop, _SQUARE):
            lower, upper = matrix[rows, columns], matrix[columns, rows].T.copy()
            with np.errstate(all="ignore"):
                agree = abs(lower - upper) <= tolerance * np.minimum(abs(lower), abs(upper))
            np.copyto(lower, upper, where=np.tril(agree) if rows == columns else agree)


def fill_rows(task: Task, queries: slice, out: Floats) -> bool:
    """As `Scorer.block`, against all rows."""
    breadth = max(1, block_pairs(task.scorer.pair_cost) // max(1, length(queries)) // TILE) * TILE
    return sum(task.scorer.block(queries, rows, out[:, rows]) for rows in spans(0, out.shape[1], breadth)) > 0


def mended_rows(task: Task, queries: slice) -> Floats:
    values = np.empty((length(queries), task.scorer.shape[1]))
    if fill_rows(task, queries, values):
        task.mend_block(queries, slice(0, task.scorer.shape[1]), values)
    return values


def listed_pairs(task: Task, i: Indices, j: Indices, *, mended: bool = True) -> Floats:
    values, score = np.empty(len(i)), task.mended_pairs if mended else task.scorer.pairs
    for part in spans(0, len(i), max(1, block_pairs(task.scorer.pair_cost) // 4)):
        values[part] = score(i[part], j[part])
    return values


def result_array(shape: tuple[int, ...], out: Any, dtype: DTypeLike | None) -> NDArray[Any]:
    if out is None:
        return _allocate(shape, _float_type(np.float64 if dtype is None else dtype, "dtype"))
    if not isinstance(out, np.ndarray):
        raise DataError(f"out must be a NumPy array or memory map, not {type(out).__name__}.")
    _float_type(out.dtype, "out")
    if dtype is not None and _float_type(dtype, "dtype") != out.dtype:
        raise DataError(f"out is {out.dtype} but dtype is {np.dtype(dtype)}. Give only one of them.")
    if out.shape != shape:
        raise DataError(f"out has shape {out.shape}, but the result has shape {shape}.")
    if not out.flags.writeable:
        raise DataError("out is read-only.")
    return out


def require_apart(out: Any, *tables: Dataset | None) -> None:
    if isinstance(out, np.ndarray):
        held = (stored_values(table) for table in tables if table is not None)
        if any(np.shares_memory(out, values) for values in held):
            raise DataError("out shares memory with the data, which it would overwrite.")


def _float_type(dtype: DTypeLike, name: str) -> np.dtype[Any]:
    try:
        found = np.dtype(dtype)
    except TypeError:
        raise DataError(f"{name} must be float64 or float32, not {dtype!r}.") from None
    if found not in (np.float64, np.float32):
        raise DataError(f"{name} must be float64 or float32, not {found}.")
    return found


def _allocate(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    size = prod(shape) * dtype.itemsize
    # The system may grant more than it has, and end the process only when the array is being filled.
    if size <= memory_limit():
        try:
            return np.empty(shape, dtype)
        except MemoryError:
            pass
    raise DataError(
        f"The result of {' x '.join(f'{length:,}' for length in shape)} values needs {size / 1e9:,.1f} GB, "
        "which does not fit in memory. Give a memory map as out=, or search for the best matches only."
    )

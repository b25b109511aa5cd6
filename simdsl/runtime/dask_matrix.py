"""The matrix of Dask arrays, as a Dask array whose blocks are computed when they are asked for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import DTypeLike, NDArray

from simdsl.data.dataset import Dataset
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError
from simdsl.runtime.matrix import Matrix
from simdsl.runtime.task import TaskMaker

# A block of the result then takes at most 128 MiB, whatever the chunks of the input.
_MOST_ROWS = 4096


def lazy_pairwise(
    make_task: TaskMaker, X: Any, Y: Any, *, symmetric: bool, universe: int | None, **options: Any
) -> Any:
    """The options are `engine`, `dtype` and `threads`. What needs no values is checked at once."""
    x, empty_x = _side(X, None if Y is None else "X", universe)
    y, empty_y = (x, empty_x) if Y is None else _side(Y, "Y", universe)
    scoring = _Scoring(make_task, symmetric, **options)
    meta = scoring.matrix(empty_x, empty_y)
    return da.blockwise(scoring, "ij", x, "i", y, "j", meta=meta, align_arrays=False, token="pairwise")


@dataclass(frozen=True)
class _Scoring:
    make_task: TaskMaker
    symmetric: bool
    engine: str
    dtype: DTypeLike | None
    threads: int | None

    def __call__(self, x: tuple[int, Dataset], y: tuple[int, Dataset]) -> NDArray[Any]:
        """Below the diagonal it repeats the work above, so that the two agree to the last bit."""
        if not self.symmetric or x[0] < y[0]:
            return self.matrix(x[1], y[1])
        return self.matrix(x[1], None) if x[0] == y[0] else self.matrix(y[1], x[1]).T

    def matrix(self, x: Dataset, y: Dataset | None) -> NDArray[Any]:
        # "auto" goes by what a process has compiled, and a block must be the same on every worker.
        engine = "native" if self.engine == "auto" else self.engine
        task = self.make_task(x, y, engine=engine, n_pairs=len(x) ** 2)
        matrix = Matrix(task, 1 if self.threads is None else self.threads)
        return matrix.pairwise(dtype=self.dtype, symmetric=y is None)


def _side(table: Any, source: str | None, universe: int | None) -> tuple[Any, Dataset]:
    """A Dask array of one axis whose chunks are Datasets, and the table without its rows."""
    if not isinstance(table, da.Array):
        data = as_dataset(table, source=source, universe=universe).numbered()
        positions = da.arange(len(data), chunks=_MOST_ROWS)
        whole = delayed(data, traverse=False)
        return positions.map_blocks(_taken, whole, meta=positions._meta), data[:0]
    if np.isnan(table.shape).any():
        raise DataError("The size of this Dask array is unknown. Call its compute_chunk_sizes() first.")
    empty = as_dataset(np.empty((0, *table.shape[1:]), table.dtype), source=source, universe=universe)
    heights = [
        min(_MOST_ROWS, height - start)
        for height in table.chunks[0]
        for start in range(0, height, _MOST_ROWS)
    ]
    table = table.rechunk((tuple(heights) or (0,), -1))
    positions = da.arange(len(table), chunks=table.chunks[:1])
    blocks = da.blockwise(_numbered, "i", positions, "i", table, "ik", meta=positions._meta, source=source)
    return blocks, empty


def _taken(positions: NDArray[np.intp], data: Dataset) -> tuple[int, Dataset]:
    start = int(positions[:1].sum())
    return start, data[start : start + len(positions)]


def _numbered(positions: NDArray[np.intp], chunks: list[Any], source: str | None) -> tuple[int, Dataset]:
    """Messages name a row by its place in the whole array."""
    data = as_dataset(chunks[0], source=source)
    return int(positions[:1].sum()), replace(data, labels=tuple(positions.tolist()))

"""A measure's values on data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simdsl.api.definition import Definition
from simdsl.data.checks import refuse_masked
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import is_a
from simdsl.data.inputs import as_dataset, as_row
from simdsl.errors import DataError, FormulaError
from simdsl.ir.tree import Node, uses_counts
from simdsl.language.entry import Kind
from simdsl.limits.resolution import AHEAD
from simdsl.lower.program import to_program
from simdsl.lower.view_symmetry import is_symmetric_as_written, is_symmetric_at_limits
from simdsl.runtime.broadcast import on_counts
from simdsl.runtime.composed.view_task import composed_task
from simdsl.runtime.matrix import Matrix, Progress, even_out
from simdsl.runtime.plain_tasks import plain_task
from simdsl.runtime.recomputing import count_pairs
from simdsl.runtime.result_array import require_apart
from simdsl.runtime.single import single_pair
from simdsl.runtime.task import FIRST, Task, refusal
from simdsl.views.entry_domains import check_counts, check_needs, if_plainly_met

if TYPE_CHECKING:
    import pandas as pd


class Evaluation(Definition):
    def __call__(self, x: object, y: object, *, universe: int | None = None) -> float:
        """The value for one pair.

        >>> import simdsl as sd
        >>> sd.measure("a/(a+b+c)")([0, 0, 1, 1, 1], [0, 1, 1, 0, 1])
        0.5
        """
        if type(x) is np.ndarray and x.ndim == 1 and x.size and universe is None and not self.is_composed:
            # The kernels check their input, and answer NaN to anything that needs a closer look.
            value = self._single_on_counts(x, y) if x.item(0) in (0, 1) else nan
            if value != value:
                value = self._single_on_vectors(x, y)
            if value == value:
                return value
        rows = as_row(x, source="x", universe=universe), as_row(y, source="y", universe=universe)
        return float(task_of(self, *rows, engine="native", n_pairs=1).mended_pairs(FIRST, FIRST)[0])

    @cached_property
    def _single_on_counts(self) -> Callable[[object, object], float]:
        return single_pair(if_plainly_met(program_of(self, counts=True), self.needs, counts=True))

    @cached_property
    def _single_on_vectors(self) -> Callable[[object, object], float]:
        if uses_counts(self.tree):
            return lambda x, y: nan
        return single_pair(if_plainly_met(program_of(self, counts=False), self.needs, counts=False))

    def from_counts(self, a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike | None = None) -> Any:
        """The value for these counts: numbers, or arrays that broadcast. Leave d out if it does not matter.

        >>> import simdsl as sd
        >>> sd.measure("phi").from_counts(a=6, b=0, c=0, d=[0, 4]).tolist()
        [1.0, 1.0]
        """
        program = program_of(self, counts=True)
        if d is None and not program.reads.isdisjoint("dn"):
            raise DataError("This formula needs d, the number of positions that neither object has.")
        counts = [
            _checked_count(name, count)
            for name, count in zip("abcd", (a, b, c, 0 if d is None else d), strict=True)
        ]
        try:
            counts = list(np.broadcast_arrays(*counts))
        except ValueError:
            raise DataError(
                f"The counts have the shapes {', '.join(str(c.shape) for c in counts)}."
            ) from None
        check_counts(self.needs, *counts[:3])
        values = values_on_counts(self, counts)
        for place in () if self.allows_nan else map(tuple, np.argwhere(np.isnan(values))[:1]):
            raise refusal(self.tree, count_pairs(*(count[place] for count in counts)), "")
        return values if values.ndim else float(values)

    def pairwise(
        self,
        X: object,
        Y: object = None,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> NDArray[Any] | pd.DataFrame:
        """Every row of X against every row of Y, or of X. Labelled rows give a DataFrame, except with `out`.

        If either is a Dask array, so is the result, and nothing is computed yet.

        >>> import simdsl as sd
        >>> sd.measure("dist").pairwise([[0, 0], [3, 4]]).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        """
        Y = None if Y is X else Y
        if is_a(X, "dask.array", "Array") or is_a(Y, "dask.array", "Array"):
            from simdsl.runtime.dask_matrix import lazy_pairwise

            if out is not None or progress:
                raise DataError(
                    "A Dask result is lazy, so it takes no out= or progress=. Use dask.array.store."
                )
            symmetric = Y is None and self._is_symmetric
            how: dict[str, Any] = {"dtype": dtype, "threads": threads, "engine": engine, "universe": universe}
            return lazy_pairwise(partial(task_of, self), X, Y, symmetric=symmetric, **how)  # type: ignore[no-any-return]
        x, y = _tables(X, Y, universe)
        require_apart(out, x, y)
        columns = x if y is None else y
        matrix = Matrix(task_of(self, x, y, engine=engine, n_pairs=len(x) * len(columns)), threads, progress)
        result = matrix.pairwise(out, dtype, symmetric=y is None and self._is_symmetric)
        if y is None and not self._is_symmetric and is_symmetric_as_written(self.tree):
            even_out(np.asarray(result))  # Its limits may take sides, so every pair was computed both ways.
        if out is not None or (x.labels is None and columns.labels is None):
            return result
        import pandas as pd

        return pd.DataFrame(result, index=_index(x), columns=_index(columns), copy=False)

    def bands(
        self,
        X: object,
        Y: object = None,
        *,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> Iterator[NDArray[Any]]:
        """The rows of `pairwise` from the top, a few at a time, so that the matrix is never held whole."""
        x, y = _tables(X, Y, universe)
        task = task_of(self, x, y, engine=engine, n_pairs=len(x) * len(x if y is None else y))
        return Matrix(task, threads, progress).bands(dtype)

    def pdist(
        self,
        X: object,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
        kind: Kind | None = None,
    ) -> NDArray[Any]:
        """Row i against row j for all i < j, in SciPy's condensed order.

        SciPy takes such a vector for distances, and calls some distances by the names of our similarities.
        So a similarity is an error, unless `kind="similarity"` confirms it, here or in `sd.measure`.
        """
        self.require_distances(kind)
        x = as_dataset(X, universe=universe)
        require_apart(out, x)
        task = task_of(self, x, None, engine=engine, n_pairs=len(x) ** 2 // 2)
        return Matrix(task, threads, progress).pdist(out, dtype)

    def paired(
        self,
        X: object,
        Y: object,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> NDArray[Any]:
        """Each row of X against the row of Y at the same position."""
        x, y = as_dataset(X, source="X", universe=universe), as_dataset(Y, source="Y", universe=universe)
        require_apart(out, x, y)
        task = task_of(self, x, y, engine=engine, n_pairs=len(x))
        return Matrix(task, threads, progress).paired(out, dtype)

    @cached_property
    def _is_symmetric(self) -> bool:
        return is_symmetric_at_limits(self.tree)


def program_of(measure: Definition, *, counts: bool, effort: int = AHEAD) -> Node:
    measure.formula.require_values(measure.library)
    if measure.is_composed:
        raise FormulaError(f"{measure} has views, which need the rows themselves and not only their counts.")
    return to_program(measure.tree, counts=counts, effort=effort)


def values_on_counts(measure: Definition, counts: Iterable[NDArray[np.float64]]) -> NDArray[np.float64]:
    """For arrays of a, b, c and d that are checked and of one shape. NaN where there is no value."""
    return on_counts(program_of(measure, counts=True), list(counts))


def task_of(measure: Definition, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    measure.formula.require_values(measure.library)
    make = composed_task if measure.is_composed else plain_task
    task = make(measure.tree, x, y, engine=engine, n_pairs=n_pairs)
    check_needs(measure.needs, x, y)
    return replace(task, allows_nan=True) if measure.allows_nan else task


def _tables(X: object, Y: object, universe: int | None) -> tuple[Dataset, Dataset | None]:
    if Y is None:
        return as_dataset(X, universe=universe), None
    return as_dataset(X, source="X", universe=universe), as_dataset(Y, source="Y", universe=universe)


def _index(data: Dataset) -> pd.Index[Any] | None:
    import pandas as pd

    return None if data.labels is None else pd.Index(data.labels, name=data.label_name)


def _checked_count(name: str, count: ArrayLike) -> NDArray[np.float64]:
    refuse_masked(name, count)
    try:
        if np.iscomplexobj(count) or np.asarray(count).dtype.kind in "US":
            raise TypeError
        values = np.asarray(count, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"{name} must be a number or an array of numbers, not {count!r:.60}.") from None
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        raise DataError(f"A count must be finite and not negative, but {name} holds {values[bad][0]:g}.")
    return values

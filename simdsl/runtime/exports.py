"""A measure as a NumPy function, and as the text of one."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.backends.array_code.module_source import composed_source, to_source
from simdsl.data.checks import refuse_masked
from simdsl.data.dataset import Dataset
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError
from simdsl.ir.symbols import uses_counts, uses_vectors
from simdsl.limits.resolution import THOROUGH
from simdsl.measures.definition import Definition
from simdsl.runtime.composed.viewing import check_needs
from simdsl.runtime.dense.numpy_scorer import on_vectors
from simdsl.runtime.evaluation import from_counts, program_of, task_of
from simdsl.runtime.task import refusal


def numpy_function(measure: Definition) -> Callable[..., Any]:
    measure.require_values()
    if measure.is_composed:
        return partial(_through_views, measure)
    return partial(from_counts if _takes_counts(measure) else _over_last_axis, measure)


def source_of(measure: Definition) -> str:
    measure.require_values()
    if measure.is_composed:
        return composed_source(str(measure), measure.tree, measure.needs, allow_nan=measure.allows_nan)
    counts = _takes_counts(measure)
    program = program_of(measure, counts=counts, effort=THOROUGH)
    return to_source(str(measure), program, measure.needs, counts=counts, allow_nan=measure.allows_nan)


def _takes_counts(measure: Definition) -> bool:
    return uses_counts(measure.tree) or not uses_vectors(measure.tree)


def _through_views(measure: Definition, x: ArrayLike, y: ArrayLike) -> Any:
    arrays = _cells(x), _cells(y)
    i, j = np.broadcast_arrays(*(np.arange(prod(v.shape[:-1])).reshape(v.shape[:-1]) for v in arrays))
    shape, i, j = i.shape, i.ravel(), j.ravel()
    tables = (as_dataset(v.reshape(prod(v.shape[:-1]), v.shape[-1])) for v in arrays)
    task = task_of(measure, *tables, engine="numpy", n_pairs=len(i))
    return task.mended_pairs(i, j).reshape(shape)[()]


def _over_last_axis(measure: Definition, x: ArrayLike, y: ArrayLike) -> Any:
    refuse_masked("x", x)
    refuse_masked("y", y)
    u, v = (np.atleast_1d(np.asarray(vector, np.float64)) for vector in (x, y))
    if u.shape[-1] != v.shape[-1] or not u.shape[-1]:
        raise DataError(f"x has {u.shape[-1]} entries and y has {v.shape[-1]}.")
    if not (np.isfinite(u).all() and np.isfinite(v).all()):
        raise DataError("The entries must be finite.")
    check_needs(
        measure.needs, *(Dataset(w.reshape(-1, w.shape[-1]), source=s) for w, s in ((u, "x"), (v, "y")))
    )
    values = on_vectors(program_of(measure, counts=False), u, v)
    u, v = np.broadcast_arrays(u, v)
    if not measure.allows_nan and np.isnan(values).any():
        place = tuple(np.argwhere(np.isnan(values))[0].tolist())
        raise refusal(
            measure.tree, {"x": u[place], "y": v[place], "n": u.shape[-1]}, f"the pair at {list(place)}"
        )
    return values[()]


def _cells(rows: ArrayLike) -> NDArray[Any]:
    """NumPy would turn the numbers beside a text into text."""
    array: NDArray[Any] = np.atleast_1d(np.ma.asarray(rows))
    return np.ma.array(rows, object, ndmin=1) if array.dtype.kind in "US" else array

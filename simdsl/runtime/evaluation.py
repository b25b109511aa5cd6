"""A measure on data: its fit, and its values on tables, on counts and on single pairs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from math import nan
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simdsl.data.checks import refuse_masked
from simdsl.data.dataset import Dataset
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError, FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node, walk
from simdsl.language.fits import fits_of, with_fits
from simdsl.language.views import View
from simdsl.limits.resolution import AHEAD
from simdsl.lower.domain_tests import with_domain_tests
from simdsl.lower.program import to_program
from simdsl.lower.view_symmetry import is_symmetric_as_written, is_symmetric_at_limits
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Floats
from simdsl.runtime.composed import view_fitting
from simdsl.runtime.composed.view_task import composed_task
from simdsl.runtime.composed.viewing import check_needs
from simdsl.runtime.dense.dense_task import single_pair
from simdsl.runtime.dense.numpy_scorer import on_counts
from simdsl.runtime.matrix import Matrix, Progress, even_out
from simdsl.runtime.plain_tasks import plain_task
from simdsl.runtime.recomputing import count_pairs
from simdsl.runtime.task import FIRST, Task, refusal
from simdsl.views.entry_domains import check_counts
from simdsl.views.parts import counted_on_bits, decompose

D = TypeVar("D", bound=Definition)

_is_symmetric = lru_cache(is_symmetric_at_limits)


def program_of(measure: Definition, *, counts: bool, effort: int = AHEAD) -> Node:
    measure.require_values()
    if measure.is_composed:
        raise FormulaError(
            f"{measure} has views, rank or cumsum, which need the rows and not only their counts."
        )
    return to_program(measure.tree, counts=counts, effort=effort)


def task_of(
    measure: Definition, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int, part: Node | None = None
) -> Task:
    """With `part`, for that tree in place of the measure's own. It is NaN where it has no value."""
    measure.require_values()
    tree = part or measure.tree
    viewed = tree if measure.is_composed else counted_on_bits(tree)
    task = (composed_task if viewed else plain_task)(viewed or tree, x, y, engine=engine, n_pairs=n_pairs)
    check_needs(measure.needs, x, y)
    return replace(task, allows_nan=True) if part or measure.allows_nan else task


def pair_kernel(measure: Definition, *, counts: bool) -> Callable[[object, object], float]:
    """The fast way to one value. It gives NaN for any pair that needs the checks of `pair_value`."""
    if uses_counts(measure.tree) and not counts:
        return lambda x, y: nan
    return single_pair(with_domain_tests(program_of(measure, counts=counts), measure.needs, counts=counts))


def pair_value(measure: Definition, x: Dataset, y: Dataset) -> float:
    return float(task_of(measure, x, y, engine="native", n_pairs=1).mended_pairs(FIRST, FIRST)[0])


def from_counts(
    measure: Definition, a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike | None = None
) -> Any:
    measure.require_values()
    tree = _of_soft_counts(measure.tree) if measure.is_composed else None
    program = to_program(tree, counts=True) if tree else program_of(measure, counts=True)
    if d is None and not program.reads.isdisjoint("dn"):
        raise DataError("This formula needs d, the number of positions that neither object has.")
    counts = list(map(_checked_count, "abcd", (a, b, c, 0 if d is None else d)))
    try:
        counts = list(np.broadcast_arrays(*counts))
    except ValueError:
        raise DataError(f"The counts have the shapes {', '.join(str(c.shape) for c in counts)}.") from None
    check_counts(measure.needs, *counts[:3])
    values = on_counts(program, counts)
    if not measure.allows_nan and np.isnan(values).any():
        place = tuple(np.argwhere(np.isnan(values))[0])
        raise refusal(tree or measure.tree, count_pairs(*(count[place] for count in counts)), "")
    return values if values.ndim else float(values)


def _of_soft_counts(tree: Node) -> Node | None:
    """The S of soft(S), which needs no more of the rows than their counts."""
    join, (part, *_) = decompose(tree)
    return part.tree if join.op is Op.PART and part.views == (View("soft"),) else None


def matrix_of(
    measure: Definition,
    x: Dataset,
    y: Dataset | None,
    engine: str,
    threads: int | None,
    progress: Progress,
    n_pairs: int | None = None,
) -> Matrix:
    """`n_pairs` is the number of values that will be asked for, if not all."""
    n_pairs = len(x) * len(x if y is None else y) if n_pairs is None else n_pairs
    return Matrix(task_of(measure, x, y, engine=engine, n_pairs=n_pairs), threads, progress)


def paired_values(measure: Definition, x: Dataset, y: Dataset) -> Floats:
    return matrix_of(measure, x, y, "auto", None, None, len(x)).paired()


def whole_matrix(
    measure: Definition, matrix: Matrix, out: Any, dtype: DTypeLike | None, *, is_square: bool
) -> NDArray[Any]:
    """For a table against itself, it computes one triangle if the measure is proved to be symmetric."""
    is_mirrored = is_square and _is_symmetric(measure.tree)
    result = matrix.pairwise(out, dtype, symmetric=is_mirrored)
    if is_square and not is_mirrored and is_symmetric_as_written(measure.tree):
        even_out(np.asarray(result))  # Its limits may be asymmetric, so each pair was computed both ways.
    return result


def lazy_matrix(measure: Definition, X: object, Y: object, **options: Any) -> NDArray[Any]:
    from simdsl.runtime.dask_matrix import lazy_pairwise  # Imports Dask.

    symmetric = Y is None and _is_symmetric(measure.tree)
    return lazy_pairwise(partial(task_of, measure), X, Y, symmetric=symmetric, **options)  # type: ignore[no-any-return]


def _checked_count(name: str, count: ArrayLike) -> Floats:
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


def fitted(
    measure: D, rows: object, *, refit: bool = True, threads: int | None = None, universe: int | None = None
) -> D:
    """With `refit=False`, only the views that have no fit yet learn."""
    if not measure.is_composed:
        return measure
    tree = with_fits(measure.formula.tree, () if refit else measure.fits)
    views = [node for node in walk(tree) if node.op is Op.VIEW]
    scores_pairs = any(node.value.name == "rescale" for node in views)
    if scores_pairs or any(len(node.args) > 1 for node in views):
        measure.require_values()
    data = as_dataset(rows, universe=universe)
    result = measure.changed(fits=fits_of(view_fitting.fit_views(tree, data, threads)))
    if scores_pairs:
        check_needs(result.needs, data)
    return result


def needs_fit(measure: Definition) -> bool:
    return measure.is_composed and view_fitting.needs_fit(measure.tree)

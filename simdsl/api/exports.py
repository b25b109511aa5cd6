"""A measure in other languages: SymPy, LaTeX and NumPy."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.api.evaluation import Evaluation, program_of, task_of
from simdsl.backends.array_code.module_source import to_source
from simdsl.backends.array_code.view_source import composed_source, domain_checks
from simdsl.data.checks import refuse_masked
from simdsl.data.dataset import Dataset
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import uses_counts, uses_vectors
from simdsl.limits.resolution import THOROUGH
from simdsl.present.render.latex import format_latex_tree
from simdsl.runtime.broadcast import on_vectors
from simdsl.runtime.task import refusal
from simdsl.views.entry_domains import check_needs


class Exports(Evaluation):
    def to_sympy(self) -> Any:
        """The formula as written, over plain symbols. Its indeterminate forms are not resolved.

        >>> import simdsl as sd
        >>> sd.measure("tversky(alpha, 1/2)").to_sympy()
        a/(a + alpha*b + c/2)
        """
        return to_sympy(self.tree)

    def latex(self) -> str:
        return format_latex_tree(self.tree)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"

    def to_numpy(self) -> Callable[..., Any]:
        """f(a, b, c, d), or f(x, y) over the last axis. Arguments broadcast, and forms are resolved."""
        self.formula.require_values(self.library)
        if self.is_composed:
            return self._through_views
        return self.from_counts if self._takes_counts else self._over_last_axis

    def source(self) -> str:
        """The text of a module that needs only NumPy, and defines the function of `to_numpy` as `measure`."""
        if self.is_composed:
            self.formula.require_values(self.library)
            return composed_source(str(self), self.tree, self.needs, allow_nan=self.allows_nan)
        program = program_of(self, counts=self._takes_counts, effort=THOROUGH)
        checks = domain_checks(self.needs)
        return to_source(
            str(self), program, counts=self._takes_counts, allow_nan=self.allows_nan, checks=checks
        )

    @property
    def _takes_counts(self) -> bool:
        return uses_counts(self.tree) or not uses_vectors(self.tree)

    def _through_views(self, x: ArrayLike, y: ArrayLike) -> Any:
        arrays = _cells(x), _cells(y)
        i, j = np.broadcast_arrays(*(np.arange(prod(v.shape[:-1])).reshape(v.shape[:-1]) for v in arrays))
        shape, i, j = i.shape, i.ravel(), j.ravel()
        tables = (as_dataset(v.reshape(prod(v.shape[:-1]), v.shape[-1])) for v in arrays)
        task = task_of(self, *tables, engine="numpy", n_pairs=len(i))
        return task.mended_pairs(i, j).reshape(shape)[()]

    def _over_last_axis(self, x: ArrayLike, y: ArrayLike) -> Any:
        refuse_masked("x", x)
        refuse_masked("y", y)
        u, v = (np.atleast_1d(np.asarray(vector, np.float64)) for vector in (x, y))
        if u.shape[-1] != v.shape[-1] or not u.shape[-1]:
            raise DataError(f"x has {u.shape[-1]} entries and y has {v.shape[-1]}.")
        if not (np.isfinite(u).all() and np.isfinite(v).all()):
            raise DataError("The entries must be finite.")
        check_needs(
            self.needs, *(Dataset(w.reshape(-1, w.shape[-1]), source=s) for w, s in ((u, "x"), (v, "y")))
        )
        values = on_vectors(program_of(self, counts=False), u, v)
        u, v = np.broadcast_arrays(u, v)
        for place in () if self.allows_nan else map(tuple, np.argwhere(np.isnan(values))[:1].tolist()):
            raise refusal(
                self.tree, {"x": u[place], "y": v[place], "n": u.shape[-1]}, f"the pair at {list(place)}"
            )
        return values[()]


def _cells(rows: ArrayLike) -> NDArray[Any]:
    """NumPy would turn the numbers beside a text into text."""
    array: NDArray[Any] = np.atleast_1d(np.ma.asarray(rows))
    return np.ma.array(rows, object, ndmin=1) if array.dtype.kind in "US" else array

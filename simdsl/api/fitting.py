"""Measures that learn from reference data."""

from __future__ import annotations

from typing import Self

from simdsl.api.definition import Definition
from simdsl.data.inputs import as_dataset
from simdsl.ir.ops import Op
from simdsl.ir.tree import walk
from simdsl.runtime.composed.view_fitting import fit_views, needs_fit
from simdsl.views.entry_domains import check_needs
from simdsl.views.fits import fits_of, with_fits


class Fitting(Definition):
    def fit(
        self, X: object, *, refit: bool = True, threads: int | None = None, universe: int | None = None
    ) -> Self:
        """A new measure, whose views have learnt their scales, categories and columns from the rows of X.

        With `refit=False`, only the views that have no fit yet learn. A measure without views stays as it is.

        >>> import simdsl as sd
        >>> m = sd.measure("ranged(manhattan)").fit([[0, 0], [10, 4]])
        >>> m([0, 0], [5, 1])
        0.75
        """
        if not self.is_composed:
            return self
        tree = with_fits(self.formula.tree, () if refit else self.fits)
        views = [node for node in walk(tree) if node.op is Op.VIEW]
        scores_pairs = any(node.value.name == "rescale" for node in views)
        if scores_pairs or any(len(node.args) > 1 for node in views):
            self.formula.require_values(self.library)
        data = as_dataset(X, universe=universe)
        fits = fits_of(fit_views(tree, data, threads))
        fitted = type(self)(self.text, self.values, self.given_kind, self.undefined, self.library, fits)
        if scores_pairs:
            check_needs(fitted.needs, data)
        return fitted

    @property
    def needs_fit(self) -> bool:
        """Whether it has no values until `fit` has given it reference data."""
        return self.is_composed and needs_fit(self.tree)

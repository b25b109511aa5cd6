"""Measures that learn from reference data."""

from typing import TypeVar

from simdsl.data.inputs import as_dataset
from simdsl.ir.ops import Op
from simdsl.ir.tree import walk
from simdsl.measures.definition import Definition
from simdsl.runtime.composed import view_fitting
from simdsl.views.entry_domains import check_needs
from simdsl.views.fits import fits_of, with_fits

D = TypeVar("D", bound=Definition)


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

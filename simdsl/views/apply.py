"""The rows that a part sees: the data, taken through each of its views."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, reads_differences
from simdsl.views import column_views as columns
from simdsl.views import scales
from simdsl.views.categories import nominal
from simdsl.views.column_views import ViewedTables, array_layout
from simdsl.views.fits import unfitted
from simdsl.views.parts import Part

SCALES = frozenset({"standardized", "ranged", "mixed", "whitened"})
_IGNORING_COLUMNS = frozenset({"presence", "skip_missing", *REAL_COUNTS, *PAIRINGS})


def seen_by(part: Part, tables: Sequence[Dataset], needs_length: Callable[[Part], bool]) -> ViewedTables:
    """Aligned tables, without the columns whose weight is 0."""
    sight = ViewedTables(tuple(tables))
    for place, view in enumerate(part.views):
        uncentred = any(table.is_sparse for table in sight.tables) and _ignores_centre(part, place)
        sight = through(
            view, sight, part.has("skip_missing"), is_open_ended(part, place, needs_length), not uncentred
        )
    sight = sight.aligned()
    if sight.weights is None or sight.weights.all():
        return sight
    return sight.take(np.flatnonzero(sight.weights).tolist())


def is_open_ended(part: Part, place: int, needs_length: Callable[[Part], bool]) -> bool:
    """Whether the view there is `nominal`, and a value that neither object has makes no difference."""
    inner = {view.name for view in part.views[place + 1 :]}
    return part.views[place].name == "nominal" and inner <= _IGNORING_COLUMNS and not needs_length(part)


def _ignores_centre(part: Part, place: int) -> bool:
    """Whether the view there may leave out its centring, which would fill in the zeros."""
    inner = {view.name for view in part.views[place + 1 :]}
    return inner <= {"skip_missing", "weighted", "on", *PAIRINGS} and reads_differences(part.tree)


def lacks_fit(view: View, open_ended: bool) -> bool:
    return view.fit is None and (view.name in SCALES or (view.name == "nominal" and not open_ended))


def through(
    view: View, sight: ViewedTables, allow_missing: bool, open_ended: bool = False, centred: bool = True
) -> ViewedTables:
    if lacks_fit(view, open_ended):
        raise unfitted(view.name)
    match view.name:
        case "on":
            return columns.on(view, sight)
        case "weighted":
            return columns.weighted(view, sight)
        case "nominal":
            return nominal(view, sight, open_ended=open_ended)
        case "presence":
            tables = [scales.presence(table, allow_missing=allow_missing) for table in sight.tables]
        case "proportions":
            tables = [scales.proportions(table, sight.weights) for table in sight.tables]
        case "bilinear" if view.array:
            sight = sight.as_fitted(view.fit).like(array_layout(view.array))
            tables = [scales.bilinear(table, view.array) for table in sight.tables]
        case name if name in SCALES and view.fit:
            sight = sight.as_fitted(view.fit)
            tables = [
                scales.scaled(t, name, view.fit, allow_missing=allow_missing, centred=centred)
                for t in sight.tables
            ]
            if name == "mixed":
                scales.set_apart(tables, view.fit.numbers["spread"] == 0)
        case _:
            return sight
    return replace(sight, tables=tuple(tables))

"""Whether high or low values of a measure mean alike, where it does not say."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import FormulaError
from simdsl.ir.symbols import uses_vectors
from simdsl.language.entry import Kind
from simdsl.measures.definition import Definition
from simdsl.proofs.common.setting import Setting
from simdsl.views.row_steps import stored_values

if TYPE_CHECKING:
    from simdsl.analysis.direction import Direction

STATE_THE_KIND = 'Say so with kind="similarity" or kind="distance" (--kind).'

_signed: WeakKeyDictionary[Dataset, bool] = WeakKeyDictionary()
"""An index's rows are read once, and not for each query."""


def inferred(measure: Definition, setting: Setting | None = None, *, signed_data: bool = False) -> Direction:
    """For positive parameters, or for those that the setting admits."""
    from simdsl.analysis.direction import direction_of  # Imports SymPy.

    signed = tuple(name for name in measure.formula.free if setting and name not in setting.positive)
    return direction_of(measure.formula.tree, signed_data=signed_data, signed=signed)


def kind_of(measure: Definition) -> Kind | None:
    return measure.stated_kind or inferred(measure).kind


def require_kind(measure: Definition) -> Kind:
    if (kind := kind_of(measure)) is None:
        raise FormulaError(
            f"It is not clear whether high or low values of {measure} mean alike. {STATE_THE_KIND}"
        )
    return kind


def cost_sign(measure: Definition) -> float:
    """Its values times this are least for the nearest pairs."""
    return -1.0 if require_kind(measure) == "similarity" else 1.0


def require_kind_on(measure: Definition, *tables: Dataset) -> None:
    """Inference assumes no negative values. With them, sum(abs(x - y))/sum(x + y) may change sign."""
    kind = require_kind(measure)
    # An entry that takes no negative values refuses them itself, in the columns that it reads.
    takes_negatives = uses_vectors(measure.tree) and "nonnegative" not in measure.formula.domains
    if measure.stated_kind or not takes_negatives or not any(map(_has_negatives, tables)):
        return
    if inferred(measure, signed_data=True).kind != kind:
        raise FormulaError(
            "This data has negative values, and on such data it is not clear whether high or low values of "
            f'{measure} mean alike. Shift the columns, or say so with kind="{kind}" (--kind).'
        )


def _has_negatives(table: Dataset) -> bool:
    if table not in _signed:
        cells = stored_values(table)
        _signed[table] = bool(cells.dtype.kind in "fi" and np.fmin.reduce(cells, axis=None, initial=0) < 0)
    return _signed[table]

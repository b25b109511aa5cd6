"""A measure's values at the points of a picture. Where it has none they are NaN, and leave a gap."""

from math import nan
from typing import Any

import numpy as np

from simdsl.data.inputs import as_dataset
from simdsl.errors import FormulaError, UndefinedValueError
from simdsl.ir.symbols import uses_counts
from simdsl.measures.definition import Definition, Measures, by_name
from simdsl.runtime.array_types import Floats
from simdsl.runtime.dense import numpy_scorer
from simdsl.runtime.evaluation import paired_values, program_of

LARGEST = 1e250
"""Not far beyond this, Matplotlib's scales overflow."""


def to_draw(measures: Measures) -> dict[str, Definition]:
    if not (named := by_name(measures)):
        raise FormulaError("Give at least one measure to draw.")
    return named


def on_counts(subject: Definition, *counts: Any) -> Floats:
    if subject.is_composed:
        raise FormulaError(
            f"{subject} has a view, rank or cumsum, so it is no function of the counts. "
            "Draw the measure inside the view."
        )
    tables = np.broadcast_arrays(*(np.asarray(count, np.float64) for count in counts))
    values = numpy_scorer.on_counts(program_of(subject, counts=True), tables)
    return np.array(np.broadcast_to(values, tables[0].shape), np.float64)


def on_vectors(subject: Definition, x: Floats, y: Floats) -> Floats:
    """Over the last axis."""
    x, y = np.broadcast_arrays(x, y)
    if subject.is_composed:
        rows = [as_dataset(v.reshape(-1, v.shape[-1]), source=name) for v, name in ((x, "X"), (y, "Y"))]
        try:
            return paired_values(subject, *rows).reshape(x.shape[:-1])
        except UndefinedValueError:
            return paired_values(subject.changed(undefined=nan), *rows).reshape(x.shape[:-1])
    if uses_counts(subject.tree):
        raise FormulaError(
            f"{subject} takes only 0/1 data, so it has no values in the plane. Draw its profile or surface."
        )
    values = numpy_scorer.on_vectors(program_of(subject, counts=False), x, y)
    return np.array(np.broadcast_to(values, x.shape[:-1]), np.float64)


def finite(values: Floats, subject: object) -> Floats:
    """With NaN for infinities too, and for values that are as good as infinite."""
    if not (is_finite := np.abs(values) <= LARGEST).any():
        raise UndefinedValueError(f"{subject} has no finite value in this picture.")
    return np.where(is_finite, values, nan)


def bulk(values: Floats) -> tuple[float, float]:
    """The least and the greatest value, but without a pole that would flatten all the rest."""
    least, low, high, most = map(float, np.nanquantile(values, [0, 0.04, 0.96, 1]))
    room = 3 * (high - low) or np.inf
    return least if low - least <= room else low, most if most - high <= room else high

"""A vector or a matrix, as the value of a parameter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.checks import refuse_masked
from simdsl.data.foreign import is_a
from simdsl.errors import FormulaError
from simdsl.language.arrays import Array, Names


def is_array(value: object) -> bool:
    return isinstance(value, Array | list | tuple | Mapping) or getattr(value, "ndim", 0) > 0


def as_array(name: str, value: Any) -> Array:
    """A Series, a dict or a DataFrame names the columns that its numbers are for."""
    if isinstance(value, Array):
        return value if value.name == name else replace(value, name=name)
    columns: Names = None
    if is_a(value, "pandas", "DataFrame"):
        columns = _names(name, value.columns.tolist())
        rows = _names(name, value.index.tolist())
        rows = None if rows == tuple(range(len(value))) and set(rows or ()) != set(columns or ()) else rows
        if rows and set(rows) != set(columns or ()):
            raise FormulaError(f"The rows and the columns of {name} must have the same names.")
        value = value.loc[list(columns)] if rows and columns else value
    elif isinstance(value, Mapping) or is_a(value, "pandas", "Series"):
        columns, value = _names(name, list(value.keys())), [number for _, number in value.items()]
    refuse_masked(f"The value of {name}", value, FormulaError)
    try:
        numbers = np.array(value)
    except ValueError:
        numbers = np.array(None)
    is_shaped = numbers.size and numbers.ndim in (1, 2) and len(set(numbers.shape)) == 1
    if not (is_shaped and numbers.dtype.kind in "biuf" and np.isfinite(numbers).all()):
        raise FormulaError(
            f"The value of {name} must be a number, or a vector or square matrix of finite numbers, "
            f"not {value!r:.60}."
        )
    numbers = np.ascontiguousarray(numbers, np.float64)
    numbers.flags.writeable = False
    return Array(name, numbers, columns)


def _names(name: str, labels: list[Any]) -> Names:
    if len(set(labels)) < len(labels):
        raise FormulaError(f"A column is named twice in {name}.")
    return tuple(labels)

"""Records as the values that JSON holds. Formulas, fractions and infinite numbers are text."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from math import isfinite
from typing import Any

import numpy as np
import sympy

from simdsl.ir.sympy_text import format_expr


def json_object(record: object, keys: str, **given: object) -> dict[str, Any]:
    """The attributes that `keys` names, apart by spaces and in that order. `given` stands in for some."""
    return {key: json_value(given[key] if key in given else getattr(record, key)) for key in keys.split()}


def json_value(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: json_value(part) for key, part in value.items()}
    if is_dataclass(value):
        return {field.name: json_value(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list | frozenset):
        return list(map(json_value, sorted(value) if isinstance(value, frozenset) else value))
    if isinstance(value, sympy.Basic):
        return format_expr(value)
    if isinstance(value, np.number | np.bool_):
        return json_value(value.item())
    if isinstance(value, Fraction) and value.denominator == 1:
        return value.numerator
    is_json = value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))
    return value if is_json else str(value)

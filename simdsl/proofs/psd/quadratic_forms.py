"""Sums of terms w * f(x) * g(y), as quadratic forms in the features f and g."""

from collections import defaultdict

import sympy

from simdsl.ir.sympy_form import Expr
from simdsl.proofs.numeric.common_basis import BOTH, LEFT, NEITHER, RIGHT, CommonBasis

Form = dict[tuple[Expr, Expr], Expr]
"""The weight of each pair of features. Both are written in x."""


def grouped(kernel: Expr, basis: CommonBasis) -> dict[Expr, Form]:
    """The terms of an expanded kernel, by their factors that read both objects."""
    forms: dict[Expr, Form] = defaultdict(dict)
    for term in sympy.Add.make_args(kernel):
        parts = basis.split(sympy.Mul.make_args(term), sympy.Mul)
        form, features = forms[parts[BOTH]], (parts[LEFT], basis.mirror(parts[RIGHT]))
        form[features] = form.get(features, 0) + parts[NEITHER]
    return forms


def is_symmetric(form: Form) -> bool:
    return all(sympy.cancel(weight - form.get((v, u), 0)) == 0 for (u, v), weight in form.items())


def without_null_part(form: Form) -> tuple[Expr, Form]:
    """The g of its terms g(x) + g(y), and its other terms."""
    null = sympy.Add(*(weight * (u if u != 1 else u / 2) for (u, v), weight in form.items() if v == 1))
    return null, {features: weight for features, weight in form.items() if 1 not in features}


def squares(form: Form, basis: CommonBasis) -> list[tuple[Expr, Expr]] | None:
    """Weights that are not negative, and features, of a sum of w * f(x) * f(y). By elimination."""
    features = sorted({feature for pair in form for feature in pair}, key=str)
    matrix = sympy.Matrix([[sympy.cancel(form.get((u, v), 0)) for v in features] for u in features])
    found = []
    while features:
        pivot, row, first = matrix[0, 0], matrix[0, 1:], features.pop(0)
        if row.is_zero_matrix or not features:  # A pivot that may be 0 must have nothing else in its row.
            if not basis.is_nonnegative(pivot):
                return None
            matrix = matrix[1:, 1:]
        elif basis.is_positive(pivot):
            first += sum(sympy.cancel(weight / pivot) * u for weight, u in zip(row, features, strict=True))
            matrix = (matrix[1:, 1:] - row.T * row / pivot).applyfunc(sympy.cancel)
        else:
            return None
        found += [(pivot, first)] if pivot != 0 else []
    return found

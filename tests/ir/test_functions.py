"""Every fact in every row of the table of functions, against mpmath. Provers trust these facts."""

import math
from dataclasses import fields, replace
from itertools import pairwise

import mpmath
import numpy as np
import pytest

from simdsl.ir.function_trees import TREES, image_of
from simdsl.ir.functions import FUNCTIONS, Function, Tail
from simdsl.ir.symbols import A
from tests import oracle

mp = mpmath.MPContext()
mp.dps = 400  # Enough to tell erf(20) from 1.
NEAR = mp.mpf(10) ** -300
NOT_IN_MPMATH = {"log2": lambda u: mp.log(u, 2)}
SIZES = [1e-9, 1e-3, *(np.arange(1, 40) / 8), 7.3, 11, 20]


def reference(row):
    return NOT_IN_MPMATH.get(row.name) or getattr(mp, row.name)


def is_finite(value):
    return not mp.im(value) and mp.isfinite(value)


def arguments(row):
    """In rising order, dense near 0 and near the ends of the domain."""
    low, high = row.domain
    centres = [0, *filter(math.isfinite, row.domain)]
    points = {mp.mpf(centre) + sign * size for centre in centres for sign in (-1, 0, 1) for size in SIZES}
    return sorted(u for u in points if low <= u <= high and u not in row.poles)


def exact(end):
    quarters = round(2 * end / math.pi) if math.isfinite(end) else 0
    return mp.pi * quarters / 2 if end == quarters * math.pi / 2 else mp.mpf(end)


def close(first, second):
    return is_finite(second) and abs(first - second) <= 1e-100 * (1 + abs(second))


def name_holds(row, f, points):
    return all(math.isclose(getattr(math, row.name)(float(u)), f(float(u)), rel_tol=1e-14) for u in points)


def numpy_holds(row, f, points):
    floats = np.array(points, float)
    return np.allclose(row.on_arrays(floats), [float(f(u)) for u in floats], rtol=1e-14, atol=0)


def domain_holds(row, f, points):
    beyond = [end + step for end, step in zip(row.domain, (-NEAR, NEAR), strict=True) if math.isfinite(end)]
    return all(is_finite(f(u)) for u in points) and not any(is_finite(f(u)) for u in beyond)


def poles_holds(row, f, points):
    """At a pole it grows as a logarithm does, and at any other end it is continuous."""
    for end, inward in zip(row.domain, (1, -1), strict=True):
        if end in row.poles:
            near, nearer = (f(end + inward * step) for step in (mp.sqrt(NEAR), NEAR))
            if not (mp.isinf(f(end)) and abs(nearer / near - 2) < 0.01):
                return False
        elif math.isfinite(end) and not close(f(end + inward * NEAR), f(end)):
            return False
    return set(row.poles) <= set(row.domain)


def inner_poles_holds(row, f, points):
    """Between two points, the integral of the slope misses the difference only across a pole."""
    for u, v in pairwise(points):
        crosses = row.inner_poles and row.inner_poles(mp, u) * row.inner_poles(mp, v) < 0
        slopes = [(f(w + NEAR) - f(w)) / NEAR for w in (u, (u + v) / 2, v - 2 * NEAR)]
        jumps = any(
            all(sign * slope > 0 for slope in slopes) and sign * (f(v) - f(u)) < 0 for sign in (1, -1)
        )
        if v - u < 1 and jumps != bool(crosses):
            return False
    return True


def image_holds(row, f, points):
    low, high = map(exact, row.image)
    return all(low - NEAR <= f(u) <= high + NEAR for u in points)


def slope_holds(row, f, points):
    return not row.slope or all(row.slope * (f(v) - f(u)) > 0 for u, v in pairwise(points))


def parity_holds(row, f, points):
    return not row.parity or all(close(f(-u), -f(u) if row.parity == "odd" else f(u)) for u in points)


def inverse_holds(row, f, points):
    if not row.inverse:
        return True
    found = [(u, row.inverse(mp, f(u))) for u in points]
    return all(close(back, u) if row.slope else close(f(back), f(u)) for u, back in found)


def definition_holds(row, f, points):
    return not row.definition or all(close(row.definition(mp, u), f(u)) for u in points)


def derivative_holds(row, f, points):
    slopes = ((u, (f(u + NEAR) - f(u)) / NEAR) for u in points if u not in row.domain)
    return not row.derivative or all(close(row.derivative(mp, u), slope) for u, slope in slopes)


def bounds_holds(row, f, points):
    return not row.bounds or all(low <= high + NEAR for u in points for low, high in row.bounds(u, f(u)))


def touches_at_holds(row, f, points):
    others = [u for u in points if row.touches_at not in (None, u)]
    return all(low + NEAR < high for u in others for low, high in row.bounds(u, f(u)))


def has_positive_series_holds(row, f, points):
    """Partial sums rise towards the value, also near the far end of the domain."""
    if not row.has_positive_series:
        return True
    with mp.workdps(30):
        series = mp.taylor(f, 0, 40)
    u = min(0.9 * points[-1], 5)
    partial = mp.polyval(series[::-1], u)
    return min(series) > -1e-20 and 0.99 * f(u) < partial < f(u) + 1e-20 and row.domain[0] == -row.domain[1]


def tails_holds(row, f, points):
    for tail, sign in zip(row.tails, (-1, 1), strict=True):
        if tail is None:
            continue
        limit, is_slow = exact(tail.limit), tail.pace != "exponential"
        far = [mp.mpf(10) ** k for k in (50, 100)] if is_slow else [mp.mpf(10), mp.mpf(20)]
        gaps = [f(sign * u) * mp.sign(limit) if mp.isinf(limit) else abs(f(sign * u) - limit) for u in far]
        if not all(is_finite(gap) and gap > 0 for gap in gaps):
            return False
        growth = (gaps[1] / gaps[0]) ** (1 if mp.isinf(limit) else -1)
        if tail.pace == "exponential":
            holds = growth > 2**14
        elif tail.pace == "logarithmic":
            holds = 1.9 < growth < 2.1
        else:
            holds = growth > 1 and abs(gaps[1] / far[1] ** tail.pace - 1) < 1e-40
        if not holds:
            return False
    return True


def values_holds(row, f, points):
    def meant(u):
        exact = round(12 * u / mp.pi) * mp.pi / 12, mp.sign(u) * mp.sqrt(mp.mpf(round(12 * u * u)) / 12)
        return next(v for v in exact if abs(v - u) < 1e-15)

    return all(abs(f(meant(u)) - meant(v)) < 1e-40 for u, v in row.values)


CHECKS = {name.removesuffix("_holds"): check for name, check in globals().items() if name.endswith("_holds")}


def false_columns(row):
    return [name for name, holds in CHECKS.items() if not holds(row, reference(row), arguments(row))]


def test_every_column_is_checked():
    assert set(CHECKS) == {column.name for column in fields(Function)} - {"aliases"}


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_a_row_is_true(row):
    assert false_columns(row) == []


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("sinh", "numpy", "sin"),
        ("acosh", "domain", (0, math.inf)),
        ("log1p", "domain", (0, math.inf)),
        ("atanh", "poles", (1,)),
        ("acos", "poles", (1,)),
        ("tan", "inner_poles", None),
        ("tan", "inner_poles", lambda m, u: m.sin(u)),
        ("cosh", "image", (1.001, math.inf)),
        ("atan", "image", (-1.5, 1.5)),
        ("cosh", "slope", 1),
        ("expm1", "parity", "odd"),
        ("log1p", "inverse", lambda m, v: m.exp(v)),
        ("asinh", "definition", lambda m, u: m.log(abs(u) + m.sqrt(u**2 + 1))),
        ("acos", "derivative", lambda m, u: 1 / m.sqrt(1 - u**2)),
        ("erf", "bounds", lambda u, f: [(f * f, u * u)]),
        ("log", "touches_at", 0),
        ("sin", "has_positive_series", True),
        ("tan", "has_positive_series", True),
        ("sinh", "tails", (Tail(math.inf, "exponential"), None)),
        ("sinh", "tails", (None, Tail(math.inf, 3))),
        ("asinh", "tails", (None, Tail(math.inf, "exponential"))),
        ("atan", "tails", (None, Tail(math.pi / 2, "exponential"))),
        ("sqrt", "tails", (None, Tail(math.inf, "logarithmic"))),
        ("sin", "tails", (None, Tail(0, -1))),
    ],
)
def test_a_false_fact_is_caught(name, column, value):
    row = replace(FUNCTIONS[name], **{column: value})
    assert not CHECKS[column](row, reference(row), arguments(row))


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_the_trees_of_a_row_say_what_it_says(row):
    at = lambda tree: oracle.on_counts(tree, 1, 0, 0, 0)  # noqa: E731
    ends = [
        default if end is None else at(end)
        for end, default in zip(image_of(row), (-math.inf, math.inf), strict=True)
    ]
    assert tuple(ends) == row.image
    if row.definition:
        u = A / 2 if row.domain[0] < 1 else A * 2
        assert at(row.definition(TREES, u)) == pytest.approx(float(reference(row)(at(u))), rel=1e-15)


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_at_0_and_1_a_value_that_rounds_to_0_or_1_is_exact(row):
    """Simplification folds these by their floats."""
    values = [reference(row)(u) for u in (0, 1)]
    assert all(value in (0, 1) for value in values if is_finite(value) and float(value) in (0, 1))

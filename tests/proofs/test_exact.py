"""Exact arithmetic against IEEE 754, for every row of the table of functions."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import simdsl as sd
from simdsl.ir.functions import ATAN, FUNCTIONS, Tail
from simdsl.ir.ops import Op
from simdsl.proofs.common import exact, replay

POINTS = [-math.inf, *map(Fraction, (-3, -1, -0.5, 0, 0.25, 1, 2, 10)), math.inf]


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_values_poles_and_infinities(row):
    with np.errstate(all="ignore"):
        expected = row.on_arrays(np.array(POINTS, float))
    found = [exact.as_float(exact.apply(row, point)) for point in POINTS]
    assert found == pytest.approx(expected, rel=1e-14, nan_ok=True)


@pytest.mark.parametrize(
    ("constant", "expected"),
    [
        ("atanh(sqrt(2)^2 - 1)", math.inf),
        ("log1p(1 - sqrt(2)^2)", -math.inf),
        ("acosh(sqrt(2)^2 - 1)", 0),
        ("cosh(0) + erf(0)", 1),
        ("sign(1 - erf(30))", 1),
        ("sign(log1p(expm1(3)) - 3)", 0),
        ("sign(sinh(1e-200) - 1e-200)", 1),
    ],
)
def test_arguments_that_floats_would_round(constant, expected):
    assert replay.evaluate(sd.measure(constant).tree, {}) == expected


@pytest.mark.parametrize(
    ("changes", "point"),
    [
        ({"tails": (None, None)}, math.inf),
        ({"tails": (None, Tail(0.3, -1))}, math.inf),
        ({"domain": (0, math.inf), "poles": (0,), "slope": 0}, Fraction(0)),
        ({"name": "unheard_of"}, Fraction(2)),
    ],
)
def test_what_a_row_does_not_give_is_undecided(changes, point):
    with pytest.raises(exact.Undecided):
        exact.apply(replace(ATAN, **changes), point)


def test_a_part_of_astronomical_size_is_not_given_to_sympy():
    with pytest.raises(exact.Undecided):
        exact.sign(exact.apply(Op.ADD, exact.apply(FUNCTIONS["expm1"], Fraction(-(10**9))), Fraction(1)))

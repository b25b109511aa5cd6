"""Arithmetic on measures is arithmetic on their values, however the operands are written."""

import operator
import pickle
import random

import numpy as np
import pytest

import simdsl as sd

COUNTS = np.array([[3, 1, 2, 4], [1, 2, 5, 3], [2, 3, 1, 1]]).T
OPERANDS = [
    *map(sd.measure, ["jaccard", "m2", "ab", "a(b + c)", "-a*b", "a - c/9", "√a", "a if b > 1 else c"]),
    sd.measure("p/q where p = a, q = b + c"),
    sd.measure("k*a", k=2),
    sd.measure("k + b", k=0.5),
    sd.measure("phi*a", phi=3),
    sd.measure("1/(a - 1) + 1/(b - 2)", undefined=5),
]
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]


@pytest.mark.parametrize("seed", range(20))
def test_values_combine_as_numbers_do(seed):
    choose = random.Random(seed).choice
    measure = choose(OPERANDS)
    expected = measure.from_counts(*COUNTS)
    for _ in range(3):
        apply, other = choose(OPERATORS), choose([*OPERANDS, -2, 0.25])
        values = other.from_counts(*COUNTS) if isinstance(other, sd.Measure) else other
        if choose([True, False]) and expected.all():
            measure, expected = apply(other, measure), apply(values, expected)
        else:
            measure, expected = apply(measure, other), apply(expected, values)
        turn = choose([operator.neg, abs, lambda u: u**2, lambda u: u])
        measure, expected = turn(measure), turn(expected)
    assert measure.from_counts(*COUNTS) == pytest.approx(expected)
    assert type(measure) is sd.Measure and pickle.loads(pickle.dumps(measure)) == measure


def test_a_kind_that_arithmetic_implies_is_not_the_users_word():
    implied = pickle.loads(pickle.dumps(2 * sd.measure("chi_squared")))
    assert implied.kind == "similarity"
    with pytest.raises(sd.FormulaError, match="is a similarity"):
        implied.pdist(np.eye(3))
    assert len(sd.measure(implied, kind="similarity").pdist(np.eye(3))) == 3


def test_an_operand_is_bracketed_only_where_its_place_needs_it():
    entry, total, local = map(sd.measure, ["jaccard", "a + b", "u*u where u = b"])
    texts = {
        "a + b + (a + b)": total + total,
        "a + b - jaccard": total - entry,
        "jaccard*(a + b)": entry * total,
        "(-2)^jaccard": (-2) ** entry,
        "-(jaccard)": -entry,
        "abs(u*u where u = b)": abs(local),
        "1 - (u*u where u = b)": 1 - local,
        "defined((a + b), 0) - (-1)": sd.measure(total, undefined=0) - -1,
    }
    assert [measure.text for measure in texts.values()] == list(texts)

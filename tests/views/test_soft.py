"""`soft`, against its four sums in exact arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.lower.plan import make_plan
from simdsl.lower.view_programs import vector_program
from simdsl.views.parts import decompose
from tests import oracle
from tests.views.reference import assert_every_way, every_way

ROWS = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 1, 0], [0.25, 0, 0.5, 0], [0.125, 1, 0.75, 0.5]])


def counts(x, y, weights=(1, 1, 1, 1)):
    cells = [(Fraction(u), Fraction(v), w) for u, v, w in zip(x, y, weights, strict=True) if u + v == u + v]
    sides = product((lambda u: u, lambda u: 1 - u), repeat=2)
    return [sum(w * f(u) * g(v) for u, v, w in cells) for f, g in sides]


def exact(formula, rows, **options):
    """The formula ignores the scale of the table, which is made whole for the oracle."""
    tree = sd.measure(formula).tree
    return [[oracle.on_counts(tree, *(64 * k for k in counts(x, y, **options))) for y in rows] for x in rows]


@pytest.mark.parametrize("formula", ["dice", "(a + d)/n + a/(a + b)"])
def test_values_and_limits_on_empty_masks(formula):
    measure, expected = sd.measure(f"soft({formula})"), exact(formula, ROWS)
    assert_every_way(measure, ROWS, expected)
    np.testing.assert_allclose(measure.pairwise(csr_array(ROWS)), expected, atol=1e-15)


def test_it_takes_counts_that_are_fractions():
    assert sd.measure("1 - soft(dice)").from_counts([0.5, 0], [0.25, 0], [0.75, 0]).tolist() == [0.5, 0]


def test_weights_and_missing_cells():
    weights, holed = (2, 0, 1, 3), np.where(np.eye(5, 4), np.nan, ROWS)
    weighted = sd.measure("weighted(soft(simple_matching), w)", w=weights)
    for rows in (ROWS, ROWS.round()):
        expected = exact("simple_matching", rows, weights=weights)
        np.testing.assert_allclose(weighted.pairwise(rows), expected)
        np.testing.assert_allclose(weighted.pairwise(csr_array(rows)), expected)
    assert_every_way(sd.measure("skip_missing(soft(jaccard))"), holed, exact("jaccard", holed))


@pytest.mark.parametrize("formula", ["phi", "log(1 + a)/sqrt(a + b) + atan(c/3)"])
def test_on_bits_it_is_the_measure_itself(formula):
    bits = np.random.default_rng(0).integers(0, 2, (12, 9)).astype(float)
    assert np.array_equal(sd.measure(f"soft({formula})").pairwise(bits), sd.measure(formula).pairwise(bits))


@pytest.mark.parametrize("count", "bd")
def test_a_count_that_cancels_keeps_its_digits(count):
    x = np.random.default_rng(0).random((1, 300)) * (np.arange(300) < 200)
    y = np.vstack([np.ones(300), np.ones(300) - 1e-13 * (np.arange(300) == 7)])
    expected = [[float(counts(x[0], v, [1] * 300)["abcd".index(count)]) for v in y]]
    measure = sd.measure(f"soft({count})")
    sparse = measure.pairwise(csr_array(x), csr_array(y), engine="native")
    weighted = sd.measure(f"weighted(soft({count}), w)", w=[2] * 300).pairwise(x, y, engine="native") / 2
    for values in (*every_way(measure, x, y).values(), sparse, weighted):
        np.testing.assert_allclose(values, expected, rtol=1e-9, atol=0)


def test_all_four_counts_take_one_matrix_product():
    [part] = decompose(sd.measure("soft(phi)").tree).parts
    plan = make_plan(vector_program(part, masked=False), True)
    assert len(plan.reductions) == 1 and plan.is_plain_product


def test_an_object_differs_from_itself():
    x, y = [0.5, 1], [0, 0]
    assert sd.measure("itself(soft(b))")(x, y) == sd.measure("soft(b)")(x, x) == 0.25
    assert sd.measure("soft(itself(a))")(x, y) == 1.5
    lopsided = sd.measure("itself(soft(b)) + swap(itself(soft(2*b)))")
    assert lopsided.pairwise([x, y]).tolist() == [[0.75, 0.25], [0.5, 0]]


@pytest.mark.parametrize("value", [-0.5, 1.5])
@pytest.mark.parametrize("form", [np.array, csr_array])
def test_other_values_are_refused(value, form):
    with pytest.raises(sd.DataError, match=rf"Found {value} at .*soft\(...\) takes only degrees from 0 to 1"):
        sd.measure("soft(jaccard)").pairwise(form([[0.5, value]]))


def test_search_finds_the_best_rows():
    rows = np.random.default_rng(1).random((60, 8)) ** 3
    measure = sd.measure("soft(tversky(0.3, 0.7))")
    hits = sd.Index(rows).search(rows[:5], measure, k=3)
    np.testing.assert_allclose(
        [hit.scores for hit in hits], -np.sort(-measure.pairwise(rows[:5], rows))[:, :3]
    )

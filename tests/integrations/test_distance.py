"""to_distance() keeps the order and is never negative, and pdist does not pass a similarity off."""

import warnings

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import simdsl as sd

RANDOM = np.random.default_rng(0)
BITS = np.vstack([RANDOM.random((14, 12)) < 0.4, np.zeros((2, 12), bool), np.ones((1, 12), bool)])
REALS = np.vstack([RANDOM.normal(size=(14, 3)) * 2, np.zeros((1, 3)), [[1, 1, 1], [3, 3, 3]]])
WEIGHTS = {"w": [1.0, 2.0, 0.5]}

ON_BITS = ["jaccard", "phi", "yule_q", "a/(b + c)", "a - b - c", "-(b + c)", "dennis", "exp(a - b)", "2a/n"]
ON_REALS = [
    "cosine",
    "correlation",
    "dot",
    "-dist",
    "exp(dot)",
    "gaussian_kernel(2)",
    "standardized(cosine)",
    "standardized(dot)",
    "standardized(exp(-dist))",
    "exp(-rescale(dist))",
    "rescale(cosine)",
    "weighted(exp(-dist), w)",
    "weighted(dot, w)",
    "presence(jaccard) + dot",
    "quadratic(wong_1)",
    "on(dot, 0) + standardized(dot)",
]


@pytest.mark.parametrize("text", ON_BITS + ON_REALS)
def test_the_order_is_kept_and_nothing_is_negative(text):
    rows = BITS if text in ON_BITS else REALS
    measure = sd.measure(text, kind="similarity", **(WEIGHTS if ", w)" in text else {})).fit(rows)
    distance = measure.to_distance()
    before, after = measure.pairwise(rows).ravel(), distance.pairwise(rows).ravel()
    assert distance.kind == "distance" and after.min() >= 0
    more_alike = (before[:, None] > before) & ~np.isclose(before[:, None], before, rtol=1e-9, atol=1e-12)
    assert more_alike.any() and (after[:, None] < after)[more_alike].all()


def test_a_bounded_similarity_gives_the_usual_distance():
    np.testing.assert_allclose(sd.measure("jaccard").to_distance().pdist(BITS), pdist(BITS, "jaccard"))
    rows = REALS[:14]
    for name in ("cosine", "correlation"):
        np.testing.assert_allclose(sd.measure(name).to_distance().pdist(rows), pdist(rows, name))


def test_far_pairs_stay_apart_where_the_kernel_underflows():
    distance = sd.measure("gaussian_kernel", sigma=1).to_distance()
    assert distance.pairwise([[0]], [[100], [200]]).tolist() == [[5000, 20000]]


@pytest.mark.parametrize("text", ["dist", "1 - jaccard", "kullback_leibler"])
def test_a_distance_stays_as_it_is(text):
    assert sd.measure(text).to_distance() == sd.measure(text)


def test_parameters_and_fill_values_carry_over():
    distance = sd.measure("tversky").to_distance().bind(alpha=1, beta=0)
    assert distance.from_counts(a=1, b=3, c=9) == 0.75
    assert sd.measure("jaccard", undefined=0).to_distance()([0, 0], [0, 0]) == 1
    assert np.isnan(sd.measure("cosine", undefined=np.nan).to_distance()([0, 0.0], [2, 3]))


def test_an_unclear_direction_is_asked_for():
    with pytest.raises(sd.FormulaError, match="kind="):
        sd.measure("b - c").to_distance()


@pytest.mark.parametrize("text", ["jaccard", "cosine", "tversky(1, 2)", "presence(swap(Dice))"])
def test_pdist_warns_of_a_name_that_hides_a_similarity(text):
    with pytest.warns(UserWarning, match="to_distance"):
        values = sd.measure(text).pdist(BITS)
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(sd.measure(text, kind="similarity").pdist(BITS), values)


@pytest.mark.parametrize("text", ["a/(a+b+c)", "1 - (dist + manhattan)/3", "presence(1 - dice)", "soergel"])
def test_pdist_is_silent_where_the_formula_shows_its_direction(text):
    with warnings.catch_warnings(action="error"):
        assert len(sd.measure(text).pdist(BITS)) == 17 * 8

"""to_distance() keeps the order and is never negative, and pdist does not pass a similarity off."""

import pickle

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


@pytest.mark.parametrize("text", ["jaccard", "presence(swap(Dice))", "a/(a+b+c)", "1 - (dist + manhattan)/3"])
def test_pdist_of_a_similarity_must_be_confirmed(text):
    with pytest.raises(sd.FormulaError, match=r"to_distance\(\)"):
        sd.measure(text).pdist(BITS)
    expected = sd.measure(text).pairwise(BITS)[np.triu_indices(len(BITS), 1)]
    np.testing.assert_allclose(sd.measure(text, kind="similarity").pdist(BITS), expected)
    np.testing.assert_allclose(sd.measure(text).pdist(BITS, kind="similarity"), expected)


def test_only_the_user_confirms_a_similarity(tmp_path):
    def copies(measure):
        measure.save(tmp_path / "m.json")
        return measure, measure.bind(), pickle.loads(pickle.dumps(measure)), sd.load(tmp_path / "m.json")

    for measure in (2 * sd.measure("jaccard"), -sd.measure("euclidean"), sd.measure("presence(dice)")):
        for copy in copies(measure):
            with pytest.raises(sd.FormulaError, match="to_distance"):
                copy.pdist(BITS)
    for copy in copies(sd.measure("jaccard", kind="similarity")):
        assert len(copy.pdist(BITS)) == 17 * 8
    with pytest.raises(sd.FormulaError, match="does not describe"):
        sd.measure("jaccard").pdist(BITS, kind="distance")


@pytest.mark.parametrize("text", ["(b+c)/(a+b+c)", "presence(1 - dice)", "soergel", "b - c"])
def test_pdist_takes_what_is_no_similarity(text):
    assert len(sd.measure(text).pdist(BITS)) == 17 * 8

"""The values of views, against their literal meaning, SciPy and scikit-learn."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances, polynomial_kernel, rbf_kernel

import simdsl as sd
from tests.views.reference import ENGINES, assert_every_way, literal, written

RANDOM = np.random.default_rng(4)
DEGREES = np.vstack(
    [[0] * 4, [1] * 4, [0.25, 0, 1, 0.5], [0.25, 0, 1, 0.5], RANDOM.integers(0, 5, (3, 4)) / 4]
)
HOLED = DEGREES.copy()
HOLED[[4, 4, 5, 6], [1, 3, 1, 2]] = np.nan
WEIGHTS = np.array([2, 1, 0, 3])
X, Y = RANDOM.normal(size=(9, 4)) * [1, 10, 0.1, 3] + 2, RANDOM.normal(size=(3, 4))


@pytest.mark.parametrize(
    ("views", "formula"),
    [
        ("presence", "phi"),
        ("fuzzy", "yule_q_unit"),
        ("ranged fuzzy swap", "tversky(0.9, 0.1)"),
        ("standardized quadratic", "jaccard"),
        ("quadratic", "1 - ochiai"),
        ("nominal", "simple_matching"),
        ("weighted skip_missing nominal", "rogers_tanimoto"),
        ("weighted on", "correlation"),
        ("on weighted fuzzy", "a/(b + c)"),
        ("weighted whitened", "canberra"),
        ("skip_missing weighted", "chebyshev"),
        ("standardized skip_missing", "cosine"),
        ("skip_missing presence", "russell_rao"),
        ("skip_missing itself", "sum(x)/n"),
        ("itself skip_missing", "sum(x)/n"),
        ("swap", "generalized_kl"),
        ("swap presence", "b/(b + c)"),
        ("itself", "sum(x*y)/sum(x + y)"),
        ("swap ranged itself swap", "sum(x*y)/sum(x + 2*y)"),
        ("itself swap itself", "sum(x*y)/sum(x + 2*y)"),
    ],
)
def test_nested_views_mean_what_they_say(views, formula):
    views = views.split()
    rows = HOLED if "skip_missing" in views else DEGREES
    given = {"w": WEIGHTS[:3] if views[0] == "on" else WEIGHTS} if "weighted" in views else {}
    measure = sd.measure(written(views, formula), **given).fit(rows)
    assert_every_way(
        measure, rows, [[literal(views, formula, rows, x, y, WEIGHTS) for y in rows] for x in rows]
    )


def test_fitted_distances_agree_with_scipy():
    inverse = np.linalg.inv(np.cov(X.T))
    expected = cdist(Y, X, "mahalanobis", VI=inverse)
    assert_every_way(sd.measure("mahalanobis").fit(X), Y, expected, X)
    assert_every_way(sd.measure("bilinear(dist, W)", W=inverse), Y, expected, X)
    assert_every_way(sd.measure("bilinear(dot, W)", W=inverse), Y, Y @ inverse @ X.T, X)
    centre = X.mean(axis=0)
    assert_every_way(sd.measure("whitened(dot)").fit(X), Y, (Y - centre) @ inverse @ (X - centre).T, X)
    variances = X.var(axis=0, ddof=1)
    assert_every_way(
        sd.measure("standardized_euclidean").fit(X), Y, cdist(Y, X, "seuclidean", V=variances), X
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("weighted_euclidean", "euclidean"),
        ("weighted(1 - cosine, w)", "cosine"),
        ("weighted(1 - correlation, w)", "correlation"),
        ("weighted(bray_curtis, w)", "braycurtis"),
    ],
)
def test_real_weights_agree_with_scipy_on_wide_rows(ours, theirs):
    rows, w = RANDOM.random((53, 37)), RANDOM.random(37)
    for engine in ENGINES:
        values = sd.measure(ours, w=w).pairwise(rows, rows.copy(), engine=engine)
        np.testing.assert_allclose(values, cdist(rows, rows, theirs, w=w), atol=1e-13)
        assert not values.diagonal().any()


def test_skipping_does_not_scale_up_unless_the_formula_does():
    assert sd.measure("skip_missing(dist)")([np.nan, 0, 0], [1, 3, 4]) == 5
    assert_every_way(sd.measure("sqrt(n)*skip_missing(rmsd)"), HOLED, nan_euclidean_distances(HOLED))


def test_a_pair_with_no_position_left_is_undefined():
    rows = pd.DataFrame([[1, np.nan], [np.nan, 1], [1, 1]], index=["p", "q", "r"])
    for text in ("skip_missing(dist)", "skip_missing(jaccard)", "n*skip_missing(a)"):
        for engine in ENGINES:
            with pytest.raises(sd.UndefinedValueError, match=r"'p' against row 'q'.*no position"):
                sd.measure(text).pairwise(rows, engine=engine)
    assert sd.measure("skip_missing(dist)", undefined=7).pdist(rows).tolist() == [7, 0, 0]
    assert np.isnan(sd.measure("skip_missing(dist)", undefined=np.nan).pdist(rows)).tolist() == [1, 0, 0]


def test_views_mix_in_one_formula():
    rows = pd.DataFrame({"hair": [1, 1, 0], "name": list("pqr"), "eggs": [0, 1, 1], "legs": [4, 0, 2]})
    text = '0.7*on(jaccard, "hair", "eggs") + 0.3*on(gaussian(standardized(dist), 1, 2), "legs")'
    jaccard = np.array([[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]])
    expected = 0.7 * jaccard + 0.3 * np.exp(-(np.subtract.outer([2, 0, 1], [2, 0, 1]) ** 2))
    measure = sd.measure(text).fit(rows)
    assert measure.kind == "similarity"
    assert_every_way(measure, rows, expected)
    np.testing.assert_allclose(measure.pairwise(rows[["legs", "eggs", "hair"]], rows), expected)


def test_a_join_fills_many_blocks_on_any_number_of_threads():
    rows = RANDOM.random((900, 3))
    measure = sd.measure("on(dist, 0, 1) + 2*on(dist, 2)")
    values = measure.pairwise(rows, threads=2, engine="native")
    np.testing.assert_allclose(values, cdist(rows[:, :2], rows[:, :2]) + 2 * cdist(rows[:, 2:], rows[:, 2:]))
    np.testing.assert_array_equal(values, measure.pairwise(rows, threads=1, engine="native"))


def test_counts_and_vectors_mix_under_fuzzy():
    x, y = np.array([3.0, 0, 1]), np.array([2.0, 1, 0])
    assert sd.measure("fuzzy(jaccard*dist)")(x, y) == pytest.approx(2 / 5 * 3**0.5)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2*P*Q/(P + Q)", 0),
        ("(P + Q)/(2*P + 2*Q)", 0.5),
        ("1 - P/(P + Q)", 1),
        ("1/(P + Q)", np.inf),
        ("on(norm(x), 0)/(on(norm(x), 0) + Q) + P", 1),
        ("defined(P/Q, 7)", 7),
    ],
)
def test_a_join_resolves_its_own_forms(text, value):
    assert_every_way(sd.measure(f"{text} where P = on(dist, 0), Q = on(dist, 1)"), [[0.0, 0.0]], [[value]])


def test_undefined_reaches_into_every_part():
    measure = sd.measure("on(jaccard, 0) + on(jaccard, 1)", undefined=9)
    assert measure([0, 1], [0, 1]) == 9
    with pytest.raises(sd.UndefinedValueError, match=r"on\(dist, 0\) = 1, on\(dist, 1\) = 2"):
        sd.measure("sqrt(on(dist, 0) - on(dist, 1))")([0, 0], [1, 2])


def test_whole_amounts_give_correctly_rounded_ratios():
    assert sd.measure("1 - presence(jaccard)")([5] * 10, [2] * 7 + [0] * 3) == 0.3
    assert sd.measure("1 - fuzzy(jaccard)")([10, 0], [7, 0]) == 0.3
    assert sd.measure("1 - skip_missing(jaccard)")([1] * 11, [1] * 7 + [0] * 3 + [np.nan]) == 0.3


@pytest.mark.parametrize("scale", [1e-200, 1e-90, 1e90, 1e200])
def test_real_counts_neither_overflow_nor_underflow(scale):
    x, y = np.array([3.0, 0, 1]) * scale, np.array([2.0, 1, 0]) * scale
    assert sd.measure("fuzzy(ochiai)")(x, y) == pytest.approx(2 / 12**0.5)
    assert sd.measure("quadratic(1 - ochiai)")(x, y) == pytest.approx(1 - 6 / 50**0.5)


def test_quadratic_counts_do_not_cancel_and_keep_their_signs():
    assert sd.measure("quadratic(b + c)")([1700000000], [1700000003]) == 9
    assert sd.measure("quadratic(ochiai)")([1e-12, 0], [3, 4]) == pytest.approx(0.6, rel=1e-14)
    assert sd.measure("quadratic(abs(a))")([1, 2], [-3, 0]) == 3
    assert sd.measure("quadratic(ochiai)")([1, 2], [-1, -2]) == -1


@pytest.mark.parametrize("text", ["mahalanobis", "1 - fuzzy(phi)", "1 - quadratic(dice)", "gower"])
def test_a_row_scores_alike_in_any_batch(text):
    rows = RANDOM.random((70, 40))
    rows[69] = rows[1]
    measure = sd.measure(text).fit(rows)
    values = measure.pairwise(rows[:3], rows, engine="native")
    assert values[1, 1] == values[1, 69] == 0
    assert values[0, 1] == values[0, 69]
    pairs = measure.paired(rows[:9], rows[9:18], engine="native")
    assert pairs.tolist() == [measure(x, y) for x, y in zip(rows[:9], rows[9:18], strict=True)]


def test_an_asymmetric_measure_is_not_mirrored():
    rows = [[1, 1, 0], [1, 0, 0]]
    assert sd.measure("presence(swap(precision))").pairwise(rows).tolist() == [[1, 1], [0.5, 1]]
    holed = [[1, np.nan], [1, 2]]
    assert sd.measure("itself(skip_missing(n))").pairwise(holed).tolist() == [[1, 1], [2, 2]]


def test_swapping_counts_leaves_a_plain_formula():
    assert sd.measure("swap(precision)") == sd.measure("recall")
    assert sd.measure("swap(tversky(1, 0))").from_counts(1, 3, 1) == Fraction(1, 2)


def test_kernels_normalise_and_give_distances():
    kernel = polynomial_kernel(X, degree=2, gamma=1)
    sizes = kernel.diagonal()
    assert_every_way(
        sd.measure("normalized_kernel(polynomial_kernel(1, 2))"), X, kernel / np.sqrt(np.outer(sizes, sizes))
    )
    scores = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    measure = sd.measure("kernel_distance(standardized(rbf_kernel))").fit(X)
    assert_every_way(measure, X, np.sqrt(2 - 2 * rbf_kernel(scores)))
    for ours, twin in (("normalized_kernel(dot)", "cosine"), ("kernel_distance(dot)", "dist")):
        assert_every_way(sd.measure(ours), DEGREES, sd.measure(twin).pairwise(DEGREES))
    expected = np.sqrt(2 - 2 * sd.measure("chi2_kernel").pairwise(DEGREES))
    assert_every_way(sd.measure("kernel_distance(chi2_kernel)"), DEGREES, expected)
    ochiai = sd.measure("presence(ochiai)").pairwise(DEGREES)
    assert_every_way(sd.measure("normalized_kernel(presence(a))"), DEGREES, ochiai)


@pytest.mark.parametrize(
    "text",
    [
        "presence(simple_matching)",
        "fuzzy(phi)",
        "weighted(quadratic(jaccard), w)",
        "weighted(presence(phi), w)",
        "weighted(presence(hamming), w)",
        "weighted(cosine, w)",
        "weighted(canberra, w)",
        "on(swap(fuzzy(precision)), 3, 1) + standardized(dist)",
    ],
)
def test_sparse_rows_score_as_dense_ones(text):
    measure = sd.measure(text, **({"w": WEIGHTS / 3} if "weighted" in text else {})).fit(DEGREES)
    np.testing.assert_allclose(measure.pairwise(csr_array(DEGREES)), measure.pairwise(DEGREES), atol=1e-14)


def test_sets_take_weights_and_columns_by_item():
    weights = pd.Series({"tea": 1.0, "milk": 2, "jam": 4, "rye": 8})
    assert sd.measure("weighted(jaccard, w)", w=weights)({"tea", "milk"}, {"milk", "jam"}) == 2 / 7
    assert sd.measure("weighted(d, w)", w=weights)({"tea", "milk"}, {"milk", "jam"}) == 8
    assert sd.measure('on(simple_matching, "tea", "rye")')({"tea", "milk"}, {"jam"}) == 0.5
    with pytest.raises(sd.DataError, match="universe"):
        sd.measure("nominal(jaccard)")({"tea"}, {"tea", "jam"})
    with pytest.raises(sd.DataError, match="'oats'"):
        sd.measure("weighted(jaccard, w)", w=weights)({"oats"}, {"milk"})


def test_an_undefined_term_is_named_by_its_place_among_all_entries():
    with pytest.raises(sd.UndefinedValueError, match="at entry 2"):
        sd.measure("skip_missing(sum(sqrt(x - y)))")([np.nan, 2, 1], [1, 1, 2])

"""What `fit` learns, from what, and what it refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

import simdsl as sd
from tests.views.reference import ENGINES, assert_every_way, from_source

RANDOM = np.random.default_rng(7)
FRAME = pd.DataFrame(RANDOM.normal(size=(12, 3)) * [1, 5, 20], columns=["h", "w", "v"])
PETS = pd.DataFrame({"coat": ["fur", "scales", "fur", None], "legs": [4, 0, 2, 4], "tame": [1, 0, 1, 1]})


@pytest.mark.parametrize("text", ["mahalanobis", "gower", "1 - rescale(dist)", "nominal(simple_matching)"])
def test_nothing_is_fitted_silently(text):
    measure = sd.measure(text)
    for use in (lambda: measure.pairwise(FRAME), measure.source):
        with pytest.raises(sd.FormulaError, match=r"m\.fit\(X\)"):
            use()
    assert not measure.fit(FRAME).needs_fit
    assert measure.needs_fit


def test_queries_do_not_enter_the_covariance():
    measure = sd.measure("mahalanobis").fit([[0, 0], [0, 2], [2, 0], [2, 2]])
    assert measure([0, 0], [2, 0]) == pytest.approx(3**0.5, rel=1e-15)
    assert measure.pairwise([[0, 0], [50, 9]], [[2, 0], [-7, 100]])[0, 0] == pytest.approx(3**0.5, rel=1e-15)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_singular_covariance_names_the_dependent_columns(dtype):
    rows = FRAME.assign(triple=3 * FRAME.h).astype(dtype)
    with pytest.raises(sd.DataError, match="the columns 'h', 'triple' depend"):
        sd.measure("mahalanobis").fit(rows)


def test_whitening_refuses_a_constant_column_and_too_few_rows():
    with pytest.raises(sd.DataError, match="column 'k' is constant"):
        sd.measure("mahalanobis").fit(FRAME.assign(k=0.1))
    with pytest.raises(sd.DataError, match="more rows than columns"):
        sd.measure("mahalanobis").fit(FRAME[:3])


@pytest.mark.parametrize("text", ["mahalanobis", "standardized(dist)", "gower"])
def test_units_do_not_matter(text):
    scaled = FRAME * [1e-170, 1, 1e170]
    measure = sd.measure(text)
    np.testing.assert_allclose(measure.fit(scaled).pdist(scaled), measure.fit(FRAME).pdist(FRAME), rtol=1e-12)


@pytest.mark.parametrize("view", ["standardized", "ranged"])
def test_a_constant_column_adds_nothing_until_it_varies(view):
    measure, rows = sd.measure(f"{view}(dist)"), FRAME.assign(k=0.1)
    fitted = measure.fit(rows)
    assert_every_way(fitted, rows, measure.fit(FRAME).pairwise(FRAME))
    with pytest.raises(sd.DataError, match=r"column 'k', but that column is always 0\.1"):
        fitted.pairwise(rows, FRAME.assign(k=2))
    with pytest.raises(ValueError, match="finite"):
        from_source(fitted)([0, 0, 0, 0.1], [0, 0, 0, 2])


def test_missing_cells_need_skip_missing_at_fit_too():
    holed = FRAME.mask(FRAME > 5)
    with pytest.raises(sd.DataError, match="skip_missing"):
        sd.measure("standardized(dist)").fit(holed)
    with pytest.raises(sd.DataError, match="Column 'k' has no values"):
        sd.measure("skip_missing(ranged(dist))").fit(holed.assign(k=np.nan))


def test_fitted_columns_are_matched_by_name():
    measure = sd.measure("weighted(whitened(manhattan), w)", w=[1, 2, 3]).fit(FRAME)
    expected = measure.pairwise(FRAME.to_numpy())
    np.testing.assert_array_equal(measure.pairwise(FRAME[["v", "h", "w"]]), expected)
    np.testing.assert_array_equal(measure.pairwise(FRAME[["w", "v", "h"]], FRAME[["v", "h", "w"]]), expected)
    with pytest.raises(sd.DataError, match="only the fitted data has 'v'"):
        measure.pairwise(FRAME[["h", "w"]])
    first = sd.measure("on(dist, 0)").fit(FRAME)
    np.testing.assert_array_equal(first.pdist(FRAME[["v", "h"]]), pdist(FRAME[["h"]]))


def test_weights_and_matrices_bind_by_column_name():
    weights = pd.Series({"v": 3.0, "h": 1.0, "w": 2.0})
    expected = cdist(FRAME, FRAME, w=[1, 2, 3])
    np.testing.assert_allclose(sd.measure("weighted_euclidean", w=weights).pairwise(FRAME), expected)
    assert_every_way(sd.measure("weighted_euclidean", w=weights).fit(FRAME), FRAME, expected)
    part = sd.measure('on(weighted(dist, w), "v")', w=weights).pairwise(FRAME)
    np.testing.assert_allclose(part, cdist(FRAME[["v"]], FRAME[["v"]], w=[3]))
    inverse = pd.DataFrame(np.linalg.inv(FRAME.cov()), FRAME.columns, FRAME.columns)
    measure = sd.measure("bilinear(dist, W)", W=inverse.loc[["w", "v", "h"], ["v", "h", "w"]]).fit(FRAME)
    assert_every_way(measure, FRAME, cdist(FRAME, FRAME, "mahalanobis", VI=inverse))


def test_categories_need_no_fit_where_shared_absences_do_not_count():
    measure = sd.measure("nominal(jaccard)")
    assert not measure.needs_fit
    assert_every_way(measure, PETS[:3], [[1, 0, 0.5], [0, 1, 0], [0.5, 0, 1]])
    assert sd.measure("nominal(a)/n")(["fur", 4, 1], ["fur", 2, 1]) == 2 / 3


def test_an_unseen_category_is_right_or_names_its_column():
    new = pd.DataFrame({"coat": ["down", "down", "shell"], "legs": [2, 4, 4], "tame": [1, 1, 1]})
    expected = [[1, 0.5, 0.2], [0.5, 1, 0.5], [0.2, 0.5, 1]]
    assert_every_way(sd.measure("nominal(jaccard)").fit(PETS[:3]), new, expected)
    assert_every_way(sd.measure("gower").fit(PETS), new, [[1 / 2, 1 / 4], [1 / 3, 0], [1 / 3, 0]], PETS[::3])
    measure = sd.measure("nominal(simple_matching)").fit(PETS[:3])
    with pytest.raises(sd.DataError, match="'down' at row 0, column 'coat'"):
        measure.pairwise(new)
    with pytest.raises(ValueError, match="Column 0 holds"):
        from_source(measure)(new.to_numpy(), new.to_numpy())


def test_categories_match_by_spelling_whatever_the_batch_holds():
    rows = pd.DataFrame({"size": ["1", "2", "large"]})
    measure = sd.measure("nominal(simple_matching)").fit(rows)
    assert measure.pairwise(pd.DataFrame({"size": [2, 1]}).to_numpy()).tolist() == [[1, 1 / 3], [1 / 3, 1]]
    assert sd.measure("gower").fit(rows).pdist(pd.DataFrame({"size": [0.5, 0.7, 0.5]})).tolist() == [1, 0, 1]


def test_many_categories_stay_sparse_and_can_be_chosen():
    names = np.arange(300)[:, None] % 200
    np.testing.assert_array_equal(sd.measure("nominal(a)").pairwise(names), names == names.T)
    assert sd.measure('nominal(on(a, "coat=fur"))').fit(PETS[:3]).pdist(
        PETS[:3], kind="similarity"
    ).tolist() == [0, 1, 0]


def test_gower_stays_within_one_beyond_the_fitted_range():
    measure = sd.measure("gower").fit([[0, 5], [10, 5]])
    assert measure.pairwise([[0, 5]], [[5, 5], [500, 5], [0, 5.001]]).tolist() == [[0.25, 0.5, 0.5]]
    with pytest.raises(sd.DataError, match="Column 0 holds text"):
        measure([0, 5], ["tall", 5])


@pytest.mark.parametrize("engine", ENGINES)
def test_rescale_maps_the_ends_of_different_rows_to_0_and_1(engine):
    rows = RANDOM.normal(size=(500, 33))
    distances = pdist(rows)
    values = sd.measure("rescale(dist)").fit(rows).pdist(rows, engine=engine)
    np.testing.assert_allclose(values, (distances - distances.min()) / np.ptp(distances), atol=1e-12)
    assert (values.min(), values.max()) == (0, 1)


def test_rescale_clips_takes_both_orders_and_sits_anywhere():
    rows = np.array([[0.0], [1], [4]])
    measure = sd.measure("1 - rescale(dist)").fit(rows)
    assert_every_way(measure, [[0.0]], [[1, 1, 0.5, 0]], [[0], [1], [2.5], [9]])
    assert sd.measure("rescale(sum(x - y))").fit(rows)([2], [0]) == 0.75
    assert sd.measure("ranged(rescale(rescale(dist)^2))").fit(rows)([0], [2.5]) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("text", "rows", "cause"),
    [
        ("rescale(dist)", [[0], [1]], "from 1 to 1"),
        ("rescale(dist)", [[0]], "no value on any"),
        ("rescale(1/dist)", [[0], [0], [1]], "to inf"),
        ("gower", np.empty((0, 2)), "no rows"),
    ],
)
def test_a_fit_needs_data_that_varies(text, rows, cause):
    with pytest.raises(sd.DataError, match=cause):
        sd.measure(text).fit(rows)


def test_fitted_measures_are_values():
    measure = sd.measure("mahalanobis")
    fitted = measure.fit(FRAME)
    assert fitted == measure.fit(FRAME.copy()) == pickle.loads(pickle.dumps(fitted))
    assert len({measure, fitted, measure.fit(FRAME[1:]), measure.fit(FRAME)}) == 3
    assert fitted.fit(FRAME[1:]) == measure.fit(FRAME[1:])
    assert fitted.fit(FRAME[1:], refit=False) == fitted
    assert sd.measure(fitted, undefined=0).fits == fitted.fits


def test_algebra_keeps_each_operands_fit_and_weights():
    first = sd.measure("weighted(standardized(dist), w)", w=[1, 2, 3]).fit(FRAME)
    second = first.bind(w=[5, 0, 1]).fit(FRAME[:5])
    p, q = first.pdist(FRAME), second.pdist(FRAME)
    np.testing.assert_allclose(
        (1 - (first + 2 * second) / 3).pdist(FRAME, kind="similarity"), 1 - (p + 2 * q) / 3
    )
    np.testing.assert_allclose(
        (-second + (second - first)).pairwise(FRAME).to_numpy()[np.triu_indices(len(FRAME), 1)], -p
    )
    both = (first + "ranged(dist)").fit(FRAME[:5], refit=False)
    np.testing.assert_allclose(both.pdist(FRAME), p + sd.measure("ranged(dist)").fit(FRAME[:5]).pdist(FRAME))


def test_binding_keeps_only_the_fits_that_it_cannot_affect():
    measure = sd.measure("gaussian(rescale(standardized(minkowski(p))), s, 2)", p=1, s=1).fit(FRAME)
    assert measure.bind(s=2) == sd.measure(measure.text, p=1, s=2).fit(FRAME)
    assert measure.bind(p=2).needs_fit
    assert not sd.measure("standardized(minkowski)").fit(FRAME).bind(p=3).needs_fit
    assert sd.measure("bilinear(mahalanobis, W)", W=np.eye(3)).fit(FRAME).bind(W=2 * np.eye(3)).needs_fit


def test_inputs_are_neither_changed_nor_kept():
    rows, weights = FRAME.to_numpy().copy(), np.ones(3)
    measure = sd.measure("weighted(ranged(dist), w)", w=weights).fit(rows)
    before = measure.pdist(rows)
    np.testing.assert_array_equal(rows, FRAME)
    rows[:], weights[:] = 0, 9
    np.testing.assert_array_equal(measure.pdist(FRAME), before)

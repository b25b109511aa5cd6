"""proportions(S), and scales that must not magnify rounding, lose their range or use a masked cell."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import simdsl as sd
from tests.views.reference import assert_every_way, from_source

COUNTS = np.array([[3.0, 0, 1], [0, 3, 3], [1, 2, 7], [6, 0, 2]])
NOISY = np.array([[0.1 + 0.2, 1], [0.3, 2], [0.3, 4]])


def test_proportions_agree_with_scipy(tmp_path):
    measure, expected = sd.measure("proportions(jensen_shannon_distance)"), cdist(COUNTS, COUNTS, "js")
    assert_every_way(measure, COUNTS, expected)
    measure.save(tmp_path / "m.json")
    np.testing.assert_allclose(sd.load(tmp_path / "m.json").pairwise(csr_array(COUNTS)), expected)
    assert sd.measure("proportions(manhattan)")({"tea", "jam"}, {"tea"}) == 1


def test_proportions_nest_with_other_views():
    shares, twice = COUNTS / COUNTS.sum(axis=1, keepdims=True), COUNTS[:, [0, 1, 2, 2]]
    measure = sd.measure("proportions(standardized(dist))").fit(COUNTS)
    assert_every_way(measure, COUNTS, cdist(shares, shares, "seuclidean", V=shares.var(axis=0, ddof=1)))
    measure = sd.measure("weighted(proportions(jensen_shannon_distance), w)", w=[1, 1, 2])
    assert_every_way(measure, COUNTS, cdist(twice, twice, "js"))
    for text in ("proportions(jaccard)", "skip_missing(proportions(dist))", "proportions(gower)"):
        with pytest.raises(sd.FormulaError, match="no meaning"):
            sd.measure(text)
    assert sd.measure("proportions(dist)").check("triangle", timeout=60).status == "proved"
    assert sd.measure("proportions(dist)").check("metric", timeout=60).status == "unknown"


@pytest.mark.parametrize(
    ("row", "cause"), [([0, 0], "row 1 is 0"), ([1, -1], "-1 at row 1"), ([1e308] * 2, "more than a float")]
)
def test_a_row_without_proportions(row, cause):
    measure, rows = sd.measure("proportions(dist)"), np.array([[1, 2], row], float)
    for table in (rows, csr_array(rows)):
        with pytest.raises(sd.DataError, match=cause):
            measure.pairwise(table)
    with pytest.raises(ValueError, match=r"total|from 0"):
        from_source(measure)(*rows)


@pytest.mark.parametrize("view", ["standardized", "ranged", "mixed"])
def test_a_column_of_rounding_noise_is_constant(view):
    measure = sd.measure(f"{view}(manhattan)")
    expected = measure.fit(NOISY[:, 1:]).pairwise(NOISY[:, 1:])
    assert_every_way(measure.fit(NOISY), NOISY, expected)
    assert_every_way(measure.fit(NOISY[[1, 2, 1]] + [[0, -1], [0, 0], [0, 0]]), NOISY, expected)
    np.testing.assert_allclose(measure.fit(csr_array(NOISY)).pairwise(csr_array(NOISY)), expected)
    single = NOISY.astype(np.float32)
    single[0, 0] = np.nextafter(single[0, 0], 1)
    assert_every_way(measure.fit(single), single, expected)


def test_noise_is_no_axis_and_no_range_but_whole_numbers_are_exact():
    with pytest.raises(sd.DataError, match="column 0 is constant"):
        sd.measure("mahalanobis").fit(NOISY)
    with pytest.raises(sd.DataError, match="that differ"):
        sd.measure("rescale(manhattan)").fit([[0.1, 0.2, 0], [0, 0, 0], [0.15, 0.05, 0.1]])
    rows = 1e15 + np.array([[0], [1], [2]])
    assert sd.measure("ranged(dist)").fit(rows).pdist(rows).tolist() == [0.5, 1, 0.5]


@pytest.mark.parametrize("view", ["standardized", "ranged", "mixed", "whitened"])
def test_columns_at_the_ends_of_float64_are_right_or_refused(view):
    measure, rows = sd.measure(f"{view}(dist)"), np.array([[1, 1], [-0.5, 2], [0.25, 4], [0, 3]])
    expected = measure.fit(rows).pairwise(rows)
    for scale in (1e308, 1e-308):
        assert_every_way(measure.fit(rows * [scale, 1]), rows * [scale, 1], expected)
    for scale, cause in ((1.7e308, "more than a float"), (1e-320, "too few digits")):
        with pytest.raises(sd.DataError, match=cause):
            measure.fit(rows * [scale, 1])


WIDE = 1e100 * np.array([[1, 1], [-1, -1], [1, -1], [-1, 1], [0, 0]])
SHRINKING = {
    "standardized": lambda: sd.measure("standardized(cosine)").fit(WIDE),
    "whitened": lambda: sd.measure("whitened(cosine)").fit(WIDE),
    "ranged": lambda: sd.measure("ranged(cosine)").fit(abs(WIDE)),
    "bilinear": lambda: sd.measure("bilinear(cosine, W)", W=1e-200 * np.eye(2)),
}


@pytest.mark.parametrize("view", SHRINKING)
def test_rows_that_a_view_shrinks_are_right_or_refused(view):
    measure, rows = SHRINKING[view](), np.array([[3, 1.1], [1, 2.3]])
    assert_every_way(measure, rows * 1e-200, 1 - cdist(rows, rows, "cosine"))
    for scale in (1e-222, 1e-300, 1e-320):
        tiny = rows * [[1], [scale]]
        for table in (tiny, csr_array(tiny)):
            with pytest.raises(sd.DataError, match=rf"{view}.* row 1.* too small"):
                measure.pairwise(table)
        with pytest.raises(ArithmeticError):
            from_source(measure)(*tiny)


@pytest.mark.parametrize("row", [[1e300, 1e-300], [1e22, 1e-300], [3, 5e-324]])
def test_a_proportion_that_underflows_is_refused(row):
    measure, rows = sd.measure("proportions(sum(log(x/y)))"), np.array([[1, 1], row])
    for table in (rows, csr_array(rows)):
        with pytest.raises(sd.DataError, match=r"row 1.* column 1 too small"):
            measure.pairwise(table)
    with pytest.raises(ArithmeticError):
        from_source(measure)(*rows)


def test_a_weighted_total_that_underflows_is_refused():
    measure, rows = sd.measure("weighted(proportions(dist), w)", w=[1e-200] * 2), [[1, 1], [1e-122, 2e-122]]
    with pytest.raises(sd.DataError, match="row 1 is 0 or too near"):
        measure.pairwise(rows)
    with pytest.raises(ArithmeticError):
        from_source(measure)(*rows)


@pytest.mark.parametrize("view", ["proportions", "ranged"])
def test_likelihoods_that_are_subnormal_already_pass(view):
    rows = np.array([[3, 1e-320], [0, 3]])
    assert sd.measure(f"{view}(manhattan)").fit(rows).pdist(rows).tolist() == [2]


MASKED = np.ma.array([1.0, 1.0, 0.0], mask=[0, 1, 0])
PLAIN = np.array([1.0, 0.0, 1.0])
USES = {
    "weights": lambda: sd.measure("weighted(dist, w)", w=MASKED),
    "named weights": lambda: sd.measure("weighted(dist, w)", w=dict(zip("pqr", MASKED, strict=True))),
    "rows of a matrix": lambda: sd.measure("bilinear(dist, W)", W=[MASKED, PLAIN, PLAIN]),
    "a number": lambda: sd.measure("minkowski", p=np.ma.array(2.0, mask=True)),
    "counts": lambda: sd.measure("jaccard").from_counts(MASKED, 1, 1),
    "a list of counts": lambda: sd.measure("jaccard").to_numpy()(1, [MASKED], 1, 0),
    "counts in source": lambda: from_source(sd.measure("jaccard"))(1, 1, MASKED, 0),
    "a call": lambda: sd.measure("jaccard")(PLAIN, MASKED),
    "a list of cells": lambda: sd.measure("dist")(PLAIN, list(MASKED)),
    "amounts by item": lambda: sd.measure("dist")({"tea": 1}, {"tea": np.ma.masked}),
    "to_numpy": lambda: sd.measure("dist").to_numpy()(PLAIN, [MASKED]),
    "source": lambda: from_source(sd.measure("dist"))(PLAIN, [MASKED]),
    "to_numpy with views": lambda: sd.measure("presence(dice)").to_numpy()(PLAIN, [MASKED]),
    "source with views": lambda: from_source(sd.measure("presence(dice)"))(PLAIN, [MASKED]),
    "bits": lambda: sd.Bits(MASKED.astype(np.uint8)[None], 24),
    "classes": lambda: sd.select(np.eye(9), np.ma.repeat(MASKED, 3), "dist", folds=3),
    "folds": lambda: sd.select(np.eye(9), [0, 1, 2] * 3, "dist", folds=np.ma.repeat(MASKED, 3)),
}


@pytest.mark.filterwarnings("ignore:Warning. converting a masked element")
@pytest.mark.parametrize("use", USES)
def test_a_masked_cell_is_an_error(use):
    with pytest.raises(ValueError, match=r"masked|missing|finite"):
        USES[use]()


def test_a_masked_cell_is_missing_and_an_empty_mask_hides_nothing():
    measure = sd.measure("skip_missing(manhattan)")
    for function in (measure, measure.to_numpy(), from_source(measure)):
        assert function(MASKED, PLAIN) == 1
    assert sd.measure("weighted(manhattan, w)", w=np.ma.array([1, 2, 3]))(MASKED.data, PLAIN) == 5

"""`each`: a measure after one transform of both rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import simdsl as sd
from simdsl.runtime.composed import transforming
from tests import oracle

RANDOM = np.random.default_rng(13)
X = np.vstack([RANDOM.integers(0, 4, (4, 6)), np.zeros(6), np.full(6, 2)]).astype(float)
POSITIVE = RANDOM.uniform(0.5, 3, (5, 6))


def generated(m):
    module = {}
    exec(m.source(), module)
    return module["measure"]


def every_way(m, rows):
    yield m.pairwise(rows, engine="numpy")
    yield m.pairwise(rows, rows, engine="native")
    yield m.pairwise(csr_array(rows), engine="numpy")
    yield m.to_numpy()(rows[:, None], rows)
    yield generated(m)(rows[:, None], rows)


@pytest.mark.parametrize(
    "text",
    [
        "each(manhattan, x*log(x))",
        "each(dot, x/sum(x))",
        "each(phi, x > mean(x))",
        "each(each(manhattan, x/n - min(x)), rank(x) if x else -1)",
        "each(manhattan, cumsum(x)) - each(dot, sqrt(x))",
    ],
)
def test_values_are_the_oracles(text):
    m = sd.measure(text)
    expected = [[oracle.on_vectors(m.tree, x, y) for y in X] for x in X]
    for found in every_way(m, X):
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("undefined", [-1, np.nan])
def test_a_row_without_an_image_follows_undefined(undefined):
    rows = POSITIVE.copy()
    rows[1, 2], rows[3, 0] = 0, -1
    expected = cdist(np.log(POSITIVE), np.log(POSITIVE), "cityblock")
    expected[[1, 3]] = expected[:, [1, 3]] = undefined
    for found in every_way(sd.measure("each(manhattan, log(x))", undefined=undefined), rows):
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("term", ["log(x)", "log(x) - mean(log(x))", "cumsum(1/x)"])
def test_a_cell_without_a_finite_value_is_named(term):
    table = pd.DataFrame([[1, 2, 3], [4, 5, 0]], index=["ash", "elm"], columns=["p", "q", "r"])
    m = sd.measure(f"each(dist, {term})")
    for attempt in (m.pairwise, sd.measure(f"each(standardized(dist), {term})").fit):
        with pytest.raises(sd.UndefinedValueError, match=r"row 'elm', column 'r'.*x = 0"):
            attempt(table)
    with pytest.raises(ArithmeticError, match="no finite value"):
        generated(m)([1, 2, 3], [4, 5, 0])


def test_a_transform_may_fill_in_its_own_cells():
    assert sd.measure("each(manhattan, defined(log(x) > 0, 5))")([0, 2], [1, 1]) == 6


def test_only_an_image_that_overflows_is_refused():
    assert sd.measure("each(dist, exp(x)/sum(exp(x)))")([1000, 1000], [900, 0]) == pytest.approx(0.5**0.5)
    with pytest.raises(sd.DataError, match="more than a float can hold at row 0 of y, column 1"):
        sd.measure("each(dist, exp(x))", undefined=0)([1, 2], [1, 800])


def test_entries_check_their_domain_on_the_images():
    assert sd.measure("each(soergel, abs(x))")([-1, 2], [1, -4]) == pytest.approx(0.4)
    assert sd.measure("each(jensen_shannon, x/sum(x))")([3, 0], [0, 5]) == pytest.approx(np.log(2))
    with pytest.raises(sd.DataError, match=r"-1 at .*after each.*soergel takes no negative"):
        sd.measure("each(soergel, x - 1)")([0, 2], [1, 4])
    with pytest.raises(sd.DataError, match="takes only 0/1"):
        sd.measure("each(jaccard, x/2)")([0, 2], [1, 2])


def test_sparse_rows_and_sets_stay_sparse():
    wide = csr_array(([9.0, 16.0, 4.0], ([0, 1, 1], [7, 7, 10**11])), shape=(2, 10**12))
    assert sd.measure("each(manhattan, sqrt(x))").pairwise(wide)[0, 1] == 3
    assert sd.measure("each(manhattan, x/max(x))").pairwise(wide)[0, 1] == 0.25
    assert sd.measure("each(jaccard, x > mean(x))").pairwise(wide)[0, 1] == 0.5
    baskets = {"tea": 1, "jam": 3}, {"jam": 1}
    assert sd.measure("each(manhattan, x/sum(x))")(*baskets) == 0.5
    for term, expected in (("x - mean(x)", 3), ("x + 1", 3), ("rank(x)", 2)):
        with pytest.raises(sd.DataError, match="universe"):
            sd.measure(f"each(manhattan, {term})")(*baskets)
        assert sd.measure(f"each(manhattan, {term})")(*baskets, universe=4) == expected


def test_bits():
    bits = sd.Bits(np.packbits(X > 1, axis=1), 6, bitorder="big")
    found = sd.measure("each(hamming, 1 - x) + each(manhattan, cumsum(x))").pairwise(bits)
    sums = np.cumsum(X > 1, axis=1)
    np.testing.assert_allclose(found, sd.measure("hamming").pairwise(X > 1) + cdist(sums, sums, "cityblock"))


@pytest.mark.parametrize("inner", ["each(manhattan, rank(x)/sum(x))", "each(dot, log(x) - min(x))"])
def test_a_weight_repeats_a_column_in_the_transform_too(inner):
    weights, rows = np.array([2, 0, 1, 3, 1, 1]), POSITIVE.copy()
    rows[:, 1] = -1
    expected = sd.measure(inner).pairwise(rows.repeat(weights, axis=1))
    for found in every_way(sd.measure(f"weighted({inner}, w)", w=weights), rows):
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_outer_view_meets_missing_cells_first():
    rows = POSITIVE.copy()
    rows[0, 1] = rows[2, 4] = np.nan
    pairs = [[(x[~np.isnan(x + y)], y[~np.isnan(x + y)]) for y in rows] for x in rows]
    shared = [[abs(x / x.sum() - y / y.sum()).sum() for x, y in row] for row in pairs]
    ranks = stats.rankdata(rows, axis=1, nan_policy="omit")
    for text, expected in (
        ("skip_missing(each(manhattan, x/sum(x)))", shared),
        ("each(skip_missing(manhattan), rank(x))", np.nansum(abs(ranks[:, None] - ranks), axis=-1)),
    ):
        for found in every_way(sd.measure(text), rows):
            np.testing.assert_allclose(found, expected, atol=1e-12)


def test_fits_parameters_and_saving(tmp_path):
    free = sd.measure("each(standardized(dist), x^p)")
    assert free.parameters == {"p": None}
    m = free.bind(p=2).fit(POSITIVE)
    np.testing.assert_allclose(
        m.pdist(POSITIVE)[0],
        cdist(POSITIVE**2, POSITIVE**2, "seuclidean", V=np.var(POSITIVE**2, axis=0, ddof=1))[0, 1],
    )
    assert m.bind(p=3).needs_fit
    m.save(tmp_path / "m.json")
    assert sd.load(tmp_path / "m.json") == m == pickle.loads(pickle.dumps(m))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("each(dist, x - y)", "x alone"),
        ("each(dist, x/a)", "x alone"),
        ("each(dist, sum(x))", "a value for each entry"),
        ("each(x, sqrt(x))", "whole measure"),
        ("weighted(each(dist, cumsum(x)), w)", "two running sums"),
        ("skip_missing(each(standardized(dist), rank(x)))", "which positions a pair shares"),
        ("skip_missing(each(jaccard, x/max(x)))", "counts need 0/1"),
        ("mixed(each(manhattan, sqrt(x)))", "only x - y"),
        ("sum(a*rank(x))", "A count cannot"),
        ("sum(x*rank(n))", "runs along a row"),
    ],
)
def test_what_has_no_meaning_is_refused(text, cause):
    with pytest.raises(sd.FormulaError, match=cause):
        sd.measure(text)


def test_the_kind_follows_the_signs_of_the_images():
    assert sd.measure("each(sum(abs(x - y))/sum(x + y), sqrt(x))").kind == "distance"
    assert sd.measure("each(sum(abs(x - y))/sum(x + y), x - 1)").kind is None


def test_short_rows_with_few_images():
    rows = RANDOM.integers(0, 9, (800, 3))
    ranks = stats.rankdata(rows, axis=1)
    found = sd.measure("each(manhattan, rank(x))").pairwise(rows, rows[::-1], engine="numpy")
    np.testing.assert_array_equal(found, cdist(ranks, ranks[::-1], "cityblock"))


@pytest.mark.parametrize("text", ["each(manhattan, rank(x))", "on(each(jaccard, x > 0.5), 1:9)"])
def test_an_index_transforms_its_rows_once(text, monkeypatch):
    rows, m, sizes = RANDOM.random((50, 12)), sd.measure(text), []
    index, image = sd.Index(rows), transforming._image
    monkeypatch.setattr(
        transforming, "_image", lambda u, table, *rest: sizes.append(len(table)) or image(u, table, *rest)
    )
    for query in RANDOM.random((3, 12)):
        hits = index.search(query, m, k=4)[0]
        scores = sorted((m(query, row) for row in rows), reverse=m.kind == "similarity")
        assert hits.scores.tolist() == scores[:4]
    assert sizes.count(len(rows)) == 1


@pytest.mark.parametrize(
    "term", ["x > mean(x)", "mean(x) > x", "not x >= mean(x)", "x != mean(x)", "clr(x)", "clr(x + 1)"]
)
def test_a_constant_row_is_its_own_mean(term):
    rows = np.outer([0.1, 0.7, 3, 5], np.ones(7))
    assert not sd.measure(f"each(sum(abs(x*y)), {term})").pairwise(rows).any()


def test_a_threshold_is_compared_in_float64_and_keeps_missing_cells():
    assert sd.measure("each(a, x > 0.1)")(*[np.float32([0.1, 0])] * 2) == 1
    assert sd.measure("each(skip_missing(b + d), x >= 2)")([np.nan, 2, 1], [0, 1, 1]) == 2

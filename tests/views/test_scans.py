"""`rank` and `cumsum`, wherever a term may stand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.ir.float_arrays import mean_ranks
from simdsl.views.parts import decompose
from tests import oracle
from tests.views.test_each import X, every_way

RANDOM = np.random.default_rng(14)
SPEARMAN = "cov(rank(x), rank(y))/(std(rank(x))*std(rank(y)))"
WASSERSTEIN = "sum(abs(cumsum(x/sum(x)) - cumsum(y/sum(y))))"


@pytest.mark.parametrize("width", [1, 2, 7, 64, 300])
def test_ranks_are_scipys(width):
    awkward = [0.0, -0.0, 1, 1 + 2e-16, 1 + 5e-16, -1, 5e-324, np.inf, -np.inf]
    for rows in (
        RANDOM.normal(size=(9, width)),
        RANDOM.integers(-2, 3, (9, width)),
        RANDOM.choice(awkward, (9, width)),
    ):
        np.testing.assert_array_equal(mean_ranks(rows), stats.rankdata(rows, axis=1))


@pytest.mark.parametrize(
    "text",
    [
        "sum(x*rank(y))",
        "sum(sign(x - y)*rank(abs(x - y)))",
        "sum(abs(x - y)*rank(cumsum(x)) + cumsum(x - 2*y)) - max(cumsum(y - y + 1)*y)",
        "max(cumsum(x*rank(x*y)))",
    ],
)
def test_values_are_the_oracles(text):
    m = sd.measure(text)
    for rows in (X, (X > 1) * 1.0):  # Rows of 0/1 must not be taken for their counts.
        expected = [[oracle.on_vectors(m.tree, x, y) for y in rows] for x in rows]
        for found in every_way(m, rows):
            np.testing.assert_allclose(found, expected, atol=1e-12)


def test_wide_rows_in_the_tiles():
    rows = RANDOM.integers(0, 20, (37, 40)).astype(float)
    expected = rows @ stats.rankdata(rows, axis=1).T / rows.cumsum(axis=1).sum(axis=1)[:, None]
    m = sd.measure("sum(x*rank(y))/sum(cumsum(x))", kind="similarity")
    np.testing.assert_allclose(m.pairwise(rows, engine="native"), expected)
    np.testing.assert_allclose(sd.Index(rows).search(rows[3], m, k=2)[0].scores, np.sort(expected[3])[:-3:-1])


def test_spearman_and_wasserstein_are_scipys():
    rows, places = RANDOM.integers(1, 6, (5, 9)), np.arange(9)
    np.testing.assert_allclose(
        sd.measure(SPEARMAN).pairwise(rows), stats.spearmanr(rows, axis=1)[0], atol=1e-14
    )
    expected = [[stats.wasserstein_distance(places, places, x, y) for y in rows] for x in rows]
    np.testing.assert_allclose(sd.measure(WASSERSTEIN).pairwise(rows), expected, atol=1e-14)


def test_under_skip_missing_ranks_are_among_the_shared_positions():
    rows = RANDOM.integers(0, 7, (5, 12)).astype(float)
    rows[RANDOM.random(rows.shape) < 0.2] = np.nan
    for found in every_way(sd.measure(f"skip_missing({SPEARMAN})"), rows):
        np.testing.assert_allclose(found, pd.DataFrame(rows.T).corr("spearman"), atol=1e-14)
    m = sd.measure("skip_missing(sum(cumsum(x)*rank(y)))")
    assert m([1, 5, np.nan, 2], [9, np.nan, 0, 3]) == 1 * 2 + 3 * 1


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("sum((rank(x) - rank(y))^2)", "each(sum((x - y)^2), rank(x))"),
        ("sum(abs(cumsum(x - y)))", "each(sum(abs(x - y)), cumsum(x))"),
        ("sqrt(wasserstein)", "each(sqrt(defined(manhattan)), defined(cumsum(x/sum(x))))"),
        ("max(cumsum(x)/sum(x) - cumsum(y)/sum(y))", "each(max(x - y), cumsum(x)/sum(x))"),
    ],
)
def test_two_spellings_are_one_measure(text, same):
    assert decompose(sd.measure(text).tree) == decompose(sd.measure(same).tree)


def test_a_scan_takes_the_place_of_its_entry_in_a_limit():
    canberra = "sum(abs(cumsum(x) - cumsum(y))/(abs(cumsum(x)) + abs(cumsum(y))))"
    assert sd.measure(canberra)([0, 1, 2], [0, 3, 0]) == 0.5
    assert sd.measure(f"{canberra} + dot")([0, 1, 2], [0, 3, 0]) == 3.5
    assert sd.measure("sum(cumsum(x*log(x/y)))")([0, 1], [1, 1]) == 0
    with pytest.raises(sd.UndefinedValueError):
        sd.measure("sum(y*rank(sqrt(x)))")([1, -1], [1, 0])


def test_overflow_on_the_way():
    assert sd.measure("sum(y*rank(exp(x)))")([900, 800, -900, -800], [1, 10, 100, 1000]) == 2134
    assert sd.measure("sum(y*cumsum(x))")([1e308, 1e308, -1e308], [0, 0.25, 0]) == 5e307


def test_counts_beside_scans():
    assert sd.measure("jaccard + sum(x*cumsum(y))")([1, 0, 1], [1, 1, 0]) == pytest.approx(1 / 3 + 3)


def test_the_order_of_columns():
    table = pd.DataFrame(X[:4], columns=list("fedcba"))
    m, shuffled = sd.measure("sum(abs(cumsum(x - y)))"), table[list("abcdfe")]
    expected = m.pairwise(X[:4])
    np.testing.assert_array_equal(m.pairwise(table, shuffled), expected)
    np.testing.assert_array_equal(
        sd.Index(table).search(shuffled.iloc[1], m, k=4)[0].scores, np.sort(expected[1])
    )
    with pytest.raises(sd.DataError, match="no order"):
        m({"low"}, {"high"}, universe=3)
    assert sd.measure(f'on({m}, "low", "middle", "high")')({"low"}, {"high"}) == 2


def test_running_sums_of_both_rows_keep_their_ties():
    x, y = [0.25, 0.1, 0.7], [0, 0.1, 0.7]
    assert sd.measure("sum(cumsum(x - y) == 0.25)")(x, y) == 3
    assert sd.measure("max(rank(cumsum(x - y)))")(x, y) == 2


def test_wide_sparse_rows_are_ranked_without_their_zeros():
    rows = np.zeros((5, 5000))
    rows[:3, :12], rows[3] = RANDOM.integers(-2, 3, (3, 12)), RANDOM.integers(1, 4, 5000)
    ranks, m = stats.rankdata(rows, axis=1), sd.measure("sum(rank(x)*rank(y)^2)")
    each = sd.measure("each(sum(x*y^2), rank(x))")
    np.testing.assert_allclose(each.pairwise(csr_array(rows)), ranks @ ranks.T**2)
    np.testing.assert_allclose(each.pairwise(rows[:2], csr_array(rows)), m.pairwise(rows[:2], rows))
    huge = csr_array(([3.0, -1, 2], ([0, 0, 1], [0, 7, 7])), shape=(2, 10**12))
    assert sd.measure("spearman").pairwise(huge)[0, 1] == pytest.approx(-(0.5**0.5))

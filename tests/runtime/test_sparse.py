"""Sparse rows against dense ones, exact arithmetic, and themselves by other routes."""

import tracemalloc
from fractions import Fraction
from math import sqrt

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import simdsl as sd
from simdsl.data.inputs import as_dataset
from simdsl.runtime.evaluation import task_of
from tests.backends.drivers import pairwise
from tests.random_formulas import binary_formula, numeric_formula

ENGINES = ["numpy", "native"]
HUGE = 2**53


def table(seed, rows=19, width=150, density=0.06, signed=False):
    """With an empty row, a duplicate, a near duplicate, a subset and a constant row."""
    random = np.random.default_rng(seed)
    values = random.uniform(0.1, 3, (rows, width)) * (random.random((rows, width)) < density)
    values *= random.choice([-1, 1, 1], values.shape) if signed else 1
    values[0], values[2], values[3] = 0, values[1], values[1] * (1 + 1e-7)
    values[4], values[5] = values[1] * (random.random(width) < 0.5), 0.3
    return values


def bits(seed, rows=23):
    """Too sparse to be packed."""
    random = np.random.default_rng(seed)
    values = np.zeros((rows, 3000), bool)
    values[:, ::200] = random.random((rows, 15)) < random.random((rows, 1))
    values[0], values[2] = False, values[1]
    return values


def scores(measure, X, engine):
    """The matrix with its NaNs and both triangles, and the same pairs taken from a list."""
    task = task_of(measure, as_dataset(X), None, engine=engine, n_pairs=1)
    i, j = np.indices((X.shape[0],) * 2).reshape(2, -1)
    return pairwise(lambda x, y: task.scorer, X), task.scorer.pairs(i, j).reshape(X.shape[0], -1)


def check_against_dense(text, X):
    measure = sd.measure(text)
    expected, _ = scores(measure, X, "numpy")
    for engine in ENGINES:
        found, listed = scores(measure, sparse.csr_array(X), engine)
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
        np.testing.assert_array_equal(found, listed)
        np.testing.assert_array_equal(found[1], found[2])


@pytest.mark.parametrize(
    "text",
    [
        "dist",
        "correlation",
        "sum(min(x, y))/sum(max(x, y))",
        "max(x - y) - min(x*y)",
        "sum(exp(-abs(x - 2y)))",
        "sum((x - y - mean(x - y))^2)",
        "sum(abs(x/sum(x) - y/sum(y)))",
        "sum(x*log(x/y))",
    ],
)
def test_numeric_formulas_match_dense_rows_at_every_density(text):
    check_against_dense(text, table(0))
    check_against_dense(text, table(1, density=0.2, signed=True))
    check_against_dense(text, table(2, width=40, density=0.95))


@pytest.mark.parametrize("seed", range(5))
def test_random_numeric_formulas(seed):
    check_against_dense(numeric_formula(seed, "algebraic", depth=1), np.delete(table(seed), 3, axis=0))


@pytest.mark.parametrize("text", ["phi", "(a + d)/n", "a/(b + c)", *map(binary_formula, range(3))])
def test_count_programs_match_dense_rows_bit_for_bit(text):
    measure, X = sd.measure(text), bits(0)
    for engine in ENGINES:
        expected, _ = scores(measure, X, engine)
        for found in scores(measure, sparse.csr_array(X), engine):
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("text", ["dist", "correlation", "phi"])
def test_every_route_gives_a_pair_the_same_bits(text):
    X = sparse.csr_array(bits(1) if text == "phi" else table(3))
    measure, size = sd.measure(text, kind=sd.measure(text).kind), X.shape[0]
    whole = measure.pairwise(X, X.copy(), engine="native")
    np.testing.assert_array_equal(whole, whole.T)
    np.testing.assert_array_equal(whole.diagonal(), 0 if text == "dist" else 1)
    np.testing.assert_array_equal(np.vstack(list(measure.bands(X, engine="native"))), whole)
    np.testing.assert_array_equal(measure.pdist(X, engine="native"), squareform(whole, checks=False))
    np.testing.assert_array_equal(measure.paired(X, X[::-1], engine="native"), whole[:, ::-1].diagonal())
    np.testing.assert_array_equal([measure(X[[1]], X[[j]]) for j in range(size)], whole[1])
    np.testing.assert_array_equal(measure.pairwise(X[6:9].toarray(), X, engine="native"), whole[6:9])
    hits = sd.Index(X).search(X, measure, k=size)
    order = np.argsort(whole if text == "dist" else -whole, kind="stable")
    np.testing.assert_array_equal([hit.indices for hit in hits], order)


@pytest.mark.parametrize("text", ["dist", "phi"])
def test_many_blocks_and_threads(text):
    random, size = np.random.default_rng(0), 2100
    places = np.repeat(np.arange(size), 3), random.integers(0, 60, 3 * size) * 2**40
    X = sparse.csr_array((random.random(3 * size), places), shape=(size, 2**47))
    X, measure = (X > 0 if text == "phi" else X), sd.measure(text)
    found = measure.pairwise(X, threads=2)
    np.testing.assert_array_equal(found, found.T)
    i, j = np.sort(random.integers(0, size, (2, 5000)), axis=0)
    np.testing.assert_array_equal(found[i, j], measure.paired(X[i], X[j], engine="native"))


@pytest.mark.parametrize("engine", ENGINES)
def test_the_widest_universe_in_exact_arithmetic(engine):
    sets = [{"p", "q", "r"}, {"q", "s"}, {"t"}]
    matches = sd.measure("d - n").pairwise(sets, universe=HUGE, engine=engine)
    assert matches.tolist() == [[-3, -4, -4], [-4, -2, -3], [-4, -3, -1]]
    x, y = {"p": 2, "q": 3}, {"q": 5, "s": 7}
    covariance = 15 - Fraction(5 * 12, HUGE)
    expected = covariance / sqrt((13 - Fraction(25, HUGE)) * (74 - Fraction(144, HUGE)))
    found = sd.measure("correlation").pairwise([x], [y, {"t": 4}], universe=HUGE, engine=engine)
    assert found[0] == pytest.approx([expected, -20 / HUGE / sqrt(13 * 16)], rel=1e-12, abs=0)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([1.7e9, 0, 3], [1.7e9, 4, 0], 5),
        ([1e200, 0, 3e200], [1e200, 4e200, 0], 5e200),
        ([1e-200, 0, 3e-200], [1e-200, 4e-200, 0], 5e-200),
        ([1.2e154, 1.2e154, 0], [1.2e154, 0, 0], 1.2e154),
    ],
)
def test_shared_entries_neither_cancel_nor_overflow(x, y, expected, engine):
    found = sd.measure("dist").pairwise(sparse.csr_array([x]), sparse.csr_array([y]), engine=engine)
    assert found[0, 0] == pytest.approx(expected, rel=1e-15, abs=0)


def test_a_value_that_overflow_hides_is_found_on_wide_rows():
    value = sd.measure("sum(x*y)/sum(x*x + (x == y))")({"p": 1e200}, {"p": 3e200}, universe=HUGE)
    assert value == pytest.approx(3)


@pytest.mark.parametrize("rows", [[{1, 2}, {2, 3}, set()], [{1: 2.5, 2: 1}, {2: 4, 3: 1}, {}]])
class TestUniverse:
    @pytest.mark.parametrize("text", ["cosine", "chebyshev", "whittaker", "fuzzy(jaccard)", "presence(dice)"])
    def test_is_not_asked_for_where_it_does_not_matter(self, text, rows):
        measure = sd.measure(text)
        dense = np.pad(as_dataset(rows).to_dense(), ((0, 0), (0, 4)))
        np.testing.assert_allclose(
            measure.pairwise(rows, engine="numpy"), measure.pairwise(dense), rtol=1e-12
        )

    @pytest.mark.parametrize(
        "text",
        ["mean(x*y)", "sum(x == y)", "min(x + y)", "max(x - y)", "sum(sqrt(x + y - 1))", "presence(phi)"],
    )
    def test_is_asked_for_where_it_does(self, text, rows):
        with pytest.raises(sd.DataError, match="universe="):
            sd.measure(text).pairwise(rows)


def test_amounts_are_summed_in_one_order_in_every_batch():
    random = np.random.default_rng(0)
    rows = [{int(item): random.random() for item in random.choice(40, 20)} for _ in range(12)]
    measure = sd.measure("dist")
    whole = measure.pairwise(rows, engine="native")
    assert [[measure(x, y) for y in rows] for x in rows] == whole.tolist()


@pytest.mark.parametrize(
    ("text", "x", "y", "universe", "message"),
    [
        ("sum(sqrt(x - y))", {"p": 3, "q": 2}, {"q": 6}, HUGE, r"row 0 of x .* is sqrt\(-4\) at entry 'q'\."),
        ("sqrt(mean(x - y))", {"p": 2}, {"q": 6}, 8, r"is sqrt\(-0.5\)\."),
        ("sqrt(mean(x - y))", {"p": 2}, {"q": 6}, HUGE, "it has no value there"),
        ("a/(b - c)", {1, 2}, {2, 3}, 1000, r"\(a = 1, b = 1, c = 1, d = 997\)"),
    ],
)
def test_an_undefined_pair_is_named(text, x, y, universe, message):
    with pytest.raises(sd.UndefinedValueError, match=message):
        sd.measure(text)(x, y, universe=universe)


@pytest.mark.parametrize(
    "text", ["fuzzy(jaccard)", "0.5*presence(phi) + swap(quadratic(a/(1 + a + 2b + c)))"]
)
def test_views_keep_rows_sparse(text):
    X, measure = table(4), sd.measure(text)
    padded = sparse.csr_array(np.pad(X, ((0, 0), (0, 5000))))
    np.testing.assert_allclose(measure.pairwise(padded), measure.pairwise(padded.toarray()), atol=1e-12)
    padded.resize(len(X), HUGE)
    assert measure.pairwise(padded).shape == (len(X), len(X))


@pytest.mark.parametrize("engine", ENGINES)
def test_tables_without_rows_or_entries(engine):
    measure, empty = sd.measure("dist"), sparse.csr_array((3, 10**6))
    some = sparse.csr_array(([2.5], ([0], [7])), shape=(1, 10**6))
    assert measure.pairwise(empty[:0], some, engine=engine).shape == (0, 1)
    assert measure.pairwise(some, empty, engine=engine).tolist() == [[2.5] * 3]
    assert measure.pairwise(empty, some, engine=engine).tolist() == [[2.5]] * 3
    assert not measure.pairwise(empty, engine=engine).any()


@pytest.mark.parametrize("engine", ENGINES)
def test_one_long_row_does_not_pad_the_others(engine):
    long = sparse.csr_array(np.full((1, 50_000), 2.0))
    X, measure = sparse.vstack([long, 3 * sparse.eye_array(60, 50_000)], "csr"), sd.measure("dist")
    measure.pairwise(X[:2], engine=engine)
    tracemalloc.start()
    found = measure.pairwise(X[:1], X, engine=engine)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[0, 1:] == pytest.approx(sqrt(4 * 49_999 + 1))
    assert peak < 61 * 50_000 * 8


def test_bad_values_are_named():
    X = sparse.csr_array(([1, np.nan], ([0, 1], [5, 900_000])), shape=(2, 10**6))
    with pytest.raises(sd.DataError, match="row 1, column 900000"):
        sd.measure("dist").pairwise(X)
    X.data[1] = 2
    with pytest.raises(sd.DataError, match=r"Found 2 at row 1, column 900000.*presence"):
        sd.measure("jaccard").pairwise(X)


def test_a_few_long_rows_among_short_ones_take_little_memory():
    # 200^2 distinct pairs of totals, times the longest row, is past 2^31.
    lengths = np.r_[np.arange(1, 200), 60_000, np.ones(1900, int)]
    starts = np.r_[0, lengths.cumsum()].astype(np.int32)
    columns = np.arange(starts[-1], dtype=np.int32)
    X = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(lengths), 10**6))
    np.testing.assert_array_equal(sd.measure("a").pairwise(X, engine="native"), np.diag(lengths))


def test_a_term_that_is_undefined_for_one_row_alone_does_not_spoil_a_maximum():
    x, y = sparse.csr_array([[3.0, 5.0]]), sparse.csr_array([[1.0, 4.0]])
    assert sd.measure("max(log(x - y))").pairwise(x, y, engine="native")[0, 0] == np.log(2)

"""Scores that round to one float are ranked by the formula's inner quantity, and true ties by position."""

import mpmath
import numpy as np
import pytest
from scipy import sparse

import simdsl as sd
from simdsl.lower.inner_quantity import inner_quantity
from simdsl.runtime.search import by_products
from simdsl.sklearn import NeighborsTransformer
from tests.runtime.search.reference import fingerprints, listed, pair_by_pair

RANDOM = np.random.default_rng(0)
# Whole numbers, so that the references below are exact. Some rows are equal, and some are 0/1.
ROWS = RANDOM.integers(0, 60, (90, 6)) * (RANDOM.random((90, 6)) < 0.8)
ROWS[70:80], ROWS[80:86] = ROWS[:10], RANDOM.integers(0, 2, (6, 6))
SQUARES = ((ROWS[:, None] - ROWS) ** 2).sum(axis=2)
DOTS = ROWS @ ROWS.T


def nearest(costs, k, graph=False):
    orders = np.argsort(costs, axis=1, kind="stable").tolist()
    return [[j for j in order if not graph or j != i][:k] for i, order in enumerate(orders)]


def found(hits):
    return [one.indices.tolist() for one in hits]


@pytest.mark.parametrize(
    ("text", "inner", "slope"),
    [
        ("exp(-dist^2)", "dist", -1),
        ("1/(1 + dist)", "dist", -1),
        ("dist/(1 + dist)", "dist", 1),
        ("1 - exp(-manhattan)", "manhattan", 1),
        ("sqrt(2 - 2*exp(-manhattan))", "manhattan", 1),
        ("max(1 - 1/(1 + dist), 0)", "dist", 1),
        ("1/(1 + dist + manhattan)", "dist + manhattan", -1),
        ("2^(-manhattan)", "manhattan", -1),
        ("exp(dot)/(1 + exp(dot))", "dot", 1),
        ("(exp(dot) - exp(-dot))/(exp(dot) + exp(-dot))", "dot", 1),
        ("log(1 + exp(dot))", "dot", 1),
        ("dot/(1 + abs(dot))", "dot", 1),
        ("kernel_distance(rbf_kernel)", "dist", 1),
        ("standardized(exp(-dist^2)/n)", "standardized(dist)", -1),
        ("exp(dot - 1/dot)", "dot - 1/dot", 1),
        ("dot^301", "dot", 1),
        ("(1 + sqrt(3)*dist)*exp(-sqrt(3)*dist)", "dist", -1),
        ("exp(-dist) + exp(-dist^2)", "dist", -1),
        ("exp(-dist^2/2)/(2*pi)^(n/2)", "dist", -1),
        ("gaussian_kernel(2)", "dist", -1),
        ("rbf_kernel", "dist", -1),
        ("sigmoid_kernel", "dot", 1),
        ("cauchy(dist, 2, 3)", "dist", -1),
        ("fermi(dist, 2, 3)", "dist", -1),
        ("exp(-presence(exp(b + c)))", "presence(b + c)", -1),
        ("exp(a)/(exp(a) + exp(b))", "b - a", -1),
        ("exp(-dist)*exp(-manhattan)", "-dist + -manhattan", 1),
        # Each of these turns or has a pole, so the search for u must stop above it.
        ("exp(-dot^2)", "dot^2", -1),
        ("(dot + 1)^200", "abs(dot + 1)", 1),
        ("dot^-200", "abs(dot)", -1),
        ("exp(-1/(1 + dot))", "-1/(1 + dot)", 1),
        ("exp(dot/(1 + dot))", "dot/(1 + dot)", 1),
        ("exp(dist*exp(-dist))", "dist*exp(-dist)", 1),
        ("exp(cos(dist))", "cos(dist)", 1),
        ("exp(-min(dist, 3))", "min(dist, 3)", -1),
        ("exp(dist - presence(dist))", "dist - presence(dist)", 1),
        *((text, None, 0) for text in ("dist", "-manhattan/3", "1 - jaccard", "cosine")),
    ],
)
def test_the_inner_quantity(text, inner, slope):
    own = inner_quantity(sd.measure(text).tree, 6)
    assert (own.tree, own.slope) == (sd.measure(inner).tree, slope) if inner else own is None


def test_what_is_called_monotone_is_so_in_many_digits():
    random, called = np.random.default_rng(1), 0
    steps = ["exp({})", "tanh({})", "-({})", "1 - ({})", "2 + ({})", "1/({})", "({})^2", "({})^3", "({})^-1"]
    steps += [
        "abs({})",
        "atan({})",
        "max({}, 0)",
        "min({}, 1)",
        "0.5^({})",
        "({0})/(1 + ({0}))",
        "({0})*exp({0})",
    ]
    names = {"exp": mpmath.exp, "tanh": mpmath.tanh, "atan": mpmath.atan}
    for _ in range(150):
        text, (u, start) = "u", [("dot", -9), ("manhattan", 0)][random.integers(2)]
        for step in random.choice(steps, 3):
            text = step.format(text)
        inner = inner_quantity(sd.measure(text.replace("u", u)).tree, 6)
        if inner and inner.tree is sd.measure(u).tree:
            with mpmath.workdps(400):
                points = (mpmath.mpf(i) / 7 + 0.01 for i in range(start, 9))
                values = [eval(text.replace("^", "**"), names, {"u": point}) for point in points]
                assert all(inner.slope * step > 0 for step in np.diff(values)), text
            called += 1
    assert called > 40


@pytest.mark.parametrize(
    ("measure", "costs"),
    [
        (sd.measure("exp(-dist^2)"), SQUARES),
        (sd.measure("1 - exp(-dist^2)", undefined=0), SQUARES),
        (sd.measure("1/(1 + dist/1e30)", kind="similarity"), SQUARES),
        (sd.measure("tanh(dot)", kind="similarity"), -DOTS),
        (sd.measure("(dot + 1)^200", kind="similarity"), -DOTS),
        (sd.measure("weighted(rbf_kernel(3), w)", w=[2] * 6), SQUARES),
    ],
    ids=lambda value: str(value)[:25],
)
def test_hits_follow_the_inner_quantity_and_keep_their_scores(measure, costs):
    scores = pair_by_pair(measure, ROWS[[0, 80]].astype(float), ROWS.astype(float))
    for rows in (ROWS, sparse.csr_array(ROWS)):
        index = sd.Index(rows)
        for k in (1, 7, 200):
            assert found(index.search(rows, measure, k=k)) == nearest(costs, k)
            assert found(index.graph(measure, k=k)) == nearest(costs, k, graph=True)
    index, sign = sd.Index(ROWS), 1 if measure.kind == "distance" else -1
    for threshold in np.unique(scores)[[0, -1]]:
        for k in (None, 5):
            orders = zip(nearest(costs[[0, 80]], None), scores, strict=True)
            kept = [
                ([j for j in order if sign * own[j] <= sign * threshold][:k], own) for order, own in orders
            ]
            hits = index.search(ROWS[[0, 80]], measure, k=k, threshold=threshold)
            assert listed(hits) == [(order, own[order].tolist()) for order, own in kept]


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_at_the_ends_of_float64(scale):
    assert found(sd.Index(ROWS * scale).graph("gaussian_kernel(1)", k=5)) == nearest(SQUARES, 5, graph=True)


def test_the_screen_and_the_bit_columns_follow_it_too(monkeypatch):
    monkeypatch.setattr(by_products, "_MIN_ENTRIES", 0)
    rows = RANDOM.integers(0, 40, (700, 16))
    costs = ((rows[:20, None] - rows) ** 2).sum(axis=2)
    assert found(sd.Index(rows).search(rows[:20], "gaussian_kernel(0.5)", k=4)) == nearest(costs, 4)
    bits = fingerprints(0, 2101, 300)
    costs = (bits[:40, None] != bits).sum(axis=2)
    assert found(sd.Index(bits).search(bits[:40], "exp(-50*(b + c))", k=9)) == nearest(costs, 9)


@pytest.mark.parametrize("text", ["exp(-dist^2)", "1/(1 + dist/1e30)", "1 - exp(-manhattan)"])
def test_the_order_of_a_sum_does_not_split_a_tie(text):
    rows = np.random.default_rng(0).permuted(np.tile(np.geomspace(1, 90, 30), (120, 1)), axis=1)
    inner = sd.measure("sum((x - y)^2)" if "dist" in text else "manhattan")
    assert len({inner(np.zeros(30), row) for row in rows}) > 1
    measure = sd.measure(text, kind="distance" if text.startswith("1 -") else "similarity")
    for k in (3, 120):
        assert found(sd.Index(rows).search(np.zeros(30), measure, k=k)) == [list(range(k))]


def test_correlations_of_exactly_0_stay_tied():
    query, measure = (
        np.array([1, 1, 0, 0, 0.0]) / 7,
        sd.measure("exp(-1e4*(1 - correlation))", kind="similarity"),
    )
    rows = np.array([[u, 2 * w - u, v, 3 * w - v, 0] for u, v, w in RANDOM.integers(1, 99, (40, 3))], float)
    assert len({sd.measure("correlation")(query, row) for row in rows}) > 1
    assert found(sd.Index(rows).search(query, measure, k=9)) == [list(range(9))]


@pytest.mark.parametrize(
    ("text", "fill", "expected"),
    [
        ("exp(-1e4*sum(abs(x - y))/sum(y))", 0, [4, 3, 1, 0, 2]),  # Any true value is above 0.
        ("tanh(1e4*dot/sum(y))", 1, [0, 2, 1, 3, 4]),  # And here, below 1.
        ("exp(-1e-30*sum(abs(x - y))/sum(y))", 1, [0, 2, 4, 3, 1]),  # A true tie with the equal row.
    ],
)
def test_a_filled_value_takes_its_true_place(text, fill, expected):
    rows, measure = (
        [[0, 0], [9, 9], [0, 0], [3, 3], [2, 2]],
        sd.measure(text, undefined=fill, kind="similarity"),
    )
    for k in range(1, 6):
        assert found(sd.Index(rows).search([2, 2], measure, k=k)) == [expected[:k]]


def test_fitted_views_and_scikit_learn():
    rows = RANDOM.normal(size=(60, 4)) * [1, 10, 100, 1000]
    scaled = rows / rows.std(axis=0)
    expected = nearest(((scaled[:, None] - scaled) ** 2).sum(axis=2), 4)
    for text in ("gaussian(standardized(dist), 0.001, 2)", "standardized(1 - tanh(1000*dist))"):
        measure = sd.measure(text, kind="similarity")
        assert found(sd.Index(rows).search(rows, measure, k=4)) == expected
        graph = NeighborsTransformer(measure, n_neighbors=3).fit_transform(rows)
        assert graph.indices.reshape(-1, 4).tolist() == expected


def test_compare_and_select_see_the_same_order():
    narrow = sd.measure("exp(-1000*dist^2)", kind="similarity")
    for rows in (ROWS, fingerprints(0, 90, 40, 0.3)):
        result = sd.compare({"narrow": narrow, "plain": "dist"}, rows, timeout=1e-9)
        assert (result.agreement.iloc[0, 1], result.overlap.iloc[0, 1]) == (1, pytest.approx(1))
        classes = np.asarray(rows[:, :5].sum(axis=1) > np.median(rows[:, :5].sum(axis=1)))
        one, other = (sd.select(rows, classes, [own]).results[0] for own in (narrow, "dist"))
        assert np.array_equal(one.credits, other.credits) and one.score > 0.6

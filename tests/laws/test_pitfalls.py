"""Inputs on which other libraries go wrong. Each test stands for a kind of fault."""

from math import sqrt

import numpy as np
import pandas as pd
import pytest

import simdsl as sd
from tests.laws.laws import ENGINES


@pytest.fixture(params=[*ENGINES, "auto"])
def matrix(request):
    return lambda text, *tables: np.asarray(sd.measure(text).pairwise(*tables, engine=request.param))


@pytest.fixture(params=[*ENGINES, "call"])
def value(request):
    if request.param == "call":
        return lambda text, x, y: sd.measure(text)(x, y)
    return lambda text, x, y: sd.measure(text).pairwise(np.array([x]), np.array([y]), engine=request.param)[
        0, 0
    ]


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("1 - dice", [0, 0, 0], [0, 0, 0], 0),
        ("1 - jaccard", [0, 0, 0], [0, 0, 0], 0),
        ("1 - yule_q_unit", [1, 1, 1, 1], [0, 0, 0, 0], 1),
        ("1 - jaccard", [1] * 10, [1] * 7 + [0] * 3, 0.3),
        ("dist", np.uint8([3, 10]), np.uint8([6, 14]), 5),
        ("manhattan", np.int8([-128]), np.int8([127]), 255),
        ("dot", np.int32([100_000]), np.int32([100_000]), 1e10),
        ("dist", [1_700_000_000], [1_700_000_003], 3),
        ("cosine", [1, 1, 1], [1, 1, 1], 1),
        ("1 - cosine", [1, 2], [1, 2], 0),
        ("canberra", [0, 1], [0, 3], 1 / 2),
        ("bray_curtis", [0, 4], [3, 3], 2 / 5),
        ("correlation", [0.1, 0.1, 0.1], [1, 2, 4], 0),
        ("correlation", [0.1, 0.1, 0.1], [0.7, 0.7, 0.7], 0),
    ],
)
def test_exact_values(value, text, x, y, expected):
    assert value(text, x, y) == expected


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize(
    ("text", "expected", "degree"),
    [("dist", 5, 1), ("minkowski(3)", 91 ** (1 / 3), 1), ("cosine", 16 / sqrt(5 * 52), 0)],
)
def test_norms_neither_overflow_nor_underflow(value, scale, text, expected, degree):
    found = value(text, scale * np.array([1, 2]), scale * np.array([4, 6]))
    assert found == pytest.approx(expected * scale**degree, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("text", "x", "y", "message"),
    [
        ("dice", [3, 0, 1], [2, 1, 0], "(?s)presence.*fuzzy"),
        ("jaccard", [np.nan, 1, 0], [1, 1, 0], "skip_missing"),
        ("jaccard", np.packbits([1, 0, 1] * 8), np.packbits([1, 1, 0] * 8), "Bits"),
        ("jaccard", [1, 0, 0, 0], [0, 0, 0, 0, 1, 0, 0, 0], r"(?s)\b4\b.*\b8\b"),
    ],
)
def test_data_that_would_give_plausible_nonsense_is_refused(value, text, x, y, message):
    with pytest.raises(sd.DataError, match=message):
        value(text, x, y)


def test_products_of_counts_do_not_overflow(value):
    counts = np.array([60_000, 10_000, 10_000, 60_000])
    phi, expected = sd.measure("phi"), pytest.approx(5 / 7, rel=1e-15)
    assert value("phi", np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)) == expected
    assert phi.from_counts(**dict(zip("abcd", counts, strict=True))) == expected
    assert phi.to_numpy()(*counts) == expected


def test_the_product_shortcut_does_not_cancel_in_a_large_table(matrix):
    steps = np.arange(150.0)
    X = np.full((150, 64), 1_700_000_000.0) + steps[:, None]
    np.testing.assert_allclose(matrix("dist", X, X[::-1]), 8 * abs(steps[:, None] - steps[::-1]), rtol=1e-9)


@pytest.mark.parametrize("text", ["cosine", "correlation"])
def test_rounding_does_not_leave_the_range(matrix, text):
    X = np.random.default_rng(0).normal(size=(60, 19))
    values = matrix(text, X, np.vstack([X, 3 * X, -7 * X]))
    assert abs(values).max() == 1
    np.testing.assert_array_equal(values.diagonal(), 1)


@pytest.mark.parametrize(
    ("text", "tolerance"),
    [
        ("chord", 1e-14),
        ("hellinger", 1e-14),
        ("geodesic", 1e-14),
        ("sqrt(2 - 2*sum(x*y)/sqrt(sum(x^2)*sum(y^2)))", 1e-7),
        ("sqrt(1 - sum(sqrt(x*y))/sqrt(sum(x)*sum(y)))", 1e-7),
        ("acos(cosine)", 1e-7),
    ],
)
def test_parallel_vectors_are_at_distance_zero_to_rounding(matrix, text, tolerance):
    X = np.random.default_rng(0).random((60, 9))
    assert matrix(text, X, 3 * X).diagonal().max() < tolerance


def test_nearly_equal_distributions_have_a_distance(matrix):
    X = np.random.default_rng(0).dirichlet(np.ones(9), 60)
    assert matrix("jensen_shannon_distance", X, np.nextafter(X, 1)).diagonal().max() < 1e-7


def test_columns_match_by_name(matrix):
    assert matrix("dist", pd.DataFrame({"h": [1], "w": [5]}), pd.DataFrame({"w": [5], "h": [1]})) == 0


def test_one_table_gets_both_triangles_and_its_diagonal(matrix):
    X = np.random.default_rng(0).integers(0, 2, (70, 20))
    a, b, c = X @ X.T, X @ (1 - X).T, (1 - X) @ X.T
    np.testing.assert_array_equal(matrix("tversky(0.9, 0.1)", X), 10 * a / (10 * a + 9 * b + c))
    np.testing.assert_array_equal(matrix("1 - russell_rao", X).diagonal(), (1 - X).sum(axis=1) / 20)


@pytest.mark.parametrize("engine", ["numpy", "native"])
@pytest.mark.parametrize(
    "text",
    [
        "exp(a)/(exp(a) + exp(b))",
        "exp(-b)/(exp(-a) + exp(-b))",
        "sum(exp(x))/(sum(exp(x)) + sum(exp(y)))",
    ],
)
def test_a_value_for_undefined_pairs_does_not_replace_one_that_overflow_hides(text, engine):
    x, y = ([[800.0]], [[799.0]]) if "sum" in text else ([[1] * 1599], [[1] * 800 + [0] * 799])
    measure = sd.measure(text, undefined=-1)
    assert measure.pairwise(x, y, engine=engine)[0, 0] == pytest.approx(1 / (1 + np.exp(-1)), rel=1e-12)
    assert sd.measure(f"{text} + sqrt(n - 2000)", undefined=-1).pairwise(x, y, engine=engine)[0, 0] == -1


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("sum(sqrt(x))*log(dist)", [-1]),
        ("(1 + sum(sqrt(x)))/dist", [-1]),
        ("dist*exp(sum(sqrt(x)))/sqrt(dist)", [-1]),
        ("sum((x - y)^2*sqrt(x))/dist", [-1]),
        ("sum((x - y)*sqrt(x)) + dist/dist", [-1]),
        ("1/sum((x - y)^2*sqrt(x))", [-1]),
        ("sum((x - y)^2*sqrt(x - 1))/dist", [0]),
        ("exp(sum(sqrt(x - 1)))/dist", [0]),
        ("exp(sum(log(x - 1)))/dot", [0]),
        ("exp(sum(sqrt(-1 - x^2))^2)*dot/dot", [0]),
    ],
)
def test_a_limit_at_identical_vectors_hides_no_undefined_sum(value, text, x):
    with pytest.raises(sd.UndefinedValueError):
        value(text, x, x)


def test_an_undefined_sum_in_a_branch_not_taken_leaves_the_limit(value):
    assert value("(sum(sqrt(x)) if min(x) > 0 else 2)*dist/dist", [-1], [-1]) == 2


@pytest.mark.parametrize("power", ["0.5", "1.5", "1.3", "-0.25", "pi", "(sum(y)/2)"])
def test_minus_infinity_has_only_whole_powers(value, power):
    with pytest.raises(sd.UndefinedValueError):
        value(f"min(log(x))^{power}", [0], [1])
    assert value("min(log(x))^(3*sum(y))", [0], [1]) == -np.inf

"""Indeterminate forms whose limits are known from calculus."""

from math import e, inf, log, pi

import numpy as np
import pytest

import simdsl as sd

UNDEFINED = None


@pytest.mark.parametrize(
    ("text", "counts", "expected"),
    [
        ("sin(a)/a", (0, 1, 1, 1), 1),
        ("(1 - cos(a))/a^2", (0, 1, 1, 1), 1 / 2),
        ("(tan(a) - sin(a))/a^3", (0, 1, 1, 1), 1 / 2),
        ("(exp(ab) - 1 - ab)/a^2", (0, 3, 1, 1), 9 / 2),
        ("(sqrt(a + b) - sqrt(b))/a", (0, 4, 1, 1), 1 / 4),
        ("(1 + a)^(b/a)", (0, 2, 1, 1), e**2),
        ("a^a", (0, 1, 1, 1), 1),
        ("a^b", (0, 0, 1, 1), 0),
        ("a^b", (0, 0, 0, 1), 1),
        ("a*log(a)", (0, 1, 1, 1), 0),
        ("log(2a)/log(a)", (0, 1, 1, 1), 1),
        ("log(ab) - log(ac)", (0, 2, 3, 1), log(2 / 3)),
        ("log(-log(a))/log(a)", (0, 1, 1, 1), 0),
        ("log2(1 + a)/a", (0, 1, 1, 1), 1 / log(2)),
        ("exp(-1/a)/a^20", (0, 1, 1, 1), 0),
        ("exp(b/a)/(1 + exp(b/a))", (0, 1, 1, 1), 1),
        ("exp(2/a)/(exp(1/a) + 1)^2", (0, 1, 1, 1), 1),
        ("a*log(exp(b/a) + exp(c/a))", (0, 2, 3, 1), 3),
        ("tanh((b - c)/a)", (0, 1, 2, 1), -1),
        ("tanh((b - c)/a)", (0, 2, 2, 1), 0),
        ("atan(b/a)", (0, 1, 1, 1), pi / 2),
        ("acos(1 - a)/sqrt(a)", (0, 1, 1, 1), 2**0.5),
        ("a/(a + b - c)", (0, 1, 1, 1), 1),
        ("a/(a + b - c)", (0, 2, 1, 1), 0),
        ("a/(b - c)", (1, 0, 0, 1), -inf),
        ("a/(b - c)", (1, 1, 1, 0), UNDEFINED),
        ("(b - c)/(b - c)", (0, 1, 1, 0), UNDEFINED),
        ("1/(1/(b - c))", (1, 1, 1, 1), UNDEFINED),
        ("b/(b + c)", (1, 0, 0, 1), 0),
        ("a/(a + b)", (0, 0, 0, 1), 1),
        ("a/(a + b)", (0, 0, 1, 1), 0),
        ("min(a, b)/max(a, b)", (0, 0, 1, 1), 0),
        ("abs(a - b)/(a + b)", (0, 0, 1, 1), 1),
        ("sin(1/a)", (0, 1, 1, 1), UNDEFINED),
        ("jaccard == 1", (0, 0, 0, 3), 1),
        ("(a > 0)/a", (0, 1, 1, 1), 0),
        ("sign(a)/a", (0, 1, 1, 1), 0),
        ("7 if a == 0 else 1/a", (0, 1, 1, 1), 7),
        ("sqrt(b - c) > 0", (1, 1, 2, 1), UNDEFINED),
        ("min(sqrt(b - c), 1)", (1, 1, 2, 1), UNDEFINED),
        ("sqrt(b - c)^0", (1, 1, 2, 1), UNDEFINED),
        ("0*sqrt(b - c)", (1, 1, 2, 1), UNDEFINED),
        ("1 if b < c else sqrt(b - c)", (1, 1, 2, 1), 1),
        ("defined(jaccard, 5) + jaccard", (0, 0, 0, 1), 6),
        ("(cosine < 0.5)/a", (0, 1, 1, 2), inf),
        ("cosine + jaccard", (0, 0, 0, 2), 2),
        ("exp(a)/(1 + exp(a))", (1000, 0, 0, 0), 1),
        ("1/(1 + exp(a - 800))", (800, 0, 0, 0), 1 / 2),
    ],
)
def test_counts(text, counts, expected):
    m = sd.measure(text)
    x, y = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)
    for evaluate in (lambda: m.from_counts(*counts), lambda: m(x, y)):
        if expected is UNDEFINED:
            with pytest.raises(sd.UndefinedValueError):
                evaluate()
        else:
            assert evaluate() == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("sum((x - y)/(log(x) - log(y)))", [3, 0, 0], [3, 0, 2], 3),
        ("sum(x*log(x/y))", [2], [0], inf),
        ("sum(x/(x + y))", [2], [-2], UNDEFINED),
        ("1/(1 if sum(x) else sum(x))", [0], [2], inf),
        ("(sum(x*y) if 1 > 2 else sum(x*y*y))/sum(x*y)", [1, 0], [0, 1], inf),
        ("sum(sign(y)/x)", [0, 2], [0, 5], 1 / 2),
        ("sum(sign(x)/y)", [0, 5], [0, 2], 1 / 2),
        ("sum((y == 0)/x)", [0], [0], inf),
        ("sum((y != 0)*log(x))", [0, 1], [0, 2], 0),
        ("sum(x/sign(y))", [2], [0], UNDEFINED),
        ("sum(abs(x/sum(x) - y/sum(y)))", [0, 0], [2, 6], 1),
        ("sum(x/sum(x)*y)", [2, -2], [2, 6], UNDEFINED),
        ("dot/(norm(x)*norm(y))", [0, 0], [2, 6], 0),
        ("dot/(dot(x, x) + dot(y, y) - dot)", [0, 0], [0, 0], 1),
        ("sum(min(x, y) > 0)/sum(x + y > 0)", [0, 0], [0, 0], 1),
        ("dot/(sum(x) + sum(y))", [0, 0], [0, 0], 0),
        ("sum(x)/(sum(x*y/(1 + max(x))) + sum(x))", [0, 0], [0, 0], 1),
        ("sum(log(1 + x))/sum(y)", [0, 0], [0, 0], 1),
        ("mean(min(x, y))/sum(x*y/(x*y + x))", [0, 0], [0, 0], 1 / 2),
        ("dot/(sum(x)*sum(y))", [0, 0], [0, 0], UNDEFINED),
        ("R/R where R = sum((x - y)^2/abs(x - y))", [2, 2], [2, 2], 1),
        ("sum(x + y)/dot/sum(((x + y)/x)^2)", [0, 0], [2, 2], UNDEFINED),
        ("1/dist", [2, 3], [2, 3], inf),
        ("1/dist", [2, 3e-200], [2, 1e-200], 5e199),
        ("1 - correlation_distance", [0.1, 0.1, 0.1], [2, 3, 7], 0),
        ("dist", [3e200, 0], [0, 4e200], 5e200),
        ("dist", [3e-200, 0], [0, 4e-200], 5e-200),
        ("minkowski(400)", [100, 0.5], [0, 0], 100),
        ("minkowski(400)", [0.001, 0], [0, 0], 0.001),
        ("dot/sqrt(sum(x^2)*sum(y^2))", [3e-200, 4e-200], [3e200, 0], 0.6),
        ("sqrt(sum(x) - sum(y))", [0.3, 0], [0.1, 0.2], 0),
        ("sqrt(sum(x) - sum(y))", [0.3, 0], [0.1, 0.2001], UNDEFINED),
        ("max(sqrt(x - y))", [5, 2], [1, 3], UNDEFINED),
    ],
)
def test_vectors(text, x, y, expected):
    m = sd.measure(text)
    for evaluate in (m, m.to_numpy(), lambda x, y: m.pairwise([x], [y], engine="native")[0, 0]):
        if expected is UNDEFINED:
            with pytest.raises(sd.UndefinedValueError):
                evaluate(x, y)
        else:
            assert evaluate(x, y) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("text", "symmetric"),
    [
        ("(ad - bc)/sqrt((a+b)(a+c)(b+d)(c+d))", True),
        ("a(b + 1) + ac", True),
        ("sum((x - y)*log(x/y))", True),
        ("max(abs(x - y))", True),
        ("tversky(0.5, 0.5)", True),
        ("tversky(0.5, 0.5000001)", False),
        ("(b - c)^3", False),
        ("(b - 1)/(b - 1)", False),
        ("sqrt(b - 1) - sqrt(b - 1)", False),
        ("sum(1/(x - 1) - 1/(x - 1))", False),
        ("sum(x/(x - 1) - x/(x - 1))", False),
        ("max(x - y)", False),
        ("sum(x > y)", False),
    ],
)
def test_symmetry(text, symmetric):
    from simdsl.limits.symmetry import is_symmetric

    assert is_symmetric(sd.measure(text).tree) is symmetric


@pytest.mark.parametrize(("text", "value"), [("cosine", 0.5**0.5), ("chebyshev", 1), ("dist", 1)])
def test_formulas_that_ignore_shared_zeros_take_sets(text, value):
    assert sd.measure(text)({1, 2}, {2}) == value


def test_a_sum_that_simplifying_drops_still_has_its_turn():
    first, second = "(0*sum(x^2) + sum(x))/(sum(x) + sum(x^2))", "sum(x)/(sum(x) + sum(x^2))"
    assert [sd.measure(u)([0, 0], [1, 2]) for u in (first, second)] == [1, 0]
    assert sd.prove(f"{first} == {second}", domain="nonnegative", timeout=60).status != "proved"

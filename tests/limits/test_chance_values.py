"""`expected` and `adjusted` against enumeration, SciPy and scikit-learn."""

from fractions import Fraction
from itertools import product
from math import comb, inf

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import hypergeom
from sklearn.metrics import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    mutual_info_score,
    pair_confusion_matrix,
)

import simdsl as sd
from simdsl.ir.means import means_in
from tests import oracle

TABLES = [table for table in product(range(6), repeat=4) if 0 < sum(table) <= 5]
COUNTS = np.array(TABLES).T


def exact_mean(score, a, b, c, d):
    r, s, n = a + b, a + c, a + b + c + d
    shared = range(max(r + s - n, 0), min(r, s) + 1)
    terms = (comb(r, k) * comb(n - r, s - k) * score(k, r - k, s - k, n - r - s + k) for k in shared)
    return Fraction(sum(terms), comb(n, s))


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("dice", lambda a, b, c, d: Fraction(2 * a, 2 * a + b + c) if a + b + c else 1),
        (
            "2*precision*recall/(precision + recall)",
            lambda a, b, c, d: Fraction(2 * a, 2 * a + b + c) if a + b + c else 1,
        ),
        ("min(b, c)/n + abs(b - c)", lambda a, b, c, d: Fraction(min(b, c), a + b + c + d) + abs(b - c)),
        ("manhattan", lambda a, b, c, d: b + c),
        ("a*d", lambda a, b, c, d: a * d),
    ],
)
def test_closed_forms_are_correctly_rounded(text, score):
    mean, tables = sd.measure(f"expected({text})"), [*TABLES, (40, 13, 77, 205)]
    assert not means_in(mean.tree)
    assert mean.from_counts(*np.array(tables).T).tolist() == [float(exact_mean(score, *u)) for u in tables]


@pytest.mark.parametrize(
    "text",
    [
        "expected(jaccard)",
        "adjusted(tversky(2, 1/3))",
        "adjusted(simpson)",
        "expected(cosine)",
        "adjusted(a > 0)",
        "expected(kulczynski_1)",
        "expected(a if a > 0 else 7)",
        "expected(defined(a*b/b, 7))",
        "expected(a*(a + 1)/(a + 1) + (b - c)/(b - c))",
        "expected(swap(tversky(2, 1/3)))",
        "expected(at(jaccard, a=d))",
        "expected((a - expected(a > 0))^3)",
        "expected(adjusted(jaccard))",
    ],
)
def test_values_are_the_oracles(text):
    measure, tables = sd.measure(text), [table for table in TABLES if sum(table) == 4]
    for table in tables:
        wanted = oracle.on_counts(measure.formula.guarded, *table)
        if np.isnan(wanted):
            with pytest.raises(sd.UndefinedValueError):
                measure.from_counts(*table)
        else:
            assert measure.from_counts(*table) == pytest.approx(wanted, rel=1e-12, abs=1e-14), table


@pytest.mark.parametrize("text", ["adjusted(simple_matching)", "adjusted(dice)"])
def test_kappa_on_every_table(text):
    assert (sd.measure(text).from_counts(*COUNTS) == sd.measure("cohen_kappa").from_counts(*COUNTS)).all()


def test_scikit_learns_adjusted_scores():
    x, y = np.random.default_rng(0).integers(0, [[4], [3]], (2, 500))
    y[:200] = x[:200]
    (d, c), (b, a) = pair_confusion_matrix(x, y) // 2
    assert sd.measure("adjusted(simple_matching)").from_counts(a, b, c, d) == pytest.approx(
        adjusted_rand_score(x, y)
    )

    cells = {"a": "(a + b)*(a + c)", "b": "(a + b)*(b + d)", "c": "(c + d)*(a + c)", "d": "(c + d)*(b + d)"}
    information = " + ".join(f"{k}*log(n*{k}/({totals}))/n" for k, totals in cells.items())
    u, v = x > 1, y > 0
    by_chance = sd.measure(f"expected({information})")(u, v)
    most = (mutual_info_score(u, u) + mutual_info_score(v, v)) / 2
    adjusted = (mutual_info_score(u, v) - by_chance) / (most - by_chance)
    assert adjusted == pytest.approx(adjusted_mutual_info_score(u, v), rel=1e-10)


def test_long_sums():
    jaccard, (r, s, n) = sd.measure("expected(jaccard)"), (3 * 10**8, 5 * 10**8, 10**9)
    mean, variance = r * s / n, r * s * (n - r) * (n - s) / (n * n * (n - 1))
    by_taylor = mean / (r + s - mean) + variance * (r + s) / (r + s - mean) ** 3
    assert jaccard.from_counts(r, 0, s - r, n - s) == pytest.approx(by_taylor, rel=1e-13)
    assert sd.measure("expected(odds_ratio)").from_counts(1e8, 2e8, 3e8, 4e8) == inf


def test_tails_that_matter():
    table, law, shared = (2000, 3000, 3000, 2000), hypergeom(10_000, 5000, 5000), np.arange(5001)
    assert sd.measure("expected(a > 2900)").from_counts(*table) / law.sf(2900) == pytest.approx(1, rel=1e-9)
    overflowing = sd.measure("log(expected(exp(a)))").from_counts(*table)
    assert overflowing == pytest.approx(logsumexp(law.logpmf(shared) + shared), rel=1e-12)
    with pytest.raises(sd.UndefinedValueError, match="a table with the same row totals"):
        sd.measure("expected(1/(a - 7))").from_counts(*table)


def test_a_mean_of_exactly_one():
    """Its sum rounds to another number. The three tables score 1, -1 and 3."""
    measure, module = sd.measure("adjusted(wong_3)"), {}
    exec(measure.source(), module)
    x, y = np.array([[1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 1, 0]])
    assert measure.from_counts(2, 1, 2, 1) == module["measure"](2, 1, 2, 1) == 0
    assert (measure.pairwise([x], [y], engine="native") == 0).all()
    with pytest.raises(sd.UndefinedValueError):
        measure.from_counts(3, 0, 1, 2)


def test_a_mean_that_only_rounds_to_one():
    measure = sd.measure("adjusted(a > 0)")
    assert measure.from_counts([50, 5000], [50, 5000], [50, 5000], [50, 5000]).tolist() == [1, 1]
    assert measure.from_counts(0, 100, 100, 0) == pytest.approx(1 - comb(200, 100), rel=1e-12)


def test_a_mean_of_exactly_zero():
    """Yule's Q is odd in a row, so its mean is 0 if half of that row is 1s."""
    measure, shared = sd.measure("expected(yule_q)"), np.arange(1, 30)
    assert not measure.from_counts(shared, 30 - shared, 7, 23).any()
    assert not any(measure([1] * 30 + [0] * 30, np.arange(60) < k) for k in shared)


def test_counts_that_are_not_whole():
    assert sd.measure("fuzzy(expected(a))")([0.5, 0.25], [0.5, 1]) == 0.75 * 1.5 / 2
    weighted = sd.measure("weighted(expected(jaccard), w)", w=[2, 1, 3])
    assert weighted([1, 0, 0], [1, 1, 0]) == pytest.approx(17 / 60)
    with pytest.raises(sd.DataError, match="No table of whole counts"):
        sd.measure("fuzzy(expected(jaccard))", undefined=0)([0.5, 0.25], [0.5, 1])


@pytest.mark.parametrize(("text", "size"), [("jaccard", 1e13), ("1/(a - 7)", 1e8)])
def test_sums_past_the_limit_are_refused(text, size):
    with pytest.raises(sd.DataError, match="the limit is"):
        sd.measure(f"expected({text})").from_counts(size, size, size, size)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("expected(x)", "a whole measure"),
        ("adjusted(presence(jaccard))", "Put the view outside"),
        ("expected(sum(rank(x)*y))", "rank and cumsum"),
        ("quadratic(expected(dice))", "but not d"),
    ],
)
def test_what_has_no_meaning(text, cause):
    with pytest.raises(sd.FormulaError, match=cause):
        sd.measure(text)

"""The rules for views and homogeneity: what they leave to prove, and what they refuse."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import simdsl as sd
from simdsl.checker import homogeneity, views
from simdsl.checker.goals import Goal, pair_of
from simdsl.checker.values import TABLE, VECTORS, Run, on_runs, own
from simdsl.entries.library import builtin
from simdsl.errors import CertificateError
from simdsl.ir.logic import defined, eq, ge, gt, le, lt, some
from simdsl.ir.symbols import IDENTICAL, ONE, ZERO, X, Y
from simdsl.ir.tree import number, parameter, substitute
from simdsl.language.expansion import expand
from simdsl.proofs.signs.computing import truth_of

K, W = parameter("k"), parameter("w")
SEVEN_NINE = "(p/(p + q) where p = sum(abs(x - 7))*sum(abs(y - 7)), q = sum(abs(x - 9))*sum(abs(y - 9)))"


def value(text, domain="real"):
    tree = expand(text, builtin()).tree
    return own(tree, pair_of(domain, tree))


def about(kind, text, domain="real", *given):
    return Goal(kind, (value(text, domain),), given, domain)


def separates(text, domain="real", *given):
    return Goal("holds", (some(IDENTICAL, gt(value(text, domain), 0)),), given, domain)


def repeats(goal):
    return views.repeats(goal, [])


def on(text, x, y):
    return on_runs(value(text), [Run(number(u), number(v)) for u, v in zip(x, y, strict=True)])


@pytest.mark.parametrize(
    ("rule", "text", "inner", "domain"),
    [
        (views.images, "whitened(dist)", "dist", "real"),
        (views.images, "on(presence(1 - jaccard), 0, 1)", "1 - jaccard", "binary"),
        (views.images, "each(soergel, x^2)", "soergel", "nonnegative"),
        (views.images, "sum(abs(cumsum(x - y)))", "manhattan", "real"),
        (views.scaled_columns, "weighted(1 - exp(-dist), w)", "1 - exp(-dist)", "real"),
        (repeats, "weighted(presence(b + c), w)", "b + c", "binary"),
    ],
)
def test_what_is_left_is_the_goal_about_the_formula_inside(rule, text, inner, domain):
    assert list(rule(about("triangle", text))) == [about("triangle", inner, domain)]


@pytest.mark.parametrize(
    ("rule", "goal"),
    [
        (views.images, about("triangle", "skip_missing(dist)")),
        (views.images, about("holds", "skip_missing(dist >= 0)")),
        (views.images, about("triangle", "at(standardized(dist), x=2*x)")),
        (views.images, about("triangle", "weighted(dist, w)")),
        (views.images, about("psd", "ranged(a)", "binary")),
        (views.images, about("psd", "swap(ranged(sum(x*y^2)))")),
        (views.images, Goal("holds", (le(value("ranged(dist)"), value("dist")),))),
        (views.images, Goal("holds", (eq(value("weighted(dist, w)"), value("weighted(dist, v)")),))),
        (views.images, Goal("holds", (le(value("on(hamming*n, 0)"), value("n")),))),
        (views.images, separates("on(dist, 0)")),
        (views.images, separates("presence(b + c)")),
        (views.images, separates("each(dist, x^2)")),
        (views.images, separates("each(dist, x - mean(x))")),
        (views.images, separates("each(dist, 1/atanh(x))")),
        (views.images, separates("each(dist, k*x)")),
        (views.scaled_columns, separates("weighted(dist, w)")),
        (views.scaled_columns, about("psd", "weighted(sum(x*y) + sum(x), w)")),
        (views.scaled_columns, about("psd", "weighted(sum(x*y)/n, w)")),
        (repeats, about("holds", "fuzzy(a^2 >= a)", "nonnegative")),
        (repeats, about("holds", "quadratic(b >= 0)")),
        (repeats, about("psd", "soft(a)", "nonnegative")),
        (repeats, Goal("holds", (ge(value("weighted(sum(x != y), w)"), 1),))),
        (repeats, about("psd", "weighted(cosine, w)")),
    ],
)
def test_near_misses_are_refused(rule, goal):
    with pytest.raises(CertificateError):
        rule(goal)


def test_positive_weights_and_one_to_one_transforms_keep_rows_apart():
    for rule, text in ((views.scaled_columns, "weighted(dist, w)"), (views.images, "each(dist, w*x^3)")):
        assert list(rule(separates(text, "real", gt(W, 0)))) == [separates("dist", "real", gt(W, 0))]


def test_it_must_be_shown_that_the_views_take_the_rows():
    for rule, text in ((views.images, "each(dist, log(x))"), (repeats, "fuzzy(b + c + 0*d)")):
        taken, _ = rule(about("triangle", text, "nonnegative"))
        assert truth_of(Goal("holds", (on_runs(taken.term, [Run(number(2), ZERO)]),))) is False


def test_a_hypothesis_on_the_data_does_not_reach_the_images():
    kept = lt(value("ranged(dist)"), K)
    [inner] = views.images(about("triangle", "ranged(dist)", "real", lt(value("dist"), 1), kept))
    assert inner.given == (lt(value("dist"), K),)


def test_a_transform_does_not_outlive_its_parameter():
    goal = Goal("triangle", (substitute(value("each(dist, k*x)"), {K: ZERO}),))
    with pytest.raises(CertificateError, match="parameter"):
        views.images(goal)


def test_swap_is_the_formula_at_the_exchanged_pair():
    *_, left = views.join(about("holds", f"swap({SEVEN_NINE})"))
    assert left.term is on_runs(value(SEVEN_NINE), [Run(Y, X)])
    there, back = (on(text, [7, 7], [9, 9]) for text in (SEVEN_NINE, f"swap({SEVEN_NINE})"))
    assert truth_of(Goal("holds", (eq(there, 0),))) is truth_of(Goal("holds", (eq(back, 1),))) is True


def test_a_join_is_plain_only_off_its_poles():
    no_pole, _ = views.join(about("holds", "presence(a)/dist"))
    assert truth_of(Goal("holds", (on_runs(no_pole.term, [Run(ONE, ONE)]),))) is False


def test_rescale_has_other_ends_under_other_views():
    *_, left = views.join(about("holds", "presence(rescale(a)) - rescale(a)", "binary"))
    assert len(left.given) == 2


@pytest.mark.parametrize(
    "text",
    [
        "presence(jaccard) + 2*fuzzy(ochiai)",
        "soft(yule_q) - quadratic(dice)",
        "itself(soft(b)) + swap(fuzzy(d - b))",
        "proportions(each(manhattan, x^2))",
        "skip_missing(each(jaccard, x > mean(x)))",
        "at(presence(precision), x=x*y, y=1 - y)",
        "sum(x*rank(abs(x - y))) + max(cumsum(x - 2*y))",
        "each(sum(x*y^2), rank(cumsum(x)))",
    ],
)
def test_values_on_given_rows_are_those_of_the_measure(text):
    rng = np.random.default_rng(0)
    for rows in rng.integers(0, 5, (3, 2, 5)):
        x, y = ([Fraction(int(u), 4) for u in (*row, 1)] for row in rows)
        expected = Fraction(sd.measure(text)(*np.array([x, y], dtype=float)))
        assert truth_of(Goal("holds", (lt(abs(on(text, x, y) - number(expected)), Fraction(1, 10**9)),)))


@pytest.mark.parametrize("text", ["sum(x*cumsum(y))", "each(dot, cumsum(x))", "skip_missing(a)", "on(a, 0)"])
def test_a_table_does_not_tell_the_order_or_the_gaps(text):
    assert truth_of(Goal("holds", (defined(value(text, "binary")),), (), "binary")) is None


def stretched(text, runs, domain, *given):
    moved = on_runs(value(text, domain), runs)
    return homogeneity.homogeneous(Goal("holds", (ge(moved, 0),), given, domain), moved, [])


REPEATED = [Run(x, y, K * count) for x, y, count in TABLE]


@pytest.mark.parametrize(
    "text",
    [
        "phi",
        "log(a*d) - log(b*c)",
        "(a^p + b^p)^(1/p)/n",
        "a/b if b > c else 0",
        "at(dice, a=d)",
        "1 - swap(a/b)",
    ],
)
def test_counts_need_no_hole(text):
    *conditions, left = stretched(text, REPEATED, "binary", gt(K, 0))
    assert left.term is ge(value(text, "binary"), 0)
    assert all(isinstance(u, Goal) and not u.term.reads for u in conditions)
    measure = sd.measure(text, **({"p": 2} if "p" in sd.measure(text).parameters else {}))
    for table in (u for u in product((0, 1, 2), repeat=4) if any(u) and u[1] != 2):
        assert measure.from_counts(*table) == pytest.approx(measure.from_counts(*(3 * u for u in table)))


@pytest.mark.parametrize(
    ("text", "runs", "domain"),
    [
        ("a/(b + 1)", REPEATED, "binary"),
        ("a/b if b > 1 else 0", REPEATED, "binary"),
        ("log(a)/log(b)", REPEATED, "binary"),
        ("a^(b/c)/a", REPEATED, "binary"),
        ("defined(a^2/b, 1)", REPEATED, "binary"),
        ("at(dice, a=a + 1)", REPEATED, "binary"),
        ("a/n", [*REPEATED[:3], TABLE[3]], "binary"),
        ("on(a/n, 0)", REPEATED, "binary"),
        ("cosine", [Run(K * X, K * Y)], "real"),  # Its resolved forms are not given.
        ("defined(sum(x)/sum(y))", [Run(K * X, Y)], "real"),
        ("defined(sum(cumsum(x))/sum(x)/n)", [VECTORS[0]._replace(times=K)], "real"),
        ("each(sum(x*y), x*(1/x)/sum(x)*sum(x))", [Run(K * X, K * Y)], "real"),
    ],
)
def test_what_only_looks_homogeneous_is_refused(text, runs, domain):
    with pytest.raises(CertificateError):
        stretched(text, runs, domain, gt(K, 0))


def test_the_factor_must_be_positive():
    condition, _ = stretched("defined(sum(abs(x))/sum(y))", [Run(K * X, K * Y)], "real")
    assert condition.term is gt(K, 0)

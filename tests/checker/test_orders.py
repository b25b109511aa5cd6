"""The mean value theorem and the rules for rankings: uses of each, and near misses that they must refuse."""

import math

import pytest

import simdsl as sd
from simdsl.checker import calculus, orders
from simdsl.checker.goals import Goal
from simdsl.checker.values import TABLE, VECTORS, own
from simdsl.errors import CertificateError
from simdsl.ir.logic import eq, le, lt, ne
from simdsl.ir.symbols import DIST, INF, ONE, ZERO, A, B, C, N, X
from simdsl.ir.tree import number, parameter, substitute
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.prover import by, carry_out, prove
from simdsl.proofs.signs.computing import without_holes
from tests import oracle

K, T, U, V = map(parameter, "ktuv")


def tree(text):
    return sd.measure(text).tree


def of_letters(text):
    """A measure has to read its objects, so a term in letters alone is cut out of one."""
    return tree(f"a + ({text})").args[1]


def is_accepted(rule, goal, **args):
    return carry_out(by(rule, *[without_holes] * 12, **args), goal) is not None


@pytest.mark.parametrize(
    "text",
    [
        "t^3/(1 + t) - 2/t",
        "t^t*log(t)",
        "2^t + t^(1/3) + t^-2",
        "erf(t)*tan(t/2) + sqrt(acosh(1 + t))",
        "abs(t - 1) + abs(1 - t)*t",
        "max(t, t^2, 1/2) - 3*min(t, 2 - t)",
    ],
)
@pytest.mark.parametrize("point", [1, 2])
def test_a_derivative_is_the_slope_to_the_right(text, point):
    at = lambda term, t: float(oracle.on_counts(substitute(term, {T: t}), 1, 0, 0, 0))  # noqa: E731
    function, step = of_letters(text), ONE / 10**7
    slope = (at(function, point + step) - at(function, number(point))) * 10**7
    assert math.isclose(at(calculus.derivative(function, T), number(point)), slope, rel_tol=1e-4)


@pytest.mark.parametrize(
    ("text", "low", "high", "strict", "is_valid"),
    [
        ("t - log(1 + t)", 0, 5, True, True),
        ("sqrt(t)", 0, 1, True, True),
        ("max(t, 0)", -1, 1, False, True),
        ("max(t, 0)", -1, 1, True, False),
        ("t", 1, 1, True, False),
        ("t", 1, 0, False, False),
        ("t - log(1 + t)", -1, 5, False, False),
        ("-1/t", -1, 1, False, False),
        ("-1/t", 0, 1, False, False),
        ("-t^-1", -1, 1, False, False),
        ("tan(t)", 0, 2, False, False),
        ("sqrt(t)", -1, 1, False, False),
        ("t - 5*(t > 1/2)", 0, 1, False, False),
        ("t if t < 1/2 else t - 5", 0, 1, False, False),
        ("t - 5*sign(t)", -1, 1, False, False),
        ("t + 1/k", 0, 1, True, False),
    ],
)
def test_the_mean_value_theorem_needs_each_hypothesis(text, low, high, strict, is_valid):
    args = {"function": of_letters(text), "low": number(low), "high": number(high), "strict": strict}
    assert is_accepted(calculus.mean_value, Goal("holds", (ONE,)), letter=T, **args) == is_valid


def test_the_mean_value_theorem_needs_a_new_letter_and_finite_ends():
    args = {"function": T, "letter": T, "low": ZERO, "high": ONE, "strict": True}
    assert not is_accepted(calculus.mean_value, Goal("holds", (ONE,), (lt(T, 0),)), **args)
    assert not is_accepted(calculus.mean_value, Goal("holds", (ONE,)), **args | {"high": INF})
    with pytest.raises(CertificateError, match="continuous"):
        calculus.mean_value(Goal("holds", (ONE,)), **args | {"function": tree("sum(t*x)")})


@pytest.mark.parametrize(
    ("low", "high", "is_true"),
    [
        ("2*(k - 1)/(k + 1)", "log(k)", True),
        ("log(k)", "(k - 1)/sqrt(k)", True),
        ("1 + k + k^2/2", "exp(k)", True),
        ("2.001*(k - 1)/(k + 1)", "log(k)", False),
        ("1 + k + k^2", "exp(k)", False),
    ],
)
def test_inequalities_in_one_letter(low, high, is_true):
    assert bool(prove(Goal("holds", (le(of_letters(low), of_letters(high)),), (le(1, K),)))) == is_true


def test_a_double_angle_needs_a_finite_tangent():
    goal = Goal("holds", (eq(of_letters("cos(2*atan(k))*(1 + k^2)"), 1 - K**2),))
    assert is_accepted(calculus.double_angle, goal, tangent=K)
    assert not is_accepted(calculus.double_angle, Goal("holds", (ne(K, 0),)), tangent=1 / K)


def by_core(kind, core, second, span=ONE, ends=(), slope=1):
    goal = Goal(kind, (core, substitute(second, {U: core})), (), "binary")
    args = {"letters": [U, V], "forms": [U, second], "span": span, "ends": list(ends), "slope": slope}
    return is_accepted(orders.common_core, goal, core=core, **args)


def test_functions_of_a_core_read_only_what_the_pairs_share():
    assert by_core("ranks", A, U / N)
    assert by_core("ranks for x", A, U - (A + B))
    assert not by_core("ranks", A, U - (A + B))
    assert not by_core("ranks for y", A, U - (A + B))
    assert not by_core("ranks for x", A, U - B)
    assert not by_core("ranks", A, U + V)


def test_functions_of_a_core_are_compared_on_all_its_values():
    assert by_core("ranks", A, U * U, le(0, U))
    assert not by_core("ranks", A - B, U * U, le(0, U))
    assert not by_core("ranks", A - B, U * U, slope=0)
    assert not by_core("ranks", A, -U, slope=-1)
    odds, capped = own(A / B, TABLE), of_letters("u if u < 1/0 else 0")
    assert by_core("ranks", odds, 2 * U, ends=[INF])
    assert not by_core("ranks", odds, capped)
    assert not by_core("ranks", odds, capped, ends=[INF])


def test_a_core_is_named_only_with_all_its_values():
    odds = own(A / B, TABLE)
    args = {"core": odds, "letter": U, "span": le(0, U)}
    assert is_accepted(
        orders.any_value, Goal("holds", (le(odds, 2 * odds),), (), "binary"), ends=[INF], **args
    )
    for ends in ([], [INF]):
        goal = Goal("holds", (lt(odds, odds + 1),), (), "binary")
        assert not is_accepted(orders.any_value, goal, ends=ends, **args)


@pytest.mark.parametrize(
    ("rule", "kind", "second", "is_valid"),
    [
        (orders.two_tables, "ranks", 2 * A + 1, True),
        (orders.two_tables, "ranks", A / N, False),
        (orders.moved_positions, "ranks", A + N, True),
        (orders.moved_positions, "ranks", A - B, False),
        (orders.moved_positions, "ranks for x", A - B, True),
        (orders.moved_positions, "ranks for y", A - B, False),
        (orders.moved_positions, "ranks for y", A - C, True),
    ],
)
def test_two_tables_cover_all_pairs(rule, kind, second, is_valid):
    assert is_accepted(rule, Goal(kind, (A, second), (), "binary")) == is_valid


@pytest.mark.parametrize(
    "goal",
    [
        Goal("ranks", (DIST, tree("manhattan")), (), "real"),
        Goal("ranks", (A, own(tree("sum(cumsum(x)*y)"), VECTORS)), (), "binary"),
        Goal("ranks", (A, A), (eq(X, 1),), "binary"),
    ],
)
def test_tables_stand_only_for_bits_in_any_order(goal):
    with pytest.raises(CertificateError):
        list(orders.moved_positions(goal))

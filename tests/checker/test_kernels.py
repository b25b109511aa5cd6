"""The closure theorems for kernels: a use of each, and near misses that it must refuse."""

from fractions import Fraction

import pytest

import simdsl as sd
from simdsl.checker import kernels
from simdsl.checker.goals import Goal
from simdsl.ir.logic import eq, lt
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, X, Y
from simdsl.ir.tree import number, parameter
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.prover import by, carry_out


def term(text):
    """A formula that reads x or y outside a reduction is the term of a sum."""
    try:
        return sd.measure(text).tree
    except sd.FormulaError:
        return sd.measure(f"sum({text})").tree.args[0]


def is_accepted(kind, domain, text, rule, args, *given):
    return carry_out(by(rule, **args), Goal(kind, (term(text),), given, domain)) is not None


HALF, TWO, THREE = map(number, (Fraction(1, 2), 2, 3))
GAP, SHARE = abs(X - Y), parameter("t")
B01, NN, RE = "binary", "nonnegative", "real"

# Each row has a use, and then uses that differ from it in one respect and whose claims are false.
USES = [
    (
        kernels.outer_product,
        ("psd", B01, "(a + b)*(a + c)", {"feature": A + B}),
        ("psd", B01, "b*c", {"feature": B}),
        ("psd", RE, "(a + b - 1)*(a + c - 1)", {"feature": A + B - 1}),
        ("psd", RE, "1/x*(1/y)", {"feature": 1 / X}),
        ("psd", RE, "-x*y", {"feature": X}),
    ),
    (
        kernels.outer_sum,
        ("cnd", RE, "x + y", {"feature": X}),
        ("psd", RE, "x + y", {"feature": X}),
        ("cnd", RE, "2*x*y", {"feature": X * Y}),
    ),
    (
        kernels.dot_product,
        ("psd", B01, "a*d - b*c", {"kernel": A * D - B * C}),
        ("psd", B01, "b", {"kernel": B}),
    ),
    (
        kernels.bochner,
        ("psd", RE, "cos(x - y)", {"shape": "cosine", "feature": X}),
        ("psd", RE, "sin(x - y)", {"shape": "sine", "feature": X}),
        ("psd", RE, "cos(x + y)", {"shape": "cosine", "feature": X}),
    ),
    (
        kernels.overlap,
        ("psd", NN, "min(x, y)", {"feature": X, "exponent": ONE}),
        ("psd", RE, "min(x, y)", {"feature": X, "exponent": ONE}),
        ("psd", NN, "1/min(x + 1, y + 1)", {"feature": X + 1, "exponent": number(-1)}),
    ),
    (
        kernels.difference,
        ("cnd", RE, "(x - y)^2", {"feature": X, "exponent": TWO}),
        ("cnd", RE, "abs(x - y)^3", {"feature": X, "exponent": THREE}),
    ),
    (
        kernels.combination,
        ("psd", B01, "a + 2*d", {"weights": [ONE, TWO], "kernels": [A, D]}),
        ("psd", B01, "a - d", {"weights": [ONE, number(-1)], "kernels": [A, D]}),
        ("psd", B01, "b*a", {"weights": [B], "kernels": [A]}),
    ),
    (
        kernels.negated,
        ("cnd", B01, "-a", {"kernel": A}),
        ("cnd", B01, "-(b + c)", {"kernel": B + C}),
    ),
    (
        kernels.schur,
        ("psd", B01, "a^2*d", {"kernels": [A, D, A]}),
        ("psd", B01, "a*(b + c)", {"kernels": [A, B + C]}),
        ("cnd", B01, "(b + c)^2", {"kernels": [B + C, B + C]}),
    ),
    (
        kernels.power_series,
        ("psd", B01, "exp(a)", {"function": "exp", "kernel": A}),
        ("psd", B01, "cos(a)", {"function": "cos", "kernel": A}),
        ("psd", B01, "asin(a)", {"function": "asin", "kernel": A}),
    ),
    (
        kernels.half_angle,
        ("psd", B01, "asin(sqrt((a + d)/n))", {"sine": term("sqrt((a + d)/n)")}),
        ("psd", B01, "asin(-sqrt((a + d)/n))", {"sine": term("-sqrt((a + d)/n)")}),
    ),
    (
        kernels.exponential,
        ("psd", B01, "exp(-(b + c))", {"kernel": B + C}),
        ("psd", B01, "exp(-a)", {"kernel": A}),
    ),
    (
        kernels.power_of_cnd,
        ("psd", B01, "1/(1 + b + c)", {"kernel": 1 + B + C, "exponent": number(-1)}),
        ("psd", B01, "(b + c)^(-1)", {"kernel": B + C, "exponent": number(-1)}),
        ("psd", B01, "sqrt(1 + b + c)", {"kernel": 1 + B + C, "exponent": HALF}),
        ("cnd", B01, "(b + c)^2", {"kernel": B + C, "exponent": TWO}),
    ),
    (
        kernels.log_of_cnd,
        ("cnd", B01, "log(1 + b + c)", {"kernel": 1 + B + C}),
        ("cnd", B01, "log(b + c)", {"kernel": B + C}),
    ),
    (
        kernels.entropy,
        (
            "psd",
            NN,
            "(x + y + 2)*log(x + y + 2) - (x + 1)*log(x + 1) - (y + 1)*log(y + 1)",
            {"feature": X + 1},
        ),
        ("psd", RE, "(x + y)*log(x + y) - x*log(x) - y*log(y)", {"feature": X}),
    ),
    (
        kernels.anchored,
        ("psd", RE, "abs(x) + abs(y) - abs(x - y)", {"kernel": GAP}),
        ("psd", RE, "abs(x)^3 + abs(y)^3 - abs(x - y)^3", {"kernel": GAP**3}),
    ),
    (
        kernels.integral,
        ("psd", B01, "a^2", {"path": (SHARE * A) ** 2, "letter": SHARE}),
        ("psd", B01, "a - 1", {"path": SHARE * A - 1, "letter": SHARE}),
        ("psd", B01, "b", {"path": lt(0, SHARE) * B, "letter": SHARE}),
    ),
    (
        kernels.zero_rows,
        ("psd", NN, "0 if x == 0 or y == 0 else 1/(x + y)", {"special": eq(X, 0), "kernel": 1 / (X + Y)}),
        ("psd", NN, "0 if x == y else 1", {"special": eq(X, Y), "kernel": ONE}),
    ),
    (
        kernels.diagonal,
        ("psd", B01, "b + c == 0", {"kernel": ZERO}),
        ("psd", B01, "-(b + c == 0)", {"kernel": ZERO}),
        ("cnd", B01, "b + c == 0", {"kernel": ZERO}),
        ("psd", B01, "b + c < 2", {"kernel": ZERO}),
        ("psd", RE, "(x == y)*sum(x != y)", {"kernel": ZERO}),
    ),
]


@pytest.mark.parametrize("row", USES, ids=lambda row: row[0].__name__)
def test_a_use_and_its_near_misses(row):
    rule, *uses = row
    accepted = [is_accepted(kind, domain, text, rule, args) for kind, domain, text, args in uses]
    assert accepted == [True] + [False] * (len(uses) - 1)


def test_what_is_known_at_one_position_is_not_known_at_all():
    args, positive = {"kernel": term("min(x, y)")}, (lt(0, X), lt(0, Y))
    assert is_accepted("psd", NN, "sum(min(x, y))", kernels.over_positions, args)
    assert not is_accepted("psd", RE, "sum(min(x, y))", kernels.over_positions, args, *positive)


def test_the_anchor_need_not_meet_the_hypotheses():
    """The kernel is 0 on the objects that they admit, and so cnd there."""
    kernel = -eq(X * Y, 0) * 1
    args = {"kernel": kernel}
    assert not is_accepted("psd", RE, "-1", kernels.anchored, args, lt(0, X), lt(0, Y))

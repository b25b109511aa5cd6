"""The theorems on metrics and on functions of kernels: uses of each, and near misses that it must refuse."""

from fractions import Fraction

import pytest

from simdsl.checker import metrics
from simdsl.checker.goals import Goal
from simdsl.ir.logic import eq, gt, lt
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, C, X, Y
from simdsl.ir.tree import number, parameter
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.prover import by, carry_out
from tests.checker.test_kernels import term

U, GAP, HALF = parameter("u"), abs(X - Y), number(Fraction(1, 2))
L1 = term("manhattan")
B01, NN, RE = "binary", "nonnegative", "real"
TRI, SIDES = "triangle", "three sides"


def is_accepted(rule, kind, domain, text, args, *given):
    return carry_out(by(rule, **args), Goal(kind, (term(text),), given, domain)) is not None


def of(text, **args):
    """The arguments for a function of u."""
    return {"function": term(f"{text} + 0*a").args[0], "letter": U, **args}


def keeps(text, shape, most=INF, inner=GAP):
    return of(text, inner=inner, most=most, shape=shape)


# Each row has a use, and then uses whose claims are false.
USES = {
    "any objects": (
        metrics.any_objects,
        (SIDES, B01, "b + c", {"keep": [eq(B, C)]}, eq(B, C)),
        # No object meets these hypotheses with itself, so the goal about any objects would be vacuous.
        (SIDES, B01, "-1", {"keep": [gt(B + C, 0)]}, gt(B + C, 0)),
        (SIDES, B01, "-1", {"keep": [ZERO]}),
    ),
    "three rows": (
        metrics.three_rows,
        (SIDES, B01, "2*b + c", {}),
        (SIDES, B01, "(b + c)^2", {}),
        (TRI, B01, "1/(b + c == 0) - 1", {}),
        (SIDES, NN, "sum((x - y)^2)", {}),
        (SIDES, B01, "sum(cumsum(x - y))^2", {}),
    ),
    "three entries": (
        metrics.three_entries,
        (TRI, NN, "max(x, y)", {"features": [X], "sizes": [X]}),
        (TRI, RE, "max(x, y)", {"features": [X], "sizes": [X]}),
        (TRI, RE, "(x - y)^2", {"features": [ZERO, (X - Y) ** 2], "sizes": [(X - Y) ** 2]}),
        (TRI, RE, "min(abs(x - y))", {"features": [X], "sizes": []}),
        (TRI, RE, "abs(1/x - 1/y)", {"features": [1 / X], "sizes": []}),
    ),
    "a line": (
        metrics.on_a_line,
        (TRI, RE, "abs(x^2 - y^2)", {"feature": X**2}),
        (TRI, RE, "abs(x*x*y - y*y*x)", {"feature": X * X * Y}),
    ),
    "images": (
        metrics.of_images,
        (SIDES, RE, "sum(abs(x^2 - y^2))", {"distance": L1, "image": X**2}),
        (SIDES, RE, "sum(abs(x*x*y - y*y*x))", {"distance": L1, "image": X * X * Y}),
        (SIDES, RE, "sum(abs(sqrt(x) - sqrt(y)))", {"distance": L1, "image": X**HALF}),
        (SIDES, NN, "sum(max(-x, -y))", {"distance": term("sum(max(x, y))"), "image": -X}),
    ),
    "a narrow range": (
        metrics.narrow_range,
        (SIDES, B01, "1 + (a > 0)", {"least": ONE}),
        (SIDES, B01, "1 + 1.1*(a > 0)", {"least": ONE}),
        (SIDES, B01, "a", {"least": A}),
    ),
    "sums": (
        metrics.sum_or_maximum,
        (TRI, RE, "max(abs(x - y))", {"whole": term("max(abs(x - y))")}),
        (TRI, RE, "min(abs(x - y))", {"whole": term("min(abs(x - y))")}),
        (TRI, RE, "sum((x - y)^2)", {"whole": term("sum((x - y)^2)")}),
    ),
    "norms": (
        metrics.minkowski,
        (TRI, RE, "sum(abs(x - y)^3)^(1/3)", {"total": L1, "exponent": number(3)}),
        (TRI, RE, "sum(abs(x - y)^0.5)^2", {"total": L1, "exponent": HALF}),
        (TRI, RE, "sum((x - y)^3)^(1/3)", {"total": term("sum(x - y)"), "exponent": number(3)}),
    ),
    "a concave function": (
        metrics.subadditive,
        (TRI, RE, "log(1 + abs(x - y))", keeps("log(1 + u)", "concave")),
        (TRI, RE, "sqrt(abs(x - y)) - 1", keeps("sqrt(u) - 1", "concave")),
        (TRI, RE, "abs(x - y)*(2 - abs(x - y))", keeps("u*(2 - u)", "concave", ONE)),
        (TRI, RE, "max(abs(x - y), 3*abs(x - y) - 2)", keeps("max(u, 3*u - 2)", "concave")),
    ),
    "a falling ratio": (
        metrics.subadditive,
        (TRI, RE, "min(abs(x - y), 2)", keeps("min(u, 2)", "falling ratio")),
        (TRI, RE, "abs(x - y)^2", keeps("u^2", "falling ratio")),
        (TRI, RE, "abs(x - y) + 9*(abs(x - y) > 1)", keeps("u + 9*(u > 1)", "falling ratio")),
        (TRI, RE, "min(x - y, 2)", keeps("min(u, 2)", "falling ratio", inner=X - Y)),
    ),
    "shares": (
        metrics.subadditive,
        (TRI, B01, "sqrt((b + c)/n)", keeps("sqrt(u)", "shares", ONE, term("(b + c)/n"))),
        (TRI, B01, "((b + c)/n)^2", keeps("u^2", "shares", ONE, term("(b + c)/n"))),
        (TRI, B01, "(b + c)^2", keeps("u^2", "shares", INF, B + C)),
    ),
    "any function": (
        metrics.subadditive,
        (TRI, RE, "abs(x - y) > 0", keeps("(u > 0)", "any")),
        (TRI, RE, "abs(x - y) > 1", keeps("(u > 1)", "any")),
        (TRI, B01, "(b + c)*a", keeps("u*a", "any", inner=B + C)),
    ),
    "Steinhaus": (
        metrics.steinhaus,
        (TRI, NN, "abs(x - y)/(2*max(x, y)) if x != y else 0", {"distance": GAP, "size": X, "rest": ZERO}),
        (TRI, NN, "bray_curtis", {"distance": L1, "size": term("sum(x)"), "rest": L1}),
        (
            TRI,
            RE,
            "abs(x - y)/(abs(x - y) + x + y) if x != y else 0",
            {"distance": GAP, "size": X, "rest": ZERO},
        ),
    ),
    "an angle": (
        metrics.angle,
        (TRI, B01, "acos(sqrt((a + d)/n))", {"arc": "acos", "cosine": term("hamann")}),
        (TRI, B01, "acos(((a + d)/n)^3 - 1)", {"arc": "whole", "cosine": term("((a + d)/n)^3 - 1")}),
        ("cnd", B01, "asin(hamann)", {"arc": "asin", "cosine": term("hamann")}),
    ),
    "a root": (
        metrics.schoenberg,
        (TRI, B01, "sqrt(n - a)", {"square": term("n - a")}),
        (TRI, B01, "sqrt(b + c - 1)", {"square": B + C - 1}),
        (TRI, B01, "-sqrt(b + c)", {"square": B + C}),
    ),
    "an embedding": (
        metrics.embedding,
        ("euclidean", B01, "sqrt(n - a)", {"square": term("n - a"), "keep": []}, lt(0, B + C)),
        ("euclidean", B01, "sqrt(n - a)", {"square": term("n - a"), "keep": []}),
        ("euclidean", B01, "b + c", {"square": (B + C) ** 2, "keep": [lt(0, B + C)]}, lt(0, B + C)),
        ("euclidean", B01, "b + c", {"square": (B + C) ** 2, "keep": [ZERO]}),
    ),
    "complete monotonicity": (
        metrics.completely_monotone,
        ("psd", B01, "exp(-(b + c))", of("exp(-u)", kernel=B + C)),
        ("psd", B01, "exp(-(b + c)) - 1", of("(exp(-u) - 1)", kernel=B + C)),
        ("psd", B01, "9 - (b + c)", of("(9 - u)", kernel=B + C)),
        ("psd", B01, "exp(-(b + c)^2)", of("exp(-u^2)", kernel=B + C)),
        ("psd", B01, "1/(1 + (b + c - 2))", of("1/(1 + u)", kernel=B + C - 2)),
    ),
    "a Bernstein function": (
        metrics.bernstein,
        ("euclidean", RE, "sqrt(abs(x - y))", of("sqrt(u)", inner=GAP, by_slope=False)),
        ("euclidean", RE, "-abs(x - y)", of("-u", inner=GAP, by_slope=False)),
        ("euclidean", RE, "1 + abs(x - y)", of("(1 + u)", inner=GAP, by_slope=False)),
        ("cnd", RE, "-abs(x - y)^2", of("-u^2", inner=GAP, by_slope=False)),
    ),
    "a Bernstein function by its slope": (
        metrics.bernstein,
        ("cnd", B01, "log(1 + (b + c))", of("log(1 + u)", inner=B + C, by_slope=True)),
        # Its slope is a mixture of exponentials too, but of one that grows.
        ("cnd", B01, "exp(b + c)", of("exp(u)", inner=B + C, by_slope=True)),
        ("cnd", B01, "min(b + c, 2)", of("min(u, 2)", inner=B + C, by_slope=True)),
    ),
}


@pytest.mark.parametrize("name", USES)
def test_a_use_is_accepted_and_its_near_misses_are_not(name):
    rule, use, *misses = USES[name]
    assert is_accepted(rule, *use)
    assert [miss[2] for miss in misses if is_accepted(rule, *miss)] == []

"""The provers know a function by its row alone. Here they get no help from the search for counterexamples."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import simdsl as sd
from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.functions import FUNCTIONS, SIN
from simdsl.ir.logic import defined, eq, every, le, lt, no
from simdsl.ir.symbols import INF, A, B, C, D
from simdsl.ir.tree import Node, number, parameter, substitute
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.signs.inequality import is_never_negative
from simdsl.proofs.signs.unknowns import Unknowns, is_proved
from simdsl.proofs.smt.solver import solve

U, V = parameter("u"), parameter("v")
UNSIGNED = Facts({U: NONNEGATIVE, V: NONNEGATIVE}, overflow=False)


def proofs(text):
    """By the sign prover for all counts u and v, and by the solver for all reals from 0 up."""
    claim = sd.measure(text).tree
    on_counts = is_proved(substitute(claim, {U: A, V: B}), Unknowns(counts=(A, B, C, D)))
    return on_counts, solve([no(claim)], UNSIGNED).is_impossible


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("log1p(u) <= u", "log1p(u) < u"),
        ("log1p(u) < u or u == 0", "log1p(u) <= 0.999*u"),
        ("expm1(u - v) >= u - v", "expm1(u - v) >= abs(u - v) - 1"),
        ("sinh(u) >= u", "sinh(u - v) >= u - v"),
        ("asinh(u) <= u", "asinh(u) <= 1000"),
        ("cosh(u - v) >= 1", "cosh(u - v) > 1"),
        ("cosh(u) <= cosh(u + v)", "cosh(u - 5) <= cosh(u + v - 5)"),
        ("erf(u) < 1", "erf(u) < 1 - 1e-30"),
        ("erf(u - v) == -erf(v - u)", "erf(u - v) == erf(v - u)"),
        ("acosh(1 + u) >= 0", "acosh(u) >= 0"),
        ("atanh(u/(1 + u)) >= u/(1 + u)", "atanh(min(u, 1)) < inf"),
        ("log1p(u/(u + 1) - 1) > -inf or u == 0", "log1p(u/(u + 1) - 1) > -inf"),
        ("log1p(u) == log(1 + u)", "log1p(u) == log(u)"),
        ("sinh(u - v) < cosh(u - v)", "sinh(u - v) + 1e-30 < cosh(u - v)"),
        ("sinh(asinh(u)) == u", "acosh(cosh(u - v)) == u - v"),
        ("cos(u/(1 + u)) > cos(1)", "cos(u) >= cos(u + 1)"),
    ],
)
def test_a_claim_follows_from_the_rows_and_a_near_miss_does_not(true, false):
    assert (proofs(true), proofs(false)) == ((True, True), (False, False))


@pytest.mark.parametrize("text", ["sinh(dist) >= dist", "erf(dist) <= 1", "log1p(dist) <= dist"])
def test_claims_about_vectors(text):
    assert LemmaProver(Setting("real")).holds(sd.measure(text).tree)


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_the_axioms_admit_the_true_values(row, monkeypatch):
    """With poles and infinite arguments, which the solver meets as quotients."""
    monkeypatch.setattr("simdsl.proofs.smt.solver._EFFORT", 10**7)  # Nine calls at once are a hard problem.
    claims = []
    for point in (-math.inf, -4, -1, -0.5, 0, 0.5, 1, 4, math.inf):
        top, bottom = (math.copysign(1, point), 0) if math.isinf(point) else (point, 1)
        divisor = parameter(f"under {point}")
        call = Node(row, number(Fraction(top)) / divisor)
        with np.errstate(all="ignore"):
            value = float(row.on_arrays(point))
        if math.isfinite(value):
            is_right = le(abs(call - number(Fraction(value))), Fraction(1, 10**9))
        else:
            is_right = no(defined(call)) if math.isnan(value) else eq(call, INF if value > 0 else -INF)
        claims.append(every(eq(divisor, bottom), is_right))
    assert solve(claims, Facts(overflow=False)).model


def test_what_a_row_does_not_state_is_not_assumed():
    """Its image is neither symmetric about 0 nor a multiple of pi/2, and it has no parity and no branch."""
    wave = replace(SIN, name="wave", image=(-1, 0.3), parity=None, inverse=None)
    value, facts = Node(wave, U), Facts(overflow=False)
    assert [is_never_negative(number(Fraction(k, 100)) - value, facts) for k in (31, 29)] == [True, False]
    claims = (lt(value, -1), lt(value, Fraction(-1, 2)), lt(0, value + Node(wave, -U)))
    assert [solve([claim], facts).is_impossible for claim in claims] == [True, False, False]
    counts = Unknowns(counts=(A,))
    assert [is_proved(le(low, Node(wave, A)), counts) for low in (-1, 0)] == [True, False]


def test_a_lower_bound_is_solved_from_the_row():
    shown = [is_never_negative(sd.measure(f"log1p(u - 1) + {k}/u").tree, UNSIGNED) for k in (1, 0.1)]
    assert shown == [True, False]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("abs(tan(1/(1 + dist))) < inf", "abs(tan(dot)) < inf"),
        ("abs(tan(1/2 - 2/(1 + dist))) < inf", "abs(tan(1 + 1/(1 + dist))) < inf"),
        ("0*tan(1)*dot == 0", "0*tan(dot) == 0"),
        ("abs(atan(dot)) < pi/2", "abs(atan(tan(dot))) < pi/2"),
    ],
)
def test_a_real_argument_can_lie_on_an_inner_pole(true, false):
    pairs = LemmaProver(Setting("real"))
    assert [pairs.holds(sd.measure(text).tree) for text in (true, false)] == [True, False]

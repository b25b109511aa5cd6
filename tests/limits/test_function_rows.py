"""Limits know a function only by its row. They are held against mpmath, close to the point."""

import math
import pickle
from dataclasses import replace
from fractions import Fraction

import mpmath
import pytest
import sympy
from sympy import oo

import simdsl as sd
from simdsl.analysis.calculus.conditions import SolverCase
from simdsl.analysis.calculus.discrimination import discrimination
from simdsl.analysis.calculus.sweep import Stretch
from simdsl.ir.facts import Facts
from simdsl.ir.functions import FUNCTIONS, Function, Tail
from simdsl.ir.symbols import NAN, ONE, A, B
from simdsl.ir.tree import Node, number, parameter
from simdsl.limits.resolution import T, limit
from simdsl.proofs.common.setting import Setting

PATIENT = {"timeout": 300}


def nearby(formula, a, b):
    with mpmath.workdps(400):
        names = {name: getattr(mpmath, name) for name in FUNCTIONS if hasattr(mpmath, name)}
        return float(eval(formula.replace("^", "**"), names, {"a": mpmath.mpf(a), "b": mpmath.mpf(b)}))


def close_to(value):
    return pytest.approx(min(max(float(value), -1e6), 1e6), abs=1e-9)


@pytest.mark.parametrize(
    "formula",
    [
        "log1p(a)/a",
        "(expm1(a*b) - a*b)/a^2",
        "erf(a)/a",
        "(erf(b + a) - erf(b))/a",
        "(1 - erf(1/a))/a^3",
        "erf(log(a))",
        "acosh(1 + a)/sqrt(a)",
        "acosh(b/a) + log(a)",
        "asinh(-b/a) - log(a)",
        "atanh(1 - a) + log(a)/2",
        "atanh((a - b)/(a + b)) - log(a)/2",
        "log1p(a - 1)*a",
        "(sinh(a) - a)/a^3",
        "a*cosh(log(a))",
        "cosh(b/a)/sinh(b/a)",
        "(atan(2*b/a) - atan(b/a))/a",
    ],
)
def test_a_resolved_value_is_the_limit(formula):
    assert sd.measure(formula).from_counts(0, 2, 1, 1) == close_to(nearby(formula, 1e-40, 2))


@pytest.mark.parametrize(
    ("formula", "exists", "bounds"),
    [
        ("b*sinh(a/b)", False, (0, oo)),
        ("cosh(a/b)/sinh(a/b)", False, None),
        ("erf(a/b)", False, (0, 1)),
        ("asinh(a/b)*b", True, (0, 0)),
        ("expm1(b)/b + log1p(a)/a", True, (2, 2)),
        ("erf(a + b)/(a + b)", True, (2 / sympy.sqrt(sympy.pi),) * 2),
        ("(a + b)*atanh(1 - a - b)", True, (0, 0)),
    ],
)
def test_what_all_paths_do(formula, exists, bounds):
    found = sd.measure(formula).limit(a=0, b=0, **PATIENT)
    assert (found.exists, found.bounds) == (exists, bounds)
    ends = [min(nearby(formula, a, b), 1e6) for a, b in ((1e-90, 1e-20), (1e-20, 1e-20), (1e-20, 1e-24))]
    assert ends[0] == close_to(found.value)
    assert (max(ends) - min(ends) < 1e-9) == exists
    if bounds:
        assert bounds[0] - 1e-9 <= min(ends) <= max(ends) <= bounds[1] + 1e-9


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("atanh(jaccard)", {"b = c = 0": oo, "a = b = c = 0": oo}),
        ("log1p(-jaccard)", {"b = c = 0": -oo, "a = b = c = 0": -oo}),
        ("acosh(1 + a)/sqrt(a)", {"a = 0": sympy.sqrt(2)}),
        ("sum(erf(x)/x)", {"x = 0 in a term": 2 / sympy.sqrt(sympy.pi)}),
    ],
)
def test_poles_are_singularities(formula, values):
    assert {place.where: place.value for place in sd.measure(formula).singularities(**PATIENT)} == values


@pytest.mark.parametrize("formula", ["log(1 - dot)", "log1p(-dot)", "atanh(dot)"])
def test_a_pole_that_no_zero_leads_to_has_no_value(formula):
    with pytest.raises(sd.UndefinedValueError):
        sd.measure(formula)([1, 0], [1, 2])


@pytest.mark.parametrize(
    ("formula", "peak"),
    [
        ("erf(dist)", 0),
        ("erf(dist - 2)", 2),
        ("log1p(dist^2)", 1),
        ("-expm1(-dist^2)", math.sqrt(1 / 2)),
        ("1/cosh(dist)", math.asinh(1)),
        ("erf(dist)^2", mpmath.findroot(lambda z: mpmath.diff(lambda u: mpmath.erf(u) ** 2, z, 2), 0.6)),
    ],
)
def test_peaks(formula, peak):
    [found] = sd.measure(formula).discrimination(**PATIENT).peaks
    assert float(found) == pytest.approx(float(peak), abs=1e-6)


@pytest.mark.parametrize("formula", ["(1 - erf(1/a))*exp(1/a)", "(erf(log(a) + a) - erf(log(a)))/a^2"])
def test_a_limit_that_hangs_on_the_exact_pace_of_a_tail_has_no_value(formula):
    with pytest.raises(sd.UndefinedValueError):
        sd.measure(formula).from_counts(0, 1, 1, 1)


@pytest.mark.parametrize("name", ["gamma", "lgamma"])
@pytest.mark.parametrize("tail", [None, Tail(0.3, -1)])
def test_what_a_row_does_not_state_is_not_assumed(name, tail, monkeypatch):
    """SymPy has the first function and not the second. 0.3 is no exact level."""
    monkeypatch.setitem(
        FUNCTIONS, name, row := Function(name, None, domain=(1, math.inf), tails=(None, tail))
    )
    for argument in (ONE / T, -Node(FUNCTIONS["log"], T)):
        assert limit(T * Node(row, A), {A: argument}, Facts()) is NAN


def test_a_path_names_the_leaves_that_move():
    k = parameter("k")
    assert limit(k * A / (A + B), {A: ONE / T**2, B: ONE / T}, Facts()) is k
    assert limit(A / (A + B), {A: 3 * T, B: T}, Facts()) is number(Fraction(3, 4))


def test_an_inner_pole_has_no_value_as_written():
    found = sd.measure("tan(pi*z/2)").limit(z=1, **PATIENT)
    assert (found.value, found.exists, found.bounds) == (-oo, False, (-oo, oo))
    assert "is at a pole" in found.reason


def test_a_row_is_not_taken_for_a_sympy_helper_of_its_name(monkeypatch):
    """SymPy's `cbrt` is the complex root, which would give this the wrong sign."""
    monkeypatch.setitem(FUNCTIONS, "cbrt", row := Function("cbrt", "cbrt", slope=1, parity="odd"))
    assert limit(Node(row, Node(row, A)) / T, {A: -ONE / T}, Facts()) is NAN


def test_no_peak_is_found_for_a_function_of_unknown_slope(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "exp2", row := Function("exp2", "exp2"))
    *_, found = discrimination(Node(row, parameter("z") + 1), Setting("real"))
    assert found.peaks is None
    assert pickle.loads(pickle.dumps(found)) == found


def test_an_inverse_is_not_applied_beyond_the_range(monkeypatch):
    """The row states no image, and tan(2) is negative."""
    monkeypatch.setitem(FUNCTIONS, "atan", replace(FUNCTIONS["atan"], image=(-math.inf, math.inf)))
    z = sympy.Symbol("z", positive=True)
    assert Stretch(z, sympy.S.Zero, oo, SolverCase([], {}, [])).sign(sympy.atan(z) - 2) == -1

"""Factored derivatives, profiles and peaks, against differences of the oracle's values."""

import math
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import pytest
import sympy
from mpmath import mp

import simdsl as sd
from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.calculus.discrimination import discrimination
from simdsl.analysis.calculus.shortening import with_n
from simdsl.analysis.explanation import Findings
from simdsl.ir.ops import Op
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import fold, without_defined
from simdsl.present.plots.curves import at_angles
from simdsl.present.results.of_calculus import Discrimination
from simdsl.present.results.of_explain import Explanation
from tests import oracle
from tests.long_formulas import continued_fraction
from tests.random_formulas import binary_formula

TABLES = [{"a": 3, "b": 2, "c": 5, "d": 7}, {"a": 13, "b": 29, "c": 6, "d": 4}]


def answers(formula, **options):
    measure = sd.measure(formula)
    return map(Discrimination.of, discrimination(measure.tree, setting_of([measure]), **options))


def last(formula, **options):
    return list(answers(formula, **options))[-1]


def value(tree, table):
    """As written, at counts that need not be whole. It is nan where there is none."""
    leaves = {**table, "n": sum(table.values())}

    def step(node, args):
        if node.op is Op.NUMBER:
            return mp.mpf(node.value.numerator) / node.value.denominator
        if node.op is Op.IF:
            return args[1 if args[0] else 2]
        if node.op is Op.VARIABLE:
            return mp.mpf(leaves[node.value])
        with suppress(Exception):
            return mp.mpf((oracle.SMOOTH | oracle.STEPS)[str(node.op)](*args))
        return mp.nan

    return fold(without_defined(tree), step)


def differences(function, point):
    """From the left and from the right, to some twenty digits."""
    with mp.workdps(60):
        low, here, high = (function(mp.mpf(point) + step * mp.mpf(10) ** -25) for step in (-1, 0, 1))
        return float((here - low) * 10**25), float((high - here) * 10**25)


def check_gradient(formula, **parameters):
    """The number of slopes that were compared: those at which both sides agree."""
    tree, compared = sd.measure(formula, **parameters).tree, 0
    for (count, slope), table in product(next(answers(formula)).gradient.items(), TABLES):
        left, right = differences(lambda u: value(tree, table | {count: u}), table[count])  # noqa: B023
        if math.isfinite(left) and left == pytest.approx(right):
            values = {sympy.Symbol(name): sympy.S(u) for name, u in (table | parameters).items()}
            assert float(slope.xreplace(values)) == pytest.approx(left, rel=1e-11), (formula, count, table)
            compared += 1
    return compared


@pytest.mark.parametrize(
    "formula",
    ["digby", "pearson_2", "betadiver_e", "wong_3", "anderberg_d"],
)
def test_short_forms_are_the_derivatives(formula):
    assert check_gradient(formula) >= 7


@pytest.mark.parametrize(
    "formula", ["tversky(u, v)", "(a^u - d^(2*u))/(a^u + b^v)", "exp(-u*abs(b - c))*log(a + v*d)/max(b, u*c)"]
)
def test_with_parameters(formula):
    assert check_gradient(formula, u=0.75, v=1.5) == 8


@pytest.mark.parametrize("formula", ["sqrt(max(b - c, 0))", "a*acos(min(b/c, 1))"])
def test_a_root_of_a_flat_part_is_flat(formula):
    assert check_gradient(formula) == 8


def test_on_random_formulas():
    assert sum(check_gradient(binary_formula(seed)) for seed in range(6)) > 30


@pytest.mark.parametrize(
    ("formula", "name", "text"),
    [
        (
            "(a - r)/(a + b + c - r) where r = (a + b)*(a + c)/n",
            "a",
            "(b + c)*(b + d)*(c + d)/(b*n + (a + c)*(c + d))^2",
        ),
        ("simple_matching", "a", "(b + c)/n^2"),
        ("simpson", "a", "min(b, c)/(a + min(b, c))^2"),
        ("simpson", "b", "0 if b > c, else -a/(a + b)^2"),
        ("yule_q", "b", "-2*a*c*d/(a*d + b*c)^2"),
        ("dot/(sum(x^2) + sum(y^2) - dot)", "dot", "(sum(x^2) + sum(y^2))/(-dot + sum(x^2) + sum(y^2))^2"),
    ],
)
def test_slopes_are_printed_factored(formula, name, text):
    found = next(answers(formula))
    assert format_expr(with_n(found.gradient[name])) == found.to_dict()["gradient"][name] == text
    assert text in str(found)


@pytest.mark.parametrize(
    "formula",
    [
        "(a^31 + b^31 + d)/(c^32 - a^30 + 1)",
        continued_fraction(8),
        "(a + b + 2*c + d)^200/(a + 1) + b",
    ],
)
def test_past_the_budget_a_slope_is_still_right(formula):
    assert check_gradient(formula) >= 4


def on_section(tree, found, phi, n=100):
    differing = n * mp.sin(phi) / (mp.sin(phi) + mp.cos(phi))
    a, d = ((n - differing) / 2,) * 2 if found.counts_d else (n - differing, 1)
    return value(tree, {"a": a, "b": differing / 2, "c": differing / 2, "d": d})


def check_curve(formula):
    """The profile is the oracle's and the plot's, and no point of a grid is steeper than a peak."""
    found, angles = last(formula), np.linspace(0.013, math.pi / 2 - 0.011, 31)
    height = partial(on_section, sd.measure(formula).tree, found)
    drawn, section = at_angles(sd.measure(formula), angles, math.pi / 4, 100)
    assert found.section in ("", section.format_held("b = c"))
    for phi, plotted in list(zip(angles, drawn, strict=True))[::7]:
        if math.isfinite(expected := float(height(phi))):
            point = {found.variable: phi, "psi": math.pi / 4}
            assert (float(found.profile.subs(point)), plotted) == pytest.approx((expected, expected))
            assert float(found.derivative.subs(point)) == pytest.approx(differences(height, phi)[0])
    steepest = np.nanmax([abs(differences(height, phi)[0]) for phi in angles])
    assert found.peaks or steepest < 1e-20
    for peak in found.peaks:
        near = np.clip(float(peak) + np.array([-1e-9, 1e-9]), 1e-9, math.pi / 2 - 1e-9)
        assert np.nanmax([abs(differences(height, phi)[0]) for phi in near]) >= steepest * (1 - 1e-6)


@pytest.mark.parametrize("formula", ["phi", "yule_q", "russell_rao", "ct3", "mountford", "pearson_heron_2"])
def test_profiles_and_peaks_on_the_section(formula):
    check_curve(formula)


@pytest.mark.parametrize(
    "formula", ["jaccard + (b - c)*d/n^2", "jaccard*(d > 0)", "jaccard if n > 10 else 0", "jaccard*(d < 200)"]
)
def test_the_plot_takes_the_same_section_where_samples_would_mislead(formula):
    check_curve(formula)


def test_a_profile_without_values_is_not_called_flat():
    assert last("(b + c)^2/(b - c)^2").peaks is None


@pytest.mark.parametrize(
    ("formula", "section", "peaks", "is_guessed"),
    [
        ("yule_q", "b = c, a = d", [sympy.pi / 4], False),
        ("ct3", "b = c, a = d, n = 100", [sympy.pi / 2], False),
        ("a - b", "b = c, a + b + c = 100", [0, sympy.pi / 2], False),
        ("simple_matching", "", [0, sympy.pi / 2], False),
        ("a*d > 4*b*c", "b = c, a = d", [sympy.atan(sympy.S.Half)], False),
        ("(b - c)*d/n^2", "b = c, a = d", [], False),
        ("k*pearson_heron_2 + 1", "b = c, a = d", [pytest.approx(math.pi / 4)], True),
    ],
)
def test_the_result_names_its_section(formula, section, peaks, is_guessed):
    found = last(formula)
    assert (found.section, found.peaks, found.peaks_are_guessed) == (section, peaks, is_guessed)
    assert found.to_dict()["section"] == section
    assert section in str(found)


def test_peaks_in_terms_of_parameters_and_of_the_length():
    peaks = last("baulieu").peaks
    assert {peak.subs({"alpha": 3, "beta": 1}) for peak in peaks} == {sympy.pi / 2, sympy.nan}
    fixed, free = (last("ct3", n=n) for n in (20, None))
    assert (fixed.section, free.section) == ("b = c, a = d, n = 20", "b = c, a = d")
    for found in (fixed, free):
        assert float(found.profile.subs({"n": 20, "phi": 1})) == pytest.approx(
            float(on_section(sd.measure("ct3").tree, found, 1, 20))
        )
    with pytest.raises(sd.DataError, match="length of the vectors"):
        sd.measure("ct3").discrimination(n=0)


def test_explain_says_where_its_peak_holds():
    setting = setting_of([sd.measure("yule_q")])
    found = Explanation.of(Findings("yule_q", "", "similarity", setting, discrimination=last("yule_q")))
    sentence = "On tables with b = c and a = d, it discriminates most where (a + d)/n is 1/2."
    assert sentence in found.conclusions
    assert "slope in a" in found.to_text()

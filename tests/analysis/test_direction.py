"""A direction is stated, proved, or visibly guessed, and a guess decides no value."""

from itertools import product

import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.analysis import explanation
from simdsl.analysis.algebraic_bounds import facts_for
from simdsl.analysis.trend import Trends
from simdsl.present.results.of_explain import Explanation
from simdsl.proofs.common.setting import Setting
from tests.proofs.asking import PATIENCE
from tests.proofs.brute_force import exceeds
from tests.random_formulas import FAMILIES, binary_formula, numeric_formula


def severity(formula, level=0.5, **options):
    return sd.measure(formula).severity(level, timeout=PATIENCE, **options)


@pytest.mark.parametrize(
    ("formula", "kind"),
    [
        ("jaccard^(p - 4)", None),
        ("(100 - t)*a", None),
        ("exp((p - 7)*dist)", None),
        ("on(dist, 0) + (9 - t)*on(dist, 1)", None),
        ("jaccard^p", "similarity"),
        ("a/((a + b)^p*(a + c)^q)", "similarity"),
        ("dist^p/(dist^p + s)", "distance"),
        ("tanh(g*dot + k)", "similarity"),
        ("t*presence(jaccard) + gaussian(standardized(dist), s, 2)", "similarity"),
        ("(a*d - b*c)/sqrt((a + b)*(a + c)*(b + d)*(c + d))", "similarity"),
        ("sum(min(x, y))/sum(max(x, y))", "similarity"),
        ("jaccard*(100000 - n)", None),
        ("dist*(100 - n)", None),
        ("(dist - 1e9)^2", None),
        ("standardized(sum(abs(x - y))/sum(x + y))", None),
    ],
)
def test_a_kind_holds_for_all_parameters_and_sizes(formula, kind):
    measure = sd.measure(formula)
    assert (measure.kind, measure.kind_is_guessed) == (kind, False)


def test_binding_settles_the_kind_of_a_family():
    family = sd.measure("jaccard^(p - 4)")
    assert [family.bind(p=p).kind for p in (3, 4, 5)] == ["distance", None, "similarity"]


def test_a_guess_is_visible():
    measure = sd.measure("sum(x*log(x/y))")
    assert (measure.kind, measure.kind_is_guessed) == ("distance", True)
    assert not sd.measure(measure, kind="distance").kind_is_guessed
    found = Explanation("", "", "distance", Setting("real"), reads=frozenset("xy"), kind_is_guessed=True)
    assert explanation._outline(measure, Setting("real"), str)["kind_is_guessed"]
    assert "by a trial, not a proof" in str(found)


def test_a_formula_that_turns_on_negative_data_is_not_ranked_there():
    formula, rows = "sum(abs(x - y))/sum(x + y)", np.array([[1, 2.0], [3, 4], [0, 9]])
    assert sd.Index(rows).search([1, 2.5], formula, k=1)[0].indices.tolist() == [0]
    for data, query in ((rows - 3, [1, 2.5]), (rows, [-8, 2.5])):
        with pytest.raises(sd.FormulaError, match=r"negative values.*kind="):
            sd.Index(data).search(query, formula)
    with pytest.raises(sd.FormulaError, match="negative values"):
        sd.compare([formula, "dist"], rows - 3)
    assert len(sd.Index(rows - 3).search([1, 2.5], sd.measure(formula, kind="distance"))[0]) == 3
    assert sd.Index(rows - 3).search([-2, -1], "dot/(sum(x^2) + sum(y^2) - dot)")[0].indices[0] == 0


@pytest.mark.parametrize("family", FAMILIES)
def test_proved_trends_hold(family):
    a, b, c, d = np.transpose(list(product((1, 2, 7, 40), repeat=4)))
    random, proved = np.random.default_rng(0), 0
    for seed in range(20):
        is_numeric, is_signed = seed % 2, seed % 4 == 3
        text = numeric_formula(seed, family, 1) if is_numeric else binary_formula(seed, family, 2)
        measure = sd.measure(text, undefined=float("nan"))
        if (trend := Trends(facts_for(measure.tree, is_signed, ()))(measure.tree)) is None:
            continue
        if is_numeric:
            x = random.integers(-8 * is_signed, 9, (200, 4)) / 2
            before, after = (measure.paired(x, y, engine="numpy") for y in (random.permuted(x, axis=1), x))
        else:
            before, after = measure.from_counts(a, b + 1, c + 1, d), measure.from_counts(a + 1, b, c, d + 1)
        proved += 1
        assert not ((trend >= 0 and exceeds(before, after)) or (trend <= 0 and exceeds(after, before))), text
    assert proved >= 5


def test_severity_takes_the_direction_of_each_member():
    least = severity("jaccard^(p - 4)")
    assert least.subs("p", 5) == severity("jaccard") == sympy.Rational(2, 3)
    assert least.subs("p", 3) is severity("1/jaccard") is sympy.nan
    assert severity("t*jaccard", -0.5, assume="t < 0").subs("t", -1) == sympy.Rational(2, 3)


def test_severity_does_not_rest_on_a_guess():
    narrow_dip = "jaccard - (abs(jaccard - 0.613) < 0.0001)/1000"
    assert sd.measure(narrow_dip).kind_is_guessed
    with pytest.raises(sd.FormulaError, match="not proved"):
        severity(narrow_dip)


@pytest.mark.parametrize(("formula", "level"), [("yule_y", -0.2), ("loevinger", -0.2), ("loevinger", 0.5)])
@pytest.mark.parametrize("d", [0, 30])
def test_severity_is_right_with_and_without_shared_absences(formula, level, d):
    a = np.arange(1001)
    reaches = sd.measure(formula).from_counts(a, 1000 - a, 1000 - a, d) >= level
    least = severity(formula, level).subs({"M": 1000, "d": d})
    assert float(least) == pytest.approx(a[reaches].min() / 1000, abs=1e-3)

import pickle
from fractions import Fraction
from math import isnan, nan

import numpy as np
import pandas as pd
import pytest
import sympy

import simdsl as sd

TABLE = {"a": 3, "b": 1, "c": 2, "d": 10}


def test_parameters_bind_without_changing_the_measure():
    free = sd.measure("a/(a + αb + beta*c)", beta=0.1)
    bound = free.bind(α=np.float32(0.9))
    assert free.parameters == {"beta": 0.1, "alpha": None}
    assert bound.from_counts(**TABLE) == float(Fraction(30, 41))
    assert bound == pickle.loads(pickle.dumps(bound)) == sd.measure("tversky(0.9, 0.1)")
    assert len({bound, free.bind(alpha="9/10"), free.bind(alpha=Fraction(9, 10))}) == 1
    with pytest.raises(AttributeError):
        free.text = "a"


def test_a_given_value_hides_the_catalogue():
    assert sd.measure("dice*a", dice=2).from_counts(**TABLE) == 6


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sd.measure("jacard").from_counts(**TABLE), "Did you mean 'jaccard'"),
        (lambda: sd.measure("tversky")([1], [1]), "'alpha' has no value"),
        (lambda: sd.measure("tversky", alfa=1), "no parameter 'alfa'"),
        (lambda: sd.measure("a/b", c=1), "no parameter 'c'"),
        (lambda: sd.measure("k*a", k=nan), "must be a number"),
        (lambda: sd.measure("k*a", k=10**5000), "too large"),
        (lambda: sd.measure("a", kind="similar"), "Did you mean 'similarity'"),
        (lambda: sd.measure("a", undefined="zero"), "a number, NaN or 'raise'"),
        (lambda: sd.measure("(b - c)^2").to_distance(), "kind="),
        (lambda: sd.measure("phi").from_counts(1, 2, 3), "needs d"),
        (lambda: sd.measure("phi").from_counts(1, 2, -3, 4), "c holds -3"),
        (lambda: sd.measure("a/(b - c)")([1, 1, 0], [1, 0, 1]), r"b = 1, c = 1.*a/\(b - c\) is 1/0"),
        (lambda: sd.measure("1 + sum(log(x*y))")([2, 3], [2, -3]), r"log\(x\*y\) is log\(-9\) at entry 1"),
        (lambda: (1 - sd.measure("fossum")).from_counts(0, 0, 1, 1), "undefined"),
    ],
)
def test_errors_name_the_cause(make, message):
    with pytest.raises(sd.SimdslError, match=message):
        make()


@pytest.mark.parametrize("engine", ["numpy", "native"])
def test_undefined_replaces_the_limits(engine):
    rows = pd.DataFrame([[1, 0], [0, 0]], index=["full", "empty"])
    assert sd.measure("ochiai").pairwise(rows, engine=engine).values.tolist() == [[1, 0], [0, 1]]
    assert sd.measure("ochiai", undefined=-1).pairwise(rows, engine=engine).values.tolist() == [
        [1, -1],
        [-1, -1],
    ]
    assert isnan(sd.measure("ochiai", undefined=nan).pairwise(rows, engine=engine).loc["full", "empty"])
    with pytest.raises(sd.UndefinedValueError, match="row 'full' against row 'empty'"):
        sd.measure("ochiai", undefined="raise").pairwise(rows, engine=engine)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("a/(a+b+c)", "similarity"),
        ("1 - jaccard", "distance"),
        ("a/(a + alpha*b + beta*c)", "similarity"),
        ("exp(-dist)", "similarity"),
        ("sum(x*y)", "similarity"),
        ("sum(x*log(x/y))", "distance"),
        ("(ad - bc)^2", None),
        ("(b - c)^2/(b + c)", None),
        ("1", None),
    ],
)
def test_kind_is_inferred(text, kind):
    assert sd.measure(text).kind == kind


def test_algebra_is_the_language():
    m, product = sd.measure("f1"), sd.measure("ab")
    assert 1 - m == sd.measure("1 - dice")
    assert 1 - sd.measure("m2") == sd.measure("1 - a/(a + d + 2(b + c))")
    assert (m + "ochiai") / 2 == sd.measure("(dice + ochiai)/2")
    assert np.float64(-2) * m**2 == sd.measure("-2*dice^2")
    assert (1 / product**2).from_counts(**TABLE) == 1 / 9
    assert (2 - (m - 1)).from_counts(**TABLE) == 7 / 3
    assert abs(-m).from_counts(**TABLE) == 2 / 3
    assert sum([m] * 300).from_counts(**TABLE) == 200
    assert (1 - sd.measure("chi_squared")).kind == "distance"
    assert (sd.measure("jaccard", undefined=5) + m).from_counts(0, 0, 0) == 6


def test_algebra_keeps_each_side_its_own_parameters():
    m = sd.measure("k*a", k=2)
    assert (1 - m).bind(k=3).from_counts(**TABLE) == -8
    assert (m + m.bind(k=5)).from_counts(**TABLE) == 21
    assert (m + sd.measure("k*b")).bind(k=7).from_counts(**TABLE) == 13
    assert (sd.measure("phi*a", phi=2) + "phi").from_counts(1, 0, 0, 1) == 3


def test_sympy_form_has_the_same_values():
    a, b, gamma = sympy.symbols("a b gamma")
    assert sd.measure("a/(a + gamma*b)").to_sympy() == a / (a + gamma * b)
    assert sd.measure("√a/2").latex() == r"\frac{\sqrt{a}}{2}"
    form = sd.measure("sum((x - mean(x))*y)").to_sympy().subs("n", 2).doit()
    x, y = sympy.IndexedBase("x"), sympy.IndexedBase("y")
    assert form.subs({x[1]: 1, x[2]: 5, y[1]: 2, y[2]: 7}) == 10


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("α'*a", r"\alpha' a"),
        ("α_1'*a", r"\alpha_{1}' a"),
        ("k__b*a", r"\text{k\_\_b} \cdot a"),
        ("kdot*a", r"\text{kdot} \cdot a"),
        ("skip_missing(a)", r"\operatorname{skip\_missing}\left(a\right)"),
        ('on(a, "50% {wet}")', r'\operatorname{on}\left(a, \texttt{"50\% \{wet\}"}\right)'),
    ],
)
def test_names_stay_text_in_latex(text, expected):
    assert sd.measure(text).latex() == expected


def test_source_keeps_text_as_text():
    module = {}
    exec(sd.measure("np_ * e' +\n pi*a", **{"np_": 2, "e'": 3}).source(), module)
    assert module["measure"](1, 0, 0, 0) == 6 + np.pi
    assert module["measure"](np.zeros((2, 3)), 0, 0, 0).shape == (2, 3)


def test_numpy_function_pickles_and_broadcasts():
    f = pickle.loads(pickle.dumps(sd.measure("dist").to_numpy()))
    assert f([[0, 0], [3, 8]], [3, 4]).tolist() == [5, 4]


def test_zero_to_the_zero_is_indeterminate_however_the_exponent_is_given():
    assert sd.measure("a^0").from_counts(0, 1, 1) == 1
    for measure in (sd.measure("a^0", undefined=7), sd.measure("a^(b - c)", undefined=7)):
        assert measure.from_counts([0, 2], 1, 1).tolist() == [7, 1]


def test_an_extreme_over_one_entry_can_be_undefined():
    with pytest.raises(sd.UndefinedValueError):
        sd.measure("sqrt(min(x) - max(y))")([2.0], [3.0])


@pytest.mark.parametrize(
    "text", ["presence(gp19)", "defined(skip_missing(chi_squared), -inf)", "swap(stiles)"]
)
def test_an_entry_keeps_its_kind_under_views(text):
    assert sd.measure(text).kind == "similarity"


@pytest.mark.parametrize(
    "text, meant",
    [
        ("jaccrad", "jaccard"),
        ("Bray-Curtis", "bray_curtis"),
        ("simple matching", "simple_matching"),
        ("1 - russell-rao", "russell_rao"),
        ("Sokal–Sneath", "sokal_sneath"),
        ("Baroni-Urbani-Buser", "baroni_urbani_buser"),
        ("jacard - 1", "jaccard"),
    ],
)
def test_a_name_as_papers_spell_it_is_suggested(text, meant):
    with pytest.raises(sd.FormulaError, match=f"Did you mean '{meant}'"):
        sd.measure(text)([1], [1])


@pytest.mark.parametrize(
    "text, near",
    [
        ("bray", "bray_curtis"),
        ("chao1", "chao"),
        ("chaos", "chao"),
        ("yule_k", "yule_y"),
        ("sokal_sneath_6", "sokal_sneath_5"),
        ("dice_loss", "dice"),
        ("partial_correlation", "pearson_correlation"),
        ("unbalanced_accuracy", "balanced_accuracy"),
    ],
)
def test_a_name_that_only_looks_alike_is_not_offered_as_the_same(text, near):
    asked = (lambda: sd.measure(text)([1], [1]), lambda: sd.measure(f"{text}(2)"), lambda: sd.catalog[text])
    for ask in (*asked, lambda: sd.measure(sympy.Function(text)(2))):
        with pytest.raises(sd.FormulaError, match=f"may mean something else: .*'{near}'") as error:
            ask()
        assert "Did you mean" not in str(error.value)


@pytest.mark.parametrize(
    "text, part", [("dist + 0*(1/0)", "is 1/0"), ("1/(n - 2) + sqrt(-dist)", r"is sqrt\(-1.41")]
)
def test_a_singular_part_without_x_or_y_does_not_break_the_message(text, part):
    with pytest.raises(sd.UndefinedValueError, match=part):
        sd.measure(text)([1, 2], [2, 3])

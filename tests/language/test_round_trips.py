"""`latex()` and `to_sympy()` read back to the measure's values, also where it meets 0/0 or has none."""

import json
import math
from contextlib import suppress
from functools import cache
from itertools import product

import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.ir.symbols import uses_counts
from tests import oracle
from tests.random_formulas import FAMILIES, binary_formula, numeric_formula

TABLES = [(0, 0, 0, 0), (0, 0, 0, 3), (2, 0, 0, 0), (0, 2, 0, 1), (0, 0, 3, 0), (1, 2, 2, 0), (3, 1, 2, 5)]
ROWS = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [4, 1, 7]]
BITS = [[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 1, 0]]
PAIRS = [(ROWS[i], ROWS[j]) for i, j in ((0, 0), (0, 3), (1, 0), (1, 2), (3, 3), (2, 3))]
ARRAYS = {"w": [1, 2, 3], "W": np.eye(3) + 1}

EVALUATION_WOULD_CHANGE = [
    "defined(a*b/(a*c), 0)",
    "defined(exp(log(a)) + 0/b + c^0 + 1/(1/d), 5)",
    "sqrt(a - b)^2 + (b - c)/(b - c)",
    "min(inf, a/b) + a/inf",
    "max(x*y)/(max(x*y) + sum(min(x, y)))",
    "sum(min(x, y))/(max(x*y) + sum(min(x, y)))",
    "sum(x/sum(x)*y/sum(y))",
    "sum(x*(sum(y)/sum(x))) + sum(x - x)",
    "sum(x*sum(x)^-1)",
    "sum(x*log(x/y)) - sum(x*log(x/y))",
    "log1p(1e-20*a)*1e20 + expm1(1e-20*b)*1e20",
]
SPELLINGS = [
    "(a and b) + 2*(c or not d) + 4*((a > b) == (c > d)) + 8*(0 < a <= b)",
    "(a if b else c) if (d if a else b) > 0 else (1 if a/b > 1 else inf)",
    "exp(1)*a + pi*1e-12*b + 1.5e30*c*1e-30 + 12345678.9*d + 2*(1/3)^a - (-2)^b*-c",
    "a - (b - c) - (-d) + 2*(a/3)*2^b + log2(a + 1)^2*log10(b + 1)*sign(b - c)",
    "max(x - max(y - min(x)))*min(x)*sum(y)^2 - sum(-x*2)*sum(x*dot)",
    "norm(x - mean(x))*norm(2*x - y/3 + 1) + sum(defined(x/(x + y), 0.5)*(y > mean(y)))",
    "sum(i*x + j*mean(y*k)) + sum(x^T*y)",
    "`e`^a + `N`*b + `n11`*`jaccard`*c + `x_i`*Sigma*d + T*`log`",
    "lambda*a + alpha'*b + φ*c + my_scale*d + alpha1 + alpha_1^2 + Omega*Alpha + k*(a + b) + s_max",
]
COMPOSED = [
    "at(expected(jaccard), a=a + 1) + adjusted(dice)",
    "soft(tversky(alpha, 1 - alpha))",
    "fuzzy(c)*presence(a)/presence(b)",
    "on(jaccard, 0, 2) + on(dice, 1:3) + on(a, :2)",
    "weighted(cosine, w) + bilinear(dist, W)",
    "swap(sum(x*log(x/y))/sum(x))",
    "at(a*b/(b + c), b=c, c=a + b)",
    "at(cosine, y=y - mean(y))",
    "each(bray_curtis, sqrt(x/max(x)))",
    "sum(rank(x + y)*cumsum(x))",
]


@pytest.fixture(params=["latex", "to_sympy"])
def read_back(request):
    return lambda m, **values: sd.measure(getattr(m, request.param)(), **values)


def outcomes(m, data):
    for x, y in product(data, repeat=2):
        try:
            yield m.pairwise([x], [y], engine="numpy")[0, 0]
        except sd.UndefinedValueError:
            yield math.nan


@cache
def exact_values(tree, of_counts):
    """None where the oracle cannot tell. The two ways of reading back share the measure's values."""
    value, points = (oracle.on_counts, TABLES) if of_counts else (oracle.on_vectors, PAIRS)
    values = [None] * len(points)
    for place, point in enumerate(points):
        with suppress(oracle.Undecided):
            values[place] = value(tree, *point)
    return values


def assert_same_values(m, again):
    assert again.formula.free.keys() == m.formula.free.keys(), m
    if again.tree is m.tree:
        return
    values = {name: ARRAYS.get(name, 0.5 + k / 4) for k, name in enumerate(m.formula.free)}
    m, again = sd.measure(str(m.tree), **values), again.bind(**values) if values else again
    if m.is_composed or any(call in m.text for call in ("at(", "expected(")):
        data = (
            BITS
            if uses_counts(m.tree) or any(call in m.text for call in ("on(", "presence", "soft", "expected"))
            else ROWS
        )
        m, again = (u.fit(data) if u.needs_fit else u for u in (m, again))
        assert list(outcomes(again, data)) == pytest.approx(list(outcomes(m, data)), nan_ok=True), m
        return
    for found, expected in zip(*(exact_values(u.tree, uses_counts(m.tree)) for u in (again, m)), strict=True):
        assert None in (found, expected) or found == pytest.approx(expected, nan_ok=True), m


def test_the_catalogue(read_back):
    for name in sd.catalog:
        assert_same_values(m := sd.measure(name), read_back(m))


@pytest.mark.parametrize("text", EVALUATION_WOULD_CHANGE + SPELLINGS + COMPOSED)
def test_hard_cases(read_back, text):
    assert_same_values(m := sd.measure(text), read_back(m))


@pytest.mark.parametrize("family", FAMILIES)
def test_random_formulas(read_back, family):
    for seed in range(4):
        for text in (binary_formula(seed, family), numeric_formula(seed, family)):
            assert_same_values(m := sd.measure(text, undefined=None if seed % 3 else 7), read_back(m))


def test_the_option_undefined_comes_along(read_back):
    assert read_back(sd.measure("a*b/(a*c)", undefined=-1)).from_counts(0, 1, 1) == -1
    with pytest.raises(sd.UndefinedValueError):
        read_back(sd.measure("jaccard", undefined="raise")).from_counts(0, 0, 0)


def test_brackets_beside_an_infinite_part_stay(read_back):
    m = sd.measure("(b*(d/b))*defined(a/c, d/a)")
    assert read_back(m).from_counts(0, 0, 0, 4) == m.from_counts(0, 0, 0, 4) == math.inf


def test_a_saved_formula_keeps_those_brackets(tmp_path):
    m, path = sd.measure("(b*(d/b))*defined(a/c, d/a)"), tmp_path / "m.json"
    m.save(path)
    record = json.loads(path.read_text())
    for change in ({"text": "an entry that is gone"}, {"formula": "b*(d/b)*defined(a/c, d/a)"}):
        path.write_text(json.dumps(record | change))
        assert sd.load(path).from_counts(0, 0, 0, 4) == math.inf


def test_arrays_are_given_again(read_back):
    m = sd.measure("weighted(tversky(alpha, 1), mass)", mass=[1, 2, 5], alpha=0.5)
    assert read_back(m, mass=[1, 2, 5])([1, 1, 0], [0, 1, 1]) == 2 / 7.5


@pytest.mark.parametrize(
    "name", ["50% {wet}", r"a_b^~\frac $#&", 'say "x"', " two  spaces\n", "αβ²ᵢ", "", "x"]
)
def test_columns_keep_their_names(read_back, name):
    m = sd.measure("on(jaccard, columns)", columns=[name, "other"])
    assert read_back(m).tree is m.tree


def test_an_unevaluated_form_is_an_ordinary_expression():
    a, b, c = sympy.symbols("a b c")
    form = sd.measure("defined(a*b/(a*c), 0)").to_sympy()
    assert form.subs({a: 2, b: 3, c: 4}) == sympy.Rational(3, 4)
    assert form.subs({b: 3, c: 0}).subs(a, 1) == 0
    assert sympy.simplify(form) == form.doit() == b / c
    assert sympy.simplify(form.diff(c)) == -b / c**2
    assert sympy.lambdify((a, b, c), form)(2, 3, 4) == 0.75

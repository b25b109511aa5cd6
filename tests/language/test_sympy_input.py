"""SymPy expressions as formulas. SymPy's own evaluation is the reference."""

import subprocess
import sys

import pytest
import sympy as sp
from sympy.codegen import cfunctions

import simdsl as sd

a, b, c, d, n, m, alpha = sp.symbols("a b c d n m alpha")
i, j = sp.symbols("i j", integer=True)
x, y, p, q, w = map(sp.IndexedBase, "xypqw")
F = sp.Function
TABLES = [(3, 1, 2, 5), (1, 4, 4, 2), (2, 3, 1, 7)]
U = a / (a + b + c)


def total(term, index=i):
    return sp.Sum(term, (index, 1, n))


@pytest.mark.parametrize(
    "expr",
    [
        (a * d - b * c) / sp.sqrt((a + b) * (a + c) * (b + d) * (c + d)),
        a**2 / 3 - sp.Rational(2, 3) * b / c**3 + U ** sp.Rational(2, 3) + b**-a + sp.cbrt(a),
        0.1 * a + sp.Float("1e-12") * b + sp.Float("0.25", 40) + sp.E * c - sp.pi + sp.GoldenRatio,
        sp.log(a + 1, 2) + sp.log(b, 10, evaluate=False) + sp.exp(-U) + sp.Abs(sp.exp(a - b)),
        sp.Min(a, b, 2)
        - sp.Max(c, d / 2) * sp.sign(b - c)
        + sp.Abs(b - c)
        + sp.Min(sp.oo, a, evaluate=False),
        sp.Heaviside(b - c) + 2 * sp.Heaviside(b - c, 1) + 4 * sp.KroneckerDelta(b, c),
        sp.Piecewise((a, (b > c) & (a < 3)), (b, sp.Eq(b, c) | ~(d <= 6)), (-c, True)),
        sp.Piecewise((1, sp.Xor(a > b, c > 1)), (2, sp.Implies(a > 1, b > 3)), (3, True)),
        sp.Piecewise((5, sp.Equivalent(a > b, c > 3)), (2, sp.ITE(a > 2, b > 3, c > 3)), (3, True)),
        sp.binomial(a + b, 2) / sp.binomial(n, 3) + sp.UnevaluatedExpr(a) * b,
        *(f(U) for f in (sp.cot, sp.sec, sp.csc, sp.coth, sp.sech, sp.csch, sp.erfc, sp.asech, sp.atanh)),
        *(f(b - c) for f in (sp.sinc, sp.erf, sp.asinh, cfunctions.expm1, cfunctions.exp2)),
        *(f(1 / U) for f in (sp.asec, sp.acsc, sp.acoth, sp.acsch, cfunctions.log1p, cfunctions.log10)),
        sp.acot(a - 2.5) + sp.atan2(b - c, a - 2) + 10 * sp.atan2(c - b, a - 3) + cfunctions.hypot(a, b),
    ],
    ids=str,
)
def test_it_has_the_values_that_sympy_gives(expr):
    measure = sd.measure(expr, undefined="raise")
    for table in TABLES:
        exact = expr.doit().subs({**dict(zip((a, b, c, d), table, strict=True)), n: sum(table)})
        assert measure.from_counts(*table) == pytest.approx(float(exact), rel=1e-13)


@pytest.mark.parametrize(
    ("expr", "text"),
    [
        (sp.sqrt(total((x[i] - y[i]) ** 2)), "dist"),
        (sp.Sum(sp.Abs(p[i] - q[i]), (i, 0, n - 1)), "sum(abs(x - y))"),
        (sp.Sum(x[i] * y[i], (i, 1, m)) / m, "dot/n"),
        (total(x[sp.Idx("k")], sp.Idx("k")), "sum(x)"),
        (total(sp.Symbol("x_{i}") * sp.Symbol("y_i")), "dot"),
        (total(x[j] / total(y[i]), j), "sum(x/sum(y))"),
        (total(a), "n*a"),
        (F("max_i")(x[i]), "max(x)"),
        (F("presence")(F("tversky")(alpha, sp.S.Half)), "presence(tversky(alpha, 0.5))"),
        (F("on")(F("jaccard")(), sp.Symbol("a + b"), 2), 'on(jaccard, "a + b", 2)'),
        (sp.Symbol("TP", positive=True) / sp.Symbol(r"\beta_{1}", real=True), "a/beta_1"),
        (sp.Symbol("phi") * a, "a*φ"),
        (sp.exp(-(sp.Symbol("dist") ** 2)), "exp(-dist^2)"),
    ],
    ids=str,
)
def test_sums_calls_and_names(expr, text):
    assert sd.measure(expr).tree is sd.measure(text).tree


@pytest.mark.parametrize("name", ["e", "E", "gamma", "lambda", "S", "oo", "log", "T"])
def test_a_symbol_is_no_constant_and_no_function(name):
    measure = sd.measure(sp.Symbol(name) ** a)
    assert measure.parameters == {name: None}
    assert measure.bind(**{name: 2}).from_counts(3, 0, 0) == 8


@pytest.mark.parametrize("printed", ["Sum(x[i], (i, 1, n))", "Piecewise((a, b > 0), (1, True))"])
def test_printed_sums_and_cases_are_refused(printed):
    with pytest.raises(sd.FormulaError, match="expression itself"):
        sd.measure(printed)


def test_cases_that_leave_a_gap_have_no_value_there():
    measure = sd.measure(sp.Piecewise((a, b > 0)))
    assert measure.from_counts(3, 1, 0) == 3
    with pytest.raises(sd.UndefinedValueError):
        measure.from_counts(3, 0, 0)


def test_it_goes_wherever_a_formula_does(tmp_path):
    dice = 2 * a / (2 * a + b + c)
    assert sd.prove(dice >= U).status == "proved"
    assert sd.prove(alpha * a <= a, assume=[alpha <= 1]).status == "proved"
    assert sd.equivalent(U, dice).status == "proved"
    assert sd.measure("k*a", k=sp.pi / n).from_counts(2, 1, 1, 0) == pytest.approx(float(sp.pi) / 2)
    assert (dice - sd.measure("jaccard") * U).from_counts(1, 1, 0) == pytest.approx(2 / 3 - 1 / 4)
    sd.measure(dice).save(tmp_path / "dice.json")
    assert sd.load(tmp_path / "dice.json").from_counts(1, 1, 1) == 0.5


def doubled(times):
    expr = a
    for _ in range(times):
        expr = sp.Add(a, expr, expr, evaluate=False)
    return expr


def nested(times):
    expr = a
    for _ in range(times):
        expr = sp.sin(expr, evaluate=False)
    return expr


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sp.Symbol("a + b"), "never a formula"),
        (lambda: sp.Symbol("ab"), "never a formula"),
        (lambda: sp.Symbol("pi") * a, "never a formula"),
        (lambda: F("a + jaccard")(), "no function"),
        (lambda: F("alpha")(b), "no function"),
        (lambda: sp.Dummy("k") * a + sp.Dummy("k"), "two different symbols"),
        (lambda: sp.floor(a), "nothing for floor"),
        (lambda: sp.I * a, "imaginary"),
        (lambda: a / sp.S.Zero, "division by 0"),
        (lambda: sp.Derivative(U, a), "doit"),
        (lambda: sp.ImmutableMatrix([a, b]), "nothing for"),
        (lambda: sp.Sum(x[i], (i, 1, 3)), "all the entries"),
        (lambda: sp.Sum(x[i], (i, 2, n)), "all the entries"),
        (lambda: sp.Sum(x[i], (i, 0, n)), "all the entries"),
        (lambda: total(x[i]) + sp.Sum(y[i], (i, 1, m)), "one length"),
        (lambda: sp.Sum(x[i] ** n, (i, 1, m)), "n is the length"),
        (lambda: total(x[i]) / sp.Sum(y[i], (i, 1, n)) + x[1], "subscript"),
        (lambda: total(x[i + 1]), "subscript"),
        (lambda: total(total(x[i] * y[j]), j), "nearest sum"),
        (lambda: total(i * x[i]), "only be a subscript"),
        (lambda: total(w[i] * x[i]), "weighted"),
        (lambda: total(p[i] * y[i]), "x and y, or p and q"),
        (lambda: a * sp.Integer(10) ** 5000, "too large"),
        (lambda: a * sp.Float("1e400"), "too large"),
        (lambda: doubled(60), "100,000 nodes"),
        (lambda: nested(250), "200 levels"),
        (lambda: nested(5000), "200 levels"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(make, cause):
    with pytest.raises(sd.FormulaError, match=cause):
        sd.measure(make())


def test_importing_simdsl_does_not_import_sympy():
    code = "import sys, simdsl, simdsl.language.expansion; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

import pickle
import random

import pytest
from lark import Lark

import simdsl as sd
from simdsl.ir.sympy_form import to_sympy
from simdsl.language.expansion import expand
from simdsl.language.syntax import _Passes, grammar


def tree(text):
    return expand(text, sd.catalog).tree


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("2a", "2*a"),
        ("2(b+c)", "2*(b+c)"),
        ("(a+b)(a+c)", "(a+b)*(a+c)"),
        ("a (b+c)", "a*(b+c)"),
        ("a(b+c)^2", "a*(b+c)^2"),
        ("ad - bc", "a*d - b*c"),
        ("ab^2", "a*b^2"),
        ("a^2b", "(a^2)*b"),
        ("sum(xy)", "dot"),
        ("αb + β_1 c", "alpha*b + beta_1*c"),
        ("α′b", "alpha'*b"),
        ("αβ", "alpha*beta"),
        ("α(b+c)", "alpha*(b+c)"),
        ("α₂·𝑎", "alpha2*a"),
        ("a² − b⁻¹ × c ÷ d", "a^2 - b^-1*c/d"),
        ("√a + √(bc)", "sqrt(a) + sqrt(b*c)"),
        ("a/√[(a+b)(a+c)]", "a/sqrt((a+b)*(a+c))"),
        ("sqrt(a)^2", "(sqrt(a))^2"),
        ("-a^2", "-(a^2)"),
        ("a**b**c", "a^(b^c)"),
        ("a/b/c", "(a/b)/c"),
        ("a - b - c", "a + -b + -c"),
        ("0.1 + 0.2", "3/10"),
        ("1e-3a", "(1/1000)*a"),
        ("0 < a ≤ b", "0 < a and a <= b"),
        ("not a or b and c", "(not a) or (b and c)"),
        ("a if b else c if d else n", "a if b else (c if d else n)"),
        ("a if(b)else(c)", "a if b else c"),
        ("tp/(TP + fp + FN + tn)", "a/(a + b + c + d)"),
        ("ef + ep + nf + np", "a + b + c + d"),
        ("CP + PA + AP + CA", "a + b + c + d"),
        ("vegan((A + B - 2J)/P)", "((a+b) + (a+c) - 2a)/n"),
        ("ln(a) + arctan(b) + pmin(a, b)", "log(a) + atan(b) + min(a, b)"),
        ("dist", "sqrt(sum((x - y)^2))"),
        ("dist(x, y)/norm(x)", "dist/sqrt(sum(x^2))"),
        ("mean(x)", "sum(x)/n"),
        ("p/q where q = p + b, p = a", "a/(a + b)"),
        ("sum(u^2 where u = x - y)", "sum((x - y)^2)"),
        ("k(a+b) where k = c", "c*(a+b)"),
        ("a/n where n = a + b", "a/(a + b)"),
        ("dice where dice = a", "a"),
        ("JACCARD", "jaccard"),
        ("f1", "dice"),
        ("tversky(0.9, β=1 - t)", "a/(a + 0.9*b + (1 - t)*c)"),
        ("tversky where alpha = 2, beta = 3", "tversky(2, 3)"),
        ("fermi_dirac", "fermi_dirac(pi/4, 0.1)"),
        ("\ufeffa\u00a0+\n b", "a + b"),
    ],
)
def test_notations_mean_the_same(written, plain):
    assert tree(written) is tree(plain)


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("f1 + a", ["f1"]),
        ("φ*a", ["phi"]),
        ("phi*a", []),
        ("J*a", ["J"]),
        ("`e`^a + E + `N`", ["e", "E", "N"]),
    ],
)
def test_other_names_are_parameters(text, free):
    assert list(expand(text, sd.catalog).free) == free


@pytest.mark.parametrize(
    ("text", "cause", "marked"),
    [
        ("a/2b", "a/(2*b) or (a/2)*b", "2b"),
        ("ad/bc", "ad/(b*c) or (ad/b)*c", "bc"),
        ("a/(a+b)(a+c)", "a/((a+b)*(a+c)) or (a/(a+b))*(a+c)", "(a+b)(a+c)"),
        ("a/b(c+d)", "two readings", "b(c+d)"),
        ("a/-2b", "two readings", "2b"),
        ("√ab", "√(a*b) or (√a)*b", "ab"),
        ("√2a", "√(2*a) or (√2)*a", "2a"),
        ("2^ab", "two readings", "ab"),
        ("(a+b)2", "Put * or ^", "2"),
        ("a/(a+b", "never closed", "("),
        ("a+b)", "closes nothing", ")"),
        ("[a+b)", "does not match", ")"),
        ("a + * b", "Expected a number", "*"),
        ("a +", "the formula ends", ""),
        ("a if b", "Expected 'else'", ""),
        ("a + 1 = b", "Compare with '=='", "="),
        ("0,5*a", "with a point", ","),
        ("a ? b", "if condition", "?"),
        ("sqr(a)", "may mean something else: 'sqrt'", "sqr"),
        ("k(a+b)", "k*(...)", "k"),
        ("sqrt(a, b)", "sqrt(u)", "sqrt(a, b)"),
        ("sqrt + a", "is a function", "sqrt"),
        ("a + nan", "not a value", "nan"),
        ("x - y", "sum, mean, max or min", "x - y"),
        ("a + max(b)", "nothing to reduce", "max(b)"),
        ("dot(x, 2)", "must be vectors", "dot(x, 2)"),
        ("1 - anderberg", "anderberg_8a, anderberg_d", "anderberg"),
        ("jaccard(1)", "has no parameters", "1"),
        ("tversky(1, 2, 3)", "tversky(alpha, beta)", "3"),
        ("tversky(1, alpha=2)", "given twice", "alpha=2"),
        ("tversky(alfa=2)", "not a parameter", "alfa=2"),
        ("fermi_dirac(gamma=-1)", "gamma > 0", "fermi_dirac(gamma=-1)"),
        ("fermi_dirac where gama = 1", "Did you mean 'gamma'", "gama"),
        ("p where p = q, q = p", "in terms of itself", "p"),
        ("p where p = a, p = b", "defined twice", "p"),
        ("__import__('os')", "no function", "__import__"),
    ],
)
def test_errors_mark_the_place(text, cause, marked):
    with pytest.raises(sd.FormulaError) as caught:
        tree(text)
    start, end = caught.value.span
    assert cause in caught.value.cause
    assert text[start:end] == marked
    assert str(caught.value).splitlines()[-1] == " " * (2 + start) + "^" * (end - start)


DOUBLING = "p30 where p0 = a, " + ", ".join(f"p{i + 1} = p{i} + p{i}" for i in range(30))
CHAIN = "p0 where " + ", ".join(f"p{i} = p{i + 1}" for i in range(1000)) + ", p1000 = a"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a+" * 10_000 + "a", "20,000"),
        ("(" * 201 + "a" + ")" * 201, "200 levels"),
        ("-" * 9_000 + "a", "200 levels"),
        ("a" + "/b" * 300, "200 levels"),
        ("a^" * 5_000 + "a", "200 levels"),
        (CHAIN, "200 levels"),
        (DOUBLING, "100,000 nodes"),
        ("9**9**9", "too large"),
        ("a*1e999999999", "too large"),
        ("a*1e-400", "too large or too fine"),
        ("a*" + "9" * 9_000, "too large"),
        ("((2a)^9999)^9999", "too large"),
        ("a*exp(exp(exp(10)))", "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_limits_are_named(text, limit):
    with pytest.raises(sd.FormulaError, match=limit):
        tree(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("+".join(["a"] * 5_000), 10_000),
        ("(" * 200 + "a" + ")" * 200, 2),
        ("1/(" * 199 + "a" + ")" * 199, 0.5),
    ],
    ids=["flat", "brackets", "fractions"],
)
def test_formulas_within_the_limits_run(text, value):
    m = pickle.loads(pickle.dumps(sd.measure(text)))
    assert m.from_counts(a=2, b=0, c=0) == m([1, 1], [1, 1]) == value
    assert m.latex()


def test_grammar_has_no_conflicts():
    assert Lark(grammar(), parser="lalr", lexer="basic", postlex=_Passes(), strict=True).parse("a + b")


def test_printed_trees_read_back():
    for name in sd.catalog:
        original = tree(name)
        assert to_sympy(tree(str(original))) == to_sympy(original), name


def test_any_text_is_read_or_refused():
    pieces = [*"abcdnxy()[]+-*/^,=<>²√α' .012\"|_"]
    pieces += [
        "sum(",
        "max(",
        " if ",
        " else ",
        " where ",
        " and ",
        "not ",
        "tversky(",
        "dist",
        "p",
        "1e9",
        "inf",
    ]
    rng = random.Random(0)
    read = 0
    for _ in range(4_000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        try:
            printed = str(tree(text))
        except sd.FormulaError as error:
            assert str(error)
        else:
            read += 1
            assert tree(printed).reads == tree(text).reads, text
    assert read > 100

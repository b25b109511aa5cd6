"""A text with two readings is refused with both, and whatever simdsl prints has one."""

import json
from itertools import product

import pytest
import sympy

import simdsl as sd

IGNORED = [
    ("jaccard == (jaccard where a = d, d = a)", "a = d", "d/(d + b + c)"),
    ("bray_curtis where x = sqrt(x), y = sqrt(y)", "x = sqrt(x)", "abs(sqrt(x) - sqrt(y))"),
    *((f"jaccard where {a} = {d}", f"{a} = {d}", "d/(d + b + c)") for a, d in [("tp", "tn"), ("CP", "CA")]),
    ("dice where ef = 2*ef", "ef = 2*ef", "2*a"),
    ("a*jaccard where a = 2", "a = 2", "2/(2 + b + c)"),
    ("dist where y = -y", "y = -y", "in place of dist"),
    ("x*dot where x = 2", "x = 2", "sum(2*y)"),
    ("n*mean(x*y) where n = 3", "n = 3", "dot/3"),
    ("rbf_kernel where n = 3", "n = 3", "1/3"),
    ("d*russell_rao where d = 0", "d = 0", "its formula"),
    ("tp/(tp + fp) where a = d", "a = d", "write d in place of tp"),
    ("a/(a + fp) where a = 1, b = 2", "b = 2", "write 2 in place of fp"),
    ("vegan(J/A) where a = d", "a = d", "in place of J"),
    ("vegan(jaccard where J = 1)", "J = 1", "1/(1 + b + c)"),
    ("(s where s = jaccard) where b = 0", "b = 0", "a/(a + 0 + c)"),
    ("(a*s where a = 2) where s = a + b", "a = 2", "2 + b"),
    ("presence(jaccard) where a = d", "a = d", "d/(d + b + c)"),
    ("mahalanobis where x = 2*x", "x = 2*x", "2*x - y"),
    ("gaussian(dist, 1, 2) where x = 2*x", "x = 2*x", "in place of dist"),
    ("tversky(a, b) where a = 1, b = 2", "a = 1", "in place of tversky"),
]


def refusal(text, **values):
    with pytest.raises(sd.FormulaError) as caught:
        sd.measure(text, **values)
    return caught.value.cause, text[slice(*caught.value.span)]


@pytest.mark.parametrize(("text", "marked", "reading"), IGNORED)
def test_a_where_beside_a_name_that_reads_the_original(text, marked, reading):
    cause, shown = refusal(text)
    assert "two readings" in cause and reading in cause and "fresh name" in cause
    assert shown == marked


def test_a_value_that_reads_the_original():
    assert "2/(2 + b + c) in place of k" in refusal("a*k where a = 2", k="jaccard")[0]


@pytest.mark.parametrize("text", ["jaccard where x = 1 - x", "dist where a = 0", "a/b where n = 1"])
def test_a_redefinition_that_nothing_reads(text):
    assert "never used" in refusal(text)[0]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("exp(-x) where x = dist", "exp(-dist)"),
        ("x/y where x = dist, y = dot", "dist/dot"),
        ("a/(a + b) where a = dot, b = sum(x), c = sum(y), d = 0", "dot/(dot + sum(x))"),
        ("tp/(tp + a*fp) where a = 2", "a/(a + 2*b)"),
        ("d*jaccard where d = 2", "2*jaccard"),
        ("gaussian(a, 1, 2) where a = b", "gaussian(b, 1, 2)"),
        ("jaccard + (a where a = d)", "jaccard + d"),
        ("n*rbf_kernel(2) where n = 3", "3*rbf_kernel(2)"),
        ("dist^2/2", "(dist^2)/2"),
        ("dist^2/4", "(dist^2)/4"),
        ("dist^2/sigma^2", "(dist^2)/(sigma^2)"),
        ("dist^2/3^2", "(dist^2)/9"),
        ("sum((x-y)^2/y)", "sum(((x-y)^2)/y)"),
        ("dist^p/p", "(dist^p)/p"),
        ("dist^0.5/3", "(dist^0.5)/3"),
        ("dist²/3", "(dist^2)/3"),
    ],
)
def test_texts_with_one_reading_stay(text, meaning):
    assert sd.measure(text).tree is sd.measure(meaning).tree


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("((a+b)(a+c))^1/2", "((a+b)(a+c))^(1/2) or (((a+b)(a+c))^1)/2"),
        ("dist**1/3", "dist**(1/3) or (dist**1)/3"),
        ("1 - 2a^-1/2", "a^(-1/2) or (a^-1)/2"),
        ("dist^2 / 3", "dist^(2/3) or (dist^2)/3"),
        ("sum((x*y)^3/2)", "(x*y)^(3/2) or ((x*y)^3)/2"),
        ("sum(abs(x-y)^p)^1/p", "^(1/p) or"),
        ("a/b^1.0÷(p + 1)", "b^(1.0/(p + 1)) or"),
        ("√a^b^1/2", "b^(1/2) or"),
    ],
)
def test_a_power_that_looks_like_a_fraction(text, readings):
    assert readings in refusal(text)[0]


def test_what_is_printed_is_read_back():
    for top, bottom, form in product([1, 2, 3, -1, 0.5], [2, 3, "p", "a^2"], ["{}", "-b*{}", "b/{}", "2^{}"]):
        tree = sd.measure(f"({form.format(f'a^({top})')})/{bottom}").tree
        assert sd.measure(str(sd.measure(str(tree)).tree)).tree is sd.measure(str(tree)).tree
    assert (sd.measure("a") ** 1 / 2).from_counts(9, 0, 0) == 4.5
    assert sd.measure("k*a", k=sympy.pi**2 / 3).from_counts(3, 0, 0) == pytest.approx(9.8696044)


@pytest.mark.parametrize(
    ("text", "formula", "value"),
    [("k*a^2/3", "k*a^2/3", 27 * 3), ("jaccard where a = d", "a/(a + b + c)", 0.9)],
)
def test_a_saved_measure_keeps_the_meaning_of_a_text_that_is_now_refused(tmp_path, text, formula, value):
    record = {"format": "simdsl measure", "version": 1, "text": text, "formula": formula, "views": []}
    record |= {"kind": None, "undefined": None, "parameters": {"k": "a^1/3"} if "k" in text else {}}
    (tmp_path / "m.json").write_text(json.dumps(record))
    assert sd.load(tmp_path / "m.json").from_counts(9, 1, 0) == pytest.approx(value)

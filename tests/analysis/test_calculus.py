import math
from fractions import Fraction
from random import Random

import pytest
import sympy
from sympy import Rational, nan, oo

import simdsl as sd
from tests import oracle
from tests.random_formulas import binary_formula

PATIENT = {"timeout": 300}
a, b, c, d, k, beta = sympy.symbols("a b c d k beta")
HALF = Rational(1, 2)
EMPTY = {"a": 0, "b": 0, "c": 0}


def limit(formula, **point):
    return sd.measure(formula).limit(**point, **PATIENT)


def places(formula, **options):
    return {place.where: place for place in sd.measure(formula, **options).singularities(**PATIENT)}


@pytest.mark.parametrize(
    ("formula", "point", "value", "exists", "bounds"),
    [
        ("jaccard", EMPTY, 1, False, (0, 1)),
        ("1 - jaccard", EMPTY, 0, False, (0, 1)),
        ("ochiai", {"a": 0, "b": 0}, 0, True, (0, 0)),
        ("kulczynski_2", {"a": 0, "b": 0}, 0, False, (0, HALF)),
        ("simpson", {"a": 0, "c": 0}, 0, False, (0, 1)),
        ("phi", {"a": 0, "b": 0, "d": 0}, 0, False, (-1, 0)),
        ("fermi_dirac", EMPTY, 1, False, (0, 1)),
        ("kulczynski_1", {"b": 0, "c": 0}, oo, True, (oo, oo)),
        ("tp/(tp + fp)", {"tp": 0, "fp": 0}, 0, False, (0, 1)),
        ("a*log(a/(a + b))", {"a": 0, "b": 0}, 0, True, (0, 0)),
        ("b*log(a)", {"a": 0, "b": 0}, -oo, False, (-oo, 0)),
        ("exp(-1/(a + b))/(a + b)", {"a": 0, "b": 0}, 0, True, (0, 0)),
        # Every iterated limit is 0, and in the second so is that on every straight line.
        ("a*b/(a^2 + b^2)", {"a": 0, "b": 0}, 0, False, (0, HALF)),
        ("a^2*b/(a^4 + b^2)", {"a": 0, "b": 0}, 0, False, (0, HALF)),
        # A jump: the value is not the limit.
        ("0 if a == 0 else 1/(1 + a)", {"a": 0}, 0, True, (1, 1)),
        # n moves with the counts.
        ("a/n", {"d": oo}, 0, True, (0, 0)),
        ("a/(n - c - d)", {"a": 0, "b": 0}, 0, False, (0, 1)),
        ("jaccard", {"a": oo, "b": math.inf}, 1, False, (0, 1)),
        ("yule_q_unit", {"a": 0, "d": oo}, 0, False, (0, 1)),
        ("jaccard", {"a": 3, "b": 1, "c": 0}, Rational(3, 4), True, (Rational(3, 4),) * 2),
        ("jaccard", {**EMPTY, "assume": "b <= a and c <= a"}, 1, False, (Rational(1, 3), 1)),
        ("tversky", {"alpha": 0}, a / (a + beta * c), True, (a / (a + beta * c),) * 2),
        ("abs(k - 1)/(k - 1) + a", {"k": 1}, a + 1, False, (a - 1, a + 1)),
        ("gaussian_kernel", {"dist": oo}, 0, True, (0, 0)),
        ("(1 - exp(-dist))/dist", {"dist": 0}, 1, True, (1, 1)),
        # A distance is positive on the way, and 0 at the end.
        ("1 if dist == 0 else 0", {"dist": 0}, 1, True, (0, 0)),
        ("(manhattan > 0) + manhattan/manhattan", {"z": 0}, 1, True, (2, 2)),
        # An end of the core's range has one side.
        ("1/sum(-abs(x - y))", {"z": 0}, -oo, True, (-oo, -oo)),
        ("1/(1 - cosine)", {"z": 1}, oo, True, (oo, oo)),
        ("sigmoid_kernel", {"dot": -oo}, -1, True, (-1, -1)),
        ("cauchy", {"z": oo}, 0, True, (0, 0)),
        ("cosine", {"x": 0}, 0, False, (-1, 1)),
        ("cosine", {"x": 0, "y": 0}, 1, False, (-1, 1)),
        ("bray_curtis", {"x": 0}, 1, True, (1, 1)),
        ("cosine", {"a": 0, "b": 0}, 0, True, (0, 0)),
    ],
)
def test_limits(formula, point, value, exists, bounds):
    found = limit(formula, **point)
    assert (found.value, found.exists, found.bounds) == (value, exists, bounds)
    assert exists or len({value for _, value in found.paths}) > 1


def test_a_limit_that_fails_only_on_an_untried_path_is_not_claimed():
    """On a = t, b = t^7 it is 1/2."""
    found = limit("a^7*b/(a^14 + b^2)", a=0, b=0)
    assert found.exists is not True
    assert found.bounds in (None, (0, HALF))


def test_paths_that_break_an_assumption_refute_nothing():
    assert limit("dist/manhattan", x=0, y=0).exists is False
    assert limit("dist/manhattan", x=0, y=0, assume="manhattan == dist").exists is None


def test_parameters_can_decide_whether_a_limit_exists():
    found = limit("a^k/(a + b)", a=0, b=0)
    assert (found.exists, found.exists_when) == (None, k > 1)
    assert limit("a^k/(a + b)", a=0, b=0, assume="k > 1").exists is True


def test_a_limit_at_infinity_says_which_zero_counts_change_it():
    assert dict(limit("yule_q_unit", d=oo).exceptions) == {"a = 0": 0, "a = b = 0": 0, "a = c = 0": 0}
    far = limit("phi", d=oo)
    assert (far.value, far.condition) == (a / sympy.sqrt(a + b) / sympy.sqrt(a + c), True)


def test_the_reason_names_the_form_and_the_order():
    assert "a/(a + b + c) is 0/0" in limit("jaccard", **EMPTY).reason
    assert "b, then c, then a" in limit("jaccard", **EMPTY).reason
    assert "defined there as written" in limit("jaccard", a=0).reason


@pytest.mark.parametrize(("undefined", "value"), [(0.25, Rational(1, 4)), ("raise", nan)])
def test_undefined_changes_the_value_and_not_the_paths(undefined, value):
    place = places("jaccard", undefined=undefined)["a = b = c = 0"]
    assert (place.value, place.bounds) == (value, (0, 1))


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("simple_matching", {}),
        ("dist", {}),
        ("ochiai", {"a = b = 0": 0, "a = c = 0": 0, "a = b = c = 0": 1}),
        ("a/(b - c)", {"b == c": nan, "b = c = 0": -oo, "a = b = c = 0": -oo}),
        ("1 if precision > 1/2 else 0", {"a = b = 0": 0, "a = b = c = 0": 1}),
        ("canberra", {"x = y = 0 in a term": 0}),
        (
            "requires(sum(x*log(x/y)), 'nonnegative')",
            {"x = y = 0 in a term": 0, "x = 0 in a term": 0, "y = 0 in a term": oo},
        ),
        ("cosine", {"x = 0": 0, "y = 0": 0, "x = y = 0": 1}),
        ("bray_curtis", {"x = y = 0": 0, "sum(abs(x + y)) = 0": oo}),
        ("a/0", {"every count > 0": nan}),
        ("sum(log(abs(x - 1)))", {"x == 1 in a term": nan}),
        ("sum(1/(x - 2*y))", {"x = y = 0 in a term": -oo, "x == 2*y in a term": nan}),
        ("sum(x^y)", {"x = 0 and y < 0 in a term": oo}),
        ("1/(manhattan - 1) > 0", {"sum(abs(x - y)) == 1": nan}),
        ("1/dist", {"x = y = 0": oo, "x = y": oo}),
        ("correlation", {"x = 0": 0, "y = 0": 0, "x = y = 0": 1, "x is constant": 0, "y is constant": 0}),
    ],
)
def test_singularities(formula, values):
    assert {where: place.value for where, place in places(formula).items()} == values


def test_a_sum_inside_a_term_can_be_0_for_a_vector_that_is_not():
    found = places("max(x/sum(x))")
    assert (found["sum(x) = 0 in a term"].value, found["x = 0"].value) == (nan, 0)
    with pytest.raises(sd.UndefinedValueError):
        sd.measure("max(x/sum(x))")([1, -1], [1, 2])


def test_a_term_has_its_own_bounds():
    place = places("canberra")["x = y = 0 in a term"]
    assert (place.exists, place.bounds) == (False, (0, 1))


@pytest.mark.parametrize(
    ("family", "seed"), [(family, seed) for family in ("rational", "algebraic") for seed in range(8)]
)
def test_values_and_bounds_of_random_formulas_agree_with_brute_force(family, seed):
    measure, random = sd.measure(binary_formula(seed, family, depth=2)), Random(seed)
    zeros = random.sample("abcd", random.choice([2, 3]))
    held = {count: random.randint(1, 5) for count in "abcd" if count not in zeros}
    found = measure.limit(**dict.fromkeys(zeros, 0), **PATIENT)
    expected = oracle.on_counts(measure.tree, **dict.fromkeys(zeros, 0), **held)
    assert float(found.value.subs(held)) == pytest.approx(expected, nan_ok=True)
    low, high = (float(end.subs(held)) for end in found.bounds or (-oo, oo))
    for _ in range(20):
        near = {
            count: Fraction(random.randint(1, 4), 10 ** random.choice([20, 20, 30, 40])) for count in zeros
        }
        value = min(max(measure.from_counts(**{k: float(v) for k, v in near.items()}, **held), -1e4), 1e4)
        assert min(low, 1e4) - 1e-4 <= value <= max(high, -1e4) + 1e-4


@pytest.mark.parametrize(
    ("formula", "point", "message"),
    [
        ("jaccard", {}, "Name the point"),
        ("jaccard", {"n": oo}, "let d grow"),
        ("jaccard", {"a": -1}, "not negative"),
        ("jaccard", {"a": [1, 2]}, "must be a number"),
        ("jaccard", {"a": 0, "assume": "b == 0"}, "cannot hold"),
        ("tversky", {"alpah": 0}, "Did you mean 'alpha'"),
        ("1/(1 + hamming)", {"z": oo}, "lies from 0 to 1"),
        ("cosine", {"x": 1}, "only tend to 0"),
        ("renyi", {"alpha": 1}, "inside a reduction"),
        ("presence(jaccard)", {"a": 0}, "views"),
        ("jacard", {"a": 0}, "Did you mean 'jaccard'"),
    ],
)
def test_bad_questions_name_their_fault(formula, point, message):
    with pytest.raises(sd.SimdslError, match=message):
        limit(formula, **point)


def test_results_print_for_a_terminal_and_a_notebook():
    found = sd.measure("kulczynski_2").singularities(**PATIENT)
    assert "a = b = 0 (x is empty)      0      no limit; paths give [0, 1/2]" in str(found)
    assert "first b, then a: 1/2" in str(found[0])
    assert "<td" in found._repr_html_()
    assert "c &gt; 0" in limit("ochiai", a=0, b=0)._repr_html_()

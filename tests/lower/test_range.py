"""A value that fits in float64 is right, whatever overflows or underflows on the way."""

from math import exp, inf, log, nan

import mpmath
import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.backends.array_code.lambdified import to_function
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import Op
from simdsl.ir.symbols import A, B
from simdsl.ir.tree import Node
from simdsl.limits.cases import has_deferred
from simdsl.lower.program import to_program
from simdsl.runtime.recomputing import recompute
from simdsl.runtime.wide_float import Wide
from tests.laws.laws import ENGINES

LOGISTIC = 1 / (1 + exp(1))


def from_source(m):
    module = {}
    exec(m.source(), module)
    return module["measure"]


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("normalized_kernel(exp(dot))", 20, 19, exp(-1 / 2)),
        ("normalized_kernel(exp(dot))", 1e10, 1e10, 1),
        ("normalized_kernel(on(exp(dot), 0))", 20, 19, exp(-1 / 2)),
        ("log(1 + exp(dot))", 30, 30, 900),
        ("log(1 + exp(dot))", 1e150, 1e150, 1e300),
        ("log(exp(-dist^2))", 0, 40, -1600),
        ("1e300*exp(-dist)", 2, 802, exp(log(1e300) - 800)),
        ("exp(-dist) > 0", 2, 802, 1),
        ("exp(dot) > exp(sum(x)^2)", 30, 31, 1),
        ("dot/sum(x)", 1e-200, 1e-200, 1e-200),
        ("dot/sum(x)", 1e200, 1e200, 1e200),
        ("sum(x + y)/2", 1.7e308, 1.5e308, 1.6e308),
        ("bray_curtis", 1.7e308, 1.5e308, 1 / 16),
        ("sum(log(x/y))", 1e-200, 1e200, -400 * log(10)),
        ("sqrt(sum(sqrt(x*y)))", 1e-200, 1e-200, 1e-100),
        ("exp(800)/exp(799)*dot", 2, 3, 6 * exp(1)),
        ("(exp(-800)*exp(709)*1e40 > 1)*dot", 2, 3, 6),
        ("fuzzy(ochiai)", 4e200, 1e200, 1 / 2),
        ("log(on(exp(dot), 0)) + presence(a)", 30, 30, 901),
        ("log(on(exp(-dist), 0)) + presence(a)", 1, 801, -799),
        ("defined(skip_missing(log(exp(dot))), 5)", 30, 30, 900),
    ],
)
@pytest.mark.parametrize("undefined", [None, nan])
def test_vectors(text, x, y, expected, undefined):
    m, right = (
        sd.measure(text, undefined=undefined, kind="distance"),
        pytest.approx(expected, rel=1e-12, abs=0),
    )
    x, y = np.array([[x]], float), np.array([[y]], float)
    assert m(x[0], y[0]) == right
    assert m.to_numpy()(x[0], y[0]) == right
    assert m.paired(x, y)[0] == right
    assert m.pairwise(csr_array(x), csr_array(y))[0, 0] == right
    assert sd.Index(y).search(x, m, k=1)[0].scores[0] == right
    for engine in ENGINES:
        assert m.pairwise(x, y, engine=engine)[0, 0] == right
    try:
        value = from_source(m)(x[0], y[0])
    except ArithmeticError as error:
        assert "range of float64" in str(error)
    else:
        assert value == right


@pytest.mark.parametrize(
    ("text", "counts", "expected"),
    [
        ("exp(a)/(exp(a) + exp(b))", (709, 710, 0, 0), LOGISTIC),
        ("exp(-b)/(exp(-a) + exp(-b))", (800, 801, 0, 0), LOGISTIC),
        ("log(a^b)/b", (300, 200, 0, 0), log(300)),
    ],
)
def test_counts(text, counts, expected):
    m, right = sd.measure(text, kind="similarity"), pytest.approx(expected, rel=1e-12)
    x, y = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)
    assert (m.from_counts(*counts), m(x, y), sd.Index([y]).search([x], m, k=1)[0].scores[0]) == (right,) * 3
    assert [m.pairwise([x], [y], engine=engine)[0, 0] for engine in ENGINES] == [right] * 2
    with pytest.raises(ArithmeticError, match="range of float64"):
        from_source(m)(*counts)


def test_counts_of_any_size():
    assert sd.measure("phi").from_counts(6e300, 1e300, 1e300, 6e300) == pytest.approx(5 / 7)
    assert sd.measure("phi").from_counts(6e-300, 1e-300, 1e-300, 6e-300) == pytest.approx(5 / 7)


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("exp(-dist^2)", [0], [40], 0),
        ("1 - 2*exp(-dist)", [0], [4000], 1),
        ("1/(1 + exp(dist))", [0], [4000], 0),
        ("exp(dot)", [40], [40], inf),
        ("dist", [3e200, 0], [0, 4e200], 5e200),
        ("dist", [3, 1e-200], [0, 0], 3),
        ("cosine", [3e-200, 4e-200], [3e200, 0], 0.6),
        ("0.5*presence(jaccard) + 0.5*on(exp(-dist), 0)", [1], [4000], 0.5),
    ],
)
def test_generated_source_does_not_raise_where_nothing_is_lost(text, x, y, expected):
    assert from_source(sd.measure(text))(np.array(x), np.array(y)) == pytest.approx(expected, rel=1e-15)


def test_rescale_is_fitted_on_the_true_ends():
    m = sd.measure("rescale(log(1 + exp(dot)))").fit([[10.0], [30.0], [50.0]])
    assert m([30], [30]) == pytest.approx((900 - 300) / (1500 - 300))


OPERATIONS = ("add", "mul", "div", "min", "max", "pow", "exp", "log", "log2", "log10", "sqrt", "atan")


@pytest.mark.parametrize("op", [*OPERATIONS, "sinh", "cosh", "asinh", "log1p", "expm1", "erf"])
def test_wide_floats_against_mpmath(op):
    random, mp = np.random.default_rng(0), mpmath.MPContext()
    mp.prec = 200
    mantissas = random.uniform(0.5, 1, (2, 200, 1))
    exponents = random.choice([0, 1, 30, 1030, 1080, 10**6], (2, 200, 1)) * random.choice(
        [-1, 1], (2, 200, 1)
    )
    if op in ("exp", "sinh", "cosh", "expm1", "pow"):
        exponents[-1] = random.integers(-20, 9 if op == "pow" else 60, (200, 1))
    binary = {"add": mp.fadd, "mul": mp.fmul, "div": mp.fdiv, "min": min, "max": max, "pow": mp.power}
    args = list(map(Wide, mantissas, exponents))[op not in binary :]
    exact = binary.get(op) or {"log2": lambda u: mp.log(u, 2)}.get(op) or getattr(mp, op)

    def numbers(values):
        return [mp.ldexp(m, int(e)) for m, e in zip(*(part.ravel() for part in values.normal()), strict=True)]

    program = Node(FUNCTIONS.get(op) or Op(op), *(A, B)[: len(args)])
    found = numbers(recompute(program, dict(zip("ab", args, strict=False))))
    errors = [abs(u / exact(*v) - 1) for u, *v in zip(found, *map(numbers, args), strict=True)]
    assert max(errors) < 1e-12


def test_a_tiny_spread_is_not_swamped_by_the_rounding_of_the_mean():
    assert sd.measure("correlation")([0.1 + 0.2, 0.3, 0.3], [1, 2, 3]) == pytest.approx(-(3**0.5) / 2)


@pytest.mark.parametrize("text", ["canberra + cosine", "sum(x/sum(x)*y/(x + y))/sum(y)"])
def test_deferred_limits_are_worked_out_for_each_pair_of_a_batch(text):
    tree, rows = sd.measure(text).tree, np.array([[0, 0, 0], [1, 0, 2], [0, 0, 3], [4, 5, 6]], float)
    x, y = np.repeat(rows, 4, axis=0), np.tile(rows, (4, 1))
    deferred = to_program(tree, counts=False, effort=0)
    assert has_deferred(deferred)
    expected = to_function(to_program(tree, counts=False), False)(x, y)
    np.testing.assert_allclose(recompute(deferred, {"x": x, "y": y, "n": 3}).floats()[:, 0], expected)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "text", ["sqrt(1 - exp(dot))", "asin(exp(dot)/2)", "sqrt(1 - cosh(dot))", "sqrt(sin(dot) - 2)"]
)
def test_a_function_of_a_huge_argument_is_not_taken_for_rounding(text, engine):
    values = sd.measure(text, undefined=nan).pairwise([[30], [1e7], [1e8]], engine=engine)
    assert np.isnan(values).all()

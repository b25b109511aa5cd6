"""The provers on random formulas, with the search for counterexamples and the checks in floats switched off.

Either would hide an unsound rule by stopping a false claim before it. What is proved is then held against the
NumPy engine, on vectors with zeros, ties, negative entries and wild scales.
"""

import re
from itertools import product
from random import Random

import numpy as np
import pytest

import simdsl as sd
from simdsl.analysis.algebraic_bounds import is_nonnegative
from simdsl.ir.symbols import ONE
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.goals import goal_in, value_in
from simdsl.proofs.numeric import argument
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.properties import built_in
from simdsl.proofs.prover import carry_out
from simdsl.proofs.psd import triangle
from simdsl.proofs.psd.completion import by_closure
from simdsl.proofs.stating import claims_of
from tests.proofs.asking import PATIENCE, check, equivalent, is_proved, prove, values_on
from tests.random_formulas import numeric_formula

# In a pattern, K is likely to be a kernel and D to be a distance. Some are neither.
PATTERNS = {
    "K": (
        "(K + K)",
        "(K*K)",
        "exp(-D)",
        "(1/(1 + D))",
        "(K - K)",
        "exp(K)",
        "sqrt(K)",
        "(2 - D)",
        "(K/(1 + D))",
    ),
    "D": (
        "(D + D)",
        "sqrt(D)",
        "(D^2)",
        "(1 - 1/(1 + D))",
        "log(1 + D)",
        "max(D, D)",
        "min(D, D)",
        "(1 - K)",
        "(D*D)",
    ),
}
LEAVES = {
    "binary": {
        "K": ("a", "d", "jaccard", "(a/n)", "min(a + b, a + c)", "(a*d - b*c)", "(a/(a + b))", "(b*c)"),
        "D": ("(b + c)", "abs(b - c)", "max(b, c)", "min(b, c)", "(a + b + c)", "(1 - dice)"),
    },
    "real": {
        "K": ("dot", "cosine", "sum(min(x, y))", "max(x*y)", "(sum(x)*sum(y))", "sum(x == y)", "sum(x*y*y)"),
        "D": ("dist", "manhattan", "chebyshev", "squared_euclidean", "sum(abs(x - y)^3)", "min(abs(x - y))"),
    },
}


def grown(random, symbol, domain, depth):
    if depth == 0:
        return random.choice(LEAVES[domain][symbol])
    letters = random.choice(PATTERNS[symbol])
    return "".join(grown(random, u, domain, random.randrange(depth)) if u in "KD" else u for u in letters)


def tables(domain):
    random = np.random.default_rng(0)
    if domain == "binary":
        yield from (np.array(list(product((0, 1), repeat=length))) for length in (1, 2, 5))
        return
    for length, scale in product((1, 2, 3, 7), (1, 0.125, 2.0**-12, 2.0**9)):
        rows = random.integers(-3 if domain == "real" else 0, 4, (24, length)) * scale
        rows[0], rows[1], rows[2], rows[3] = 0, rows[4], 2 * rows[4], scale
        yield rows


def matrices(formula, domain):
    measure = sd.measure(formula)
    return (measure.pairwise(rows, engine="numpy") for rows in tables(domain))


@pytest.fixture
def without_floats(monkeypatch):
    monkeypatch.setattr(LemmaProver, "seems", lambda self, claim: True)
    monkeypatch.setattr(triangle, "seems_to_obey", lambda parts, term: True)


@pytest.mark.parametrize("domain", LEAVES)
def test_proved_kernels_have_no_negative_eigenvalue(domain):
    setting, proofs = Setting(domain), 0
    for seed in range(16):
        formula = grown(Random(f"kernel {domain} {seed}"), "K", domain, 2)
        goal = goal_in(setting, "psd", value_in(setting, sd.measure(formula).tree))
        if any(carry_out(way, goal) for way in by_closure(goal)):
            proofs += 1
            for matrix in (matrix for matrix in matrices(formula, domain) if np.abs(matrix).max() < 1e200):
                assert matrix == pytest.approx(matrix.T), formula
                assert np.linalg.eigvalsh(matrix)[0] >= -1e-9 * np.abs(matrix).max(), formula
    assert 0 < proofs < 16


@pytest.mark.usefixtures("without_floats")
def test_proved_triangles_close():
    """Each pattern is tried on a metric, and the first on something that is none."""
    random, proofs = Random("distances"), 0
    formulas = [
        re.sub("D", lambda _: random.choice(LEAVES["real"]["D"][:3]), pattern).replace("K", "dot")
        for pattern in PATTERNS["D"]
    ]
    for formula in [*formulas, "manhattan + min(abs(x - y))"]:
        if is_proved("three sides", formula, "real"):
            proofs += 1
            for matrix in matrices(formula, "real"):
                detours = (matrix[:, :, None] + matrix[None]).min(axis=1)
                assert np.all(matrix <= detours + 1e-9 * np.abs(matrix).max()), formula
    assert proofs == 5


def at_most(low, high):
    return np.all((low <= high) | np.isclose(low, high))


OBSERVED = {
    "symmetric": lambda matrix: at_most(matrix, matrix.T),
    "positive": lambda matrix: at_most(0, matrix),
    "normalized": lambda matrix: at_most(0, matrix) and at_most(matrix, 1),
    "maximal": lambda matrix: at_most(matrix, np.diag(matrix)[:, None]),
}


@pytest.mark.usefixtures("without_floats")
@pytest.mark.parametrize("name", OBSERVED)
def test_proved_properties_hold(name):
    proofs = 0
    for seed, domain in product(range(5), ("nonnegative", "real")):
        formula = numeric_formula(f"{name} {seed}", "algebraic", depth=1)
        formula = f"min({formula}, 1)" if name == "normalized" else formula  # Few are bounded by chance.
        [claim], _ = claims_of(built_in(name), sd.measure(formula).tree, Setting())
        if argument.is_proved(claim, Setting(domain)):
            proofs += 1
            assert all(map(OBSERVED[name], matrices(formula, domain))), (formula, domain)
    assert 0 < proofs < 10


@pytest.mark.parametrize("seed", range(8))
def test_witnesses_fail_for_the_oracle_too(seed):
    formula = numeric_formula(seed, "algebraic", depth=1)
    verdict = check(formula, "normalized", domain="nonnegative")
    if verdict.status == "refuted":
        [value] = values_on(verdict, formula, "xy")
        assert value < 0 or value > 1
    else:
        assert all(map(OBSERVED["normalized"], matrices(f"defined({formula}, 0)", "nonnegative")))


# Each of these claims is false only where no search looks.


def test_a_term_is_no_function_of_a_part_that_it_also_reduces():
    measure = sd.measure("sum(abs(x - y) + (abs(x - y) > 1e9 + min(abs(x - y))))")
    x, y, z = [0, 0], [1e9, 0], [2e9, 0]
    assert measure(x, z) > measure(x, y) + measure(y, z)
    assert check(measure, "triangle").status != "proved"


def test_a_resolved_form_of_the_fixed_object_can_read_the_other():
    measure = sd.measure("dist + 1e-12*sum(x)/sum(abs(x))")
    assert measure([0], [0]) > measure([0], [1e-13])
    assert equivalent(measure, "dist", fixed="x").status != "proved"


def test_a_pole_has_one_sign_whatever_is_known_of_the_divisor():
    core = " where u = -sum(abs(x - y - 777))"
    first, second = sd.measure("1/u" + core), sd.measure("max(2/u, 3/(u - (u == 0)) - 1e6)" + core)
    at, near = ([777], [0]), ([777 + 2**-30], [0])
    assert first(*at) < first(*near) and second(*at) > second(*near)
    assert equivalent(first, second).status != "proved"


def test_a_link_holds_at_a_score_of_zero():
    link = equivalent("dist", "dist + sign(dist)").link
    assert [link.subs("s", score) for score in (0, 2)] == [0, 3]


def test_a_sum_of_constants_is_no_constant():
    assert check("1 + sum(x != x)", "psd").status == "proved"
    assert check("sum(x == x)/1e9", "normalized").status != "proved"


def test_a_range_covers_forms_that_resolve_only_for_some_parameters():
    measure = sd.measure("5*(dist == 0)*abs((-dist)^p/dist^p)")
    low, high = measure.range(timeout=PATIENCE)
    assert low <= measure.bind(p=2)([1], [1]) == 5 <= high


@pytest.mark.parametrize("domain", ["binary", "nonnegative"])
def test_sums_that_agree_only_on_the_domain_fall_one_at_a_time(domain):
    measure = sd.measure("sum(x)/sum(abs(x))")
    assert measure(*prove(f"{measure} == 1", domain=domain).witness) == 0
    assert tuple(measure.range(domain=domain, timeout=PATIENCE)) == (0, 1)


@pytest.mark.parametrize(
    ("claim", "p", "x"),
    [
        ("sum(abs(x)^p)^2/sum(abs(x)) == 0 or norm(x) > 0 or dist > 0", 0.25, [0]),
        ("1/sum(-p*x) > 0 or sum(x) != 0", 1, [0]),
        ("sum(abs(x - p*y)^2)/manhattan == inf or dist > 0 or norm(x) == 0", 1, [1]),
    ],
)
def test_a_parameter_changes_how_its_sum_falls(claim, p, x):
    assert sd.measure(claim, p=p)(x, x) == 0
    assert prove(claim).status != "proved"


def test_a_parameter_can_make_two_sums_one():
    assert str(prove("sum(abs(x - y)^p)/manhattan == 1").condition) == "Eq(p, 1)"


def test_a_power_of_minus_infinity_is_no_root():
    measure = sd.measure("(-inf if a == 0 else 1)^1.5")
    assert not is_nonnegative(ONE - measure.tree, signed_data=False)
    assert is_nonnegative(ONE - sd.measure("(1 - jaccard)^1.5").tree, signed_data=False)

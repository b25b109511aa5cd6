"""The property `euclidean`, against Gower and Legendre (1986) and against eigenvalues."""

from random import Random

import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.language.views import has_views
from simdsl.proofs.psd import bernstein, embedding
from tests import oracle
from tests.proofs.asking import check, is_proved
from tests.proofs.brute_force import is_broken, least_coordinate_variance, tables
from tests.proofs.test_numeric_soundness import grown
from tests.proofs.test_published import GOWER_LEGENDRE

alpha, beta, p, theta = sympy.symbols("alpha beta p theta")
HALF = sympy.Rational(1, 2)
FAMILIES = {"a/(a + theta*(b + c))": HALF, "(a + d)/(a + d + theta*(b + c))": 1}


def assert_refuted(formula, **options):
    """The oracle's distances on the witness are not those of any points."""
    verdict = check(formula, "euclidean", **options)
    assert verdict.status == "refuted", formula
    tree = sd.measure(formula).bind(**verdict.example.parameters).tree
    distances = np.array([[oracle.on_vectors(tree, x, y) for y in verdict.witness] for x in verdict.witness])
    is_distance = (distances >= 0).all() and np.allclose(distances, distances.T) and not distances.trace()
    assert not (is_distance and np.isfinite(distances).all()) or least_coordinate_variance(distances) < -1e-9
    return verdict


@pytest.mark.parametrize("name", GOWER_LEGENDRE)
def test_gower_and_legendres_table(name):
    # The paper sets the diagonal to 0, which only Russell-Rao's is not.
    options = {"assume": "b + c > 0"} if name == "russell_rao" else {}
    assert check(f"1 - {name}", "euclidean", **options).status == "refuted"
    if GOWER_LEGENDRE[name][2] == "y":
        assert check(f"sqrt(1 - {name})", "euclidean", **options).status == "proved"
    else:  # The paper has no constant vectors, and the failure needs none.
        assert_refuted(f"sqrt(1 - {name})", assume="0 < a + b < n and 0 < a + c < n")


def test_russell_raos_root_is_euclidean_only_with_its_diagonal_set_to_zero():
    first, second = assert_refuted("sqrt(1 - russell_rao)").witness
    assert first == second
    assert check("sqrt(1 - russell_rao) if b + c > 0 else 0", "euclidean").status == "proved"


@pytest.mark.parametrize("family", FAMILIES)
def test_the_thresholds_on_theta(family):
    assert check(f"sqrt(1 - {family})", "euclidean").condition == (theta >= FAMILIES[family])
    assert_refuted(f"sqrt(1 - {family}) where theta = {FAMILIES[family]} - 0.001")
    assert_refuted(f"1 - {family}")


@pytest.mark.parametrize(
    ("formula", "condition"),
    [
        ("dist^p", p <= 1),
        ("manhattan^p", p <= HALF),
        ("minkowski(p)", sympy.Eq(p, 2)),
        ("sqrt(1 - tversky)", sympy.Eq(alpha, beta) & (alpha >= HALF)),
    ],
)
def test_conditions(formula, condition):
    assert check(formula, "euclidean").condition == condition


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("dist", "real"),
        ("chord", "real"),
        ("hellinger", "nonnegative"),
        ("sqrt(manhattan)", "real"),
        ("sqrt(bray_curtis)", "nonnegative"),
        ("sqrt(canberra)", "real"),
        ("sqrt(sum(min(abs(x - y), 2)))", "real"),
        ("log(1 + dist)", "real"),
        ("sqrt(dist^2/(1 + dist)^2)", "real"),
        ("dist > 0", "real"),
        ("sqrt(1 - matern(5/2))", "real"),
        ("kernel_distance(cosine)", "real"),
        ("kernel_distance(phi)", "binary"),
        ("sqrt(1 - scott_pi)", "binary"),
        ("sqrt(1 - austin_colwell)", "binary"),
        ("sqrt(betadiver_z)", "binary"),
        ("sqrt(acos(hamann))", "binary"),
        ("sqrt(presence(jaccard_distance) + manhattan)", "nonnegative"),
    ],
)
def test_what_is_proved_has_no_negative_eigenvalue(formula, domain):
    if has_views(sd.measure(formula).tree):
        assert check(formula, "euclidean", domain=domain).status == "proved"
    else:  # The rules alone, without the thorough search that goes before them.
        assert is_proved("euclidean", formula, domain)
    assert not any(is_broken("euclidean", sd.measure(formula), rows, False) for rows in tables(domain))


@pytest.mark.parametrize(
    "formula", ["sqrt(jensen_shannon)", "mahalanobis", "weighted(dist, w)", "sqrt(mixed(mean_absolute))"]
)
def test_proofs_on_proportions_and_through_views(formula):
    assert check(formula, "euclidean").status == "proved"


@pytest.mark.parametrize(
    "formula",
    [
        *["manhattan", "chebyshev", "bray_curtis", "canberra", "acos(cosine)", "sqrt(chebyshev)"],
        *["sqrt(minkowski_3)", "minkowski(2.01)", "min(dist, 1)", "1 - laplacian_kernel(gamma)"],
        *["-dist", "dist + 1", "sqrt(1 - precision)", "sqrt(kulczynski_d)"],
    ],
)
def test_refutations_are_small(formula):
    assert len(assert_refuted(formula).witness) <= 8


def test_the_witness_runs_as_printed():
    verdict = check("1 - jaccard", "euclidean")
    *lines, last = verdict.calls
    exec("\n".join(lines), names := {"sd": sd})
    assert sum(names["w"]) == 0
    assert eval(last, names) == pytest.approx(1 / 2)
    assert "is 1/2." in verdict.steps[0]
    assert least_coordinate_variance(names["m"].pairwise(names["rows"])) < 0


@pytest.mark.usefixtures("without_eigenvalues")
def test_a_completely_monotone_function_of_a_squared_distance_is_a_kernel():
    assert check("matern(5/2, s)", "psd").status == "proved"
    assert not any(is_broken("psd", sd.measure("matern(5/2, 2)"), rows, False) for rows in tables("real"))
    assert not is_proved("psd", "(1 + dist + 0.334*dist^2)*exp(-dist)", "real")


def test_a_power_with_a_long_exponent_is_not_factored():
    assert check("1/(1 + dist^0.499 + dist)", "psd").status == "proved"


def test_the_triangle_inequality_follows():
    assert is_proved("three sides", "sqrt(1 - austin_colwell)", "binary")
    assert check("kernel_distance(ruzicka)", "triangle").status == "proved"


@pytest.mark.parametrize(
    "formula",
    [
        "sqrt(itself(cosine) + swap(itself(cosine)) - 1.999*cosine)",
        "kernel_distance(sum(x*y)/(1e-9*max(abs(x - y)) + norm(x)*norm(y)))",
        "sqrt(presence(jaccard_distance) + chebyshev)",
        "presence(sqrt(jaccard_distance)) + dist",
    ],
)
def test_near_misses_across_views(formula):
    assert check(formula, "euclidean").status != "proved"


def test_a_term_without_a_root_still_counts_in_the_root_of_a_sum():
    formula = "sqrt(presence(b + c) + manhattan - 1)"
    assert is_broken("triangle", sd.measure(formula), np.array([[1.0], [2.0], [3.0]]), True)
    assert check(formula, "euclidean", defined_only=True).status != "proved"
    assert check("sqrt(presence(b + c) + manhattan)", "euclidean", defined_only=True).status == "proved"


@pytest.fixture
def without_eigenvalues(monkeypatch):
    """A false goal would otherwise be dropped before an unsound rule could prove it."""
    monkeypatch.setattr(embedding, "seems_cnd", lambda *_: True)
    monkeypatch.setattr(bernstein, "_seems_to_keep", lambda *_: True)


@pytest.mark.usefixtures("without_eigenvalues")
@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("-dist", "real"),
        ("dist^1.001", "real"),
        ("sqrt(atan(b + c))", "binary"),
        ("log(1 + b + c)", "binary"),
        ("sqrt(sum(abs(abs(abs(x - y) - 1) - 1)))", "real"),
        ("sqrt(sum(abs(x - y)/(abs(x) + abs(y)) - (x*y)^2/1e9))", "real"),
        ("sqrt(a + b + c)", "binary"),
        ("sqrt(b + c) if b + c > 1 else 0", "binary"),
        ("sqrt(2.001*a + b + c - 2*a)", "binary"),
        ("sqrt(pi/2 - asin(((a + d)/n)^(1/4)))", "binary"),
    ],
)
def test_no_rule_proves_a_near_miss(formula, domain):
    assert not is_proved("euclidean", formula, domain)


@pytest.mark.usefixtures("without_eigenvalues")
@pytest.mark.parametrize("domain", ["binary", "real"])
def test_random_proofs_have_no_negative_eigenvalue(domain):
    proofs = 0
    for seed in range(1, 5):
        formula = f"sqrt({grown(Random(f'euclidean {domain} {seed}'), 'D', domain, 1)})"
        if is_proved("euclidean", formula, domain):
            proofs += 1
            assert not any(is_broken("euclidean", sd.measure(formula), u, False) for u in tables(domain))
    assert 0 < proofs < 4

"""Results from the literature, derived from the formulas alone."""

from itertools import pairwise

import pytest
import sympy

from tests.proofs.asking import check, equivalent, prove, values_on

pytestmark = pytest.mark.usefixtures("second_solver")

alpha, beta, theta = sympy.symbols("alpha beta theta")

# Gower and Legendre (1986): whether 1 - S is a metric, whether its root is, and whether S is psd.
GOWER_LEGENDRE = {
    "russell_rao": "yyy",
    "jaccard": "yyy",
    "simple_matching": "yyy",
    "sokal_sneath_2": "yyy",
    "rogers_tanimoto": "yyy",
    "dice": "nyy",
    "sokal_sneath_1": "nyn",
    "hamann": "yyy",
    "kulczynski_2": "nnn",
    "sokal_sneath_4": "nnn",
    "ochiai": "nyy",
    "sokal_sneath_5": "nyy",
    "phi": "nyy",
    "yule_q": "nnn",
}


@pytest.mark.parametrize("name", GOWER_LEGENDRE)
def test_gower_and_legendres_table(name):
    # The paper sets the diagonal to 0, which only Russell-Rao's is not.
    law = "triangle" if name == "russell_rao" else "metric"
    cells = (f"1 - {name}", law), (f"sqrt(1 - {name})", law), (name, "psd")
    statuses = [check(formula, law, defined_only=True).status for formula, law in cells]
    assert statuses == [{"y": "proved", "n": "refuted"}[cell] for cell in GOWER_LEGENDRE[name]]


def test_the_cell_that_no_short_vectors_refute():
    verdict = check("sqrt(1 - sokal_sneath_4)", "metric", defined_only=True)
    direct, first, second = values_on(verdict, "sqrt(1 - sokal_sneath_4)", "xz", "xy", "yz")
    assert direct > first + second
    assert 7 < len(verdict.witness[0]) <= 28


@pytest.mark.parametrize("family", ["a/(a + theta*(b + c))", "(a + d)/(a + d + theta*(b + c))"])
def test_the_thresholds_on_theta(family):
    assert check(f"1 - {family}", "metric").condition == (theta >= 1)
    assert check(f"sqrt(1 - {family})", "metric").condition == (theta >= sympy.Rational(1, 3))


def test_tverskys_distance_is_a_metric_for_equal_weights_from_one_up():
    assert check("1 - tversky", "metric").condition == sympy.Eq(alpha, beta) & (alpha >= 1)


@pytest.mark.parametrize(
    "group",
    [
        "jaccard sokal_sneath_2 dice dice_sbfl van_der_maarel kulczynski_1",
        "tarantula precision cbi_increase",
        "wong_2 hamann simple_matching sokal_sneath_1 rogers_tanimoto matches euclid_sbfl sokal_sneath_3",
        "wong_1 russell_rao",
        "scott_pi rogot_1",
    ],
    ids=["ER2", "ER3", "ER4", "ER5", "ER6"],
)
def test_fault_localisation_groups_rank_alike_for_one_test_suite(group):
    for first, second in pairwise(group.split()):
        assert equivalent(first, second, "y", defined_only=True).status == "proved", (first, second)


@pytest.mark.parametrize(
    ("first", "second", "fixed"),
    [
        ("op1", "op2", "y"),
        ("russell_rao", "binary_sbfl", "y"),
        ("op2", "gp13", "y"),
        ("tarantula", "precision", None),
        ("wong_2", "hamann", None),
    ],
)
def test_what_the_fault_localisation_groups_do_not_say(first, second, fixed):
    assert equivalent(first, second, fixed, defined_only=True).status == "refuted"


def test_op2_and_gp13_rank_alike_once_a_failed_test_runs_the_statement():
    assert equivalent("op2", "gp13", "y", assume="a >= 1")


WARRENS = [
    "sorgenfrei <= jaccard <= braun_blanquet <= dice <= ochiai <= kulczynski_2 <= simpson",
    "abs(cohen_kappa) <= abs(maxwell_pilliner) <= abs(phi) <= abs(fleiss)",
    "abs(phi) <= abs(yule_y) <= abs(digby) <= abs(yule_q)",
    "abs(phi) <= abs(loevinger)",
    "goodman_kruskal_2 <= scott_pi <= cohen_kappa <= simple_matching",
    "sokal_sneath_5 <= sokal_sneath_4",
    "sokal_sneath_5 <= ochiai",
    "russell_rao <= jaccard <= simple_matching",
    "rogers_tanimoto <= simple_matching <= sokal_sneath_1",
    "phi <= ochiai",
    "mcconnaughey <= kulczynski_2",
]


@pytest.mark.parametrize(
    ("low", "high"), [link for chain in WARRENS for link in pairwise(chain.split(" <= "))]
)
def test_warrens_chains(low, high):
    assert prove(f"{low} <= {high}", defined_only=True).status == "proved"
    assert prove(f"{high} <= {low}", defined_only=True).status == "refuted"

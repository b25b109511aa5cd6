"""The claims of Lesot, Rifqi and Benhadda (2009) numbered as in examples/survey.py."""

import re
import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import sympy
from sympy import Rational, oo, pi

import simdsl as sd

pytestmark = pytest.mark.usefixtures("second_solver")

PATIENT = {"timeout": 300}
alpha, beta, gamma, sigma, phi0, a, b, c, k, n, s = sympy.symbols("alpha beta gamma sigma phi0 a b c k n s")

FERMI_DIRAC = "fermi_dirac(phi0, gamma)"
JACCARD_LIKE = ["jaccard", "dice", "sorensen_4a", "anderberg_8a", "sokal_sneath_2", FERMI_DIRAC]
MATCHING_LIKE = ["sokal_sneath_1", "rogers_tanimoto", "simple_matching"]
YULES = ["yule_q_unit", "yule_y_unit"]
TYPE_1 = [*JACCARD_LIKE, "ochiai", "kulczynski_2"]
TYPE_2 = [*MATCHING_LIKE, *YULES, "russell_rao"]
CLASSES = [JACCARD_LIKE, MATCHING_LIKE, YULES, ["ochiai"], ["kulczynski_2"], ["russell_rao"]]


def status(claim, **options):
    return sd.prove(claim, **options, **PATIENT).status


def check(formula, name, **options):
    return sd.measure(formula).check(name, **options, **PATIENT)


def limit(formula, **point):
    return sd.measure(formula).limit(**point, **PATIENT)


def is_equation(condition, left, right):
    ratio = sympy.cancel((condition.lhs - condition.rhs) / (left - right))
    return isinstance(condition, sympy.Eq) and ratio.is_number and ratio != 0


def with_a_and_d_swapped(name):
    return re.sub(r"\b[ad]\b", lambda count: "da"["ad".index(count[0])], sd.catalog[name].formula)


@pytest.mark.parametrize("formula", TYPE_1 + TYPE_2)
def test_the_measures_of_the_table_are_normalised_similarities(formula):
    for name in ("symmetric", "normalized", "maximal", "monotone"):
        assert check(formula, name).status == "proved", name
    assert check(formula, "ignores_d").status == ("proved" if formula in TYPE_1 else "refuted")


@pytest.mark.parametrize("formula", ["tversky", "precision", "recall", "1 - baulieu"])
def test_the_families_and_asymmetric_measures_are_monotone_too(formula):
    assert check(formula, "monotone").status == "proved"


def test_inclusion_and_satisfiability_measures_ignore_one_count():
    assert sd.measure("precision").discrimination(**PATIENT).gradient["c"] == 0
    assert sd.measure("recall").discrimination(**PATIENT).gradient["b"] == 0


def test_1_tversky_is_symmetric_exactly_for_equal_weights():
    verdict = check("tversky", "symmetric")
    assert verdict.status == "conditional"
    assert is_equation(verdict.condition, alpha, beta)


@pytest.mark.parametrize(
    ("power", "name"),
    [(-1, "sokal_sneath_2"), (0, "jaccard"), (1, "dice"), (2, "sorensen_4a"), (3, "anderberg_8a")],
)
def test_1_tversky_holds_five_named_measures(power, name):
    assert status(f"tversky(2^-k, 2^-k) == {name} where k = {power}") == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "ochiai == sqrt(precision*recall)",
        "kulczynski_2 == (precision + recall)/2",
        "ochiai == cosine",
        "(hamann + 1)/2 == simple_matching",
        "simple_matching == 1 - sum(x != y)/n",
        "1 - baulieu(alpha, 0) == tversky(1/alpha, 1/alpha)",
    ],
)
def test_2_and_3_identities(claim):
    assert status(claim) == "proved"


def test_2_correction_precision_is_the_share_of_x_that_lies_in_y():
    assert status("precision == sum(x*y)/sum(x)", defined_only=True) == "proved"
    assert status("precision == sum(x*y)/sum(y)", defined_only=True) == "refuted"


@pytest.mark.parametrize("name", TYPE_2)
def test_4_swapping_a_and_d_changes_only_russell_rao(name):
    found = status(f"{name} == {with_a_and_d_swapped(name)}", defined_only=True)
    assert found == ("refuted" if name == "russell_rao" else "proved")


def test_4_and_baulieu_with_unequal_weights():
    verdict = sd.prove(f"baulieu == {with_a_and_d_swapped('baulieu')}", defined_only=True, **PATIENT)
    assert verdict.status == "conditional"
    assert is_equation(verdict.condition, alpha, beta)


def test_4_russell_rao_takes_one_value_for_each_a_from_0_to_n():
    verdict = sd.equivalent("a", "russell_rao", **PATIENT)
    assert (verdict.status, verdict.link) == ("proved", s / n)


@pytest.mark.parametrize("name", YULES)
def test_5_yule_is_1_when_one_set_contains_the_other(name):
    assert status(f"{name} == 1", assume=["b == 0 or c == 0", "a > 0"]) == "proved"


@pytest.mark.parametrize("name", TYPE_2)
def test_6_type_2_measures_tend_to_1_as_d_grows(name):
    far = limit(name, d=oo)
    assert (far.exists, far.value) == (True, 0 if name == "russell_rao" else 1)
    # The correction: a Yule measure needs a > 0, unless both sets are empty.
    needed = (a > 0) | (sympy.Eq(b, 0) & sympy.Eq(c, 0)) if name in YULES else True
    assert far.condition == needed


@pytest.mark.parametrize("formula", TYPE_1 + TYPE_2)
def test_7_indeterminate_forms(formula):
    values = {place.meaning: place.value for place in sd.measure(formula).singularities(**PATIENT)}
    if formula in TYPE_2 and formula not in YULES:
        assert values == {}
        assert limit(formula, a=0, b=0, c=0).value == (0 if formula == "russell_rao" else 1)
        return
    assert values["both empty"] == 1
    if formula in ("ochiai", "kulczynski_2", *YULES):
        assert values["x is empty"] == values["y is empty"] == 0
    if formula in YULES:
        assert values["x is full"] == values["y is full"] == 1
        assert values["x full, y empty"] == values["x empty, y full"] == 0


@pytest.mark.parametrize(
    ("first", "second"), [(first, other) for first, *others in CLASSES for other in others]
)
def test_8_measures_of_one_class_are_equivalent(first, second):
    assert sd.equivalent(first, second, **PATIENT).status == "proved"


@pytest.mark.parametrize(("first", "second"), list(combinations([members[0] for members in CLASSES], 2)))
def test_8_the_classes_differ(first, second):
    verdict = sd.equivalent(first, second, **PATIENT)
    assert verdict.status == "refuted"
    x, y, z, t = verdict.witness
    orders = [(m(x, y) > m(z, t)) - (m(x, y) < m(z, t)) for m in map(sd.measure, (first, second))]
    assert orders[0] != orders[1]


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [("jaccard", "dice", 2 * s / (1 + s)), ("yule_y_unit", "yule_q_unit", s**2 / (2 * s**2 - 2 * s + 1))],
)
def test_9_links(first, second, link):
    assert sympy.cancel(sd.equivalent(first, second, **PATIENT).link - link) == 0


@pytest.mark.parametrize("family", ["tversky", "baulieu"])
def test_10_two_members_are_equivalent_exactly_for_one_ratio_of_weights(family):
    alpha2, beta2 = sympy.symbols("alpha2 beta2")
    verdict = sd.equivalent(f"{family}(alpha, beta)", f"{family}(alpha2, beta2)", **PATIENT)
    assert verdict.status == "conditional"
    assert is_equation(verdict.condition, alpha * beta2, alpha2 * beta)


def test_11_the_degree_of_equivalence_is_1_only_within_a_class():
    degrees = sd.compare(["jaccard", "dice", "ochiai", "simple_matching"], **PATIENT).agreement["jaccard"]
    # Lesot and Rifqi (2010) give two decimals.
    assert degrees["dice"] == 1
    assert [round(degrees[name], 2) for name in ("ochiai", "simple_matching")] == [0.99, 0.87]


def test_12_severity():
    least = sd.measure("tversky(2^-k, 2^-k)").severity(assume="k >= -1", **PATIENT)
    assert sympy.simplify(least - 1 / (1 + 2 ** (k - 1))) == 0
    assert status("jaccard <= dice") == "proved"


def test_13_a_measure_that_ignores_scale_loses_a_variable():
    found = sd.measure("tversky(alpha, alpha)").discrimination(**PATIENT)
    angle = found.variable
    assert sympy.cancel(found.profile - 1 / (1 + alpha * sympy.tan(angle))) == 0
    assert sympy.cancel(found.derivative + alpha / (sympy.cos(angle) + alpha * sympy.sin(angle)) ** 2) == 0


def test_13_fermi_dirac_is_a_step_at_phi0_or_a_line_in_the_angle():
    found = sd.measure(FERMI_DIRAC).discrimination(**PATIENT)
    assert found.peaks == [phi0]
    slope = found.derivative.subs({phi0: pi / 4, gamma: Rational(1, 100)})
    assert (
        abs(slope.subs(found.variable, pi / 4 + Rational(1, 10)) / slope.subs(found.variable, pi / 4)) < 1e-3
    )
    line = limit("fermi_dirac(pi/4, gamma)", gamma=oo)
    assert line.exists
    assert sympy.expand(line.value - (1 - 2 * sympy.atan((b + c) / a) / pi)) == 0


def test_14_the_dot_product_is_not_maximal_and_the_cosine_is():
    x, y = check("dot", "maximal").witness
    assert sd.measure("dot")(x, y) > sd.measure("dot")(x, x)
    assert check("cosine", "maximal").status == "proved"
    assert status("dot(x, k*x)/(norm(x)*norm(k*x)) == 1", defined_only=True) == "proved"


@pytest.mark.parametrize("formula", ["dist", "dot"])
def test_15_weighting_is_scaling_by_the_roots_of_the_weights(formula):
    random = np.random.default_rng(15)
    rows, w = random.normal(size=(6, 4)), random.random(4)
    scaled = sd.measure(formula).pairwise(rows * np.sqrt(w))
    np.testing.assert_allclose(sd.measure(f"weighted({formula}, w)", w=w).pairwise(rows), scaled)
    np.testing.assert_allclose(sd.measure(f"bilinear({formula}, W)", W=np.diag(w)).pairwise(rows), scaled)


def test_15_mahalanobis_is_standardising_exactly_for_a_diagonal_covariance():
    uncorrelated = np.array([[u, v, w] for u in (0, 1, 5) for v in (-20, 30) for w in (0.1, 0.4)])
    for rows, agree in ((uncorrelated, True), (uncorrelated[1:], False)):
        whitened, standardized = (
            sd.measure(text).fit(rows) for text in ("mahalanobis", "standardized(dist)")
        )
        assert np.allclose(whitened.pdist(rows), standardized.pdist(rows)) == agree


def test_the_mahalanobis_dot_product_is_centred_in_the_text_and_not_in_the_table():
    rows = np.random.default_rng(4).normal(3, 1, size=(9, 3))
    inverse, centred = np.linalg.inv(np.cov(rows.T)), rows - rows.mean(axis=0)
    text, table = sd.measure("whitened(dot)").fit(rows), sd.measure("bilinear(dot, W)", W=inverse)
    np.testing.assert_allclose(text.pairwise(rows), centred @ inverse @ centred.T)
    np.testing.assert_allclose(table.pairwise(rows), rows @ inverse @ rows.T)


def test_16_steepest_points_with_their_corrections():
    def peak(name):
        [found] = sd.measure(name).discrimination(**PATIENT).peaks
        return found

    assert peak("fermi") == sigma
    for name, ratio in (("cauchy", (gamma - 1) / (gamma + 1)), ("gaussian", (gamma - 1) / gamma)):
        assert peak(name) == sympy.Piecewise((sigma * ratio ** (1 / gamma), gamma > 1), (0, True))


def test_17_kernels():
    assert status("gaussian_kernel(sigma) == gaussian(dist, sqrt(2)*sigma, 2)") == "proved"

    def features(v):
        root = sympy.sqrt(2)
        return sympy.Matrix([1, root * v[1], root * v[2], root * v[1] * v[2], v[1] ** 2, v[2] ** 2])

    in_the_plane = sd.measure("polynomial_kernel(1, 2)").to_sympy().subs(n, 2).doit()
    assert (
        sympy.expand(in_the_plane - features(sympy.IndexedBase("x")).dot(features(sympy.IndexedBase("y"))))
        == 0
    )


def test_18_a_transfer_function_of_a_normalised_distance_is_a_dissimilarity():
    similarity, names = "gaussian(saturate(dist, low, high), sigma, gamma)", ["low >= 0", "high > low"]
    for name in ("symmetric", "normalized"):
        assert check(f"1 - {similarity}", name, assume=names).status == "proved"
    assert check(similarity, "maximal", assume=names).status == "proved"


def test_18_holds_for_fitted_distances_and_normalisations_too():
    saturated = "1 - gaussian(saturate(mahalanobis, 1, 3), sigma, gamma)"
    for name in ("positive", "symmetric"):
        assert sd.measure(saturated).check(name, **PATIENT).status == "proved"
    assert sd.measure(saturated).kind == "distance"
    assert check("1 - gaussian(rescale(mahalanobis), sigma, gamma)", "symmetric").status == "proved"
    rows = np.random.default_rng(18).normal(size=(12, 3))
    values = sd.measure("1 - gaussian(rescale(mahalanobis), 0.5, 2)").fit(rows).pairwise(rows).ravel()
    distances = sd.measure("mahalanobis").fit(rows).pairwise(rows).ravel()
    assert not values[distances == 0].any()
    assert (np.diff(values[distances.argsort()]) >= 0).all()


def test_chebyshev_is_the_limit_of_minkowski():
    assert str(limit("minkowski", p=oo).value) == sd.catalog["chebyshev"].formula


def test_the_study_notes():
    q, d = [0, 0, 1, 1, 1], [0, 1, 1, 0, 1]
    assert [sd.measure(count)(q, d) for count in ("CP", "PA", "AP", "CA")] == [2, 1, 1, 1]
    assert [sd.measure(name)(q, d) for name in ("russell_rao", "simple_matching", "jaccard")] == [
        2 / 5,
        3 / 5,
        1 / 2,
    ]
    assert status("russell_rao == (CP + CA)/n") == "refuted"
    assert sd.measure("cosine")([7, 7], [2, 2]) == 1
    assert check("cosine", "normalized", domain="nonnegative").status == "proved"
    assert check("cosine", "normalized").status == "refuted"


def test_correction_the_mahalanobis_formula_of_the_study_notes_is_the_square():
    rows = np.random.default_rng(5).normal(size=(9, 3))
    gap = rows[0] - rows[1]
    printed = gap @ np.linalg.inv(np.cov(rows.T)) @ gap
    assert sd.measure("mahalanobis^2").fit(rows)(*rows[:2]) == pytest.approx(printed)


def test_the_example_derives_every_claim(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "survey.py"))
    printed = capsys.readouterr().out
    assert "unknown" not in printed.lower()
    assert {int(number) for number in re.findall(r"^(\d+)\. ", printed, re.MULTILINE)} == {*range(1, 19)}

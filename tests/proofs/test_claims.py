"""Comparisons, properties and ranges of binary formulas."""

import json
import pickle

import pytest
import sympy

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, prove, values_on

alpha, beta, k, t = sympy.symbols("alpha beta k t")


@pytest.mark.parametrize(
    "claim",
    [
        "jaccard <= dice <= ochiai",
        "dice == 2*jaccard/(1 + jaccard)",
        "ochiai == sqrt(precision*recall)",
        "ochiai == cosine",
        "(hamann + 1)/2 == simple_matching",
        "1 - baulieu(alpha, 0) == tversky(1/alpha, 1/alpha)",
        "jaccard < 1 or b + c == 0",
        "log(1 + a) + log(1 + b) >= log(1 + a + b)",
        "exp(jaccard) >= 1 + jaccard",
        "asin(jaccard) <= pi/2",
        "sin(a)^2 + d >= 0 and cos(b) <= 1",
        "a^(1/3) <= (a + b)^(1/3)",
        "kulczynski_1 <= inf",
        "1 < 2",
        "exp(800)*(a - b)^2 + 1 > b - a",
        # These fail between the whole numbers.
        "a^2 >= a",
        "sqrt(a) <= a",
        "2*a != 2*b + 1",
        "(a - b)^2 >= a - b",
    ],
)
def test_true_claims_are_proved(claim):
    assert prove(claim).status == "proved"


@pytest.mark.parametrize(
    ("claim", "length"),
    [
        ("dice <= jaccard", 2),
        ("jaccard < dice", 1),
        ("a*b <= 625", 51),
        ("jaccard <= 0.98 or b + c == 0", 51),
        ("a + b + c + d <= 50", 51),
        ("exp(a/20) <= 1 + a", 91),
        ("(a - 7919)^2 + (b - 104729)^2 > 0", 7919 + 104729),
        ("89*a != 144*b + 1", 144),
    ],
)
def test_false_claims_are_refuted_however_late_they_fail(claim, length):
    verdict = prove(claim)
    assert verdict.status == "refuted"
    assert values_on(verdict, claim, "xy") == [0]
    assert len(verdict.witness[0]) >= length


def test_floats_decide_nothing():
    assert prove("jaccard + 1e-30 <= jaccard").status == "refuted"
    assert prove("sqrt(a + 1e-40) > sqrt(a)").status == "proved"
    assert prove("fermi_dirac(gamma=0.001) < 1 or b + c == 0").status == "proved"


def test_a_witness_too_long_to_list_is_still_reported():
    verdict = prove("a + 0*b < 10^12")
    assert "from_counts(1000000000000, 0, 0, 0)" in str(verdict)
    with pytest.raises(sd.SimdslError, match="too long"):
        _ = verdict.witness


def test_cancelling_hides_no_point_without_a_value():
    claim = "(b - c)/(b - c) == 1"
    assert prove(claim).status == "unknown"
    assert "defined_only" in prove(claim).steps[0]
    assert prove(claim, defined_only=True)


def test_a_claim_that_fails_only_at_resolved_forms_says_so():
    verdict = prove("precision*(a + b + 1) <= 2*a")
    assert (verdict.status, verdict.only_at_resolved_forms) == ("refuted", True)
    assert "only at resolved forms" in str(verdict)
    assert not prove("dice <= jaccard").only_at_resolved_forms


@pytest.mark.parametrize(
    ("claim", "assume", "condition"),
    [
        ("tversky <= jaccard", None, (alpha >= 1) & (beta >= 1)),
        ("tversky == dice", None, sympy.Eq(alpha, sympy.S.Half) & sympy.Eq(beta, sympy.S.Half)),
        ("k*a*b <= a^2 + b^2", None, k <= 2),
        ("t*a*b <= a^2 + b^2", "t > -5", t <= 2),
        ("t*t*a >= a", "t > -5", (t <= -1) | (t >= 1)),
        ("jaccard^k <= jaccard", None, k >= 1),
        ("a*(2*t + 3) <= 0", "t > -5", t <= -sympy.Rational(3, 2)),
        ("a*(t + t') >= 0", "t < 0", t + sympy.Symbol("t'") >= 0),
        ("3^k*a <= 9*a", "k < 5", k <= 2),
        ("k*jaccard + (1 - k)*dice <= tversky(k, t)", "k <= 1", k * t + 1 >= 2 * t),
        ("b <= t*b + 1", None, t >= 1),  # No table alone shows this one.
    ],
)
def test_conditions_on_parameters(claim, assume, condition):
    verdict = prove(claim, assume=assume)
    assert (verdict.status, verdict.condition) == ("conditional", condition)
    assert values_on(verdict, claim, "xy") == [0]


def test_proved_and_refuted_hold_for_all_parameters():
    assert prove("tversky <= 1").status == "proved"
    assert prove("tversky < 1").status == "refuted"
    assert prove("tversky <= jaccard", assume="alpha >= 1 and beta >= 2").status == "proved"
    assert prove("tversky <= jaccard", assume=["alpha < 1"]).status == "refuted"


def test_parameters_are_positive_unless_assumed_otherwise():
    assert prove("t*a >= 0")
    assert prove("t*a >= 0", assume="t < 3")
    assert not prove("t*a >= 0", assume="t < 0")
    assert prove("t + a > 0", assume="t >= 0").condition == sympy.Gt(t, 0)
    assert prove("weight*a >= 0", assume="weight > 1")


def test_an_assumption_may_be_indeterminate_for_some_parameters():
    assert prove("t*a >= a", assume="1/(t - 1) > 0")
    assert prove("t*a >= a", assume="log(t) > 0 and t > -1")


def test_assumptions_on_counts():
    assert prove("precision == recall", assume="b == c")
    assert not check("precision", "symmetric", assume="b > c")
    assert check("0*sqrt(b - c)", "symmetric", assume="b > c").status == "unknown"


def test_assumptions_on_counts_also_narrow_the_diagonal():
    distance = "1 - defined(jaccard, 0)"
    assert "= (0, 0, 1, 0) for (x, y)" in str(check(distance, "metric"))
    assert check(distance, "metric", assume="a + b > 0 and a + c > 0")


def test_a_value_for_undefined_forms_goes_to_the_sides_of_a_claim():
    assert prove(sd.measure("jaccard >= 0", undefined=0))
    verdict = prove(sd.measure("jaccard <= 1", undefined=2))
    assert verdict.witness == ((0,), (0,)) and "sd.measure('jaccard', undefined=2)" in str(verdict)


@pytest.mark.parametrize(
    ("formula", "holding"),
    [
        ("jaccard", "symmetric positive normalized maximal monotone ignores_d"),
        ("fermi_dirac(p, g)", "symmetric positive normalized maximal monotone ignores_d"),
        ("precision", "positive normalized maximal monotone ignores_d"),
        ("phi", "symmetric maximal monotone"),
        ("consonni_todeschini_4", "symmetric positive normalized maximal monotone ignores_d"),
        ("1 - braun_blanquet", "symmetric positive normalized ignores_d triangle metric"),
        ("1 - russell_rao", "symmetric positive normalized triangle"),
        ("log(1 + b + c)", "symmetric positive ignores_d triangle metric"),
        ("b", "positive ignores_d triangle"),
    ],
)
def test_properties(formula, holding):
    names = ("symmetric", "positive", "normalized", "maximal", "monotone", "ignores_d", "triangle", "metric")
    expected = {name: "proved" if name in holding.split() else "refuted" for name in names}
    assert {name: check(formula, name).status for name in names} == expected


def test_witnesses_of_properties_have_the_promised_shape():
    assert len(set(values_on(check("precision", "symmetric"), "precision", "xy", "yx"))) == 2
    own, other = values_on(check("forbes_1*c", "maximal"), "forbes_1*c", "xx", "xy")
    assert own < other
    direct, first, second = values_on(check("1 - dice", "triangle"), "1 - dice", "xz", "xy", "yz")
    assert direct > first + second
    late = check("a*(120 - a)", "monotone")
    x, y, z, t = late.witness
    assert (z, t) == ((*x, 1), (*y, 1)) and sum(x) == 60


@pytest.mark.parametrize(
    ("formula", "ends", "text"),
    [
        ("jaccard", (0, 1), "[0, 1]"),
        ("phi", (-1, 1), "[-1, 1]"),
        ("matches", (0, sympy.oo), "[0, inf)"),
        ("kulczynski_1", (0, sympy.oo), "[0, inf]"),
        ("a/(a + 1)", (0, 1), "[0, 1)"),
        ("dispersion", (-sympy.S.One / 4, sympy.S.One / 4), "[-1/4, 1/4]"),
        ("k*dice", (0, k), "[0, k]"),
        ("acos(jaccard)", (0, sympy.pi / 2), "[0, pi/2]"),
        ("acos(jaccard/2)", (sympy.pi / 3, sympy.pi / 2), "[pi/3, pi/2]"),
        ("sin(pi*dice/4)", (0, sympy.sqrt(2) / 2), "[0, sqrt(2)/2]"),
        ("tan(pi*dice/3)", (0, sympy.sqrt(3)), "[0, sqrt(3)]"),
        # Only large tables reach these ends.
        ("min(a/1000, 1)", (0, 1), "[0, 1]"),
        ("max(1 - b/5000, 0)", (0, 1), "[0, 1]"),
    ],
)
def test_ranges(formula, ends, text):
    found = sd.measure(formula).range(timeout=PATIENCE)
    assert (tuple(found), str(found)) == (ends, text)


def test_an_end_that_sympy_spells_anew_shows_that_as_a_hole():
    found = sd.measure("cos(pi*dice/5)").range(timeout=PATIENCE)
    assert str(found) == "[1/4 + sqrt(5)/4, 1]"
    assert [hole.kind for hole in found.holes] == ["constant"]


@pytest.mark.parametrize(
    ("claim", "assume", "near_miss"),
    [
        ("acos(jaccard) <= pi/3", "a >= b + c", "acos(jaccard) < pi/3"),
        ("atan(sqrt(3)*jaccard) <= pi/3", None, "atan(1.7321*jaccard) <= pi/3"),
        ("cos(2*pi*dice/3) >= -1/2", None, "cos(2*pi*dice/3) > -1/2"),
        ("sin(a)^2 + cos(a)^2 <= 1", None, "sin(a)^2 + cos(b)^2 <= 1"),
        ("acos(cosine) <= 3/2", "cosine >= 1/2", "acos(cosine) <= 1"),
    ],
)
def test_claims_about_angles(claim, assume, near_miss):
    assert prove(claim, assume=assume).status == "proved"
    assert prove(near_miss, assume=assume).status != "proved"


def test_a_range_that_is_not_the_best_says_so():
    found = sd.measure("sin(a)").range(timeout=PATIENCE)
    assert (tuple(found), found.tight, str(found)) == ((-1, 1), (False, False), "within [-1, 1]")


def test_the_ends_of_a_range_hold_for_all_parameters():
    # The least value is not real for k < 1, and no table has a = 0 under the assumption for k > 5.
    assert sd.measure("sqrt(k - 1) + a").range(timeout=PATIENCE).low.subs(k, sympy.S.Half).is_extended_real
    found = sd.measure("k*a").range(assume="a >= k - 5", timeout=PATIENCE)
    assert (found.low, found.tight[0]) == (0, False)


def test_tables_without_a_value_make_no_end_tight():
    # It has none beyond a = 10^6, so it stays well above its limit of 0.
    found = sd.measure("1/(1 + a) + sqrt((10^6 - a)/(1 + a)^3)").range(timeout=PATIENCE)
    assert found.low > 0 or not found.tight[0]


def test_only_a_plain_verdict_is_true_or_false():
    assert prove("jaccard <= dice") and not prove("dice <= jaccard")
    with pytest.raises(sd.SimdslError, match="exactly when alpha == beta"):
        bool(check("tversky", "symmetric"))
    with pytest.raises(sd.SimdslError, match="unknown"):
        bool(prove("sqrt(b - c) >= 0"))


def test_a_proof_shows_the_algebra():
    assert "= a*(b + c)/((2*a + b + c)*(a + b + c))" in str(prove("jaccard <= dice"))


@pytest.mark.parametrize("claim", ["dice <= jaccard", "tversky(λ, α') <= jaccard", "a*b/625 <= n/n"])
def test_a_printed_witness_can_be_pasted(claim):
    *setup, call = (line.strip() for line in str(prove(claim)).split("Witness:\n")[1].splitlines())
    names = {"sd": sd}
    exec("\n".join(setup), names)
    left, right = eval(call, names)
    assert left > right


def test_verdicts_travel():
    verdict = prove("tversky < 2*jaccard")
    assert str(pickle.loads(pickle.dumps(verdict))) == str(verdict)
    assert json.loads(json.dumps(verdict.to_dict()))["witness"]["parameters"].keys() == {"alpha", "beta"}
    assert "tversky &lt; 2*jaccard" in verdict._repr_html_()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: prove("jaccard"), "not a comparison"),
        (lambda: prove("jacard <= dice"), "Did you mean 'jaccard'"),
        (lambda: prove(3), "as text"),
        (lambda: prove("a >= 0", domain="real"), "reads counts"),
        (lambda: prove("a >= 0", domain="binry"), "Did you mean 'binary'"),
        (lambda: prove("tversky <= 1", assume="alpah > 1"), "Did you mean 'alpha'"),
        (lambda: prove("tversky <= 1", assume="alpha"), "is a condition"),
        (lambda: prove("tversky <= 0", assume="alpha > 2 and alpha < 1"), "Nothing meets"),
        (lambda: prove("jaccard <= 0", assume="a > n"), "Nothing meets"),
        (lambda: sd.prove("a >= 0", timeout=0), "positive number of seconds"),
        (lambda: check("jaccard", "normalised"), "Did you mean 'normalized'"),
        (lambda: sd.equivalent("jaccard", "dice", fixed="z"), "fixed must be"),
    ],
)
def test_bad_questions_name_their_fault(ask, message):
    with pytest.raises(sd.SimdslError, match=message):
        ask()

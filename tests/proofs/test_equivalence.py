"""Order equivalence of binary formulas, with its links and conditions."""

import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.analysis.atlas import shipped
from tests.proofs.asking import equivalent, values_on

s, n, size, p, q, r, u = sympy.symbols("s n size p q r u")


@pytest.mark.parametrize(
    ("first", "second", "fixed", "link"),
    [
        ("jaccard", "dice", None, 2 * s / (1 + s)),
        ("dice", "jaccard", None, s / (2 - s)),
        ("yule_y_unit", "yule_q_unit", None, s**2 / (2 * s**2 - 2 * s + 1)),
        ("ochiai", "sorgenfrei", None, s**2),
        ("cramer_v", "phi_squared", None, s**2),
        ("jaccard", "a/(b + c)", None, s / (1 - s)),
        ("phi", "exp(phi)", None, sympy.exp(s)),
        ("matches", "simple_matching", None, s / n),
        ("a", "precision*(a + b)/n", None, s / n),
        ("a", "a/(a + b + 1)", "x", s / (size + 1)),
        ("a", "a - c", "y", 2 * s - size),
    ],
)
def test_links(first, second, fixed, link):
    verdict = equivalent(first, second, fixed)
    assert verdict.status == "proved"
    assert sympy.simplify(verdict.link - link) == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("jaccard", "fermi_dirac(p, g)"),
        ("fermi_dirac(p, g)", "dice"),
        ("digby", "pearson_heron_2"),
        ("consonni_todeschini_1", "austin_colwell"),
        ("mean_square_contingency", "phi"),
    ],
)
def test_links_through_functions_convert_scores(first, second):
    verdict = equivalent(first, second, defined_only=True)
    assert verdict.status == "proved"
    given = {"p": 0.7, "g": 0.4}
    for counts in ({"a": 3, "b": 1, "c": 4, "d": 9}, {"a": 1, "b": 8, "c": 2, "d": 1}):
        measures = (sd.measure(f, **given) if "(" in f else sd.measure(f) for f in (first, second))
        one, other = (measure.from_counts(**counts) for measure in measures)
        assert float(verdict.link.subs({"s": one, "n": sum(counts.values()), **given})) == pytest.approx(
            other
        )


@pytest.mark.parametrize("extra", ["n/1e18", "1e-15*atan(a + b + c + d)", "1e-20*abs(n - 5)"])
def test_a_link_that_is_right_only_in_floats_is_not_given(extra):
    verdict = equivalent("2*a", f"a + {extra}")
    assert verdict.status == "proved"
    assert verdict.link is None or n in verdict.link.free_symbols


@pytest.mark.parametrize(
    ("first", "second", "fixed"),
    [
        ("jaccard", "ochiai", None),
        ("yule_q", "phi", "x"),
        ("a", "a - c", "x"),
        ("jaccard", "min(jaccard, 0.99)", None),
        ("tversky(1, 1)", "tversky(1, 1.0001)", "y"),
        ("a", "a*(400 - a)", None),
        ("tversky(p, q)", "ochiai", None),
    ],
)
def test_witnesses_are_ranked_differently(first, second, fixed):
    verdict = equivalent(first, second, fixed)
    assert (verdict.status, verdict.reversed, verdict.link) == ("refuted", False, None)
    x, y, z, t = verdict.witness
    assert len(x) == len(y) == len(z) == len(t)
    assert {None: True, "x": x == z, "y": y == t}[fixed]
    orders = [np.sign(np.subtract(*values_on(verdict, formula, "xy", "zt"))) for formula in (first, second)]
    assert orders[0] != orders[1]


@pytest.mark.parametrize("assume", [["n == 166"], ["n == 1024", "a + b == 20"]])
def test_witnesses_have_the_length_that_is_assumed(assume):
    verdict = equivalent("jaccard", "ochiai", assume=assume)
    assert {len(vector) for vector in verdict.witness} == {int(assume[0][5:])}
    orders = [np.sign(np.subtract(*values_on(verdict, u, "xy", "zt"))) for u in ("jaccard", "ochiai")]
    assert orders[0] != orders[1]


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("1 + dist^6", "dist", {}),
        ("swap(sum(y > mean(y)))", "swap(sum(y > mean(y)))/n", {"fixed": "x", "domain": "binary"}),
    ],
)
def test_flat_functions_and_swapped_sums_keep_an_order(first, second, options):
    assert equivalent(first, second, **options).status == "proved"


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [("dice", "lance_williams", 1 - s), ("simple_matching", "euclidean", sympy.sqrt(n * (1 - s)))],
)
def test_opposite_orders_are_refuted_and_recognised(first, second, link):
    verdict = equivalent(first, second)
    assert (verdict.status, verdict.reversed) == ("refuted", True)
    assert verdict.link.subs({s: sympy.S.One / 4, n: 12}) == link.subs({s: sympy.S.One / 4, n: 12})


def test_an_order_that_is_opposite_only_at_first_is_not_reversed():
    assert not equivalent("a", "a*(a - 400)").reversed


@pytest.mark.parametrize(
    ("family", "condition"),
    [
        ("tversky({}, {})", sympy.Eq(p * u, q * r)),
        ("baulieu({}, {})", sympy.Eq(p * u, q * r)),
        ("sqrt(a)/sqrt(a + {}*b + {}*c)", sympy.Eq(p * u, q * r)),
        ("exp(-{}*b - {}*c)", sympy.Eq(p * u, q * r)),
        ("{}*precision + {}*recall", sympy.Eq(p * u, q * r)),
        ("a - {}*b - {}*c", sympy.Eq(p, r) & sympy.Eq(q, u)),
        ("a/(a + {}*b + {}*c + 1)", sympy.Eq(p, r) & sympy.Eq(q, u)),
    ],
)
def test_the_condition_of_a_family_is_derived_in_both_directions(family, condition):
    verdict = equivalent(family.format("p", "q"), family.format("r", "u"))
    assert (verdict.status, verdict.condition) == ("conditional", condition)


def test_a_condition_that_fixes_a_parameter_keeps_its_link():
    verdict = equivalent("tversky(p, 1 - p)", "tversky(2, 3)")
    assert str(verdict.condition) == "Eq(p, 2/5)"
    assert sympy.simplify(verdict.link.subs("p", sympy.Rational(2, 5)) - s / (5 - 4 * s)) == 0


def test_more_conditions():
    assert equivalent("tversky(p, q)", "dice").condition == sympy.Eq(p, q)
    assert equivalent("tversky(p, q)", "tversky(r, u)", "x").condition == sympy.Eq(p * u, q * r)
    assert equivalent("dstar(p)", "jaccard").condition == sympy.Eq(p, 1)
    assert equivalent("(p - 2)*dice", "jaccard").condition == (p > 2)
    assert equivalent("tversky(p, q)", "tversky(r, u)", assume="p*u == q*r")


def test_gradients_alone_prove_nothing_about_whole_counts():
    # Every weight below 1 only breaks ties, though the gradients differ.
    assert equivalent("a + p*b/(n + 1)", "a + q*b/(n + 1)", assume="p < 1 and q < 1")


def test_orders_that_differ_only_at_resolved_forms():
    verdict = equivalent("precision", "defined(precision, 1/2)")
    assert (verdict.status, verdict.only_at_resolved_forms) == ("refuted", True)


def test_links_with_cases_or_functions_as_written():
    assert sd.measure("jaccard + (n == 1)*jaccard").identify(timeout=300)["jaccard"].link is not None
    link = equivalent("dice", "fermi_dirac").link
    assert float(link.subs("s", 0.6)) == pytest.approx(sd.measure("fermi_dirac").from_counts(3, 2, 2))


def test_a_link_is_undone_where_only_its_inverse_cancels():
    assert str(shipped(300).like(sd.measure("log(1 + jaccard)"))["jaccard"].link) == "exp(s) - 1"
    assert str(equivalent("austin_colwell", "simple_matching").link) == "sin(pi*s/2)**2"


@pytest.mark.parametrize("other", ["yule_y", "digby"])
def test_a_link_with_a_pole_at_the_end_of_the_range_spares_the_second_table(other):
    rules = {step["rule"] for step in equivalent("yule_q", other).certificate["steps"]}
    assert "common_core" in rules
    assert "two_tables" not in rules

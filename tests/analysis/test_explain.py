import json
import pickle
import time
from functools import cache

import pytest
import sympy
from typer.testing import CliRunner

import simdsl as sd
from simdsl.analysis.saturation import saturation
from simdsl.cli.app import build

PATIENT = {"timeout": 300}
s = sympy.Symbol("s")


@cache
def explain(formula):
    return sd.measure(formula).explain(**PATIENT)


def identify(formula, **options):
    return sd.measure(formula).identify(**options, **PATIENT)


def test_a_disguised_formula_is_placed_in_its_class():
    found = explain("vegan(2*J/(A + B))").identification
    assert {"dice", "tversky(0.5, 0.5)"} <= set(found.equal)
    assert {"jaccard", "sokal_sneath_2", "fermi_dirac", "kulczynski_1"} <= set(found.equivalent)
    assert {"jaccard_distance", "lance_williams"} <= set(found.reversed)
    assert "ochiai" not in found
    assert not found.undecided


def test_each_link_converts_values():
    """Most of these are composed, through a plainer entry."""
    measure = sd.measure("jaccard^2/(jaccard^2 + (1 - jaccard)^2)")
    found = measure.identify(**PATIENT)
    assert len(found) > 10
    for name, match in found.items():
        converted = float(match.link.subs(s, measure.from_counts(3, 1, 4)))
        assert converted == pytest.approx(sd.measure(name).from_counts(3, 1, 4))


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("a/(a + 0.3b + 0.7c)", "tversky(0.3, 0.7)"),
        ("a/(a + u*b + v*c)", "tversky(u, v)"),
        ("precision", "tversky(1, 0)"),
        ("exp(-dist^2/8)", "gaussian_kernel(2)"),
    ],
)
def test_members_of_families_are_found(formula, name):
    assert name in identify(formula).equal


def test_a_family_is_placed_through_an_entry_without_its_parameters():
    found = sd.measure("jaccard^t/(1 + t + jaccard^t)").identify(assume="t <= 3", **PATIENT)
    assert "lance_williams" in found.reversed


def test_a_match_says_where_it_holds():
    found = identify("sum(abs(x - y))/sum(x + y)")
    assert (found["bray_curtis"].domain, found["lance_williams"].domain) == ("nonnegative", "binary")
    assert sd.measure("precision", undefined=0.5).identify(**PATIENT)["precision"].defined_only


def test_agreement_on_small_tables_is_no_match():
    assert "precision" not in identify("precision if a < 1000 else recall")


def test_a_library_of_ones_own_is_searched(tmp_path):
    (tmp_path / "own.toml").write_text('[mine]\nformula = "a/(a + b^2 + c)"\n')
    found = sd.measure("a/(b^2 + c)", library=tmp_path / "own.toml").identify(**PATIENT)
    assert list(found) == ["mine"]


@pytest.mark.parametrize(
    ("formula", "sentences"),
    [
        (
            "vegan(2*J/(A + B))",
            [
                "it equals dice",
                "ranks like jaccard",
                "0.8 here is 2/3 in jaccard",
                "Shared absences do not count",
                "1 - S is not a metric, but sqrt(1 - S) is",
                "It is a valid kernel",
                "Two empty rows score 1",
            ],
        ),
        ("sqrt(a - 2)", ["no value for some pairs, such as x=["]),
        ("fossum", ["no value where a = b = 0"]),
        ("sum(x)", ["never reads y"]),
        ("0*a", ["It is 0 wherever it has a value"]),
        ("requires(sum(x*log(x/y)), 'nonnegative')", ["need not be its own best match"]),
        ("tanh(dot)", ["ranks like dot", "the same in exact arithmetic", "To rank them, use dot."]),
        ("tversky", ["symmetric exactly when alpha == beta"]),
        (
            "a*d/(a*d + b*c + a)",
            ["No catalogue entry was found", "Shared absences count", "tends to 1 (if a > 0"],
        ),
        ("a/(b - c)", ["not symmetric", "no value where b == c", "infinite where b = c = 0"]),
        ("exp(-dist^2/8)", ["opposite order to euclidean", "where dist is 2", "To rank them, use euclidean"]),
        ("cauchy", ["sigma*((gamma - 1)/(gamma + 1))^(1/gamma) if gamma > 1"]),
    ],
)
def test_an_explanation_leads_with_what_follows(formula, sentences):
    explanation = explain(formula)
    said = " ".join(explanation.conclusions + explanation.warnings)
    assert [sentence for sentence in sentences if sentence not in said] == []
    assert explanation.sections()[0].title == "What follows"
    assert not explanation.unfinished


def test_saturation_is_reported_where_floats_tie_and_exact_values_do_not():
    steep = sd.measure("fermi_dirac", gamma=0.01)
    assert saturation(steep.tree) == [("a/(a + b + c)", "above", 0.7, 1.0)]
    assert steep.from_counts(71, 29, 0) == 1 > steep.from_counts(68, 32, 0)
    assert saturation(sd.measure("tanh(dot)").tree) == [("dot", "above", 20, 1.0)]
    for formula in ("jaccard", "fermi_dirac", "min(2*jaccard, 1)", "saturate(dist, 0, 4)", "1/(1 + dist)"):
        assert saturation(sd.measure(formula).tree) == []


def test_what_is_said_of_a_view_holds_through_it():
    explanation = explain("whitened(chebyshev)")
    assert explanation.conclusions[0] == "It is chebyshev, applied through whitened(...)."
    assert explanation.status("metric") == "proved"
    # Presence makes [1] and [2] equal, and rescaling makes the nearest rows so.
    assert explain("presence(mismatches)").status("metric") == "refuted"
    assert explain("rescale(chebyshev)").status("metric") != "proved"
    assert explain("presence(jaccard) + whitened(dot)").status("psd") == "proved"


def test_opposite_orders_give_the_same_neighbours_only_between_kinds():
    wrong_way = sd.measure("a*d/(b*c)", kind="distance").explain(**PATIENT)
    assert "nearest neighbours are the same" not in " ".join(wrong_way.conclusions)
    assert "farthest pairs first" in " ".join(wrong_way.conclusions)


def test_a_numeric_twin_of_a_binary_formula_is_one_on_bits_only():
    assert explain("vegan(2*J/(A + B))").identification["dice"].caveat == ""
    assert identify("jaccard_distance")["soergel"].caveat == "on 0/1 data"


def test_a_formula_that_can_raise_is_judged_where_it_is_defined():
    explanation = explain("fossum")
    assert explanation.status("symmetric") == "proved"
    assert "symmetric" in explanation.where_defined
    assert "metric" not in " ".join(explanation.conclusions)
    assert not explain("a/0").where_defined


def test_no_member_is_fitted_to_a_trial_value():
    assert not identify("exp(-manhattan/t)").undecided


def test_every_format_holds_the_findings():
    explanation = explain("a/(b - c)")
    record = json.loads(json.dumps(explanation.to_dict()))
    assert record["conclusions"] == explanation.conclusions
    assert record["properties"]["symmetric"]["witness"]
    assert max(map(len, explanation.to_text(width=72, steps=True).splitlines())) <= 72
    assert explanation.properties["symmetric"].headline in explanation.to_text(steps=True)
    assert "S(x, x) &gt;= S(x, y)" in explanation._repr_html_()
    assert str(pickle.loads(pickle.dumps(explanation))) == str(explanation)
    latex = explain("vegan(2*J/(A + B))").to_latex()
    assert r"\frac{2 a}{2 a + b + c}" in latex
    assert r"sokal\_sneath\_2" in latex
    assert latex.count("{") == latex.count("}")


def test_a_pasted_formula_gives_latex_without_characters_that_pdflatex_lacks():
    latex = explain("(a²·𝛼′ − b)\u200b ÷ √(n⁻¹ × 2) ≥ 0").to_latex(steps=True)
    assert latex.isascii()
    assert r"(a$^2$$\cdot$$\alpha$$'$ $-$ b)" in latex


HARD = " + ".join(
    f"atan(sqrt(a^{k} + b*d)/(c^{k} + log(1 + a*d + {k}*b)))/(a + {k}*b*c)" for k in range(1, 30)
)


@pytest.mark.parametrize("analysis", ["explain", "singularities"])
def test_a_timeout_is_kept_and_the_next_call_works(analysis):
    measure, started = sd.measure(HARD), time.monotonic()
    if analysis == "explain":
        assert measure.explain(timeout=0.5).unfinished
    else:
        with pytest.raises(sd.SimdslError, match="timeout"):
            measure.singularities(timeout=0.5)
    assert time.monotonic() - started < 10
    assert sd.measure("a/(a + b)").limit(a=0, **PATIENT).value == 0


@pytest.mark.parametrize(
    ("words", "status", "printed"),
    [
        (["cauchy", "-p", "gamma=1"], 0, "steepest at  0"),
        (["cauchy", "--assume", "gamma < 1", "--json"], 0, '"peaks": [\n      "0"'),
        (["cauchy", "--latex"], 0, r"\subsection*{cauchy}"),
        (["jacard"], 2, "Did you mean 'jaccard'"),
        (["jaccard", "--domain", "real"], 2, "only 0/1 vectors"),
        (["jaccard", "--assume", "a < 0"], 2, "assum"),
        (["jaccard", "--json", "--latex"], 2, "either"),
    ],
)
def test_the_command(words, status, printed):
    result = CliRunner().invoke(build(), ["explain", *words, "--timeout", "300"])
    assert (result.exit_code, printed in result.output) == (status, True)


def test_a_threshold_converts_to_the_best_known_match_however_long_the_link():
    # 0.8 is at the angle pi/4 - log(4)/100, where Jaccard is 1/(1 + tan(angle)).
    assert "0.8 here is about 0.507 in jaccard." in explain("fermi_dirac(pi/4, 0.01)").conclusions[0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("sum(x*log(x/y))", "kullback_leibler"),
        ("sum(sqrt(x*y))", "fidelity"),
        ("1 - sum(min(x, y))", "non_intersection"),
    ],
)
def test_a_textbook_form_is_known_as_its_entry_on_proportions(text, name):
    match = sd.measure(text).identify(timeout=120)[name]
    assert (match.relation, match.caveat.split(",")[0]) == ("equal", "on proportions")

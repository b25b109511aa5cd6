from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import sympy
from bs4 import BeautifulSoup
from matplotlib.image import imread

import simdsl as sd
from simdsl.analysis.rank_classes.identity import Match
from simdsl.present.render.mathml import format_mathml, format_mathml_equation
from simdsl.present.results.of_explain import Explanation, Identification
from simdsl.proofs.common.setting import Setting
from tests.present.marked_up import NAME, NOTE, TAGS

REAL = Setting("real")


def read(text):
    return BeautifulSoup(text, "html.parser")


def picture_texts(page):
    pictures = (ElementTree.fromstring(b64decode(item["src"].split(",")[1])) for item in page("img"))
    return [{text.text for text in item.findall(".//{*}text")} for item in pictures]


def outline(element):
    """MathML in brief: frac[a, b], with rows run together."""
    parts = [outline(item) for item in element]
    if element.tag in ("mfrac", "msup", "msub", "msqrt", "mtable"):
        return f"{element.tag[1:]}[{', '.join(parts)}]"
    return (element.text or "").replace("\N{EN SPACE}", " ") + "".join(parts)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a/(a + alpha*b + β*c)", "frac[a, a+αb+βc]"),
        ("(ad - bc)/sqrt((a+b)(a+c))", "frac[ad−bc, sqrt[(a+b)(a+c)]]"),
        ("(a + b)*2/c/d*3", "frac[frac[(a+b)⋅2, c], d]⋅3"),
        ("a - (b - c)", "a−(b−c)"),
        ("2*3*a", "2⋅3a"),
        ("(a/b)^(1/p) + a²", "sup[(frac[a, b]), frac[1, p]]+sup[a, 2]"),
        ("sum(abs(x - y))^2 / sum(x + y)", "frac[sup[(∑|x−y|), 2], ∑(x+y)]"),
        ("0 if a == 0 or not b else phi0", "{table[0 if a=0 or  not b, sub[φ, 0] otherwise ]"),
        ("jaccard*t where t = inf", "jaccard⋅t where t=∞"),
        ('on(dice, "</mtext><b>&")', 'on(dice,"</mtext><b>&")'),
        (
            sympy.Piecewise((sympy.pi / 2, sympy.Symbol("g") >= 1), (0, True)),
            "{table[frac[π, 2] if g≥1, 0 otherwise ]",
        ),
        (sympy.Symbol("<b>"), "<b>"),
    ],
)
def test_formulas_are_typeset_as_written(formula, expected):
    assert outline(ElementTree.fromstring(format_mathml(formula))) == expected


def test_the_equation_shows_what_the_latex_does():
    m = sd.measure('on(sum(abs(x - y))/norm(x), "a_b")', undefined=0)
    root = ElementTree.fromstring(format_mathml_equation(m.text, m.latex()))
    assert outline(root) == 'defined(on(frac[∑i=1n|sub[x, i]−sub[y, i]|, ‖x‖],"a_b"),0)'
    assert root.find(".//munderover") is not None


def test_every_catalogue_formula_is_typeset_with_whole_fractions_and_powers():
    for name, entry in sd.catalog.items():
        root = ElementTree.fromstring(format_mathml(entry.formula))
        assert root.tag == "math", name
        assert all(len(item) == 2 for item in root.iter() if item.tag in ("mfrac", "msup", "msub")), name


def test_an_explanation_leads_with_what_follows_and_gives_every_argument(explanation, tmp_path):
    text = explanation.to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == text
    page = read(text)
    assert [item.text for item in page.section("li")] == explanation.conclusions
    steps = {item.text for item in page.select("details li")}
    assert all(steps >= set(verdict.steps) for verdict in explanation.properties.values())
    assert len(page("img")) == 3
    assert NOTE.replace("`", "") in page.text and not page.select(TAGS)


def test_a_witness_can_be_pasted_from_the_page(explanation):
    (refutation,) = (
        item for item in read(explanation.to_html())("details") if "symmetric" in item.summary.text
    )
    assert refutation.select_one(".badge").text == "refuted"
    vectors = {}
    exec("\n".join(refutation.pre.text.splitlines()[:2]), vectors)
    measure = sd.measure(explanation.formula)
    assert measure(vectors["x"], vectors["y"]) != measure(vectors["y"], vectors["x"])


def test_a_comparison_keeps_users_text_as_text(comparison):
    page = read(comparison.to_html())
    assert [item.text for item in page.section("li")] == comparison.conclusions
    assert not page.select(TAGS)
    assert comparison.disagreements[0].query in [item.text for item in page("td")]
    assert '"<s>one</s>"' in [item.text for item in page("mtext")]
    assert NAME in picture_texts(page)[0]
    assert comparison.classes[0][NAME].verdict.steps[0] in page.text


def unproved(formula, setting=REAL, kind=None):
    return Explanation(formula, formula, kind, setting)


def test_every_medium_words_an_opposite_order_as_proved_and_gives_its_caveat():
    proof = sd.Verdict("refuted", ("Why.",), reversed=True, claim="it ranks like hamming")
    entry, tree = sd.catalog["hamming"], sd.measure("hamming").tree
    match = Match("hamming", entry, tree, "reversed", "binary", False, frozenset(), proof, defined_only=True)
    found = replace(unproved("-b - c"), identification=Identification((match,)))
    claim = "it ranks in the opposite order to hamming (where both are defined)"
    assert f"Proved: {claim}" in found.to_text(steps=True)
    assert read(found._repr_html_()).summary.text == f"proved {claim}"


def test_free_parameters_get_examples_that_meet_the_assumptions():
    setting = Setting("real", positive=("p",), conditions=(sd.measure("max(p, 0) > 1").tree,))
    found = unproved("sum(abs(x - y)^p)^(1/p)", setting, "distance")
    page = read(found.to_html())
    assert {text for text in picture_texts(page)[0] if text.startswith("p =")} == {"p = 2", "p = 3", "p = 10"}
    assert all("examples" in item.text for item in page("figcaption"))


def test_a_family_on_proportions_gets_examples_too():
    setting = Setting("nonnegative", positive=("p",), narrower=frozenset({"proportions"}))
    assert read(unproved("sum(abs(x - y)^p)^(1/p)", setting, "distance").to_html()).img


def test_a_view_is_drawn_by_the_formula_inside_it(ax):
    found = replace(unproved("standardized(exp(-dist))"), inside=unproved("exp(-dist)"))
    assert found.plot(ax=ax).get_xlabel() == "dist"
    assert "inside the view" in read(found.to_html()).figcaption.text


def test_without_a_picture_there_is_still_a_report():
    found = unproved("standardized(dist) + whitened(dist)")
    assert read(found.to_html()).math and not read(found.to_html()).img
    with pytest.raises(sd.SimdslError, match="No picture applies"):
        found.plot()


def test_explain_writes_a_report_or_pictures(simdsl, tmp_path):
    for name in ("report.html", "pictures.png"):
        assert simdsl("explain", "fermi(z, 1, 0.1)", "--timeout", 60, "-o", tmp_path / name).exit_code == 0
    assert read((tmp_path / "report.html").read_text(encoding="utf-8")).h1.text == "fermi(z, 1, 0.1)"
    assert imread(tmp_path / "pictures.png").std() > 0.05


def test_compare_writes_its_agreement(simdsl, tmp_path):
    assert simdsl("compare", "jaccard", "simple_matching", "-o", tmp_path / "both.svg").exit_code == 0
    assert "Degree of equivalence" in (tmp_path / "both.svg").read_text(encoding="utf-8")


def test_explain_refuses_an_unknown_extension_first(simdsl, tmp_path):
    result = simdsl("explain", "a +", "-o", tmp_path / "report.docx")
    assert result.exit_code == 2 and "must end in .html" in result.stderr

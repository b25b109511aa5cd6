"""The atlas is current, agrees with the prover and with brute force, and answers only for what it holds."""

import json
import random
import re
import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sympy
from typer.testing import CliRunner

import simdsl as sd
from simdsl.analysis import atlas as module
from simdsl.analysis.atlas import COLUMNS, derive, entries, row_key, shipped
from simdsl.analysis.rank_classes.known_classes import KnownClasses
from simdsl.cli.app import build

REMEDY = "Run python docs/make_atlas.py."
DOCS = Path(__file__).parents[2] / "docs"
PATIENCE = 300
MEASURES = entries(sd.catalog)


@pytest.fixture
def no_prover(monkeypatch):
    def refuse(*args, **options):
        pytest.fail(f"The atlas lacks an answer about {args[0]}. {REMEDY}")

    monkeypatch.setattr(module, "derive", refuse)
    monkeypatch.setattr(KnownClasses, "_place", lambda self, key: refuse(self._measures[key]))


def listing(*words):
    result = CliRunner().invoke(build(), ["list", *words])
    assert result.exit_code == 0, result.output
    return {name: rest for name, *rest in (line.split("\t") for line in result.stdout.splitlines())}


def names(groups):
    return [[measure.text for measure in group] for group in groups]


def test_the_atlas_was_made_by_these_provers():
    fingerprint = runpy.run_path(str(DOCS / "fingerprint.py"))["fingerprint"]
    assert shipped().record.get("prover") == fingerprint(), f"The provers have changed. {REMEDY}"


def test_the_fingerprint_changes_with_the_code_alone(tmp_path):
    def fingerprint(source):
        (tmp_path / "proofs" / "rule.py").write_bytes(source.encode())
        return runpy.run_path(str(DOCS / "fingerprint.py"))["fingerprint"](tmp_path)

    (tmp_path / "proofs").mkdir()
    plain = "def holds(u):\n    return f'{u:>{u}} é' if u > 0 else None\n"
    dressed = 'def holds(u,):\r\n  """Why."""\r\n  return (f"{u:>{u}} é" if u>0 else None)  # So.\r\n'
    # The same digits on every version of Python, or CI could not check an atlas that was made on another.
    assert fingerprint(plain) == fingerprint(dressed) == "f15c02a7803852ff"
    assert fingerprint(plain.replace("> 0", ">= 0")) != fingerprint(plain)


def test_what_ran_out_of_time_is_not_kept():
    known = [sd.measure("jaccard"), sd.measure("dice")]
    hurried = KnownClasses({}, known, "binary", False, 1e-9)
    assert hurried.conversion(*known) is None and hurried.ran_out_of_time(known[1])
    assert hurried.forget_late() == [("dice", "jaccard")]
    assert KnownClasses(hurried.record(), known, "binary", False, PATIENCE).conversion(*known)
    assert not re.search('out of time|"late"', module.FILE.read_text(encoding="utf-8"))


def test_the_file_and_the_page_are_current(no_prover):
    atlas = shipped()
    assert set(atlas.record["rows"]) == set(map(row_key, MEASURES)), REMEDY
    for defined_only in (False, True):
        atlas.classes(entries(sd.catalog, "binary"), "binary", fixed_x=True, defined_only=defined_only)
    script = runpy.run_path(str(DOCS / "catalogue_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](atlas), REMEDY


def test_a_sample_of_cells_is_derived_again():
    atlas = shipped()
    cells = [cell for cell in product(MEASURES, COLUMNS) if atlas.answer(*cell).status != "unknown"]
    for measure, name in random.Random(0).sample(cells, 25):
        assert derive(measure, name, None, PATIENCE) == atlas.answer(measure, name), (measure, name)


def test_a_sample_of_classes_is_proved_again():
    groups = [group for group in shipped().classes(MEASURES, "binary") if group[1:]]
    for first, second, *_ in random.Random(0).sample(groups, 4):
        verdict = sd.equivalent(first, second, domain="binary", timeout=PATIENCE)
        assert (
            verdict.status == "proved"
            if sd.measure(first).kind == sd.measure(second).kind
            else verdict.reversed
        )


@pytest.mark.parametrize("name", ["jaccard", "dice", "simpson", "russell_rao", "yule_q", "phi", "recall"])
def test_cells_agree_with_all_vectors_of_length_five(name):
    measure, atlas = sd.measure(name), shipped()
    s = measure.pairwise(np.array(list(product([0, 1], repeat=5))), engine="numpy")
    d = 1 - s
    truth = {
        "symmetric": (s == s.T).all(),
        "normalized": ((s >= 0) & (s <= 1)).all(),
        "triangle": (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-12).all(),
        "psd": (s == s.T).all() and np.linalg.eigvalsh(s)[0] > -1e-9,
    }
    assert {own: atlas.answer(measure, own).status == "yes" for own in truth} == truth


def test_the_survey_has_these_classes(no_prover):
    groups = [
        ["jaccard", "dice", "sorensen_4a", "anderberg_8a", "sokal_sneath_2", "fermi_dirac", "lance_williams"],
        ["sokal_sneath_1", "rogers_tanimoto", "simple_matching", "euclidean"],
        ["yule_q_unit", "yule_y_unit"],
        ["ochiai", "cosine"],
        ["kulczynski_2"],
        ["russell_rao"],
    ]
    measures = [sd.measure(name) for group in groups for name in group]
    assert names(shipped().classes(measures, "binary")) == groups


def test_classes_depend_on_the_domain_the_query_and_the_direction():
    atlas = shipped(PATIENCE)
    norms = [sd.measure("manhattan"), sd.measure("euclidean")]
    assert [len(atlas.classes(norms, domain)) for domain in ("binary", "nonnegative")] == [1, 2]
    shares = [sd.measure("precision"), sd.measure("wong_1")]
    assert len(atlas.classes(shares, "binary", defined_only=True)) == 2
    assert len(atlas.classes(shares, "binary", fixed_x=True)) == 2  # They differ for an empty query.
    assert len(atlas.classes(shares, "binary", fixed_x=True, defined_only=True)) == 1
    typed = [sd.measure("dice"), sd.measure("jaccard^2"), sd.measure("dice", kind="distance")]
    assert names(atlas.classes(typed, "binary")) == [["dice", "jaccard^2"], ["dice"]]


def test_where_defined_is_never_said_of_nothing():
    """a/(b + c) is infinite for each vector against itself, so no matrix of it is defined as written."""
    assert derive(sd.measure("kulczynski_1"), "psd", None, PATIENCE).status == "no"
    # Morisita's index divides by 0 on all 0/1 data.
    vacuous = [sd.measure("binary_sbfl"), sd.measure("morisita")]
    assert len(shipped().classes(vacuous, "binary", defined_only=True)) == 2
    assert derive(sd.measure("fossum"), "symmetric", None, PATIENCE).status == "where defined"


def test_a_row_does_not_answer_for_wider_data():
    atlas, measure = shipped(PATIENCE), sd.measure("intersection")
    assert atlas.answer(measure, "positive").status == "yes"
    with pytest.raises(sd.FormulaError, match="cannot be real"):
        atlas.answer(measure, "positive", "real")


def test_an_edited_entry_is_not_answered_from_its_old_row():
    # An atlas from when `recall` had Jaccard's formula.
    measure, record, old = sd.measure("recall"), shipped().record, row_key(sd.measure("jaccard"))
    atlas = module.Atlas(record | {"rows": {old: record["rows"][old] | {"name": "recall"}}}, PATIENCE)
    assert atlas.answer(measure, "symmetric").status == "no"
    assert len(atlas.classes([measure, sd.measure("dice")], "binary")) == 2


def test_a_typed_twin_gets_the_row_of_its_entry(no_prover):
    assert shipped().answer(sd.measure("a/(a+b+c)"), "metric").status == "yes"
    assert str(shipped().answer(sd.measure("tversky"), "symmetric")) == "if alpha == beta"


@pytest.mark.parametrize("formula", ["dice", "lance_williams", "a/(a + 3*(b + c))"])
def test_links_convert_values(formula):
    model, counts = sd.measure(formula), {"a": 3, "b": 1, "c": 4, "d": 2}
    x, y = [1] * 4 + [0] * 6, [1] * 3 + [0] + [1] * 4 + [0] * 2
    found = shipped(PATIENCE).like(model)
    assert {"jaccard", "soergel"} <= found.keys() and "ochiai" not in found
    assert found["jaccard"].reversed == (model.kind == "distance")
    for name, relation in found.items():
        if relation.link is not None:
            converted = relation.link.subs({sympy.Symbol("s"): model.from_counts(**counts), "n": 10})
            assert float(converted) == pytest.approx(sd.measure(name)(x, y)), name


def test_listing_by_class_and_by_property(no_prover):
    like = listing("--like", "jaccard")
    assert like["dice"] == ["similarity", "same", "2*s/(s + 1)"]
    assert like["jaccard_distance"] == ["distance", "reversed", "1 - s"]
    metrics = listing("--require", "metric")
    assert {"jaccard", "jaccard_distance", "euclidean"} <= metrics.keys()
    assert not {"dice", "squared_euclidean", "tversky(alpha, beta)"} & metrics.keys()
    both = listing("--like", "jaccard", "--require", "metric", "--require", "psd")
    assert both.keys() == like.keys() & metrics.keys() & listing("--require", "psd").keys()
    record = json.loads(CliRunner().invoke(build(), ["list", "dice", "--like", "jaccard", "--json"]).stdout)[
        0
    ]
    assert (record["name"], record["reversed"], record["link"]) == ("dice", False, "2*s/(s + 1)")


def test_entries_of_ones_own_are_analysed(tmp_path):
    (path := tmp_path / "own.toml").write_text('[mine]\nformula = "3*(b + c)/(a + 3*(b + c))"\n')
    found = listing("mine", "--like", "jaccard", "--require", "symmetric", "--library", str(path))
    assert found["mine"][1] == "reversed"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--require", "metrik"], "Did you mean 'metric'"),
        (["--like", "jacard"], "Did you mean 'jaccard'"),
        (["--like", "mahalanobis"], "inside the view"),
    ],
)
def test_bad_input(words, message):
    result = CliRunner().invoke(build(), ["list", *words])
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["α'", "lambda", "E", "N"])
def test_a_link_keeps_the_names_of_parameters(name):
    model = sd.measure(f"a/(a + {name}*(b + c))")
    link = shipped(PATIENCE).like(model)["jaccard"].link
    values = {own: 0.25 if own.name == "s" else 3 for own in link.free_symbols}
    assert len(values) == 2 and float(link.subs(values)) == pytest.approx(0.5)

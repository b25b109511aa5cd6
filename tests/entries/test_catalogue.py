"""The catalogue as data. Its values are tested in tests/laws."""

import re

import pytest

from simdsl.entries.library import FOLDER, SUBJECTS, builtin
from simdsl.ir.symbols import uses_counts
from simdsl.language.expansion import expand, is_reserved
from simdsl.language.words import GREEK

CATALOGUE = builtin()
MEASURES = [entry for entry in CATALOGUE.values() if entry.kind != "transfer"]


def tree_of(text):
    return expand(text, CATALOGUE).tree


def test_every_file_is_loaded():
    assert {path.stem for path in FOLDER.glob("*.toml")} == {*SUBJECTS, "ambiguous", "properties"}
    assert len(MEASURES) >= 190


def test_every_name_and_alias_reads_as_its_entry():
    for name, entry in CATALOGUE.names.items():
        assert tree_of(name) is tree_of(entry.name), name


def test_the_language_shadows_no_name():
    assert set(filter(is_reserved, CATALOGUE.names)) == {"dot"}
    assert CATALOGUE.names.keys() & GREEK.values() == {"phi"}
    assert tree_of("dot") is tree_of(CATALOGUE["dot"].formula)


def test_measures_state_a_kind_and_numeric_ones_a_domain():
    for entry in MEASURES:
        assert entry.kind in ("similarity", "distance"), entry.name
        assert (entry.domain is None) == uses_counts(tree_of(entry.name)), entry.name


def test_only_declared_parameters_without_a_default_stay_free():
    for entry in CATALOGUE.values():
        free = {parameter.name for parameter in entry.parameters if parameter.default is None}
        assert set(expand(entry.name, CATALOGUE).free) == free, entry.name


def test_ambiguous_names_point_to_entries():
    for meanings in CATALOGUE.ambiguous.values():
        assert len(meanings) > 1
        assert set(meanings) <= set(CATALOGUE)


def test_notes_point_to_entries():
    mentioned = {name for entry in MEASURES for name in re.findall(r"`([a-z]+_\w+)`", entry.note)}
    assert mentioned <= CATALOGUE.names.keys()


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("tanimoto", "jaccard"),
        ("sorensen", "dice"),
        ("inner_product", "dot"),
        ("cityblock", "manhattan"),
        ("betadiver_w", "lance_williams"),
        ("dstar", "dstar_2"),
        ("minkowski_3", "minkowski(3)"),
        ("fermi_dirac", "fermi_dirac(pi/4, 0.1)"),
    ],
)
def test_what_shared_names_mean(name, meaning):
    assert tree_of(name) is tree_of(meaning)

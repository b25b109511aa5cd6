import pickle
import re
from pathlib import Path

import pytest

from simdsl.entries.library import builtin, load_library
from simdsl.errors import FormulaError
from simdsl.language.expansion import expand

PAGE = Path(__file__).parents[2] / "docs" / "language.md"
EXAMPLE = re.search(r"```toml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return load_library(tmp_path / "mine.toml")

    return load


def test_lookup_takes_aliases_in_any_case_and_iteration_gives_main_names():
    catalogue = builtin()
    assert catalogue["Tanimoto"] is catalogue["jaccard"]
    assert "TANIMOTO" in catalogue
    assert "tanimoto" not in list(catalogue)
    assert len(catalogue) == len(set(catalogue))


@pytest.mark.parametrize(
    ("name", "message"),
    [("jacard", "Did you mean 'jaccard'"), ("Anderberg", "anderberg_8a, anderberg_d"), (3, "no '3'")],
)
def test_a_miss_is_a_key_error_that_helps(name, message):
    with pytest.raises(KeyError, match=message):
        builtin()[name]
    assert name not in builtin()
    assert builtin().get(name) is None


def test_it_cannot_be_changed():
    for mapping in (builtin(), builtin().names, builtin().ambiguous):
        with pytest.raises(TypeError):
            mapping["jaccard"] = builtin()["dice"]


def test_it_pickles_and_hashes_by_content(load):
    assert pickle.loads(pickle.dumps(builtin())) is builtin()
    own = load(EXAMPLE)
    assert len({own, load(EXAMPLE), pickle.loads(pickle.dumps(own))}) == 1
    assert own != load(EXAMPLE.replace("0.9", "0.8"))


def test_own_entries_build_on_the_catalogue_and_leave_it_alone(load):
    library = load(EXAMPLE)
    assert expand("Mostly_Inside", library).tree is expand("tversky(0.9, 0.1)", builtin()).tree
    assert load_library(library) is library
    assert "containment" not in builtin()
    with pytest.raises(FormulaError, match="0 <= weight <= 1"):
        expand("containment(2)", library)


def test_own_names_do_not_reach_inside_built_in_entries(load):
    library = load("".join(f'[{name}]\nformula = "a"\n' for name in ("least", "t", "u", "v")))
    for name in builtin():
        assert expand(name, library).tree is expand(name, builtin()).tree


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load(EXAMPLE.replace("\n", "\r\n"), "utf-8-sig") == load(EXAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mine", "not TOML"),
        ('mine = "a/n"', r"write \[mine\]"),
        ('[mine]\nkind = "distance"', "'formula' is missing"),
        ('[mine]\nformla = "a"', "Did you mean 'formula'"),
        ("[mine]\nformula = 1", "'formula' must be text"),
        ('["my measure"]\nformula = "a"', "is not a name"),
        ('[jaccard]\nformula = "a"', "already stands for jaccard"),
        ('[Tanimoto]\nformula = "a"', "already stands for jaccard"),
        ('[anderberg]\nformula = "a"', "already stands for anderberg_8a or"),
        ('[mine]\nformula = "a"\n[MINE]\nformula = "b"', "already stands for mine"),
        ('[sqrt]\nformula = "a"', "word of the language"),
        ('[abc]\nformula = "a"', "word of the language"),
        ('[degree]\nformula = "a"', "parameter of polynomial_kernel"),
        ('[theta]\nformula = "a"', "kept for parameters"),
        ('["größe"]\nformula = "a"', "not ASCII"),
    ],
)
def test_a_bad_file_is_refused_with_its_path_and_the_cause(load, text, message):
    with pytest.raises(FormulaError, match=f"mine.toml.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('kind = "metric"', "'similarity' or 'distance'"),
        ('kind = "transfer"', "needs a parameter"),
        ('aliases = "other"', "must be a list"),
        ("aliases = [1]", "1 is not a name"),
        ('aliases = ["dice"]', "already stands for dice"),
        ('parameters = ["ab"]', "word of the language"),
        ('parameters = ["α", "alpha"]', "repeated"),
        ("parameters = [{ default = 1 }]", "'name' is missing"),
        ('parameters = [{ name = "k", default = true }]', "'default' must be text"),
        ('parameters = [{ name = "k", least = 0 }]', "no field 'least'"),
    ],
)
def test_a_bad_field_is_refused(load, line, message):
    with pytest.raises(FormulaError, match=message):
        load(f'[mine]\nformula = "a"\n{line}')


def test_what_is_no_readable_file_is_refused(load, tmp_path):
    with pytest.raises(FormulaError, match="not TOML in UTF-8"):
        load(EXAMPLE, "utf-16")
    with pytest.raises(FormulaError, match=r"Cannot read the library .*absent"):
        load_library(str(tmp_path / "absent.toml"))
    with pytest.raises(FormulaError, match="not a dict"):
        load_library({"mine": "a"})

import json
from pathlib import Path

import pandas as pd
import pytest

ZOO = ("--data", Path(__file__).parents[2] / "examples/data/zoo.csv", "--drop", "legs,type")
NO_PROOFS = ("--timeout", 1e-9)


def test_it_prints_classes_and_labelled_disagreements(simdsl):
    result = simdsl("compare", "jaccard", "-log(dice)", "simple_matching", *ZOO, "--timeout", 300)
    assert result.exit_code == 0
    assert "3 measures in 2 classes" in result.stdout and "scorpion" in result.stdout


def test_parameters_and_kind_go_to_the_formulas_that_need_them(simdsl):
    options = "-p", "alpha=1", "-p", "beta=0.5", "--kind", "similarity", "--json", "--queries", 9, "-k", 3
    found = json.loads(simdsl("compare", "tversky", "hamming", "b - c", *ZOO, *options, *NO_PROOFS).stdout)
    assert [item["kind"] for item in found["measures"].values()] == ["similarity", "distance", "similarity"]
    assert (found["n_queries"], found["k"], found["is_exact"]) == (9, 3, False)


def test_files(simdsl, tmp_path):
    for name in ("out.csv", "out.json", "out.png"):
        assert simdsl("compare", "jaccard", "ochiai", "-o", tmp_path / name, *NO_PROOFS).exit_code == 0
    assert round(pd.read_csv(tmp_path / "out.csv", index_col=0).at["jaccard", "ochiai"], 4) == 0.9906
    assert (
        round(json.loads((tmp_path / "out.json").read_text())["agreement"]["ochiai"]["jaccard"], 4) == 0.9906
    )
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "at least 2 measures"),
        (("dice", "-o", "out.docx"), "must end in"),
        (("dice", "--drop", "legs"), "need --data"),
        (("dice", "zoo.csv"), "--data zoo.csv"),
        (("dice", "ochiai", "-p", "alpha=1"), "No formula has a parameter"),
    ],
)
def test_bad_input(simdsl, arguments, words):
    result = simdsl("compare", "jaccard", *arguments)
    assert result.exit_code == 2 and words in result.stderr

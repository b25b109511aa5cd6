"""`simdsl search` and `simdsl index`."""

import json
from pathlib import Path

import pytest
from scipy.sparse import load_npz
from typer.testing import CliRunner

import simdsl as sd
from simdsl.cli.app import build

MOLECULES = Path(__file__).parents[2] / "examples" / "data" / "nci_200.fps"


def simdsl(*arguments, stdin=None):
    return CliRunner().invoke(build(), list(map(str, arguments)), input=stdin, catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("animals.csv").write_text("name,fur,legs,wings\ncat,1,1,0\ndog,1,1,0\nhen,0,1,1\n=eel,0,0,0\n")
    Path("bat.csv").write_text("name,wings,legs,fur\nbat,1,1,1\n")


def test_queries_are_matched_by_column_name():
    result = simdsl("search", "a/(a + b + c)", "animals.csv", "-q", "bat.csv", "-k", 2)
    assert result.stdout == f"query\ttarget\tscore\nbat\tcat\t{2 / 3}\nbat\tdog\t{2 / 3}\n"


def test_each_row_among_the_others():
    result = simdsl(
        "search", "b + c", "-", "--self", "-t", 0, "--json", stdin=Path("animals.csv").read_text()
    )
    assert json.loads(result.stdout) == [
        {"query": "cat", "target": "dog", "score": 0},
        {"query": "dog", "target": "cat", "score": 0},
    ]


def test_no_hits_leave_the_header():
    assert simdsl("search", "jaccard", "animals.csv", "--self", "-t", 2).stdout == "query\ttarget\tscore\n"


def test_an_index_gives_the_hits_of_its_data():
    assert simdsl("index", MOLECULES, "-o", "saved").exit_code == 0
    for options in (["--self", "-t", 0.3], ["-q", MOLECULES, "-k", 3, "-p", "alpha=0.9"]):
        formula = "tversky(alpha, 0.1)" if "-p" in options else "jaccard"
        outputs = [simdsl("search", formula, data, *options).stdout for data in (MOLECULES, "saved")]
        assert outputs[0] == outputs[1]
        assert outputs[0].count("\n") > 200
    simdsl("search", "jaccard", "saved", "--self", "-o", "graph.npz")
    expected = sd.Index(sd.read(MOLECULES)).graph("jaccard").to_sparse()
    assert (load_npz("graph.npz") != expected).nnz == 0


def test_beside_an_index_the_reading_options_are_for_the_queries():
    simdsl("index", "animals.csv", "--drop", "fur", "-o", "saved")
    result = simdsl("search", "jaccard", "saved", "-q", "bat.csv", "--drop", "fur", "-k", 1)
    assert result.stdout.splitlines()[1:] == ["bat\then\t1.0"]
    result = simdsl("search", "jaccard", "saved", "--self", "--drop", "legs")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "is an index" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search jaccard animals.csv", "either -q"),
        ("search jaccard animals.csv --self -q bat.csv", "either -q"),
        ("search jaccard animals.csv --self -t nan", "threshold must be"),
        ("search jaccard absent.csv --self", "Cannot read absent.csv"),
        ("search jaccard animals.csv -q bat.csv -o bat.csv", "would replace the input"),
        ("search sqrt(a-1) animals.csv --self --kind similarity", "(row '=eel')"),
        ("index animals.csv -o animals.csv", "would replace the input"),
        ("index animals.csv -o -", "standard output"),
    ],
)
def test_bad_input(arguments, message):
    result = simdsl(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_truncated_index():
    simdsl("index", "animals.csv", "-o", "saved")
    Path("saved").write_bytes(Path("saved").read_bytes()[:-9])
    result = simdsl("search", "jaccard", "saved", "--self")
    assert result.exit_code == 2
    assert "damaged or incomplete" in result.stderr

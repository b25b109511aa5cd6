import gzip
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from simdsl import catalog, measure
from simdsl.cli.measure_options import Measuring

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
ZOO = EXAMPLES / "zoo.csv"
PAIR = "name,p,q,r,s\nx,1,1,1,0\ny,1,0,0,0\n"


def frame(result):
    assert (result.exit_code, result.stderr) == (0, "")
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)


@pytest.mark.parametrize("engine", ["numpy", "native"])
def test_matrix_agrees_with_scipy(simdsl, engine):
    zoo = pd.read_csv(ZOO, index_col=0).drop(columns=["legs", "type"])
    ours = frame(
        simdsl("matrix", "1 - a/(a+b+c)", ZOO, "--drop", "legs,type", "--engine", engine, "--threads", 2)
    )
    assert ours.index.tolist() == zoo.index.tolist()
    assert_allclose(ours, cdist(zoo, zoo, "jaccard"), rtol=1e-14)


def test_matrix_prints_labelled_csv_or_json(simdsl):
    assert simdsl("matrix", "b", "-", stdin=PAIR).stdout == ",x,y\nx,0.0,2.0\ny,0.0,0.0\n"
    printed = json.loads(simdsl("matrix", "b", "-", "--json", stdin=gzip.compress(PAIR.encode())).stdout)
    assert printed == {"labels": ["x", "y"], "columns": ["x", "y"], "values": [[0, 2], [0, 0]]}


def test_another_table_is_matched_by_name(simdsl, tmp_path):
    (tmp_path / "main.csv").write_text("site,h,w,soil\n1,1,5,clay\n2,4,9,peat\n")
    options = "--labels", "site", "--drop", "soil", "-o", tmp_path / "m.npy"
    result = simdsl("matrix", "dist", tmp_path / "main.csv", "-", *options, stdin="w;h;site\n5;1;9\n")
    assert (result.exit_code, result.stdout) == (0, "")
    assert np.load(tmp_path / "m.npy").tolist() == [[0], [5]]


@pytest.mark.parametrize(
    "arguments, value",
    [
        (["-b", "-"], -2),
        (["-tp/(tp+fp)", "-"], -1 / 3),
        (["--threads", "1", "-(a + b)", "-"], -3),
        (["-pi*a", "-"], -np.pi),
        (["--", "--b", "-"], 2),
        (["t*a", "-", "-p", "t=-0.5"], -0.5),
        (["-t*a", "-pt=pi/4", "-"], -np.pi / 4),
        (["tversky", "-", "-p", "α = 1/4", "--parameter=beta=1"], 2 / 3),
        (["a/c", "-", "--undefined", "-1"], -1),
        (["d", "-", "--skip-lines", "5-9,12", "--header", "--drop", "s", "--drop", "r"], 0),
    ],
)
def test_formulas_and_parameters(simdsl, arguments, value):
    assert frame(simdsl("matrix", *arguments, stdin=PAIR)).loc["x", "y"] == pytest.approx(value)


def test_transpose(simdsl):
    assert frame(simdsl("matrix", "a", "-", "--transpose", stdin=PAIR)).loc["p"].tolist() == [2, 1, 1, 0]


def test_baskets_ask_for_their_universe(simdsl):
    arguments, baskets = ["matrix", "d", "-", "--format", "basket"], "tea,jam\ntea\n"
    assert "--universe" in simdsl(*arguments, stdin=baskets).stderr
    assert frame(simdsl(*arguments, "--universe", 10, stdin=baskets)).to_numpy().tolist() == [[8, 8], [8, 9]]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["matrix", "a/(a+", "-"], "^"),
        (["matrix", "jacard", "-"], "jaccard"),
        (["matrix", "[/b] :smile:", "-"], "[/b] :smile:"),
        (["matrix", "a", "-", "--engine", "[/b]"], "[/b]"),
        (["matrix", "a", "[red]absent.csv"], "[red]absent.csv"),
        (["matrix", "jaccard", ZOO], "--drop"),
        (["matrix", "jaccard", ZOO, "--drop", "type"], "'legs'"),
        (["matrix", "a", EXAMPLES / "house_votes_84.csv"], "--labels member"),
        (["matrix", "sqrt(c - b)", "-"], "sqrt"),
        (["matrix", "a", "-", "-"], "one file"),
        (["matrix", "a", "-", "-o", "m.xlsx"], ".csv"),
        (["matrix", "a", "-", "-o"], "requires an argument"),
        (["matrix", "a", "-", "--lables", "x"], "--labels"),
        (["matrix", "a", "-", "--labels", "name", "--no-labels"], "either"),
        (["matrix", "a", "-", "--threads", "0"], "--threads"),
        (["matrix", "a", "-", "--skip-lines", "3-1"], "1-3,9"),
        (["matrix", "a", "-", "--undefined", "zero"], "nan or raise"),
        (["matrix", "t*a", "-", "-p", "t"], "NAME=VALUE"),
        (["matrix", "t*a", "-", "-p", "t=1", "-p", "t=2"], "twice"),
        (["matrix", "a", "-", "-p", "kind=distance"], "--kind"),
        (["source", "a", "--library", "absent.toml"], "absent.toml"),
        (["matrix", "t*a + u", "-", "-p", "t=1,u=2"], "its own -p"),
        (["matrix", ZOO, "jaccard"], "is a data file"),
        (["explain", "molecules.fps.gz"], "is a data file"),
        (["matrix", "a", "-", "--json", "-o", "m.csv"], "different formats"),
        (["search", "a", "-", "--self", "--json", "-o", "m.npy"], "different formats"),
        (["compare", "jaccard", "dice", "-t", "0.5"], "No such option"),
        (["source", "mahalanobis"], "--fit DATA"),
        (["source", "a", "--drop", "legs"], "need --fit"),
        (["list", "jacard"], "Did you mean 'jaccard'"),
    ],
)
def test_bad_input_exits_2_and_prints_no_result(simdsl, arguments, message):
    result = simdsl(*arguments, stdin=PAIR)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("data.csv").write_text(PAIR)
    Path("w.csv").write_text("p,q,r,s\n1,2,3,4\n")
    Path("own.toml").write_text('[mine]\nformula = "2*b"\n')
    measure("jaccard").save("m.json")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "matrix a data.csv -o ./data.csv",
        "matrix a ~/data.csv -o data.csv",
        "matrix a data.csv -o ~/data.csv",
        "matrix m.json data.csv -o m.json",
        "matrix weighted(a,w) data.csv -p w=w.csv -o w.csv",
        "search m.json data.csv --self -o m.json",
        "index data.csv -o data.csv",
        "source mine --library own.toml -o own.toml",
        "explain m.json -o m.json",
        "compare dice ochiai --data data.csv -o data.csv",
        "compare dice weighted(a,w) --data data.csv -p w=w.csv -o w.csv",
        "select data.csv m.json --target p -o m.json",
    ],
)
def test_a_result_never_replaces_an_input(simdsl, folder, command):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = simdsl(*command.split())
    assert result.exit_code == 2 and "would replace the input" in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("command", ["matrix a -", "search a - --self", "index -", "source a", "explain a"])
@pytest.mark.parametrize("output", ["absent/out.json", "out.json/", "taken.json", ""])
def test_an_output_that_will_fail_is_refused_before_any_work(simdsl, folder, command, output):
    Path("taken.json").mkdir()
    result = simdsl(*command.split(), "-o", output, stdin="")
    assert result.exit_code == 2 and re.search("folder|name of the", result.stderr)
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["explain", "a", "--timeout", 120],
        ["compare", "jaccard", "ochiai", "--timeout", 1e-9],
        ["select", ZOO, "dist", "--target", "type"],
    ],
)
def test_json_is_the_same_printed_and_saved(simdsl, folder, command):
    printed = simdsl(*command, "--json", "-o", "out.json").stdout
    assert json.loads(printed) and printed == Path("out.json").read_text("utf-8")


def test_a_saved_measure_serves_as_the_model_of_a_list(simdsl, folder):
    assert "dice\tsimilarity\tsame" in simdsl("list", "--like", "m.json").stdout


def test_an_index_is_not_read_as_a_table(simdsl, folder):
    made = simdsl("index", "data.csv", "-o", "rows", "--json", "--threads", 1)
    assert json.loads(made.stdout) == {"index": "rows", "rows": 2, "columns": 4}
    assert "is an index" in simdsl("matrix", "a", "rows").stderr


@pytest.mark.parametrize(
    "content, names, values",
    [
        ("p,q\n2,3\n", ["p", "q"], [2, 3]),
        ("name,weight\np,2\nq,3\n", ["p", "q"], [2, 3]),
        ("2\n3\n", None, [2, 3]),
        ("2,1\n1,3\n", None, [[2, 1], [1, 3]]),
        (",p,q\np,2,1\nq,1,3\n", ["p", "q"], [[2, 1], [1, 3]]),
    ],
)
def test_a_parameter_from_a_file(tmp_path, content, names, values):
    (tmp_path / "w.csv").write_text(content)
    value = Measuring([f"w={tmp_path / 'w.csv'}"]).values()["w"]
    assert np.asarray(value).tolist() == values
    assert (list(value.index) if hasattr(value, "index") else None) == names


def test_source_runs(simdsl, tmp_path):
    arguments = "source", "tversky", "-p", "alpha=1", "-p", "beta=0.5"
    code, module = simdsl(*arguments).stdout, {}
    exec(code, module)
    assert module["measure"](2, 1, 2, 9) == 0.5
    simdsl(*arguments, "-o", tmp_path / "m.py")
    assert (
        (tmp_path / "m.py").read_text("utf-8")
        == code
        == json.loads(simdsl(*arguments, "--json").stdout)["source"]
    )


def test_list(simdsl):
    assert len(simdsl("list").stdout.splitlines()) == len(catalog)
    assert simdsl("list", "Tanimoto").stdout.startswith(
        f"jaccard\n  formula   {catalog['jaccard'].formula}\n"
    )
    assert "sokal_sneath_2\tsimilarity\t" in simdsl("list", "Sokal-Sneath").stdout
    first = json.loads(simdsl("list", "tversky", "--json").stdout)[0]
    assert [parameter["name"] for parameter in first["parameters"]] == ["alpha", "beta"]


def test_a_library_of_ones_own(simdsl, tmp_path):
    (path := tmp_path / "own.toml").write_text('[mine]\nformula = "2*b"\nnote = "[b]ours"\n')
    assert "[b]ours" in simdsl("list", "mine", "--library", path).stdout
    assert frame(simdsl("matrix", "mine", "-", "--library", path, stdin=PAIR)).loc["x", "y"] == 4

import json
from pathlib import Path

import numpy as np
import pytest

import simdsl as sd

DATA = Path(__file__).parents[2] / "examples" / "data"
ZOO, FPS = DATA / "zoo.csv", DATA / "nci_200.fps"


def best(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["results"][0]


def test_a_column_of_classes(simdsl):
    expected = sd.select(sd.read(ZOO), "type", "minkowski", grid={"p": [1, 3]}, k=3, folds=4, seed=2)
    options = ["--target", "TYPE", "minkowski", "--grid", "p=1,3", "-k", 3, "--folds", 4, "--seed", 2]
    assert best(simdsl("select", ZOO, *options, "--json")) == expected.to_dict()["results"][0]
    assert simdsl("select", ZOO, *options).stdout == f"{expected}\n"


def test_the_winner_can_be_pasted(simdsl):
    votes = [DATA / "house_votes_84.csv", "--labels", "member"]
    found = best(
        simdsl(
            "select", *votes, "--target", "party", "tversky", "-p", "alpha=1", "--grid", "beta=1,2", "--json"
        )
    )
    assert found["score"] > 0.85
    assert simdsl("search", found["formula"], *votes, "--drop", "party", "--self").exit_code == 0


def test_all_gives_the_causes(simdsl):
    assert (
        "Skipped jaccard: Found 4"
        in simdsl("select", ZOO, "--target", "type", "jaccard", "dist", "--all").stdout
    )


@pytest.mark.parametrize(
    ("name", "head", "line", "options"),
    [
        ("classes.csv", "id,size\n", "{0},{1}\n", []),
        ("classes.csv", "", "{0},{1}\n", []),
        ("classes.csv", "note,size,cid\n", "x,{1},{0}\n", ["--key", "cid", "--target", "size"]),
    ],
)
def test_classes_from_another_file_are_matched_by_label(simdsl, tmp_path, name, head, line, options):
    molecules = sd.read(FPS)
    totals = molecules.to_dense().sum(axis=1)
    classes = np.where(totals > np.median(totals), "large", "small")
    rows = list(zip(molecules.labels, classes, strict=True))[::-1]
    (tmp_path / name).write_text(head + "".join(line.format(*row) for row in rows))
    found = best(simdsl("select", FPS, "jaccard", "--classes", tmp_path / name, *options, "--json"))
    assert found["score"] == sd.select(molecules, classes, "jaccard")[0].score


@pytest.mark.parametrize(
    "text", ["kind\n" + "A\n" * 6 + "B\n" * 6, "A\n" * 6 + "B\n" * 6, "0\n" * 6 + "1\n" * 6]
)
def test_classes_of_rows_without_labels_go_in_order(simdsl, tmp_path, text):
    (tmp_path / "rows.basket").write_text("tea,milk\n" * 6 + "jam,bread\n" * 6)
    (tmp_path / "classes.txt").write_text(text)
    found = simdsl(
        "select", tmp_path / "rows.basket", "jaccard", "--classes", tmp_path / "classes.txt", "--json"
    )
    assert best(found)["score"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ZOO], "Give --target"),
        ([ZOO, "--target", "typ"], "Did you mean 'type'"),
        ([ZOO, "--target", "13"], "Position 13 is unclear"),
        ([ZOO, "--target", "animal"], "names the rows"),
        ([FPS, "--target", "type"], "--classes FILE"),
        ([FPS, "--classes", ZOO], "several columns"),
        ([FPS, "--classes", ZOO, "--target", "type"], "No label of the rows"),
        ([ZOO, "--target", "type", "-p", "p=1"], "formulas that you name"),
        ([ZOO, "--target", "type", "dist", "-p", "p=1"], "parameter 'p'"),
        ([ZOO, "--target", "type", "minkowski", "--grid", "p"], "--grid takes"),
    ],
)
def test_bad_input(simdsl, arguments, message):
    result = simdsl("select", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr

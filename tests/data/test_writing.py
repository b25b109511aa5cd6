import csv
import json
import os
import stat
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from simdsl.data.atomic import atomic_write
from simdsl.data.reading import read
from simdsl.data.writing import write_hits, write_matrix
from simdsl.errors import DataError

MATRIX = np.array([[1 / 3, np.inf], [-1e-300, np.nan], [0, -np.inf]])
LABELS, COLUMNS = ("007", 'a, "é";b', "NA"), ("1", "2")
HITS = [(np.array([0, 0]), np.array([1, 0]), np.array([1 / 3, 0])), ([], [], []), ([2], [1], [np.inf])]


def bands():
    return [MATRIX[:2], MATRIX[2:]]


def hits():
    return [(np.array(q, int), np.array(t, int), np.array(s, float)) for q, t, s in HITS]


@pytest.mark.parametrize("extension", ["csv", "TSV", "csv.gz", "npy", "npz", "parquet"])
def test_a_matrix_reads_back_exactly(tmp_path, extension):
    write_matrix(path := tmp_path / f"m.{extension}", bands(), (3, 2), LABELS, COLUMNS)
    data = read(path)
    assert_array_equal(data.values, MATRIX)
    assert (data.labels, data.columns) == ((None, None) if extension == "npy" else (LABELS, COLUMNS))
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize(
    "extension, load",
    [
        ("csv", lambda path: pd.read_csv(path, index_col=0)),
        ("npy", np.load),
        ("npz", lambda path: np.load(path)["values"]),
        ("parquet", lambda path: pd.read_parquet(path).set_index("label")),
        ("json", lambda path: json.loads(path.read_text(), parse_constant=pytest.fail)["values"]),
    ],
)
def test_other_tools_read_a_matrix(tmp_path, extension, load):
    write_matrix(path := tmp_path / f"m.{extension}", bands(), (3, 2), None, ("frog", "frog"))
    assert_array_equal(np.array(load(path), float), MATRIX)


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_label_is_never_a_spreadsheet_formula(tmp_path, label):
    write_matrix(tmp_path / "m.csv", [np.array([[-1.0, 0]])], (1, 2), [label], [label, "-1.5"])
    write_hits(tmp_path / "h.csv", hits()[:1], (1, 2), [label], ["", label])
    with open(tmp_path / "m.csv", newline="") as matrix, open(tmp_path / "h.csv", newline="") as found:
        assert list(csv.reader(matrix)) == [["", "'" + label, "-1.5"], ["'" + label, "-1.0", "0.0"]]
        assert list(csv.reader(found))[1][:2] == ["'" + label] * 2


@pytest.mark.parametrize(
    "extension, load",
    [
        ("tsv", lambda path: pd.read_csv(path, sep="\t", dtype={0: str, 1: str}, keep_default_na=False)),
        ("parquet", pd.read_parquet),
        (
            "json",
            lambda path: pd.DataFrame(json.loads(path.read_text()), columns=["query", "target", "score"]),
        ),
    ],
)
def test_hits_with_labels(tmp_path, extension, load):
    write_hits(path := tmp_path / f"h.{extension}", hits(), (3, 2), LABELS, COLUMNS)
    assert load(path).to_numpy().tolist() == [["007", "2", 1 / 3], ["007", "1", 0], ["NA", "2", np.inf]]
    write_hits(path, [], (3, 2))
    assert load(path).shape == (0, 3)


def test_hits_as_arrays(tmp_path):
    write_hits(tmp_path / "h.npy", hits(), (3, 2))
    assert np.load(tmp_path / "h.npy").tolist() == [(0, 1, 1 / 3), (0, 0, 0), (2, 1, np.inf)]
    write_hits(tmp_path / "h.npz", hits(), (3, 2))
    graph = sparse.load_npz(tmp_path / "h.npz")
    assert graph.nnz == 3
    assert_array_equal(graph.toarray(), [[0, 1 / 3], [0, 0], [0, np.inf]])


@pytest.mark.parametrize("extension", ["npy", "npz", "csv"])
def test_a_matrix_is_never_held_whole(tmp_path, extension):
    tracemalloc.start()
    write_matrix(tmp_path / f"m.{extension}", (np.ones((10, 1000)) for _ in range(100)), (1000, 1000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1000 * 1000 / 4


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "npy", "npz", "parquet"])
def test_an_interrupted_write_leaves_the_earlier_file(tmp_path, extension):
    def interrupted():
        yield MATRIX[:2]
        raise KeyboardInterrupt

    (path := tmp_path / f"m.{extension}").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_matrix(path, interrupted(), (3, 2))
    with pytest.raises(ValueError, match="2 of 3 rows"):
        write_matrix(path, bands()[:1], (3, 2))
    assert path.read_text() == "earlier" and os.listdir(tmp_path) == [path.name]


def test_links_and_permissions_are_kept(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    with atomic_write(link) as stream:
        stream.write(b"new")
    assert link.is_symlink() and private.read_bytes() == b"new"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "name, shape, message",
    [
        ("m.xlsx", (3, 2), "Use .csv"),
        ("absent/m.csv", (3, 2), "there is no folder"),
        ("m.npy", (10**8, 10**8), "GB free"),
    ],
)
def test_refusals(tmp_path, name, shape, message):
    with pytest.raises(DataError, match=message):
        write_matrix(tmp_path / name, bands(), shape)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("extension", ["csv", "npz", "parquet"])
def test_labels_that_are_numbers_read_back(tmp_path, extension):
    labels = tuple("12345")
    write_matrix(path := tmp_path / f"m.{extension}", iter([np.eye(5)]), (5, 5), labels, labels)
    assert read(path).labels == read(path).columns == labels


def test_a_file_that_is_given_by_its_descriptor_is_added_to(tmp_path):
    (path := tmp_path / "log").write_text("earlier\n")
    with path.open("a") as log:
        write_matrix(f"/dev/fd/{log.fileno()}", [np.ones((1, 1))], (1, 1))
        log.write("later\n")
    assert path.read_text() == "earlier\n,0\n0,1.0\nlater\n"

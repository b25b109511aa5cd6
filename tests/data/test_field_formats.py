"""mothur, BIOM, libsvm, ARFF, FIMI and long tables, against their own libraries where there are any."""

import gzip
import io
import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import arff
from scipy.spatial.distance import cdist
from sklearn.datasets import dump_svmlight_file

import simdsl as sd

NAN = np.nan
COUNTS = np.array([[5, 0, 0, 1], [0, 2, 7, 0], [3, 3, 0, 0]])
SAMPLES, OTUS = ("mud", "7", "NA"), ("Otu1", "Otu2", "Otu3", "Otu4")
SHARED = "label\tGroup\tnumOtus\t" + "\t".join(OTUS) + "\n"
ROWS = "".join(
    f"0.03\t{name}\t4\t" + "\t".join(map(str, row)) + "\n" for name, row in zip(SAMPLES, COUNTS, strict=True)
)
HEAD = "@relation r\n@attribute p numeric\n@attribute q {0,1}\n@attribute s {x,y}\n@data\n"


def parsed(content, name="the file", **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    stream.name = name
    return sd.read(stream, **options)


@pytest.mark.parametrize(
    "content, options",
    [
        (SHARED + ROWS, {}),
        ((SHARED + ROWS).replace("\n", "\t\r\n"), {}),
        ((SHARED + ROWS).replace("\t", ","), {"name": "saved.csv"}),
        ("Ponds\n\n" + (SHARED + ROWS).replace("\t", ";").replace("0.03", "0,03"), {}),
        (SHARED.replace("numOtus", "numASVs") + ROWS.replace("0.03", "ASV"), {}),
        (ROWS, {"name": "old.shared"}),
        (SHARED.replace("\n", "\tOtu5\n") + "0.01\tmud\t5\t1\t1\t1\t1\t1\n" + ROWS, {"sheet": "0.03"}),
        (SHARED + ROWS + "label\tGroup\tnumOtus\tOtu1\n0.05\tmud\t1\t6\n", {"sheet": "0.03"}),
    ],
)
def test_mothur(content, options):
    data = parsed(content, **options)
    assert data.labels == SAMPLES and data.columns in (OTUS, None)
    assert_array_equal(data.values, COUNTS)


def biom_bytes(form):
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    table, stream = biom.Table(COUNTS.T, OTUS, SAMPLES), io.BytesIO()
    if form == "json":
        return table.to_json("a test").encode()
    with h5py.File(stream, "w") as file:
        table.to_hdf5(file, "a test")
    return stream.getvalue()


@pytest.mark.parametrize("form", ["json", "hdf5"])
def test_biom(form):
    content = biom_bytes(form)
    data = parsed(gzip.compress(content))
    assert (data.labels, data.columns, data.is_sparse) == (SAMPLES, OTUS, True)
    assert_array_equal(data.to_dense(), COUNTS)
    assert_array_equal(parsed(content, transpose=True, drop="Otu1").to_dense(), COUNTS.T[1:])
    with pytest.raises(sd.DataError, match="not a readable BIOM"):
        parsed(content[:-40])


def test_biom_does_not_believe_a_declared_shape():
    with pytest.raises(sd.DataError, match="shape"):
        parsed(json.dumps(json.loads(biom_bytes("json")) | {"shape": [10**9, 10**9]}))


@pytest.mark.parametrize(
    "module, content, package",
    [("biom", b"\x89HDF", "biom-format"), ("sklearn.datasets", "1 1:1\n", "scikit-learn")],
)
def test_a_missing_extra_is_named(monkeypatch, module, content, package):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sd.SimdslError, match=f"pip install {package}"):
        parsed(content)


@pytest.mark.parametrize(
    "options", [{}, {"zero_based": False}, {"comment": "made up", "query_id": [1, 1, 2]}]
)
def test_libsvm(options):
    dump_svmlight_file(COUNTS / 8, [1, -1, 1], stream := io.BytesIO(), **options)
    data = parsed(stream.getvalue())
    assert data.is_sparse and data.width_known and data.labels == ("1", "-1", "1")
    assert_array_equal(data.to_dense(), COUNTS / 8)


def test_libsvm_files_are_matched_by_index():
    train, test = parsed("1 0:1 2:1\n2,3 1:1\n0\n1 1:1\n"), parsed("1 2:1 5:1\n")
    hashed = parsed("1 2:1 2000000000:1\n")
    assert len(hashed.columns) == 2
    for other in (test, hashed):
        assert_allclose(sd.measure("jaccard").pairwise(other, train), [[1 / 3, 0, 0, 0]])
        assert_allclose(sd.Index(train).search(other, "jaccard", k=1)[0].scores, [1 / 3])


def test_times_of_day_are_no_libsvm():
    assert parsed("mon 09:30\ntue 10:05\n", keep=True).categories


def test_arff_agrees_with_scipy():
    text = (
        "% ponds\n@RELATION 'my ponds'\n\n@ATTRIBUTE 'mean depth' REAL\n@attribute\tn\tinteger\n"
        "@attribute bed {'soft mud',rock}\n@attribute grade {1,2,3}\n@DATA\n"
        "0.1,3,'soft mud',3\n% a note\n?,-4,rock,1\n2e3,0,rock,3\n"
    )
    ours, (theirs, _) = parsed(text).to_frame(), arff.loadarff(io.StringIO(text))
    assert tuple(ours) == theirs.dtype.names
    for name in ours:
        assert_array_equal(
            ours[name], theirs[name] if ours[name].dtype == float else theirs[name].astype(str)
        )


def test_arff_strings_and_flags():
    data = parsed(
        "@relation r\n@attribute name string\n@attribute wet {yes,no}\n@attribute p real\n@data\n"
        "'l\\'étang, 5%', yes, 1 % deep\n\"B\"\tno\t2\n"
    )
    assert (data.labels, data.values.tolist()) == (("l'étang, 5%", "B"), [[1, 1], [0, 2]])


def test_only_a_question_mark_is_missing_in_arff():
    data = parsed("@relation r\n@attribute region {NA,EU}\n@data\nNA\n% a note\n\n?\nEU\n")
    assert data.categories == {0: ("EU", "NA")}
    assert_array_equal(data.values, [[1], [NAN], [0]])


def test_sparse_arff():
    text = HEAD + "{0 2.5, 2 y}\n{}\n{0 ?,1 1}\n"
    assert parsed(text).to_frame()["s"].tolist() == ["y", "x", "x"]
    data = parsed(text, drop="s")
    assert data.is_sparse
    assert_array_equal(data.to_dense(), [[2.5, 0], [0, 0], [NAN, 1]])
    assert_array_equal(parsed(text, drop="s", fill=0).to_dense(), [[2.5, 0], [0, 0], [0, 1]])
    # What is omitted is the first value that was declared.
    assert_array_equal(parsed(text.replace("{0,1}", "{1,0}"), drop="s").to_dense()[:, 1], [1, 1, 1])


@pytest.mark.parametrize(
    "content, held",
    [
        ("1 3 5 \n2 4 6 \n1 4 5 \n1 3 6 \n", [{1, 3, 5}, {2, 4, 6}, {1, 4, 5}, {1, 3, 6}]),
        ("10 200\r\n7\r\n7 10 31\r\n", [{10, 200}, {7}, {7, 10, 31}]),
    ],
)
def test_fimi(content, held):
    data = parsed(content, "retail.dat")
    assert [{int(data.columns[j]) for j in np.flatnonzero(row)} for row in data.to_dense()] == held


@pytest.mark.parametrize(
    "content", ["0 1 1\n1 0 1\n", "5 2 9\n1 7 3\n", "p q\n1 2\n1 3\n2 3\n", "1.5 2\n1 3\n"]
)
def test_other_dat_files_are_tables(content):
    assert not parsed(content, "table.dat").sets


@pytest.mark.parametrize(
    "content",
    [
        "tea|jam|egg\ntea\njam|egg\n",
        "tea,jam,egg\ntea,NA,NA\njam,egg,NA\n",
        "NA,tea,jam,egg\ntea,NA,NA,NA\nNA,jam,NA,egg\n",
        "{tea,jam,egg}\n{tea}\n{jam,egg}\n",
        "['tea', 'jam', 'egg']\r\n['tea']\r\n['jam', 'egg']\r\n",
    ],
)
def test_baskets_as_programs_write_them(content):
    assert_array_equal(parsed(content, format="basket").to_dense(), [[1, 1, 1], [0, 0, 1], [1, 1, 0]])


def test_an_empty_basket_keeps_its_place():
    for blank in (",", "NA,NA"):
        assert parsed(f"tea,jam\n{blank}\njam,tea\n", format="basket").to_dense().sum(axis=1).tolist() == [
            2,
            0,
            2,
        ]


def records(seed, sites=12, species=30):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"sp": rng.integers(0, species, 90), "note": "x", "plot": rng.integers(0, sites, 90)}
    )
    return frame.astype(str).assign(n=rng.integers(1, 9, 90))


@pytest.mark.parametrize("repeats", ["sum", "mean", "max"])
@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet, pd.DataFrame.to_excel])
def test_long_tables_agree_with_pandas(repeats, save):
    save(frame := records(0), stream := io.BytesIO())
    data = parsed(stream.getvalue(), long=("plot", "sp", "n"), repeats=repeats)
    wide = frame.pivot_table("n", "plot", "sp", repeats, fill_value=0)
    assert data.is_sparse and data.labels == tuple(frame["plot"].unique())
    assert_array_equal(data.to_dense(), wide.loc[list(data.labels), list(data.columns)])


def test_two_long_tables_need_not_have_the_same_species(tmp_path):
    frames = records(1), records(2, species=45)
    first, second = (parsed(frame.to_csv(), long=("plot", "sp")) for frame in frames)
    wide = [
        pd.crosstab(frame["plot"], frame["sp"]).reindex(
            list(data.labels), columns=list(map(str, range(45))), fill_value=0
        )
        for frame, data in zip(frames, (first, second), strict=True)
    ]
    right = cdist(*wide, "braycurtis")
    assert_allclose(sd.measure("bray_curtis").pairwise(first, second), right)
    sd.Index(first).save(tmp_path / "saved")
    hits = sd.Index.load(tmp_path / "saved").search(second, "bray_curtis", k=1)
    assert_allclose(hits.to_frame()["score"], right.min(axis=0))


@pytest.mark.parametrize(
    "header, keys", [("userId,movieId,rating,timestamp", "userId,movieId,rating"), ("u,m,r", "u,m,r")]
)
def test_a_long_table_of_numbers_is_noticed(header, keys):
    rng = np.random.default_rng(0)
    pairs = np.argwhere(rng.random((15, 20)) < 0.4) + 1
    values = np.c_[pairs, rng.integers(1, 6, len(pairs)), rng.integers(10**9, 2 * 10**9, len(pairs))]
    with pytest.raises(sd.DataError, match=f"--long {keys} "):
        parsed(
            pd.DataFrame(values[:, : header.count(",") + 1], columns=header.split(",")).to_csv(index=False)
        )


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("1 1:1\n1 3:1 2:1\n", {}, "line 2 .*'2:1' is out of order"),
        ("1 1:1\n1 1:0,5\n", {}, "line 2 .*'1:0,5'"),
        ("1 9999999999:1\n", {}, "limit"),
        ("Ponds\n1 1:1\n1 2:1\n", {}, "line 1 .*'Ponds'"),
        (HEAD, {}, "no rows"),
        (HEAD.replace("@data\n", ""), {}, "no @data"),
        (HEAD.replace("numeric", "relational") + "1,1,x\n", {}, "Line 2 .*'relational'"),
        (HEAD + "1,1,x\n2,0,z\n", {}, "'z' at line 7"),
        (HEAD + "1,1,x\n2,0\n", {}, "Line 7 .*2 values for 3"),
        (HEAD + "1,1,'x\n", {}, "Line 6 .*quotes"),
        (HEAD + "{0 1, 0 2}\n", {}, "Line 6 .*twice"),
        (HEAD + "{3 1}\n", {}, "Line 6 .*past the last"),
        (HEAD + "{0 1}, {5}\n", {}, "Weights"),
        (HEAD + "{0 a}\n", {"drop": "s"}, "'a' at line 6"),
        (SHARED, {}, "no rows"),
        ("s,t,n\na,x,many\n", {"long": ("s", "t", "n")}, "amounts.* are text"),
        ("s,t,n\na,x,1\n", {"long": ("s", "s")}, "twice"),
        ("s,t,n\na,x,1\n", {"long": "s"}, "site,species,count"),
        ("s,t,n\na,x,1\n", {"long": ("s", "t"), "drop": "z"}, "no item or object 'z'"),
        ("s,t,n\na,x,1\n", {"repeats": "sum"}, "goes with --long"),
        ("1 1:1\n", {"long": (0, 1)}, "for tables"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_bad_files(content, options, message):
    with pytest.raises(sd.DataError, match=message):
        parsed(content, **options)


def feather():
    pd.DataFrame(COUNTS, columns=OTUS).to_feather(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "content, name, called",
    [
        (pickle.dumps(COUNTS), "data", "pickle"),
        (feather(), "data.csv", "Feather"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "data", "R data"),
        ('[{"p": 1}]', "data", "JSON"),
        ('{"p": 1}\n{"p": 2}\n', "data", "JSON"),
        ("<?xml version='1.0'?>", "data", "XML"),
        (">one\n" + "ACGT" * 10 + "\n", "data", "FASTA"),
        ("one\n  RDKit\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n", "data", "MOL"),
        (b"\x89HDF\r\n\x1a\n", "cells.h5ad", "HDF5"),
        (b"\xd0\xcf\x11\xe0", "data.xlsx", "old Excel"),
        (b"\1\2\3", "base.fvecs", "fvecs"),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, name, called):
    with pytest.raises(sd.DataError, match=f"{called}.*does not read"):
        parsed(content, name)


@pytest.mark.parametrize(
    "save", [{}, {"sep": "\t"}, {"quoting": 2}, {"sep": " ", "index_label": False, "quoting": 2}]
)
def test_a_shared_file_that_was_saved_with_row_names(save):
    frame = pd.read_csv(io.StringIO(SHARED + ROWS), sep="\t", keep_default_na=False)
    data = parsed(frame.to_csv(**save))
    assert data.labels == SAMPLES and data.columns == OTUS
    assert_array_equal(data.values, COUNTS)


@pytest.mark.parametrize(
    "content, labels",
    [
        ("tea:2,jam:0.5\ntea:1\n", None),
        ("tea: 2; jam: .5;\r\n\r\ntea: 1\r\n", None),
        ("# Bags\ntea:2 jam:5e-1\ntea:1 jam:0", None),
        ('u,"tea:2","jam:0.5"\nv,"tea:1"\n', ("u", "v")),
        ("u\ttea:2|jam:0.5\nv\ttea:1\n", ("u", "v")),
        ("u\ttea:2\tjam:0.5\nv\ttea:1\n", ("u", "v")),
        ("u: tea:2, jam:0.5\nv: tea:1\n", ("u", "v")),
        ("1 tea:2  jam:0.5\n0 tea:1\n", ("1", "0")),
    ],
)
def test_items_with_counts(content, labels):
    data = parsed(content, format="counts")
    assert (data.labels, data.columns) == (labels, ("jam", "tea"))
    assert_array_equal(data.to_dense(), [[0.5, 2], [0, 1]])
    assert parsed(content, format="counts", drop="jam", labels=False).to_dense().tolist() == [[2], [1]]
    with pytest.raises(sd.DataError, match="--format counts"):
        parsed(content, "bags.basket")


@pytest.mark.parametrize(
    "items", [("GO:0008150", "GO:0003674"), ("chr1:120", "chr1:75"), ("10:30", "11:45"), ("CID:2244", "tea")]
)
def test_a_colon_in_an_item_is_no_count(items):
    assert parsed("{0},{1}\n{0}\n{1},{0}\n".format(*items), "bags.basket").columns == tuple(sorted(items))


def test_counts_of_one_item_add_up():
    assert parsed("tea:1 jam:2 tea:3\n", format="counts").to_dense().tolist() == [[2, 4]]


def test_an_item_without_its_count_is_named():
    with pytest.raises(sd.DataError, match=r"line 2 .*'jam' is no item:count"):
        parsed("tea:1,jam:2\ntea:3,jam\n", format="counts")


def test_text_beside_labels_that_repeat_offers_a_long_table():
    data = parsed("site,year,sp,n\na,1,x,3\na,2,x,5\na,1,y,1\nb,1,x,2\nb,2,x,2\n", keep=True)
    with pytest.raises(sd.DataError, match="--long"):
        sd.measure("dist").pairwise(data)

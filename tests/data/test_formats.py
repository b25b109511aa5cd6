"""Every format but text tables."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from scipy import sparse

from simdsl.data.reading import read
from simdsl.errors import DataError, SimdslError

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
VALUES = np.array([[0.1 + 0.2, 0, 2], [0, 0, -1e-30]])
FRAME = pd.DataFrame(VALUES, pd.Index(["NA", "007"], name="plant"), ["p", "q", "r"])
MARKET = "%%MatrixMarket matrix coordinate real general\n"


def parsed(content, **options):
    return read(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def npy_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(lambda stream: np.lib.format.write_array_header_1_0(stream, header))


def sparse_npz(**arrays):
    return saved(lambda stream: np.savez(stream, data=[1.0], **arrays))


SAVERS = {
    "npy": lambda stream: np.save(stream, VALUES),
    "fortran npy": lambda stream: np.save(stream, np.asfortranarray(VALUES)),
    "npz": lambda stream: np.savez_compressed(stream, X=VALUES),
    "csr npz": lambda stream: sparse.save_npz(stream, sparse.csr_array(VALUES)),
    "csc npz": lambda stream: sparse.save_npz(stream, sparse.csc_matrix(VALUES)),
    "coo npz": lambda stream: sparse.save_npz(stream, sparse.coo_array(VALUES)),
    "sparse mtx": lambda stream: scipy.io.mmwrite(stream, sparse.coo_array(VALUES), comment="é"),
    "dense mtx": lambda stream: scipy.io.mmwrite(stream, VALUES),
    "parquet": FRAME.to_parquet,
    "parquet without an index": FRAME.reset_index().to_parquet,
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_formats_are_told_without_an_extension(name, pack):
    data = parsed(pack(saved(SAVERS[name])))
    assert_array_equal(data.to_dense(), VALUES)
    assert data.is_sparse == name.startswith(("csr", "csc", "coo", "sparse"))
    assert data.labels == (("NA", "007") if "parquet" in name else None)


def test_options_apply_to_arrays():
    data = parsed(saved(lambda stream: np.save(stream, [[7, 1, 2], [9, 3, 4]])), labels=0, drop="1")
    assert (data.labels, data.values.tolist()) == (("7", "9"), [[2], [4]])
    assert_array_equal(parsed(saved(SAVERS["csr npz"]), transpose=True).to_dense(), VALUES.T)


def test_parquet_asks_about_numbered_sites():
    frame = pd.DataFrame({"site": [1, 2, 3], "p": [1, None, 0], "soil": ["clay", "peat", None]})
    with pytest.raises(DataError, match="--labels site"):
        parsed(saved(frame.to_parquet))
    for data in (
        parsed(saved(frame.to_parquet), labels="site"),
        parsed(saved(frame.set_index("site").to_parquet)),
    ):
        assert (data.labels, data.categories) == (("1", "2", "3"), {1: ("clay", "peat")})
        assert_array_equal(data.values, [[1, 0], [np.nan, 1], [0, np.nan]])


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(10, 14, name="plot"),
        pd.Index(list("wxyz"), name="plot"),
        pd.MultiIndex.from_product([["north", "south"], [1, 2]]),
    ],
    ids=["range", "text", "levels"],
)
@pytest.mark.parametrize(
    "change",
    [lambda t: t, lambda t: t.take([1, 3]), lambda t: t.select(["p", "q"])],
    ids=["whole", "rows", "values"],
)
def test_parquet_has_the_labels_that_pandas_gives(index, change):
    table = change(pa.Table.from_pandas(pd.DataFrame({"p": [1, 0, 5, 0], "q": [2.5, 1, 0, 1]}, index)))
    content = saved(lambda stream: pq.write_table(table, stream))
    ours, theirs = parsed(content), pd.read_parquet(io.BytesIO(content))
    assert list(map(str, ours.labels or range(len(ours)))) == list(map(str, theirs.index))
    assert_array_equal(ours.values, theirs)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_npy_with_a_field_in_greek():
    assert parsed(saved(lambda stream: np.save(stream, np.ones(2, [("α", float)])))).columns == ("α",)


def test_a_triangle_of_single_digits():
    lower = np.tril(np.random.default_rng(0).integers(1, 10, (60, 60)), -1)
    digits = "".join(f"{digit}\n" for digit in lower.T[lower.T > 0])
    data = parsed(f"%%MatrixMarket matrix array integer skew-symmetric\n60 60\n{digits}")
    assert_array_equal(data.values, lower - lower.T)


def test_typed_numbers_are_never_read_again_as_text():
    data = parsed(workbook(cover=[["k", 400.5], ["a", 1.234], ["b", "2,5"], ["c", 3.456]]), header=True)
    assert (data.columns, data.values.tolist()) == (("400.5",), [[1.234], [2.5], [3.456]])
    assert parsed(workbook(cover=[["3", "1"], [2, 4], [5, 0]])).columns == ("3", "1")


def test_an_empty_row_of_a_sheet_keeps_its_place():
    data = parsed(workbook(cover=[["p", "q"], [1, None], [], [None, 1]]), fill=0)
    assert data.values.tolist() == [[1, 0], [0, 0], [0, 1]]


def test_excel():
    rows = [
        ["Survey"],
        [],
        [None, "plant", "p", "q", "r"],
        [None, "NA", 1.25, True, "2"],
        [],
        [None, "007", -3, False],
    ]
    data = parsed(workbook(notes=[["Made in May"]], cover=rows))
    assert (data.labels, data.columns, data.lines.tolist()) == (("NA", "007"), ("p", "q", "r"), [4, 6])
    assert_array_equal(data.values, [[1.25, 1, 2], [-3, 0, np.nan]])


def test_excel_asks_which_sheet():
    content = workbook(may=[[1, 2]], june=[[3, 4]])
    with pytest.raises(DataError, match=r"'may', 'june'.*--sheet"):
        parsed(content)
    assert parsed(content, sheet="june").values.tolist() == [[3, 4]]


def test_excel_does_not_believe_a_declared_size():
    original, stream = zipfile.ZipFile(io.BytesIO(workbook(cover=[[1, 2], [3, 5]]))), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as changed:
        for name in original.namelist():
            changed.writestr(name, original.read(name).replace(b"A1:B2", b"A1:XFD1048576"))
    assert parsed(stream.getvalue()).values.tolist() == [[1, 2], [3, 5]]


def test_a_missing_extra_is_named(monkeypatch):
    content = workbook(cover=[[1, 2]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(SimdslError, match="pip install openpyxl"):
        parsed(content)


def test_the_example_fingerprints_agree_with_rdkit():
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    smiles, names = zip(*map(str.split, (EXAMPLES / "nci_200.smi").read_text().splitlines()), strict=True)
    data = read(EXAMPLES / "nci_200.fps")
    assert data.labels == names
    assert_array_equal(data.to_dense(), [morgan.GetFingerprintAsNumPy(Chem.MolFromSmiles(s)) for s in smiles])


@pytest.mark.parametrize(
    "content, width",
    [
        ("#FPS1\n#num_bits=12\n#type=x\n0100\tacide é\textra\n000A\t007\n", 12),
        ("#FPS1\r\n#num_bits=12\r\n0100\tacide é\r\n\r\n000a\t007".encode("utf-16"), 12),
        ("#FPS1\n#num_bits=12\n0100\tacide é\n#FPS1\n#num_bits=12\n000a\t007\n", 12),
        ("0100\tacide é\n000a\t007\n", 16),
    ],
)
def test_fps(content, width):
    data = parsed(content, format="fps")
    assert (data.shape, data.labels) == ((2, width), ("acide é", "007"))
    assert np.argwhere(data.to_dense()).tolist() == [[0, 0], [1, 9], [1, 11]]


@pytest.mark.parametrize(
    "content, options",
    [
        ("whole milk,tea\nNA\ntea,007,tea\n", {}),
        ('whole milk , tea,,\r\n\r\n"NA",,,\r\ntea,007,,\r\n'.encode("utf-8-sig"), {}),
        ("whole\xa0milk;tea\nNA\ntea;007", {}),
        ("sep=|\nwhole milk|tea\nNA\ntea|007", {}),
        ("id\titems\n1\twhole milk\ttea\n2\tNA\n3\ttea\t007\n", {"labels": 0, "header": True}),
        ("whole milk,tea,bag\nNA\ntea,007\n", {"drop": "bag"}),
    ],
)
def test_baskets(content, options):
    data = parsed(content, format="basket", **options)
    assert data.columns == ("007", "NA", "tea", "whole milk") and not data.width_known
    assert_array_equal(data.to_dense(), [[0, 0, 1, 1], [0, 1, 0, 0], [1, 0, 1, 0]])


SHOP = "tea,milk\nmilk\njam,tea\n"


@pytest.mark.parametrize(
    "title, body, lines",
    [
        ("Sales in May\n", SHOP * 4, "1"),
        ("Item 1,Item 2\n", SHOP * 4, "1"),
        ("Sales\nMay, 2024\n", SHOP * 4, "1-2"),
        ("Sales\n\n", SHOP, "1"),
        ("# Sales\n", SHOP, "1"),
        ("Sales, by number\n", "1 2\n3 4\n5\n6 7\n", "1"),
    ],
)
def test_a_title_is_not_taken_for_a_basket(title, body, lines):
    with pytest.raises(DataError, match=f"title .* --skip-lines {lines}, "):
        parsed(title + body, format="basket")
    clean = parsed(body, format="basket")
    data = parsed(title + body, format="basket", skip_lines=range(1, int(lines[-1]) + 1))
    assert data.columns == clean.columns and (data.values != clean.values).nnz == 0
    assert len(parsed(title + body, format="basket", header=False)) == len(clean) + int(lines[-1])


def test_rare_items_are_no_title_where_they_are_usual():
    assert len(parsed("".join(f"rare {i}\n{SHOP}" for i in range(5)), format="basket")) == 20


def test_baskets_of_numbers_and_their_transpose(tmp_path):
    (path := tmp_path / "shop.BASKET.gz").write_bytes(gzip.compress(b"1 2 \n2\n2  3\n"))
    assert read(path, universe=10).shape == (3, 10)
    items = read(path, transpose=True)
    assert items.labels == ("1", "2", "3") and items.width_known
    assert_array_equal(items.to_dense(), [[1, 0, 0], [1, 1, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("#FPS1\n#num_bits=16\n", {}, "no fingerprints"),
        ("#FPS1\n#num_bits=16\n0100\ta\n01\tb\n", {}, "Line 4 .* 2 hexadecimal digits.* take 4"),
        ("#FPS1\n0100\ta\n01g0\tb\n", {}, "Line 3 .*'g' at column 3"),
        ("#FPS1\n0100\ta\n0100", {}, "Line 3 .* a tab"),
        ("#FPS1\n010\ta\n", {}, "3 hexadecimal digits"),
        ("#FPS1\n#num_bits=12\n0010\ta\n", {}, "Line 3 .*beyond"),
        ("#FPS1\n#num_bits=99999999999999\n", {}, "limit"),
        ("#FPS1\n#num_bits=16\n0100\ta\n#num_bits=15\n", {}, "Line 4 .*num_bits=15"),
        ("a,b;c\n", {"format": "basket"}, "--separator"),
        (npy_header((10**9, 10**9)), {}, "needs 8,000,000,000,000,000,000 bytes"),
        (npy_header((10**12, 0)), {}, "limit"),
        (saved(SAVERS["npy"])[:-1], {}, "damaged"),
        (saved(lambda stream: np.save(stream, np.array([[{}]]))), {}, "pickled"),
        (saved(lambda stream: np.savez(stream, X=VALUES, Y=VALUES)), {}, "--sheet"),
        (saved(SAVERS["csr npz"])[:-30], {}, "damaged"),
        (sparse_npz(format="coo", shape=[10**12, 3], row=[0], col=[0]), {}, "limit"),
        (sparse_npz(format="csc", shape=[2, 1], indices=[10**9], indptr=[0, 1]), {}, "damaged"),
        (MARKET + "3 3 999999999999\n1 1 1\n", {}, "declares 999,999,999,999 entries"),
        (MARKET + "999999999999 3 1\n1 1 1\n", {}, "limit"),
        (MARKET + "3 3 1\n1 1 1,5\n", {}, "Line 3 .*'1 1 1,5'"),
        (MARKET + "3 3 2\n1 1 1\n", {}, "not a readable"),
        (MARKET + "3 3 1\n4 1 1\n", {}, "Line 3"),
        (saved(SAVERS["parquet"])[:-5], {}, "not a readable Parquet"),
        (workbook(cover=[["p", "q"], [1, 2], [1, "#DIV/0!"], [1, 2]]), {}, "'#DIV/0!' at line 3"),
        (workbook(), {}, "is empty"),
        ("1,2\n", {"format": "npy"}, "not a readable NPY"),
        ("1,2\n", {"format": "xml"}, "one of csv"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_files(content, options, message):
    with pytest.raises(DataError, match=message):
        parsed(content, **options)


def test_molecules_are_not_a_table():
    with pytest.raises(DataError, match="fingerprints"):
        read(EXAMPLES / "nci_200.smi")

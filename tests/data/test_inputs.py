import datetime
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator
from scipy import sparse

from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import require_numbers
from simdsl.data.dataset import Dataset
from simdsl.data.inputs import as_dataset, as_row, as_rows
from simdsl.errors import DataError

NAN = np.nan
TABLE = [[1, 0, 1], [0, 0, 1]]
COLUMNS = {"p": [1, 0], "q": [0, 0], "r": [1, 1]}
MOLECULES = [Chem.MolFromSmiles(smiles) for smiles in ("CCO", "c1ccccc1O", "CC(=O)NC")]


def numbers(data):
    return require_numbers(data, allow_missing=True)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        tuple(map(tuple, TABLE)),
        [np.array(row) for row in TABLE],
        [pd.Series(row) for row in TABLE],
        [[Fraction(1), False, Decimal(1)], [0, 0.0, np.True_]],
        *[np.array(TABLE, dtype) for dtype in (bool, np.uint8, np.int64, np.float16, ">f8", object)],
        np.asfortranarray(TABLE),
        np.ma.array(TABLE),
        np.rec.fromarrays(COLUMNS.values(), names="p,q,r"),
        Bits.from_dense(TABLE),
        Dataset(np.array(TABLE, object)),
        Dataset(sparse.coo_matrix(TABLE)),
        *[make(TABLE) for make in (sparse.csr_matrix, sparse.coo_array, sparse.csc_array, sparse.lil_array)],
        sparse.dok_array(TABLE),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"p": "Int8", "q": "boolean", "r": "Float64"}),
        pd.DataFrame(COLUMNS).astype(pd.SparseDtype(int, 0)),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.Series([np.array(row) for row in TABLE]),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
    ],
    ids=lambda table: type(table).__name__,
)
def test_every_kind_of_table(table):
    assert_array_equal(numbers(as_dataset(table)), TABLE)


@pytest.mark.parametrize(
    "vector",
    [
        [0, 1, 1],
        (False, True, True),
        [[0, 1, 1]],
        np.array([0, 1, 1]),
        np.array([0, 1, 1], object),
        pd.Series([0, 1, 1]),
        pl.Series([0, 1, 1]),
        pa.array([0, 1, 1]),
        sparse.coo_array(np.array([0, 1, 1])),
        sparse.csr_matrix([0, 1, 1]),
        Bits.from_dense([0, 1, 1]),
    ],
    ids=lambda vector: type(vector).__name__,
)
def test_every_kind_of_vector(vector):
    assert_array_equal(numbers(as_row(vector)), [[0, 1, 1]])
    assert_array_equal(numbers(as_rows(vector)), [[0, 1, 1]])


@pytest.mark.parametrize(
    "table",
    [
        [[1, None], [0, 1]],
        np.ma.array([[1, 7], [0, 1]], mask=[[0, 1], [0, 0]]),
        [np.ma.array([1, 7], mask=[0, 1]), np.ma.array([0, 1])],
        pd.DataFrame({"p": [1, 0], "q": pd.array([None, True], "boolean")}),
        pd.DataFrame({"p": [1, 0], "q": pd.array([None, 1], "Int64")}),
        pd.DataFrame({"p": [1, 0], "q": pd.array([None, 1], "Float64")}),
        pl.DataFrame({"p": [True, False], "q": [None, 1]}),
        pa.table({"p": [1, 0], "q": [None, True]}),
        pa.table({"p": [1, 0], "q": [None, 1.0]}),
    ],
)
def test_missing_cells_become_nan(table):
    assert_array_equal(numbers(as_dataset(table)), [[1, NAN], [0, 1]])


@pytest.mark.parametrize(
    "table, cause",
    [
        ([[1, 2], [3]], "row 0 has 2 entries and row 1 has 1"),
        ([["milk"], ["tea", "milk"]], "as a set"),
        ([[1, 2], None], "Row 1 is None"),
        ([{1}, [1]], "Row 1 is of type list"),
        ([[1, [2, 3]]], "sequences"),
        ([1, 2], "single vector"),
        ("zoo.csv", "sd.read"),
        (np.zeros((2, 2, 2)), r"\(2, 2, 2\)"),
        (np.zeros((2, 0)), "no columns"),
        (pd.DataFrame(index=[1]), "no columns"),
        ([], "empty"),
        (3, "got int"),
        ([[1j]], "complex"),
        (np.array([["2020-01-01"]], "datetime64[D]"), "dates"),
        (pd.DataFrame({"when": pd.to_datetime(["2020-01-01"]), "n": 1}), "'when' holds dates"),
        (pl.DataFrame({"when": [datetime.date(2020, 1, 1)]}), "type date at row 0, column 'when'"),
        ([[0.5, 2**53 + 1]], r"row 0, column 1.*2\^53"),
        ([[10**400, 1]], r"2\^53"),
        (pd.DataFrame({"id": [2**53 + 1], "n": 0.5}), r"'id'.*2\^53"),
        (pl.DataFrame({"id": [2**53 + 1, None]}), r"'id'.*2\^53"),
        ({"p": [1, 2]}, "rows or columns"),
        ([{None}], "no item"),
    ],
)
def test_refusals(table, cause):
    with pytest.raises(DataError, match=cause):
        as_dataset(table)


def test_a_table_is_not_a_vector():
    with pytest.raises(DataError, match="has 2 rows"):
        as_row(TABLE)


def test_arrays_are_not_copied():
    array = np.ones((3, 4))
    assert require_numbers(as_dataset(array)) is array
    assert np.shares_memory(as_dataset(array)[1:].values, array)
    rows = sparse.csr_array(array)
    assert np.shares_memory(as_dataset(rows).values.data, rows.data)


def test_sparse_input_is_tidied_in_a_copy():
    rows = sparse.csr_array((np.array([200, 0, 200], np.uint8), [2, 0, 2], [0, 3]), shape=(1, 3))
    values = as_dataset(rows).values
    assert (values.data.tolist(), values.indices.tolist()) == ([400], [2])
    assert (rows.data.tolist(), rows.indices.tolist()) == ([200, 0, 200], [2, 0, 2])
    assert as_dataset(sparse.coo_array((np.uint8([200, 200]), ([0, 0], [0, 0])))).values.data == [400]


def test_sparse_indices_out_of_bounds_are_refused():
    with pytest.raises(DataError, match="damaged"):
        as_dataset(sparse.csr_array(([1.0], [9], [0, 1]), shape=(1, 3)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        pa.table,
        lambda f: pa.table(f.reset_index()),
        lambda f: pl.from_pandas(f.reset_index()),
        lambda f: pl.from_pandas(f.reset_index()).lazy(),
        lambda f: dd.from_pandas(f, 2),
    ],
)
def test_labels_and_text_columns_are_kept(convert):
    frame = pd.DataFrame({"n": [1, 2, 3], "colour": ["red", None, "blue"]}, pd.Index(list("xyz"), name="id"))
    data = as_dataset(convert(frame))
    assert (data.labels, data.label_name, data.columns) == (("x", "y", "z"), "id", ("n", "colour"))
    assert data.categories == {1: ("blue", "red")}
    assert_array_equal(data.values, [[1, 1], [2, NAN], [3, 0]])
    assert data.to_frame().loc["z"].tolist() == [3, "blue"]


def test_a_leading_category_is_not_taken_for_labels():
    data = as_dataset(pl.DataFrame({"colour": ["red"] * 5 + ["blue"], "n": range(6)}))
    assert data.labels is None and data.categories == {0: ("blue", "red")}


def test_numbered_categories_are_categories():
    assert as_dataset(pd.DataFrame({"soil": pd.Categorical([3, 1])})).categories == {0: ("1", "3")}


def test_rdkit_bit_vectors():
    vectors = [MACCSkeys.GenMACCSKeys(molecule) for molecule in MOLECULES]
    assert_array_equal(as_dataset(vectors).values.to_dense(), [vector.ToList() for vector in vectors])
    assert as_row(vectors[1]).values == as_dataset(vectors).values[1]
    assert as_dataset(pd.Series(vectors, list("xyz"))).labels == ("x", "y", "z")
    with pytest.raises(DataError, match="Row 1 is None"):
        as_dataset([vectors[0], None])


def test_rdkit_vectors_keep_their_names():
    named = dict(zip("xyz", map(MACCSkeys.GenMACCSKeys, MOLECULES), strict=True))
    for vectors in (named, pd.Series(named)):
        data = as_dataset(vectors)
        assert data.labels == ("x", "y", "z") and data.values == as_dataset([*named.values()]).values


def test_rdkit_counts_and_unfolded_vectors():
    morgan = rdFingerprintGenerator.GetMorganGenerator(fpSize=64)
    for make, known in [(morgan.GetCountFingerprint, True), (morgan.GetSparseCountFingerprint, False)]:
        vectors = [make(molecule) for molecule in MOLECULES]
        data = as_dataset(vectors)
        assert data.width_known == known
        for row, vector in zip(data.to_dense(), vectors, strict=True):
            assert {data.columns[j]: row[j] for j in np.flatnonzero(row)} == vector.GetNonzeroElements()


def test_sets_have_an_open_universe():
    data = as_dataset({"ann": {"tea", "milk"}, "bob": set(), "cy": Counter(tea=3)})
    assert (data.labels, data.columns, data.width_known) == (("ann", "bob", "cy"), ("milk", "tea"), False)
    assert_array_equal(data.to_dense(), [[1, 1], [0, 0], [0, 3]])
    wide = data.with_universe(10**9)
    assert wide.width_known and wide.shape == (3, 10**9)
    assert wide.drop(["tea"]).shape == (3, 10**9 - 1)
    with pytest.raises(DataError, match="hold 2 different"):
        data.with_universe(1)


@pytest.mark.parametrize("form", [np.array, Bits.from_dense, sparse.csr_array])
def test_selection(form):
    data = Dataset(form(TABLE), ("x", "y"), ("p", "q", "r"))
    assert data.select(["r", 0]).columns == ("r", "p")
    assert_array_equal(data.select(["r", 0]).to_dense(), [[1, 1], [1, 0]])
    assert_array_equal(data.drop(["q"]).to_dense(), [[1, 1], [0, 1]])
    assert_array_equal(data.transposed().to_dense(), np.transpose(TABLE))
    assert data.transposed().labels == ("p", "q", "r")
    for rows in (1, -1, [1], slice(1, None), [False, True]):
        assert data[rows].labels == ("y",)
        assert_array_equal(data[rows].to_dense(), TABLE[1:])


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(DataError, match="Did you mean 'height'"):
        as_dataset(pd.DataFrame({"height": [1]})).select(["hieght"])


def aligned(x, y):
    return [data.to_dense().tolist() for data in align(as_rows(x), as_rows(y))]


def test_columns_match_by_name():
    assert aligned(pd.DataFrame({"h": [1], "w": [5]}), pd.Series({"w": 5, "h": 1})) == [[[1, 5]], [[1, 5]]]
    assert aligned(pd.DataFrame([[1, 5]]), pd.DataFrame({1: [5], 0: [1]})) == [[[1, 5]], [[1, 5]]]


def test_unnamed_columns_match_by_position():
    for plain in ([2, 3], pd.DataFrame([[2, 3]])):
        assert aligned(pd.DataFrame({"w": [5], "h": [1]}), plain) == [[[5, 1]], [[2, 3]]]


def test_sets_meet_over_their_union():
    assert aligned({"b", "c"}, {"a", "c"}) == [[[1, 1, 0]], [[0, 1, 1]]]
    assert aligned(set(), set()) == [[[0]], [[0]]]
    x, y = align(as_row({"b"}, universe=5), as_row({"a"}))
    assert x.width_known and y.width_known and x.width == y.width == 5


def test_sets_take_the_columns_of_a_table():
    assert aligned({"r"}, pd.DataFrame(COLUMNS))[0] == [[0, 0, 1]]
    assert aligned(TABLE, {0, 2})[1] == [[1, 0, 1]]


def test_text_matches_by_spelling():
    x, y = align(as_dataset([["red", "x"], ["tan", "2"]]), as_dataset([["blue", 2], ["tan", None]]))
    assert x.categories == y.categories == {0: ("red", "tan", "blue"), 1: ("2", "x")}
    assert_array_equal(x.values, [[0, 1], [1, 0]])
    assert_array_equal(y.values, [[2, 0], [1, NAN]])
    assert aligned([[2], [7]], [["7"], ["x"]]) == [[[0], [1]], [[1], [2]]]


@pytest.mark.parametrize(
    "x, y, cause",
    [
        ([1, 0, 0, 0], [0, 0, 0, 0, 1, 0, 0, 0], "4 entries.*8"),
        (Bits([[1]], 7), Bits([[1]], 8), "7 entries.*8"),
        (pd.Series({"h": 1, "w": 2}), pd.Series({"h": 1, "z": 2}), "has 'w'.*has 'z'"),
        (pd.Series([1, 2, 3], list("hhw")), pd.Series([1, 2, 3], list("whh")), "several are named 'h'"),
        ({"tea"}, pd.DataFrame(COLUMNS), "no column 'tea'"),
        ({1}, pd.DataFrame(TABLE, columns=[5, 7, 9]), "lacks 1"),
    ],
)
def test_tables_that_do_not_match(x, y, cause):
    with pytest.raises(DataError, match=cause):
        aligned(x, y)


def test_no_library_is_imported_unless_used():
    script = (
        "import sys; from simdsl.data import checks, inputs;"
        "checks.require_bits(inputs.as_dataset([[1, 0]]));"
        "print(*{'pandas', 'scipy', 'polars', 'pyarrow', 'rdkit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""

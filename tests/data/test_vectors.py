"""Columns of embeddings and fingerprints, and fingerprints of different types."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem, DataStructs
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator

import simdsl as sd
from simdsl.data.inputs import as_dataset

NAMES = ("a", "b", "c")
VECTORS = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
SMILES = ["CCO", "c1ccccc1O", "CC(=O)NC"]
MOLECULES = list(map(Chem.MolFromSmiles, SMILES))
MORGAN = rdFingerprintGenerator.GetMorganGenerator(fpSize=64)


def through_parquet(table, **options):
    pq.write_table(table, stream := io.BytesIO(), row_group_size=max(2, len(table) // 2))
    return sd.read(io.BytesIO(stream.getvalue()), **options)


FORMS = {
    "parquet": through_parquet,
    "arrow": as_dataset,
    "polars": lambda table: as_dataset(pl.from_arrow(table)),
    "pandas": lambda table: as_dataset(table.to_pandas()),
    "pandas on arrow": lambda table: as_dataset(table.to_pandas(types_mapper=pd.ArrowDtype)),
}
each_form = pytest.mark.parametrize("load", FORMS.values(), ids=FORMS)


@each_form
@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float32()), pa.list_(pa.float32(), 5)]
)
def test_embeddings(load, kind):
    column = pa.array([VECTORS[0], *VECTORS], kind)
    data = load(pa.table({"vector": column, "word": ["z", *NAMES]}).slice(1))
    assert (data.labels, data.label_name, data.values.dtype) == (NAMES, "word", np.float32)
    assert_array_equal(data.values, VECTORS)
    assert list(map(str, load(pa.table({"id": [7, 3, 9], "vector": column[1:]})).labels)) == ["7", "3", "9"]
    assert load(pa.table({"id": [b"a", b"b", b"c"], "vector": column[1:]})).shape == (3, 5)


@each_form
@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(8), pa.large_binary()])
def test_packed_fingerprints(load, kind):
    vectors = list(map(MORGAN.GetFingerprint, MOLECULES))
    column = pa.array([bytes(8), *map(DataStructs.BitVectToBinaryText, vectors)], kind)
    data = load(pa.table({"id": ["z", *NAMES], "fp": column}).slice(1))
    assert data.labels == NAMES and data.values == as_dataset(vectors).values and data.width_known


@pytest.mark.parametrize("order", ["little", "big"])
def test_padding_never_counts(order):
    bits = np.array([MACCSkeys.GenMACCSKeys(molecule).ToList()[1:] for molecule in MOLECULES])
    table = pa.table({"fp": list(map(bytes, np.packbits(bits, axis=1, bitorder=order)))})
    assert_allclose(
        sd.measure("jaccard").pairwise(through_parquet(table)), sd.measure("jaccard").pairwise(bits)
    )
    with pytest.raises(sd.DataError, match="universe="):
        sd.measure("d").pairwise(through_parquet(table))
    assert_array_equal(
        sd.measure("d").pairwise(through_parquet(table, universe=166)), (1 - bits) @ (1 - bits).T
    )


@each_form
def test_lists_of_text_are_sets(load):
    data = load(pa.table({"id": NAMES, "tags": [["x", "y"], [], ["y"]]}))
    assert data.sets and data.to_dense().tolist() == [[1, 1], [0, 0], [0, 1]]


@each_form
@pytest.mark.parametrize(
    "columns, message",
    [
        ({"v": [[1.0], [1.0, 2.0]]}, "differ in length"),
        ({"v": [[1.0], None]}, "Row 1 has no vector"),
        ({"v": [[[1.0]], [[2.0]]]}, "must hold numbers"),
        ({"v": [MORGAN.GetFingerprint(MOLECULES[0]).ToBinary()] * 2}, "BitVectToBinaryText"),
        ({"id": ["a", "b"], "v": [[1.0], [2.0]], "year": [2001, 2001]}, "year"),
        ({"v": [[1.0], [2.0]], "w": [[1.0], [2.0]]}, "beside them"),
    ],
)
def test_bad_columns(load, columns, message):
    with pytest.raises(sd.DataError, match=message):
        load(pa.table(columns))


@each_form
def test_no_object_is_made_for_each_cell(load, tmp_path):
    values = np.random.default_rng(0).random((500, 400))
    table = pa.table({"id": range(500), "v": pa.FixedSizeListArray.from_arrays(values.ravel(), 400)})
    load(table[:2])
    if load is through_parquet:
        pq.write_table(table, table := tmp_path / "vectors.parquet")
        load = sd.read
    tracemalloc.start()
    data = load(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(data.values, values)
    assert peak < 3 * values.nbytes


def test_a_frame_of_rdkit_vectors():
    vectors = list(map(MORGAN.GetFingerprint, MOLECULES))
    data = as_dataset(pd.DataFrame({"smiles": SMILES, "fp": vectors}))
    assert data.labels == tuple(SMILES) and data.values == as_dataset(vectors).values


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
@pytest.mark.parametrize("cells, message", [(SMILES, "make fingerprints"), ([b"\1\2", b"\3\4"], "sd.Bits")])
def test_text_and_bytes_are_told_what_to_do(form, cells, message):
    with pytest.raises(sd.DataError, match=message) as error:
        sd.measure("jaccard").pairwise(form(cells))
    assert error.type is sd.DataError


def fps(kind, path):
    path.write_text(f"#FPS1\n#num_bits=16\n{kind}\n0f00\ta\n0301\tb\n")
    return sd.read(path)


@pytest.mark.parametrize("formula", ["jaccard", "presence(jaccard)", "dist"])
@pytest.mark.parametrize("source", ["fps", "rdkit"])
def test_unlike_fingerprints_are_refused_everywhere(tmp_path, source, formula):
    if source == "fps":
        first, second = (fps(f"#type=Morgan/1 radius={r}", tmp_path / f"{r}.fps") for r in (2, 3))
    else:
        first, second = (
            list(map(make, MOLECULES))
            for make in (MORGAN.GetCountFingerprint, MORGAN.GetSparseCountFingerprint)
        )
    measure = sd.measure(formula)
    for x, y in ((first, second), (second, first)):
        sd.Index(x).save(tmp_path / "saved")
        for compare in (
            measure.pairwise,
            measure.paired,
            lambda x, y: measure(x[0], y[0]),
            lambda x, y: sd.Index(x).search(y, measure),
            lambda x, y: sd.Index.load(tmp_path / "saved").search(y, measure),
        ):
            with pytest.raises(sd.DataError, match="different types"):
                compare(x, y)


def test_like_fingerprints_are_compared(tmp_path):
    first = fps("#type=Morgan/1 radius=2 size=16", tmp_path / "first.fps")
    for kind in ("#type=Morgan/1  size=16 radius=2 ", "#software=another"):
        assert sd.measure("jaccard")(first[0], fps(kind, tmp_path / "second.fps")[1]) == 2 / 5
    assert sd.measure("jaccard")(first[0], DataStructs.CreateFromBitString("11" + "0" * 14)) == 0.5
    with pytest.raises(sd.DataError, match=r"Line 4 .*type=B"):
        fps("#type=A\n#type=B", tmp_path / "joined.fps")


@pytest.mark.parametrize(
    "spell, cause",
    [
        (lambda row: row.astype("f4").tobytes(), "float32"),
        (lambda row: row.tobytes(), "float64"),
        (lambda row: row.tobytes().hex().encode(), "text"),
        (lambda row: bytes(ord("0") + int(value > 0) for value in row), "text"),
    ],
)
def test_bytes_that_are_no_bits(spell, cause):
    cells = [*map(spell, np.random.default_rng(0).normal(size=(3, 8)))]
    with pytest.raises(sd.DataError, match=cause):
        sd.measure("cosine").pairwise(pd.DataFrame({"id": list("abc"), "vector": cells}))


def test_bytearrays_and_categorical_items():
    polars, jaccard = pytest.importorskip("polars"), sd.measure("jaccard")
    items = polars.DataFrame({"tags": [["x", "y"], ["x"]]}).cast({"tags": polars.List(polars.Categorical)})
    for frame in (pd.DataFrame({"fp": [bytearray([3]), bytearray([1])]}), items, items.to_arrow()):
        assert np.asarray(jaccard.pairwise(frame))[0, 1] == 0.5

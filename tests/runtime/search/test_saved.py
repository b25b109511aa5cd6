"""The index file."""

import json
import mmap
import os
import struct
import zlib
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.runtime.search import saved
from tests.runtime.search.reference import fingerprints, listed, measurements, sorted_hits

VERSION_1 = Path(__file__).parent / "version_1"
"""Written by the first release from `VERSION_1_DATA`. These files must never be written again."""

NAMES = [
    "NA",
    "007",
    "é\n\udc80",
    7,
    2**70,
    0.1,
    float("inf"),
    True,
    None,
    ("a", (1, 2.5)),
    b"\0x",
    date(2020, 2, 29),
]
VERSION_1_DATA = {
    "bits": sd.Bits.from_dense((np.arange(2050)[:, None] * 37 >> np.arange(11)) & 1),
    "table": sd.Dataset(
        np.column_stack((np.arange(13) / 4, np.arange(13) % 2)),
        (*NAMES, pd.Timestamp("2020-02-29 12:30")),
        ("size", "colour"),
        {1: ("blue", "red")},
        label_name="name",
    ),
    "sets": {"p": {"milk": 2, 5: 1}, "q": {"tea": 0.5}, "r": {}},
}
DATA = {
    **VERSION_1_DATA,
    "few bits": fingerprints(0, 9, 70),
    "big-endian floats": measurements(0, 30, 3).astype(">f4"),
    "long doubles": measurements(0, 30, 3).astype(np.longdouble),
    "integers by column": np.asfortranarray(np.arange(12).reshape(4, 3)),
    "sparse": csr_array(measurements(0, 30, 3)),
    "no rows": np.empty((0, 3)),
}


def assert_same(loaded, index):
    for field in ("shape", "labels", "label_name", "columns", "categories", "sets", "universe", "is_sparse"):
        assert getattr(loaded.data, field) == getattr(index.data, field), field
    assert np.array_equal(loaded.data.to_dense(), index.data.to_dense())
    measure = "nominal(jaccard)" if index.data.categories else "manhattan"
    assert listed(loaded.search(index.data[:40], measure)) == listed(index.search(index.data[:40], measure))


@pytest.mark.parametrize("name", DATA)
def test_what_is_saved_comes_back(name, tmp_path):
    index = sd.Index(DATA[name])
    index.save(tmp_path / "index")
    assert_same(sd.Index.load(tmp_path / "index"), index)


@pytest.mark.parametrize("name", VERSION_1_DATA)
def test_files_of_version_1_open(name):
    index = sd.Index(VERSION_1_DATA[name], universe=9 if name == "sets" else None)
    assert_same(sd.Index.load(VERSION_1 / f"{name}.idx"), index)


def test_the_columns_of_version_1_are_searched():
    index, bits = sd.Index.load(VERSION_1 / "bits.idx"), VERSION_1_DATA["bits"]
    expected = sorted_hits(sd.measure("jaccard").pairwise(bits[:50], bits), "similarity", k=10)
    assert listed(index.search(bits[:50], "jaccard")) == expected
    assert index._columns._last is None


def test_labels_keep_their_types():
    labels = sd.Index.load(VERSION_1 / "table.idx").data.labels
    assert list(map(type, labels[:-1])) == list(map(type, NAMES))


@pytest.mark.parametrize("name", VERSION_1_DATA)
def test_a_loaded_index_does_not_change_with_its_file(tmp_path, name):
    path = tmp_path / "index"
    path.write_bytes((VERSION_1 / f"{name}.idx").read_bytes())
    index = sd.Index.load(path)
    for content in (bytes(path.stat().st_size), b""):
        path.write_bytes(content)  # In place, as cp does.
        assert_same(index, sd.Index.load(VERSION_1 / f"{name}.idx"))


def test_nor_does_an_index_of_a_memory_map(tmp_path):
    np.save(path := tmp_path / "rows.npy", np.arange(6.0).reshape(3, 2))
    index = sd.Index(np.load(path, mmap_mode="r"))
    np.save(path, np.full((3, 2), 7.0))
    assert index.search([4, 5], "manhattan", k=2)[0].scores.tolist() == [0, 4]


def test_an_index_too_large_to_read_is_mapped_and_survives_the_files_replacement(tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "memory_limit", lambda: 1000)
    path, bits = tmp_path / "index", VERSION_1_DATA["bits"]
    sd.Index(bits).save(path)
    index = sd.Index.load(path)
    for array in (index.data.values.packed, index._columns.own.blocks):
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array.obj, mmap.mmap)
    index.save(path)
    sd.Index([[2, 3]]).save(path)
    assert_same(index, sd.Index(bits))


def test_any_damage_is_an_error(tmp_path):
    path, whole = tmp_path / "index", (VERSION_1 / "bits.idx").read_bytes()
    places = [*range(40), *range(40, len(whole), 997), *range(len(whole) - 8, len(whole))]
    flipped = (whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :] for place in places)
    for content in (*flipped, *(whole[:place] for place in places), whole + b"\n"):
        path.write_bytes(content)
        with pytest.raises(sd.DataError, match="damaged"):
            sd.Index.load(path)


def rewritten(path, change, version=1):
    """The bits of version 1, changed and given a right checksum. This follows the manual."""
    whole = (VERSION_1 / "bits.idx").read_bytes()
    magic, _, length = struct.unpack_from("<8sQQ", whole)
    header, body = json.loads(whole[24 : 24 + length]), bytearray(whole[-(-(24 + length) // 64) * 64 : -4])
    arrays = {
        name: np.ndarray(place["shape"], place["dtype"], body, place["offset"])
        for name, place in header["arrays"].items()
    }
    change(header, arrays)
    text = json.dumps(header).encode()
    content = struct.pack("<8sQQ", magic, version, len(text)) + text + bytes(-(24 + len(text)) % 64) + body
    path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    return path


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    assert len(sd.Index.load(rewritten(tmp_path / "index", lambda *_: None))) == 2050
    with pytest.raises(sd.DataError, match=r"version 2 .* Upgrade"):
        sd.Index.load(rewritten(tmp_path / "index", lambda *_: None, version=2))


@pytest.mark.parametrize(
    "change",
    [
        lambda header, arrays: header.pop("labels"),
        lambda header, arrays: header.update(labels=["one"]),
        lambda header, arrays: header.update(shape=[2050, 12]),
        lambda header, arrays: header["arrays"]["order"].update(dtype="|O"),
        lambda header, arrays: header["arrays"]["order"].update(offset=10**9),
        lambda header, arrays: header["arrays"]["totals"].update(shape=[2]),
        lambda header, arrays: arrays["order"].put(0, 2050),
        lambda header, arrays: arrays["ends"].put(-1, 2049),
        lambda header, arrays: arrays["blocks"].put(-1, 255),
    ],
)
def test_a_file_that_breaks_the_format_is_refused(change, tmp_path):
    with pytest.raises(sd.DataError, match="does not follow the index format"):
        sd.Index.load(rewritten(tmp_path / "index", change))


def test_other_files_are_named(tmp_path):
    with pytest.raises(sd.DataError, match="No such file"):
        sd.Index.load(tmp_path / "absent")
    with pytest.raises(sd.DataError, match="not a saved index"):
        sd.Index.load(__file__)


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "index"
    sd.Index([[2, 3]]).save(path)
    before = path.read_bytes()
    with pytest.raises(sd.DataError, match="is a Decimal, which an index file cannot hold"):
        sd.Index(sd.Dataset(np.ones((1, 2)), [Decimal(1)])).save(path)

    def interrupted(start, arrays):
        yield start
        raise KeyboardInterrupt

    monkeypatch.setattr(saved, "_pieces", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sd.Index([[4, 5]]).save(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["index"])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import simdsl as sd
from simdsl.data import checks, memory
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError

FORMS = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int64, np.float32, np.float64])
def test_flags_of_any_type(form, dtype):
    flags = np.random.default_rng(0).random((700, 203)) < 0.3
    data = as_dataset(form(flags.astype(dtype)))
    assert checks.is_binary(data)
    assert_array_equal(checks.require_bits(data).packed, np.packbits(flags, axis=1, bitorder="little"))
    assert_array_equal(checks.require_sparse(data, binary=True).toarray(), flags)
    values = checks.require_numbers(data)
    assert values.dtype == np.float64 and values.flags.c_contiguous
    assert_array_equal(values, flags)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "value, check, remedy",
    [
        (3, checks.require_bits, "presence.*fuzzy"),
        (0.5, checks.require_bits, "presence.*fuzzy"),
        (np.int8(-1), checks.require_bits, "presence"),
        (np.uint8(160), checks.require_bits, "presence"),
        (np.nan, checks.require_bits, "skip_missing"),
        (np.nan, checks.require_numbers, "skip_missing"),
        (np.nan, checks.require_sparse, "skip_missing"),
        (-np.inf, checks.require_numbers, "finite"),
        (np.inf, lambda data: checks.require_numbers(data, allow_missing=True), "finite"),
        (2.0, lambda data: checks.check_binary(data, allow_missing=True), "presence"),
        (-1, lambda data: checks.require_numbers(data, nonnegative=True), "negative"),
        (2**53 + 1, checks.require_numbers, r"2\^53"),
        (np.int64(-(2**63)), checks.require_numbers, r"2\^53"),
    ],
)
def test_errors_name_row_column_and_remedy(form, value, check, remedy):
    values = np.ones((800, 200), np.asarray(value).dtype)
    values[5], values[700, 17] = 0, value
    data = as_dataset(form(values))
    assert not checks.is_binary(data)
    with pytest.raises(DataError, match=f"row 700, column 17.*{remedy}"):
        check(data)


def test_packed_bytes_are_not_read_as_values():
    with pytest.raises(DataError, match=r"sd\.Bits"):
        checks.require_bits(as_dataset(np.packbits([[1, 0, 1]], axis=1)))


def test_errors_use_labels():
    data = as_dataset(pd.DataFrame({"legs": [0, 4]}, ["bass", "bear"]), source="Y")
    with pytest.raises(DataError, match="Found 4 at row 'bear' of Y, column 'legs'"):
        checks.require_bits(data)


@pytest.mark.parametrize("check", [checks.require_bits, checks.require_numbers, checks.require_sparse])
def test_codes_of_text_never_pass_for_numbers(check):
    data = as_dataset(pd.DataFrame({"n": [0, 1], "type": ["bird", "fish"]}))
    assert not checks.is_binary(data)
    with pytest.raises(DataError, match=r"'bird' at row 0, column 'type'.*--drop.*on\(.*nominal"):
        check(data)


def test_missing_values_pass_where_allowed():
    for rows in ([[np.nan, 1]], [[np.nan, np.nan]]):
        assert_array_equal(
            checks.require_numbers(as_dataset(rows), allow_missing=True, nonnegative=True), rows
        )
        assert_array_equal(
            checks.require_sparse(as_dataset(rows), binary=True, allow_missing=True).toarray(), rows
        )


def test_a_huge_sparse_table_is_checked_but_not_made_dense():
    data = as_dataset(sparse.csr_array(([1], ([5], [7])), shape=(10**5, 10**10)))
    assert checks.require_sparse(data, binary=True).nnz == 1
    for check in (checks.require_numbers, checks.require_bits):
        with pytest.raises(DataError, match="limit is this machine's memory"):
            check(data)


def test_sets_ask_for_their_universe():
    with pytest.raises(DataError, match="universe="):
        checks.require_width(as_dataset([{1, 2}]))
    assert checks.require_width(as_dataset([{1, 2}], universe=9)) == 9


def test_no_rows():
    data = as_dataset(np.zeros((0, 9)))
    for check in (checks.require_bits, checks.require_numbers, checks.require_sparse):
        assert check(data).shape == (0, 9)


@pytest.mark.parametrize(("written", "is_limited"), [("1000000\n", True), ("max\n", False)])
def test_a_containers_memory_is_the_limit(written, is_limited, tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(written)
    monkeypatch.setattr(memory, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    assert (memory.memory_limit.__wrapped__() == 1_000_000) == is_limited


def test_lists_of_positions_are_told_from_amounts():
    with pytest.raises(sd.DataError, match="pass it as a set"):
        sd.measure("jaccard").pairwise([[1, 5, 9], [2, 5, 7]])
    assert sd.measure("jaccard")({1, 5, 9}, {2, 5, 7}) == 1 / 5

import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array

from simdsl.data.bits import Bits
from simdsl.errors import DataError


def test_bit_order_is_that_of_fps():
    rows = np.zeros((2, 16), int)
    rows[0, 0] = rows[1, 8] = 1
    assert [row.tobytes().hex() for row in Bits.from_dense(rows).packed] == ["0100", "0001"]


@pytest.mark.parametrize("width", [1, 7, 8, 9, 166, 1021])
@pytest.mark.parametrize("order", ["little", "big"])
def test_round_trip(width, order):
    dense = np.random.default_rng(width).random((9, width)) < 0.5
    bits = Bits(np.packbits(dense, axis=1, bitorder=order), width, bitorder=order)
    assert bits.shape == dense.shape
    assert np.array_equal(bits.to_dense(), dense)
    assert bits == Bits.from_dense(dense) == pickle.loads(pickle.dumps(bits))


@pytest.mark.parametrize("width", range(1, 11))
def test_unmarked_packbits_output_is_refused_or_keeps_its_counts(width):
    for number in range(2**width):
        row = [[number >> i & 1 for i in range(width)]]
        try:
            assert Bits(np.packbits(row, axis=1), width).to_dense().sum() == sum(row[0])
        except DataError as error:
            assert "bitorder='big'" in str(error)


def test_padding_is_cleared_in_a_copy():
    packed = np.array([[255, 255]], np.uint8)
    assert Bits(packed, 10, bitorder="little").packed.tolist() == [[255, 3]]
    assert packed.tolist() == [[255, 255]] and packed.flags.writeable


def test_clean_rows_are_not_copied():
    packed = np.ones((3, 2), np.uint8)
    assert np.shares_memory(Bits(packed, 16)[1:].packed, packed)


@pytest.mark.parametrize(
    "rows, expected", [(1, [2]), (-1, [3]), (slice(None, None, 2), [1, 3]), ([2, 0], [3, 1]), ([], [])]
)
def test_rows(rows, expected):
    assert Bits([[1], [2], [3]], 4)[rows].packed[:, 0].tolist() == expected


@pytest.mark.parametrize(
    "packed, n_bits, cause",
    [
        (np.zeros((2, 3), np.uint8), 32, "take 4 bytes"),
        (np.zeros((2, 8), bool), 8, "from_dense"),
        (np.zeros((2, 1), np.uint64), 64, "view"),
        ([[256]], 8, "uint8"),
        ([[1], [1, 2]], 8, "differ in length"),
        ([[1]], 0, "above 0"),
        ([[1]], 7.5, "whole number"),
    ],
)
def test_refusals(packed, n_bits, cause):
    with pytest.raises(DataError, match=cause):
        Bits(packed, n_bits)


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 2]],
        [["0", "1"]],
        [[0, 1], [1]],
        [[np.nan, 1]],
        np.ma.masked_equal([[0, 1]], 1),
        [{0, 1}],
        [[]],
        csr_array([[0, 1]]),
    ],
)
def test_only_zeros_and_ones_are_packed(rows):
    with pytest.raises(DataError):
        Bits.from_dense(rows)

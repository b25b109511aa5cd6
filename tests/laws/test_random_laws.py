"""The same laws, for formulas that nobody has seen."""

import pytest

import simdsl as sd
from tests.laws.laws import WITH_ZEROS, Laws, every_table
from tests.random_formulas import FAMILIES, binary_formula, numeric_formula


@pytest.mark.parametrize("text", [binary_formula(seed, family) for family in FAMILIES for seed in range(15)])
def test_binary(text):
    laws = Laws(sd.measure(text))
    for X, Y in every_table(4):
        laws.agree(X, Y)
    assert laws.undecided < laws.pairs / 2


@pytest.mark.parametrize("text", [numeric_formula(seed, family) for family in FAMILIES for seed in range(10)])
def test_numeric(text):
    laws = Laws(sd.measure(text))
    laws.allow_refusing_two_zero_vectors()
    laws.agree(WITH_ZEROS, WITH_ZEROS)
    for X, Y in every_table(2):
        laws.agree(X, Y)
    assert laws.undecided < laws.pairs / 2

"""The same laws, for formulas that nobody has seen."""

import pytest

import simdsl as sd
from tests.laws.laws import WITH_ZEROS, Laws, every_table
from tests.random_formulas import ALL_FAMILIES, binary_formula, numeric_formula


@pytest.mark.parametrize(
    "text", [binary_formula(seed, family) for family in ALL_FAMILIES for seed in range(15)]
)
def test_binary(text):
    laws = Laws(sd.measure(text))
    for X, Y in every_table(4):
        laws.agree(X, Y)
    assert laws.undecided < laws.pairs / 2


NUMERIC = [numeric_formula(seed, family) for family in ALL_FAMILIES for seed in range(10)]
NO_TERM_AT_EQUAL_ENTRIES = "S/(S*sum((x - mean(x))^2)) where S = mean(cosh((x/(x - y)^2)/(1 + abs(x - y)/x)))"


@pytest.mark.parametrize("text", [*NUMERIC, NO_TERM_AT_EQUAL_ENTRIES])
def test_numeric(text):
    laws = Laws(sd.measure(text))
    laws.allow_refusing_two_zero_vectors()
    laws.agree(WITH_ZEROS, WITH_ZEROS)
    for X, Y in every_table(2):
        laws.agree(X, Y)
    assert laws.undecided < laws.pairs / 2

"""The floats that guide every search, and the inversion that guides links, against the oracle and mpmath."""

import mpmath
import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.ir.functions import FUNCTIONS
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Trials
from simdsl.proofs.falsify.trials import on_tables
from simdsl.proofs.inversion import solutions
from tests import oracle
from tests.random_formulas import binary_formula, numeric_formula


def test_tables_agree_with_the_oracle():
    rows = np.random.default_rng(0).integers(1, 30, (4, 4))
    for tree in (sd.measure(binary_formula(seed, "algebraic", 2)).tree for seed in range(12)):
        found = on_tables(tree, rows, Setting(defined_only=True), {})
        for value, table in zip(found, rows.tolist(), strict=True):
            assert np.isnan(value) or value == pytest.approx(oracle.on_counts(tree, *table), abs=1e-9), tree


def test_repeated_positions_agree_with_the_oracle():
    entries, times = np.random.default_rng(1).uniform(0.1, 2, (2, 2, 3)), np.array([[1, 3, 0], [2, 1, 1]])
    trials, compared = Trials(entries, times.astype(float), keeps_unreliable=True), 0
    for tree in (sd.measure(numeric_formula(seed, "algebraic", depth=1)).tree for seed in range(12)):
        found = trials.measured(tree, {}, Setting("real", defined_only=True))
        for row in np.flatnonzero(~np.isnan(found)):
            x, y = np.repeat(entries[row], times[row], axis=1).tolist()
            assert found[row] == pytest.approx(oracle.on_vectors(tree, x, y), abs=1e-9), tree
            compared += 1
    assert compared > 12


@pytest.mark.parametrize("row", [row for row in FUNCTIONS.values() if row.inverse], ids=str)
def test_a_chain_is_undone_by_its_rows(row):
    t, value = sympy.symbols("t value", real=True)
    chain = 3 - 2 * row.apply(sympy, int(max(row.domain[0], 0)) + t / (2 + t))
    reached = sympy.lambdify(t, chain, "mpmath")(mpmath.mpf(3) / 4)
    found = [sympy.lambdify(value, solution, "mpmath")(reached) for solution in solutions(chain, value, t)]
    assert any(abs(candidate - 0.75) < 1e-9 for candidate in found)

"""The cases of a formula with kinks and conditions, against the oracle at single tables."""

from random import Random

import pytest

import simdsl as sd
from simdsl.analysis.calculus.conditions import cases, following, symbols
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, as_written
from tests import oracle


@pytest.mark.parametrize(
    "formula",
    [
        "abs(b - c)*sign(a*d - b*c) + min(a, b, 2*c)",
        "max((b - c)*(a - d), 0)/(c - b)",
        "a if b <= c and not a == d else (b != c or a > 2) + (d >= 2)",
        "sqrt(abs(a - b) - c) + (b - c)^-2",
        "atanh((b - c)/a) + acosh(a - d + 1)",
    ],
)
def test_each_table_lies_in_one_case_that_has_its_value(formula):
    tree, leaves, random = sd.measure(formula).tree, symbols(Setting()), Random(formula)
    outcomes = cases(following(tree, leaves))
    for _ in range(25):
        table = {count: random.randint(1, 3) for count in CELLS}
        point = {leaves(count): value for count, value in table.items()}
        [value] = (result for claims, result in outcomes if all(claim.subs(point) for claim in claims))
        expected = oracle.on_counts(as_written(tree), *table.values())
        assert float(value.subs(point)) == pytest.approx(expected, nan_ok=True)

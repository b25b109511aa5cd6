"""The one judge of counterexamples."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from simdsl.checker import replay
from simdsl.checker.claim import Claim
from simdsl.checker.exact import Undecided, Value
from simdsl.checker.example import Example
from simdsl.checker.setting import Setting
from simdsl.ir.tree import Node, parameter


class Counterexample(NamedTuple):
    claim: Claim
    example: Example
    values: dict[Node, Value]
    """Exact, by the symbol of each use."""


def refutation(claim: Claim, example: Example, setting: Setting) -> Counterexample | None:
    """If the setting admits the example, and exact replay shows that the claim fails on it."""
    with suppress(Undecided):
        if replay.is_admitted(setting, example, *claim.pairs):
            values = {use.symbol: replay.value(use.tree, setting, example, use.pair) for use in claim.uses}
            given = {parameter(name): Fraction(value) for name, value in example.parameters.items()}
            if replay.is_true(replay.evaluate(claim.failure, {**values, **given})):
                return Counterexample(claim, example, values)
    return None

"""Where a formula has no value."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from simdsl.checker.claim import Claim, Use
from simdsl.checker.exact import Undecided, is_undefined
from simdsl.checker.example import CELLS, Example
from simdsl.checker.replay import value
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined
from simdsl.ir.tree import ONE, Node
from simdsl.proofs.falsify.counterexamples import counterexample
from simdsl.proofs.falsify.trials import assignments

_MOST_SETTINGS = 10
_TYPICAL: dict[bool, list[Any]] = {
    True: [tuple(zip(CELLS.values(), table, strict=True)) for table in ((5, 3, 2, 7), (2, 4, 7, 3))],
    False: [(((2, 3), 1), ((4, 7), 1), ((5, 4), 1)), (((2, 9), 1), ((8, 3), 1), ((5, 4), 1))],
}


def gap(tree: Node, setting: Setting) -> Example | None:
    """A pair on which it has none, not even as a limit."""
    use = Use(tree)
    claim = Claim((use,), defined(use.symbol), applies=ONE)
    found = (counterexample([claim], given, setting) for given in assignments(setting, tree)[:_MOST_SETTINGS])
    return next((failure.example for failure in found if failure), None)


def is_typically_defined(tree: Node, setting: Setting, pair: tuple[int, int] = (0, 1)) -> bool:
    """Whether it has a value, as written, on one of a few plain pairs; with (0, 0), on x against itself.

    If not, a claim "where it is defined" may be about nothing.
    """
    written = replace(setting, defined_only=True)
    for runs, given in product(_TYPICAL[setting.domain == "binary"], assignments(setting, tree)[:3]):
        with suppress(Undecided):
            if not is_undefined(value(tree, written, Example(runs, given), pair)):
                return True
    return False

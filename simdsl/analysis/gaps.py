"""Where a formula has no value."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from simdsl.ir.tree import Node, parameter
from simdsl.proofs.common.exact import Undecided, is_undefined
from simdsl.proofs.common.example import CELLS, Example
from simdsl.proofs.common.replay import is_admitted, value
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import assignments, vectors

_MOST_SETTINGS, _MOST_REPLAYED = 10, 3
_TYPICAL: dict[bool, list[Any]] = {
    True: [tuple(zip(CELLS.values(), table, strict=True)) for table in ((5, 3, 2, 7), (2, 4, 7, 3))],
    False: [(((2, 3), 1), ((4, 7), 1), ((5, 4), 1)), (((2, 9), 1), ((8, 3), 1), ((5, 4), 1))],
}


def gap(tree: Node, setting: Setting) -> Example | None:
    """A short pair with no value, not even as a limit. Floats suggest it, and exact replay confirms it."""
    entries, times = vectors(setting.domain, 2, 900, False)
    for given in assignments(setting, tree)[:_MOST_SETTINGS]:
        known = {parameter(name): float(u) for name, u in given.items()}
        floats = Sample(entries[:, 0], entries[:, 1], times, known).column(setting.resolved_with_means(tree))
        rows = np.flatnonzero(np.isnan(floats))
        for row in rows[np.argsort(times[rows].sum(axis=1), kind="stable")][:_MOST_REPLAYED]:
            x, y = (np.repeat(v, times[row].astype(int)).tolist() for v in entries[row])
            example = Example.of(*([Fraction(repr(u)) for u in v] for v in (x, y)), parameters=given)
            with suppress(Undecided):
                if is_admitted(setting, example, (0, 1)) and is_undefined(value(tree, setting, example)):
                    return example
    return None


def is_typically_defined(tree: Node, setting: Setting, pair: tuple[int, int] = (0, 1)) -> bool:
    """Whether it has a value, as written, on one of a few plain pairs; with (0, 0), on x against itself.

    If not, a claim "where it is defined" may be about nothing.
    """
    as_written = replace(setting, defined_only=True)
    for runs, given in product(_TYPICAL[setting.domain == "binary"], assignments(setting, tree)[:3]):
        with suppress(Undecided):
            if not is_undefined(value(tree, as_written, Example(runs, given), pair)):
                return True
    return False

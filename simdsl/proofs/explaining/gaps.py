"""A pair on which a formula has no value, not even as a limit."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from simdsl.language.tree import Node, parameter
from simdsl.proofs.exact import Undecided, is_undefined
from simdsl.proofs.numeric.samples import Sample, assignments, vectors
from simdsl.proofs.replay import is_admitted, value
from simdsl.proofs.setting import Setting
from simdsl.proofs.verdict import Example

_MOST_SETTINGS, _MOST_REPLAYED = 10, 3


def gap(tree: Node, setting: Setting) -> Example | None:
    """Floats suggest it, and exact arithmetic confirms it. None proves nothing."""
    entries, times = vectors(setting.domain, 2, 900, False)
    for given in assignments(setting, tree)[:_MOST_SETTINGS]:
        known = {parameter(name): float(own) for name, own in given.items()}
        floats = Sample(entries[:, 0], entries[:, 1], times, known).column(setting.resolved(tree))
        rows = np.flatnonzero(np.isnan(floats))
        for row in rows[np.argsort(times[rows].sum(axis=1), kind="stable")][:_MOST_REPLAYED]:
            x, y = (np.repeat(own, times[row].astype(int)).tolist() for own in entries[row])
            example = Example.of(*([Fraction(repr(u)) for u in own] for own in (x, y)), parameters=given)
            with suppress(Undecided):
                if is_admitted(setting, example, (0, 1)) and is_undefined(value(tree, setting, example)):
                    return example
    return None

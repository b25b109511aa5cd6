"""Where a formula has no value."""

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
    """A pair with none, not even as a limit. Floats suggest it, and exact arithmetic confirms it."""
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


def has_diagonal(tree: Node, setting: Setting) -> bool:
    """Whether, as written, it gives some vector of a sample a finite value against itself."""
    entries, times = vectors(setting.domain, 2, 900, False)
    return bool(np.isfinite(Sample(entries[:, 0], entries[:, 0], times, {}).column(tree)).any())

"""Values of the free parameters to try."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product

import numpy as np

from simdsl.checker.setting import Setting, free_parameters
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, parameter, walk
from simdsl.proofs.falsify.sampler import Array, Sample

Assignment = Mapping[str, Fraction | int]

_PARAMETER_VALUES = tuple(map(Fraction, ("1", "2", "1/2", "3", "1/4", "3/2", "3/4", "1/3", "4")))
_OTHER_SIGNS = tuple(map(Fraction, ("0", "-1", "-1/2", "-3")))
_MOST_ASSIGNMENTS = 90


@lru_cache(maxsize=256)
def assignments(setting: Setting, *trees: Node) -> list[Assignment]:
    """Values for the parameters that the setting seems to admit, the plainest first."""
    names = free_parameters([*trees, *setting.all_conditions, *setting.pair_conditions])
    ends = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    near = [value * factor for value in ends for factor in (1, 2, Fraction(1, 2))]
    values = list(dict.fromkeys([*_PARAMETER_VALUES, *near, *_OTHER_SIGNS]))
    places = np.random.default_rng(0).integers(0, len(values), (4000, len(names)))
    rows = product(range(len(values)), repeat=len(names)) if len(names) < 4 else map(tuple, places)
    ordered = sorted(rows, key=sum)
    found = admitted(setting, [dict(zip(names, (values[i] for i in row), strict=True)) for row in ordered])
    return found[:: 1 + len(found) // _MOST_ASSIGNMENTS]


def admitted(setting: Setting, candidates: list[Assignment]) -> list[Assignment]:
    """Those that seem to meet its conditions."""
    sample = Sample.at(columns(candidates))
    keep = np.ones(len(candidates), bool)
    for condition in setting.all_conditions if candidates else ():
        keep &= sample.where(condition)
    return [candidate for candidate, kept in zip(candidates, keep, strict=True) if kept]


def columns(rows: Sequence[Assignment]) -> dict[Node, Array]:
    names = rows[0] if rows else ()
    return {parameter(name): np.array([float(row[name]) for row in rows]) for name in names}

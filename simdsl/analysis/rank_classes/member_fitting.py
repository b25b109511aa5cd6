"""The values at which a family has a formula's values, or its ties, on a sample. They prove nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from simdsl.analysis.rank_classes.likeness import LEAST_PAIRS
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node
from simdsl.proofs.falsify.sampler import Array, Known, Sample, close

_STEPS, _BISECTIONS, _MOST_PAIRS = 30, 55, 120
_EXACT, _IDLE = 1e-10, 1e-5

Misses = Callable[[Node, Known], Array]
"""The residuals of a family at some values of its parameters."""
_Pairs = Sequence[Array]
"""x, y, and how often each position occurs."""


def _pairs(sample: Sample, values: Array) -> tuple[_Pairs, Array]:
    """Some that have a value, in its order."""
    rows = np.flatnonzero(np.isfinite(values))[:_MOST_PAIRS]
    rows = rows[np.argsort(values[rows])]
    return [u[rows] for u in np.broadcast_arrays(sample(X), sample(Y), sample.times)], values[rows]


def _at(tree: Node, pairs: _Pairs, known: Known) -> Array:
    return Sample(pairs[0], pairs[1], pairs[2], known).column(tree)


def value_misses(sample: Sample, values: Array) -> Misses | None:
    pairs, target = _pairs(sample, values)
    if len(target) < LEAST_PAIRS:
        return None
    return lambda family, known: np.arcsinh(_at(family, pairs, known)) - np.arcsinh(target)


def tie_misses(sample: Sample, values: Array, tree: Node, trial: Known) -> Misses | None:
    """A measure that ranks alike has the same level sets. Bisection finds two pairs on each of many."""
    pairs, target = _pairs(sample, values)
    third = len(target) // 3
    low, middle, high = ([u[k * third : (k + 1) * third] for u in pairs] for k in range(3))
    level, share = target[third : 2 * third], np.full(third, 0.5)
    for halvings in range(2, _BISECTIONS):
        tied = [u + share[:, None] * (v - u) for u, v in zip(low, high, strict=True)]
        reached = _at(tree, tied, trial)
        share = share + np.where(reached < level, 1, -1) / 2**halvings
    if (kept := close(reached, level)).sum() < LEAST_PAIRS:
        return None
    stacked = [
        np.concatenate([u[kept] for u in parts]) for parts in zip(low, middle, high, tied, strict=True)
    ]

    def misses(family: Node, known: Known) -> Array:
        below, one, above, other = _at(family, stacked, known).reshape(4, -1)
        return np.asarray((one - other) / abs(above - below))

    return misses


class MemberFit:
    """Damped Gauss-Newton. SciPy's least_squares would cost each worker more to import than these take."""

    def __init__(self, family: Node, floors: dict[Node, float], misses: Misses) -> None:
        """`floors` has the unknowns, each with its least value."""
        self._family, self._floors, self._misses = family, floors, misses

    def __call__(self, start: Array, moving: Array) -> Array | None:
        """None if the residuals do not vanish. Only the unknowns in the mask `moving` leave their start."""
        values, floors = start, list(self._floors.values())
        size = np.linalg.norm(self._residuals(values))
        for _ in range(_STEPS):
            step = np.linalg.lstsq(self._jacobian(values) * moving, self._residuals(values), rcond=1e-6)[0]
            trials = (np.maximum(values - step * moving / 2**halvings, floors) for halvings in range(8))
            sizes = ((trial, np.linalg.norm(self._residuals(trial))) for trial in trials)
            if not (better := next((pair for pair in sizes if pair[1] < 0.95 * size), None)):
                break
            values, size = better
            if size < _EXACT**1.5:
                break
        return values if size < _EXACT else None

    def determined(self) -> tuple[Array, Array] | None:
        """A fit, and its mask. Where many fit, as for a Tversky index's order, the first unknowns are 1."""
        moving = np.ones(len(self._floors), bool)
        if (values := self(np.ones(len(moving)), moving)) is None:
            return None
        if not (rank := np.linalg.matrix_rank(self._jacobian(values), _IDLE)):
            return None  # The fit would say nothing about the parameters.
        for place in range(len(moving)):
            fewer = moving & (np.arange(len(moving)) != place)
            if moving.sum() > rank and (pinned := self(np.where(fewer, values, 1), fewer)) is not None:
                values, moving = pinned, fewer
        return values, moving

    def _residuals(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            misses = self._misses(self._family, dict(zip(self._floors, values, strict=True)))
        return np.asarray(np.nan_to_num(misses, nan=1e3).clip(-1e3, 1e3))

    def _jacobian(self, values: Array) -> Array:
        moved = [self._residuals(values + 1e-7 * unit) for unit in np.eye(len(values))]
        return np.asarray((moved - self._residuals(values)).T / 1e-7)

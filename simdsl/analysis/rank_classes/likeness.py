"""The screen: how two measures order a sample of pairs. It spares the provers work, and proves nothing.

Arrays of values have a row for each query x. To rank all pairs together, a caller flattens them.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Literal

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.ir.tree import Node, parameter
from simdsl.language.entry import Domain
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.falsify.sampler import COARSE, Array, Sample, Tolerance, close
from simdsl.proofs.falsify.trials import Assignment, admitted, assignments

Likeness = Literal["equal", "equivalent", "reversed"]

LEAST_PAIRS, PROBE_ROWS = 20, 24
_PAIRS, _BITS, _QUERY_SIZES = 400, 100, (23, 71)
_BEYOND_ROUNDING = Tolerance(2e-7, 1e-7, 0)


def sample_of(domain: Domain, values: Mapping[Node, float], *, fixed_x: bool = False) -> Sample:
    """Pairs of one length in general position, where no formula meets 0/0 by accident."""
    return Sample(*_pairs(domain, fixed_x), values)


@cache
def _pairs(domain: Domain, fixed_x: bool) -> tuple[Array, Array, Array]:
    random = np.random.default_rng(0)
    if domain != "binary":
        x, y = random.uniform(-1 if domain == "real" else 0, 1, (2, _PAIRS, 4))
        sizes = random.uniform(0.2, 2, (_PAIRS, 1))
        return x * sizes, y * sizes, np.ones_like(x)
    x, y = np.transpose(list(CELLS.values()))[:, None].astype(float)
    if not fixed_x:
        return x, y, 1.0 + random.multinomial(_BITS - 4, random.dirichlet([0.7] * 4, _PAIRS))
    ones = np.repeat(_QUERY_SIZES, _PAIRS)
    a, c = random.integers(1, [ones, _BITS - ones])
    return x, y, np.transpose([a, ones - a, c, _BITS - ones - c]).astype(float)


@cache
def probe_rows(domain: Domain) -> Dataset:
    """For measures that are run, as those with views must be. Zeros and equal rows show more inversions."""
    random = np.random.default_rng(0)
    if domain == "binary":
        return Dataset(random.random((PROBE_ROWS, 60)) < np.linspace(0.1, 0.9, PROBE_ROWS)[:, None])
    sizes = np.linspace(0.2, 1, PROBE_ROWS)[:, None]
    values = random.uniform(-1 if domain == "real" else 0, 1, (PROBE_ROWS, 8)) * sizes
    values[::2, 2:] *= random.random((PROBE_ROWS // 2, 6)) < 0.5
    return Dataset(values)


def trial_values(tree: Node, setting: Setting) -> dict[Node, float]:
    """Generic values for the free parameters, if the setting admits such; else any that it admits."""
    names = sorted({*setting.positive, *free_parameters([tree, *setting.conditions])})
    generic: list[Assignment] = [
        {name: scale * Fraction(37 + 12 * i**2, 101) for i, name in enumerate(names)} for scale in (1, 5)
    ]
    values = [*admitted(setting, generic), *assignments(setting, tree)[::-1], generic[0]][0] if names else {}
    return {parameter(name): float(value) for name, value in values.items()}


def alike(tree: Node, others: Sequence[Node], setting: Setting, *, fixed_x: bool) -> list[Node]:
    """Those that rank the sample as the tree does, or oppositely. x can be fixed only on 0/1 vectors."""
    sample = sample_of(setting.domain, trial_values(tree, setting), fixed_x=fixed_x)
    values = sample.column(tree).reshape(-1, _PAIRS)
    return [other for other in others if likeness(values, sample.column(other).reshape(-1, _PAIRS))]


def likeness(u: Array, v: Array) -> Likeness | None:
    """The relation that the sample suggests. v must be finite wherever u is."""
    finite = np.isfinite(u)
    if finite.sum() < LEAST_PAIRS or not np.isfinite(v[finite]).all():
        return None
    if np.allclose(u[finite], v[finite], rtol=1e-9, atol=1e-13):
        return "equal"
    high, rises, moves = _steps(np.where(finite, u, np.nan), v, COARSE)
    # A formula that saturates ties at its ends, where the other need not.
    inside = ~(close(high, u[finite].max()) | close(high, u[finite].min()) | (abs(high) <= 1e-12))
    one_ties = rises != (moves != 0)
    if one_ties[inside].mean() > 0.1 if inside.any() else one_ties.any():
        return None
    directions = set(moves[rises].tolist()) - {0}
    return "equivalent" if directions == {1} else "reversed" if directions == {-1} else None


def has_inversion(u: Array, v: Array) -> bool:
    """Whether u rises somewhere while v falls, both by far more than rounding."""
    _, rises, moves = _steps(u, v, _BEYOND_ROUNDING)
    return bool((rises & (moves < 0)).any())


def has_lost_step(u: Array, v: Array) -> bool:
    """Whether u rises somewhere, by far more than rounding, while v stays exactly as it is."""
    _, rises, _ = _steps(u, v, _BEYOND_ROUNDING)
    _, _, moves = _steps(u, v, Tolerance(0, 0, 0))
    return bool((rises & (moves == 0)).any())


def _steps(u: Array, v: Array, tolerance: Tolerance) -> tuple[Array, Array, Array]:
    """For each step to the next greater u in a row: that u, whether it rises, and the sign of v's change."""
    u = np.where(np.isnan(v), np.nan, u)
    order = np.lexsort((v, u))
    u, v = np.take_along_axis(u, order, -1), np.take_along_axis(v, order, -1)
    kept = ~np.isnan(u[..., 1:])
    u0, u1, v0, v1 = u[..., :-1][kept], u[..., 1:][kept], v[..., :-1][kept], v[..., 1:][kept]
    return u1, ~close(u0, u1, tolerance), np.where(close(v0, v1, tolerance), 0, np.where(v1 > v0, 1, -1))

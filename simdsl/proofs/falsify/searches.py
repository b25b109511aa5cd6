"""The three searches: random testing, sorting for rankings, and whole matrices for psd and triangles."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import groupby, product, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from simdsl.checker.claim import XX, Claim, Fixed, Use
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.logic import finite, le
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain
from simdsl.proofs.claims import OneMore, QuadraticForm, SameOrder, Triangle, symmetric
from simdsl.proofs.falsify.sampler import COARSE, FINE, Array, Known, Sample, Tolerance, Trials, close
from simdsl.proofs.falsify.trials import Assignment, Rows, on_tables, rounds, tables_to_rank, vectors

_MOST_OFFERED = 6
_SHARED_OBJECTS = 14
_PLAINEST = 200
_MOST_CLASHES = 4
_NEGATIVE = -1e-9
_LOPSIDED = ((1, 1, 1, 1, 30), (1, 1, 2, 5, 12), (1, 1, 10, 10, 100), (1, 3, 30, 300, 3000))
_RESOLUTIONS = (1, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)


class Suspect(NamedTuple):
    """Vectors on which a claim seems to fail."""

    claim: Claim
    entries: Array
    """A row for each vector, with nan where it lacks the position."""
    times: Array

    @property
    def runs(self) -> tuple[tuple[tuple[Any, ...], int], ...]:
        """As an `Example` holds them, in short decimals."""
        exact = (tuple(Fraction(f"{u:.12g}") if u == u else None for u in at) for at in self.entries.T)
        each = ((column, int(times)) for column, times in zip(exact, self.times, strict=True) if times)
        return tuple((column, sum(n for _, n in run)) for column, run in groupby(each, itemgetter(0)))


def breaks(claim: Claim, trials: Trials, known: Known, setting: Setting) -> Array:
    """The rows in which the claim seems to fail."""
    values = {use.symbol: trials.measured(use.tree, known, setting, use.pair) for use in claim.uses}
    return Sample.at({**known, **values}).where(claim.failure)


def by_trial(claims: list[Claim], known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Evaluate each relation on many rows of short vectors. The plainest failures come first."""
    for batches in zip_longest(*(_batches(claim, setting, thorough) for claim in claims)):
        for claim, trials in zip(claims, batches, strict=True):
            broken = np.flatnonzero(breaks(claim, trials, known, setting) if trials else [])
            for row in broken[:_MOST_OFFERED]:
                yield Suspect(claim, trials.entries[row], trials.times[row])


def _batches(claim: Claim, setting: Setting, thorough: bool) -> Iterator[Trials]:
    if not isinstance(claim, OneMore):
        return rounds(setting.domain, claim.vector_count, thorough, claim.trees)
    return (_lengthened(pairs, claim) for pairs in rounds(setting.domain, 2, thorough, claim.trees))


def _lengthened(pairs: Trials, claim: OneMore) -> Trials:
    added = np.reshape([np.nan, np.nan, *CELLS[claim.count]], (4, 1))
    parts = np.tile(pairs.entries, (1, 2, 1)), np.broadcast_to(added, (len(pairs.times), 4, 1))
    times = np.pad(pairs.times, ((0, 0), (0, 1)), constant_values=1)
    return pairs._replace(entries=np.concatenate(parts, axis=2), times=times)


def _ranks(scores: Array, tolerance: Tolerance) -> Array:
    """Dense ranks from 1, with near scores tied, and 0 for nan."""
    order = np.argsort(scores)
    ranks = np.empty(len(order), np.int16)
    ranks[order] = np.cumsum(np.append(True, ~close(scores[order][1:], scores[order][:-1], tolerance)))
    return np.where(np.isnan(scores), 0, ranks)


def _clashes(one: Array, other: Array, groups: Array, direction: int) -> tuple[Array, Array]:
    """Neighbours in a group that two rankings order differently: inversions first, and then ties."""
    kept = np.flatnonzero((one > 0) & (other > 0))
    order = kept[np.lexsort((direction * other[kept], one[kept], groups[kept]))]
    is_comparable = np.diff(groups[order]) == 0
    steps = np.sign(np.diff(one[order])), np.sign(np.diff(direction * other[order]))
    inverted, untied = steps[0] * steps[1] < 0, (steps[0] == 0) != (steps[1] == 0)
    places = np.concatenate([np.flatnonzero(is_comparable & differs) for differs in (inverted, untied)])
    return order[places], order[places + 1]


def clashing_tables(
    claim: SameOrder, assignment: Assignment, setting: Setting, *, large: bool, any_lengths: bool = False
) -> tuple[Rows, Rows]:
    """Row by row, two tables that seem to be ordered differently. They have one length, by default."""
    rows, values = tables_to_rank(claim.fixed, large=large), tuple(assignment.items())
    one, other = (_table_ranks(tree, claim.fixed, large, setting, values) for tree in claim.measures)
    lengths = rows.sum(axis=1)
    sizes = rows[:, 0] + rows[:, 1 if claim.fixed == "x" else 2] if claim.fixed else 0
    groups = np.zeros_like(lengths) if any_lengths else lengths * (lengths.max() + 1) + sizes
    i, j = _clashes(one, other, groups, claim.direction)
    return rows[i], rows[j]


@lru_cache(maxsize=2048)
def _table_ranks(
    tree: Node, fixed: Fixed, large: bool, setting: Setting, values: tuple[tuple[str, Fraction | int], ...]
) -> Array:
    """Cached, so that comparing two formulas costs one sort."""
    return _ranks(on_tables(tree, tables_to_rank(fixed, large=large), setting, dict(values)), FINE)


def by_sorting(claim: SameOrder, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Order short pairs by one measure, and compare neighbours under the other. The plainest come first."""
    for drawn in rounds(setting.domain, 2, thorough):
        trials, groups = _grouped(drawn, claim.fixed)
        one, other = (_ranks(trials.measured(tree, known, setting), COARSE) for tree in claim.measures)
        usable = np.flatnonzero((one > 0) & (other > 0))
        for rows in (usable[:_PLAINEST], usable):
            i, j = (rows[side] for side in _clashes(one[rows], other[rows], groups[rows], claim.direction))
            for place in np.argsort(i + j, kind="stable")[:_MOST_CLASHES]:
                entries = np.vstack([trials.entries[i[place]], trials.entries[j[place]]])
                yield Suspect(claim, entries, trials.times[i[place]])


def _grouped(trials: Trials, fixed: Fixed) -> tuple[Trials, Array]:
    """The pairs, and a label that is the same for those that are to be compared."""
    times = trials.times
    groups = (times @ (times.max() + 1) ** np.arange(times.shape[1])).astype(np.int64)
    if fixed is None:
        return trials, groups
    entries, labels, held = trials.entries.copy(), np.zeros(len(times), np.int64), "xy".index(fixed)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        leaders = members[(np.linspace(0, 1, _SHARED_OBJECTS) ** 3 * (len(members) - 1)).astype(int)]
        labels[members] = np.resize(leaders, len(members))
    entries[:, held] = entries[labels, held]
    return trials._replace(entries=entries), labels


def by_eigenvalues(tree: Node, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Gram matrices that are not psd. Failures at one pair come first."""
    xx, xy = Use(tree, XX), Use(tree)
    diagonal = Claim((xx,), le(0, xx.symbol), "It is {0} at (x, x), so that 1 by 1 matrix is negative.")
    bounded = Claim((xy,), finite(xy.symbol), "It is {0} at (x, y), and a kernel is finite.")
    yield from by_trial([diagonal, symmetric(tree), bounded], known, setting, thorough=False)
    for points, times in _point_sets(setting.domain, thorough):
        if (weights := _negative_weights(_matrix(tree, points, times, known, setting))) is not None:
            yield Suspect(QuadraticForm.of(tree, weights[weights != 0].tolist()), points[weights != 0], times)


def by_distance_matrix(claim: Triangle, known: Known, setting: Setting) -> Iterator[Suspect]:
    """One matrix holds half a million triangles, far more than are drawn at random."""
    for values in [(0, 1, 6), (0, 1, -3)] if setting.domain == "real" else [(0, 1, 6)]:
        points, times = _grid(values, 4), np.ones(4)
        matrix = _matrix(claim.trees[0], points, times, known, setting)
        with np.errstate(invalid="ignore"):
            gains = np.nan_to_num(matrix[:, None] - matrix[:, :, None] - matrix)
        if gains.max() > -_NEGATIVE:
            yield Suspect(claim, points[list(np.unravel_index(gains.argmax(), gains.shape))], times)


def _matrix(tree: Node, points: Array, times: Array, known: Known, setting: Setting) -> Array:
    pairs = points[np.indices((len(points),) * 2).reshape(2, -1).T]
    trials = Trials(pairs, np.tile(times, (len(pairs), 1)), keeps_unreliable=True)
    return trials.measured(tree, known, setting).reshape(len(points), -1)


@cache
def _point_sets(domain: Domain, thorough: bool) -> list[tuple[Array, Array]]:
    """Small grids, the plainest first."""
    if domain == "binary":
        cubes = [(_grid((0, 1), n), np.ones(n)) for n in range(1, 8 if thorough else 6)]
        lopsided = [(_grid((0, 1), 5), np.array(times, float)) for times in _LOPSIDED]
        return cubes + lopsided if thorough else cubes
    grids = [_grid(range(7), 1), _grid(range(3), 2), _grid(range(2), 4)]
    moves = [(1, 0), (0.1, 0), (0.01, 0)]
    if domain == "real":
        grids.insert(2, _grid((0, 1, -1), 2))
    if thorough:
        grids += [_grid(range(5), 2), _grid(range(3), 3), _grid(range(2), 6), _grid((0, 1, 3, 10, 30), 2)]
        grids += [_grid((0, 1, -1), 3), _grid(range(-2, 3), 2)] if domain == "real" else []
        grids += [vectors(domain, 1, 60, False)[0][:, 0]]
        moves += [(10, 0), (1, 1), (0.1, 1), (0.001, 0), (1, 10)]
    return [(grid * scale + shift, np.ones(grid.shape[1])) for grid in grids for scale, shift in moves]


def _grid(values: Sequence[float], length: int) -> Array:
    return np.array(list(product(values, repeat=length)), float)


def _negative_weights(matrix: Array) -> Array | None:
    """Sparse whole weights w with w'Mw < 0, on a principal submatrix whose entries are finite."""
    kept = list(range(len(matrix)))
    while (faults := (~np.isfinite(matrix[np.ix_(kept, kept)])).sum(axis=0)).any():
        del kept[int(np.argmax(faults + len(kept) * ~np.isfinite(matrix[kept, kept])))]
    if not kept or not (size := np.abs(matrix[np.ix_(kept, kept)]).max()):
        return None

    def least(points: list[int]) -> tuple[float, Array]:
        part = matrix[np.ix_(points, points)] / size
        values, directions = np.linalg.eigh((part + part.T) / 2)
        return values[0], directions[:, 0]

    value, direction = least(kept)
    if value > _NEGATIVE:
        return None
    enough = min(_NEGATIVE, value / 1000)
    for point in [kept[place] for place in np.argsort(np.abs(direction), kind="stable")]:
        fewer = [other for other in kept if other != point]
        if fewer and least(fewer)[0] <= enough:
            kept = fewer
    direction = least(kept)[1]
    direction /= direction[np.argmax(np.abs(direction))]
    for resolution in _RESOLUTIONS:
        rounded = np.round(direction * resolution)
        if rounded @ (matrix[np.ix_(kept, kept)] / size) @ rounded < _NEGATIVE * (rounded @ rounded) / 10:
            return np.bincount(kept, rounded, len(matrix)).astype(int)
    return None

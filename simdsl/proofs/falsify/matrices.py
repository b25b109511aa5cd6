"""Searches on whole matrices: for negative eigenvalues, and for broken triangles."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product

import numpy as np

from simdsl.ir.logic import finite, le
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain
from simdsl.proofs.claims import Embedding, QuadraticForm, Triangle, symmetric
from simdsl.proofs.common.claim import XX, Claim, Use
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Array, Known, Trials
from simdsl.proofs.falsify.searches import Suspect, by_trial
from simdsl.proofs.falsify.trials import assignments, columns, vectors

_NEGATIVE = -1e-9
_READABLE, _MOST_COMPARED = 6, 6
"""A witness of more objects than this gives way to the smallest of the first few."""
_LOPSIDED = ((1, 1, 1, 1, 30), (1, 1, 2, 5, 12), (1, 1, 10, 10, 100), (1, 3, 30, 300, 3000))
_RESOLUTIONS = (1, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)


def by_eigenvalues(tree: Node, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Gram matrices that are not psd. Failures at one pair come first."""
    xx, xy = Use(tree, XX), Use(tree)
    diagonal = Claim((xx,), le(0, xx.symbol), "It is {0} at (x, x), so that 1 by 1 matrix is negative.")
    bounded = Claim((xy,), finite(xy.symbol), "It is {0} at (x, y), and a kernel is finite.")
    yield from by_trial([diagonal, symmetric(tree), bounded], known, setting, thorough=False)
    for points, times in _point_sets(setting.domain, thorough):
        if (weights := _negative_weights(_matrix(tree, points, times, known, setting))) is not None:
            yield Suspect(QuadraticForm.of(tree, weights[weights != 0].tolist()), points[weights != 0], times)


def by_scaling(claim: Embedding, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Objects on which classical scaling has a negative eigenvalue. Pairs and triangles come first."""
    [tree] = claim.trees
    simpler = [*claim.preconditions, symmetric(tree), Triangle.of(tree)]
    yield from by_trial(simpler, known, setting, thorough=False)
    found = _negative_forms(tree, known, setting, thorough)
    first = []
    for suspect in islice(found, _MOST_COMPARED):
        first.append(suspect)
        if len(suspect.entries) <= _READABLE:
            break
    yield from sorted(first, key=lambda suspect: len(suspect.entries))
    yield from found
    if thorough:
        yield from by_trial(simpler, known, setting, thorough=True)


def _negative_forms(tree: Node, known: Known, setting: Setting, thorough: bool) -> Iterator[Suspect]:
    for points, times in _point_sets(setting.domain, thorough):
        distances = _matrix(tree, points, times, known, setting)
        gram = -((distances / (np.abs(distances[np.isfinite(distances)]).max(initial=0) or 1)) ** 2)
        np.fill_diagonal(gram, 0)
        if (weights := _negative_weights(gram, balanced=True)) is not None:
            yield Suspect(Embedding.of(tree, weights[weights != 0].tolist()), points[weights != 0], times)


def seems_cnd(tree: Node, setting: Setting) -> bool:
    """On one small grid. It spares a prover most of the goals that are false."""
    points = _grid((0, 1), 4) if setting.domain == "binary" else _grid(range(4), 2)
    known = columns(assignments(setting)[:1])
    matrix = _matrix(tree, points, np.ones(points.shape[1]), known, setting)
    if not np.isfinite(matrix).all():
        return True
    return bool(np.linalg.eigvalsh(_form(-matrix, balanced=True))[0] >= -1e-7 * np.abs(matrix).max())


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
    moved = [grid * scale + shift for grid in grids for scale, shift in moves]
    # Every norm on the plane is cnd, and some fail only on many points in more dimensions.
    dense = [_grid(range(3), 4), _grid(range(4), 3)] if thorough else []
    return [(grid, np.ones(grid.shape[1])) for grid in moved + dense]


def _grid(values: Sequence[float], length: int) -> Array:
    return np.array(list(product(values, repeat=length)), float)


def _form(matrix: Array, *, balanced: bool) -> Array:
    """Its symmetric part; if `balanced`, after double centring."""
    if balanced:
        matrix = matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()
    return np.asarray((matrix + matrix.T) / 2)


def _negative_weights(matrix: Array, *, balanced: bool = False) -> Array | None:
    """Sparse whole weights w with w'Mw < 0, on a principal submatrix whose entries are finite.

    If `balanced`, they add up to 0.
    """
    kept = list(range(len(matrix)))
    while (faults := (~np.isfinite(matrix[np.ix_(kept, kept)])).sum(axis=0)).any():
        del kept[int(np.argmax(faults + len(kept) * ~np.isfinite(matrix[kept, kept])))]
    if not kept or not (size := np.abs(matrix[np.ix_(kept, kept)]).max()):
        return None

    def form(points: list[int]) -> Array:
        return _form(matrix[np.ix_(points, points)] / size, balanced=balanced)

    def thinned(points: list[int], spare: list[int]) -> list[int]:
        """Without those of `spare` that a negative eigenvalue does not need, found by bisection."""
        fewer = [point for point in points if point not in spare]
        if fewer and np.linalg.eigvalsh(form(fewer))[0] <= min(_NEGATIVE, least / 1000):
            return fewer
        half = len(spare) // 2
        return thinned(thinned(points, spare[:half]), spare[half:]) if half else points

    if (least := np.linalg.eigvalsh(form(kept))[0]) > _NEGATIVE:
        return None
    shares = np.abs(np.linalg.eigh(form(kept))[1][:, 0])
    kept = thinned(kept, [kept[place] for place in np.argsort(shares, kind="stable")])
    direction = np.linalg.eigh(form(kept))[1][:, 0]
    direction /= direction[np.argmax(np.abs(direction))]
    for resolution in _RESOLUTIONS:
        rounded = np.round(direction * resolution)
        if balanced:  # The excess comes off those that were rounded furthest its way.
            side, errors = np.sign(excess := int(rounded.sum())), rounded - direction * resolution
            rounded[np.argsort(-side * errors, kind="stable")[: abs(excess)]] -= side
        if rounded @ (matrix[np.ix_(kept, kept)] / size) @ rounded < _NEGATIVE * (rounded @ rounded) / 10:
            return np.bincount(kept, rounded, len(matrix)).astype(int)
    return None

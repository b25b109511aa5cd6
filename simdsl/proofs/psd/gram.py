"""Failures found in whole matrices: a quadratic form that is negative, or a detour that is shorter."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from simdsl.checker.exact import Value, apply, format_value
from simdsl.checker.setting import Setting
from simdsl.ir.logic import finite, joined, le
from simdsl.ir.ops import Op
from simdsl.ir.tree import ZERO, Node, number
from simdsl.language.entry import Domain
from simdsl.proofs.falsify.sampler import Array, Sample
from simdsl.proofs.falsify.trial_parameters import Assignment, columns
from simdsl.proofs.falsify.trial_vectors import vectors
from simdsl.proofs.numeric.laws import Failure, Hunt, Law, hunt_among_vectors, measured, slot, told
from simdsl.proofs.numeric.pair_claims import symmetric

_NEGATIVE = -1e-9
_LOPSIDED = ((1, 1, 1, 1, 30), (1, 1, 2, 5, 12), (1, 1, 10, 10, 100), (1, 3, 30, 300, 3000))
_RESOLUTIONS = (1, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)


def hunt(tree: Node, setting: Setting) -> Hunt:
    infinite = Law(((tree, (0, 1)),), finite(slot(0)), told("It is {0} at (x, y), and a kernel is finite."))
    negative = Law(
        ((tree, (0, 0)),), le(0, slot(0)), told("It is {0} at (x, x), so that 1 by 1 matrix is negative.")
    )
    plain = hunt_among_vectors([negative, symmetric(tree), infinite], setting)

    def find(assignment: Assignment, thorough: bool) -> Iterator[Failure]:
        yield from plain(assignment, False)
        for points, times in _point_sets(setting.domain, thorough):
            if (weights := _negative_weights(_matrix(tree, points, times, assignment, setting))) is not None:
                yield Failure(
                    quadratic_form(tree, weights[weights != 0].tolist()), points[weights != 0], times
                )

    return find


def hunt_detours(pair_laws: Sequence[Law], inequality: Law, setting: Setting) -> Hunt:
    """One matrix holds half a million triangles, far more than are drawn at random."""
    plain = hunt_among_vectors([*pair_laws, inequality], setting)

    def find(assignment: Assignment, thorough: bool) -> Iterator[Failure]:
        yield from plain(assignment, thorough)
        for values in ((0, 1, 6), (0, 1, -3))[: thorough * (1 + (setting.domain == "real"))]:
            points, times = _grid(values, 4), np.ones(4)
            matrix = _matrix(inequality.uses[0][0], points, times, assignment, setting)
            with np.errstate(invalid="ignore"):
                gains = np.nan_to_num(matrix[:, None] - matrix[:, :, None] - matrix)
            if gains.max() > -_NEGATIVE:
                yield Failure(inequality, points[list(np.unravel_index(gains.argmax(), gains.shape))], times)

    return find


def _matrix(tree: Node, points: Array, times: Array, assignment: Assignment, setting: Setting) -> Array:
    i, j = np.indices((len(points),) * 2).reshape(2, -1)
    sample = Sample(points[i], points[j], np.tile(times, (len(i), 1)), columns([assignment]))
    return measured(tree, sample, setting, thorough=True).reshape(len(points), -1)


def quadratic_form(tree: Node, weights: Sequence[int]) -> Law:
    pairs = list(product(range(len(weights)), range(len(weights))))
    products = [number(weights[i] * weights[j]) for i, j in pairs]
    form = joined(Op.ADD, [weight * slot(place) for place, weight in enumerate(products)], ZERO)

    def story(values: Sequence[Value]) -> str:
        total = apply(Op.ADD, *(apply(Op.MUL, u.value, v) for u, v in zip(products, values, strict=True)))
        return (
            f"With the weights w = {list(weights)}, the sum of w_i*w_j*S(x_i, x_j) is {format_value(total)}."
        )

    return Law(tuple((tree, pair) for pair in pairs), le(0, form), story)


@cache
def _point_sets(domain: Domain, thorough: bool) -> list[tuple[Array, Array]]:
    """Small grids, the plainest first."""
    if domain == "binary":
        cubes = [(_grid((0, 1), n), np.ones(n)) for n in (1, 2, 3, 4, 5, 6, 7)[: 5 + 2 * thorough]]
        lopsided = [(_grid((0, 1), 5), np.array(times, float)) for times in _LOPSIDED]
        return cubes + lopsided * thorough
    grids = [_grid(range(7), 1), _grid(range(3), 2), _grid(range(2), 4)]
    if domain == "real":
        grids.insert(2, _grid((0, 1, -1), 2))
    if thorough:
        grids += [_grid(range(5), 2), _grid(range(3), 3), _grid(range(2), 6), _grid((0, 1, 3, 10, 30), 2)]
        grids += [_grid((0, 1, -1), 3), _grid(range(-2, 3), 2)] * (domain == "real")
        grids += [vectors(domain, 1, 60, False)[0][:, 0]]
    moves = [(1, 0), (0.1, 0), (0.01, 0)] + [(10, 0), (1, 1), (0.1, 1), (0.001, 0), (1, 10)] * thorough
    return [(grid * scale + shift, np.ones(grid.shape[1])) for grid in grids for scale, shift in moves]


def _grid(values: Sequence[float], length: int) -> Array:
    return np.array(list(product(values, repeat=length)), float)


def _negative_weights(matrix: Array) -> Array | None:
    """On few points, if the finite part of the matrix has a negative eigenvalue."""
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

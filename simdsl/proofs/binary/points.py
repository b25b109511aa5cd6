"""Look for failures in float64, on many tables at once. What it finds must still be replayed."""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from itertools import combinations_with_replacement, count
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, fold, walk

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]
"""One row of counts for each point."""

_SMALL_POINTS = 1400
_LARGE_POINTS = 2500
_LARGEST = 10**15
_SIZES = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)
_FEW = 5

_OPERATIONS: dict[object, Callable[..., Any]] = {
    Op.PI: lambda: np.pi,
    Op.INF: lambda: np.inf,
    Op.NAN: lambda: np.nan,
    Op.ADD: lambda *terms: reduce(np.add, terms),
    Op.MUL: lambda *factors: reduce(np.multiply, factors),
    Op.MIN: lambda *args: reduce(np.minimum, args),
    Op.MAX: lambda *args: reduce(np.maximum, args),
    Op.DIV: np.divide,
    Op.POW: np.power,
    Op.NEG: np.negative,
    Op.ABS: np.abs,
    Op.SIGN: np.sign,
    Op.IF: np.where,
    Op.RARE: np.where,
    Op.AND: lambda *claims: 1.0 * reduce(np.logical_and, claims, True),
    Op.OR: lambda *claims: 1.0 * reduce(np.logical_or, claims, False),
    Op.NOT: lambda claim: 1.0 * np.logical_not(claim),
    Op.EQ: lambda u, v: 1.0 * is_near(u, v),
    Op.NE: lambda u, v: 1.0 - is_near(u, v),
    Op.LE: lambda u, v: 1.0 * ((u < v) | is_near(u, v)),
    Op.GE: lambda u, v: 1.0 * ((u > v) | is_near(u, v)),
    Op.LT: lambda u, v: 1.0 * ((u < v) & ~is_near(u, v)),
    Op.GT: lambda u, v: 1.0 * ((u > v) & ~is_near(u, v)),
    **{row: row.on_arrays for row in FUNCTIONS.values()},
}


def is_near(u: Any, v: Any) -> Any:
    """Whether rounding may be all that parts them."""
    with np.errstate(all="ignore"):
        return np.equal(u, v) | (np.abs(u - v) < 1e-14 + 1e-12 * np.minimum(np.abs(u), np.abs(v)))


def approximate(resolved: Node, leaves: Mapping[Node, Any], size: int) -> Floats:
    def step(node: Node, args: list[Any]) -> Any:
        if node in leaves or node.op is Op.NUMBER:
            return np.asarray(leaves.get(node, node.value), np.float64)
        return _OPERATIONS[node.op](*args)

    with np.errstate(all="ignore"):
        return np.broadcast_to(fold(resolved, step), size)


@cache
def with_total(cells: int, total: int) -> Rows:
    choices = combinations_with_replacement(range(cells), total)
    return np.array([[choice.count(cell) for cell in range(cells)] for choice in choices])


@cache
def small_points(cells: int) -> Rows:
    """All with the least totals."""
    longest = next(total for total in count(1) if comb(total + 1 + cells, cells) > _SMALL_POINTS)
    return np.concatenate([with_total(cells, total) for total in range(1, longest + 1)])


@cache
def large_points(cells: int) -> Rows:
    """Sparse, lopsided and nearly even ones."""
    random, shape = np.random.default_rng(0), (_LARGE_POINTS, cells)
    scales = 10 ** random.uniform(1, 7, (_LARGE_POINTS, 1))
    spread = scales ** random.random(shape) * (random.random(shape) < 0.8)
    even = scales * random.integers(0, 3, shape) + random.integers(0, 3, shape)
    return np.concatenate([random.choice(_SIZES, shape), spread, even[: _LARGE_POINTS // 4]]).astype(np.int64)


def points_near_constants(tree: Node, cells: int) -> Rows:
    """A formula that mentions 1000 may change its ways there."""
    sizes = {abs(node.value) for node in walk(tree) if node.op is Op.NUMBER and node.value}
    marks = sorted(round(mark) for size in sizes for mark in (size, 1 / size) if 4 < mark < _LARGEST / 100)
    choices = [max(mark + step, 0) for mark in marks for step in (-1, 0, 1, mark)]
    choices += [0, 0, 1, 2] * len(marks)
    return np.random.default_rng(0).choice(choices or [0], (500 * bool(marks), cells))


def likeliest(failures: Rows) -> Rows:
    """The first few, and a few of the rest, in case rounding made those."""
    return np.concatenate([failures[:_FEW], failures[_FEW :: max(len(failures) // _FEW, 1)]])


def shrunk(counts: Rows, fails: Callable[[Rows], NDArray[np.bool_]]) -> Rows:
    """A smaller point that seems to fail too."""
    masks = np.concatenate([np.eye(len(counts), dtype=np.int64), np.ones((1, len(counts)), np.int64)])
    if len(counts) <= 8:
        masks = np.concatenate([masks, with_total(len(counts), 2).clip(max=1)])
    for _ in range(200):
        cuts = [counts, counts - 1, np.ones_like(counts), *(counts >> k for k in (1, 2, 4, 7, 11, 16))]
        nearby = np.concatenate([(counts - masks * np.maximum(cut, 0)).clip(0) for cut in cuts])
        nearby = nearby[(nearby.sum(axis=1) < counts.sum()) & nearby.any(axis=1)]
        if not len(nearby := nearby[fails(nearby)]):
            break
        counts = nearby[np.argmin(nearby.sum(axis=1))]
    return counts

"""Counts to try: of the four kinds of position in a pair, which make a table, or of more kinds."""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement, count
from math import comb

import numpy as np
from numpy.typing import NDArray

from simdsl.checker.claim import Fixed
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, walk
from simdsl.proofs.falsify.sampler import FINE, Array, Trials
from simdsl.proofs.falsify.trial_parameters import Assignment, columns

Rows = NDArray[np.int64]
"""One row of counts for each point."""

_SMALL_POINTS = 1400
_LARGE_POINTS = 2500
_LARGEST = 10**15
_SIZES = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)
_FEW = 5
_LONGEST_SMALL = 8
_LENGTHS = (12, 19, 30, 60, 200, 1000, 10**4, 10**6)
_TABLES_OF_A_LENGTH = 600
_KINDS = np.transpose(list(CELLS.values()))[None].astype(float)


def as_trials(rows: Rows, entries: Array = _KINDS) -> Trials:
    """Vectors in which each column of `entries` occurs as often as a row says."""
    return Trials(entries, rows.astype(float), is_wild=True, tolerance=FINE)


def on_tables(tree: Node, rows: Rows, setting: Setting, assignment: Assignment) -> Array:
    """In floats, and nan where the setting leaves a table out."""
    return as_trials(rows).measured(tree, columns([assignment]), setting)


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
    """A formula that mentions 1000 may behave differently where a count passes 1000."""
    sizes = {abs(node.value) for node in walk(tree) if node.op is Op.NUMBER and node.value}
    marks = sorted(round(mark) for size in sizes for mark in (size, 1 / size) if 4 < mark < _LARGEST / 100)
    choices = [max(mark + step, 0) for mark in marks for step in (-1, 0, 1, mark)]
    choices += [0, 0, 1, 2] * len(marks)
    return np.random.default_rng(0).choice(choices or [0], (500 if marks else 0, cells))


@cache
def tables_to_rank(fixed: Fixed, *, large: bool) -> Rows:
    """Many of each length, and of each size of the fixed object."""
    if not large:
        return np.concatenate([with_total(4, n) for n in range(1, _LONGEST_SMALL + 1)])
    rows = np.concatenate([_random_tables(n, fixed is not None) for n in _LENGTHS])
    return np.unique(rows[:, [0, 2, 1, 3]] if fixed == "y" else rows, axis=0)


def standard_tables() -> Rows:
    return np.concatenate([tables_to_rank(None, large=large) for large in (False, True)])


def _random_tables(length: int, with_few_sizes: bool) -> Rows:
    random, count = np.random.default_rng(length), _TABLES_OF_A_LENGTH

    def share(of: Rows) -> Rows:
        """Often near one end."""
        near_an_end = ((of + 1) ** random.random(count)).astype(np.int64) - 1
        part = np.where(random.random(count) < 0.5, random.integers(0, of + 1), near_an_end)
        return np.where(random.random(count) < 0.5, part, of - part)

    size = share(np.full(count, length))
    size = size[np.arange(count) % 6] if with_few_sizes else size
    both, only_y = share(size), share(length - size)
    return np.stack([both, size - both, only_y, length - size - only_y], axis=1)


def likeliest(failures: Rows) -> Rows:
    """The first few, and a few of the rest, in case rounding made those."""
    return np.concatenate([failures[:_FEW], failures[_FEW :: max(len(failures) // _FEW, 1)]])


def shrunk(counts: Rows, fails: Callable[[Rows], Array]) -> Rows:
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

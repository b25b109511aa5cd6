"""Claims about entries that take only proportions, or only whole counts.

A proof for all non-negative vectors covers these. A counterexample must be one of them, so the search moves
each vector that it tries into the domain.
"""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import Any

import numpy as np

from simdsl.checker.example import Example
from simdsl.ir.ops import Op
from simdsl.ir.tree import ONE, Node, X, Y

Narrower = Collection[str]

UNIT_TOTALS = tuple(Node(Op.EQ, Node(Op.SUM, v), ONE) for v in (X, Y))
"""What a proof about one pair may assume of proportions."""


def floats_within(narrower: Narrower, entries: Any, times: Any) -> Any:
    """Each row, moved into the domain. `example_within` does the same in exact arithmetic."""
    if "proportions" not in narrower:
        return np.ceil(entries) if "counts" in narrower else entries
    totals = np.where(times > 0, entries * times, 0).sum(axis=1, keepdims=True)
    return np.where(totals > 0, entries, 1) / np.where(totals > 0, totals, times.sum(axis=1, keepdims=True))


def example_within(narrower: Narrower, example: Example) -> Example:
    """Vectors of different lengths stay as they are, as the longer ones must extend the shorter."""
    if not narrower or any(None in column for column, _ in example.runs):
        return example
    totals = _totals(example)

    def moved(entry: Fraction, total: Fraction) -> Fraction:
        if "proportions" not in narrower:
            return Fraction(ceil(entry)) if "counts" in narrower else entry
        return entry / total if total else Fraction(1, example.length)

    return replace(example, runs=tuple((tuple(map(moved, column, totals)), n) for column, n in example.runs))


def is_within(narrower: Narrower, example: Example) -> bool:
    if "proportions" in narrower and set(_totals(example)) != {1}:
        return False
    if "amounts" in narrower and 0 in _totals(example):
        return False
    return "counts" not in narrower or not any((u or 0) % 1 for column, _ in example.runs for u in column)


def _totals(example: Example) -> list[Fraction]:
    places = range(len(example.names))
    return [Fraction(sum((column[i] or 0) * n for column, n in example.runs)) for i in places]

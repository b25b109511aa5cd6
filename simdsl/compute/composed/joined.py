"""Scores each part of a measure by itself, block by block, and joins their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simdsl.compute.arrays import Floats, Indices, Side, spans
from simdsl.compute.scorer import Scorer
from simdsl.language.tree import Node, walk
from simdsl.symbolic.numpy_code import to_function

_VALUES_IN_CACHE = 2**14


@dataclass(frozen=True)
class PartRows:
    """The same objects, as each part sees them."""

    parts: tuple[Any, ...]

    def __len__(self) -> int:
        first = self.parts[0]
        return int(first.shape[0]) if hasattr(first, "shape") else len(first)

    def __getitem__(self, rows: Any) -> "PartRows":
        return PartRows(tuple(part[rows] for part in self.parts))


class JoinedScorer:
    def __init__(self, join: Node, scorers: Sequence[Scorer]) -> None:
        self._join, self._scorers = to_function(join, False), scorers
        self.pair_cost = sum(scorer.pair_cost for scorer in scorers) + sum(1 for _ in walk(join)) / 2

    def prepare(self, rows: PartRows, side: Side) -> PartRows:
        pairs = zip(self._scorers, rows.parts, strict=True)
        return PartRows(tuple(scorer.prepare(part, side) for scorer, part in pairs))

    def block(self, x: PartRows, x_slice: slice, y: PartRows, y_slice: slice, out: Floats) -> bool:
        values = np.empty((len(self._scorers), *out.shape))
        for scorer, u, v, own in zip(self._scorers, x.parts, y.parts, values, strict=True):
            scorer.block(u, x_slice, v, y_slice, own)
        has_nan = False
        for rows in spans(0, len(out), max(1, _VALUES_IN_CACHE // max(1, out.shape[1]))):
            out[rows] = joined = self._join(*values[:, rows])
            has_nan |= bool(np.isnan(joined).any())
        return has_nan

    def pairs(self, x: PartRows, x_indices: Indices, y: PartRows, y_indices: Indices) -> Floats:
        parts = zip(self._scorers, x.parts, y.parts, strict=True)
        return self._join(*(scorer.pairs(u, x_indices, v, y_indices) for scorer, u, v in parts))

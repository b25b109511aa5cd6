"""Scores each part of a measure by itself, block by block, and joins their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any

import numpy as np

from simdsl.backends.array_code.lambdified import to_function
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.tree import Node, walk
from simdsl.lower.range_guards import guard
from simdsl.lower.view_programs import join_program
from simdsl.runtime.array_types import Floats, Indices, Side, spans
from simdsl.runtime.recomputing import recompute
from simdsl.runtime.task import FIRST, Fallback, Scorer, Task, pair_name, undefined
from simdsl.runtime.wide_float import Wide
from simdsl.views.parts import Composition

_VALUES_IN_CACHE = 2**14


def joined_task(composition: Composition, tasks: Sequence[Task], tables: Sequence[Dataset]) -> Task:
    program, fallbacks = join_program(composition), [task.fallback for task in tasks]
    guarded = guard(program, tuple(part.span for part in fallbacks))

    def values(i: Indices, j: Indices) -> Wide:
        return recompute(program, {place: part.recompute(i, j) for place, part in enumerate(fallbacks)})

    def refusal(i: int, j: int) -> UndefinedValueError:
        values = [part.recompute(FIRST + i, FIRST + j).floats().item() for part in fallbacks]
        if failed := [part for part, value in zip(fallbacks, values, strict=True) if isnan(value)]:
            return failed[0].refusal(i, j)
        parts = ", ".join(f"{part} = {v:.6g}" for part, v in zip(composition.parts, values, strict=True))
        return undefined(pair_name(tables, i, j), f"it has no value where {parts}")

    x = _PartRows(tuple(task.x for task in tasks))
    y = None if len(tables) == 1 else _PartRows(tuple(task.y for task in tasks))
    fallback = Fallback(values, refusal, min(part.at_once for part in fallbacks), guarded.span)
    return Task(_JoinedScorer(guarded.marking(), [task.scorer for task in tasks]), x, y, fallback)


@dataclass(frozen=True)
class _PartRows:
    """The same objects, as each part sees them."""

    parts: tuple[Any, ...]

    def __len__(self) -> int:
        first = self.parts[0]
        return int(first.shape[0]) if hasattr(first, "shape") else len(first)


class _JoinedScorer:
    def __init__(self, join: Node, scorers: Sequence[Scorer]) -> None:
        self._join, self._scorers = to_function(join, False), scorers
        self.pair_cost = sum(scorer.pair_cost for scorer in scorers) + sum(1 for _ in walk(join)) / 2

    def prepare(self, rows: _PartRows, side: Side) -> _PartRows:
        pairs = zip(self._scorers, rows.parts, strict=True)
        return _PartRows(tuple(scorer.prepare(part, side) for scorer, part in pairs))

    def block(self, x: _PartRows, x_slice: slice, y: _PartRows, y_slice: slice, out: Floats) -> bool:
        values = np.empty((len(self._scorers), *out.shape))
        for scorer, u, v, block in zip(self._scorers, x.parts, y.parts, values, strict=True):
            scorer.block(u, x_slice, v, y_slice, block)
        has_nan = False
        for rows in spans(0, len(out), max(1, _VALUES_IN_CACHE // max(1, out.shape[1]))):
            out[rows] = joined = self._join(*values[:, rows])
            has_nan |= bool(np.isnan(joined).any())
        return has_nan

    def pairs(self, x: _PartRows, x_indices: Indices, y: _PartRows, y_indices: Indices) -> Floats:
        parts = zip(self._scorers, x.parts, y.parts, strict=True)
        return self._join(*(scorer.pairs(u, x_indices, v, y_indices) for scorer, u, v in parts))

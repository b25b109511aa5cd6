"""Scores each part of a measure by itself, block by block, and joins their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from simdsl.compute.arrays import Floats, Indices, Side, spans
from simdsl.compute.scorer import Scorer
from simdsl.compute.task import FIRST, Task, pair_name, undefined
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.language.tree import INF, NAN, Node, number, substitute, walk
from simdsl.symbolic.numpy_code import to_function
from simdsl.symbolic.unbounded import evaluate
from simdsl.views.parts import Composition, slot
from simdsl.views.programs import join_program

_VALUES_IN_CACHE = 2**14


def joined_task(composition: Composition, tasks: Sequence[Task], tables: Sequence[Dataset]) -> Task:
    program = join_program(composition)

    def on_nan(i: int, j: int) -> float:
        values, errors = [], []
        for task in tasks:
            try:
                values.append(float(task.mended_pairs(FIRST + i, FIRST + j)[0]))
            except UndefinedValueError as error:
                values.append(nan)
                errors.append(error)
        value = evaluate(substitute(program, {slot(k): _as_node(v) for k, v in enumerate(values)}), {})
        if not isnan(value):
            return value
        shown = ", ".join(f"{part} = {v:.6g}" for part, v in zip(composition.parts, values, strict=True))
        raise errors[0] if errors else undefined(pair_name(tables, i, j), f"it has no value where {shown}")

    x = _PartRows(tuple(task.x for task in tasks))
    y = None if len(tables) == 1 else _PartRows(tuple(task.y for task in tasks))
    return Task(_JoinedScorer(program, [task.scorer for task in tasks]), x, y, on_nan)


def _as_node(value: float) -> Node:
    return number(Fraction(value)) if isfinite(value) else NAN if isnan(value) else INF if value > 0 else -INF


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
        for scorer, u, v, own in zip(self._scorers, x.parts, y.parts, values, strict=True):
            scorer.block(u, x_slice, v, y_slice, own)
        has_nan = False
        for rows in spans(0, len(out), max(1, _VALUES_IN_CACHE // max(1, out.shape[1]))):
            out[rows] = joined = self._join(*values[:, rows])
            has_nan |= bool(np.isnan(joined).any())
        return has_nan

    def pairs(self, x: _PartRows, x_indices: Indices, y: _PartRows, y_indices: Indices) -> Floats:
        parts = zip(self._scorers, x.parts, y.parts, strict=True)
        return self._join(*(scorer.pairs(u, x_indices, v, y_indices) for scorer, u, v in parts))

"""Scores each part of a measure by itself, block by block, and joins their values."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from simdsl.backends.array_code.lambdified import to_function
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.tree import Node, walk
from simdsl.language.parts import Composition
from simdsl.lower.range_guards import guard
from simdsl.lower.view_programs import join_program
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.recomputing import recompute
from simdsl.runtime.task import FIRST, Fallback, Scorer, Task, pair_name, undefined
from simdsl.runtime.wide_float import Wide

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

    fallback = Fallback(values, refusal, min(part.at_once for part in fallbacks), guarded.span)
    return Task(_JoinedScorer(guarded.marking(), [task.scorer for task in tasks]), fallback, len(tables) == 1)


class _JoinedScorer(Scorer):
    def __init__(self, join: Node, scorers: Sequence[Scorer]) -> None:
        self._join, self._scorers, self.shape = to_function(join, False), scorers, scorers[0].shape
        self.pair_cost = sum(scorer.pair_cost for scorer in scorers) + sum(1 for _ in walk(join)) / 2

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        values = np.empty((len(self._scorers), *out.shape))
        for scorer, block in zip(self._scorers, values, strict=True):
            scorer.block(rows, columns, block)
        has_nan = False
        for part in spans(0, len(out), max(1, _VALUES_IN_CACHE // max(1, out.shape[1]))):
            out[part] = joined = self._join(*values[:, part])
            has_nan |= bool(np.isnan(joined).any())
        return has_nan

    def pairs(self, i: Indices, j: Indices) -> Floats:
        return self._join(*(scorer.pairs(i, j) for scorer in self._scorers))

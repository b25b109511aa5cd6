"""The reference engine: a program's NumPy function, on pieces of a matrix or on arrays that broadcast."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np

from simdsl.backends.array_code.lambdified import define, to_code, to_function
from simdsl.data.bits import Bits
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node
from simdsl.lower.extremes import guard_on
from simdsl.lower.shapes import array_cost, pairs_at_once, with_length_summed
from simdsl.runtime.array_types import Floats, Indices, count_tables, length, spans
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute
from simdsl.runtime.task import Scorer

_ENTRIES_IN_ALL = 2**22


def numpy_cost(program: Node, width: int, *, on_counts: bool) -> float:
    return array_cost(program, width) + (40 + width / 16 if on_counts else 0)


class NumpyScorer(Scorer):
    """For `Bits` and a count program, or else float64."""

    def __init__(self, program: Node, x: Any, y: Any, weights: Floats | None = None) -> None:
        self._program, self._x, self._y, self._weights = program, x, y, weights
        self.shape, self._on_counts = (len(x), len(y)), isinstance(x, Bits)
        self._pairs_at_once = pairs_at_once(program, 1 if self._on_counts else x.shape[1], _ENTRIES_IN_ALL)
        self._scans = has_scans(program)
        self.pair_cost = numpy_cost(program, x.shape[1], on_counts=self._on_counts)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if self._weights is None:
            return to_function(self._program, self._on_counts)
        return define(to_code(self._program, False), w=self._weights)

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        if self._on_counts:
            return super().block(rows, columns, out)
        x, y = self._x[rows], self._y[columns]
        # A piece scans each of its rows once, so a square one does that least often.
        for j in spans(0, len(y), isqrt(self._pairs_at_once) if self._scans else self._pairs_at_once):
            for i in spans(0, len(x), self._pairs_at_once // length(j)):
                out[i, j] = self._function(x[i, None], y[None, j])
        return True

    def pairs(self, i: Indices, j: Indices) -> Floats:
        x, y, values = self._x, self._y, np.empty(len(i))
        for part in spans(0, len(values), self._pairs_at_once):
            u, v = i[part], j[part]
            values[part] = self._function(*(count_tables(x, u, y, v).T if self._on_counts else (x[u], y[v])))
        return values


def on_counts(program: Node, counts: Sequence[Floats]) -> Floats:
    """For a, b, c and d of one shape."""
    program = with_length_summed(program)
    values = to_function(guard_on(program, counts).marking(), counts=True)(*counts)
    return _mended(program, np.asarray(values), counts, 1, count_pairs)


def on_vectors(program: Node, x: Floats, y: Floats) -> Floats:
    """Over the last axis."""
    values, n = to_function(guard_on(program, (x, y)).marking(), counts=False)(x, y), x.shape[-1]
    return _mended(program, np.asarray(values), (x, y), n, lambda u, v: {"x": u, "y": v, "n": n})


def _mended(
    program: Node, values: Floats, arrays: Sequence[Floats], width: int, as_pairs: Callable[..., Pairs]
) -> Floats:
    """Compute each NaN again in wide floats. The new first axis lets a single value be indexed too."""
    if not np.isnan(values).any():
        return values
    nans = np.argwhere(np.isnan(values[None]))
    for part in spans(0, len(nans), pairs_at_once(program, width)):
        places = tuple(nans[part].T)
        pairs = as_pairs(*(array[None][places] for array in np.broadcast_arrays(*arrays)))
        values[None][places] = recompute(program, pairs).floats()[:, 0]
    return values

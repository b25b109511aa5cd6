"""The reference engine: a program's NumPy function, on pieces of a matrix or on arrays that broadcast."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simdsl.backends.array_code.lambdified import define, to_code, to_function, with_length_summed
from simdsl.ir.tree import Node
from simdsl.lower.extremes import guard_on
from simdsl.lower.shapes import array_cost, pairs_at_once
from simdsl.runtime.array_types import Floats, Indices, Side, count_tables, spans
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute

_ENTRIES_IN_ALL = 2**22


class NumpyScorer:
    def __init__(self, program: Node, on_counts: bool, width: int, weights: Floats | None = None) -> None:
        self._program, self._on_counts, self._weights = program, on_counts, weights
        self.pair_cost = array_cost(program, width) + (40 + width / 16 if on_counts else 0)
        self._pairs_at_once = pairs_at_once(program, 1 if on_counts else width, _ENTRIES_IN_ALL)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if self._weights is None:
            return to_function(self._program, self._on_counts)
        return define(to_code(self._program, False), w=self._weights)

    def prepare(self, rows: Any, side: Side) -> Any:
        return rows

    def block(self, x: Any, x_slice: slice, y: Any, y_slice: slice, out: Floats) -> bool:
        n_rows, n_columns = out.shape
        for columns in spans(0, n_columns, self._pairs_at_once):
            j = np.arange(columns.start, columns.stop) + y_slice.start
            for rows in spans(0, n_rows, self._pairs_at_once // len(j)):
                i = np.arange(rows.start, rows.stop) + x_slice.start
                if self._on_counts:
                    values = self.pairs(x, np.repeat(i, len(j)), y, np.tile(j, len(i)))
                    out[rows, columns] = values.reshape(len(i), len(j))
                else:
                    out[rows, columns] = self._function(x[i, None], y[None, j])
        return True

    def pairs(self, x: Any, x_indices: Indices, y: Any, y_indices: Indices) -> Floats:
        values = np.empty(len(x_indices))
        for part in spans(0, len(values), self._pairs_at_once):
            i, j = x_indices[part], y_indices[part]
            arguments = count_tables(x, i, y, j).T if self._on_counts else (x[i], y[j])
            values[part] = self._function(*arguments)
        return values


def on_counts(program: Node, counts: Sequence[Floats]) -> Floats:
    """For a, b, c and d of one shape."""
    program = with_length_summed(program)
    values = to_function(guard_on(program, counts).marking(), counts=True)(*counts)
    return _mended(
        program, values, 1, lambda places: count_pairs(*(np.atleast_1d(u)[places] for u in counts))
    )


def on_vectors(program: Node, x: Floats, y: Floats) -> Floats:
    """Over the last axis."""
    width = x.shape[-1]
    values = to_function(guard_on(program, (x, y)).marking(), counts=False)(x, y)
    x, y = np.broadcast_arrays(*np.atleast_2d(x, y))
    return _mended(program, values, width, lambda places: {"x": x[places], "y": y[places], "n": width})


def _mended(
    program: Node, values: Floats, width: int, pairs: Callable[[tuple[Indices, ...]], Pairs]
) -> Floats:
    if not np.isnan(values).any():
        return np.asarray(values)
    mended = np.array(values, ndmin=1)
    nans = np.nonzero(np.isnan(mended))
    for part in spans(0, len(nans[0]), pairs_at_once(program, width)):
        places = tuple(axis[part] for axis in nans)
        mended[places] = recompute(program, pairs(places)).floats()[:, 0]
    return mended.reshape(np.shape(values))

"""The reference engine: a program's NumPy function, on pieces of bounded size."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from simdsl.ir.tree import Node
from simdsl.lower.costs import array_cost, pairs_at_once
from simdsl.runtime.array_types import Floats, Indices, Side, count_tables, spans

_ENTRIES_IN_ALL = 2**22


class NumpyScorer:
    def __init__(self, program: Node, on_counts: bool, width: int, weights: Floats | None = None) -> None:
        self._program, self._on_counts, self._weights = program, on_counts, weights
        self.pair_cost = array_cost(program, width) + (40 + width / 16 if on_counts else 0)
        self._pairs_at_once = pairs_at_once(program, 1 if on_counts else width, _ENTRIES_IN_ALL)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        from simdsl.backends.array_code.lambdified import define, to_code, to_function  # Imports SymPy.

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

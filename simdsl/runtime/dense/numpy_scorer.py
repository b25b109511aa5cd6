"""The reference engine: a program's NumPy function, on pieces of bounded size."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simdsl.ir.tree import Node, walk
from simdsl.runtime.array_types import Floats, Indices, Side, count_tables, spans

# The function may hold an array for each of its nodes at once.
_ENTRIES_IN_ALL, _ENTRIES_IN_ONE = 2**22, 2**16


class NumpyScorer:
    def __init__(self, program: Node, on_counts: bool, width: int, weights: Floats | None = None) -> None:
        self._program, self._on_counts, self._weights = program, on_counts, weights
        n_nodes, n_vectors = _node_counts(program)
        entries = n_nodes + width * n_vectors
        self.pair_cost = float(entries + (40 + width / 16 if on_counts else 0))
        per_array = 1 if on_counts else max(1, width)
        self._pairs_at_once = max(1, min(_ENTRIES_IN_ALL // entries, _ENTRIES_IN_ONE // per_array))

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


@lru_cache
def _node_counts(program: Node) -> tuple[int, int]:
    """All nodes, and those that have a value for each entry."""
    nodes = list(walk(program))
    return len(nodes), sum(node.is_vector for node in nodes)

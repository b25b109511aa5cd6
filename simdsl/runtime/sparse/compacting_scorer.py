"""The NumPy engine for sparse rows: a pair becomes two short vectors, without the zeros that they share."""

import numpy as np
from scipy.sparse import csr_array

from simdsl.backends.array_code.lambdified import to_function
from simdsl.data.dataset import Sparse
from simdsl.ir.tree import Node
from simdsl.lower.shapes import is_count_program
from simdsl.lower.sparse_programs import of_stored_entries
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.dense.numpy_scorer import NumpyScorer, numpy_cost
from simdsl.runtime.task import Scorer

_ENTRIES_AT_ONCE = 2**18
# In nanoseconds, for each stored entry of a pair.
_MERGE_COST = 40


class SparseNumpyScorer(Scorer):
    def __init__(self, program: Node, x: Sparse, y: Sparse) -> None:
        self._x, self._y, self.shape = x, y, (x.shape[0], y.shape[0])
        self._n, self._on_counts = x.shape[1], is_count_program(program)
        self._program = program if self._on_counts else of_stored_entries(program, self._n)
        entries = 1 + sum(table.nnz // max(1, table.shape[0]) for table in (x, y))
        if_dense = numpy_cost(program, entries, on_counts=self._on_counts)
        self.pair_cost = if_dense * (3 + int(_MERGE_COST * entries / if_dense))

    def pairs(self, i: Indices, j: Indices) -> Floats:
        entries = _lengths(self._x, i) + _lengths(self._y, j)
        # NumPy's sums round by their length, so each pair is padded to a power of 2 that it alone decides.
        powers, values = np.frexp(entries)[1], np.empty(len(entries))
        for power in np.unique(powers).tolist():
            chosen = np.flatnonzero(powers == power)
            for part in spans(0, len(chosen), max(1, _ENTRIES_AT_ONCE >> power)):
                pairs = chosen[part]
                values[pairs] = self._values(*side_by_side(self._x[i[pairs]], self._y[j[pairs]], 2**power))
        return values

    def _values(self, u: Floats, v: Floats) -> Floats:
        if self._on_counts:
            return to_function(self._program, True)(*counts_of(u, v, self._n))
        rows = np.arange(len(u))
        return NumpyScorer(self._program, u, v).pairs(rows, rows)


def counts_of(u: Floats, v: Floats, n: int) -> tuple[Floats, ...]:
    a, in_x, in_y = (u * v).sum(axis=1), u.sum(axis=1), v.sum(axis=1)
    return a, in_x - a, in_y - a, n - (in_x + in_y - a)


def _lengths(table: Sparse, rows: Indices) -> Indices:
    return (table.indptr[rows + 1] - table.indptr[rows]).astype(np.intp)


def side_by_side(u: Sparse, v: Sparse, length: int) -> tuple[Floats, Floats]:
    """SciPy merges the rows, when those of v are made imaginary and added to those of u."""
    imaginary = np.zeros(v.nnz, complex)
    imaginary.imag = v.data
    both = u + csr_array((imaginary, v.indices, v.indptr), shape=v.shape)
    merged = np.zeros((both.shape[0], length), complex)
    merged[np.arange(length) < np.diff(both.indptr)[:, None]] = both.data
    return merged.real, merged.imag

"""The NumPy engine for sparse rows: a pair becomes two short vectors, without the zeros that they share."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from simdsl.backends.array_code.lambdified import to_function
from simdsl.data.dataset import Dataset, Sparse
from simdsl.ir.tree import Node, number
from simdsl.lower.shapes import is_count_program, with_length
from simdsl.lower.sparse_programs import skipping_zeros
from simdsl.runtime.array_types import Floats, Indices, Side, spans
from simdsl.runtime.dense.numpy_scorer import NumpyScorer
from simdsl.runtime.task import block_by_pairs

_ENTRIES_AT_ONCE = 2**18
# In nanoseconds, for each stored entry of a pair.
_MERGE_COST = 40


class SparseNumpyScorer:
    def __init__(self, program: Node, tables: Sequence[Sparse]) -> None:
        self._n, self._on_counts = tables[0].shape[1], is_count_program(program)
        self._program = program if self._on_counts else of_stored_entries(program, self._n)
        entries = 1 + sum(table.nnz // max(1, table.shape[0]) for table in (tables[0], tables[-1]))
        if_dense = NumpyScorer(program, self._on_counts, entries).pair_cost
        self.pair_cost = if_dense * (3 + int(_MERGE_COST * entries / if_dense))

    def prepare(self, rows: Sparse, side: Side) -> Dataset:
        return Dataset(rows)

    def block(self, x: Dataset, x_slice: slice, y: Dataset, y_slice: slice, out: Floats) -> bool:
        return block_by_pairs(self, x, x_slice, y, y_slice, out)

    def pairs(self, x: Dataset, x_indices: Indices, y: Dataset, y_indices: Indices) -> Floats:
        first, second = csr_array(x.values), csr_array(y.values)
        entries = _lengths(first, x_indices) + _lengths(second, y_indices)
        # NumPy's sums round by their length, so each pair is padded to a power of 2 that it alone decides.
        powers, values = np.frexp(entries)[1], np.empty(len(entries))
        for power in np.unique(powers).tolist():
            chosen = np.flatnonzero(powers == power)
            for part in spans(0, len(chosen), max(1, _ENTRIES_AT_ONCE >> power)):
                pairs = chosen[part]
                u, v = side_by_side(first[x_indices[pairs]], second[y_indices[pairs]], 2**power)
                values[pairs] = self._values(u, v)
        return values

    def _values(self, u: Floats, v: Floats) -> Floats:
        if self._on_counts:
            return to_function(self._program, True)(*counts_of(u, v, self._n))
        rows = np.arange(len(u))
        return NumpyScorer(self._program, False, u.shape[1]).pairs(u, rows, v, rows)


def counts_of(u: Floats, v: Floats, n: int) -> tuple[Floats, ...]:
    a, in_x, in_y = (u * v).sum(axis=1), u.sum(axis=1), v.sum(axis=1)
    return a, in_x - a, in_y - a, n - (in_x + in_y - a)


def of_stored_entries(program: Node, n: int) -> Node:
    """A vector program for rows of length n, from which any of the zeros that they share are left out."""
    return with_length(skipping_zeros(program), number(n))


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

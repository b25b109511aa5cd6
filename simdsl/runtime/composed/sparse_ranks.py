"""each(S, rank(x)) on wide sparse rows, without filling in their zeros.

The zeros of a row share one rank. So the rows hold each rank less that one, and the program adds it back.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from simdsl.data.checks import require_sparse, require_width
from simdsl.data.dataset import Dataset, Sparse
from simdsl.ir.float_arrays import mean_ranks
from simdsl.ir.logic import eq, lt
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import ZERO, N, X, Y, swapped, uses_counts
from simdsl.ir.tree import Node, substitute
from simdsl.language.parts import Part
from simdsl.lower.view_programs import needs_length, vector_program
from simdsl.runtime.composed.viewing import run_steps
from simdsl.runtime.remembering import remembered
from simdsl.views.column_views import ViewedTables
from simdsl.views.row_steps import part_steps

_WIDE = 2**12
"""Narrower rows are filled in, for the matrix product."""
# A rank less that of 0 has the sign of its entry, so the rank of 0 can be read from those too.
_RANK = X + (Node(Op.SUM, lt(X, ZERO)) + (Node(Op.SUM, eq(X, ZERO)) + 1) / 2)


def on_sparse_ranks(part: Part, given: Sequence[Dataset]) -> tuple[Node, list[Dataset]] | None:
    """A program and its tables. None unless the part takes ranks last, of wide sparse rows."""
    if not (part.views and part.views[-1].term is Node(Op.RANK, X) and any(map(_is_wide, given))):
        return None
    if part.has("weighted", "skip_missing") or uses_counts(part.tree) or has_scans(part.tree):
        return None
    # Ranks depend on every entry and on the length, as a mean does.
    before = part_steps(Part(Node(Op.SUM, X) / N, part.views[:-1]), needs_length)
    tables = run_steps(before, ViewedTables(tuple(given))).tables
    if not any(map(_is_wide, tables)):
        return None
    program = substitute(vector_program(part, masked=False), {X: _RANK, Y: swapped(_RANK)})
    return program, [replace(t, values=remembered(t.values, _RANK, partial(_offsets, t))) for t in tables]


def _is_wide(table: Dataset) -> bool:
    return table.is_sparse and table.width >= _WIDE


def _offsets(table: Dataset) -> Sparse:
    """Each stored entry's rank, less that of the zeros of its row."""
    width, rows = require_width(table), require_sparse(table).copy()
    rows.eliminate_zeros()
    for start, end in pairwise(rows.indptr.tolist()):
        if len(cells := rows.data[start:end]):
            half = (width - len(cells)) / 2
            cells[:] = mean_ranks(cells) - (cells < 0).sum() - 0.5 + np.sign(cells) * half
    return rows

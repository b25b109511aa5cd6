"""A program on dense rows: the task of two tables, and the function for one pair."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from simdsl.backends.array_code.lambdified import term_function
from simdsl.data.bits import Bits
from simdsl.data.memory import require_memory
from simdsl.ir.tree import Node
from simdsl.lower.channels import with_channels
from simdsl.lower.extremes import guard_on, ordinary_span
from simdsl.lower.range_guards import WHOLE, guard
from simdsl.lower.shapes import is_count_program, pairs_at_once
from simdsl.runtime.array_types import CELLS_IN_CACHE, Floats, Indices, count_tables, spans
from simdsl.runtime.dense.numpy_scorer import NumpyScorer, numpy_cost
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute
from simdsl.runtime.remembering import remembered
from simdsl.runtime.task import AS_WRITTEN, FIRST, Fallback, Job, Scorer, Task, goes_native, pair_name


def dense_task(program: Node, rows: Sequence[Any], job: Job, weights: Floats | None = None) -> Task:
    """For the job's tables as `Bits` or float64."""
    x, y, n, named = rows[0], rows[-1], job.tables[0].width, {} if weights is None else {"w": weights}
    on_bits = isinstance(x, Bits)
    guarded = guard(program, WHOLE) if on_bits else guard_on(program, [*rows, *named.values()])

    def pairs(i: Indices, j: Indices) -> Pairs:
        if on_bits:
            return count_pairs(*count_tables(x, i, y, j).T)
        return {"x": x[i], "y": y[j], "n": n, **named}

    fallback = Fallback(
        lambda i, j: recompute(program, pairs(i, j)),
        lambda i, j: job.refuse(pairs(FIRST + i, FIRST + j), pair_name(job.tables, i, j), ()),
        pairs_at_once(program, 1 if on_bits else n),
        guarded.span,
    )
    scorer = choose_scorer(guarded.marking(), x, y, job.engine, job.n_pairs, weights)
    return Task(scorer, fallback, may_mirror=len(rows) == 1)


def choose_scorer(
    program: Node, x: Any, y: Any, engine: str, n_pairs: int, weights: Floats | None = None
) -> Scorer:
    """For `Bits` and a count program, or else float64."""
    width, on_counts = x.shape[1], isinstance(x, Bits)
    cost = n_pairs * numpy_cost(program, width, on_counts=on_counts)
    # No kernel sorts, so a scan that reads both rows stays with NumPy.
    if not goes_native(program, engine, cost) or width == 0 or not (found := with_channels(program)):
        return NumpyScorer(program, x, y, weights)
    from simdsl.runtime.dense.tile_scorer import CountScorer, VectorScorer  # Imports LLVM.

    if on_counts:
        return CountScorer(program, x, y)
    program, scans = found
    if scans:
        key = scans, None if weights is None else weights.tobytes()
        stacked = [
            remembered(v, key, partial(_stacked, v, scans, weights)) for v in ([x] if x is y else [x, y])
        ]
        x, y = stacked[0], stacked[-1]
    return VectorScorer(program, x, y, weights, as_written=engine == AS_WRITTEN)


def _stacked(rows: Floats, scans: Sequence[Node], weights: Floats | None) -> Floats:
    """Each row, followed by its scans."""
    require_memory(rows.nbytes * (1 + len(scans)), f"The ranks and running sums of {len(rows):,} rows")
    stacked = np.empty((len(rows), 1 + len(scans), rows.shape[1]))
    stacked[:, 0] = rows
    for place, function in enumerate((term_function(scan, weights) for scan in scans), 1):
        for block in spans(0, len(rows), max(1, CELLS_IN_CACHE // rows.shape[1])):
            stacked[block, place] = function(rows[block])
    return stacked


@lru_cache
def single_pair(program: Node) -> Callable[[Any, Any], float]:
    """A function of any two objects, which rounds exactly as a native scorer's `pairs` does.

    It takes two 1-D ndarrays of one length and one dtype: float64 of no extreme size or, for a count program,
    0 and 1 as bool, uint8, int64 or float64. For anything else, as for an undefined value, it gives NaN.
    """
    from simdsl.backends.llvm.dense.one_pair import compile_single  # Imports LLVM.

    on_counts = is_count_program(program)
    span = WHOLE if on_counts else ordinary_span(program)
    return compile_single(guard(program, span).marking(), on_counts, span)

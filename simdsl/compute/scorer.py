"""What the drivers need from an engine, and the choice of one."""

from collections.abc import Sized
from functools import lru_cache
from typing import Any, Protocol
from weakref import WeakSet

from simdsl.compute.arrays import Floats, Indices, Side
from simdsl.compute.dense.reference import NumpyScorer
from simdsl.errors import DataError, did_you_mean
from simdsl.language.tree import REDUCTIONS, Node, walk

ENGINES = ("auto", "numpy", "native")
AS_WRITTEN = "as written"
"""The engine of a search: the native one, where `block` must round exactly as `pairs` does."""

# Rough times in nanoseconds. Only their ratios matter.
_COMPILE, _COMPILE_NODE = 6e7, 1e6
# The kernel cache keeps a program alive for as long as it keeps its kernels.
_compiled: WeakSet[Node] = WeakSet()


class Scorer(Protocol):
    """Evaluates one measure, with NaN where it is undefined. Threads may call it at the same time."""

    pair_cost: float
    """Roughly the nanoseconds that a pair takes. Blocks are sized by it, so that each is soon done."""

    def prepare(self, rows: Any, side: Side) -> Sized:
        """Checked data in the form that the other methods take. Its length is the number of rows."""

    def block(self, x: Any, x_slice: slice, y: Any, y_slice: slice, out: Floats) -> bool:
        """Fill `out`, whose rows are each contiguous. Return False only if it then holds no NaN."""

    def pairs(self, x: Any, x_indices: Indices, y: Any, y_indices: Indices) -> Floats:
        """The value for each pair of positions, which does not depend on the other pairs."""


@lru_cache
def is_count_program(program: Node) -> bool:
    return program.reads.isdisjoint("xy") and not any(node.op in REDUCTIONS for node in walk(program))


def choose_scorer(program: Node, engine: str, n_pairs: int, width: int) -> Scorer:
    """A scorer for `Bits` if this is a count program, else for C-contiguous float64 tables, of that width."""
    if engine not in (*ENGINES, AS_WRITTEN):
        raise DataError(
            f"engine must be 'auto', 'numpy' or 'native', not {engine!r}.{did_you_mean(str(engine), ENGINES)}"
        )
    on_counts = is_count_program(program)
    if engine == "numpy" or width == 0:
        return NumpyScorer(program, on_counts, width)
    if engine == "auto" and program not in _compiled:
        reference = NumpyScorer(program, on_counts, width)
        if n_pairs * reference.pair_cost < _COMPILE + _COMPILE_NODE * sum(1 for _ in walk(program)):
            return reference
    from simdsl.compute.dense.scorer import CountScorer, VectorScorer  # Imports LLVM.

    _compiled.add(program)
    if on_counts:
        return CountScorer(program, width)
    return VectorScorer(program, width, as_written=engine == AS_WRITTEN)

"""What the drivers need from an engine, and whether to compile."""

from collections.abc import Sized
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from simdsl.errors import DataError, did_you_mean
from simdsl.ir.tree import Node, walk
from simdsl.runtime.array_types import Floats, Indices, Side

ENGINES = ("auto", "numpy", "native")
AS_WRITTEN = "as written"
"""The engine of a search: the native one, but `block` must round exactly as `pairs` does."""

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


def block_by_pairs(
    scorer: Scorer, x: Any, x_slice: slice, y: Any, y_slice: slice, out: Floats, places: Any = None
) -> bool:
    """As `block`, but pair by pair. Given `places`, as rows and columns, it fills only those cells."""
    i, j = np.indices(out.shape).reshape(2, -1) if places is None else places
    out[i, j] = values = scorer.pairs(x, i + x_slice.start, y, j + y_slice.start)
    return bool(np.isnan(values).any())


def goes_native(program: Node, engine: str, numpy_cost: float) -> bool:
    """Whether to compile, given the nanoseconds that NumPy would take. A compiled program stays native."""
    if engine not in (*ENGINES, AS_WRITTEN):
        raise DataError(
            f"engine must be 'auto', 'numpy' or 'native', not {engine!r}.{did_you_mean(str(engine), ENGINES)}"
        )
    if engine == "numpy":
        return False
    is_open = engine == "auto" and program not in _compiled
    if is_open and numpy_cost < _COMPILE + _COMPILE_NODE * sum(1 for _ in walk(program)):
        return False
    _compiled.add(program)
    return True

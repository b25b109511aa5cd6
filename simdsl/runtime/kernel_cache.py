"""The kernels that this process has compiled, and checks of the arguments that they take on trust."""

from collections.abc import Callable, Hashable, Sized
from functools import lru_cache
from typing import Any

import numpy as np

from simdsl.backends.llvm.code import Code
from simdsl.backends.llvm.target import host
from simdsl.processes import fork_safe_lock
from simdsl.runtime.array_types import Floats, Indices, Integers, length

_compiling = fork_safe_lock()


def kernel(write: Callable[..., Code], *arguments: Hashable) -> Any:
    """The compiled form of write(*arguments, host). Threads that ask at once share one compilation."""
    with _compiling:
        return _compile(write, *arguments, host())


@lru_cache(maxsize=256)
def _compile(write: Callable[..., Code], *arguments: Hashable) -> Any:
    return write(*arguments).compile()


def check_block(x: Sized, x_slice: slice, y: Sized, y_slice: slice, out: Floats) -> None:
    shape = length(x_slice), length(y_slice)
    if x_slice.stop > len(x) or y_slice.stop > len(y) or min(x_slice.start, y_slice.start) < 0:
        raise ValueError("A block must lie within the rows.")
    if out.shape != shape or out.dtype != np.float64 or (shape[1] > 1 and out.strides[1] != 8):
        raise ValueError(f"A block must be float64, of shape {shape}, with contiguous rows.")


def checked_pairs(x: Sized, x_indices: Indices, y: Sized, y_indices: Indices) -> tuple[Integers, Integers]:
    i, j = np.ascontiguousarray(x_indices, np.int64), np.ascontiguousarray(y_indices, np.int64)
    if len(i) != len(j) or (len(i) and (min(i.min(), j.min()) < 0 or i.max() >= len(x) or j.max() >= len(y))):
        raise IndexError("The pairs must be two equally long lists of row positions.")
    return i, j

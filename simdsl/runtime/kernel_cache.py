"""The kernels that this process has compiled, and checks of the arguments that they take on trust."""

from collections.abc import Callable, Hashable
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


def check_block(whole: tuple[int, int], rows: slice, columns: slice, out: Floats) -> None:
    shape = length(rows), length(columns)
    if rows.stop > whole[0] or columns.stop > whole[1] or min(rows.start, columns.start) < 0:
        raise ValueError("A block must lie within the rows.")
    if out.shape != shape or out.dtype != np.float64 or (shape[1] > 1 and out.strides[1] != 8):
        raise ValueError(f"A block must be float64, of shape {shape}, with contiguous rows.")


def checked_pairs(shape: tuple[int, int], i: Indices, j: Indices) -> tuple[Integers, Integers]:
    sides = zip((i, j), shape, strict=True)
    if len(i) != len(j) or (len(i) and not all(0 <= rows.min() <= rows.max() < n for rows, n in sides)):
        raise IndexError("The pairs must be two equally long lists of row positions.")
    return np.ascontiguousarray(i, np.int64), np.ascontiguousarray(j, np.int64)

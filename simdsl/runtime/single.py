"""One pair at a time, with as little as possible between the caller and the kernel."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from simdsl.ir.tree import Node
from simdsl.lower.extremes import ordinary_span
from simdsl.lower.range_guards import WHOLE, guard
from simdsl.lower.shapes import is_count_program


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

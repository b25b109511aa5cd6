"""How large and how small the numbers of the data are, which tells what steps can leave float64's range."""

from collections.abc import Iterable

import numpy as np

from simdsl.compute.arrays import Floats, spans
from simdsl.language.tree import Node
from simdsl.symbolic.range_guards import ANY_SIZE, MODERATE, SPANS, Guarded, Span, guard

_ENTRIES_IN_CACHE = 2**15


def guard_on(program: Node, arrays: Iterable[Floats]) -> Guarded:
    """For variables that take these values. They are not read if they cannot matter."""
    if (anywhere := guard(program, ANY_SIZE))[:2] == guard(program, MODERATE)[:2]:
        return anywhere
    return guard(program, max(map(span_of, arrays), key=SPANS.index))


def span_of(values: Floats) -> Span:
    """NaN does not count."""
    flat, least, most = np.ravel(values), 1.0, 1.0
    for part in spans(0, len(flat), _ENTRIES_IN_CACHE):
        sizes = abs(flat[part])
        most = np.fmax.reduce(sizes, initial=most)
        # Floats are in the order of their bits, and 0 wraps round to the end.
        bits = sizes.view(np.uint64)
        bits -= np.uint64(1)
        least = np.fmin(least, bits.min(keepdims=True).view(np.float64)[0])
    return next((span for span in SPANS[:-1] if 2.0**span.low <= least and most <= 2.0**span.high), ANY_SIZE)

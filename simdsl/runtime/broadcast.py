"""A program on NumPy arrays that broadcast. Its values are NaN where it is undefined."""

from collections.abc import Callable, Sequence

import numpy as np

from simdsl.backends.array_code.lambdified import to_function, with_length_summed
from simdsl.ir.tree import Node
from simdsl.lower.costs import pairs_at_once
from simdsl.lower.extremes import guard_on
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute


def on_counts(program: Node, counts: Sequence[Floats]) -> Floats:
    """For a, b, c and d of one shape."""
    program = with_length_summed(program)
    values = to_function(guard_on(program, counts).marking(), counts=True)(*counts)
    return _mended(
        program, values, 1, lambda places: count_pairs(*(np.atleast_1d(u)[places] for u in counts))
    )


def on_vectors(program: Node, x: Floats, y: Floats) -> Floats:
    """Over the last axis."""
    width = x.shape[-1]
    values = to_function(guard_on(program, (x, y)).marking(), counts=False)(x, y)
    x, y = np.broadcast_arrays(*np.atleast_2d(x, y))
    return _mended(program, values, width, lambda places: {"x": x[places], "y": y[places], "n": width})


def _mended(
    program: Node, values: Floats, width: int, pairs: Callable[[tuple[Indices, ...]], Pairs]
) -> Floats:
    if not np.isnan(values).any():
        return np.asarray(values)
    mended = np.array(values, ndmin=1)
    nans = np.nonzero(np.isnan(mended))
    for part in spans(0, len(nans[0]), pairs_at_once(program, width)):
        places = tuple(axis[part] for axis in nans)
        mended[places] = recompute(program, pairs(places)).floats()[:, 0]
    return mended.reshape(np.shape(values))

"""The order of pairs whose scores are one float: by the formula's inner quantity, and then by position.

lower/inner_quantity.py finds that quantity. A pair's *key* is its value, turned so that less is nearer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simdsl.lower.inner_quantity import Inner
from simdsl.runtime.array_types import Floats
from simdsl.runtime.task import TaskMaker

# Keys keep this many bits, about 12 digits, so that the order in which a sum was added does not decide.
_BITS = 40
_DROPPED = 52 - _BITS
# Values of the inner quantity that are this close differ by rounding alone.
_NOISE = 2.0**-46
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True)
class TieBreak:
    inner: Inner
    make_task: TaskMaker
    """For the inner quantity, which is NaN where it has no value."""
    sign: float
    """That of `Request`, for the inner quantity."""

    def rounded(self, values: Floats) -> Floats:
        """To the bits of a key. The rounding is monotone and odd, as `Request` needs."""
        if self.inner.has_absolute_error:
            with np.errstate(all="ignore"):
                values = np.where(abs(values) < 1, np.rint(values * 2.0**_BITS) / 2.0**_BITS, values)
        return ((values.view(np.int64) + (1 << _DROPPED - 1)) & -(1 << _DROPPED)).view(np.float64)

    def keys(self, values: Floats) -> Floats:
        """Finite, and only to be compared between equal scores. 0 where those are a true tie."""
        u = self.rounded(values)
        return np.where(self.is_sharp(u), 0, self.as_costs(u))

    def as_costs(self, u: Floats) -> Floats:
        return np.fmin(self.sign * u, _LARGEST).clip(-_LARGEST)

    def is_sharp(self, u: Floats) -> NDArray[np.bool_]:
        """Where the score resolves every change of u that is above rounding, so that a tie is real."""
        with np.errstate(all="ignore"):
            step = np.maximum(abs(u), self.inner.has_absolute_error) * _NOISE
            below, at, above = (self.inner.slope * self.inner.f(u + i * step) for i in (-1, 0, 1))
            return np.asarray((below < at) & (at < above))

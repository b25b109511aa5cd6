"""Differences that only rounding made, as between 0.1 + 0.2 and 0.3. No scale may magnify them."""

from typing import Any

import numpy as np

from simdsl.data.columns import EXACT_INTEGERS

NOISE = 16 * float(np.finfo(np.float64).eps)
"""As a share of the values. A long sum errs by several units in its last place."""
SINGLE_NOISE = 2 * float(np.finfo(np.float32).eps)
"""float32 has few digits to spare, so this allows for a single operation."""


def is_noise(u: Any, v: Any, dtype: Any = np.float64) -> Any:
    """Whether they differ by no more than rounding does. Whole numbers are exact."""
    share = SINGLE_NOISE if dtype == np.float32 else NOISE
    with np.errstate(over="ignore", invalid="ignore"):
        are_whole = (u == np.floor(u)) & (v == np.floor(v)) & (abs(v) <= EXACT_INTEGERS)
        return (u == v) | ((abs(u - v) <= share * abs(v)) & ~are_whole)

"""Functions of one number that take every non-negative cnd kernel to a cnd one, or to a psd one.

These are the Bernstein functions (`side` -1) and the completely monotone ones (`side` 1). By Schoenberg's
theorems it is enough that f >= 0, and that f(|x - y|^2) is cnd, or psd, in every dimension. Failing that,
f is Bernstein if f(0) >= 0 and f' is completely monotone, and completely monotone if f >= 0 and -f' is.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy

from simdsl.ir.logic import eq, every, finite, le, lt, unknown_number
from simdsl.ir.symbols import DIST, INF, ZERO, N
from simdsl.ir.sympy_form import is_small
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import assignments, columns
from simdsl.proofs.inversion import tidied
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import Interval, S, applied, as_function, as_sympy, derivatives
from simdsl.proofs.psd import definite

_SQUARE = DIST.args[0]
_LENGTH, _SHIFT = unknown_number("n"), unknown_number("shift")
_MOST_DERIVATIVES = 2
_POINTS = np.outer((1 / 8, 1, 8), range(12))


def is_bernstein(function: Node, setting: Setting) -> bool:
    return _keeps(function, -1, setting)


def is_completely_monotone(function: Node, setting: Setting) -> bool:
    return _keeps(function, 1, setting)


@lru_cache(maxsize=256)
def _keeps(function: Node, side: int, setting: Setting) -> bool:
    # The n in the function is that of the data, and must not grow with the dimension.
    function = substitute(function, {N: _LENGTH})
    free = Setting("real", positive=(*setting.positive, _LENGTH.value), conditions=setting.conditions)
    if not _seems_to_keep(function, side, free):
        return False
    pairs = LemmaProver(replace(free, positive=(*free.positive, _SHIFT.value)))
    if side < 0 and pairs.holds(eq(applied(function, _SQUARE), lt(0, _SQUARE))):
        return True  # It is the limit of u^p as p falls to 0.
    return _has_shape(function, side, pairs, 0)


def _seems_to_keep(function: Node, side: int, setting: Setting) -> bool:
    """Whether its finite differences alternate in sign, as its derivatives must, on a grid of parameters."""
    grid = assignments(setting, function)
    known = {name: np.repeat(values, _POINTS.size) for name, values in columns(grid).items()}
    values = Sample.at({**known, S: np.tile(_POINTS.ravel(), len(grid))}).column(function)
    differences = side * values.reshape(-1, _POINTS.shape[1])
    noise = 1e-7 * np.abs(differences).max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        while (differences := -np.diff(differences)).size:
            if (differences < -noise).any():
                return False
    return True


def _has_shape(function: Node, side: int, pairs: LemmaProver, order: int) -> bool:
    """`order` counts the derivatives taken. Those may have a pole at 0, so they are shifted off it."""
    kernel = applied(function, _SQUARE + _SHIFT if order else _SQUARE)
    is_size = every(le(0, kernel), finite(kernel))
    if not pairs.seems(is_size):
        return False
    if definite.proof_for(kernel, pairs, side) is None:
        interval = Interval(ZERO, INF, has_low=not order, has_high=False)
        slopes = derivatives(function, interval, pairs) if order < _MOST_DERIVATIVES else ()
        if not any(_has_shape(_simplified(-side * slope, pairs), 1, pairs, order + 1) for slope, _ in slopes):
            return False
        if side < 0:  # It rises, so it is least at 0.
            return pairs.holds(le(0, applied(function, ZERO)))
    return pairs.holds(is_size)


def _simplified(slope: Node, pairs: LemmaProver) -> Node:
    """For u > 0, and as a function of sqrt(u), so that the roots which the chain rule leaves cancel."""
    s, root = sympy.Dummy(positive=True), sympy.Dummy(positive=True)
    if not is_small(expr := as_sympy(slope, root**2, pairs.setting)):
        return slope
    return as_function(tidied(sympy.expand(expr)).xreplace({root: sympy.sqrt(s)}), s)

"""Functions of one number that take every non-negative cnd kernel to a cnd one, or to a psd one.

These are the Bernstein functions and the completely monotone ones. By Schoenberg's theorems it is enough to
try them on the squared Euclidean distance, in every dimension. Otherwise the slope may tell: that of a
Bernstein function is completely monotone, and so is minus that of a completely monotone one.
"""

from dataclasses import replace
from functools import lru_cache

import sympy

from simdsl.checker.setting import Setting
from simdsl.ir.logic import eq, every, finite, le, lt, unknown_number
from simdsl.ir.symbols import DIST, INF, ZERO, N
from simdsl.ir.sympy_form import is_small
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.falsify.matrices import seems_cnd
from simdsl.proofs.inversion import tidied
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import Interval, applied, as_function, as_sympy, derivatives
from simdsl.proofs.psd import definite

_SQUARE = DIST.args[0]
_LENGTH, _SHIFT = unknown_number("n"), unknown_number("shift")
_MOST_DERIVATIVES = 2


def is_bernstein(function: Node, setting: Setting) -> bool:
    return _keeps(function, -1, setting)


def is_completely_monotone(function: Node, setting: Setting) -> bool:
    return _keeps(function, 1, setting)


@lru_cache(maxsize=256)
def _keeps(function: Node, side: int, setting: Setting) -> bool:
    # The n in the function is that of the data, and must not grow with the dimension.
    function = substitute(function, {N: _LENGTH})
    free = Setting("real", positive=(*setting.positive, _LENGTH.value), conditions=setting.conditions)
    if not seems_cnd(-side * applied(function, _SQUARE), free):
        return False
    pairs = LemmaProver(replace(free, positive=(*free.positive, _SHIFT.value)))
    if side < 0 and pairs.holds(eq(applied(function, _SQUARE), lt(0, _SQUARE))):
        return True  # It is the limit of u^p as p falls to 0.
    return _has_shape(function, side, pairs, 0)


def _has_shape(function: Node, side: int, pairs: LemmaProver, order: int) -> bool:
    """A derivative may have a pole at 0, so it is judged on the positive numbers alone."""
    kernel = applied(function, _SQUARE + _SHIFT if order else _SQUARE)
    is_size = every(le(0, kernel), finite(kernel))
    if not pairs.seems(is_size):
        return False
    if definite.proof_for(kernel, pairs, side) is None:
        interval = Interval(ZERO, INF, has_low=not order, has_high=False)
        slopes = derivatives(function, interval, pairs) if order < _MOST_DERIVATIVES else ()
        if not any(_has_shape(_factored(-side * slope, pairs), 1, pairs, order + 1) for slope, _ in slopes):
            return False
        if side < 0:  # It rises.
            return pairs.holds(le(0, applied(function, ZERO)))
    return pairs.holds(is_size)


def _factored(slope: Node, pairs: LemmaProver) -> Node:
    """On the positive numbers. The chain rule leaves roots that cancel."""
    expr = as_sympy(slope, s := sympy.Dummy(positive=True), pairs.setting)
    return as_function(tidied(sympy.expand(expr)), s) if is_small(expr) else slope

"""Arrays of floats with float64's precision and an exponent of any size, so that nothing overflows.

Zeros, infinities and NaN behave as in IEEE 754. A result that float64 itself gets right has the same bits.
"""

from __future__ import annotations

import math
import operator
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import mpmath
import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.ir.constants import LOG_2, LOG_2_REST
from simdsl.ir.float_arrays import mean_ranks, running_sums
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import EXP, SQRT, Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, MANY, REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node, Operation
from simdsl.lower.shapes import may_raise

_mp = mpmath.MPContext()
_mp.prec = 200  # A power magnifies the rounding of its logarithm.
_LEAST_NORMAL = np.finfo(np.float64).smallest_normal
_LONGEST_INT64 = 2**40
"""Larger exponents are Python's integers, which leaves room to multiply the others."""
_MOST_EXPONENT = 4096
"""A larger argument would take too long, and counts as infinite. A power or logarithmic tail is exempt."""


class Wide(NamedTuple):
    """mantissa * 2^exponent. Without an exponent, it is the mantissa itself."""

    mantissa: NDArray[np.float64]
    exponent: Any = None

    def floats(self) -> NDArray[np.float64]:
        return self.mantissa if self.exponent is None else _scaled(self.mantissa, self.exponent)

    def normal(self) -> Wide:
        """With a mantissa from 1/2 to 1 in size."""
        mantissa, shift = np.frexp(self.mantissa)
        exponent = shift.astype(np.int64) + (0 if self.exponent is None else self.exponent)
        is_long = abs(exponent).max(initial=0) > _LONGEST_INT64
        return Wide(mantissa, exponent.astype(object if is_long else np.int64, copy=False))


def wide(values: ArrayLike) -> Wide:
    return Wide(np.array(values, np.float64, ndmin=2, copy=None))


class WideFloats(Arithmetic[Wide]):
    """A row for each pair, and a column for each entry of a vector. Call it with NumPy's warnings off."""

    def truth(self, value: Wide) -> bool | None:
        count = np.count_nonzero(value.mantissa)
        return None if 0 < count < value.mantissa.size else bool(count)

    def apply(self, node: Node, args: list[Wide]) -> Wide:
        op = node.op
        if isinstance(op, Function) or op is Op.POW:
            return _elementary(op, *args)
        if not args:
            return _constant(node.value) if op is Op.NUMBER else wide(by_meaning(op, []))
        if op in CHOICES:
            return _select(args[0].mantissa != 0, *args[1:])
        if op in REDUCTIONS or op in SCANS:
            width = max((self.values[v].mantissa.shape[1] for v in (X, Y) if v in self.values), default=1)
            terms = _select(np.ones((1, width), np.bool_), args[0], args[0])
            if op is Op.RANK:
                return Wide(mean_ranks(_sort_keys(terms), *map(Wide.floats, args[1:])))
            return _running_sums(terms) if op is Op.CUMSUM else _reduced(op, terms)
        function = getattr(np, op.numpy)
        if op in COMPARISONS:
            return wide(function(*_aligned(*args)[:2]))
        if op in (Op.NEG, Op.ABS):
            return args[0]._replace(mantissa=function(args[0].mantissa))
        if op in LOGIC or op is Op.SIGN:  # These read only the signs.
            signs = [arg.mantissa if op is Op.SIGN else arg.mantissa != 0 for arg in args]
            return wide(reduce(function, signs) if op.arity == MANY else function(*signs))
        return reduce(lambda u, v: _arithmetic(op, u, v), args)


def _constant(value: Fraction) -> Wide:
    if not value or _LEAST_NORMAL <= abs(value) < 2**1023:
        return wide(float(value))
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    return Wide(wide(float(value / Fraction(2) ** exponent)).mantissa, np.array([[exponent]]))


def _select(condition: NDArray[np.bool_], then: Wide, otherwise: Wide) -> Wide:
    if then.exponent is None and otherwise.exponent is None:
        return Wide(np.where(condition, then.mantissa, otherwise.mantissa))
    return Wide(*(np.where(condition, u, v) for u, v in zip(then.normal(), otherwise.normal(), strict=True)))


def _reduced(op: Op, terms: Wide) -> Wide:
    """Over the last axis, from the first entry to the last, so that zeros at the end change no bit."""
    if op is not Op.SUM:
        return _extreme(REDUCTIONS[op], terms)
    if terms.exponent is None:
        with suppress(FloatingPointError), np.errstate(over="raise"):
            return Wide(terms.mantissa.cumsum(axis=-1)[:, -1:])
    mantissa, exponent = terms.normal()
    top = np.where(_is_ordinary(mantissa), exponent, exponent.min()).max(axis=-1, keepdims=True)
    return Wide(_scaled(mantissa, exponent - top).cumsum(axis=-1)[:, -1:], top)


def _running_sums(terms: Wide) -> Wide:
    if terms.exponent is None:
        with suppress(FloatingPointError), np.errstate(over="raise"):
            return Wide(running_sums(terms.mantissa))
    entries = map(Wide, *(part.T for part in terms.normal()))
    sums = [total.normal() for total in accumulate(entries, partial(_arithmetic, Op.ADD))]
    mantissa, exponent = (np.stack(parts, axis=-1) for parts in zip(*sums, strict=True))
    return Wide(np.where(np.isfinite(mantissa[:, -1:]), mantissa, np.nan), exponent)


def _sort_keys(terms: Wide) -> NDArray[np.float64]:
    """Floats in the same order, and with the same ties."""
    if terms.exponent is None:
        return terms.mantissa
    mantissa, exponent = terms.normal()
    size = 1 + np.unique(exponent, return_inverse=True)[1].reshape(exponent.shape)
    coarse = np.where(_is_ordinary(mantissa), np.sign(mantissa) * size, mantissa)
    return np.asarray(mean_ranks(coarse) * 2 * mantissa.shape[-1] + mean_ranks(mantissa))


def _extreme(op: Op, terms: Wide) -> Wide:
    if terms.exponent is None:
        return Wide(getattr(np, op.numpy).reduce(terms.mantissa, axis=-1, keepdims=True))
    while (width := terms.mantissa.shape[-1]) > 1:
        halves = (slice(-(-width // 2)), slice(width // 2, None))
        terms = _arithmetic(op, *(Wide(*(part[:, half] for part in terms.normal())) for half in halves))
    return terms


def _arithmetic(op: Op, u: Wide, v: Wide) -> Wide:
    if op in (Op.MIN, Op.MAX):
        first, second, _ = _aligned(u, v)
        return _select((first <= second if op is Op.MIN else first >= second) | np.isnan(first), u, v)
    plain = getattr(np, op.numpy)
    if u.exponent is None and v.exponent is None:
        with suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
            return Wide(plain(u.mantissa, v.mantissa))
    u, v = u.normal(), v.normal()
    if op is Op.ADD:
        first, second, exponent = _aligned(u, v)
        return Wide(first + second, exponent)
    return Wide(plain(u.mantissa, v.mantissa), u.exponent + (v.exponent if op is Op.MUL else -v.exponent))


def _aligned(u: Wide, v: Wide) -> tuple[NDArray[np.float64], NDArray[np.float64], Any]:
    """Two mantissas for one exponent."""
    if u.exponent is None and v.exponent is None:
        return u.mantissa, v.mantissa, None
    u, v = u.normal(), v.normal()
    is_first = _is_ordinary(u.mantissa) & ((u.exponent > v.exponent) | ~_is_ordinary(v.mantissa))
    top = np.where(is_first, u.exponent, v.exponent)
    return _scaled(u.mantissa, u.exponent - top), _scaled(v.mantissa, v.exponent - top), top


def _scaled(mantissa: NDArray[np.float64], exponent: Any) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.asarray(np.ldexp(mantissa, np.clip(exponent, -2200, 2200).astype(np.int32)))


def _is_ordinary(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(values) & (values != 0))


def _is_normal(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.isfinite(values) & (abs(values) >= _LEAST_NORMAL)


def _elementary(op: Operation, *args: Wide) -> Wide:
    """A power or a function: in float64 where that holds it, else by range reduction, else by mpmath."""
    floats = np.broadcast_arrays(*map(Wide.floats, args))
    result = op.on_arrays(*floats) if isinstance(op, Function) else np.power(*floats)
    result = np.where(reduce(operator.or_, map(np.isnan, floats)), np.nan, result)
    unheld = (_is_ordinary(u.mantissa) & ~_is_normal(v) for u, v in zip(args, floats, strict=True))
    ordinary = reduce(operator.and_, (_is_ordinary(u.mantissa) for u in args))
    is_undefined = np.isnan(result) & (not isinstance(op, Function) or not may_raise(op))
    todo = reduce(operator.or_, unheld, ordinary & ~_is_normal(result) & ~is_undefined)
    if not todo.any():
        return Wide(result)
    rest = [Wide(*(np.broadcast_to(part, todo.shape)[todo] for part in u.normal())) for u in args]
    mantissa, exponent = _range_reduced(op, *rest)
    for k in np.flatnonzero(np.isnan(mantissa)):
        exponent = exponent.astype(object, copy=False)
        mantissa[k], exponent[k] = _by_mpmath(op, *((u.mantissa[k], u.exponent[k]) for u in rest))
    whole = Wide(result, np.zeros(todo.shape, exponent.dtype))
    whole.mantissa[todo], whole.exponent[todo] = mantissa, exponent
    return whole.normal()


def _by_mpmath(op: Operation, *args: tuple[float, int]) -> tuple[float, int]:
    """On one mantissa and exponent for each operand."""
    values = [_mp.ldexp(mantissa, int(exponent)) for mantissa, exponent in args]
    mantissa, exponent = args[-1]
    if isinstance(op, Function) and not op.domain[0] <= values[0] <= op.domain[1]:
        return np.nan, 0
    tail = op.tails[int(mantissa > 0)] if isinstance(op, Function) else None
    if mantissa and exponent > _MOST_EXPONENT and (tail is None or tail.pace == "exponential"):
        values[-1] *= _mp.inf
    if op is Op.POW and not all(value and _mp.isfinite(value) for value in values):
        # Only the signs matter then, and on which side of 1 the base lies.
        base, power = (_mp.sign(u) * min(max(abs(u), 0.5), 2) if _mp.isfinite(u) else u for u in values)
        return np.power(float(base), float(power)), 0
    if isinstance(op, Function) and not (op.definition or hasattr(_mp, op.name)):
        u = float(values[0])  # Only float64 has this function, so a value beyond its range is unknown.
        return float(op.on_arrays(u)) if u == values[0] else np.nan, 0
    try:
        result = op.apply(_mp, *values) if isinstance(op, Function) else values[0] ** values[1]
    except (ValueError, ZeroDivisionError):  # At a pole.
        return np.nan, 0
    if isinstance(result, _mp.mpc) or not _mp.isfinite(result):
        return np.nan if isinstance(result, _mp.mpc) else float(result), 0
    mantissa, exponent = _mp.frexp(result)
    return float(mantissa), exponent


def _range_reduced(op: Operation, u: Wide, *others: Wide) -> Wide:
    """For normal operands. NaN where no formula applies."""
    if op is EXP:
        return _exp(u)
    if op is SQRT:
        return Wide(np.sqrt(_scaled(u.mantissa, u.exponent % 2)), u.exponent // 2)
    if u.exponent.dtype != object:
        if not isinstance(op, Function):
            return _power(u, *others)
        if is_logarithm(op):
            return Wide(op.on_arrays(u.mantissa) + u.exponent * op.apply(math, 2), np.zeros_like(u.exponent))
    return Wide(np.full(len(u.mantissa), np.nan), u.exponent)


def _exp(u: Wide) -> Wide:
    x = u.floats()
    fits = abs(x) < 2**19
    k = np.rint(np.where(fits, x, 0) / math.log(2))
    return Wide(np.where(fits, np.exp(x - k * LOG_2 - k * LOG_2_REST), np.nan), k.astype(np.int64))


def _power(base: Wide, power: Wide) -> Wide:
    p = power.floats()
    # The product with the exponent must be exact, or too small for its rounding to matter.
    product = base.exponent * p
    fits = (abs(p) <= 512) & ((4 * p % 1 == 0) | (abs(product) < 2**12)) & _is_normal(p)
    whole = np.floor(np.where(fits, product, 0))
    mantissa = np.power(base.mantissa, p) * np.exp2(product - whole)
    return Wide(np.where(fits, mantissa, np.nan), whole.astype(np.int64))

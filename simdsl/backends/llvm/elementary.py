"""Elementary functions on vectors, which LLVM would split into one library call a lane.

Each is good to about an ulp or two, and treats zeros, infinities, NaN and subnormals as C does.
The polynomials are Chebyshev fits, made by `mpmath.chebyfit` on the ranges given.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import zip_longest
from math import inf, log, nan, pi, sqrt

from simdsl.backends.llvm.code import FLOAT, INT, TWO_52_BITS, Value
from simdsl.ir.constants import LOG_2, LOG_2_REST
from simdsl.ir.functions import ATAN, EXP, LOG, LOG2, SQRT, TANH, Function

# fmt: off
# (exp(r) - 1 - r)/r^2, for |r| <= 0.3466
_EXP = (0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136, 0.001388888888888375,
        0.00019841269874815834, 2.480158732554432e-05, 2.7557255406285044e-06, 2.7557273647451087e-07,
        2.5105214474751413e-08, 2.0914685161418067e-09)
# (2 atanh(s)/s - 2)/s^2, in s^2 <= 0.02944
_ATANH = (0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
          0.18182889433757515, 0.15331711346672997, 0.14616576421644387)
# (atan(t)/t - 1)/t^2, in t^2 <= 0.17158
_ATAN = (-0.3333333333333333, 0.19999999999995519, -0.14285714284666184, 0.11111111015227572,
         -0.09090904576954117, 0.07692183163650894, -0.06664511064599371, 0.05858145587628202,
         -0.050854323376990765, 0.0392311556198723, -0.01917627151752634)
# fmt: on

_QUARTER_PI_REST = 3.061616997868383e-17
_ONE_BITS, _ROOT_HALF_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD


def _polynomial(t: Value, coefficients: Sequence[float]) -> Value:
    """Estrin's scheme. The longest chain of steps sets the speed, and Horner's rule has a longer one."""
    terms = [t.like(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = zip_longest(terms[::2], terms[1::2])
        terms, t = [low if high is None else t.times_plus(high, low) for low, high in pairs], t * t
    return terms[0]


def _split_exp(x: Value, rest: Value | None = None) -> tuple[Value, Value, Value]:
    """p, s and t such that exp(x + rest) = (1 + p) s t. Two powers of 2 reach the subnormals; one cannot."""
    x = (x < -746).select(-746, x)
    x = (x > 710).select(710, x)
    # Adding this rounds to an integer, and leaves the sum of two biased exponents in the low bits.
    rounder = 1.5 * 2**52 + 2046
    shifted = x.times_plus(1 / log(2), rounder)
    k = shifted - rounder
    r = k.times_plus(-LOG_2, x)
    r = k.times_plus(-LOG_2_REST, r) if rest is None else r + k.times_plus(-LOG_2_REST, rest)
    exponents = shifted.cast("bitcast", INT)
    first = (exponents >> 1) << 52
    second = (exponents << 52) - first
    return (
        (r * r).times_plus(_polynomial(r, _EXP), r),
        first.cast("bitcast", FLOAT),
        second.cast("bitcast", FLOAT),
    )


def _exp(x: Value, rest: Value | None = None) -> Value:
    p, first, second = _split_exp(x, rest)
    return p.times_plus(first, first) * second


def _tanh(x: Value) -> Value:
    size = abs(x)
    p, first, second = _split_exp((size > 20).select(20, size) * 2)
    scale = first * second
    exp_less_one = p.times_plus(scale, scale - 1)
    return (exp_less_one / (exp_less_one + 2)).intrinsic("copysign", x)


def _split_log(x: Value) -> tuple[Value, Value]:
    """k and m such that x = 2^k m, with m between the roots of 1/2 and 2."""
    subnormal = x < 2.0**-1022
    bits = subnormal.select(x * 2.0**54, x).cast("bitcast", INT) + (_ONE_BITS - _ROOT_HALF_BITS)
    biased = ((bits >> 52) | TWO_52_BITS).cast("bitcast", FLOAT)
    mantissa = ((bits & (2**52 - 1)) + _ROOT_HALF_BITS).cast("bitcast", FLOAT)
    return biased - subnormal.select(2.0**52 + 1023 + 54, 2.0**52 + 1023), mantissa


def _log_near_one(m: Value, small: Value | None = None) -> Value:
    """log(m) + small."""
    f = m - 1
    s = f / (m + 1)
    square = s * s
    return s.times_plus(square.times_plus(_polynomial(square, _ATANH), -f), f if small is None else f + small)


def _log_edges(x: Value, result: Value) -> Value:
    return ((x > 0) & (x < inf)).select(result, x.eq(0).select(-inf, (x < 0).select(nan, x)))


def _log(x: Value) -> Value:
    k, m = _split_log(x)
    return _log_edges(x, k.times_plus(LOG_2, _log_near_one(m, k * LOG_2_REST)))


def _log2(x: Value) -> Value:
    k, m = _split_log(x)
    return _log_edges(x, _log_near_one(m).times_plus(1 / log(2), k))


def _long_log(x: Value) -> tuple[Value, Value]:
    """The logarithm and its rounding error, which a power would magnify."""
    k, m = _split_log(x)
    f, reciprocal = m - 1, 1 / (m + 1)
    s = f * reciprocal
    s_rest = (-s).intrinsic("fma", f, f - s * 2) * reciprocal
    square = s * s
    small = (s * square).times_plus(_polynomial(square, _ATANH), s_rest * square.times_plus(2, 2))
    head, rest = _exact_sum(k * LOG_2, s * 2)
    head, rest = _exact_sum(head, k.times_plus(LOG_2_REST, small) + rest)
    return _log_edges(x, head), rest


def _exact_sum(larger: Value, smaller: Value) -> tuple[Value, Value]:
    total = larger + smaller
    return total, (larger - total) + smaller


def _atan(x: Value) -> Value:
    size = abs(x)
    middle, far = size > sqrt(2) - 1, size > sqrt(2) + 1
    t = far.select(-1, middle.select(size - 1, size)) / far.select(size, middle.select(size + 1, 1))
    quarters = far.select(2, middle.select(1, 0))
    square = t * t
    rest = (t * square).times_plus(_polynomial(square, _ATAN), quarters * _QUARTER_PI_REST)
    return quarters.times_plus(pi / 4, t + rest).intrinsic("copysign", x)


def power(x: Value, y: Value) -> Value:
    size = abs(x)
    head, rest = _long_log(size)
    product = y * head
    error = y.times_plus(rest, y.intrinsic("fma", head, -product))
    result = _exp(product, (abs(product) < 1000).select(error, 0))
    result = y.eq(0).select(1, size.eq(1).select(1, result))

    def of_negative() -> Value:
        whole, even = (half.intrinsic("floor").eq(half) for half in (y, y * 0.5))
        return whole.select(even.select(result, -result), x.eq(-inf).select(result, nan))

    return x.code.seldom(x < 0, of_negative, result)


def multiplied_power(x: Value, exponent: Fraction) -> Value:
    """A small power in whole quarters, by multiplications and square roots."""
    if exponent < 0:
        return 1 / multiplied_power(x, -exponent)
    if exponent.denominator > 1:
        root = multiplied_power(x.intrinsic("sqrt"), exponent % 1 * 2)
        return root if exponent < 1 else multiplied_power(x, exponent - exponent % 1) * root
    if exponent <= 1:
        return x if exponent else x.like(1)
    half = multiplied_power(x, Fraction(exponent // 2))
    return half * half * x if exponent % 2 else half * half


_VECTORISED: dict[Function, Callable[[Value], Value]] = {
    SQRT: lambda x: x.intrinsic("sqrt"),
    EXP: _exp,
    LOG: _log,
    LOG2: _log2,
    ATAN: _atan,
    TANH: _tanh,
}


def apply(row: Function, x: Value) -> Value:
    """A function with no vector form here is called in C's math library, lane by lane."""
    if row in _VECTORISED:
        return _VECTORISED[row](x)
    return x.code.gather([x.code.call(row.name, FLOAT, x.lane(lane)) for lane in range(x.lanes)])

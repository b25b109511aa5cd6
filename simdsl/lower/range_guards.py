"""Finds the pairs on which an overflow or underflow on the way would change a program's value.

Abstract interpretation over intervals of exponents shows that most steps cannot leave float64's range on the
data at hand, and those get no test. Some losses are harmless: exp(-1000) may be 0 in a sum with 1.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache, reduce
from math import inf, isfinite, log2, nextafter
from typing import NamedTuple

import numpy as np

from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import COS, SIN, SQRT, Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import eq, every, ge, le, lt, ne, no, some
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, REDUCTIONS, SCANS, Op
from simdsl.ir.scans import along_rows
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, N, W, X, uses_vectors
from simdsl.ir.tree import Node, Operation, number, walk
from simdsl.lower.shapes import may_raise, reading_vectors

_LEAST, _LEAST_NORMAL, _MOST = -1074, -1022, 1024
_DIGITS, _LENGTH_BITS = 52, 32
_SUBNORMAL = 2.0 ** (_LEAST + 32)
_FACTOR_BITS = 16
"""What is lost to underflow stays negligible under a factor of up to this many bits."""

MEAN_BITS = 500
"""The terms of a mean in float64 have at most so many. A larger one could matter where its weight is 0."""
UNDERFLOW = "underflow"
"""Tags a test `u < tiny` that only looks for underflow, and so can go if no nonzero u is that small."""


class SizeSpan(NamedTuple):
    """Bounds on the binary logarithm of a value's size, where it is neither 0 nor infinite."""

    low: float
    high: float
    error: float = -inf
    """A bound on the binary logarithm of the absolute error that underflow may have left in it."""
    may_hide: bool = False
    """Whether a NaN may come from a failed guard, so that its pair must be computed again."""


WHOLE, ANY_SIZE = SizeSpan(0, 53), SizeSpan(_LEAST, _MOST)


def hull(spans: Iterable[SizeSpan]) -> SizeSpan:
    lows, highs, errors, hidings = zip(*spans, strict=True)
    return SizeSpan(min(lows), max(highs), max(errors), any(hidings))


@dataclass(frozen=True)
class _Value:
    """The abstract value of a node: static bounds, and trees that test for each fault at run time."""

    node: Node
    span: SizeSpan
    tiny: Node = ZERO
    """True where underflow has left it only an absolute accuracy."""
    huge: Node = ZERO
    """True where it is infinite only by overflow."""
    lost: Node = ZERO
    """True where nothing is known of it."""
    is_multiple: bool = False
    """Whether it is a whole multiple of 2^low, as a difference is."""


class Guarded(NamedTuple):
    program: Node
    """The same, without the branches that such data cannot take."""
    lost: Node
    """True for the pairs whose value cannot be trusted."""
    span: SizeSpan

    def marking(self, mark: Node = NAN) -> Node:
        return self.program if self.lost is ZERO else Node(Op.RARE, self.lost, mark, self.program)


@lru_cache(maxsize=1024)
def guard(program: Node, data: SizeSpan | tuple[SizeSpan, ...], tolerated: SizeSpan | None = None) -> Guarded:
    """`data` bounds the variables, or each part of a join. A deferred case counts as lost.

    A result that is itself beyond float64 is 0 or infinite. With `tolerated`, only within that span.
    """
    value = _Exponents(data)(program)
    if uses_vectors(program) and not uses_vectors(value.node):
        value = replace(value, node=reading_vectors(value.node))
    most_error = _LEAST_NORMAL if tolerated is None else min(tolerated.error, _LEAST_NORMAL)
    tiny = value.tiny if value.span.error > most_error else ZERO
    huge = value.huge if tolerated and tolerated.high <= _MOST else ZERO
    high = min(value.span.high, _MOST) if value.huge is ZERO else inf
    error, lost = -inf if value.tiny is tiny else value.span.error, some(value.lost, tiny, huge)
    return Guarded(value.node, lost, SizeSpan(max(value.span.low, _LEAST), high, error, lost is not ZERO))


class _Exponents(Arithmetic[_Value]):
    def __init__(self, data: SizeSpan | tuple[SizeSpan, ...]) -> None:
        super().__init__()
        self._data, self._facts = data, Facts({W: POSITIVE}, overflow=False)

    def apply(self, node: Node, args: list[_Value]) -> _Value:
        if node.op is Op.DEFERRED:
            return _Value(NAN, SizeSpan(0, 0), lost=ONE)
        if not args:
            return self._leaf(node)
        if node.op in CHOICES:
            return _choice(node.op, *args)
        if node.op is Op.MUL:
            return reduce(self._product, args)
        node = node.with_args(*(arg.node for arg in args))
        if node.op is Op.DIV:
            return args[0] if node.args[1] is ONE else self._quotient(node, *args)
        if node.op in (Op.NEG, Op.ABS):
            return replace(args[0], node=node)
        if node.op in (Op.ADD, Op.MIN, Op.MAX, *REDUCTIONS):
            return self._combined(node, args)
        if node.op is Op.MEAN:  # Its sum is NaN where it needs wide floats.
            faults = (fault for arg in args for fault in (arg.lost, arg.tiny, arg.huge))
            return _Value(node, SizeSpan(_LEAST, MEAN_BITS), lost=some(ne(node, node), *faults))
        if node.op in SCANS:
            return _scanned(along_rows(node), args[0])
        if node.op in COMPARISONS:
            return self._comparison(node, *args)
        if node.op in LOGIC or node.op is Op.SIGN:
            if (node.op is Op.AND and ZERO in node.args) or (node.op is Op.OR and set(node.args) == {ZERO}):
                node = ZERO
            return _Value(
                node, SizeSpan(0, 0), lost=some(*(part for arg in args for part in (arg.lost, arg.tiny)))
            )
        return self._power(node, *args) if node.op is Op.POW else self._function(node, *args)

    def _leaf(self, node: Node) -> _Value:
        if node.op is Op.NUMBER and node.value:
            size = log2(abs(node.value.numerator)) - log2(node.value.denominator)
            return _Value(node, SizeSpan(size, size), lost=number(not _LEAST_NORMAL - 2 < size <= _MOST))
        if node.op not in (Op.VARIABLE, Op.PART):
            return _Value(node, SizeSpan(0, 2))
        if node is N:  # Where counts need not be whole, it is written as their sum.
            return _Value(node, WHOLE)
        if isinstance(self._data, SizeSpan):
            return _Value(node, self._data)
        span = self._data[node.value]
        huge = _is_infinite(node) if span.high > _MOST else ZERO
        return _Value(
            node, span, _is_below(node, span.error), huge, ne(node, node) if span.may_hide else ZERO
        )

    def _product(self, u: _Value, v: _Value) -> _Value:
        node = u.node * v.node
        span = SizeSpan(u.span.low + v.span.low, u.span.high + v.span.high)
        result = self._rounded(node, span, [u, v])
        for factor, other in ((u, v), (v, u)):
            result = _scaled_tiny(result, factor, other.span.high, abs(other.node))
            # A factor of at least 1 keeps it beyond the range.
            shrinks = no(ge(abs(other.node), ONE))
            if other.node.op is Op.NUMBER and abs(other.node.value) >= 1:
                shrinks = ZERO
            lost = some(result.lost, every(factor.huge, shrinks))
            result = replace(result, huge=some(result.huge, factor.huge), lost=lost)
        return result

    def _quotient(self, node: Node, u: _Value, v: _Value) -> _Value:
        result = self._rounded(node, SizeSpan(u.span.low - v.span.high, u.span.high - v.span.low), [u, v])
        result = _scaled_tiny(result, u, -v.span.low, ONE / abs(v.node))
        reciprocal = _Value(ZERO, SizeSpan(0, 0, -_MOST), tiny=v.huge)
        result = _scaled_tiny(result, reciprocal, u.span.high, abs(u.node))
        return replace(result, lost=some(result.lost, u.huge, v.tiny))

    def _power(self, node: Node, u: _Value, v: _Value) -> _Value:
        exponent = v.node.value if v.node.op is Op.NUMBER else None
        if exponent is None:
            most = max(-u.span.low, u.span.high, 1) * 2.0 ** min(v.span.high, 64)
            ends = [-most, most]
        else:
            ends = [float(exponent) * end for end in u.span[:2]] if exponent else [0]
        result = self._rounded(node, SizeSpan(min(ends), max(ends)), [u, v])
        if exponent is not None and exponent >= 1:
            result, u = _scaled_tiny(result, u, 0, ZERO), replace(u, tiny=ZERO)
        return replace(result, lost=some(result.lost, u.tiny, u.huge, v.tiny, v.huge))

    def _function(self, node: Node, u: _Value) -> _Value:
        row, faults = node.function, [u.tiny, u.huge]
        result = self._rounded(node, _function_span(row, u.span, self._facts(u.node).signs), [u])
        if row.domain[0] < 0 < row.domain[1] and isfinite(start := _at(row, 0)):
            faults[0] = ZERO  # It is analytic at 0. So it absorbs a tiny argument, or is a multiple of it.
            if start == 0:
                gain = max(abs(_at(row, _SUBNORMAL)) / _SUBNORMAL, 1)
                result = _scaled_tiny(result, u, log2(gain), number(Fraction(gain)))
                result = replace(result, span=result.span._replace(low=min(result.span.low, u.span.low)))
        if may_raise(row):
            faults.append(every(ne(node, node), eq(u.node, u.node)))
        return replace(result, lost=some(result.lost, *faults))

    def _rounded(self, node: Node, span: SizeSpan, args: list[_Value]) -> _Value:
        """One rounded step. A result out of range is a fault, unless an operand is 0, infinite or a pole."""
        points = _exact_points(node.op) if isinstance(node.op, Function) else [0]
        apart = [ne(u.node, Fraction(p)) for u in args for p in points if p or 0 in self._facts(u.node).signs]
        ordinary = [*apart, *map(self._is_finite, args)]
        tiny = every(*ordinary, _is_below(node, _LEAST)) if span.low < _LEAST_NORMAL else ZERO
        huge = every(*ordinary, _is_infinite(node)) if span.high > _MOST else ZERO
        span = span._replace(error=-inf if tiny is ZERO else _LEAST)
        return _Value(node, span, tiny, huge, some(*(arg.lost for arg in args)))

    def _combined(self, node: Node, args: list[_Value]) -> _Value:
        """A sum, minimum or maximum, which may absorb a tiny operand. Tests of entries go in rare arms."""
        signs = [self._facts(arg.node).signs for arg in args]
        adds = node.op in (Op.ADD, Op.SUM)
        cancels = adds and {-1, 1} <= frozenset().union(*signs)
        growth = 0 if not adds else _LENGTH_BITS if node.op is Op.SUM else log2(len(args))
        low, high, error, _ = hull(u.span for u in args)
        high, error = high + growth, error + growth
        if cancels:
            low = min(u.span.low - (0 if u.is_multiple else _DIGITS + 1) for u in args)
        elif node.op is Op.ADD:
            low = max([low, *(u.span.low for u, taken in zip(args, signs, strict=True) if 0 not in taken)])

        def anywhere(claims: Iterable[Node], when: Node = ONE) -> Node:
            claim = some(*claims)
            if node.op not in REDUCTIONS or not claim.is_vector:
                return every(when, claim)
            found = ne(Node(Op.SUM, claim), ZERO)
            return found if when is ONE else Node(Op.RARE, when, found, ZERO)

        is_absorbed = low > error + _DIGITS and 0 not in self._facts(node).signs
        tiny = ZERO if is_absorbed else anywhere((u.tiny for u in args), _is_below(node, error))
        huge, lost = anywhere((u.huge for u in args), _is_infinite(node)), anywhere(u.lost for u in args)
        if adds and high > _MOST:
            beyond = no(lt(abs(node), INF))
            is_truly_infinite = (every(_negated(self._is_finite(u)), _negated(u.huge)) for u in args)
            overflows_here = every(beyond, _negated(anywhere(is_truly_infinite, beyond)))
            over = anywhere((u.huge for u in args), beyond), overflows_here
            large = [u for u in args if u.span.high > _MOST - 64 or self._is_finite(u) is not ONE]
            if cancels and (node.op is Op.SUM or len(large) > 1):
                huge, lost = ZERO, some(lost, *over)
            else:
                huge = some(*over)
        return _Value(node, SizeSpan(low, high, -inf if tiny is ZERO else error), tiny, huge, lost, cancels)

    def _comparison(self, node: Node, u: _Value, v: _Value) -> _Value:
        faults = [u.lost, v.lost]
        for side, other in ((u, v), (v, u)) if u.node is not v.node else ():
            is_number = other.node.op is Op.NUMBER
            is_apart = is_number and other.node is not ZERO and other.span.low > side.span.error + _DIGITS
            faults += [ZERO if is_apart else side.tiny, ZERO if is_number else side.huge]
        if node.op in (Op.LT, Op.GT) and v.node.op is Op.NUMBER and v.node.value > 0:
            is_large = node.value == UNDERFLOW and u.span.low > v.span.high
            is_small = u.span.high < v.span.low and not self._facts(u.node).may_be_infinite
            node = ZERO if (is_large if node.op is Op.LT else is_small) else node
        return _Value(node, SizeSpan(0, 0), lost=some(*faults))

    def _is_finite(self, value: _Value) -> Node:
        if value.huge is ZERO and self._facts(value.node).is_finite:
            return ONE
        return lt(abs(value.node), INF)


def _choice(op: Operation, condition: _Value, then: _Value, otherwise: _Value) -> _Value:
    unsure = some(condition.lost, condition.tiny)
    if condition.node is ZERO:
        return replace(otherwise, lost=some(unsure, otherwise.lost))

    def chosen(first: Node, second: Node) -> Node:
        return first if first is second else Node(op, condition.node, first, second)

    span = hull([then.span, otherwise.span])
    tiny, huge = chosen(then.tiny, otherwise.tiny), chosen(then.huge, otherwise.huge)
    lost = some(unsure, chosen(then.lost, otherwise.lost))
    return _Value(chosen(then.node, otherwise.node), span, tiny, huge, lost)


def _scanned(node: Node, term: _Value) -> _Value:
    """A fault in any entry may reach all the others."""
    span, faults = SizeSpan(-1, _DIGITS), some(term.lost, term.tiny, term.huge)
    if node.op is Op.CUMSUM:
        span = SizeSpan(term.span.low - _DIGITS - 1, term.span.high + _LENGTH_BITS)
        faults = some(faults, ne(node, node)) if span.high > _MOST else faults
    elif len(node.args) > 1:
        span, faults = SizeSpan(-1, _MOST), some(faults, no(lt(node, INF)))
    lost = ne(Node(Op.SUM, faults), ZERO) if faults.is_vector else faults
    return _Value(node, span._replace(high=min(span.high, _MOST)), lost=lost)


def _scaled_tiny(result: _Value, part: _Value, most: float, factor: Node) -> _Value:
    """Propagate the underflow error of `part` to a result that is it times a factor of at most 2^most."""
    if part.tiny is ZERO:
        return result
    error = max(result.span.error, part.span.error + min(max(most, 0), _FACTOR_BITS))
    is_large = no(le(factor, number(2**_FACTOR_BITS))) if most > _FACTOR_BITS else ZERO
    tiny = some(result.tiny, every(part.tiny, _is_below(result.node, error)))
    lost = some(result.lost, every(part.tiny, is_large))
    return replace(result, span=result.span._replace(error=error), tiny=tiny, lost=lost)


def _function_span(row: Function, argument: SizeSpan, signs: frozenset[int]) -> SizeSpan:
    """A monotone function is evaluated at the ends of the argument's range. Any other has only its image."""
    if row is SQRT:
        return SizeSpan(argument.low / 2, argument.high / 2)
    # A span leaves out only 0, so an argument may be the float next to any other pole.
    left, right = (nextafter(p, q) if p and p in row.poles else p for p, q in (row.domain, row.domain[::-1]))
    with np.errstate(all="ignore"):
        sizes = np.exp2(np.clip(argument[:2], _LEAST, _MOST - 1e-9))
        ends = {min(max(sign * size, left), right) for sign in signs for size in sizes}
        values = row.on_arrays([*ends.difference(_exact_points(row))]) if row.slope else row.image
        bounds = np.log2(np.abs(values)) if len(values) else np.zeros(1)
    bounds[np.isnan(bounds)] = inf  # An overflow in `math`.
    high = float(np.max(bounds)) + 1e-9
    has_no_zero = row.image[0] > 0 or (row.slope and row.image[0] == 0 and row.domain[0] == -inf)
    if has_no_zero or (row.slope and _underflows_near_zero(row)):
        return SizeSpan(float(np.min(bounds)) - 1e-9, high)
    if _underflows_near_zero(row) or _may_decay(row):
        return SizeSpan(-inf, high)
    # Near a simple zero its size is about the distance to that, which is 0 or at least an ulp.
    return SizeSpan(max(min(argument.low, 0) - 64, _LEAST_NORMAL), high)


@cache
def _at(row: Function, u: float) -> float:
    with np.errstate(all="ignore"):
        return float(row.on_arrays(u))


def _underflows_near_zero(row: Function) -> bool:
    """Whether it rounds a subnormal argument to another subnormal. One that is u + O(u^2) there does not."""
    return _SUBNORMAL != abs(_at(row, _SUBNORMAL)) < 2.0**_LEAST_NORMAL


@cache
def _may_decay(row: Function) -> bool:
    """Whether it may tend to 0 at an infinity. Only its tails rule that out, or its being periodic."""
    tree = row.definition(TREES, X) if row.definition else Node(row, X)
    is_periodic = all(node.op in (SIN, COS) for node in walk(tree) if X in node.args)
    tails = (tail for tail, end in zip(row.tails, row.domain, strict=True) if abs(end) == inf)
    return not (is_periodic or all(tail and tail.limit for tail in tails))


def _exact_points(row: Function) -> list[float]:
    """The arguments at which a result of 0 or infinity owes nothing to the range of floats."""
    return [*row.poles, 0] if _underflows_near_zero(row) else [*row.poles]


def _is_below(node: Node, error: float) -> Node:
    """Whether it is too small to have float64's relative accuracy beside such an error."""
    if error == -inf:
        return ZERO
    return lt(abs(node), number(Fraction(2) ** int(min(error + _DIGITS, 0))))


def _is_infinite(node: Node) -> Node:
    return eq(abs(node), INF)


def _negated(claim: Node) -> Node:
    return ONE if claim is ZERO else ZERO if claim is ONE else no(claim)

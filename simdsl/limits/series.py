"""Limits as positive variables fall to zero one after another.

SymPy's own `limit` takes one variable, cannot split cases, and does not return on some short formulas.
Here an expression becomes a short power series in the first variable, whose coefficients are then
examined in the later ones. As in Gruntz's algorithm, a logarithm brings in a variable that falls more
slowly, and an exponential one that falls faster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cmp_to_key, lru_cache, partial
from math import factorial, isinf
from typing import NamedTuple

import sympy
from sympy import S, oo
from sympy.core.function import AppliedUndef

from simdsl.ir.function_trees import domain_ends
from simdsl.ir.functions import COS, SIN, Function
from simdsl.ir.sympy_form import FORMS, Expr, NoValue, is_small, level_of, row_of, to_sympy
from simdsl.limits.cases import SignCase

Monomial = tuple[Expr, Expr]
"""An exponent and its coefficient."""

_LENGTHS = (1, 2, 4, 7)
_MOST_STEPS = 4000
_V = sympy.Dummy("v", real=True)


class Scale:
    """A variable t that falls to zero, with -log(t) written in variables that fall later."""

    def __init__(self, minus_log: Expr | None = None) -> None:
        self.symbol = sympy.Dummy("t", positive=True)
        self.is_exponential = minus_log is not None
        self._minus_log = minus_log
        self.slower: Scale | None = None

    @property
    def minus_log(self) -> Expr:
        if self._minus_log is None:
            self.slower = Scale()
            self._minus_log = 1 / self.slower.symbol
        return self._minus_log

    def occurs_in(self, expr: Expr) -> bool:
        return self.symbol in expr.free_symbols or (self.slower is not None and self.slower.occurs_in(expr))


Scales = tuple[Scale, ...]


class Series(NamedTuple):
    terms: list[Monomial]
    """By rising exponent. A coefficient may be 0 without looking so."""
    order: Expr = oo
    """The remainder is O(t^order)."""

    @property
    def start(self) -> Expr:
        return self.terms[0][0] if self.terms else self.order


class _TooShort(Exception):
    """All the terms that were kept have cancelled."""


class _Faster(Exception):
    def __init__(self, scale: Scale) -> None:
        self.scale = scale


class Asymptotics:
    """Limits and eventual signs within one case."""

    def __init__(self, case: SignCase) -> None:
        self.case = case
        self.steps = 0
        self._leads: dict[tuple[Expr, Scales], Expr] = {}
        self._expansion = cache(partial(_Expansion, self))

    def limit(self, expr: Expr, scales: Scales) -> Expr:
        return self._from_series(expr, scales, _Expansion.limit)

    def series(self, expr: Expr, scale: Scale) -> Series:
        try:
            return _Expansion(self, (scale,), 2).of(expr)
        except (_TooShort, _Faster):
            raise NoValue from None

    def sign(self, expr: Expr, scales: Scales) -> int:
        return self.case.sign(self.lead(expr, scales))

    def is_zero(self, expr: Expr, scales: Scales) -> bool:
        return self.case.is_zero(self.lead(expr, scales))

    def lead(self, expr: Expr, scales: Scales) -> Expr:
        """Its leading coefficient, up to a positive factor: free of the scales, and of its eventual sign."""
        if _is_plainly_positive(expr):
            return S.One
        if expr.is_extended_positive or expr.is_extended_negative:
            return S.One if expr.is_extended_positive else S.NegativeOne
        if expr.is_Mul and expr.is_finite:
            return sympy.Mul(*(self.lead(factor, scales) for factor in expr.args))
        if (expr, scales) not in self._leads:
            self._leads[expr, scales] = self._from_series(expr, scales, _Expansion.lead)
        return self._leads[expr, scales]

    def step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise NoValue

    def _from_series(self, expr: Expr, scales: Scales, read: Callable[[_Expansion, Series], Expr]) -> Expr:
        if expr.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit, sympy.AccumBounds):
            raise NoValue
        while scales and not scales[0].is_exponential and not scales[0].occurs_in(expr):
            scales = scales[1:]
        if not scales:
            return expr
        for length in _LENGTHS:
            expansion = self._expansion(scales, length)
            try:
                return read(expansion, expansion.of(expr))
            except _Faster as faster:
                return self._from_series(expr, (faster.scale, *scales), read)
            except _TooShort:
                # No number of terms shows that a series is zero.
                reduced = self.case.reduced(expr)
                if is_small(reduced) and sympy.cancel(sympy.expand_log(reduced)) == 0:
                    return S.Zero
        raise NoValue


class _Expansion:
    """Series of a fixed length in the first scale."""

    def __init__(self, asymptotics: Asymptotics, scales: Scales, length: int) -> None:
        self.asymptotics, self.scale, self._rest, self.length = asymptotics, scales[0], scales[1:], length
        self._known: dict[Expr, Series] = {}

    @property
    def later(self) -> Scales:
        return (self.scale.slower, *self._rest) if self.scale.slower else self._rest

    def limit(self, series: Series) -> Expr:
        diverging, constant, _ = self._split(series)
        if diverging:
            return self.asymptotics.sign(diverging[1], self.later) * oo
        return self.asymptotics.limit(constant, self.later)

    def lead(self, series: Series) -> Expr:
        terms = self._trimmed(series).terms
        return self.asymptotics.lead(terms[0][1], self.later) if terms else S.Zero

    def of(self, expr: Expr) -> Series:
        if expr not in self._known:
            self.asymptotics.step()
            self._known[expr] = self._expand(expr)
        return self._known[expr]

    def _expand(self, expr: Expr) -> Series:
        t = self.scale.symbol
        if expr == t:
            return Series([(S.One, S.One)])
        varies = t in expr.free_symbols or (self.scale.is_exponential and self._has_scale(expr))
        if expr.is_Atom or not varies:
            return self._series([(S.Zero, expr)])
        if expr.is_Add:
            return self._sum([self.of(arg) for arg in expr.args])
        if expr.is_Mul:
            result = self.of(expr.args[0])
            for arg in expr.args[1:]:
                result = self._product(result, self.of(arg))
            return result
        if expr.is_Pow and not self._has_scale(expr.exp):
            return self._power(self.of(expr.base), expr.exp)
        if expr.is_Pow:
            base = self.of(expr.base)
            if not self._trimmed(base).terms:
                return self._power(base, self.asymptotics.sign(expr.exp, (self.scale, *self._rest)))
            return self._exp(self._product(self.of(expr.exp), self._log(base)))
        return self._function(expr, expr.args[0])

    def _has_scale(self, expr: Expr) -> bool:
        return any(scale.occurs_in(expr) for scale in (self.scale, *self._rest))

    def _function(self, expr: Expr, u: Expr) -> Series:
        match expr.func:
            case sympy.exp:
                return self._exp(self.of(u))
            case sympy.log:
                return self._log(self.of(u))
            case sympy.Abs:
                return self.of(u * self.asymptotics.case.sign(self.lead(self.of(u))))
            case sympy.re:  # SymPy brings in this and the next by itself.
                return self.of(u)
            case sympy.cot:
                return self.of(sympy.cos(u) / sympy.sin(u))
        if not (row := row_of(expr)) or isinstance(expr, AppliedUndef):
            raise NoValue
        # Only a definition shows the scale of an exponential, or the order of an inner pole.
        if row.definition and (row.inner_poles or "exponential" in _paces(row)):
            return self.of(row.definition(FORMS, u))
        diverging, constant, rest = self._split(self.of(u))
        if not diverging and self._is_analytic_at(row, constant, rest):
            return self._taylor(expr.func(_V), rest, constant)
        if row.definition:
            return self.of(row.definition(FORMS, u))
        if diverging:
            return self._near_asymptote(row, self.of(u), diverging)
        raise NoValue

    def _is_analytic_at(self, row: Function, centre: Expr, rest: Series) -> bool:
        """It must also have Taylor coefficients there that vary more slowly than any power of t."""
        edges = [side * (_V - to_sympy(end)) for end, side, _ in domain_ends(row)]
        edge = sympy.expand(sympy.Mul(*edges, row.inner_poles(FORMS, _V) if row.inner_poles else 1))
        if self.asymptotics.is_zero(edge.xreplace({_V: centre}), self.later):
            return False
        has_slow_tails = row in (SIN, COS) or _paces(row).isdisjoint({None, "exponential"})
        if has_slow_tails or (row.is_bounded and rest.start is oo):
            return True
        is_coupled = self.scale.is_exponential or self.scale.occurs_in(centre)
        return not (is_coupled and self.asymptotics.limit(centre, self.later).is_infinite)

    def _near_asymptote(self, row: Function, argument: Series, diverging: Monomial) -> Series:
        """A function whose argument tends to an infinity at which it has a finite limit."""
        exponent, coefficient = diverging
        tail = row.tails[self.asymptotics.sign(coefficient, self.later) > 0]
        if tail is None or isinf(tail.limit) or tail.pace == "logarithmic":
            raise NoValue
        slope = _slope_in_reciprocal(row)
        if not (slope.is_rational_function(_V) and slope.subs(_V, 0).is_finite):
            pace = -self.length if tail.pace == "exponential" else sympy.Rational(tail.pace)
            return self._series([(S.Zero, level_of(tail))], exponent * pace)
        # It is analytic in 1/u. The last power only marks where the known terms end.
        terms = (_derivative(slope, k - 1).subs(_V, 0) * _V**k / factorial(k) for k in range(1, self.length))
        change = self._taylor(sympy.Add(*terms, _V**self.length), self._power(argument, S.NegativeOne))
        return self._sum([self.of(level_of(tail)), change])

    def _exp(self, series: Series) -> Series:
        diverging, constant, rest = self._split(series)
        if diverging:
            self._go_faster(diverging[1], self.scale.symbol ** diverging[0])
        ratio = S.Zero
        if self._has_scale(constant):
            scaled = constant / self.scale.minus_log
            ratio = self.asymptotics.limit(scaled, self.later)
            if ratio.is_infinite:
                self._go_faster(constant, S.One)
            constant -= ratio * self.scale.minus_log
        return self._product(Series([(-ratio, sympy.exp(constant))]), self._taylor(sympy.exp(_V), rest))

    def _go_faster(self, coefficient: Expr, power: Expr) -> None:
        raise _Faster(Scale(self.asymptotics.sign(coefficient, self.later) * coefficient * power))

    def _log(self, series: Series) -> Series:
        exponent, coefficient, rest = self._factored(series, positive=True)
        constant = sympy.log(coefficient) - (exponent * self.scale.minus_log if exponent != 0 else 0)
        return self._sum([self._series([(S.Zero, constant)]), self._taylor(sympy.log(_V), rest, S.One)])

    def _power(self, series: Series, power: Expr) -> Series:
        if not self._trimmed(series).terms and self.asymptotics.case.sign(S(power)) > 0:
            return Series([])
        exponent, coefficient, rest = self._factored(series, positive=not S(power).is_integer)
        lead = Series([(exponent * power, coefficient**power)])
        return self._product(lead, self._taylor(_V**power, rest, S.One))

    def _taylor(self, function: Expr, small: Series, centre: Expr = S.Zero) -> Series:
        """The function, written in _V, at centre + small."""
        power, parts = Series([(S.Zero, S.One)]), []
        for k in range(self.length):
            coefficient = _derivative(function, k).xreplace({_V: centre}) / factorial(k)
            parts.append(self._product(self._series([(S.Zero, coefficient)]), power))
            power = self._product(power, small)
            if power.start is oo or _derivative(function, k + 1) == 0:
                return self._sum(parts)
        return self._sum([*parts, Series([], power.start)])

    def _factored(self, series: Series, *, positive: bool) -> tuple[Expr, Expr, Series]:
        """p, c and the small rest, such that the series is c t^p (1 + rest)."""
        terms, order = self._trimmed(series)
        if not terms or (positive and self.asymptotics.sign(terms[0][1], self.later) < 0):
            raise NoValue
        (exponent, coefficient), *others = terms
        rest = [(p - exponent, c / coefficient) for p, c in others]
        return exponent, coefficient, Series(rest, _shifted(order, -exponent))

    def _trimmed(self, series: Series) -> Series:
        """The same series, whose first coefficient is truly not zero."""
        for place, (_, coefficient) in enumerate(series.terms):
            if not self.asymptotics.is_zero(coefficient, self.later):
                return Series(series.terms[place:], series.order)
        if series.order is not oo:
            raise _TooShort
        return Series([])

    def _split(self, series: Series) -> tuple[Monomial | None, Expr, Series]:
        """The first term that diverges if there is one, else the constant and the terms that vanish."""
        constant, vanishing = S.Zero, []
        for exponent, coefficient in series.terms:
            side = self._compare(exponent, S.Zero)
            if side < 0 and not self.asymptotics.is_zero(coefficient, self.later):
                return (exponent, coefficient), S.Zero, Series([])
            if side == 0:
                constant = coefficient
            elif side > 0:
                vanishing.append((exponent, coefficient))
        if self._compare(series.order, S.Zero) <= 0:
            raise _TooShort
        return None, constant, Series(vanishing, series.order)

    def _sum(self, parts: list[Series]) -> Series:
        return self._series((term for part in parts for term in part.terms), *(part.order for part in parts))

    def _product(self, u: Series, v: Series) -> Series:
        terms = ((p + q, c * d) for p, c in u.terms for q, d in v.terms)
        return self._series(terms, _shifted(u.order, v.start), _shifted(v.order, u.start))

    def _series(self, terms: Iterable[Monomial], *orders: Expr) -> Series:
        by_exponent = cmp_to_key(self._compare)
        order = min(orders, key=by_exponent, default=oo)
        merged: list[Monomial] = []
        for exponent, coefficient in sorted(terms, key=lambda term: by_exponent(term[0])):
            if merged and self._compare(merged[-1][0], exponent) == 0:
                coefficient += merged.pop()[1]
            if coefficient != 0 and self._compare(exponent, order) < 0:
                merged.append((exponent, coefficient))
        return Series(merged[: self.length], merged[self.length][0] if len(merged) > self.length else order)

    def _compare(self, p: Expr, q: Expr) -> int:
        if p is oo or q is oo:
            return (p is oo) - (q is oo)
        if p.is_Rational and q.is_Rational:
            return int((p.p * q.q > q.p * p.q) - (p.p * q.q < q.p * p.q))
        return self.asymptotics.case.sign(p - q)


@lru_cache(maxsize=4096)
def _is_plainly_positive(expr: Expr) -> bool:
    """SymPy's own test takes seconds on a deep fraction."""
    if expr.is_Add or expr.is_Mul:
        return all(map(_is_plainly_positive, expr.args))
    if expr.is_Pow:
        return bool(expr.exp.is_Rational) and _is_plainly_positive(expr.base)
    return bool(expr.is_Atom and expr.is_positive)


def _paces(row: Function) -> set[object]:
    """At the infinite ends of its domain, with None for one that the row does not state."""
    return {tail and tail.pace for tail, end in zip(row.tails, row.domain, strict=True) if isinf(end)}


@cache
def _slope_in_reciprocal(row: Function) -> Expr:
    return sympy.cancel(row.apply(FORMS, 1 / _V).diff(_V))


def _shifted(order: Expr, shift: Expr) -> Expr:
    return oo if order is oo or shift is oo else order + shift


@lru_cache(maxsize=256)
def _derivative(function: Expr, order: int) -> Expr:
    return _derivative(function, order - 1).diff(_V) if order else function

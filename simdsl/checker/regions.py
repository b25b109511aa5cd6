"""The values of some unknowns, written in numbered variables, and the ways to cut such a set into parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from simdsl.checker.budget import require, spend
from simdsl.checker.polynomials import Poly, Ratio, powers
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node

Variables = frozenset[int]


@dataclass(frozen=True, eq=False)
class Region:
    values: Mapping[Node, Ratio]
    """There are as many variables as unknowns."""
    whole: Variables
    signed: Variables
    """These may be negative, and no other is."""
    groups: frozenset[Variables]
    """In each, some variable is not 0."""

    @cached_property
    def names(self) -> list[Node]:
        """A variable has the name of its unknown, with primes unless it equals that."""
        names: list[Node] = []
        for index, (unknown, value) in enumerate(self.values.items()):
            name = unknown
            if unknown.is_vector or unknown.args or (value - Ratio.variable(index)).scale:
                op, text = Op.VARIABLE if index in self.whole else Op.PARAMETER, unknown.value or "u"
                while (name := Node(op, value=(text := f"{text}'"))) in (*self.values, *names):
                    spend(len(self.values))
            names.append(name)
        return names

    def common_sign(self, poly: Poly) -> int:
        """The weak sign that all its terms have, or 0 if they need not share one."""
        signs = {k > 0 for k in poly.terms.values()}
        if len(signs) != 1:
            return 0
        monomials = map(powers, poly.terms if self.signed.intersection(poly.variables) else ())
        is_odd = any(k % 2 for u in monomials for index, k in u.items() if index in self.signed)
        return 0 if is_odd else 1 if signs.pop() else -1

    def zeros(self, monomials: Sequence[Variables], zeros: Variables = frozenset()) -> Variables | None:
        """Some variables that may all be 0 here, and then make each of these monomials 0."""
        spend(len(monomials) + len(self.groups) + 10)
        if any(group <= zeros for group in self.groups):
            return None
        left = [monomial for monomial in monomials if not monomial & zeros]
        if not left:
            return zeros
        fewest = min(left, key=len)
        tries = (self.zeros(left, zeros | {index}) for index in sorted(fewest))
        return next((found for found in tries if found is not None), None)

    def cut(self, how: str, *at: Any) -> list[Region]:
        """Parts that together cover it."""
        places = at[:1] if how in ("threshold", "power") else at
        require(all(type(i) is int and 0 <= i < len(self.values) for i in places), "A cut names no variable.")
        require(len(set(places)) == len(places), "A cut names a variable twice.")
        index, u = at[0], Ratio.variable(at[0])
        if how == "zeros":  # Some of these variables are not 0, or all are.
            return [self._grouped(*self.groups, places), *self._zeroed(places)]
        require((index in self.signed) == (how == "sign"), "A cut does not suit its variable.")
        if how == "sign":  # u is u' > 0, or -u', or 0.
            positive = replace(self, signed=self.signed - {index})._grouped(*self.groups, [index])
            return [positive, positive._with(index, -u), *self._zeroed([index])]
        if how == "unit":  # A whole u is 1 + u', or 0.
            require(index in self.whole, "Only a whole number is 0 or at least 1.")
            above = self._with(index, u + 1)._grouped(*(g for g in self.groups if index not in g))
            return [above, *self._zeroed([index])]
        if how == "order":  # u is v + u', or v is u + v' with v' > 0.
            require(at[1] not in self.signed, "A cut does not suit its variable.")
            below = self._above(at[1], index)
            return [self._above(index, at[1]), below._grouped(*below.groups, [at[1]])]
        real = replace(self, whole=self.whole - {index})
        if how == "power":  # u is u'^k.
            require(type(at[1]) is int and 0 < at[1] < 100, "A cut has no such power.")
            return [real._with(index, u ** at[1])]
        require(how == "threshold", f"There is no cut {how!r:.40}.")  # u is above, at or below a level.
        top, bottom = map(read_poly, at[1:])
        for poly in (top, bottom):
            is_positive = self.common_sign(poly) > 0 and self.zeros(supports(poly)) is None
            require(
                is_positive and {*poly.variables} <= {*range(len(self.values))} - {index}, "No such level."
            )
        level = Ratio.of(top) * Ratio.of(bottom) ** -1
        return [real._with(index, value) for value in (level + u, level, level * u * (u + 1) ** -1)]

    def _above(self, larger: int, smaller: int) -> Region:
        region = self._with(larger, Ratio.variable(larger) + Ratio.variable(smaller))
        whole = self.whole if smaller in self.whole else self.whole - {larger}
        return replace(region, whole=whole)._grouped(
            *(g | {smaller} if larger in g else g for g in self.groups)
        )

    def _zeroed(self, zeros: Iterable[int]) -> list[Region]:
        region = self._grouped(*(group.difference(zeros) for group in self.groups))
        if frozenset() in region.groups:
            return []
        for index in zeros:
            region = region._with(index, Ratio(0))
        return [region]

    def _with(self, index: int, new: Ratio) -> Region:
        def moved(value: Ratio) -> Ratio:
            return value.replaced(index, new) if any(index in u.variables for u in value.factors) else value

        spend(5 * len(self.values))
        return replace(self, values={unknown: moved(value) for unknown, value in self.values.items()})

    def _grouped(self, *groups: Iterable[int]) -> Region:
        every = set(map(frozenset, groups))
        spend(20 + len(every) ** 2)
        return replace(self, groups=frozenset(g for g in every if not any(other < g for other in every)))


def supports(poly: Poly) -> list[Variables]:
    """The variables of each term."""
    spend(10 * len(poly.terms))
    return list(dict.fromkeys(frozenset(powers(monomial)) for monomial in sorted(poly.terms)))


def read_poly(record: Mapping[str, int]) -> Poly:
    """From JSON, where 2*v0*v3^2 - 1 is {"0^1 3^2": 2, "": -1}."""
    terms: dict[int, int] = {}
    for text, coefficient in record.items():
        require(type(coefficient) is int, "A coefficient is no whole number.")
        exponents = {int(index): int(k) for index, k in (factor.split("^") for factor in text.split())}
        terms |= Poly.monomial(exponents, coefficient).terms
    return Poly(terms)

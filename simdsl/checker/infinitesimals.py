"""Variables that fall to 0 from above, the latest first. Signs and limits follow from leading terms."""

from __future__ import annotations

from fractions import Fraction
from math import inf
from typing import NamedTuple

from simdsl.checker.cases import ANY, Atom, Signs, Unclear
from simdsl.checker.numbers import Numbers, Value
from simdsl.checker.polynomials import Poly, Ratio, powers
from simdsl.checker.regions import Variables
from simdsl.ir.functions import LOG, Function
from simdsl.ir.tree import Node, parameter

Order = tuple[Fraction, ...]
"""For each falling variable t, the latest first: the power of t, and then that of 1/|log(t)|."""


class Leading(NamedTuple):
    """A value is the coefficient times this order, plus something smaller than that order."""

    order: Order
    coefficient: Ratio


class Infinitesimals(Numbers):
    def falling(self, name: Node | None = None) -> Ratio:
        """A new one, which falls before all earlier ones."""
        name = name or parameter(f"t{len(self.names)}")
        return self.add(name, lambda variable: Atom("falling", Ratio(0), variable))

    def _scales(self, first: int = 0) -> list[int]:
        return [
            index for index, atom in reversed(self.atoms.items()) if atom.kind == "falling" and index >= first
        ]

    def _moves(self, poly: Poly, scales: list[int]) -> bool:
        return bool(scales) and not self.reads(poly).isdisjoint(scales)

    def evident_sign(self, poly: Poly) -> int | None:
        if not self._moves(poly, scales := self._scales()):
            return super().evident_sign(poly)
        return self.sign(self._leading(Ratio(1, {poly: 1}), scales).coefficient) or None

    def by_trying(self, poly: Poly, strict: bool, signs: Signs = ANY, zeros: Variables | None = None) -> int:
        if zeros is None and self._moves(poly, self._scales()):
            raise Unclear("Leading terms cancel in a limit.")
        if zeros is not None:  # Its terms have one sign, and only the variables of the region can make it 0.
            kept = (Poly.monomial({i: 1 for i in powers(u) if i not in self._scales()}) for u in poly.terms)
            if self._moves(poly, self._scales()):
                return max(signs, key=abs) * any(self.sign(Ratio.of(monomial)) for monomial in kept)
        return super().by_trying(poly, strict, signs, zeros)

    def limit(self, value: Value, first: int) -> Value:
        """As the variables from this index on fall to 0."""
        if isinstance(value, float) or not self.sign(value):
            return value if isinstance(value, float) else Ratio(0)
        order, coefficient = self._leading(value, self._scales(first))
        if (power := next(filter(None, order), 0)) >= 0:
            return Ratio(0) if power else self.reduced(coefficient)
        if not self.sign(coefficient):
            raise Unclear("Leading terms cancel in a limit.")
        return self.sign(coefficient) * inf

    def _leading(self, value: Ratio, scales: list[int]) -> Leading:
        order, coefficient = (Fraction(0),) * 2 * len(scales), Ratio(value.scale)
        for factor, k in self.reduced(value).factors.items():
            part = self._of_poly(factor, scales) if self._moves(factor, scales) else None
            if part and k < 0 and not self.sign(part.coefficient):
                raise Unclear("Leading terms cancel in a limit.")
            coefficient *= (part.coefficient if part else Ratio(1, {factor: 1})) ** k
            order = tuple(u + k * v for u, v in zip(order, part.order, strict=True)) if part else order
        return Leading(order, coefficient * (self.reduced(value).scale / (value.scale or 1)))

    def _of_poly(self, poly: Poly, scales: list[int]) -> Leading:
        moving = {
            i: self._of_atom(i, scales) for i in poly.variables if self._moves(Poly.monomial({i: 1}), scales)
        }
        sums: dict[Order, Ratio] = {}
        inexact = set()
        for monomial, size in poly.terms.items():
            order, exponents = (Fraction(0),) * 2 * len(scales), powers(monomial)
            term = Ratio.of(Poly.monomial({i: k for i, k in exponents.items() if i not in moving}, size))
            for i in moving.keys() & exponents:
                order = tuple(u + exponents[i] * v for u, v in zip(order, moving[i].order, strict=True))
                term *= moving[i].coefficient ** exponents[i]
            sums[order] = sums.get(order, Ratio(0)) + term
            if not moving.keys() & exponents <= set(scales):
                inexact.add(order)
        first = next(
            (order for order in sorted(sums) if order in inexact or self.sign(sums[order])), max(sums)
        )
        return Leading(first, sums[first])

    def _of_atom(self, index: int, scales: list[int]) -> Leading:
        atom, places = self.atoms[index], range(2 * len(scales))
        if index in scales:
            return Leading(tuple(Fraction(k == 2 * scales.index(index)) for k in places), Ratio(1))
        order, coefficient = self._leading(atom.argument, scales)
        if atom.degree:
            return Leading(tuple(k / atom.degree for k in order), self.root(coefficient, atom.degree))
        assert isinstance(atom.kind, Function)
        shift, end = atom.value.replaced(index, Ratio(0)), self.limit(atom.argument, min(scales))
        unit = 1 / (atom.value - shift).scale
        if atom.kind is LOG and isinstance(end, Ratio) and not self.sign(end - 1):
            order, coefficient = self._leading(atom.argument - 1, scales)
            return Leading(order, coefficient * unit)
        place = next((k for k in places if order[k]), 1)
        if atom.kind is LOG and place % 2 == 0 and self.sign(coefficient):  # log(t^k) is -k*|log(t)|.
            return Leading(tuple(-Fraction(k == place + 1) for k in places), Ratio(-order[place] * unit))
        if isinstance(value := self.apply(atom.kind, end), float):
            raise Unclear(f"{atom.kind} has no finite limit.")
        return Leading((Fraction(0),) * len(places), (value - shift) * unit)

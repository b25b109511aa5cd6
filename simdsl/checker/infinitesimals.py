"""Variables that fall to 0 from above, the latest first. Signs and limits follow from leading terms."""

from __future__ import annotations

from fractions import Fraction
from itertools import count
from math import inf
from typing import NamedTuple

from simdsl.checker.cases import ANY, Atom, Signs, Unclear
from simdsl.checker.numbers import Numbers, Value
from simdsl.checker.polynomials import Poly, Ratio, powers, variable
from simdsl.checker.regions import Variables
from simdsl.ir.functions import LOG, Function
from simdsl.ir.tree import Node, parameter

Order = tuple[Fraction | int, ...]
"""For each falling variable t, the latest first: the power of t, and then that of 1/|log(t)|."""


class Leading(NamedTuple):
    """A value is the coefficient times this order, plus something smaller than that order."""

    order: Order
    coefficient: Ratio


class Infinitesimals(Numbers):
    def falling(self, name: Node | None = None) -> Ratio:
        """A new one, which falls before all earlier ones."""
        return self.add(name or self._letter("t"), Atom("falling", Ratio(0), self.next_variable))

    def positive(self) -> Ratio:
        """A new variable, of which nothing else is known."""
        return self.add(self._letter("r"), Atom("positive", Ratio(0), self.next_variable))

    def _letter(self, stem: str) -> Node:
        return next(u for k in count(len(self.names)) if (u := parameter(f"{stem}{k}")) not in self.names)

    def _scales(self, first: int = 0) -> list[int]:
        return [
            index for index, atom in reversed(self.atoms.items()) if atom.kind == "falling" and index >= first
        ]

    def _moves(self, poly: Poly, scales: list[int]) -> bool:
        return bool(scales) and not self.reads(poly).isdisjoint(scales)

    def evident_sign(self, poly: Poly) -> int | None:
        if not self._moves(poly, scales := self._scales()):
            is_open = any(u.kind == "positive" for i in self.reads(poly) if (u := self.atoms.get(i)))
            return None if is_open else super().evident_sign(poly)
        sign = self.sign(self._leading(Ratio(1, {poly: 1}), scales).coefficient)
        # In the falling variables alone, a polynomial without a leading term is 0.
        is_exact = not any(self._moves(variable(i), scales) for i in poly.variables if i not in scales)
        return sign if sign or is_exact else None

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
        if isinstance(value, float):
            return value
        order, coefficient = self._leading(value, self._scales(first))
        if (power := next(filter(None, order), 0)) >= 0:
            return Ratio(0) if power else self.reduced(coefficient)
        moving = [i for i in self._scales(first) if any(self._moves(u, [i]) for u in value.factors)]
        if len(moving) > 1 and not self.sign(coefficient):  # One at a time, they may not cancel.
            return self.limit(self.limit(value, moving[0]), first)
        if not self.sign(coefficient) and self.sign(value):
            raise Unclear("Leading terms cancel in a limit.")
        return self.sign(coefficient) * inf if self.sign(coefficient) else Ratio(0)

    def _leading(self, value: Ratio, scales: list[int]) -> Leading:
        value = self.reduced(value)
        moving = {u: k for u, k in value.factors.items() if self._moves(u, scales)}
        parts = [(self._of_poly(factor, scales), k) for factor, k in moving.items()]
        if any(k < 0 and not self.sign(part.coefficient) for part, k in parts):
            raise Unclear("Leading terms cancel in a limit.")
        return _product(value * Ratio(1, moving) ** -1, parts, scales)

    def _of_poly(self, poly: Poly, scales: list[int]) -> Leading:
        """Terms that cancel leave nothing, unless they hold a root or function that moves."""
        moving = {i: self._of_atom(i, scales) for i in poly.variables if self._moves(variable(i), scales)}
        groups = {tuple[int, ...](): poly}
        for i in moving:
            groups = {
                (*ks, k): part for ks, whole in groups.items() for k, part in whole.by_powers(i).items()
            }
        sums, inexact = dict[Order, Ratio](), set[Order]()
        for exponents, part in groups.items():
            used = {i: k for i, k in zip(moving, exponents, strict=True) if k}
            order, term = _product(Ratio.of(part), [(moving[i], k) for i, k in used.items()], scales)
            sums[order] = sums[order] + term if order in sums else term
            inexact |= set() if used.keys() <= set(scales) else {order}
        first = next(
            (order for order in sorted(sums) if order in inexact or self.sign(sums[order])), max(sums)
        )
        return Leading(first, sums[first])

    def _of_atom(self, index: int, scales: list[int]) -> Leading:
        atom, places = self.atoms[index], range(2 * len(scales))
        if index in scales:
            return Leading(tuple(int(k == 2 * scales.index(index)) for k in places), Ratio(1))
        order, coefficient = self._leading(atom.argument, scales)
        if atom.degree:
            return Leading(
                tuple(Fraction(k, atom.degree) for k in order), self.root(coefficient, atom.degree)
            )
        assert isinstance(atom.kind, Function)
        shift, end = atom.value.replaced(index, Ratio(0)), self.limit(atom.argument, min(scales))
        unit = Fraction(1, (atom.value - shift).scale)
        if atom.kind is LOG and isinstance(end, Ratio) and not self.sign(end - 1):
            order, coefficient = self._leading(atom.argument - 1, scales)
            return Leading(order, coefficient * unit)
        place = next((k for k in places if order[k]), 1)
        if atom.kind is LOG and place % 2 == 0 and self.sign(coefficient):  # log(t^k) is -k*|log(t)|.
            return Leading(tuple(-int(k == place + 1) for k in places), Ratio(-order[place] * unit))
        if isinstance(value := self.apply(atom.kind, end), float):
            raise Unclear(f"{atom.kind} has no finite limit.")
        return Leading((0,) * len(places), (value - shift) * unit)


def _product(coefficient: Ratio, factors: list[tuple[Leading, int]], scales: list[int]) -> Leading:
    order: Order = (0,) * 2 * len(scales)
    for factor, k in factors:
        coefficient *= factor.coefficient**k
        order = tuple(u + k * v for u, v in zip(order, factor.order, strict=True))
    return Leading(order, coefficient)

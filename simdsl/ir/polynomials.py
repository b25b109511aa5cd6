"""Polynomials and rational functions over the rationals, on FLINT."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, number

Poly = Any
"""FLINT's fmpq_mpoly. A set of its variables is a bit mask."""

_MOST_PRODUCTS = 2_000_000
_HIGHEST_POWER = 200


class TooHard(Exception):
    """The method does not apply, or has used up its effort."""


class Term:
    """A rational function in lowest terms, with a monic denominator.

    Unlike a `Poly`, it can be hashed. Do not use a polynomial's text as a key: FLINT leaks memory for it.
    """

    __slots__ = ("_hash", "bottom", "top")

    def __init__(self, top: Poly, bottom: Poly | None = None) -> None:
        if bottom is None:
            bottom = top.context().constant(1)
        elif not bottom:
            raise TooHard  # Only in a case that is empty, or for a formula that has no value.
        elif not bottom.is_one():
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom, self._hash = top, bottom, 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.top == other.top and self.bottom == other.bottom

    def __hash__(self) -> int:
        self._hash = self._hash or hash((len(self.top), self.top.degrees()))
        return self._hash

    def _like(self, other: Term | Fraction | int) -> Term:
        return other if isinstance(other, Term) else Term(self.top.context().constant(to_flint(other)))

    def __add__(self, other: Term | Fraction | int) -> Term:
        other = self._like(other)
        if self.bottom == other.bottom:
            return Term(self.top + other.top, self.bottom)
        top = times(self.top, other.bottom) + times(other.top, self.bottom)
        return Term(top, times(self.bottom, other.bottom))

    def __neg__(self) -> Term:
        return Term(-self.top, self.bottom)

    def __sub__(self, other: Term | Fraction | int) -> Term:
        return self + -other

    def __mul__(self, other: Term | Fraction | int) -> Term:
        other = self._like(other)
        return Term(times(self.top, other.top), times(self.bottom, other.bottom))

    def __truediv__(self, other: Term | Fraction | int) -> Term:
        other = self._like(other)
        return Term(times(self.top, other.bottom), times(self.bottom, other.top))

    def __pow__(self, exponent: int) -> Term:
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return Term(power(top, abs(exponent)), power(bottom, abs(exponent)))

    @property
    def constant(self) -> Fraction | None:
        if not (self.top.is_constant() and self.bottom.is_constant()):
            return None
        return to_fraction(self.top.leading_coefficient() / self.bottom.leading_coefficient())

    @property
    def variables(self) -> int:
        return variables(self.top) | variables(self.bottom)

    def replaced(self, index: int, value: Term) -> Term:
        if not self.variables >> index & 1:
            return self
        top, bottom = (_horner(coefficients(part, index), value) for part in (self.top, self.bottom))
        return top / bottom

    def at(self, point: Sequence[Fraction]) -> Fraction:
        values = [to_flint(value) for value in point]
        return to_fraction(self.top(*values) / self.bottom(*values))


def _horner(by_power: dict[int, Poly], value: Term) -> Term:
    return sum((value**k * Term(part) for k, part in by_power.items()), value * 0)


def polynomial_ring(size: int) -> Any:
    """In lexicographic order, so that a variable with a lower index leads in a division."""
    return fmpq_mpoly_ctx.get(("v", size), "lex")


def to_flint(value: Fraction | int) -> Any:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def times(left: Poly, right: Poly) -> Poly:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise TooHard
    return left * right


def power(base: Poly, exponent: int) -> Poly:
    if exponent > _HIGHEST_POWER:
        raise TooHard
    result = base.context().constant(1)
    for _ in range(exponent):
        result = times(result, base)
    return result


def mask_of(indices: Iterable[int]) -> int:
    return sum(1 << index for index in set(indices))


def members(mask: int) -> list[int]:
    return [index for index in range(mask.bit_length()) if mask >> index & 1]


def variables(poly: Poly) -> int:
    return mask_of(index for index, degree in enumerate(poly.degrees()) if degree > 0)


def supports(poly: Poly) -> set[int]:
    """The variables of each monomial."""
    used = members(variables(poly))
    return {sum(1 << index for index in used if monomial[index]) for monomial in poly.monoms()}


def coefficients(poly: Poly, index: int) -> dict[int, Poly]:
    """The polynomial by powers of one variable, lowest first."""
    parts, generator = {}, poly.context().gen(index)
    for degree in range(poly.degrees()[index] + 1):
        poly, part = divmod(poly, generator)
        if part:
            parts[degree] = part
    return parts


def common_sign(poly: Poly) -> int:
    """The sign that all its coefficients have, or 0."""
    values = poly.coeffs()
    return 0 if not values else 1 if min(values) > 0 else -1 if max(values) < 0 else 0


def poly_tree(poly: Poly, leaves: Sequence[Node]) -> Node:
    """Multiplied out, with the positive terms first."""
    terms = []
    for monomial, coefficient in poly.terms():
        factors = sorted(
            (_raised(leaves[i], int(k)) for i, k in enumerate(monomial) if k), key=_reading_order
        )
        term = _product(abs(to_fraction(coefficient)), factors)
        order = coefficient < 0, not factors, [_reading_order(f) for f in factors if f.reads]
        terms.append((order, -term if coefficient < 0 else term))
    return joined(Op.ADD, [term for _, term in sorted(terms, key=lambda pair: pair[0])], ZERO)


def term_tree(term: Term, leaves: Sequence[Node]) -> Node:
    """Factored, with whole coefficients."""
    if (constant := term.constant) is not None:
        return number(constant)
    (above, tops), (below, bottoms) = term.top.factor(), term.bottom.factor()
    scale = to_fraction(above / below)
    top, bottom = (
        _product(size, sorted((_raised(poly_tree(f, leaves), int(k)) for f, k in side), key=_reading_order))
        for size, side in ((abs(scale.numerator), tops), (scale.denominator, bottoms))
    )
    fraction = top if bottom is ONE else top / bottom
    return -fraction if scale < 0 else fraction


def _reading_order(factor: Node) -> tuple[bool, bool, str]:
    return factor.op is Op.ADD, bool(factor.reads), str(factor) if factor.size < 30 else "~"


def _raised(base: Node, exponent: int) -> Node:
    return base if exponent == 1 else base**exponent


def _product(size: Fraction | int, factors: list[Node]) -> Node:
    return joined(Op.MUL, factors if size == 1 else [number(size), *factors], ONE)

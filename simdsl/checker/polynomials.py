"""Polynomials with whole coefficients, and their quotients, kept in factors so that no gcd is needed."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce
from math import gcd

from simdsl.checker.budget import require, spend
from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, number

MOST_VARIABLES, _BITS = 1000, 16
_FIELD = (1 << _BITS) - 1
_CARRIES = sum(1 << _BITS * (index + 1) - 1 for index in range(MOST_VARIABLES))


@lru_cache(maxsize=4096)
def powers(monomial: int) -> Mapping[int, int]:
    """A monomial is one integer with 16 bits for the exponent of each variable, so that products are sums."""
    count = -(-monomial.bit_length() // _BITS)
    return {index: k for index in range(count) if (k := monomial >> _BITS * index & _FIELD)}


class Poly:
    def __init__(self, terms: Mapping[int, int]) -> None:
        self.terms = {monomial: k for monomial, k in terms.items() if k}
        self._hash = hash(frozenset(self.terms.items()))
        used = reduce(operator.or_, self.terms, 0)
        self.variables = list(powers(used))
        longest = max(map(abs, self.terms.values()), default=0).bit_length() + used.bit_length()
        self._weight = len(self.terms) * (1 + longest // 1000)
        if len(self.terms) > 2000:  # It takes memory as well as time.
            spend(len(self.terms) ** 2 // 2000)
        require(not used & _CARRIES, "It has too high a power.")

    @classmethod
    def monomial(cls, exponents: Mapping[int, int], coefficient: int = 1) -> Poly:
        is_small = all(0 <= index < MOST_VARIABLES and 0 <= k <= _FIELD for index, k in exponents.items())
        require(is_small, "It has too many variables, or too high a power.")
        return cls({sum(k << _BITS * index for index, k in exponents.items()): coefficient})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Poly) -> Poly:
        spend(self._weight + other._weight)
        return Poly(self.terms | {u: self.terms.get(u, 0) + k for u, k in other.terms.items()})

    def __mul__(self, other: Poly | int) -> Poly:
        other = Poly({0: other}) if isinstance(other, int) else other
        if self.terms == {0: 1}:
            return other
        spend(self._weight * other._weight + 10)
        terms: dict[int, int] = {}
        for u, j in self.terms.items():
            for v, k in other.terms.items():
                terms[u + v] = terms.get(u + v, 0) + j * k
        return Poly(terms)

    def __pow__(self, exponent: int) -> Poly:
        if exponent < 2:
            return self if exponent else Poly({0: 1})
        return (self * self) ** (exponent // 2) * self ** (exponent % 2)

    def by_powers(self, index: int) -> dict[int, Poly]:
        """Its coefficients as a polynomial in one variable."""
        spend(self._weight)
        parts: dict[int, dict[int, int]] = {}
        for monomial, coefficient in self.terms.items():
            k = monomial >> _BITS * index & _FIELD
            parts.setdefault(k, {})[monomial - (k << _BITS * index)] = coefficient
        return {k: Poly(parts[k]) for k in sorted(parts)}

    def tree(self, names: Sequence[Node]) -> Node:
        terms = []
        for monomial, k in sorted(self.terms.items(), key=lambda u: (u[1] < 0, not u[0], list(powers(u[0])))):
            term = _product(abs(k), ((names[index], power) for index, power in powers(monomial).items()))
            terms.append(term if k > 0 else -term)
        return joined(Op.ADD, terms, ZERO)


@cache
def variable(index: int) -> Poly:
    return Poly.monomial({index: 1})


class Ratio:
    """A rational number times whole powers of polynomials. Those with a negative power are not 0."""

    def __init__(self, scale: Fraction | int, factors: Mapping[Poly, int] | None = None) -> None:
        self.scale = scale.numerator if scale.denominator == 1 else scale  # Integers are much faster.
        self.factors = {factor: k for factor, k in factors.items() if k} if factors and scale else {}
        spend(20 + (scale.numerator.bit_length() + scale.denominator.bit_length()) ** 2 // 10**5)

    @classmethod
    @cache
    def variable(cls, index: int) -> Ratio:
        return cls(1, {variable(index): 1})

    @classmethod
    def of(cls, poly: Poly) -> Ratio:
        """With the number and the variables that divide all its terms as factors of their own."""
        if not poly.terms:
            return cls(0)
        scale = gcd(*poly.terms.values()) * (1 if poly.terms[max(poly.terms)] > 0 else -1)
        shared = {i: min(u >> _BITS * i & _FIELD for u in poly.terms) for i in powers(min(poly.terms))}
        divisor = sum(k << _BITS * index for index, k in shared.items())
        if divisor or scale != 1:
            poly = Poly({monomial - divisor: k // scale for monomial, k in poly.terms.items()})
        factors = {variable(index): k for index, k in shared.items()}
        return cls(scale, factors | {poly: 1} if len(poly.terms) > 1 else factors)

    @property
    def constant(self) -> Fraction | None:
        return None if self.factors else Fraction(self.scale)

    def __neg__(self) -> Ratio:
        return Ratio(-self.scale, self.factors)

    def __mul__(self, other: Ratio | Fraction | int) -> Ratio:
        other = _as_ratio(other)
        if self.scale == 1 and not self.factors:
            return other
        shared = {factor: self.factors.get(factor, 0) + k for factor, k in other.factors.items()}
        return Ratio(self.scale * other.scale, self.factors | shared)

    def __pow__(self, exponent: int) -> Ratio:
        if exponent == 1:
            return self
        spend(((self.scale.numerator * self.scale.denominator).bit_length() - 1) ** 2 * exponent**2 // 10**5)
        require(self.scale or exponent >= 0, "It divides by 0.")
        scale = self.scale if exponent >= 0 else Fraction(1, self.scale)
        return Ratio(scale ** abs(exponent), {factor: k * exponent for factor, k in self.factors.items()})

    def __add__(self, other: Ratio | Fraction | int) -> Ratio:
        other = _as_ratio(other)
        if not (self.scale and other.scale):
            return self if self.scale else other
        if self.factors == other.factors:
            return Ratio(self.scale + other.scale, self.factors)
        both = self.factors | other.factors
        common = {u: min(self.factors.get(u, 0), other.factors.get(u, 0)) for u in both}
        below, terms = self.scale.denominator * other.scale.denominator, list[Poly]()
        for part in (self, other):
            rest = [u**k for u in both if (k := part.factors.get(u, 0) - common[u])]
            terms.append(reduce(operator.mul, rest, Poly({0: int(part.scale * below)})))
        return Ratio(Fraction(1, below) if below > 1 else 1, common) * Ratio.of(terms[0] + terms[1])

    def __sub__(self, other: Ratio | Fraction | int) -> Ratio:
        return self + -other if _as_ratio(other).scale else self

    @property
    def numerator(self) -> Poly:
        above = (factor**k for factor, k in self.factors.items() if k > 0)
        return reduce(operator.mul, above, Poly({0: self.scale.numerator}))

    def replaced(self, index: int, value: Ratio) -> Ratio:
        """With this value for one variable, by Horner's rule."""
        result, top, bottom = Ratio(self.scale), value.numerator, Poly({0: 1})
        if value.scale:
            bottom = (value**-1 * (1 if value.scale > 0 else -1)).numerator
        for factor, exponent in self.factors.items():
            parts, total, below = factor.by_powers(index), Poly({}), Poly({0: 1})
            for k in reversed(range(max(parts) + 1)):
                total = total * top + parts.get(k, Poly({})) * below
                below = below * bottom if k else below
            result *= (Ratio.of(total) * Ratio.of(below) ** -1) ** exponent
        return result

    def tree(self, names: Sequence[Node]) -> Node:
        sign, above, below = self.scale, list[tuple[Node, int]](), list[tuple[Node, int]]()
        for factor, k in sorted(self.factors.items(), key=lambda u: (len(u[0].terms), u[0].variables)):
            (above if k > 0 else below).append((factor.tree(names), abs(k)))
        top, bottom = _product(abs(sign.numerator), above), _product(sign.denominator, below)
        size = top if bottom is ONE else top / bottom
        return -size if sign < 0 else size


def _as_ratio(value: Ratio | Fraction | int) -> Ratio:
    return value if isinstance(value, Ratio) else Ratio(value)


def _product(size: int, factors: Iterable[tuple[Node, int]]) -> Node:
    raised = [base if k == 1 else base**k for base, k in factors]
    return joined(Op.MUL, raised if size == 1 else [number(size), *raised], ONE)

"""SymPy forms as products of irreducible polynomials in their kernels, under a budget of steps.

A kernel is what is no sum, product or whole power: a symbol, a root, a logarithm. Sums are factored from the
inside out, and a factor that all their terms share is never multiplied out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import sympy
from sympy import S

from simdsl.ir.polynomials import Poly, TooHard, polynomial_ring, to_flint, to_fraction
from simdsl.ir.sympy_form import Expr

_STEPS, _MOST_TERMS, _MOST_KERNELS, _HIGHEST_DEGREE = 15_000, 400, 24, 20
"""FLINT takes time exponential in the degree on some sums, such as u^32 - v^30 + 1."""

Kernel = tuple[Expr, Expr]
"""A base, and the part of its exponent that is no number: u^(2*k) is the square of (u, k)."""
Exponent = Fraction | int


class Product(NamedTuple):
    coefficient: Fraction
    powers: Mapping[Kernel, Exponent]

    def times(self, other: "Product", exponent: int = 1) -> "Product":
        powers = dict(self.powers)
        for kernel, power in other.powers.items():
            powers[kernel] = powers.get(kernel, 0) + power * exponent
        kept = {kernel: power for kernel, power in powers.items() if power}
        return Product(self.coefficient * other.coefficient**exponent, kept)

    @property
    def form(self) -> Expr:
        powers = (base ** (shape * S(power)) for (base, shape), power in self.powers.items())
        return sympy.Mul(S(self.coefficient), *powers)


UNIT = Product(Fraction(1), {})


def _lone(base: Expr) -> Product:
    return Product(Fraction(1), {(base, S.One): 1})


class Ring:
    """FLINT's polynomials in the kernels of some monomials. Raises TooHard if factoring might be slow."""

    def __init__(self, monomials: Sequence[Product]) -> None:
        exponents = defaultdict(list)
        for monomial in monomials:
            for kernel, power in monomial.powers.items():
                exponents[kernel].append(power)
        self.units: dict[Kernel, Fraction] = {}
        """The power of each kernel that its variable stands for."""
        for kernel in sorted(exponents, key=sympy.default_sort_key):
            powers = exponents[kernel]
            is_plain = kernel[1] == 1 and all(power % 1 == 0 and power <= _HIGHEST_DEGREE for power in powers)
            whole = 1 if is_plain else gcd(*(power.numerator for power in powers))
            self.units[kernel] = Fraction(whole, lcm(*(power.denominator for power in powers)))
        degree = max(sum(self._degrees(monomial)) for monomial in monomials)
        if len(monomials) > _MOST_TERMS or len(self.units) > _MOST_KERNELS or degree > _HIGHEST_DEGREE:
            raise TooHard
        self.context = polynomial_ring(len(self.units) or 1)

    def _degrees(self, monomial: Product) -> tuple[int, ...]:
        return tuple(monomial.powers.get(kernel, 0) // unit for kernel, unit in self.units.items()) or (0,)

    def holds(self, monomials: Iterable[Product]) -> bool:
        powers = (item for monomial in monomials for item in monomial.powers.items())
        return all(kernel in self.units and not power % self.units[kernel] for kernel, power in powers)

    def polynomial(self, monomials: Iterable[Product]) -> Poly:
        return self.context.from_dict({self._degrees(term): to_flint(term.coefficient) for term in monomials})

    def monomials(self, polynomial: Poly) -> list[Product]:
        def powers(degrees: Sequence[int]) -> dict[Kernel, Exponent]:
            rows = zip(self.units.items(), map(int, degrees), strict=False)
            return {kernel: k if unit == 1 else k * unit for (kernel, unit), k in rows if k}

        return [Product(to_fraction(size), powers(degrees)) for degrees, size in polynomial.terms()]


class Factoring:
    """A product equals its form wherever that has a value. A sum that is past the budget stays whole."""

    def __init__(self) -> None:
        self._steps = _STEPS
        self._products: dict[Expr, Product] = {}
        self._order: dict[Expr, int] = {}
        self.sums: dict[Expr, list[Product]] = {}
        """Each sum that is a factor, as its monomials."""

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooHard

    def __call__(self, expr: Expr) -> Product:
        if expr not in self._products:
            try:
                self._products[expr] = self._product(expr)
            except (TooHard, ZeroDivisionError):
                self._products[expr] = _lone(expr)
        return self._products[expr]

    def _product(self, expr: Expr) -> Product:
        if expr.is_Rational:
            return Product(Fraction(expr.p, expr.q), {})
        self.spend(0)
        if expr.is_Add:
            return self.total(list(map(self, expr.args)))
        if expr.is_Mul:
            found = UNIT
            for factor in expr.args:
                found = found.times(self(factor))
            return found
        if expr.func is sympy.Abs:
            positive, rest = self.by_sign(expr.args[0])
            return positive.times(_lone(abs(rest.form))) if rest.powers else positive.times(rest, 2)
        base, exponent = expr.as_base_exp()
        if exponent == 1 or (exponent.is_Rational and abs(exponent) > _MOST_TERMS):
            return _lone(expr)
        return UNIT.times(self(base), int(exponent)) if exponent.is_Integer else self._power(base, exponent)

    def by_sign(self, expr: Expr) -> tuple[Product, Product]:
        """The factors that are sure to be positive, and the rest."""
        size, powers = whole = self(expr)
        positive = Product(abs(size) or Fraction(1), {u: k for u, k in powers.items() if u[0].is_positive})
        return positive, whole.times(positive, -1)

    def _power(self, base: Expr, exponent: Expr) -> Product:
        """Only factors that are sure to be positive come out from under a root."""
        positive, rest = self.by_sign(base)
        parts = [(u, shape * S(power) * exponent) for (u, shape), power in positive.powers.items()]
        found = UNIT
        for u, power in [*parts, (S(positive.coefficient), exponent), (rest.form, exponent)]:
            constant, varying = power.as_coeff_Add(rational=True)
            scale, shape = varying.as_content_primitive()
            scale, shape = (-scale, -shape) if shape.could_extract_minus_sign() else (scale, shape)
            for kernel, share in (((u, S.One), constant), ((u, shape), scale)):
                if u != 1 and kernel[1] != 0:
                    found = found.times(Product(Fraction(1), {kernel: Fraction(share.p, share.q)}))
        return found

    def total(self, terms: Sequence[Product]) -> Product:
        """Their sum. Raises TooHard past the budget."""
        terms = [self._with_proper_roots(term) for term in terms if term.coefficient]
        self.spend(len(terms) * len({kernel for term in terms for kernel in term.powers}) // 8)
        common = shared(terms)
        if not (monomials := self.expanded([term.times(common, -1) for term in terms])):
            return Product(Fraction(0), {})
        ring = Ring(monomials)
        self.spend(len(monomials) * len(ring.units) // 4)
        size, factors = ring.polynomial(monomials).factor()
        found = Product(to_fraction(size), common.powers)
        for factor, power in factors:
            found = found.times(self.as_factor(ring.monomials(factor)), int(power))
        return found

    def _with_proper_roots(self, term: Product) -> Product:
        """With u*v*sqrt(u*v) for (u*v)^(3/2), so that u and v can cancel."""
        for (base, shape), power in term.powers.items():
            if base.is_Mul and shape == 1:
                term = term.times(_lone(base), -(power // 1)).times(self(base), power // 1)
        return term

    def as_factor(self, monomials: list[Product]) -> Product:
        """Their sum, as it is."""
        if len(monomials) == 1:
            return monomials[0]
        form = sympy.Add(*(monomial.form for monomial in monomials))
        sign = Product(Fraction(-1 if form.could_extract_minus_sign() else 1), {})
        form *= int(sign.coefficient)
        if form.is_Add and len(form.args) == len(monomials):  # Else SymPy knows a relation among the kernels.
            self.sums.setdefault(form, [monomial.times(sign) for monomial in monomials])
            self._order.setdefault(form, len(self.sums))
        return sign.times(_lone(form))

    def expanded(self, terms: list[Product]) -> list[Product]:
        """Each round takes one whole power of a sum out of each term, and gathers like terms."""
        while True:
            self.spend(sum(1 + len(term.powers) // 6 for term in terms))
            gathered: dict[frozenset[tuple[Kernel, Exponent]], Fraction] = defaultdict(Fraction)
            for term in terms:
                gathered[frozenset(term.powers.items())] += term.coefficient
            like = [Product(size, dict(powers)) for powers, size in gathered.items() if size]
            if len(like) > 4 * _MOST_TERMS:
                raise TooHard
            if (terms := [part for term in like for part in self._opened(term)]) == like:
                return like

    def _opened(self, term: Product) -> list[Product]:
        whole = [u for (u, shape), power in term.powers.items() if shape == 1 and power >= 1]
        if sums := [u for u in whole if u in self.sums or u.is_Rational]:
            base = min(sums, key=lambda u: self._order.get(u, 0))  # One order for all gathers the most.
            rest = term.times(_lone(base), -1)
            return [rest.times(part) for part in self.sums.get(base) or [self(base)]]
        return [term]


def shared(terms: Sequence[Product]) -> Product:
    """The least power of each kernel: the common factors, over the common denominator."""
    kernels = dict.fromkeys(kernel for term in terms for kernel in term.powers)
    least = {kernel: min(term.powers.get(kernel, 0) for term in terms) for kernel in kernels}
    return Product(Fraction(1), {kernel: power for kernel, power in least.items() if power})

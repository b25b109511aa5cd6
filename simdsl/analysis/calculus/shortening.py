"""The shortest of a few equal forms: as it is, factored, factored by groups of terms, or nested."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations

import sympy
from sympy import S

from simdsl.analysis.calculus.factoring import UNIT, Factoring, Product, Ring, shared
from simdsl.ir.polynomials import Poly, TooHard, to_fraction
from simdsl.ir.symbols import COUNTS
from simdsl.ir.sympy_form import Expr

_MOST_NESTED, _MOST_DIVISORS = 80, 12


def with_n(expr: Expr) -> Expr:
    """For a reader: n in place of a + b + c + d."""

    def joined(total: Expr) -> Expr:
        terms = _count_terms(total)
        return total - sympy.Add(*terms) + terms[0].as_coeff_Mul()[0] * sympy.Symbol("n")

    return expr.replace(lambda part: part.is_Add and bool(_count_terms(part)), joined)


def _count_terms(total: Expr) -> list[Expr]:
    """The terms of a sum that make up a multiple of a + b + c + d, if it has such."""
    terms = [u for u in total.args if getattr(u.as_coeff_Mul()[1], "name", "") in COUNTS]
    return terms if len(terms) == len(COUNTS) and len({u.as_coeff_Mul()[0] for u in terms}) == 1 else []


@lru_cache(maxsize=20_000)
def length(expr: Expr) -> int:
    """About that of its text, with n. Printing every candidate would take longer than finding it."""
    if expr.is_Rational:
        return 1 + (abs(int(expr.p)).bit_length() * 3 // 10) + (0 if expr.q == 1 else 1 + length(S(expr.q)))
    if expr.is_Atom:
        return len(getattr(expr, "name", "pi"))
    if expr.is_Add:
        merged = _count_terms(expr)[1:]
        return sum(length(term) + 3 for term in expr.args if term not in merged) - 3
    if expr.is_Mul:
        roots = [factor.exp for factor in expr.args if _is_root(factor)]
        spared = len("sqrt()") * (len(roots) - len(set(roots)))
        return sum(_bracketed(factor) + 1 for factor in expr.args if factor != -1) - 1 - spared
    if expr.is_Pow:
        if expr.exp.is_Rational and abs(expr.exp) is S.Half:
            return _bracketed(expr.base) + len("sqrt()")
        return _bracketed(expr.base) + (0 if expr.exp == -1 else 1 + _bracketed(expr.exp))
    if expr.func is sympy.sign:  # A reader has to work out its two cases.
        return 2 * length(expr.args[0]) + len("sign()") + len(" if , else ")
    return sum(length(arg) + 2 for arg in expr.args) + (len(type(expr).__name__) if expr.is_Function else 0)


def _is_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and not expr.exp.is_Integer and expr.base.is_positive)


def for_users(expr: Expr) -> Expr:
    """Over symbols without assumptions, where SymPy lets like roots of positive factors stand as one."""

    @cache
    def plain(part: Expr) -> Expr:
        if part.is_Atom:
            return sympy.Symbol(part.name) if part.is_Symbol else part
        if not part.is_Mul:
            return part.func(*map(plain, part.args))
        bases = defaultdict(list)
        for factor in part.args:
            base, exponent = factor.args if _is_root(factor) else (factor, S.One)
            bases[exponent].append(plain(base))
        whole = bases.pop(S.One, [])
        return sympy.Mul(*whole, *(sympy.Mul(*group) ** exponent for exponent, group in bases.items()))

    return plain(expr)


def _bracketed(expr: Expr) -> int:
    return length(expr) + (2 if expr.is_Add and length(expr) > 1 else 0)


class Shortening:
    """The result equals the form wherever that has a value. All calls draw on one budget."""

    def __init__(self) -> None:
        self.factoring = Factoring()
        self._shortest: dict[Expr, Expr] = {}
        self._spellings: dict[Expr, list[Expr]] = defaultdict(list)
        """Other ways in which an irreducible sum was written."""
        self._nested = cache(self._nest)

    def __call__(self, expr: Expr) -> Expr:
        if expr.is_Atom:
            return expr
        if expr not in self._shortest:
            forms = [self._inside(expr)]
            with suppress(TooHard):
                for form in self._rivals(expr, forms[0]):
                    forms.append(form)
            self._shortest[expr] = min(reversed(forms), key=length)
        return self._shortest[expr]

    def _inside(self, expr: Expr) -> Expr:
        args = tuple(map(self, expr.args))
        return expr if args == expr.args else expr.func(*args)

    def _rivals(self, expr: Expr, plain: Expr) -> Iterator[Expr]:
        """Of two as short, the later wins."""
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
            return
        self.factoring.spend(len(expr.args))
        size, powers = product = self.factoring(expr)
        if expr.is_Add:
            if len(powers) == 1 and next(iter(powers.items())) == ((base := next(iter(powers))[0], 1), 1):
                self._spellings[base].append(plain / S(size))
            terms = list(map(self.factoring, expr.args))
            # Over one denominator, a sum of unlike fractions only grows.
            factors = {kernel: power for kernel, power in shared(terms).powers.items() if power > 0}
            commons = UNIT, Product(Fraction(1), factors), shared(terms)
            for common in (u for place, u in enumerate(commons) if u not in commons[:place]):
                yield self._written(common) * self._by_groups([term.times(common, -1) for term in terms])
        if (expr, 1) not in powers or expr in self.factoring.sums:
            yield from map(self._written, (self._with_binomial(product), product))

    def _with_binomial(self, product: Product) -> Product:
        """With 1 - u^2 for (1 - u)*(1 + u), and the like."""
        sums = [(kernel, k) for kernel, k in product.powers.items() if kernel[0] in self.factoring.sums]
        for (first, power), (second, other) in combinations(sums[:_MOST_DIVISORS], 2):
            if power == other and power % 1 == 0 and first[1] == second[1] == 1:
                pair = Product(Fraction(1), {first: 1, second: 1})
                if len(terms := self.factoring.expanded([pair])) == 2:
                    binomial = self.factoring.as_factor(terms)
                    return product.times(pair, -int(power)).times(binomial, int(power))
        return product

    def _by_groups(self, terms: list[Product]) -> Expr:
        """Terms go together if they have the same divisors, roots and functions."""
        groups = defaultdict(list)
        for term in terms:
            powers = term.powers.items()
            marks = (u for u, k in powers if k < 0 or k % 1 or u[1] != 1 or u[0].is_Function)
            groups[frozenset(marks)].append(term)
        totals = (self.factoring.total(group) if group[1:] else group[0] for group in groups.values())
        return sympy.Add(*map(self._written, totals))

    def _written(self, product: Product) -> Expr:
        size, exponents = S(product.coefficient), defaultdict(list)
        for (base, shape), power in product.powers.items():
            exponents[base].append(shape * S(power))
        powers = (self._factor(base) ** self(sympy.Add(*parts)) for base, parts in exponents.items())
        return sympy.Mul(size, *powers)

    def _factor(self, base: Expr) -> Expr:
        if base not in self.factoring.sums:
            return base if base.is_Atom else self._shortest.get(base) or self._inside(base)
        return min(self._nested(base), *self._spellings[base], base, key=length)

    def _nest(self, base: Expr) -> Expr:
        monomials = self.factoring.sums[base]
        if not 2 < len(monomials) <= _MOST_NESTED:
            return sympy.Add(*map(self._written, monomials))
        ring = Ring(monomials)
        self.factoring.spend(4 * len(monomials))
        counts = sorted((u for u in base.free_symbols if u.name in COUNTS), key=str)
        if len(counts) == len(COUNTS):
            self.factoring(sympy.Add(*counts))
        known = [u for u, terms in self.factoring.sums.items() if u != base and ring.holds(terms)]
        sums = [self.factoring.sums[u] for u in sorted(known, key=length)[:_MOST_DIVISORS]]
        return _Nesting(ring, sums, self._written, self.factoring.spend).product(ring.polynomial(monomials))


class _Nesting:
    """Horner's rule, greedily: a polynomial is g*q + r, for the variable or known sum g that spares most."""

    def __init__(
        self,
        ring: Ring,
        sums: list[list[Product]],
        written: Callable[[Product], Expr],
        spend: Callable[[int], None],
    ) -> None:
        self._ring, self._written, self._spend = ring, written, spend
        self._variables = ring.context.gens()
        self._widths = [length(self._flat(variable)) for variable in self._variables]
        self._sums = [(poly, length(self._flat(poly))) for poly in map(ring.polynomial, sums)]

    def product(self, poly: Poly) -> Expr:
        size, factors = poly.factor()
        powers = (self._split(factor) ** int(power) for factor, power in factors)
        return sympy.Mul(S(to_fraction(size)), *powers)

    def _split(self, poly: Poly) -> Expr:
        if len(poly) > 2 and (ways := list(self._divisions(poly))):
            self._spend(len(ways) * len(poly) // 8)
            costs = [self._cost(divisor * quotient) + self._cost(rest) for divisor, quotient, rest in ways]
            if min(costs) + 3 < self._width(poly):
                divisor, quotient, rest = ways[costs.index(min(costs))]
                return self.product(divisor * quotient) + self.product(rest)
        return self._flat(poly)

    def _divisions(self, poly: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
        for divisor in (*self._variables, *(total for total, _ in self._sums)):
            rests = [poly % divisor]
            if len(divisor) > 1 and divisor.total_degree() == 1:  # Any of its variables can be eliminated.
                for place, variable in enumerate(self._variables):
                    if slope := divisor.derivative(place):
                        values = list(self._variables)
                        values[place] = variable - divisor / slope
                        rests.append(poly.compose(*values))
            for rest in rests:
                if rest and len(rest) <= len(poly) and rest != poly:
                    yield divisor, (poly - rest) / divisor, rest

    def _cost(self, poly: Poly) -> int:
        size, factors = poly.factor()
        widths = (self._width(u) + (3 if len(u) > 1 else 1) + (2 if power > 1 else 0) for u, power in factors)
        return sum(widths) + (-1 if factors and abs(size) == 1 else 1)

    def _width(self, poly: Poly) -> int:
        for total, width in self._sums:
            if total == poly:
                return width
        width = -3
        for degrees, size in poly.terms():
            powers = zip(self._widths, degrees, strict=True)
            width += sum(own + (3 if k > 1 else 1) for own, k in powers if k)
            width += 2 if abs(size) == 1 and any(degrees) else 4
        return width

    def _flat(self, poly: Poly) -> Expr:
        return sympy.Add(*map(self._written, self._ring.monomials(poly)))

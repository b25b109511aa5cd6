"""The sign of a quotient of polynomials in a region.

Roots and other functions are further variables, which are never negative. Each rule gives a sign exactly,
from the signs of simpler things. Where none applies, every sign is tried, each in a case of its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, TypeVar

from simdsl.checker.budget import require, spend
from simdsl.checker.intervals import sign_of
from simdsl.checker.polynomials import Poly, Ratio, powers, variable
from simdsl.checker.regions import Region, Variables, read_poly, supports
from simdsl.errors import CertificateError
from simdsl.ir.functions import EXP, LOG, Function
from simdsl.ir.tree import Node

T = TypeVar("T")
Signs = tuple[int, ...]
ANY: Signs = (1, 0, -1)


class Unclear(CertificateError):
    """A value that the checker cannot work out."""


class Atom(NamedTuple):
    """A variable that stands for a root, for pi, or for a function's value."""

    kind: Function | str
    argument: Ratio
    value: Ratio
    """The root or the function's value: a multiple of the variable, plus a constant."""
    degree: int = 0
    """Of a root. Its argument is a polynomial."""
    slope: int = 0
    """1 or -1 where the argument lies on a branch on which the function rises, or falls, strictly."""
    marks: Sequence[tuple[Ratio | float, Ratio]] = ()
    """Arguments on that branch or at its ends, with the values there."""


class Hints:
    """What a certificate adds. A search overrides the methods, to find it."""

    def __init__(self, products: Iterable[Any] = (), multiples: Iterable[Any] = ()) -> None:
        self.products: dict[Poly, Ratio] = {}
        self.multiples = {(read_poly(u), read_poly(v)): read_poly(times) for u, v, times in multiples}
        self.signs: dict[tuple[Region, Poly], Signs] = {}
        for factors in products:
            self.add(reduce(Ratio.__mul__, (Ratio.of(read_poly(factor)) for factor in factors)))

    def add(self, product: Ratio) -> None:
        require(product.factors, "A product has no factors.")
        whole = Ratio.of(product.numerator)
        self.products[max(whole.factors, key=lambda u: len(u.terms))] = product * Fraction(1, whole.scale)
        require(list(whole.factors.values()) == [1], "A product has a factor that is one variable.")

    def factors(self, poly: Poly) -> Ratio:
        return self.products.get(poly) or Ratio(1, {poly: 1})

    def multiple(self, poly: Poly, known: Poly) -> Poly | None:
        """How much to take from a polynomial of another that is not negative."""
        return self.multiples.get((poly, known))

    def possible_signs(self, case: Case, poly: Poly, strict: bool, zeros: Variables | None) -> Signs:
        return self.signs.get((case.region, poly), ANY)


class Case:
    """`script` says which signs to take at first. `others` collects the scripts of the other cases."""

    def __init__(self, region: Region, hints: Hints, script: tuple[int, ...] = ()) -> None:
        self.region, self.hints, self.others = region, hints, list[tuple[int, ...]]()
        self.atoms: dict[int, Atom] = {}
        spend(100 + 2 * len(region.values) + len(script))
        self.names = list(region.names)
        self.means: list[tuple[Node, Sequence[Ratio | float], Ratio | float]] = []
        """Formulas, each with row totals at which its mean by chance is assumed, and that mean."""
        self.assumed: dict[Poly, Signs] = {}
        self.reasons: list[tuple[str, Poly, Ratio | None]] = []
        """For a reader: why a polynomial has its sign, or that of something simpler."""
        self._script, self._taken = script, tuple[int, ...]()
        self._signs: dict[tuple[Poly, bool], int] = {}

    @property
    def next_variable(self) -> Ratio:
        return Ratio.variable(len(self.names))

    def add(self, name: Node, atom: Atom) -> Ratio:
        spend(10 * len(self.names))
        self.atoms[len(self.names)] = atom
        self.names.append(name)
        return atom.value

    def reduced(self, value: Ratio) -> Ratio:
        """With every root to a power below its degree."""
        for index, atom in reversed(self.atoms.items() if value.factors else ()):
            for factor in [u for u in value.factors if index in u.variables] if atom.degree else ():
                k, parts = value.factors.get(factor, 0), factor.by_powers(index)
                if len(factor.terms) == 1 and abs(k) >= atom.degree:
                    value *= (atom.argument * atom.value**-atom.degree) ** int(Fraction(k, atom.degree))
                elif max(parts) >= atom.degree:
                    terms = (Ratio.of(u) * self.reduced(atom.value**j) for j, u in parts.items())
                    value *= (reduce(Ratio.__add__, terms) * Ratio(1, {factor: -1})) ** k
        return value

    def factored(self, value: Ratio) -> Ratio:
        parts = (self.hints.factors(factor) ** k for factor, k in value.factors.items())
        return reduce(Ratio.__mul__, parts, Ratio(value.scale))

    def sign(self, value: Ratio, strict: bool = True) -> int:
        """Unless `strict`, 1 means only that it is not negative, and -1 that it is not positive."""
        value = self.reduced(value)
        sign = (value.scale > 0) - (value.scale < 0)
        for factor, k in sorted(value.factors.items(), key=lambda pair: len(pair[0].terms)):
            if sign and ((is_strict := strict and k > 0) or k % 2):
                if (factor, is_strict) not in self._signs:
                    self._signs[factor, is_strict] = self._factor_sign(factor, is_strict)
                sign *= self._signs[factor, is_strict] ** abs(k)
        return sign

    def _factor_sign(self, poly: Poly, strict: bool) -> int:
        if side := self.region.common_sign(poly):
            return side * self._is_nonzero(poly, side) if strict else side
        if poly not in (product := self.hints.factors(poly)).factors:
            return self.sign(product, strict)
        if (sign := self.evident_sign(poly)) is not None:
            return sign
        last = poly.variables[-1]
        roots = [i for i in poly.variables if i in self.atoms and self.atoms[i].degree]
        of_calls = self._by_slope, self._by_logs, self._by_exponents
        rules = [(rule, last) for rule in of_calls if last in self.atoms and last not in roots]
        for rule, index in [*rules, *((self._by_powers, index) for index in roots[-1:])]:
            if found := rule(poly, index, strict):
                self.reasons.append((found[0], poly, found[1]))
                return self.sign(found[1], strict)
        for known, signs in list(self.assumed.items()) if poly not in self.assumed else ():
            for part in (known * side for side in (1, -1) if -side not in signs):
                times = self.hints.multiple(poly, part) or Poly({})
                rest, side = poly + times * part * -1, self.region.common_sign(times)
                if side and side == self.region.common_sign(rest):
                    self.reasons.append(("sum", poly, multiple := Ratio.of(times) * Ratio.of(part)))
                    return side if not strict else self.sign(multiple) or self.sign(Ratio.of(rest))
        return self.by_trying(poly, strict, ANY)

    def evident_sign(self, poly: Poly) -> int | None:
        if self.reads(poly).issubset(self.atoms) and (sign := sign_of(poly.tree(self.names))):
            self.reasons.append(("interval arithmetic", poly, None))
            return sign
        return None

    def reads(self, poly: Poly) -> set[int]:
        """Its variables, and those in the arguments of its atoms."""
        spend(5)
        arguments = (self.atoms[index].argument for index in poly.variables if index in self.atoms)
        return set(poly.variables).union(*(self.reads(factor) for u in arguments for factor in u.factors))

    def by_trying(self, poly: Poly, strict: bool, signs: Signs, zeros: Variables | None = None) -> int:
        if poly not in self.assumed:
            shown = self.hints.possible_signs(self, poly, strict, zeros)
            self.reasons += [("ordering its variables", poly, None)] if shown != ANY else []
            signs = tuple(sign for sign in signs if sign in shown)
        signs = self.assumed.get(poly, signs)
        if len(signs) == 1 or (not strict and signs != ANY):
            return max(signs, key=abs)
        self.assumed[poly] = self.any_of([(sign,) for sign in signs] if strict else [(1, 0), (-1,)])
        return self.assumed[poly][0]

    def any_of(self, options: Sequence[T]) -> T:
        """Each of the others is taken in another case."""
        if len(self._taken) == len(self._script):
            self.others += [(*self._taken, k) for k in reversed(range(1, len(options)))]
            self._script += (0,)
        self._taken = self._script[: len(self._taken) + 1]
        return options[self._taken[-1]]

    def _is_nonzero(self, poly: Poly, side: int) -> bool:
        """Its terms have one sign, so it is 0 only where they all are."""
        monomials = supports(poly)
        if self.region.zeros([u for u in monomials if u.isdisjoint(self.atoms)]) is None:
            return True
        for index in filter(self.atoms.__contains__, poly.variables):
            is_positive = self._is_positive(index)
            monomials = [u - {index} for u in monomials if is_positive or index not in u]
        if not monomials or (zeros := self.region.zeros(monomials)) is None:
            return bool(monomials)
        return self.by_trying(poly, True, (side, 0), zeros) != 0

    def _is_positive(self, index: int) -> bool:
        atom, itself = self.atoms[index], variable(index)
        if atom.degree:
            return self.sign(atom.argument) != 0
        if isinstance(atom.kind, str) or self.evident_sign(itself):
            return True
        found = self._by_slope(itself, index, True)
        return (self.sign(found[1]) if found else self.by_trying(itself, True, (1, 0))) != 0

    def _by_powers(self, poly: Poly, index: int, strict: bool) -> tuple[str, Ratio] | None:
        """p + q*root has the sign of its larger term, and raising both to the root's degree compares them."""
        atom, parts = self.atoms[index], poly.by_powers(index)
        if len(parts) != 2:
            return None
        plain, rooted = (Ratio.of(part) * atom.value**k for k, part in parts.items())
        first, second = self.sign(plain, strict), self.sign(rooted, strict)
        if first * second >= 0:
            return "the signs of its two parts", Ratio(first or second)
        powers = (self.reduced(u**atom.degree) for u in (plain * first, rooted * second))
        return "raising its two parts to a power", reduce(Ratio.__sub__, powers) * first

    def _by_slope(self, poly: Poly, index: int, strict: bool) -> tuple[str, Ratio] | None:
        """f(u) - f(v) has the sign of u - v where f rises strictly, and the opposite where it falls."""
        atom, weight = self.atoms[index], poly.by_powers(index).get(1)
        if not (atom.slope and weight) or weight.variables:
            return None
        known = list(atom.marks)
        for other in self.atoms.values():
            if other is not atom and (other.kind, other.slope) == (atom.kind, atom.slope):
                known.append((other.argument, other.value))
            elif (other.kind, atom.kind) == (LOG, EXP):
                known += [(other.value * k, other.argument**k) for k in (1, -1, 2, -2)]
        size = Fraction(weight.terms[0]) / (atom.value - atom.value.replaced(index, Ratio(0))).scale
        for place, value in known:
            if not self.reduced((atom.value - value) * size - Ratio.of(poly)).scale:
                gap = atom.argument - place if isinstance(place, Ratio) else Ratio(-1 if place > 0 else 1)
                return f"{atom.kind} being strictly monotone", gap * size * atom.slope
        return None

    def _by_logs(self, poly: Poly, index: int, strict: bool) -> tuple[str, Ratio] | None:
        """A sum of multiples of logarithms is the logarithm of a product."""
        logs = [(variable(i), u) for i in poly.variables if (u := self.atoms.get(i)) and u.kind is LOG]
        if poly.terms.keys() != {monomial for u, _ in logs for monomial in u.terms}:
            return None
        weights = [int(poly.terms[min(u.terms)] * atom.value.scale) for u, atom in logs]
        if max(map(abs, weights)) > (12 if any(atom.argument.factors for _, atom in logs) else 1000):
            return None
        factors = (atom.argument**k for (_, atom), k in zip(logs, weights, strict=True))
        return "joining the logarithms", reduce(Ratio.__mul__, factors) - 1

    def _by_exponents(self, poly: Poly, index: int, strict: bool) -> tuple[str, Ratio] | None:
        """A difference of two products of exponentials has the sign of that of their exponents."""
        if sorted(k > 0 for k in poly.terms.values()) != [False, True]:
            return None
        if not all(i in self.atoms and self.atoms[i].kind is EXP for i in poly.variables):
            return None
        first, second = (
            sum((self.atoms[i].argument * j for i, j in powers(u).items()), self.log(abs(k)))
            for u, k in sorted(poly.terms.items(), key=lambda term: -term[1])
        )
        return "comparing the exponents", first - second

    def log(self, whole: int) -> Ratio:
        raise NotImplementedError

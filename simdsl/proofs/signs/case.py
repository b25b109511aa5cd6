"""The sign of a polynomial in a region, under some assumed signs.

Each rule gives a sign exactly, from the signs of simpler polynomials. Where none applies, an exception asks
the caller to cut the region (`Split`) or to try each sign (`Fork`).
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from math import lcm, prod
from typing import NamedTuple

from simdsl.ir.facts import ANY, NONNEGATIVE, Signs
from simdsl.ir.functions import EXP, LOG
from simdsl.ir.polynomials import (
    Poly,
    Term,
    TooHard,
    coefficients,
    common_sign,
    members,
    power,
    supports,
    times,
    to_fraction,
    variables,
)
from simdsl.proofs.common import exact
from simdsl.proofs.common.replay import evaluate
from simdsl.proofs.signs.atoms import Atoms, Landmark
from simdsl.proofs.signs.region import Region

_LARGEST_FACTORED = 20_000
_MOST_STEPS = 12
"""The most splits for one linear condition, and the highest weight of a logarithm in a sum."""


class Assumption(NamedTuple):
    poly: Poly
    signs: Signs


class Split(Exception):
    def __init__(self, regions: list[Region]) -> None:
        self.regions = regions


class Fork(Exception):
    def __init__(self, poly: Poly, choices: list[Signs]) -> None:
        self.poly, self.choices = poly, choices


class Case:
    def __init__(self, atoms: Atoms, assumed: Mapping[Term, Assumption], *, may_split: bool) -> None:
        self.atoms, self.region, self.assumed, self.may_split = atoms, atoms.region, assumed, may_split
        self.live = 0
        """The atoms whose arguments are known to be in their domains here."""
        self.rules: list[tuple[str, Poly, Term]] = []
        """Why a polynomial's sign follows from that of a simpler term."""
        self._signs: dict[tuple[Term, bool], int] = {}

    def sign(self, term: Term) -> int:
        sign = self._sign(term.top, strict=True)
        return sign and sign * self._sign(term.bottom, strict=False)

    def side(self, term: Term) -> int:
        """The weak sign: 1 if >= 0, -1 if <= 0, and 0 only if both. It splits fewer cases than `sign`."""
        side = self._sign(term.top, strict=False)
        return side and side * self._sign(term.bottom, strict=False)

    def is_nonnegative(self, term: Term) -> bool:
        return self.side(term) >= 0 or self.sign(term) == 0

    def _sign(self, poly: Poly, strict: bool) -> int:
        poly = self.atoms.reduced(poly)
        if not poly:
            return 0
        if side := common_sign(poly):
            return side if not strict or poly.is_constant() or self._is_nonzero(poly) else 0
        if len(poly) > _LARGEST_FACTORED:
            raise TooHard
        scale, factors = self.atoms.factored(poly)
        result = 1 if scale > 0 else -1
        for factor, exponent in sorted(factors, key=lambda pair: (not common_sign(pair[0]), len(pair[0]))):
            if result and (strict or exponent % 2):
                result *= self._factor_sign(factor, strict) ** int(exponent)
        return result

    def _is_nonzero(self, poly: Poly) -> bool:
        """Its coefficients all have one sign, so it is 0 only where every monomial is."""
        monomials = supports(poly)
        if self.region.zero_set([mask for mask in monomials if not mask & self.atoms.mask]) is None:
            return True
        for index in self.atoms.occurring_in(poly):
            kept = self._atom_is_positive(index)
            monomials = {mask & ~(1 << index) for mask in monomials if kept or not mask >> index & 1}
        if not monomials:
            return False
        if (zeros := self.region.zero_set(monomials)) is None:
            return True
        raise Split(self.region.by_zeros(zeros))

    def _atom_is_positive(self, index: int) -> bool:
        atom = self.atoms.by_index[index]
        if atom.degree:
            return self.sign(atom.argument) != 0
        for place, value in atom.landmarks:
            if value.constant == atom.shift:
                return isinstance(place, float) or self.sign(atom.argument - place) != 0
        return atom.function == "pi" or self._assumed(self.region.ring.gen(index), True, NONNEGATIVE) != 0

    def _factor_sign(self, poly: Poly, strict: bool) -> int:
        if common_sign(poly):
            return self._sign(poly, strict)
        key = Term(poly), strict
        if key not in self._signs:
            self._signs[key] = self._mixed_sign(poly, strict)
        return self._signs[key]

    def _mixed_sign(self, poly: Poly, strict: bool) -> int:
        atoms, inside = self.atoms.occurring_in(poly), self.atoms.dependencies(poly)
        if not inside & ~self.atoms.mask:
            return exact.sign(evaluate(self.atoms.tree(poly), {}))
        if atoms:
            is_root = self.atoms.by_index[atoms[0]].degree
            rules = (self._by_powers,) if is_root else (self._by_slope, self._by_logs, self._by_exponents)
            for rule in rules:
                if (sign := rule(poly, atoms, strict)) is not None:
                    return sign
        if (large := self.region.unknowns.large) and inside & (mask := self.region.mask([large])):
            if any(self.atoms.dependencies(self.region.ring.gen(index)) & mask for index in atoms):
                raise TooHard
            parts = reversed(coefficients(poly, *members(mask)).values())
            return next(filter(None, (self._sign(part, strict=True) for part in parts)), 0)
        if self.may_split and not atoms and (regions := self._cut(poly, strict)):
            raise Split(regions)
        return self._assumed(poly, strict, ANY)

    def _assumed(self, poly: Poly, strict: bool, possible: Signs) -> int:
        signs = self.assumed.get(Term(poly), Assumption(poly, possible)).signs
        if len(signs) == 1 or (not strict and signs == NONNEGATIVE):
            return max(signs)
        each = [frozenset({sign}) for sign in sorted(signs, reverse=True)]
        raise Fork(poly, each if strict else [NONNEGATIVE, frozenset({-1})])

    def _by_powers(self, poly: Poly, atoms: list[int], strict: bool) -> int | None:
        """p + q*root has the sign of the larger term, and raising both to the root's degree compares them."""
        atom, parts = self.atoms.by_index[atoms[0]], coefficients(poly, atoms[0])
        if len(parts) != 2:
            return None
        plain, (exponent, other) = parts[0], max(parts.items(), key=lambda part: part[0])
        first, second = self._sign(plain, strict), self._sign(other, strict)
        if strict and second and second != first and not self._atom_is_positive(atoms[0]):
            second = 0
        if first * second >= 0:
            return first or second
        rooted = times(power(other * second, atom.degree), power(atom.argument.top, exponent))
        excess = self.atoms.reduced(power(plain * first, atom.degree) - rooted) * first
        return self._follows("raising both parts to a power", poly, Term(excess), strict)

    def _by_slope(self, poly: Poly, atoms: list[int], strict: bool) -> int | None:
        """f(u) - f(v) has the sign of u - v, or the opposite, if f is strictly monotone."""
        atom, parts = self.atoms.by_index[atoms[0]], coefficients(poly, atoms[0])
        if not atom.slope or list(parts) != [0, 1] or not parts[1].is_constant():
            return None
        level = Term(-parts[0], parts[1]) * atom.scale + atom.shift
        direction = common_sign(parts[1]) * atom.scale // abs(atom.scale) * atom.slope
        for place, value in self._known_values(atoms[0]):
            if not (value - level).top:
                if isinstance(place, float):
                    return direction if place < 0 else -direction
                reason = f"{atom.function} being strictly monotone"
                return self._follows(reason, poly, (atom.argument - place) * direction, strict)
        return None

    def _known_values(self, index: int) -> list[Landmark]:
        atom = self.atoms.by_index[index]
        known = list(atom.landmarks)
        for other_index in members(self.live & ~(1 << index)):
            other, value = self.atoms.by_index[other_index], self.atoms.value(other_index)
            if (other.function, other.slope) == (atom.function, atom.slope):
                known.append((other.argument, value))
            elif (other.function, atom.function) == (LOG, EXP):
                known += [(value * k, other.argument**k) for k in (1, -1, 2, -2)]
        return known

    def _by_logs(self, poly: Poly, atoms: list[int], strict: bool) -> int | None:
        """A sum of multiples of logarithms is the logarithm of a product."""
        logs = [self.atoms.by_index[index] for index in atoms]
        is_sum = poly.total_degree() == 1 and len(poly) == len(atoms) and variables(poly) <= self.atoms.mask
        if not is_sum or any(atom.function is not LOG for atom in logs):
            return None
        weights = [to_fraction(k) * atom.scale for k, atom in zip(poly.coeffs(), logs, strict=True)]
        whole = [int(weight * lcm(*(w.denominator for w in weights))) for weight in weights]
        if max(map(abs, whole)) > _MOST_STEPS:
            return None
        product = reduce(Term.__mul__, (atom.argument**k for atom, k in zip(logs, whole, strict=True)))
        return self._follows("joining the logarithms", poly, product - 1, strict)

    def _by_exponents(self, poly: Poly, atoms: list[int], strict: bool) -> int | None:
        """A difference of two products of exponentials has the sign of that of their exponents."""
        if len(poly) != 2 or sum(poly.coeffs()) or variables(poly) > self.atoms.mask:
            return None
        if any(self.atoms.by_index[index].function is not EXP for index in atoms):
            return None
        first, second = poly.monoms()
        parts = (self.atoms.by_index[i].argument * int(first[i] - second[i]) for i in atoms)
        return self._follows("comparing the exponents", poly, reduce(Term.__add__, parts), strict)

    def _follows(self, reason: str, poly: Poly, simpler: Term, strict: bool) -> int:
        self.rules.append((reason, poly, simpler))
        return self.sign(simpler) if strict else self.side(simpler)

    def _cut(self, poly: Poly, strict: bool) -> list[Region] | None:
        """One step of difference substitution, towards coefficients of one sign in a linear condition."""
        region, used = self.region, variables(poly)
        if not used & ~region.parameters:
            return self._cut_parameter(poly)
        if used & region.parameters or poly.total_degree() != 1 or used.bit_count() > (2 if strict else 4):
            return None
        weights = {
            index: to_fraction(poly.derivative(index).leading_coefficient()) for index in members(used)
        }
        constant = to_fraction(poly(*[0] * region.ring.nvars()))
        sizes = [abs(weight) for weight in weights.values()]
        if max(*sizes, abs(constant)) > _MOST_STEPS * min(sizes):
            return None
        highest, lowest = (pick(weights, key=weights.__getitem__) for pick in (max, min))
        if weights[highest] > 0 > weights[lowest]:
            return region.by_order(highest, lowest)
        steps = prod(abs(constant) / size + 1 for size in sizes)
        is_short = not used & ~region.whole and steps <= Fraction(_MOST_STEPS + 1)
        return region.by_unit(highest) if is_short else None

    def _cut_parameter(self, poly: Poly) -> list[Region] | None:
        linear = [(i, coefficients(poly, i)) for i in members(variables(poly)) if poly.degrees()[i] == 1]
        for index, parts in reversed(linear):
            if common_sign(parts[0]) * common_sign(parts[1]) < 0:
                return self.region.by_threshold(index, Term(-parts[0], parts[1]))
        if poly.total_degree() == 1:
            rests = (parts[0] for _, parts in linear if not common_sign(parts[0]))
            return self._cut_parameter(next(rests))
        return None

"""Where to cut a region, so that the sign of a polynomial shows in its coefficients.

Successive difference substitution writes u = v + u' where u >= v, and v = u + v' elsewhere; or, for a whole
u, u = 0 and u = 1 + u'. The search for such cuts runs on FLINT, and the checker only repeats those it chose.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import Any

from flint import fmpz_mpoly_ctx

from simdsl.checker.polynomials import Poly, Ratio, powers
from simdsl.checker.regions import Region, Variables, supports
from simdsl.ir.polynomials import TooHard

Cut = list[Any]
Cuts = dict[str, Any]
"""A cut and the further cuts of each part, as a certificate holds them."""

_EFFORT = 400_000
"""Terms looked at, for one polynomial."""
_MOST_PARTS = 400
_MOST_STEPS = 12
"""The most cuts for one linear condition."""
_LARGEST_FACTORED, _LARGEST_DIVIDED = 20_000, 200


def record_of(poly: Poly) -> dict[str, int]:
    return {" ".join(f"{i}^{k}" for i, k in powers(u).items()): size for u, size in poly.terms.items()}


def _to_flint(poly: Poly) -> Any:
    """In a ring of its own variables alone."""
    exponents = ((powers(monomial), size) for monomial, size in poly.terms.items())
    terms = {tuple(u.get(index, 0) for index in poly.variables): size for u, size in exponents}
    return fmpz_mpoly_ctx.get(("v", len(poly.variables)), "lex").from_dict(terms)


def _from_flint(poly: Any, variables: list[int]) -> Poly:
    terms = (Poly.monomial(dict(zip(variables, map(int, u), strict=True)), int(k)) for u, k in poly.terms())
    return Poly(dict(pair for term in terms for pair in term.terms.items()))


@lru_cache(maxsize=4096)
def irreducible_factors(poly: Poly) -> list[Poly]:
    """Each as often as it occurs."""
    if len(poly.terms) > _LARGEST_FACTORED:
        raise TooHard
    try:
        found = _to_flint(poly).factor()[1]
    except OverflowError:  # FLINT's binding cannot sort factors with huge coefficients.
        return [poly]
    return [_from_flint(factor, poly.variables) for factor, times in found for _ in range(times)]


@lru_cache(maxsize=4096)
def evident_multiple(poly: Poly, known: Poly) -> Poly | None:
    """m such that m and poly - m*known have coefficients of one and the same sign, by greedy division."""
    if len(poly.terms) > _LARGEST_DIVIDED:
        return None
    negative = [(powers(u), u, k) for u, k in known.terms.items() if k < 0]
    for side in (1, -1):
        rest, times = poly * side, Poly({})
        for _ in range(2 * len(poly.terms)):
            if not (wrong := [monomial for monomial, k in rest.terms.items() if k < 0]):
                return times * side if times.terms else None
            has, size = powers(worst := max(wrong)), rest.terms[max(wrong)]
            divisors = (u for u in negative if all(has.get(i, 0) >= k for i, k in u[0].items()))
            if not (divisor := next(divisors, None)):
                break
            term = Poly({worst - divisor[1]: -(size // -divisor[2])})
            rest, times = rest + term * known * -1, times + term
    return None


def linear_cut(poly: Poly, region: Region, strict: bool) -> Cut | None:
    """One step towards coefficients of one sign, in a linear condition."""
    weights = {i: poly.terms.get(min(Poly.monomial({i: 1}).terms), 0) for i in poly.variables}
    constant, sizes = poly.terms.get(0, 0), [abs(weight) for weight in weights.values()]
    if 0 in sizes or len(poly.terms) > len(sizes) + bool(constant) or len(sizes) > (2 if strict else 4):
        return None
    kinds = {list(region.values)[index].op for index in weights}
    if len(kinds) > 1 or max(*sizes, abs(constant)) > _MOST_STEPS * min(sizes):
        return None
    is_whole = region.whole.issuperset(weights)
    highest, lowest = (pick(weights, key=weights.__getitem__) for pick in (max, min))
    if weights[highest] > 0 > weights[lowest] and (is_whole or not threshold_cut(poly, region)):
        return ["order", highest, lowest]
    is_short = prod(abs(constant) / size + 1 for size in sizes) <= _MOST_STEPS + 1
    return ["unit", highest] if is_whole and is_short else None


def threshold_cut(poly: Poly, region: Region) -> Cut | None:
    """Where a polynomial in real variables is 0, if it is linear in one of them."""
    if region.whole.intersection(poly.variables):
        return None
    linear = [(index, parts) for index in poly.variables if max(parts := poly.by_powers(index)) == 1]
    for index, parts in reversed(linear):
        signs = [region.common_sign(part) for part in parts.values()]
        if prod(signs) < 0 and all(region.zeros(supports(part)) is None for part in parts.values()):
            return [
                "threshold",
                index,
                *(record_of(u * k) for u, k in zip(parts.values(), signs, strict=True)),
            ]
    if len(poly.terms) <= len(linear) + 1 and all(not parts[1].variables for _, parts in linear):
        rests = (parts[0] for _, parts in linear if not region.common_sign(parts[0]))
        return next(filter(None, (threshold_cut(rest, region) for rest in rests)), None)
    return None


def subdivision(poly: Poly, region: Region, *, strict: bool) -> Cuts | None:
    """Cuts after which it is never negative, or if `strict` positive. None if not found."""
    # The unknowns' values play no part here, and following them through the cuts would take time.
    region = replace(region, values=dict.fromkeys(region.values, Ratio(0)))
    whole = region.whole.intersection(poly.variables)
    # A greedy search may lose sight of which counts cannot be 0 together.
    is_grouped = len(whole) <= 4 and len(region.groups) > 1
    for ahead in (frozenset(), whole) if is_grouped else (frozenset[int](),):
        with suppress(TooHard):
            return _Search(poly.variables, strict).cuts(_to_flint(poly), region, ahead)
    return None


class _Search:
    def __init__(self, variables: list[int], strict: bool) -> None:
        self.variables, self.strict, self.effort, self.parts = variables, strict, _EFFORT, 0

    def cuts(self, poly: Any, region: Region, ahead: Variables, depth: int = 0) -> Cuts:
        """The variables in `ahead` are cut at 0 first."""
        if not self.strict and _cost(poly):
            poly = _without_evident_factors(poly)
        if not _cost(poly):
            self.parts += 1
            used = (frozenset(i for i, k in zip(self.variables, u, strict=True) if k) for u in poly.monoms())
            if self.parts > _MOST_PARTS or (self.strict and region.zeros(list(set(used))) is not None):
                raise TooHard
            return {}
        if (
            depth > 25
            or _is_negative_somewhere(poly)
            or not (options := list(self._options(poly, region, ahead)))
        ):
            raise TooHard
        cut, polys = min(options, key=lambda option: sum(map(_cost, option[1])))
        parts = zip(polys, region.cut(*cut), strict=False)
        return {"cut": cut, "parts": [self.cuts(*part, ahead - {cut[1]}, depth + 1) for part in parts]}

    def _options(self, poly: Any, region: Region, ahead: Variables) -> Iterator[tuple[Cut, list[Any]]]:
        gens, kinds = poly.context().gens(), [unknown.op for unknown in region.values]
        used = {place: self.variables[place] for place, degree in enumerate(poly.degrees()) if degree > 0}

        def shifted(place: int, by: Any) -> Any:
            result = poly.compose(*gens[:place], gens[place] + by, *gens[place + 1 :])
            self.effort -= len(result) + 20
            if self.effort < 0:
                raise TooHard
            return result

        is_mixed = len({sum(monomial) for monomial in poly.monoms()}) > 1
        units = [u for u, index in used.items() if index in region.whole and is_mixed]
        first = [u for u in units if used[u] in ahead][:1]
        for u in first or units:
            yield ["unit", used[u]], [shifted(u, 1), poly.subs({u: 0})]
        for u, v in () if first else combinations(used, 2):
            if kinds[used[u]] is kinds[used[v]]:
                yield ["order", used[u], used[v]], [shifted(u, gens[v]), shifted(v, gens[u])]


def _without_evident_factors(poly: Any) -> Any:
    scale, factors = poly.factor()
    mixed = (factor for factor, exponent in factors if exponent % 2 and _cost(factor))
    return prod(mixed, start=poly.context().constant(scale))


def _cost(poly: Any) -> float:
    """The greedy cost of a part: the negative share of its coefficients, plus a penalty if there is any."""
    values = poly.coeffs()
    negative = [value for value in values if value < 0]
    return 0.02 + int(-sum(negative)) / int(sum(map(abs, values))) if negative else 0.0


def _is_negative_somewhere(poly: Any) -> bool:
    """A quick look at a few points, to give up early."""
    size = poly.context().nvars()
    points = ([1 + 1000 * (i == j) for j in range(size)] for i in range(-1, size))
    return any(poly(*point) < 0 for point in points)

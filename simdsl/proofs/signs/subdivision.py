"""Successive difference substitution: cut a polynomial's region until no coefficient is negative.

A cut writes u = v + u' where u >= v, and v = u + v' elsewhere; or, for a whole u, u = 0 and u = 1 + u'.
The parts cover the region, and all their variables are again at least 0.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from simdsl.ir.polynomials import Poly, TooHard, common_sign, members, supports, to_fraction, variables
from simdsl.proofs.signs.region import Region

_EFFORT = 400_000
"""Terms looked at, for one polynomial."""
_MOST_PARTS = 400


def parts_needed(poly: Poly, region: Region, *, strict: bool) -> int | None:
    """How many parts show that it is never negative, or if `strict` positive. None if not found."""
    search = _Search(strict)
    try:
        # The unknowns' values play no part here, and following them through the cuts would take time.
        search.certify(poly, replace(region, values=dict.fromkeys(region.values, region.variable(0) * 0)))
    except TooHard:
        return None
    return search.parts


class _Search:
    def __init__(self, strict: bool) -> None:
        self.strict, self.effort, self.parts = strict, _EFFORT, 0

    def certify(self, poly: Poly, region: Region, depth: int = 0) -> None:
        if not self.strict and poly:
            poly = _without_evident_factors(poly)
        if common_sign(poly) > 0 or not poly:
            self.parts += 1
            if self.parts > _MOST_PARTS or (self.strict and region.zero_set(supports(poly)) is not None):
                raise TooHard
            return
        if depth > 25 or _is_negative_somewhere(poly, region):
            raise TooHard
        cuts = list(self._cuts(poly, region))
        if not cuts:
            raise TooHard
        for part, part_region in min(cuts, key=lambda cut: sum(_cost(part) for part, _ in cut)):
            self.certify(part, part_region, depth + 1)

    def _cuts(self, poly: Poly, region: Region) -> Iterator[list[tuple[Poly, Region]]]:
        used, gens = members(variables(poly)), region.ring.gens()

        def shifted(index: int, by: Poly | int) -> Poly:
            result = poly.compose(*gens[:index], gens[index] + by, *gens[index + 1 :])
            self.effort -= len(result) + 20
            if self.effort < 0:
                raise TooHard
            return result

        if len({sum(monomial) for monomial in poly.monoms()}) > 1:
            for u in members(variables(poly) & region.whole):
                yield list(zip((shifted(u, 1), poly.subs({u: 0})), region.by_unit(u), strict=False))
        for u, v in combinations(used, 2):
            if (region.parameters >> u ^ region.parameters >> v) & 1 == 0:
                yield list(
                    zip((shifted(u, gens[v]), shifted(v, gens[u])), region.by_order(u, v), strict=True)
                )


def _without_evident_factors(poly: Poly) -> Poly:
    if common_sign(poly):
        return poly
    scale, factors = poly.factor()
    rest = poly.context().constant(scale)
    for factor, exponent in factors:
        if exponent % 2 and not common_sign(factor):
            rest *= factor
    return rest


def _cost(poly: Poly) -> float:
    """The greedy cost of a part: the negative share of its coefficients, plus a penalty if there is any."""
    values = poly.coeffs()
    negative = [value for value in values if value < 0]
    return 0.02 + float(to_fraction(-sum(negative) / sum(map(abs, values)))) if negative else 0.0


def _is_negative_somewhere(poly: Poly, region: Region) -> bool:
    """A quick look at a few points, to give up early."""
    size = region.ring.nvars()
    points = [[1] * size, *([1 + 1000 * (i == j) for j in range(size)] for i in members(variables(poly)))]
    return any(poly(*point) < 0 for point in points)

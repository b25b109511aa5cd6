"""The search for a proof by the rule `signs`. It runs that rule, and adds a hint wherever it sticks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from math import inf
from typing import Any

from simdsl.checker import signs
from simdsl.checker.budget import budget
from simdsl.checker.cases import ANY, Case, Hints, Signs
from simdsl.checker.goals import Goal, Step
from simdsl.checker.numbers import HIGHEST_ROOT
from simdsl.checker.polynomials import Poly, Ratio
from simdsl.checker.regions import Region, Variables, supports
from simdsl.checker.signs import Leaf
from simdsl.checker.values import written
from simdsl.errors import CertificateError
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.tree import Node, parameters_of, walk
from simdsl.proofs.signs.cutting import (
    Cut,
    Cuts,
    evident_multiple,
    irreducible_factors,
    linear_cut,
    record_of,
    subdivision,
    threshold_cut,
)

WORK = 12_000_000
"""In the checker's units."""
_MOST_IN_REGION, _FEW_TERMS = 600, 20


class _Split(Exception):
    """The region has to be cut."""


class Search(Hints):
    """Hints that are found when they are asked for."""

    def __init__(self, goal: Goal, *, may_cut: bool = True) -> None:
        super().__init__()
        self.goal, self._may_cut = goal, may_cut
        self._bases = {u for tree in goal.trees for u in _in_bases(tree)}
        """A cut through the base of such a power gives it new factors, whose logarithms ask for new cuts."""
        self._factorings: dict[Poly, list[Poly]] = {}
        self._notes: dict[Region, dict[Poly, list[object]]] = {}
        self._tried: set[tuple[Region, Poly, bool]] = set()

    def regions(self, region: Region | None = None, cuts: Cuts | None = None) -> Iterator[list[Leaf]]:
        """The cases of each part in turn. It writes the cuts into `cuts`."""
        region, cuts = region or signs.region_of(self.goal), {} if cuts is None else cuts
        leaves: list[Leaf] = []
        try:
            for leaf in signs.cases_in(self.goal, region, self):
                leaves.append(leaf)
                if len(leaves) > _MOST_IN_REGION:
                    raise TooHard
        except _Split as split:
            parts = region.cut(*split.args)
            cuts |= {"cut": list(split.args), "parts": [{} for _ in parts]}
            for part in zip(parts, cuts["parts"], strict=True):
                yield from self.regions(*part)
            return
        if notes := self._notes.get(region):
            cuts["signs"] = list(notes.values())
        yield leaves

    @property
    def records(self) -> dict[str, Any]:
        """The hints that it found, as arguments of the rule."""
        products = [list(map(record_of, factors)) for factors in self._factorings.values()]
        multiples = [list(map(record_of, (*key, times))) for key, times in self.multiples.items()]
        return {name: found for name, found in (("products", products), ("multiples", multiples)) if found}

    def multiple(self, poly: Poly, known: Poly) -> Poly | None:
        if times := evident_multiple(poly, known):
            self.multiples[poly, known] = times
        return times

    def factors(self, poly: Poly) -> Ratio:
        if poly not in self.products and len(found := irreducible_factors(poly)) > 1:
            self._factorings[poly] = found
            self.add(reduce(Ratio.__mul__, map(Ratio.of, found)))
        return super().factors(poly)

    def possible_signs(self, case: Case, poly: Poly, strict: bool, zeros: Variables | None) -> Signs:
        region = case.region
        if self._may_cut and (cut := _cut_for(case, poly, strict, zeros)):
            raise _Split(*cut)
        if zeros is None and not (region.signed | case.atoms.keys()) & {*poly.variables}:
            for is_strict in dict.fromkeys((strict, False)):
                is_shown = len(self.signs.get((region, poly), ANY)) <= (1 if is_strict else 2)
                if not is_shown and (region, poly, is_strict) not in self._tried:
                    self._tried.add((region, poly, is_strict))
                    self._subdivide(region, poly, is_strict)
            is_base = not self._bases.isdisjoint(list(region.values)[index] for index in poly.variables)
            is_open = self._may_cut and not is_base and (region, poly) not in self.signs
            if is_open and (cut := threshold_cut(poly, region)):
                raise _Split(*cut)
        return super().possible_signs(case, poly, strict, zeros)

    def _subdivide(self, region: Region, poly: Poly, strict: bool) -> None:
        for side in (1, -1):
            if (cuts := subdivision(poly * side, region, strict=strict)) is not None:
                possible = (side,) if strict else (side, 0)
                may_cut, self._may_cut = self._may_cut, False
                try:
                    signs.note_signs(self, region, poly, possible, cuts)
                finally:
                    self._may_cut = may_cut
                self._notes.setdefault(region, {})[poly] = [record_of(poly), list(possible), cuts]
                return


def _in_bases(tree: Node) -> Iterator[Node]:
    """The parts of the bases of powers that are no roots, in written formulas too."""
    for node in walk(tree):
        if node.op is Op.POW and _is_no_root(node.args[1]):
            yield from walk(node.args[0])
        elif node.op is Op.VALUE:
            formula, runs = written(node)
            yield from (parts := list(_in_bases(formula)))
            if any(u.reads for u in parts):
                yield from (u for run in runs for part in run for u in walk(part))


def _is_no_root(exponent: Node) -> bool:
    numbers = (u.value for u in walk(exponent) if u.op is Op.NUMBER)
    return bool(parameters_of(exponent)) or any(u.denominator > HIGHEST_ROOT for u in numbers)


def _cut_for(case: Case, poly: Poly, strict: bool, zeros: Variables | None) -> Cut | None:
    region = case.region
    if zeros is not None:
        monomials = [u for u in supports(poly) if u & zeros]
        for index in sorted(zeros):
            zeros = zeros - {index} if all(u & zeros - {index} for u in monomials) else zeros
        return ["zeros", *sorted(zeros)] if zeros else None
    if signed := region.signed & case.reads(poly):
        return ["sign", min(signed)]
    if case.atoms.keys().isdisjoint(poly.variables):
        return linear_cut(poly, region, strict)
    for atom in (case.atoms[index] for index in sorted(case.reads(poly) & case.atoms.keys())):
        [factor, *others] = atom.argument.factors or [poly]
        if atom.degree and not others and len(factor.terms) == 1 and factor.variables[0] not in case.atoms:
            return ["power", factor.variables[0], atom.degree]
    return None


def by_signs(
    goal: Goal, close: Callable[[Leaf], Step | None] | None, work: int = WORK, *, may_cut: bool = True
) -> Step | None:
    """`close` proves that a case in which the goal would fail is empty."""
    search, cuts, below = Search(goal, may_cut=may_cut), Cuts(), dict[Leaf, Step | None]()

    def close_up_to(size: float) -> None:
        for leaf in [leaf for leaf, proof in below.items() if not proof and terms_in(leaf) <= size]:
            if not (proof := close and close(leaf)):
                raise TooHard
            below[leaf] = proof

    with suppress(TooHard, CertificateError), budget(work) as left:
        for leaves in search.regions(cuts=cuts):
            below |= dict.fromkeys(leaf for leaf in leaves if not leaf.holds)
            # Large cases wait for a while, as a later one may show at a glance that the goal fails.
            close_up_to(_FEW_TERMS if close and 2 * left[0] > work else inf)
        close_up_to(inf)
        return Step(goal, "signs", {"cuts": cuts} | search.records, tuple(filter(None, below.values())))
    return None


def terms_in(leaf: Leaf) -> int:
    return sum(len(poly.terms) for poly in leaf.terms.numbers.assumed)

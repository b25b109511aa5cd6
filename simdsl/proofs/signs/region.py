"""A set of counts and parameters, written in variables that are never negative.

Every way to cut a region gives parts that together cover it, so what holds in all the parts holds in it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from simdsl.ir.polynomials import Term, mask_of, members, polynomial_ring, term_tree
from simdsl.ir.symbols import NAN
from simdsl.ir.tree import Node, parameter
from simdsl.proofs.common.setting import Setting, free_parameters


@dataclass(frozen=True)
class Unknowns:
    """What a claim is about."""

    counts: tuple[Node, ...] = ()
    """Whole numbers from 0 up."""
    amounts: tuple[Node, ...] = ()
    """Real numbers from 0 up."""
    positive: tuple[Node, ...] = ()
    """Parameters above 0."""
    signed: tuple[Node, ...] = ()
    """Parameters of any sign."""
    nonempty: tuple[tuple[Node, ...], ...] = ()
    """Sets of counts or amounts that are not all 0."""
    large: Node | None = None
    """A count that tends to infinity with the others fixed, so that its leading coefficient gives a sign."""

    @property
    def all(self) -> tuple[Node, ...]:
        return (*self.counts, *self.amounts, *self.positive, *self.signed)


def parameter_unknowns(setting: Setting, trees: Iterable[Node]) -> Unknowns:
    names = free_parameters([*trees, *setting.conditions, *setting.pair_conditions])
    return Unknowns(
        positive=tuple(parameter(name) for name in names if name in setting.positive),
        signed=tuple(parameter(name) for name in names if name not in setting.positive),
    )


@dataclass(frozen=True, eq=False)
class Region:
    unknowns: Unknowns
    ring: Any
    """Its first variables are kept for atoms, the latest first. Then comes one for each unknown."""
    values: Mapping[Node, Term]
    """Each unknown, in the region's variables."""
    whole: int
    """The variables that take whole values."""
    groups: frozenset[int]
    """In each of these sets, some variable is positive."""

    @property
    def first_variable(self) -> int:
        return int(self.ring.nvars()) - len(self.values)

    def variable(self, index: int) -> Term:
        return Term(self.ring.gen(index))

    def mask(self, unknowns: Iterable[Node]) -> int:
        return mask_of(self.first_variable + self.unknowns.all.index(unknown) for unknown in unknowns)

    @cached_property
    def parameters(self) -> int:
        return self.mask((*self.unknowns.positive, *self.unknowns.signed))

    @cached_property
    def names(self) -> list[Node]:
        """A variable is named after its unknown, with primes unless it equals that."""
        names: list[Node] = []
        for index, (unknown, value) in enumerate(self.values.items(), self.first_variable):
            is_itself = value.top == self.ring.gen(index) and value.bottom.is_one()
            name = unknown
            while not is_itself and (name in self.values or name in names):
                name = Node(name.op, value=f"{name.value}'")
            names.append(name)
        return names

    def __str__(self) -> str:
        leaves = [NAN] * self.first_variable + self.names
        zeros = [str(unknown) for unknown, value in self.values.items() if not value.top]
        parts = [" = ".join([*zeros, "0"])] if zeros else []
        for name, (unknown, value) in zip(self.names, self.values.items(), strict=True):
            if name is not unknown and value.top:
                parts.append(f"{unknown} = {term_tree(value, leaves)}")
        given = {self.mask(group) for group in self.unknowns.nonempty}
        for group in sorted(self.groups - given):
            if not group & self.parameters:
                parts.append(" + ".join(str(leaves[index]) for index in members(group)) + " > 0")
        return ", ".join(parts)

    def zero_set(self, supports: Collection[int]) -> int | None:
        """A minimal hitting set of the monomials' supports, whose variables can all be 0 here."""
        least: list[int] = []
        for support in sorted(supports, key=int.bit_count):
            if not any(smaller & support == smaller for smaller in least):
                least.append(support)

        def extend(zeros: int, kept: int) -> int | None:
            if any(group & zeros == group for group in self.groups):
                return None
            support = next((support for support in least if not support & zeros), None)
            if support is None:
                return zeros
            for index in members(support & ~kept):
                if (found := extend(zeros | 1 << index, kept)) is not None:
                    return found
                kept |= 1 << index
            return None

        found = extend(0, 0)
        for index in members(found or 0):
            if found and all(support & found & ~(1 << index) for support in least):
                found &= ~(1 << index)
        return found

    def by_zeros(self, zeros: int) -> list[Region]:
        """Some of these variables are positive, or all are 0."""
        return [self._grouped([*self.groups, zeros]), *self._zeroed(zeros)]

    def by_unit(self, index: int) -> list[Region]:
        """A whole variable u is 1 + u', or is 0."""
        raised = self._replaced(index, self.variable(index) + 1)
        return [raised._grouped(g for g in self.groups if not g >> index & 1), *self._zeroed(1 << index)]

    def by_order(self, first: int, second: int) -> list[Region]:
        """The first variable is at least the second, or is below it."""
        below = self._above(second, first)
        return [self._above(first, second), below._grouped([*below.groups, 1 << second])]

    def by_threshold(self, index: int, threshold: Term) -> list[Region]:
        """A positive parameter is above, at or below a positive value that does not depend on it."""
        t = self.variable(index)
        return [self._replaced(index, to) for to in (threshold + t, threshold, threshold * t / (t + 1))]

    def as_power(self, index: int, degree: int) -> list[Region]:
        """u = u'^degree, which removes a root of u. The new variable need not be whole."""
        region = self._replaced(index, self.variable(index) ** degree)
        return [replace(region, whole=self.whole & ~(1 << index))]

    def _above(self, larger: int, smaller: int) -> Region:
        region = self._replaced(larger, self.variable(larger) + self.variable(smaller))
        whole = self.whole if self.whole >> smaller & 1 else self.whole & ~(1 << larger)
        groups = (group | 1 << smaller if group >> larger & 1 else group for group in self.groups)
        return replace(region, whole=whole)._grouped(groups)

    def _zeroed(self, zeros: int) -> list[Region]:
        region = self._grouped(group & ~zeros for group in self.groups)
        for index in members(zeros):
            region = region._replaced(index, self.variable(index) * 0)
        return [] if 0 in region.groups else [region]

    def _replaced(self, index: int, to: Term) -> Region:
        return replace(self, values={node: value.replaced(index, to) for node, value in self.values.items()})

    def _grouped(self, groups: Iterable[int]) -> Region:
        every = set(groups)
        least = (group for group in every if not any(g != group and g & group == g for g in every))
        return replace(self, groups=frozenset(least))


def starting_regions(unknowns: Unknowns, atoms: int) -> Sequence[Region]:
    """One for each choice of signs for the signed parameters."""
    ring = polynomial_ring(atoms + len(unknowns.all))
    values = {unknown: Term(ring.gen(index)) for index, unknown in enumerate(unknowns.all, atoms)}
    region = Region(unknowns, ring, values, 0, frozenset())
    groups = [*map(region.mask, unknowns.nonempty), *(1 << index for index in members(region.parameters))]
    regions = [replace(region, whole=region.mask(unknowns.counts))._grouped(groups)]
    for index in members(region.mask(unknowns.signed)):
        regions = [part._replaced(index, part.variable(index) * k) for part in regions for k in (1, 0, -1)]
    return regions

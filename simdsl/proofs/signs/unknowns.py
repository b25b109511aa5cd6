"""Questions about resolved trees in counts and parameters, for searches that need no certificate."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from simdsl.checker.budget import budget
from simdsl.checker.goals import Domain, Goal
from simdsl.checker.polynomials import Ratio
from simdsl.checker.regions import Region
from simdsl.checker.signs import Leaf, emptiness
from simdsl.errors import CertificateError
from simdsl.ir.facts import whole_exponent
from simdsl.ir.functions import Function
from simdsl.ir.logic import defined, ge, gt, joined, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.symbols import ONE, ZERO, A
from simdsl.ir.tree import Node, parameter, substitute, walk
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.signs.computing import emptied, is_small
from simdsl.proofs.signs.search import WORK, Search, by_signs
from simdsl.proofs.smt.closing import thoroughly

Point = dict[Node, Fraction]

EFFORT = 6000
_MOST_GAPS = 3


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
    """A count that tends to infinity with the others fixed."""

    @property
    def all(self) -> tuple[Node, ...]:
        return (*self.counts, *self.amounts, *self.positive, *self.signed)

    def goal(self, claim: Node) -> Goal:
        """The checker takes a variable for whole, so an amount becomes a parameter."""
        reals = {amount: unknown_number(amount.value) for amount in self.amounts}
        given = [gt(u, 0) for u in self.positive] + [ge(u, 0) for u in reals.values()]
        given += map(defined, (u for u in (*self.counts, *self.signed) if u is not self.large))
        groups = (group for group in self.nonempty if self.large not in group)
        given += (gt(substitute(joined(Op.ADD, list(group), ZERO), reals), 0) for group in groups)
        if self.large is None:
            domain: Domain = "binary" if A in self.counts else "real"
            return Goal("holds", (substitute(claim, reals),), tuple(given), domain)
        small = unknown_number("1/m")
        return Goal("eventually", (substitute(claim, reals | {self.large: ONE / small}), small), tuple(given))


def parameter_unknowns(setting: Setting, trees: Iterable[Node]) -> Unknowns:
    names = free_parameters([*trees, *setting.conditions, *setting.pair_conditions])
    return Unknowns(
        positive=tuple(parameter(name) for name in names if name in setting.positive),
        signed=tuple(parameter(name) for name in names if name not in setting.positive),
    )


def is_rational(tree: Node) -> bool:
    """Whether it is piecewise a rational function."""
    others = (node for node in walk(tree) if whole_exponent(node) is None)
    return not any(node.op in (Op.POW, Op.PI) or isinstance(node.op, Function) for node in others)


def is_proved(claim: Node, unknowns: Unknowns, effort: int = EFFORT) -> bool:
    return by_signs(unknowns.goal(claim), emptied, WORK * effort // EFFORT) is not None


def cases(claim: Node, unknowns: Unknowns, *, may_cut: bool = True, effort: int = EFFORT) -> list[Leaf]:
    """Cases that cover all values of the unknowns. Some may be empty. It may raise `TooHard`."""
    try:
        with budget(WORK * effort // EFFORT):
            return [leaf for part in Search(unknowns.goal(claim), may_cut=may_cut).regions() for leaf in part]
    except CertificateError:
        raise TooHard from None


def doubtful_points(claim: Node, unknowns: Unknowns, effort: int = EFFORT) -> Iterator[Point]:
    """Values at or near which Z3 finds that the claim may fail."""
    gaps = 0
    with suppress(TooHard):
        for leaf in cases(claim, unknowns, effort=effort):
            if not leaf.holds and is_small(leaf) and not (found := thoroughly(emptiness(leaf))).is_impossible:
                gaps, region = gaps + 1, leaf.terms.numbers.region
                if found.point is None:  # Z3 gave up, and the next cases are seldom easier.
                    break
                yield point_in(region, [found.point.get(name, Fraction(0)) for name in region.names])
            if gaps == _MOST_GAPS:
                break


def point_in(region: Region, variables: list[Fraction]) -> Point:
    def at(value: Ratio) -> Fraction:
        for index, given in enumerate(variables):
            value = value.replaced(index, Ratio(given))
        return Fraction(value.scale)

    return {unknown: at(value) for unknown, value in region.values.items()}

"""Go through the cases of a claim, and show that those in which it fails are empty."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import NONNEGATIVE, whole_exponent
from simdsl.ir.functions import Function
from simdsl.ir.means import means_in
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import Term, TooHard, variables
from simdsl.ir.symbols import NAN
from simdsl.ir.tree import Node, substitute, walk
from simdsl.proofs.common.exact import Undecided
from simdsl.proofs.signs.atoms import Atoms
from simdsl.proofs.signs.case import Assumption, Case, Fork, Split
from simdsl.proofs.signs.case_values import CaseValues
from simdsl.proofs.signs.region import Region, Unknowns, starting_regions
from simdsl.proofs.signs.subdivision import parts_needed

T = TypeVar("T")
Point = Mapping[Node, Fraction]

EFFORT = 6000
"""How many times a claim may be evaluated."""
_ATOMS = 24
_MOST_GAPS = 3
_MOST_IN_REGION = 600
_MOST_TERMS = 1500
_BY_SUBDIVISION = "ordering the variables leaves {} parts, and in each the coefficients say otherwise"


class Leaf(NamedTuple):
    """A case, the values that were computed in it, and whether the claim holds there."""

    case: Case
    values: CaseValues
    holds: bool

    @property
    def assumptions(self) -> list[Assumption]:
        """Without those on atoms that this case never evaluated, which may be undefined in it."""
        unreached = self.case.atoms.mask & ~self.case.live
        return [one for one in self.case.assumed.values() if not variables(one.poly) & unreached]


@dataclass
class Attempt(Generic[T]):
    is_proof: bool = False
    counterexample: T | None = None
    leaves: list[tuple[Leaf, str]] = field(default_factory=list)
    """Each case, with the reason that it is empty if the claim would fail in it."""


def cases(claim: Node, unknowns: Unknowns, *, may_split: bool = True, effort: int = EFFORT) -> Iterator[Leaf]:
    """Cases that cover all values of the unknowns. Some may be empty. It may raise `TooHard`."""
    # A case that reaches a mean is too hard.
    atoms = (
        0
        if is_rational(Dialect.CLAIM.verified(substitute(claim, dict.fromkeys(means_in(claim), NAN))))
        else _ATOMS
    )
    regions = list(reversed(starting_regions(unknowns, atoms)))
    budget = iter(range(effort))
    while regions:
        try:
            yield from _region_cases(claim, regions.pop(), may_split, budget)
        except Split as split:
            regions.extend(reversed(split.regions))
        except Undecided:
            raise TooHard from None


def is_rational(tree: Node) -> bool:
    """Whether it is piecewise a rational function."""
    others = (node for node in walk(tree) if whole_exponent(node) is None)
    return not any(node.op in (Op.POW, Op.PI) or isinstance(node.op, Function) for node in others)


def _region_cases(claim: Node, region: Region, may_split: bool, budget: Iterator[int]) -> list[Leaf]:
    atoms = Atoms(region)
    leaves: list[Leaf] = []
    pending: list[dict[Term, Assumption]] = [{}]
    while pending:
        if next(budget, None) is None or len(leaves) > _MOST_IN_REGION:
            raise TooHard
        values = CaseValues(case := Case(atoms, assumed := pending.pop(), may_split=may_split))
        try:
            leaves.append(Leaf(case, values, values.truth(values(claim))))
        except Fork as fork:
            key = Term(fork.poly)
            pending.extend({**assumed, key: Assumption(fork.poly, signs)} for signs in reversed(fork.choices))
    return leaves


def attempt(
    claim: Node, unknowns: Unknowns, confirm: Callable[[Point], T | None] | None = None, effort: int = EFFORT
) -> Attempt[T]:
    """Try to prove a resolved tree true. `confirm` makes a counterexample of a point where it may fail."""
    result: Attempt[T] = Attempt()
    closer = _Closer(confirm, result)
    gaps = 0
    try:
        for leaf in cases(claim, unknowns, effort=effort):
            reason = "" if leaf.holds else closer.why_empty(leaf)
            if reason is None:
                gaps += 1
                if result.counterexample or confirm is None or gaps == _MOST_GAPS or closer.gave_up:
                    break
            else:
                result.leaves.append((leaf, reason))
    except (TooHard, Undecided):
        gaps += 1
    result.is_proof = not gaps
    return result


def is_proved(claim: Node, unknowns: Unknowns, effort: int = EFFORT) -> bool:
    return attempt(claim, unknowns, effort=effort).is_proof


class _Closer(Generic[T]):
    """Shows that the signs assumed in a case contradict each other."""

    def __init__(self, confirm: Callable[[Point], T | None] | None, result: Attempt[T]) -> None:
        self.confirm, self.result, self.gave_up = confirm, result, False
        self._certified: dict[tuple[object, ...], int | None] = {}

    def why_empty(self, leaf: Leaf) -> str | None:
        assumptions = leaf.assumptions
        if not (assumptions or self.confirm):
            return None
        for assumption in reversed(assumptions):
            if parts := self._excludes(assumption, leaf.case):
                return _BY_SUBDIVISION.format(parts)
        return self._by_solver(leaf.case, assumptions)

    def _excludes(self, assumption: Assumption, case: Case) -> int | None:
        poly, signs = assumption
        if case.atoms.occurring_in(poly):
            return None
        for side in (1, -1):
            if side not in signs and not (signs == NONNEGATIVE and side == 1):
                key = Term(poly), side, 0 in signs, case.region.whole, case.region.groups
                if key not in self._certified:
                    self._certified[key] = parts_needed(poly * side, case.region, strict=0 in signs)
                if self._certified[key]:
                    return self._certified[key]
        return None

    def _by_solver(self, case: Case, assumptions: list[Assumption]) -> str | None:
        from simdsl.proofs.signs.case_query import REASONS, CaseQuery  # Most proofs need no Z3.

        if sum(len(poly) for poly, _ in assumptions) > _MOST_TERMS:
            self.gave_up = True
            return None
        query = CaseQuery(case, assumptions)
        for counts, reason in REASONS.items():
            point = query.point(counts)
            if point is False:
                return reason
            if point is True:
                self.gave_up = counts == "real"
                return None
            if self.confirm:
                values = {unknown: value.at(point) for unknown, value in case.region.values.items()}
                self.result.counterexample = self.confirm(values)
            if self.result.counterexample or not case.region.unknowns.counts:
                return None
        return None

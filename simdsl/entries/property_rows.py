"""A property as a file states it, and its claims read as trees over S."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.logic import conjuncts, ge
from simdsl.ir.ops import COMPARISONS, TRUTHS, Op
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node, parameter, walk
from simdsl.language.assumptions import Assumed, assumed_for
from simdsl.language.elsewhere import added_by, move_of
from simdsl.language.entry import Kind, Namespace
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula

S = parameter("S")
"""What stands for the measure in a claim."""
ROOT = "root_"
"""Before a property's name, it asks about the square root of the measure."""


@dataclass(frozen=True)
class Property:
    name: str
    sentence: str
    """What follows the measure's name in a verdict."""
    label: str
    """Its row in an explanation. `{}` stands for the distance that it is asked of."""
    heading: str
    """Its column in the catalogue."""
    claim: tuple[str, ...] = ()
    """Comparisons that must all hold, for all values of their letters other than S."""
    prover: str | None = None
    """In place of a claim, for what the language cannot say of one pair."""
    assume: tuple[str, ...] = ()
    """Conditions on the letters, and on each pair that `at` or `repeated` makes and the claim compares."""
    whole: tuple[str, ...] = ()
    """The letters that stand for whole numbers from 1 up."""
    kind: Kind | None = None
    """The kind of measure that it is meant for. One of the other kind is turned round first."""
    holds: str = ""
    """What it means for the user if it is proved."""
    fails: str = ""
    """The same if it is refuted."""


@lru_cache(maxsize=256)
def read_row(row: Property, namespace: Namespace) -> tuple[list[Formula], list[Formula]]:
    """Its claims and its assumptions."""
    claims, assumptions = ([_condition(text, namespace) for text in u] for u in (row.claim, row.assume))
    letters = {name for claim in claims for name in claim.free} - {S.value}
    declared = {*row.whole, *(name for assumption in assumptions for name in assumption.free)}
    for claim in claims:
        if S.value not in claim.free:
            raise FormulaError(f"A claim is about the measure, which is written S. {claim.text} has no S.")
        if any(S in node.args[1:] for node in walk(claim.tree) if node.op is Op.VIEW):
            raise FormulaError(f"S is the value of a pair, and cannot change its rows, as in {claim.text}.")
        claim.require_letters(namespace, declared)
    if S.value in declared:
        raise FormulaError("Only a claim may speak of S. For a premise about it, write 'not (...) or ...'.")
    for name in sorted(declared - letters):
        raise FormulaError(f"'{name}' is not a letter of any claim.{did_you_mean(name, letters)}")
    return claims, assumptions


class Stated(NamedTuple):
    """Claims over S that must all hold, for all values of the letters."""

    parts: tuple[Node, ...]
    letters: tuple[str, ...]
    given: Assumed


@lru_cache(maxsize=256)
def stated(row: Property, namespace: Namespace) -> Stated:
    claims, assumptions = read_row(row, namespace)  # type: ignore[arg-type]
    about_letters = list(map(_without_measure, claims))
    letters = tuple(dict.fromkeys(name for claim in about_letters for name in claim.free))
    parts = tuple(part for claim in claims for part in conjuncts(claim.tree))
    given = assumed_for(about_letters, assumptions).assuming(*(ge(parameter(k), 1) for k in row.whole))
    moves = filter(None, (move_of(node) for part in parts for node in walk(part)))
    changed = (u for _, changes in moves for change in changes.items() for u in change)
    if parts and all(map(step_in, parts)):
        given = replace(given, domain=assumed_for([], assumptions).domain)  # Any vectors can gain a position.
    elif any(map(uses_counts, changed)):
        given = replace(given, domain="binary")  # Even if the new counts read none.
    return Stated(parts, letters, given)


def step_in(part: Node) -> tuple[Node, Node] | None:
    """If it orders S before and after one more position: that side, and the count that grows."""
    for side in part.args if part.op in COMPARISONS - {Op.NE} and S in part.args else ():
        if (move := move_of(side)) and move[0] is S and (count := added_by(move[1])):
            return side, count
    return None


def primed(letters: Sequence[str], taken: Collection[str]) -> dict[Node, Node]:
    """A new name for each letter that is also a parameter of the measure."""
    primes = "'"
    while any(name + primes in (*taken, *letters) for name in letters):
        primes += "'"
    return {parameter(name): parameter(name + primes) for name in letters if name in taken}


def _without_measure(claim: Formula) -> Formula:
    """S is no parameter, and nothing is assumed of it."""
    free = {name: span for name, span in claim.free.items() if name != S.value}
    return replace(claim, free=free, ranges=tuple(u for u in claim.ranges if S not in walk(u)))


def _condition(text: str, namespace: Namespace) -> Formula:
    formula = expand(text, namespace)
    if formula.tree.op not in TRUTHS:
        raise FormulaError(f"A claim or assumption is a comparison, such as 'S <= 1'. {text} is not.")
    return formula

"""A property as a file states it, and its claims read as trees over S."""

from dataclasses import dataclass
from functools import lru_cache

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.tree import parameter, walk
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


def _condition(text: str, namespace: Namespace) -> Formula:
    formula = expand(text, namespace)
    if formula.tree.op not in TRUTHS:
        raise FormulaError(f"A claim or assumption is a comparison, such as 'S <= 1'. {text} is not.")
    return formula

"""A proof by cases, in sentences that a person can check."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from simdsl.ir.ops import Op
from simdsl.ir.polynomials import Poly, Term, TooHard, common_sign
from simdsl.ir.tree import Node
from simdsl.proofs.common.exact import Undecided
from simdsl.proofs.signs.atoms import Atoms
from simdsl.proofs.signs.case import Fork, Split
from simdsl.proofs.signs.case_values import Value
from simdsl.proofs.signs.proof import Attempt, Leaf, attempt
from simdsl.proofs.signs.region import Region, Unknowns

Shown = Sequence[tuple[str, Node]]
"""Quantities that the claim turns on, and what to call them."""

PRIMES = "A primed letter is a new variable that is at least 0, or above 0 for a parameter."
_VACUOUS = "No pair meets the assumptions and gives the formulas a value, so none breaks the claim."

_MOST_REGIONS = 4
_MOST_REMARKS = 3
_LONGEST = 240
_MOST_TERMS = 200
_SIGNS = {(-1,): "< 0", (0,): "= 0", (1,): "> 0", (0, 1): ">= 0"}


def argument(claim: Node, unknowns: Unknowns, shown: Shown) -> list[str] | None:
    """The steps of a proof, if one is found."""
    result: Attempt[None] = attempt(claim, unknowns)
    return describe(result.leaves, shown) if result.is_proof else None


def describe(leaves: Sequence[tuple[Leaf, str]], shown: Shown) -> list[str]:
    """The first few regions in which the claim has something to say, and the number of the others."""
    regions = [list(group) for _, group in groupby(leaves, key=lambda pair: pair[0].case.region)]
    relevant = [group for group in regions if any(_reached(leaf, shown) for leaf, _ in group)]
    reached = [leaf for group in relevant for leaf, _ in group if _reached(leaf, shown)]
    values = (_value(leaf, node) for leaf in reached for _, node in shown)
    if len(relevant) > 1 and all(isinstance(value, Term) and not value.top for value in values):
        return [f"In every case, {' and '.join(label for label, _ in shown)} cancels to 0."]
    steps = [" ".join(_format_region(group, shown)) for group in relevant[:_MOST_REGIONS]]
    if any(_has_primes(group[0][0].case.region) for group in relevant[:_MOST_REGIONS]):
        steps.insert(0, PRIMES)
    if (others := len(relevant) - _MOST_REGIONS) > 0:
        steps.append(f"The same rules settle {others} more case{'s' if others > 1 else ''}.")
    return steps or [_VACUOUS]


def _has_primes(region: Region) -> bool:
    named = zip(region.names, region.values.values(), strict=True)
    return any(value.variables and name not in region.values for name, value in named)


def _sides(node: Node) -> list[Node]:
    """The operands of a difference, as a comparison evaluates these and not the difference itself."""
    parts = node.args if node.op is Op.ADD else [node]
    return [part.args[0] if part.op is Op.NEG else part for part in parts]


def _reached(leaf: Leaf, shown: Shown) -> bool:
    values = ([leaf.values.values.get(side, math.nan) for side in _sides(node)] for _, node in shown)
    return any(all(isinstance(value, Term) or not math.isnan(value) for value in sides) for sides in values)


def _format_region(group: list[tuple[Leaf, str]], shown: Shown) -> Iterator[str]:
    leaf = next((leaf for leaf, _ in group if leaf.holds and _reached(leaf, shown)), group[0][0])
    atoms, rules = leaf.case.atoms, leaf.case.rules[-_MOST_REMARKS:]
    values = [(label, value) for label, node in shown if (value := _value(leaf, node)) is not None]
    where = f"Where {atoms.region}" if str(atoms.region) else "In general"
    branch = f" (in the branch {_format_assumptions(leaf)})" if _has_branches(group, shown) else ""
    equations = "; ".join(f"{label} = {_format_value(value, atoms)}" for label, value in values)
    yield f"{where}{branch}: {equations or 'the claim is immediate'}."
    if any(isinstance(value, Term) and value.constant is None for _, value in values):
        yield from dict.fromkeys(
            f"By {reason}, {_format_value(poly, atoms)} has the sign of {_format_value(simpler, atoms)}."
            for reason, poly, simpler in rules
        )
        if len(group) == 1 and not rules:
            yield "The signs of the coefficients decide."
    closed = {
        f"The claim could fail only with {_format_assumptions(one)}, but {why}." for one, why in group if why
    }
    yield from sorted(closed, key=lambda text: (len(text), text))[:_MOST_REMARKS]
    if len(closed) > _MOST_REMARKS:
        yield f"So too for {len(closed) - _MOST_REMARKS} more choices of signs."
    if not closed and len(group) > 1:
        polys = dict.fromkeys(_format_value(poly, atoms) for one, _ in group for poly, _ in one.assumptions)
        yield f"The claim holds for each sign of {' and of '.join(list(polys)[-_MOST_REMARKS:])}."


def _has_branches(group: list[tuple[Leaf, str]], shown: Shown) -> bool:
    """Whether the values depend on the assumed signs, as with abs and min."""
    for side in (side for _, node in shown for side in _sides(node)):
        values = [leaf.values.values[side] for leaf, _ in group if leaf.holds and side in leaf.values.values]
        if len({u if isinstance(u, Term) else str(u) for u in values}) > 1:
            return True
    return False


def _value(leaf: Leaf, node: Node) -> Value | None:
    try:
        value = leaf.values(node)
    except (Fork, Split, TooHard, Undecided):
        return None  # The proof did not need it.
    return value if value == value else None


def _format_assumptions(leaf: Leaf) -> str:
    return " and ".join(
        f"{_format_value(poly, leaf.case.atoms)} {_SIGNS[tuple(sorted(signs))]}"
        for poly, signs in leaf.assumptions[-_MOST_REMARKS - 1 :]
    )


def _format_value(value: Value | Poly, atoms: Atoms) -> str:
    if isinstance(value, float):
        return str(value)
    top = value.top if isinstance(value, Term) else value
    if len(top) <= _MOST_TERMS and len(text := str(atoms.tree(value))) <= _LONGEST:
        return text
    signs = {1: ", all positive", -1: ", all negative", 0: ""}[common_sign(top)]
    is_fraction = isinstance(value, Term) and not value.bottom.is_constant()
    return (
        f"[{'a fraction whose numerator has' if is_fraction else 'a polynomial of'} {len(top)} terms{signs}]"
    )

"""A proof by cases, in sentences that a person can check."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from simdsl.language.tree import Node
from simdsl.proofs.exact import Undecided
from simdsl.proofs.signs.atoms import Atoms
from simdsl.proofs.signs.case import Assumption, Fork, Split
from simdsl.proofs.signs.proof import Attempt, Leaf, attempt
from simdsl.proofs.signs.region import Unknowns
from simdsl.proofs.signs.terms import Poly, Term, TooHard, common_sign

Shown = Sequence[tuple[str, Node]]
"""Quantities that the claim turns on, and what to call them."""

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
    steps = [" ".join(_region(group, shown)) for group in relevant[:_MOST_REGIONS]]
    if any("'" in step for step in steps):
        steps.insert(0, "A primed letter is a new variable that is at least 0, or above 0 for a parameter.")
    if others := len(relevant) - _MOST_REGIONS if len(relevant) > _MOST_REGIONS else 0:
        steps.append(f"The same rules settle the remaining {others} case{'s' * (others > 1)}.")
    return steps if relevant else ["No pair meets the conditions of the claim, so none can break it."]


def _reached(leaf: Leaf, shown: Shown) -> bool:
    return any(part in leaf.values.known for _, node in shown for part in (node, *node.args[:1]))


def _region(group: list[tuple[Leaf, str]], shown: Shown) -> Iterator[str]:
    leaf = next((leaf for leaf, _ in group if leaf.holds and _reached(leaf, shown)), group[0][0])
    atoms, rules = leaf.case.atoms, list(leaf.case.rules)
    values = [f"{label} {text}" for label, node in shown if (text := _value(leaf, node))]
    where = f"Where {atoms.region}" if str(atoms.region) else "In general"
    branch = f" (in the branch {_assumed(leaf)})" if _has_branches(group, shown) else ""
    yield f"{where}{branch}: {'; '.join(values) or 'the claim is immediate'}."
    remarks = (
        f"By {reason}, {_text(poly, atoms)} has the sign of {_text(simpler, atoms)}."
        for reason, poly, simpler in rules[-_MOST_REMARKS:]
    )
    yield from dict.fromkeys(remarks)
    closed = {f"The claim could fail only with {_assumed(one)}, but {why}." for one, why in group if why}
    yield from sorted(closed, key=len)[:_MOST_REMARKS]
    if len(closed) > _MOST_REMARKS:
        yield f"So too for {len(closed) - _MOST_REMARKS} more choices of signs."
    if not closed and len(group) > 1:
        polys = dict.fromkeys(_text(poly, atoms) for one, _ in group for poly, _ in one.assumptions)
        yield f"The claim holds for each sign of {' and of '.join(list(polys)[:_MOST_REMARKS])}."
    elif (
        not closed
        and not rules
        and any(letter.isalpha() for value in values for letter in value.split("=")[-1])
    ):
        yield "The signs of the coefficients decide."


def _has_branches(group: list[tuple[Leaf, str]], shown: Shown) -> bool:
    """Whether the values depend on the assumed signs, as with abs and min."""
    sides = (side for _, node in shown for side in (node.args if node.op == "add" else [node]))
    for part in (side.args[0] if side.op == "neg" else side for side in sides):
        values = [leaf.values.known[part] for leaf, _ in group if leaf.holds and part in leaf.values.known]
        if len({str((u.top, u.bottom) if isinstance(u, Term) else u) for u in values}) > 1:
            return True
    return False


def _value(leaf: Leaf, node: Node) -> str | None:
    try:
        value = leaf.values(node)
    except (Fork, Split, TooHard, Undecided):
        return None  # The proof did not need it.
    if isinstance(value, float):
        return f"= {value}" if value == value else None
    return f"= {_text(value, leaf.case.atoms)}"


def _assumed(leaf: Leaf) -> str:
    return " and ".join(_assumption(one, leaf.case.atoms) for one in leaf.assumptions[-_MOST_REMARKS - 1 :])


def _assumption(assumption: Assumption, atoms: Atoms) -> str:
    return f"{_text(assumption.poly, atoms)} {_SIGNS[tuple(sorted(assumption.signs))]}"


def _text(value: Term | Poly, atoms: Atoms) -> str:
    top = value.top if isinstance(value, Term) else value
    if len(top) <= _MOST_TERMS and len(text := str(atoms.tree(value))) <= _LONGEST:
        return text
    signs = {1: ", all positive", -1: ", all negative", 0: ""}[common_sign(top)]
    is_fraction = isinstance(value, Term) and not value.bottom.is_constant()
    return (
        f"[{'a fraction whose numerator has' if is_fraction else 'a polynomial of'} {len(top)} terms{signs}]"
    )

"""What a claim ranges over, from its formulas and from what the user assumes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, get_args

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.logic import conjuncts, ge, gt, le, lt
from simdsl.ir.ops import COMPARISONS, TRUTHS, Op
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node, parameter, walk
from simdsl.language.elsewhere import put_in
from simdsl.language.entry import Domain, Namespace
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula
from simdsl.language.words import VARIABLES, E, spelt

DOMAINS: tuple[Domain, ...] = get_args(Domain)

VECTORS = {
    "binary": "0/1 vectors",
    "counts": "vectors of whole counts",
    "nonnegative": "non-negative vectors",
    "real": "real vectors",
}
_NARROWER = {"proportions": "rows that sum to 1", "counts": "whole counts", "amounts": "no empty rows"}


@dataclass(frozen=True)
class Assumed:
    domain: Domain = "binary"
    defined_only: bool = False
    positive: tuple[str, ...] = ()
    """The free parameters that are positive. The others are any real numbers."""
    conditions: tuple[Node, ...] = ()
    """What else holds of the parameters: the catalogue's ranges, and what the user assumes."""
    pair_conditions: tuple[Node, ...] = ()
    """What the user assumes of the data. It holds for every pair that the claim speaks of."""
    narrower: frozenset[str] = frozenset()
    """What else the measures ask of their rows. Witnesses obey it."""
    taken: tuple[Node, ...] = field(default=(), repr=False, kw_only=True)
    """Formulas that are true of the pairs that no view refuses."""
    texts: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    """The assumptions as the user wrote them."""

    @property
    def all_conditions(self) -> tuple[Node, ...]:
        """All that is known of the parameters."""
        return (*(gt(parameter(name), 0) for name in self.positive), *self.conditions)

    def assuming(self, *conditions: Node) -> Self:
        """With more conditions on the parameters."""
        return replace(self, conditions=(*self.conditions, *conditions))

    def joined(self, other: "Assumed") -> Self:
        return replace(
            self,
            domain=min(self.domain, other.domain, key=DOMAINS.index),
            positive=tuple(dict.fromkeys((*self.positive, *other.positive))),
            conditions=tuple(dict.fromkeys((*self.conditions, *other.conditions))),
            pair_conditions=tuple(dict.fromkeys((*self.pair_conditions, *other.pair_conditions))),
            narrower=self.narrower | other.narrower,
        )

    def bound(self, values: Mapping[Node, Node]) -> Self:
        """With these numbers, or these other letters, for some parameters."""
        positive = [values.get(u, u) for u in map(parameter, self.positive)]
        signs = (gt(u, 0) for u in positive if u.op is not Op.PARAMETER)
        return replace(
            self,
            positive=tuple(u.value for u in positive if u.op is Op.PARAMETER),
            conditions=(*signs, *(put_in(u, values) for u in self.conditions)),
            pair_conditions=tuple(put_in(u, values) for u in self.pair_conditions),
        )

    @property
    def vectors(self) -> str:
        return VECTORS[self.domain]

    @property
    def restrictions(self) -> list[str]:
        """All that it asks beyond the domain, in words."""
        parts = [_NARROWER.get(name, name) for name in sorted(self.narrower)]
        parts += map(str, (*self.all_conditions, *self.pair_conditions))
        if self.defined_only:
            parts.append("where defined as written")
        return parts

    def __str__(self) -> str:
        return ", ".join([f"{self.vectors} of every length", *self.restrictions])


def assumed_for(
    formulas: Sequence[Formula],
    assumptions: Sequence[Formula] = (),
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Assumed:
    """Parameters are positive, but for one that an assumption compares with a constant of at most 0."""
    everything = [*formulas, *assumptions]
    assumed = [part for formula in assumptions for part in conjuncts(formula.tree)]
    free = dict.fromkeys(name for formula in everything for name in formula.free)
    stated = {name for name in free if {gt(parameter(name), 0), lt(0, parameter(name))} & set(assumed)}
    positive = tuple(
        name for name in free if name in stated or not any(_frees_sign(u, name) for u in assumed)
    )
    ranges = [part for formula in everything for whole in formula.ranges for part in conjuncts(whole)]
    evident = {u for p in map(parameter, positive) for u in (lt(0, p), le(0, p), gt(p, 0), ge(p, 0))}
    conditions = [part for part in dict.fromkeys(ranges + assumed) if part not in evident]
    return Assumed(
        _domain(everything, domain),
        defined_only,
        positive,
        tuple(part for part in conditions if not part.reads),
        tuple(part for part in conditions if part.reads),
        frozenset().union(*(formula.narrower for formula in formulas)),
        texts=tuple(formula.text for formula in assumptions),
    )


def read_assumption(text: str, formulas: Sequence[Formula], namespace: Namespace) -> Formula:
    """Its parameters are those of the formulas, and have their values."""
    free = {name for formula in formulas for name in formula.free}
    values = {name: value for formula in formulas for name, value in formula.bound.items()}
    # A parameter such as N or c is the measure's own here too.
    values |= {name: parameter(name) for name in free}
    hiding = {name: value for name, value in values.items() if spelt(name) != name or name in VARIABLES}
    formula = expand(text, namespace, hiding, allows_unused=True)
    if given := {name: values[name] for name in formula.free if name in values and name not in free}:
        formula = expand(text, namespace, hiding | given, allows_unused=True)
    if formula.tree.op not in TRUTHS | {Op.NUMBER}:
        raise FormulaError(f"An assumption is a condition, such as 'alpha <= 1'. {text} is not.")
    if not (formula.tree.reads or formula.free or formula.bound) and E in walk(formula.tree):
        raise FormulaError(
            f"{text} says nothing, as e is exp(1). For a free parameter, write `e` in the formula."
        )
    if name := next((name for name in formula.free if name not in free), None):
        cause = f"The assumption names '{name}', which is not a free parameter.{did_you_mean(name, free)}"
        raise FormulaError(cause, text, formula.free[name])
    return formula


def _frees_sign(assumption: Node, name: str) -> bool:
    comparisons = (node.args for node in walk(assumption) if node.op in COMPARISONS)
    others = (other for pair in comparisons for one, other in (pair, pair[::-1]) if one is parameter(name))
    return any(value is not None and value <= 0 for value in map(approximate, others))


def _domain(formulas: Sequence[Formula], asked: Domain | None) -> Domain:
    if asked not in (*DOMAINS, None):
        hint = did_you_mean(str(asked), DOMAINS)
        raise FormulaError(f"domain must be 'binary', 'nonnegative' or 'real', not {asked!r}.{hint}")
    counting = next((formula for formula in formulas if uses_counts(formula.tree)), None)
    if counting and asked not in ("binary", None):
        raise FormulaError(
            f"{counting.text} reads counts, which only 0/1 vectors have, so its domain cannot be {asked}."
        )
    for need in (need for formula in formulas for need in formula.needs if not need.views):
        if asked and DOMAINS.index(asked) > DOMAINS.index(need.enclosing):
            raise FormulaError(f"{need}, so its domain cannot be {asked}. Ask about its formula, typed out.")
    needed = {"binary"} if counting else {domain for formula in formulas for domain in formula.domains}
    return asked or next((domain for domain in DOMAINS if domain in needed), "real")

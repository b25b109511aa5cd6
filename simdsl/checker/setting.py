"""What a claim ranges over: the vectors, the parameters, and whether resolved forms count."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from simdsl.errors import FormulaError, SimdslError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import NAN, ZERO, Node, X, Y, parameter, parameters_of, substitute, uses_counts, walk
from simdsl.language.entry import Domain
from simdsl.language.formula import Formula
from simdsl.limits.deferral import has_deferred, when_deferred
from simdsl.limits.resolution import AHEAD, THOROUGH, resolve

Fixed = Literal["x", "y"] | None
"""The object that two pairs share."""

DOMAINS: tuple[Domain, ...] = get_args(Domain)

_VECTORS = {"binary": "0/1 vectors", "nonnegative": "non-negative vectors", "real": "real vectors"}
_NARROWER = {"proportions": "rows that sum to 1", "counts": "whole counts", "amounts": "no empty rows"}
_KNOWN_OPS = Dialect.CLAIM.value | {Op.DEFINED}


class TooManyCases(SimdslError):
    def __str__(self) -> str:
        return "Where the formula meets 0/0, it has too many cases to go through them all."


@dataclass(frozen=True)
class Setting:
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

    @property
    def all_conditions(self) -> tuple[Node, ...]:
        """All that is known of the parameters."""
        return (*(Node(Op.GT, parameter(name), ZERO) for name in self.positive), *self.conditions)

    @property
    def facts(self) -> Facts:
        entries = {} if self.domain == "real" else {X: NONNEGATIVE, Y: NONNEGATIVE}
        return Facts(entries | {parameter(name): POSITIVE for name in self.positive}, overflow=False)

    def resolved(self, tree: Node) -> Node:
        """The tree whose plain value the claim is about; in the counts, on the binary domain.

        It is nan where the formula has no value, and with `defined_only` wherever it has none as written.
        It raises `TooManyCases` if a pair might take a limit that is not worked out.
        """
        resolved = self.resolved_lazily(tree, THOROUGH)
        if (complete := _without_deferred(resolved, self.domain, self.positive)) is None:
            raise TooManyCases
        return complete

    def resolved_lazily(self, tree: Node, effort: int = AHEAD) -> Node:
        """The same with deferred cases, for a caller that has a pair at hand."""
        return _resolved(as_written(tree) if self.defined_only else tree, self.domain, self.positive, effort)

    def resolved_in_part(self, tree: Node) -> Node:
        """The same with nan for deferred cases, as a search for failures needs no proof about those."""
        return _blanked(self.resolved_lazily(tree, THOROUGH))

    def __str__(self) -> str:
        conditions = [f"{name} > 0" for name in self.positive]
        conditions += [str(node) for node in (*self.conditions, *self.pair_conditions)]
        parts = [
            f"{_VECTORS[self.domain]} of every length",
            *map(_NARROWER.__getitem__, sorted(self.narrower)),
        ]
        parts += conditions
        return ", ".join(parts + ["where defined as written"] * self.defined_only)


def as_written(tree: Node) -> Node:
    return Node(Op.DEFINED, tree, NAN)


@lru_cache(maxsize=2048)
def _resolved(tree: Node, domain: Domain, positive: tuple[str, ...], effort: int) -> Node:
    make_room_for(2 * tree.depth)
    # Evaluation knows no entry's sign, so sum(x) and sum(abs(x)) stay two sums that fall one at a time.
    resolved = resolve(
        tree, Setting("real", positive=positive).facts, counts=domain == "binary", effort=effort
    )
    return simplify(resolved, Setting(domain, positive=positive).facts)


@lru_cache(maxsize=2048)
def _blanked(resolved: Node) -> Node:
    return substitute(resolved, {node: NAN for node in walk(resolved) if node.op is Op.DEFERRED})


@lru_cache(maxsize=2048)
def _without_deferred(resolved: Node, domain: Domain, positive: tuple[str, ...]) -> Node | None:
    """None unless it is proved that no pair of the domain reaches a deferred case."""
    if not has_deferred(resolved):
        return resolved
    from simdsl.proofs.numeric.lemma_prover import LemmaProver  # It rests on this module.

    setting = Setting(domain, positive=positive)
    # The first deferred case that a pair meets has conditions that hang on no other.
    complete, reached = _blanked(resolved), _blanked(when_deferred(resolved))
    pairs = LemmaProver(setting)

    def never(claim: Node) -> bool:
        """It takes the claim apart first, as the prover's cases multiply."""
        if claim.op in (Op.AND, Op.OR):
            return (any if claim.op is Op.AND else all)(map(never, claim.args))
        if claim.op in CHOICES and claim.args[2] is ZERO and never(claim.args[0]):
            return True
        return claim is ZERO or pairs.holds(Node(Op.NOT, claim))

    if not never(reached):
        return None
    # These are the tests of long sums for inf - inf.
    clashes = (node.args[0] for node in walk(complete) if node.op is Op.RARE and node.args[0].op is Op.AND)
    return simplify(substitute(complete, dict.fromkeys(filter(never, clashes), ZERO)), setting.facts)


def setting_for(
    formulas: Sequence[Formula],
    assumptions: Sequence[Formula] = (),
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Setting:
    """Parameters are positive, but for one that an assumption compares with a constant of at most 0."""
    everything = [*formulas, *assumptions]
    assumed = [part for formula in assumptions for part in conjuncts(formula.tree)]
    free = dict.fromkeys(name for formula in everything for name in formula.free)
    positive = tuple(name for name in free if not any(_unsigns(part, name) for part in assumed))
    ranges = [part for formula in everything for whole in formula.ranges for part in conjuncts(whole)]
    setting = Setting(_domain(everything, domain), defined_only, positive)
    conditions = [part for part in dict.fromkeys(ranges + assumed) if not _is_evident(part, positive)]
    return Setting(
        setting.domain,
        defined_only,
        positive,
        tuple(part for part in conditions if not part.reads),
        tuple(part for part in conditions if part.reads),
        frozenset().union(*(formula.narrower for formula in formulas)),
    )


def conjuncts(claim: Node) -> list[Node]:
    return [part for arg in claim.args for part in conjuncts(arg)] if claim.op is Op.AND else [claim]


def sides(claim: Node) -> list[Node]:
    """The formulas that a claim compares or tests, but for plain numbers."""
    tests = (node for node in walk(claim, stop=lambda node: node.op not in LOGIC) if node.op not in LOGIC)
    found = (side for test in tests for side in (test.args if test.op in COMPARISONS else [test]))
    return list(dict.fromkeys(side for side in found if side.op is not Op.NUMBER))


def foreign_part(trees: Iterable[Node]) -> Node | None:
    """A part that no analysis understands, such as a view."""
    nodes = (node for tree in trees for node in walk(tree))
    return next((node for node in nodes if isinstance(node.op, Op) and node.op not in _KNOWN_OPS), None)


def free_parameters(trees: Iterable[Node]) -> list[str]:
    return sorted({name for tree in trees for name in parameters_of(tree)})


def _unsigns(assumption: Node, name: str) -> bool:
    comparisons = (node.args for node in walk(assumption) if node.op in COMPARISONS)
    others = (other for pair in comparisons for own, other in (pair, pair[::-1]) if own is parameter(name))
    return any(value is not None and value <= 0 for value in map(approximate, others))


def _is_evident(condition: Node, positive: Collection[str]) -> bool:
    if condition.op not in (Op.LT, Op.LE, Op.GT, Op.GE):
        return False
    low, high = condition.args if condition.op in (Op.LT, Op.LE) else condition.args[::-1]
    return low is ZERO and high.op is Op.PARAMETER and high.value in positive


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

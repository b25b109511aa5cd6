"""What a claim ranges over: the vectors, the parameters, and whether resolved forms count."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from simdsl.errors import SimdslError
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.logic import conjuncts, is_true, sides
from simdsl.ir.means import means_in, summand, totals_of
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import NAN, X, Y
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.language.assumptions import DOMAINS, Assumed
from simdsl.language.entry import Domain
from simdsl.language.requirements import Need
from simdsl.limits.cases import has_deferred
from simdsl.limits.chance import without_chance
from simdsl.limits.resolution import AHEAD, THOROUGH, resolve
from simdsl.proofs.common.tables import listed_mean

__all__ = ["DOMAINS", "conjuncts", "sides"]

_KNOWN_OPS = Dialect.CLAIM.value | {Op.DEFINED, Op.AT, Op.BODY, Op.MEAN, Op.SUMMAND}


class TooManyCases(SimdslError):
    def __str__(self) -> str:
        return "Where the formula meets 0/0, it has too many cases to go through them all."


class NoClosedForm(TooManyCases):
    def __str__(self) -> str:
        return (
            "The formula holds an expected(...) that has no closed form, and no method here takes such sums."
        )


@dataclass(frozen=True)
class Setting(Assumed):
    image_needs: tuple[Need, ...] = field(default=(), kw_only=True)
    """What entries ask of the rows that `each` makes for them."""
    prune: Callable[[Node, Domain, tuple[str, ...]], Node | None] | None = field(default=None, repr=False)
    """A prover that drops the deferred cases that no pair reaches. Replay never relies on it."""
    averaged: tuple[Node, ...] = field(default=(), repr=False)
    """Each `expected` and `adjusted` as written. A closed form does not show what it is the mean of."""

    @property
    def pair_premises(self) -> list[Node]:
        """The pair conditions, resolved. As in replay, they take their limits even with `defined_only`."""
        return [is_true(replace(self, defined_only=False).resolved(part)) for part in self.pair_conditions]

    @property
    def facts(self) -> Facts:
        entries = {} if self.domain == "real" else {X: NONNEGATIVE, Y: NONNEGATIVE}
        return Facts(entries | {parameter(name): POSITIVE for name in self.positive}, overflow=False)

    def resolved(self, tree: Node) -> Node:
        """The tree whose plain value the claim is about; on the binary domain in the counts, if it can be.

        It is nan where the formula has no value, and with `defined_only` wherever it has none as written.
        It raises `TooManyCases` if a pair might take a limit that is not worked out, or a sum over tables.
        """
        if means_in(resolved := self.resolved_with_means(tree)):
            raise NoClosedForm
        return resolved

    def resolved_with_means(self, tree: Node) -> Node:
        """The same, for a caller that knows of those sums."""
        resolved = self.resolved_lazily(tree, THOROUGH)
        if not has_deferred(resolved):
            return self.summed_out(resolved)
        if not (complete := self.prune and self.prune(resolved, self.domain, self.positive)):
            raise TooManyCases
        return self.summed_out(complete)

    def summed_out(self, resolved: Node) -> Node:
        """With the short sums over constant totals written out."""
        sums = {}
        for mean in means_in(resolved):
            totals = [simplify(total, self.facts) for total in totals_of(mean)]
            if all(total.op is Op.NUMBER for total in totals):
                term = replace(self, domain="binary", defined_only=False).resolved_with_means(summand(mean))
                if listed := listed_mean(term, [total.value for total in totals]):
                    sums[mean] = self.summed_out(listed)
        return simplify(substitute(resolved, sums), self.facts) if sums else resolved

    def resolved_lazily(self, tree: Node, effort: int = AHEAD) -> Node:
        """The same with deferred cases, for a caller that has a pair at hand."""
        return _resolved(as_written(tree) if self.defined_only else tree, self.domain, self.positive, effort)

    def resolved_in_part(self, tree: Node) -> Node:
        """The same with nan for deferred cases, as a search for failures needs no proof about those."""
        return blanked(self.resolved_lazily(tree, THOROUGH))


def as_written(tree: Node) -> Node:
    return Node(Op.DEFINED, tree, NAN)


@lru_cache(maxsize=2048)
def _resolved(tree: Node, domain: Domain, positive: tuple[str, ...], effort: int) -> Node:
    make_room_for(2 * (tree := without_chance(tree)).depth)
    # Evaluation knows no entry's sign, so sum(x) and sum(abs(x)) stay two sums that fall one at a time.
    unsigned = Setting("real", positive=positive).facts
    resolved = resolve(tree, unsigned, counts=domain == "binary" and not has_scans(tree), effort=effort)
    return simplify(resolved, Setting(domain, positive=positive).facts)


@lru_cache(maxsize=2048)
def blanked(resolved: Node) -> Node:
    """With nan for each deferred case."""
    return substitute(resolved, {node: NAN for node in walk(resolved) if node.op is Op.DEFERRED})


def foreign_part(trees: Iterable[Node]) -> Node | None:
    """A part that no analysis understands, such as a view."""
    nodes = (node for tree in trees for node in walk(tree))
    return next((node for node in nodes if isinstance(node.op, Op) and node.op not in _KNOWN_OPS), None)


def free_parameters(trees: Iterable[Node]) -> list[str]:
    return sorted({name for tree in trees for name in parameters_of(tree)})

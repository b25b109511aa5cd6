"""The data that a formula takes. An entry with a domain is read as `requires(S, "domain")`."""

from itertools import chain
from typing import NamedTuple, get_args

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node, fold
from simdsl.language.entry import Domain, EntryDomain
from simdsl.language.views import View

ENTRY_DOMAINS: tuple[EntryDomain, ...] = get_args(EntryDomain)

_TAKES = {
    "binary": "takes only 0 and 1",
    "proportions": "takes only proportions, which sum to 1 in each row",
    "counts": "takes only whole counts",
    "nonnegative": "takes no negative values",
}
_KEEPING_ROWS = ("swap", "itself", "rescale", "fuzzy", "soft", "quadratic", "skip_missing")


class Need(NamedTuple):
    """The value of a `requires` node."""

    domain: EntryDomain
    owner: str = "This measure"
    views: tuple[View, ...] = ()
    """Those that change the rows before the owner sees them, the outermost first."""

    def __str__(self) -> str:
        return f"{self.owner} {_TAKES[self.domain]}"

    @property
    def enclosing(self) -> Domain:
        """The narrowest domain of the analyses that holds this one."""
        return "nonnegative" if self.domain == "proportions" or self.domain == "counts" else self.domain


def requiring(inner: Node, need: Need) -> Node:
    # Counts check their own input, and views such as fuzzy widen it.
    if need.domain == "real" or not inner.reads or (need.domain == "binary" and uses_counts(inner)):
        return inner
    return Node(Op.REQUIRES, inner, value=need)


def make_requires(inner: Node, domain: Node) -> Node:
    if domain.op is not Op.TEXT or domain.value not in ENTRY_DOMAINS:
        choices = ", ".join(f'"{name}"' for name in ENTRY_DOMAINS)
        hint = did_you_mean(str(domain.value), ENTRY_DOMAINS)
        raise FormulaError(f"The domain is one of {choices}, in quotes.{hint}")
    if inner.is_vector:
        raise FormulaError("requires goes round a whole measure, and not round x or y.")
    return requiring(inner, Need(domain.value))


def needs_of(guarded: Node) -> tuple[Need, ...]:
    """Each once, in the name of the outermost entry, as that is the one that the user wrote."""

    def step(node: Node, inner: list[tuple[Need, ...]]) -> tuple[Need, ...]:
        found: dict[object, Need] = {}
        for need in chain([node.value] if node.op is Op.REQUIRES else [], *inner):
            found.setdefault((need.domain, need.views), need)
        if node.op is Op.VIEW and node.value.name not in _KEEPING_ROWS:
            return tuple(need._replace(views=(node.value, *need.views)) for need in found.values())
        return tuple(found.values())

    needs = fold(guarded, step)
    narrower = {need.views for need in needs if need.domain != "nonnegative"}
    return tuple(need for need in needs if need.domain != "nonnegative" or need.views not in narrower)


without_needs = Rules((Op.REQUIRES, lambda node: node.args[0])).rewrite

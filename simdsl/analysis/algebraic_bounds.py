"""Bounds on any measure, with views or without, that algebra alone proves."""

from collections.abc import Collection

from simdsl.ir.closures import has_closures
from simdsl.ir.facts import ANY, NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, X, Y, uses_vectors
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.language.parts import Part, slot
from simdsl.limits.resolution import resolve
from simdsl.proofs.signs.inequality import between, is_never_negative, slack
from simdsl.views.parts import decompose

_SIGNING = ("standardized", "whitened", "ranged", "mixed", "bilinear", "at")


def makes_signs(part: Part) -> bool:
    """Whether its views can make negative entries of rows that have none."""
    facts = Facts({X: NONNEGATIVE}, overflow=False)
    return part.has(*_SIGNING) or any(-1 in facts(view.term).signs for view in part.views if view.term)


def facts_for(tree: Node, signed_data: bool, signed: Collection[str] = ()) -> Facts:
    """The free parameters are positive, but for those in `signed` and those of `slack`."""
    names = (name for name in parameters_of(tree) if isinstance(name, str) and name not in signed)
    signs = dict.fromkeys(map(parameter, names), POSITIVE)
    return Facts(signs | dict.fromkeys((X, Y), ANY if signed_data else NONNEGATIVE), overflow=False)


def is_nonnegative(tree: Node, *, signed_data: bool) -> bool:
    """For positive values of the free parameters. False means "not shown"."""
    join, parts = decompose(tree)
    if join.op is Op.PART:
        return is_part_nonnegative(parts[0], signed_data)
    bounded = {slot(place): _stand_in(part, place, signed_data) for place, part in enumerate(parts)}
    rescaled = (node for node in walk(join) if node.op is Op.VIEW)
    bounded |= {node: between(ZERO, ONE, node) for node in rescaled}
    return is_part_nonnegative(Part(substitute(join, bounded)), signed_data)


def _stand_in(part: Part, place: int, signed_data: bool) -> Node:
    """Any value within the part's bounds."""

    def holds(tree: Node) -> bool:
        return is_part_nonnegative(part._replace(tree=tree), signed_data)

    low = next((low for low in (ZERO, -ONE) if holds(part.tree - low)), None)
    if holds(ONE - part.tree):
        return ONE - slack(place) if low is None else between(low, ONE, place)
    return slot(place) if low is None else low + slack(place)


def is_part_nonnegative(part: Part, signed_data: bool) -> bool:
    stays_signed = signed_data and not part.has("presence", "nominal", "fuzzy", "soft", "proportions")
    facts = facts_for(tree := part.tree, stays_signed or makes_signs(part))
    if part.has("quadratic"):
        facts = facts.given(dict.fromkeys((A, B, C, D), ANY))
    # A limit over counts keeps a bound. One over reductions may not, so its values are written out.
    return is_never_negative(
        resolve(tree, facts) if uses_vectors(tree) or has_closures(tree) else tree, facts
    )

"""The range of a measure: of a plain formula, of the formula inside its views, or term by term."""

from functools import partial

import sympy

from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node
from simdsl.proofs import ranges
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.joins import inner_parts, terms_of
from simdsl.proofs.passages import passage_to
from simdsl.proofs.properties import RANGE
from simdsl.proofs.routing import filtered, is_plain, restricted_to
from simdsl.proofs.verdict import Offer, Range, ignore

_NO_BOUNDS = ranges.unbounded("No bound carries through these views.")


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    def loosened(found: Range) -> Range:
        """Bounds over all 0/1 vectors hold for those that sum to 1, but need not be tight."""
        if setting.domain != "binary" or "proportions" not in setting.narrower:
            return found
        return Range(found.low, found.high)

    if foreign_part(setting.pair_conditions):
        return ranges.unbounded("No bound was proved.")
    if not is_plain([tree], setting):
        return loosened(_bounds_through_views(tree, setting))
    return filtered(loosened, partial(ranges.bounds, tree, restricted_to(setting, [tree])), offer)


def _bounds_through_views(tree: Node, setting: Setting) -> Range:
    if terms := terms_of(tree, setting):
        each = [bounds(term, setting) for term in terms]
        low, high = sum(found.low for found in each), sum(found.high for found in each)
        return _NO_BOUNDS if sympy.nan in (low, high) else Range(low, high)
    parts = inner_parts([tree])
    if not parts or (passage := passage_to(parts, RANGE, setting)).obstacle:
        return _NO_BOUNDS
    if has_scans(parts[0].tree):
        return ranges.unbounded("No rule bounds this formula of rank or cumsum.")
    found = ranges.bounds(parts[0].tree, restricted_to(passage.setting, [parts[0].tree]), ignore)
    return found if passage.keeps_witnesses else Range(found.low, found.high)

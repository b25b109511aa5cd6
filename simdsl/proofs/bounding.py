"""The range of a measure: of a plain formula, of the formula inside its views, or term by term."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from simdsl.checker.values import Run, on_runs
from simdsl.ir.logic import eq, every
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import ONE
from simdsl.ir.sympy_form import NoValue, from_sympy
from simdsl.ir.tree import Node
from simdsl.proofs import ranges
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.goals import goal_in, value_in
from simdsl.proofs.joins import inner_parts, terms_of
from simdsl.proofs.passages import passage_to
from simdsl.proofs.properties import RANGE
from simdsl.proofs.routing import filtered, is_plain, restricted_to
from simdsl.proofs.signs.computing import truth_of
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
        return _attained(loosened(_bounds_through_views(tree, setting)), tree, setting)
    return filtered(loosened, partial(ranges.bounds, tree, restricted_to(setting, [tree])), offer)


def _attained(found: Range, tree: Node, setting: Setting) -> Range:
    """An end is tight too if a short pair has that very value."""
    tight, attained, witnesses = (
        list(found.tight),
        list(found.attained),
        list(found.witnesses or [None, None]),
    )
    for place, end in enumerate(found):
        if tight[place] or not (end.is_number and end.is_finite):
            continue
        with suppress(NoValue):
            whole = goal_in(setting, "holds", eq(value_in(setting, tree), from_sympy(end, {})))
            claim = every(whole.term, *(u for u in whole.given if u.reads))
            letters = replace(whole, given=tuple(u for u in whole.given if not u.reads))
            for pair in ranges.short_pairs(setting):
                if truth_of(letters.holds(on_runs(claim, [Run(*u) for u in pair]))):
                    tight[place] = attained[place] = True
                    witnesses[place] = Witness(tuple((u, ONE) for u in pair))
                    break
    ends = {"tight": tuple(tight), "attained": tuple(attained), "witnesses": tuple(witnesses)}
    return replace(found, **ends)  # type: ignore[arg-type]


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

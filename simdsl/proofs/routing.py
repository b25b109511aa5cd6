"""A question about trees with views is put to formulas without any, and `passages` carries the answer back.

The routes are the formula inside the views, and then their sums or transforms written out. They find
witnesses, conditions and links. `through_views` has the proofs, which also take joins and rescale.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node
from simdsl.language.views import view_names, without_views
from simdsl.proofs.common.claim import XY
from simdsl.proofs.common.setting import Setting, foreign_part, free_parameters
from simdsl.proofs.deciding import decide, decide_comparison
from simdsl.proofs.images import written_out
from simdsl.proofs.joins import about_pairings, inner_parts, is_regular
from simdsl.proofs.passages import SAME_ON_BITS, passage_to, to_bits, to_soft_sums
from simdsl.proofs.properties import COMPARISON, Topic
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown

T = TypeVar("T")

NO_RULE = unknown("The formula joins measures under different views, and no rule applies to this join.")
_OUTSIDE = "The formula fails on vectors that the measure does not take. No other failure was found."


def compare(claim: Node, setting: Setting, offer: Offer) -> Verdict:
    if paired := about_pairings(claim, setting):
        return decide([paired], setting, offer)
    return ask([claim], COMPARISON, setting, offer, decide_comparison)


def ask(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    """`question` takes trees without views, a setting and an offer."""
    if foreign_part(setting.pair_conditions):
        return unknown("An assumption uses a view of the data, and no method reasons about those.")
    verdict = _ask_inside(trees, topic, setting, offer, question)
    if verdict.is_decided or is_plain(trees, setting):
        return verdict
    seen = replace(setting, domain="real") if topic.moves_entries else setting
    if not (plain := written_out(trees, seen)):
        return verdict
    asked = partial(question, *plain, restricted_to(setting, plain))
    return filtered(lambda verdict: admissible(setting, verdict), asked, offer)


def _ask_inside(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    if is_plain(trees, setting):
        asked = partial(question, *trees, restricted_to(setting, trees))
        return filtered(lambda verdict: admissible(setting, verdict), asked, offer)
    if any("rescale" in view_names(tree) for tree in trees):
        return unknown("It was not proved for all ends that rescale could be fitted to.")
    verdict = _ask_by_passage(trees, topic, setting, offer, question)
    may_be_soft = not (verdict.is_decided or topic.moves) and any("soft" in view_names(u) for u in trees)
    if may_be_soft and (found := to_soft_sums(trees, setting)):
        offer(verdict)
        sums, passage = found
        other = admissible(
            setting, passage.back(question(*sums, restricted_to(passage.setting, sums), ignore))
        )
        return other if other.is_decided else verdict
    return verdict


def _ask_by_passage(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    on_bits = to_bits(setting)
    if parts := inner_parts(trees):
        inside, passage = [part.tree for part in parts], passage_to(parts, topic, setting)
    elif topic.moves_entries:
        return NO_RULE
    elif all(view_names(u) <= SAME_ON_BITS and not has_scans(u) and is_regular(u, setting) for u in trees):
        inside, passage = list(map(without_views, trees)), on_bits
    else:
        return NO_RULE
    if passage.obstacle and not passage.keeps_witnesses:
        return unknown(passage.obstacle)
    written = passage_to(parts, topic, replace(setting, defined_only=True)) if parts else passage

    def back(inner: Verdict) -> Verdict:
        # That it fails only at resolved forms is a proof about the formula as written.
        return admissible(setting, (written if inner.only_at_resolved_forms else passage).back(inner))

    return filtered(back, partial(question, *inside, restricted_to(passage.setting, inside)), offer)


def filtered(change: Callable[[T], T], question: Callable[[Offer], T], offer: Offer) -> T:
    """The answer, with the same change made to it and to each one that is offered on the way."""
    return change(question(lambda early: offer(change(early))))


def of_first_pair(verdict: Verdict) -> Verdict:
    """A claim that is one formula fails at one pair."""
    if verdict.example is None:
        return verdict
    runs = tuple((column[:2], times) for column, times in verdict.example.runs if column[0] is not None)
    return replace(verdict, example=replace(verdict.example, runs=runs, pairs=(XY,)))


def admissible(setting: Setting, verdict: Verdict) -> Verdict:
    """The methods for 0/1 vectors do not know that a measure may take only some of them."""
    is_taken = verdict.example is None or verdict.example.is_within(setting.narrower)
    return verdict if is_taken else unknown(_OUTSIDE)


def is_plain(trees: Sequence[Node], setting: Setting) -> bool:
    """Whether they read the rows directly. Counts do so only on 0/1 vectors."""
    is_foreign = foreign_part(trees) or any(map(has_scans, trees))
    return not is_foreign and (setting.domain == "binary" or not any(map(uses_counts, trees)))


def restricted_to(setting: Setting, trees: Sequence[Node]) -> Setting:
    """Without the parameters that only the views or other terms have."""
    names = free_parameters([*trees, *setting.conditions, *setting.pair_conditions])
    return replace(setting, positive=tuple(name for name in setting.positive if name in names))

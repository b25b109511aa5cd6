"""The one entry point for each question. These can hang, so they run in the worker.

A tree with views goes to `composed`, and any other to `plain`. `offer` is given each answer on the way,
to stand in if time runs out.
"""

from collections.abc import Callable
from functools import partial

from simdsl.checker.claim import Fixed
from simdsl.checker.setting import Setting, foreign_part
from simdsl.ir.tree import Node
from simdsl.proofs import composed, plain
from simdsl.proofs.properties import PROPERTIES
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown

_OUTSIDE = "The formula fails on vectors that the measure does not take. No other failure was found."


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    question = composed.prove if foreign_part([claim]) else plain.prove
    return _ask(partial(question, claim), setting, offer)


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    question = composed.equivalent if foreign_part([first, second]) else plain.equivalent
    return _ask(partial(question, first, second, fixed), setting, offer)


def check(tree: Node, name: str, setting: Setting, offer: Offer = ignore) -> Verdict:
    question = composed.check if foreign_part([tree]) else plain.check
    return _ask(partial(question, tree, PROPERTIES[name]), setting, offer)


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    def within(found: Range) -> Range:
        """Bounds over all 0/1 vectors hold for those that sum to 1, but need not be the best."""
        if setting.domain != "binary" or "proportions" not in setting.narrower:
            return found
        return Range(found.low, found.high, steps=("These bounds hold for all 0/1 vectors.",))

    if foreign_part(setting.pair_conditions):
        return plain.unbounded("No bound was proved.")
    question = composed.bounds if foreign_part([tree]) else plain.bounds
    return within(question(tree, setting, lambda early: offer(within(early))))


def _ask(question: Callable[[Setting, Offer], Verdict], setting: Setting, offer: Offer) -> Verdict:
    def within(verdict: Verdict) -> Verdict:
        """The methods for 0/1 vectors do not know that a measure may take only some of them."""
        is_taken = verdict.example is None or verdict.example.is_within(setting.narrower)
        return verdict if is_taken else unknown(_OUTSIDE)

    if foreign_part(setting.pair_conditions):
        return unknown("An assumption uses a view of the data, and no method reasons about those.")
    return within(question(setting, lambda early: offer(within(early))))

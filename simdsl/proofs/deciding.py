"""The one driver, from claims about trees without views to a verdict for all values of the parameters.

A counterexample refutes a claim only for its own values. The strategy then looks for the exact condition on
the parameters, and the claim counts as refuted only if no values meet that.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from simdsl.ir.logic import eq, no
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node
from simdsl.proofs.binary.problem import comparison, require_possible
from simdsl.proofs.claims import MATRIX_FORMS, SameOrder, spelt_out
from simdsl.proofs.common.claim import Claim, Fixed, Use
from simdsl.proofs.common.replay import Counterexample, refutation
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.count_strategy import CountStrategy
from simdsl.proofs.linking import with_link
from simdsl.proofs.scan_strategy import ScanStrategy
from simdsl.proofs.vector_strategy import VectorStrategy
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown

Strategy = CountStrategy | VectorStrategy
"""How some claims are decided together, on one kind of data. The two have the same methods."""

IS_FALSE = "The claim is false at these x and y."


def decide_comparison(tree: Node, setting: Setting, offer: Offer) -> Verdict:
    if setting.domain == "binary":
        return decide([comparison(tree)], setting, offer)
    return decide([Claim((whole := Use(tree),), no(eq(whole.symbol, 0)), IS_FALSE)], setting, offer)


def decide_order(fixed: Fixed, first: Node, second: Node, setting: Setting, offer: Offer) -> Verdict:
    """Whether two measures rank alike, and if they do not, whether they rank in opposite orders."""
    alike, opposite = (SameOrder.of(first, second, fixed, direction) for direction in (1, -1))
    offer(verdict := decide([alike], setting, offer))
    with suppress(TooManyCases):
        if verdict.status == "refuted" and (reverse := _strategy([opposite], setting).proof(setting)):
            verdict = replace(verdict, reversed=True, link=reverse.link)
            offer(verdict)
        if verdict.status == "proved" or verdict.reversed:
            return with_link(verdict, alike, setting)
    return verdict


def decide(claims: Sequence[Claim], setting: Setting, offer: Offer) -> Verdict:
    require_possible(setting)
    strategy = _strategy(claims, setting)
    try:
        return _decide(strategy, setting, offer)
    except TooManyCases as gap:
        cause = str(gap)
    with suppress(TooManyCases):  # The pairs that take no limit can still refute the claims.
        verdict = _decide(strategy, replace(setting, defined_only=True), ignore)
        if verdict.status in ("refuted", "proved"):
            return unknown(cause, VectorStrategy.as_written) if verdict else verdict
    return unknown(cause)


def _strategy(claims: Sequence[Claim], setting: Setting) -> Strategy:
    if any(has_scans(tree) for claim in claims for tree in claim.trees):
        return ScanStrategy(claims)
    # A quadratic form has any number of vectors, so no layout of counts holds it.
    has_form = any(isinstance(claim, MATRIX_FORMS) for claim in claims)
    return CountStrategy(claims) if setting.domain == "binary" and not has_form else VectorStrategy(claims)


def _decide(strategy: Strategy, setting: Setting, offer: Offer) -> Verdict:
    outcome = strategy.attempt(setting)
    if isinstance(outcome, Verdict):
        answers: Iterable[Verdict] = [outcome]
    elif outcome.example.parameters:
        answers = strategy.generalised(outcome, setting)
    else:
        shown = spelt_out(outcome, setting)
        witness = Witness.of(outcome.example, outcome.claim.weights)
        answers = [Verdict("refuted", strategy.format_failure(shown), shown.example, witnesses=(witness,))]
    for verdict in answers:
        offer(verdict)
    if verdict.status in ("proved", "conditional") or setting.defined_only:
        return verdict
    written = replace(setting, defined_only=True)
    still_fails = isinstance(outcome, Counterexample) and refutation(outcome.claim, outcome.example, written)
    if not still_fails and strategy.may_hold_as_written(verdict, setting) and strategy.proof(written):
        notes = (*verdict.notes, strategy.as_written)
        verdict = replace(verdict, notes=notes, only_at_resolved_forms=verdict.is_decided)
    return verdict

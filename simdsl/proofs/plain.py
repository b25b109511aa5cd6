"""Which method answers each question about trees without views."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import sympy

from simdsl.checker.claim import Claim, Fixed, Use
from simdsl.checker.setting import Setting, TooManyCases
from simdsl.errors import FormulaError
from simdsl.ir.logic import eq, no
from simdsl.ir.tree import ONE, ZERO, Node
from simdsl.proofs import ranges
from simdsl.proofs.binary.problem import CountProblem, comparison
from simdsl.proofs.claims import QuadraticForm
from simdsl.proofs.count_strategy import CountStrategy
from simdsl.proofs.deciding import Strategy, decide, decide_order
from simdsl.proofs.properties import Property
from simdsl.proofs.vector_strategy import VectorStrategy
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown

IS_FALSE = "The claim is false at these x and y."
_QUICK = 200


def prove(tree: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    if setting.domain == "binary":
        return settle([comparison(tree)], setting, offer)
    return settle([Claim((whole := Use(tree),), no(eq(whole.symbol, 0)), IS_FALSE)], setting, offer)


def check(tree: Node, row: Property, setting: Setting, offer: Offer = ignore) -> Verdict:
    return settle(row.claims(tree), setting, offer)


def settle(claims: Sequence[Claim], setting: Setting, offer: Offer = ignore) -> Verdict:
    # A quadratic form has any number of vectors, so no layout of counts holds it.
    has_form = any(isinstance(claim, QuadraticForm) for claim in claims)
    strategy = VectorStrategy(claims) if has_form else _strategy(setting)(claims)
    return _within_reach(partial(decide, strategy), setting, offer)


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    return _within_reach(partial(decide_order, _strategy(setting), first, second, fixed), setting, offer)


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    require_possible(setting)
    try:
        return ranges.bounds(tree, setting, offer)
    except TooManyCases as gap:
        return unbounded(str(gap))


def unbounded(reason: str) -> Range:
    return Range(-sympy.oo, sympy.oo, steps=(reason,))


def require_possible(setting: Setting) -> None:
    """Assumptions that nothing meets would prove every claim."""
    counted = setting if setting.domain == "binary" else replace(setting, pair_conditions=())
    never = CountProblem(Claim((Use(ONE),), ZERO), counted)
    if (counted.conditions or counted.pair_conditions) and never.is_proved(_QUICK):
        raise FormulaError(f"Nothing meets all these assumptions: {setting}.")


def _strategy(setting: Setting) -> type[Strategy]:
    return CountStrategy if setting.domain == "binary" else VectorStrategy


def _within_reach(question: Callable[[Setting, Offer], Verdict], setting: Setting, offer: Offer) -> Verdict:
    """Where the limits have too many cases, the pairs that take none can still refute a claim."""
    require_possible(setting)
    try:
        return question(setting, offer)
    except TooManyCases as gap:
        cause = str(gap)
    verdict = question(replace(setting, defined_only=True), ignore)
    if verdict.status == "refuted":
        return verdict
    return unknown(cause, VectorStrategy.as_written) if verdict.status == "proved" else unknown(cause)

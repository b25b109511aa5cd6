"""The one driver, from claims to a verdict for all values of the free parameters.

A counterexample refutes a claim only for its own values. The strategy then looks for the exact condition on
the parameters, and the claim counts as refuted only if no values meet that.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace

from simdsl.checker.claim import Claim, Fixed
from simdsl.checker.replay import Counterexample, refutation
from simdsl.checker.setting import Setting
from simdsl.ir.tree import Node
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.verdict import Offer, Verdict


class Strategy(ABC):
    """How some claims are decided together, on one kind of data."""

    as_written: str
    """The remark for claims that are proved once the resolved forms are left out."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.claims = list(claims)
        self.trees = list(dict.fromkeys(tree for claim in self.claims for tree in claim.trees))

    @abstractmethod
    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        """A proof for all parameters, a failure for some, or "unknown"."""

    @abstractmethod
    def proof(self, setting: Setting) -> Verdict | None:
        """The same, for a caller that has no use for a failure."""

    @abstractmethod
    def format_failure(self, found: Counterexample) -> tuple[str, ...]: ...

    @abstractmethod
    def generalised(self, found: Counterexample, setting: Setting) -> Iterator[Verdict]:
        """Ever better answers for all parameters, given that some fail. There is at least one."""

    @abstractmethod
    def may_hold_as_written(self, verdict: Verdict, setting: Setting) -> bool:
        """Whether a proof without the resolved forms is worth trying."""

    def finished(self, verdict: Verdict, setting: Setting) -> Verdict:
        """A proof, with what is worth adding once it has been offered."""
        return verdict


def proved(steps: Iterable[str] | None) -> Verdict | None:
    return None if steps is None else Verdict("proved", tuple(steps))


def decide(strategy: Strategy, setting: Setting, offer: Offer) -> Verdict:
    outcome = strategy.attempt(setting)
    if isinstance(outcome, Verdict):
        answers: Iterable[Verdict] = [outcome]
    elif outcome.example.parameters:
        answers = strategy.generalised(outcome, setting)
    else:
        answers = [Verdict("refuted", strategy.format_failure(outcome), outcome.example)]
    for verdict in answers:
        offer(verdict)
    if verdict.status == "proved":
        return strategy.finished(verdict, setting)
    if verdict.status == "conditional" or setting.defined_only:
        return verdict
    written = replace(setting, defined_only=True)
    still_fails = isinstance(outcome, Counterexample) and refutation(outcome.claim, outcome.example, written)
    if not still_fails and strategy.may_hold_as_written(verdict, setting) and strategy.proof(written):
        steps = (*verdict.steps, strategy.as_written)
        verdict = replace(verdict, steps=steps, only_at_resolved_forms=verdict.is_decided)
    return verdict


def decide_order(
    kind: type[Strategy], first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer
) -> Verdict:
    """Whether two measures rank alike, and if they do not, whether they rank in opposite orders."""
    alike, opposite = (kind([SameOrder.of(first, second, fixed, direction)]) for direction in (1, -1))
    verdict = decide(alike, setting, offer)
    offer(verdict)
    if verdict.status != "refuted" or not (reverse := opposite.proof(setting)):
        return verdict
    verdict = replace(verdict, steps=(*verdict.steps, *reverse.steps), reversed=True, link=reverse.link)
    offer(verdict)
    return opposite.finished(verdict, setting)

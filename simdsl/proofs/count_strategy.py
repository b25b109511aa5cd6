"""The strategy for 0/1 vectors: counterexample-guided refinement of the condition on the parameters.

Each counterexample gives a necessary condition, and the claims are tried again under all such conditions.
If they are proved, the conditions are sufficient too. If no parameters meet them, the claims fail for all.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from simdsl.ir.logic import defined, every, implies
from simdsl.ir.polynomials import TooHard
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.sympy_text import format_plain
from simdsl.ir.tree import Node
from simdsl.proofs.binary.equivalence import OrderProblem
from simdsl.proofs.binary.layouts import layout_for
from simdsl.proofs.binary.monotone import OneMoreProblem
from simdsl.proofs.binary.moved import MovedProblem
from simdsl.proofs.binary.parameters import always, as_sympy, shortest
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.binary.through_metric import TriangleProblem
from simdsl.proofs.claims import Moved, OneMore, SameOrder, Triangle, spelt_out
from simdsl.proofs.common.claim import XY, Claim, Use
from simdsl.proofs.common.exact import format_apart
from simdsl.proofs.common.example import CELLS, NAMES, Pair
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting, conjuncts
from simdsl.proofs.linking import with_link
from simdsl.proofs.signs.region import parameter_unknowns
from simdsl.proofs.signs.steps import PRIMES
from simdsl.proofs.verdict import Verdict, unknown

_PROBLEMS: dict[type[Claim], type[CountProblem[Any]]] = {
    Moved: MovedProblem,
    OneMore: OneMoreProblem,
    Triangle: TriangleProblem,
    SameOrder: OrderProblem,
}
_MOST_TURNS = 8
_NOT_FOUND = "No counterexample was found among small, large and lopsided tables"
_MAY_BE_UNDEFINED = (
    "The claim holds wherever its formulas have values. But one may have none on some pairs, not even as a "
    "limit. Pass defined_only=True to leave those out."
)
_UNDECIDED = "So it fails for some values of the parameters. Which ones is not known; assume= narrows them."


def problem_of(claim: Claim, setting: Setting) -> CountProblem[Any]:
    return _PROBLEMS.get(type(claim), CountProblem)(claim, claim.within(setting), layout_for(claim))


class CountStrategy:
    as_written = (
        "A formula is indeterminate there as written, and takes its limit. "
        "Wherever all are defined as written, the claim is proved: pass defined_only=True."
    )

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.claims = [part for claim in claims for part in _split(claim)]

    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        """A proof for all parameters, a counterexample for some, or "unknown"."""
        problems = [problem_of(claim, setting) for claim in self.claims]
        if found := next(filter(None, (problem.find() for problem in problems)), None):
            return found
        proofs, unproved = [], []
        for problem in problems:
            if isinstance(outcome := problem.prove(), Counterexample):
                return outcome
            if outcome is None:
                unproved.append(problem.claim.goal)
            else:
                proofs.append(outcome)
        if unproved:
            return unknown(f"{_NOT_FOUND}, and no proof that {', or that '.join(unproved)}.")
        steps = [step for proof in proofs for step in proof.steps]
        if not setting.defined_only and any(_may_be_undefined(claim, setting) for claim in self.claims):
            return unknown(_MAY_BE_UNDEFINED, *steps)
        kept = (step for place, step in enumerate(steps) if step != PRIMES or steps.index(step) == place)
        return replace(proofs[0], steps=tuple(kept))

    def proof(self, setting: Setting) -> Verdict | None:
        outcome = self.attempt(setting)
        return outcome if isinstance(outcome, Verdict) and outcome.status == "proved" else None

    def format_failure(self, found: Counterexample) -> tuple[str, ...]:
        claim, example, values = found
        given = example.format_parameters()
        tables = []
        for first, second in claim.pairs:
            counts = ", ".join(str(example.entries((first, second))[cell]) for cell in CELLS.values())
            tables.append(f"({counts}) for ({NAMES[first]}, {NAMES[second]})")
        texts = zip(values, format_apart(values.values()), strict=True)
        replayed = ", ".join(f"{symbol} = {text}" for symbol, text in texts)
        return (
            f"Take {given + ', and ' if given else ''}the counts (a, b, c, d) = {' and '.join(tables)}.",
            f"Exact replay gives {replayed}, against the claim that {claim.goal}.",
        )

    def generalised(self, found: Counterexample, setting: Setting) -> Iterator[Verdict]:
        """Ever better answers for all parameters, given that some fail."""
        shown = spelt_out(found, setting)
        steps, example = list(self.format_failure(shown)), shown.example
        yield Verdict("unknown", (*steps, _UNDECIDED), example)
        unknowns, condition = parameter_unknowns(setting, (u for c in self.claims for u in c.trees)), ONE
        for turn in range(_MOST_TURNS):
            before = condition
            for needed, reason in problem_of(found.claim, setting).necessary_conditions(found.example, turn):
                with suppress(TooHard):
                    if not always(implies(condition, needed), setting, unknowns):
                        condition = shortest(every(condition, needed), setting, unknowns)
                        steps.append(_format_necessity(reason, condition))
                if condition is ZERO:
                    yield Verdict("refuted", tuple(steps), example)
                    return
            if condition is before:
                break
            if isinstance(outcome := self.attempt(narrow := setting.assuming(condition)), Counterexample):
                found = outcome
                continue
            if outcome.status == "proved":
                steps += ["Conversely, let that condition hold.", *outcome.steps]
                verdict = Verdict("conditional", tuple(steps), example, as_sympy(condition), outcome.link)
                yield verdict
                if isinstance(found.claim, SameOrder):
                    yield with_link(verdict, found.claim, narrow)
            else:
                yield Verdict("unknown", (*steps, "Let that hold.", *outcome.steps), example)
            return
        yield Verdict("unknown", (*steps, _UNDECIDED), example)

    def may_hold_as_written(self, verdict: Verdict, setting: Setting) -> bool:
        """Whether a proof without the resolved forms is worth trying."""
        return verdict.status == "refuted"


def _split(claim: Claim) -> list[Claim]:
    """One claim for each conjunct. Assumptions are about (x, y), and not about (y, x) or (x, x)."""
    assumed = tuple(dict.fromkeys([XY, *(pair for pair in claim.pairs if pair[0] < pair[1])]))
    parts = [claim.relation] if claim.words else conjuncts(claim.relation)
    return [replace(claim, relation=part, assumed=assumed) for part in parts]


def _may_be_undefined(claim: Claim, setting: Setting) -> bool:
    """Whether a use may lack a value, even as a limit. The claim is then proved only with `defined_only`."""
    setting = claim.within(setting)
    uses = [
        use for use in claim.uses if setting.facts(setting.resolved_with_means(use.tree)).may_be_undefined
    ]
    if claim.vector_count > 2:  # Any pair can stand for (x, y), but only some are under the assumptions.
        free = replace(setting, pair_conditions=())
        return not all(_has_value(use.tree, XY, setting if use.pair in claim.pairs else free) for use in uses)
    return not all(_has_value(u.tree, u.pair if setting.pair_conditions else XY, setting) for u in uses)


@lru_cache(maxsize=256)
def _has_value(tree: Node, pair: Pair, setting: Setting) -> bool:
    use = Use(tree, pair)
    return CountProblem(Claim((use,), defined(use.symbol), applies=ONE, assumed=(XY,)), setting).is_proved()


def _format_necessity(reason: str, condition: Node) -> str:
    if condition is ZERO:
        return f"The claim must also hold {reason}, which leaves no values for the parameters."
    return f"The claim must hold {reason}. So it needs {format_plain(as_sympy(condition))}."

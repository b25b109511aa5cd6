"""The strategy for 0/1 vectors: counterexample-guided refinement of the condition on the parameters.

Each counterexample gives a necessary condition, and the claims are tried again under all such conditions.
If they are proved, the conditions are sufficient too. If no parameters meet them, the claims fail for all.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, starmap
from typing import Any

from simdsl.ir.logic import defined, every, implies, no
from simdsl.ir.polynomials import TooHard
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.sympy_text import format_plain
from simdsl.ir.tree import Node
from simdsl.proofs.binary.baseline import within_setting
from simdsl.proofs.binary.conditions import necessities
from simdsl.proofs.binary.equivalence import OrderProblem
from simdsl.proofs.binary.layouts import layout_for
from simdsl.proofs.binary.parameters import always, as_sympy, shortest, solved
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import Baseline, SameOrder, spelt_out
from simdsl.proofs.common.claim import XY, Claim
from simdsl.proofs.common.exact import format_apart
from simdsl.proofs.common.example import CELLS, NAMES
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting, conjuncts
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.linking import with_link
from simdsl.proofs.signs.unknowns import parameter_unknowns
from simdsl.proofs.verdict import FOR_ALL, Verdict, unknown
from simdsl.proofs.witnesses import breaks

_MOST_TURNS = 8
_NOT_FOUND = "No counterexample was found among small, large and lopsided tables"
_MAY_BE_UNDEFINED = (
    "The claim holds wherever its formulas have values. But one may have none on some pairs, not even as a "
    "limit. Pass defined_only=True to leave those out."
)
_UNDECIDED = "So it fails for some values of the parameters. Which ones is not known; assume= narrows them."


def problem_of(claim: Claim, setting: Setting) -> CountProblem[Any]:
    problem: type[CountProblem[Any]] = OrderProblem if isinstance(claim, SameOrder) else CountProblem
    return problem(claim, claim.within(setting), layout_for(claim))


class CountStrategy:
    as_written = (
        "A formula is indeterminate there as written, and takes its limit. "
        "Wherever all are defined as written, the claim is proved: pass defined_only=True."
    )

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.claims = [part for claim in claims for part in _split(claim)]

    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        """A proof for all parameters, a counterexample for some, or "unknown"."""
        outcome = self._attempt(setting)
        if isinstance(outcome, Counterexample) and isinstance(outcome.claim, Baseline):
            return within_setting(outcome, outcome.claim.within(setting))
        return outcome

    def _attempt(self, setting: Setting) -> Verdict | Counterexample:
        problems = [problem_of(claim, setting) for claim in self.claims]
        problems = list(dropwhile(CountProblem.is_evident, problems))
        if found := next(filter(None, (problem.find() for problem in problems)), None):
            return found
        unproved, written = [], replace(setting, defined_only=True)
        for problem in problems:
            if isinstance(outcome := None if _lacks_a_value(problem) else problem.prove(), Counterexample):
                return outcome
            if outcome is None:
                unproved.append(problem.claim)
        if not unproved:
            told = (f"It is shown that {u.goal}." for u in self.claims if isinstance(u, Baseline))
            return Verdict("proved", tuple(told))
        if any(_may_be_undefined(claim, setting) for claim in unproved):
            outcomes = (problem_of(claim, written).prove() for claim in unproved)
            outcome = next((u for u in outcomes if not isinstance(u, Verdict)), unknown(_MAY_BE_UNDEFINED))
            if outcome is not None:
                return outcome
        return unknown(f"{_NOT_FOUND}, and no proof that {', or that '.join(u.goal for u in unproved)}.")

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
        story, example = self.format_failure(shown), shown.example
        yield Verdict("unknown", (*story, _UNDECIDED), example)
        unknowns, condition = parameter_unknowns(setting, (u for c in self.claims for u in c.trees)), ONE
        cases: tuple[Witness, ...] = ()
        for turn in range(_MOST_TURNS):
            before, may_guess = condition, True
            for needed, witness in necessities(problem_of(found.claim, setting), found.example, turn):
                with suppress(TooHard):
                    if (witness.ratio and not may_guess) or always(
                        implies(condition, needed), setting, unknowns
                    ):
                        continue
                    shorter = shortest(every(condition, needed), setting, unknowns)
                    lost = setting.assuming(condition, no(shorter))
                    if not witness.ratio or (may_guess := breaks(witness, found.claim, lost)):
                        condition, cases = shorter, (*cases, witness._replace(unless=shorter))
                if condition is ZERO:
                    yield Verdict("refuted", (*story, FOR_ALL), example, witnesses=cases)
                    return
            if condition is before:
                break
            narrow = setting.assuming(solved(condition))
            if isinstance(outcome := self.attempt(narrow), Counterexample):
                found = outcome
                continue
            if outcome.status != "proved":
                yield Verdict("unknown", (*story, _format_need(condition), *outcome.notes), example)
                return
            yield (verdict := Verdict("conditional", story, example, as_sympy(condition), witnesses=cases))
            if isinstance(found.claim, SameOrder):
                yield with_link(verdict, found.claim, narrow)
            return
        known = _UNDECIDED if condition is ONE else _format_need(condition)
        yield Verdict("unknown", (*story, known), example)

    def may_hold_as_written(self, verdict: Verdict, setting: Setting) -> bool:
        """Whether a proof without the resolved forms is worth trying."""
        return verdict.status == "refuted"


def _split(claim: Claim) -> list[Claim]:
    """One claim for each conjunct. Assumptions are about (x, y), and not about (y, x) or (x, x)."""
    assumed = tuple(dict.fromkeys([XY, *(pair for pair in claim.pairs if pair[0] < pair[1])]))
    parts = [claim.relation] if claim.words else conjuncts(claim.relation)
    return [replace(claim, relation=part, assumed=assumed) for part in parts]


def _lacks_a_value(problem: CountProblem[Any]) -> bool:
    """On some table, even as a limit. Then no proof need be sought."""
    uses = [use for use in problem.claim.uses if use.pair == XY]
    claim = Claim(tuple(uses), every(*(defined(use.symbol) for use in uses)), applies=ONE)
    if not (uses and problem.claim.applies is None and _may_be_undefined(claim, problem.setting)):
        return False
    search = CountProblem(claim, problem.setting)
    tables = (
        (counts, values) for values in search.samples for counts in search.candidates(values, large=False)[:1]
    )
    return any(starmap(search.confirmed, tables))


def _may_be_undefined(claim: Claim, setting: Setting) -> bool:
    facts = (setting.facts(setting.resolved_with_means(tree)) for tree in claim.trees)
    return not setting.defined_only and any(fact.may_be_undefined for fact in facts)


def _format_need(condition: Node) -> str:
    return f"It needs {format_plain(as_sympy(condition))}. Whether that is enough was not settled."

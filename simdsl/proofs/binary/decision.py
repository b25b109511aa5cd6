"""From statements to a verdict.

With free parameters, each counterexample gives a condition that the parameters must meet. The statements
are then tried again under all such conditions. If they are proved, the conditions are sufficient too; if no
parameters meet them, the claim fails for all.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from simdsl.checker.example import Example
from simdsl.checker.setting import Setting
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.sympy_text import format_plain
from simdsl.ir.tree import ONE, ZERO, Node
from simdsl.proofs.binary.layouts import PAIR, XY, Pair
from simdsl.proofs.binary.parameters import as_sympy, every, narrowed, parameter_unknowns, premises, shortest
from simdsl.proofs.binary.statement import Part, Statement
from simdsl.proofs.signs.proof import implies, is_proved
from simdsl.proofs.signs.steps import PRIMES
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown

_MOST_TURNS = 8
_NOT_FOUND = "No counterexample was found among small, large and lopsided tables"
_MAY_RAISE = (
    "The claim holds wherever its formulas have values. But one may have none on some pairs, not even as a "
    "limit. Pass defined_only=True to leave those out."
)
_RESOLVED = (
    "A formula is indeterminate there as written, and takes its limit. "
    "Wherever all are defined as written, the claim is proved: pass defined_only=True."
)


class Decision(NamedTuple):
    verdict: Verdict
    setting: Setting
    """Narrowed by the verdict's condition."""


class _Failure(NamedTuple):
    statement: Statement
    example: Example


def decide(statements: Sequence[Statement], setting: Setting, offer: Offer = ignore) -> Decision:
    outcome = _try(statements, setting)
    if isinstance(outcome, Verdict):
        return Decision(outcome, setting)
    decision = _with_condition(statements, setting, outcome, offer)
    verdict = decision.verdict
    written = replace(setting, defined_only=True)
    if verdict.status == "refuted" and not outcome.statement.fails_on(outcome.example, written):
        offer(verdict)
        if isinstance(narrow := _try(statements, written), Verdict) and narrow.status == "proved":
            verdict = replace(verdict, steps=(*verdict.steps, _RESOLVED), only_at_resolved_forms=True)
    return Decision(verdict, decision.setting)


def _try(statements: Sequence[Statement], setting: Setting) -> Verdict | _Failure:
    for statement in statements:
        if example := statement.find(setting):
            return _Failure(statement, example)
    steps: list[str] = []
    unproved = []
    for statement in statements:
        outcome = statement.prove(setting)
        if isinstance(outcome, Example):
            return _Failure(statement, outcome)
        steps += outcome or []
        unproved += [statement.goal] * (outcome is None)
    if unproved:
        return unknown(f"{_NOT_FOUND}, and no proof that {', or that '.join(unproved)}.")
    if not setting.defined_only and any(_may_raise(statement, setting) for statement in statements):
        return unknown(_MAY_RAISE, *steps)
    said_once = (step for place, step in enumerate(steps) if step != PRIMES or steps.index(step) == place)
    return Verdict("proved", tuple(said_once))


def _may_raise(statement: Statement, setting: Setting) -> bool:
    """A formula that can raise is proved only with `defined_only`."""
    parts = [part for part in statement.parts if setting.facts(setting.resolved(part.tree)).may_be_undefined]
    if not parts:
        return False
    # Each pair is under the assumptions, but for those that the same two vectors make.
    pairs = [XY, *(part.pair for part in parts if statement.layout is PAIR and setting.pair_conditions)]
    return not all(_has_value(part.tree, pair, setting) for part in parts for pair in pairs)


@lru_cache(maxsize=256)
def _has_value(tree: Node, pair: Pair, setting: Setting) -> bool:
    part = Part("S", tree, pair)
    alone = Statement(PAIR, (part,), ONE, "")
    value = alone.values(setting)[part.symbol]
    return is_proved(implies(alone.premises(setting), Node(Op.EQ, value, value)), alone.unknowns(setting))


def _with_condition(
    statements: Sequence[Statement], setting: Setting, first: _Failure, offer: Offer
) -> Decision:
    steps = first.statement.failure(first.example, setting)
    unknowns = parameter_unknowns(setting, (part.tree for one in statements for part in one.parts))
    if not unknowns.all:
        return Decision(Verdict("refuted", tuple(steps), first.example), setting)
    undecided = (
        "So it fails for some values of the parameters. Which ones is not known; assume= narrows them."
    )
    gave_up = Verdict("unknown", (*steps, undecided), first.example)
    offer(gave_up)
    condition: Node = ONE
    failure = first
    for turn in range(_MOST_TURNS):
        before = condition
        for need in failure.statement.needs(failure.example, setting, turn):
            with suppress(TooHard):
                if not is_proved(implies([*premises(setting), condition], need.condition), unknowns):
                    condition = shortest(every([condition, need.condition]), setting, unknowns)
                    steps.append(_need_step(need.reason, condition))
            if condition is ZERO:
                return Decision(Verdict("refuted", tuple(steps), first.example), setting)
        if condition is before:
            break
        outcome = _try(statements, narrow := narrowed(setting, condition))
        if isinstance(outcome, _Failure):
            failure = outcome
        elif outcome.status == "proved":
            steps += ["Conversely, let that condition hold.", *outcome.steps]
            return Decision(Verdict("conditional", tuple(steps), first.example, as_sympy(condition)), narrow)
        else:
            return Decision(replace(gave_up, steps=(*steps, "Let that hold.", *outcome.steps)), setting)
    return Decision(replace(gave_up, steps=(*steps, undecided)), setting)


def _need_step(reason: str, condition: Node) -> str:
    if condition is ZERO:
        return f"The claim must also hold {reason}, which leaves no values for the parameters."
    return f"The claim must hold {reason}. So it needs {format_plain(as_sympy(condition))}."

"""A statement's own letters, such as the k of a scale, for all values of which it must hold.

The provers know only parameters, on which a claim may be conditional. So one value of the letters refutes it,
and a proof takes them for parameters.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from simdsl.entries.library import builtin
from simdsl.errors import FormulaError
from simdsl.ir.sympy_text import format_plain
from simdsl.ir.tree import number, parameter
from simdsl.language.expansion import expand
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.trials import Assignment, assignments
from simdsl.proofs.properties import Statement
from simdsl.proofs.verdict import Offer, Status, Verdict, ignore, unknown

Question = Callable[[Statement, Setting, Offer], Verdict]

_OPEN = unknown("It was neither proved for all values of its letters, nor refuted at one.")


def for_all(question: Question, statement: Statement, setting: Setting, offer: Offer) -> Verdict:
    if not statement.letters:
        return question(statement, statement.within(setting), offer)
    rows = assignments(statement.given, *map(parameter, statement.letters))
    # Such claims are mostly idle at 0 and 1.
    for values in sorted(rows, key=lambda row: sum(u in (0, 1) or u % 1 > 0 for u in row.values()))[:1]:
        with suppress(FormulaError):  # No pair may meet the assumptions at these values.
            if (found := _failure_at(values, question, statement, setting, offer)) is not None:
                return found
    general = question(statement, statement.within(setting), ignore)
    if general.example is None:
        return general
    found = _failure_at(general.example.parameters, question, statement, setting, offer)
    return _OPEN if found is None else found


def _failure_at(
    assignment: Assignment, question: Question, statement: Statement, setting: Setting, offer: Offer
) -> Verdict | None:
    """What these values of the letters show of the whole statement, if it fails at them."""

    def is_proved(narrower: Setting) -> bool:
        return question(statement, statement.within(narrower), ignore).status == "proved"

    values = {name: assignment[name] for name in statement.letters if name in assignment}
    if len(values) < len(statement.letters) or any(values[name] % 1 for name in statement.whole):
        return None
    instance = statement.bound({parameter(name): number(value) for name, value in values.items()})
    found = question(instance, instance.within(setting), ignore)
    if found.example is None:
        return None
    taken = ", ".join(f"{name} = {value}" for name, value in values.items())
    example = replace(found.example, letters=values)
    found = replace(found, notes=(f"Let {taken}.", *found.notes), example=example)
    # That it holds under a condition, or as written, is so far proved for these values alone.
    status: Status = "refuted" if found.status == "refuted" else "unknown"
    weaker = Verdict(status, found.notes, example, witnesses=found.witnesses)
    offer(weaker)
    if found.status == "conditional":
        condition = expand(format_plain(found.condition), builtin(), is_printed=True).tree
        if not is_proved(setting.assuming(condition)):
            return weaker
        weaker = found
    holds_as_written = found.only_at_resolved_forms and is_proved(replace(setting, defined_only=True))
    return replace(weaker, only_at_resolved_forms=holds_as_written)

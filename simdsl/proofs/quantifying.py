"""A statement's own letters, such as the k of a scale, for all values of which it must hold.

The provers know only parameters, on which a claim may be conditional. So one value of the letters refutes it,
and a proof takes them for parameters.
"""

from collections.abc import Callable
from dataclasses import replace

from simdsl.checker.setting import Setting
from simdsl.entries.library import builtin
from simdsl.ir.sympy_text import format_plain
from simdsl.ir.tree import number, parameter
from simdsl.language.expansion import expand
from simdsl.proofs.falsify.trials import Assignment, assignments
from simdsl.proofs.properties import Statement
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown

Question = Callable[[Statement, Setting, Offer], Verdict]


def for_all(question: Question, statement: Statement, setting: Setting, offer: Offer) -> Verdict:
    if not statement.letters:
        return question(statement, statement.within(setting), offer)

    def in_general(narrower: Setting) -> Verdict:
        return question(statement, statement.within(narrower), ignore)

    def is_whole(values: Assignment) -> bool:
        return not any(values[name] % 1 for name in statement.whole)

    def failure_at(values: Assignment) -> Verdict | None:
        """What these values show of the whole statement, if it fails at them."""
        instance = statement.bound({parameter(name): number(values[name]) for name in statement.letters})
        found = question(instance, instance.within(setting), ignore)
        if found.example is None:
            return None
        taken = {name: values[name] for name in statement.letters}
        opening = f"Take {', '.join(f'{name} = {value}' for name, value in taken.items())}."
        example = replace(found.example, letters=taken)
        if found.status == "refuted":
            offer(
                verdict := Verdict(
                    "refuted",
                    (opening, *found.steps[: -1 if found.only_at_resolved_forms else None]),
                    example,
                )
            )
            if (
                found.only_at_resolved_forms
                and in_general(replace(setting, defined_only=True)).status == "proved"
            ):
                return replace(verdict, steps=(opening, *found.steps), only_at_resolved_forms=True)
            return verdict
        steps = (opening, "What follows is about that value alone.", *found.steps)
        offer(verdict := Verdict("unknown", steps, example))
        if found.status == "conditional":
            condition = expand(format_plain(found.condition), builtin(), is_printed=True).tree
            if (proof := in_general(setting.assuming(condition))).status == "proved":
                steps = (opening, *found.steps, "Under that condition it holds for all values.", *proof.steps)
                return replace(found, steps=steps, example=example)
        return verdict

    # Such claims are mostly idle at 0 and 1.
    rows = filter(is_whole, assignments(statement.given, *map(parameter, statement.letters)))
    plainest = min(rows, key=lambda row: sum(value in (0, 1) for value in row.values()), default=None)
    if plainest and (verdict := failure_at(plainest)) is not None:
        return verdict
    verdict = in_general(setting)
    if verdict.example is None:
        return verdict
    values = {**(plainest or {}), **verdict.example.parameters}
    found = failure_at(values) if values.keys() >= set(statement.letters) and is_whole(values) else None
    return (
        unknown("It was neither proved for all values of its letters, nor refuted at one.")
        if found is None
        else found
    )

"""The gate that every answer passes: it stands only as far as the checker accepts its certificate."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar, cast

import sympy

from simdsl.checker.certificate import VERSION, goals_of, leans_on_itself, verify
from simdsl.checker.goals import Goal, Step
from simdsl.checker.questions import SCORE, SIZE, Question
from simdsl.checker.steps import Replays
from simdsl.checker.values import is_composed
from simdsl.checker.views import transforms_in
from simdsl.errors import CertificateError, FormulaError
from simdsl.ir.logic import every, no, some
from simdsl.ir.ops import COMPARISONS
from simdsl.ir.symbols import ZERO, N
from simdsl.ir.sympy_form import NoValue, from_sympy
from simdsl.ir.tree import Node, number, parameter
from simdsl.proofs import prover, tactics, witnesses  # noqa: F401
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.headers import Header
from simdsl.proofs.telling.holes import holes_of
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown
from simdsl.proofs.writing import Writer

Answer = TypeVar("Answer", Verdict, Range)
Asserted = dict[str, Any]

_UNCHECKED = "The search took it to be {}, but gave no proof that the checker accepts."
_LOGIC: dict[Any, Callable[..., Node]] = {sympy.And: every, sympy.Or: some, sympy.Not: no}
_COMPARISONS = {op.infix: op for op in COMPARISONS}


def certified(header: Header, search: Callable[[Offer], Answer], offer: Offer = ignore) -> Answer:
    """The answer of a search, and each that it offers on the way, with a certificate or else as unknown."""
    prover.forget_failures()
    gate = Gate(header)
    return gate.passed(search(offer if offer is ignore else lambda early: offer(gate.passed(early))))


class Gate:
    def __init__(self, header: Header) -> None:
        self._header, self._question = header, Question(header)
        self._proofs: dict[Goal, Step] = {}
        self._replays: Replays = {}
        self._has_views = any(is_composed(u) or transforms_in(u) for u in self._question.trees)
        self._last: tuple[Any, Any] = None, None

    def passed(self, answer: Answer) -> Answer:
        if answer is not self._last[0]:  # A search mostly ends with what it last offered.
            self._last = answer, self._range(answer) if isinstance(answer, Range) else self._verdict(answer)
        return cast(Answer, self._last[1])

    def _verdict(self, verdict: Verdict) -> Verdict:
        is_open = not (verdict.is_decided or verdict.example) and self._has_views
        # The search follows only one list of views.
        if is_open and self._is_proved("proved", {}, ()) and not self._is_vacuous():
            verdict = Verdict("proved")
        if not verdict.is_decided:
            return replace(verdict, link=None, reversed=False, only_at_resolved_forms=False)
        asserted: Asserted = {}
        shown = [Witness.of(verdict.example, verdict.example.weights)] if verdict.example else []
        cases = verdict.witnesses or shown
        if verdict.example and verdict.example.letters:
            asserted["letters"] = {name: number(u) for name, u in verdict.example.letters.items()}
        with suppress(NoValue, CertificateError):
            if verdict.status == "conditional":
                asserted["condition"] = as_condition(verdict.condition)
            if self._is_proved(verdict.status, asserted, cases):
                for more in _remarks(verdict):
                    asserted |= more if self._is_proved(verdict.status, asserted | more, cases) else {}
                flags: Asserted = {name: name in asserted for name in ("reversed", "only_at_resolved_forms")}
                verdict = replace(verdict, link=verdict.link if "link" in asserted else None, **flags)
                return self._with_certificate(verdict, verdict.status, asserted)
        return unknown(_UNCHECKED.format(verdict.status))

    def _is_vacuous(self) -> bool:
        """Whether the hypotheses of some part of the claim also prove its opposite, as nothing meets them."""
        parts = (part for part in self._question.holds().parts if part.given)
        return any(prover.prove(u.holds(no(u.term) if u.kind == "holds" else ZERO)) for u in parts)

    def _range(self, found: Range) -> Range:
        """Each end is the strongest that is proved of what the search says."""
        bounds, nothing = [-sympy.oo, sympy.oo], {"low": _end(-sympy.oo), "high": _end(sympy.oo)}
        asserted = dict(nothing)
        for place, (name, bound) in enumerate(zip(nothing, found, strict=True)):
            tried = product(dict.fromkeys([found.tight[place], False]), [found.attained[place], None])
            cases = list(filter(None, found.witnesses[place : place + 1]))
            with suppress(NoValue):
                for end in (_end(bound, tight, met if tight else None) for tight, met in tried):
                    if self._is_proved("proved", nothing | {name: end}, cases):
                        asserted[name], bounds[place] = end, bound
                        break
        low, high = asserted.values()
        tight = low.get("tight", False), high.get("tight", False)
        attained = low.get("attained", tight[0] and None), high.get("attained", tight[1] and None)
        checked = replace(found, low=bounds[0], high=bounds[1], tight=tight, attained=attained)
        with suppress(CertificateError):
            return self._with_certificate(checked, "proved", asserted)
        return Range(-sympy.oo, sympy.oo, notes=(_UNCHECKED.format(found),))

    def _is_proved(self, status: str, asserted: Asserted, cases: Sequence[Witness]) -> bool:
        with suppress(CertificateError, FormulaError):
            return all(self._proof(goal, cases) for _, goal in goals_of(self._question, status, asserted))
        return False

    def _proof(self, goal: Goal, cases: Sequence[Witness]) -> Step | None:
        if goal not in self._proofs:
            prover.forget_failures("fails")  # This answer may bring other witnesses.
            with witnesses.suggested(cases):
                proof = prover.prove(goal)
            if proof is None or leans_on_itself(proof):
                return None
            self._proofs[goal] = proof
        return self._proofs[goal]

    def _with_certificate(self, answer: Answer, status: str, asserted: Asserted) -> Answer:
        writer, goals = Writer(), goals_of(self._question, status, asserted)

        def written(given: Any) -> Any:
            if isinstance(given, dict):
                return {key: written(value) for key, value in given.items()}
            return writer.term(given) if isinstance(given, Node) else given

        data = {"version": VERSION, "claim": self._question.claim, **self._header, "status": status}
        data |= written(asserted) | {"proofs": {name: writer.step(self._proofs[u]) for name, u in goals}}
        certificate = json.loads(json.dumps(data | {"terms": writer.terms, "steps": writer.steps}))
        holes = holes_of(verify(certificate, self._replays))
        return replace(answer, certificate=certificate, holes=holes, witnesses=())


def _remarks(verdict: Verdict) -> Iterator[Asserted]:
    """What may be dropped from a verdict, which still stands."""
    yield from ({name: True} for name in ("reversed", "only_at_resolved_forms") if getattr(verdict, name))
    with suppress(NoValue):
        if verdict.link is not None:
            yield {"link": as_term(verdict.link, SCORE, SIZE, N)}


def _end(bound: Any, is_tight: bool = False, is_attained: bool | None = None) -> Asserted:
    flags = {"tight": is_tight or None, "attained": is_attained}
    return {"bound": as_term(bound)} | {name: flag for name, flag in flags.items() if flag is not None}


def as_term(form: Any, *variables: Node) -> Node:
    """What is certified is the very form that the user is shown."""
    form, known = sympy.S(form), {u.value: u for u in variables}
    leaves = {u: known.get(u.name) or parameter(u.name) for u in form.free_symbols}
    return from_sympy(form, leaves, with_cases=True)


def as_condition(form: Any) -> Node:
    if form.is_Relational:
        return Node(_COMPARISONS[form.rel_op], *map(as_term, form.args))
    if form.func not in _LOGIC:
        raise NoValue
    return _LOGIC[form.func](*map(as_condition, form.args))

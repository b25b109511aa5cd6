"""Claims about measures, put to the provers in the worker."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from simdsl.analysis.assumptions import require_objects
from simdsl.analysis.witnesses import pasteable
from simdsl.analysis.worker import OutOfTime, offer, run
from simdsl.checker.claim import Fixed
from simdsl.checker.setting import Setting, sides
from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.language.entry import Kind
from simdsl.language.syntax import parse
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs import questions
from simdsl.proofs.clock import cut_short, no_answer, watched
from simdsl.proofs.properties import PROPERTIES
from simdsl.proofs.verdict import Range, Verdict, unknown

ROOT = "root_"


def check(measure: Definition, name: str, setting: Setting, timeout: float) -> Verdict:
    require_objects(measure, or_transfer=PROPERTIES[name].of_transfers)
    verdict = _ask(questions.check, measure.tree, name, setting=setting, timeout=timeout)
    return _with_context(verdict, f"{measure} {PROPERTIES[name].sentence}", setting, {"m": measure})


def check_directed(
    measure: Definition, name: str, kind: Kind | None, setting: Setting, timeout: float
) -> Verdict:
    """A measure of the other kind than the property is meant for is turned round, to 1 - S or -D.

    With `root_` before its name, it is asked of the square root of that.
    """
    row = PROPERTIES[name.removeprefix(ROOT)]
    if kind and row.kind and kind != row.kind:
        measure = combined(-U if kind == "distance" else 1 - U, measure)
    if name != row.name:
        measure = combined(U ** number(Fraction(1, 2)), measure)
    return check(measure, row.name, setting, timeout)


def value_range(measure: Definition, setting: Setting, timeout: float) -> Range:
    require_objects(measure)
    try:
        found: Range = run(watched, questions.bounds, measure.tree, setting, offer, timeout=timeout)
    except OutOfTime as late:
        found = cut_short(late.offered or Range(-sympy.oo, sympy.oo, steps=(no_answer(timeout),)))
    return replace(found, scope=str(setting))


def prove(claim: Definition, setting: Setting, timeout: float) -> Verdict:
    tree = claim.tree
    if claim.undefined is not None:  # It stands in for the formulas' values, and not for the claim's truth.
        tree, fill = tree.args
        tree = substitute(tree, {side: Node(Op.DEFINED, side, fill) for side in sides(tree)})
    verdict = _ask(questions.prove, tree, setting=setting, timeout=timeout)
    return _with_context(verdict, str(claim), setting, _sides(claim))


def equivalent(
    first: Definition, second: Definition, fixed: Fixed, setting: Setting, timeout: float
) -> Verdict:
    require_objects(first)
    require_objects(second)
    verdict = _ask(questions.equivalent, first.tree, second.tree, fixed, setting=setting, timeout=timeout)
    claim = f"{first} and {second} rank alike" + (f" for each fixed {fixed}" if fixed else "")
    return _with_context(verdict, claim, setting, {"m1": first, "m2": second})


def require_property(name: str, names: Collection[str]) -> None:
    if name not in names:
        hint = did_you_mean(str(name), names) or f" Choose from {', '.join(names)}."
        raise FormulaError(f"There is no property {name!r}.{hint}")


def _sides(claim: Definition) -> dict[str, Definition]:
    """The formulas that a plain comparison sets side by side; else the claim itself, worth 1 or 0."""
    syntax = parse(claim.text)
    if syntax.kind != "comparison" or claim.values:
        return {"claim": claim}
    texts = [claim.text[slice(*side.span)] for side in syntax.parts[::2] if side.kind != "number"]
    parts = [Definition(text, {}, undefined=claim.undefined, library=claim.library) for text in texts]
    if not parts or any(part.formula.tree not in walk(claim.tree) for part in parts):
        return {"claim": claim}  # Alone, a short name such as l1 is an entry and no parameter.
    return {f"m{place}": part for place, part in enumerate(parts, 1)}


def _ask(question: Callable[..., Verdict], *args: Any, setting: Setting, timeout: float) -> Verdict:
    try:
        verdict: Verdict = run(watched, question, *args, setting, offer, timeout=timeout)
    except OutOfTime as late:
        verdict = cut_short(unknown(no_answer(timeout)) if late.offered is None else late.offered)
    return verdict


def _with_context(
    verdict: Verdict, claim: str, setting: Setting, measures: Mapping[str, Definition]
) -> Verdict:
    example, on_bits = verdict.example, setting.domain == "binary"
    calls = pasteable(example, measures, on_bits=on_bits) if example else ()
    return replace(verdict, claim=claim, scope=str(setting), calls=calls)

"""Claims about measures: `prove`, `equivalent`, `check` and `range`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy

from simdsl.analysis.worker import DEFAULT_TIMEOUT, OutOfTime, offer, run
from simdsl.api.definition import Definition, LibrarySource
from simdsl.api.witnesses import pasteable
from simdsl.checker.setting import Fixed, Setting, sides
from simdsl.errors import FormulaError, did_you_mean, listed
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.entry import Domain, Entry
from simdsl.language.expansion import expand
from simdsl.language.syntax import parse
from simdsl.present.results.of_proofs import Range, Verdict
from simdsl.proofs import verdict as records
from simdsl.proofs.clock import cut_short, no_answer, watched
from simdsl.proofs.scoping import setting_for

Assumptions = str | Sequence[str] | None
MeasureLike = str | Definition | Entry

_DECLARE = " For a claim about parameters alone, name each in assume=."

_PROPERTIES = {
    "symmetric": "is symmetric",
    "positive": "is never negative",
    "normalized": "lies in [0, 1]",
    "maximal": "is maximal: S(x, x) >= S(x, y)",
    "monotone": "is monotone: it never falls with a, nor rises with b or c",
    "ignores_d": "ignores shared absences",
    "triangle": "obeys the triangle inequality",
    "metric": "is a metric",
    "psd": "is positive semi-definite",
}


class Verdicts(Definition):
    def check(
        self,
        name: str,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        defined_only: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Verdict:
        """Whether the formula, as written, has a property.

        The properties are symmetric, positive, normalized, maximal, monotone, ignores_d, triangle, metric
        and psd.

        >>> import simdsl as sd
        >>> sd.measure("1 - a/(a + theta*(b + c))").check("metric").condition
        theta >= 1
        """
        from simdsl.proofs import questions

        if name not in _PROPERTIES:
            hint = did_you_mean(str(name), _PROPERTIES) or f" Choose from {', '.join(_PROPERTIES)}."
            raise FormulaError(f"There is no property {name!r}.{hint}")
        setting = setting_of([self], assume, domain, defined_only)
        require_objects(self, or_transfer=name in ("positive", "normalized"))
        verdict = _ask(questions.check, self.tree, name, setting=setting, timeout=timeout)
        return _presented(verdict, f"{self} {_PROPERTIES[name]}", setting, {"m": self})

    def range(
        self,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        defined_only: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Range:
        """Proved bounds on the values, and whether each is known to be the best.

        >>> import simdsl as sd
        >>> sd.measure("phi").range()
        [-1, 1]
        """
        from simdsl.proofs import questions

        setting = setting_of([self], assume, domain, defined_only)
        require_objects(self)
        unbounded = Range(-sympy.oo, sympy.oo, steps=("No bound was proved.",), scope=str(setting))
        try:
            found: records.Range = run(watched, questions.bounds, self.tree, setting, offer, timeout=timeout)
        except OutOfTime as late:
            found = cut_short(late.offered or replace(unbounded, steps=(no_answer(timeout),)))
        return Range.of(replace(found, scope=str(setting)))


def prove(
    claim: MeasureLike,
    /,
    *,
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    library: LibrarySource = None,
) -> Verdict:
    """Whether a comparison of formulas holds for every pair of vectors.

    >>> prove("jaccard <= dice").status
    'proved'
    """
    from simdsl.proofs import questions

    whole = as_definition(claim, library)
    if whole.formula.tree.op not in TRUTHS and whole.formula.tree.op is not Op.NUMBER:
        raise FormulaError(
            f"A claim compares formulas, as in 'jaccard <= dice'. {whole} is not a comparison."
        )
    setting = setting_of([whole], assume, domain, defined_only)
    if not _declares_all(whole, assume):
        require_objects(whole, or_transfer=True, advice=_DECLARE)
    tree = whole.tree
    if whole.undefined is not None:  # It stands in for the formulas' values, and not for the claim's truth.
        tree, fill = tree.args
        tree = substitute(tree, {side: Node(Op.DEFINED, side, fill) for side in sides(tree)})
    verdict = _ask(questions.prove, tree, setting=setting, timeout=timeout)
    return _presented(verdict, str(whole), setting, _sides(whole))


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


def equivalent(
    first: MeasureLike,
    second: MeasureLike,
    /,
    fixed: Fixed = None,
    *,
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    library: LibrarySource = None,
) -> Verdict:
    """Whether two measures rank all pairs of one length alike; with `fixed`, all that share x, or y.

    >>> equivalent("jaccard", "dice").link
    2*s/(s + 1)
    """
    from simdsl.proofs import questions

    if fixed not in ("x", "y", None):
        raise FormulaError(f"fixed must be 'x', 'y' or None, not {fixed!r}.")
    m1, m2 = as_definition(first, library), as_definition(second, library)
    setting = setting_of([m1, m2], assume, domain, defined_only)
    require_objects(m1)
    require_objects(m2)
    verdict = _ask(questions.equivalent, m1.tree, m2.tree, fixed, setting=setting, timeout=timeout)
    claim = f"{m1} and {m2} rank alike" + (f" for each fixed {fixed}" if fixed else "")
    return _presented(verdict, claim, setting, {"m1": m1, "m2": m2})


def as_definition(measure: MeasureLike, library: LibrarySource = None) -> Definition:
    if isinstance(measure, Definition):
        return measure
    if not isinstance(measure, str | Entry):
        raise FormulaError(f"A formula is written as text, not as a {type(measure).__name__}.")
    return Definition(measure if isinstance(measure, str) else measure.name, {}, library=library)


def setting_of(
    measures: Sequence[Definition],
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Setting:
    """Check the options that all analyses share."""
    assumptions = _assumptions(assume, measures)
    declared = {name for formula in assumptions for name in formula.free}
    for measure in measures:
        measure.formula.require_letters(measure.library, declared)
    return setting_for([measure.formula for measure in measures], assumptions, domain, bool(defined_only))


def require_objects(measure: Definition, *, or_transfer: bool = False, advice: str = "") -> None:
    """A formula in free parameters alone is most likely one whose counts are written in another notation."""
    if measure.tree.reads - {"n"} or (or_transfer and _is_transfer(measure)):
        return
    free = list(measure.formula.free)
    verb = "are free parameters" if free[1:] else "is a free parameter"
    names = f", as {listed(free)} {verb}" if free else ""
    transfer = " A transfer function is written in z." if or_transfer else ""
    raise FormulaError(
        f"{measure} reads neither object{names}, so it compares nothing. "
        f"Write the counts as a, b, c and d, or the vectors as x and y.{transfer}{advice if free else ''}"
    )


def _is_transfer(measure: Definition) -> bool:
    entry = measure.formula.entry
    argument = entry.parameters[0].name if entry and entry.kind == "transfer" else "z"
    return argument in measure.formula.free


def _declares_all(claim: Definition, assume: Assumptions) -> bool:
    """Whether each of its free parameters, if it has any, is named in an assumption."""
    declared = {name for formula in _assumptions(assume, [claim]) for name in formula.free}
    return declared >= claim.formula.free.keys()


def _assumptions(assume: Assumptions, measures: Sequence[Definition]) -> list[Any]:
    texts = [] if assume is None else list(assume) if isinstance(assume, list | tuple) else [assume]
    return [_assumption(text, measures) for text in texts]


def _assumption(text: object, measures: Sequence[Definition]) -> Any:
    if not isinstance(text, str):
        raise FormulaError(f"assume takes text, such as 'alpha <= 1', not a {type(text).__name__}.")
    library, free = measures[0].library, {name for measure in measures for name in measure.formula.free}
    values = {name: value for measure in measures for name, value in measure.formula.bound.items()}
    formula = expand(text, library)
    if given := {name: values[name] for name in formula.free if name in values and name not in free}:
        formula = expand(text, library, given)
    if formula.tree.op not in TRUTHS | {Op.NUMBER}:
        raise FormulaError(f"An assumption is a condition, such as 'alpha <= 1'. {text} is not.")
    for name in formula.free.keys() - free:
        cause = f"The assumption names '{name}', which is not a free parameter.{did_you_mean(name, free)}"
        raise FormulaError(cause, text, formula.free[name])
    return formula


def _ask(question: Callable[..., records.Verdict], *args: Any, setting: Setting, timeout: float) -> Verdict:
    try:
        verdict: records.Verdict = run(watched, question, *args, setting, offer, timeout=timeout)
    except OutOfTime as late:
        verdict = cut_short(records.unknown(no_answer(timeout)) if late.offered is None else late.offered)
    return Verdict.of(verdict)


def _presented(verdict: Verdict, claim: str, setting: Setting, measures: dict[str, Definition]) -> Verdict:
    example, on_bits = verdict.example, setting.domain == "binary"
    calls = pasteable(example, measures, on_bits=on_bits) if example else ()
    return replace(verdict, claim=claim, scope=str(setting), calls=calls)

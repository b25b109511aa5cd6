"""Claims about measures: `prove`, `equivalent`, `check` and `range`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy

from simdsl.api.definition import Definition, LibrarySource
from simdsl.errors import FormulaError, did_you_mean
from simdsl.language.entry import Domain, Entry
from simdsl.language.expansion import expand
from simdsl.language.syntax import parse
from simdsl.language.tree import COMPARISONS, LOGIC, Node, substitute, walk
from simdsl.proofs.narrowing import range_within, verdict_within
from simdsl.proofs.setting import Fixed, Setting, foreign_part, setting_for, sides
from simdsl.proofs.verdict import Example, Range, Verdict, unknown
from simdsl.proofs.worker import DEFAULT_TIMEOUT, OutOfTime, offer, run

Assumptions = str | Sequence[str] | None
MeasureLike = str | Definition | Entry

# Each property's claim, and the calls that show it failing. "xy" stands for m(x, y).
_PROPERTIES = {
    "symmetric": ("is symmetric", "xy yx"),
    "positive": ("is never negative", "xy"),
    "normalized": ("lies in [0, 1]", "xy"),
    "maximal": ("is maximal: S(x, x) >= S(x, y)", "xx xy"),
    "monotone": ("is monotone: it never falls with a, nor rises with b or c", "xy zt"),
    "ignores_d": ("ignores shared absences", "xy zt"),
    "triangle": ("obeys the triangle inequality", "xz xy yz"),
    "metric": ("is a metric", ""),
    "psd": ("is positive semi-definite", ""),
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
        verdict = _ask(questions.check, self.tree, name, setting=setting, timeout=timeout)
        claim, pairs = _PROPERTIES[name]
        return _presented(verdict, f"{self} {claim}", setting, {"m": self}, pairs)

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
        from simdsl.proofs import composed, questions

        setting = setting_of([self], assume, domain, defined_only)
        found = Range(-sympy.oo, sympy.oo, steps=("No bound was proved.",))
        try:
            if not foreign_part(setting.pair_conditions):
                found = run(
                    (composed if self.is_composed else questions).bounds,
                    self.tree,
                    setting,
                    offer,
                    timeout=timeout,
                )
        except OutOfTime as late:
            found = late.offered or replace(found, steps=(_out_of_time(timeout),))
        found = range_within(setting.narrower, found) if setting.domain == "binary" else found
        return replace(found, scope=str(setting))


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
    if whole.formula.tree.op not in COMPARISONS | LOGIC and whole.formula.tree.op != "number":
        raise FormulaError(
            f"A claim compares formulas, as in 'jaccard <= dice'. {whole} is not a comparison."
        )
    setting = setting_of([whole], assume, domain, defined_only)
    tree = whole.tree
    if whole.undefined is not None:  # It stands in for the formulas' values, and not for the claim's truth.
        tree, fill = tree.args
        tree = substitute(tree, {side: Node("defined", side, fill) for side in sides(tree)})
    verdict = _ask(questions.prove, tree, setting=setting, timeout=timeout)
    return _presented(verdict, str(whole), setting, _sides(whole), "xy")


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
    verdict = _ask(questions.equivalent, m1.tree, m2.tree, fixed, setting=setting, timeout=timeout)
    claim = f"{m1} and {m2} rank alike" + (f" for each fixed {fixed}" if fixed else "")
    return _presented(verdict, claim, setting, {"m1": m1, "m2": m2}, "xy zt")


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
    texts = [] if assume is None else list(assume) if isinstance(assume, list | tuple) else [assume]
    assumptions = [_assumption(text, measures) for text in texts]
    declared = {name for formula in assumptions for name in formula.free}
    for measure in measures:
        measure.formula.require_letters(measure.library, declared)
    return setting_for([measure.formula for measure in measures], assumptions, domain, bool(defined_only))


def _assumption(text: object, measures: Sequence[Definition]) -> Any:
    if not isinstance(text, str):
        raise FormulaError(f"assume takes text, such as 'alpha <= 1', not a {type(text).__name__}.")
    library, free = measures[0].library, {name for measure in measures for name in measure.formula.free}
    values = {name: value for measure in measures for name, value in measure.formula.bound.items()}
    formula = expand(text, library)
    if given := {name: values[name] for name in formula.free if name in values and name not in free}:
        formula = expand(text, library, given)
    if formula.tree.op not in COMPARISONS | LOGIC | {"number"}:
        raise FormulaError(f"An assumption is a condition, such as 'alpha <= 1'. {text} is not.")
    for name in formula.free.keys() - free:
        cause = f"The assumption names '{name}', which is not a free parameter.{did_you_mean(name, free)}"
        raise FormulaError(cause, text, formula.free[name])
    return formula


def _ask(question: Callable[..., Verdict], *args: Any, setting: Setting, timeout: float) -> Verdict:
    from simdsl.proofs import composed

    if foreign_part(setting.pair_conditions):
        return unknown("An assumption uses a view of the data, and no method reasons about those.")
    if foreign_part(arg for arg in args if isinstance(arg, Node)):
        question = getattr(composed, question.__name__)
    try:
        return run(question, *args, setting, offer, timeout=timeout)
    except OutOfTime as late:
        return unknown(_out_of_time(timeout)) if late.offered is None else late.offered


def _out_of_time(timeout: float) -> str:
    return f"No answer was found within the timeout of {float(timeout):g} s."


def _presented(
    verdict: Verdict, claim: str, setting: Setting, measures: dict[str, Definition], pairs: str
) -> Verdict:
    verdict = verdict_within(setting.narrower, verdict)
    calls: list[str] = []
    if example := verdict.example:
        calls += [f"{name} = {_constructor(measure, example)}" for name, measure in measures.items()]
        if pairs and set(pairs) - {" "} <= set(example.names):
            calls += [", ".join(f"{name}({u}, {v})" for name in measures for u, v in pairs.split())]  # type: ignore[str-unpack]
        else:
            calls += [f"{name}.pairwise([{', '.join(example.names)}])" for name in measures]
    return replace(verdict, claim=claim, scope=str(setting), calls=tuple(calls))


def _constructor(measure: Definition, example: Example) -> str:
    given = {name: value for name, value in example.parameters.items() if name in measure.formula.free}
    values = {name: int(value) if value.denominator == 1 else str(value) for name, value in given.items()}
    if not all(name.isidentifier() and name != "lambda" for name in values):
        return f"sd.{measure!r}.bind(**{values})"
    return f"sd.{measure!r}".removesuffix(")") + "".join(f", {k}={v!r}" for k, v in values.items()) + ")"

"""Claims about measures, put to the provers in the worker. A refutation comes with Python to paste."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from keyword import iskeyword
from math import isfinite

import sympy

from simdsl.analysis.assumptions import require_objects
from simdsl.analysis.worker import ask, checked_timeout, offer
from simdsl.entries.library import Library, builtin
from simdsl.entries.property_rows import ROOT, Property, S
from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, number, parameters_of, substitute, walk
from simdsl.language.elsewhere import put_in
from simdsl.language.entry import Kind
from simdsl.language.requirements import without_needs
from simdsl.language.syntax import parse
from simdsl.limits.chance import without_chance
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs import questions
from simdsl.proofs.certifying import certified
from simdsl.proofs.clock import no_answer
from simdsl.proofs.common.claim import XY, Fixed
from simdsl.proofs.common.example import CELLS, Example
from simdsl.proofs.common.setting import Setting, sides
from simdsl.proofs.headers import Header, header_of, property_fields
from simdsl.proofs.images import written_out
from simdsl.proofs.properties import PROVERS, Statement, statement_of
from simdsl.proofs.verdict import Range, Verdict, unknown

_LONGEST_BUILT = 10**6
_ONLY_EXACT = "# Float64 rounds this failure away. It is one of the exact values."


def check(measure: Definition, row: Property, library: Library, setting: Setting, timeout: float) -> Verdict:
    """The names in the row's claims are those of `library`."""
    statement = statement_of(row, library).apart_from(parameters_of(measure.tree))
    require_objects(measure, or_transfer=statement.topic.of_transfers)
    if cause := statement.misfit(measure.formula, setting):
        raise FormulaError(
            f"{row.name} does not apply to {measure}, as {cause}.{_instead(statement, setting)}"
        )
    question = partial(questions.check, measure.tree, statement, setting)
    header = header_of("check", [measure], setting, **property_fields(row, library))
    verdict = _decided(header, question, f"{measure} {row.sentence}", statement.within(setting), timeout)
    if statement.far_moves and setting.pair_conditions:
        verdict = replace(verdict, scope=f"{verdict.scope}, for each pair compared")
    if verdict.example is None:
        return verdict
    measures = {"m": measure}
    if statement.prover and (shown := PROVERS[statement.prover].shown):
        [tree] = written_out([measure.tree], statement.within(setting)) or [measure.tree]
        measures = _numbered(shown(tree)[: None if verdict.example.pairs == (XY,) else 1])
    elif verdict.example.pairs == (XY,) and (statement.far_moves or not statement.is_pure):
        measures = _compared(statement, measure)
    return _with_code(verdict, measures, statement.within(setting))


def check_directed(
    measure: Definition, name: str, library: Library, kind: Kind | None, setting: Setting, timeout: float
) -> Verdict:
    """A measure of the other kind than the property is meant for is replaced by 1 - S or -D.

    With `root_` before its name, it is asked of the square root of that.
    """
    row = library.properties[name.removeprefix(ROOT)]
    if kind and row.kind and kind != row.kind:
        measure = combined(-U if kind == "distance" else 1 - U, measure)
    if name != row.name:
        measure = combined(U ** number(Fraction(1, 2)), measure)
    return check(measure, row, library, setting, timeout)


def _instead(statement: Statement, setting: Setting) -> str:
    if not (statement.is_invariance and statement.topic.moves_entries and setting.domain == "binary"):
        return ""
    return " To multiply the counts of a table, ask for replication_invariant."


def _compared(statement: Statement, measure: Definition) -> dict[str, Definition]:
    """The formulas that its claims compare, for a failure that the measure alone does not show."""
    formulas = dict.fromkeys(side for part in statement.parts for side in sides(part))
    return _numbered([put_in(side, {S: measure.tree}) for side in formulas])


def _numbered(formulas: list[Node]) -> dict[str, Definition]:
    return {f"m{place}": Definition(str(tree), {}) for place, tree in enumerate(formulas, 1)}


def value_range(measure: Definition, setting: Setting, timeout: float) -> Range:
    require_objects(measure)
    unbounded = Range(-sympy.oo, sympy.oo, notes=(no_answer(checked_timeout(timeout)),))
    header, question = (
        header_of("range", [measure], setting),
        partial(questions.bounds, measure.tree, setting),
    )
    found = ask(certified, header, question, offer, timeout=timeout, otherwise=unbounded)
    return replace(found, scope=str(setting))


def prove(claim: Definition, setting: Setting, timeout: float) -> Verdict:
    tree, written = claim.tree, None if any(claim.fits) else without_needs(claim.formula.guarded)
    written = written and without_chance(written)
    if claim.undefined is not None:  # It stands in for the formulas' values, and not for the claim's truth.
        tree, fill = tree.args
        tree, written = substitute(tree, {side: Node(Op.DEFINED, side, fill) for side in sides(tree)}), None
    question = partial(questions.prove, tree, setting, written=written)
    verdict = _decided(header_of("prove", [claim], setting), question, str(claim), setting, timeout)
    return _with_code(verdict, _sides(claim), setting)


def equivalent(
    first: Definition, second: Definition, fixed: Fixed, setting: Setting, timeout: float
) -> Verdict:
    require_objects(first)
    require_objects(second)
    question = partial(questions.equivalent, first.tree, second.tree, fixed, setting)
    claim = f"{first} and {second} rank alike" + (f" for each fixed {fixed}" if fixed else "")
    header = header_of("equivalent", [first, second], setting, fixed=fixed)
    return _with_code(
        _decided(header, question, claim, setting, timeout), {"m1": first, "m2": second}, setting
    )


def require_property(name: str, names: Collection[str]) -> None:
    if not isinstance(name, str) or name not in names:
        hint = did_you_mean(str(name), names) or f" Choose from {', '.join(names)}."
        raise FormulaError(f"There is no property {name!r}.{hint}")


def _sides(claim: Definition) -> dict[str, Definition]:
    """The operands of a plain comparison, by their names in Python; else the claim itself, as 1 or 0."""
    claim = claim.in_plain_words()
    syntax = parse(claim.text)
    if syntax.kind != "comparison" or claim.values:
        return {"claim": claim}
    texts = [claim.text[slice(*side.span)] for side in syntax.parts[::2] if side.kind != "number"]
    parts = [Definition(text, {}, undefined=claim.undefined, library=claim.library) for text in texts]
    if not parts or any(part.formula.tree not in walk(claim.tree) for part in parts):
        return {"claim": claim}  # Alone, a short name such as l1 is an entry and no parameter.
    return {f"m{place}": part for place, part in enumerate(parts, 1)}


def _decided(
    header: Header, question: Callable[..., Verdict], claim: str, setting: Setting, timeout: float
) -> Verdict:
    """With the claim and its scope in words. The question takes an offer."""
    verdict = ask(
        certified,
        header,
        question,
        offer,
        timeout=timeout,
        otherwise=unknown(no_answer(checked_timeout(timeout))),
    )
    return replace(verdict, claim=" ".join(claim.split()), scope=str(setting))


def _with_code(verdict: Verdict, measures: Mapping[str, Definition], setting: Setting) -> Verdict:
    """With any counterexample as calls of these measures."""
    return (
        replace(verdict, calls=_reproduction(verdict.example, measures, setting))
        if verdict.example
        else verdict
    )


def _reproduction(example: Example, measures: Mapping[str, Definition], setting: Setting) -> tuple[str, ...]:
    """Python that shows the counterexample. Its last line gives each measure on each pair."""
    lines = [] if example.shows_in_floats else [_ONLY_EXACT]
    names = example.names
    constructors = [f"{name} = {_constructor(measure, example)}" for name, measure in measures.items()]
    if example.weights:
        return (*lines, *example.assignments(), *constructors, *_weighted_squares(example, *measures))
    has_views = any(measure.is_composed for measure in measures.values())
    if setting.domain == "binary" and example.length > _LONGEST_BUILT and not has_views:
        tables = (example.entries(pair) for pair in example.pairs)
        calls = [
            f".from_counts({', '.join(str(table[cell]) for cell in CELLS.values())})" for table in tables
        ]
    else:
        lines += example.assignments()
        calls = [f"({names[i]}, {names[j]})" for i, j in example.pairs]
        if len(calls) == len(names) ** 2 > 1:
            calls = [f".pairwise([{', '.join(names)}])"]
    return (*lines, *constructors, ", ".join(name + call for name in measures for call in calls))


def _weighted_squares(example: Example, measure: str) -> tuple[str, ...]:
    pairs = f"for j in range({len(example.weights)}) for i in range(j)"
    return (
        f"rows, w = [{', '.join(example.names)}], {list(example.weights)}",
        "# This is above 0, so PCoA of these rows has a negative eigenvalue.",
        f"sum(w[i]*w[j]*{measure}(rows[i], rows[j])**2 {pairs})",
    )


def _constructor(measure: Definition, example: Example) -> str:
    values = {
        name: number(value)
        for name, value in {**example.letters, **example.parameters}.items()
        if name in measure.formula.free
    }
    if measure.library is builtin():
        text, values = measure.text, {**measure.values, **values}
    else:
        text = str(measure.formula.tree)  # The names of one's own entries are written out.
    keywords = {name: _literal(value) for name, value in values.items() if _is_keyword_argument(name)}
    others = {name: _literal(value) for name, value in values.items() if name not in keywords}
    arguments = [repr(text), *(f"{name}={value!r}" for name, value in keywords.items())]
    if (fill := measure.undefined) == "raise":
        arguments.append("undefined='raise'")
    elif fill is not None:
        arguments.append(f"undefined={fill}" if isfinite(fill) else f"undefined=float('{fill}')")
    return f"sd.measure({', '.join(arguments)})" + (f".bind(**{others})" if others else "")


def _literal(value: Node) -> int | str:
    """Text keeps a fraction exact."""
    return int(value.value) if value.op is Op.NUMBER and value.value.denominator == 1 else str(value)


def _is_keyword_argument(name: str) -> bool:
    is_option = name in ("kind", "undefined", "library")
    return name.isascii() and name.isidentifier() and not (iskeyword(name) or is_option)

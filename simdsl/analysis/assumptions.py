"""The options that all analyses share, checked and made into a `Setting`."""

from collections.abc import Sequence

from simdsl.data.foreign import is_a
from simdsl.errors import FormulaError, listed
from simdsl.ir.symbols import uses_counts
from simdsl.language.assumptions import assumed_for, read_assumption
from simdsl.language.entry import Domain
from simdsl.language.formula import Formula
from simdsl.measures.definition import Definition, SympyExpression, text_of
from simdsl.proofs.common.setting import DOMAINS, Setting

Assumptions = str | SympyExpression | Sequence[str | SympyExpression] | None


def setting_of(
    measures: Sequence[Definition],
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Setting:
    from simdsl.proofs.scoping import setting_for  # It imports the provers, which take a while.

    assumptions = _assumptions(assume, measures)
    declared = {name for formula in assumptions for name in formula.free}
    for measure in measures:
        measure.formula.require_letters(measure.library, declared)
    return setting_for([measure.formula for measure in measures], assumptions, domain, bool(defined_only))


def needed_domain(measure: Definition) -> Domain:
    return assumed_for([measure.formula]).domain


def takes_domain(formula: Formula, domain: Domain) -> bool:
    """Whether it has a meaning on such data. Rows of 0/1 are not proportions."""
    if domain == "binary":
        return "proportions" not in formula.narrower
    is_within = all(DOMAINS.index(domain) <= DOMAINS.index(needed) for needed in formula.domains)
    return is_within and not uses_counts(formula.tree)


def require_objects(measure: Definition, *, or_transfer: bool = False, advice: str = "") -> None:
    """Refuse a formula in free parameters alone: most likely its counts are written in another notation."""
    free, entry = list(measure.formula.free), measure.formula.entry
    transfer_variable = entry.parameters[0].name if entry and entry.kind == "transfer" else "z"
    if measure.reads_objects or (or_transfer and transfer_variable in free):
        return
    verb = "are free parameters" if free[1:] else "is a free parameter"
    names = f", as {listed(free)} {verb}" if free else ""
    transfer = " A transfer function is written in z." if or_transfer else ""
    raise FormulaError(
        f"{measure} reads neither object{names}, so it compares nothing. "
        f"Write the counts as a, b, c and d, or the vectors as x and y.{transfer}{advice if free else ''}"
    )


def declares_all(claim: Definition, assume: Assumptions) -> bool:
    """Whether each of its free parameters, if it has any, is named in an assumption."""
    declared = {name for formula in _assumptions(assume, [claim]) for name in formula.free}
    return declared >= claim.formula.free.keys()


def _assumptions(assume: Assumptions, measures: Sequence[Definition]) -> list[Formula]:
    texts = [] if assume is None else list(assume) if isinstance(assume, list | tuple) else [assume]
    return [_assumption(text, measures) for text in texts]


def _assumption(text: object, measures: Sequence[Definition]) -> Formula:
    text = text_of(text, measures[0].library) if is_a(text, "sympy", "Basic") else text
    if not isinstance(text, str):
        raise FormulaError(f"assume takes text, such as 'alpha <= 1', not a {type(text).__name__}.")
    return read_assumption(text, [measure.formula for measure in measures], measures[0].library)

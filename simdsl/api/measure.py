"""The public face of a formula."""

from simdsl.api.algebra import Algebra
from simdsl.api.definition import LibrarySource, Undefined
from simdsl.api.exports import Exports
from simdsl.api.verdicts import Verdicts
from simdsl.errors import FormulaError
from simdsl.language.entry import Entry, Kind


class Measure(Algebra, Exports, Verdicts):
    """A formula with its parameters. It is immutable, hashable and picklable. `sd.measure` makes one."""


def measure(
    formula: str | Measure | Entry,
    /,
    *,
    kind: Kind | None = None,
    undefined: Undefined = None,
    library: LibrarySource = None,
    **parameters: object,
) -> Measure:
    """Read a formula, or the name of a catalogue entry.

    `kind` is "similarity" or "distance". `undefined` is a number, NaN or "raise", and replaces the limits
    that otherwise resolve 0/0. `library` is a TOML file of your own entries.

    >>> m = measure("a/(a + alpha*b + beta*c)", alpha=0.9, beta=0.1)
    >>> m.from_counts(a=3, b=1, c=1)
    0.75
    """
    if isinstance(formula, Measure):
        if (kind, undefined, library) != (None, None, None):
            undefined = formula.undefined if undefined is None else undefined
            formula = Measure(
                formula.text,
                formula.values,
                kind or formula.given_kind,
                undefined,
                library or formula.library,
            )
        return formula.bind(**parameters) if parameters else formula
    if not isinstance(formula, str | Entry):
        raise FormulaError(
            f"A measure is written as text, such as 'a/(a+b+c)', not as a {type(formula).__name__}."
        )
    return Measure(
        formula if isinstance(formula, str) else formula.name, parameters, kind, undefined, library
    )

"""The public face of a formula."""

import os

from simdsl.api.analysis import Analysis
from simdsl.api.definition import LibrarySource, Undefined
from simdsl.api.distance import Distance
from simdsl.api.exports import Exports
from simdsl.api.fitting import Fitting
from simdsl.api.storage import Storage, read_measure
from simdsl.errors import FormulaError
from simdsl.language.entry import Entry, Kind


class Measure(Analysis, Distance, Exports, Fitting, Storage):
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
                formula.fits,
            )
        return formula.bind(**parameters) if parameters else formula
    if not isinstance(formula, str | Entry):
        raise FormulaError(
            f"A measure is written as text, such as 'a/(a+b+c)', not as a {type(formula).__name__}."
        )
    return Measure(
        formula if isinstance(formula, str) else formula.name, parameters, kind, undefined, library
    )


def load(path: str | os.PathLike[str]) -> Measure:
    """The measure that `Measure.save` wrote, with its parameters and fits."""
    return read_measure(Measure, path)

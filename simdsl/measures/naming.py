"""Several measures, as users list them."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from simdsl.measures.definition import Definition, LibrarySource, MeasureLike, as_definition

Measures = MeasureLike | Iterable[MeasureLike] | Mapping[Any, MeasureLike]
"""One measure, several, or a dict that names them."""


def by_name(measures: Measures, library: LibrarySource = None) -> dict[str, Definition]:
    """One that is listed twice counts once. Different ones with one text, as by their fits, are numbered."""
    is_one = isinstance(measures, str) or not isinstance(measures, Iterable)
    listed: Any = [measures] if is_one else measures
    named: dict[str, Definition] = {}
    for key, given in listed.items() if isinstance(listed, Mapping) else ((None, item) for item in listed):
        measure, numbers = as_definition(given, library), count(2)
        name = stem = " ".join(str(measure).split()) if key is None else str(key)
        while named.get(name, measure) != measure:
            name = f"{stem} ({next(numbers)})"
        named[name] = measure
    return named

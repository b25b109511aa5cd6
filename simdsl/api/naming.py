"""Several measures, as users list them."""

from collections.abc import Iterable, Mapping
from typing import Any

from simdsl.api.definition import LibrarySource
from simdsl.api.measure import Measure, measure
from simdsl.language.entry import Entry

MeasureLike = str | Measure | Entry
Measures = MeasureLike | Iterable[MeasureLike] | Mapping[Any, MeasureLike]
"""One measure, several, or a dict that names them."""


def by_name(measures: Measures, library: LibrarySource = None) -> dict[str, Measure]:
    """One that is listed twice counts once. Different ones with one text, as by their fits, are numbered."""
    is_one = isinstance(measures, str) or not isinstance(measures, Iterable)
    listed: Any = [measures] if is_one else measures
    named: dict[str, Measure] = {}
    for key, given in listed.items() if isinstance(listed, Mapping) else ((None, own) for own in listed):
        own = given if isinstance(given, Measure) else measure(given, library=library)
        name = text = " ".join(str(own).split()) if key is None else str(key)
        for number in range(2, len(named) + 2):
            name = name if named.get(name, own) == own else f"{text} ({number})"
        named[name] = own
    return named

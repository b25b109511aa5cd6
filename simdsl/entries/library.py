"""The namespace of entries: the built-in catalogue, and a user's own file on top of it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

from simdsl.entries.files import read_records, read_toml, records_in
from simdsl.entries.property_rows import Property, read_row
from simdsl.errors import FormulaError, did_you_mean
from simdsl.language.entry import Entry
from simdsl.language.expansion import is_reserved
from simdsl.language.suggestions import hint_for
from simdsl.language.words import GREEK

FOLDER = Path(__file__).parent
SUBJECTS = (
    "overlap",
    "matching",
    "association",
    "fault_localisation",
    "binary_distances",
    "beta_diversity",
    "distances",
    "angles",
    "abundance",
    "divergences",
    "kernels",
    "transfer",
    "composed",
)


class UnknownEntryError(FormulaError, KeyError):
    """A name that means no entry, or several."""


class Library(Mapping[str, Entry]):
    """Entries by name. Iteration gives main names; lookup also takes aliases, in any letter case."""

    __slots__ = ("_ambiguous", "_entries", "_hash", "_names", "_properties")

    def __init__(
        self,
        entries: Iterable[Entry],
        ambiguous: Mapping[str, Iterable[str]],
        properties: Iterable[Property] = (),
    ) -> None:
        self._entries, self._properties = tuple(entries), tuple(properties)
        self._ambiguous = {name: tuple(meanings) for name, meanings in ambiguous.items()}
        self._names: dict[str, Entry] = {}
        for entry in self._entries:
            for name in map(str.lower, (entry.name, *entry.aliases)):
                if name in self._names or name in self._ambiguous:
                    taken = " or ".join(self._ambiguous.get(name) or [self._names[name].name])
                    raise FormulaError(f"The name '{name}' already stands for {taken}. Choose another.")
                self._names[name] = entry
        self._hash = hash(self._entries)

    @property
    def names(self) -> Mapping[str, Entry]:
        return MappingProxyType(self._names)

    @property
    def ambiguous(self) -> Mapping[str, tuple[str, ...]]:
        return MappingProxyType(self._ambiguous)

    @property
    def properties(self) -> Mapping[str, Property]:
        """What `check` takes, by name. These names are apart from those of the entries."""
        return {row.name: row for row in self._properties}

    def __getitem__(self, name: str) -> Entry:
        key = str(name).lower()
        if key in self._names:
            return self._names[key]
        if key in self._ambiguous:
            raise UnknownEntryError(f"'{name}' has several meanings: {', '.join(self._ambiguous[key])}.")
        raise UnknownEntryError(f"The catalogue has no '{name}'.{hint_for(key, self._names)}")

    def __contains__(self, name: object) -> bool:
        return str(name).lower() in self._names

    def __iter__(self) -> Iterator[str]:
        return (entry.name for entry in self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Library):
            return NotImplemented
        return self._arguments == other._arguments

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> str | tuple[Any, ...]:
        # The catalogue travels by name, so that a pickled measure stays small.
        return (builtin, ()) if self is builtin() else (Library, self._arguments)

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._entries, self._ambiguous, self._properties

    def __repr__(self) -> str:
        return f"<Library of {len(self)} entries>"


@cache
def builtin() -> Library:
    entries = (entry for subject in SUBJECTS for entry in read_records(FOLDER / f"{subject}.toml")[0])
    return Library(entries, read_toml(FOLDER / "ambiguous.toml"), read_records(FOLDER / "properties.toml")[1])


def load_library(source: str | os.PathLike[str] | Library | None) -> Library:
    """The catalogue plus the entries and properties of a TOML file, which may not replace its own."""
    if source is None:
        return builtin()
    if isinstance(source, Library):
        return source
    if not isinstance(source, str | os.PathLike):
        raise FormulaError(f"library= takes the path of a TOML file, not a {type(source).__name__}.")
    return extended(read_toml(Path(source)), source)


def extended(tables: dict[str, Any], source: object) -> Library:
    """The catalogue plus these tables. Messages name their source."""
    catalogue, (added, rows) = builtin(), records_in(tables, source)
    try:
        library = Library(
            [*catalogue.values(), *added], catalogue.ambiguous, [*catalogue.properties.values(), *rows]
        )
        _refuse_captures([name for entry in added for name in (entry.name, *entry.aliases)])
    except FormulaError as error:
        raise FormulaError(f"{source}: {error}") from None
    for row in rows:
        try:
            _check_row(row, library)
        except FormulaError as error:
            raise FormulaError(
                f"{source}, property '{row.name}': {error.cause}", error.text, error.span
            ) from None
    return library


def _check_row(row: Property, library: Library) -> None:
    known = builtin().properties
    if row.name in known:
        raise FormulaError("That name is taken by a built-in property. Choose another.")
    provers = [other.prover for other in known.values() if other.prover]
    if row.prover is not None and row.prover not in provers:
        hint = did_you_mean(row.prover, provers) or f" Choose from {', '.join(provers)}."
        raise FormulaError(f"There is no prover '{row.prover}'.{hint}")
    read_row(row, library)


def _refuse_captures(names: list[str]) -> None:
    """An entry must not take a name that formulas already use for something else."""
    owners = {parameter.name: entry.name for entry in builtin().values() for parameter in entry.parameters}
    for name in names:
        key = name.lower()
        if is_reserved(name) or is_reserved(key):
            raise FormulaError(f"The name '{name}' is a word of the language. Choose another.")
        if key in owners:
            raise FormulaError(f"The name '{name}' is a parameter of {owners[key]}. Choose another.")
        if key in GREEK.values() or not name.isascii():
            raise FormulaError(
                f"The name '{name}' is Greek or not ASCII. Such names are kept for parameters."
            )

"""What a catalogue name stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

Kind = Literal["similarity", "distance"]
Domain = Literal["binary", "nonnegative", "real"]
"""What an analysis ranges over. Each holds the one before it."""
EntryDomain = Literal["binary", "proportions", "counts", "nonnegative", "real"]


class Parameter(NamedTuple):
    name: str
    default: str | None = None
    """A formula, such as "pi/4" or "1/n"."""
    range: str | None = None
    """A condition on the entry's parameters, such as "0 <= phi0 <= pi/2"."""


@dataclass(frozen=True)
class Entry:
    """A named formula: a measure, or a transfer function, whose first parameter is what it transforms."""

    name: str
    formula: str
    kind: Kind | Literal["transfer"] | None = None
    parameters: tuple[Parameter, ...] = ()
    aliases: tuple[str, ...] = ()
    domain: EntryDomain | None = None
    undefined: Literal["raise"] | None = None
    origin: str = ""
    note: str = ""


class Namespace(Protocol):
    """The names that a formula may use. Keys are in lower case."""

    @property
    def names(self) -> Mapping[str, Entry]:
        """Every name and alias."""

    @property
    def ambiguous(self) -> Mapping[str, tuple[str, ...]]:
        """Names with several meanings, and the entries that they could mean."""

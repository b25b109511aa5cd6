"""The values in a formula that are not single numbers: given arrays, columns and fitted statistics."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Names = tuple[Hashable, ...] | None


class ColumnRange(NamedTuple):
    """As in pandas, it stops before a last position, and takes in a last name. None is an open end."""

    first: str | int | None
    last: str | int | None


Column = str | int | ColumnRange


class _ByContent:
    """Equal if their fields are. Trees hash their values often, so the numbers are read only once."""

    def _content(self) -> tuple[Hashable, Mapping[str, NDArray[np.float64]]]:
        raise NotImplementedError

    @cached_property
    def _digest(self) -> bytes:
        digest = sha256()
        for name, numbers in sorted(self._content()[1].items()):
            digest.update(f"{name}{numbers.shape}".encode() + numbers.tobytes())
        return digest.digest()

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        same_numbers = isinstance(other, _ByContent) and self._digest == other._digest
        return same_numbers and self._content()[0] == other._content()[0]  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False)
class Array(_ByContent):
    """The value of a parameter that is a vector or a square matrix, with an entry for each column.

    A list of column names has no numbers.
    """

    name: str
    numbers: NDArray[np.float64]
    columns: Names = None
    is_mask: bool = False
    """Whether it was given as booleans."""

    def _content(self) -> tuple[Hashable, Mapping[str, NDArray[np.float64]]]:
        return (self.name, self.columns), {"": self.numbers}

    def __repr__(self) -> str:
        if not (size := len(self.numbers)):
            return repr(list(self.columns or ()))
        return f"<{size} numbers>" if self.numbers.ndim == 1 else f"<{size} x {size} matrix>"


@dataclass(frozen=True, eq=False)
class Fit(_ByContent):
    """What one view learnt from the reference data."""

    width: int | None = None
    """The number of columns that it saw, or None if they do not matter."""
    columns: Names = None
    numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    levels: tuple[tuple[str | float, ...], ...] = ()
    """For `nominal`, the values of each column."""
    text: tuple[int, ...] = ()
    """For `mixed`, the columns that hold categories."""
    fingerprint: str | None = None
    """How the reference data's bits or counts were made, where it said so."""

    def _content(self) -> tuple[Hashable, Mapping[str, NDArray[np.float64]]]:
        return (self.width, self.columns, self.levels, self.text, self.fingerprint), self.numbers

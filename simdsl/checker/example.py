"""Concrete vectors, on which a claim is replayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from typing import Any

from simdsl.errors import SimdslError
from simdsl.ir.tree import A, B, C, D

Exact = int | Fraction
Vector = tuple[Exact, ...]
Pair = tuple[int, int]
"""Two of the vectors, by their places."""

NAMES = "xyzt"
CELLS = {A: (1, 1), B: (1, 0), C: (0, 1), D: (0, 0)}
"""The entries of x and y at the positions that each count counts."""

_LONGEST_LISTED = 16
_LONGEST_HELD = 10**7


@dataclass(frozen=True)
class Example:
    """Vectors, and values for the free parameters."""

    runs: tuple[tuple[tuple[Any, ...], int], ...]
    """The entries of all the vectors at one position, and how many positions in a row are like it.

    An entry is None where a vector lacks the position, as when a claim is about adding one.
    """
    parameters: Mapping[str, Exact] = field(default_factory=dict)
    pairs: tuple[Pair, ...] = ((0, 1),)
    """Those on which the claim's formulas are taken."""
    shows_in_floats: bool = True
    """False if evaluation rounds the failure away, and no example was found where it does not."""

    @classmethod
    def of(cls, *vectors: Sequence[Exact], parameters: Mapping[str, Exact] | None = None) -> Example:
        runs = groupby(zip(*vectors, strict=True))
        return cls(tuple((entries, len(list(run))) for entries, run in runs), parameters or {})

    @property
    def length(self) -> int:
        return sum(times for _, times in self.runs)

    @property
    def vectors(self) -> tuple[Vector, ...]:
        if self.length > _LONGEST_HELD:
            raise SimdslError(f"Vectors of length {self.length:,} are too long to list. See .example.runs.")
        places = range(len(self.names))
        return tuple(sum(((_plain(entry),) * times for entry, times in self._runs(i)), ()) for i in places)

    def entries(self, pair: Pair) -> Counter[tuple[Exact, Exact]]:
        """How often each pair of entries occurs in two of the vectors."""
        found: Counter[tuple[Exact, Exact]] = Counter()
        for column, times in self.runs:
            if column[pair[0]] is not None:
                found[column[pair[0]], column[pair[1]]] += times
        return +found

    def _runs(self, place: int) -> list[tuple[Exact, int]]:
        runs = groupby((run for run in self.runs if run[0][place] is not None), key=lambda run: run[0][place])
        return [(entry, sum(times for _, times in run)) for entry, run in runs]

    @property
    def names(self) -> list[str]:
        count = len(self.runs[0][0])
        return list(NAMES[:count]) if count <= len(NAMES) else [f"x{i + 1}" for i in range(count)]

    def assignments(self) -> list[str]:
        """Python that makes the vectors."""
        return [f"{name} = {self._list(i)}" for i, name in enumerate(self.names)]

    def format_parameters(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.parameters.items())

    def _list(self, place: int) -> str:
        if self.length <= _LONGEST_LISTED:
            return f"[{', '.join(map(str, self.vectors[place]))}]"
        return " + ".join(f"[{entry}]*{times}" for entry, times in self._runs(place))


def _plain(value: Exact) -> Exact:
    return value.numerator if value.denominator == 1 else value

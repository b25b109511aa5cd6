"""Concrete vectors, on which a claim is replayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby
from math import ceil
from typing import Any

from simdsl.errors import SimdslError
from simdsl.ir.symbols import A, B, C, D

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
    weights: tuple[int, ...] = ()
    """One for each vector, if they show that no Euclidean space holds the vectors at their distances."""
    letters: Mapping[str, Exact] = field(default_factory=dict)
    """The values of a property's own variables, such as the k of a scale."""

    @classmethod
    def of(cls, *vectors: Sequence[Exact], parameters: Mapping[str, Exact] | None = None) -> Example:
        runs = groupby(zip(*vectors, strict=True))
        return cls(tuple((entries, len(list(run))) for entries, run in runs), parameters or {})

    @property
    def length(self) -> int:
        return sum(times for _, times in self.runs)

    def length_of(self, place: int) -> int:
        return sum(times for _, times in self._runs(place))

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

    def is_within(self, narrower: Collection[str]) -> bool:
        """Whether the vectors are proportions, whole counts or not empty, as far as `narrower` asks."""
        if "proportions" in narrower and set(self._totals()) != {1}:
            return False
        if "amounts" in narrower and 0 in self._totals():
            return False
        return "counts" not in narrower or not any((u or 0) % 1 for column, _ in self.runs for u in column)

    def within(self, narrower: Collection[str]) -> Example:
        """Scaled to proportions, or rounded up to counts, unless some vectors must extend others."""
        if not narrower or any(None in column for column, _ in self.runs):
            return self
        totals = self._totals()

        def moved(entry: Fraction, total: Fraction) -> Fraction:
            if "proportions" not in narrower:
                return Fraction(ceil(entry)) if "counts" in narrower else entry
            return entry / total if total else Fraction(1, self.length)

        return replace(self, runs=tuple((tuple(map(moved, column, totals)), n) for column, n in self.runs))

    def _totals(self) -> list[Fraction]:
        return [Fraction(sum(entry * n for entry, n in self._runs(i))) for i in range(len(self.names))]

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
        if self.length_of(place) <= _LONGEST_LISTED and self.length <= _LONGEST_HELD:
            return f"[{', '.join(map(str, self.vectors[place]))}]"
        return " + ".join(f"[{entry}]*{times}" for entry, times in self._runs(place))


def _plain(value: Exact) -> Exact:
    return value.numerator if value.denominator == 1 else value

"""Vectors that break a claim for a whole range of its parameters, or a family of them."""

from __future__ import annotations

from typing import NamedTuple

from simdsl.checker.values import Run
from simdsl.ir.symbols import ONE
from simdsl.ir.tree import Node, number, variable, walk
from simdsl.limits.resolution import T
from simdsl.proofs.common.example import Example, Pair

TOP, BOTTOM = variable("top"), variable("bottom")
"""Whole numbers, of which only the ratio is known."""


class Witness(NamedTuple):
    """Entries and lengths are terms in the parameters, in TOP and BOTTOM, and in the small number T."""

    runs: tuple[tuple[tuple[Node | None, ...], Node], ...]
    """As in an `Example`."""
    weights: tuple[int, ...] = ()
    """One for each vector, if they make a quadratic form."""
    unless: Node | None = None
    """Where this holds of the parameters, the next witness takes over."""
    ratio: tuple[Node, Node] | None = None
    """What TOP/BOTTOM lies between."""
    unit: Node = ONE
    """The failure may shrink with T as fast as this does."""
    respelt: tuple[Node, Node] | None = None
    """The end of a range as SymPy shows it, and as it was found, where those differ."""

    @classmethod
    def of(cls, example: Example, weights: tuple[int, ...] = ()) -> Witness:
        runs = (
            (tuple(None if u is None else number(u) for u in column), number(times))
            for column, times in example.runs
        )
        return cls(tuple(runs), weights)

    @property
    def is_family(self) -> bool:
        return any(T in walk(term) for column, times in self.runs for term in (*column, times) if term)

    def pair(self, places: Pair) -> list[Run]:
        """The runs of two of its vectors."""
        entries = ((column[places[0]], column[places[1]], times) for column, times in self.runs)
        return [Run(x, y, times) for x, y, times in entries if x and y]

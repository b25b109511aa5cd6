"""Several 0/1 vectors as a contingency table: how often each column of entries occurs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product

import numpy as np

from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, N
from simdsl.ir.tree import Node, variable
from simdsl.proofs.claims import OneMore, SameOrder, TwoMeans
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.example import CELLS, Exact, Example, Pair
from simdsl.proofs.falsify.trials import Rows

Column = tuple[int | None, ...]
"""None where a vector is shorter than the others, and lacks this position."""


@dataclass(frozen=True, eq=False)
class Layout:
    cells: Mapping[Node, Column]
    """Each count, or the number 1, and its column."""

    @cached_property
    def counts(self) -> tuple[Node, ...]:
        return tuple(cell for cell in self.cells if cell is not ONE)

    def table(self, pair: Pair) -> dict[Node, Node]:
        """a, b, c, d and n for two of the vectors."""
        entries = {cell: (column[pair[0]], column[pair[1]]) for cell, column in self.cells.items()}
        terms = {count: [cell for cell in entries if entries[cell] == kind] for count, kind in CELLS.items()}
        terms[N] = self._present(pair[0])
        return {count: joined(Op.ADD, cells, ZERO) for count, cells in terms.items()}

    @cached_property
    def nonempty(self) -> tuple[tuple[Node, ...], ...]:
        """The groups of counts that cannot all be 0, as no vector has length 0."""
        lengths = (self._present(place) for place in range(len(next(iter(self.cells.values())))))
        return tuple(dict.fromkeys(tuple(cells) for cells in lengths if ONE not in cells))

    def _present(self, place: int) -> list[Node]:
        return [cell for cell, column in self.cells.items() if column[place] is not None]

    def example(self, counts: Sequence[int], parameters: Mapping[str, Exact]) -> Example:
        times = {ONE: 1, **dict(zip(self.counts, map(int, counts), strict=True))}
        runs = ((column, times[cell]) for cell, column in self.cells.items() if times[cell])
        return Example(tuple(runs), parameters)

    def counts_in(self, example: Example) -> list[int]:
        times = dict(example.runs)
        return [times.get(self.cells[cell], 0) for cell in self.counts]

    def joined(self, first: Rows, second: Rows) -> Rows:
        """Row by row, counts that give (x, y) the first table and (z, t) the second, where there are any."""
        left, right = first.copy(), second.copy()
        places: dict[Column, int] = {kind: place for place, kind in enumerate(CELLS.values())}
        counts = []
        for column in self.cells.values():
            one, other = left[:, places[column[:2]]], right[:, places[column[2:]]]
            counts.append(shared := np.minimum(one, other))
            one -= shared
            other -= shared
        return np.compress((left + right == 0).all(axis=1), np.stack(counts, axis=1), axis=0)

    @cached_property
    def one_way_parts(self) -> list[Layout]:
        """Smaller layouts that give all pairs of tables, as in the checker's `moved_positions`."""
        first, *others = CELLS.values()
        choices = []
        for falls in product((True, False), repeat=len(others)):
            falling = {first, *compress(others, falls)}
            moves = {*product(falling, set(CELLS.values()) - falling), *((u, u) for u in CELLS.values())}
            choices.append(tuple(cell for cell, u in self.cells.items() if (u[:2], u[2:]) in moves))
        widest = (cells for cells in choices if not any(set(cells) < set(other) for other in choices))
        return [Layout({cell: self.cells[cell] for cell in cells}) for cells in widest]


def _free(names: str, column: Callable[..., Column]) -> Layout:
    """A count for each pattern of entries that these vectors can have."""
    kinds = list(product((1, 0), repeat=len(names)))
    cells = {variable("n" + "".join(map(str, kind))): column(*kind) for kind in kinds}
    return Layout(cells)


def _one_more(count: Node) -> Layout:
    return Layout({**{cell: kind * 2 for cell, kind in CELLS.items()}, ONE: (None, None, *CELLS[count])})


PAIR = Layout(CELLS)
TRIPLE = _free("xyz", lambda *entries: entries)
SAME_LENGTH = {
    None: _free("xyzt", lambda *entries: entries),
    "x": _free("xyt", lambda x, y, t: (x, y, x, t)),
    "y": _free("xyz", lambda x, y, z: (x, y, z, y)),
}
"""Two pairs, by the object that they share."""
ANY_LENGTHS = Layout(
    {count: (*kind, None, None) for count, kind in CELLS.items()}
    | {variable(f"{count}2"): (None, None, *kind) for count, kind in CELLS.items()}
)


def layout_for(claim: Claim) -> Layout:
    if isinstance(claim, OneMore):
        return _one_more(claim.count)
    if isinstance(claim, SameOrder):
        return SAME_LENGTH[claim.fixed]
    if isinstance(claim, TwoMeans):
        return ANY_LENGTHS
    return {1: PAIR, 2: PAIR, 3: TRIPLE, 4: SAME_LENGTH[None]}[claim.vector_count]

"""The means in a count program, summed once for each two row totals and then looked up by its kernels."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.array_code.mean_sums import TABLE_SIDE
from simdsl.ir.logic import every, ge, lt
from simdsl.ir.means import TOTALS
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, number
from simdsl.limits.symmetry import is_symmetric
from simdsl.lower.shapes import steps
from simdsl.lower.tabulating import tabled_means, with_lookups
from simdsl.processes import fork_safe_lock
from simdsl.runtime.array_types import Floats, Integers, spans

ScoreCounts = Callable[[Node, Floats], Floats]

_MOST_IDLE, _CELLS_AT_ONCE = 4, 2**14
_lending = fork_safe_lock()


class _Shelf:
    """A square of means at an address that kernels hold. Other data takes it over, and so their code too."""

    def __init__(self) -> None:
        self.header, self.users = np.zeros(4), WeakSet[object]()
        self.key: tuple[Node, int, int] | None = None

    def clear(self, mean: Node, n: int, origin: int) -> None:
        side = min(n + 1 - origin, TABLE_SIDE)
        square = np.zeros((side + 1, side + 1), np.int64)  # The last row and column stay empty.
        self.key, self.cells, self.is_symmetric = (mean, n, origin), square[:-1, :-1], is_symmetric(mean)
        self.header.view(np.uint64)[0], self.header[1] = square.ctypes.data, len(square)
        self._ready: tuple[bytes, NDArray[np.bool_]] = b"", np.zeros(side, bool)
        self.has_gaps = False
        """Whether a cell of several tables has been left as NaN."""

    def fill(self, x_totals: Integers, y_totals: Integers, score: ScoreCounts) -> None:
        """`y_totals` are distinct. Threads that fill one cell at once write the same bits."""
        assert self.key
        mean, n, origin = self.key
        rows, columns = (
            u[(u >= origin) & (u < origin + len(self.cells))] - origin for u in (x_totals, y_totals)
        )
        filled, is_ready = self._ready
        if filled != columns.tobytes():
            self.header[2:] = (columns[0], np.ptp(columns)) if len(columns) else 0
            _, is_ready = self._ready = columns.tobytes(), np.zeros(len(self.cells), bool)
        rows = np.unique(rows[~is_ready[rows]])
        for part in spans(0, len(rows), max(1, _CELLS_AT_ONCE // max(1, len(columns)))):
            i, j = np.nonzero(self.cells[rows[part]][:, columns] == 0)
            i, j = rows[part][i], columns[j]
            a = np.minimum(i, j) + origin
            b, c = i + origin - a, j + origin - a
            d = n - a - b - c
            means = score(mean, np.stack((a, b, c, d), axis=1))
            if (np.isnan(means) & (a > 0) & (d > 0)).any():
                self.has_gaps = True
            self.cells[i, j] = ~means.view(np.int64)
            if self.is_symmetric:
                self.cells[j, i] = self.cells[i, j]
        is_ready[rows] = True


_shelves: list[_Shelf] = []
"""The one that was last lent comes last."""


def _borrowed(user: object, mean: Node, n: int, origin: int) -> _Shelf:
    with _lending:
        shelf = next((shelf for shelf in _shelves if shelf.key == (mean, n, origin)), None)
        if shelf is None:
            idle = [shelf for shelf in _shelves if not shelf.users]
            compiled = [shelf for shelf in idle if shelf.key and shelf.key[0] is mean]
            shelf = compiled[-1] if compiled else idle[0] if len(idle) >= _MOST_IDLE else _Shelf()
            shelf.clear(mean, n, origin)
        _shelves[:] = [*(other for other in _shelves if other is not shelf), shelf]
        shelf.users.add(user)
        return shelf


@lru_cache(maxsize=512)
def steps_with_tables(program: Node) -> int:
    return steps(program, tabled_means(program))


def _within(place: Node, side: int) -> Node:
    return Node(Op.IF, every(ge(place, 0), lt(place, side)), place, number(side))


class MeanTables:
    """For rows of length n. `totals` gives those of x and then of y, and is read only if there are means."""

    def __init__(self, program: Node, totals: Iterable[Integers], n: int, score: ScoreCounts) -> None:
        self._shelves: dict[Node, _Shelf] = {}
        self._program = program
        if not tabled_means(program):
            return
        in_x, in_y = totals
        self._x_totals, self._y_totals, self._score = in_x, np.unique(in_y), score
        both = np.concatenate((in_x, in_y))
        is_low = both.max(initial=0) < TABLE_SIDE
        origin = 0 if is_low else max(0, int(np.median(both)) - TABLE_SIDE // 2) // 256 * 256
        self._shelves = {
            mean: _borrowed(self, cell, n, origin) for mean, cell in tabled_means(program).items()
        }
        side = min(n + 1 - origin, TABLE_SIDE)
        self._is_covered = bool(((both >= origin) & (both < origin + side)).all())
        places = TOTALS[:2] if is_low else [_within(total - origin, side) for total in TOTALS[:2]]
        self._cells = tuple((mean, Node(Op.LOOKUP, *places, value=u)) for mean, u in self._shelves.items())

    def prepared(self, rows: slice) -> Node:
        """A program for these rows of x, with the same values for as long as this object lives."""
        if not self._shelves:
            return self._program
        for shelf in self._shelves.values():
            shelf.fill(self._x_totals[rows], self._y_totals, self._score)
        has_gaps = not self._is_covered or any(shelf.has_gaps for shelf in self._shelves.values())
        return with_lookups(self._program, self._cells, has_gaps=has_gaps)

"""A formula and two tables, made ready for the drivers: checked rows, a scorer, and what to do about NaN."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import isnan
from typing import Any, Protocol

import numpy as np

from simdsl.compute.arrays import Floats, Indices, count_tables
from simdsl.compute.scorer import Scorer, choose_scorer, is_count_program
from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, require_bits, require_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.language.tree import ZERO, Node, X, uses_counts
from simdsl.symbolic.diagnosis import why_undefined
from simdsl.symbolic.program import to_program
from simdsl.symbolic.unbounded import Pair, evaluate

FIRST = np.zeros(1, np.intp)


@dataclass(frozen=True)
class Task:
    scorer: Scorer
    x: Any
    y: Any
    """None if x is compared with itself."""
    on_nan: Callable[[int, int], float]
    """The value of a pair that the scorer left as NaN. It raises if there is none."""
    allows_nan: bool = False
    """Whether such pairs stay NaN, so that drivers do not ask `on_nan`."""

    @cached_property
    def prepared(self) -> tuple[Sized, Sized]:
        return self.scorer.prepare(self.x, "x"), self.scorer.prepare(
            self.x if self.y is None else self.y, "y"
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.prepared[0]), len(self.prepared[1])

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        return self.scorer.block(self.prepared[0], rows, self.prepared[1], columns, out)

    def pairs(self, i: Indices, j: Indices) -> Floats:
        return self.scorer.pairs(self.prepared[0], i, self.prepared[1], j)

    @property
    def mends(self) -> bool:
        """Whether the pairs that the scorer leaves as NaN must go to `mend`."""
        return not self.allows_nan

    def mend(self, i: Indices, j: Indices) -> Floats:
        """The values of such pairs. It raises for the first that has none, unless NaN is allowed."""
        return np.array(list(map(self.on_nan, i.tolist(), j.tolist())), np.float64)

    def mended_pairs(self, i: Indices, j: Indices) -> Floats:
        values = self.pairs(i, j)
        if self.mends and len(places := np.flatnonzero(np.isnan(values))):
            values[places] = self.mend(i[places], j[places])
        return values

    def mend_block(self, rows: slice, columns: slice, values: Floats) -> None:
        if self.mends:
            i, j = np.nonzero(np.isnan(values))
            values[i, j] = self.mend(i + rows.start, j + columns.start)


class TaskMaker(Protocol):
    """All that searches and lazy matrices know of a measure. It can be pickled."""

    def __call__(self, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task: ...


Mend = Callable[[Pair, Callable[[], str]], float]
"""The value of one pair, given its variables and a way to name it. It raises if there is none."""


def plain_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    """For a formula without views."""
    tables = (x,) if y is None else align(x, y)
    counts = uses_counts(tree) or all(map(is_binary, tables))
    return program_task(to_program(tree, counts=counts), tables, partial(mend, tree), counts, engine, n_pairs)


def program_task(
    program: Node,
    tables: Sequence[Dataset],
    mend: Mend,
    counts: bool,
    engine: str,
    n_pairs: int,
    masked: bool = False,
) -> Task:
    """Every program on unweighted rows gets its scorer here. With `masked`, it skips their NaNs."""
    if not counts and is_count_program(program):
        program += Node("sum", X * ZERO)  # It reads only n, and the rows are not bits.
    if any(table.is_sparse for table in tables):
        from simdsl.compute.sparse.task import sparse_task  # Imports SciPy.

        return sparse_task(program, tables, mend, counts, engine, n_pairs, masked)
    rows = [
        require_bits(table) if counts else require_numbers(table, allow_missing=masked) for table in tables
    ]
    if not program.reads.isdisjoint("dn"):
        require_width(tables[0])
    return dense_task(choose_scorer(program, engine, n_pairs, tables[0].width), rows, tables, mend)


def dense_task(scorer: Scorer, rows: Sequence[Any], tables: Sequence[Dataset], mend: Mend) -> Task:
    """For rows that are `Bits` or float64. The tables name them."""

    def on_nan(i: int, j: int) -> float:
        x, y, n = rows[0], rows[-1], tables[0].width
        if isinstance(x, Bits):
            counts = map(int, count_tables(x, FIRST + i, y, FIRST + j)[0])
            pair: dict[str, Any] = {"n": n, **dict(zip("abcd", counts, strict=True))}
        else:
            pair = {"n": n, "x": tuple(x[i].tolist()), "y": tuple(y[j].tolist())}
        return mend(pair, partial(pair_name, tables, i, j))

    return Task(scorer, rows[0], rows[1] if len(rows) > 1 else None, on_nan)


def pair_name(tables: Sequence[Dataset], i: int, j: int) -> str:
    return f"{tables[0].place(i)} against {tables[-1].place(j)}"


def mend(tree: Node, pair: Pair, where: Callable[[], str]) -> float:
    """The value that overflow hid, or the error that says why there is none."""
    value = _without_overflow(tree, tuple(pair.items()))
    if isnan(value):
        counts = ", ".join(f"{name} = {pair[name]:.15g}" for name in "abcd" if name in pair)
        place = " ".join(filter(None, [where(), counts and (f"({counts})" if where() else counts)]))
        raise undefined(place, why_undefined(tree, pair))
    return value


def undefined(place: str, cause: str) -> UndefinedValueError:
    return UndefinedValueError(
        f"The formula is undefined for {place}: {cause}. "
        "To give such pairs a value, use 'if' in the formula, or undefined= (--undefined)."
    )


@lru_cache(maxsize=4096)
def _without_overflow(tree: Node, pair: tuple[tuple[str, Any], ...]) -> float:
    values = dict(pair)
    return evaluate(to_program(tree, counts="a" in values), values)

"""A formula and two tables, made ready for the drivers: checked rows, a scorer, and what to do about NaN."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from simdsl.data.alignment import align
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, require_bits, require_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.ops import Op
from simdsl.ir.tree import ZERO, Node, X, uses_counts
from simdsl.lower.extremes import guard_on
from simdsl.lower.program import to_program
from simdsl.lower.range_guards import WHOLE, Span, guard
from simdsl.runtime.array_types import Floats, Indices, count_tables, spans
from simdsl.runtime.diagnosis import why_undefined
from simdsl.runtime.recomputing import Pairs, count_pairs, pairs_at_once, recompute
from simdsl.runtime.scorer import Scorer, choose_scorer, is_count_program
from simdsl.runtime.wide_float import Wide

FIRST = np.zeros(1, np.intp)


class Fallback(NamedTuple):
    """For the pairs that a scorer leaves as NaN: undefined ones, and those that it could not work out."""

    recompute: Callable[[Indices, Indices], Wide]
    """A row for each pair, with NaN where there is no value."""
    refusal: Callable[[int, int], UndefinedValueError]
    at_once: int
    span: Span
    """That of the scorer's values."""


@dataclass(frozen=True)
class Task:
    scorer: Scorer
    x: Any
    y: Any
    """None if x is compared with itself."""
    fallback: Fallback
    allows_nan: bool = False
    """Whether undefined pairs stay NaN, and do not raise."""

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
        return not self.allows_nan or self.fallback.span.may_hide

    def mend(self, i: Indices, j: Indices) -> Floats:
        """The values of such pairs. It raises for the first that has none, unless NaN is allowed."""
        values = np.empty(len(i))
        for part in spans(0, len(i), self.fallback.at_once):
            values[part] = self.fallback.recompute(i[part], j[part]).floats()[:, 0]
            for place in () if self.allows_nan else part.start + np.flatnonzero(np.isnan(values[part])):
                raise self.fallback.refusal(int(i[place]), int(j[place]))
        return values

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


Refusal = Callable[[Pairs, str], UndefinedValueError]
"""The error for one undefined pair, given its variables and its name."""


def plain_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    """For a formula without views."""
    tables = (x,) if y is None else align(x, y)
    counts = uses_counts(tree) or all(map(is_binary, tables))
    program = to_program(tree, counts=counts)
    return program_task(program, tables, partial(refusal, tree), counts, engine, n_pairs)


def program_task(
    program: Node,
    tables: Sequence[Dataset],
    refuse: Refusal,
    counts: bool,
    engine: str,
    n_pairs: int,
    masked: bool = False,
) -> Task:
    """Every program on unweighted rows gets its scorer here. With `masked`, it skips their NaNs."""
    if not counts and is_count_program(program):
        program += Node(Op.SUM, X * ZERO)  # It reads only n, and the rows are not bits.
    if any(table.is_sparse for table in tables):
        from simdsl.runtime.sparse.sparse_task import sparse_task  # Imports SciPy.

        return sparse_task(program, tables, refuse, counts, engine, n_pairs, masked)
    rows = [
        require_bits(table) if counts else require_numbers(table, allow_missing=masked) for table in tables
    ]
    if not program.reads.isdisjoint("dn"):
        require_width(tables[0])
    return dense_task(program, rows, tables, refuse, engine, n_pairs)


def dense_task(
    program: Node,
    rows: Sequence[Any],
    tables: Sequence[Dataset],
    refuse: Refusal,
    engine: str,
    n_pairs: int,
    weights: Floats | None = None,
) -> Task:
    """For rows that are `Bits` or float64. The tables name them."""
    x, y, n, named = rows[0], rows[-1], tables[0].width, {} if weights is None else {"w": weights}
    on_bits = isinstance(x, Bits)
    guarded = guard(program, WHOLE) if on_bits else guard_on(program, [*rows, *named.values()])

    def pairs(i: Indices, j: Indices) -> Pairs:
        if on_bits:
            return count_pairs(*count_tables(x, i, y, j).T)
        return {"x": x[i], "y": y[j], "n": n, **named}

    fallback = Fallback(
        lambda i, j: recompute(program, pairs(i, j)),
        lambda i, j: refuse(pairs(FIRST + i, FIRST + j), pair_name(tables, i, j)),
        pairs_at_once(program, 1 if on_bits else n),
        guarded.span,
    )
    scorer = choose_scorer(guarded.marking(), engine, n_pairs, n, weights)
    return Task(scorer, x, y if len(rows) > 1 else None, fallback)


def pair_name(tables: Sequence[Dataset], i: int, j: int) -> str:
    return f"{tables[0].place(i)} against {tables[-1].place(j)}"


def refusal(tree: Node, pair: Pairs, name: str) -> UndefinedValueError:
    counts = ", ".join(f"{count} = {np.ravel(pair[count])[0]:.15g}" for count in "abcd" if count in pair)
    return undefined(f"{name} ({counts})" if name and counts else name or counts, why_undefined(tree, pair))


def undefined(place: str, cause: str) -> UndefinedValueError:
    return UndefinedValueError(
        f"The formula is undefined for {place}: {cause}. "
        "To give such pairs a value, use 'if' in the formula, or undefined= (--undefined)."
    )

"""What the drivers run: two tables of checked rows, a scorer, and a fallback for NaN."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.tree import Node
from simdsl.lower.range_guards import SizeSpan
from simdsl.runtime.array_types import Floats, Indices, spans
from simdsl.runtime.diagnosis import why_undefined
from simdsl.runtime.recomputing import Pairs
from simdsl.runtime.scorer import Scorer
from simdsl.runtime.wide_float import Wide

FIRST = np.zeros(1, np.intp)


class Fallback(NamedTuple):
    """For the pairs that a scorer leaves as NaN: undefined ones, and those that it could not work out."""

    recompute: Callable[[Indices, Indices], Wide]
    """A row for each pair, with NaN where there is no value."""
    refusal: Callable[[int, int], UndefinedValueError]
    at_once: int
    span: SizeSpan
    """Bounds on the sizes of the scorer's values."""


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


class Refusal(Protocol):
    def __call__(self, pair: Pairs, name: str, entries: Sequence[object] = ()) -> UndefinedValueError:
        """The error for one undefined pair. `entries` name its positions, if their numbers do not."""


def pair_name(tables: Sequence[Dataset], i: int, j: int) -> str:
    return f"{tables[0].place(i)} against {tables[-1].place(j)}"


def refusal(tree: Node, pair: Pairs, name: str, entries: Sequence[object] = ()) -> UndefinedValueError:
    counts = ", ".join(f"{count} = {np.ravel(pair[count])[0]:.15g}" for count in "abcd" if count in pair)
    place = f"{name} ({counts})" if name and counts else name or counts
    return undefined(place, why_undefined(tree, pair, entries))


def undefined(place: str, cause: str) -> UndefinedValueError:
    return UndefinedValueError(
        f"The formula is undefined for {place}: {cause}. "
        "To give such pairs a value, use 'if' in the formula, or undefined= (--undefined)."
    )

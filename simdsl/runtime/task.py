"""What the drivers run: two tables of checked rows, a scorer, and a fallback for NaN."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol
from weakref import WeakSet

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import DataError, UndefinedValueError, did_you_mean
from simdsl.ir.tree import Node, walk
from simdsl.lower.range_guards import SizeSpan
from simdsl.runtime.array_types import Floats, Indices, Side, spans
from simdsl.runtime.diagnosis import why_undefined
from simdsl.runtime.recomputing import Pairs
from simdsl.runtime.wide_float import Wide

ENGINES = ("auto", "numpy", "native")
AS_WRITTEN = "as written"
"""The engine of a search: the native one, but `block` must round exactly as `pairs` does."""

# Rough times in nanoseconds. Only their ratios matter.
_COMPILE, _COMPILE_NODE = 6e7, 1e6
# The kernel cache keeps a program alive for as long as it keeps its kernels.
_compiled: WeakSet[Node] = WeakSet()
FIRST = np.zeros(1, np.intp)


class Scorer(Protocol):
    """Evaluates one measure, with NaN where it is undefined. Threads may call it at the same time."""

    pair_cost: float
    """Roughly the nanoseconds that a pair takes. Blocks are sized by it, so that each is soon done."""

    def prepare(self, rows: Any, side: Side) -> Sized:
        """Checked data in the form that the other methods take. Its length is the number of rows."""

    def block(self, x: Any, x_slice: slice, y: Any, y_slice: slice, out: Floats) -> bool:
        """Fill `out`, whose rows are each contiguous. Return False only if it then holds no NaN."""

    def pairs(self, x: Any, x_indices: Indices, y: Any, y_indices: Indices) -> Floats:
        """The value for each pair of positions, which does not depend on the other pairs."""


def block_by_pairs(
    scorer: Scorer, x: Any, x_slice: slice, y: Any, y_slice: slice, out: Floats, places: Any = None
) -> bool:
    """As `block`, but pair by pair. Given `places`, as rows and columns, it fills only those cells."""
    i, j = np.indices(out.shape).reshape(2, -1) if places is None else places
    out[i, j] = values = scorer.pairs(x, i + x_slice.start, y, j + y_slice.start)
    return bool(np.isnan(values).any())


def goes_native(program: Node, engine: str, numpy_cost: float) -> bool:
    """Whether to compile, given the nanoseconds that NumPy would take. A compiled program stays native."""
    if engine not in (*ENGINES, AS_WRITTEN):
        raise DataError(
            f"engine must be 'auto', 'numpy' or 'native', not {engine!r}.{did_you_mean(str(engine), ENGINES)}"
        )
    if engine == "numpy":
        return False
    is_open = engine == "auto" and program not in _compiled
    if is_open and numpy_cost < _COMPILE + _COMPILE_NODE * sum(1 for _ in walk(program)):
        return False
    _compiled.add(program)
    return True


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


class Job(NamedTuple):
    """What a task is made for, beside its program."""

    tables: Sequence[Dataset]
    refuse: Callable[[Pairs, str, Sequence[object]], UndefinedValueError]
    """The error for an undefined pair, from its variables, its name, and any names for its entries."""
    engine: str
    n_pairs: int
    masked: bool = False
    """Whether the rows may hold NaN, which the program skips."""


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

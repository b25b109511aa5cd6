"""What the drivers run: a scorer of two tables of checked rows, and a fallback for NaN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Protocol
from weakref import WeakSet

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.errors import DataError, UndefinedValueError, did_you_mean
from simdsl.ir.tree import Node, walk
from simdsl.lower.range_guards import SizeSpan
from simdsl.runtime.array_types import Floats, Indices, length, shifted, spans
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


class Scorer:
    """One measure on the rows x against the rows y, with NaN where it is undefined. It is thread-safe."""

    shape: tuple[int, int]
    pair_cost: float
    """Roughly the nanoseconds that a pair takes. Blocks are sized by it, so that each is soon done."""
    likes_long_rows = False
    """Whether most of its time goes to writing the result, which is quicker in long rows."""

    def pairs(self, i: Indices, j: Indices) -> Floats:
        """The value for each pair of positions, which does not depend on the other pairs."""
        raise NotImplementedError

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        """Fill `out`, whose rows are each contiguous. Return False only if it then holds no NaN."""
        i, j = np.arange(rows.start, rows.stop), np.arange(columns.start, columns.stop)
        out[...] = self.pairs(i.repeat(len(j)), np.tile(j, len(i))).reshape(out.shape)
        return bool(np.isnan(out).any())

    def fill_cells(self, rows: slice, columns: slice, out: Floats, i: Indices, j: Indices) -> bool:
        """As `block`, for these cells of it alone."""
        out[i, j] = values = self.pairs(i + rows.start, j + columns.start)
        return bool(np.isnan(values).any())


def block_in_pieces(
    scorer_of: Callable[[slice, slice], Scorer], size: int, rows: slice, columns: slice, out: Floats
) -> bool:
    """As `Scorer.block`, by a scorer for each piece of at most `size` rows and columns."""
    has_nan = False
    for i, j in product(*(spans(0, side, size) for side in out.shape)):
        scorer = scorer_of(shifted(i, rows.start), shifted(j, columns.start))
        has_nan |= scorer.block(slice(0, length(i)), slice(0, length(j)), out[i, j])
    return has_nan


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
    fallback: Fallback
    may_mirror: bool = False
    """Whether x is compared with itself, and copying a triangle of the matrix is quicker than scoring it."""
    allows_nan: bool = False
    """Whether undefined pairs stay NaN, and do not raise."""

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
        values = self.scorer.pairs(i, j)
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

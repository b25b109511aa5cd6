"""The one form that every input takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits, Rows, rows_with_padding, without_ellipsis
from simdsl.data.memory import require_memory, row_blocks
from simdsl.errors import DataError, did_you_mean

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

Sparse: TypeAlias = "csr_array[Any, tuple[int, int]]"
Values: TypeAlias = "NDArray[Any] | Bits | Sparse"

FOLDED, UNFOLDED = "RDKit, folded", "RDKit, unfolded"

_MAX_UNIVERSE = 2**53


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Objects in rows, with their names. `sd.read` makes one from a file."""

    values: Values
    """A 2-D array of any real dtype, `Bits`, or a sorted CSR array with no stored zeros. NaN is missing."""
    labels: tuple[Hashable, ...] | None = None
    columns: tuple[Hashable, ...] | None = None
    """For sets, the items that occur; `values` may have further, empty columns after them."""
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The texts of each text column, by position. Its values are indices into them."""
    sets: bool = False
    """Whether the rows are sets, so that an item without a column is simply absent."""
    universe: int | None = None
    """For sets, the number of possible items, if given."""
    label_name: Hashable = None
    source: str | None = None
    """The file or argument that the rows came from, for messages."""
    lines: NDArray[np.intp] | None = None
    """Each row's line in that file."""
    open_ended: bool = False
    """Whether the true width is unknown: the source lists only the columns that occur, or pads its bytes."""
    fingerprint: str | None = None
    """How the bits or counts were made, where the source says so."""

    def __post_init__(self) -> None:
        if len(getattr(self.values, "shape", ())) != 2:
            raise DataError("A Dataset holds a 2-D array, Bits or a SciPy sparse array.")
        rows, width = self.shape
        if self.labels is not None:
            object.__setattr__(self, "labels", tuple(self.labels))
            if len(self.labels) != rows:
                raise DataError(f"There are {len(self.labels)} labels for {rows} rows.")
        if self.columns is not None:
            object.__setattr__(self, "columns", tuple(self.columns))
            if len(self.columns) != width and not self.sets:
                raise DataError(f"There are {len(self.columns)} names for {width} columns.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def width(self) -> int:
        return self.shape[1]

    @property
    def width_known(self) -> bool:
        """False for sets, and bytes that may be padded, without a universe. There d and n have no value."""
        if isinstance(self.values, Bits):
            return not self.open_ended
        return not self.sets or self.universe is not None

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray | Bits)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Rows) -> Dataset:
        """The chosen rows; one index gives a dataset of one row. A slice of dense rows copies nothing."""
        rows = without_ellipsis(rows)
        chosen: Any = rows
        if not isinstance(rows, slice):
            if isinstance(rows, str | tuple):
                raise TypeError("A Dataset is indexed by row position. For columns, use select().")
            chosen = np.atleast_1d(rows)
            if chosen.shape == (len(self),) and chosen.dtype == bool:
                chosen = np.flatnonzero(chosen)
            chosen = chosen if chosen.size else np.empty(0, np.intp)
        values, labels = self.values[chosen], self.labels
        if labels is not None:
            labels = labels[rows] if isinstance(rows, slice) else tuple(labels[i] for i in chosen.tolist())
        lines = None if self.lines is None else self.lines[chosen]
        return replace(self, values=values, labels=labels, lines=lines)

    def numbered(self) -> Dataset:
        """Unnamed rows get their positions as labels, so that a slice names them as the whole does."""
        is_named = self.labels is not None or self.lines is not None
        return self if is_named else replace(self, labels=tuple(range(len(self))))

    def positions(self, columns: Iterable[Hashable]) -> list[int]:
        """Where these columns are. An integer that is not a column's name is a position, from 0."""
        names = self.columns or ()
        place, uses = {name: j for j, name in enumerate(names)}, Counter(names)
        found = []
        for column in columns:
            if uses[column] > 1:
                raise DataError(
                    f"{uses[column]} columns are named {column!r}. Rename them, or give a position."
                )
            if column in place:
                found.append(place[column])
            elif isinstance(column, int | np.integer) and 0 <= column < self.width:
                found.append(int(column))
            else:
                hint = did_you_mean(str(column), map(str, names))
                held = f"{self.width} columns" + ("" if names else " without names")
                raise DataError(
                    f"There is no column {column!r}: {self.source or 'the data'} has {held}.{hint}"
                )
        return found

    def select(self, columns: Iterable[Hashable]) -> Dataset:
        """Only these columns, by name or position, in the order given."""
        return self.take_columns(self.positions(columns))

    def drop(self, columns: Iterable[Hashable]) -> Dataset:
        """All but these columns, by name or position."""
        dropped = set(self.positions(columns))
        if not dropped:
            return self
        if not self.sets:
            rest = self.take_columns([j for j in range(self.width) if j not in dropped])
            return replace(rest, open_ended=self.open_ended and self.is_sparse)
        rest = self.take_columns([j for j in range(len(self.columns or ())) if j not in dropped])
        rest = replace(rest, sets=True)
        return rest if self.universe is None else rest.with_universe(self.universe - len(dropped))

    def take_columns(self, positions: Sequence[int]) -> Dataset:
        """Only the columns at these positions. The result has a known width, also for sets."""
        if not len(positions):
            raise DataError("No columns are left to compare.")
        chosen = np.asarray(positions, np.intp)
        values: Values
        if isinstance(self.values, Bits):
            packed = np.empty((len(self), -(-len(chosen) // 8)), np.uint8)
            for rows in row_blocks(self.shape):
                packed[rows] = np.packbits(self.values[rows].to_dense()[:, chosen], axis=1, bitorder="little")
            values = Bits(packed, len(chosen))
        elif isinstance(self.values, np.ndarray):
            values = self.values.take(chosen, axis=1)
        else:
            # SciPy takes memory for every column, and a universe may have billions of empty ones.
            used = 1 + max(chosen.max(), self.values.indices.max(initial=0))
            values = with_width(self.values, int(used))[:, chosen].sorted_indices()
        return replace(
            self,
            values=values,
            columns=None if self.columns is None else tuple(map(self.column_name, positions)),
            categories={new: self.categories[j] for new, j in enumerate(positions) if j in self.categories},
            sets=False,
            universe=None,
            open_ended=False,
        )

    def with_universe(self, size: int) -> Dataset:
        """The same sets, out of `size` possible items."""
        if not isinstance(size, int | np.integer) or not 1 <= size <= _MAX_UNIVERSE:
            raise DataError(f"universe is the number of possible items, from 1 to 2^53, not {size!r}.")
        if isinstance(self.values, Bits) and self.width % 8 == 0 and 0 <= self.width - size < 8:
            # Padding is at one end of the last byte, which tells the order of the bits.
            is_big = rows_with_padding(self.values.packed, size).size > 0
            bits = Bits(self.values.packed, size, bitorder="big" if is_big else "little")
            if np.bitwise_count(bits.packed[:, -1]).sum() < np.bitwise_count(self.values.packed[:, -1]).sum():
                raise DataError(f"The fingerprints have bits set beyond universe={size}.")
            return replace(self, values=bits, open_ended=False)
        if self.open_ended and self.is_sparse and size != self.width:
            return replace(self, sets=True, open_ended=False).with_universe(size)
        if not self.sets:
            if size != self.width:
                raise DataError(f"universe={size} is for sets, but this is a table of {self.width} columns.")
            return self
        seen = len(self.columns or ())
        if size < seen:
            raise DataError(f"The universe has {size} items, but the sets hold {seen} different ones.")
        return replace(self, values=with_width(self.values, int(size)), universe=int(size))

    def transposed(self) -> Dataset:
        """The columns as objects."""
        if self.categories:
            name = self.column_name(min(self.categories))
            raise DataError(f"Column {name!r} holds text, so the table cannot be transposed. Drop it first.")
        values: Values
        if isinstance(self.values, Bits):
            values = Bits(np.packbits(self.to_dense().T, axis=1, bitorder="little"), len(self))
        elif isinstance(self.values, np.ndarray):
            values = self.values.T
        else:
            values = with_width(self.values, len(self.columns or ()) if self.sets else self.width).T.tocsr()
        # A long table lists only the objects that occur, as it does the items, so it stays open-ended.
        is_open = self.open_ended and self.is_sparse and len(set(self.labels or ())) == len(self)
        return Dataset(values, self.columns, self.labels, source=self.source, open_ended=is_open)

    def to_dense(self) -> NDArray[Any]:
        """The values as an array, unchecked. Text columns hold their codes."""
        if isinstance(self.values, np.ndarray):
            return self.values
        itemsize = 1 if isinstance(self.values, Bits) else self.values.dtype.itemsize
        require_memory(len(self) * self.width * itemsize, f"A dense table of {len(self):,} x {self.width:,}")
        return self.values.to_dense() if isinstance(self.values, Bits) else self.values.toarray()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self.categories:
            raise DataError(f"Column {self.column_name(min(self.categories))!r} holds text. Use to_frame().")
        return np.array(self.to_dense(), dtype=dtype, copy=copy)

    def to_frame(self) -> pd.DataFrame:
        """A dense pandas table, with text columns as categoricals."""
        import pandas as pd

        values = self.to_dense()
        index = None if self.labels is None else pd.Index(self.labels, name=self.label_name)
        frame = pd.DataFrame(values, index=index, copy=True)
        for j, texts in self.categories.items():
            codes = np.nan_to_num(values[:, j], nan=-1).astype(np.intp)
            frame[j] = pd.Categorical.from_codes(codes, pd.Index(texts))
        frame.columns = pd.Index([self.column_name(j) for j in range(self.width)])
        return frame

    def column_name(self, column: int) -> Hashable:
        return self.columns[column] if self.columns and column < len(self.columns) else int(column)

    def place(self, row: int, column: int | None = None) -> str:
        """A row or a cell in words, such as "line 3 of zoo.csv (row 'bass'), column 'legs'"."""
        of = f" of {self.source}" if self.source else ""
        name = int(row) if self.labels is None else self.labels[row]
        if self.lines is None:
            words = f"row {name!r}{of}"
        else:
            words = f"line {self.lines[row]}{of}" + ("" if self.labels is None else f" (row {name!r})")
        if column is None:
            return words
        if self.columns is None and self.lines is not None:
            return f"{words}, column {column} (counting the columns of values from 0)"
        return f"{words}, column {self.column_name(column)!r}"

    def __repr__(self) -> str:
        return f"<Dataset: {format_size(self, self.source)}>"


def format_size(data: Dataset, source: str | None) -> str:
    noun = "items" if data.sets else "bits" if isinstance(data.values, Bits) else "columns"
    width = len(data.columns or ()) if data.sets and data.universe is None else data.width
    return f"{len(data):,} rows x {width:,} {noun}" + (f" from {source}" if source else "")


def csr_rows(entries: Any, indices: Any, starts: Any, width: int) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array((entries, indices, starts), shape=(len(starts) - 1, width))


def with_width(values: Any, width: int) -> Sparse:
    """A sparse array with empty columns added or removed at its end. The entries are shared."""
    return csr_rows(values.data, values.indices, values.indptr, width)

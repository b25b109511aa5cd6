"""Rows of bits, packed eight to a byte."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.data.memory import row_blocks
from simdsl.errors import DataError

Rows = int | slice | ArrayLike


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Bits:
    """Packed rows of `n_bits` bits: bit i is bit i % 8, least significant first, of byte i // 8, as in FPS.

    `np.packbits` puts the most significant bit first, so its output needs `bitorder="big"`. Given a
    `bitorder`, the padding of the last byte is ignored. Without one, a set padding bit is an error.

    >>> Bits(np.packbits([[1, 0, 1]], axis=1), 3, bitorder="big").to_dense().astype(int)
    array([[1, 0, 1]])
    """

    packed: NDArray[np.uint8]
    """Read-only and C-contiguous, with the padding clear."""
    n_bits: int

    def __init__(
        self, packed: ArrayLike, n_bits: int, *, bitorder: Literal["little", "big"] | None = None
    ) -> None:
        if bitorder not in (None, "little", "big"):
            raise DataError(f"bitorder is 'little' or 'big', not {bitorder!r}.")
        if not isinstance(n_bits, int | np.integer) or n_bits < 1:
            raise DataError(f"n_bits must be a whole number above 0, not {n_bits!r}.")
        if np.ma.is_masked(packed):
            raise DataError("The packed bytes have a masked cell, and bits cannot be missing.")
        n_bits = int(n_bits)
        rows = _as_bytes(packed, n_bits)
        if bitorder == "big":
            rows = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")[rows]
        padded = rows_with_padding(rows, n_bits)
        if padded.size and bitorder is None:
            raise DataError(
                f"Row {padded[0]} has bits set beyond n_bits = {n_bits}. For the output of np.packbits, pass "
                "bitorder='big'; to ignore the padding of rows in FPS order, pass bitorder='little'."
            )
        if padded.size:
            rows = rows.copy()
            rows[:, -1] &= (1 << n_bits % 8) - 1
        rows = np.ascontiguousarray(rows).view()
        rows.flags.writeable = False
        object.__setattr__(self, "packed", rows)
        object.__setattr__(self, "n_bits", n_bits)

    @staticmethod
    def from_dense(rows: Any) -> "Bits":
        """Pack a table, or one row, of 0/1 or booleans."""
        bits = None
        with suppress(TypeError, ValueError):  # Ragged rows, or objects that are no numbers.
            if (cells := np.atleast_2d(rows)).ndim == 2 and not np.ma.is_masked(cells):
                bits = pack(np.asarray(cells))
        if bits is None:
            raise DataError("Bits.from_dense takes a dense table, or one row, whose cells are all 0 or 1.")
        return bits

    def to_dense(self) -> NDArray[np.bool_]:
        return np.unpackbits(self.packed, axis=1, count=self.n_bits, bitorder="little").view(np.bool_)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.packed), self.n_bits

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: Rows) -> Self:
        """The chosen rows; one index gives a `Bits` of one row."""
        rows = without_ellipsis(rows)
        if isinstance(rows, tuple):
            raise TypeError("Bits are indexed by row only. For columns, use to_dense().")
        return type(self)(self.packed[rows], self.n_bits)  # type: ignore[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_dense(), dtype=dtype)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Bits)
            and self.n_bits == other.n_bits
            and np.array_equal(self.packed, other.packed)
        )

    def __repr__(self) -> str:
        return f"<Bits: {len(self):,} x {self.n_bits:,}>"


def pack(cells: NDArray[Any]) -> Bits | None:
    """None if a cell is neither 0 nor 1."""
    packed = np.empty((len(cells), -(-cells.shape[1] // 8)), np.uint8)
    for rows in row_blocks(cells.shape):
        if (ones := ones_in(cells[rows])) is None:
            return None
        packed[rows] = np.packbits(ones, axis=1, bitorder="little")
    return Bits(packed, cells.shape[1])


def ones_in(block: NDArray[Any]) -> NDArray[Any] | None:
    """Where the block is 1, or None if it is not all 0/1."""
    if block.dtype == bool:
        return block
    if block.dtype.itemsize == 1:
        return block if block.view(np.uint8).max(initial=0) <= 1 else None
    ones = block == 1
    return ones if np.count_nonzero(ones) + np.count_nonzero(block == 0) == block.size else None


def without_ellipsis(rows: Any) -> Rows:
    """scikit-learn takes rows as `X[rows, ...]`."""
    return rows[0] if isinstance(rows, tuple) and len(rows) == 2 and rows[1] is ... else rows  # type: ignore[no-any-return]


def rows_with_padding(packed: NDArray[np.uint8], n_bits: int) -> NDArray[np.intp]:
    """The rows that have a bit set beyond `n_bits`."""
    return np.flatnonzero(packed[:, -1] >> n_bits % 8) if n_bits % 8 else np.empty(0, np.intp)


def _as_bytes(packed: ArrayLike, n_bits: int) -> NDArray[np.uint8]:
    try:
        rows = np.frombuffer(packed, np.uint8) if isinstance(packed, bytes) else np.asarray(packed)
    except ValueError:
        raise DataError("The packed rows differ in length.") from None
    if isinstance(packed, list) and rows.dtype.kind == "i" and np.all((rows >= 0) & (rows <= 255)):
        rows = rows.astype(np.uint8)
    if rows.dtype != np.uint8 or rows.ndim not in (1, 2):
        raise DataError(
            f"Bits takes rows of uint8, not a {rows.ndim}-D array of {rows.dtype}. "
            "For rows of 0/1, use Bits.from_dense; for wider words, .view(np.uint8)."
        )
    n_bytes = -(-n_bits // 8)
    if rows.shape[-1] != n_bytes:
        raise DataError(
            f"{n_bits} bits take {n_bytes} bytes a row, but these rows have {rows.shape[-1]}. "
            "For rows of 0/1, use Bits.from_dense."
        )
    return np.atleast_2d(rows)

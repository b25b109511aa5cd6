"""Columns that hold a whole object in each cell: an embedding, a packed fingerprint or a set."""

import sys
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits, rows_with_padding
from simdsl.data.columns import is_identifier
from simdsl.data.dataset import Dataset
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError

_SAMPLE_ROWS, _ENOUGH_SIGNS = 100, 12
_RDKIT_PICKLE = b"\xe0\xff\xff\xff"


def without_identifiers(held: list[int], names: Sequence[object]) -> list[int]:
    """Leave identifiers out of the columns that could hold vectors, as a UUID is bytes too."""
    return [j for j in held if len(names) == 1 or not is_identifier(str(names[j]))]


def is_arrow_vector(kind: Any) -> bool:
    types = sys.modules["pyarrow"].types
    kind = getattr(kind, "storage_type", kind)
    tests = ("list", "large_list", "fixed_size_list", "binary", "large_binary", "fixed_size_binary")
    return any(getattr(types, f"is_{test}")(kind) for test in tests)


def arrow_vectors(column: Any, name: object) -> Dataset:
    arrow = sys.modules["pyarrow"]
    from pyarrow import compute

    column = column.cast(getattr(column.type, "storage_type", column.type))
    if column.null_count:
        raise _absent(int(np.asarray(column.is_null()).argmax()), name)
    if not hasattr(column.type, "value_type"):
        width = _width(np.asarray(compute.binary_length(column)), name)
        flat = (
            arrow.chunked_array(getattr(column, "chunks", [column]))
            .cast(arrow.binary(width))
            .combine_chunks()
        )
        packed = np.frombuffer(flat.buffers()[1], np.uint8, len(flat) * width, flat.offset * width)
        return _packed(packed.reshape(-1, width), name)
    cells = compute.list_flatten(column)
    kind = cells.type.value_type if arrow.types.is_dictionary(cells.type) else cells.type
    if arrow.types.is_string(kind) or arrow.types.is_large_string(kind):
        return from_sets(list(map(set, column.to_pylist())))
    width = _width(np.asarray(compute.list_value_length(column)), name)
    cells = cells.cast(arrow.float64()) if cells.null_count and arrow.types.is_boolean(cells.type) else cells
    return _numbers(np.asarray(cells).reshape(len(column), width), name)


def is_polars_vector(kind: Any) -> bool:
    polars = sys.modules["polars"]
    return kind in (polars.List, polars.Array, polars.Binary)


def polars_vectors(column: Any, name: object) -> Dataset:
    polars = sys.modules["polars"]
    if column.null_count():
        raise _absent(column.is_null().arg_max(), name)
    if column.dtype == polars.Binary or column.dtype.inner in (
        polars.String,
        polars.Categorical,
        polars.Enum,
    ):
        return object_vectors(column.to_list(), name)
    if column.dtype == polars.List:
        column = column.list.to_array(_width(column.list.len().to_numpy(), name))
    return _numbers(column.to_numpy(), name)


def is_vector(cell: object) -> bool:
    return isinstance(cell, bytes | bytearray | list | tuple | Set) or (
        isinstance(cell, np.ndarray) and cell.ndim == 1
    )


def object_vectors(rows: Sequence[Any], name: object) -> Dataset:
    are_bytes = isinstance(rows[0], bytes | bytearray)
    for i, row in enumerate(rows):
        if not is_vector(row) or isinstance(row, bytes | bytearray) != are_bytes:
            raise _absent(i, name)
    if isinstance(rows[0], Set) or isinstance(next((row[0] for row in rows if len(row)), None), str):
        return from_sets(list(map(set, rows)))
    width = _width(np.fromiter(map(len, rows), np.intp), name)
    if are_bytes:
        return _packed(np.frombuffer(b"".join(rows), np.uint8).reshape(-1, width), name)
    try:
        values = np.array(rows)
        # None is a missing number.
        return _numbers(np.array(values.tolist(), np.float64) if values.dtype == object else values, name)
    except (TypeError, ValueError):
        raise DataError(f"The vectors of column {name!r} must hold numbers.") from None


def _absent(row: int, name: object) -> DataError:
    return DataError(f"Row {row} has no vector in column {name!r}. Leave such rows out.")


def _width(lengths: NDArray[Any], name: object) -> int:
    if not lengths.any():
        raise DataError(f"Column {name!r} holds no values.")
    if (other := np.flatnonzero(lengths != lengths[0])).size:
        raise DataError(
            f"The vectors of column {name!r} differ in length: row 0 has {lengths[0]} entries and row "
            f"{other[0]} has {lengths[other[0]]}. If they list items, store the items as text. If they are "
            "RDKit's ToBinary(), store BitVectToBinaryText() instead."
        )
    return int(lengths[0])


def _numbers(values: NDArray[Any], name: object) -> Dataset:
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise DataError(f"The vectors of column {name!r} must hold numbers.")
    return Dataset(values)


def _packed(rows: NDArray[np.uint8], name: object) -> Dataset:
    if rows[0, :4].tobytes() == _RDKIT_PICKLE and (rows[:, :4] == rows[0, :4]).all():
        raise DataError(f"Column {name!r} holds RDKit's ToBinary(). Store BitVectToBinaryText() instead.")
    _refuse_other_bytes(np.ascontiguousarray(rows[:_SAMPLE_ROWS]), name)
    width = 8 * rows.shape[1]
    # Keys such as MACCS and PubChem leave padding, which must not count as d. Hashed fingerprints fill words.
    is_round = width % 64 == 0 or width in (8, 16, 32)
    is_full = rows_with_padding(rows, width - 1).size > 0 and bool((rows[:, -1] & 1).any())
    return Dataset(Bits(rows, width), open_ended=not (is_round or is_full))


def _refuse_other_bytes(rows: NDArray[np.uint8], name: object) -> None:
    """Bits would hardly ever spell only text, or only floats of an everyday size."""
    otherwise = "If they are packed bits after all, pass sd.Bits(packed, n_bits)."
    if rows.size >= _ENOUGH_SIGNS and ((rows >= ord(" ")) & (rows <= ord("~"))).all():
        raise DataError(
            f"The bytes of column {name!r} are text, such as {rows[0, :20].tobytes().decode()!r}. Store the "
            f"bits themselves, as bytes.fromhex or np.packbits gives them. {otherwise}"
        )
    for kind in map(np.dtype, ("<f4", "<f8")):
        if rows.shape[1] % kind.itemsize == 0:
            with np.errstate(invalid="ignore"):
                sizes = abs(rows.view(kind)[rows.view(kind) != 0])
                are_floats = len(sizes) >= _ENOUGH_SIGNS and ((sizes > 1e-12) & (sizes < 1e6)).all()
            if are_floats:
                raise DataError(
                    f"The bytes of column {name!r} are {kind.name} numbers. Store each vector as a list, as "
                    f"np.frombuffer(cell, np.{kind.name}) gives it. {otherwise}"
                )

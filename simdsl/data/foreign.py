"""Other libraries' tables and vectors. A library is never imported here unless its object was passed in."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits
from simdsl.data.columns import as_text, from_columns, names_rows
from simdsl.data.dataset import Dataset
from simdsl.data.sparse import canonical, from_sets
from simdsl.errors import DataError


def is_a(obj: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(obj, tuple(getattr(loaded, name) for name in classes))


def is_sparse(obj: object) -> bool:
    return is_a(obj, "scipy.sparse", "sparray", "spmatrix")


def is_rdkit_vector(obj: object) -> bool:
    counts = ("IntSparseIntVect", "UIntSparseIntVect", "LongSparseIntVect", "ULongSparseIntVect")
    return is_a(obj, "rdkit.DataStructs.cDataStructs", "ExplicitBitVect", "SparseBitVect", *counts)


def from_pandas(frame: Any) -> Dataset:
    labels, names, types = tuple(frame.index.tolist()), tuple(frame.columns.tolist()), set(frame.dtypes)
    first = next(iter(types), None)
    if len(types) == 1 and isinstance(first, np.dtype) and first.kind in "biuf":
        return Dataset(frame.to_numpy(), labels, names, label_name=frame.index.name)
    if types and all(is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in types):
        return Dataset(canonical(frame.sparse.to_coo()), labels, names, label_name=frame.index.name)
    return from_columns(
        [_pandas_column(column) for _, column in frame.items()], names, labels, frame.index.name
    )


def _pandas_column(column: Any) -> NDArray[Any]:
    if column.dtype == "category":
        # Categories are names, even where they are spelt as numbers.
        texts = [as_text(c) if isinstance(c, float) else str(c) for c in column.cat.categories.tolist()]
        return np.asarray(np.array([*texts, None], object)[column.cat.codes.to_numpy()])
    if isinstance(column.dtype, np.dtype) or (column.dtype.kind in "biuf" and not column.hasnans):
        return np.asarray(column.to_numpy())
    if column.dtype.kind == "f":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(column.to_numpy(object))


def polars_column(column: Any) -> NDArray[Any]:
    plain = column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count())
    return np.asarray(column.to_numpy()) if plain else np.fromiter(column.to_list(), object)


def arrow_column(column: Any) -> NDArray[Any]:
    types = sys.modules["pyarrow"].types
    whole = types.is_integer(column.type) or types.is_boolean(column.type)
    if types.is_floating(column.type) or (whole and not column.null_count):
        return np.asarray(column)
    return np.fromiter(column.to_pylist(), object)


def from_polars(frame: Any) -> Dataset:
    return _without_index([polars_column(column) for column in frame.get_columns()], frame.columns)


def from_arrow(table: Any) -> Dataset:
    if has_pandas_index(table):
        return from_pandas(table.to_pandas())
    return _without_index([arrow_column(column) for column in table.columns], table.schema.names)


def has_pandas_index(table: Any) -> bool:
    """Whether an Arrow table was made from a pandas one with labels of its own."""
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return any(isinstance(index, str) or index["name"] for index in indexes)


def _without_index(arrays: list[NDArray[Any]], names: Sequence[Hashable]) -> Dataset:
    """These libraries have no index, so labels come as a leading text column."""
    table = from_columns(arrays, names)
    if 0 not in table.categories or len(table.categories) == table.width:
        return table
    if not names_rows(arrays[0].tolist(), other_text=len(table.categories) > 1):
        return table
    rest = table.take_columns(range(1, table.width))
    return Dataset(rest.values, tuple(arrays[0]), rest.columns, rest.categories, label_name=names[0])


def from_rdkit(vectors: Sequence[Any]) -> Dataset:
    for i, vector in enumerate(vectors):
        if type(vector) is not type(vectors[0]):
            raise DataError(
                f"Row {i} is {'None' if vector is None else 'a ' + type(vector).__name__}, among RDKit's "
                f"{type(vectors[0]).__name__}s. Leave out the molecules that have no fingerprint."
            )
    are_bits = hasattr(vectors[0], "GetNumBits")
    widths = [vector.GetNumBits() if are_bits else vector.GetLength() for vector in vectors]
    width = widths[0]
    for i, other in enumerate(widths):
        if other != width:
            raise DataError(
                f"The fingerprints differ in length: row 0 has {width} bits and row {i} has {other}."
            )
    if type(vectors[0]).__name__ == "ExplicitBitVect":
        as_bytes = sys.modules["rdkit.DataStructs.cDataStructs"].BitVectToBinaryText
        packed = np.frombuffer(b"".join(map(as_bytes, vectors)), np.uint8)
        return Dataset(Bits(packed.reshape(len(vectors), -1), width))
    return _from_unfolded(vectors, width, are_bits)


def _from_unfolded(vectors: Sequence[Any], width: int, are_bits: bool) -> Dataset:
    # As sets, only the positions that occur get a column: the length may be 2^32 or 2^64.
    rows = [set(v.GetOnBits()) if are_bits else v.GetNonzeroElements() for v in vectors]
    data = from_sets(rows)
    return data.with_universe(width) if 0 < width < 2**31 - 1 else data

"""Other libraries' tables and vectors. A library is never imported here unless its object was passed in."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data import vectors
from simdsl.data.bits import Bits
from simdsl.data.columns import as_text, from_columns, id_column, names_rows
from simdsl.data.dataset import FOLDED, UNFOLDED, Dataset
from simdsl.data.sparse import canonical, from_sets
from simdsl.errors import DataError

_SAMPLE_ROWS = 100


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
    columns = [column for _, column in frame.items()]
    held = [j for j, column in enumerate(columns) if _holds_vectors(column)]
    if held := vectors.without_identifiers(held, names):
        # A filtered frame keeps its default index, with gaps.
        has_index = frame.index.name is not None or frame.index.dtype.kind != "i" or len(columns) == 1
        data = _beside_vectors(
            columns, names, held, _pandas_vectors, lambda column: column.tolist(), has_index
        )
        return replace(data, labels=labels, label_name=frame.index.name) if has_index else data
    return from_columns(list(map(_pandas_column, columns)), names, labels, frame.index.name)


def _holds_vectors(column: Any) -> bool:
    if hasattr(column.dtype, "pyarrow_dtype"):
        return vectors.is_arrow_vector(column.dtype.pyarrow_dtype)
    top = column.to_numpy()[:_SAMPLE_ROWS] if column.dtype == object else ()
    return any(vectors.is_vector(cell) or is_rdkit_vector(cell) for cell in top)


def _pandas_vectors(column: Any, name: Hashable) -> Dataset:
    if column.dtype != object:
        return vectors.arrow_vectors(sys.modules["pyarrow"].array(column), name)
    rows = column.tolist()
    return from_rdkit(rows) if is_rdkit_vector(rows[0]) else vectors.object_vectors(rows, name)


def _beside_vectors(
    columns: Sequence[Any],
    names: Sequence[Hashable],
    held: list[int],
    read: Callable[[Any, Hashable], Dataset],
    as_list: Callable[[Any], list[Any]],
    has_index: bool = False,
) -> Dataset:
    """One column of vectors, and at most one of their names."""
    free = [j for j in range(len(columns)) if j not in held]
    tops = [as_list(getattr(columns[j], "iloc", columns[j])[:_SAMPLE_ROWS]) for j in free]
    found = None if has_index else id_column([names[j] for j in free], tops)
    label = None if found is None else free[found]
    if others := [names[j] for j in range(len(columns)) if j not in (held[0], label)]:
        raise DataError(
            f"The table has vectors in column {names[held[0]]!r}, and beside them {others[:8]!r:.300}. Pass "
            "only the column of vectors and that of their names."
        )
    data = read(columns[held[0]], names[held[0]])
    return (
        data
        if label is None
        else replace(data, labels=tuple(as_list(columns[label])), label_name=names[label])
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
    columns = frame.get_columns()
    held = [j for j, column in enumerate(columns) if vectors.is_polars_vector(column.dtype)]
    if held := vectors.without_identifiers(held, frame.columns):
        return _beside_vectors(
            columns, frame.columns, held, vectors.polars_vectors, lambda column: column.to_list()
        )
    return _without_index(list(map(polars_column, columns)), frame.columns)


def from_arrow(table: Any) -> Dataset:
    if with_pandas_index(table)[1]:
        return from_pandas(table.to_pandas())
    columns, names = table.columns, table.schema.names
    held = [j for j, column in enumerate(columns) if vectors.is_arrow_vector(column.type)]
    if held := vectors.without_identifiers(held, names):
        return _beside_vectors(columns, names, held, vectors.arrow_vectors, lambda column: column.to_pylist())
    return _without_index(list(map(arrow_column, columns)), names)


def with_pandas_index(table: Any) -> tuple[Any, list[int]]:
    """An Arrow table, and the positions of the columns that pandas would make its index.

    As in PyArrow, what is noted there is ignored once its column is gone or its length no longer fits.
    """
    index = []
    for saved in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(saved, str):
            index += table.schema.get_all_field_indices(saved)[:1]
            continue
        numbers = range(saved["start"], saved["stop"], saved["step"])
        if len(numbers) == len(table) and (saved["name"] or numbers != range(len(table))):
            index.append(table.num_columns)
            table = table.append_column(
                str(saved["name"] or "__index_level_0__"), sys.modules["pyarrow"].array(numbers)
            )
    return table, index


def _without_index(arrays: list[NDArray[Any]], names: Sequence[Hashable]) -> Dataset:
    """These libraries have no index, so labels come as a leading text column."""
    table = from_columns(arrays, names)
    if 0 not in table.categories or len(table.categories) == table.width:
        return table
    if not names_rows(arrays[0].tolist(), other_text=len(table.categories) > 1):
        return table
    rest = table.take_columns(range(1, table.width))
    return Dataset(rest.values, tuple(arrays[0]), rest.columns, rest.categories, label_name=names[0])


def from_rdkit(rows: Sequence[Any]) -> Dataset:
    for i, vector in enumerate(rows):
        if type(vector) is not type(rows[0]):
            raise DataError(
                f"Row {i} is {'None' if vector is None else 'a ' + type(vector).__name__}, among RDKit's "
                f"{type(rows[0]).__name__}s. Leave out the molecules that have no fingerprint."
            )
    are_bits = hasattr(rows[0], "GetNumBits")
    widths = [vector.GetNumBits() if are_bits else vector.GetLength() for vector in rows]
    width = widths[0]
    for i, other in enumerate(widths):
        if other != width:
            raise DataError(
                f"The fingerprints differ in length: row 0 has {width} bits and row {i} has {other}."
            )
    if type(rows[0]).__name__ == "ExplicitBitVect":
        as_bytes = sys.modules["rdkit.DataStructs.cDataStructs"].BitVectToBinaryText
        packed = np.frombuffer(b"".join(map(as_bytes, rows)), np.uint8)
        return Dataset(Bits(packed.reshape(len(rows), -1), width), fingerprint=FOLDED)
    return _from_sparse_vectors(rows, width, are_bits)


def _from_sparse_vectors(rows: Sequence[Any], width: int, are_bits: bool) -> Dataset:
    # As sets, only the positions that occur get a column: the length may be 2^32 or 2^64.
    data = from_sets([set(row.GetOnBits()) if are_bits else row.GetNonzeroElements() for row in rows])
    if 0 < width < 2**31 - 1:
        return replace(data.with_universe(width), fingerprint=FOLDED)
    return replace(data, fingerprint=UNFOLDED)

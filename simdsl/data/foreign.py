"""Tables, columns and fingerprints of pandas, Polars, Arrow and RDKit, which are never imported first here.

A column of *vectors* holds a whole object in each cell: an embedding, a packed fingerprint or a set.
"""

import sys
from collections.abc import Hashable, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.bits import Bits, rows_with_padding
from simdsl.data.columns import SAMPLE_ROWS, as_text, from_columns, is_identifier, names_rows
from simdsl.data.dataset import FOLDED, UNFOLDED, Dataset
from simdsl.data.sparse import canonical, from_sets
from simdsl.errors import DataError

_ENOUGH_EVIDENCE = 12
"""The least number of bytes or floats from which to conclude that a column holds no bits."""
_RDKIT_PICKLE = b"\xe0\xff\xff\xff"


def is_a(obj: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(obj, tuple(getattr(loaded, name) for name in classes))


def is_sparse(obj: object) -> bool:
    return is_a(obj, "scipy.sparse", "sparray", "spmatrix")


def is_arrow(column: object) -> bool:
    return is_a(column, "pyarrow", "Array", "ChunkedArray")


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
    if not (held := vector_columns(columns, names)):
        return from_columns(list(map(_pandas_column, columns)), names, labels, frame.index.name)
    # A filtered frame keeps its default index, with gaps.
    has_index = frame.index.name is not None or frame.index.dtype.kind != "i" or len(columns) == 1
    data = _beside_vectors(columns, names, held, has_index)
    return replace(data, labels=labels, label_name=frame.index.name) if has_index else data


def from_unindexed(columns: Sequence[Any], names: Sequence[Hashable]) -> Dataset:
    """Polars and Arrow have no index, so a leading text column may hold the labels."""
    if held := vector_columns(columns, names):
        return _beside_vectors(columns, names, held, indexed=False)
    arrays = list(map(as_array, columns))
    table = from_columns(arrays, tuple(names))
    is_text = 0 in table.categories and len(table.categories) < table.width
    if not (is_text and names_rows(arrays[0].tolist(), other_text=len(table.categories) > 1)):
        return table
    return replace(table.take_columns(range(1, table.width)), labels=tuple(arrays[0]), label_name=names[0])


def _beside_vectors(columns: Sequence[Any], names: Sequence[Any], held: list[int], indexed: bool) -> Dataset:
    """A table of one column of vectors, and at most one of their names."""
    label = None if indexed else id_column(columns, names, sorted({*range(len(columns))} - {*held}))
    if others := [names[j] for j in range(len(columns)) if j not in (held[0], label)]:
        raise DataError(
            f"The table has vectors in column {names[held[0]]!r}, and beside them {others[:8]!r:.300}. Pass "
            "only the column of vectors and that of their names."
        )
    data = from_vectors(columns[held[0]], names[held[0]])
    if label is None:
        return data
    return replace(data, labels=tuple(_as_list(columns[label])), label_name=names[label])


def id_column(columns: Sequence[Any], names: Sequence[Hashable], free: list[int]) -> int | None:
    """Which of the `free` columns beside a column of vectors names the rows, judged by the first cells."""
    tops = {j: _as_list(getattr(columns[j], "iloc", columns[j])[:SAMPLE_ROWS]) for j in free}
    keys = [j for j in free if all(isinstance(cell, str | int | bytes) for cell in tops[j])]
    unique = [j for j in keys if len(set(tops[j])) >= 0.9 * len(tops[j])]
    named = [j for j in unique if is_identifier(str(names[j]))]
    texts = [j for j in unique if len(free) == 1 or all(isinstance(cell, str) for cell in tops[j])]
    return next(iter(named + texts), None)


def _as_list(column: Any) -> Any:
    return column.to_pylist() if is_arrow(column) else column.to_list()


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


def as_array(obj: Any) -> NDArray[Any]:
    """As np.asarray, but integers with nulls stay exact, which Polars and Arrow would make floats."""
    if is_a(obj, "polars", "Series"):
        is_plain = obj.dtype.is_float() or (obj.dtype.is_integer() and not obj.null_count())
        return np.asarray(obj.to_numpy()) if is_plain else np.fromiter(obj.to_list(), object)
    if is_arrow(obj):
        types = sys.modules["pyarrow"].types
        is_whole = types.is_integer(obj.type) or types.is_boolean(obj.type)
        if not (types.is_floating(obj.type) or (is_whole and not obj.null_count)):
            return np.fromiter(obj.to_pylist(), object)
    return np.asarray(obj)


def with_pandas_index(table: Any) -> tuple[Any, list[int]]:
    """An Arrow table, and the positions of the columns that pandas would make its index.

    As in PyArrow, an index in the metadata is ignored if its column is missing or its length is wrong.
    """
    index = []
    for saved in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(saved, str):
            index += table.schema.get_all_field_indices(saved)[:1]
            continue
        numbers = range(saved["start"], saved["stop"], saved["step"])
        if len(numbers) == len(table) and (saved["name"] or numbers != range(len(table))):
            index.append(table.num_columns)
            name = str(saved["name"] or "__index_level_0__")
            table = table.append_column(name, sys.modules["pyarrow"].array(numbers))
    return table, index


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
    if i := next((i for i, other in enumerate(widths) if other != width), 0):
        raise DataError(
            f"The fingerprints differ in length: row 0 has {width} bits and row {i} has {widths[i]}."
        )
    if type(rows[0]).__name__ == "ExplicitBitVect":
        as_bytes = sys.modules["rdkit.DataStructs.cDataStructs"].BitVectToBinaryText
        packed = np.frombuffer(b"".join(map(as_bytes, rows)), np.uint8)
        return Dataset(Bits(packed.reshape(len(rows), -1), width), fingerprint=FOLDED)
    # As sets, only the positions that occur get a column: the length may be 2^32 or 2^64.
    data = from_sets([set(row.GetOnBits()) if are_bits else row.GetNonzeroElements() for row in rows])
    if 0 < width < 2**31 - 1:
        return replace(data.with_universe(width), fingerprint=FOLDED)
    return replace(data, fingerprint=UNFOLDED)


def vector_columns(columns: Sequence[Any], names: Sequence[object]) -> list[int]:
    """The positions of the columns that hold vectors. An identifier does not, though a UUID is bytes too."""
    held = [j for j, column in enumerate(columns) if holds_vectors(column)]
    return [j for j in held if len(names) == 1 or not is_identifier(str(names[j]))]


def holds_vectors(column: Any) -> bool:
    if is_a(column, "polars", "Series"):
        polars = sys.modules["polars"]
        return column.dtype in (polars.List, polars.Array, polars.Binary)
    kind = column.type if is_arrow(column) else getattr(column.dtype, "pyarrow_dtype", None)
    if kind is None:
        top = column.to_numpy()[:SAMPLE_ROWS] if column.dtype == object else ()
        return any(_is_vector(cell) or is_rdkit_vector(cell) for cell in top)
    kind, types = getattr(kind, "storage_type", kind), sys.modules["pyarrow"].types
    tests = ("list", "large_list", "fixed_size_list", "binary", "large_binary", "fixed_size_binary")
    return any(getattr(types, f"is_{test}")(kind) for test in tests)


def from_vectors(column: Any, name: object) -> Dataset:
    if is_a(column, "polars", "Series"):
        return _polars_vectors(column, name)
    if is_arrow(column) or column.dtype != object:
        return _arrow_vectors(column if is_arrow(column) else sys.modules["pyarrow"].array(column), name)
    rows = column.tolist()
    return from_rdkit(rows) if is_rdkit_vector(rows[0]) else _object_vectors(rows, name)


def _arrow_vectors(column: Any, name: object) -> Dataset:
    arrow = sys.modules["pyarrow"]
    from pyarrow import compute

    column = column.cast(getattr(column.type, "storage_type", column.type))
    if column.null_count:
        raise _absent(int(np.asarray(column.is_null()).argmax()), name)
    if not hasattr(column.type, "value_type"):
        width = _width(np.asarray(compute.binary_length(column)), name)
        chunks = arrow.chunked_array(getattr(column, "chunks", [column]))
        flat = chunks.cast(arrow.binary(width)).combine_chunks()
        packed = np.frombuffer(flat.buffers()[1], np.uint8, len(flat) * width, flat.offset * width)
        return _packed(packed.reshape(-1, width), name)
    cells = compute.list_flatten(column)
    kind = cells.type.value_type if arrow.types.is_dictionary(cells.type) else cells.type
    if arrow.types.is_string(kind) or arrow.types.is_large_string(kind):
        return from_sets(list(map(set, column.to_pylist())))
    width = _width(np.asarray(compute.list_value_length(column)), name)
    cells = cells.cast(arrow.float64()) if cells.null_count and arrow.types.is_boolean(cells.type) else cells
    return _numbers(np.asarray(cells).reshape(len(column), width), name)


def _polars_vectors(column: Any, name: object) -> Dataset:
    polars = sys.modules["polars"]
    if column.null_count():
        raise _absent(column.is_null().arg_max(), name)
    texts = polars.String, polars.Categorical, polars.Enum
    if column.dtype == polars.Binary or column.dtype.inner in texts:
        return _object_vectors(column.to_list(), name)
    if column.dtype == polars.List:
        column = column.list.to_array(_width(column.list.len().to_numpy(), name))
    return _numbers(column.to_numpy(), name)


def _is_vector(cell: object) -> bool:
    is_flat_array = isinstance(cell, np.ndarray) and cell.ndim == 1
    return is_flat_array or isinstance(cell, bytes | bytearray | list | tuple | Set)


def _object_vectors(rows: Sequence[Any], name: object) -> Dataset:
    are_bytes = isinstance(rows[0], bytes | bytearray)
    for i, row in enumerate(rows):
        if not _is_vector(row) or isinstance(row, bytes | bytearray) != are_bytes:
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
    _refuse_other_bytes(np.ascontiguousarray(rows[:SAMPLE_ROWS]), name)
    width = 8 * rows.shape[1]
    # Keys such as MACCS and PubChem leave padding, which must not count as d. Hashed fingerprints fill words.
    is_round = width % 64 == 0 or width in (8, 16, 32)
    is_full = rows_with_padding(rows, width - 1).size > 0 and bool((rows[:, -1] & 1).any())
    return Dataset(Bits(rows, width), open_ended=not (is_round or is_full))


def _refuse_other_bytes(rows: NDArray[np.uint8], name: object) -> None:
    """Bytes that are all printable, or all floats of an everyday size, are hardly ever packed bits."""
    otherwise = "If they are packed bits after all, pass sd.Bits(packed, n_bits)."
    if rows.size >= _ENOUGH_EVIDENCE and ((rows >= ord(" ")) & (rows <= ord("~"))).all():
        raise DataError(
            f"The bytes of column {name!r} are text, such as {rows[0, :20].tobytes().decode()!r}. Store the "
            f"bits themselves, as bytes.fromhex or np.packbits gives them. {otherwise}"
        )
    for kind in map(np.dtype, ("<f4", "<f8")):
        if rows.shape[1] % kind.itemsize == 0:
            with np.errstate(invalid="ignore"):
                sizes = abs(rows.view(kind)[rows.view(kind) != 0])
                are_floats = len(sizes) >= _ENOUGH_EVIDENCE and ((sizes > 1e-12) & (sizes < 1e6)).all()
            if are_floats:
                raise DataError(
                    f"The bytes of column {name!r} are {kind.name} numbers. Store each vector as a list, as "
                    f"np.frombuffer(cell, np.{kind.name}) gives it. {otherwise}"
                )

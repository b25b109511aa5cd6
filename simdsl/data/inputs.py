"""Whatever a caller passes, to a `Dataset`. The values themselves are validated in `checks`."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data import foreign
from simdsl.data.bits import Bits
from simdsl.data.columns import EXACT_INTEGERS, PACKED, from_columns, require_real
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import is_a
from simdsl.data.sparse import canonical, from_sets
from simdsl.errors import DataError


class _OneVector(Exception):
    """A single vector, where a table was expected."""


def as_dataset(obj: object, *, source: str | None = None, universe: int | None = None) -> Dataset:
    """A table of objects. `source` names it in messages; `universe` counts the possible items of sets."""
    try:
        data = _table(obj)
    except _OneVector:
        raise _no_table(obj) from None
    return _checked(data, source, universe)


def as_rows(obj: object, *, source: str | None = None, universe: int | None = None) -> Dataset:
    """A table of objects, or a single vector as a table of one row."""
    try:
        data = _table(obj)
    except _OneVector:
        data = _vector(obj)
    return _checked(data, source, universe)


def _checked(data: Dataset, source: str | None, universe: int | None) -> Dataset:
    if data.width == 0:
        raise DataError(f"{source or 'The data'} has no columns to compare.")
    if source and not data.source:
        data = replace(data, source=source)
    return data if universe is None else data.with_universe(universe)


def _no_table(vector: Any) -> DataError:
    cells = vector.values() if isinstance(vector, Mapping) else vector if isinstance(vector, Iterable) else ()
    first = None if foreign.is_sparse(vector) else next(iter(cells), None)
    first = first.as_py() if hasattr(first, "as_py") else first  # type: ignore[union-attr]
    if isinstance(first, bytes):
        return DataError(f"Expected a table, but got bytes for each object. {PACKED}")
    if isinstance(first, str) and not isinstance(vector, Set):
        return DataError(
            f"Expected a table, but got a text for each object, such as {first[:40]!r}. For SMILES, make "
            "fingerprints first, with RDKit, and pass those. For other text, pass sets of its words or "
            "n-grams."
        )
    return DataError(
        "Expected a table with one row for each object, but got a single vector. "
        "For one object, pass [x]; for one column, pass np.reshape(x, (-1, 1))."
    )


def as_row(obj: object, *, source: str | None = None, universe: int | None = None) -> Dataset:
    """One object, as a table of one row."""
    if type(obj) is np.ndarray and obj.ndim == 1 and obj.size and obj.dtype.kind in "biuf":
        data = Dataset(obj[None], source=source)
        return data if universe is None else data.with_universe(universe)
    if isinstance(obj, Sequence) and not obj:
        raise DataError(f"{source or 'The vector'} is empty. An empty set is written set().")
    data = as_rows(obj, source=source, universe=universe)
    if len(data) != 1:
        raise DataError(
            f"Expected one vector, but {source or 'this'} has {len(data)} rows. For tables, use pairwise."
        )
    return data


def _table(obj: Any) -> Dataset:
    if isinstance(obj, Dataset):
        return _revalidated(obj)
    if isinstance(obj, Bits):
        return Dataset(obj)
    if isinstance(obj, np.ndarray):
        return _from_array(obj)
    if isinstance(obj, list | tuple):
        return _from_rows(obj)
    if isinstance(obj, str | bytes | os.PathLike):
        raise DataError(
            f"Expected numbers, but got the text {str(obj)[:40]!r}. For a file, use sd.read(path); "
            "for a string of digits, [int(digit) for digit in text]."
        )
    if foreign.is_sparse(obj):  # Before mappings, as a DOK array is one.
        if obj.ndim != 2:
            raise _OneVector if obj.ndim == 1 else _too_many_axes(obj.shape)
        return Dataset(canonical(obj))
    if isinstance(obj, Mapping):
        return _from_mapping(obj)
    if isinstance(obj, Set) or foreign.is_rdkit_vector(obj):
        raise _OneVector
    if is_a(obj, "pandas", "DataFrame"):
        return foreign.from_pandas(obj)
    if is_a(obj, "pandas", "Series"):
        data = _from_array(obj.to_numpy())
        return replace(data, labels=tuple(obj.index.tolist()), label_name=obj.index.name)
    if is_a(obj, "dask.dataframe", "DataFrame"):
        return foreign.from_pandas(obj.compute())
    if is_a(obj, "polars", "LazyFrame"):
        return _table(obj.collect())
    if is_a(obj, "polars", "DataFrame"):
        return foreign.from_unindexed(obj.get_columns(), obj.columns)
    if is_a(obj, "pyarrow", "Table", "RecordBatch"):
        if foreign.with_pandas_index(obj)[1]:
            return foreign.from_pandas(obj.to_pandas())
        return foreign.from_unindexed(obj.columns, obj.schema.names)
    if (is_a(obj, "polars", "Series") or foreign.is_arrow(obj)) and foreign.holds_vectors(obj):
        return foreign.from_vectors(obj, getattr(obj, "name", 0))
    if hasattr(obj, "__array__"):
        return _from_array(foreign.as_array(obj))
    if isinstance(obj, Sequence | Iterable):
        # An iterator can be read only once, so it cannot be tried again as a single vector.
        rows = list(obj)
        if not isinstance(obj, Sequence) and rows and not _is_row(rows[0]):
            raise DataError(f"Got a {type(obj).__name__} of single values. Make it a list first.")
        return _from_rows(rows)
    raise DataError(f"Expected an array, a table, Bits or sets, but got {type(obj).__name__}.")


def _vector(obj: Any) -> Dataset:
    if foreign.is_sparse(obj):
        return Dataset(canonical(obj.reshape((1, -1))))
    if isinstance(obj, Set | Mapping) or foreign.is_rdkit_vector(obj) or is_a(obj, "pandas", "Series"):
        return _from_rows([obj])
    if isinstance(obj, np.ndarray):
        return _from_array(obj[None])
    return _from_array(foreign.as_array(obj)[None]) if hasattr(obj, "__array__") else _from_rows([list(obj)])


def _revalidated(data: Dataset) -> Dataset:
    """A dataset that a user built may hold any array."""
    values = data.values
    if isinstance(values, Bits) or (type(values) is np.ndarray and values.dtype.kind in "biuf"):
        return data
    if is_a(values, "scipy.sparse", "csr_array") and values.has_canonical_format and values.data.all():  # type: ignore[union-attr]
        return data
    inner = _table(values)
    return replace(data, values=inner.values, categories={**data.categories, **inner.categories})


def _from_array(array: NDArray[Any]) -> Dataset:
    if array.dtype.names and array.ndim == 1:
        return from_columns([_unmasked(array[name]) for name in array.dtype.names], array.dtype.names)
    if array.ndim == 1 and array.dtype == object:
        return _from_rows(array.tolist())
    if array.ndim != 2:
        raise _OneVector if array.ndim == 1 else _too_many_axes(array.shape)
    array = _unmasked(array)
    if array.dtype.kind in "OUST":
        return from_columns(list(array.T), None)
    require_real(array.dtype, "The array")
    return Dataset(array)


def _unmasked(array: NDArray[Any]) -> NDArray[Any]:
    if type(array) is np.ndarray or not np.ma.is_masked(array):
        return np.asarray(array)
    exact = array.dtype.kind in "bf" or (array.dtype.kind in "iu" and abs(array).max() <= EXACT_INTEGERS)
    return np.asarray(np.ma.filled(array.astype(np.float64 if exact else object), np.nan))


def _from_mapping(rows: Mapping[Hashable, Any]) -> Dataset:
    if not any(map(_is_row, rows.values())):
        raise _OneVector
    if any(isinstance(row, Sequence | np.ndarray) for row in rows.values()):
        raise DataError(
            "The keys of this dict could name rows or columns. Pass pandas.DataFrame(d) for columns, "
            "or pandas.DataFrame.from_dict(d, orient='index') for rows."
        )
    return replace(_from_rows(list(rows.values())), labels=tuple(rows))


def _is_row(obj: object) -> bool:
    if isinstance(obj, int | float | str | bytes | np.generic):
        return False
    return getattr(obj, "ndim", 1) > 0 and (hasattr(obj, "__len__") or foreign.is_rdkit_vector(obj))


def _from_rows(rows: Sequence[Any]) -> Dataset:
    if not rows:
        raise DataError("The data is empty. For a table with no rows, pass an array of shape (0, columns).")
    first = next((row for row in rows if row is not None), None)
    if not _is_row(first):
        raise _OneVector
    if foreign.is_rdkit_vector(first) and rows[0] is not None:
        return foreign.from_rdkit(rows)
    are_sets = isinstance(first, Set | Mapping)
    for i, row in enumerate(rows):
        if type(row) is not type(first) and (not _is_row(row) or isinstance(row, Set | Mapping) != are_sets):
            found = "None" if row is None else f"of type {type(row).__name__}"
            raise DataError(f"Row {i} is {found}, among rows of type {type(first).__name__}.")
    if are_sets:
        return from_sets(rows)
    if isinstance(first, Bits | Dataset) or foreign.is_sparse(first):
        raise DataError(f"Got a list of {type(first).__name__}. Stack them into one table first.")
    if all(is_a(row, "pandas", "Series") for row in rows):
        return _from_series(rows)
    return _from_sequences(rows)


def _from_series(rows: Sequence[Any]) -> Dataset:
    names = rows[0].index
    for i, row in enumerate(rows):
        if not row.index.equals(names) and not (
            names.is_unique and names.sort_values().equals(row.index.sort_values())
        ):
            raise DataError(f"The Series in rows 0 and {i} have different indexes.")
    cells = [(row if row.index.equals(names) else row[names]).tolist() for row in rows]
    labels = None if any(row.name is None for row in rows) else tuple(row.name for row in rows)
    return replace(_from_sequences(cells), labels=labels, columns=tuple(names.tolist()))


def _from_sequences(rows: Sequence[Any]) -> Dataset:
    width = len(rows[0])
    for i, row in enumerate(rows):
        if len(row) != width:
            raise DataError(
                f"The rows differ in length: row 0 has {width} entries and row {i} has {len(row)}. "
                "If they list items, pass each as a set."
            )
    # NumPy would drop the masks of rows.
    rows = [_unmasked(row) if isinstance(row, np.ndarray) else row for row in rows]
    try:
        array = np.asarray(rows)
    except ValueError:
        raise DataError("Some cells hold sequences. A table has one number or text in each cell.") from None
    # NumPy turns numbers beside text into text, and rounds large integers beside floats.
    if array.dtype.kind in "US" or (array.dtype == np.float64 and (abs(array) >= EXACT_INTEGERS).any()):
        array = np.array(rows, object)
    return _from_array(array)


def _too_many_axes(shape: tuple[int, ...]) -> DataError:
    if not shape:
        return DataError("Expected a vector or a table, but got a single number.")
    return DataError(
        f"Expected rows and columns, but the shape is {shape}. To flatten it, use X.reshape(len(X), -1)."
    )

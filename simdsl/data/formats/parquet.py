"""Parquet tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.columns import from_columns
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import arrow_column
from simdsl.data.formats.content import import_extra, require_size
from simdsl.data.formats.labels import dropped_columns, find_columns, is_identifier, label_column
from simdsl.data.formats.options import Options
from simdsl.errors import DataError


def read_parquet(content: bytes, options: Options) -> Dataset:
    table, index = _load(content, options.name)
    names, width = table.schema.names, table.num_columns
    dropped = dropped_columns(names, width, options)
    as_text = find_columns(options.text, names, width, options.name)
    if options.labels is None and index and index[0] not in dropped:
        label: int | None = index[0]
    elif options.labels is None and 0 not in dropped | as_text and _starts_with_names(table):
        label = 0
    else:
        sample = [_texts(column) for column in table.slice(0, 100).columns]
        label = label_column(names, sample, dropped | as_text | set(index), options)
    kept = [j for j in range(width) if j != label and j not in dropped and j not in index]
    arrays = [
        np.array([text or None for text in _texts(table[j])], object)
        if j in as_text
        else arrow_column(table[j])
        for j in kept
    ]
    labels = None if label is None else _texts(table[label])
    data = from_columns(arrays, [names[j] for j in kept], labels)
    named = label is not None and not names[label].startswith("__index_level_")
    return replace(data, label_name=names[label] if named else None)


def _load(content: bytes, name: str) -> tuple[Any, list[int]]:
    """The table, and the positions of the columns that pandas saved as its index."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(arrow.BufferReader(content))
        require_size(8 * file.metadata.num_rows * file.metadata.num_columns, name)
        table = file.read()
        table.validate(full=True)
        index = []
        for saved in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(saved, str):
                index.append(table.schema.names.index(saved))
            elif saved["name"] or saved["start"] or saved["step"] != 1:
                numbers = saved["start"] + saved["step"] * np.arange(len(table))
                index.append(table.num_columns)
                table = table.append_column(str(saved["name"] or "__index_level_0__"), arrow.array(numbers))
    except DataError:
        raise
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise DataError(f"{name} is not a readable Parquet file: {error!s:.200}") from None
    return table, index


def _starts_with_names(table: Any) -> bool:
    """Parquet has types, so here a column such as `site` is text even if it holds 1, 2, 3."""
    if table.num_columns < 2 or not len(table):
        return False
    return is_identifier(table.schema.names[0]) and isinstance(table[0][0].as_py(), str)


def _texts(column: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]

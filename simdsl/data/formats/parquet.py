"""Parquet tables, and columns of vectors."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.columns import SAMPLE_ROWS, from_columns, is_identifier
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import as_array, from_vectors, id_column, vector_columns, with_pandas_index
from simdsl.data.formats.labels import Roles, find_roles, present_columns
from simdsl.data.formats.source_file import Options, import_extra, library_errors, require_size
from simdsl.data.formats.table import TOP_ROWS, LeftOut, finish_table
from simdsl.data.memory import require_memory
from simdsl.errors import DataError


def read_parquet(content: bytes, options: Options) -> Dataset:
    table, index = _load(content, options.name)
    names = table.schema.names
    numbers, skipped = np.arange(1, len(table) + 1), {}
    if options.skip_lines:
        is_kept = np.array([number not in options.skip_lines for number in numbers.tolist()], bool)
        skipped = {number: table.slice(number - 1, 1) for number in numbers[~is_kept][:SAMPLE_ROWS].tolist()}
        numbers = numbers[is_kept]
        table = table.take(numbers - 1)
    vectors = set(vector_columns(table.columns, names))
    top = table.slice(0, SAMPLE_ROWS)
    sample = [["0"] if j in vectors else _texts(column) for j, column in enumerate(top.columns)]
    unused = present_columns(options.drop + options.text, names, len(names))
    # An index is data only where the user names it, as for --long.
    roles = find_roles(names, sample, options, index)
    levels = [] if roles.label is None else [roles.label]
    if options.labels is None and not options.long:
        if index:
            levels = [j for j in index if j not in unused]
        elif vectors - unused:
            free = sorted({*range(len(names))} - vectors - unused - roles.present(options.keep))
            found = id_column(top.columns, names, free)
            levels = [] if found is None else [found]
        elif 0 not in unused and _starts_with_names(table):
            levels = [0]
        kept = sorted({*roles.kept, *([] if roles.label is None else [roles.label])} - {*levels})
        label = levels[0] if levels else None
        roles = roles._replace(label=label, kept=kept, levels=levels if len(levels) > 1 else ())
    labels = _labels(table, levels)
    is_named = len(levels) == 1 and not names[levels[0]].startswith("__index_level_")
    label_name = names[levels[0]] if is_named else None
    if vectors.intersection(roles.kept):
        return replace(_vectors(table, vectors, roles, options), labels=labels, label_name=label_name)
    data = replace(_scalars(table, roles, roles.kept), labels=labels, label_name=label_name)
    left_out = LeftOut(
        {j: _numbers(table[j][:TOP_ROWS]) for j in sorted(unused - {*roles.kept} - vectors)[:SAMPLE_ROWS]},
        {number: [_numbers(row[j])[0] for j in roles.kept] for number, row in skipped.items()},
    )
    # Parquet has no lines. Its rows stand in for them only in --skip-lines, --keep-lines and their advice.
    data = finish_table(replace(data, source=options.name, lines=numbers), roles, options, left_out)
    return replace(data, lines=None)


def _load(content: bytes, name: str) -> tuple[Any, list[int]]:
    """The table, and the positions of the columns that pandas saved as its index."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    faults = arrow.ArrowException, OSError, ValueError, KeyError, TypeError
    with library_errors(f"{name} is not a readable Parquet file", *faults, end=""):
        file = parquet.ParquetFile(arrow.BufferReader(content))
        about = file.metadata
        require_size(8 * about.num_rows * about.num_columns, name)
        # Vectors have many values in a row.
        groups = map(about.row_group, range(about.num_row_groups))
        nested = [j for j in range(about.num_columns) if file.schema.column(j).max_repetition_level]
        require_size(4 * sum(group.column(j).num_values for group in groups for j in nested), name)
        table = file.read()
        table.validate(full=True)
        return with_pandas_index(table)


def _labels(table: Any, levels: list[int]) -> tuple[Hashable, ...] | None:
    if len(levels) > 1:
        return tuple(zip(*(table[j].to_pylist() for j in levels), strict=True))
    return tuple(_texts(table[levels[0]])) if levels else None


def _scalars(table: Any, roles: Roles, columns: list[int]) -> Dataset:
    texts = {j: [text or None for text in _texts(table[j])] for j in columns if j in roles.as_text}
    arrays = [np.array(texts[j], object) if j in texts else as_array(table[j]) for j in columns]
    return from_columns(arrays, tuple(table.field(j).name for j in columns))


def _vectors(table: Any, vectors: set[int], roles: Roles, options: Options) -> Dataset:
    """A column beside the vectors may be metadata, such as a year, so it is joined only on request."""
    names, others = table.schema.names, [j for j in roles.kept if j not in vectors]
    first, *rivals = (j for j in roles.kept if j in vectors)
    vouched = roles.present(options.keep) | roles.as_text
    if doubted := rivals + [j for j in others if j not in vouched and not options.keep_all]:
        raise DataError(
            f"{options.name} has vectors in column {names[first]!r}, and other columns beside them.",
            "To compare only those vectors, pass {words:drop}."
            + ("" if rivals else " To join the other columns to them, pass {words:keep}."),
            words=list(map(roles.word, doubted)),
        )
    data = from_vectors(table[first], names[first])
    if not others:
        return data
    if data.sets:
        words = list(map(roles.word, others))
        raise DataError(
            f"The sets of {options.name} take no other column.", "Pass {words:drop}.", words=words
        )
    require_memory(8 * len(data) * (data.width + len(others)), f"The table in {options.name}")
    beside = _scalars(table, roles, others)
    return Dataset(
        np.hstack([data.to_dense(), beside.to_dense()]),
        columns=(*(f"{names[first]}[{j}]" for j in range(data.width)), *(beside.columns or ())),
        categories={data.width + j: texts for j, texts in beside.categories.items()},
    )


def _starts_with_names(table: Any) -> bool:
    """Parquet has types, so here a column such as `site` is text even if it holds 1, 2, 3."""
    if table.num_columns < 2 or not len(table):
        return False
    return is_identifier(table.schema.names[0]) and isinstance(table[0][0].as_py(), str)


def _numbers(column: Any) -> list[float]:
    return [cell if isinstance(cell, int | float) else np.nan for cell in column.to_pylist()]


def _texts(column: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]

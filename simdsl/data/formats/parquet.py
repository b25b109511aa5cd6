"""Parquet tables, and columns of vectors."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.columns import from_columns, id_column, is_identifier
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import arrow_column, with_pandas_index
from simdsl.data.formats.bookkeeping import TOP_ROWS, LeftOut
from simdsl.data.formats.content import import_extra, require_size
from simdsl.data.formats.labels import Roles, as_option, find_roles, present_columns
from simdsl.data.formats.read_options import Options
from simdsl.data.formats.table import finish_table
from simdsl.data.memory import require_memory
from simdsl.data.vectors import arrow_vectors, is_arrow_vector, without_identifiers
from simdsl.errors import DataError

_SAMPLE_ROWS = 100


def read_parquet(content: bytes, options: Options) -> Dataset:
    table, index = _load(content, options.name)
    names = table.schema.names
    numbers, skipped = np.arange(1, len(table) + 1), {}
    if options.skip_lines:
        is_kept = np.array([number not in options.skip_lines for number in numbers.tolist()], bool)
        skipped = {number: table.slice(number - 1, 1) for number in numbers[~is_kept][:_SAMPLE_ROWS].tolist()}
        numbers = numbers[is_kept]
        table = table.take(numbers - 1)
    held = [j for j, field in enumerate(table.schema) if is_arrow_vector(field.type)]
    vectors = set(without_identifiers(held, names))
    top = table.slice(0, _SAMPLE_ROWS)
    sample = [["0"] if j in vectors else _texts(column) for j, column in enumerate(top.columns)]
    unused = present_columns(options.drop + options.text, names, len(names))
    # An index is data only where the user names it, as for --long.
    roles = find_roles(names, sample, options, index)
    levels = [] if roles.label is None else [roles.label]
    if options.labels is None and not options.long:
        if index:
            levels = [j for j in index if j not in unused]
        elif vectors - unused:
            free = sorted({*range(len(names))} - vectors - unused - _vouched(roles, options))
            found = id_column([names[j] for j in free], [top[j].to_pylist() for j in free])
            levels = [] if found is None else [free[found]]
        elif 0 not in unused and _starts_with_names(table):
            levels = [0]
        kept = sorted({*roles.kept, *([] if roles.label is None else [roles.label])} - {*levels})
        roles = roles._replace(label=levels[0] if levels else None, kept=kept)
        roles = roles._replace(levels=levels) if len(levels) > 1 else roles
    labels = _labels(table, levels)
    is_named = len(levels) == 1 and not names[levels[0]].startswith("__index_level_")
    label_name = names[levels[0]] if is_named else None
    if vectors.intersection(roles.kept):
        return replace(_vectors(table, vectors, roles, options), labels=labels, label_name=label_name)
    data = replace(_scalars(table, roles, roles.kept), labels=labels, label_name=label_name)
    left_out = LeftOut(
        {j: _numbers(table[j][:TOP_ROWS]) for j in sorted(unused - {*roles.kept} - vectors)[:_SAMPLE_ROWS]},
        {number: [_numbers(row[j])[0] for j in roles.kept] for number, row in skipped.items()},
    )
    # Its rows are counted from 1 only for the options that name lines.
    data = finish_table(replace(data, source=options.name, lines=numbers), roles, options, left_out)
    return replace(data, lines=None)


def _load(content: bytes, name: str) -> tuple[Any, list[int]]:
    """The table, and the positions of the columns that pandas saved as its index."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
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
    except DataError:
        raise
    except (arrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"{name} is not a readable Parquet file: {error!s:.200}") from None


def _vouched(roles: Roles, options: Options) -> set[int]:
    return present_columns(options.keep, roles.names, roles.width)


def _labels(table: Any, levels: list[int]) -> tuple[Hashable, ...] | None:
    if len(levels) > 1:
        return tuple(zip(*(table[j].to_pylist() for j in levels), strict=True))
    return tuple(_texts(table[levels[0]])) if levels else None


def _scalars(table: Any, roles: Roles, columns: list[int]) -> Dataset:
    arrays = [
        np.array([text or None for text in _texts(table[j])], object)
        if j in roles.as_text
        else arrow_column(table[j])
        for j in columns
    ]
    return from_columns(arrays, [table.schema.names[j] for j in columns])


def _vectors(table: Any, vectors: set[int], roles: Roles, options: Options) -> Dataset:
    """What stands beside a vector is a note on it, such as a year or a class, unless the user keeps it."""
    names, others = table.schema.names, [j for j in roles.kept if j not in vectors]
    first, *rivals = (j for j in roles.kept if j in vectors)
    vouched = _vouched(roles, options) | roles.as_text
    if doubted := rivals + [j for j in others if j not in vouched and not options.keep_all]:
        words = as_option(map(roles.word, doubted))
        raise DataError(
            f"{options.name} has vectors in column {names[first]!r}, and other columns beside them. To "
            f"compare only those vectors, pass --drop {words}."
            + ("" if rivals else f" To join the other columns to them, pass --keep {words}.")
        )
    data = arrow_vectors(table[first], names[first])
    if not others:
        return data
    if data.sets:
        raise DataError(
            f"The sets of {options.name} take no other column. Pass --drop "
            f"{as_option(map(roles.word, others))}."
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

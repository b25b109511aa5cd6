"""Results as Parquet."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.formats.content import import_extra

_ROW_GROUP_BYTES = 64 << 20


def modules() -> tuple[Any, Any]:
    return import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")


def write_matrix(stream: Any, bands: Iterable[NDArray[Any]], rows: list[str], names: list[str]) -> None:
    _write(stream, _matrix_columns(bands, rows), _distinct(["label", *names]), texts=1)


def write_hits(stream: Any, chunks: Iterable[list[NDArray[Any]]]) -> None:
    _write(stream, chunks, ["query", "target", "score"], texts=2)


def _matrix_columns(bands: Iterable[NDArray[Any]], rows: list[str]) -> Iterator[list[NDArray[Any]]]:
    """Bands are joined first, as each costs a step for every column."""
    held: list[NDArray[Any]] = []
    start = end = 0
    for band in bands:
        held.append(np.array(band, np.float64))
        end += len(band)
        if end == len(rows) or 8 * (end - start) * band.shape[1] >= _ROW_GROUP_BYTES:
            yield [np.array(rows[start:end], object), *np.concatenate(held).T]
            held, start = [], end


def _distinct(names: list[str]) -> list[str]:
    """Parquet's readers need different names, so repeats get .1, .2 and so on."""
    taken, repeats, result = set(names), dict.fromkeys(names, 0), []
    for name in names:
        new = name
        while repeats[name] and new in taken:
            new = f"{name}.{repeats[name]}"
            repeats[name] += 1
        repeats[name] = repeats[name] or 1
        taken.add(new)
        result.append(new)
    return result


def _write(stream: Any, groups: Iterable[list[NDArray[Any]]], names: list[str], *, texts: int) -> None:
    arrow, parquet = modules()
    schema = arrow.schema(
        (name, arrow.string() if j < texts else arrow.float64()) for j, name in enumerate(names)
    )
    with parquet.ParquetWriter(stream, schema) as writer:
        for columns in groups:
            writer.write_table(arrow.table(columns, schema=schema))

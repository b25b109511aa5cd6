"""Opens the file, and hands it to the writer of its format."""

import gzip
import os
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.atomic import atomic_write
from simdsl.data.memory import row_blocks
from simdsl.data.writing import to_npy, to_parquet, to_text
from simdsl.errors import DataError

Target = str | os.PathLike[str] | None
"""A path; None or "-" is standard output."""
Labels = Sequence[Hashable] | None
"""None stands for the positions, from 0."""

_TEXT = ("csv", "tsv", "json")
_FORMATS = (*_TEXT, "npy", "npz", "parquet")


def output_format(path: Target, default: str) -> str:
    """The format that the extension names; `default` where there is none. Text may end in .gz too."""
    name = os.fspath(path or "-").lower()
    kind = PurePath(name.removesuffix(".gz")).suffix[1:]
    kind = default if kind in ("", "txt") else kind
    if kind not in (_TEXT if name.endswith(".gz") else _FORMATS):
        raise DataError(
            f"The extension of {path} names no format for results. Use .csv, .tsv or .json (each also with "
            ".gz), .npy, .npz or .parquet."
        )
    return kind


def write_matrix(
    path: Target,
    bands: Iterable[NDArray[Any]],
    shape: tuple[int, int],
    labels: Labels = None,
    columns: Labels = None,
    *,
    default: str = "csv",
) -> None:
    """Write a matrix that comes as consecutive bands of rows."""
    kind = output_format(path, default)
    least = {"npy": 8, "npz": 8, "parquet": 0}.get(kind, 0 if _zipped(path) else 2)
    with _opened(path, kind, least * shape[0] * shape[1]) as stream:
        bands = _started(_counted(bands, shape))
        rows, names = _texts(labels, shape[0]), _texts(columns, shape[1])
        if kind in _TEXT:
            to_text.write_matrix(stream, bands, rows, names, kind)
        elif kind == "parquet":
            to_parquet.write_matrix(stream, bands, rows, names)
        else:
            to_npy.write_matrix(stream, bands, rows, names, kind)


def write_hits(
    path: Target,
    chunks: Iterable[to_npy.Hits],
    shape: tuple[int, int],
    query_labels: Labels = None,
    target_labels: Labels = None,
    *,
    default: str = "tsv",
) -> None:
    """Write hits that come in chunks, out of `shape` queries and targets.

    NPY holds records of positions and scores, and NPZ a SciPy sparse array; the others hold labels.
    """
    kind = output_format(path, default)
    with _opened(path, kind, 0) as stream:
        chunks = _started(chunks)
        if kind in ("npy", "npz"):
            to_npy.write_hits(stream, chunks, shape, kind, os.path.dirname(path or "") or ".")
            return
        spell: Any = str if kind == "parquet" else to_text.speller(kind)
        queries = np.array(list(map(spell, _texts(query_labels, shape[0]))), object)
        targets = np.array(list(map(spell, _texts(target_labels, shape[1]))), object)
        named = (
            [queries[query[part]], targets[target[part]], score[part]]
            for query, target, score in chunks
            for part in row_blocks((len(score), 2))
        )
        if kind == "parquet":
            to_parquet.write_hits(stream, named)
        else:
            to_text.write_hits(stream, named, kind)


def _zipped(path: Target) -> bool:
    return os.fspath(path or "").lower().endswith(".gz")


@contextmanager
def _opened(path: Target, kind: str, size: int) -> Iterator[Any]:
    if kind == "parquet":
        to_parquet.modules()  # A missing extra is reported before any work.
    if path is None or path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_write(path, size=size) as stream:
        if _zipped(path):
            with gzip.GzipFile("", "wb", 4, stream, mtime=0) as zipped:
                yield zipped
        else:
            yield stream


def _started(parts: Iterable[Any]) -> Iterator[Any]:
    """Compute the first part now, so that bad input fails before a header is printed."""
    rest = iter(parts)
    first = next(rest, None)
    return rest if first is None else chain([first], rest)


def _counted(bands: Iterable[NDArray[Any]], shape: tuple[int, int]) -> Iterator[NDArray[Any]]:
    rows = 0
    for band in bands:
        rows += len(band)
        if band.shape[1:] != shape[1:] or rows > shape[0]:
            raise ValueError(f"a band of {band.shape} does not fit a matrix of {shape}")
        yield band
    if rows != shape[0]:
        raise ValueError(f"the bands ended after {rows} of {shape[0]} rows")


def _texts(labels: Labels, count: int) -> list[str]:
    return [str(label) for label in (range(count) if labels is None else labels)]

"""Results to files, in the format of the extension. They stream, so they may be larger than memory."""

import gzip
import json
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.atomic import atomic_write
from simdsl.data.dataset import row_blocks
from simdsl.data.formats.content import import_extra
from simdsl.errors import DataError

Target = str | os.PathLike[str] | None
"""A path; None or "-" is standard output."""
Labels = Sequence[Hashable] | None
"""None stands for the positions, from 0."""
Hits = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""The positions of queries, the positions of their targets, and the scores."""

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_TEXT = ("csv", "tsv", "json")
_FORMATS = (*_TEXT, "npy", "npz", "parquet")
_HIT = np.dtype([("query", "<i8"), ("target", "<i8"), ("score", "<f8")])
_ROW_GROUP_BYTES = 64 << 20
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＋－＠]|[-+](?![0-9]*\.?[0-9]+\Z))")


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
    if kind == "parquet":
        import_extra("pyarrow.parquet", "parquet")
    with _opened(path, least * shape[0] * shape[1]) as stream:
        bands = _started(_counted(bands, shape))
        if kind == "npy":
            _write_npy(stream, bands, np.dtype("<f8"), shape)
            return
        rows, names = _texts(labels, shape[0]), _texts(columns, shape[1])
        if kind == "npz":
            with zipfile.ZipFile(stream, "w") as archive:
                _add_array(archive, "values", bands, np.dtype("<f8"), shape)
                _add_whole(archive, labels=np.array(rows, str), columns=np.array(names, str))
        elif kind == "parquet":
            _write_parquet(stream, _matrix_columns(bands, rows), _distinct(["label", *names]), texts=1)
        else:
            lines = (
                _json_matrix(bands, rows, names)
                if kind == "json"
                else _matrix_lines(bands, rows, names, kind)
            )
            stream.writelines(map(_encoded, lines))


def write_hits(
    path: Target,
    chunks: Iterable[Hits],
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
    if kind == "parquet":
        import_extra("pyarrow.parquet", "parquet")
    with _opened(path, 0) as stream:
        chunks = _started(chunks)
        if kind in ("npy", "npz"):
            _write_hit_arrays(stream, chunks, shape, kind, os.path.dirname(path or "") or ".")
            return
        spell: Any = {"parquet": str, "json": json.dumps}.get(kind, _cell)
        queries = np.array([spell(text) for text in _texts(query_labels, shape[0])], object)
        targets = np.array([spell(text) for text in _texts(target_labels, shape[1])], object)
        named = (
            [queries[query[part]], targets[target[part]], score[part]]
            for query, target, score in chunks
            for part in row_blocks((len(score), 2))
        )
        if kind == "parquet":
            _write_parquet(stream, named, ["query", "target", "score"], texts=2)
        else:
            stream.writelines(map(_encoded, _json_hits(named) if kind == "json" else _hit_lines(named, kind)))


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run: what it would take for a formula gets a leading apostrophe."""
    return "'" + text if _FORMULA.match(text) else text


def _zipped(path: Target) -> bool:
    return os.fspath(path or "").lower().endswith(".gz")


@contextmanager
def _opened(path: Target, size: int) -> Iterator[Any]:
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


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _cell(text: str) -> str:
    # Any separator is quoted, as a spreadsheet may split on another than ours.
    text = spreadsheet_text(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def _numerals(values: NDArray[Any], kind: str) -> Any:
    """Nested lists of the shortest texts that read back exactly. Scores repeat, so each is spelt once."""
    distinct, places = np.unique(values + 0.0, return_inverse=True)
    texts = np.array(list(map(repr, distinct.tolist())), object)
    # JSON has no word for these, but its readers take an overflowing number for infinity.
    odd = (
        {"inf": "1e999", "-inf": "-1e999", "nan": "null"}
        if kind == "json"
        else {"inf": "Inf", "-inf": "-Inf", "nan": "NaN"}
    )
    for i in np.flatnonzero(~np.isfinite(distinct)):
        texts[i] = odd[texts[i]]
    return texts[places.reshape(values.shape)].tolist()


def _numeral_rows(bands: Iterable[NDArray[Any]], kind: str) -> Iterator[list[str]]:
    for band in bands:
        for rows in row_blocks(band.shape):
            yield from _numerals(band[rows], kind)


def _matrix_lines(
    bands: Iterable[NDArray[Any]], rows: list[str], names: list[str], kind: str
) -> Iterator[str]:
    separator = _SEPARATORS[kind]
    yield separator.join(["", *map(_cell, names)]) + "\n"
    for label, numerals in zip(rows, _numeral_rows(bands, kind), strict=True):
        yield f"{_cell(label)}{separator}{separator.join(numerals)}\n"


def _json_matrix(bands: Iterable[NDArray[Any]], rows: list[str], names: list[str]) -> Iterator[str]:
    yield f'{{"labels": {json.dumps(rows)},\n"columns": {json.dumps(names)},\n"values": ['
    for i, numerals in enumerate(_numeral_rows(bands, "json")):
        yield f"{',' if i else ''}\n[{', '.join(numerals)}]"
    yield "]}\n"


def _hit_lines(chunks: Iterable[list[NDArray[Any]]], kind: str) -> Iterator[str]:
    separator = _SEPARATORS[kind]
    yield separator.join(["query", "target", "score\n"])
    for queries, targets, scores in chunks:
        rows = zip(queries.tolist(), targets.tolist(), _numerals(scores, kind), strict=True)
        yield "\n".join(map(separator.join, rows)) + "\n"


def _json_hits(chunks: Iterable[list[NDArray[Any]]]) -> Iterator[str]:
    yield "["
    for i, (queries, targets, scores) in enumerate(chunks):
        rows = zip(queries.tolist(), targets.tolist(), _numerals(scores, "json"), strict=True)
        yield ("," if i else "") + ",".join(
            f'\n{{"query": {q}, "target": {t}, "score": {s}}}' for q, t, s in rows
        )
    yield "]\n"


def _write_npy(
    stream: Any, parts: Iterable[NDArray[Any]], dtype: np.dtype[Any], shape: tuple[int, ...]
) -> None:
    header = {
        "descr": np.lib.format.dtype_to_descr(dtype),
        "fortran_order": False,
        "shape": tuple(map(int, shape)),
    }
    np.lib.format.write_array_header_1_0(stream, header)
    for part in parts:
        stream.write(np.ascontiguousarray(part, dtype).reshape(-1).view(np.uint8))


def _add_array(
    archive: zipfile.ZipFile,
    name: str,
    parts: Iterable[NDArray[Any]],
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        _write_npy(member, parts, dtype, shape)


def _add_whole(archive: zipfile.ZipFile, **arrays: NDArray[Any]) -> None:
    for name, array in arrays.items():
        _add_array(archive, name, [array], array.dtype, array.shape)


def _write_hit_arrays(
    stream: Any, chunks: Iterable[Hits], shape: tuple[int, int], kind: str, folder: str
) -> None:
    """An array's header holds its length, so the hits are first gathered on the same disk."""
    with tempfile.TemporaryFile(dir=os.path.expanduser(folder)) as spool:
        for chunk in chunks:
            spool.write(np.rec.fromarrays(list(chunk), _HIT).tobytes())
        count = spool.tell() // _HIT.itemsize

        def hits() -> Iterator[NDArray[Any]]:
            spool.seek(0)
            while block := spool.read(_HIT.itemsize << 16):
                yield np.frombuffer(block, _HIT)

        if kind == "npy":
            _write_npy(stream, hits(), _HIT, (count,))
            return
        with zipfile.ZipFile(stream, "w") as archive:
            for name, field in (("row", "query"), ("col", "target"), ("data", "score")):
                _add_array(archive, name, (block[field] for block in hits()), _HIT[field], (count,))
            _add_whole(archive, format=np.array(b"coo"), shape=np.array(shape), _is_array=np.array(True))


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


def _write_parquet(
    stream: Any, groups: Iterable[list[NDArray[Any]]], names: list[str], *, texts: int
) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    schema = arrow.schema(
        (name, arrow.string() if j < texts else arrow.float64()) for j, name in enumerate(names)
    )
    with parquet.ParquetWriter(stream, schema) as writer:
        for columns in groups:
            writer.write_table(arrow.table(columns, schema=schema))

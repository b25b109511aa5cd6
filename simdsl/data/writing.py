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
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.atomic import atomic_write
from simdsl.data.formats.source_file import extension, import_extra
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError

Target = str | os.PathLike[str] | None
"""A path; None or "-" is standard output."""
Labels = Sequence[Hashable] | None
"""None stands for the positions, from 0."""
Hits = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""The positions of queries, the positions of their targets, and the scores."""
Shape = tuple[int, ...]
Bands = Iterable[NDArray[Any]]
"""Consecutive runs of an array's rows."""
Chunks = Iterable[list[NDArray[Any]]]
"""Consecutive runs of a table's rows, each as a list of columns."""

_TEXT = ("csv", "tsv", "json")
_FORMATS = (*_TEXT, "npy", "npz", "parquet")
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_NOT_FINITE = {"inf": ("Inf", "1e999"), "-inf": ("-Inf", "-1e999"), "nan": ("NaN", "null")}
"""In CSV, and in JSON, which has no infinity but whose readers take an overflowing number for one."""
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＋－＠]|[-+](?![0-9]*\.?[0-9]+\Z))")
_SCORE = np.dtype("<f8")
_HIT = np.dtype([("query", "<i8"), ("target", "<i8"), ("score", _SCORE)])
_ROW_GROUP_BYTES = 64 << 20


def output_format(path: Target, default: str) -> str:
    """The format that the extension names; `default` where there is none. Text may end in .gz too."""
    kind = extension(os.fspath(path or "-"))
    kind = default if kind in ("", "txt") else kind
    if kind not in (_TEXT if _zipped(path) else _FORMATS):
        raise DataError(
            f"The extension of {path} names no format for results. Use .csv, .tsv or .json (each also with "
            ".gz), .npy, .npz or .parquet."
        )
    return kind


def write_matrix(
    path: Target,
    bands: Bands,
    shape: tuple[int, int],
    labels: Labels = None,
    columns: Labels = None,
    *,
    default: str = "csv",
) -> None:
    kind = output_format(path, default)
    least = {"npy": 8, "npz": 8, "parquet": 0}.get(kind, 0 if _zipped(path) else 2)
    with _opened(path, kind, least * shape[0] * shape[1]) as stream:
        bands = _started(_counted(bands, shape))
        rows, names = _texts(labels, shape[0]), _texts(columns, shape[1])
        if kind == "npy":
            _write_npy(stream, bands, _SCORE, shape)
        elif kind == "npz":
            whole = {"labels": np.array(rows, str), "columns": np.array(names, str)}
            _write_npz(stream, {"values": (bands, _SCORE)}, shape, whole)
        elif kind == "parquet":
            _write_parquet(stream, _row_groups(bands, rows), _distinct(["label", *names]), texts=1)
        else:
            stream.writelines(
                text.encode(errors="replace") for text in _matrix_text(bands, rows, names, kind)
            )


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
    with _opened(path, kind, 0) as stream:
        chunks = _started(chunks)
        if kind in ("npy", "npz"):
            _write_hit_arrays(stream, chunks, shape, kind, os.path.dirname(path or "") or ".")
            return
        # Each label is escaped once, not once a hit.
        escape: Any = {"parquet": str, "json": json.dumps}.get(kind, _csv_cell)
        queries = np.array(list(map(escape, _texts(query_labels, shape[0]))), object)
        targets = np.array(list(map(escape, _texts(target_labels, shape[1]))), object)
        named = (
            [queries[query[part]], targets[target[part]], score[part]]
            for query, target, score in chunks
            for part in row_blocks((len(score), 2))
        )
        if kind == "parquet":
            _write_parquet(stream, named, _HIT.names or (), texts=2)
        else:
            stream.writelines(text.encode(errors="replace") for text in _hits_text(named, kind))


def _zipped(path: Target) -> bool:
    return os.fspath(path or "").lower().endswith(".gz")


@contextmanager
def _opened(path: Target, kind: str, size: int) -> Iterator[Any]:
    if kind == "parquet":
        import_extra("pyarrow.parquet", "parquet")  # A missing extra is reported before any work.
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


def _counted(bands: Bands, shape: Shape) -> Bands:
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


def _csv_cell(text: str) -> str:
    text = "'" + text if _FORMULA.match(text) else text  # So that a spreadsheet does not run it.
    # Any separator is quoted, as a spreadsheet may split on another than ours.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def _numerals(values: NDArray[Any], kind: str) -> Any:
    """Nested lists of the shortest texts that read back exactly. Scores repeat, so each is formatted once."""
    distinct, places = np.unique(values + 0.0, return_inverse=True)
    texts = np.array(list(map(repr, distinct.tolist())), object)
    for i in np.flatnonzero(~np.isfinite(distinct)):
        texts[i] = _NOT_FINITE[texts[i]][kind == "json"]
    return texts[places.reshape(values.shape)].tolist()


def _matrix_text(bands: Bands, rows: list[str], names: list[str], kind: str) -> Iterator[str]:
    blocks = (band[part] for band in bands for part in row_blocks(band.shape))
    numeral_rows = chain.from_iterable(_numerals(block, kind) for block in blocks)
    if separator := _SEPARATORS.get(kind):
        yield separator.join(["", *map(_csv_cell, names)]) + "\n"
        for label, numerals in zip(rows, numeral_rows, strict=True):
            yield f"{_csv_cell(label)}{separator}{separator.join(numerals)}\n"
        return
    yield f'{{"labels": {json.dumps(rows)},\n"columns": {json.dumps(names)},\n"values": ['
    for i, numerals in enumerate(numeral_rows):
        yield f"{',' if i else ''}\n[{', '.join(numerals)}]"
    yield "]}\n"


def _hits_text(chunks: Chunks, kind: str) -> Iterator[str]:
    parts = (zip(q.tolist(), t.tolist(), _numerals(scores, kind), strict=True) for q, t, scores in chunks)
    if separator := _SEPARATORS.get(kind):
        yield separator.join(["query", "target", "score\n"])
        yield from ("\n".join(map(separator.join, rows)) + "\n" for rows in parts)
        return
    yield "["
    for i, rows in enumerate(parts):
        objects = (f'\n{{"query": {q}, "target": {t}, "score": {s}}}' for q, t, s in rows)
        yield ("," if i else "") + ",".join(objects)
    yield "]\n"


def _write_hit_arrays(stream: Any, chunks: Iterable[Hits], shape: Shape, kind: str, folder: str) -> None:
    """An array's header holds its length, so the hits are first gathered on the same disk."""
    with tempfile.TemporaryFile(dir=os.path.expanduser(folder)) as spool:
        for chunk in chunks:
            spool.write(np.rec.fromarrays(list(chunk), _HIT).tobytes())
        count = spool.tell() // _HIT.itemsize

        def spooled(field: str | None = None) -> Bands:
            spool.seek(0)
            while block := spool.read(_HIT.itemsize << 16):
                yield np.frombuffer(block, _HIT)[field or slice(None)]

        if kind == "npy":
            _write_npy(stream, spooled(), _HIT, (count,))
        else:
            fields = {"row": "query", "col": "target", "data": "score"}
            streamed = {name: (spooled(field), _HIT[field]) for name, field in fields.items()}
            _write_npz(stream, streamed, (count,), {"format": b"coo", "shape": shape, "_is_array": True})


def _write_npy(stream: Any, bands: Bands, dtype: np.dtype[Any], shape: Shape) -> None:
    header = np.lib.format.header_data_from_array_1_0(np.empty(0, dtype))
    np.lib.format.write_array_header_1_0(stream, header | {"shape": tuple(map(int, shape))})
    for band in bands:
        stream.write(np.ascontiguousarray(band, dtype).reshape(-1).view(np.uint8))


def _write_npz(
    stream: Any, streamed: dict[str, tuple[Bands, Any]], shape: Shape, whole: dict[str, Any]
) -> None:
    """The `streamed` arrays all have this shape, and each comes with its dtype."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name in (*streamed, *whole):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if name in streamed:
                    _write_npy(member, *streamed[name], shape)
                else:
                    np.save(member, whole[name])


def _row_groups(bands: Bands, rows: list[str]) -> Chunks:
    """Bands joined into large groups, as Parquet has a fixed cost for each column of each group."""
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


def _write_parquet(stream: Any, groups: Chunks, names: Sequence[str], *, texts: int) -> None:
    """The first `texts` columns are labels, and the rest scores."""
    import pyarrow as arrow
    from pyarrow import parquet

    schema = arrow.schema((name, "string" if j < texts else "float64") for j, name in enumerate(names))
    with parquet.ParquetWriter(stream, schema) as writer:
        for columns in groups:
            writer.write_table(arrow.table(columns, schema=schema))

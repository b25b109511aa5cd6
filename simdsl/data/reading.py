"""`read`: a file of any supported format to a `Dataset`."""

import io
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Container, Iterable
from dataclasses import replace
from numbers import Real
from pathlib import PurePath
from typing import IO, Any

import numpy as np

from simdsl.data.columns import as_text
from simdsl.data.dataset import Dataset
from simdsl.data.formats import arrays
from simdsl.data.formats.baskets import read_baskets
from simdsl.data.formats.content import decode, read_bytes
from simdsl.data.formats.fps import read_fps
from simdsl.data.formats.labels import dropped_columns, find_columns
from simdsl.data.formats.options import Options
from simdsl.data.formats.parquet import read_parquet
from simdsl.errors import DataError, whole_number

FORMATS = ("csv", "tsv", "excel", "parquet", "npy", "npz", "mtx", "fps", "basket")

_EXTENSIONS = {
    "xlsx": "excel",
    "xlsm": "excel",
    "pq": "parquet",
    "baskets": "basket",
    **{f: f for f in FORMATS},
}
_SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1\x15": "parquet"}
_FIRST_WORDS = {"%%MatrixMarket": "mtx", "#FPS1": "fps", "#num_bits=": "fps"}
_UNSUPPORTED = {
    ("smi", "smiles", "sdf"): "holds molecules. Make fingerprints of them first, with RDKit, as an FPS file",
    ("xls", "ods"): "is a kind of workbook that simdsl does not read. Save it as .xlsx or CSV",
    ("bz2", "xz", "zst", "7z"): "is compressed, but not with gzip. Unpack it first",
}

_MOST_THREADS = 6

Column = str | int


def read(
    path: str | os.PathLike[str] | IO[Any],
    *,
    labels: Column | bool | None = None,
    drop: Column | Iterable[Column] = (),
    text: Column | Iterable[Column] = (),
    transpose: bool = False,
    fill: float | None = None,
    universe: int | None = None,
    format: str | None = None,
    header: bool | None = None,
    skip_lines: Container[int] = (),
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    like: Dataset | None = None,
    threads: int | None = None,
) -> Dataset:
    """Read a table, an array, fingerprints or baskets from a path, an open file or "-" (standard input).

    The layout is found from the file. Where that is ambiguous, the error names the argument to give.
    Columns are given by name, or by position from 0.

    labels: the column that names the rows, or False if none does.
    drop: columns to leave out.
    text: columns to read as categories, although they hold numbers.
    transpose: whether the objects are in the columns.
    fill: the value of missing numbers, which otherwise stay NaN.
    universe: for baskets, the number of possible items.
    format: csv, tsv, excel, parquet, npy, npz, mtx, fps or basket. Any of them may be gzipped.
    header: whether the first row names the columns.
    skip_lines: the numbers, from 1, of lines to ignore.
    separator, decimal, encoding: of a text file.
    sheet: the sheet of a workbook, or the array of an NPZ file.
    like: the main data, if this file holds queries for it. Labels and categories are then found as there.
    threads: the most that parse a table; by default, one a core, up to 6.
    """
    name, content = _content(path)
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    _check_arguments(format, separator, decimal, skip_lines)
    if not (fill is None or isinstance(fill, Real)):
        raise DataError(f"fill is the number that missing cells get, not {fill!r}.")
    threads = min(
        (os.cpu_count() or 1) if threads is None else whole_number("threads", threads, 1), _MOST_THREADS
    )
    drop, text = _several(drop), _several(text)
    options = Options(name, labels, drop, text, header, separator, decimal, skip_lines, sheet, like, threads)
    if not content.removeprefix(BOM_UTF8):
        raise DataError(f"{name} is empty.")
    kind = format or _format(content, name)
    if kind in ("excel", "parquet", "npy", "npz"):
        data = _from_binary(content, kind, options)
    else:
        decoded = decode(content, name, encoding)
        del content
        data = _from_text(decoded, kind, options)
    if not data.width:
        raise DataError(f"{name} has no columns of values left to compare.")
    data = replace(data, source=name)
    if fill is not None:
        data = _filled(data, fill)
    if transpose:
        data = data.transposed()
    return data if universe is None else data.with_universe(universe)


def _content(path: Any) -> tuple[str, bytes]:
    if path == "-":
        return "standard input", read_bytes(sys.stdin.buffer, "standard input")
    if isinstance(path, io.TextIOBase):
        path = getattr(path, "buffer", None) or io.BytesIO(path.read().encode())
    if hasattr(path, "read"):
        name = str(getattr(path, "name", "the file"))
        return name, read_bytes(path, name)
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"read takes a path or an open file, not {type(path).__name__}.")
    name = os.fsdecode(path)
    try:
        with open(os.path.expanduser(name), "rb") as stream:
            return name, read_bytes(stream, name, os.fstat(stream.fileno()).st_size)
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}.") from None


def _several(columns: Column | Iterable[Column] | None) -> tuple[Column, ...]:
    return (columns,) if isinstance(columns, str | int) else () if columns is None else tuple(columns)


def _check_arguments(
    format: str | None, separator: str | None, decimal: str | None, skip_lines: object
) -> None:
    if format is not None and format not in FORMATS:
        raise DataError(f"The format is one of {', '.join(FORMATS)}, not {format!r}.")
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise DataError(f"The separator is one ASCII character, 'tab' or 'space', not {separator!r}.")
    if decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if isinstance(skip_lines, str) or not isinstance(skip_lines, Container):
        raise DataError(f"skip_lines holds line numbers, such as [1, 2] or range(1, 4), not {skip_lines!r}.")


def _format(content: bytes, name: str) -> str | None:
    """By signature, else by extension. None is text of a kind that is still open."""
    if content.startswith(b"PK\x03\x04"):
        return "excel" if "xl/workbook.xml" in arrays.open_zip(content, name).namelist() else "npz"
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            return kind
    extension = PurePath(name.lower().removesuffix(".gz")).suffix[1:]
    for extensions, reason in _UNSUPPORTED.items():
        if extension in extensions:
            raise DataError(f"{name} {reason}.")
    return _EXTENSIONS.get(extension)


def _from_binary(content: bytes, kind: str, options: Options) -> Dataset:
    if kind == "excel":
        from simdsl.data.formats.excel import read_excel

        arrays.open_zip(content, options.name)
        return read_excel(content, options)
    if kind == "parquet":
        return read_parquet(content, options)
    return _chosen((arrays.read_npy if kind == "npy" else arrays.read_npz)(content, options), options)


def _from_text(text: str, kind: str | None, options: Options) -> Dataset:
    kind = next((known for word, known in _FIRST_WORDS.items() if text.startswith(word)), kind)
    if kind == "basket":
        return read_baskets(text, options)
    if kind in ("fps", "mtx"):
        return _chosen((read_fps if kind == "fps" else arrays.read_matrix_market)(text, options), options)
    from simdsl.data.formats.delimited import read_table

    return read_table(text, options)


def _chosen(data: Dataset, options: Options) -> Dataset:
    """Apply the options about columns to a format that has no label column of its own."""
    names = None if data.columns is None else [str(name) for name in data.columns]
    if options.text:
        raise DataError(
            f"--text is for tables. To compare the numbers of {options.name} as categories, use nominal(...)."
        )
    dropped = dropped_columns(names, data.width, options)
    if options.labels is False:
        data = replace(data, labels=None)
    elif options.labels is not None and data.labels is None:
        label = min(
            find_columns([0 if options.labels is True else options.labels], names, data.width, options.name)
        )
        column = data.take_columns([label])
        numbers, texts = column.to_dense()[:, 0].astype(float).tolist(), column.categories.get(0)
        labels = tuple(texts[int(n)] if texts and n == n else as_text(n) or "" for n in numbers)
        data, dropped = replace(data, labels=labels), {*dropped, label}
    return data.take_columns(np.delete(np.arange(data.width), list(dropped)).tolist()) if dropped else data


def _filled(data: Dataset, fill: float) -> Dataset:
    if not isinstance(data.values, np.ndarray) or data.values.dtype.kind != "f":
        return data
    holes = np.isnan(data.values)
    holes[:, list(data.categories)] = False
    return replace(data, values=np.where(holes, fill, data.values))

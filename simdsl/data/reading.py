"""`read`: a file of any supported format to a `Dataset`."""

import os
from codecs import BOM_UTF8
from collections.abc import Container, Iterable
from dataclasses import replace
from numbers import Real
from typing import IO, Any

import numpy as np

from simdsl.data.columns import as_text
from simdsl.data.dataset import Dataset
from simdsl.data.formats import matrices
from simdsl.data.formats.baskets import read_baskets
from simdsl.data.formats.counts import read_counts, refuse_counts
from simdsl.data.formats.fps import read_fps
from simdsl.data.formats.labels import dropped_columns, find_columns
from simdsl.data.formats.signatures import BINARY, FORMATS, binary_format, signed_format, text_format
from simdsl.data.formats.source_file import Column, Options, decode, read_bytes
from simdsl.data.sparse import canonical
from simdsl.errors import DataError, whole_number

_MOST_THREADS = 6
_BINARY_MATRICES = {"npy": matrices.read_npy, "npz": matrices.read_npz, "biom": matrices.read_biom}
_TEXT_MATRICES = {"fps": read_fps, "mtx": matrices.read_matrix_market, "libsvm": matrices.read_libsvm}


def read(
    path: str | os.PathLike[str] | IO[Any],
    *,
    labels: Column | bool | None = None,
    drop: Column | Iterable[Column] = (),
    keep: Column | Iterable[Column] | bool = (),
    text: Column | Iterable[Column] = (),
    ones: str | Iterable[str] = (),
    long: Iterable[Column] = (),
    repeats: str | None = None,
    transpose: bool = False,
    fill: float | None = None,
    universe: int | None = None,
    format: str | None = None,
    header: bool | None = None,
    skip_lines: Container[int] = (),
    keep_lines: Container[int] = (),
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
    keep: columns that are data, although they look like totals or identifiers. True keeps all rows too.
    text: columns to read as categories, although they hold numbers.
    ones: the word that means 1 in columns of two words, such as "+" or "present".
    long: the columns of a long table: objects, items and, unless the records are to be counted, amounts.
    repeats: "sum", "mean" or "max", for the amounts of a pair that a long table has more than once.
    transpose: whether the objects are in the columns.
    fill: the value of missing numbers, which otherwise stay NaN.
    universe: for baskets, the number of possible items.
    format: csv, tsv, excel, parquet, npy, npz, biom, mtx, fps, basket, counts, fimi, libsvm, arff or mothur.
    header: whether the first row names the columns.
    skip_lines: the numbers, from 1, of lines to ignore.
    keep_lines: those of rows that are data, although they look like totals.
    separator, decimal, encoding: of a text file.
    sheet: the sheet of a workbook, the array of an NPZ file, or the label of a shared file.
    like: the main data, if this file holds queries for it. Labels and categories are then found as there.
    threads: the most that parse a table; by default, one a core, up to 6.
    """
    name, content = read_bytes(path)
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if not (fill is None or isinstance(fill, Real)):
        raise DataError(f"fill is the number that missing cells get, not {fill!r}.")
    threads = (os.cpu_count() or 1) if threads is None else whole_number("threads", threads, 1)
    long = _several(long)
    options = Options(
        name,
        labels=labels,
        drop=_several(drop),
        keep=() if isinstance(keep, bool) else _several(keep),
        keep_all=keep is True,
        text=_several(text),
        ones=tuple(map(str, _several(ones))),
        long=long,
        repeats=repeats,
        fill=fill,
        header=True if header is None and any(map(_is_name, long)) else header,
        separator=separator,
        decimal=decimal,
        skip_lines=skip_lines,
        keep_lines=keep_lines,
        sheet=sheet,
        like=like,
        threads=min(threads, _MOST_THREADS),
    )
    _check_arguments(format, options)
    if not content.removeprefix(BOM_UTF8):
        raise DataError(f"{name} is empty.")
    kind = format or binary_format(content, name)
    if kind in BINARY:
        data = _from_binary(content, kind, options)
    else:
        decoded = decode(content, name, encoding)
        del content
        data = _from_text(decoded, signed_format(decoded) or kind or text_format(decoded, options), options)
    if not data.width:
        raise DataError(f"{name} has no columns of values left to compare.")
    data = replace(data, source=name)
    if fill is not None:
        data = _filled(data, fill)
    if transpose:
        data = data.transposed()
    return data if universe is None else data.with_universe(universe)


def _several(columns: Column | Iterable[Column] | None) -> tuple[Column, ...]:
    return (columns,) if isinstance(columns, str | int) else () if columns is None else tuple(columns)


def _is_name(column: Column) -> bool:
    return not str(column).removeprefix("@").isdecimal()


def _check_arguments(format: str | None, options: Options) -> None:
    separator = options.separator
    if format is not None and format not in FORMATS:
        raise DataError(f"The format is one of {', '.join(FORMATS)}, not {format!r}.")
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise DataError(f"The separator is one ASCII character, 'tab' or 'space', not {separator!r}.")
    if options.decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark is '.' or ',', not {options.decimal!r}.")
    for name, lines in (("skip_lines", options.skip_lines), ("keep_lines", options.keep_lines)):
        if isinstance(lines, str) or not isinstance(lines, Container):
            raise DataError(f"{name} holds line numbers, such as [1, 2] or range(1, 4), not {lines!r}.")
    if len(options.long) not in (0, 2, 3):
        raise DataError(
            "--long (long=) takes the columns of the objects, the items and, if there are any, the amounts, "
            f"such as site,species,count, not {options.long!r}."
        )
    if options.long and (options.labels is not None or options.text):
        raise DataError(
            "--long takes the labels from its first column, so it goes without --labels and --text."
        )
    if options.repeats not in (None, "sum", "mean", "max") or (options.repeats and not options.long):
        raise DataError(f"--repeats goes with --long, and is sum, mean or max. It is {options.repeats!r}.")


def _from_binary(content: bytes, kind: str | None, options: Options) -> Dataset:
    # The readers of tables import pandas, which the others do without.
    if kind == "excel":
        from simdsl.data.formats.excel import read_excel

        return read_excel(content, options)
    if kind == "parquet":
        from simdsl.data.formats.parquet import read_parquet

        return read_parquet(content, options)
    return _with_column_options(_BINARY_MATRICES[str(kind)](content, options), options)


def _from_text(text: str, kind: str, options: Options) -> Dataset:
    if kind == "counts":
        return _with_column_options(read_counts(text, options), replace(options, drop=()))
    if kind in ("basket", "fimi", "csv", "tsv") and not (options.long or options.text):
        refuse_counts(text, options)
    if kind in ("basket", "fimi") and not options.long:
        separator = options.separator or (" " if kind == "fimi" and "\t" not in text else None)
        return read_baskets(text, replace(options, separator=separator))
    if reader := _TEXT_MATRICES.get(kind):
        return _with_column_options(reader(text, options), options)
    from simdsl.data.formats.arff import read_arff
    from simdsl.data.formats.delimited import read_table
    from simdsl.data.formats.mothur import read_mothur

    if kind in ("basket", "fimi") and options.header is None:
        options = replace(options, header=False)
    return {"arff": read_arff, "mothur": read_mothur}.get(kind, read_table)(text, options)


def _with_column_options(data: Dataset, options: Options) -> Dataset:
    """Applies --labels and --drop to a matrix, whose reader does not, and refuses the options for tables."""
    if options.long or options.ones:
        raise DataError(
            f"--long and --ones are for tables with columns of text, which {options.name} is not."
        )
    names = None if data.columns is None else [str(name) for name in data.columns]
    if options.text:
        raise DataError(
            f"--text is for tables. To compare the numbers of {options.name} as categories, use nominal(...)."
        )
    dropped = dropped_columns(names, data.width, options)
    if options.labels is False:
        data = replace(data, labels=None, label_name=None)
    elif options.labels is not None and data.labels is None:
        wanted = 0 if options.labels is True else options.labels
        label = min(find_columns([wanted], names, data.width, options.name))
        column = data.take_columns([label])
        numbers, texts = column.to_dense()[:, 0].astype(float).tolist(), column.categories.get(0)
        labels = tuple(texts[int(n)] if texts and n == n else as_text(n) or "" for n in numbers)
        data, dropped = replace(data, labels=labels), {*dropped, label}
    if not dropped:
        return data
    rest = data.take_columns(np.delete(np.arange(data.width), list(dropped)).tolist())
    return replace(rest, sets=data.sets, open_ended=data.open_ended)


def _filled(data: Dataset, fill: float) -> Dataset:
    values: Any = data.values
    if data.is_sparse and np.isnan(values.data).any():
        values = values.copy()
        values.data[np.isnan(values.data)] = fill
        return replace(data, values=canonical(values))
    if not isinstance(data.values, np.ndarray) or data.values.dtype.kind != "f":
        return data
    holes = np.isnan(data.values)
    holes[:, list(data.categories)] = False
    return replace(data, values=np.where(holes, fill, data.values))

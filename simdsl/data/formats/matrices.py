"""Files of a matrix that a library parses: NPY, NPZ, Matrix Market, BIOM and libsvm. Nothing is unpickled."""

import io
import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.cells import REAL
from simdsl.data.dataset import Dataset, csr_rows
from simdsl.data.formats.source_file import (
    ZIP_FAULTS,
    Options,
    excerpt,
    import_extra,
    library_errors,
    open_zip,
    require_size,
)
from simdsl.data.inputs import as_rows
from simdsl.data.sparse import canonical
from simdsl.errors import DataError

_MAX_ROWS, _MAX_COLUMNS = 100_000_000, 2**31 - 1
_INTEGER = r"[-+]?+[0-9]++"
_CLASS = re.compile(r"\s*+(?:([^\s:]++)(?:\s++|$))?+(?:qid:[0-9]++)?+")
_PAIR = re.compile(rf"([0-9]{{1,10}}):{REAL}")
_NAMED_COLUMNS = 1 << 16


def read_npy(content: bytes, options: Options) -> Dataset:
    return as_rows(_array(content, options.name))


def _array(content: bytes, name: str) -> NDArray[Any]:
    """np.load would allocate whatever the header declares before finding the file too short."""
    stream = io.BytesIO(content)
    faults = ValueError, TypeError, SyntaxError, TokenError
    with library_errors(f"{name} is not a readable NPY file", *faults, end=""):
        version, _ = np.lib.format.read_magic(stream)
        header = np.lib.format.read_array_header_1_0 if version == 1 else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = header(stream)
        if version == 3 and dtype.names:
            # Version 3 is version 2 in UTF-8, and NumPy has no public reader for its header.
            dtype.names = tuple(field.encode("latin-1").decode() for field in dtype.names)
    if dtype.hasobject:
        raise DataError(
            f"{name} holds pickled objects, which could run code when loaded. Save it as numbers."
        )
    declared, held = math.prod(shape) * dtype.itemsize, len(content) - stream.tell()
    if declared != held or min(shape, default=0) < 0 or not dtype.itemsize:
        raise DataError(
            f"{name} is damaged: its shape {shape} needs {declared:,} bytes, and it holds {held:,}."
        )
    _require_shape(shape[:2], name)
    cells = np.frombuffer(content, dtype, offset=stream.tell())
    return cells.reshape(shape, order="F" if fortran else "C")


def _require_shape(shape: Sequence[int], name: str) -> None:
    if len(shape) == 2 and (shape[0] > _MAX_ROWS or shape[1] > _MAX_COLUMNS):
        raise DataError(
            f"{name} declares {shape[0]:,} x {shape[1]:,} cells. The limit is {_MAX_ROWS:,} rows and "
            f"{_MAX_COLUMNS:,} columns."
        )


def read_npz(content: bytes, options: Options) -> Dataset:
    name, archive = options.name, open_zip(content, options.name)
    if not all(member.endswith(".npy") for member in archive.namelist()):
        raise DataError(f"{name} is a zip archive, but neither NPZ nor an Excel workbook. Unpack it first.")
    with library_errors(f"{name} is damaged or incomplete", *ZIP_FAULTS):
        members = {member.removesuffix(".npy"): archive.read(member) for member in archive.namelist()}
    arrays = {key: _array(member, name) for key, member in members.items()}
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        faults = ValueError, KeyError, TypeError, NotImplementedError
        with library_errors(f"{name} is not a readable SciPy sparse file", *faults, end=""):
            _require_shape(arrays["shape"].tolist(), name)
            matrix = load_npz(io.BytesIO(content))
        return as_rows(matrix)
    labels, columns = (
        tuple(arrays.pop(key).ravel().tolist()) if key in arrays else None for key in ("labels", "columns")
    )
    chosen = options.sheet or (next(iter(arrays)) if len(arrays) == 1 else None)
    if chosen not in arrays:
        largest = max(arrays, key=lambda key: arrays[key].size, default="NAME")
        raise DataError(
            f"{name} holds the arrays {sorted(arrays)}.",
            "Choose one, as with --sheet {key} (sheet=).",
            key=largest,
        )
    data = as_rows(arrays[chosen])
    return replace(data, labels=labels, columns=columns or data.columns)


def read_matrix_market(text: str, options: Options) -> Dataset:
    from scipy.io import mminfo, mmread

    name = options.name
    text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    content = text.encode(errors="replace")
    faults = ValueError, OverflowError, RuntimeError
    with library_errors(f"{name} is not a readable Matrix Market file", *faults, end=""):
        rows, width, entries, layout, field, symmetry = mminfo(io.BytesIO(content))
        _require_shape((rows, width), name)
        # A symmetric array holds only a triangle, and each entry takes two bytes or more.
        if entries - rows > len(content):
            raise DataError(f"{name} declares {entries:,} entries, but has only {len(content):,} bytes.")
        if field == "complex" or not rows or not width or (symmetry != "general" and rows != width):
            raise DataError(
                f"{name} holds a {field} {symmetry} matrix of {rows} x {width}, which cannot be compared."
            )
        _check_entries(text, layout, field, name)
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    return as_rows(matrix)


def _check_entries(text: str, layout: str, field: str, name: str) -> None:
    """SciPy stops reading a line where its number stops, so it would take 1,5 for 1."""
    parts = [_INTEGER, _INTEGER] if layout == "coordinate" else []
    if field != "pattern":
        parts.append(_INTEGER if "integer" in field else REAL)
    entry = r"[ \t]++".join(parts)
    valid = re.match(rf"(?:[ \t]*+(?:%.*+)?\n)*+.*+\n(?:[ \t]*+(?:{entry}[ \t]*+)?+\n)*+", text)
    if valid and valid.end() < len(text):
        line = text.count("\n", 0, valid.end()) + 1
        found = text[valid.end() : text.index("\n", valid.end())]
        raise DataError(f"Line {line} of {name} is no entry of a {field} {layout} matrix: {excerpt(found)}.")


def read_biom(content: bytes, options: Options) -> Dataset:
    """HDF5 or JSON. The samples are the objects."""
    biom = import_extra("biom", "biom", "BIOM", "biom-format")
    try:
        is_hdf5 = content[:1] == b"\x89"
        table = _biom_from_hdf5(biom, content, options.name) if is_hdf5 else _biom_from_json(biom, content)
        samples, observations = (tuple(map(str, table.ids(axis))) for axis in ("sample", "observation"))
        values = canonical(table.matrix_data.T)
    except DataError:
        raise
    except Exception as error:  # HDF5, JSON and the schema each fail in their own way.
        cause = f"it has no {error}" if isinstance(error, KeyError) and len(str(error)) < 30 else str(error)
        raise DataError(f"{options.name} is not a readable BIOM file: {cause:.200}.") from None
    return Dataset(values, samples, observations, label_name="sample", open_ended=True)


def _biom_from_json(biom: Any, content: bytes) -> Any:
    table = json.loads(content)
    if table["shape"] != [len(table["rows"]), len(table["columns"])]:
        raise ValueError("its shape is not that of its rows and columns")
    return biom.Table.from_json(table)


def _biom_from_hdf5(biom: Any, content: bytes, name: str) -> Any:
    with import_extra("h5py", "biom", "BIOM").File(io.BytesIO(content)) as file:
        if "observation" not in file or "sample" not in file:
            raise DataError(f"{name} is an HDF5 file but not BIOM. Save its table as NPZ, Parquet or CSV.")
        sizes: list[int] = []
        file.visititems(lambda _, part: sizes.append(getattr(part, "nbytes", 0)))
        require_size(sum(sizes), name)
        # SciPy's native code would trust the indices.
        samples, observations = len(file["sample/ids"]), len(file["observation/ids"])
        indices, starts = file["sample/matrix/indices"][:], file["sample/matrix/indptr"][:]
        if list(file.attrs["shape"]) != [observations, samples] or (starts[1:] < starts[:-1]).any():
            raise ValueError("its shape is not that of its rows and columns")
        if ((indices < 0) | (indices >= observations)).any():
            raise ValueError("it has an index outside its shape")
        return biom.Table.from_hdf5(file)


def read_libsvm(text: str, options: Options) -> Dataset:
    """Each line is a class, and then `index:value` pairs, which scikit-learn parses."""
    datasets = import_extra("sklearn.datasets", "sklearn", "libsvm", "scikit-learn")
    labels, lines, rows = [], [], []
    for number, line in options.lines(text):
        line = line.partition("#")[0].replace("\xa0", " ")
        if line.strip(" \t\x1a") and (start := _CLASS.match(line)):
            labels.append(start[1] or "")
            lines.append(number)
            rows.append(line[start.end() :])
    if not rows:
        raise DataError(f"{options.name} is empty.")
    for label, line_number, row in zip(labels, lines, rows, strict=True):
        if not row.strip() and not re.fullmatch(rf"{REAL}(?:,{REAL})*", label):
            raise _bad_line(label, line_number, "is no class", options)
    content = "".join(f"0 {row}\n" for row in rows).encode(errors="replace")
    try:
        matrix, _ = datasets.load_svmlight_file(io.BytesIO(content), zero_based=True)
    except (ValueError, OverflowError, IndexError) as error:
        unlocated = DataError(f"{options.name} is not a readable libsvm file: {error!s:.200}")
        raise _first_bad_pair(rows, lines, options) or unlocated from None
    # Columns are named by their indices, so files that count from 0 and from 1 still match.
    first, width = int(matrix.indices.min(initial=1) > 0), max(2, matrix.shape[1])
    is_compact = width > max(_NAMED_COLUMNS, 2 * matrix.nnz)
    used = np.unique(matrix.indices) if is_compact else np.arange(first, width)
    return Dataset(
        canonical(csr_rows(matrix.data, used.searchsorted(matrix.indices), matrix.indptr, len(used))),
        tuple(labels) if any(labels) else None,
        tuple(map(str, used.tolist())),
        sets=is_compact,
        label_name="class" if any(labels) else None,
        lines=np.array(lines, np.intp),
        open_ended=not is_compact,
    )


def _first_bad_pair(rows: list[str], lines: list[int], options: Options) -> DataError | None:
    """scikit-learn's errors name no line."""
    for number, row in zip(lines, rows, strict=True):
        last = -1
        for word in row.split():
            if not (pair := _PAIR.fullmatch(word)):
                return _bad_line(word, number, "is no index:value pair", options)
            if int(pair[1]) > _MAX_COLUMNS:
                return _bad_line(word, number, f"is past the limit of {_MAX_COLUMNS:,} columns", options)
            if int(pair[1]) <= last:
                return DataError(
                    f"On line {number} of {options.name}, {excerpt(word)} is out of order: in libsvm, a "
                    "line's indices rise.",
                    "To read pairs in any order, pass --format counts (format='counts').",
                )
            last = int(pair[1])
    return None


def _bad_line(word: str, line: int, cause: str, options: Options) -> DataError:
    return DataError(
        f"On line {line} of {options.name}, {excerpt(word)} {cause}.",
        "Correct it, or leave the line out with {line:skip-lines}.",
        line=line,
    )

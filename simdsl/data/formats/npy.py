"""NumPy's NPY and NPZ, SciPy's NPZ and Matrix Market. Nothing is unpickled."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import excerpt, require_size
from simdsl.data.formats.read_options import Options
from simdsl.data.inputs import as_rows
from simdsl.errors import DataError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 2**31 - 1

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_npy(content: bytes, options: Options) -> Dataset:
    return as_rows(_array(content, options.name))


def _array(content: bytes, name: str) -> NDArray[Any]:
    """np.load would allocate whatever the header declares before finding the file too short."""
    stream = io.BytesIO(content)
    try:
        version, _ = np.lib.format.read_magic(stream)
        header = np.lib.format.read_array_header_1_0 if version == 1 else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = header(stream)
        if version == 3 and dtype.names:
            # Version 3 is version 2 in UTF-8, and NumPy has no public reader for its header.
            dtype.names = tuple(field.encode("latin-1").decode() for field in dtype.names)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise DataError(f"{name} is not a readable NPY file: {error!s:.200}") from None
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
    if len(shape) == 2 and (shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS):
        raise DataError(
            f"{name} declares {shape[0]:,} x {shape[1]:,} cells. The limit is {MAX_ROWS:,} rows and "
            f"{MAX_COLUMNS:,} columns."
        )


def open_zip(content: bytes, name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _ZIP_FAULTS as error:
        raise DataError(f"{name} is damaged or incomplete: {error!s:.200}.") from None
    require_size(sum(member.file_size for member in archive.infolist()), name)
    return archive


def read_npz(content: bytes, options: Options) -> Dataset:
    name, archive = options.name, open_zip(content, options.name)
    if not all(member.endswith(".npy") for member in archive.namelist()):
        raise DataError(f"{name} is a zip archive, but neither NPZ nor an Excel workbook. Unpack it first.")
    try:
        members = {member.removesuffix(".npy"): archive.read(member) for member in archive.namelist()}
    except _ZIP_FAULTS as error:
        raise DataError(f"{name} is damaged or incomplete: {error!s:.200}.") from None
    arrays = {key: _array(member, name) for key, member in members.items()}
    if {"format", "shape", "data"} <= arrays.keys():
        return _sparse(content, arrays["shape"], name)
    labels, columns = (
        tuple(arrays.pop(key).ravel().tolist()) if key in arrays else None for key in ("labels", "columns")
    )
    chosen = options.sheet or (next(iter(arrays)) if len(arrays) == 1 else None)
    if chosen not in arrays:
        largest = max(arrays, key=lambda key: arrays[key].size, default="NAME")
        raise DataError(
            f"{name} holds the arrays {sorted(arrays)}. Choose one, as with --sheet {largest} (sheet=)."
        )
    data = as_rows(arrays[chosen])
    return replace(data, labels=labels, columns=columns or data.columns)


def _sparse(content: bytes, shape: NDArray[Any], name: str) -> Dataset:
    from scipy.sparse import load_npz

    try:
        _require_shape(shape.tolist(), name)
        matrix = load_npz(io.BytesIO(content))
    except DataError:
        raise
    except (ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise DataError(f"{name} is not a readable SciPy sparse file: {error!s:.200}") from None
    return as_rows(matrix)


REAL = r"[-+]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+|(?ai:nan|inf(?:inity)?+))"
_INTEGER = r"[-+]?+[0-9]++"


def read_matrix_market(text: str, options: Options) -> Dataset:
    from scipy.io import mminfo, mmread

    name = options.name
    text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    content = text.encode(errors="replace")
    try:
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
    except DataError:
        raise
    except (ValueError, OverflowError, RuntimeError) as error:
        raise DataError(f"{name} is not a readable Matrix Market file: {error!s:.200}") from None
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

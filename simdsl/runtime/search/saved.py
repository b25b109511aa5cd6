"""The file of a saved index. docs/search.md gives the format, which every later release must read."""

import json
import mmap
import os
import struct
import zlib
from collections.abc import Hashable, Iterator, Sequence
from datetime import date, datetime
from math import prod
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from simdsl.data.atomic import atomic_write
from simdsl.data.bits import Bits
from simdsl.data.dataset import Dataset, Values
from simdsl.data.memory import memory_limit, row_blocks
from simdsl.data.sparse import canonical
from simdsl.errors import DataError
from simdsl.runtime.array_types import spans
from simdsl.runtime.search.column_index import ColumnIndex

Path = str | os.PathLike[str]

_MAGIC, _VERSION = b"\x89SIMDSL\n", 1
_START, _CHECKSUM = struct.Struct("<8sQQ"), struct.Struct("<I")
_ALIGNMENT = 64
_COLUMN_ARRAYS = ("blocks", "order", "totals", "ends")
# Ctrl-C is heard between two pieces.
_PIECE_BYTES = 2**24


def is_index_file(path: Path) -> bool:
    """A pipe is not looked into, as that would use up its start."""
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def save(path: Path, data: Dataset, columns: ColumnIndex | None) -> None:
    arrays = value_arrays(data.values)
    if columns is not None:
        arrays |= {name: getattr(columns, name) for name in _COLUMN_ARRAYS}
    places, size = {}, 0
    for name, array in arrays.items():
        places[name] = {"dtype": _portable(array.dtype).str, "shape": array.shape, "offset": size}
        size = _aligned(size + array.size * _portable(array.dtype).itemsize)
    header = {
        "shape": list(map(int, data.shape)),
        "labels": _names_to_json(data.labels),
        "label_name": _to_json(data.label_name),
        "columns": _names_to_json(data.columns),
        "categories": {str(column): texts for column, texts in data.categories.items()},
        "sets": data.sets,
        "universe": data.universe,
        "open_ended": data.open_ended,
        "fingerprint": data.fingerprint,
        "arrays": places,
    }
    text, checksum = json.dumps(header, separators=(",", ":")).encode(), 0
    with atomic_write(path, size=len(text) + size) as stream:
        for piece in _pieces(_START.pack(_MAGIC, _VERSION, len(text)) + text, arrays):
            stream.write(piece)
            checksum = zlib.crc32(piece, checksum)
        stream.write(_CHECKSUM.pack(checksum))


def load(path: Path) -> tuple[Dataset, ColumnIndex | None]:
    name = os.fsdecode(path)
    try:
        with open(os.path.expanduser(name), "rb") as stream:
            start = stream.read(_START.size)
            if not start.startswith(_MAGIC):
                raise DataError(
                    f"{name} is not a saved index, or its start is damaged. To index data, use sd.Index."
                )
            content = _content(stream)
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}.") from None
    body, checksum = content[: -_CHECKSUM.size], 0
    for piece in spans(0, len(body), _PIECE_BYTES):
        checksum = zlib.crc32(body[piece], checksum)
    if len(body) < _START.size or _CHECKSUM.pack(checksum) != content[len(body) :]:
        raise DataError(
            f"{name} is a damaged or incomplete index: its checksum is wrong. Make it again from the data."
        )
    _, version, length = _START.unpack(start)
    if version != _VERSION:
        raise DataError(f"{name} has version {version} of the index format. Upgrade simdsl to read it.")
    try:
        header = json.loads(bytes(body[_START.size : _START.size + length]))
        return _restored(header, body[_aligned(_START.size + length) :], name)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise DataError(f"{name} does not follow the index format: {error}") from None


def is_too_large_to_read(n_bytes: int) -> bool:
    """Only then is a file left mapped, as a map changes with its file, and locks it on Windows."""
    return 2 * n_bytes > memory_limit()


def _content(stream: BinaryIO) -> memoryview:
    size = stream.seek(0, os.SEEK_END)
    if is_too_large_to_read(size):
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    room = np.empty(size + _ALIGNMENT, np.uint8)
    content = room[-room.ctypes.data % _ALIGNMENT :].data
    stream.seek(0)
    length = sum(stream.readinto(content[piece]) for piece in spans(0, size, _PIECE_BYTES))  # type: ignore[attr-defined]
    return content[:length].toreadonly()


def value_arrays(values: Values) -> dict[str, NDArray[Any]]:
    if isinstance(values, Bits):
        return {"packed": values.packed}
    if isinstance(values, np.ndarray):
        return {"values": values}
    return {"data": values.data, "indices": values.indices, "indptr": values.indptr}


def _portable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Long doubles differ between processors, and are evaluated as float64 in any case."""
    return dtype.newbyteorder("<") if dtype.itemsize <= 8 else np.dtype("<f8")


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _pieces(start: bytes, arrays: dict[str, NDArray[Any]]) -> Iterator[bytes]:
    yield start.ljust(_aligned(len(start)), b"\0")
    for array in arrays.values():
        dtype = _portable(array.dtype)
        for rows in row_blocks((len(array), prod(array.shape[1:]))):
            yield array[rows].astype(dtype, copy=False).tobytes()
        yield bytes(-array.size * dtype.itemsize % _ALIGNMENT)


def _restored(header: dict[str, Any], content: memoryview, source: str) -> tuple[Dataset, ColumnIndex | None]:
    arrays = {}
    for name, place in header["arrays"].items():
        if (dtype := np.dtype(place["dtype"])).kind not in "biuf":
            raise ValueError(f"the array {name} holds {dtype}.")
        array = np.frombuffer(content, dtype, prod(place["shape"]), place["offset"]).reshape(place["shape"])
        arrays[name] = array.astype(dtype.newbyteorder("="), copy=False)
    values: Values
    if "packed" in arrays:
        values = Bits(arrays["packed"], header["shape"][1])
    elif "values" in arrays:
        values = arrays["values"]
    else:
        from scipy.sparse import csr_array

        values = canonical(
            csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), tuple(header["shape"]))
        )
    data = Dataset(
        values,
        _names_from_json(header["labels"]),
        _names_from_json(header["columns"]),
        {int(column): tuple(texts) for column, texts in header["categories"].items()},
        header["sets"],
        header["universe"],
        _from_json(header["label_name"]),
        source,
        open_ended=bool(header.get("open_ended")),
        fingerprint=str(header["fingerprint"]) if header.get("fingerprint") else None,
    )
    if "blocks" not in arrays or not isinstance(values, Bits):
        return data, None
    return data, ColumnIndex.checked(values, *(arrays[name] for name in _COLUMN_ARRAYS))


def _names_to_json(names: Sequence[Hashable] | None) -> list[Any] | None:
    return None if names is None else [name if type(name) is str else _to_json(name) for name in names]


def _names_from_json(names: list[Any] | None) -> tuple[Hashable, ...] | None:
    if names is None:
        return None
    return tuple([name if type(name) is str else _from_json(name) for name in names])


def _to_json(name: Any) -> Any:
    name = name.item() if isinstance(name, np.number | np.bool_) else name
    if name is None or isinstance(name, str | int):
        return name
    if isinstance(name, tuple):
        return list(map(_to_json, name))
    if isinstance(name, float):
        return {"float": repr(name)}
    if isinstance(name, bytes):
        return {"bytes": name.hex()}
    if isinstance(name, date) and name == name:
        encoded = {"datetime" if isinstance(name, datetime) else "date": name.isoformat()}
        if _from_json(encoded) == name:
            return encoded
    raise DataError(
        f"The name {name!r:.60} is a {type(name).__name__}, which an index file cannot hold. "
        "Make the labels, column names and items text or numbers."
    )


def _from_json(name: Any) -> Any:
    if isinstance(name, list):
        return tuple(map(_from_json, name))
    if not isinstance(name, dict):
        return name
    ((kind, text),) = name.items()
    readers = {
        "float": float,
        "bytes": bytes.fromhex,
        "date": date.fromisoformat,
        "datetime": datetime.fromisoformat,
    }
    return readers[kind](text)

"""Results as NPY or NPZ."""

import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Hits = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""The positions of queries, the positions of their targets, and the scores."""

_SCORE = np.dtype("<f8")
_HIT = np.dtype([("query", "<i8"), ("target", "<i8"), ("score", _SCORE)])


def write_matrix(
    stream: Any, bands: Iterable[NDArray[Any]], rows: list[str], names: list[str], kind: str
) -> None:
    shape = len(rows), len(names)
    if kind == "npy":
        _write_npy(stream, bands, _SCORE, shape)
        return
    with zipfile.ZipFile(stream, "w") as archive:
        _add_array(archive, "values", bands, _SCORE, shape)
        _add_whole(archive, labels=np.array(rows, str), columns=np.array(names, str))


def write_hits(stream: Any, chunks: Iterable[Hits], shape: tuple[int, int], kind: str, folder: str) -> None:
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

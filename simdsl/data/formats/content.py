"""From a file to its bytes, its text and its lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

from simdsl.data.memory import memory_limit
from simdsl.errors import DataError, SimdslError

MAX_LINE = 32 << 20
_CHUNK = 1 << 20
_GZIP = b"\x1f\x8b"
_BINARY = (_GZIP, b"\x93NUMPY", b"PK\x03\x04", b"PAR1", b"\x89HDF")


def read_bytes(stream: IO[bytes], name: str, size: int = 0) -> bytes:
    """All of a stream, unzipped if it is gzip. A known `size` saves copying it piece by piece."""
    require_size(size, name)
    content = _bounded(stream, name, size)
    if not content.startswith(_GZIP):
        return content
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as unzipped:
            return _bounded(unzipped, name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{name} is a damaged or incomplete gzip file: {error}.") from None


def _bounded(stream: IO[bytes] | gzip.GzipFile, name: str, size: int = 0) -> bytes:
    """It stops reading as soon as a limit is passed."""
    pieces: list[bytes] = []
    total = line_start = 0
    while piece := stream.read(max(_CHUNK, size - total)):
        pieces.append(piece)
        require_size(total + len(piece), name)
        for start in () if pieces[0].startswith(_BINARY) else range(0, len(piece), _CHUNK):
            stop = min(start + _CHUNK, len(piece))
            end = piece.rfind(b"\n", start, stop) + 1 or piece.rfind(b"\r", start, stop) + 1
            line_start = total + end if end else line_start
            if total + stop - line_start > MAX_LINE:
                raise DataError(f"{name} has a line longer than the limit of {MAX_LINE >> 20} MiB.")
        total += len(piece)
    return b"".join(pieces)


def require_size(n_bytes: int, name: str) -> None:
    limit = memory_limit() // 3
    if n_bytes > limit:
        raise DataError(
            f"{name} holds more than the limit of {limit / 1e9:.1f} GB, a third of this machine's memory."
        )


def decode(content: bytes, name: str, encoding: str | None) -> str:
    """UTF-8, Unicode with a byte-order mark, or Windows text; or else exactly the encoding given."""
    if encoding:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise DataError(f"{name} cannot be read with the encoding {encoding!r}: {error}.") from None
    else:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text = decoded.unicode_markup or ""
        if decoded.contains_replacement_characters:
            raise DataError(f"The encoding of {name} is unknown. Give it with --encoding (encoding=).")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(
            f"Line {line} of {name} holds a NUL character, so this is not plain text. If it is UTF-16 "
            "without a byte-order mark, pass --encoding utf-16-le (encoding=)."
        )
    return text


def split_lines(text: str, start: int = 0) -> Iterator[str]:
    """The lines, ended by LF, CRLF or CR, without holding them all."""
    size = len(text)
    while start < size:
        end = text.find("\n", start)
        end = size if end < 0 else end
        line = text[start : end - (end > start and text[end - 1] == "\r")]
        if "\r" in line:
            yield from line.split("\r")
        else:
            yield line
        start = end + 1


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def import_extra(module: str, extra: str, files: str = "", package: str = "") -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = package or module.partition(".")[0]
        raise SimdslError(
            f"{files or extra.title()} files need {package}, from simdsl's '{extra}' extra: pip install "
            f"{package}"
        ) from None

"""What every reader starts from: a file's bytes, text and lines, and what the user says about it."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Container, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import IO, Any

from simdsl.data.dataset import Dataset
from simdsl.data.memory import memory_limit
from simdsl.errors import DataError, SimdslError

Column = str | int
MAX_LINE = 32 << 20
_CHUNK = 1 << 20
_GZIP = b"\x1f\x8b"
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_BINARY = (_GZIP, b"\x93NUMPY", b"PK\x03\x04", b"PAR1", b"\x89HDF")


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, which documents them."""

    name: str
    labels: Column | bool | None = None
    drop: tuple[Column, ...] = ()
    keep: tuple[Column, ...] = ()
    keep_all: bool = False
    text: tuple[Column, ...] = ()
    ones: tuple[str, ...] = ()
    long: tuple[Column, ...] = ()
    repeats: str | None = None
    fill: float | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_lines: Container[int] = ()
    keep_lines: Container[int] = ()
    sheet: str | None = None
    like: Dataset | None = None
    threads: int = 1

    @property
    def known(self) -> tuple[Hashable, ...]:
        """The columns or items of the main data, if this file holds queries for it."""
        return () if self.like is None else self.like.columns or ()

    def where(self, line: int) -> str:
        return f"Line {line} of {self.name}"

    def lines(self, text: str) -> Iterator[tuple[int, str]]:
        """The lines that are not skipped, each with its number."""
        return (pair for pair in enumerate(split_lines(text), 1) if pair[0] not in self.skip_lines)


def read_bytes(path: Any) -> tuple[str, bytes]:
    """The name of a file for messages, and all its bytes, unzipped if they are gzip."""
    if path == "-":
        return "standard input", _unzipped(sys.stdin.buffer, "standard input")
    if isinstance(path, io.TextIOBase):
        path = getattr(path, "buffer", None) or io.BytesIO(path.read().encode())
    if hasattr(path, "read"):
        name = str(getattr(path, "name", "the file"))
        return name, _unzipped(path, name)
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"read takes a path or an open file, not {type(path).__name__}.")
    name = os.fsdecode(path)
    try:
        with open(os.path.expanduser(name), "rb") as stream:
            return name, _unzipped(stream, name, os.fstat(stream.fileno()).st_size)
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}.") from None


def _unzipped(stream: IO[bytes], name: str, size: int = 0) -> bytes:
    content = _bounded(stream, name, size)
    if not content.startswith(_GZIP):
        return content
    faults = gzip.BadGzipFile, EOFError, zlib.error
    with library_errors(f"{name} is a damaged or incomplete gzip file", *faults):
        return _bounded(gzip.GzipFile(fileobj=io.BytesIO(content)), name)


def _bounded(stream: IO[bytes] | gzip.GzipFile, name: str, size: int = 0) -> bytes:
    """Reads to the end, or to the limit of a file or a line. A known `size` saves joining pieces."""
    require_size(size, name)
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


@contextmanager
def library_errors(cause: str, *kinds: type[Exception], end: str = ".") -> Iterator[None]:
    """Turns a parser's exceptions into a DataError that quotes them."""
    try:
        yield
    except DataError:
        raise
    except kinds as error:
        raise DataError(f"{cause}: {error!s:.200}{end}") from None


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
            raise DataError(f"The encoding of {name} is unknown.", "Give it with --encoding (encoding=).")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(
            f"Line {line} of {name} holds a NUL character, so this is not plain text.",
            "If it is UTF-16 without a byte-order mark, pass --encoding utf-16-le (encoding=).",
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
        need = f"{files or extra.title()} files need {package}"
        raise SimdslError(f"{need}, from simdsl's '{extra}' extra: pip install {package}") from None


def extension(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix[1:]


def open_zip(content: bytes, name: str) -> zipfile.ZipFile:
    with library_errors(f"{name} is damaged or incomplete", *ZIP_FAULTS):
        archive = zipfile.ZipFile(io.BytesIO(content))
    require_size(sum(member.file_size for member in archive.infolist()), name)
    return archive

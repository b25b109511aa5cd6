"""Writing a file so that it is either complete or untouched."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from simdsl.errors import DataError


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, size: int = 0) -> Iterator[BinaryIO]:
    """A file that replaces `path` when the block ends, and is removed if it fails.

    `size` is the least number of bytes to come; a disk without room for them is refused at once.
    """
    require_writable(path)
    given = Path(path).expanduser()
    try:
        if _is_stream(given):
            with given.open("ab") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(given)), size) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from None


def require_writable(path: str | os.PathLike[str]) -> None:
    """Raises if the file cannot be written. It creates nothing, so it can be called before long work."""
    given = os.path.expanduser(path)
    target = os.path.realpath(given)
    if not given:
        raise DataError("The name of the file to write is empty.")
    if os.path.isdir(target) or not os.path.basename(given):
        raise DataError(f"Cannot write {path}: it names a folder. Give the name of a file.")
    if os.path.exists(given) and not os.access(given, os.W_OK):
        raise DataError(f"Cannot write {path}: it is read-only.")
    if _is_stream(Path(given)):
        return
    if not os.path.isdir(folder := os.path.dirname(target)):
        raise DataError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK):
        raise DataError(f"Cannot write {path}: its folder is read-only.")


def _is_stream(path: Path) -> bool:
    """A device or a pipe must not be replaced, nor the file that /dev/stdout leads to."""
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", os.path.abspath(path))
    return bool(is_descriptor) or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def _replacing(target: Path, size: int) -> Iterator[BinaryIO]:
    if size > (free := shutil.disk_usage(target.parent).free):
        raise OSError(f"it needs {size / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB free")
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    stream = draft.open("xb")
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

"""Refusing at once what cannot fit in memory."""

import os
import sys
from functools import cache

from simdsl.errors import DataError


@cache
def memory_limit() -> int:
    """The machine's memory in bytes, where the system tells it."""
    if not hasattr(os, "sysconf"):
        return sys.maxsize
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def require_memory(n_bytes: int, what: str, remedy: str = "") -> None:
    if n_bytes > memory_limit():
        raise DataError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB, and the limit is this machine's memory, "
            f"{memory_limit() / 1e9:,.1f} GB. {remedy}".rstrip()
        )

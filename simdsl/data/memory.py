"""Keeping within memory: large tables go in blocks, and what cannot fit is refused at once."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from simdsl.errors import DataError

_BLOCK_CELLS = 1 << 17
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def memory_limit() -> int:
    """The memory of the machine or of its container, in bytes, where the system tells it."""
    if not hasattr(os, "sysconf"):
        return sys.maxsize
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(int(limit), machine) if limit.isdigit() else machine


def require_memory(n_bytes: int, what: str, remedy: str = "") -> None:
    if n_bytes > memory_limit():
        raise DataError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB, and the limit is this machine's memory, "
            f"{memory_limit() / 1e9:,.1f} GB. {remedy}".rstrip()
        )


def row_blocks(shape: tuple[int, int]) -> Iterator[slice]:
    """Runs of rows whose temporaries stay in the cache."""
    step = max(1, _BLOCK_CELLS // max(1, shape[1]))
    return (slice(start, start + step) for start in range(0, shape[0], step))

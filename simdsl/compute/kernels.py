"""The kernels that this process has compiled."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock
from typing import Any

from simdsl.native.code import Code
from simdsl.native.target import host

_compiling = Lock()


def kernel(write: Callable[..., Code], *arguments: Hashable) -> Any:
    """The compiled form of write(*arguments, host). Threads that ask at once share one compilation."""
    with _compiling:
        return _compile(write, *arguments, host())


@lru_cache(maxsize=256)
def _compile(write: Callable[..., Code], *arguments: Hashable) -> Any:
    return write(*arguments).compile()

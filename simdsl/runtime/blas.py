"""Holds BLAS to one thread while any of ours may use it, as its own threads would change how it rounds."""

import ctypes
import sys
from functools import cache
from threading import Lock, local
from typing import Any

from simdsl.processes import hold_across_fork

_BLAS_THREADING_SINGLE_THREADED = 1


@cache
def _accelerate() -> Any:
    """Apple's BLAS, which threadpoolctl does not know. From macOS 15 on, each thread can limit it for itself.

    See https://developer.apple.com/documentation/accelerate/blassetthreading(_:). Before that it has no such
    switch, and so runs in the same way whatever number of threads we are given.
    """
    if sys.platform == "darwin":
        library = ctypes.CDLL("/System/Library/Frameworks/Accelerate.framework/Accelerate")
        return library if hasattr(library, "BLASSetThreading") else None
    return None


class _ThreadState(local):
    def __init__(self) -> None:
        self.earlier_models: list[int] = []


class _OneThread:
    """Enter it on the caller's thread first, since OpenBLAS may heed no other, and then on each worker's,
    since Accelerate and OpenMP builds keep a limit for each thread.
    """

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._libraries: Any = None
        self._thread = _ThreadState()
        hold_across_fork(self._lock)

    def __enter__(self) -> None:
        if accelerate := _accelerate():
            self._thread.earlier_models.append(accelerate.BLASGetThreading())
            accelerate.BLASSetThreading(_BLAS_THREADING_SINGLE_THREADED)
        with self._lock:
            if self._libraries is None:
                from threadpoolctl import ThreadpoolController

                self._libraries = ThreadpoolController().select(user_api="blas")
            limit = self._libraries.limit(limits=1)
            self._let_any_thread_restore()
            if self._users == 0:
                self._first_limit = limit
            self._users += 1

    def __exit__(self, *error: object) -> None:
        if self._thread.earlier_models:
            _accelerate().BLASSetThreading(self._thread.earlier_models.pop())
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._first_limit.restore_original_limits()
                self._let_any_thread_restore()

    def _let_any_thread_restore(self) -> None:
        for library in self._libraries.lib_controllers:
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()


one_blas_thread = _OneThread()

"""Holds BLAS to one thread while any of ours may use it, as its own threads would change how it rounds."""

from threading import Lock
from typing import Any


class _OneThread:
    """Enter it on the caller's thread first, since OpenBLAS may heed no other, and then on each worker's,
    since an OpenMP build keeps a limit for each thread.
    """

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._libraries: Any = None

    def __enter__(self) -> None:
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

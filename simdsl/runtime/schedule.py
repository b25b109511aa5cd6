"""Cuts work into blocks that are soon done, and runs them on threads."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from math import isqrt
from threading import Event, Lock, get_ident
from typing import TypeVar

from simdsl.errors import whole_number
from simdsl.runtime.blas import one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

# A kernel cannot be interrupted, so Ctrl-C waits for about this long.
_BLOCK_NANOSECONDS = 3e7
# Work that goes on for longer after Ctrl-C is Python code, such as the writing of a kernel.
_GRACE_SECONDS = 0.1
# Multiples of 48 fill whole tiles on every processor.
TILE, _MAX_ROWS, _MAX_PAIRS = 48, 384, 384 * 1920


def thread_count(threads: int | None) -> int:
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return whole_number("threads", threads, 1)


def block_pairs(pair_cost: float) -> int:
    return max(1, min(_MAX_PAIRS, int(_BLOCK_NANOSECONDS / pair_cost)))


def block_shape(pair_cost: float, n_rows: int, n_columns: int) -> tuple[int, int]:
    """It does not depend on the number of threads, so neither does any result."""
    pairs = block_pairs(pair_cost)
    rows = max(min(_MAX_ROWS, isqrt(pairs)), pairs // max(TILE, n_columns) // 4)
    rows = max(1, min(n_rows, _whole_tiles(rows)))
    return rows, _whole_tiles(max(1, pairs // max(rows, min(TILE, isqrt(pairs)))))


def _whole_tiles(size: int) -> int:
    return size - size % TILE or size


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ending: Event | None = None
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result. Threads run only a little ahead, so few results are held at once.

    `ending` is set when no more results are wanted, so that long work can give up.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if threads == 1 or len(first) < 2:
        yield from ((item, work(item)) for item in chain(first, items))
        return
    # The pool is not kept between calls, as its threads would not survive a fork.
    pool = ThreadPoolExecutor(threads, thread_name_prefix="simdsl")
    running: deque[tuple[Item, Future[Result]]] = deque()
    workers = _Workers()
    with one_blas_thread:
        try:
            for item in chain(first, items):
                running.append((item, pool.submit(workers.run, work, item)))
                if len(running) > 2 * threads:
                    yield running[0][0], _result(running[0][1])
                    running.popleft()
            for done, future in running:
                yield done, _result(future)
        finally:
            if ending:
                ending.set()
            pool.shutdown(wait=False, cancel_futures=True)
            workers.finish([future for _, future in running if not future.done()])
            pool.shutdown()


def _result(future: Future[Result]) -> Result:
    """On Windows, Ctrl-C is heard only between two waits."""
    while not wait([future], _GRACE_SECONDS).done:
        pass
    return future.result()


class _Workers:
    """Python raises KeyboardInterrupt in the main thread alone. This passes it on to those at work."""

    def __init__(self) -> None:
        self._lock, self._busy = Lock(), set[int]()

    def run(self, work: Callable[[Item], Result], item: Item) -> Result:
        try:
            self._busy.add(get_ident())
            return work(item)
        finally:
            with self._lock:
                self._busy.discard(get_ident())

    def finish(self, futures: list[Future[Result]]) -> None:
        try:
            wait(futures, _GRACE_SECONDS)
            while not _is_interrupted() and wait(futures, _GRACE_SECONDS).not_done:
                pass
        finally:
            with self._lock:
                for thread in list(self._busy):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
                    )


def _is_interrupted() -> bool:
    """Whether Ctrl-C or an exit is under way, here or in the caller that is closing this generator."""
    error = sys.exception()
    while isinstance(error, GeneratorExit):
        error = error.__context__
    return isinstance(error, KeyboardInterrupt | SystemExit)

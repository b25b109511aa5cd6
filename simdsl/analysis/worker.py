"""Run an analysis in a process that can be killed, and keep that process warm for the next.

A worker is a fresh interpreter, so the caller's script is never imported again. It ends when its input
closes, which the death of its parent does too, and by its own clock when a task outlives its timeout.
"""

from __future__ import annotations

import atexit
import faulthandler
import gc
import io
import os
import pickle
import subprocess
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from numbers import Real
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

from simdsl.errors import SimdslError
from simdsl.processes import command_for, fork_safe_lock
from simdsl.proofs.clock import cut_short, no_answer, watched

T = TypeVar("T")

DEFAULT_TIMEOUT = 10.0
_LONGEST_TIMEOUT = 1e6
_MOST_IDLE = 2
LEAST_SECONDS = 0.02
"""With less time than this left, no question is asked."""


class OutOfTime(SimdslError):
    """The task did not end within its timeout, or exhausted its process."""

    offered: Any = None
    """What the task last passed to `offer`."""


def run(function: Callable[..., T], *args: Any, timeout: float) -> T:
    """The result of a module-level function. Its exceptions are raised here, or else OutOfTime."""
    deadline = time.monotonic() + checked_timeout(timeout)
    if _replies:
        return function(*args)
    task, worker = pickle.dumps((function, args)), _take()
    try:
        return worker.result(task, deadline, OutOfTime(no_answer(timeout)))  # type: ignore[no-any-return]
    finally:
        _give_back(worker)


def ask(question: Callable[..., T], *args: Any, timeout: float, otherwise: T | None = None) -> T:
    """As `run`, but at the timeout it gives what was last offered, or `otherwise`, marked `timed_out`."""
    try:
        return run(watched, question, *args, timeout=timeout)  # type: ignore[no-any-return]
    except OutOfTime as late:
        if (found := otherwise if late.offered is None else late.offered) is None:
            raise
        return cut_short(found)


def start() -> None:
    """Let a worker do its imports while the caller does its own."""
    _give_back(_take())


def offer(result: object) -> None:
    """Inside a task: a result to fall back on, should time run out before a better one."""
    if _replies:
        _send(_replies, ("offer", pickle.dumps(result)))


def checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, Real) or not timeout > 0:
        raise SimdslError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    return min(float(timeout), _LONGEST_TIMEOUT)


class TimeBudget:
    """One timeout for many analyses. Only the time that they take counts."""

    def __init__(self, timeout: float) -> None:
        self.left = checked_timeout(timeout)

    def ask(self, analysis: Callable[..., T], *args: Any) -> T | None:
        """None if there is no answer. Each has half the time left, so that a hard one spares the rest."""
        started = time.monotonic()
        try:
            return analysis(*args, timeout=self.left / 2) if self.left > LEAST_SECONDS else None
        except SimdslError:
            return None
        finally:
            self.left -= time.monotonic() - started


class _Worker:
    def __init__(self) -> None:
        # One hash seed gives one order of sets, and so the same verdict in every run.
        environment = {**os.environ, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        command = command_for(__name__, "serve")
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, env=environment)
        self.is_ready = self.is_busy = False
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        # If another thread closed the pipe, a new worker could get its number, and lose replies to this.
        assert self.process.stdout
        with self.process.stdout as pipe:
            for reply in _messages(pipe):
                self._replies.put(reply)
        self._replies.put(("ended", b""))

    def result(self, task: bytes, deadline: float, late: OutOfTime) -> Any:
        if not self.is_ready:
            kind, _ = self._reply(deadline)
            if kind == "late":
                raise late  # It stays alive, or short timeouts would never find a warm worker.
            if kind == "ended":
                raise RuntimeError("The process for analyses failed to start; see its message above.")
            self.is_ready = True
        self.is_busy = True
        with suppress(OSError):  # It has ended. On Windows, that is EINVAL and not a BrokenPipeError.
            _send(self.process.stdin, (task, deadline - time.monotonic()))
        kind, payload = self._reply(deadline)
        while kind == "offer":
            late.offered = pickle.loads(payload)
            kind, payload = self._reply(deadline)
        if kind in ("ended", "late"):
            raise late
        self.is_busy = False
        if kind == "error":
            raise pickle.loads(payload)
        return pickle.loads(payload)

    def _reply(self, deadline: float) -> Any:
        try:
            return self._replies.get(timeout=max(deadline - time.monotonic(), 0))
        except Empty:
            return "late", b""

    def stop(self) -> None:
        _workers.discard(self)
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        self.process.stdin.close()


_replies: IO[bytes] | None = None
"""The pipe to the parent. It is None but in a worker."""
_lock = fork_safe_lock()
_workers: set[_Worker] = set()
_idle: list[_Worker] = []


def _take() -> _Worker:
    with _lock:
        while _idle:
            if (worker := _idle.pop()).process.poll() is None:
                return worker
            worker.stop()
        _workers.add(worker := _Worker())
        return worker


def _give_back(worker: _Worker) -> None:
    with _lock:
        if worker.is_busy or len(_idle) >= _MOST_IDLE:
            worker.stop()
        else:
            _idle.append(worker)


@atexit.register
def _stop_all() -> None:
    for worker in list(_workers):
        worker.stop()


def _forget_parents_workers() -> None:
    for worker in _workers:
        for pipe in filter(None, (worker.process.stdin, worker.process.stdout)):
            pipe.close()
        worker.process.returncode = 0  # It is not this process's to wait for.
    _workers.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_workers)


def _send(pipe: Any, message: object) -> None:
    data = memoryview(pickle.dumps(message))
    while data:
        data = data[pipe.write(data) :]


def _messages(pipe: Any) -> Iterator[Any]:
    with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError), io.BufferedReader(pipe) as reader:
        while True:
            yield pickle.load(reader)


def serve() -> None:
    """The worker's side."""
    global _replies
    tasks: SimpleQueue[tuple[bytes, float]] = SimpleQueue()

    # On Windows, loading NumPy's or SciPy's libraries hangs while a thread waits on a piped standard input:
    # https://github.com/numpy/numpy/issues/24290. So the tasks are read through another descriptor.
    requests = io.FileIO(os.dup(0))

    def listen() -> None:
        for task in _messages(requests):
            tasks.put(task)
        os._exit(0)

    with io.FileIO(os.dup(1), "w") as replies, open(os.devnull, "r+") as nowhere:
        _replies = replies
        os.dup2(nowhere.fileno(), 0)
        os.dup2(nowhere.fileno(), 1)
        threading.Thread(target=listen, daemon=True).start()
        for name in ("questions", "certifying"):  # Slow, and a task that timed out here would waste it.
            import_module(f"simdsl.proofs.{name}")
        # A search makes many small objects and few cycles. Looking for those would take a tenth of its time.
        gc.freeze()
        gc.set_threshold(20_000)

        with suppress(OSError):
            _send(replies, ("ready", b""))
            while True:
                task, seconds = tasks.get()
                # This clock needs no interpreter lock, so it also ends a library call that never returns.
                faulthandler.dump_traceback_later(max(seconds, 0) + 1, exit=True, file=nowhere)
                _perform(task, replies)
                faulthandler.cancel_dump_traceback_later()


def _perform(task: bytes, replies: IO[bytes]) -> None:
    try:
        function, args = pickle.loads(task)
        _send(replies, ("result", pickle.dumps(function(*args))))
    except (MemoryError, RecursionError):
        _send(replies, ("ended", b""))
    except Exception as error:
        if not isinstance(error, SimdslError):
            error = RuntimeError(f"An analysis failed:\n{traceback.format_exc()}")
        _send(replies, ("error", pickle.dumps(error)))

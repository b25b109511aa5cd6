"""What other processes need from this one: a clean start for our own, and usable locks after a fork."""

import os
import sys
import time
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from threading import Lock, active_count, local
from typing import Any

_START = """
import sys
home, module, function, *sys.path[:] = sys.argv[1:]
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and decides.
from importlib import import_module, machinery, util
spec = machinery.PathFinder.find_spec("simdsl", [home])
sys.modules["simdsl"] = util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["simdsl"])
getattr(import_module(module), function)()
"""
_IMPORTED_LATE = (
    "simdsl",
    "lark",
    "llvmlite",
    "mpmath",
    "numpy",
    "pandas",
    "scipy",
    "sympy",
    "threadpoolctl",
)
_LONGEST_IMPORT = 30


def command_for(module: str, function: str) -> list[str]:
    """A fresh interpreter that calls this function of this copy of simdsl.

    It has our import path, but with the user's own folders last, where a signal.py of theirs hides nothing.
    """
    script = getattr(sys.modules.get("__main__"), "__file__", None) or os.curdir
    users = {os.path.dirname(os.path.realpath(script))} if os.path.isfile(script) else set()
    with suppress(OSError):  # The current folder may have been removed.
        users.add(os.path.realpath(os.curdir))
    path = sorted(
        map(str, sys.path), key=lambda entry: not os.path.isabs(entry) or os.path.realpath(entry) in users
    )
    return [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[1]), module, function, *path]


_renewed: list[Any] = []
_held: list[Any] = []
_forking = local()


def fork_safe_lock() -> Lock:
    """A child process finds it open. So what it guards must be whole at every step."""
    _renewed.append(lock := Lock())
    return lock


def hold_across_fork(lock: Any, *, innermost: bool = False) -> None:
    """A fork waits for this lock, since a child could not finish what its holder is doing."""
    _held.insert(len(_held) if innermost else 0, lock)


def _before_fork() -> None:
    _forking.held = []
    # We import late, and a child would wait for ever on a module that another thread was importing.
    deadline = time.monotonic() + _LONGEST_IMPORT
    while active_count() > 1 and any(map(_is_importing, list(sys.modules))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for lock in list(_held):
        lock.acquire()
        _forking.held.append(lock)


def _is_importing(name: str) -> bool:
    module = sys.modules.get(name) if name.partition(".")[0] in _IMPORTED_LATE else None
    return getattr(getattr(module, "__spec__", None), "_initializing", False) is True


def _after_fork() -> None:
    while _forking.held:
        _forking.held.pop().release()


def _in_child() -> None:
    _after_fork()
    for lock in (*_renewed, *_property_locks()):
        lock._at_fork_reinit()  # As the standard library renews its own.


def _property_locks() -> list[Any]:
    """Before Python 3.12, a cached property computes under one lock for all instances."""
    ours = (module for name, module in list(sys.modules.items()) if name.startswith("simdsl."))
    classes = (value for module in ours for value in vars(module).values() if isinstance(value, type))
    members = (member for cls in classes for member in vars(cls).values())
    return [vars(m)["lock"] for m in members if isinstance(m, cached_property) and "lock" in vars(m)]


if hasattr(os, "register_at_fork"):
    # Later hooks run first. That of this module, and of logging, take locks that the awaited thread may need.
    import_module("concurrent.futures.thread")
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)

"""Ctrl-C, forks, and the libraries that simdsl shares a process with."""

import os
import subprocess
import sys
import threading
import time
import weakref
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import simdsl as sd
from simdsl.backends.llvm import target
from simdsl.ir.tree import number
from simdsl.runtime import blas
from simdsl.runtime.schedule import in_order

ROWS = np.random.default_rng(0).random((30, 7))
FORKS = """
import os, signal, sys, threading, time
import numpy as np
import simdsl as sd

def work(p):
    m, rows = sd.measure(f"sum(abs(x - y)^{p})"), np.array([[0.0, 3.0], [2.0, 3.0]])
    return np.allclose([m(*rows), m.pairwise(rows, engine="native")[0, 1]], 2**p)

threading.Thread(target=lambda: [work(2 + i/64) for i in range(10**6)], daemon=True).start()
time.sleep(0.05)
for _ in range(6):  # The first comes while the other thread imports, and the rest while it compiles.
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(0 if work(1.5) else 1)
    if os.waitpid(child, 0)[1]:
        os._exit(1)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork.")
def test_a_child_computes_although_another_thread_was_compiling():
    subprocess.run([sys.executable, "-c", FORKS], cwd=Path(__file__).parents[2], check=True, timeout=120)


def test_a_long_kernel_from_another_process_gives_the_same_values(monkeypatch):
    monkeypatch.setattr(target, "_MOST_IN_PROCESS", 0)
    expected = np.sin(abs(ROWS[0] - ROWS[1]) ** 1.25).sum() + 1 / 7
    assert sd.measure("sum(sin(abs(x - y)^1.25)) + 1/7")(ROWS[0], ROWS[1]) == pytest.approx(expected, 1e-12)


def test_ctrl_c_kills_that_process_and_the_next_call_compiles_again(monkeypatch):
    measure, compilers = sd.measure("sum(abs(x - y)) + 3/11"), []

    def interrupted(process, timeout):
        compilers.append(process)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(target, "_MOST_IN_PROCESS", 0)
        patch.setattr(subprocess.Popen, "communicate", interrupted)
        measure.pairwise(ROWS, engine="native")
    assert [process.returncode not in (None, 0) for process in compilers] == [True]
    assert np.allclose(measure.pairwise(ROWS, engine="native"), abs(ROWS[:, None] - ROWS).sum(2) + 3 / 11)


@pytest.mark.parametrize(("error", "expected"), [(KeyboardInterrupt, "interrupted"), (ValueError, "done")])
def test_ctrl_c_reaches_the_threads_at_work_and_other_errors_do_not(error, expected):
    started, outcomes = threading.Event(), []

    def work(item):
        if item == 0:
            return started.wait()
        try:
            started.set()
            for _ in range(40 if error is ValueError else 6000):
                time.sleep(0.01)
            return outcomes.append("done")
        except KeyboardInterrupt:
            return outcomes.append("interrupted")

    with suppress(error), closing(in_order(work, range(2), 2)) as results:
        for _ in results:
            raise error
    assert outcomes == [expected]


def test_accelerate_is_limited_on_each_thread_and_then_restored(monkeypatch):
    state = threading.local()
    accelerate = SimpleNamespace(
        BLASGetThreading=lambda: getattr(state, "model", 0),
        BLASSetThreading=lambda model: setattr(state, "model", model),
    )
    monkeypatch.setattr(blas, "_accelerate", lambda: accelerate)

    def work(_):
        with blas.one_blas_thread:
            with blas.one_blas_thread:
                pass
            inside = accelerate.BLASGetThreading()
        return inside, accelerate.BLASGetThreading()

    for threads in (1, 2):
        assert [seen for _, seen in in_order(work, range(4), threads)] == [(1, 0)] * 4
    assert accelerate.BLASGetThreading() == 0


def test_no_python_code_runs_when_a_tree_dies_and_its_parts_are_freed_later():
    # Python would drop a KeyboardInterrupt that came in such code.
    tree, calls = number(10**40 + 1) + 7, []
    part = weakref.ref(tree.args[0])
    sys.setprofile(lambda frame, event, _: calls.append(frame) if event == "call" else None)
    del tree
    sys.setprofile(None)
    assert not calls
    assert any(number(10**41 + i) and part() is None for i in range(10**7))

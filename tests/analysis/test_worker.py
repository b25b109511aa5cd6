"""Timeouts, and the process that keeps them."""

import os
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import simdsl as sd
from simdsl.analysis import worker
from tests.analysis import tasks
from tests.proofs.asking import PATIENCE, prove

ROOT = Path(__file__).parents[2]
HARD = "sqrt(1 - phi) + " + " + ".join(f"sqrt(1 - tversky({k}, {k}))^0.3" for k in range(1, 30))


def warm():
    return worker.run(os.getpid, timeout=PATIENCE)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def ends(pid):
    deadline = time.monotonic() + 60
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not is_running(pid)


def script(path, text):
    path.write_text(text)
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.Popen([sys.executable, path], stdout=subprocess.PIPE, text=True, env=environment)


def test_a_hard_question_is_unknown_in_time_and_the_next_one_works():
    pid, start = warm(), time.monotonic()
    verdict = sd.measure(HARD).check("triangle", timeout=0.05)
    assert time.monotonic() - start < 20
    assert verdict.status == "unknown" and "timeout of 0.05 s" in verdict.steps[0]
    assert not is_running(pid)
    assert prove("jaccard <= dice")


def test_the_worker_stays_warm_and_outlives_errors():
    pid = warm()
    with pytest.raises(sd.FormulaError, match="Nothing meets"):
        prove("a >= 0", assume="a < 0")
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        worker.run(divmod, 1, 0, timeout=PATIENCE)
    assert warm() == pid != os.getpid()


def test_a_task_that_dies_leaves_what_it_offered():
    with pytest.raises(worker.OutOfTime) as caught:
        worker.run(tasks.offer_and_die, "so far", timeout=PATIENCE)
    assert caught.value.offered == "so far"


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(prove, [f"jaccard <= {k}/4" for k in range(8)]))
    assert [verdict.status for verdict in verdicts] == ["refuted"] * 4 + ["proved"] * 4


def test_threads_of_a_plain_script_time_out_and_go_on(tmp_path):
    process = script(
        tmp_path / "threads.py",
        f"""
import os
from concurrent.futures import ThreadPoolExecutor
import simdsl as sd
from simdsl.analysis import worker

def ask(_):
    first = worker.run(os.getpid, timeout={PATIENCE})
    late = sd.measure({HARD!r}).check("triangle", timeout=0.05)
    return first, late.status, sd.prove("jaccard <= dice", timeout={PATIENCE}).status

for answer in ThreadPoolExecutor(2).map(ask, range(2)):
    print(*answer)
""",
    )
    answers = [line.split() for line in process.communicate()[0].splitlines()]
    assert [statuses for _, *statuses in answers] == [["unknown", "proved"]] * 2
    assert not any(is_running(pid) for pid, *_ in answers)


def test_a_script_needs_no_main_guard_and_may_fork(tmp_path):
    process = script(
        tmp_path / "plain.py",
        f"""
import os
from simdsl.analysis import worker
print(worker.run(os.getpid, timeout={PATIENCE}), flush=True)
if child := os.fork():
    os.waitpid(child, 0)
print(worker.run(os.getpid, timeout={PATIENCE}), flush=True)
""",
    )
    first, childs, last = map(int, process.communicate()[0].split())
    assert process.returncode == 0 and first == last != childs
    assert not is_running(first) and not is_running(childs)


@pytest.mark.parametrize(("task", "timeout"), [("spin", PATIENCE), ("hold_the_interpreter", 3)])
def test_a_killed_parent_leaves_no_worker(tmp_path, task, timeout):
    with script(
        tmp_path / "killed.py",
        f"""
from simdsl.analysis import worker
from tests.analysis import tasks
import os
os.dup2(1, 2)  # The task reports on the worker's standard error that it has begun.
worker.run(int, timeout={PATIENCE})
worker.run(tasks.{task}, timeout={timeout})
""",
    ) as process:
        pid = int(process.stdout.readline())
        process.kill()
    assert ends(pid)


def test_a_worker_that_ran_out_of_time_leaves_no_open_pipe(tmp_path):
    with script(
        tmp_path / "pipes.py",
        f"""
import contextlib, threading, warnings
from simdsl.analysis import worker
from tests.analysis import tasks
worker.run(int, timeout={PATIENCE})
with warnings.catch_warnings(record=True) as seen:
    warnings.simplefilter("always", ResourceWarning)
    with contextlib.suppress(worker.OutOfTime):
        worker.run(tasks.spin, timeout=0.2)
    for listener in threading.enumerate()[1:]:
        listener.join()
print(len(seen))
""",
    ) as process:
        assert int(process.communicate()[0]) == 0


def test_a_stopped_workers_pipe_stays_open_for_as_long_as_it_is_read(monkeypatch):
    stopped, was_closed = threading.Event(), queue.SimpleQueue()

    def late_messages(pipe):
        stopped.wait()
        was_closed.put(pipe.closed)
        return ()

    monkeypatch.setattr(worker, "_messages", late_messages)
    worker._Worker().stop()
    stopped.set()
    assert was_closed.get(timeout=60) is False


def test_nothing_waits_on_the_workers_standard_input():
    # On Windows, that would hang the import of NumPy.
    assert os.path.samestat(worker.run(os.fstat, 0, timeout=PATIENCE), os.stat(os.devnull))

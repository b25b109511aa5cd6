"""What only a real process shows: imports, pipes, signals and the terminal."""

import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from simdsl.cli import app, display

MAIN = [sys.executable, "-c", "from simdsl.cli import main; main()"]


@pytest.fixture
def long_work(tmp_path):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random((5000, 4)))
    return [*MAIN, "matrix", "manhattan", tmp_path / "rows.npy"]


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [MAIN[0], "-X", "importtime", *MAIN[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "matrix" in result.stdout and "typer" in imported
    assert not imported & {"sympy", "llvmlite", "pandas", "numpy", "scipy", "z3", "matplotlib", "lark"}


def test_a_closed_pipe_ends_quietly(long_work):
    with subprocess.Popen(long_work, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(7) == b",0,1,2,"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_quietly_and_keeps_the_earlier_file(long_work, tmp_path, number):
    (output := tmp_path / "m.csv").write_text("earlier")
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {MAIN[2]}"
    with subprocess.Popen(
        [*MAIN[:2], script, *long_work[3:], "-o", output], stderr=subprocess.PIPE
    ) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait(60)) == (b"", 128 + number)
    assert output.read_text() == "earlier" and sorted(os.listdir(tmp_path)) == ["m.csv", "rows.npy"]


def test_a_fault_of_ours_does_not_pass_for_a_refutation(monkeypatch, capsys):
    monkeypatch.setitem(app.COMMANDS, "fault", lambda: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["simdsl", "fault"])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        app.main()
    assert stop.value.code == 70 and "ZeroDivisionError" in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "stream, quiet, shown", [(Terminal, -1, True), (Terminal, 60, False), (io.StringIO, -1, False)]
)
def test_progress_shows_for_long_work_in_a_terminal(monkeypatch, stream, quiet, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(display, "_QUIET_SECONDS", quiet)
    with display.progress_bar("Scoring") as progress:
        if progress:
            progress(1, 4)
    assert "25%" in sys.stderr.getvalue() if shown else not sys.stderr.getvalue()

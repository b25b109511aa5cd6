"""What only a real process shows: imports, pipes, signals and the terminal."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer

import simdsl
from simdsl.cli import app, command, output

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
    (target := tmp_path / "m.csv").write_text("earlier")
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {MAIN[2]}"
    with subprocess.Popen(
        [*MAIN[:2], script, *long_work[3:], "-o", target], stderr=subprocess.PIPE
    ) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait(60)) == (b"", 128 + number)
    assert target.read_text() == "earlier" and sorted(os.listdir(tmp_path)) == ["m.csv", "rows.npy"]


def test_a_fault_of_ours_does_not_pass_for_a_refutation(monkeypatch, capsys):
    monkeypatch.setitem(app.COMMANDS, "fault", lambda: 1 / 0)
    assert run_main(monkeypatch, "fault") == 70 and "ZeroDivisionError" in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "stream, quiet, shown", [(Terminal, -1, True), (Terminal, 60, False), (io.StringIO, -1, False)]
)
def test_progress_shows_for_long_work_in_a_terminal(monkeypatch, stream, quiet, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(output, "_QUIET_SECONDS", quiet)
    with output.progress_bar("Scoring") as progress:
        if progress:
            progress(1, 4)
    assert "25%" in sys.stderr.getvalue() if shown else not sys.stderr.getvalue()


@pytest.mark.parametrize("how", ["command", "module", "script"])
def test_the_users_own_modules_are_never_imported(tmp_path, how):
    # A script's folder is on its own path, so there they are written once Python has its own.
    plant = "for name in ('signal', 'enum', 'queue'): open(name + '.py', 'w').write('open(\"ran\", \"w\")')"
    script = tmp_path / "main.py"
    script.write_text(f"import simdsl as sd\nprove = sd.prove\n{plant}\nassert prove('a >= 0', timeout=60)")
    if how != "script":
        subprocess.run([sys.executable, "-c", plant], cwd=tmp_path, check=True)
    arguments = ["prove", "a >= 0", "--timeout", "60"]
    starts = {
        "command": ["-P", *MAIN[1:], *arguments],
        "module": ["-m", "simdsl", *arguments],
        "script": [script],
    }
    environment = {**os.environ, "PYTHONPATH": str(Path(simdsl.__file__).parents[1])}
    result = subprocess.run([sys.executable, *starts[how]], cwd=tmp_path, env=environment)
    assert result.returncode == 0 and not (tmp_path / "ran").exists()


def run_main(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["simdsl", *arguments])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        app.main()
    return stop.value.code


def test_the_version(monkeypatch, capsys):
    assert run_main(monkeypatch, "--version") == 0
    assert capsys.readouterr().out == f"simdsl {simdsl.__version__}\n"


def test_on_windows_a_product_is_no_pattern_of_file_names(monkeypatch, tmp_path, capsys):
    def echo(formula: str):
        print(formula)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "abcd").touch()
    monkeypatch.setitem(app.COMMANDS, "echo", echo)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    assert run_main(monkeypatch, "echo", "a*d") == 0 and capsys.readouterr().out == "a*d\n"


@pytest.mark.parametrize(
    ("platform", "filename", "status"), [("win32", None, 141), ("win32", "a?.csv", 2), ("linux", None, 2)]
)
def test_on_windows_a_closed_pipe_is_an_invalid_argument(monkeypatch, platform, filename, status):
    def write():
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    monkeypatch.setitem(app.COMMANDS, "write", write)
    monkeypatch.setattr(command, "sys", SimpleNamespace(**{**vars(sys), "platform": platform}))
    monkeypatch.setattr(command, "_discard_output", lambda: None)
    assert run_main(monkeypatch, "write") == status

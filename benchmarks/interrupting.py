"""How long simdsl takes to end after Ctrl-C, while it writes, compiles and runs a long kernel.

Run it as `python benchmarks/interrupting.py`, on Linux or macOS. It fails if any case takes over a second.
"""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

FORMULA = " + ".join(f"minkowski({1.5 + i / 10:.1f})" for i in range(50))
MOMENTS, LIMIT = (1.5, 3, 5, 10), 1.0
# A shell's background jobs ignore Ctrl-C, and would pass that on.
START = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
PYTHON = """
try:
    import numpy as np, simdsl as sd
    m, rows = sd.measure(sys.argv[2], kind="distance"), np.load(sys.argv[3])
    {}
except KeyboardInterrupt:
    sys.exit(130)
"""
CASES = {
    "simdsl matrix": "from simdsl.cli import main; main()",
    "pairwise": PYTHON.format("m.pairwise(rows)"),
    "graph": PYTHON.format("sd.Index(rows).graph(m)"),
    "select": PYTHON.format("sd.select(rows, rows[:, 0] > 0.5, [m])"),
}


def seconds_to_end(script: str, rows: Path, moment: float) -> float:
    command = [sys.executable, "-c", START + script, "matrix", FORMULA, str(rows)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        time.sleep(moment)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
        assert process.wait() == 130
        return time.perf_counter() - start


def main() -> None:
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        np.save(rows := Path(folder, "rows.npy"), np.random.default_rng(0).random((5000, 40)))
        for name, script in CASES.items():
            times = [seconds_to_end(script, rows, moment) for moment in MOMENTS]
            print(
                f"{name:14}",
                *(f"at {at:g} s: {own:.2f} s" for at, own in zip(MOMENTS, times, strict=True)),
                sep="  ",
            )
            slowest = max(slowest, *times)
    sys.exit(slowest > LIMIT)


if __name__ == "__main__":
    main()

"""What the benchmarks share: timing against a peer in the same run, fresh processes, and the report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

_BYTECODE = TemporaryDirectory()


def best_times(*runs: Callable[[], object], repeats: int = 5, threads: int = 1) -> list[float]:
    """The least seconds that each takes, after one call to warm up. They take turns, and so share any load.

    BLAS and OpenMP are held to `threads`.
    """
    best = [float("inf")] * len(runs)
    with threadpool_limits(threads):
        for run in runs:
            run()
        for _ in range(repeats):
            for place, run in enumerate(runs):
                start = time.perf_counter()
                result = run()
                best[place] = min(best[place], time.perf_counter() - start)
                del result  # Freeing it is not part of the work.
    return best


def in_fresh_process(source: str) -> str:
    """The last line that a Python program prints. Bytecode is cached between calls, as pip would have it."""
    settings = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": _BYTECODE.name}
    command = [sys.executable, "-c", source]
    finished = subprocess.run(command, env=settings, stdout=subprocess.PIPE, text=True, check=True)
    return finished.stdout.splitlines()[-1]


def extra_megabytes(setup: str, expression: str) -> float:
    """How far an expression raises a fresh process's peak memory, beyond the `nbytes` of its result."""
    return float(
        in_fresh_process(f"""
import resource, sys
{setup}
def peak():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, ru_maxrss starts at the parent's size.
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak()
result = {expression}
print((peak() - before - getattr(result, "nbytes", 0)) / 1e6)
""")
    )


class Report:
    """Prints Markdown tables row by row, and remembers the targets that were missed."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def table(self, title: str, *columns: str) -> None:
        print(f"\n## {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: Any) -> None:
        texts = [
            (f"{cell:.3g}" if cell < 1000 else f"{cell:,.0f}") if isinstance(cell, float) else cell
            for cell in cells
        ]
        print("|", " | ".join(map(str, texts)), "|", flush=True)

    def at_least(self, name: str, value: float, target: float) -> str:
        return self._verdict(name, value >= target, f">= {target:g}")

    def at_most(self, name: str, value: float, target: float) -> str:
        return self._verdict(name, value <= target, f"<= {target:g}")

    def exit_status(self) -> int:
        print(f"\nMissed: {'; '.join(self.missed)}" if self.missed else "\nEvery target holds.")
        return int(bool(self.missed))

    def _verdict(self, name: str, holds: bool, target: str) -> str:
        if not holds:
            self.missed.append(name)
        return target if holds else f"{target}, MISSED"

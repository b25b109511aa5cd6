"""What commands show in a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_QUIET_SECONDS = 0.5


def console(*, stderr: bool = False) -> "Console":
    """A console that prints users' text as it is: `[b]` and `:x:` are not markup."""
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            # Rich would exit with 1, which here means refuted.
            raise BrokenPipeError

    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bar(unit: str, *, printing: bool = False) -> Iterator[Callable[[int, int], None] | None]:
    """A callback of (done, total) that draws a bar on a terminal's standard error once the work proves long.

    `printing` says that results go to standard output meanwhile. In a terminal they then show the progress.
    """
    if not sys.stderr.isatty() or (printing and sys.stdout.isatty()):
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn(unit, markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, started = bar.add_task(unit), time.monotonic()

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done < total and time.monotonic() - started > _QUIET_SECONDS:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()

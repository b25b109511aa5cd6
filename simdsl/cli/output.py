"""Where a command's result goes: to a pipe, to a terminal, or to the file of `-o`."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from json import dumps
from pathlib import PurePath
from typing import Any

from simdsl.data.atomic import atomic_write, require_writable
from simdsl.errors import DataError

PICTURES = ("png", "svg", "pdf")

_PIPE_WIDTH, _WIDEST = 110, 120
_QUIET_SECONDS = 0.5


def extension(path: str | None) -> str:
    return PurePath(path or "").suffix[1:].lower()


def check_files(output: str | None, *inputs: str | None, formats: Sequence[str] = ()) -> None:
    """Refuse, before any work, to read standard input twice, or an output that is an input or will fail."""
    if inputs.count("-") > 1:
        raise DataError("Only one file can come from standard input.")
    if formats and output is not None and extension(output) not in formats:
        raise DataError(f"The name of the output must end in .{', .'.join(formats)}, and {output} does not.")
    if output is None or output == "-":
        return
    require_writable(output)
    target = os.path.expanduser(output)
    for path in map(os.path.expanduser, filter(None, inputs)):
        if os.path.isfile(path) and os.path.isfile(target) and os.path.samefile(path, target):
            raise DataError(f"Writing to {output} would replace the input {path}. Choose another name.")


def format_json(record: Any) -> str:
    """Of plain values, or of a result."""
    return dumps(record, indent=2, ensure_ascii=False, default=lambda result: result.to_dict())


def write(content: str | bytes, path: str) -> None:
    with atomic_write(path) as stream:
        stream.write(content if isinstance(content, bytes) else content.encode(errors="replace"))


def save(result: Any, path: str) -> None:
    """A picture, a report or JSON, as the extension says."""
    if extension(path) in PICTURES:
        from simdsl.present.plots import canvas, gallery

        write(canvas.figure_bytes(gallery.sheet(result), extension(path)), path)
    else:
        write(format_json(result) + "\n" if extension(path) == "json" else result.to_html(), path)


def show(result: Any, json: bool, **options: Any) -> None:
    """`options` are for its `to_text`. In a terminal, headings are bold: the lines that are not indented."""
    if json or not sys.stdout.isatty():
        print(format_json(result) if json else result.to_text(width=_PIPE_WIDTH, **options))
        return
    screen = console()
    for line in result.to_text(width=min(screen.width, _WIDEST), **options).splitlines():
        screen.print(line, style=None if line.startswith(" ") else "bold", soft_wrap=True)


def console(*, stderr: bool = False) -> Any:
    """A Rich console that prints users' text as it is: `[b]` and `:x:` are not markup."""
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
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = unit, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)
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

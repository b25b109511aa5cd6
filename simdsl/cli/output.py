"""Where a command's result goes: to standard output, or to the file of `-o`."""

import os
import sys
from collections.abc import Callable, Sequence
from json import dumps
from pathlib import PurePath
from typing import Any

from simdsl.cli.display import console
from simdsl.data.atomic import require_writable
from simdsl.errors import DataError
from simdsl.present.saving import save_figure, save_text

PICTURES = ("png", "svg", "pdf")

_PIPE_WIDTH, _WIDEST = 110, 120


def extension(path: str) -> str:
    return PurePath(path).suffix[1:].lower()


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


def table_format(output: str | None, json: bool, default: str) -> str:
    """Of a matrix or of hits."""
    from simdsl.data.writing import output_format

    kind = output_format(output, "json" if json else default)
    if json and kind != "json":
        raise DataError(f"--json and the extension of {output} ask for different formats. Give one of them.")
    return kind


def format_json(record: Any) -> str:
    return dumps(record, indent=2, ensure_ascii=False) + "\n"


def print_json(record: Any) -> None:
    print(format_json(record), end="")


def show(to_text: Callable[..., str]) -> None:
    """`to_text` takes `width=`. In a terminal, its headings are bold: the lines that are not indented."""
    if not sys.stdout.isatty():
        print(to_text(width=_PIPE_WIDTH))
        return
    screen = console()
    for line in to_text(width=min(screen.width, _WIDEST)).splitlines():
        screen.print(line, style=None if line.startswith(" ") else "bold", soft_wrap=True)


def save(result: Any, path: str) -> None:
    """A picture, a report or JSON, as the extension says."""
    if extension(path) in PICTURES:
        from simdsl.present.plots.gallery import sheet

        save_figure(sheet(result), path, extension(path))
    else:
        save_text(format_json(result.to_dict()) if extension(path) == "json" else result.to_html(), path)

"""The list of commands, and the entry point."""

import atexit
import gc
import io
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from simdsl import __version__
from simdsl.cli import choice_commands, data_commands, formula_commands, list_command
from simdsl.cli.command import Command, ExitStatus, as_command

COMMANDS: dict[str, Callable[..., ExitStatus | None]] = {
    "matrix": data_commands.matrix,
    "search": data_commands.search,
    "index": data_commands.index,
    "explain": formula_commands.explain,
    "equivalent": formula_commands.equivalent,
    "prove": formula_commands.prove,
    "check": formula_commands.check,
    "verify": formula_commands.verify,
    "compare": choice_commands.compare,
    "select": choice_commands.select,
    "source": formula_commands.source,
    "list": list_command.list_entries,
}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"simdsl {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")


def _top(version: Annotated[bool, _VERSION] = False) -> None:
    """Write a similarity measure as a formula, learn what it is, and run it at native speed.

    Exit status: 0 done or proved, 1 refuted, 2 bad input, 3 unknown, 4 conditional.
    """


def build() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    for name, function in COMMANDS.items():
        app.command(name, cls=Command)(as_command(function))
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # An exception, unlike the default handler, removes a half-written file on its way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # Our files are closed by then, and collecting the rest only delays the end.
    try:
        # On Windows, Typer would take a*d for a pattern of file names.
        build()(prog_name="simdsl", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(ExitStatus.INTERRUPTED)
    except Exception:
        traceback.print_exc()
        sys.exit(ExitStatus.INTERNAL_ERROR)

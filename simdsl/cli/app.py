"""The list of commands, and the entry point."""

import io
import signal
import sys
import traceback
from collections.abc import Callable

import typer

from simdsl.cli import catalogue, compare, explain, matrix, search, select, source, verdicts
from simdsl.cli.command import Command, Status, as_command

COMMANDS: dict[str, Callable[..., Status | None]] = {
    "matrix": matrix.matrix,
    "search": search.search,
    "index": search.index,
    "explain": explain.explain,
    "equivalent": verdicts.equivalent,
    "prove": verdicts.prove,
    "compare": compare.compare,
    "select": select.select,
    "source": source.source,
    "list": catalogue.list_entries,
}


def _top() -> None:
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
    try:
        build()(prog_name="simdsl")
    except KeyboardInterrupt:
        sys.exit(Status.INTERRUPTED)
    except Exception:
        traceback.print_exc()
        sys.exit(Status.INTERNAL_ERROR)

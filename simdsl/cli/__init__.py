"""The `simdsl` command: arguments in, text out.

Each module holds a group of commands, listed in `app`. They import the rest of simdsl only when they run,
so that `--help` is quick.
"""

from simdsl.cli.app import main

__all__ = ["main"]

"""What makes a function a command: groups of options, formulas with a minus sign, and exit statuses."""

import errno
import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import IntEnum
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from simdsl.errors import SimdslError


class ExitStatus(IntEnum):
    """A command returns one of these, or nothing when it is done."""

    PROVED = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    CONDITIONAL = 4
    # Python and Typer would end these with 1, which a script would take for a refutation.
    INTERNAL_ERROR = 70
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class Command(TyperCommand):
    """Takes a word such as `-log(jaccard)` for an argument, as it is none of the options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        flags = {name for option in known if option.is_flag for name in option.opts + option.secondary_opts}
        valued = {name for option in known if not option.is_flag for name in option.opts}
        options: list[str] = []
        arguments: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                arguments.extend(words)
            elif word in valued:
                value = next(words, None)
                if value is None:
                    return super().parse_args(ctx, [word])
                options += [word, value]
            elif (
                word in flags
                or re.match(r"--[A-Za-z]|-[e-mo-z]$", word)  # But -a is a formula.
                or (word[:2] in valued and _is_attached(word[2:]))
            ):
                options.append(word)
            else:
                arguments.append(word)
        return super().parse_args(ctx, [*options, "--", *arguments])


def _is_attached(rest: str) -> bool:
    """Whether this is a short option's value (-k10, -palpha=1, -oout.csv), not the rest of a formula."""
    return re.fullmatch(r"[0-9.]+|\w+=[^=]+|.*\.[a-z]{2,}", rest) is not None


def as_command(function: Callable[..., ExitStatus | None]) -> Callable[..., None]:
    """Wrap a function for Typer. A parameter whose type is a dataclass stands for that class's options."""
    declared = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if is_dataclass(p.annotation)}
    parameters = [p for p in declared if p.name not in groups]
    for group in groups.values():
        parameters.extend(inspect.signature(group).parameters.values())

    def run(**values: Any) -> None:
        def work() -> ExitStatus | None:
            for name, group in groups.items():
                values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
            return function(**values)

        raise typer.Exit(int(_status(work)))

    run.__doc__ = function.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    return run


def _status(work: Callable[[], ExitStatus | None]) -> int:
    try:
        status = work()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except (SimdslError, MemoryError, OSError) as error:
        if _is_closed_pipe(error):
            _discard_output()
            return ExitStatus.CLOSED_PIPE
        print(f"simdsl: {str(error) or 'Out of memory.'}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return ExitStatus.BAD_INPUT
    return status or 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports EINVAL, as Python's own subprocess module notes: https://bugs.python.org/issue19612."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

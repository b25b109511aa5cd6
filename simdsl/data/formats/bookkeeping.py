"""Refusing a table that holds totals, means or serial numbers, until the user says what they are."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.columns import as_text
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import Roles, as_option, present_columns
from simdsl.data.formats.numbering import find_numbering
from simdsl.data.formats.options import Column, Options
from simdsl.data.formats.totals import Summary, find_summaries
from simdsl.errors import DataError

_MOST_SHOWN = 3
_SAVED_ROW_NAMES = re.compile(r"X(\.\d+)?|\.\.\.\d+|")
"""What R and readr call the row names of a file that they read and save again."""


def refuse_bookkeeping(table: Dataset, roles: Roles, options: Options) -> None:
    """One error names all that is doubted, so that one step settles it."""
    if options.keep_all:
        return
    values, names = table.to_dense(), [str(name) for name in table.columns or [None] * table.width]
    if roles.names and roles.label == 0 and not roles.names[0]:
        names = [
            "row" if name and _SAVED_ROW_NAMES.fullmatch(name) and "Y" not in names else name
            for name in names
        ]
    lines = np.arange(1, len(table) + 1) if table.lines is None else table.lines
    # What follows an identifier that the user has dropped is not likely to be another.
    is_open = table.labels is None and 0 not in present_columns(options.drop, roles.names, roles.width)
    could_be_labels = [0] if is_open else []
    vouched = _vouched_columns(table, roles, options)
    columns = np.setdiff1d(np.arange(table.width), list(table.categories))
    rows = np.arange(len(table))
    serial: list[int] = []
    summary_columns: list[Summary] = []
    summary_rows: list[Summary] = []
    # Each kind can hide another, so a find calls for a second look.
    for _ in range(2):
        numbered = []
        if len(columns) and roles.width > 1:
            numbered = find_numbering(values, rows, columns, names, could_be_labels)
        columns = np.setdiff1d(columns, numbered, assume_unique=True)
        across = find_summaries(values, rows, columns, names.__getitem__)
        columns = np.setdiff1d(columns, [found.line for found in across], assume_unique=True)
        down = find_summaries(values.T, columns, rows, lambda i: table.labels and table.labels[i])
        rows = np.setdiff1d(rows, [found.line for found in down], assume_unique=True)
        serial += numbered
        summary_columns += [found for found in across if found.line not in vouched]
        summary_rows += [found for found in down if int(lines[found.line]) not in options.keep_lines]
        if not (across or down):
            break
    serial = [j for j in sorted(serial)[options.labels is False :] if j not in vouched]
    if serial or summary_columns or summary_rows:
        raise _doubts(table, roles, lines, serial, sorted(summary_columns), sorted(summary_rows))


def _vouched_columns(table: Dataset, roles: Roles, options: Options) -> set[int]:
    """Those that the user keeps, or that the main data has too."""
    kept = present_columns(options.keep, roles.names, roles.width)
    vouched = {new for new, j in enumerate(roles.kept) if j in kept}
    like = options.like
    if like is None:
        return vouched
    if like.columns is None or table.columns is None:
        return set(range(table.width)) if like.width == table.width else vouched
    known = set(like.columns)
    return vouched | {j for j, name in enumerate(table.columns) if name in known}


def _doubts(
    table: Dataset,
    roles: Roles,
    lines: NDArray[Any],
    serial: list[int],
    columns: list[Summary],
    rows: list[Summary],
) -> DataError:
    def word(j: int) -> Column:
        return roles.word(roles.kept[j])

    def shown(j: int) -> str:
        return f"{table.columns[j]!r:.60}" if table.columns and table.columns[j] else str(roles.kept[j])

    noun = "row" if table.lines is None else "line"
    causes = [f"column {shown(j)} holds {_start(table, j)}, ..., which could name the rows" for j in serial]
    causes += [
        f"column {shown(s.line)} holds the {summary_word(s)} of the columns {shown(s.first)} to {shown(s.last)}"
        for s in columns
    ]
    for s in rows:
        label = f" ({table.labels[s.line]!r:.60})" if table.labels and table.labels[s.line] else ""
        causes.append(
            f"{noun} {lines[s.line]}{label} holds the {summary_word(s)} of {noun}s {lines[s.first]} to {lines[s.last]}"
        )
    label = word(serial[0]) if serial and table.labels is None else None
    doubted = [word(j) for j in serial[label is not None :] + [s.line for s in columns]]
    numbers = [int(lines[s.line]) for s in rows]
    leave = _advice({"labels": label, "drop": doubted, "skip_lines": numbers})
    keep = _advice({"labels": None if label is None else False, "keep": doubted, "keep_lines": numbers})
    more = f"; and {len(causes) - _MOST_SHOWN} more are like these" if len(causes) > _MOST_SHOWN else ""
    unnamed = "" if label is None else f" For rows without names, use --drop {as_option([label])} instead."
    return DataError(
        f"In {table.source}, {'; '.join(causes[:_MOST_SHOWN])}{more}. If that is not data, pass {leave}."
        f"{unnamed} To compare it with the rest, pass {keep}."
    )


def summary_word(summary: Summary) -> str:
    return "means" if summary.is_mean else "totals"


def _start(table: Dataset, column: int) -> str:
    return ", ".join(as_text(float(number)) or "nothing" for number in table.to_dense()[:3, column])


def _advice(arguments: dict[str, Column | Sequence[Column] | None]) -> str:
    """Options as a command takes them, and as `read` does."""
    given = {key: value for key, value in arguments.items() if value is not None and value != []}
    options = [
        f"--no-{key}"
        if value is False
        else f"--{key.replace('_', '-')} {as_option([value] if isinstance(value, str | int) else value)}"
        for key, value in given.items()
    ]
    return f"{' '.join(options)} ({', '.join(f'{key}={value!r}' for key, value in given.items())})"

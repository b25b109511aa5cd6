"""The last steps for a table of any format: pivoting, flags, and refusing what may not be data.

*Bookkeeping* is the totals, means and serial numbers that people keep in a table beside its values.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdsl.data.cells import SIGNS
from simdsl.data.columns import as_text
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import Roles
from simdsl.data.formats.long import pivot, refuse_long
from simdsl.data.formats.margins import Positions, Summary, find_summaries
from simdsl.data.formats.numbering import find_numbering
from simdsl.data.formats.source_file import Options
from simdsl.errors import DataError

_MOST_SHOWN, _MOST_FOOTERS, _FAR = 3, 6, 30
_SAVED_ROW_NAMES = re.compile(r"X(\.\d+)?|\.\.\.\d+")
"""What R and readr call the row names of a file that they read and save again."""
TOP_ROWS = 256


class LeftOut(NamedTuple):
    """The numbers that --drop and --skip-lines took from a table, which its totals still include."""

    columns: Mapping[int, Sequence[float]] = {}
    """By position in the file, for the `TOP_ROWS`."""
    rows: Mapping[int, Sequence[float]] = {}
    """By line, for the table's columns."""


def finish_table(table: Dataset, roles: Roles, options: Options, left_out: LeftOut) -> Dataset:
    if options.long:
        return pivot(table, options)
    if not table.width:
        return table
    if options.ones:
        table = _with_flags(table, roles, options)
    if not options.keep_all:
        _refuse_signs(table, roles, options)
        refuse_long(table, roles, options)
        _refuse_bookkeeping(table, roles, options, left_out)
    return table


def _refuse_signs(table: Dataset, roles: Roles, options: Options) -> None:
    """Which of + and - means 1 is never guessed: in a test coverage matrix it is -, a failure."""
    columns = [roles.kept[j] for j in table.categories]
    declared = roles.as_text | roles.present(options.keep)
    are_signs = columns and all(map(SIGNS.issuperset, table.categories.values()))
    if are_signs and declared.isdisjoint(columns):
        words = list(map(roles.word, columns))
        raise DataError(
            f"Column {words[0]!r} of {options.name} holds only + and -.",
            "To read it as 0/1, give the sign that means 1: --ones + or --ones - (ones=). To read it as "
            "categories, pass {words:text}.",
            words=words,
        )


def _with_flags(table: Dataset, roles: Roles, options: Options) -> Dataset:
    """Columns that hold a word for 1, and at most one other word, as 0/1."""
    free = {j: texts for j, texts in table.categories.items() if roles.kept[j] not in roles.as_text}
    marked = {j: set(texts).difference(options.ones) for j, texts in free.items()}
    zeros = {word for j, rest in marked.items() if len(rest) == 1 < len(free[j]) for word in rest}
    flags = [j for j, rest in marked.items() if rest <= zeros and len(rest) <= 1]
    if not flags and options.like is None:
        raise DataError(
            f"No column of {options.name} holds only {' or '.join(map(repr, options.ones))} and one other "
            "word."
        )
    values = table.to_dense()
    for j in flags:
        numbers = np.array([*(text in options.ones for text in free[j]), np.nan])
        values[:, j] = numbers[np.nan_to_num(values[:, j], nan=-1).astype(np.intp)]
    return replace(table, categories={j: texts for j, texts in table.categories.items() if j not in flags})


def _refuse_bookkeeping(table: Dataset, roles: Roles, options: Options, left_out: LeftOut) -> None:
    """One error names every suspect row and column, so that one more run settles them all."""
    values, names = table.to_dense(), _names(table, roles)
    assert table.lines is not None
    # What follows an identifier that the user has dropped is not likely to be another.
    wants_labels = table.labels is None and 0 not in roles.present(options.drop)
    columns, rows = np.setdiff1d(np.arange(table.width), list(table.categories)), np.arange(len(table))

    def label(row: int) -> object:
        return table.labels and table.labels[row]

    serial: list[int] = []
    across: list[Summary] = []
    down: list[Summary] = []
    # Each kind can hide another, so a find calls for a second look.
    for _ in range(2):
        before = len(across) + len(down)
        if len(columns) and roles.width > 1:
            serial += find_numbering(values, rows, columns, names, wants_labels)
        columns = _without(columns, serial)
        across += find_summaries(values, names.__getitem__, rows, columns)
        columns = _without(columns, [found.line for found in across])
        down += find_summaries(values.T, label, columns, rows)
        rows = _without(rows, [found.line for found in down])
        if len(across) + len(down) == before:
            break
    top, places = rows[rows < TOP_ROWS] if left_out.columns else rows[:0], np.array(roles.kept)
    across += _with_left_out(values, top, columns, places, left_out.columns, names.__getitem__)
    down += _with_left_out(values.T, columns[:TOP_ROWS], rows, table.lines, left_out.rows, label)
    declared = _declared_data(table, roles, options)
    serial = [j for j in sorted(serial)[options.labels is False :] if j not in declared]
    starts = {j: ", ".join(as_text(float(cell)) or "nothing" for cell in values[:3, j]) for j in serial}
    column_causes = {j: f"holds {start}, ..., which could name the rows" for j, start in starts.items()}
    for j in sorted({*_widths(values, columns, names)} - declared):
        column_causes[j] = "holds only the number of columns after it"
    for summary in sorted(found for found in across if found.line not in declared):
        first, last = (_format_column(table, roles, j) for j in (summary.first, summary.last))
        column_causes[summary.line] = f"holds the {summary.kind} of the columns {first} to {last}"
    suspects = sorted(_row_causes(table, down, columns).items())
    row_causes = {i: cause for i, cause in suspects if int(table.lines[i]) not in options.keep_lines}
    if column_causes or row_causes:
        # Labels that are all the same would name nothing.
        can_label = serial and table.labels is None and len(np.unique(values[:, serial[0]])) > 1
        raise _suspects_error(table, roles, column_causes, row_causes, serial[0] if can_label else None)


def _with_left_out(
    values: NDArray[Any],
    witnesses: Positions,
    lines: Positions,
    places: Positions,
    left_out: Mapping[int, Sequence[float]],
    name: Callable[[int], object],
) -> list[Summary]:
    """The summaries that show once dropped lines are put back, unless most of what they sum was dropped."""
    spare = {place: np.array(cells, np.float64)[witnesses] for place, cells in sorted(left_out.items())}
    spare = {place: cells for place, cells in spare.items() if np.isfinite(cells).any()}
    if not spare or len(lines) < 3:
        return []
    gaps = places[lines].searchsorted([*spare])
    kept = values[np.ix_(witnesses, lines)].astype(float)
    whole = np.insert(kept, gaps, np.transpose([*spare.values()]), axis=1)
    owners, found = np.insert(lines, gaps, -1), []

    def owner_name(j: int) -> object:
        return None if owners[j] < 0 else name(int(owners[j]))

    for line, kind, first, last in find_summaries(whole, owner_name):
        run = owners[first : last + 1]
        parts = run[(run >= 0) & (run != owners[line])]
        if owners[line] >= 0 and len(parts) > 1 and 2 * len(parts) >= len(run):
            found.append(Summary(int(owners[line]), kind, int(parts[0]), int(parts[-1])))
    return found


def _names(table: Dataset, roles: Roles) -> list[str]:
    names = [str(name) for name in table.columns or [None] * table.width]
    if roles.names and roles.label == 0 and not roles.names[0] and "Y" not in names:
        return ["row" if _SAVED_ROW_NAMES.fullmatch(name) else name for name in names]
    return names


def _without(positions: Positions, found: list[int]) -> Positions:
    return positions[~np.isin(positions, found)] if found else positions


def _widths(values: NDArray[Any], columns: Positions, names: list[str]) -> list[int]:
    """Columns that hold the number of columns, as mothur's numOtus does."""
    return [
        j
        for place, j in enumerate(columns[:3].tolist())
        if (after := len(columns) - place - 1) > 2
        and (len(values) > 7 or names[j].lower().startswith("num"))
        and (values[:, j] == after).all()
    ]


def _row_causes(table: Dataset, summaries: list[Summary], columns: Positions) -> dict[int, str]:
    lines: Any = table.lines
    causes = {s.line: f"holds the {s.kind} of lines {lines[s.first]} to {lines[s.last]}" for s in summaries}
    # Standard deviations and the like follow the totals.
    end = max((s.last for s in summaries), default=len(table)) + 1
    if len(table) - end <= min(_MOST_FOOTERS, end) and any(s.line >= end for s in summaries):
        causes = dict.fromkeys(range(end, len(table)), "stands with those, below the rest") | causes
    # A second header, of years or codes.
    if len(table) > 3 and len(columns) > 1 and table.columns and 0 not in causes:
        values = table.to_dense()
        first = values[0, columns].min()
        if first >= 100 and first > _FAR * np.fmax.reduce(abs(values[1:100, columns]), None, initial=1):
            causes[0] = "holds numbers far above those of the rows below it"
    return causes


def _declared_data(table: Dataset, roles: Roles, options: Options) -> set[int]:
    """The columns that the user keeps, or that the main data has too."""
    kept = roles.present(options.keep)
    declared = {new for new, j in enumerate(roles.kept) if j in kept}
    like = options.like
    if like is None:
        return declared
    if like.columns is None or table.columns is None:
        return set(range(table.width)) if like.width == table.width else declared
    known = set(like.columns)
    return declared | {j for j, name in enumerate(table.columns) if name in known}


def _suspects_error(
    table: Dataset, roles: Roles, columns: dict[int, str], rows: dict[int, str], label: int | None
) -> DataError:
    lines: Any = table.lines
    causes = [f"column {_format_column(table, roles, j)} {cause}" for j, cause in columns.items()]
    for i, cause in rows.items():
        name = f" ({table.labels[i]!r:.60})" if table.labels and table.labels[i] else ""
        causes.append(f"line {lines[i]}{name} {cause}")
    more = f"; and {len(causes) - _MOST_SHOWN} more are like these" if len(causes) > _MOST_SHOWN else ""
    word = None if label is None else roles.word(roles.kept[label])
    words = [roles.word(roles.kept[j]) for j in columns if j != label]
    numbers = [int(lines[i]) for i in rows]
    left_out = {"labels": word, "drop": words, "skip_lines": numbers}
    kept = {"keep": words, "keep_lines": numbers}
    leave, keep = _advice(left_out), _advice({"labels": None if word is None else False, **kept})
    unnamed = "" if word is None else " For rows without names, use {labels:drop} for --labels."
    return DataError(
        f"In {table.source}, {'; '.join(causes[:_MOST_SHOWN])}{more}.",
        f"If that is not data, pass {leave}.{unnamed} To compare it with the rest, pass {keep}.",
        **left_out,
        **kept,
    )


def _format_column(table: Dataset, roles: Roles, column: int) -> str:
    name = table.columns and table.columns[column]
    return f"{name!r:.60}" if name else str(roles.kept[column])


def _advice(arguments: Mapping[str, object]) -> str:
    """A template for these options, as a command takes them and as `read` does."""
    given = [(key, value) for key, value in arguments.items() if value is not None and value != []]
    options = [f"--no-{key}" if on is False else f"{{{key}:{key.replace('_', '-')}}}" for key, on in given]
    keywords = [f"{key}=False" if value is False else f"{key}={{{key}!r}}" for key, value in given]
    return f"{' '.join(options)} ({', '.join(keywords)})"

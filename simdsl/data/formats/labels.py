"""What each column of a table is for: labels, values, categories or nothing."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from simdsl.data import cells
from simdsl.data.columns import is_identifier, names_rows
from simdsl.data.formats.source_file import Column, Options
from simdsl.errors import DataError, did_you_mean


class Roles(NamedTuple):
    """Columns by their positions in the file."""

    names: Sequence[str] | None
    width: int
    label: int | None
    kept: list[int]
    as_text: set[int]
    levels: Sequence[int] = ()
    """The columns of a pandas MultiIndex, whose labels are tuples."""

    def word(self, column: int) -> Column:
        """How advice refers to this column: by its name if unique and easy to type, else by position."""
        names = self.names or ()
        if names and re.fullmatch(r"\w[\w .:-]{0,60}", names[column]) and names.count(names[column]) == 1:
            return names[column]
        return f"@{column}" if str(column) in names else column

    def present(self, wanted: Iterable[Column]) -> set[int]:
        return present_columns(wanted, self.names, self.width)


def find_roles(
    names: Sequence[str] | None,
    sample: Sequence[Sequence[str]],
    options: Options,
    index: Collection[int] = (),
) -> Roles:
    """`sample` holds the first cells of each column. The columns of an `index` are no values."""
    width = len(sample)
    if options.long:
        label, *kept = (_one_column(column, names, width, options) for column in options.long)
        if len({label, *kept}) < len(options.long):
            raise DataError(f"--long names one column of {options.name} twice.")
        return Roles(names, width, label, kept, {kept[0]})
    dropped = dropped_columns(names, width, options)
    as_text = find_columns(options.text, names, width, options.name)
    if options.labels is None:
        flags = {j for j, column in enumerate(sample) if any(one in column for one in options.ones)}
        found = None if index else _label_column(names, sample, dropped | as_text | flags, options)
    elif options.labels is False:
        found = None
    else:
        found = _one_column(0 if options.labels is True else options.labels, names, width, options)
    if options.like is not None and names:
        known = {options.like.column_name(j) for j in options.like.categories}
        as_text |= {j for j, name in enumerate(names) if name in known}
    kept = [j for j in range(width) if j != found and j not in dropped and j not in index]
    return Roles(names, width, found, kept, as_text)


def _places(column: Column, names: Sequence[str] | None, width: int) -> list[int]:
    """Where a column is: by name, then by name in any letter case, then by position from 0, as 3 or @3."""
    key = cells.tidy(column) if isinstance(column, str) else None
    places = [j for j, name in enumerate(names or ()) if name == key]
    if key and not places:
        places = [j for j, name in enumerate(names or ()) if name.casefold() == key.casefold()]
    position = re.fullmatch(r"@?([0-9]{1,9})", str(column))
    return places or ([int(position[1])] if position and int(position[1]) < width else [])


def present_columns(wanted: Iterable[Column], names: Sequence[str] | None, width: int) -> set[int]:
    return {j for column in wanted for j in _places(column, names, width)}


def find_columns(wanted: Collection[Column], names: Sequence[str] | None, width: int, file: str) -> set[int]:
    """As `present_columns`, but each must be there."""
    for column in wanted:
        if not _places(column, names, width):
            hint = did_you_mean(str(column), names or ())
            if names is None:
                hint = f" It has no header, so give a position from 0 to {width - 1}."
            elif not hint:
                hint = f" Its columns are {', '.join(map(repr, names[:8]))}{', ...' if width > 8 else '.'}"
            raise DataError(f"{file} has no column {column!r}.{hint}")
    return present_columns(wanted, names, width)


def dropped_columns(names: Sequence[str] | None, width: int, options: Options) -> set[int]:
    if options.like is None:
        return find_columns(options.drop, names, width, options.name)
    # Queries often lack a column, such as the class, that the main data had to drop.
    return present_columns(options.drop, names, width)


def _one_column(column: Column, names: Sequence[str] | None, width: int, options: Options) -> int:
    places = find_columns([column], names, width, options.name)
    if len(places) > 1:
        raise DataError(
            f"{options.name} has several columns named {column!r}. Give a position, such as @{min(places)}."
        )
    return places.pop()


def _label_column(
    names: Sequence[str] | None, sample: Sequence[Sequence[str]], taken: set[int], options: Options
) -> int | None:
    """Judged by the first cells of the columns that are not `taken`. Numbers are never taken for labels."""
    if options.like is not None and names:
        if options.like.label_name in names:
            return names.index(options.like.label_name)
        compared = set(options.known)
        taken |= {j for j, name in enumerate(names) if name in compared}
    used = [j for j, column in enumerate(sample) if any(column) or (names and names[j])]
    free = [j for j in used if j not in taken]
    if not free or len(used) < 2:
        return None
    first = free[0]
    name = names[first] if names else None
    if first == used[0] and name == "":
        return first
    if is_identifier(name or "") and (_is_text(sample[first]) or "text" in map(cells.kind, sample[first])):
        return first
    other_text = (_is_text(sample[j]) for j in free[1:])
    if first == used[0] and _is_text(sample[first]) and names_rows(sample[first], other_text=any(other_text)):
        return first
    named = (j for j in free[1:] if names and is_identifier(names[j]) and _is_text(sample[j]))
    return next((j for j in named if names_rows(sample[j], other_text=True)), None)


def _is_text(column: Sequence[str]) -> bool:
    """Mostly words, or codes such as 007. One stray word among numbers is a bad cell instead."""
    if cells.are_plain(column):
        return False
    if any(map(cells.is_code, column)):
        return True
    kinds = [cells.kind(cell) for cell in column if cell.lower() not in cells.WORDS]
    return "text" in kinds and kinds.count("text") + kinds.count("letter") >= kinds.count("value")

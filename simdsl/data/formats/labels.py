"""Which column of a table holds the labels."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from simdsl.data import cells
from simdsl.data.columns import names_rows
from simdsl.data.formats.options import Options
from simdsl.errors import DataError, did_you_mean

_IDENTIFIER = re.compile(
    r"(?i:#?\s*(?:id|name|label|row|rownames?|index|key|nr|code|site|plot|station|quadrat|stand|relev[eé]|sample"
    r"|specimen|member|case|subject|patient|cid|unnamed: 0)s?|.*[ _.-](?:id|no|nr)\.?|(?:site|plot|sample)id)"
    r"|.*[a-z]I[dD]"
)


def is_identifier(name: str) -> bool:
    """Whether a column's name says that it identifies the rows."""
    return _IDENTIFIER.fullmatch(name) is not None


def find_columns(wanted: Iterable[str | int], names: Sequence[str] | None, width: int, file: str) -> set[int]:
    """The positions of columns given by name, in any letter case, or else by position from 0."""
    found: set[int] = set()
    for column in wanted:
        key = cells.tidy(column) if isinstance(column, str) else None
        places = [j for j, name in enumerate(names or ()) if name == key]
        if key and not places:
            places = [j for j, name in enumerate(names or ()) if name.casefold() == key.casefold()]
        if not places and re.fullmatch(r"[0-9]{1,9}", str(column)) and int(column) < width:
            places = [int(column)]
        if not places:
            hint = did_you_mean(str(column), names or ())
            if names is None:
                hint = f" It has no header, so give a position from 0 to {width - 1}."
            elif not hint:
                hint = f" Its columns are {', '.join(map(repr, names[:8]))}{', ...' if width > 8 else '.'}"
            raise DataError(f"{file} has no column {column!r}.{hint}")
        found.update(places)
    return found


def dropped_columns(names: Sequence[str] | None, width: int, options: Options) -> set[int]:
    found: set[int] = set()
    for column in options.drop:
        try:
            found |= find_columns([column], names, width, options.name)
        except DataError:
            # Queries often lack a column, such as the class, that the main data had to drop.
            if options.like is None:
                raise
    return found


def label_column(
    names: Sequence[str] | None, sample: Sequence[Sequence[str]], taken: Collection[int], options: Options
) -> int | None:
    """The position of the labels, judged by the first cells of the columns that are not `taken`."""
    if options.labels is False:
        return None
    if options.labels is not None:
        places = find_columns(
            [0 if options.labels is True else options.labels], names, len(sample), options.name
        )
        if len(places) > 1:
            raise DataError(f"{options.name} has several columns named {options.labels!r}. Give a position.")
        return places.pop()
    if options.like is not None and names:
        if options.like.label_name in names:
            return names.index(options.like.label_name)
        compared = set(options.like.columns or ())
        taken = {*taken, *(j for j, name in enumerate(names) if name in compared)}
    used = [j for j, column in enumerate(sample) if any(column) or (names and names[j])]
    free = [j for j in used if j not in taken]
    if not free or len(used) < 2:
        return None
    first, chosen = free[0], None
    name = names[first] if names else None
    if first == used[0] and name == "":
        chosen = first
    elif _is_text(sample[first]):
        other_text = any(_is_text(sample[j]) for j in free[1:])
        if is_identifier(name or "") or (
            first == used[0] and names_rows(sample[first], other_text=other_text)
        ):
            chosen = first
    elif is_identifier(name or "") or (first == used[0] and _counts_rows(sample[first], sample[used[1]])):
        raise _ambiguous(name or first, sample[first], None, options)
    for j in free[1:]:
        if not names or not is_identifier(names[j]):
            continue
        if not _is_text(sample[j]) and _distinct_integers(sample[j]):
            raise _ambiguous(names[j], sample[j], chosen, options)
        if chosen is None and _is_text(sample[j]) and names_rows(sample[j], other_text=True):
            chosen = j
    return chosen


def _is_text(column: Sequence[str]) -> bool:
    """Mostly words, or codes such as 007. One stray word among numbers is a bad cell instead."""
    if cells.are_plain(column):
        return False
    if any(map(cells.is_code, column)):
        return True
    kinds = [cells.kind(cell) for cell in column if cell.lower() not in cells.WORDS]
    if not kinds.count("text"):
        return False
    return kinds.count("text") + kinds.count("letter") >= kinds.count("value")


def _distinct_integers(column: Sequence[str]) -> list[float]:
    """The column's numbers if they are whole and all differ, else none."""
    numbers = [value for value in map(cells.number, column) if value is not None]
    whole = all(value.is_integer() and value >= 0 for value in numbers)
    return numbers if whole and len(set(numbers)) == len(numbers) and numbers not in ([0, 1], [1, 0]) else []


def _counts_rows(column: Sequence[str], neighbour: Sequence[str]) -> bool:
    """Whether numbers look like identifiers: a count of the rows, or many that alone never repeat."""
    numbers = _distinct_integers(column)
    if len(numbers) >= 4 and all(later - earlier == 1 for earlier, later in pairwise(numbers)):
        return True
    return len(numbers) >= 10 and not _distinct_integers(neighbour)


def _ambiguous(column: str | int, sample: Sequence[str], chosen: int | None, options: Options) -> DataError:
    shown = f'"{column}"' if " " in str(column) else column
    keep = "--no-labels (labels=False)" if chosen is None else f"--labels {chosen} (labels={chosen})"
    return DataError(
        f"Column {column!r} of {options.name} holds {', '.join(sample[:3])}, ..., which could name the rows "
        f"or be values. For names, pass --labels {shown} (labels={column!r}); to leave it out, --drop "
        f"{shown}; to compare it with the other values, {keep}."
    )

"""Basket files: one set a line."""

import math
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from itertools import chain, islice, pairwise
from string import punctuation

import numpy as np

from simdsl.data.cells import MISSING, tidy
from simdsl.data.columns import is_identifier
from simdsl.data.dataset import Dataset
from simdsl.data.formats.records import given_separator, records, split_cells
from simdsl.data.formats.source_file import Options, excerpt, split_lines
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError

_TITLE_LINES, _ENOUGH_BASKETS, _FEW_LONELY = 5, 10, 0.05
_SAMPLE_LINES, _ENOUGH_ENTRIES, _RARE = 2000, 100, 0.002
_SEPARATORS = ",;\t|"
_PLACE = re.compile(r"@-?[0-9]{1,9}")

Baskets = list[list[str]]
Sets = list[set[str]]
Uses = Counter[Hashable]
"""How many baskets hold each item."""


def read_baskets(text: str, options: Options) -> Dataset:
    label = _label_place(options)
    # Sets and lists, as R and Python print them.
    if re.search(r"(?m)^[\[{]", text[:4096]):
        text = re.sub(r"(?m)^[\[{]([^\[\]{}\n]*+)[\]}](?=\r?$)", r"\1", text)
    separator, declarations = given_separator(text, options)
    lines = _first_lines(text, options, declarations)
    is_given, separator = separator is not None, separator or _separator(lines, options)
    text = _with_label_cells(text, lines, separator, options)
    rows, numbers = _rows(text, separator, declarations, label is not None, options)
    labels = None if label is None else [row.pop(label) for row in rows]
    if labels is not None and max(map(len, rows)) == 1:
        # The items may stand together in one quoted cell.
        rows = [
            [item.strip() for cell in row for item in cell.strip("[]{}").split(separator)] for row in rows
        ]
    places = [int(str(item)[1:]) for item in options.drop if _PLACE.fullmatch(str(item))]
    if places:
        shift = int(label == 0)
        rows = [
            [c for j, c in enumerate(row) if j + shift not in places and j - len(row) not in places]
            for row in rows
        ]
    padding = _padding(rows, options)
    baskets = [set(row) - padding for row in rows]
    if not options.keep_all:
        uses = Counter(chain(*baskets, options.known))
        if not is_given:
            _refuse_joined(baskets, separator, uses, options)
        if options.header is None:
            _refuse_title(text, baskets, numbers, uses, _is_header(rows, labels), options)
        if options.labels is not False:
            _refuse_identifiers(rows, padding, uses, label, options)
        if not is_given and not options.known:
            _refuse_unique_items(uses, separator, options)
    data = from_sets(baskets, labels)
    held = set(data.columns or ())
    dropped = [str(item) for item in options.drop if not _PLACE.fullmatch(str(item))]
    dropped = [item for item in dropped if item in held or (options.like is None and item not in padding)]
    return replace(data, source=options.name, lines=np.array(numbers, np.intp)).drop(dropped)


def _label_place(options: Options) -> int | None:
    if options.labels is None or options.labels is False:
        return None
    if options.labels is not True and str(options.labels) not in ("0", "-1"):
        raise DataError(
            f"{options.name} has no columns.",
            "If each line starts with its label, pass {first:labels}; if it ends with it, {last:labels}.",
            first=0,
            last=-1,
        )
    return -1 if str(options.labels) == "-1" else 0


def _first_lines(text: str, options: Options, declarations: int) -> list[str]:
    """The first lines, with quoted text left out."""
    lines = (line for _, line in options.lines(text))
    first = islice(filter(str.strip, lines), declarations + bool(options.header), None)
    return [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in first]


def _separator(lines: list[str], options: Options) -> str:
    below_title = "\n".join(lines[min(_TITLE_LINES, len(lines) // 2) :])
    # Numbered items are by custom separated by spaces; named ones may hold spaces.
    if re.fullmatch(r"[0-9 \n]*", below_title) and re.search(r"\d +\d", below_title):
        return " "
    whole = "\n".join(lines)
    counts = {separator: whole.count(separator) for separator in _SEPARATORS}
    best, second, *_ = sorted(counts, key=counts.__getitem__, reverse=True)
    if not counts[best]:
        return " " if re.fullmatch(r"[0-9\s]*", whole) else ","
    if 10 * counts[second] <= counts[best] or _label_mark(lines, best) == second:
        return best
    if _label_mark(lines, second) == best:
        return second
    raise DataError(
        f"The items of {options.name} could be separated by {best!r} or {second!r}.",
        "Pass --separator {best} or --separator {second}.",
        best=_typed(best),
        second=_typed(second),
    )


def _typed(separator: str) -> str:
    return {"\t": "tab", " ": "space", ",": ","}.get(separator, f'"{separator}"')


def _label_mark(lines: list[str], separator: str) -> str | None:
    """The mark, other than the separator, that ends a unique label in every line, as in `T1: tea, jam`."""
    for mark in (_SEPARATORS + ":").replace(separator, ""):
        if len(lines) > 2 and all(line.count(mark) == 1 for line in lines):
            starts = {line.partition(mark)[0] for line in lines}
            if len(starts) == len(lines) and not any(separator in start for start in starts):
                return mark
    return None


def _with_label_cells(text: str, lines: list[str], separator: str, options: Options) -> str:
    """The text with each label's mark replaced by the separator, so that labels are first cells."""
    mark, is_labelled = _label_mark(lines, separator), _label_place(options) == 0
    if mark and not (is_labelled or options.labels is False or options.keep_all or "@0" in options.keep):
        raise DataError(
            f"Each line of {options.name} has one {mark!r}, as after a label in {excerpt(lines[0])}.",
            "If those are labels, pass {first:labels} (labels=0). If they are items, pass --keep @0 "
            "(keep='@0').",
            first=0,
        )
    if not mark or (mark == ":" and not is_labelled):
        return text
    pattern = rf"(?:^|(?<=[\r\n]))([^\r\n{re.escape(mark + separator)}]*+){re.escape(mark)}"
    return re.sub(pattern, lambda start: start[1].strip() + separator, text)


def _rows(
    text: str, separator: str, declarations: int, is_labelled: bool, options: Options
) -> tuple[Baskets, list[int]]:
    """A record of empty cells between the others is an empty basket, but an empty line is nothing."""
    rows: Baskets = []
    lines, above = [], declarations + bool(options.header)
    for line, record, count in records(text, separator, options, blanks=not is_labelled):
        if record and above:
            above -= 1
        elif record or (rows and count > 1):
            items = split_cells(record, separator)
            rows.append(items if record.isascii() else [tidy(item) for item in items])
            lines.append(line)
    while rows and rows[-1] == [""]:
        del rows[-1], lines[-1]
    if not rows:
        raise DataError(f"{options.name} is empty.")
    return rows, lines


def _padding(rows: Baskets, options: Options) -> set[str]:
    """The cells, such as NA, that only pad short baskets to a common length."""
    declared = {*map(str, options.keep + options.drop)}
    lengths = {len(row) for row in rows if row != [""]}
    if len(lengths) > 1 or len(rows[0]) < 2 or any(row[-1] == "" for row in rows):
        return {""}
    runs = {row[-1] for row in rows if row[-1] == row[-2]}
    inner = {item for row in rows for item, after in pairwise(row) if item != after}
    marks = MISSING.intersection(chain(*rows)) - {""} - declared
    padding = {mark for mark in marks if mark not in inner or any(row.count(mark) > 1 for row in rows)}
    doubted = sorted((marks | (runs - inner)) - padding - declared)
    if doubted and not options.keep_all:
        raise DataError(
            f"All lines of {options.name} have {len(rows[0])} cells, so {excerpt(doubted[0])} could stand "
            "for no item.",
            "If it does, pass {item:drop}. If it is an item, pass {item:keep}.",
            item=doubted[0],
        )
    return {"", *padding}


def _refuse_joined(baskets: Sets, separator: str, uses: Uses, options: Options) -> None:
    """Catch a wrong separator: lines are seldom split, yet their pieces recur far more than they do."""
    if 10 * sum(len(basket) > 1 for basket in baskets) > len(baskets):
        return
    known = {*map(str, options.known)}
    items = list(islice((str(item) for item in uses if item not in known), _SAMPLE_LINES))
    n_pieces = {}
    for other in sorted({*"".join(items)}.intersection(f" {punctuation}") - {separator, '"'}):
        split = [{piece.strip() for piece in item.split(other)} for item in items]
        pieces = Counter(chain(*split))
        recurring = sum(pieces[piece] > 1 or piece in known for row in split for piece in row)
        if 3 * sum(len(row) > 1 for row in split) > len(items) and recurring > 0.6 * pieces.total():
            n_pieces[other] = len(pieces)
    if n_pieces:
        # Spaces also stand inside items, and round other separators.
        other = min(n_pieces, key=lambda mark: n_pieces[mark] * (2 if mark == " " else 1))
        raise DataError(
            f"Each line of {options.name} is one item, such as {excerpt(max(items, key=len))}, but its "
            "parts recur.",
            "If those are the items, pass --separator {other}. To keep the lines whole, pass --separator "
            "{same}.",
            other=_typed(other),
            same=_typed(separator),
        )


def _refuse_unique_items(uses: Uses, separator: str, options: Options) -> None:
    if uses.total() >= _ENOUGH_ENTRIES and len(uses) >= 0.995 * uses.total():
        raise DataError(
            f"The items of {options.name} hardly ever recur: there are {len(uses):,} different ones among "
            f"{uses.total():,}, such as {excerpt(str(min(uses, key=str)))}.",
            "Give the --separator that parts them; if they are right as they are, that is --separator "
            "{same}.",
            same=_typed(separator),
        )


def _refuse_identifiers(
    rows: Baskets, padding: set[str], uses: Uses, label: int | None, options: Options
) -> None:
    """The first or the last cell of each line may be the basket's name or size, and not an item."""
    unpadded = ([item for item in row if item not in padding] for row in rows[:_SAMPLE_LINES])
    rows = list(filter(None, unpadded))
    if len(rows) < 3 or max(map(len, rows)) < 2:
        return
    shift = int(label == 0)
    if label is None and _are_pairs(rows):
        raise DataError(
            f"Each line of {options.name} holds two cells, and the first is never a second, as in a long "
            "table of baskets and items.",
            "To read it so, pass --long 0,1 (long=(0, 1)). If each line is a basket, pass --no-labels "
            "(labels=False).",
        )
    for place in (0, -1):
        name = f"@{place + shift if place == 0 else place}"
        if name in options.keep or (place == -1 and min(map(len, rows)) < 2):
            continue
        column = [row[place] for row in rows]
        rest = [item for row in rows for item in (row[1:] if place == 0 else row[:-1])]
        is_count = len(set(column)) > 1 and column == [str(len(row) - 1) for row in rows] and len(rows) > 4
        if is_count or _are_names(column, rest, uses):
            option, value = ("labels", place) if label is None and not is_count else ("drop", name)
            raise DataError(
                f"The lines of {options.name} {'end' if place else 'start'} with "
                f"{excerpt(', '.join(column[:3]))}, ..., which could "
                f"{'count the items' if is_count else 'name the baskets'}.",
                f"If they are no items, pass {{value:{option}}} ({option}={{value!r}}). "
                "To compare them with the rest, pass {name:keep} (keep={name!r}).",
                value=value,
                name=name,
            )


def _are_pairs(rows: Baskets) -> bool:
    if len(rows) < 5 or any(len(row) != 2 for row in rows) or len({*map(tuple, rows)}) < 0.8 * len(rows):
        return False
    first, second = ({row[j] for row in rows[1:]} for j in (0, 1))
    runs = 1 + sum(one[0] != other[0] for one, other in pairwise(rows[1:]))
    is_ordered_or_long = runs == len(first) or len(rows) > 20
    return 1 < len(first) < len(rows) - 1 and first.isdisjoint(second) and is_ordered_or_long


def _are_names(column: list[str], rest: list[str], uses: Uses) -> bool:
    """Whether this column numbers the lines, or its cells recur far less than the `rest` of the items."""
    lonely = (sum(uses[item] == 1 for item in rest) + 1) / (len(rest) + 1)
    if (distinct := len({*column})) < len(column):
        # Names may repeat, as a customer may have several baskets.
        is_many = distinct >= max(_ENOUGH_BASKETS, len(column) / 10) and {*column}.isdisjoint(rest)
        return is_many and distinct * math.log(lonely) < 2 * math.log(_RARE)
    serial = [re.fullmatch(r"(\D*)([0-9]{1,15})", item) for item in column]
    numbers = [int(found[2]) for found in serial if found]
    if len(numbers) == len(column) > 3 and all(b - a == 1 for a, b in pairwise(numbers)):
        return len(column) > 5 or all(uses[item] == 1 for item in column)
    if any(uses[item] > 1 for item in column):
        return False
    if len(numbers) == len(column) and not any(map(str.isdigit, "".join(rest))):
        return True
    return len(column) * math.log(lonely) < math.log(_RARE)


def _is_header(rows: Baskets, labels: list[str] | None) -> bool:
    """Whether the first line names the labels, or numbers the cells of the longest line, as V1, V2, V3."""
    first = list(filter(None, rows[0]))
    if len(rows) < 2 or not first:
        return False
    if is_identifier(labels[0] if labels else first[0]):
        return {*first}.isdisjoint(chain(*rows[1:_SAMPLE_LINES]))
    numbered = [re.fullmatch(r"(\D*)([0-9]{1,9})", cell) for cell in first]
    steps = {(found[1], int(found[2]) - j) if found else None for j, found in enumerate(numbered)}
    if len(steps) > 1 or None in steps or len(rows[0]) < max(3, *map(len, rows)):
        return False
    seconds = (row[min(1, len(row) - 1)] for row in rows[1:_SAMPLE_LINES] if row)
    return not all(re.fullmatch(r"\D*[0-9]+", cell or "0") for cell in seconds)


def _stands_out(first: Sets, uses: Uses) -> bool:
    """Whether a line is unlike the baskets: in its number of unique items, or in their spelling."""
    items = {*chain(*first)}
    others = {str(item): count for item, count in uses.items() if item not in items}
    unique = sum(count == 1 for count in others.values()) / max(1, sum(others.values()))
    return unique ** len(items) < 5 * _RARE or any(
        any(map(mark.search, items)) and 5 * sum(bool(mark.search(item)) for item in others) < len(others)
        for mark in map(re.compile, ("[A-Z]", "[0-9]", " "))
    )


def _refuse_title(
    text: str, baskets: Sets, lines: list[int], uses: Uses, is_header: bool, options: Options
) -> None:
    """A title reads as a basket of items that occur nowhere else. That alone is too little evidence."""
    lonely = [bool(basket) and all(uses[item] == 1 for item in basket) for basket in baskets]
    lonely[0] |= is_header
    for count in range(min(_TITLE_LINES, len(baskets) - 1), 0, -1):
        if not all(lonely[:count]):
            continue
        first = next(islice(split_lines(text), lines[0] - 1, None))
        rest = len(baskets) - count
        are_words = all(not all(map(str.isdecimal, basket)) for basket in baskets[:count])
        is_rare = rest >= _ENOUGH_BASKETS and sum(lonely[count:]) <= rest * _FEW_LONELY
        if (
            (is_rare and _stands_out(baskets[:count], uses))
            or (rest > 1 and lines[count] > lines[count - 1] + 1 and lines[-1] - lines[count] == rest - 1)
            or (are_words and all(map(str.isdecimal, chain(*baskets[count:]))))
            or (count == 1 and is_header)
            or (count == 1 and first.startswith("#") and not first[1:2].isalnum())
        ):
            last = "" if count == 1 else f"-{lines[count - 1]}"
            raise DataError(
                f"{options.where(lines[0])} could be a title or a basket: no other line has the items of "
                f"{excerpt(first)}.",
                "Leave it out with {lines:skip-lines}, or keep it with --no-header (header=False).",
                lines=f"{lines[0]}{last}",
            )

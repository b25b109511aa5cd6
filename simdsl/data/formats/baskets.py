"""Basket files: one set a line."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from simdsl.data.cells import tidy
from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import excerpt, split_lines
from simdsl.data.formats.options import Options
from simdsl.data.formats.records import given_separator, records, split_cells
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError

_TITLE_LINES, _ENOUGH_BASKETS, _FEW_LONELY = 5, 10, 0.05


def read_baskets(text: str, options: Options) -> Dataset:
    labelled = options.labels is not None and options.labels is not False
    if labelled and options.labels is not True and str(options.labels) != "0":
        raise DataError(
            f"{options.name} has no columns. If each line starts with its label, pass --labels 0."
        )
    separator, declarations = given_separator(text, options)
    separator = separator or _separator(text, options)
    baskets, labels, lines = [], [], []
    for line, record, _ in islice(
        records(text, separator, options), declarations + bool(options.header), None
    ):
        items = split_cells(record, separator)
        items = items if record.isascii() else [tidy(item) for item in items]
        if labelled:
            labels.append(items.pop(0))
        baskets.append({*items} - {""})
        lines.append(line)
    if not baskets:
        raise DataError(f"{options.name} is empty.")
    data = from_sets(baskets, labels if labelled else None)
    if options.header is None:
        _refuse_title(text, baskets, lines, options)
    held = set(data.columns or ())
    dropped = [str(item) for item in options.drop if options.like is None or str(item) in held]
    return replace(data, source=options.name, lines=np.array(lines, np.intp)).drop(dropped)


def _refuse_title(text: str, baskets: list[set[str]], lines: list[int], options: Options) -> None:
    """A title looks like a basket of items that occur nowhere else, so it takes one more sign."""
    uses = Counter(chain(*baskets, getattr(options.like, "columns", None) or ()))
    lonely = [all(uses[item] == 1 for item in basket) for basket in baskets]
    for count in range(min(_TITLE_LINES, len(baskets) - 1), 0, -1):
        if not all(lonely[:count]):
            continue
        first = next(islice(split_lines(text), lines[0] - 1, None))
        rest = len(baskets) - count
        are_words = all(not all(map(str.isdecimal, basket)) for basket in baskets[:count])
        if (
            (rest >= _ENOUGH_BASKETS and sum(lonely[count:]) <= rest * _FEW_LONELY)
            or (rest > 1 and lines[count] > lines[count - 1] + 1 and lines[-1] - lines[count] == rest - 1)
            or (are_words and all(map(str.isdecimal, chain(*baskets[count:]))))
            or (count == 1 and first.startswith("#") and not first[1:2].isalnum())
        ):
            last = "" if count == 1 else f"-{lines[count - 1]}"
            raise DataError(
                f"Line {lines[0]} of {options.name} could be a title or a basket: no other line has the "
                f"items of {excerpt(first)}. Leave it out with --skip-lines {lines[0]}{last}, or keep it "
                "with --no-header (header=False)."
            )


def _separator(text: str, options: Options) -> str:
    lines = [line for at, line in enumerate(split_lines(text), 1) if at not in options.skip_lines]
    lines = list(filter(str.strip, lines))[bool(options.header) :]
    below_title = "\n".join(lines[min(_TITLE_LINES, len(lines) // 2) :])
    # Numbered items are by custom separated by spaces; named ones may hold spaces.
    if re.fullmatch(r"[0-9 \n]*", below_title) and re.search(r"\d +\d", below_title):
        return " "
    unquoted, name = re.sub(r'"[^"\n]*"', "", "\n".join(lines)), options.name
    counts = {separator: unquoted.count(separator) for separator in ",;\t"}
    best, second, _ = sorted(counts, key=counts.__getitem__, reverse=True)
    if not counts[best]:
        return " " if re.fullmatch(r"[0-9\s]*", unquoted) else ","
    if 10 * counts[second] > counts[best]:
        raise DataError(
            f"The items of {name} could be separated by {best!r} or {second!r}. Give the --separator."
        )
    return best

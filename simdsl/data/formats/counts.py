"""Baskets whose items have amounts, as in `tea:2, jam:1`, with or without a label before them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from simdsl.data.cells import REAL, tidy
from simdsl.data.dataset import Dataset
from simdsl.data.formats.records import records, split_cells
from simdsl.data.formats.source_file import Options, excerpt
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError

_AMOUNT = re.compile(rf" ?{REAL}")
_AFTER_AMOUNT = re.compile(rf": ?{REAL}(?: *+([,;|\t])| )\s*+\S")
_CLOCK_OR_CODE = re.compile(r"[012]?[0-9]: ?[0-5][0-9]|.*:(?:0[0-9]++|[0-9]{5,}+)")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 20, 1 << 16


def read_counts(text: str, options: Options) -> Dataset:
    separator = options.separator or _separator(text[:_SAMPLE_CHARACTERS])
    labels, baskets, lines = [], [], []
    rows = (row for row in records(text, separator, options) if not row[1].lstrip().startswith("# "))
    for line, record, _ in islice(rows, bool(options.header), None):
        label, items = _split(record, separator)
        basket: dict[str, float] = {}
        for item in items:
            if not (pair := _pair(item)):
                raise DataError(
                    f"On line {line} of {options.name}, {excerpt(item)} is no item:count pair.",
                    "Correct it, leave the line out with {line:skip-lines}, or give another --separator.",
                    line=line,
                )
            basket[pair[0]] = basket.get(pair[0], 0) + pair[1]
        labels.append(label)
        baskets.append(basket)
        lines.append(line)
    if not any(baskets):
        raise DataError(f"{options.name} holds no item:count pairs.")
    if not baskets[0] and options.header is None:
        raise DataError(
            f"{options.where(lines[0])} could be a title or an empty basket.",
            "Leave it out with {line:skip-lines}, or keep it with --no-header (header=False).",
            line=lines[0],
        )
    if any(labels) and not all(labels):
        odd = lines[[*map(bool, labels)].index(2 * labels.count("") > len(labels))]
        raise DataError(
            f"Only some lines of {options.name} start with a label, and line {odd} is unlike most.",
            "Correct it, or leave it out with {line:skip-lines}.",
            line=odd,
        )
    data = from_sets(baskets, labels if all(labels) else None)
    held = data.columns or ()
    dropped = [item for item in map(str, options.drop) if options.like is None or item in held]
    return replace(data, source=options.name, lines=np.array(lines, np.intp)).drop(dropped)


def refuse_counts(text: str, options: Options) -> None:
    """Catches such a file in another reader, to which tea:1 and tea:2 would be unrelated items."""
    top = text[:_SAMPLE_CHARACTERS]
    if ":" not in top or ":" in options.keep or options.keep_all:
        return
    separator = options.separator or _separator(top)
    lines = islice(options.lines(top), _SAMPLE_LINES)
    rows = [_split(line.replace('"', ""), separator)[1] for _, line in lines]
    paired = [row for row in rows if row and all(map(_pair, row[:-1] or row))]
    names = [[item.rpartition(":")[0] for item in row] for row in paired]
    if (
        2 * len(paired) > sum(map(bool, rows))
        and any(len(row) > 1 and _pair(row[-1]) for row in paired)
        # CHEBI:15377 and chr1:1200 share their first part with others of the line.
        and all(len({*row}) == len(row) for row in names)
        and not all(map(_CLOCK_OR_CODE.fullmatch, chain(*paired)))
    ):
        raise DataError(
            f"The lines of {options.name} hold pairs such as {excerpt(paired[0][0])}.",
            "If those are items with their amounts, pass --format counts (format='counts'). To take each as "
            "it is spelt, pass --keep : (keep=':').",
        )


def _separator(top: str) -> str:
    marks = Counter(found[1] or " " for found in _AFTER_AMOUNT.finditer(top))
    return max(marks, key=marks.__getitem__, default="," if "," in top else " ")


def _pair(item: str) -> tuple[str, float] | None:
    name, _, amount = item.rpartition(":")
    return (tidy(name), float(amount)) if name and _AMOUNT.fullmatch(amount) else None


def _split(record: str, separator: str) -> tuple[str, list[str]]:
    """The label, which may also end with a tab or a colon, and the items."""
    cells = [cell for cell in split_cells(record, separator) if cell]
    if not cells:
        return "", []
    first = [part.strip() for part in re.split(r"\t|: (?=.*:)", cells[0], maxsplit=1)]
    if _pair(first[0]):
        return "", [*first, *cells[1:]]
    return tidy(first[0].removesuffix(":")), [*first[1:], *cells[1:]]

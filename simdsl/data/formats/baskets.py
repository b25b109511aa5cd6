"""Basket files: one set a line."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from simdsl.data.cells import tidy
from simdsl.data.dataset import Dataset
from simdsl.data.formats.options import Options
from simdsl.data.formats.records import given_separator, records, split_cells
from simdsl.data.sparse import from_sets
from simdsl.errors import DataError


def read_baskets(text: str, options: Options) -> Dataset:
    labelled = options.labels is not None and options.labels is not False
    if labelled and options.labels is not True and str(options.labels) != "0":
        raise DataError(
            f"{options.name} has no columns. If each line starts with its label, pass --labels 0."
        )
    separator, declarations = given_separator(text, options)
    separator = separator or _separator(text, options.name)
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
    held = set(data.columns or ())
    dropped = [str(item) for item in options.drop if options.like is None or str(item) in held]
    return replace(data, source=options.name, lines=np.array(lines, np.intp)).drop(dropped)


def _separator(text: str, name: str) -> str:
    unquoted = re.sub(r'"[^"\n]*"', "", text)
    counts = {separator: unquoted.count(separator) for separator in ",;\t"}
    best, second, _ = sorted(counts, key=counts.__getitem__, reverse=True)
    if not counts[best]:
        # Numbered items are by custom separated by spaces; named ones may hold spaces.
        return " " if re.fullmatch(r"[0-9\s]*", text) else ","
    if 10 * counts[second] > counts[best]:
        raise DataError(
            f"The items of {name} could be separated by {best!r} or {second!r}. Give the --separator."
        )
    return best

"""mothur's shared file: a table that starts with the cutoff, the group and the number of OTUs."""

import re
from dataclasses import replace

from simdsl.data.dataset import Dataset
from simdsl.data.formats.delimited import read_table
from simdsl.data.formats.signatures import MOTHUR_HEADER
from simdsl.data.formats.source_file import Options, split_lines
from simdsl.errors import DataError

_START = re.compile(r'[\s,;]*+"?([^\s;|"]++(?=[\s;|"])|[^,]++)')
_ROW_NAME = re.compile(r'^"?[0-9]*+"?[\t ,;]')
_COUNT = re.compile(r"[^\t]*+\t[^\t]*+\t([0-9]{1,9})\t")


def read_mothur(text: str, options: Options) -> Dataset:
    lines = ["" if at in options.skip_lines else line for at, line in enumerate(split_lines(text), 1)]
    headers = [i for i, line in enumerate(lines) if MOTHUR_HEADER.match(line)]
    top = headers[0] if headers else 0
    if headers and _has_row_names(lines[top:]):
        lines[top:] = (_ROW_NAME.sub("", line, count=1) for line in lines[top:])
    cutoffs: dict[str, list[int]] = {}
    for i in sorted({*range(top, len(lines))} - {*headers}):
        if lines[i].strip(' \t,;"\x1a') and (start := _START.match(lines[i])):
            cutoffs.setdefault(start[1], []).append(i)
    if not cutoffs:
        raise DataError(f"{options.name} has a header but no rows.")
    chosen = options.sheet or (next(iter(cutoffs)) if len(cutoffs) == 1 else None)
    if chosen not in cutoffs:
        shown = [cutoff[:40] for cutoff in list(cutoffs)[:10]]
        raise DataError(
            f"{options.name} holds a table for each of the labels {', '.join(map(repr, shown))}.",
            "Choose one, as with {label:sheet} (sheet=).",
            label=shown[0],
        )
    kept = {i: lines[i] for i in cutoffs[chosen]}
    first = cutoffs[chosen][0]
    count = _COUNT.match(lines[first])
    if headers:
        # One header may serve several cutoffs, of which the later have fewer OTUs.
        header = max(i for i in headers if i < first)
        kept[header] = lines[header]
        if count and len(cutoffs) > 1:
            kept[header] = "\t".join(lines[header].split("\t")[: 3 + int(count[1])])
    elif not count or int(count[1]) != len(lines[first].rstrip().split("\t")) - 3:
        raise DataError(
            f"{options.where(first + 1)} does not start with a label, a group and the number of OTUs, as in "
            "mothur's shared file.",
            "For an ordinary table, pass --format csv.",
        )
    table = "\n".join(kept.get(i, "") for i in range(max(kept) + 1))
    labels = 1 if options.labels is None else options.labels
    drop = (0, 2, *options.drop) if labels is not False else (0, 1, 2, *options.drop)
    return read_table(table, replace(options, labels=labels, drop=drop, header=bool(headers)))


def _has_row_names(lines: list[str]) -> bool:
    """R and pandas add them when they save the table again, under an empty name or none."""
    header, first = lines[0], next(filter(str.strip, lines[1:]), "")
    if not _ROW_NAME.match(first):
        return False
    if _ROW_NAME.match(header):
        return not _ROW_NAME.match(first, 0, 1)
    mark = next((mark for mark in "\t;," if mark in header), None)
    return len(first.rstrip("\t ;,").split(mark)) == len(header.rstrip("\t ;,").split(mark)) + 1

"""Weka's ARFF. SciPy's reader is not used, as it takes neither sparse rows nor string attributes."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simdsl.data import cells
from simdsl.data.cells import flag_or_number
from simdsl.data.columns import SAMPLE_ROWS
from simdsl.data.dataset import Dataset, csr_rows
from simdsl.data.formats.delimited import read_table
from simdsl.data.formats.labels import find_roles
from simdsl.data.formats.records import join_cells
from simdsl.data.formats.source_file import Options, excerpt, require_size
from simdsl.data.sparse import canonical
from simdsl.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(?:\{{(.*)\}}|([a-z]++))", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+""")
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,\t]*+) *+(?:\t*+,|\t|$)""")
_ENTRY = re.compile(rf"""\s*+([0-9]{{1,10}})\s++({_QUOTED}|(?!['"])[^,]++)\s*+(?:,|$)""")
_MARK = "\u2060"
"""Appended to a declared value such as NA, which the reader of tables would take for missing."""
_NUMERIC, _TEXT = ("numeric", "real", "integer"), ("string", "date")


class _Attribute(NamedTuple):
    name: str
    kind: str
    """numeric; flag or nominal, with their `values`; or text."""
    values: tuple[str, ...] = ()

    @property
    def default(self) -> str:
        """What a sparse row means by leaving it out."""
        return self.values[0] if self.values else "0"


Lines = list[tuple[int, str]]


def read_arff(text: str, options: Options) -> Dataset:
    lines = _statements(text, options)
    attributes = _attributes(lines, options)
    rows = list(lines)
    if not rows or not attributes:
        lacking = "rows after its @data line" if attributes else "@attribute"
        raise DataError(f"{options.name} has no {lacking}.")
    if not any(row.startswith("{") for _, row in rows):
        needs_marks = any(cells.MISSING.intersection(attribute.values) for attribute in attributes)
        for i, (line, row) in enumerate(rows):
            if needs_marks or "'" in row or '"' in row or "\t" in row:
                rows[i] = line, _as_csv(_values(row, options.where(line)), attributes)
        return _table(attributes, rows, options)
    entries = [_entries(row, attributes, options.where(line)) for line, row in rows]
    names = [attribute.name for attribute in attributes]
    roles = find_roles(names, [["0"]] * len(names), options)
    has_text = any(attributes[j].kind in ("nominal", "text") or j in roles.as_text for j in roles.kept)
    if options.long or has_text:
        # Categories cannot be held sparse.
        require_size(8 * len(rows) * len(attributes), options.name)
        defaults = [attribute.default for attribute in attributes]
        full = (_as_csv([row.get(j, cell) for j, cell in enumerate(defaults)], attributes) for row in entries)
        return _table(attributes, [(line, row) for (line, _), row in zip(rows, full, strict=True)], options)
    data = _sparse(attributes, rows, entries, roles.kept, options.name)
    if roles.label is None:
        return data
    labels = tuple(row.get(roles.label, attributes[roles.label].default) for row in entries)
    return replace(data, labels=labels, label_name=names[roles.label])


def _statements(text: str, options: Options) -> Iterator[tuple[int, str]]:
    for number, line in options.lines(text):
        if "%" in line and (before := _BEFORE_COMMENT.match(line)):
            line = before[0]
        if line.strip(" \t\xa0\x1a"):
            yield number, line.strip()


def _attributes(lines: Iterator[tuple[int, str]], options: Options) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        where = options.where(number)
        if line.lower() == "@data":
            return attributes
        if line.lower().startswith("@relation"):
            continue
        if not (found := _ATTRIBUTE.match(line)):
            raise DataError(
                f"{where} is no @relation, @attribute or @data line: {excerpt(line)}.",
                "Correct it, or leave it out with {line:skip-lines}.",
                line=number,
            )
        name, kind = cells.tidy(_unquoted(found[1])), (found[3] or "").lower()
        if found[2] is not None:
            values = tuple(_values(found[2].strip(), where))
            attributes.append(_Attribute(name, "flag" if _are_flags(values) else "nominal", values))
        elif kind in _NUMERIC + _TEXT:
            attributes.append(_Attribute(name, "numeric" if kind in _NUMERIC else "text"))
        else:
            raise DataError(
                f"{where} has the type {excerpt(kind)}. simdsl reads numeric, nominal, string and date."
            )
    raise DataError(f"{options.name} has no @data line.")


def _are_flags(values: tuple[str, ...]) -> bool:
    spelt = {value.lower() for value in values}
    return any(spelt <= words for words in ({"0", "1", *cells.WORDS}, {"y", "n"}, {"t", "f"}))


def _unquoted(cell: str) -> str:
    return re.sub(r"""\\(['"\\%])""", r"\1", cell[1:-1]) if cell[:1] in ("'", '"') else cell.strip()


def _split(pattern: re.Pattern[str], text: str, where: str) -> Iterator[re.Match[str]]:
    start = 0
    while start < len(text):
        if not (found := pattern.match(text, start)):
            rest = excerpt(text[start:])
            raise DataError(f"{where} cannot be read from {rest}. Check its quotes and commas.")
        yield found
        start = found.end()


def _values(text: str, where: str) -> list[str]:
    return [cells.tidy(_unquoted(found[1])) for found in _split(_VALUE, text, where)]


def _entries(row: str, attributes: list[_Attribute], where: str) -> dict[int, str]:
    if not row.startswith("{"):
        values = _values(row, where)
        if len(values) != len(attributes):
            raise DataError(f"{where} has {len(values)} values for {len(attributes)} attributes.")
        return dict(enumerate(values))
    if not row.endswith("}") or re.search(r"\}\s*,\s*\{[^{}]*\}$", row):
        raise DataError(f"{where} is no sparse row in one pair of braces. Weights of rows are not read.")
    matches = _split(_ENTRY, row[1:-1].strip(), where)
    pairs = [(int(found[1]), cells.tidy(_unquoted(found[2]))) for found in matches]
    entries = dict(pairs)
    if len(entries) < len(pairs) or max(entries, default=0) >= len(attributes):
        raise DataError(f"{where} has an index twice, or one past the last attribute, {len(attributes) - 1}.")
    return entries


def _as_csv(row: list[str], attributes: list[_Attribute]) -> str:
    for j, (cell, attribute) in enumerate(zip(row, attributes, strict=False)):
        if cell in cells.MISSING and cell != "?" and cell in attribute.values:
            row[j] += _MARK
    return join_cells(row, ",")


def _table(attributes: list[_Attribute], rows: Lines, options: Options) -> Dataset:
    """Reads the rows as CSV. They keep their line numbers, and a header goes on the line above them."""
    lines = [""] * rows[-1][0]
    for line, row in rows:
        lines[line - 1] = row
    # The first rows set a table's layout, so they must fit the attributes.
    for line, row in rows[:SAMPLE_ROWS]:
        if '"' not in row and row.rstrip(",").count(",") + 1 != len(attributes):
            raise DataError(
                f"{options.where(line)} has {row.count(',') + 1} values for {len(attributes)} attributes.",
                "Correct it, or leave it out with {line:skip-lines}.",
                line=line,
            )
    lines[rows[0][0] - 2] = join_cells([attribute.name or "?" for attribute in attributes], ",")
    ones = set(options.ones)
    nominal = [j for j, a in enumerate(attributes) if a.kind == "nominal" and ones.isdisjoint(a.values)]
    # Under a single column, a table would take an empty line for a missing value.
    gaps = {at for at, row in enumerate(lines, 1) if not row} if len(attributes) == 1 else ()
    options = replace(options, header=True, separator=",", decimal=".", skip_lines=gaps)
    data = read_table("\n".join(lines), replace(options, text=(*options.text, *nominal)))
    unmarked = {j: tuple(text.removesuffix(_MARK) for text in texts) for j, texts in data.categories.items()}
    data = replace(data, categories=unmarked)
    declared = {attribute.name: attribute for attribute in attributes}
    for j, texts in data.categories.items():
        attribute = declared.get(str(data.column_name(j)), _Attribute("", "text"))
        for code, text in enumerate(() if attribute.kind == "text" else texts):
            if cells.kind(text) != "value" if attribute.kind == "numeric" else text not in attribute.values:
                raise _undeclared(text, data.place(int(np.argmax(data.to_dense()[:, j] == code)), j))
    return data


def _undeclared(cell: str, place: str) -> DataError:
    return DataError(
        f"Found {excerpt(cell)} at {place}, which its @attribute line does not allow. Correct either."
    )


def _sparse(
    attributes: list[_Attribute], rows: Lines, entries: list[dict[int, str]], kept: list[int], name: str
) -> Dataset:
    place = {j: new for new, j in enumerate(kept)}
    # An omitted nominal value is the first that is declared, which may be the one that means 1.
    omitted = {j: attributes[j].default for j in kept if flag_or_number(attributes[j].default)}
    require_size(12 * len(omitted) * len(rows), name)
    numbers, indices, starts = [], [], [0]
    for (line, _), row in zip(rows, entries, strict=True):
        for j, cell in (omitted | row).items():
            if j not in place:
                continue
            number = flag_or_number(cell) if cell in attributes[j].values else None
            if cell == "?" or attributes[j].kind == "numeric":
                number = math.nan if cell == "?" else cells.number(cell)
            if number is None:
                raise _undeclared(cell, f"line {line} of {name}, column {attributes[j].name!r}")
            numbers.append(number)
            indices.append(place[j])
        starts.append(len(indices))
    values = csr_rows(np.array(numbers, np.float64), indices, starts, len(kept))
    lines = np.array([line for line, _ in rows], np.intp)
    return Dataset(canonical(values), columns=tuple(attributes[j].name for j in kept), lines=lines)

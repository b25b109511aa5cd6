"""A document as plain text. Lines that are not indented are headings."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from simdsl.ir.tree import Node
from simdsl.present.document import (
    Block,
    Inline,
    Items,
    Listing,
    Outline,
    Phrase,
    Section,
    Table,
    format_form,
    is_form,
)

DEEPEST = 16
"""Lines of an outline are indented no further."""
_TABLE_WIDTH, _NARROWEST_COLUMN = 110, 20


def format_text(document: Block, width: int | None = None) -> str:
    """Without a width, only tables are wrapped."""
    return "\n".join(_lines(document, "", width))


def format_inline(text: Inline) -> str:
    if isinstance(text, tuple):
        return "".join(map(format_inline, text))
    if isinstance(text, Phrase):
        return text.text
    if isinstance(text, Node):
        return str(text).replace(" == ", " = ")
    return format_form(text) if is_form(text) else str(text)


def _lines(block: Block, indent: str, width: int | None) -> Iterator[str]:
    match block:
        case Section(title, blocks, role) if role != "folded":
            if title:
                yield from _wrapped(title, "", "    ", width)
            for part in blocks:
                if isinstance(part, Section) and part.role != "folded":
                    yield ""
                yield from _lines(part, "  " if title else "", width)
        case str() | Phrase() | tuple():
            yield from _wrapped(block, indent, "  ", width)
        case Items(items, is_numbered):
            for number, item in enumerate(items, 1):
                mark = f"{indent}{number}. " if is_numbered else f"{indent}- "
                yield from _wrapped(item, mark, " " * len(mark), width)
        case Outline(lines):
            for number, (depth, line) in enumerate(lines, 1):
                mark = f"{indent}{number:>{len(str(len(lines)))}}. {'  ' * min(depth, DEEPEST)}"
                yield from _wrapped(line, mark, " " * (len(mark) + 1), width)
        case Table():
            yield from (indent + line for line in _table(block, (width or _TABLE_WIDTH) - len(indent)))
        case Listing(lines):
            yield from (f"{indent}  {line}" for line in lines)


def _wrapped(text: Inline, first: str, rest: str, width: int | None) -> list[str]:
    line = format_inline(text)
    if width is None or (isinstance(text, Phrase) and text.role == "headline"):
        return [first + line]
    return textwrap.wrap(line, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _table(table: Table, width: int) -> Iterator[str]:
    """The widest column is narrowed until the table fits."""
    rows = [list(map(format_inline, row)) for row in (table.heading, *table.rows) if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    while table.wraps and sum(widths) + 2 * (len(widths) - 1) > width and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    for row in rows:
        cells = [textwrap.wrap(cell, room or 1) for cell, room in zip(row, widths, strict=True)]
        for line in zip_longest(*cells, fillvalue=""):
            yield "  ".join(map(str.ljust, line, widths)).rstrip()

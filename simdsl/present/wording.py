"""Numbers, formulas and tables, as a reader sees them."""

import textwrap
from collections.abc import Sequence
from html import escape
from itertools import zip_longest
from typing import Any

from simdsl.ir.sympy_text import format_expr

Cell = Any
"""Text, or a SymPy form."""

_NARROWEST = 20


def written(cell: Cell) -> str:
    return cell if isinstance(cell, str) else format_expr(cell)


def text_table(rows: Sequence[Sequence[Cell]], width: int = 110) -> list[str]:
    """The widest column is wrapped as far as is needed."""
    cells = [list(map(written, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > width and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    wrapped = (
        [textwrap.wrap(cell, room or 1) for cell, room in zip(row, widths, strict=True)] for row in cells
    )
    lines = (line for row in wrapped for line in zip_longest(*row, fillvalue=""))
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def html_table(rows: Sequence[Sequence[Cell]], has_heading: bool = True) -> str:
    tags = ["th"] * has_heading + ["td"] * len(rows)
    lines = (
        "".join(f'<{tag} style="text-align: left">{escape(written(cell))}</{tag}>' for cell in row)
        for tag, row in zip(tags, rows, strict=False)
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"

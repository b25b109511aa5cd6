"""Numbers, formulas and tables, as a reader sees them."""

import textwrap
from collections.abc import Sequence
from html import escape
from itertools import zip_longest
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from simdsl.proofs.verdict import readable

Cell = Any
"""Text, or a SymPy form."""

_NARROWEST = 20


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Piecewise(self, expr: Any) -> str:
        *arms, (last, _) = expr.args
        words = [f"{said(value)} if {said(claim)}" for value, claim in arms]
        return ", else ".join(words + [said(last)] * (last is not sympy.nan))

    def _print_Mul(self, expr: Any) -> str:
        """s/(2 - s) rather than -s/(s - 2)."""
        for factor in expr.args if expr.as_coeff_Mul()[0] < 0 else ():
            base, power = factor.as_base_exp()
            if base.is_Add and power.is_odd and any(term.could_extract_minus_sign() for term in base.args):
                others = sympy.Mul.make_args(-sympy.Mul(*(own for own in expr.args if own is not factor)))
                expr = sympy.Mul(*(own for own in others if own != 1), (-base) ** power, evaluate=False)
                break
        return str(super()._print_Mul(expr) if expr.is_Mul else self._print(expr))

    def _print_Float(self, expr: Any) -> str:
        return f"{float(expr):.4g}"

    def _print_Interval(self, expr: Any) -> str:
        return f"[{said(expr.start)}, {said(expr.end)}]"

    def _print_Infinity(self, expr: Any) -> str:
        return "inf"

    def _print_NegativeInfinity(self, expr: Any) -> str:
        return "-inf"

    def _print_NaN(self, expr: Any) -> str:
        return "undefined"


def said(expr: Any) -> str:
    """A SymPy value or condition, in the words of the language."""
    if expr is None:
        return "unknown"
    if isinstance(expr, bool | sympy.logic.boolalg.BooleanFunction | sympy.Rel):
        return readable(expr)
    return readable(_Printer().doprint(expr))


def listed(words: Sequence[str], most: int = 100) -> str:
    """As in "a, b and c", or "a, b and 4 more"."""
    shown = list(words) if len(words) <= most + 1 else [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def written(cell: Cell) -> str:
    return cell if isinstance(cell, str) else said(cell)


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

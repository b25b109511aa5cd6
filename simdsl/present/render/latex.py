"""A document as LaTeX that needs only amsmath. Users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from simdsl.ir.tree import Node
from simdsl.language.signs import COMMANDS
from simdsl.language.syntax import vulgar_parts
from simdsl.language.words import plain_letters
from simdsl.present.document import (
    Block,
    Equation,
    Inline,
    Items,
    Listing,
    Outline,
    Phrase,
    Section,
    Table,
    is_form,
)
from simdsl.present.render.latex_formula import (
    GREEK_COMMANDS,
    TEXT_ESCAPES,
    format_latex_name,
    format_latex_term,
)
from simdsl.present.render.plain_text import DEEPEST, format_inline

_SIGNS = {
    "−–": "-",
    "×": r"\times",
    "·⋅": r"\cdot",
    "∗": "*",
    "÷": r"\div",
    "∕⁄": "/",
    "√": r"\surd",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "′": "'",
    "⁻": "^-",
    **{sign: sign for sign in "<>|"},
    **{raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **GREEK_COMMANDS,
    **COMMANDS,
    **{sign: "{}/{}".format(*vulgar_parts(sign)) for sign in "½⅓⅔¼¾"},
    **{raised: f"^{letter}" for raised, letter in zip("ⁿⁱᵖᵏᵐᵈᶜᵀᴺ", "nipkmdcTN", strict=True)},
    "\u0304\u0305¯": r"\bar{\ }",
    "ȳ": r"\bar y",
}
_ESCAPES = str.maketrans(
    {sign: f"${math}$" for signs, math in _SIGNS.items() for sign in signs} | TEXT_ESCAPES
)


def format_latex(document: Block) -> str:
    return "\n".join(_lines(document, 1))


def _lines(block: Block, level: int) -> Iterator[str]:
    match block:
        case Section(title, blocks, role) if role != "folded":
            if title:
                yield rf"\{'sub' * min(level, 2)}section*{{{_inline(title)}}}"
            for part in blocks:
                if isinstance(part, Section):
                    yield ""
                yield from _lines(part, level + 1)
        case str() | Phrase() | tuple():
            yield rf"{_inline(block)}\par"
        case Equation(_, latex) if latex:
            yield rf"\[ S = {latex} \]"
        case Items(items, is_numbered):
            environment = "enumerate" if is_numbered else "itemize"
            yield rf"\begin{{{environment}}}"
            yield from (rf"  \item{{}} {_inline(item)}" for item in items)
            yield rf"\end{{{environment}}}"
        case Outline(lines):
            for number, (depth, line) in enumerate(lines, 1):
                indent = f"{2.5 + min(depth, DEEPEST)}em"
                mark = rf"\noindent\hangindent={indent}\makebox[{indent}][l]{{{number}.}}"
                yield rf"\par{{\raggedright{mark}{_inline(line)}\par}}"
        case Table(rows, heading):
            count = len(rows[0])
            columns = "l" * (count - 1) + rf"p{{{1.3 / count:.2f}\linewidth}}"
            yield rf"{{\renewcommand{{\arraystretch}}{{1.3}}\noindent\begin{{tabular}}{{{columns}}}"
            if heading:
                yield from (_row(heading), r"  \hline")
            yield from map(_row, rows)
            yield r"\end{tabular}}"
        case Listing(lines):
            yield from (rf"\par\texttt{{{_escaped(line)}}}" for line in lines)


def _row(cells: Sequence[Inline]) -> str:
    return rf"  {' & '.join(map(_inline, cells))} \tabularnewline"


def _inline(text: Inline) -> str:
    if isinstance(text, Node):
        return f"${format_latex_term(text)}$"
    if isinstance(text, tuple):
        return "".join(map(_inline, text))
    return f"${_format_form(text)}$" if is_form(text) else _escaped(format_inline(text))


def _escaped(text: str) -> str:
    return re.sub(r"[\s\u200b\ufeff]+", " ", plain_letters(text)).translate(_ESCAPES)


def _format_form(form: Any) -> str:
    """SymPy would read underscores and endings such as `dot` in a word as markup."""
    import sympy

    return str(
        sympy.latex(form, symbol_names={u: format_latex_name(u.name) for u in form.atoms(sympy.Symbol)})
    )

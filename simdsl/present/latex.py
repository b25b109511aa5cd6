"""SymPy forms and plain text as LaTeX that needs only amsmath. Users' text stays text."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from simdsl.language.syntax import plain_letters
from simdsl.language.views import USAGES
from simdsl.language.words import GREEK, is_letter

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
    **{letter: sympy.latex(sympy.Symbol(name)) for letter, name in GREEK.items()},
}
_ESCAPES = str.maketrans(
    {sign: f"${math}$" for signs, math in _SIGNS.items() for sign in signs}
    | {sign: f"\\{sign}" for sign in "{}$&#_%"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)


def latex_text(text: str) -> str:
    return re.sub(r"[\s\u200b\ufeff]+", " ", plain_letters(text)).translate(_ESCAPES)


def latex_formula(expr: Any) -> str:
    return str(_Printer().doprint(expr))


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, expr: Any, style: str = "plain") -> str:
        """SymPy would read underscores and endings such as `dot` in a word as markup."""
        if not is_letter(expr.name):
            return rf"\text{{{latex_text(expr.name)}}}"
        stem = expr.name.rstrip("'")
        return f"{super()._print_Symbol(sympy.Symbol(stem), style)}{expr.name.removeprefix(stem)}"

    def _hprint_Function(self, func: str) -> str:
        if func in USAGES:
            return rf"\operatorname{{{latex_text(func)}}}"
        return str(super()._hprint_Function(func))

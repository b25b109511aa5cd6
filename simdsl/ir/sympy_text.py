"""SymPy forms in the words of the language."""

from typing import Any

import sympy
from sympy.printing.str import StrPrinter


class _LanguagePrinter(StrPrinter):  # type: ignore[misc]
    def _print_Piecewise(self, expr: Any) -> str:
        *arms, (last, _) = expr.args
        words = [f"{format_expr(value)} if {format_expr(claim)}" for value, claim in arms]
        return ", else ".join(words if last is sympy.nan else [*words, format_expr(last)])

    def _print_Mul(self, expr: Any) -> str:
        """s/(2 - s) rather than -s/(s - 2)."""
        for factor in expr.args if expr.as_coeff_Mul()[0] < 0 else ():
            base, power = factor.as_base_exp()
            if base.is_Add and power.is_odd and any(term.could_extract_minus_sign() for term in base.args):
                others = sympy.Mul.make_args(-sympy.Mul(*(u for u in expr.args if u is not factor)))
                expr = sympy.Mul(*(u for u in others if u != 1), (-base) ** power, evaluate=False)
                break
        return str(super()._print_Mul(expr) if expr.is_Mul else self._print(expr))

    def _print_Float(self, expr: Any) -> str:
        return f"{float(expr):.4g}"

    def _print_Interval(self, expr: Any) -> str:
        return f"[{format_expr(expr.start)}, {format_expr(expr.end)}]"

    def _print_Infinity(self, expr: Any) -> str:
        return "inf"

    def _print_NegativeInfinity(self, expr: Any) -> str:
        return "-inf"

    def _print_NaN(self, expr: Any) -> str:
        return "undefined"


def format_expr(expr: Any) -> str:
    """A SymPy value or condition, in the words of the language."""
    if expr is None:
        return "unknown"
    if isinstance(expr, bool | sympy.logic.boolalg.BooleanFunction | sympy.Rel):
        return format_plain(expr)
    return format_plain(_LanguagePrinter().doprint(expr))


def format_plain(expr: Any) -> str:
    """SymPy's own text, with only its operators and names of functions changed to the language's."""
    if isinstance(expr, sympy.And | sympy.Or):
        parts = (f"({format_plain(u)})" if isinstance(u, sympy.Or) else format_plain(u) for u in expr.args)
        return f" {type(expr).__name__.lower()} ".join(sorted(parts))
    if isinstance(expr, sympy.Rel):
        return f"{format_plain(expr.lhs)} {expr.rel_op} {format_plain(expr.rhs)}"
    text = (
        str(expr).replace("**", "^").replace("Abs(", "abs(").replace("Max(", "max(").replace("Min(", "min(")
    )
    return text.replace("oo", "inf") if text in ("oo", "-oo") else text

"""Solving f(t) = value in SymPy, where f is a chain of functions, powers and low-degree fractions."""

from collections.abc import Iterator

import sympy

from simdsl.ir.functions import FUNCTIONS, Function
from simdsl.ir.sympy_form import FORMS, Expr, is_small, row_of
from simdsl.proofs.smt.axioms import undoes


def undone(row: Function, value: Expr) -> Expr:
    """The row's inverse at this value, by name if the table has a function for it."""
    assert row.inverse
    named = (other for other in FUNCTIONS.values() if undoes(row, other) and other.domain == row.image)
    return next((other.apply for other in named), row.inverse)(FORMS, value)


def solutions(expr: Expr, value: Expr, t: Expr) -> Iterator[Expr]:
    """Candidates for t, to be checked unless there is just one and every function has a slope."""
    if expr == t:
        yield value
    elif (row := row_of(expr)) and row.inverse:
        yield from solutions(expr.args[0], undone(row, value), t)
    elif expr.is_Pow and not expr.base.has(t):
        yield from solutions(expr.exp, sympy.log(value) / sympy.log(expr.base), t)
    elif expr.is_Pow and not expr.exp.is_Integer and not expr.exp.has(t):
        yield from solutions(expr.base, value ** (1 / expr.exp), t)
    elif expr.has(t) and expr not in (kernels := _kernels(expr, t)):
        if len(kernels) == 1:
            kernel, unknown = kernels.pop(), sympy.Dummy()
            for root in _roots(expr.xreplace({kernel: unknown}) - value, unknown):
                yield from solutions(kernel, root, t)
        elif (square := tidied(tidied(expr) ** 2)).is_rational_function(t):
            yield from _roots(square - value**2, t)


def _kernels(expr: Expr, t: Expr | None) -> set[Expr]:
    """The parts in which it is rational; given t, only those that have t in them."""
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return set().union(*(_kernels(arg, t) for arg in expr.args))
    return {expr} if t is None or expr.has(t) else set()


def _roots(expr: Expr, unknown: Expr) -> list[Expr]:
    hidden, names = _hide_functions(expr)
    if not is_small(hidden):
        return []
    top = sympy.Poly(sympy.cancel(hidden).as_numer_denom()[0], unknown)
    match [sympy.factor(part).xreplace(names) for part in top.all_coeffs()]:
        case [slope, level]:
            return [-level / slope]
        case [first, second, third] if second != 0:
            root = sympy.sqrt(sympy.factor(second**2 - 4 * first * third))
            return [(sign * root - second) / (2 * first) for sign in (1, -1)]
        case [first, *middle, last] if not any(middle):
            return [sign * (-last / first) ** sympy.Rational(1, top.degree()) for sign in (1, -1)]
    return []


def _hide_functions(expr: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """A rational function of plain symbols, which SymPy handles quickly, and what they stand for."""
    parts = {part: sympy.Dummy() for part in _kernels(expr, None) if part.args}
    return expr.xreplace(parts), {name: part for part, name in parts.items()}


def simplified(expr: Expr) -> Expr:
    return min(sympy.simplify(expr) if is_small(expr) else expr, expr, key=sympy.count_ops)


def tidied(expr: Expr) -> Expr:
    """Factored wherever that is shorter, from the inside out."""
    hidden, names = _hide_functions(expr)
    tidy = {
        name: part.func(*map(tidied, part.args)) if not part.is_Piecewise else part
        for name, part in names.items()
    }
    hidden, names = _hide_functions(hidden.xreplace(tidy))
    forms = [hidden]
    if is_small(hidden):
        top, bottom = sympy.fraction(factored := sympy.factor(hidden))
        forms += [factored, -top / sympy.expand(-bottom)]
    return min((form.xreplace(names) for form in reversed(forms)), key=sympy.count_ops)

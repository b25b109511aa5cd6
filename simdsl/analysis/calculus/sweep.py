"""Sign charts in one variable: its interval is swept from the left, in stretches with symbolic ends."""

from collections.abc import Callable, Iterator
from functools import reduce
from math import prod
from typing import TypeVar

import sympy

from simdsl.analysis.calculus.conditions import SolverCase
from simdsl.ir.functions import EXP
from simdsl.ir.sympy_form import FORMS, Expr, NoValue, is_small, row_of, to_sympy
from simdsl.proofs.smt.axioms import range_of

T = TypeVar("T")

_MOST_STRETCHES = 24
_HIGHEST_DEGREE = 40


class Stretch:
    """It begins at `start`, and `end` moves left until every sign that was asked for holds throughout."""

    def __init__(self, variable: Expr, start: Expr, end: Expr, case: SolverCase) -> None:
        self.variable, self.start, self.end, self.case = variable, start, end, case
        self._signs: dict[Expr, int] = {}

    def sign(self, expr: Expr) -> int:
        if expr not in self._signs:
            self._signs[expr] = self._sign(expr)
        return self._signs[expr]

    def is_zero(self, expr: Expr) -> bool:
        return self.sign(expr) == 0

    def _sign(self, expr: Expr) -> int:
        """Raises NoValue if the zeros have no closed form."""
        if not expr.has(self.variable) or expr.is_positive or expr.is_negative:
            return self.case.sign(expr)
        frozen, meanings = freeze(expr, self.variable)
        sides = sympy.together(frozen).as_numer_denom()
        if any(u.is_Add and sympy.total_degree(u, *frozen.free_symbols) > _HIGHEST_DEGREE for u in sides):
            raise NoValue
        factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.factor(frozen))]
        return int(prod(self._factor_sign(base, meanings) ** abs(power) for base, power in factors))

    def _factor_sign(self, factor: Expr, meanings: dict[Expr, Expr]) -> int:
        whole = factor.xreplace(meanings)
        moving = [part for part in factor.free_symbols if meanings.get(part, part).has(self.variable)]
        if not moving or whole.is_positive or whole.is_negative:
            return self.case.sign(whole)
        if roots := [part for part in moving if _is_square_root(meanings.get(part, part))]:
            return self._sign_with_root(factor, min(roots, key=lambda root: root.dummy_index), meanings)
        if len(moving) > 1:
            return self._constant_sign(whole)
        kernel = meanings.get(moving[0], moving[0])
        return self._polynomial_sign([c.xreplace(meanings) for c in _coefficients(factor, moving[0])], kernel)

    def _constant_sign(self, expr: Expr) -> int:
        after = [self.variable > self.start] if self.start.is_finite else []
        for sign in (1, -1):
            if not self.case.allows(sign * expr <= 0, *after):
                return sign
        raise NoValue

    def _sign_with_root(self, factor: Expr, root: Expr, meanings: dict[Expr, Expr]) -> int:
        """u + v sqrt(w) has the sign of u and v where they agree, and else that of the larger."""
        radicand, rising = meanings[root].base, _coefficients(factor, root)[::-1]
        u, v = (
            sympy.Add(*(c * radicand**k for k, c in enumerate(rising[odd::2]))).xreplace(meanings)
            for odd in (0, 1)
        )
        if self.sign(u) * self.sign(v) >= 0:
            return self.sign(u) or self.sign(v)
        return self.sign(u) * self.sign(u**2 - v**2 * radicand)

    def _polynomial_sign(self, coefficients: list[Expr], kernel: Expr) -> int:
        lead, *rest = coefficients
        if not rest or not (side := self.case.sign(lead)):
            return self._polynomial_sign(rest, kernel) if rest else self.case.sign(lead)
        if not any(c != 0 for c in rest[:-1]) and (len(rest) == 1 or kernel.is_nonnegative):
            return side * self._above(kernel ** len(rest), -rest[-1] / lead)
        if len(rest) == 2:
            square = sympy.factor(rest[0] ** 2 - 4 * lead * rest[1])
            if self.case.sign(square) < 0:
                return side
            roots = [(way * sympy.sqrt(square) - rest[0]) / (2 * lead) for way in (-1, 1)]
        elif all(c.is_Rational for c in coefficients):
            roots = sympy.Poly(coefficients, sympy.Dummy()).real_roots()
        else:
            return self._constant_sign(sympy.Add(*(c * kernel**k for k, c in enumerate(coefficients[::-1]))))
        return side * prod(self._above(kernel, root) for root in roots)

    def _above(self, kernel: Expr, level: Expr) -> int:
        """The sign of kernel - level."""
        if kernel == self.variable:
            if self.case.compare(self.start, level) >= 0:
                return 1
            self.end = level if self.case.compare(self.end, level) > 0 else self.end
            return -1
        if (row := row_of(kernel)) and row.inverse and row is not EXP and (ends := range_of(row)):
            for bound, side in zip(ends, (1, -1), strict=True):
                if side * self.case.compare(level, to_sympy(bound)) <= 0:
                    return side
            return row.slope * self.sign(kernel.args[0] - row.inverse(FORMS, level))
        base, power = kernel.as_base_exp()
        if power == 1 or (base.has(self.variable) and power.has(self.variable)):
            raise NoValue
        if self.case.sign(level) <= 0:
            return 1
        if power.has(self.variable):
            return self.sign(power * sympy.log(base) - sympy.expand_log(sympy.log(level)))
        return self.case.sign(power) * self.sign(base - level ** (1 / power))


def stretches(
    study: Callable[[Stretch], T], variable: Expr, ends: tuple[Expr, Expr], case: SolverCase
) -> Iterator[tuple[Stretch, T]]:
    start, end = ends
    for _ in range(_MOST_STRETCHES):
        stretch = Stretch(variable, start, end, case)
        yield stretch, study(stretch)
        if stretch.end == end:
            return
        start = stretch.end
    raise NoValue


def freeze(expr: Expr, variable: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """As a rational function of its kernels, and the kernel of each symbol. Powers of one base share one."""
    atoms, stack = set(), [expr]
    while stack:
        part = stack.pop()
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            stack.extend(part.args)
        elif not part.is_Atom or part is sympy.E:
            atoms.add(part)
    families: dict[tuple[Expr, Expr], dict[Expr, Expr]] = {}
    for atom in sorted(atoms, key=sympy.default_sort_key):
        base, power = atom.as_base_exp()
        size, shape = power.as_content_primitive()
        size, shape = (-size, -shape) if shape.could_extract_minus_sign() else (size, shape)
        families.setdefault((base, shape), {})[atom] = size
    replacements, meanings = {}, {}
    for (base, shape), sizes in families.items():
        is_own_root = base == variable and shape == 1
        unit = reduce(sympy.gcd, sizes.values(), sympy.S.One if shape == 1 else sympy.S.Zero)
        symbol = sympy.Dummy()
        meanings[symbol] = base ** (unit * shape)
        if is_own_root:
            replacements[variable] = symbol ** (1 / unit)
        for atom, size in sizes.items():
            whole = sympy.floor(size) if shape == 1 and unit < 1 and base.is_rational_function() else 0
            replacements[atom] = (base**whole).xreplace(replacements) * symbol ** ((size - whole) / unit)
    return expr.xreplace(replacements), meanings


def neat(expr: Expr) -> Expr:
    """The shortest of it factored, cancelled and as it is."""
    if expr.is_Atom or not is_small(expr) or expr.has(sympy.Piecewise):
        return expr
    frozen, meanings = freeze(expr, sympy.S.Zero)
    forms = (sympy.factor(frozen), sympy.cancel(frozen), frozen)
    return min((form.xreplace(meanings) for form in forms), key=sympy.count_ops)


def _is_square_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp is sympy.S.Half and not expr.base.is_Symbol)


def _coefficients(polynomial: Expr, symbol: Expr) -> list[Expr]:
    return list(sympy.Poly(polynomial, symbol).all_coeffs())

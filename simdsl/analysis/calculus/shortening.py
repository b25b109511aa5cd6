"""The shortest of a few equal forms: as it is, or factored, with each sum flat or nested."""

from collections import defaultdict
from contextlib import suppress
from functools import cache, lru_cache

import sympy
from sympy import S

from simdsl.analysis.calculus.factoring import Ring, factored, rebuilt
from simdsl.ir.polynomials import Poly, TooHard
from simdsl.ir.symbols import COUNTS
from simdsl.ir.sympy_form import Expr

_BUDGET, _MOST_NESTED, _MOST_DIVISORS = 40_000, 40, 8


def with_n(expr: Expr) -> Expr:
    """For a reader: n in place of a + b + c + d."""

    def joined(total: Expr) -> Expr:
        terms = _count_terms(total)
        return total - sympy.Add(*terms) + terms[0].as_coeff_Mul()[0] * sympy.Symbol("n")

    return expr.replace(lambda part: part.is_Add and bool(_count_terms(part)), joined)


def _count_terms(total: Expr) -> list[Expr]:
    """The terms of a sum that make up a multiple of a + b + c + d, if it has such."""
    terms = [u for u in total.args if getattr(u.as_coeff_Mul()[1], "name", "") in COUNTS]
    return terms if len(terms) == len(COUNTS) and len({u.as_coeff_Mul()[0] for u in terms}) == 1 else []


@lru_cache(maxsize=20_000)
def length(expr: Expr) -> int:
    """About that of its text, with n. Printing every candidate would take longer than finding it."""
    if expr.is_Rational:
        return 1 + (abs(int(expr.p)).bit_length() * 3 // 10) + (0 if expr.q == 1 else 1 + length(S(expr.q)))
    if expr.is_Atom:
        return len(getattr(expr, "name", "pi"))
    if expr.is_Add:
        merged = _count_terms(expr)[1:]
        return sum(length(term) + 3 for term in expr.args if term not in merged) - 3
    if expr.is_Mul:
        roots = [factor.exp for factor in expr.args if _is_root(factor)]
        spared = len("sqrt()") * (len(roots) - len(set(roots)))
        return sum(_bracketed(factor) + 1 for factor in expr.args if factor != -1) - 1 - spared
    if expr.is_Pow:
        if expr.exp.is_Rational and abs(expr.exp) is S.Half:
            return _bracketed(expr.base) + len("sqrt()")
        return _bracketed(expr.base) + (0 if expr.exp == -1 else 1 + _bracketed(expr.exp))
    if expr.func is sympy.sign:  # A reader has to work out its two cases.
        return 2 * length(expr.args[0]) + len("sign()") + len(" if , else ")
    return sum(length(arg) + 2 for arg in expr.args) + (len(type(expr).__name__) if expr.is_Function else 0)


def _is_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and not expr.exp.is_Integer and expr.base.is_positive)


def for_users(expr: Expr) -> Expr:
    """Over symbols without assumptions, where SymPy lets like roots of positive factors stand as one."""

    @cache
    def plain(part: Expr) -> Expr:
        if part.is_Atom:
            return sympy.Symbol(part.name) if part.is_Symbol else part
        if not part.is_Mul:
            return part.func(*map(plain, part.args))
        bases = defaultdict(list)
        for factor in part.args:
            base, exponent = factor.args if _is_root(factor) else (factor, S.One)
            bases[exponent].append(plain(base))
        whole = bases.pop(S.One, [])
        return sympy.Mul(*whole, *(sympy.Mul(*group) ** exponent for exponent, group in bases.items()))

    return plain(expr)


def _bracketed(expr: Expr) -> int:
    return length(expr) + (2 if expr.is_Add and length(expr) > 1 else 0)


class Shortening:
    """The result equals the form wherever that has a value. All calls draw on one budget of characters."""

    def __init__(self) -> None:
        self._budget = _BUDGET
        self.shortest, self._nested = cache(self._choose), cache(self._nest)
        self._spellings: dict[Expr, Expr] = {}
        """How the form itself writes each irreducible sum."""

    def _choose(self, expr: Expr) -> Expr:
        plain = rebuilt(expr, self.shortest)
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow) or length(expr) > self._budget:
            return plain
        self._budget -= length(expr)
        size, base = (whole := factored(expr)).as_coeff_Mul()
        if base.is_Add:
            self._spellings.setdefault(base, plain / size)
        gathered = sympy.factor_terms(plain, clear=True) if plain.is_Add else plain
        return min(self._written(whole), plain, gathered, key=length)

    def _written(self, form: Expr) -> Expr:
        if not form.is_Add:
            return rebuilt(form, self._written) if form.is_Mul or form.is_Pow else self.shortest(form)
        return min(self._nested(form), self._spellings.get(form, form), key=length)

    def _nest(self, total: Expr) -> Expr:
        with suppress(TooHard):
            if 2 < len(total.args) <= _MOST_NESTED and self._budget > length(total):
                self._budget -= length(total)
                ring = Ring(total)
                counts = sympy.Add(*(u for u in ring.kernels if u.is_Symbol and u.name in COUNTS))
                known = (u for u in (counts, *self._spellings) if u.is_Add and u.is_polynomial())
                usable = (u for u in known if u.atoms(sympy.Symbol) <= set(ring.kernels) and u != total)
                sums = [ring.term(u).top for u in sorted(usable, key=length)[:_MOST_DIVISORS]]
                ring.kernels = list(map(self._written, ring.kernels))
                return _horner(ring.whole.top, sums, ring) / ring.flat(ring.whole.bottom)
        return rebuilt(total, self._written)


def _horner(poly: Poly, sums: list[Poly], ring: Ring) -> Expr:
    """Greedily: a polynomial is g*q + r, for the variable or known sum g that spares most."""

    def width(part: Poly) -> int:
        if part in sums:
            return length(ring.flat(part))
        return sum(2 + sum(2 if k == 1 else 4 for k in degrees if k) for degrees in part.monoms()) - 3

    def cost(rest: Poly) -> int:
        factors = (factor for part in (poly - rest, rest) for factor in part.factor()[1])
        return sum(width(u) + (3 if len(u) > 1 else 1) + (2 if k > 1 else 0) for u, k in factors)

    rests = (rest for divisor in (*ring.context.gens(), *sums) for rest in _remainders(poly, divisor))
    rest = min((u for u in rests if 0 < len(u) <= len(poly) > 2 and u != poly), key=cost, default=None)
    if rest is None or cost(rest) >= width(poly):
        return ring.flat(poly)
    parts = (ring.factors(part, lambda u: _horner(u, sums, ring)) for part in (poly - rest, rest))
    return sympy.Add(*(sympy.Mul(*factors) for factors in parts))


def _remainders(poly: Poly, divisor: Poly) -> list[Poly]:
    """A linear divisor can eliminate any of its variables."""
    if divisor.total_degree() > 1:
        return [poly % divisor]
    gens = divisor.context().gens()
    roots = ((u, u - divisor / slope) for i, u in enumerate(gens) if (slope := divisor.derivative(i)))
    return [poly.compose(*(root if v == u else v for v in gens)) for u, root in roots]

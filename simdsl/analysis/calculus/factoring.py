"""SymPy forms as products of irreducible polynomials in their kernels, within limits of size.

A kernel is what is no sum, product or whole power: a symbol, a root, a logarithm.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, reduce
from operator import add, mul

import sympy
from sympy import S

from simdsl.analysis.calculus.sweep import freeze
from simdsl.ir.polynomials import Poly, Term, TooHard, polynomial_ring, to_fraction
from simdsl.ir.sympy_form import Expr

_MOST_TERMS, _MOST_KERNELS, _HIGHEST_DEGREE = 1200, 24, 48
_MOST_SPLIT_TERMS, _HIGHEST_SPLIT_DEGREE = 200, 20
"""FLINT takes time exponential in the degree to factor some sums, such as u^32 - v^30 + 1."""


class Ring:
    """FLINT's rational functions in the kernels of a form. Raises TooHard where they grow too large."""

    def __init__(self, expr: Expr) -> None:
        frozen, meanings = freeze(expr, S.Zero)
        atoms = [atom for atom in frozen.atoms() if not atom.is_Rational]
        if len(atoms) > _MOST_KERNELS or frozen.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
            raise TooHard
        atoms.sort(key=lambda atom: sympy.default_sort_key(meanings.get(atom, atom)))
        self.kernels = [meanings.get(atom, atom) for atom in atoms]
        self._roots = [kernel for kernel in self.kernels if kernel.is_Pow]
        self.context = polynomial_ring(len(atoms) or 1)
        self._variables = dict(zip(atoms, self.context.gens(), strict=False))
        self.term = cache(self._term)
        self.whole = self.term(frozen)

    def _term(self, part: Expr) -> Term:
        if part.is_Rational:
            return Term(self.context.constant(part.p) / part.q)
        if part.is_Add or part.is_Mul:
            join = add if part.is_Add else mul
            return reduce(lambda u, v: _small(join(u, v)), map(self.term, part.args))
        if part.is_Pow and part.exp.is_Integer and abs(part.exp) <= _HIGHEST_DEGREE:
            factor = self.term(part.base) ** (1 if part.exp > 0 else -1)
            return reduce(lambda u, v: _small(u * v), [factor] * abs(part.exp))
        if part not in self._variables:
            raise TooHard
        return Term(self._variables[part])

    def flat(self, poly: Poly) -> Expr:
        monomials = ((size, map(pow, self.kernels, map(int, degrees))) for degrees, size in poly.terms())
        return sympy.Add(*(sympy.Mul(S(to_fraction(size)), *powers) for size, powers in monomials))

    def factors(self, poly: Poly, written: Callable[[Poly], Expr]) -> list[Expr]:
        """Their product is the polynomial. A large part stays whole, and so does a binomial in roots."""
        size, parts = poly.factor_squarefree()
        found = []
        for part, power in parts:
            is_small = len(part) <= _MOST_SPLIT_TERMS and part.total_degree() <= _HIGHEST_SPLIT_DEGREE
            is_brief = len(part) == 2 and self.flat(part).has(*self._roots)
            scale, factors = part.factor() if is_small and not is_brief else (1, [(part, 1)])
            size *= scale**power
            for factor, times in factors:
                way = -1 if 2 * sum(u < 0 for u in factor.coeffs()) > len(factor) else 1
                size *= way ** (power * times)
                found.append(written(way * factor) ** int(power * times))
        return [S(to_fraction(size)), *found]


def _small(term: Term) -> Term:
    if any(len(u) > _MOST_TERMS or u.total_degree() > _HIGHEST_DEGREE for u in (term.top, term.bottom)):
        raise TooHard
    return term


def factored(expr: Expr) -> Expr:
    """It equals the form wherever that has a value. A sum that is too large stays as it is."""
    once = _factored(expr)
    # The ring does not know that the square of a root is its radicand, but SymPy does.
    return _factored(once) if any(not power.exp.is_Integer for power in once.atoms(sympy.Pow)) else once


@lru_cache(maxsize=5000)
def _factored(expr: Expr) -> Expr:
    if expr.is_Pow:
        return sympy.expand_power_base(rebuilt(expr, _factored), deep=False)
    if not expr.is_Add:
        return rebuilt(expr, _factored) if expr.is_Mul or expr.func is sympy.Abs else expr
    with suppress(TooHard):
        ring = Ring(_with_factored_kernels(expr))
        top, bottom = (ring.factors(side, ring.flat) for side in (ring.whole.top, ring.whole.bottom))
        return product([*top, *(1 / factor for factor in bottom)])
    return expr


@lru_cache(maxsize=5000)
def _with_factored_kernels(part: Expr) -> Expr:
    """So that positive factors come out from under a root."""
    is_rational = part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer)
    return rebuilt(part, _with_factored_kernels) if is_rational else _factored(part)


def product(factors: Sequence[Expr]) -> Expr:
    """SymPy's own multiplies a number into a lone sum."""
    sizes, rests = zip(*(factor.as_coeff_Mul() for factor in factors), strict=True)
    size, rest = sympy.Mul(*sizes), sympy.Mul(*rests)
    return sympy.Mul(size, rest, evaluate=False) if rest.is_Add and abs(size) not in (0, 1) else size * rest


def rebuilt(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    args = tuple(map(change, expr.args))
    return expr if args == expr.args else product(args) if expr.is_Mul else expr.func(*args)

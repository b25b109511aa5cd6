"""Whether SymPy conditions can hold together, as Z3 sees it.

Polynomials, quotients and roots are translated exactly. Any other term becomes an unknown of which only
true things are said: its sign, its bounds, and that its function is monotone. So "no" is always right, and
"yes" is given only where nothing was left out.
"""

import operator
from collections.abc import Iterable
from functools import cache, lru_cache, reduce
from itertools import combinations
from typing import Any

import sympy
import z3

from simdsl.symbolic.cases import Expr

_EFFORT = 400_000
_HIGHEST_POWER = 24
_RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
# Functions that rise strictly on all of their domain, and one point of each.
_RISING = {sympy.exp: (0, 1), sympy.log: (1, 0), sympy.atan: (0, 0), sympy.tanh: (0, 0), sympy.asin: (0, 0)}


def satisfiable(claims: Iterable[Expr], given: Iterable[Expr] = ()) -> bool | None:
    """None if it is not clear. `given` is taken to be possible, so its unrelated parts are left out."""
    chosen, others = set(map(sympy.S, claims)), set(given)
    while linked := {claim for claim in others if any(_overlap(claim, own) for own in chosen)}:
        chosen, others = chosen | linked, others - linked
    return False if sympy.false in chosen else _solve(frozenset(chosen - {sympy.true}))


def _overlap(first: Expr, second: Expr) -> bool:
    return not first.free_symbols.isdisjoint(second.free_symbols)


@lru_cache(maxsize=20_000)
def _solve(claims: frozenset[Expr]) -> bool | None:
    translation = _Translation()
    solver = z3.Tactic("qfnra-nlsat").solver()
    solver.set("rlimit", _EFFORT)
    solver.add(*map(translation.term, sorted(claims, key=hash)))
    solver.add(*translation.axioms())
    answer = solver.check()
    return False if answer == z3.unsat else True if answer == z3.sat and translation.is_exact else None


class _Translation:
    def __init__(self) -> None:
        self.term = cache(self._term)
        self.is_exact = True
        self._facts: list[Any] = []
        self._points: dict[Expr, list[tuple[Any, Any]]] = {}

    def axioms(self) -> list[Any]:
        pairs = (pair for points in self._points.values() for pair in combinations(points, 2))
        return self._facts + [z3.And((u < v) == (f < g), (u == v) == (f == g)) for (u, f), (v, g) in pairs]

    def _term(self, expr: Expr) -> Any:
        if expr.is_Rational:
            return z3.RealVal(f"{expr.p}/{expr.q}")
        if expr.is_Relational:
            return getattr(operator, _RELATIONS[expr.rel_op])(*map(self.term, expr.args))
        if isinstance(expr, sympy.And | sympy.Or | sympy.Not):
            return getattr(z3, type(expr).__name__)(*map(self.term, expr.args))
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self.term, expr.args))
        if expr.is_Pow and expr.exp.is_Rational and max(abs(expr.exp.p), expr.exp.q) <= _HIGHEST_POWER:
            return self._power(expr.base, expr.exp)
        return self._unknown(expr)

    def _power(self, base: Expr, exponent: Expr) -> Any:
        if exponent.q > 1 and exponent.p == 1:
            root, whole = z3.FreshReal(), self.term(base)
            self._facts.append(z3.Implies(whole >= 0, z3.And(root >= 0, _times(root, exponent.q) == whole)))
            return root
        unit = self.term(sympy.Pow(base, sympy.Rational(1, exponent.q)))
        return _times(unit, exponent.p) if exponent > 0 else 1 / _times(unit, -exponent.p)

    def _unknown(self, expr: Expr) -> Any:
        value = z3.FreshReal()
        self.is_exact &= bool(expr.is_Symbol)
        signs = {
            "positive": value > 0,
            "nonnegative": value >= 0,
            "negative": value < 0,
            "nonzero": value != 0,
        }
        self._facts += [fact for name, fact in signs.items() if getattr(expr, f"is_{name}")]
        if expr is sympy.pi:
            self._facts += [value > z3.RealVal("3.14159265358"), value < z3.RealVal("3.14159265359")]
        if expr.is_Pow:
            base, power = map(self.term, expr.args)
            growth = (base - 1) * power
            orders = z3.And(value > 0, (value > 1) == (growth > 0), (value == 1) == (growth == 0))
            self._facts.append(z3.Implies(base > 0, orders))
        if expr.func in _RISING:
            known = self._points.setdefault(expr.func, [tuple(map(z3.RealVal, _RISING[expr.func]))])
            known.append((self.term(expr.args[0]), value))
        if expr.func in (sympy.sin, sympy.cos, sympy.tanh):
            self._facts += [value >= -1, value <= 1]
        if expr.func in (sympy.atan, sympy.asin, sympy.acos):
            top = self.term(sympy.pi if expr.func is sympy.acos else sympy.pi / 2)
            self._facts += [value >= top - self.term(sympy.pi), value <= top]
            self._facts += [value != top, value != -top] if expr.func is sympy.atan else []
        if expr.func is sympy.tan:
            angle = self.term(expr.args[0])
            self._facts.append(z3.Implies(z3.And(angle > 0, 2 * angle < self.term(sympy.pi)), value > 0))
        return value


def _times(base: Any, count: int) -> Any:
    return reduce(operator.mul, [base] * count)

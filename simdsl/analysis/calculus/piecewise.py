"""The outcomes of all cases as one SymPy form, with conditions that are short to read."""

from collections.abc import Iterable, Sequence

import sympy

from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.analysis.calculus.solver_cases import Outcome
from simdsl.ir.sympy_form import Expr


def joined(outcomes: Iterable[Outcome[Expr]], given: Sequence[Expr] = ()) -> Expr:
    """One expression over plain symbols for all the cases: a Piecewise where they differ."""
    groups: dict[Expr, list[Expr]] = {}
    # Cases with an equation come last, as they are mostly the edge of another.
    for conditions, result in sorted(outcomes, key=lambda outcome: len(_solved(outcome.conditions))):
        solved = _solved(conditions)
        simplest = sorted(groups, key=sympy.count_ops)
        same = (other for other in simplest if _agree(other.subs(solved), result.subs(solved)))
        groups.setdefault(next(same, result), []).append(sympy.And(*conditions))
    ordered = sorted(groups, key=lambda result: (result is sympy.nan, not result.free_symbols))
    arms = [(plain(result), shortest(sympy.Or(*groups[result]), given)) for result in ordered[:-1]]
    return sympy.Piecewise(*arms, (plain(ordered[-1]), True))


def shortest(condition: Expr, given: Sequence[Expr] = ()) -> Expr:
    """The same condition for a reader: one of its own comparisons, if that says it all."""
    comparisons = sorted(condition.atoms(sympy.Rel), key=sympy.default_sort_key)
    relations = (sympy.Eq, sympy.Gt, sympy.Lt, sympy.Ge, sympy.Le, sympy.Ne)
    for candidate in (relation(*part.args) for part in comparisons for relation in relations):
        differences = sympy.Or(condition & ~candidate, candidate & ~condition)
        if satisfiable([differences], given) is False:
            condition = candidate
            break
    return plain(_real_everywhere(condition, given)).replace(lambda part: part.is_Relational, _balanced)


def _real_everywhere(condition: Expr, given: Sequence[Expr]) -> Expr:
    """A root or a logarithm was taken in one case only, but a condition is evaluated in all."""

    def may_fail(part: Expr) -> bool:
        is_partial = isinstance(part, sympy.log) or (part.is_Pow and not part.exp.is_integer)
        return is_partial and satisfiable([part.args[0] < 0], given) is not False

    return condition.replace(may_fail, lambda part: part.func(abs(part.args[0]), *part.args[1:]))


def plain(expr: Expr) -> Expr:
    """Over symbols without assumptions, as `to_sympy` gives them."""
    return expr.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in expr.free_symbols})


def _balanced(comparison: Expr) -> Expr:
    terms = sympy.Add.make_args(comparison.lhs - comparison.rhs)
    right = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    balanced = comparison.func(sympy.Add(*terms) + right, right)
    return balanced.reversed if balanced.is_Relational and balanced.lhs.is_number else balanced


def _solved(conditions: Iterable[Expr]) -> list[tuple[Expr, Expr]]:
    pairs = (sympy.solve_linear(claim.lhs - claim.rhs) for claim in conditions if isinstance(claim, sympy.Eq))
    return [(symbol, value) for symbol, value in pairs if symbol.is_Symbol]


def _agree(first: Expr, second: Expr) -> bool:
    if first == second or not all(isinstance(side, sympy.Expr) for side in (first, second)):
        return bool(first == second)
    difference = first - second
    return bool(difference.is_rational_function() and sympy.cancel(difference) == 0)

"""A tree's leaves as symbols, the conditions that its cases put on them, and all cases as one Piecewise."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import sympy
from sympy import nan

from simdsl.analysis.calculus.solver_cases import Outcome, SolverCase, cases, satisfiable
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.sympy_form import Expr, Leaves
from simdsl.ir.tree import N, Node
from simdsl.limits.following import Follower


def symbols(setting: Setting, values: Mapping[Node, Expr] | None = None) -> Leaves:
    """Leaves in general position: no count, entry or reduction is 0, unless `values` says so."""
    facts, given = setting.facts, values or {}

    def leaf(node: Node) -> Expr:
        if node in given:
            return given[node]
        if node is N and setting.domain == "binary":
            return sympy.Add(*map(leaf, CELLS))
        if facts(node).signs <= NONNEGATIVE:
            return sympy.Symbol(node.value or str(node), positive=True)
        return sympy.Symbol(node.value or str(node), real=True, **({"nonzero": True} if node.reads else {}))

    return leaf


def following(tree: Node, leaves: Leaves) -> Callable[[SolverCase], Expr]:
    """The tree's value, as a function of the case."""
    return lambda case: Follower(leaves, case)(tree)


def as_claims(conditions: Iterable[Node], leaves: Leaves) -> list[Expr]:
    """Conditions of the language as SymPy's."""

    def claim(condition: Node) -> Expr:
        outcomes = cases(following(condition, leaves))
        return sympy.Or(*(sympy.And(*claims) for claims, truth in outcomes if truth not in (0, nan)))

    return [found for found in map(claim, conditions) if found is not sympy.true]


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
    """The same condition for a reader: one of its comparisons, if that is equivalent to it."""
    comparisons = sorted(condition.atoms(sympy.Rel), key=sympy.default_sort_key)
    relations = (sympy.Eq, sympy.Gt, sympy.Lt, sympy.Ge, sympy.Le, sympy.Ne)
    for candidate in (relation(*part.args) for part in comparisons for relation in relations):
        differences = sympy.Or(condition & ~candidate, candidate & ~condition)
        if satisfiable([differences], given) is False:
            condition = candidate
            break
    return plain(_real_everywhere(condition, given)).replace(lambda part: part.is_Relational, _balanced)


def _real_everywhere(condition: Expr, given: Sequence[Expr]) -> Expr:
    """Conditions are evaluated in every case, so a root or a logarithm from one case takes an abs."""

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

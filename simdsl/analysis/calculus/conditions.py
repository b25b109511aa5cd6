"""Run a computation in every case of its signs that Z3 does not rule out, and join the results by cases."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import sympy
from sympy import nan

from simdsl.ir.facts import ANY, NONNEGATIVE, Facts
from simdsl.ir.logic import differ, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.symbols import N
from simdsl.ir.sympy_form import Expr, Leaves, NoValue, from_sympy, row_of
from simdsl.ir.tree import Node
from simdsl.limits.cases import Answers, SignCase
from simdsl.limits.following import Follower
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.smt.solver import solve

T = TypeVar("T")

_MOST_CASES = 1500
_RELATIONS = {"<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE, "==": Op.EQ}
_ANSWERS = {
    Op.EQ: {sympy.Gt: False, sympy.Lt: False, sympy.Eq: True},
    Op.GT: {sympy.Gt: True, sympy.Lt: False},
}
"""To each question, by the expression's relation to 0. The more general answer comes first."""


class Outcome(NamedTuple, Generic[T]):
    conditions: tuple[Expr, ...]
    result: T


class SolverCase(SignCase):
    """At an open question it goes on with the first answer that is possible, and queues the other."""

    def __init__(self, claims: Sequence[Expr], assumed: Answers, pending: list["SolverCase"]) -> None:
        super().__init__(assumed)
        self.claims, self._pending = list(claims), pending

    def assume(self, *claims: Expr) -> None:
        self.claims += [claim for claim in claims if claim not in self.claims]

    def allows(self, *claims: Expr) -> bool:
        """False only if they are sure not to hold together in this case."""
        return satisfiable(claims, self.claims) is not False

    def is_zero(self, expr: Expr) -> bool:
        is_real = not expr.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo, sympy.I)
        if not (is_real or expr.is_extended_positive or expr.is_extended_negative):
            raise NoValue
        return super().is_zero(expr)

    def factors(self, expr: Expr) -> list[tuple[Expr, int]]:
        """Only rational functions are factored. The solver often knows the sign of another as a whole."""
        found = []
        for base, power in super().factors(expr) if expr.is_rational_function() else [(expr, 1)]:
            is_negated = base.could_extract_minus_sign()
            found += [(sympy.S.NegativeOne, power), (-base, power)] if is_negated else [(base, power)]
        return found

    def split(self, expr: Expr, question: Op) -> bool:
        claims: dict[bool, Expr] = {}
        for relation, answer in _ANSWERS[question].items():
            if self.allows(relation(expr, 0)):
                claims[answer] = sympy.Ne(expr, 0) if answer in claims else relation(expr, 0)
        if not claims:
            raise NoValue
        answer = next(iter(claims))
        if len(claims) > 1:
            assumed = {**self.assumed, (expr, question): not answer}
            self._pending.append(SolverCase([*self.claims, claims[not answer]], assumed, self._pending))
            self.assume(claims[answer])
        self.assumed = {**self.assumed, (expr, question): answer}
        return answer


def cases(run: Callable[[SolverCase], T], given: Sequence[Expr] = ()) -> list[Outcome[T]]:
    """Together the outcomes cover all that `given` allows. Raises NoValue if there are too many."""
    pending: list[SolverCase] = []
    pending.append(SolverCase(given, {}, pending))
    outcomes: list[Outcome[T]] = []
    while pending:
        case = pending.pop()
        result = run(case)
        outcomes.append(Outcome(_without_implied(case.claims[len(given) :]), result))
        if len(outcomes) > _MOST_CASES:
            raise NoValue
    return outcomes


def _without_implied(claims: Sequence[Expr]) -> tuple[Expr, ...]:
    signed = {claim.args for claim in claims if isinstance(claim, sympy.Gt | sympy.Lt)}
    return tuple(claim for claim in claims if not (isinstance(claim, sympy.Ne) and claim.args in signed))


def satisfiable(claims: Iterable[Expr], given: Iterable[Expr] = ()) -> bool | None:
    """None if it is not clear. `given` is taken to be possible, so its unrelated parts are left out.

    The solver's axioms of functions are sound and incomplete. So True is given only for algebraic claims.
    """
    chosen, others = set(map(sympy.S, claims)), set(given)
    while linked := {claim for claim in others if any(claim.free_symbols & u.free_symbols for u in chosen)}:
        chosen, others = chosen | linked, others - linked
    return False if sympy.false in chosen else _solve(frozenset(chosen - {sympy.true}))


@lru_cache(maxsize=20_000)
def _solve(claims: frozenset[Expr]) -> bool | None:
    leaves: dict[Expr, Node] = {}

    def name_leaves(part: Expr) -> None:
        if part.is_Add or part.is_Mul or part.is_Pow or part.func is sympy.Abs or row_of(part):
            for arg in part.args:
                name_leaves(arg)
        elif not (part.is_Rational or part in (sympy.pi, sympy.E, sympy.oo, -sympy.oo)):
            leaves.setdefault(part, unknown_number(str(len(leaves))))

    def tree(claim: Expr) -> Node:
        if not claim.is_Relational:
            return Node(Op(type(claim).__name__.lower()), *map(tree, claim.args))
        name_leaves(claim.lhs)
        name_leaves(claim.rhs)
        sides = (from_sympy(side, leaves) for side in claim.args)
        return differ(*sides) if claim.rel_op == "!=" else Node(_RELATIONS[claim.rel_op], *sides)

    trees = list(map(tree, sorted(claims, key=sympy.default_sort_key)))
    answer = solve(trees, Facts({node: _signs(part) for part, node in leaves.items()}, overflow=False))
    if answer.model is None:
        return False if answer.is_impossible else None
    return answer.model.keys() <= {node for part, node in leaves.items() if part.is_Symbol} or None


def _signs(expr: Expr) -> frozenset[int]:
    possible = {-1: expr.is_negative, 0: expr.is_zero, 1: expr.is_positive}
    return frozenset(sign for sign in ANY if possible[sign] is not False) or ANY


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

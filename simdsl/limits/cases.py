"""Case splitting on the signs that SymPy cannot decide, as a decision tree that grows on demand.

Every sign is reduced to two questions about its factors: `== 0` and `> 0`. The number of cases is exponential
in the parts that can be 0, so they are worked out ahead only while a budget lasts. Each of the rest stands in
the tree as `deferred`, and is worked out when a pair reaches it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

import sympy

from simdsl.ir.logic import some
from simdsl.ir.ops import CHOICES, REDUCTIONS, SCANS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import NAN, ONE, ZERO, N
from simdsl.ir.sympy_form import Expr, NoValue, is_small
from simdsl.ir.tree import Node, fold, substitute, walk

Answers = Mapping[tuple[Expr, Op], bool]
"""Whether each expression is 0 (Op.EQ), and whether one that is not is positive (Op.GT)."""
_MOST_QUESTIONS = 200
"""That one case may assume, beyond whether each leaf is 0."""
_MOST_LOG_TIES = 1
"""Sums of logarithms that one case may assume to be 0. Few can be, and each further one takes minutes."""
_NO_LENGTH = Rules((Op.DEFERRED, lambda node: node.with_args(*(NAN if u is N else u for u in node.args))))


class OpenQuestion(Exception):
    def __init__(self, expr: Expr, question: Op) -> None:
        self.expr, self.question = expr, question


class SignCase:
    """A sign oracle. It answers from SymPy's knowledge, or else from what this case assumes."""

    def __init__(self, assumed: Answers) -> None:
        self.assumed = assumed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SignCase) and self.assumed == other.assumed

    def __hash__(self) -> int:
        return hash(frozenset(self.assumed.items()))

    def is_zero(self, expr: Expr) -> bool:
        if expr.is_zero is not None:
            return bool(expr.is_zero)
        return any(power > 0 and self._ask(base, Op.EQ) for base, power in self.factors(expr))

    def sign(self, expr: Expr) -> int:
        if self.is_zero(expr):
            return 0
        if expr.is_extended_positive or expr.is_extended_negative:
            return 1 if expr.is_extended_positive else -1
        negatives = sum(1 for base, power in self.factors(expr) if power % 2 and not self._ask(base, Op.GT))
        return -1 if negatives % 2 else 1

    def compare(self, first: Expr, second: Expr) -> int:
        """The sign of first - second, where either may be infinite."""
        if first.is_infinite or second.is_infinite:
            return 0 if first == second else self.sign(first if first.is_infinite else -second)
        return self.sign(first - second)

    def factors(self, expr: Expr) -> list[tuple[Expr, int]]:
        """Whole powers whose product has its sign, so that b - c and (c - b)(a + b) raise one question."""
        return list(_factors(expr))

    def split(self, expr: Expr, question: Op) -> bool:
        """The answer to an open question. This gives none, and the caller runs again with each."""
        raise OpenQuestion(expr, question)

    def reduced(self, expr: Expr) -> Expr:
        """The expression with a symbol eliminated by each linear equation that this case assumes."""
        equations = [key[0] for key, holds in self.assumed.items() if holds and key[1] == Op.EQ]
        while equations:
            zero = equations.pop()
            for symbol in sympy.ordered(zero.free_symbols) if zero.is_polynomial() else ():
                if (slope := zero.diff(symbol)).is_Rational and slope:
                    solved = {symbol: sympy.expand(symbol - zero / slope)}
                    expr, *equations = (each.xreplace(solved) for each in (expr, *equations))
                    break
        return expr

    def _ask(self, expr: Expr, question: Op) -> bool:
        known = expr.is_zero if question == Op.EQ else expr.is_extended_nonnegative
        if known is None and question == Op.GT and expr.is_extended_nonpositive:
            known = False
        if known is None:
            known = self.assumed.get((expr, question))
        return self.split(expr, question) if known is None else bool(known)


@sympy.cacheit  # type: ignore[untyped-decorator]
def _factors(expr: Expr) -> list[tuple[Expr, int]]:
    if expr.is_Mul:
        return [factor for arg in expr.args for factor in _factors(arg)]
    if expr.is_Pow and expr.exp.is_Rational:
        scale = int(expr.exp) if expr.exp.is_Integer else 2 * int(sympy.sign(expr.exp))
        return [(base, power * scale) for base, power in _factors(expr.base)]
    if expr.func is sympy.Abs:
        return [(base, 2 * power) for base, power in _factors(expr.args[0])]
    if (simpler := _of_same_sign(expr)) is not None:
        return list(_factors(simpler))
    if not (expr.is_Add and is_small(expr)):
        return [(expr, 1)]
    factored = sympy.factor(sympy.expand_log(expr))
    found = []
    for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(factored)):
        base, power = (base, int(power)) if power.is_Integer else (base**power, 1)
        simpler = _of_same_sign(base)
        found += [(part, k * power) for part, k in ([(base, 1)] if simpler is None else _factors(simpler))]
    return found


def _of_same_sign(expr: Expr) -> Expr | None:
    """A simpler expression of the same sign: u - 1 for log(u), and p - q for exp(p) - exp(q)."""
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(expr)]
    if all(k.is_Integer and abs(k) < 9 and u.func is sympy.log and u.args[0].is_positive for k, u in terms):
        return sympy.together(sympy.Mul(*(u.args[0] ** k for k, u in terms)) - 1)
    if len(terms) == 2 and terms[0][0] == -terms[1][0]:
        (u, p), (v, q) = (term.as_base_exp() for _, term in terms)
        if u is v is sympy.E:
            return terms[0][0] * (p - q)
        if p == q and p.is_Rational and not p.is_Integer and u.is_positive and v.is_positive:
            return terms[0][0] * p * (u - v)
    if expr.is_Add and expr.has(sympy.log):
        with suppress(OpenQuestion):  # An entropy is a sum of terms of one sign.
            signs = {SignCase({}).sign(term) for term in expr.args}
            return sympy.Integer(signs.pop()) if len(signs) == 1 else None
    return None


def choice(condition: Node, then: Node | None, otherwise: Node | None) -> Node | None:
    if then is None or otherwise is None or then is otherwise:
        return then or otherwise
    return Node(Op.IF, condition, then, otherwise)


@dataclass
class Budget:
    """In steps of the series. It never reads the clock, so one formula always gives one tree."""

    steps: int


@dataclass(frozen=True, eq=False)
class Cases:
    run: Callable[[SignCase], Node | None]
    """The result in one case, or None if that cannot occur. It raises `OpenQuestion` at an open question."""
    to_tree: Callable[[Expr], Node]
    leaves: tuple[Node, ...]
    """All that the conditions and the results are made of."""
    assumed: Answers = field(default_factory=dict)

    def explore(self, may_go_on: Callable[[], bool]) -> Node | None:
        """One tree of conditions. Cases with more zeros come first, as data meets those most."""
        if not may_go_on():
            return self.deferred()
        return self._step(lambda case: case.explore(may_go_on))

    def deferred(self) -> Node:
        """Later passes rewrite the leaves as they do any argument, and `force` follows them."""
        return Node(Op.DEFERRED, Node(Op.CASES, value=self), *self.leaves)

    def _step(self, then: Callable[[Cases], Node | None]) -> Node | None:
        ties = sum(holds and kind == Op.EQ and _is_log_sum(u) for (u, kind), holds in self.assumed.items())
        if ties > _MOST_LOG_TIES or len(self.assumed) > len(self.leaves) + _MOST_QUESTIONS:
            return NAN
        try:
            return self.run(SignCase(self.assumed))
        except OpenQuestion as fork:
            key = fork.expr, fork.question
        except NoValue:
            return NAN
        yes, no = (replace(self, assumed={**self.assumed, key: holds}) for holds in (True, False))
        try:
            condition = Node(key[1], self.to_tree(key[0]), ZERO)
        except NoValue:
            # It depends on the direction of approach. Almost no direction makes it 0, but its sign is open.
            return then(no) if key[1] == Op.EQ else NAN
        return choice(condition, then(yes), then(no))


@lru_cache(maxsize=2**16)
def force(deferred: Node) -> Node:
    """One step further: the result, or a condition with a deferred case on either side."""
    cases, *leaves = deferred.args
    return substitute(_one_step(cases.value), dict(zip(cases.value.leaves, leaves, strict=True)))


@lru_cache(maxsize=2**16)
def _one_step(cases: Cases) -> Node:
    return cases._step(Cases.deferred) or NAN


def defer(work_out: Callable[[], Node], formula: Node, others: Sequence[Node]) -> Node:
    """A whole tree as one deferred case. It reads the formula's reductions and leaves, and the others."""
    parts = walk(formula, stop=lambda node: node.op in (*REDUCTIONS, *SCANS))
    leaves = [node for node in parts if node.op in (*REDUCTIONS, *SCANS, Op.VARIABLE, Op.PARAMETER, Op.PART)]
    read = tuple(dict.fromkeys([*leaves, *others]))
    return Cases(lambda case: work_out(), lambda expr: NAN, read).deferred()


@lru_cache(maxsize=256)
def without_length(tree: Node) -> Node:
    """For rows whose length is not known: a deferred case that turns out to need it has no value."""
    return _NO_LENGTH.rewrite(tree)


def has_deferred(tree: Node) -> bool:
    return any(node.op is Op.DEFERRED for node in walk(tree))


def when_deferred(tree: Node) -> Node:
    """True for the pairs whose value hangs on a deferred case."""

    def step(node: Node, args: list[Node]) -> Node:
        if node.op is Op.DEFERRED:
            return ONE
        if node.op in CHOICES:
            args = [args[0], choice(node.args[0], *args[1:]) or ZERO]
        claim = some(*args)
        return Node(Op.MAXIMUM, claim) if node.op in REDUCTIONS and claim.is_vector else claim

    return fold(tree, step)


def _is_log_sum(expr: Expr) -> bool:
    return bool(expr.is_Add and expr.has(sympy.log))

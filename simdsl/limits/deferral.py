"""The cases of a limit as a decision tree, which grows only as far as it is needed.

The number of cases is exponential in the parts that can be 0. So they are worked out ahead only while a
budget lasts. Each of the rest stands in the tree as `deferred`, and is worked out when a pair reaches it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import sympy

from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.sympy_form import Expr, NoValue
from simdsl.ir.tree import NAN, ONE, ZERO, N, Node, any_of, fold, substitute, walk
from simdsl.limits.cases import Answers, OpenQuestion, SignCase, choice

_MOST_QUESTIONS = 200
"""That one case may assume, beyond whether each leaf is 0."""
_MOST_LOG_TIES = 1
"""Sums of logarithms that one case may assume to be 0. Few can be, and each further one takes minutes."""
_NO_LENGTH = Rules((Op.DEFERRED, lambda node: node.with_args(*(NAN if u is N else u for u in node.args))))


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
    parts = walk(formula, stop=lambda node: node.op in REDUCTIONS)
    leaves = [node for node in parts if node.op in (*REDUCTIONS, Op.VARIABLE, Op.PARAMETER, Op.PART)]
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
        claim = any_of(args)
        return Node(Op.MAXIMUM, claim) if node.op in REDUCTIONS and claim.is_vector else claim

    return fold(tree, step)


def _is_log_sum(expr: Expr) -> bool:
    return bool(expr.is_Add and expr.has(sympy.log))

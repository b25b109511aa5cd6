"""One formula at two tables, by its slope along the straight path of real tables between them.

Where the formula is not smooth along the path, the tables are split by which counts are 0, and by
the side of each kink on which the path starts and ends.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from simdsl.checker import calculus, logic, orders
from simdsl.checker.goals import Goal
from simdsl.checker.values import on_runs, values_in, written
from simdsl.errors import CertificateError
from simdsl.ir.logic import conjuncts, eq, every, le, lt
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, uses_vectors
from simdsl.ir.tree import Node, fold, number, substitute, walk
from simdsl.proofs.common.setting import TooManyCases, foreign_part
from simdsl.proofs.falsify.trials import assignments, columns, small_points, table_sample
from simdsl.proofs.goals import setting_of
from simdsl.proofs.numeric.slopes import ORDERS, new_letter
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.signs.computing import case_by_case, without_holes

_COUNTS = A, B, C, D
_WORK, _MOST_SPLITS = 3_000_000, 7
_AS_CHOICES = Rules(
    (abs(U), Node(Op.IF, le(U, 0), -U, U)),
    (Node(Op.MIN, U, V), Node(Op.IF, le(U, V), U, V)),
    (Node(Op.MAX, U, V), Node(Op.IF, le(U, V), V, U)),
)


@tactic("holds", cost=18)
def by_path(goal: Goal) -> Iterator[Way]:
    relation = conjuncts(goal.term)[-1]
    if goal.domain != "binary" or relation.op not in ORDERS or uses_vectors(relation):
        return
    low, high = _sides(goal)
    letter = new_letter(goal)
    if low is not high and low.op is high.op and low.args and (path := _between(low, high, letter)):
        yield without_holes(goal, _WORK)
        with suppress(TooManyCases, CertificateError):
            yield _Path(goal, path, letter, strict=relation.op in (Op.LT, Op.GT)).on_face(goal)


def _sides(goal: Goal) -> tuple[Node, ...]:
    """The one that is claimed to be lower comes first."""
    relation = conjuncts(goal.term)[-1]
    return relation.args[:: ORDERS[relation.op]]


def _between(start: Node, end: Node, letter: Node) -> Node | None:
    """The one term that is the first at 0 and the second at 1, if they differ only by steps in the counts."""
    if start is end:
        return start
    if (start.op, start.value, len(start.args)) == (end.op, end.value, len(end.args)):
        parts = [_between(u, v, letter) for u, v in zip(start.args, end.args, strict=True)]
        return None if None in parts else start.with_args(*filter(None, parts))
    gap = end - start
    if gap.reads <= set("abcdn") and all(u.op in (Op.ADD, Op.NEG, Op.NUMBER, Op.VARIABLE) for u in walk(gap)):
        [step, *others] = set(table_sample(np.eye(5, 4, dtype=np.int64), {}).column(gap))
        if not others and start.reads:
            size = number(Fraction(abs(step)).limit_denominator())
            stretch = letter if size is ONE else size * letter
            return start + stretch if step > 0 else start - stretch
    return None


class _Path:
    def __init__(self, goal: Goal, path: Node, letter: Node, *, strict: bool) -> None:
        self._setting, self._letter, self._strict = setting_of(goal), letter, strict
        self._function = _AS_CHOICES.rewrite(self._resolved(path))
        self._most_hypotheses = len(goal.given) + _MOST_SPLITS
        kinks = (u.args[0] for u in walk(self._function) if u.op is Op.IF and u.args[0].op is Op.LE)
        sides = [le(*kink.args[::side]) for kink in kinks for side in (1, -1)]
        at_ends = (
            simplify(substitute(u, {letter: end}), self._setting.facts) for u in sides for end in (ZERO, ONE)
        )
        self._tests = [*(eq(count, 0) for count in _COUNTS), *at_ends]
        tables = small_points(4)[:330]
        known = {u: np.resize(v, len(tables)) for u, v in columns(assignments(self._setting)).items()}
        self._start, self._inside, self._end = (
            table_sample(tables, known | {letter: u}) for u in (0, 0.37, 1)
        )

    def _resolved(self, tree: Node) -> Node:
        forms = {}
        for value in values_in(tree):
            formula, runs = written(value)
            if foreign_part([formula]):
                raise TooManyCases
            forms[value] = on_runs(self._setting.resolved(formula), runs)
        return substitute(tree, forms)

    def on_face(self, goal: Goal) -> Way:
        rows = self._inside.where(self._resolved(every(*goal.given)))
        zeros = {count: ZERO for count in _COUNTS if eq(count, 0) in goal.given}
        function = simplify(substitute(self._taken(rows), zeros), self._setting.facts)
        _, continuous, smooth = calculus.germ(function, self._letter)
        fits = every(continuous, eq(function, self._function))
        failing = rows & ~(
            self._start.where(fits) & self._end.where(fits) & self._inside.where(every(fits, smooth))
        )
        if not failing.any():
            args = {"letter": self._letter, "low": ZERO, "high": ONE, "strict": self._strict}
            return by(calculus.mean_value, *[case_by_case] * 4, function=function, **args)
        tests = [u for u in self._tests if 0 < self._inside.where(u)[rows].mean() < 1]
        if not tests or failing[rows].all() or len(goal.given) >= self._most_hypotheses:
            return self._across_zero(goal, rows) or case_by_case
        test = max(tests, key=lambda u: abs(np.corrcoef(self._inside.where(u)[rows], failing[rows])[0, 1]))
        return by(logic.cases, *[self._on_part] * 2, test=test)

    def _across_zero(self, goal: Goal, rows: np.ndarray) -> Way:
        """Where the path crosses a kink, the signs of its two ends may be all that it takes."""
        if not (self._start.where(lt(self._function, 0)) & self._end.where(lt(0, self._function)))[
            rows
        ].all():
            return None
        (low, high), (u, v) = _sides(goal), (new_letter(goal, name=name) for name in "uv")
        named = partial(by, orders.any_value, case_by_case, ends=[])
        return named(
            named(case_by_case, core=high, letter=v, span=lt(0, v)), core=low, letter=u, span=lt(u, 0)
        )

    def _on_part(self, goal: Goal) -> Way:
        return without_holes(goal) or self.on_face(goal)

    def _taken(self, rows: np.ndarray) -> Node:
        """With the branches that most of these tables take inside the path."""

        def step(node: Node, args: list[Node]) -> Node:
            if node.op in CHOICES:
                return args[1 if 2 * self._inside.where(node.args[0])[rows].sum() > rows.sum() else 2]
            return node.with_args(*args)

        return fold(self._function, step)

"""The triangle inequality, for a formula that is a function of a known metric.

Let S = f(M) for a metric M with values in [0, 1], and f(p) <= f(p + q) <= f(p) + f(q) whenever p + q <= 1.
Then S obeys the triangle inequality. This has three unknowns where the direct claim has eight.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from simdsl.checker.setting import Setting
from simdsl.ir.ops import Op
from simdsl.ir.tree import ONE, ZERO, A, B, C, D, N, Node, number, substitute, variable
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import every, premises
from simdsl.proofs.binary.rankings import on_tables, standard_tables
from simdsl.proofs.binary.statement import Outcome, Part, Statement
from simdsl.proofs.psd import triangle as closure
from simdsl.proofs.signs.proof import implies, is_rational
from simdsl.proofs.signs.steps import argument

_METRICS = ((B + C) / N, Node(Op.DEFINED, (B + C) / (A + B + C), ZERO))
_QUICK = 400


@dataclass(frozen=True)
class Triangle(Statement):
    def prove(self, setting: Setting) -> Outcome:
        methods = [self._through_a_metric, self._by_closure]
        if not is_rational(self.parts[0].tree):
            methods.append(self.by_cases)
        else:
            methods.insert(bool(self.parameters(setting).all), self.by_cases)
        return next(filter(None, (method(setting) for method in (self._by_range, *methods))), None)

    def _by_range(self, setting: Setting) -> list[str] | None:
        """Any formula whose greatest value is at most twice its least obeys it."""
        own = Part("S", self.parts[0].tree)
        if self.parameters(setting).all:
            return None
        scores = on_tables(own.tree, standard_tables(), setting, {})
        least, most = np.fmin.reduce(scores), np.fmax.reduce(scores)
        if not 0 < most <= 2.000001 * least < np.inf:
            return None
        low = number(Fraction(least / 2 + most / 4).limit_denominator(1000))
        relation = every([Node(Op.LE, low, own.symbol), Node(Op.LE, own.symbol, number(2 * low.value))])
        goal = f"{relation}, so that no value exceeds the sum of two others"
        outcome = Statement(PAIR, (own,), relation, goal, [(str(own.symbol), own.symbol)]).by_cases(setting)
        return outcome if isinstance(outcome, list) else None

    def _by_closure(self, setting: Setting) -> Outcome:
        return closure.prove(self.parts[0].tree, setting)

    def _through_a_metric(self, setting: Setting) -> Outcome:
        for metric in (metric for metric in _METRICS if self._is_function_of(metric, setting)):
            steps = self._is_subadditive(setting)
            base = replace(self, parts=tuple(part._replace(tree=metric) for part in self.parts))
            if steps and isinstance(inner := base.by_cases(Setting()), list):
                opening = (
                    f"S = f(M) for M = {metric}, where f(p) is S at a = n*(1 - p), b = n*p, c = d = 0. "
                    "It is enough that M obeys the triangle inequality, and that "
                    "f(p) <= f(p + q) <= f(p) + f(q) for p = u/(u + v + w) and q = v/(u + v + w)."
                )
                return [opening, *steps, f"Now let S stand for M. {inner[0]}", *inner[1:]]
        return None

    def _is_function_of(self, metric: Node, setting: Setting) -> bool:
        parts = own, base, length = Part("S", self.parts[0].tree), Part("M", metric), Part("n", N)
        profile = substitute(self._profile(base.symbol, setting), {N: length.symbol})
        same = Statement(PAIR, parts, Node(Op.EQ, own.symbol, profile), "")
        return not same.find(setting) and isinstance(same.by_cases(setting, _QUICK), list)

    def _is_subadditive(self, setting: Setting) -> list[str] | None:
        amounts = u, v, w = tuple(map(variable, "uvw"))
        first, second, both = (self._profile(part / (u + v + w), setting) for part in (u, v, u + v))
        claim = every([Node(Op.LE, first, both), Node(Op.LE, both, first + second)])
        unknowns = replace(self.parameters(setting), counts=(N,), amounts=amounts, nonempty=((N,), amounts))
        shown = [("f(p + q) - f(p)", both - first), ("f(p) + f(q) - f(p + q)", first + second - both)]
        return argument(implies(premises(setting), claim), unknowns, shown)

    def _profile(self, share: Node, setting: Setting) -> Node:
        resolved = replace(setting, defined_only=False).resolved(self.parts[0].tree)
        return substitute(resolved, {A: N * (ONE - share), B: N * share, C: ZERO, D: ZERO})

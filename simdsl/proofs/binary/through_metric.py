"""The triangle inequality, for a formula that is a function of a known metric.

Let S = f(M) for a metric M with values in [0, 1], and f(p) <= f(p + q) <= f(p) + f(q) whenever p + q <= 1.
Then S obeys the triangle inequality. This has three unknowns where the direct claim has eight. The closure
rules reach most such formulas too, but many times more slowly.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from simdsl.ir.logic import eq, every, implies, le
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, substitute, variable
from simdsl.proofs.binary.parameters import premises
from simdsl.proofs.binary.problem import CountProblem, Finding
from simdsl.proofs.claims import Triangle
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.trials import on_tables, standard_tables
from simdsl.proofs.psd import triangle
from simdsl.proofs.signs.proof import is_rational
from simdsl.proofs.signs.steps import argument
from simdsl.proofs.verdict import Verdict, proved

_METRICS = ((B + C) / N, Node(Op.DEFINED, (B + C) / (A + B + C), ZERO))
_QUICK = 400


class TriangleProblem(CountProblem[Triangle]):
    def prove(self) -> Finding:
        """The methods go from the likely cheapest to the dearest."""
        methods = [self._by_range, self._through_a_metric, self._by_closure]
        place = 3 if not is_rational(self._tree) else 2 if self.parameters.all else 1
        methods.insert(place, self.by_cases)
        return next(filter(None, (method() for method in methods)), None)

    @property
    def _tree(self) -> Node:
        return self.claim.trees[0]

    def _by_range(self) -> Finding:
        """Any formula whose greatest value is at most twice its least obeys it."""
        if self.parameters.all:
            return None
        scores = on_tables(self._tree, standard_tables(), self.setting, {})
        least, most = np.fmin.reduce(scores), np.fmax.reduce(scores)
        if not 0 < most <= 2.000001 * least < np.inf:
            return None
        use, low = Use(self._tree), Fraction(least / 2 + most / 4).limit_denominator(1000)
        relation = every(le(low, use.symbol), le(use.symbol, 2 * low))
        words = f"{relation}, so that no value exceeds the sum of two others"
        bounded = Claim((use,), relation, words=words, margins=(use.symbol,))
        outcome = CountProblem(bounded, self.setting).prove()
        return outcome if isinstance(outcome, Verdict) else None

    def _by_closure(self) -> Finding:
        return proved(triangle.prove(self._tree, self.setting))

    def _through_a_metric(self) -> Finding:
        for metric in filter(self._is_function_of, _METRICS):
            steps = self._is_subadditive()
            base = CountProblem(Triangle.of(metric), Setting(), self.layout)
            if steps and isinstance(inner := base.by_cases(), Verdict):
                opening = (
                    f"S = f(M) for M = {metric}, where f(p) is S at a = n*(1 - p), b = n*p, c = d = 0. "
                    "It is enough that M obeys the triangle inequality, and that "
                    "f(p) <= f(p + q) <= f(p) + f(q) for p = u/(u + v + w) and q = v/(u + v + w)."
                )
                return proved([opening, *steps, f"Now let S stand for M. {inner.steps[0]}", *inner.steps[1:]])
        return None

    def _is_function_of(self, metric: Node) -> bool:
        uses = whole, base, length = Use(self._tree), Use(metric, name="M"), Use(N, name="n")
        profile = substitute(self._profile(base.symbol), {N: length.symbol})
        same = CountProblem(Claim(uses, eq(whole.symbol, profile)), self.setting)
        return not same.find() and isinstance(same.by_cases(_QUICK), Verdict)

    def _is_subadditive(self) -> list[str] | None:
        amounts = u, v, w = tuple(map(variable, "uvw"))
        first, second, both = (self._profile(part / (u + v + w)) for part in (u, v, u + v))
        goal = every(le(first, both), le(both, first + second))
        unknowns = replace(self.parameters, counts=(N,), amounts=amounts, nonempty=((N,), amounts))
        margins = [("f(p + q) - f(p)", both - first), ("f(p) + f(q) - f(p + q)", first + second - both)]
        return argument(implies(premises(self.setting), goal), unknowns, margins)

    def _profile(self, share: Node) -> Node:
        """f at this share of mismatches."""
        resolved = replace(self.setting, defined_only=False).resolved(self._tree)
        return substitute(resolved, {A: N * (ONE - share), B: N * share, C: ZERO, D: ZERO})

"""Whether two formulas put all pairs of one length in the same order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from simdsl.proofs.binary.layouts import ANY_LENGTHS, SAME_LENGTH
from simdsl.proofs.binary.links import through_link
from simdsl.proofs.binary.order_conditions import OrderConditions
from simdsl.proofs.binary.problem import Finding
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.falsify.searches import clashing_tables
from simdsl.proofs.falsify.trials import Assignment, Rows
from simdsl.proofs.verdict import Verdict, proved


class OrderProblem(OrderConditions):
    def candidates(self, values: Assignment, *, large: bool) -> Rows:
        return self.layout.joined(*clashing_tables(self.claim, values, self.setting, large=large))

    def prove(self) -> Finding:
        if proof := through_link(self.claim, self.setting):
            return proof
        if self._seems_true_across_lengths() and (outcome := replace(self, layout=ANY_LENGTHS).by_cases()):
            return outcome
        proofs = []
        for layout in self.layout.one_way_parts:
            if not isinstance(outcome := replace(self, layout=layout).by_cases(), Verdict):
                return outcome
            proofs.append(outcome)
        ways = f"That is one of {len(proofs)} ways for the counts to differ. The others go alike."
        return proved([*proofs[0].steps, ways])

    def _seems_true_across_lengths(self) -> bool:
        """Most equivalences hold for pairs of different lengths too, and that claim is easier to prove."""
        search = partial(clashing_tables, self.claim, setting=self.setting, large=False, any_lengths=True)
        return not any(len(search(values)[0]) for values in self.samples)

    def confirmed(self, counts: Sequence[int] | Rows, values: Assignment) -> Counterexample | None:
        """Tables of two lengths refute nothing, but they may once padded or scaled to one."""
        if self.layout is not ANY_LENGTHS:
            return super().confirmed(counts, values)
        exact = replace(self, layout=SAME_LENGTH[self.claim.fixed])
        tables = np.array([int(count) for count in counts], object).reshape(2, 4)
        lengths = tables.sum(axis=1, keepdims=True)
        padded, scaled = tables + (lengths.max() - lengths) * [0, 0, 0, 1], tables * lengths[::-1]
        joined = exact.layout.joined(*np.stack([padded, scaled], axis=1))
        return next(filter(None, (exact.confirmed(cells, values) for cells in joined)), None)

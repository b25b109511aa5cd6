"""Whether two formulas put all pairs of one length in the same order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from simdsl.checker.example import Example
from simdsl.checker.refutation import Counterexample
from simdsl.proofs.binary.forced_ties import parallel_gradients, shared_ties
from simdsl.proofs.binary.layouts import ANY_LENGTHS, SAME_LENGTH
from simdsl.proofs.binary.linked import through_link
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.binary.problem import CountProblem, Finding, Necessity
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.deciding import proved
from simdsl.proofs.falsify.by_sorting import clashing_tables
from simdsl.proofs.falsify.trial_parameters import Assignment
from simdsl.proofs.falsify.trial_tables import Rows
from simdsl.proofs.verdict import Verdict


class OrderProblem(CountProblem[SameOrder]):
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
        """Most equivalences do hold so widely, and that claim is the simpler."""
        tried = samples(self.setting, self.parameters)
        found = (clashing_tables(self.claim, u, self.setting, large=False, any_lengths=True) for u in tried)
        return not any(len(tables) for tables, _ in found)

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

    def necessities(self, example: Example, turn: int) -> Iterator[Necessity]:
        setting, given = self.setting, self.parameters
        at_example = super().necessities(example, turn - 1)
        if all(self.refuted_by(replace(example, parameters=values)) for values in samples(setting, given)):
            yield from at_example  # It may rule out all parameters at once.
        if not setting.pair_conditions and turn < 2:
            yield from (shared_ties if turn else parallel_gradients)(self.claim, setting, given)
        yield from at_example

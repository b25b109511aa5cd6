"""Whether two formulas put all pairs of one length in the same order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from simdsl.checker import orders
from simdsl.checker.goals import Goal
from simdsl.checker.questions import SCORE
from simdsl.ir.tree import substitute
from simdsl.proofs.binary.layouts import ANY_LENGTHS, SAME_LENGTH
from simdsl.proofs.binary.links import Linker
from simdsl.proofs.binary.problem import CountProblem, Finding
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.falsify.searches import clashing_tables
from simdsl.proofs.falsify.trials import Assignment, Rows, assignments
from simdsl.proofs.numeric.common_core import Core, Ranking, ranking_goal
from simdsl.proofs.numeric.slopes import has_functions
from simdsl.proofs.numeric.transforms import S, closed
from simdsl.proofs.prover import Way, by, prove, tactic
from simdsl.proofs.verdict import Verdict

_SAMPLES = 6


class OrderProblem(CountProblem[SameOrder]):
    def candidates(self, values: Assignment, *, large: bool) -> Rows:
        return self.layout.joined(*clashing_tables(self.claim, values, self.setting, large=large))

    def prove(self) -> Finding:
        if prove(ranking_goal(self.claim, self.setting)):
            return Verdict("proved")
        layouts = (ANY_LENGTHS, *self.layout.one_way_parts)
        return next(filter(None, (replace(self, layout=layout).doubted() for layout in layouts)), None)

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


def linked_cores(ranking: Ranking, side: int) -> Iterator[Core]:
    """One of the two measures, where the other seems to be a function of it."""
    core, other = ranking.formulas[::side]
    linker = Linker(core, other, ranking.fixed, ranking.setting)
    for link in linker.links():
        function = closed(substitute(linker.on_table(link), {SCORE: S}), ranking.setting)
        yield Core(core, (S, function)[::side])


@tactic(*orders.SHARED, cost=30)
def by_tables(goal: Goal) -> Iterator[Way]:
    """A link needs one table where the claim itself needs two."""
    if not ((ranking := Ranking.of(goal)) and ranking.is_counted):
        yield by(orders.two_tables)  # The terms may be values at other tables.
        return
    is_second_plainer = has_functions(ranking.formulas[0]) and not has_functions(ranking.formulas[1])
    for side in (-1, 1) if is_second_plainer else (1,):
        for core in filter(ranking.fits, linked_cores(ranking, side)):
            yield from ranking.through(core)
    # Most equivalences hold for pairs of different lengths too, and that claim is easier to prove.
    claim, setting = SameOrder.of(*ranking.formulas, ranking.fixed, ranking.direction), ranking.setting
    rows = assignments(setting, *ranking.formulas)[:_SAMPLES]
    if not any(len(clashing_tables(claim, row, setting, large=False, any_lengths=True)[0]) for row in rows):
        yield by(orders.two_tables)
    yield by(orders.moved_positions)

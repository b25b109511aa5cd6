"""Whether two formulas put all pairs of one length in the same order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simdsl.checker.example import Example
from simdsl.checker.setting import Fixed, Setting
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import NAN, Node
from simdsl.proofs.binary import rankings
from simdsl.proofs.binary.decision import decide
from simdsl.proofs.binary.forced_ties import gradient_needs, tie_needs
from simdsl.proofs.binary.layouts import ANY_LENGTHS, SAME_LENGTH, XY, ZT
from simdsl.proofs.binary.linked import BY_LINK, proved_link, through_link
from simdsl.proofs.binary.links import find_link
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.binary.points import Rows
from simdsl.proofs.binary.statement import Need, Outcome, Parameters, Part, Statement
from simdsl.proofs.verdict import Offer, Verdict, ignore


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    verdict, narrow = decide([same := same_order(first, second, fixed)], setting, offer)
    if verdict.status == "refuted":
        offer(verdict)
        opposite = same_order(first, second, fixed, direction=-1)
        if opposite.find(setting):
            return verdict
        reverse = decide([opposite], setting).verdict
        if reverse.status != "proved":
            return verdict
        verdict = replace(verdict, reversed=True, steps=(*verdict.steps, *reverse.steps))
    if verdict.status == "unknown":
        return verdict
    offer(verdict)
    given = same.parameters(narrow)
    if not {"s", "size"}.isdisjoint(unknown.value for unknown in given.all):
        return verdict
    if any(step.startswith(BY_LINK) for step in verdict.steps):
        link, notes = to_sympy(find_link(first, second, fixed, narrow, given) or NAN), []
    else:
        link = proved_link(first, second, fixed, narrow, given)
        notes = ["The link is proved on every table where the first formula is finite."]
    if link is None:
        return verdict
    if "size" in map(str, link.free_symbols):
        notes.insert(0, f"In the link, size is the number of ones in {fixed}.")
    return replace(verdict, link=link, steps=(*verdict.steps, *notes))


def same_order(first: Node, second: Node, fixed: Fixed, direction: int = 1) -> SameOrder:
    parts = tuple(
        Part(name, tree, pair) for name, tree in (("S1", first), ("S2", second)) for pair in (XY, ZT)
    )
    u1, v1, u2, v2 = (part.symbol for part in parts)
    shown = [(str(u - v), u - v) for u, v in ((u1, v1), (u2, v2))]
    goal = f"{u1 - v1} and {u2 - v2} have {'the same sign' if direction > 0 else 'opposite signs'}"
    relation = rankings.ordered_alike(u1, v1, *(u2, v2)[::direction])
    return SameOrder(SAME_LENGTH[fixed], parts, relation, goal, shown, fixed, direction)


@dataclass(frozen=True)
class SameOrder(Statement):
    fixed: Fixed = None
    direction: int = 1

    @property
    def trees(self) -> tuple[Node, Node]:
        return self.parts[0].tree, self.parts[2].tree

    def candidates(self, setting: Setting, values: Parameters, *, large: bool) -> Rows:
        stage = rankings.Stage(self.fixed, large)
        return self.layout.joined(
            *rankings.disagreements(*self.trees, self.direction, stage, setting, values)
        )

    def prove(self, setting: Setting) -> Outcome:
        link = find_link(*self.trees, self.fixed, setting, self.parameters(setting))
        if link and (steps := through_link(*self.trees, link, self.fixed, self.direction, setting)):
            return steps
        wider = replace(self, layout=ANY_LENGTHS)
        if self._seems_true_across_lengths(setting) and (outcome := wider.by_cases(setting)):
            return outcome
        proofs = []
        for layout in self.layout.one_way_parts:
            if not isinstance(outcome := replace(self, layout=layout).by_cases(setting), list):
                return outcome
            proofs.append(outcome)
        ways = f"That is one of {len(proofs)} ways for the counts to differ. The others go alike."
        return [*proofs[0], ways]

    def _seems_true_across_lengths(self, setting: Setting) -> bool:
        """Most equivalences do hold so widely, and that claim is the simpler."""
        stage = rankings.Stage("nothing", large=False)
        tried = samples(setting, self.parameters(setting))
        found = (rankings.disagreements(*self.trees, self.direction, stage, setting, one) for one in tried)
        return not any(len(tables) for tables, _ in found)

    def confirmed(self, counts: Sequence[int] | Rows, values: Parameters, setting: Setting) -> Example | None:
        """Tables of two lengths refute nothing, but they may once padded or scaled to one."""
        if self.layout is not ANY_LENGTHS:
            return super().confirmed(counts, values, setting)
        exact = replace(self, layout=SAME_LENGTH[self.fixed])
        tables = np.array([int(count) for count in counts], object).reshape(2, 4)
        lengths = tables.sum(axis=1, keepdims=True)
        padded, scaled = tables + (lengths.max() - lengths) * [0, 0, 0, 1], tables * lengths[::-1]
        joined = exact.layout.joined(*np.stack([padded, scaled], axis=1))
        return next(filter(None, (exact.confirmed(cells, values, setting) for cells in joined)), None)

    def needs(self, example: Example, setting: Setting, turn: int) -> Iterator[Need]:
        given = self.parameters(setting)
        at_example = super().needs(example, setting, turn - 1)
        if all(self.fails_on(replace(example, parameters=one), setting) for one in samples(setting, given)):
            yield from at_example  # It may rule out all parameters at once.
        if not setting.pair_conditions and turn < 2:
            yield from (tie_needs if turn else gradient_needs)(self.trees, self.fixed, setting, given)
        yield from at_example

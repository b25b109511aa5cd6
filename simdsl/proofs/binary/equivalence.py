"""Whether two formulas put all pairs of one length in the same order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simdsl.language.tree import Node
from simdsl.proofs.binary import rankings
from simdsl.proofs.binary.decision import decide
from simdsl.proofs.binary.layouts import ANY_LENGTHS, SAME_LENGTH, XY, ZT
from simdsl.proofs.binary.links import find_link
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.binary.search import Rows
from simdsl.proofs.binary.statement import Need, Outcome, Parameters, Part, Statement
from simdsl.proofs.binary.ties import gradient_needs, tie_needs
from simdsl.proofs.setting import Fixed, Setting
from simdsl.proofs.verdict import Example, Verdict
from simdsl.proofs.worker import Offer, ignore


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
    link = find_link(first, second, fixed, narrow, same.parameters(narrow))
    return replace(verdict, link=link.function, steps=(*verdict.steps, link.reason)) if link else verdict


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

    def candidates(self, setting: Setting, values: Parameters, *, large: bool) -> Iterator[Rows]:
        stage = rankings.Stage(self.fixed, large)
        for tables in rankings.disagreements(*self.trees, self.direction, stage, setting, values):
            yield np.array(self.layout.joined(*tables))

    def prove(self, setting: Setting) -> Outcome:
        """Most links hold across lengths too, and that wider claim has fewer unknowns."""
        stage = rankings.Stage("nothing", large=False)
        for values in samples(setting, self.parameters(setting)):
            if any(rankings.disagreements(*self.trees, self.direction, stage, setting, values)):
                return self.by_cases(setting)
        return replace(self, layout=ANY_LENGTHS).by_cases(setting) or self.by_cases(setting)

    def confirmed(self, counts: Sequence[int] | Rows, values: Parameters, setting: Setting) -> Example | None:
        if self.layout is not ANY_LENGTHS:
            return super().confirmed(counts, values, setting)
        exact = replace(self, layout=SAME_LENGTH[self.fixed])
        first, second = list(counts[:4]), list(counts[4:])
        longest = max(sum(first), sum(second))
        padded = [[*table[:3], longest - sum(table[:3])] for table in (first, second)]
        scaled = [
            [count * sum(other) for count in table] for table, other in ((first, second), (second, first))
        ]
        joined = filter(None, (exact.layout.joined(*tables) for tables in (padded, scaled)))
        return next(filter(None, (exact.confirmed(cells, values, setting) for cells in joined)), None)

    def needs(self, example: Example, setting: Setting, turn: int) -> Iterator[Need]:
        if not setting.pair_conditions and turn < 2:
            derive = tie_needs if turn else gradient_needs
            yield from derive(self.trees, self.fixed, setting, self.parameters(setting))
        yield from super().needs(example, setting, turn - 1)

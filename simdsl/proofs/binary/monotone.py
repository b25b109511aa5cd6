"""What one more position does to a formula, from the sign of its derivative.

Fix which of the other counts are 0, and let the moving count be real. If the formula is finite, and no
condition in it that reads the moving count ever holds, it is continuous in that count. Its formal derivative
is right but for isolated points, so the sign of that settles every step. Where the formula is continuous
only above 0, the step from 0 to 1 is settled by cases.
"""

from dataclasses import replace
from itertools import product

from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import eq, every, finite, gt, implies, no, some
from simdsl.ir.ops import CHOICES, TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import NAN, ONE, ZERO
from simdsl.ir.tree import Node, fold, substitute
from simdsl.proofs.binary.derivatives import derivative
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import always, premises
from simdsl.proofs.binary.problem import CountProblem, Finding
from simdsl.proofs.claims import OneMore
from simdsl.proofs.common.claim import XY
from simdsl.proofs.signs.proof import is_rational
from simdsl.proofs.signs.region import Unknowns
from simdsl.proofs.signs.steps import argument
from simdsl.proofs.verdict import Verdict, proved


class OneMoreProblem(CountProblem[OneMore]):
    def prove(self) -> Finding:
        if is_rational(self.claim.trees[0]) or self.claim.relation.op is Op.EQ:
            return self.by_cases() or self._by_slope()
        return self._by_slope() or self.by_cases()

    def _by_slope(self) -> Finding:
        moving = self.claim.count
        others = [count for count in PAIR.counts if count is not moving]
        steps: list[str] = []
        jumps = []
        for pattern in product((gt, eq), repeat=len(others)):
            present = tuple(count for count, test in zip(others, pattern, strict=True) if test is gt)
            if (found := self._has_right_slope(present)) is None:
                return None
            steps = steps or found
            if present and not self._is_continuous_at_zero(present):
                jumps.append(every(*(test(count, 0) for count, test in zip(others, pattern, strict=True))))
        if not isinstance(outcome := replace(self, given=(eq(moving, 0), some(*jumps))).by_cases(), Verdict):
            return outcome
        opening = f"To show: {self.claim.goal}. For real {moving} > 0, S is continuous in it."
        at_jumps = " Where S may jump at 0, the step from 0 to 1 is settled by cases." if jumps else ""
        return proved([opening, *steps, f"So too where other counts are 0.{at_jumps}"])

    def _has_right_slope(self, present: tuple[Node, ...]) -> list[str] | None:
        moving = self.claim.count
        face, unknowns = self._face((*present, moving))
        if face is NAN or (moving.value not in face.reads and self.claim.relation.op not in (Op.LT, Op.GT)):
            return []
        slope = derivative(face, {moving: 1})
        goal = every(_continuity(face, moving), Node(self.claim.relation.op, slope, ZERO))
        return argument(implies(premises(self.setting), goal), unknowns, [(f"dS/d{moving}", slope)])

    def _is_continuous_at_zero(self, present: tuple[Node, ...]) -> bool:
        face, unknowns = self._face(present)
        return always(_continuity(face, self.claim.count), self.setting, unknowns)

    def _face(self, positive: tuple[Node, ...]) -> tuple[Node, Unknowns]:
        """The formula on a face of the orthant: these counts are positive, and other fixed ones are 0."""
        moving, setting = self.claim.count, self.setting
        whole = substitute(setting.resolved(self.claim.trees[0]), PAIR.table(XY))
        zeros = {count: ZERO for count in PAIR.counts if count not in (*positive, moving)}
        face = simplify(substitute(whole, zeros), setting.facts.given(dict.fromkeys(positive, POSITIVE)))
        counts = tuple(count for count in positive if count is not moving)
        nonempty = tuple((count,) for count in positive)
        return face, replace(self.parameters, counts=counts, amounts=(moving,), nonempty=nonempty)


def _continuity(face: Node, moving: Node) -> Node:
    """A sufficient condition for it to be continuous in the moving count."""

    def step(node: Node, inner: list[Node]) -> Node:
        if moving.value not in node.reads:
            return ONE
        if node.op in TRUTHS | {Op.SIGN}:
            return no(node)
        if node.op in CHOICES:
            condition = node.args[0]
            return Node(Op.IF, condition, ZERO if moving.value in condition.reads else inner[1], inner[2])
        return every(*inner)

    return every(finite(face), fold(face, step))

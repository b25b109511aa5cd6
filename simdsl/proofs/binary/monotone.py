"""What one more position does to a formula, from the sign of its derivative.

Fix which of the other counts are 0, and let the moving count be real. If the formula is finite, and no
condition in it that reads the moving count ever holds, it is continuous in that count. Its derivative, as
`slopes` gives it, is right but for isolated points, so its sign settles every step. Where the formula is
continuous only above 0, the step from 0 to 1 is settled by cases.
"""

from dataclasses import dataclass, replace
from itertools import product

from simdsl.checker.setting import Setting
from simdsl.ir.facts import POSITIVE
from simdsl.ir.ops import CHOICES, TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import INF, NAN, ONE, ZERO, A, Node, fold, substitute
from simdsl.proofs.binary.derivatives import derivative
from simdsl.proofs.binary.layouts import PAIR, XY
from simdsl.proofs.binary.parameters import every, premises
from simdsl.proofs.binary.statement import Outcome, Statement
from simdsl.proofs.signs.proof import implies, is_proved, is_rational
from simdsl.proofs.signs.region import Unknowns
from simdsl.proofs.signs.steps import argument


@dataclass(frozen=True)
class OneMore(Statement):
    count: Node = A

    def prove(self, setting: Setting) -> Outcome:
        if is_rational(self.parts[0].tree) or self.relation.op is Op.EQ:
            return self.by_cases(setting) or self._by_slope(setting)
        return self._by_slope(setting) or self.by_cases(setting)

    def _by_slope(self, setting: Setting) -> Outcome:
        others = [count for count in PAIR.counts if count is not self.count]
        steps: list[str] = []
        jumps = []
        for pattern in product((Op.GT, Op.EQ), repeat=len(others)):
            present = tuple(count for count, op in zip(others, pattern, strict=True) if op is Op.GT)
            if (shown := self._has_right_slope(present, setting)) is None:
                return None
            steps = steps or shown
            if present and not self._is_continuous_at_zero(present, setting):
                jumps.append(every(Node(op, count, ZERO) for count, op in zip(others, pattern, strict=True)))
        at_a_jump = [Node(Op.EQ, self.count, ZERO), Node(Op.OR, ZERO, *jumps)]
        first = replace(self, relation=implies(at_a_jump, self.relation))
        if not isinstance(outcome := first.by_cases(setting), list):
            return outcome
        opening = f"To show: {self.goal}. For real {self.count} > 0, S is continuous in it."
        closing = "Where S may jump at 0, the step from 0 to 1 is settled by cases." * bool(jumps)
        return [opening, *steps, f"So too where other counts are 0. {closing}".strip()]

    def _has_right_slope(self, present: tuple[Node, ...], setting: Setting) -> list[str] | None:
        face, unknowns = self._face((*present, self.count), setting)
        if face is NAN or self.count.value not in face.reads:
            return []
        slope = derivative(face, {self.count: 1})
        claim = every([self._continuity(face), Node(self.relation.op, slope, ZERO)])
        return argument(implies(premises(setting), claim), unknowns, [(f"dS/d{self.count}", slope)])

    def _is_continuous_at_zero(self, present: tuple[Node, ...], setting: Setting) -> bool:
        face, unknowns = self._face(present, setting)
        return is_proved(implies(premises(setting), self._continuity(face)), unknowns)

    def _face(self, positive: tuple[Node, ...], setting: Setting) -> tuple[Node, Unknowns]:
        """The formula where these counts are positive, and all others but the moving one are 0."""
        whole = substitute(setting.resolved(self.parts[0].tree), PAIR.table(XY))
        zeros = {count: ZERO for count in PAIR.counts if count not in (*positive, self.count)}
        face = simplify(substitute(whole, zeros), setting.facts.given(dict.fromkeys(positive, POSITIVE)))
        counts = tuple(count for count in positive if count is not self.count)
        nonempty = tuple((count,) for count in positive)
        return face, replace(
            self.parameters(setting), counts=counts, amounts=(self.count,), nonempty=nonempty
        )

    def _continuity(self, face: Node) -> Node:
        def step(node: Node, inner: list[Node]) -> Node:
            if self.count.value not in node.reads:
                return ONE
            if node.op in TRUTHS | {Op.SIGN}:
                return Node(Op.NOT, node)
            if node.op in CHOICES:
                condition = node.args[0]
                return Node(
                    Op.IF, condition, ZERO if self.count.value in condition.reads else inner[1], inner[2]
                )
            return every(inner)

        return every([Node(Op.LT, -INF, face), Node(Op.LT, face, INF), fold(face, step)])

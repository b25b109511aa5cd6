"""What one more position does to a formula, from the sign of its derivative.

Fix which of the other counts are 0. If no condition in the formula then reads the moving count, and it is
finite for all positive real values of that count, it is continuous in it. Its derivative, as `slopes` gives
it, is right but for isolated points, so its sign settles every step but the first, from 0 to 1.
"""

from dataclasses import dataclass, replace
from itertools import product

from simdsl.language.tree import COMPARISONS, INF, LOGIC, NAN, ZERO, A, Node, substitute, walk
from simdsl.proofs.binary.layouts import PAIR, XY
from simdsl.proofs.binary.parameters import premises
from simdsl.proofs.binary.slopes import derivative
from simdsl.proofs.binary.statement import Outcome, Statement
from simdsl.proofs.setting import Setting
from simdsl.proofs.signs.proof import attempt, implies, is_rational
from simdsl.proofs.signs.steps import argument
from simdsl.symbolic.facts import POSITIVE
from simdsl.symbolic.tidying import tidy


@dataclass(frozen=True)
class OneMore(Statement):
    count: Node = A

    def prove(self, setting: Setting) -> Outcome:
        if is_rational(self.parts[0].tree) or self.relation.op == "eq":
            return self.by_cases(setting) or self._by_slope(setting)
        return self._by_slope(setting) or self.by_cases(setting)

    def _by_slope(self, setting: Setting) -> Outcome:
        whole = substitute(setting.resolved(self.parts[0].tree), PAIR.table(XY))
        others = [count for count in PAIR.counts if count is not self.count]
        steps: list[str] = []
        for pattern in product((True, False), repeat=len(others)):
            present = tuple(count for count, is_present in zip(others, pattern, strict=True) if is_present)
            facts = setting.facts.given(dict.fromkeys((*present, self.count), POSITIVE))
            face = tidy(substitute(whole, {count: ZERO for count in others if count not in present}), facts)
            if (shown := self._face(face, present, setting)) is None:
                return None
            steps = steps or shown
        is_first = Node("or", Node("eq", self.count, ZERO), ZERO)
        first = replace(self, relation=implies([is_first], self.relation))
        result = attempt(
            first.claim(setting), self.unknowns(setting), lambda point: self.near(point, setting)
        )
        if not result.is_proof:
            return result.counterexample
        opening = f"To show: {self.goal}. Let {self.count} > 0 be real; S is then continuous in it."
        closing = "So too where other counts are 0, and the step from 0 to 1 is settled by cases."
        return [opening, *steps, closing]

    def _face(self, face: Node, present: tuple[Node, ...], setting: Setting) -> list[str] | None:
        if face is NAN or self.count.value not in face.reads:
            return []
        unknowns = replace(
            self.parameters(setting),
            counts=present,
            amounts=(self.count,),
            nonempty=tuple((count,) for count in (*present, self.count)),
        )
        slope = derivative(face, {self.count: 1})
        claim = Node("and", *self._continuity(face), Node(self.relation.op, slope, ZERO))
        return argument(implies(premises(setting), claim), unknowns, [(f"dS/d{self.count}", slope)])

    def _continuity(self, face: Node) -> list[Node]:
        """The value is finite, no condition that reads the moving count ever holds, and no divisor is 0."""
        claims = [Node("lt", -INF, face), Node("lt", face, INF)]

        def is_settled(node: Node) -> bool:
            return self.count.value not in node.reads

        for node in walk(face, stop=is_settled):
            if is_settled(node):
                continue
            if node.op in ("if", "rare") and not is_settled(node.args[0]):
                claims.append(Node("not", node.args[0]))
            elif node.op in COMPARISONS | LOGIC | {"sign"}:
                claims.append(Node("not", node))
        return claims

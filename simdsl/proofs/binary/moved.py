"""Claims that compare a formula's values at two tables made from one, where cases alone would be slow."""

from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.functions import Function
from simdsl.ir.logic import every, implies
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.tree import Node, substitute
from simdsl.limits.symmetry import are_equal
from simdsl.proofs.binary.parameters import premises
from simdsl.proofs.binary.problem import CountProblem, Finding
from simdsl.proofs.claims import Moved
from simdsl.proofs.common.claim import XY
from simdsl.proofs.signs.steps import argument
from simdsl.proofs.verdict import Verdict, proved


class MovedProblem(CountProblem[Moved]):
    def prove(self) -> Finding:
        relation, symbols = self.claim.relation, self.claim.symbols
        if relation.op not in COMPARISONS or len(symbols) != 2 or set(relation.args) != set(symbols):
            return self.by_cases()
        if relation.op is Op.EQ and are_equal(*self.values):
            return proved([f"To show: {self.claim.goal}. Both have one normal form, limits included."])
        return self._by_cores() or self.by_cases()

    def _by_cores(self) -> Verdict | None:
        """A strictly monotone function keeps the order of its arguments, or turns it round."""
        left, right = (self.claim.about(side, self.values) for side in self.claim.relation.args)
        whole = left
        while inner := _arguments(left, right, self.setting.facts):
            left, right = inner
        assumed = (substitute(u, self.layout.table(XY)) for u in self.setting.pair_premises)
        given = every(premises(self.setting), *assumed)
        goal = implies(given, self.claim.relation.with_args(left, right))
        steps = left is not whole and argument(goal, self.unknowns, [("U - V", left - right)])
        opening = f"To show: {self.claim.goal}. Monotonicity reduces it to U = {left} and V = {right}."
        return proved([opening, *steps]) if steps else None


def _arguments(left: Node, right: Node, facts: Facts) -> tuple[Node, Node] | None:
    """If both apply one strictly monotone operation: their arguments, which compare as they do."""
    if left.op is not right.op or len(left.args) != len(right.args):
        return None
    moving = [place for place, (u, v) in enumerate(zip(left.args, right.args, strict=True)) if u is not v]
    if len(moving) != 1 or any(facts(node).may_be_undefined for node in (left, right)):
        return None
    [place] = moving
    slopes = {_slope(node, place, facts) for node in (left, right)}
    pair = left.args[place], right.args[place]
    return pair if slopes == {1} else (pair[1], pair[0]) if slopes == {-1} else None


def _slope(node: Node, place: int, facts: Facts) -> int:
    """0 if it is not known to be strictly monotone in this argument."""
    if isinstance(node.op, Function):
        return node.op.slope
    others = [facts(arg) for arg in (*node.args[:place], *node.args[place + 1 :])]
    if not all(fact.is_finite for fact in others):
        return 0
    if node.op in (Op.ADD, Op.NEG):
        return 1 if node.op is Op.ADD else -1
    if not all(fact.signs in ({1}, {-1}) for fact in others):
        return 0
    sign, own = (-1) ** sum(fact.signs == {-1} for fact in others), facts(node.args[place]).signs
    if node.op is Op.MUL or (node.op is Op.DIV and place == 0):
        return int(sign)
    if node.op is Op.DIV and own == POSITIVE:
        return -int(sign)
    return 1 if node.op is Op.POW and place == 0 and sign > 0 and own <= NONNEGATIVE else 0

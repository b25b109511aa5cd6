"""Where a formula, as written, divides by zero or meets the pole of a function."""

from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.function_trees import domain_ends
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.simplify import build
from simdsl.ir.symbols import ZERO, uses_vectors
from simdsl.ir.tree import Node, number


class Singularity(Arithmetic[tuple[Node, int]]):
    """The condition, and how deeply the operations that can be singular are nested."""

    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self._facts = facts

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if node.op is Op.HELD else node.args

    def apply(self, node: Node, args: list[tuple[Node, int]]) -> tuple[Node, int]:
        inner, depth = [claim for claim, _ in args], max((depth for _, depth in args), default=0)
        if node.op in CHOICES:
            return build(Op.IF, node.args[0], *inner[1:], facts=self._facts), depth
        here = own_singularity(node, self._facts)
        return _any([*inner, here], self._facts), depth + (here is not ZERO)


def singularity(root: Node, facts: Facts) -> Node:
    """The condition, over the branches that are taken. It does not look inside `held` parts."""
    return Singularity(facts)(root)[0]


def own_singularity(node: Node, facts: Facts) -> Node:
    """The condition for this operation alone."""
    if node.op is Op.DIV:
        return is_zero(node.args[1], facts)
    if node.op is Op.POW and facts(node.args[1]).signs != POSITIVE:
        base, exponent = node.args
        return build(Op.AND, is_zero(base, facts), build(Op.LE, exponent, ZERO, facts=facts), facts=facts)
    if isinstance(node.op, Function) and node.op.poles:
        return _any([is_zero(gap, facts) for gap in gaps_to_poles(node.op, node.args[0])], facts)
    return ZERO


def gaps_to_poles(row: Function, argument: Node) -> list[Node]:
    poles = (end for end, _, is_pole in domain_ends(row) if is_pole)
    return [argument if pole is ZERO else argument + number(-pole.value) for pole in poles]


def is_zero(node: Node, facts: Facts) -> Node:
    """A test for node == 0 that is cheap, and that underflow cannot fool."""
    if 0 not in facts(node).signs:
        return ZERO
    inner = node.args[0] if node.args else node
    is_root = node.op is SQRT or (node.op is Op.POW and facts(node.args[1]).signs == POSITIVE)
    # A norm is computed without underflow, and the sum under its root is not.
    is_norm = inner.op is Op.HELD
    if node.op in (Op.NEG, Op.ABS) or (is_root and not is_norm):
        return is_zero(inner, facts)
    if node.op is Op.DIV and not facts(node.args[1]).may_be_infinite:
        return is_zero(inner, facts)
    if node.op is Op.MUL and (uses_vectors(node) or not facts(node).is_finite):
        return _any([is_zero(arg, facts) for arg in node.args], facts)
    return build(Op.EQ, node, ZERO, facts=facts)


def _any(claims: list[Node], facts: Facts) -> Node:
    flat = [part for claim in claims for part in (claim.args if claim.op is Op.OR else [claim])]
    return build(Op.OR, ZERO, *flat, facts=facts)

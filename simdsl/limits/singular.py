"""Where a formula, as written, divides by zero or takes the logarithm of zero."""

from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.simplify import build
from simdsl.ir.tree import ZERO, Node, uses_vectors, walk


def singularity(root: Node, facts: Facts) -> Node:
    """The condition, over the branches that are taken. It does not look inside `held` parts."""
    found: dict[Node, Node] = {}
    for node in walk(root, stop=lambda node: node.op is Op.HELD):
        inner = [] if node.op is Op.HELD else [found[arg] for arg in node.args]
        if node.op in CHOICES:
            found[node] = build(Op.IF, node.args[0], *inner[1:], facts=facts)
        else:
            found[node] = _any([*inner, own_singularity(node, facts)], facts)
    return found[root]


def nesting(root: Node, facts: Facts) -> int:
    """The most operations with a singularity that lie inside one another, outside `held` parts."""
    depths: dict[Node, int] = {}
    for node in walk(root, stop=lambda node: node.op is Op.HELD):
        inner = 0 if node.op is Op.HELD else max((depths[arg] for arg in node.args), default=0)
        depths[node] = inner + (own_singularity(node, facts) is not ZERO)
    return depths[root]


def own_singularity(node: Node, facts: Facts) -> Node:
    if node.op is Op.DIV:
        return is_zero(node.args[1], facts)
    if node.op is Op.POW and facts(node.args[1]).signs != POSITIVE:
        base, exponent = node.args
        return build(Op.AND, is_zero(base, facts), build(Op.LE, exponent, ZERO, facts=facts), facts=facts)
    if isinstance(node.op, Function) and node.op.pole_at_zero:
        return is_zero(node.args[0], facts)
    return ZERO


def is_zero(node: Node, facts: Facts) -> Node:
    """A test that is cheap, and that underflow cannot fool."""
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

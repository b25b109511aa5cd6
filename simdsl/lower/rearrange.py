"""Rewrites that move work from the pairs to the rows, and change the rounding.

A rule takes a node whose arguments are already rewritten. It returns the new node, and a condition that is
true for the pairs that must then be computed as they were written.
"""

from fractions import Fraction

from simdsl.ir.functions import LOG, LOG2, LOG10, SQRT
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.tree import ONE, TWO, ZERO, N, Node, fold, number
from simdsl.lower.shapes import is_paired, square_base

# An expanded sum of squared differences errs by at most n/2^52 of the sums of squares. So one that is more
# than this share of them is right to 1e-9. One below the floor may have lost digits to underflow.
_CANCELLED, _FLOOR = (N + 512) * number(Fraction(1, 2**22)), number(Fraction(1, 2**960))


def rearrange(root: Node) -> tuple[Node, list[Node]]:
    """The new tree, and the conditions under which it is not to be trusted."""
    suspects = []

    def step(node: Node, args: list[Node]) -> Node:
        node = node.with_args(*args)
        for rule in (_expand_square, _split_logarithms, _split_root):
            if is_paired(node) and (found := rule(node)):
                suspects.append(found[1])
                return found[0]
        return node

    return fold(root, step), suspects


def _expand_square(node: Node) -> tuple[Node, Node] | None:
    """sum((u - v)^2) is sum(u^2) + sum(v^2) - 2 sum(uv), unless that cancels."""
    base = square_base(node)
    base = base.args[0] if base and base.op is Op.ABS else base
    if base is None or base.op is not Op.ADD or any(is_paired(u) or not u.is_vector for u in base.args):
        return None
    u, v = (arg.args[0] if arg.op is Op.NEG else arg for arg in base.args)
    opposed = (base.args[0].op is Op.NEG) != (base.args[1].op is Op.NEG)
    squares = Node(Op.SUM, u**TWO) + Node(Op.SUM, v**TWO)
    total = squares + Node(Op.SUM, u * v) * (-2 if opposed else 2)
    return total, Node(Op.NOT, Node(Op.GT, total, squares * _CANCELLED + _FLOOR))


def _split_root(node: Node) -> tuple[Node, Node] | None:
    """A division by sqrt(sum(u^2) sum(v^2)) is a product with two reciprocal norms."""
    if (
        node.op is not Op.DIV
        or node.args[1].op is not SQRT
        or (product := node.args[1].args[0]).op is not Op.MUL
    ):
        return None
    if any(is_paired(squares) or not square_base(squares) for squares in product.args):
        return None
    first, second = (ONE / Node(SQRT, squares) for squares in product.args)
    return node.args[0] * (first * second), ZERO


def _split_logarithms(node: Node) -> tuple[Node, Node] | None:
    """In a sum, log(p/q) is log(p) - log(q), where one of the two is then taken only once a row.

    That is NaN if either is negative, so it is done only where a NaN would reach the sum and be seen.
    """

    def split(part: Node, args: list[Node]) -> Node:
        if not part.is_vector:
            return part
        if part.op in (LOG, LOG2, LOG10):
            ratio = _where_not_negative(part.args[0])
            if ratio.op is Op.DIV and is_paired(ratio) and not all(map(is_paired, ratio.args)):
                return part.with_args(ratio.args[0]) - part.with_args(ratio.args[1])
        if part.op in CHOICES:
            return part.with_args(part.args[0], *args[1:])
        return part.with_args(*args) if part.op in (Op.ADD, Op.MUL, Op.NEG) else part

    if node.op is not Op.SUM or (total := Node(Op.SUM, fold(node.args[0], split))) is node:
        return None
    return total, Node(Op.NE, total, total)


def _where_not_negative(node: Node) -> Node:
    is_clamp = node.op in CHOICES and node.args[0] is Node(Op.LT, node.args[2], ZERO)
    return node.args[2] if is_clamp else node

"""Rewrites that move work from the pairs to the rows, and change the rounding.

A rule adds to `suspects` a condition that is true for the pairs that must be computed as they were written.
"""

from fractions import Fraction

from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import gt, lt, ne, no
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.rewriter import Rules, U, V, wildcard
from simdsl.ir.tree import ONE, TWO, ZERO, N, Node, fold, number
from simdsl.lower.shapes import is_paired, square_base, without_abs

# An expanded sum of squared differences errs by at most n/2^52 of the sums of squares. So one that is more
# than this share of them is right to 1e-9. One below the floor may have lost digits to underflow.
_CANCELLED, _FLOOR = (N + 512) * number(Fraction(1, 2**22)), number(Fraction(1, 2**960))


def rearrange(root: Node) -> tuple[Node, list[Node]]:
    """The new tree, and the conditions under which it is not to be trusted."""
    suspects: list[Node] = []
    return _RULES.rewrite(root, suspects=suspects), suspects


def _expand_square(node: Node, suspects: list[Node]) -> Node | None:
    """sum((u - v)^2) is sum(u^2) + sum(v^2) - 2 sum(uv), unless that cancels."""
    base = without_abs(square_base(node) or node)
    is_difference = base.op is Op.ADD and all(u.is_vector and not is_paired(u) for u in base.args)
    if not (is_difference and is_paired(base)):
        return None
    u, v = (arg.args[0] if arg.op is Op.NEG else arg for arg in base.args)
    opposed = (base.args[0].op is Op.NEG) != (base.args[1].op is Op.NEG)
    squares = Node(Op.SUM, u**TWO) + Node(Op.SUM, v**TWO)
    total = squares + Node(Op.SUM, u * v) * (-2 if opposed else 2)
    suspects.append(no(gt(total, squares * _CANCELLED + _FLOOR)))
    return total


def _split_root(node: Node, top: Node, u: Node, v: Node) -> Node | None:
    """A division by sqrt(sum(u^2) sum(v^2)) is a product with two reciprocal norms."""
    if not is_paired(node) or any(is_paired(squares) or not square_base(squares) for squares in (u, v)):
        return None
    return top * ((ONE / Node(SQRT, u)) * (ONE / Node(SQRT, v)))


def _split_logarithms(node: Node, suspects: list[Node]) -> Node | None:
    """In a sum, log(p/q) is log(p) - log(q), where one of the two is then taken only once a row.

    That is NaN if either is negative, so it is done only where a NaN would reach the sum and be seen.
    """

    def split(part: Node, args: list[Node]) -> Node:
        if not part.is_vector:
            return part
        if isinstance(part.op, Function) and is_logarithm(part.op):
            ratio = _without_clamp(part.args[0])
            if ratio.op is Op.DIV and is_paired(ratio) and not all(map(is_paired, ratio.args)):
                return part.with_args(ratio.args[0]) - part.with_args(ratio.args[1])
        if part.op in CHOICES:
            return part.with_args(part.args[0], *args[1:])
        return part.with_args(*args) if part.op in (Op.ADD, Op.MUL, Op.NEG) else part

    if not is_paired(node) or (total := Node(Op.SUM, fold(node.args[0], split))) is node:
        return None
    suspects.append(ne(total, total))
    return total


def _without_clamp(node: Node) -> Node:
    return node.args[2] if node.op in CHOICES and node.args[0] is lt(node.args[2], ZERO) else node


_RULES = Rules(
    (Op.SUM, _expand_square),
    (Op.SUM, _split_logarithms),
    (wildcard("top") / Node(SQRT, U * V), _split_root),
)

"""Guards against rounding: arguments pushed out of a domain, and operations that would swallow a NaN."""

from fractions import Fraction
from math import inf

from simdsl.ir import functions
from simdsl.ir.facts import NONNEGATIVE, NONZERO, Facts
from simdsl.ir.functions import Function
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.tree import NAN, ONE, ZERO, Node, fold, number, walk

_TOLERANCE = number(Fraction(1, 10**13))


def clamp_arguments(tree: Node, facts: Facts, *, whole: bool = True) -> Node:
    """An argument that only rounding has put outside its function's domain moves to the edge.

    `whole` says that the variables other than x and y are whole numbers.
    """

    def step(node: Node, args: list[Node]) -> Node:
        low, high = node.op.domain if isinstance(node.op, Function) else (-inf, inf)
        if node.op is Op.POW and not (args[1].op is Op.NUMBER and args[1].value.denominator == 1):
            low = 0
        if low > -inf and _may_cancel(node.args[0], whole):
            u, slack = args[0], _TOLERANCE * simplify(_magnitude(node.args[0]), facts)
            if high < inf:
                edge = number(Fraction(high))
                args[0] = Node(
                    Op.RARE, Node(Op.GT, u, edge), Node(Op.IF, Node(Op.LT, u, edge + slack), edge, u), u
                )
            if not facts(node.args[0]).signs <= NONNEGATIVE:
                edge = number(Fraction(low))
                inside = Node(Op.IF, Node(Op.GT, u, edge - slack), edge, u)
                args[0] = Node(Op.RARE, Node(Op.LT, u, edge), inside, args[0])
        return node.with_args(*args)

    return fold(tree, step)


def _may_cancel(tree: Node, whole: bool) -> bool:
    """Rounding cannot carry integer arithmetic, or a single step from the data, across an edge."""
    inner = [node for node in walk(tree) if node.args]
    integral = (Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.MIN, Op.MAX)
    is_whole = whole and not tree.reads & {"x", "y"} and all(node.op in integral for node in inner)
    return not is_whole and sum(node.op not in (Op.NEG, Op.ABS) for node in inner) > 1


def _magnitude(tree: Node) -> Node:
    """The size of the terms that cancel, which the rounding error is proportional to."""

    def step(node: Node, sizes: list[Node]) -> Node:
        size = Node(Op.ABS, node)
        match node.op:
            case Op.ADD | Op.MUL | Op.SUM | functions.SQRT:
                return Node(node.op, *sizes)
            case Op.NEG | Op.ABS:
                return sizes[0]
            case Op.MIN | Op.MAX | Op.MAXIMUM | Op.MINIMUM:
                pairs = zip(node.args, sizes, strict=True)
                chosen = (Node(Op.IF, Node(Op.EQ, arg, node), own, ZERO) for arg, own in pairs)
                return Node(Op.MAXIMUM if node.op in REDUCTIONS else Op.MAX, *chosen)
            case Op.IF | Op.RARE:
                return Node(Op.IF, node.args[0], *sizes[1:])
            case Op.DIV:
                return sizes[0] / Node(Op.ABS, node.args[1])
            case Op.POW if node.args[1].op is Op.NUMBER and node.args[1].value > 0:
                return sizes[0] ** node.args[1]
            case functions.EXP:
                return size * (ONE + sizes[0])
            case functions.ATAN | functions.TANH:
                return size + sizes[0] / (ONE + node.args[0] ** 2)
            case Function() as op:
                return size + (sizes[0] / Node(Op.ABS, node.args[0]) if op.pole_at_zero else sizes[0])
        return size

    return fold(tree, step)


def pass_nan_on(tree: Node, facts: Facts) -> Node:
    """Machines give a number for min(NaN, 1), NaN^0 and 1^NaN. An undefined part must not vanish so."""

    def step(node: Node, args: list[Node]) -> Node:
        result = node.with_args(*args)
        if node.op not in (Op.MIN, Op.MAX, Op.MAXIMUM, Op.MINIMUM, Op.SIGN, Op.POW):
            return result
        if node.op is Op.POW and not node.args[1].reads and facts(node.args[1]).signs <= NONZERO:
            return result
        failures = [
            Node(Op.NE, new, new)
            for old, new in zip(node.args, args, strict=True)
            if facts(old).may_be_undefined
        ]
        if failures and node.op in REDUCTIONS:
            failures = [Node(Op.SUM, failures[0])]
        return build(Op.IF, build(Op.OR, ZERO, *failures, facts=facts), NAN, result, facts=facts)

    return fold(tree, step)

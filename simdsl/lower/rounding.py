"""Guards against rounding: arguments pushed out of a domain, and operations that would swallow a NaN."""

from fractions import Fraction
from math import inf

from simdsl.ir.facts import NONNEGATIVE, NONZERO, Facts
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.simplify import build, tidy
from simdsl.ir.tree import NAN, ONE, REDUCTIONS, ZERO, Node, fold, number, walk

_TOLERANCE = number(Fraction(1, 10**13))


def clamp_arguments(tree: Node, facts: Facts, *, whole: bool = True) -> Node:
    """An argument that only rounding has put outside its function's domain moves to the edge.

    `whole` says that the variables other than x and y are whole numbers.
    """

    def step(node: Node, args: list[Node]) -> Node:
        low, high = FUNCTIONS[node.op].domain if node.op in FUNCTIONS else (-inf, inf)
        if node.op == "pow" and not (args[1].op == "number" and args[1].value.denominator == 1):
            low = 0
        if low > -inf and _may_cancel(node.args[0], whole):
            u, slack = args[0], _TOLERANCE * tidy(_magnitude(node.args[0]), facts)
            if high < inf:
                edge = number(Fraction(high))
                args[0] = Node(
                    "rare", Node("gt", u, edge), Node("if", Node("lt", u, edge + slack), edge, u), u
                )
            if not facts(node.args[0]).signs <= NONNEGATIVE:
                edge = number(Fraction(low))
                inside = Node("if", Node("gt", u, edge - slack), edge, u)
                args[0] = Node("rare", Node("lt", u, edge), inside, args[0])
        return node.with_args(*args)

    return fold(tree, step)


def _may_cancel(tree: Node, whole: bool) -> bool:
    """Rounding cannot carry integer arithmetic, or a single step from the data, across an edge."""
    inner = [node for node in walk(tree) if node.args]
    integral = ("add", "mul", "neg", "abs", "min", "max")
    is_whole = whole and not tree.reads & {"x", "y"} and all(node.op in integral for node in inner)
    return not is_whole and sum(node.op not in ("neg", "abs") for node in inner) > 1


def _magnitude(tree: Node) -> Node:
    """The size of the terms that cancel, which the rounding error is proportional to."""

    def step(node: Node, sizes: list[Node]) -> Node:
        size = Node("abs", node)
        match node.op:
            case "add" | "mul" | "sum" | "sqrt":
                return Node(node.op, *sizes)
            case "neg" | "abs":
                return sizes[0]
            case "min" | "max" | "maximum" | "minimum":
                pairs = zip(node.args, sizes, strict=True)
                chosen = (Node("if", Node("eq", arg, node), own, ZERO) for arg, own in pairs)
                return Node("maximum" if node.op in REDUCTIONS else "max", *chosen)
            case "if" | "rare":
                return Node("if", node.args[0], *sizes[1:])
            case "div":
                return sizes[0] / Node("abs", node.args[1])
            case "pow" if node.args[1].op == "number" and node.args[1].value > 0:
                return sizes[0] ** node.args[1]
            case "exp":
                return size * (ONE + sizes[0])
            case "atan" | "tanh":
                return size + sizes[0] / (ONE + node.args[0] ** 2)
            case op if op in FUNCTIONS:
                return size + (
                    sizes[0] / Node("abs", node.args[0]) if FUNCTIONS[op].pole_at_zero else sizes[0]
                )
        return size

    return fold(tree, step)


def pass_nan_on(tree: Node, facts: Facts) -> Node:
    """Machines give a number for min(NaN, 1), NaN^0 and 1^NaN. An undefined part must not vanish so."""

    def step(node: Node, args: list[Node]) -> Node:
        result = node.with_args(*args)
        if node.op not in ("min", "max", "maximum", "minimum", "sign", "pow"):
            return result
        if node.op == "pow" and not node.args[1].reads and facts(node.args[1]).signs <= NONZERO:
            return result
        failures = [
            Node("ne", new, new)
            for old, new in zip(node.args, args, strict=True)
            if facts(old).may_be_undefined
        ]
        if failures and node.op in REDUCTIONS:
            failures = [Node("sum", failures[0])]
        return build("if", build("or", ZERO, *failures, facts=facts), NAN, result, facts=facts)

    return fold(tree, step)

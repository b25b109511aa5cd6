"""Short ways to write claims as trees."""

from fractions import Fraction

from simdsl.ir.ops import COMPARISONS, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, C, D, X, Y
from simdsl.ir.tree import Node, Operation, number, parameter, substitute, walk

Operand = Node | Fraction | int


def _compare(op: Operation, left: Operand, right: Operand) -> Node:
    return Node(op, *(side if isinstance(side, Node) else number(side) for side in (left, right)))


def lt(left: Operand, right: Operand) -> Node:
    return _compare(Op.LT, left, right)


def le(left: Operand, right: Operand) -> Node:
    return _compare(Op.LE, left, right)


def eq(left: Operand, right: Operand) -> Node:
    return _compare(Op.EQ, left, right)


def ne(left: Operand, right: Operand) -> Node:
    return _compare(Op.NE, left, right)


def gt(left: Operand, right: Operand) -> Node:
    return _compare(Op.GT, left, right)


def ge(left: Operand, right: Operand) -> Node:
    return _compare(Op.GE, left, right)


def joined(op: Operation, parts: list[Node], empty: Node) -> Node:
    return Node(op, *parts) if len(parts) > 1 else parts[0] if parts else empty


def every(*claims: Node) -> Node:
    return ZERO if ZERO in claims else joined(Op.AND, [u for u in dict.fromkeys(claims) if u is not ONE], ONE)


def some(*claims: Node) -> Node:
    return ONE if ONE in claims else joined(Op.OR, [u for u in dict.fromkeys(claims) if u is not ZERO], ZERO)


def no(claim: Node) -> Node:
    return Node(Op.NOT, claim)


def implies(premise: Node, conclusion: Node) -> Node:
    return some(no(premise), conclusion)


def conjuncts(claim: Node) -> list[Node]:
    return [part for arg in claim.args for part in conjuncts(arg)] if claim.op is Op.AND else [claim]


def sides(claim: Node) -> list[Node]:
    """The formulas that a claim compares or tests, but for plain numbers."""
    tests = (node for node in walk(claim, stop=lambda node: node.op not in LOGIC) if node.op not in LOGIC)
    found = (side for test in tests for side in (test.args if test.op in COMPARISONS else [test]))
    return list(dict.fromkeys(side for side in found if side.op is not Op.NUMBER))


def differ(left: Node, right: Node) -> Node:
    """Unlike !=, it is false if either is undefined."""
    return some(lt(left, right), lt(right, left))


def is_true(value: Node) -> Node:
    """That a resolved condition has a value, and that this is not 0."""
    return value if value.op in TRUTHS else differ(value, ZERO)


def defined(value: Node) -> Node:
    return eq(value, value)


def finite(value: Node) -> Node:
    return every(lt(-INF, value), lt(value, INF))


def unknown_number(name: str) -> Node:
    """A parameter that no user can write."""
    return parameter(f"{name}·")


def on_identical(tree: Node) -> Node:
    """The tree at (x, x)."""
    return substitute(tree, {Y: X, A: A + B, B: ZERO, C: ZERO, D: C + D})


def reductions_in(*trees: Node) -> list[Node]:
    """Inner ones first."""
    return list(dict.fromkeys(node for tree in trees for node in walk(tree) if node.op in REDUCTIONS))


def outside_reductions(tree: Node) -> list[Node]:
    """The tree's nodes, leaves first, with each reduction as a leaf."""
    return list(walk(tree, stop=lambda node: node.op in REDUCTIONS))


def outer_reductions(tree: Node) -> list[Node]:
    return [node for node in outside_reductions(tree) if node.op in REDUCTIONS]

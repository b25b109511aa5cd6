"""The variables and constants by name, and the changes of variables that every stage makes."""

from simdsl.ir.functions import SQRT
from simdsl.ir.ops import SCANS, Op
from simdsl.ir.tree import Node, number, substitute, variable

COUNTS = ("a", "b", "c", "d")
A, B, C, D, N, X, Y = map(variable, "abcdnxy")
W = variable("w")
"""Each position's weight. It occurs only in the programs of weighted measures."""
ZERO, ONE, TWO = map(number, range(3))
PI, INF, NAN = Node(Op.PI), Node(Op.INF), Node(Op.NAN)
NO_VALUE = Node(Op.DEFINED, ZERO / ZERO, NAN)
"""Unlike nan, it can be written in the language."""
DOT = Node(Op.SUM, X * Y)
DIST = Node(SQRT, Node(Op.SUM, (X - Y) ** 2))
IDENTICAL = Node(Op.EQ, Node(Op.SUM, Node(Op.NE, X, Y)), ZERO)


def uses_counts(root: Node) -> bool:
    return not root.reads.isdisjoint(COUNTS)


def uses_vectors(root: Node) -> bool:
    return not root.reads.isdisjoint("xy")


def swapped(root: Node) -> Node:
    """The formula with the two objects exchanged."""
    return substitute(root, {X: Y, Y: X, B: C, C: B})


def at_entry(term: Node, x: Node, y: Node) -> Node:
    """A term with these values for its own x and y. Reductions and scans inside it read the whole rows."""
    return substitute(term, {X: x, Y: y}, stop=lambda node: not node.is_vector or node.op in SCANS)

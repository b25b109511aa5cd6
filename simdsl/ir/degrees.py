"""Homogeneity, as the form of a tree shows it."""

from fractions import Fraction

from simdsl.ir import functions
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, fold


def degree(tree: Node) -> Fraction | None:
    """Its degree of homogeneity in x and y together, if it has one."""
    return fold(tree, _degree)


def _degree(node: Node, args: list[Fraction | None]) -> Fraction | None:
    known = [arg for arg in args if arg is not None]
    if not args:
        return None if node.op is Op.BODY else Fraction(node.is_vector)
    if len(known) < len(args):
        return None
    match node.op:
        case Op.MUL | Op.DIV:
            return sum(known, Fraction()) if node.op is Op.MUL else known[0] - known[1]
        case functions.SQRT:
            return known[0] / 2
        case Op.POW if node.args[1].op is Op.NUMBER:
            return known[0] * Fraction(node.args[1].value)
        case Op.ADD | Op.NEG | Op.ABS | Op.MIN | Op.MAX | Op.SUM | Op.MAXIMUM | Op.MINIMUM:
            return known[0] if len(set(known)) == 1 else None
    return None if any(known) else Fraction()

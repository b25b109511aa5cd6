"""Square roots, however they are spelt."""

from simdsl.ir.facts import Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE
from simdsl.ir.tree import Node


def radicand(tree: Node) -> Node | None:
    is_root = tree.op is SQRT or (tree.op is Op.POW and simplify(2 * tree.args[1], Facts()) is ONE)
    return tree.args[0] if is_root else None

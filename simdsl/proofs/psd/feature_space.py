"""Recognising K(x, x) + K(y, y) - 2 K(x, y), where the views `itself` and `swap` give the first two terms."""

import sympy

from simdsl.ir.facts import Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE
from simdsl.ir.sympy_form import is_small, to_sympy
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.views import View, view_names
from simdsl.views.parts import decompose

_POLYNOMIAL = frozenset({Op.ADD, Op.MUL, Op.NEG, Op.NUMBER, Op.PARAMETER})


def radicand(tree: Node) -> Node | None:
    is_root = tree.op is SQRT or (tree.op is Op.POW and simplify(2 * tree.args[1], Facts()) is ONE)
    return tree.args[0] if is_root else None


def kernel_of(square: Node) -> Node | None:
    """K, if the tree joins the values of itself(K), swap(itself(K)) and K in that way."""
    left = next((node for node in walk(square) if node.op is Op.VIEW and node.value.name == "itself"), None)
    # The three Ks may differ if one is rescaled to other ends, or shares a part, and a limit, with another.
    if left is None or "rescale" in view_names(square):
        return None
    if sum(part.has("itself") for part in decompose(square).parts) != 2:
        return None
    xx, yy, xy = map(unknown_number, ("xx", "yy", "xy"))
    kernel = left.args[0]
    gap = substitute(square, {left: xx, View("swap").around(left): yy, kernel: xy}) - (xx + yy - 2 * xy)
    if any(node.op not in _POLYNOMIAL for node in walk(gap)):
        return None
    return kernel if is_small(expr := to_sympy(gap)) and sympy.expand(expr) == 0 else None

"""A numeric formula on identical vectors."""

from fractions import Fraction

import sympy

from simdsl.language.tree import REDUCTIONS, N, Node, fold
from simdsl.symbolic.cases import Expr, is_small
from simdsl.symbolic.sympy_form import apply


class Diagonal:
    """SymPy forms with y = x, in which reductions that then agree are one symbol."""

    def __init__(self, *, positive: bool = False) -> None:
        self._entry = sympy.Dummy("v", positive=True) if positive else sympy.Dummy("v", real=True)
        self._length = sympy.Dummy("n", positive=True)
        self._reductions: dict[tuple[str, Expr], Expr] = {}

    def __call__(self, tree: Node) -> Expr:
        return fold(tree, self._step)

    def _step(self, node: Node, args: list[Expr]) -> Expr:
        if node.op in ("variable", "parameter"):
            return self._length if node is N else self._entry if node.reads else sympy.Symbol(node.value)
        if node.op not in REDUCTIONS:
            return apply(node, args)
        term = sympy.expand(args[0]) if is_small(args[0]) else args[0]
        if not term.has(self._entry):
            return term * self._length if node.op == "sum" else term
        size, shape = term.as_content_primitive()
        if node.op == "sum" and shape.could_extract_minus_sign():
            size, shape = -size, -shape
        if (node.op, shape) not in self._reductions:
            positive = args[0].is_nonnegative and size > 0
            self._reductions[node.op, shape] = sympy.Dummy(**{"positive" if positive else "real": True})
        return size * self._reductions[node.op, shape]


def degree(tree: Node) -> Fraction | None:
    """k, if scaling both vectors by t scales the tree by t^k."""

    def step(node: Node, args: list[Fraction | None]) -> Fraction | None:
        known = [arg for arg in args if arg is not None]
        if not args:
            return Fraction(node.is_vector)
        if len(known) < len(args):
            return None
        match node.op:
            case "mul" | "div":
                return sum(known, Fraction()) if node.op == "mul" else known[0] - known[1]
            case "sqrt":
                return known[0] / 2
            case "pow" if node.args[1].op == "number":
                return known[0] * Fraction(node.args[1].value)
            case "add" | "neg" | "abs" | "min" | "max" | "sum" | "maximum" | "minimum":
                return known[0] if len(set(known)) == 1 else None
        return None if any(known) else Fraction()

    return fold(tree, step)

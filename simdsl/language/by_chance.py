"""`expected(S)` and `adjusted(S)` as they are read. limits/chance.py writes them out."""

from simdsl.errors import FormulaError
from simdsl.ir.ops import SCANS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node, walk
from simdsl.language.elsewhere import make_at
from simdsl.language.views import PAIRINGS, view_names

_PAIRS = {"swap": {X: Y, Y: X}, "itself": {Y: X}}
_PAIRED_BY_AT = Rules((Op.VIEW, lambda node: make_at(node.args[0], _PAIRS[node.value.name])))


def make_chance(op: Op, inner: Node) -> Node:
    if inner.is_vector:
        raise FormulaError(f"{op} goes round a whole measure, as in {op}(jaccard), and not round x or y.")
    for view in sorted(view_names(inner) - PAIRINGS):
        raise FormulaError(
            f"{op} averages over tables of counts, and {view} needs the rows themselves. "
            f"Put the view outside, as in {view}({op}(S))."
        )
    if any(node.op in SCANS for node in walk(inner)):
        raise FormulaError(
            f"{op} averages over tables of counts, and rank and cumsum need the rows themselves."
        )
    return Node(op, _PAIRED_BY_AT.rewrite(inner))

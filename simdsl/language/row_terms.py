"""`each`, `rank` and `cumsum`, as trees."""

from simdsl.errors import FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node
from simdsl.language.requirements import needs_of, requiring, without_needs
from simdsl.language.views import View, has_views


def make_each(inner: Node, term: Node) -> Node:
    if inner.is_vector:
        raise FormulaError("each takes a whole measure first, and then a term: each(bray_curtis, sqrt(x)).")
    if "y" in term.reads or uses_counts(term) or has_views(term):
        raise FormulaError(
            "The transform of each(S, u) sees one row at a time. Write it in x alone, without y, counts or "
            "views: it is applied to y too."
        )
    if not term.is_vector:
        raise FormulaError("The transform of each(S, u) needs a value for each entry of x, as sqrt(x) has.")
    whole = View("each", term=without_needs(term)).around(inner)
    for need in needs_of(term):
        whole = requiring(whole, need)
    return whole


def make_scan(op: Op, term: Node) -> Node:
    if not term.is_vector:
        raise FormulaError(f"{op} runs along a row, so it needs a term in x or y, as in {op}(x).")
    return Node(op, term)

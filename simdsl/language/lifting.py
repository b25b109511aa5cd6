"""A formula that reads both rows only through one rank or cumsum is `each` of a formula without any.

So sum(abs(cumsum(x - y))) gets the values, the proofs and the speed of each(manhattan, cumsum(x)).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from simdsl.errors import FormulaError
from simdsl.ir.ops import REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.rewriter import Rules, U
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import NAN, X, Y, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.views import View, has_views

_APART = View("each", columns=("apart",), term=X)
"""It changes no row. It keeps scans out of a part with counts, whose limits are taken over the counts."""
_SPARING = frozenset({Op.IF, Op.DEFINED})
"""These can have a value where an operand has none."""


class Knowledge(NamedTuple):
    """What is shown of formulas. The engines know more than the checker, and so make fewer parts."""

    is_total: Callable[[Node], bool]
    """Whether a term is finite on every row."""
    is_regular: Callable[[Node], bool]
    """Whether no entry can meet 0/0 or a pole by its own value. There the other row's may decide."""
    paired: Callable[[str, Node], Node | None] = lambda name, tree: None
    """A formula without views that equals swap(tree) or itself(tree), limits included."""


def lifted(tree: Node, known: Knowledge) -> Node:
    if not has_scans(tree):
        return tree
    has_counts = any(map(uses_counts, walk(tree)))
    splitting = Rules((Node(Op.CUMSUM, U), lambda u: _split(u, known)))

    def is_regular_in_one_row(node: Node) -> bool:
        is_term = node.is_vector and node.op is not Op.NEG and not _reads_both(node)
        return is_term and has_scans(node) and known.is_regular(node)

    @cache
    def lift(node: Node) -> Node:
        if not has_scans(node) or (node.op is Op.VIEW and node.value.name == "mixed"):
            return node  # `mixed` gives x - y a meaning of its own.
        if node.op in REDUCTIONS and uses_counts(node):
            raise FormulaError(
                "A count cannot stand in one sum with rank or cumsum. Write it over x and y: a is sum(x*y)."
            )
        if not (has_views(node) or uses_counts(node)):
            split = node if _tests_running_sums(node) else splitting.rewrite(node)
            if whole := _as_each(split, _is_scan, known) or _as_each(split, is_regular_in_one_row, known):
                return whole
            if node.op is not Op.DEFINED:
                return _APART.around(split) if has_counts else split
        return node.with_args(*map(lift, node.args))

    return lift(tree)


def _as_written_core(node: Node) -> Node | None:
    """The defined(S) without a fill, if it reads the rows only through that, as sqrt(defined(S)) does."""
    if node.op is Op.DEFINED:
        return node if node.args[1] is NAN else None
    moving = [arg for arg in node.args if uses_vectors(arg)]
    return _as_written_core(moving[0]) if len(moving) == 1 and not moving[0].is_vector else None


def _as_each(tree: Node, is_term: Callable[[Node], bool], known: Knowledge) -> Node | None:
    outside = list(walk(tree, stop=is_term))
    terms = sorted(filter(is_term, outside), key=lambda term: "y" in term.reads)
    if X in outside or Y in outside or len(terms) != 2 or "y" in terms[0].reads:
        return None
    (u, v), core, is_total = terms, _as_written_core(tree), known.is_total(terms[0])
    may_spare = not is_total and any(node.op in _SPARING and node is not core for node in outside)
    inner = substitute(tree, {u: X, v: Y}, stop=is_term)
    if v is not swapped(u) or may_spare or has_scans(inner):
        return None
    return View("each", term=Node(Op.DEFINED, u, NAN) if core and not is_total else u).around(inner)


def _is_scan(node: Node) -> bool:
    return node.op in SCANS


def _reads_both(node: Node) -> bool:
    return node.reads >= {"x", "y"}


def _tests_running_sums(tree: Node) -> bool:
    """Whether one of both rows is ranked or compared. Split in two, it would round its ties and 0s away."""
    tests = (node for node in walk(tree) if node.op in TRUTHS | {Op.RANK, Op.SIGN} and node.is_vector)
    return any(u.op is Op.CUMSUM and _reads_both(u) for test in tests for u in walk(test))


def _by_linearity(term: Node) -> Node | None:
    """cumsum(term), in sums that each read one row."""
    if not term.is_vector:
        return None
    if not _reads_both(term) and term.op is not Op.NEG:
        return Node(Op.CUMSUM, term)
    moving = [arg for arg in term.args if uses_vectors(arg)]
    is_multiple = len(moving) == 1 if term.op is Op.MUL else term.op is Op.DIV and moving == [term.args[0]]
    if not (is_multiple or (term.op in (Op.ADD, Op.NEG) and len(moving) == len(term.args))):
        return None
    args = [_by_linearity(arg) if arg in moving else arg for arg in term.args]
    return term.with_args(*filter(None, args)) if all(args) else None


def _split(u: Node, known: Knowledge) -> Node | None:
    return _by_linearity(u) if _reads_both(u) and known.is_regular(u) else None

"""`swap` and `itself`, as substitutions."""

from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import ZERO, B, C, Node, substitute, swapped, uses_vectors, walk
from simdsl.limits.resolution import AHEAD, resolve_plainly
from simdsl.limits.symmetry import mirrors

_NO_DIFFERENCES = {B: ZERO, C: ZERO}


def paired(name: str, tree: Node) -> Node:
    """Exact for a program. In a formula it may also change the order in which a limit is taken."""
    return swapped(tree) if name == "swap" else on_identical(tree)


def written_out(name: str, tree: Node) -> Node | None:
    """A formula that equals the view's value everywhere, limits included, if one is found."""
    if uses_vectors(tree):
        if name == "swap" and mirrors(tree):
            return tree
        has_limits = any(node.op is Op.RARE for node in walk(resolve_plainly(tree, AHEAD)))
        return None if has_limits else paired(name, tree)
    # The order of b and c matters only where both are 0.
    changed = swapped(tree) if name == "swap" else substitute(tree, _NO_DIFFERENCES)
    if _without_differences(changed) is _without_differences(tree):
        return paired(name, tree)
    return Node(Op.IF, eq(B + C, ZERO), tree, changed) if name == "swap" else None


def _without_differences(tree: Node) -> Node:
    return simplify(substitute(resolve_plainly(tree, AHEAD), _NO_DIFFERENCES), Facts())

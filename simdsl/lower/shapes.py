"""Questions about the shape of a program that several passes and kernels ask."""

from collections.abc import Collection

from simdsl.ir.ops import Op
from simdsl.ir.tree import TWO, Node, walk


def is_paired(node: Node) -> bool:
    return "x" in node.reads and "y" in node.reads


def factors(term: Node) -> tuple[Node, Node] | None:
    """The two factors of a product or a square."""
    if term.op is Op.POW and term.args[1] is TWO:
        return term.args[0], term.args[0]
    return (term.args[0], term.args[1]) if term.op is Op.MUL and len(term.args) == 2 else None


def scalars_in(term: Node, known: Collection[Node] = ()) -> list[Node]:
    """The largest parts of a term that are the same for every entry, outside the known parts."""
    nodes = walk(term, stop=lambda node: not node.is_vector or node in known)
    return [node for node in nodes if not node.is_vector]


def square_base(node: Node) -> Node | None:
    """u, if the node is sum(u^2)."""
    pair = factors(node.args[0]) if node.op is Op.SUM else None
    return pair[0] if pair and pair[0] is pair[1] else None

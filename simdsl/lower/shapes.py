"""Questions about the shape of a program that several passes and engines ask."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from simdsl.ir.functions import Function
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import INF, TWO, ZERO, N, Node, Operation, substitute, walk

NEUTRAL: dict[Operation, Node] = {Op.SUM: ZERO, Op.MAXIMUM: -INF, Op.MINIMUM: INF}
"""The value of each reduction over no entries."""


def over(positions: Node, op: Operation, term: Node) -> Node:
    """A reduction that takes only the positions that meet a condition."""
    return Node(op, Node(Op.IF, positions, term, NEUTRAL[op]))


def is_paired(node: Node) -> bool:
    """Whether it reads both rows."""
    return "x" in node.reads and "y" in node.reads


def factors(term: Node) -> tuple[Node, Node] | None:
    """The two factors of a product or a square."""
    if term.op is Op.POW and term.args[1] is TWO:
        return term.args[0], term.args[0]
    return (term.args[0], term.args[1]) if term.op is Op.MUL and len(term.args) == 2 else None


def square_base(node: Node) -> Node | None:
    """u, if the node is sum(u^2)."""
    pair = factors(node.args[0]) if node.op is Op.SUM else None
    return pair[0] if pair and pair[0] is pair[1] else None


def without_abs(node: Node) -> Node:
    return node.args[0] if node.op is Op.ABS else node


def lacks_numpy(node: Node) -> bool:
    return isinstance(node.op, Function) and node.op.numpy is None


@lru_cache(maxsize=512)
def is_count_program(program: Node) -> bool:
    return program.reads.isdisjoint("xy") and not any(node.op in REDUCTIONS for node in walk(program))


@lru_cache(maxsize=512)
def with_length(program: Node, n: Node) -> Node:
    return substitute(program, {N: n})


def scalars_in(term: Node, known: Collection[Node] = ()) -> list[Node]:
    """The loop invariants of a term: its largest parts that are the same for every entry."""
    nodes = walk(term, stop=lambda node: not node.is_vector or node in known)
    return [node for node in nodes if not node.is_vector]


def eager_operands(node: Node) -> tuple[Node, ...]:
    """Those that every pair needs, which leaves out a rare arm."""
    return node.args[::2] if node.op is Op.RARE else node.args


def reachable(root: Node, operands: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found, stack = set(), [root]
    while stack:
        if (node := stack.pop()) not in found:
            found.add(node)
            stack.extend(operands(node))
    return found

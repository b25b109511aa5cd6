"""`rank` and `cumsum`. Unlike any other term, each entry of theirs reads the whole row."""

from collections.abc import Iterator
from functools import lru_cache

from simdsl.ir.ops import SCANS, Op
from simdsl.ir.symbols import ZERO, X, Y
from simdsl.ir.tree import Node, walk


@lru_cache(maxsize=512)
def has_scans(tree: Node) -> bool:
    return any(node.op in SCANS for node in _everywhere(tree))


def reads_order(tree: Node) -> bool:
    """Whether moving the columns of both rows can change it."""
    return any(node.op is Op.CUMSUM for node in _everywhere(tree))


def _everywhere(tree: Node) -> Iterator[Node]:
    """Also inside the measure of an `at`."""
    for node in walk(tree):
        yield from _everywhere(node.value.tree) if node.op is Op.BODY else [node]


def reads_whole_row(term: Node) -> bool:
    """Whether its value at one entry depends on the other entries, or on their number."""
    return any(node.reads and ends_entry(node) for node in walk(term))


def ends_entry(node: Node) -> bool:
    """Whether x and y inside it are whole rows, and not the entries of the term that it stands in."""
    return not node.is_vector or node.op in SCANS


def entries_of(term: Node) -> list[Node]:
    """What varies along a term: x, y and the outermost scans."""
    return [node for node in walk(term, stop=ends_entry) if node in (X, Y) or node.op in SCANS]


def along_rows(scan: Node) -> Node:
    """A scan stays a vector when its term has been folded to a constant: cumsum(1) is the position."""
    term, *weights = scan.args
    return scan if term.is_vector else scan.with_args(term + X * ZERO, *weights)

"""Scans that read one row are computed once for it, and kernels read them as further rows beside it."""

from functools import lru_cache

from simdsl.ir.ops import SCANS, Op
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node, substitute, walk
from simdsl.lower.shapes import is_paired


@lru_cache
def with_channels(program: Node) -> tuple[Node, tuple[Node, ...]] | None:
    """The program over channels, and the scan of x that each from 1 on holds. None if one reads both rows."""

    def is_scan(node: Node) -> bool:
        return node.op in SCANS

    scans = list(filter(is_scan, walk(program, stop=is_scan)))
    if any(map(is_paired, scans)):
        return None
    of_x = {scan: substitute(scan, {Y: X}) for scan in scans}
    stored = tuple(dict.fromkeys(of_x.values()))
    channels = {
        scan: Node(Op.CHANNEL, Y if "y" in scan.reads else X, value=1 + stored.index(term))
        for scan, term in of_x.items()
    }
    return substitute(program, channels, stop=is_scan), stored


def channels_in(program: Node) -> list[Node]:
    return [node for node in walk(program) if node.op is Op.CHANNEL]

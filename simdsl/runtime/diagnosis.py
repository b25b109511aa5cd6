"""Why a formula has no value on a pair."""

from functools import lru_cache
from math import isnan

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.facts import Facts
from simdsl.ir.functions import Function
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import NAN, Node
from simdsl.limits.resolution import resolve
from simdsl.runtime.recomputing import Pairs, recompute


def why_undefined(tree: Node, pair: Pairs) -> str:
    """A clause that names the smallest part of the formula that fails."""
    node, entry, as_written = tree, 0, False

    def values(part: Node) -> NDArray[np.float64]:
        checked = Node(Op.DEFINED, part, NAN) if as_written else part
        return recompute(_resolved(checked, "a" in pair), pair).floats()[0]  # type: ignore[no-any-return]

    def value(part: Node, entry: int) -> float:
        entries = values(part)
        return float(entries[entry if len(entries) > 1 else 0])

    while True:
        as_written |= node.op is Op.DEFINED and node.args[1] is NAN
        if node.op in REDUCTIONS and "a" in pair:
            return f"a term of {node} is undefined"
        if node.op in REDUCTIONS:
            failed = next(
                ((node.args[0], int(i)) for i in np.flatnonzero(np.isnan(values(node.args[0])))), None
            )
        else:
            args = list(node.args)
            if node.op is Op.IF:
                args = [args[0], args[1 if value(args[0], entry) else 2]]
            failed = next(
                ((part, entry) for part in args if part is not NAN and isnan(value(part, entry))), None
            )
        if failed is None:
            break
        node, entry = failed
    if node.op in REDUCTIONS or not node.args:
        return f"{node} has no value"
    place = f" at entry {entry}" if node.is_vector else ""
    return f"{node} {_describe(node, [value(arg, entry) for arg in node.args])}{place}"


@lru_cache(maxsize=512)
def _resolved(part: Node, counts: bool) -> Node:
    return resolve(part, Facts(), counts=counts, effort=0)


def _describe(node: Node, args: list[float]) -> str:
    shown = [f"{arg + 0:.6g}" for arg in args]
    if isinstance(node.op, Function):
        return f"is {node.op}({shown[0]})"
    sign = {Op.ADD: " + ", Op.MUL: " * ", Op.DIV: "/", Op.POW: "^"}.get(node.op)
    return (
        "is " + sign.join(f"({text})" if text[0] == "-" else text for text in shown)
        if sign
        else "has no value"
    )

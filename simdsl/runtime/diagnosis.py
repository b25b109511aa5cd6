"""Why a formula has no value on a pair."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import isinf, isnan

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.closures import taken_apart
from simdsl.ir.facts import Facts
from simdsl.ir.functions import Function
from simdsl.ir.means import summand
from simdsl.ir.ops import ARITHMETIC, MANY, REDUCTIONS, Op
from simdsl.ir.symbols import NAN, X
from simdsl.ir.tree import Node, Operation
from simdsl.limits.inadmissible import need_tests
from simdsl.limits.resolution import resolve
from simdsl.runtime.recomputing import Pairs, count_pairs, recompute


def why_undefined(tree: Node, pair: Pairs, entries: Sequence[object] = ()) -> str:
    """A clause that names the smallest part of the formula that fails. `entries` replace the positions."""
    node, entry, as_written = tree, 0, False

    def values(part: Node) -> NDArray[np.float64]:
        checked = Node(Op.DEFINED, part, NAN) if as_written else part
        # A part that reads neither object is resolved over the counts, and any table of this length will do.
        given = pair if "a" in pair or part.reads - {"n"} else count_pairs(pair["n"], 0, 0, 0)
        return recompute(_resolved(checked, "a" in given), given).floats()[0]  # type: ignore[no-any-return]

    def value(part: Node, entry: int) -> float:
        found = values(part)
        return float(found[entry if len(found) > 1 else 0])

    while True:
        as_written |= node.op is Op.DEFINED and node.args[1] is NAN
        if node.op is Op.AT:
            return _why_undefined_at(node, pair, entries, values)
        if node.op is Op.MEAN:
            return (
                f"{summand(node)} has no value on a table with the same row totals, or is both inf and -inf"
            )
        if node.op in REDUCTIONS and "a" in pair:
            return f"a term of {node} is undefined"
        if node.op in REDUCTIONS:
            failures = ((node.args[0], int(i)) for i in np.flatnonzero(np.isnan(values(node.args[0]))))
        else:
            args = node.args
            if node.op is Op.IF:
                args = args[0], args[1 if value(args[0], entry) else 2]
            failures = ((part, entry) for part in args if part is not NAN and isnan(value(part, entry)))
        if (failed := next(failures, None)) is None:
            break
        node, entry = failed
    if node.op in REDUCTIONS or not node.args:
        return f"{node} has no value"
    place = f" at entry {entries[entry] if entries else entry}" if node.is_vector else ""
    return f"{node} {_format_failure(node.op, [value(arg, entry) for arg in node.args])}{place}"


def _why_undefined_at(
    node: Node, pair: Pairs, entries: Sequence[object], values: Callable[[Node], NDArray[np.float64]]
) -> str:
    tree, changes = taken_apart(node)
    for old, new in changes.items():
        whole = Node(Op.SUM, abs(new)) if new.is_vector else new
        if isnan(size := values(whole)[0]):
            return why_undefined(whole, pair, entries)
        if isinf(size):
            return f"at(...) takes only finite values, but {old} = {new} is infinite"
    for need, row, test in need_tests(node, changes, Facts()):
        if values(test)[0]:
            seen = f"{row} = {changes[row]}" if row in changes else "the new table"
            return f"{need}, and at(...) gives it {seen}, which does not meet that"
    if X in changes:
        return f"{node} has no value"
    table = ", ".join(f"{old} = {values(new)[0] + 0:.6g}" for old, new in changes.items())
    return f"{tree} has no value at {table}"


@lru_cache(maxsize=512)
def _resolved(part: Node, counts: bool) -> Node:
    return resolve(part, Facts(), counts=counts, effort=0)


def _format_failure(op: Operation, args: list[float]) -> str:
    texts = [f"{arg + 0:.6g}" for arg in args]
    if isinstance(op, Function):
        return f"is {op}({texts[0]})"
    if op not in ARITHMETIC or not op.infix:
        return "has no value"
    sign = f" {op.infix} " if op.arity == MANY else op.infix
    return "is " + sign.join(f"({text})" if text[0] == "-" else text for text in texts)

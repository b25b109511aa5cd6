"""A resolved tree on one short pair, whose entries may be formulas."""

from collections.abc import Sequence

from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.logic import joined
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import ZERO, N, Node, at_entry, fold

Column = tuple[Node, Node, Node]
"""An entry of x, the entry of y, and how often they occur."""


def unrolled(resolved: Node, entries: Sequence[Column], setting: Setting) -> Node:
    facts = setting.facts
    entries = [(simplify(x, facts), simplify(y, facts), times) for x, y, times in entries]
    leaves = {N: joined(Op.ADD, [times for *_, times in entries], ZERO)}
    for count, cell in CELLS.items():
        leaves[count] = joined(Op.ADD, [times for x, y, times in entries if (x.value, y.value) == cell], ZERO)

    def step(node: Node, args: list[Node]) -> Node:
        if node.op not in REDUCTIONS:
            return leaves.get(node) or node.with_args(*args)
        terms = [(at_entry(args[0], x, y), times) for x, y, times in entries]
        if node.op is Op.SUM:
            return joined(Op.ADD, [times * term for term, times in terms], ZERO)
        return joined(REDUCTIONS[node.op], [term for term, _ in terms], ZERO)

    return simplify(fold(resolved, step), facts)

"""A numeric formula on 0/1 vectors, as a formula in the counts."""

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, C, D, at_entry
from simdsl.ir.tree import Node, fold

ENTRIES = {A: (ONE, ONE), B: (ONE, ZERO), C: (ZERO, ONE), D: (ZERO, ZERO)}
"""The x and y of the positions that each count counts."""


def on_counts(resolved: Node, facts: Facts) -> Node:
    """Each reduction runs over the four kinds of entry that occur."""

    def step(node: Node, args: list[Node]) -> Node:
        assert node.op not in SCANS, "A scan is no function of the counts."
        if node.op not in REDUCTIONS:
            return build(node.op, *args, facts=facts) if args else node
        values = [(count, simplify(at_entry(args[0], x, y), facts)) for count, (x, y) in ENTRIES.items()]
        if node.op is Op.SUM:
            return build(Op.ADD, *(_share(count, value, facts) for count, value in values), facts=facts)
        absent = -INF if node.op is Op.MAXIMUM else INF
        if node.op is Op.MAXIMUM and facts(args[0]).signs <= NONNEGATIVE:
            absent = ZERO  # So that a norm does not read d, which sets do not have.
        cells = (
            build(Op.IF, Node(Op.EQ, count, ZERO), absent, value, facts=facts) for count, value in values
        )
        return build(REDUCTIONS[node.op], *cells, facts=facts)

    return fold(resolved, step)


def _share(count: Node, value: Node, facts: Facts) -> Node:
    total = build(Op.MUL, value, count, facts=facts)
    return total if facts(value).is_finite else Node(Op.IF, Node(Op.EQ, count, ZERO), ZERO, total)

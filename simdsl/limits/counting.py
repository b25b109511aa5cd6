"""A numeric formula on 0/1 vectors, as a formula in the counts."""

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.simplify import build, tidy
from simdsl.ir.tree import INF, ONE, REDUCTIONS, ZERO, A, B, C, D, Node, at_entry, fold

_CELLS = ((A, ONE, ONE), (B, ONE, ZERO), (C, ZERO, ONE), (D, ZERO, ZERO))


def on_counts(resolved: Node, facts: Facts) -> Node:
    """Each reduction over the four kinds of entry. A kind that does not occur adds nothing."""

    def step(node: Node, args: list[Node]) -> Node:
        if node.op not in REDUCTIONS:
            return build(node.op, *args, facts=facts) if args else node
        values = [(count, tidy(at_entry(args[0], x, y), facts)) for count, x, y in _CELLS]
        if node.op == "sum":
            return build("add", *(_share(count, value, facts) for count, value in values), facts=facts)
        absent = -INF if node.op == "maximum" else INF
        if node.op == "maximum" and facts(args[0]).signs <= NONNEGATIVE:
            absent = ZERO  # So that a norm does not read d, which sets do not have.
        cells = (build("if", Node("eq", count, ZERO), absent, value, facts=facts) for count, value in values)
        return build(node.op[:3], *cells, facts=facts)

    return fold(resolved, step)


def _share(count: Node, value: Node, facts: Facts) -> Node:
    total = build("mul", value, count, facts=facts)
    return total if facts(value).is_finite else Node("if", Node("eq", count, ZERO), ZERO, total)

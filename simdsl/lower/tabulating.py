"""A count program that looks its means up by the row totals.

A table holds only *ordinary* means. The fast path can then leave out every test for the others.
"""

from functools import lru_cache

from simdsl.ir.facts import NULL, Facts
from simdsl.ir.logic import every, finite, ne, no, some, unknown_number
from simdsl.ir.means import ONE_TABLE, means_in, table_with, totals_of
from simdsl.ir.ops import CHOICES, TRUTHS, Op
from simdsl.ir.simplify import build
from simdsl.ir.symbols import NAN, ZERO
from simdsl.ir.tree import Node, fold, substitute, walk
from simdsl.limits.faces import SEVERAL_TABLES, is_nonzero, reads_only_totals
from simdsl.lower.mean_terms import terms_of
from simdsl.lower.near_one import near_one


@lru_cache(maxsize=512)
def tabled_means(program: Node) -> dict[Node, Node]:
    """Each mean that a table can hold, with the program of its cells, which is NaN unless it is ordinary."""
    return {
        mean: Node(Op.IF, some(ONE_TABLE, no(finite(mean)), *_equations(program, mean)), NAN, mean)
        for mean in filter(reads_only_totals, means_in(program))
    }


def _equations(program: Node, mean: Node) -> list[Node]:
    """Such as the test that it is 1."""
    tests = (node for node in walk(program) if node.op is Op.EQ and node.args[1].op is Op.NUMBER)
    own = [test for test in tests if means_in(test) == [mean] and reads_only_totals(test)]
    return [*own, near_one(mean)] if near_one(mean) in walk(program) else own


@lru_cache(maxsize=256)
def with_lookups(program: Node, cells: tuple[tuple[Node, Node], ...], *, has_gaps: bool) -> Node:
    """It has the same values, bit for bit. For tables without gaps it holds no loop, and compiles sooner."""
    names = {mean: unknown_number(f"mean {place}") for place, (mean, _) in enumerate(cells)}
    excluded = dict.fromkeys((test for mean in names for test in _equations(program, mean)), ZERO)
    fast = _on_several_tables(substitute(program, names | excluded))
    fast = substitute(fast, {names[mean]: cell for mean, cell in cells})
    slow = substitute(program, {mean: _if_missing(mean, cell, has_gaps) for mean, cell in cells})
    return Node(Op.RARE, some(*(ne(cell, cell) for _, cell in cells)), slow, fast)


def _if_missing(mean: Node, cell: Node, has_gaps: bool) -> Node:
    """Empty and full rows are common, and need no loop. In one, the other lanes get totals of 0."""
    in_x, in_y, n = totals = totals_of(mean)
    one_term = substitute(terms_of(mean).marked, table_with(Node(Op.MIN, in_x, in_y), *totals))
    needs_sum = every(ne(cell, cell), ne(in_x * (n - in_x) * in_y * (n - in_y), 0))
    masked = (Node(Op.IF, needs_sum, total, ZERO) for total in totals)
    summed = mean.with_args(mean.args[0], *masked, *mean.args[4:]) if has_gaps else NAN
    return Node(Op.RARE, needs_sum, summed, Node(Op.IF, ne(cell, cell), one_term, cell))


def _on_several_tables(program: Node) -> Node:
    """Without the branches for a row total of 0 or n. The arithmetic stays as it is."""
    tested = (node.args[0] for node in walk(program) if node.op is Op.EQ and node.args[1] is ZERO)
    plain = (u for u in tested if all(part.op is not Op.DIV for part in walk(u)))
    facts = Facts({u: Facts()(u).signs - NULL for u in plain if is_nonzero(u, SEVERAL_TABLES)})

    def step(node: Node, args: list[Node]) -> Node:
        return build(node.op, *args, facts=facts) if node.op in TRUTHS | CHOICES else node.with_args(*args)

    return fold(program, step)

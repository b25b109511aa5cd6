"""The mean of a formula over all tables with given row totals, as one node.

Its operands are the formula, the two totals, the length, and the values of the formula's parameters. The
formula is the value of a leaf, so a change of variables moves the totals and not the counts of the sum.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from simdsl.ir.logic import eq, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import A, B, C, D, N
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk

TOTALS = A + B, A + C, N
ONE_TABLE = some(*(eq(total, 0) for total in (A + B, A + C, B + D, C + D)))
"""True where a row total is 0 or n, so that no other table has the same totals."""
ALIKE = eq(B + C, 0)
"""What `adjusted` is where a score and its mean are both 1."""

_SORTED_TOTALS = Node(Op.MIN, *TOTALS[:2]), Node(Op.MAX, *TOTALS[:2]), N


class Summand(NamedTuple):
    tree: Node
    """As written."""

    def bound(self, values: Sequence[Node]) -> Node:
        return substitute(self.tree, dict(zip(map(parameter, parameters_of(self.tree)), values, strict=True)))

    def format(self, args: Sequence[Node]) -> str:
        text, table = f"expected({self.bound(args[3:])})", moved_table(*args[:3])
        return f"at({text}, {', '.join(f'{count}={new}' for count, new in table.items())})" if table else text


def moved_table(in_x: Node, in_y: Node, n: Node) -> dict[Node, Node]:
    """A table with these totals. It is empty if they are those of the pair itself."""
    if (in_x, in_y, n) in (TOTALS, _SORTED_TOTALS):
        return {}
    table = table_with(Node(Op.MIN, in_x, in_y), in_x, in_y, n)
    return {count: table[count] for count in (A, B, C, D)}


def mean_node(formula: Node, *, is_symmetric: bool) -> Node:
    """A symmetric formula takes its totals in order, which shows every stage that its mean is symmetric."""
    totals, names = _SORTED_TOTALS if is_symmetric else TOTALS, map(parameter, parameters_of(formula))
    return Node(Op.MEAN, Node(Op.SUMMAND, value=Summand(formula)), *totals, *names)


def totals_of(mean: Node) -> tuple[Node, ...]:
    return mean.args[1:4]


@lru_cache(maxsize=512)
def summand(mean: Node) -> Node:
    """The formula as written, with the values that the node gives its parameters."""
    formula: Summand = mean.args[0].value
    return formula.bound(mean.args[4:])


def means_in(*trees: Node) -> list[Node]:
    """Not those inside their summands."""
    return list(dict.fromkeys(node for tree in trees for node in walk(tree) if node.op is Op.MEAN))


def table_with(a: Node, in_x: Node, in_y: Node, n: Node) -> dict[Node, Node]:
    return {A: a, B: in_x - a, C: in_y - a, D: n - in_x - (in_y - a), N: n}

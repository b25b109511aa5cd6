"""What the rows of the table of functions state, as exact trees."""

from fractions import Fraction
from functools import cache
from math import inf, nextafter, pi
from typing import Any

from simdsl.ir.functions import FUNCTIONS, LOG, Function
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, PI, X
from simdsl.ir.tree import Node, number


class _Trees:
    """The module of functions, for a row's formulas, in which values are trees."""

    pi = PI

    def __getattr__(self, name: str) -> Any:
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return lambda u: Node(FUNCTIONS[name], u if isinstance(u, Node) else number(u))


TREES = _Trees()


@cache
def is_logarithm(row: Function) -> bool:
    """Whether it is `log`, or is defined as `log` over a constant."""
    tree = row.definition(TREES, X) if row.definition else Node(row, X)
    return (tree.args[0] if tree.op is Op.DIV and not tree.args[1].reads else tree) is Node(LOG, X)


def domain_ends(row: Function) -> list[tuple[Node, int, bool]]:
    """Each finite end, the side of it on which the domain lies, and whether it is a pole."""
    sides = zip(row.domain, (1, -1), strict=True)
    return [(number(Fraction(end)), side, end in row.poles) for end, side in sides if abs(end) < inf]


def image_of(row: Function) -> tuple[Node | None, Node | None]:
    """Exact bounds on its values, where the row gives any."""
    low, high = row.image
    return None if low == -inf else exactly(low, -inf), None if high == inf else exactly(high, inf)


def exactly(value: float, outward: float = 0) -> Node:
    """A number from a row. If it is neither whole nor a multiple of pi/2, it is rounded outward."""
    if abs(value) == inf:
        return INF if value > 0 else -INF
    if value == int(value):
        return number(int(value))
    quarters = round(2 * value / pi)
    return PI * quarters / 2 if value == quarters * pi / 2 else number(Fraction(nextafter(value, outward)))

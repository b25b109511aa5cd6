"""Where a function has simple values, and where it is strictly monotone, as derived from the rows."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from simdsl.checker import exact
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import FUNCTIONS, Function
from simdsl.ir.logic import every, le, lt
from simdsl.ir.tree import INF, NAN, Node, X


class Branch(NamedTuple):
    """An interval on which a function is strictly monotone."""

    low: Node
    high: Node
    slope: int
    inverse: Function | None = None
    """If this is a principal branch, as [0, pi] is of cos: the row that inverts the function there."""
    is_open: bool = False

    def contains(self, u: Node) -> Node:
        below = lt if self.is_open else le
        return every(below(self.low, u), below(u, self.high))


def domain_of(row: Function) -> tuple[Node, Node]:
    low, high = (exact.as_tree(end if math.isinf(end) else Fraction(end)) for end in row.domain)
    return low, high


@cache
def undoes(outer: Function, inner: Function) -> bool:
    """Whether outer(inner(u)) is u on the whole domain of `inner`."""
    spellings = (Node(outer, X), outer.definition and outer.definition(TREES, X))
    return bool(inner.slope and inner.inverse and inner.inverse(TREES, X) in spellings)


@cache
def branch_of(row: Function) -> Branch | None:
    """The whole domain if the row has a slope, and otherwise the image of a row that it undoes."""
    if row.slope:
        return Branch(*domain_of(row), row.slope)
    for inverse in (other for other in FUNCTIONS.values() if undoes(row, other)):
        low, high = map(dict(landmarks(inverse)).get, domain_of(inverse))
        if low and high:
            low, high = (low, high) if inverse.slope > 0 else (high, low)
            return Branch(low, high, inverse.slope, inverse, is_open=bool(row.inner_poles))
    return None


@cache
def landmarks(row: Function) -> list[tuple[Node, Node]]:
    """Arguments, each with a value that is rational, infinite or a rational times pi."""
    if not row.slope and (branch := branch_of(row)) and branch.inverse:
        unattained = (INF, -INF) if branch.is_open else ()
        return [(value, u) for u, value in landmarks(branch.inverse) if u not in unattained]
    found = []
    for place in sorted({-1, 0, 1, *row.domain}):
        point = place if math.isinf(place) else Fraction(place)
        with suppress(exact.Undecided):
            value = exact.apply(row, point)
            tree = exact.multiple_of_pi(value) if isinstance(value, Node) else exact.as_tree(value)
            if tree and tree is not NAN:
                found.append((exact.as_tree(point), tree))
    return found

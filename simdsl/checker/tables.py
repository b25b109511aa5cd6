"""The tables with given row totals, and their exact probabilities."""

from fractions import Fraction

from simdsl.checker.exact import Undecided
from simdsl.ir.symbols import A, B, C, D, N
from simdsl.ir.tree import Node

_MOST_TABLES = 300


def tables_with(
    in_x: Fraction, in_y: Fraction, n: Fraction, *, most: int = _MOST_TABLES
) -> list[tuple[Fraction, dict[Node, Fraction]]]:
    """There are none unless the totals are whole. It raises `Undecided` if there are too many."""
    low, high = max(in_x + in_y - n, 0), min(in_x, in_y)
    if in_x % 1 or in_y % 1 or n % 1 or low > high:
        return []
    if high - low >= most:
        raise Undecided
    tables, weights = [], [Fraction(1)]
    for a in map(Fraction, range(int(low), int(high) + 1)):
        b, c, d = in_x - a, in_y - a, n - in_x - in_y + a
        tables.append({A: a, B: b, C: c, D: d, N: n})
        weights.append(weights[-1] * b * c / ((a + 1) * (d + 1)))
    mass = sum(weights)
    return [(weight / mass, table) for weight, table in zip(weights[:-1], tables, strict=True)]

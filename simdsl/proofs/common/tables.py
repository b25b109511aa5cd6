"""The tables with given row totals, and their exact probabilities."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from simdsl.checker.chance import tables
from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.symbols import NAN, A, B, C, D, N
from simdsl.ir.tree import Node, number, substitute
from simdsl.proofs.common.exact import Undecided

_MOST_TABLES, _MOST_LISTED = 300, 64


def tables_with(
    in_x: Fraction, in_y: Fraction, n: Fraction, *, most: int = _MOST_TABLES
) -> list[tuple[Fraction, dict[Node, Fraction]]]:
    """There are none unless the totals are whole. It raises `Undecided` if there are too many."""
    low, high = max(in_x + in_y - n, Fraction(0)), min(in_x, in_y)
    if in_x % 1 or in_y % 1 or n % 1 or low > high:
        return []
    if high - low >= most:
        raise Undecided
    each = tables(int(in_x), int(in_y), int(n))
    return [(chance, dict(zip((A, B, C, D, N), (*map(Fraction, u), n), strict=True))) for chance, u in each]


def listed_mean(term: Node, totals: Sequence[Fraction]) -> Node | None:
    """The mean of a resolved tree as a plain sum, if that is short."""
    with suppress(Undecided):
        shares = [
            number(chance) * substitute(term, {count: number(value) for count, value in table.items()})
            for chance, table in tables_with(*totals, most=_MOST_LISTED)
        ]
        return joined(Op.ADD, shares, NAN)
    return None

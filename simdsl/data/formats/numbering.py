"""Finding the columns that number the rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.columns import is_identifier
from simdsl.data.formats.margins import Floats, Positions

_RARE = 0.005
_TOP_ROWS, _TOP_COLUMNS = 100, 200


@np.errstate(all="ignore")
def find_numbering(
    values: NDArray[Any], rows: Positions, columns: Positions, names: Sequence[str], wants_labels: bool
) -> list[int]:
    """Which of these columns number the rows. If labels are wanted, column 0 needs less evidence."""
    top = values[np.ix_(rows[:_TOP_ROWS], columns)].astype(np.float64)
    is_whole = (np.isnan(top) | ((top >= 0) & (top == np.floor(top)) & (top < np.inf))).all(axis=0)
    repeats = (np.diff(np.sort(top, axis=0), axis=0) == 0).sum(axis=0)
    tops = np.fmax.reduce(abs(top), axis=0, initial=0)
    largest = np.sort(tops) if len(tops) > 1 else np.array([np.inf, tops[0]])
    named = [int(j) for j in columns[:1] if wants_labels and j == 0 and is_identifier(names[j])]
    places = np.flatnonzero(is_whole & (repeats <= len(top) // 50) & ~np.isin(columns, named)).tolist()
    if len(places) > _TOP_COLUMNS:
        # Where so many columns never repeat, an identifier stands at the edge or has its name.
        inner = [place for place in places[10:-10] if is_identifier(names[columns[place]])]
        places = [*places[:10], *inner, *places[-10:]]
    found, by_order = named, []
    for place in places:
        j = int(columns[place])
        if len(top) == _TOP_ROWS and (np.diff(top[:, place]) == 1).all() and len(places) <= 3:
            # The count may start again further down, where files were joined.
            by_order.append(j)
            continue
        numbers = values[rows, j].astype(np.float64)
        numbers = numbers[np.isfinite(numbers)]
        distinct = np.unique(numbers)
        if 50 * (len(numbers) - len(distinct)) > len(numbers) or distinct.max(initial=0) < 2:
            continue
        others = largest[-2] if tops[place] == largest[-1] else largest[-1]
        is_first = wants_labels and j == 0
        is_identified = is_identifier(names[j]) or _is_serial_number(distinct, others, names[j])
        if is_identified or (is_first and _alone_never_repeats(len(distinct), top, is_whole, place)):
            found.append(j)
            continue
        is_from_one = distinct[0] == 1 and distinct[-1] == len(distinct)
        tried = 1 if not place or (is_from_one and len(columns) < 6) else len(columns)
        if _coincidence(numbers, distinct) + math.log(tried / (10 if others <= 1 else 1)) < math.log(_RARE):
            by_order.append(j)
    # In a table of ranks or of even steps, most columns look like numbering, and none is.
    are_ranks = len(columns) > 2 and np.ptp(top.sum(axis=0)) == 0
    if are_ranks or len(by_order) == len(columns) > 1 or len(by_order) > max(3, len(columns) / 2):
        by_order = []
    return sorted(found + by_order)


def _is_serial_number(distinct: Floats, others: float, name: str) -> bool:
    """Accession numbers are in no order, but have one length, and are not of the size of any other column."""
    is_even = len(distinct) > 2 and len(str(int(distinct[0]))) == len(str(int(distinct[-1]))) >= 4
    is_apart = name.endswith("ID") or (distinct[0] > 1000 * others >= 1000 and len(distinct) > 4)
    return bool(is_even and is_apart and (distinct % 10).any())


def _coincidence(numbers: Floats, distinct: Floats) -> float:
    """The logarithm of the chance that measurements would be so distinct, so close and so well ordered."""
    count, extent = len(distinct), distinct[-1] - distinct[0]
    if count < 3 or distinct[-1] > 2**53:
        return 0
    steps = np.diff(numbers)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    is_even = count > 4 and bool((steps == steps[0]).all())
    places = count if is_even else extent + 1
    chance = float(np.log1p(-np.arange(count) / places).sum())
    # Being sorted proves little alone, as people sort tables by their values.
    if is_sorted and (places <= 2 * count or distinct[0] >= max(1000, 2 * extent)):
        chance -= math.lgamma(count + 1) - math.log(1 if steps.sum() > 0 else 10)
    elif places > count:
        chance /= 2
    # Counts scatter by at least their square root, and serial numbers need not.
    if places <= 2 * count:
        chance += (count - 1) * math.log(min(1, 2 * extent / math.sqrt(distinct[-1])))
    return chance


def _alone_never_repeats(count: int, top: Floats, is_whole: NDArray[np.bool_], place: int) -> bool:
    """Whether all other columns hold fractions, or repeat far too often for this one to be like them."""
    if count < 10:
        return False
    others = [j for j in np.flatnonzero(is_whole)[:_TOP_COLUMNS] if j != place]
    ties = [(top[:, j, None] == top[:, j]).sum() / 2 - np.isfinite(top[:, j]).sum() / 2 for j in others]
    return not ties or (min(ties) >= 4 and np.mean(ties) >= 8)

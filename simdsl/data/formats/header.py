"""Whether a first row of numbers could name the columns, as site numbers, years and wavelengths do."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from simdsl.data import cells

_RARE, _FAR = 0.005, 10
_MOST_COLUMNS = 200
_KIND_OF_ROW = re.compile(
    r"#?\s*(species|sp{1,2}\.?|tax(on|a)|otu|asv|genes?|features?|items?)", re.IGNORECASE
)


@np.errstate(all="ignore")
def could_be_names(first: Sequence[str], below: Sequence[Sequence[str]], labels: Sequence[str]) -> bool:
    """`below` holds the cells under each of `first`. `labels` is the first column, if that is text."""
    if _is_series(first) and not _is_series([column[0] for column in below]):
        return True
    if 2 * sum(map(cells.is_code, first)) > len(first) and not any(cells.is_code(c[0]) for c in below):
        return True
    top = _numbers([first[:_MOST_COLUMNS]])[0]
    body = _numbers(below[:_MOST_COLUMNS]).T
    body = np.nan_to_num(body[np.isfinite(body).any(axis=1)], nan=0, posinf=0, neginf=0)
    if len(top) < 2 or not len(body) or not np.isfinite(top).all() or len(set(top)) <= 0.9 * len(top):
        return False
    is_whole, direction = (top % 1 == 0).all() and top.min() >= 0, _direction(top[None])[0]
    if not is_whole and not (direction and len(top) > 2):
        return False
    is_counting = top[0] == 1 and (np.diff(top) == 1).all() and len(top) + bool(labels) > 3
    if is_counting and not _direction(body).all():
        return True
    if top.min() > _FAR * max(1, body.max()) or (
        (top > 1).sum() > 1 and np.isin(body, (0, 1)).all() and body.size > 8
    ):
        return True
    # Each sign is the logarithm of the chance that a row of values would show it.
    repeats = (np.diff(np.sort(body, axis=1), axis=1) == 0).sum(axis=1)
    # A rich site is both larger than the rest and free of repeats, so these are one sign.
    signs = [min(_outlying(top, body), -float(repeats.min() + repeats.mean()) / 2)]
    if direction and (_direction(body) == direction).mean() < 0.3:
        signs.append(min(0, math.log(1 if direction > 0 else 4) - math.lgamma(len(top) + 1)))
    if is_whole:
        fractions = (body % 1 != 0).sum(axis=0) / ((body != 0).sum(axis=0) + 1)
        signs.append(float(np.log1p(-fractions[top != 0]).sum()))
    if labels and _heads(labels[0], labels[1:]):
        return True
    # Of several signs, some show by chance. Whoever names the rows mostly names the columns too.
    return min(signs) + (sum(signs) - min(signs)) / 2 < math.log(_RARE * (3 if labels and is_whole else 1))


def _numbers(rows: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    def number(cell: str) -> float | None:
        value = cells.number(cell)
        return cells.number(cell, ",") if value is None else value

    return np.array([[number(cell) for cell in row] for row in rows], np.float64)


def _direction(rows: NDArray[np.float64]) -> NDArray[np.intp]:
    """1 for a row that rises all the way, -1 for one that falls, else 0."""
    return np.asarray((rows[:, 1:] > rows[:, :-1]).all(axis=1) * 1 - (rows[:, 1:] < rows[:, :-1]).all(axis=1))


def _outlying(top: NDArray[np.float64], body: NDArray[np.float64]) -> float:
    """Student's t on the logarithms of the rows' sizes, as rich and poor sites differ by factors."""
    if len(body) < 2 or ((top > body.max(axis=0)).mean() < 0.6 and (top < body.min(axis=0)).mean() < 0.6):
        return 0
    sizes = (abs(np.vstack([top, body])) / len(top)).sum(axis=1)
    sizes = np.log(sizes + sizes[sizes > 0].min(initial=1) / 2)
    freedom = len(body) - 1
    t = (sizes[0] - sizes[1:].mean()) / (max(sizes[1:].std(ddof=1), 0.25) * math.sqrt(1 + 1 / len(body)))
    return float(
        -freedom / 2 * math.log1p(t * t / freedom) - math.log(max(1, min(abs(t), freedom**0.5) * 2.5))
    )


def _heads(corner: str, labels: Sequence[str]) -> bool:
    """Whether a word stands above labels that are all of another pattern, or says what they are."""

    def pattern(label: str) -> tuple[bool, bool, bool]:
        return any(map(str.isdigit, label)), len(label) == 1, bool(re.search(r"[ _.]", label))

    patterns = set(map(pattern, labels))
    is_odd = (
        len(labels) > 2
        and len(patterns) == 1
        and not any(pattern(corner))
        and pattern(corner) not in patterns
    )
    return is_odd or _KIND_OF_ROW.fullmatch(corner) is not None


def _is_series(row: Sequence[str]) -> bool:
    """Whether these could be numbered columns: pandas' 0, 1, 2, years, or a long run of even steps."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in row):
        return False
    numbers = [int(cell) for cell in row]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if not steps or min(steps) <= 0:
        return False
    years = numbers[0] >= 1900 and numbers[-1] <= 2100
    return (
        years
        or (len(steps) == 1 and len(numbers) >= 5)
        or (len(numbers) >= 3 and numbers[-1] == len(numbers) - 1)
    )

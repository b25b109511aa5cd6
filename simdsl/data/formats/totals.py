"""Finding the rows or columns that are totals or means of others, or count what those hold.

A *line* is a row or a column under suspicion, and the *witnesses* lie across it. A line that fits counts only
if such a fit would be a rare coincidence among all those that were tried.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_RARE = 0.01
_MARGIN, _GAPS = 24, 3
"""Lines this near an edge may sum up any run of lines that begins within `_GAPS` of them."""
_WITNESSES, _POOL, _SAMPLE_CELLS = 32, 256, 1 << 18
_SHORTLIST, _MOST_FOUND = 6, 40
_THREE_DIGITS = 0.005
_NAME = re.compile(r"(grand )?(totals?|sums?|means?|averages?|avg|summe|gesamt)\b|all$", re.IGNORECASE)

_TOTAL, _COUNT, _MEAN, _MEAN_OF_ALL = range(4)
"""The last takes empty cells for 0."""
_KINDS = ("totals", "numbers of non-zero cells", "means", "means")

Floats = NDArray[np.float64]


class Summary(NamedTuple):
    line: int
    kind: str
    first: int
    last: int
    """The run of lines that it sums up."""


def find_summaries(
    values: NDArray[Any], witnesses: NDArray[np.intp], lines: NDArray[np.intp], name: Callable[[int], object]
) -> list[Summary]:
    """Among these columns of `values`, judged on these rows. A name such as Total only lowers the bar."""
    found: list[Summary] = []
    if len(lines) < 3 or not len(witnesses):
        return found
    cells = _sample(values, witnesses, lines)
    with np.errstate(all="ignore"):
        # A total hides the mean beside it, and subtotals hide the grand total.
        while len(lines) > 2 and len(found) < _MOST_FOUND and (best := _best(cells, lines, name)):
            found.append(Summary(int(lines[best.line]), best.kind, *lines[[best.first, best.last]].tolist()))
            cells, lines = np.delete(cells, best.line, axis=1), np.delete(lines, best.line)
    return found


def _spaced(items: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return items[:: -(-len(items) // count)]


def _sample(values: NDArray[Any], witnesses: NDArray[np.intp], lines: NDArray[np.intp]) -> Floats:
    """The fullest witnesses and some others, without repeats."""
    count = int(np.clip(_SAMPLE_CELLS // len(lines), 8, _WITNESSES))
    if len(witnesses) > count:
        pool = _spaced(witnesses, _POOL)
        filled = (abs(values[np.ix_(pool, _spaced(lines, _POOL))].astype(float)) > 0).sum(axis=1)
        fullest = pool[np.argsort(-filled, kind="stable")[: count // 2]]
        witnesses = np.append(fullest, _spaced(witnesses, count // 2))
    rows = (values[i] if len(lines) == values.shape[1] else values[i][lines] for i in witnesses)
    cells = np.array(list({row.tobytes(): row for row in rows}.values()), np.float64)
    cells[np.isinf(cells)] = np.nan
    return cells


def _resolution(cells: Floats) -> Floats:
    """The last decimal place of each cell, up to 1."""
    steps = 10.0 ** -np.arange(8)
    scaled = cells[..., None] / steps
    is_whole = abs(scaled - np.round(scaled)) <= 1e-13 * abs(scaled)
    is_whole[..., -1] = True
    return np.asarray(steps[is_whole.argmax(axis=-1)])


class _Guesses(NamedTuple):
    """For each, a line and the run of lines from `start` to before `stop`, less the line itself."""

    line: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    kind: NDArray[np.intp]

    def only(self, chosen: NDArray[Any]) -> "_Guesses":
        return _Guesses(*(field[chosen] for field in self))


def _guesses(filled: Floats, kinds: int) -> _Guesses:
    width = filled.shape[1]
    ends = np.union1d(np.arange(min(_MARGIN, width) + 1), np.arange(max(0, width - _MARGIN), width + 1))
    suspects = ends[:-1]
    line, gap, end = (grid.ravel() for grid in np.meshgrid(suspects, np.arange(_GAPS), ends))
    start, stop = np.where(end < line, end, line + 1 + gap), np.where(end < line, line - gap, end)
    is_part = (stop - start >= 2) & (stop - start < width - 1)
    if width > 2 * _MARGIN:
        whole = filled.sum(axis=1, keepdims=True)
        for aim in (whole / 2, whole / width):
            suspects = np.union1d(suspects, np.argpartition(abs(filled - aim).sum(axis=0), 4)[:4])
    runs = (
        np.append(suspects, line[is_part]),
        np.append(np.zeros_like(suspects), start[is_part]),
        np.append(np.full_like(suspects, width), stop[is_part]),
    )
    line, start, stop = (np.tile(field, kinds) for field in runs)
    return _Guesses(line, start, stop, np.repeat(np.arange(kinds), len(runs[0])))


def _predict(cells: Floats, guesses: _Guesses) -> tuple[Floats, Floats]:
    """What each guess expects in each witness, and how far rounding could have moved that."""
    line, start, stop, kind = guesses
    is_inside = (start <= line) & (line < stop)

    def over_runs(addends: NDArray[Any]) -> Any:
        running = np.zeros((len(addends), addends.shape[1] + 1))
        np.cumsum(addends, axis=1, out=running[:, 1:])
        return running[:, stop] - running[:, start] - is_inside * addends[:, line]

    given, size = ~np.isnan(cells), stop - start - is_inside
    count = size if given.all() else over_runs(given)
    total = over_runs(np.where(given, cells, 0))
    divisor = np.choose(kind, [1, 1, np.maximum(count, 1), size])
    some = cells[:, _spaced(np.arange(cells.shape[1]), 2 * _MARGIN)]
    steps = np.sort(np.where(abs(some) > 0, _resolution(some), 2), axis=1)
    step = steps[np.arange(len(steps)), (steps < 2).sum(axis=1) // 2, None]
    slack = np.minimum(count / 2, 1.5 * np.sqrt(count)) * step
    # Small whole numbers are counts, which nobody rounded.
    slack = np.where(step < 1, slack, np.minimum(slack, abs(total) / 10))
    suspects, which = np.unique(line, return_inverse=True)
    rounding = _resolution(cells[:, suspects])[:, which] / 2
    tolerance = rounding + (slack + _THREE_DIGITS * abs(total)) / divisor
    if (is_count := kind == _COUNT).any():
        total, tolerance = (
            np.where(is_count, over_runs(abs(cells) > 0), total),
            np.where(is_count, 1e-9, tolerance),
        )
    return total / divisor, tolerance


def _best(cells: Floats, lines: NDArray[np.intp], name: Callable[[int], object]) -> Summary | None:
    given, width = ~np.isnan(cells), cells.shape[1]
    filled = np.where(given, cells, 0)
    guesses = _guesses(filled, _MEAN_OF_ALL if given.all() else len(_KINDS))
    suspects, which = np.unique(guesses.line, return_inverse=True)
    names = [name(int(lines[j])) for j in suspects]
    doubt = np.array([1e-3 if _NAME.match(str(text)) else 0.05 if text == "" else 1 for text in names])
    is_flags = ((filled == 0) | (filled == 1)).all()
    is_possible = (doubt < 0.01) | (not is_flags) & (3 * (filled[:, suspects] != 0).sum(axis=0) >= len(cells))
    is_possible &= (doubt < 1) | (len(cells) > 1)
    # Totals that were typed in may hold a slip, and a row of totals may give a mean for one column.
    slips = np.where(doubt < 0.01, len(cells) // 2, len(cells) // 8)
    kept = np.flatnonzero(is_possible[which])
    # Nearly all guesses fail on the first few witnesses.
    for count in sorted({min(2 if len(cells) < 8 else 3, len(cells)), len(cells)}):
        own = cells[:count, guesses.line[kept]]
        expected, tolerance = _predict(cells[:count], guesses.only(kept))
        fits = (abs(own - expected) > tolerance).sum(axis=0) <= np.minimum(slips[which[kept]], count // 2)
        kept, own, expected, tolerance = kept[fits], own[:, fits], expected[:, fits], tolerance[:, fits]
        if not len(kept):
            return None
    line, start, stop, kind = guesses.only(kept)
    is_edge = (line == 0) | (line == width - 1)
    tried = np.where(
        stop - start == width, np.where(is_edge, 1, width), np.where(is_edge, 10, 10 * width) * width
    )
    prior = np.log(tried * doubt[which[kept]])
    closeness = np.log((abs(own - expected) + tolerance / 100) / (abs(own) + tolerance))
    best, least = None, np.log(_RARE)
    order = np.argsort(prior + np.nansum(np.minimum(closeness, 0), axis=0), kind="stable")
    for each in range(len(_KINDS)):
        for g in order[kind[order] == each][:_SHORTLIST].tolist():
            members = np.setdiff1d(np.arange(start[g], stop[g]), line[g], assume_unique=True)
            if each >= _MEAN and start[g] < line[g] < stop[g] - 1 and _is_in_series(cells, line[g]):
                continue
            others = cells[:, _spaced(members, 4 * _POOL)]
            chance = prior[g] + _coincidence(own[:, g], others, expected[:, g], tolerance[:, g], each)
            if chance < least:
                best, least = Summary(int(line[g]), _KINDS[each], int(members[0]), int(members[-1])), chance
    return best


def _is_in_series(cells: Floats, line: int) -> bool:
    """The middle of an even series is the mean of the rest."""
    return 0 < line < cells.shape[1] - 1 and np.allclose(
        2 * cells[:, line], cells[:, line - 1] + cells[:, line + 1]
    )


def _coincidence(own: Floats, others: Floats, expected: Floats, tolerance: Floats, kind: int) -> float:
    """The logarithm of the chance that a line like the others would fit so well."""
    misfit, step = abs(own - expected), _resolution(own)
    fits = misfit <= tolerance
    if not (fits & (own != 0)).any():
        return np.inf
    window = np.maximum(tolerance * (misfit / tolerance)[fits].max(), step / 2)
    distances = abs(others - expected[:, None])
    alike = (distances <= window[:, None]).mean(axis=1)
    spread = np.fmax(own, np.fmax.reduce(others, axis=1)) - np.fmin(own, np.fmin.reduce(others, axis=1))
    if kind == _COUNT:
        spread = np.minimum(spread, others.shape[1])
    if kind != _TOTAL:
        chances = np.maximum(alike, 4 * window / (spread + step)) * 1.5
        # Where all witnesses have one mean, any line that is constant may hit it.
        is_new = np.tril(own[:, None] == own).sum(axis=1) <= 2
        has_rival = (distances[fits] <= 2 * window[fits, None]).all(axis=0).any()
        telling = is_new & (chances < 0.6) & (not has_rival)
    else:
        # A line that copies another, beside empty ones, has added nothing up.
        chances, telling = np.minimum(1, 2 * window / (2 * spread + step)), alike == 0
    return float(np.log(chances[fits & telling & (own != 0)]).sum() + np.log(20) * (misfit > tolerance).sum())

"""Finding the rows or columns that are totals or means of others, or count what those hold.

The code speaks of columns; rows are tested in the transpose. A *line* is a column that may be a summary, and
the *witnesses* are a sample of rows on which it is tested. A fit counts only if its p-value is small after a
Bonferroni correction for all the runs of lines that were tried.
"""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_RARE = 0.01
_MARGIN, _GAPS = 24, 3
"""Lines this near an edge may sum up any run of lines that begins within `_GAPS` of them."""
_WITNESSES, _POOL, _SAMPLE_CELLS = 32, 256, 1 << 18
_SHORTLIST, _MOST_FOUND, _BLOCK_CELLS = 6, 40, 1 << 15
_THREE_DIGITS = 0.005
_NAME = re.compile(r"(grand )?(totals?|sums?|means?|averages?|avg|summe|gesamt)\b|all$", re.IGNORECASE)

_TOTAL, _COUNT, _MEAN, _MEAN_OF_ALL = range(4)
"""_MEAN skips empty cells, and _MEAN_OF_ALL takes them for 0."""
_KINDS = ("totals", "numbers of non-zero cells", "means", "means")

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


class Summary(NamedTuple):
    line: int
    kind: str
    first: int
    last: int
    """The run of lines that it sums up."""


def find_summaries(
    values: NDArray[Any], name: Callable[[int], object], witnesses: Any = None, lines: Any = None
) -> list[Summary]:
    """Among these columns, judged on these rows; by default, all. A name such as Total lowers the bar."""
    if witnesses is None:
        witnesses, lines = map(np.arange, values.shape)
    found: list[Summary] = []
    if len(lines) < 3 or not len(witnesses):
        return found
    cells = _sample(values, witnesses, lines)
    with np.errstate(all="ignore"):
        # A total hides the mean beside it, and subtotals hide the grand total.
        while len(lines) > 2 and len(found) < _MOST_FOUND:
            best = _best(cells, lines, name) or _subtotal(cells) or _stale_total(cells, lines, name)
            if not best:
                break
            found.append(Summary(int(lines[best.line]), best.kind, *lines[[best.first, best.last]].tolist()))
            cells, lines = np.delete(cells, best.line, axis=1), np.delete(lines, best.line)
    return found


def _spaced(items: NDArray[Any], count: int) -> NDArray[Any]:
    return items[:: -(-len(items) // count)]


def _sample(values: NDArray[Any], witnesses: Positions, lines: Positions) -> Floats:
    """The fullest witnesses and some others, without repeats."""
    count = int(np.clip(_SAMPLE_CELLS // len(lines), 8, _WITNESSES))
    if len(witnesses) > count:
        pool = _spaced(witnesses, _POOL)
        filled = (abs(values[np.ix_(pool, _spaced(lines, _POOL))].astype(float)) > 0).sum(axis=1)
        fullest = pool[np.argsort(-filled, kind="stable")[: count // 2]]
        witnesses = np.append(fullest, _spaced(witnesses, count // 2))
    rows = [values[i] if len(lines) == values.shape[1] else values[i][lines] for i in witnesses]
    distinct: dict[bytes, list[NDArray[Any]]] = {}
    for row in rows:
        twins = distinct.setdefault(_spaced(row, _POOL).tobytes(), [])
        if not any(np.array_equal(row, twin, equal_nan=True) for twin in twins):
            twins.append(row)
    cells = np.array(list(chain(*distinct.values())), np.float64)
    cells[np.isinf(cells)] = np.nan
    # Tiny values, such as molar concentrations, are scaled up into the decimals that `_resolution` tries.
    largest = np.fmax.reduce(abs(_spaced(cells.T, _POOL)), axis=None, initial=0)
    return cells * 10 ** -np.ceil(np.log10(largest)) if 1e-300 < largest < 1e-3 else cells


def _resolution(cells: Floats) -> Floats:
    """The last decimal place of each cell, up to 1."""
    steps = 10.0 ** -np.arange(8)
    scaled = cells[..., None] / steps
    is_whole = abs(scaled - np.round(scaled)) <= 1e-13 * abs(scaled)
    is_whole[..., -1] = True
    return np.asarray(steps[is_whole.argmax(axis=-1)])


class _Guesses(NamedTuple):
    """Parallel arrays of hypotheses: that a suspect sums up the other lines between two of `_Sums.cuts`."""

    suspect: Positions
    start: Positions
    stop: Positions

    def only(self, chosen: NDArray[Any]) -> "_Guesses":
        return _Guesses(*(field[chosen] for field in self))


class _Sums:
    """Prefix sums of each witness, kept only at `cuts` near the edges, so that their size is bounded."""

    def __init__(self, cells: Floats) -> None:
        width, reach = cells.shape[1], _MARGIN + _GAPS
        holes = np.isnan(cells)
        self.has_missing = bool(holes.any())
        filled = np.where(holes, 0, cells) if self.has_missing else cells
        self.cuts = cuts = _near_edges(width, reach)

        def running(addends: NDArray[Any]) -> Floats:
            sums = addends[:, cuts[:-1]].astype(np.float64)
            if width > 2 * reach:
                total: Any = np.count_nonzero if addends.dtype == bool else np.sum
                sums[:, reach] = [total(middle) for middle in addends[:, reach:-reach]]
            return np.hstack([np.zeros((len(sums), 1)), sums.cumsum(axis=1)])

        self.totals, self.present, self.holes = running(filled), running(filled != 0), running(holes)
        self.suspects = _near_edges(width, _MARGIN)[:-1]
        if width > 2 * _MARGIN:
            for aim in (self.totals[:, -1] / 2, self.totals[:, -1] / width):
                self.suspects = np.union1d(self.suspects, _nearest(filled, aim))
        self.actual, self.filled = cells[:, self.suspects], filled[:, self.suspects]
        self.rounding = _resolution(self.actual) / 2
        some = _spaced(cells.T, 2 * _MARGIN).T
        steps = np.sort(np.where(abs(some) > 0, _resolution(some), 2), axis=1)
        self.step = steps[np.arange(len(steps)), (steps < 2).sum(axis=1) // 2, None]

    def guesses(self, chosen: Positions) -> _Guesses:
        """The candidate runs for these suspects. The first for each is all the other lines."""
        width = self.cuts[-1]
        ends = _near_edges(width, _MARGIN)
        near = chosen[np.isin(self.suspects[chosen], ends)]
        suspect, gap, end = (grid.ravel() for grid in np.meshgrid(near, np.arange(_GAPS), ends))
        line = self.suspects[suspect]
        start, stop = np.where(end < line, end, line + 1 + gap), np.where(end < line, line - gap, end)
        is_part = (stop - start >= 2) & (stop - start < width - 1)
        skipped = width + 1 - len(self.cuts)
        start, stop = (cut - skipped * (cut > _MARGIN + _GAPS) for cut in (start[is_part], stop[is_part]))
        return _Guesses(
            np.append(chosen, suspect[is_part]),
            np.append(np.zeros_like(chosen), start),
            np.append(np.full_like(chosen, len(self.cuts) - 1), stop),
        )

    def predict(self, witnesses: slice, guesses: _Guesses, kind: int) -> tuple[Floats, Floats]:
        """What each guess expects in each witness, and how far rounding could have moved that."""
        suspect, start, stop = guesses
        is_inside = stop - start == len(self.cuts) - 1

        def over_runs(running: Floats, actual: NDArray[Any]) -> Any:
            running = running[witnesses]
            sums = running.take(stop, axis=1) - running.take(start, axis=1)
            sums[:, is_inside] -= actual[witnesses, suspect[is_inside]]
            return sums

        if kind == _COUNT:
            present = over_runs(self.present, self.filled != 0)
            return present, np.full_like(present, 1e-9)
        size, step = self.cuts[stop] - self.cuts[start] - is_inside, self.step[witnesses]
        count = size - over_runs(self.holes, np.isnan(self.actual)) if self.has_missing else size
        total = over_runs(self.totals, self.filled)
        divisor = 1 if kind == _TOTAL else np.maximum(count, 1) if kind == _MEAN else size
        slack = np.minimum(count / 2, 1.5 * np.sqrt(count)) * step
        # Small whole numbers are counts, which nobody rounded.
        slack = np.where(step < 1, slack, np.minimum(slack, abs(total) / 10))
        rounding = self.rounding[witnesses].take(suspect, axis=1)
        return total / divisor, rounding + (slack + _THREE_DIGITS * abs(total)) / divisor

    def fitting(self, guesses: _Guesses, kind: int, slips: Positions) -> _Guesses:
        """The guesses that fit. Nearly all fail on the first few witnesses, which are tried first."""
        misses, done, count = np.zeros(len(guesses.suspect), np.intp), 0, len(self.actual)
        for upto in sorted({min(step, count) for step in (2 if count < 8 else 3, 8, count)}):
            if not len(misses):
                break
            expected, tolerance = self.predict(slice(done, upto), guesses, kind)
            actual = self.actual[done:upto].take(guesses.suspect, axis=1)
            misses += (abs(actual - expected) > tolerance).sum(axis=0)
            fits = np.flatnonzero(misses <= np.minimum(slips[guesses.suspect], upto // 2))
            guesses, misses, done = guesses.only(fits), misses[fits], upto
        return guesses


def _near_edges(width: int, reach: int) -> Positions:
    return np.union1d(np.arange(min(reach, width) + 1), np.arange(max(0, width - reach), width + 1))


def _nearest(filled: Floats, aim: Floats) -> list[int]:
    """The four lines nearest to `aim` in L1, found in blocks that fit the cache."""
    distances, step = np.empty(filled.shape[1]), max(1, _BLOCK_CELLS // len(filled))
    for start in range(0, len(distances), step):
        block = filled[:, start : start + step] - aim[:, None]
        np.abs(block, out=block).sum(axis=0, out=distances[start : start + step])
    nearest = []
    for _ in range(4):
        nearest.append(int(distances.argmin()))
        distances[nearest[-1]] = np.inf
    return nearest


def _best(cells: Floats, lines: Positions, name: Callable[[int], object]) -> Summary | None:
    sums, width = _Sums(cells), cells.shape[1]
    names = [name(int(lines[j])) for j in sums.suspects]
    # The name Total, or no name, multiplies the p-value by this.
    discount = np.array([1e-3 if _NAME.match(str(text)) else 0.05 if text == "" else 1 for text in names])
    is_flags = np.isin(sums.filled, (0, 1)).all() and not ((cells != 1) & (abs(cells) > 0)).any()
    is_possible = (discount < 0.01) | (not is_flags) & (3 * (sums.filled != 0).sum(axis=0) >= len(cells))
    is_possible &= (discount < 1) | (len(cells) > 1)
    # Totals that were typed in may hold a slip, and a row of totals may give a mean for one column.
    slips = np.where(discount < 0.01, len(cells) // 2, len(cells) // 8)
    everything = sums.guesses(np.flatnonzero(is_possible))
    best, least = None, np.log(_RARE)
    for kind in range(len(_KINDS) if sums.has_missing else _MEAN_OF_ALL):
        guesses = sums.fitting(everything, kind, slips)
        if not len(guesses.suspect):
            continue
        actual = sums.actual[:, guesses.suspect]
        expected, tolerance = sums.predict(slice(None), guesses, kind)
        line, start, stop = sums.suspects[guesses.suspect], sums.cuts[guesses.start], sums.cuts[guesses.stop]
        is_edge, is_whole = (line == 0) | (line == width - 1), stop - start == width
        tried = np.where(is_whole, np.where(is_edge, 1, width), np.where(is_edge, 10, 10 * width) * width)
        prior = np.log(tried * discount[guesses.suspect])
        closeness = np.log((abs(actual - expected) + tolerance / 100) / (abs(actual) + tolerance))
        order = np.argsort(prior + np.nansum(np.minimum(closeness, 0), axis=0), kind="stable")
        # Of many runs, some come closer to a coarsely rounded mean than the true one does.
        for g in dict.fromkeys([*order[:_SHORTLIST], *order[is_whole[order]][:2]]):
            if kind >= _MEAN and start[g] < line[g] < stop[g] - 1 and _is_in_series(cells, line[g]):
                continue
            first, last = int(start[g] + (line[g] == start[g])), int(stop[g] - 1 - (line[g] == stop[g] - 1))
            members = np.arange(first, last + 1, -(-(last + 1 - first) // (4 * _POOL)))
            others = cells[:, members[members != line[g]]]
            chance = prior[g] + _coincidence(actual[:, g], others, expected[:, g], tolerance[:, g], kind)
            if chance < least:
                best, least = Summary(int(line[g]), _KINDS[kind], first, last), chance
    return best


def _subtotal(cells: Floats) -> Summary | None:
    """Far from the edges, a large line may be the total of a run that lies next to it."""
    width = cells.shape[1]
    if width <= _MARGIN or len(cells) < 3:
        return None
    sizes = cells.sum(axis=0)
    if np.isnan(sizes).any():
        sizes = np.nansum(cells, axis=0)
    large = np.flatnonzero(sizes > 1.5 * sizes.mean())
    if not len(large) or sizes.min() < 0:
        return None
    large = large[np.argpartition(-sizes[large], min(_MOST_FOUND, len(large) - 1))[:_MOST_FOUND]]
    running = np.append(0, sizes.cumsum())
    for side, near in ((-1, large), (1, large + 1)):
        aims = running[near] + side * sizes[large]
        far = running.searchsorted(aims).clip(1, width)
        far -= aims - running[far - 1] < running[far] - aims
        is_close = (abs(running[far] - aims) <= _THREE_DIGITS * sizes[large]) & (abs(far - near) > 1)
        runs = np.c_[large, np.minimum(near, far), np.maximum(near, far)]
        for line, start, stop in runs[is_close].tolist():
            actual, expected = cells[:, line], np.nansum(cells[:, start:stop], axis=1)
            tolerance = _resolution(actual) / 2 + _THREE_DIGITS * abs(expected)
            if (abs(actual - expected) > tolerance).any():
                continue
            chance = _coincidence(actual, _spaced(cells.T[start:stop], _POOL).T, expected, tolerance, _TOTAL)
            if chance + np.log(10 * width * width) < np.log(_RARE):
                return Summary(line, _KINDS[_TOTAL], start, stop - 1)
    return None


def _stale_total(cells: Floats, lines: Positions, name: Callable[[int], object]) -> Summary | None:
    """A total that still includes deleted lines. Only its name tells it from a line of large values."""
    for line in (0, len(lines) - 1):
        if len(cells) > 1 and _NAME.fullmatch(str(name(int(lines[line])))):
            sums = np.nansum(abs(cells), axis=1)
            if sums.any() and not (2 * cells[:, line] < sums * (1 - _THREE_DIGITS)).any():
                return Summary(line, "totals, or more,", int(line == 0), len(lines) - 1 - (line > 0))
    return None


def _is_in_series(cells: Floats, line: int) -> bool:
    """The middle of an even series is the mean of the rest."""
    return np.allclose(2 * cells[:, line], cells[:, line - 1] + cells[:, line + 1])


def _coincidence(actual: Floats, others: Floats, expected: Floats, tolerance: Floats, kind: int) -> float:
    """The logarithm of the chance that a line like the others would fit so well."""
    misfit, step = abs(actual - expected), _resolution(actual)
    fits = misfit <= tolerance
    if not (fits & (actual != 0)).any():
        return np.inf
    window = np.maximum(tolerance * (misfit / tolerance)[fits].max(), step / 2)
    distances = abs(others - expected[:, None])
    alike = (distances <= window[:, None]).mean(axis=1)
    spread = np.fmax(actual, np.fmax.reduce(others, axis=1)) - np.fmin(actual, np.fmin.reduce(others, axis=1))
    if kind == _COUNT:
        spread = np.minimum(spread, others.shape[1])
    if kind != _TOTAL:
        chances = np.maximum(alike, 4 * window / (spread + step)) * 1.5
        # Where all witnesses have one mean, any line that is constant may hit it.
        is_new = np.tril(actual[:, None] == actual).sum(axis=1) <= 2
        shuffled = (abs(actual - expected[:, None]) <= window[:, None]).mean(axis=1)
        is_telling, chances = chances < 0.6, np.where(is_new, chances, np.maximum(chances, shuffled))
        has_rival = (distances[fits] <= 2 * window[fits, None]).all(axis=0).any()
        telling = is_telling & (not has_rival)
    else:
        # A line that copies another, beside empty ones, has added nothing up.
        chances, telling = np.minimum(1, 2 * window / (2 * spread + step)), alike == 0
    evidence = np.log(chances[fits & telling & (actual != 0)]).sum()
    return float(evidence + np.log(20) * (misfit > tolerance).sum())

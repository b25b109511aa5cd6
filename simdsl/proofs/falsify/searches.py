"""Searches on a few vectors at a time: random testing, and sorting for rankings."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from simdsl.ir.scans import reads_order
from simdsl.ir.tree import Node
from simdsl.proofs.claims import OneMore, SameOrder
from simdsl.proofs.common.claim import Claim, Fixed
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import COARSE, FINE, Array, Known, Sample, Tolerance, Trials, close
from simdsl.proofs.falsify.trials import Assignment, Rows, on_tables, rounds, tables_to_rank

_MOST_OFFERED = 6
_SHARED_OBJECTS = 14
_PLAINEST = 200
_MOST_CLASHES = 4


class Suspect(NamedTuple):
    """Vectors on which a claim seems to fail."""

    claim: Claim
    entries: Array
    """A row for each vector, with nan where it lacks the position."""
    times: Array

    @property
    def runs(self) -> tuple[tuple[tuple[Any, ...], int], ...]:
        """As an `Example` holds them, in short decimals."""
        exact = (tuple(Fraction(f"{u:.12g}") if u == u else None for u in at) for at in self.entries.T)
        each = ((column, int(times)) for column, times in zip(exact, self.times, strict=True) if times)
        return tuple((column, sum(n for _, n in run)) for column, run in groupby(each, itemgetter(0)))


def breaks(claim: Claim, trials: Trials, known: Known, setting: Setting) -> Array:
    """The rows in which the claim seems to fail."""
    assuming, free = claim.within(setting), replace(setting, pair_conditions=())
    values = {
        use.symbol: trials.measured(use.tree, known, assuming if use.pair in claim.pairs else free, use.pair)
        for use in claim.uses
    }
    return Sample.at({**known, **values}).where(claim.failure)


def by_trial(claims: list[Claim], known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Evaluate each relation on many rows of short vectors. The plainest failures come first."""
    for batches in zip_longest(*(_batches(claim, setting, thorough) for claim in claims)):
        for claim, trials in zip(claims, batches, strict=True):
            broken = np.flatnonzero(breaks(claim, trials, known, setting) if trials else [])
            for row in broken[:_MOST_OFFERED]:
                yield Suspect(claim, trials.entries[row], trials.times[row])


def _batches(claim: Claim, setting: Setting, thorough: bool) -> Iterator[Trials]:
    if not isinstance(claim, OneMore):
        return rounds(setting.domain, claim.vector_count, thorough, claim.trees)
    return (_lengthened(pairs, claim) for pairs in rounds(setting.domain, 2, thorough, claim.trees))


def _lengthened(pairs: Trials, claim: OneMore) -> Trials:
    added = np.reshape([np.nan, np.nan, *CELLS[claim.count]], (4, 1))
    parts = np.tile(pairs.entries, (1, 2, 1)), np.broadcast_to(added, (len(pairs.times), 4, 1))
    times = np.pad(pairs.times, ((0, 0), (0, 1)), constant_values=1)
    order = list(range(times.shape[1]))
    if any(map(reads_order, claim.trees)):  # At the end of the row, it would change no other running sum.
        order.insert(1, order.pop())
    return pairs._replace(entries=np.concatenate(parts, axis=2)[..., order], times=times[:, order])


def _ranks(scores: Array, tolerance: Tolerance) -> Array:
    """Dense ranks from 1, with near scores tied, and 0 for nan."""
    order = np.argsort(scores)
    ranks = np.empty(len(order), np.int16)
    ranks[order] = np.cumsum(np.append(True, ~close(scores[order][1:], scores[order][:-1], tolerance)))
    return np.where(np.isnan(scores), 0, ranks)


def _clashes(one: Array, other: Array, groups: Array, direction: int) -> tuple[Array, Array]:
    """Neighbours in a group that two rankings order differently: inversions first, and then ties."""
    kept = np.flatnonzero((one > 0) & (other > 0))
    order = kept[np.lexsort((direction * other[kept], one[kept], groups[kept]))]
    is_comparable = np.diff(groups[order]) == 0
    steps = np.sign(np.diff(one[order])), np.sign(np.diff(direction * other[order]))
    inverted, untied = steps[0] * steps[1] < 0, (steps[0] == 0) != (steps[1] == 0)
    places = np.concatenate([np.flatnonzero(is_comparable & differs) for differs in (inverted, untied)])
    return order[places], order[places + 1]


def clashing_tables(
    claim: SameOrder, assignment: Assignment, setting: Setting, *, large: bool, any_lengths: bool = False
) -> tuple[Rows, Rows]:
    """Row by row, two tables that seem to be ordered differently. They have one length, by default."""
    rows, values = tables_to_rank(claim.fixed, setting, large=large), tuple(assignment.items())
    one, other = (_table_ranks(tree, claim.fixed, large, setting, values) for tree in claim.measures)
    lengths = rows.sum(axis=1)
    sizes = rows[:, 0] + rows[:, 1 if claim.fixed == "x" else 2] if claim.fixed else 0
    groups = np.zeros_like(lengths) if any_lengths else lengths * (lengths.max() + 1) + sizes
    i, j = _clashes(one, other, groups, claim.direction)
    return rows[i], rows[j]


@lru_cache(maxsize=2048)
def _table_ranks(
    tree: Node, fixed: Fixed, large: bool, setting: Setting, values: tuple[tuple[str, Fraction | int], ...]
) -> Array:
    """Cached, so that comparing two formulas costs one sort."""
    return _ranks(on_tables(tree, tables_to_rank(fixed, setting, large=large), setting, dict(values)), FINE)


def by_sorting(claim: SameOrder, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Order short pairs by one measure, and compare neighbours under the other. The plainest come first."""
    for drawn in rounds(setting.domain, 2, thorough):
        trials, groups = _grouped(drawn, claim.fixed)
        one, other = (_ranks(trials.measured(tree, known, setting), COARSE) for tree in claim.measures)
        usable = np.flatnonzero((one > 0) & (other > 0))
        for rows in (usable[:_PLAINEST], usable):
            i, j = (rows[side] for side in _clashes(one[rows], other[rows], groups[rows], claim.direction))
            for place in np.argsort(i + j, kind="stable")[:_MOST_CLASHES]:
                entries = np.vstack([trials.entries[i[place]], trials.entries[j[place]]])
                yield Suspect(claim, entries, trials.times[i[place]])


def _grouped(trials: Trials, fixed: Fixed) -> tuple[Trials, Array]:
    """The pairs, and a label that is the same for those that are to be compared."""
    times = trials.times
    groups = (times @ (times.max() + 1) ** np.arange(times.shape[1])).astype(np.int64)
    if fixed is None:
        return trials, groups
    entries, labels, held = trials.entries.copy(), np.zeros(len(times), np.int64), "xy".index(fixed)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        leaders = members[(np.linspace(0, 1, _SHARED_OBJECTS) ** 3 * (len(members) - 1)).astype(int)]
        labels[members] = np.resize(leaders, len(members))
    entries[:, held] = entries[labels, held]
    return trials._replace(entries=entries), labels

"""The search by sorting: order many pairs by one measure, and compare neighbours under the other."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np

from simdsl.checker.claim import Fixed
from simdsl.checker.setting import Setting
from simdsl.ir.tree import Node
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.falsify.by_law import Suspect
from simdsl.proofs.falsify.sampler import COARSE, FINE, Array, Known, Tolerance, Trials, close
from simdsl.proofs.falsify.trials import Assignment, Rows, on_tables, rounds, tables_to_rank

_SHARED_OBJECTS = 14
_PLAINEST = 200
_MOST_OFFERED = 4


def _ranks(scores: Array, tolerance: Tolerance) -> Array:
    """From 1 up, with near scores tied, and 0 where there is none."""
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
    """Row by row, two tables that seem to break the claim, or with `any_lengths` a wider one."""
    rows, values = tables_to_rank(claim.fixed, large=large), tuple(assignment.items())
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
    """Kept, so that comparing two formulas costs one sort."""
    return _ranks(on_tables(tree, tables_to_rank(fixed, large=large), setting, dict(values)), FINE)


def suspects(claim: SameOrder, known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Among short vectors, the plainest first."""
    for drawn in rounds(setting.domain, 2, thorough):
        trials, groups = _grouped(drawn, claim.fixed)
        one, other = (_ranks(trials.measured(tree, known, setting), COARSE) for tree in claim.measures)
        usable = np.flatnonzero((one > 0) & (other > 0))
        for rows in (usable[:_PLAINEST], usable):
            i, j = (rows[side] for side in _clashes(one[rows], other[rows], groups[rows], claim.direction))
            for place in np.argsort(i + j, kind="stable")[:_MOST_OFFERED]:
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

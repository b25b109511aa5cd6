"""How a formula ranks a standard set of tables. Kept, so that comparing two formulas costs one sort."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from simdsl.checker.setting import Fixed, Setting
from simdsl.ir.ops import Op
from simdsl.ir.tree import N, Node, parameter
from simdsl.proofs.binary import points as search
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import premise
from simdsl.proofs.binary.points import Floats, Rows

_LONGEST_SMALL = 8
_LENGTHS = (12, 19, 30, 60, 200, 1000, 10**4, 10**6)
_TABLES_OF_A_LENGTH = 600


class Stage(NamedTuple):
    shared: Fixed | Literal["nothing"]
    """What two tables must share to be compared, beside their length; "nothing" is not even that."""
    large: bool


def ordered_alike(u1: Node, v1: Node, u2: Node, v2: Node) -> Node:
    return Node(Op.AND, *(Node(Op.EQ, Node(op, u1, v1), Node(op, u2, v2)) for op in (Op.GT, Op.LT)))


@cache
def tables(stage: Stage) -> tuple[Rows, Rows]:
    """The tables, and for each a number that it shares with those that it is compared with."""
    rows = np.concatenate([search.with_total(4, n) for n in range(1, _LONGEST_SMALL + 1)])
    if stage.large:
        rows = np.concatenate([_random_tables(n, stage.shared is not None) for n in _LENGTHS])
        rows = np.unique(rows[:, [0, 2, 1, 3]] if stage.shared == "y" else rows, axis=0)
    size = {"x": rows[:, 0] + rows[:, 1], "y": rows[:, 0] + rows[:, 2]}.get(stage.shared or "", 0)
    return rows, (rows.sum(axis=1) * 2 * _LENGTHS[-1] + size) * (stage.shared != "nothing")


def standard_tables() -> Rows:
    return np.concatenate([tables(Stage(None, large))[0] for large in (False, True)])


def _random_tables(length: int, with_few_sizes: bool) -> Rows:
    random, count = np.random.default_rng(length), _TABLES_OF_A_LENGTH

    def share(of: Rows) -> Rows:
        """Often near one end."""
        near_an_end = ((of + 1) ** random.random(count)).astype(np.int64) - 1
        part = np.where(random.random(count) < 0.5, random.integers(0, of + 1), near_an_end)
        return np.where(random.random(count) < 0.5, part, of - part)

    size = share(np.full(count, length))
    size = size[np.arange(count) % 6] if with_few_sizes else size
    both, only_y = share(size), share(length - size)
    return np.stack([both, size - both, only_y, length - size - only_y], axis=1)


def on_tables(tree: Node, rows: Rows, setting: Setting, values: Mapping[str, Fraction]) -> Floats:
    """In floats, and nan where the setting leaves a table out."""
    leaves: dict[Node, object] = dict(zip((*PAIR.counts, N), (*rows.T, rows.sum(axis=1)), strict=True))
    leaves |= {parameter(name): value for name, value in values.items()}
    scores = search.approximate(setting.resolved(tree), leaves, len(rows))
    for condition in setting.pair_conditions:
        scores = np.where(search.approximate(premise(condition, setting), leaves, len(rows)), scores, np.nan)
    return scores


@lru_cache(maxsize=2048)
def _ranks(tree: Node, stage: Stage, setting: Setting, values: tuple[tuple[str, Fraction], ...]) -> Rows:
    """From 1 up, with near scores tied, and 0 where there is none."""
    scores = on_tables(tree, tables(stage)[0], setting, dict(values))
    order = np.argsort(scores)
    rises = np.append(True, ~search.is_near(scores[order][1:], scores[order][:-1]))
    ranks = np.empty(len(order), np.int16)
    ranks[order] = np.cumsum(rises)
    return np.where(np.isnan(scores), 0, ranks)


def disagreements(
    first: Node, second: Node, direction: int, stage: Stage, setting: Setting, values: Mapping[str, Fraction]
) -> tuple[Rows, Rows]:
    """Pairs of tables that seem to be ordered differently: inversions first, and then ties."""
    rows, groups = tables(stage)
    one, other = (_ranks(tree, stage, setting, tuple(values.items())) for tree in (first, second))
    kept = np.flatnonzero((one > 0) & (other > 0))
    order = kept[np.lexsort((direction * other[kept], one[kept], groups[kept]))]
    is_comparable = np.diff(groups[order]) == 0
    steps = np.sign(np.diff(one[order])), np.sign(np.diff(direction * other[order]))
    inverted, untied = steps[0] * steps[1] < 0, (steps[0] == 0) != (steps[1] == 0)
    places = np.concatenate([np.flatnonzero(is_comparable & differs) for differs in (inverted, untied)])
    return rows[order[places]], rows[order[places + 1]]

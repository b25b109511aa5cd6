"""A task's values for many pairs, from calls that are each soon done, so that Ctrl-C is heard."""

import numpy as np

from simdsl.runtime.array_types import Floats, Indices, length, spans
from simdsl.runtime.schedule import TILE, block_pairs
from simdsl.runtime.task import Task


def fill_rows(task: Task, queries: slice, out: Floats) -> bool:
    """As `Task.block`, against all rows."""
    breadth = max(1, block_pairs(task.scorer.pair_cost) // max(1, length(queries)) // TILE) * TILE
    return sum(task.block(queries, rows, out[:, rows]) for rows in spans(0, task.shape[1], breadth)) > 0


def mended_rows(task: Task, queries: slice) -> Floats:
    values = np.empty((length(queries), task.shape[1]))
    if fill_rows(task, queries, values):
        task.mend_block(queries, slice(0, task.shape[1]), values)
    return values


def listed_pairs(task: Task, i: Indices, j: Indices, *, mended: bool = True) -> Floats:
    values, score = np.empty(len(i)), task.mended_pairs if mended else task.pairs
    for part in spans(0, len(i), max(1, block_pairs(task.scorer.pair_cost) // 4)):
        values[part] = score(i[part], j[part])
    return values

"""The task of a measure with views: one for each part, and a join where there are several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, require_numbers, require_sparse
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import uses_counts, uses_vectors
from simdsl.ir.tree import Node
from simdsl.language.views import PAIRINGS, REAL_COUNTS, gives_bits
from simdsl.lower.range_guards import hull
from simdsl.lower.view_programs import count_program, needs_length, scaled_program, vector_program
from simdsl.runtime.array_types import Floats, Indices, length, spans
from simdsl.runtime.composed.joined import joined_task
from simdsl.runtime.composed.partial_task import partial_task
from simdsl.runtime.composed.tabulating import tabulated
from simdsl.runtime.composed.transforming import MOST_UNPACKED, NoImage, require_whole_rows
from simdsl.runtime.composed.viewing import run_steps
from simdsl.runtime.dense.dense_task import dense_task
from simdsl.runtime.diagnosis import why_undefined
from simdsl.runtime.plain_tasks import program_task
from simdsl.runtime.recomputing import Pairs
from simdsl.runtime.task import AS_WRITTEN, Fallback, Job, Scorer, Task, block_in_pieces, undefined
from simdsl.runtime.wide_float import Wide
from simdsl.views.column_views import TooDense, ViewedTables, dense
from simdsl.views.parts import Part, decompose
from simdsl.views.row_steps import has_missing, part_steps

TaskOf = Callable[[Sequence[Dataset]], Task]


def composed_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    composition, tables = decompose(tree), (x,) if y is None else (x, y)
    tasks = [_part_task(part, tables, engine, n_pairs) for part in composition.parts]
    return tasks[0] if composition.is_one_part else joined_task(composition, tasks, tables)


def _part_task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    try:
        return _whole_task(part, given, engine, n_pairs)
    except TooDense as limit:
        again: Callable[[TaskOf], Task] = partial(_streamed_task, tables=given, size=limit.most_rows)
    except NoImage as gaps:
        again = partial(partial_task, tables=given, gaps=gaps)
    return again(lambda tables: _part_task(part, tables, engine, n_pairs))


def _whole_task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    viewed = run_steps(part_steps(part, needs_length), ViewedTables(tuple(given)))
    tables, weights = viewed.tables, viewed.weights
    masked = part.has("skip_missing") and any(map(has_missing, tables))
    binary = not masked and _may_count(part, given) and all(map(is_binary, tables))
    job = Job(tables, partial(_refusal, part), engine, n_pairs, masked)
    if has_scans(whole := Node(Op.ADD, part.tree, *part.pair_terms)):
        tables = tuple(require_whole_rows(whole, table) for table in tables)
    elif weights is None:
        program = count_program(part) if binary else vector_program(part, masked=masked)
        task = program_task(program, job, counts=binary)
        if part.has("each") and engine != AS_WRITTEN:
            return replace(task, scorer=tabulated(task.scorer, tables[0].values, tables[-1].values, n_pairs))
        return task
    elif not masked and (found := _with_weights_in_rows(part, tables, weights, binary)):
        return program_task(found[0], job._replace(tables=found[1]), counts=False)
    rows = [require_numbers(dense(table), allow_missing=masked) for table in tables]
    return dense_task(vector_program(part, masked=masked), rows, job, weights)


def _may_count(part: Part, given: Sequence[Dataset]) -> bool:
    """A numeric formula rounds differently on counts, so the user's rows decide, and not the viewed ones."""
    if part.pair_terms or has_scans(part.tree):
        return False
    if uses_counts(part.tree) or not uses_vectors(part.tree):
        return True
    if terms := [view.term for view in part.views if view.term]:
        return not part.has("skip_missing") and gives_bits(terms[-1])
    return not part.has("skip_missing") and (part.has("presence", "nominal") or all(map(is_binary, given)))


def _should_stay_sparse(table: Dataset) -> bool:
    return table.is_sparse or (isinstance(table.values, Bits) and len(table) * table.width > MOST_UNPACKED)


def _with_weights_in_rows(
    part: Part, tables: Sequence[Dataset], weights: Floats, binary: bool
) -> tuple[Node, list[Dataset]] | None:
    """A program without weights, and sparse tables multiplied by them. None where that does not work."""
    if part.pair_terms or not any(map(_should_stay_sparse, tables)):
        return None
    try:
        with np.errstate(over="raise", under="raise"):
            if not (found := scaled_program(part, weights.sum(), binary=binary)):
                return None
            scaled = [require_sparse(table).copy() for table in tables]
            for values in scaled:
                values.data *= weights[values.indices] ** found[1]
    except FloatingPointError:
        return None
    return found[0], [replace(table, values=values) for table, values in zip(tables, scaled, strict=True)]


def _refusal(part: Part, pair: Pairs, name: str, entries: Sequence[object]) -> UndefinedValueError:
    is_plain = not (part.has("weighted", *REAL_COUNTS, *PAIRINGS) or part.pair_terms)
    if "x" in pair:
        x, y = np.ravel(pair["x"]), np.ravel(pair["y"])
        shared = ~np.isnan(x) & ~np.isnan(y)
        if not shared.any() and part.has("skip_missing"):
            return undefined(name, "the two rows have no position at which both have a value")
        is_plain = is_plain and bool(shared.any()) and not uses_counts(part.tree)
        pair = {"x": x[shared], "y": y[shared], "n": shared.sum()}
        entries = list(compress(entries or range(len(x)), shared))
    return undefined(name, why_undefined(part.tree, pair, entries) if is_plain else f"{part} has no value")


def _streamed_task(task_of: TaskOf, tables: Sequence[Dataset], size: int) -> Task:
    """For a view that makes sparse rows dense. `task_of` is given at most `size` rows of each table."""
    tables = [table.numbered() for table in tables]
    # Bad values are found now, and not halfway through the result.
    found = [task_of([table[rows]]).fallback.span for table in tables for rows in spans(0, len(table), size)]
    first = task_of([table[:size] for table in tables])
    span = hull([first.fallback.span, *found])

    def values(i: Indices, j: Indices) -> Wide:
        places = np.arange(len(i))
        return task_of([tables[0][i], tables[-1][j]]).fallback.recompute(places, places)

    def refusal(i: int, j: int) -> UndefinedValueError:
        return task_of([tables[0][i], tables[-1][j]]).fallback.refusal(0, 0)

    fallback = Fallback(values, refusal, min(size, first.fallback.at_once), span)
    scorer = _StreamedScorer(task_of, tables[0], tables[-1], size, first.scorer.pair_cost)
    return Task(scorer, fallback, may_mirror=len(tables) == 1)


class _StreamedScorer(Scorer):
    def __init__(self, task_of: TaskOf, x: Dataset, y: Dataset, size: int, pair_cost: float) -> None:
        self._scorer_of: Callable[[Any, Any], Scorer] = lambda i, j: task_of([x[i], y[j]]).scorer
        self._size, self.shape, self.pair_cost = size, (len(x), len(y)), pair_cost

    def block(self, rows: slice, columns: slice, out: Floats) -> bool:
        return block_in_pieces(self._scorer_of, self._size, rows, columns, out)

    def pairs(self, i: Indices, j: Indices) -> Floats:
        values = np.empty(len(i))
        for part in spans(0, len(values), self._size):
            places = np.arange(length(part))
            values[part] = self._scorer_of(i[part], j[part]).pairs(places, places)
        return values

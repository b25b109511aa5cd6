"""The task of a measure with views: one for each part, and a join where there are several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, require_numbers, require_sparse
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import uses_counts, uses_vectors
from simdsl.ir.tree import Node
from simdsl.language.parts import Part
from simdsl.language.views import PAIRINGS, REAL_COUNTS, gives_bits
from simdsl.lower.view_programs import count_program, needs_length, scaled_program, vector_program
from simdsl.runtime.array_types import Floats
from simdsl.runtime.composed.joined import joined_task
from simdsl.runtime.composed.partial_task import partial_task
from simdsl.runtime.composed.sparse_ranks import on_sparse_ranks
from simdsl.runtime.composed.streaming import TaskOf, pair_by_pair_task, streamed_task
from simdsl.runtime.composed.tabulating import tabulated
from simdsl.runtime.composed.transforming import MOST_UNPACKED, NoImage, require_whole_rows
from simdsl.runtime.composed.viewing import run_steps
from simdsl.runtime.dense.dense_task import dense_task
from simdsl.runtime.diagnosis import why_undefined
from simdsl.runtime.plain_tasks import program_task
from simdsl.runtime.recomputing import Pairs
from simdsl.runtime.task import AS_WRITTEN, Job, Task, undefined
from simdsl.views.column_views import TooDense, ViewedTables, dense
from simdsl.views.parts import decompose
from simdsl.views.row_steps import NewVectors, has_missing, part_steps


def composed_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    composition, tables = decompose(tree), (x,) if y is None else (x, y)
    tasks = [_task(part, tables, engine, n_pairs) for part in composition.parts]
    return tasks[0] if composition.is_one_part else joined_task(composition, tasks, tables)


def _task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    steps = (step.on_tables for step in part_steps(part, needs_length))
    if any(isinstance(step, NewVectors) and step.is_of_pair for step in steps):
        return pair_by_pair_task(partial(_row_by_row_task, part, engine), (given[0], given[-1]))
    return _part_task(part, given, engine, n_pairs)


def _row_by_row_task(part: Part, engine: str, tables: Sequence[Dataset]) -> Task:
    """A row without an image takes its partner with it, so that the two tables stay in step."""
    try:
        return _whole_task(part, tables, engine, len(tables[0]))
    except NoImage as gaps:
        both, first, refusal = np.intersect1d(gaps.kept[0], gaps.kept[1]), gaps.kept[0], gaps.refusal
    in_step = NoImage([both, both], lambda _, row: refusal(-1 if row in first else 0, row))
    return partial_task(partial(_row_by_row_task, part, engine), tables, in_step)


def _part_task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    given = (given[0], given[-1]) if part.has("at") else given  # It gives x and y different images.
    try:
        return _whole_task(part, given, engine, n_pairs)
    except TooDense as limit:
        again: Callable[[TaskOf], Task] = partial(streamed_task, tables=given, size=limit.most_rows)
    except NoImage as gaps:
        again = partial(partial_task, tables=given, gaps=gaps)
    return again(lambda tables: _part_task(part, tables, engine, n_pairs))


def _whole_task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    if ranked := on_sparse_ranks(part, given):
        job = Job(ranked[1], lambda _, name, __: undefined(name, f"{part} has no value"), engine, n_pairs)
        return program_task(ranked[0], job, counts=False)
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

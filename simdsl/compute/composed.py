"""The task of a measure with views: one for each part, and a join where there are several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from simdsl.compute.arrays import Floats
from simdsl.compute.joined import JoinedScorer, PartRows
from simdsl.compute.scorer import choose_scorer
from simdsl.compute.task import Task, pair_task, program_task, undefined
from simdsl.compute.weighted import weighted_scorer
from simdsl.data.bits import Bits
from simdsl.data.checks import is_binary, require_numbers, require_sparse
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.language.tree import INF, NAN, Node, number, substitute, uses_counts, uses_vectors
from simdsl.language.views import PAIRINGS, REAL_COUNTS
from simdsl.symbolic.diagnosis import why_undefined
from simdsl.symbolic.unbounded import Pair, evaluate
from simdsl.views.columns import MOST_DENSE_CELLS, dense
from simdsl.views.domains import checked, has_missing
from simdsl.views.parts import Composition, Part, decompose, slot
from simdsl.views.programs import count_program, join_program, scaled_program, vector_program
from simdsl.views.seeing import seen_by

_FIRST = np.zeros(1, np.intp)


def composed_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    composition, tables = decompose(tree), (x,) if y is None else (x, y)
    tasks = [_part_task(part, tables, engine, n_pairs) for part in composition.parts]
    return tasks[0] if composition.is_one_part else _joined_task(composition, tasks, tables)


def _part_task(part: Part, given: Sequence[Dataset], engine: str, n_pairs: int) -> Task:
    sight = seen_by(part, given)
    tables, weights = [checked(part, table) for table in sight.tables], sight.weights
    masked = part.has("skip_missing") and any(map(has_missing, tables))
    binary = not masked and _may_count(part, given) and all(map(is_binary, tables))

    def mend(program: Node, pair: Pair, where: Callable[[], str]) -> float:
        value = evaluate(program, pair if weights is None else {**pair, "w": weights.tolist()})
        if isnan(value):
            raise undefined(where(), _why_undefined(part, pair))
        return value

    def plain(program: Node, tables: Sequence[Dataset], counts: bool = False) -> Task:
        return program_task(program, tables, partial(mend, program), counts, engine, n_pairs)

    if weights is None and not masked:
        return plain(count_program(part) if binary else vector_program(part, masked=False), tables, binary)
    is_sparse = not masked and any(map(_should_stay_sparse, tables))
    if weights is not None and is_sparse and (found := scaled_program(part, weights.sum(), binary=binary)):
        return plain(found[0], [_scaled(table, weights ** found[1]) for table in tables])
    name = "skip_missing" if masked else "weighted"
    rows = [require_numbers(dense(table, name), allow_missing=masked) for table in tables]
    program = vector_program(part, masked=masked)
    if weights is None:
        scorer = choose_scorer(program, engine, n_pairs, tables[0].width)
    else:
        scorer = weighted_scorer(program, weights, engine, n_pairs)
    return pair_task(scorer, rows, tables, partial(mend, program))


def _may_count(part: Part, given: Sequence[Dataset]) -> bool:
    """A numeric formula rounds differently on counts, so the choice must not hang on a batch's values."""
    if uses_counts(part.tree) or not uses_vectors(part.tree):
        return True
    return not part.has("skip_missing") and (part.has("presence", "nominal") or all(map(is_binary, given)))


def _should_stay_sparse(table: Dataset) -> bool:
    return table.is_sparse or (isinstance(table.values, Bits) and len(table) * table.width > MOST_DENSE_CELLS)


def _scaled(table: Dataset, factors: Floats) -> Dataset:
    values = require_sparse(table).copy()
    values.data *= factors[values.indices]
    values.eliminate_zeros()
    return replace(table, values=values)


def _why_undefined(part: Part, pair: Any) -> str:
    if "x" in pair:
        shared = [(u, v) for u, v in zip(pair["x"], pair["y"], strict=True) if not (isnan(u) or isnan(v))]
        if not shared and part.has("skip_missing"):
            return "the two rows have no position at which both have a value"
        if uses_counts(part.tree) or not shared:
            return f"{part} has no value"
        pair = {"n": len(shared)} | dict(zip("xy", zip(*shared, strict=True), strict=True))
    exact = not part.has("weighted", *REAL_COUNTS, *PAIRINGS)
    return why_undefined(part.tree, pair) if exact else f"{part} has no value"


def _joined_task(composition: Composition, tasks: list[Task], tables: Sequence[Dataset]) -> Task:
    program = join_program(composition)

    @cache
    def prepared(place: int) -> tuple[Any, Any]:
        task = tasks[place]
        return task.scorer.prepare(task.x, "x"), task.scorer.prepare(
            task.x if task.y is None else task.y, "y"
        )

    def on_nan(i: int, j: int) -> float:
        values, errors = [], []
        for place, task in enumerate(tasks):
            x, y = prepared(place)
            value = float(task.scorer.pairs(x, _FIRST + i, y, _FIRST + j)[0])
            try:
                values.append(task.on_nan(i, j) if isnan(value) else value)
            except UndefinedValueError as error:
                values.append(nan)
                errors.append(error)
        value = evaluate(substitute(program, {slot(k): _as_node(v) for k, v in enumerate(values)}), {})
        if not isnan(value):
            return value
        shown = ", ".join(f"{part} = {v:.6g}" for part, v in zip(composition.parts, values, strict=True))
        where = f"{tables[0].place(i)} against {tables[-1].place(j)}"
        raise errors[0] if errors else undefined(where, f"it has no value where {shown}")

    x = PartRows(tuple(task.x for task in tasks))
    y = None if len(tables) == 1 else PartRows(tuple(task.y for task in tasks))
    return Task(JoinedScorer(program, [task.scorer for task in tasks]), x, y, on_nan)


def _as_node(value: float) -> Node:
    return number(Fraction(value)) if isfinite(value) else NAN if isnan(value) else INF if value > 0 else -INF

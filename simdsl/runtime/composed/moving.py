"""`at(S, x=u, y=v)` round views, on tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data.checks import require_numbers
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import X, Y
from simdsl.ir.tree import Node, substitute, without_defined
from simdsl.lower.view_programs import term_program
from simdsl.runtime.composed.transforming import NoImage, require_whole_rows, transformed
from simdsl.runtime.recomputing import recompute
from simdsl.runtime.task import pair_name, undefined
from simdsl.views.column_views import ViewedTables
from simdsl.views.row_steps import NewVectors, Transform


def moved(step: NewVectors, rows: ViewedTables) -> ViewedTables:
    """There are two tables. If the step reads both rows, row k of one goes with row k of the other."""
    rows = rows.aligned()
    if step.is_of_pair:
        return _moved_together(step, rows)
    images = []
    for side, (table, term) in enumerate(zip(rows.tables, step.terms, strict=True)):
        alone, term = ViewedTables((table,), rows.weights), substitute(term, {Y: X})
        try:
            if without_defined(term) is not X:
                alone = transformed(Transform(term, step.allows_missing, view="at"), alone)
        except NoImage as gaps:
            kept = [np.arange(len(table)) for table in rows.tables]
            kept[side] = gaps.kept[0]
            raise NoImage(kept, gaps.refusal) from None
        images.append(alone.tables[0])
    return ViewedTables(tuple(images), rows.weights)


def _moved_together(step: NewVectors, rows: ViewedTables) -> ViewedTables:
    tables = [require_whole_rows(Node(Op.ADD, *step.terms), table) for table in rows.tables]
    x, y = (np.array(require_numbers(t, allow_missing=step.allows_missing), np.float64) for t in tables)
    weights: Any = rows.weights
    is_dropped = np.zeros(x.shape[1], bool) if weights is None else weights == 0
    is_absent = np.isnan(x) | np.isnan(y) | is_dropped
    x[is_absent] = y[is_absent] = np.nan
    pairs = {"x": x, "y": y, "n": x.shape[1]} | ({} if weights is None else {"w": weights})
    images = []
    for table, term in zip(tables, step.terms, strict=True):
        program = term_program(term, weighted="w" in pairs, masked=bool(is_absent.any()), of_pair=True)
        image = np.zeros(x.shape) + recompute(program, pairs).floats()
        if len(kept := np.flatnonzero((np.isfinite(image) | is_absent).all(axis=1))) < len(x):
            raise NoImage([kept, kept], lambda _, row, term=term: _refusal(term, tables, row))  # type: ignore[misc]
        image[is_absent] = np.nan
        image[:, is_dropped] = 0
        source = f"{table.source or 'the data'} after at(..., {without_defined(term)})"
        images.append(replace(table, values=image, source=source))
    return ViewedTables(tuple(images), weights)


def _refusal(term: Node, tables: list[Dataset], row: int) -> UndefinedValueError:
    return undefined(pair_name(tables, row, row), f"{without_defined(term)} has no finite value there")

"""Runs the steps of views on tables, and checks each entry's domain on the rows that it then sees."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from simdsl.data.checks import is_read_only
from simdsl.data.dataset import Dataset
from simdsl.language.requirements import Need
from simdsl.runtime.composed.moving import moved
from simdsl.runtime.composed.transforming import NoImage, transformed
from simdsl.runtime.remembering import remembered
from simdsl.views.column_views import TooDense, ViewedTables, chosen_positions
from simdsl.views.entry_domains import is_met_by_views, need_steps
from simdsl.views.row_steps import NewVectors, RowStep, Transform

# Rows that cannot change, as those of an index, are checked once and not for every query.
_PASSED: WeakKeyDictionary[Dataset, set[Need]] = WeakKeyDictionary()


def run_steps(steps: Iterable[RowStep], rows: ViewedTables) -> ViewedTables:
    """It may raise `TooDense` or `NoImage`."""
    changes = [step.on_tables for step in steps]
    for place, change in enumerate(changes):
        if isinstance(change, Transform):
            rows = transformed(change, rows)
            continue
        if isinstance(change, NewVectors):
            rows = moved(change, rows)
            continue
        before, rows = rows.tables, change(rows)
        if any(isinstance(later, Transform) for later in changes[place:]):
            rows = replace(rows, tables=tuple(map(partial(_recognised, change), before, rows.tables)))
    return rows


def _recognised(change: Hashable, before: Dataset, after: Dataset) -> Dataset:
    """Where a view makes the same of an index's rows as before, the earlier array, whose image is known."""
    if not isinstance(values := after.values, np.ndarray):
        return after
    known = remembered(before.values, change, lambda: values)
    return replace(after, values=known) if known is not values and np.array_equal(known, values) else after


def check_needs(needs: Sequence[Need], *tables: Dataset | None) -> None:
    """For tables whose cells are known to be numbers, wherever the measure reads them."""
    for need in (need for need in needs if not is_met_by_views(need)):
        for table in (table for table in tables if table is not None):
            if not (isinstance(table.values, np.ndarray) and is_read_only(table.values)):
                _check_through_views(need, table)
            elif need not in (passed := _PASSED.setdefault(table, set())):
                _check_through_views(need, table)
                passed.add(need)


def _check_through_views(need: Need, table: Dataset) -> None:
    *steps, drop, check = need_steps(need)
    try:
        rows = run_steps(steps, ViewedTables((table,)))
    except TooDense as limit:
        table = table.numbered()
        for start in range(0, len(table), limit.most_rows):
            _check_through_views(need, table[start : start + limit.most_rows])
        return
    except NoImage as gaps:
        _check_through_views(need, table.numbered()[gaps.kept[0]])
        return
    choices = [view for view in need.views if view.name == "on"]
    if rows.tables[0].columns is None and (choices or rows.weights is not None):
        # Messages name a column by its position in the user's table.
        places = tuple(range(table.width))
        for view in choices:
            places = tuple(places[j] for j in chosen_positions(view, Dataset(np.empty((0, len(places))))))
        rows = rows.each(replace, columns=places)
    run_steps([drop, check], rows)

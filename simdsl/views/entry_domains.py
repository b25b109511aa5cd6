"""Each entry's domain, checked on the rows that it sees through its views."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simdsl.data.checks import first_not_proportions, refuse_cells, refuse_negative
from simdsl.data.dataset import Dataset
from simdsl.errors import DataError
from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.language.requirements import Need
from simdsl.language.views import CHANGING_VALUES, View, gives_bits
from simdsl.views import array_steps as arrays
from simdsl.views.column_views import Floats
from simdsl.views.row_steps import Call, RowStep, drop_unweighted, view_steps

_WHOLE = ("binary", "counts", "nonnegative")
_GIVES = {"presence": _WHOLE, "nominal": _WHOLE, "proportions": ("nonnegative",)}


def is_met_by_views(need: Need) -> bool:
    names = [view.name for view in need.views]
    if need.domain == "proportions":
        return names[-1:] == ["proportions"]
    last = next((view for view in reversed(need.views) if view.name in CHANGING_VALUES), View(""))
    if last.term:
        is_unsigned = Facts()(last.term).signs <= NONNEGATIVE
        return gives_bits(last.term) or (need.domain == "nonnegative" and is_unsigned)
    return need.domain in _GIVES.get(last.name, ())


def check_counts(needs: Sequence[Need], a: Floats, b: Floats, c: Floats) -> None:
    """Counts stand for rows of 0/1, which lie in every domain but one."""
    for need in (need for need in needs if need.domain == "proportions"):
        for name, totals in (("a + b", a + b), ("a + c", a + c)):
            if (others := totals[totals != 1]).size:
                raise DataError(f"{need}, but these counts are of a row that sums to {name} = {others[0]:g}.")


def need_steps(need: Need) -> list[RowStep]:
    calls: list[Call] = [(arrays.as_numbers, True), (arrays.expect_domain, need.domain, str(need))]
    if need.domain == "proportions":
        calls.append((arrays.expect_unit_totals, str(need)))
    check = RowStep(lambda rows: rows.each(_checked, need, rows.weights), lambda: calls)
    steps = (step for view in need.views for step in view_steps(view, missing=True, open_ended=True))
    return [*steps, drop_unweighted(need.views), check]


def _checked(table: Dataset, need: Need, weights: Floats | None) -> Dataset:
    inner = f"({need.owner})" if need.owner.isidentifier() else "(...)"
    if need.domain == "binary":
        remedy = f"{need}. presence{inner} counts every value above 0 as present."
        refuse_cells(table, lambda cells: (cells != 0) & (cells != 1) & (cells == cells), remedy)
        return table
    refuse_negative(table, f"{need}. Use the amounts as they were measured, or a measure such as manhattan.")
    if need.domain == "counts":
        refuse_cells(table, _is_fraction, f"{need}. Use the counts themselves, or a measure for amounts.")
    if need.domain == "proportions" and (found := first_not_proportions(table, weights)):
        refuse_cells(table, np.isnan, f"{need}, so it needs every cell. Fill it in (--fill).")
        weighted = "" if weights is None else ", with its weights,"
        remedy = f"proportions{inner} divides each row by its total." if found[1] else "Leave the row out."
        raise DataError(f"{need}, but {table.place(found[0])}{weighted} sums to {found[1]:.6g}. {remedy}")
    return table


def _is_fraction(cells: Any) -> Any:
    return cells > np.floor(cells) if cells.dtype.kind == "f" else np.False_

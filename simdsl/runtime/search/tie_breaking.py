"""A measure's way to order the pairs that its rounded scores cannot tell apart."""

from functools import partial

from simdsl.lower.inner_quantity import inner_quantity
from simdsl.measures.definition import Definition
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.search.ties import TieBreak


def tie_break_of(measure: Definition, width: int, sign: float) -> TieBreak | None:
    """For a fitted measure, whose scores times `sign` are least for the nearest. None if equal scores tie."""
    inner = inner_quantity(measure.tree, width)
    return inner and TieBreak(inner, partial(task_of, measure, part=inner.tree), float(sign * inner.slope))

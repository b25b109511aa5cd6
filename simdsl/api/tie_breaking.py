"""A measure's way to order the pairs that its rounded scores cannot tell apart."""

from functools import lru_cache, partial
from math import nan

from simdsl.api.definition import Definition
from simdsl.api.evaluation import task_of
from simdsl.data.dataset import Dataset
from simdsl.lower.inner_quantity import inner_quantity
from simdsl.runtime.search.ties import TieBreak
from simdsl.runtime.task import Task


def tie_break_of(measure: Definition, width: int) -> TieBreak | None:
    """For a fitted measure, on rows of that width. None if equal scores simply tie."""
    return None if inner_quantity(measure.tree, width) is None else _tie_break(measure, width)


@lru_cache
def _tie_break(measure: Definition, width: int) -> TieBreak:
    inner = inner_quantity(measure.tree, width)
    assert inner
    sign = -inner.slope if measure.require_kind() == "similarity" else inner.slope
    return TieBreak(inner, partial(_inner_task, measure, width), float(sign))


def inner_measure(measure: Definition, width: int) -> Definition:
    """The inner quantity, to be evaluated only: it keeps the text of the whole, so it cannot be pickled."""
    inner = inner_quantity(measure.tree, width)
    assert inner
    own = object.__new__(Definition)
    vars(own).update({name: getattr(measure, name) for name in Definition.__annotations__})
    vars(own).update(tree=inner.tree, undefined=nan)
    return own


def _inner_task(
    measure: Definition, width: int, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int
) -> Task:
    return task_of(inner_measure(measure, width), x, y, engine=engine, n_pairs=n_pairs)

"""A formula and two tables, made ready for the drivers: checked rows, a scorer, and what to do about NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import isnan
from typing import Any

from simdsl.compute.scorer import Scorer, choose_scorer
from simdsl.data.alignment import align
from simdsl.data.checks import is_binary, require_bits, require_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.errors import UndefinedValueError
from simdsl.language.tree import Node, uses_counts
from simdsl.symbolic.diagnosis import why_undefined
from simdsl.symbolic.program import to_program
from simdsl.symbolic.unbounded import Pair, evaluate


@dataclass(frozen=True)
class Task:
    scorer: Scorer
    x: Any
    y: Any
    """None if x is compared with itself."""
    on_nan: Callable[[int, int], float]
    """The value of a pair that the scorer left as NaN. It raises if there is none."""


def make_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    tables = (x,) if y is None else align(x, y)
    counts = uses_counts(tree) or all(map(is_binary, tables))
    rows = [require_bits(table) if counts else require_numbers(table) for table in tables]
    program = to_program(tree, counts=counts)
    if not program.reads.isdisjoint("dn"):
        require_width(tables[0])
    width = tables[0].width

    def on_nan(i: int, j: int) -> float:
        pair = {"n": width} | (_counts if counts else _vectors)(rows[0][i], rows[-1][j])
        return mend(tree, pair, lambda: f"{tables[0].place(i)} against {tables[-1].place(j)}")

    return Task(
        choose_scorer(program, engine, n_pairs, width), rows[0], None if y is None else rows[1], on_nan
    )


def mend(tree: Node, pair: Pair, where: Callable[[], str]) -> float:
    """The value that overflow hid, or the error that says why there is none."""
    value = _without_overflow(tree, tuple(pair.items()))
    if isnan(value):
        counts = ", ".join(f"{name} = {pair[name]:.15g}" for name in "abcd" if name in pair)
        place = " ".join(filter(None, [where(), counts and (f"({counts})" if where() else counts)]))
        raise UndefinedValueError(
            f"The formula is undefined for {place}: {why_undefined(tree, pair)}. "
            "To give such pairs a value, use 'if' in the formula, or undefined= (--undefined)."
        )
    return value


@lru_cache(maxsize=4096)
def _without_overflow(tree: Node, pair: tuple[tuple[str, Any], ...]) -> float:
    values = dict(pair)
    return evaluate(to_program(tree, counts="a" in values), values)


def _counts(x: Any, y: Any) -> dict[str, Any]:
    first, second = x.to_dense().ravel(), y.to_dense().ravel()
    cells = {"a": first & second, "b": first > second, "c": first < second, "d": (first | second) == 0}
    return {name: int(cell.sum()) for name, cell in cells.items()}


def _vectors(x: Any, y: Any) -> dict[str, Any]:
    return {"x": tuple(x.tolist()), "y": tuple(y.tolist())}

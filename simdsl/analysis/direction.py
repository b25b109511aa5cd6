"""Whether higher values mean more alike, for a formula that does not say."""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.trend import Trend, Trends
from simdsl.backends.array_code.lambdified import in_floats
from simdsl.ir.constants import approximate
from simdsl.ir.facts import ANY, NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.tree import (
    A,
    B,
    C,
    D,
    N,
    Node,
    X,
    Y,
    number,
    parameter,
    parameters_of,
    substitute,
    uses_counts,
    walk,
    without_defined,
)
from simdsl.language.entry import Kind

_Trial = tuple[NDArray[np.float64], NDArray[np.float64]]
"""The values before and after the two objects become more alike."""

_TABLES = np.array(
    list(product((1, 2, 5, 20, 300), (0, 1, 4, 20, 300), (0, 1, 4, 20, 300), (1, 2, 5, 300)))
).T
_SIZES = (1, 1e3, 1e6, 1e9)


class Direction(NamedTuple):
    trend: Trend
    is_guessed: bool = False
    """Whether it rests on a trial, for want of an argument."""

    @property
    def kind(self) -> Kind | None:
        return None if not self.trend else "similarity" if self.trend > 0 else "distance"


def direction(tree: Node, *, signed_data: bool = False, signed: Collection[str] = ()) -> Direction:
    """For all values of the free parameters, which are positive but for those in `signed`.

    A trial may stand in for an argument, but only in parts without free parameters.
    """
    facts = facts_for(tree, signed_data, signed)
    trends = Trends(facts)
    if (trend := _argued(tree, trends)) is not None:
        return Direction(trend)
    if _is_bound(tree):
        trend = _guess(tree, signed_data)
    else:
        parts = (node for node in walk(tree, stop=_is_bound) if _is_bound(node) and trends(node) is None)
        trend = _argued(tree, Trends(facts, {node: _guess(node, signed_data) for node in parts}))
    return Direction(trend, is_guessed=bool(trend))


def facts_for(tree: Node, signed_data: bool, signed: Collection[str]) -> Facts:
    signs = {parameter(name): POSITIVE for name in parameters_of(tree) if name not in signed}
    return Facts(signs | dict.fromkeys((X, Y), ANY if signed_data else NONNEGATIVE), overflow=False)


def _is_bound(node: Node) -> bool:
    return not (node.is_vector or parameters_of(node))


def _argued(tree: Node, trends: Trends) -> Trend:
    trend = trends(tree)
    return None if trend and uses_counts(tree) and not _tells_equal_sizes_apart(tree) else trend


def _tells_equal_sizes_apart(tree: Node) -> bool:
    """(b - c)^2/(b + c) rises as b and c fall together, and yet identical objects score least."""
    given = {parameter(name): number(2 + place) for place, name in enumerate(parameters_of(tree))}
    values = set()
    for shared in (1, 30, 70, 99):
        table = map(number, (shared, 100 - shared, 100 - shared, 100 + shared, 300))
        plain = substitute(without_defined(tree), given | dict(zip((A, B, C, D, N), table, strict=True)))
        values.add(approximate(plain))
    return len(values - {None}) > 1


def _guess(tree: Node, signed_data: bool) -> Trend:
    """The value must move one way only."""
    moves = _moves(_share_more(tree) if uses_counts(tree) else _unshuffle(tree, signed_data))
    if len(moves) != 1:
        return None
    trend = moves.pop()
    return None if uses_counts(tree) and _moves(_copy(tree)) == {-trend} else trend


def _moves(trials: Iterable[_Trial]) -> set[int]:
    moves: set[int] = set()
    for before, after in trials:
        moved = ~np.isclose(before, after, rtol=1e-9, atol=0) & ~np.isnan(before) & ~np.isnan(after)
        moves.update(np.where(after > before, 1, -1)[moved].tolist())
    return moves


def _share_more(tree: Node) -> Iterator[_Trial]:
    f = in_floats(tree, counts=True)
    for size in _SIZES:
        a, b, c, d = _TABLES * size
        yield f(a, b + size, c + size, d), f(a + size, b, c, d + size)


def _copy(tree: Node) -> Iterator[_Trial]:
    f = in_floats(tree, counts=True)
    a, b, c, d = _TABLES
    yield f(a, b, c, d), f(a + b, 0 * b, 0 * c, c + d)


def _unshuffle(tree: Node, signed_data: bool) -> Iterator[_Trial]:
    f = in_floats(tree, counts=False)
    random = np.random.default_rng(0)
    for repeats, length in ((20, 6), (1, 2000)):
        sizes = np.repeat([1e-3, 0.3, 1, 20, 1e3, 1e6, 1e12], repeats)[:, None]
        x = random.uniform(-1 if signed_data else 0, 1, (len(sizes), length)) * sizes
        yield f(x, random.permuted(x, axis=1)), f(x, x)

"""Whether higher values mean more alike, for a formula that does not say.

The trend is proved where it can be. Otherwise it is sampled, and the answer is marked as a guess.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdsl.analysis.algebraic_bounds import facts_for, is_part_nonnegative, makes_signs
from simdsl.analysis.trend import Trend, Trends
from simdsl.backends.array_code.lambdified import in_floats, to_function
from simdsl.ir.closures import inlined
from simdsl.ir.constants import approximate
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.means import means_in
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, N, uses_counts
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, walk, without_defined
from simdsl.language.entry import Kind
from simdsl.language.parts import Part, slot
from simdsl.views.parts import decompose

_Trial = tuple[NDArray[np.float64], NDArray[np.float64]]
"""The values before and after the two objects become more alike."""

_TABLES = np.array(
    list(product((1, 2, 5, 20, 300), (0, 1, 4, 20, 300), (0, 1, 4, 20, 300), (1, 2, 5, 300)))
).T
_SIZES = (1, 1e3, 1e6, 1e9)
_JOINED_VALUES = (1e-3, 0.05, 0.3, 0.9, 3, 1e3)
# The only view in a join is rescale, which rises from 0 to 1 whatever it is fitted to.
_LEAST = parameter("the least value")
_FOR_ANY_FIT = Rules((Op.VIEW, lambda node: Node(Op.MIN, Node(Op.MAX, node.args[0] - _LEAST, ZERO), ONE)))
_UNSCALED = Rules((Op.VIEW, lambda node: node.args[0]))


class Direction(NamedTuple):
    trend: Trend
    is_guessed: bool = False
    """Whether it rests on a trial, for want of an argument."""

    @property
    def kind(self) -> Kind | None:
        return None if not self.trend else "similarity" if self.trend > 0 else "distance"


@lru_cache(maxsize=256)
def direction_of(tree: Node, *, signed_data: bool = False, signed: tuple[str, ...] = ()) -> Direction:
    """For all values of the free parameters, which are positive but for those in `signed`.

    With views, all parts must pull the same way.
    """
    join, parts = decompose(tree)
    join = inlined(join)
    found = [_of_part(part, signed_data, signed) for part in parts]
    if join.op is Op.PART:
        return found[0]
    trends = {slot(place): direction.trend for place, direction in enumerate(found)}
    unsigned = (slot(place) for place, part in enumerate(parts) if is_part_nonnegative(part, signed_data))
    unfitted = _FOR_ANY_FIT.rewrite(join)
    facts = facts_for(unfitted, signed_data, (*signed, _LEAST.value))
    facts = facts if signed else facts.given(dict.fromkeys(unsigned, NONNEGATIVE))
    if (trend := Trends(facts, trends)(unfitted)) is not None:
        return Direction(trend, bool(trend) and any(direction.is_guessed for direction in found))
    if parameters_of(join) or None in trends.values():
        return Direction(None)
    trend = _only(_moves(_move_each_part(join, [direction.trend or 0 for direction in found]), tolerance=0))
    return Direction(trend, is_guessed=bool(trend))


def _of_part(part: Part, signed_data: bool, signed: Collection[str]) -> Direction:
    """Trials are made only of subtrees without free parameters."""
    if part.has("itself"):
        return Direction(0)
    if part.has("at"):
        return _through_at(part, signed_data, signed)
    tree, signed_data = inlined(part.tree), signed_data or makes_signs(part)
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


def _through_at(part: Part, signed_data: bool, signed: Collection[str]) -> Direction:
    """A guess: the direction stays if each new vector reads its own row alone, and rises with its entry."""
    for old, new in (change for view in part.views for change in view.changes):
        rising = Trends(facts_for(new, signed_data, signed), {old: 1})
        if new.reads - {"n"} != old.reads or rising(new) != 1:
            return Direction(None)
    views = tuple(view for view in part.views if view.name != "at")
    trend = _of_part(Part(part.tree, views), signed_data, signed).trend
    return Direction(trend, is_guessed=bool(trend))


def _is_bound(node: Node) -> bool:
    return not (node.is_vector or parameters_of(node))


def _argued(tree: Node, trends: Trends) -> Trend:
    trend = trends(tree)
    return None if trend and uses_counts(tree) and not _tells_equal_sizes_apart(tree) else trend


def _tells_equal_sizes_apart(tree: Node) -> bool:
    """A trend is no direction without this: (b - c)^2/(b + c) rises as b and c fall, but is 0 if b = c."""
    given = {parameter(name): number(2 + place) for place, name in enumerate(parameters_of(tree))}
    values = set()
    tree = substitute(tree, dict.fromkeys(means_in(tree), ONE / 7))  # The tables below have the same totals.
    for shared in (1, 30, 70, 99):
        table = map(number, (shared, 100 - shared, 100 - shared, 100 + shared, 300))
        plain = substitute(without_defined(tree), given | dict(zip((A, B, C, D, N), table, strict=True)))
        values.add(approximate(plain))
    return len(values - {None}) > 1


def _guess(tree: Node, signed_data: bool) -> Trend:
    if not uses_counts(tree):
        return _only(_moves(_unshuffle(tree, signed_data)))
    trend = _only(_moves(_share_more(tree)))
    return None if trend and _moves(_copy(tree)) == {-trend} else trend


def _only(moves: set[int]) -> Trend:
    return moves.pop() if len(moves) == 1 else None


def _moves(trials: Iterable[_Trial], tolerance: float = 1e-9) -> set[int]:
    moves: set[int] = set()
    for before, after in trials:
        moved = ~np.isclose(before, after, rtol=tolerance, atol=0) & ~np.isnan(before) & ~np.isnan(after)
        moves.update(np.where(after > before, 1, -1)[moved].tolist())
    return moves


def _move_each_part(join: Node, trends: Sequence[int]) -> Iterator[_Trial]:
    f = to_function(without_defined(_UNSCALED.rewrite(join)), False)
    values = np.random.default_rng(0).choice(_JOINED_VALUES, (len(trends), 200))
    for factors in 1 + np.diag(trends) / 20:
        yield f(*values), f(*values * factors[:, None])


def _share_more(tree: Node) -> Iterator[_Trial]:
    f = in_floats(tree, counts=True)
    for size in _SIZES[:1] if means_in(tree) else _SIZES:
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

"""What a measure with views inherits from the formulas inside them."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from simdsl.analysis.algebraic_bounds import SIGNING, is_nonnegative
from simdsl.analysis.direction import Direction, direction, facts_for
from simdsl.analysis.trend import Trend, Trends
from simdsl.backends.array_code.lambdified import to_function
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.ops import Op
from simdsl.ir.tree import ONE, ZERO, Node, fold, parameter, parameters_of, without_defined
from simdsl.language.views import has_views
from simdsl.views.parts import Part, decompose, slot

_LEAST = "the least value"
_JOINED_VALUES = (1e-3, 0.05, 0.3, 0.9, 3, 1e3)


@lru_cache(maxsize=256)
def direction_of(tree: Node, *, signed_data: bool = False, signed: tuple[str, ...] = ()) -> Direction:
    """As `direction`, for a tree that may have views. All its parts must pull the same way."""
    if not has_views(tree):
        return direction(tree, signed_data=signed_data, signed=signed)
    join, parts = decompose(tree)
    found = [_of_part(part, signed_data, signed) for part in parts]
    if join.op is Op.PART:
        return found[0]
    trends = {slot(place): own.trend for place, own in enumerate(found)}
    unsigned = (key for key, part in zip(trends, parts, strict=True) if _is_nonnegative(part, signed_data))
    unfitted = fold(join, _for_any_fit)
    facts = facts_for(unfitted, signed_data, (*signed, _LEAST))
    facts = facts if signed else facts.given(dict.fromkeys(unsigned, NONNEGATIVE))
    if (trend := Trends(facts, trends)(unfitted)) is not None:
        return Direction(trend, bool(trend) and any(own.is_guessed for own in found))
    trend = None if parameters_of(join) else _guess(fold(join, _without_view), list(trends.values()))
    return Direction(trend, is_guessed=bool(trend))


def _of_part(part: Part, signed_data: bool, signed: Collection[str]) -> Direction:
    if part.has("itself"):
        return Direction(0)
    return direction(part.tree, signed_data=signed_data or part.has(*SIGNING), signed=signed)


def _is_nonnegative(part: Part, signed_data: bool) -> bool:
    signed_data |= part.has(*SIGNING)
    return not part.has("quadratic") and is_nonnegative(part.tree, signed_data=signed_data)


def _for_any_fit(node: Node, args: list[Node]) -> Node:
    """The only view in a join is rescale, which rises from 0 to 1."""
    if node.op is not Op.VIEW:
        return node.with_args(*args)
    return Node(Op.MIN, Node(Op.MAX, args[0] - parameter(_LEAST), ZERO), ONE)


def _without_view(node: Node, args: list[Node]) -> Node:
    return args[0] if node.op is Op.VIEW else node.with_args(*args)


def _guess(join: Node, trends: Sequence[Trend]) -> Trend:
    """Each part moves its own way in turn, and the join must move one way only."""
    function, moves = to_function(without_defined(join), False), set()
    values = np.random.default_rng(0).choice(_JOINED_VALUES, (len(trends), 200))
    for place, trend in enumerate(trends):
        if trend is None:
            return None
        moved = values.copy()
        moved[place] *= 1 + trend / 20
        before, after = function(*values), function(*moved)
        moves |= {1} if (after > before).any() else set()
        moves |= {-1} if (after < before).any() else set()
    return moves.pop() if len(moves) == 1 else None

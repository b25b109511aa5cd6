"""Whether a limit exists, and its bounds: single paths give values, and `germs` shows that none is missed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, permutations, product
from typing import NamedTuple

import sympy
from sympy import nan, oo

from simdsl.analysis.calculus.conditions import Outcome, SolverCase, plain, satisfiable
from simdsl.analysis.calculus.germs import Move, cluster_values
from simdsl.analysis.calculus.sweep import neat
from simdsl.ir.sympy_form import Expr, Leaves, NoValue
from simdsl.ir.tree import Node
from simdsl.limits.following import Path
from simdsl.limits.series import Asymptotics, Scale, Scales

_HIGHEST_SPEED = 3


class Route(NamedTuple):
    """A path in words, and the leaves that move on it."""

    words: str
    values: Mapping[Node, Expr]
    scales: Scales


class Behaviour(NamedTuple):
    exists: bool | None = None
    bounds: tuple[Expr, Expr] | None = None
    reached: Mapping[Expr, str] = {}
    """Each value found, with one path that tends to it."""


def along(tree: Node, route: Route, held: Leaves, case: SolverCase) -> Expr:
    """The limit on one path. It is nan if there is none, or the series cannot find it."""

    def leaves(node: Node) -> Expr:
        return route.values[node] if node in route.values else held(node)

    try:
        return neat(Path(leaves, route.scales, Asymptotics(case)).limit(tree))
    except NoValue:
        return nan


def in_turn(moves: Mapping[Node, Move], sides: Sequence[int] | None = None) -> Route:
    """The variables move one after another, in the order given."""
    scales = tuple(Scale() for _ in moves)
    sides = sides or [move.sides[0] for move in moves.values()]
    values, names = {}, []
    for (node, move), side, scale in zip(moves.items(), sides, scales, strict=True):
        values[node] = _near(move, side, scale.symbol)
        names.append(f"{node} from {'above' if side == 1 else 'below'}" if move.sides[1:] else str(node))
    return Route(("first " if len(names) > 1 else "") + ", then ".join(names), values, scales)


def _near(move: Move, side: int, small: Expr) -> Expr:
    return side / small if move.target.is_infinite else move.target + side * small


def _paths(moves: Mapping[Node, Move]) -> Iterator[Route]:
    for order in permutations(moves):
        for sides in product(*(moves[node].sides for node in order)):
            yield in_turn({node: moves[node] for node in order}, sides)
    if len(moves) < 2:
        return
    scale = Scale()
    t, choices = scale.symbol, sorted(product(range(1, _HIGHEST_SPEED + 1), repeat=len(moves)), key=sum)
    for speeds in (speeds for speeds in choices if sympy.igcd(*speeds) == 1):
        for sides in product(*(move.sides for move in moves.values())):
            rows = zip(moves.items(), sides, speeds, strict=True)
            values = {node: _near(move, side, t**speed) for (node, move), side, speed in rows}
            words = ", ".join(f"{node} = {plain(value)}" for node, value in values.items())
            yield Route(f"{words.replace('**', '^')} as t falls to 0", values, (scale,))


def behaviour(tree: Node, moves: Mapping[Node, Move], held: Leaves, case: SolverCase) -> Behaviour:
    """Near a point. With one variable, its one or two sides are all the paths there are."""
    limits: Iterable[tuple[str, Expr]]
    limits = ((path.words, along(tree, path, held, case)) for path in _paths(moves))
    if len(moves) == 1:
        limits = list(limits)
        if nan not in (ends := {value for _, value in limits}):
            return judge(limits, lambda values: len(values) == len(ends), case)
    return judge(limits, confinement(tree, moves, held, case), case)


def confinement(
    tree: Node, moves: Mapping[Node, Move], held: Leaves, case: SolverCase
) -> Callable[[Sequence[Expr]], bool]:
    """A test of whether every path is proved to end between the least and the greatest of some values."""
    everything: list[Outcome[Expr]] = [Outcome((), oo), Outcome((), -oo)]
    with suppress(NoValue):
        everything = cluster_values(tree, moves, held, case.claims)
    return lambda values: is_between(everything, values, case)


def is_between(outcomes: Sequence[Outcome[Expr]], values: Sequence[Expr], case: SolverCase) -> bool:
    beyond = (
        (conditions, [_exceeds(side * result, side * value) for value in values])
        for conditions, result in outcomes
        if result not in values
        for side in (1, -1)
    )
    return all(
        sympy.false in claims or not case.allows(*claims, *conditions) for conditions, claims in beyond
    )


def _exceeds(first: Expr, second: Expr) -> Expr:
    if first.is_infinite or second.is_infinite:
        return sympy.S(first != second and (first is oo or second is -oo))
    return sympy.Gt(first, second)


def judge(
    limits: Iterable[tuple[str, Expr]], confined: Callable[[Sequence[Expr]], bool], case: SolverCase
) -> Behaviour:
    """Takes paths until their limits are proved to span those of all paths."""
    reached: dict[Expr, str] = {}
    for words, value in limits:
        if value is not nan and value not in reached:
            reached[value] = words
            if confined(list(reached)):
                break
    # It is asked again, as a later path may have narrowed the case.
    values = list(reached)
    bounds = (_extreme(values, -1, case), _extreme(values, 1, case)) if values and confined(values) else None
    if len(reached) > 2 and all(value.is_number for value in reached):
        reached = {value: reached[value] for value in (min(reached, key=float), max(reached, key=float))}
    if any(_differ(*pair, case) for pair in combinations(reached, 2)):
        return Behaviour(False, bounds, reached)
    return Behaviour(True if bounds and bounds[0] == bounds[1] else None, bounds, reached)


def _extreme(values: Sequence[Expr], side: int, case: SolverCase) -> Expr:
    for value in values:
        if not any(case.allows(_exceeds(side * other, side * value)) for other in values):
            return value
    return (sympy.Max if side > 0 else sympy.Min)(*values)


def _differ(first: Expr, second: Expr, case: SolverCase) -> bool:
    """Whether they are proved to differ: for all parameters, at some values of the counts that are held."""
    if first.is_infinite or second.is_infinite or not case.allows(sympy.Eq(first, second)):
        return True
    return is_of_data(first - second) and bool(satisfiable([sympy.Ne(first, second)], case.claims))


def is_of_data(expr: Expr) -> bool:
    return all(symbol.name in set("abcdxy") for symbol in expr.free_symbols)

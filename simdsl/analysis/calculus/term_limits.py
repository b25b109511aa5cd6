"""Where one term of a reduction is indeterminate."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, compress, product

import numpy as np
import sympy
from sympy import S, nan

from simdsl.analysis.calculus.conditions import as_claims, cases, following, satisfiable, shortest, symbols
from simdsl.analysis.calculus.germs import Move
from simdsl.analysis.calculus.paths import behaviour
from simdsl.analysis.calculus.point_behaviour import (
    Limit,
    Place,
    Targets,
    format_fault,
    format_point,
    with_value,
)
from simdsl.backends.array_code.lambdified import to_function
from simdsl.ir.logic import eq, every, implies, outer_reductions, outside_reductions, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import TWO, ZERO, X, Y
from simdsl.ir.sympy_form import Expr, Leaves
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.limits.singular import singularity
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.lemma_prover import LemmaProver


def term_places(
    tree: Node, term: Node, setting: Setting, given: Sequence[Expr]
) -> tuple[list[Place], list[Place]]:
    """Those at entries that are 0 or equal, and those on a condition of the term's own, as in 1/(x - 2*y)."""
    held = symbols(setting)
    points = [
        ("x = y = 0", "y tends to x, and then x to 0 from above", {X: S.Zero, Y: S.Zero}),
        ("x = 0", "x tends to 0", {X: S.Zero}),
        ("y = 0", "y tends to 0", {Y: S.Zero}),
        ("x = y", "x tends to y", {Y: held(X)}),
    ]
    if setting.domain == "real":
        points.append(("x = -y", "x tends to -y", {Y: -held(X)}))
    at_points, elsewhere, beyond = [], list(given), []
    others: dict[str, Targets] = {"": {}}
    for where, order, point in (row for row in points if row[2].keys() <= set(outside_reductions(term))):
        if has_no_value(term, symbols(setting, point), given):
            limit = _limit(tree, term, where, point, setting, given, f"the term takes its limit as {order}")
            is_one_sided = setting.domain != "real" and 0 in point.values()
            moves = {node: Move(end, (1,) if is_one_sided else (1, -1)) for node, end in point.items()}
            at_points.append(Place(limit, partial(behaviour, term, moves, held), given))
            elsewhere += [sympy.Ne(held(Y), end) for end in point.values() if end != 0]
        elif set(point.values()) == {0}:
            others[f"{where} and "] = point
    singular, seen = _singularity(term, setting), set()
    for start, zeros in others.items():
        for further, where in further_conditions(singular, symbols(setting, zeros), elsewhere):
            if further not in seen:
                seen.add(further)
                beyond.append(Place(_limit(tree, term, start + where, zeros, setting, [*given, further])))
    return at_points, beyond


def further_conditions(singular: Node, leaves: Leaves, given: Sequence[Expr]) -> Iterator[tuple[Expr, str]]:
    """The condition as a claim and in words, unless it holds always or never."""
    for further in as_claims([singular], leaves):
        if satisfiable([further], given) is not False:
            yield further, format_expr(shortest(further, given))


def inner_places(
    tree: Node, term: Node, listed: Node, setting: Setting, given: Sequence[Expr]
) -> Iterator[Place]:
    """Where a term is singular as a reduction inside it is 0, beyond the pairs that are `listed`."""
    for zeros in singular_zeros(_singularity(term, setting), outer_reductions(term), listed, setting):
        point = dict.fromkeys(zeros, S.Zero)
        yield Place(_limit(tree, term, format_point(point), point, setting, given))


def _singularity(term: Node, setting: Setting) -> Node:
    held = {node: Node(Op.HELD, node) for node in outer_reductions(term)}
    return substitute(singularity(substitute(term, held), setting.facts), {v: u for u, v in held.items()})


def has_no_value(tree: Node, leaves: Leaves, given: Sequence[Expr]) -> bool:
    return all(result is nan for _, result in cases(following(tree, leaves), given))


def _limit(
    tree: Node,
    term: Node,
    where: str,
    point: Targets,
    setting: Setting,
    given: Sequence[Expr],
    rule: str = "",
) -> Limit:
    leaves, named = symbols(setting, point), Limit(f"{where} in a term", meaning=str(term))
    resolved = setting.resolved(tree.with_args(term, tree.args[1]) if tree.op is Op.DEFINED else term)
    return with_value(named, format_fault(term, leaves, given), rule, following(resolved, leaves), given)


def singular_zeros(
    singular: Node, reductions: Sequence[Node], listed: Node, setting: Setting
) -> list[tuple[Node, ...]]:
    """Sets of reductions at whose zeros it is singular. With the pairs that are `listed`, they miss none.

    Small vectors show which are 0 together. Any other minimal set is dropped only if it is proved covered.
    """
    if not reductions or singular is ZERO:
        return []

    def is_singular(part: Node, zeros: Sequence[Node]) -> bool:
        return not as_claims([part], symbols(setting, dict.fromkeys(zeros, S.Zero)))

    def are_zero(zeros: Sequence[Node]) -> Node:
        return every(*(eq(setting.resolved(node), 0) for node in zeros))

    found = [zeros for zeros in _seen_zeros(reductions, setting) if is_singular(singular, zeros)]
    for part in singular.args if singular.op is Op.OR else [singular]:
        inner = [node for node in reductions if node in walk(part)]
        least: list[set[Node]] = []
        for zeros in (zeros for size in range(len(inner)) for zeros in combinations(inner, size + 1)):
            if not any(fewer <= set(zeros) for fewer in least) and is_singular(part, zeros):
                least.append(set(zeros))
                covered = implies(are_zero(zeros), some(listed, *map(are_zero, found)))
                if zeros not in found and not LemmaProver(setting).holds(covered):
                    found.append(zeros)
    return found


def _seen_zeros(reductions: Sequence[Node], setting: Setting) -> list[tuple[Node, ...]]:
    """Reductions that are 0 together on some small vectors, which differ and are not constant."""
    entries = range(-2 if setting.domain == "real" else 0, 3)
    vectors = np.array([row for row in product(entries, repeat=3) if len(set(row)) > 1], float)
    x, y = (vectors[places] for places in np.nonzero(~np.eye(len(vectors), dtype=bool)))
    trial = {parameter(name): TWO for node in reductions for name in parameters_of(node)}
    is_zero = [to_function(substitute(node, trial), counts=False)(x, y) == 0 for node in reductions]
    patterns = np.unique(np.column_stack(is_zero), axis=0)
    return [tuple(compress(reductions, pattern)) for pattern in patterns if pattern.any()]

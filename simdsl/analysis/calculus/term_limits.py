"""Where one term of a reduction is indeterminate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, compress, product

import numpy as np
import sympy
from sympy import S, nan

from simdsl.analysis.calculus.general_position import as_claims, symbols
from simdsl.analysis.calculus.germs import Move
from simdsl.analysis.calculus.paths import behaviour
from simdsl.analysis.calculus.piecewise import shortest
from simdsl.analysis.calculus.point_behaviour import Limit, Question, question, settled
from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.analysis.calculus.scalar_limits import fault_of
from simdsl.analysis.calculus.solver_cases import cases
from simdsl.analysis.calculus.transfer import outer_reductions
from simdsl.backends.array_code.lambdified import to_function
from simdsl.checker.setting import Setting
from simdsl.ir.logic import eq, every, implies, outside_reductions, some
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import Expr, Leaves
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import TWO, ZERO, Node, X, Y, parameter, parameters_of, substitute, walk
from simdsl.limits.following import Follower
from simdsl.limits.singular import singularity
from simdsl.proofs.numeric.lemma_prover import LemmaProver


def term_places(
    tree: Node, term: Node, setting: Setting, given: Sequence[Expr]
) -> tuple[list[Question], list[Question]]:
    """Those at entries that are 0 or equal, and the others."""
    generic = symbols(setting)
    x, y = generic(X), generic(Y)
    points = {
        "x = y = 0": {X: S.Zero, Y: S.Zero},
        "x = 0": {X: S.Zero},
        "y = 0": {Y: S.Zero},
        "x = y": {Y: x},
        **({"x = -y": {Y: -x}} if setting.domain == "real" else {}),
    }
    own = {node for node in outside_reductions(term) if node in (X, Y)}
    at_points, elsewhere, beyond = [], list(given), []
    others: dict[str, Mapping[Node, Expr]] = {"": {}}
    for where, point in ((where, point) for where, point in points.items() if point.keys() <= own):
        if has_no_value(term, symbols(setting, point), given):
            at_points.append(_term_question(tree, term, where, point, setting, given))
            elsewhere += [sympy.Ne(y, point[Y])] if X not in point and point[Y] != 0 else []
        elif set(point.values()) == {0}:
            others[f"{where} and "] = point
    for where, zeros, further in _further_places(term, others, setting, elsewhere):
        beyond.append(_without_limit(_term_question(tree, term, where, zeros, setting, [*given, *further])))
    return at_points, beyond


def _further_places(
    term: Node, points: Mapping[str, Mapping[Node, Expr]], setting: Setting, given: Sequence[Expr]
) -> Iterator[tuple[str, Mapping[Node, Expr], list[Expr]]]:
    """Where a term is singular on a condition of its own, as 1/(x - 2*y) is."""
    singular = _singularity(term, setting)
    seen: set[Expr] = set()
    for where, point in points.items():
        for further in set(as_claims([singular], symbols(setting, point))) - seen:
            if satisfiable([further, *given]) is not False:
                seen.add(further)
                yield where + format_expr(shortest(further, given)), point, [further]


def inner_places(
    tree: Node, term: Node, listed: Node, setting: Setting, given: Sequence[Expr]
) -> Iterator[Question]:
    """Where a term is singular as a reduction inside it is 0, beyond the pairs that are `listed`."""
    for zeros in singular_zeros(_singularity(term, setting), outer_reductions(term), listed, setting):
        where = " = ".join([*map(str, zeros), "0"])
        yield _without_limit(_term_question(tree, term, where, dict.fromkeys(zeros, S.Zero), setting, given))


def _singularity(term: Node, setting: Setting) -> Node:
    held = {node: Node(Op.HELD, node) for node in outer_reductions(term)}
    return substitute(singularity(substitute(term, held), setting.facts), {v: u for u, v in held.items()})


def _without_limit(asked: Question) -> Question:
    return settled(replace(asked[0], reason=f"{asked[0].reason.partition(', so ')[0]}."))


def has_no_value(tree: Node, leaves: Leaves, given: Sequence[Expr]) -> bool:
    outcomes = cases(lambda case: Follower(leaves, case)(tree), given)
    return all(result is nan for _, result in outcomes)


def _term_question(
    tree: Node, term: Node, where: str, point: Mapping[Node, Expr], setting: Setting, given: Sequence[Expr]
) -> Question:
    leaves, held = symbols(setting, point), symbols(setting)
    resolved = setting.resolved(tree.with_args(term, tree.args[1]) if tree.op is Op.DEFINED else term)
    one_sided = setting.domain != "real"
    moves = {node: Move(end, (1,) if one_sided and end == 0 else (1, -1)) for node, end in point.items()}
    order = (
        "y tends to x, and then x to 0 from above" if len(point) == 2 else f"{where.replace('=', 'tends to')}"
    )
    reason = f"{fault_of(term, leaves, given)}, so the term takes its limit as {order}."
    return question(
        Limit(f"{where} in a term", meaning=str(term), reason=reason),
        lambda case: Follower(leaves, case)(resolved),
        lambda case: behaviour(term, moves, held, case),
        given,
    )


def singular_zeros(
    singular: Node, reductions: Sequence[Node], listed: Node, setting: Setting
) -> list[tuple[Node, ...]]:
    """Sets of reductions at whose zeros it is singular. With the pairs that are `listed`, they miss none.

    Small vectors show which are 0 together. Any other least set is left out only if that is proved harmless.
    """
    if not reductions or singular is ZERO:
        return []

    def is_singular(part: Node, zeros: Sequence[Node]) -> bool:
        return not as_claims([part], symbols(setting, dict.fromkeys(zeros, S.Zero)))

    def are_zero(zeros: Sequence[Node]) -> Node:
        return every(*(eq(setting.resolved(node), 0) for node in zeros))

    found = [zeros for zeros in _seen_zeros(reductions, setting) if is_singular(singular, zeros)]
    for part in singular.args if singular.op is Op.OR else [singular]:
        own = [node for node in reductions if node in walk(part)]
        least: list[set[Node]] = []
        for zeros in (zeros for size in range(len(own)) for zeros in combinations(own, size + 1)):
            if not any(fewer <= set(zeros) for fewer in least) and is_singular(part, zeros):
                least.append(set(zeros))
                covered = implies(are_zero(zeros), some(listed, *map(are_zero, found)))
                if zeros not in found and not LemmaProver(setting).holds(covered):
                    found.append(zeros)
    return found


def _seen_zeros(reductions: Sequence[Node], setting: Setting) -> list[tuple[Node, ...]]:
    """Reductions that are 0 together on some small vectors, which differ and are not constant."""
    entries = range(-2 if setting.domain == "real" else 0, 3)
    vectors = np.array([own for own in product(entries, repeat=3) if len(set(own)) > 1], float)
    x, y = (vectors[places] for places in np.nonzero(~np.eye(len(vectors), dtype=bool)))
    trial = {parameter(name): TWO for node in reductions for name in parameters_of(node)}
    is_zero = [to_function(substitute(node, trial), counts=False)(x, y) == 0 for node in reductions]
    patterns = np.unique(np.column_stack(is_zero), axis=0)
    return [tuple(compress(reductions, pattern)) for pattern in patterns if pattern.any()]

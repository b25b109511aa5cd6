"""Limits in counts and parameters, and the places where a binary formula is indeterminate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.conditions import SolverCase, as_claims, satisfiable, shortest, symbols
from simdsl.analysis.calculus.germs import Move
from simdsl.analysis.calculus.paths import along, behaviour, in_turn
from simdsl.analysis.calculus.point_behaviour import (
    DEFINED_THERE,
    FILLED_IN,
    Limit,
    Place,
    Targets,
    format_fault,
    format_point,
    with_value,
)
from simdsl.analysis.calculus.slopes import vanishes
from simdsl.analysis.calculus.sweep import neat
from simdsl.errors import SimdslError
from simdsl.ir.closures import has_closures, inlined
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.simplify import TOTAL
from simdsl.ir.symbols import NAN, ZERO, B, C, N, uses_vectors
from simdsl.ir.sympy_form import Expr, Leaves, is_leaf
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.following import Follower
from simdsl.limits.limit_order import falling_order
from simdsl.limits.singular import singularity
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, as_written

_MEANINGS = {
    "a": "nothing in common",
    "b": "x lies within y",
    "c": "y lies within x",
    "d": "no shared absence",
    "ab": "x is empty",
    "ac": "y is empty",
    "ad": "complements",
    "bc": "identical",
    "bd": "y is full",
    "cd": "x is full",
    "abc": "both empty",
    "abd": "x empty, y full",
    "acd": "x full, y empty",
    "bcd": "both full",
}


def limit_at(tree: Node, targets: Targets, setting: Setting, sides: Mapping[Node, int]) -> Iterator[Limit]:
    """Ever fuller answers. `sides` has those that can come from only above (1) or below (-1).

    A count with a finite target other than 0 is held there.
    """
    place = _place(tree, targets, setting, sides=sides)
    yield place.limit
    if setting.domain == "binary" and place.limit.value is not None:
        place = place._replace(limit=_with_exceptions(tree, targets, setting, place.limit))
        yield place.limit
    yield place.completed()


def count_places(tree: Node, setting: Setting) -> list[Place]:
    """Each pattern of zero counts on which the formula can be singular, with any further condition."""
    counts = _counts_of(setting.resolved(tree))
    singular, found = _singularity(tree, setting), []
    seen: list[tuple[set[Node], Expr, Expr]] = []
    for zeros in _subsets(counts):
        leaves = symbols(setting, targets := dict.fromkeys(zeros, S.Zero))
        whole = [leaves(count) >= 1 for count in counts if count not in zeros]
        given = [*whole, *as_claims((*setting.conditions, *setting.pair_conditions), leaves)]
        [further] = as_claims([singular], leaves) or [sympy.true]
        if len(zeros) == len(CELLS) or satisfiable([further, *given]) is False:
            continue
        if satisfiable([~further], given) is False:
            place = _place(tree, targets, setting)
            found.append(place if zeros else Place(replace(place.limit, where="every count > 0")))
            continue
        valued = _place(tree, targets, setting, [further, *whole]).limit
        if not any(fewer <= set(zeros) and rest == [further, valued.value] for fewer, *rest in seen):
            seen.append((set(zeros), further, valued.value))
            where = " and ".join(filter(None, (valued.where, format_expr(shortest(further, given)))))
            found.append(Place(replace(valued, where=where, meaning="")))
    return found


def _singularity(tree: Node, setting: Setting) -> Node:
    if uses_vectors(tree) or has_closures(tree):
        written = setting.resolved(as_written(tree))
        return Node(Op.NE, written, written)
    parts = [tree, *(node.args[0] for node in walk(tree) if node.op is Op.IF)]
    return Node(Op.OR, ZERO, *(singularity(part, setting.facts) for part in parts))


def _counts_of(resolved: Node) -> list[Node]:
    return [count for count in CELLS if not resolved.reads.isdisjoint({count.value, "n"})]


def _subsets(counts: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
    return (subset for size in range(len(counts) + 1) for subset in combinations(counts, size))


def _place(
    tree: Node,
    targets: Targets,
    setting: Setting,
    further: Sequence[Expr] = (),
    sides: Mapping[Node, int] | None = None,
) -> Place:
    moves = {
        node: Move(target, (sides[node],) if sides and node in sides else _sides(node, target, setting))
        for node, target in targets.items()
        if node not in CELLS or target in (0, sympy.oo)
    }
    held = symbols(setting, {node: target for node, target in targets.items() if node not in moves})
    length = {N: TOTAL} if setting.domain == "binary" else {}
    conditions = [substitute(claim, length) for claim in (*setting.conditions, *setting.pair_conditions)]
    guards = [claim for claim in conditions if not moves.keys().isdisjoint(walk(claim))]
    given = [*further, *as_claims((claim for claim in conditions if claim not in guards), held)]
    if satisfiable(given) is False:
        raise SimdslError("The assumptions cannot hold while the counts that are not named are above 0.")
    # A parameter that is positive on the way need not be so at the end.
    ends = {node.value for node, target in targets.items() if target == 0}
    closed = replace(setting, positive=tuple(name for name in setting.positive if name not in ends))
    resolved = substitute(closed.resolved(tree), length)
    guarded = Node(Op.IF, Node(Op.AND, *guards), resolved, NAN) if guards else resolved
    finite = symbols(setting, {node: target for node, target in targets.items() if target.is_finite})
    counted = symbols(setting, {node: targets[node] for node in CELLS if targets.get(node, nan).is_finite})
    unsettled = {node: move for node, move in moves.items() if node not in CELLS or move.target != 0}

    def value(case: SolverCase) -> Expr:
        is_finite = all(move.target.is_finite for move in moves.values())
        there = Follower(finite, case)
        found = there(resolved) if is_finite else nan
        if found is not nan or not unsettled:
            return neat(found)
        # Comparisons keep the values that they have at the point itself.
        jumps = (
            node
            for node in walk(tree, stop=lambda u: is_leaf(u) or u.op is Op.AT)
            if node.op in COMPARISONS | {Op.SIGN}
        )
        truths = {node: there(closed.resolved(node)) for node in jumps if is_finite}
        steady = substitute(tree, {node: number(int(u)) for node, u in truths.items() if u is not nan})
        return along(substitute(setting.resolved(steady), length), in_turn(unsettled), counted, case)

    zeros = "".join(count.value for count in CELLS if targets.get(count) == 0)
    meaning = _MEANINGS.get(zeros, "") if len(zeros) == len(targets) else ""
    named = Limit(format_point(targets), meaning=meaning, both_empty=len(targets) == 3 and zeros == "abc")
    valued = with_value(named, *_reason(tree, targets, finite, given), value, given)
    return Place(valued, lambda case: behaviour(guarded, moves, held, case), given)


def _sides(node: Node, target: Expr, setting: Setting) -> tuple[int, ...]:
    if target.is_infinite:
        return (int(sympy.sign(target)),)
    return (1,) if target == 0 and -1 not in setting.facts(node).signs else (1, -1)


def _reason(tree: Node, targets: Targets, leaves: Leaves, given: Sequence[Expr]) -> tuple[str, str]:
    """A cause, and the rule that then gives the value."""
    if far := [str(node) for node, target in targets.items() if target.is_infinite]:
        last = "last, " if len(far) < len(targets) else ""
        return f"The value is the limit in {', then '.join(far)}, {last}with the rest held", ""
    if uses_vectors(tree) and not targets.keys().isdisjoint(CELLS):
        return "The value is the numeric formula's, on such 0/1 vectors", ""
    if not (fault := format_fault(inlined(tree), leaves, given)):
        return DEFINED_THERE, ""
    if has_closures(tree) and tree.op is not Op.DEFINED:
        return fault, "inside at(...), the measure takes its own limit at the new table"
    if tree.op is Op.DEFINED:
        return fault, "" if tree.args[1] is NAN else FILLED_IN
    zeros = frozenset(count for count in CELLS if targets.get(count) == 0)
    order = [*falling_order(zeros), *(node for node in targets if node not in CELLS)]
    whose = "identical" if {B, C} <= zeros else "different"
    rule = f", as is the rule for {whose} objects" if len(zeros) > 1 else ""
    return fault, f"the value is its limit in {', then '.join(map(str, order))}{rule}"


def _with_exceptions(tree: Node, targets: Targets, setting: Setting, limit: Limit) -> Limit:
    """With the patterns of further zero counts on which the value differs."""
    others = [count for count in _counts_of(setting.resolved(tree)) if count not in targets]
    names = [sympy.Symbol(count.value) for count in others]
    same, idle, exceptions = [], [], []
    for zeros in _subsets(others):
        row = [int(count not in zeros) for count in others]
        point = dict.fromkeys(zeros, S.Zero)
        narrower = {**targets, **point}
        excluded = satisfiable(as_claims(setting.pair_conditions, symbols(setting, point))) is False
        expected = _at_zeros(limit.value, zeros)
        if excluded or expected is None or all(narrower.get(count) == 0 for count in CELLS):
            idle.append(row)
            continue
        value = _place(tree, narrower, setting).limit.value
        if value == expected or (value is not None and vanishes(value - expected)):
            same.append(row)
        else:
            exceptions.append((format_point(point), value))
    if not exceptions:
        return limit
    literals = {~name: sympy.Eq(name, 0) for name in names} | {name: name > 0 for name in names}
    condition = sympy.SOPform(names, same, idle).xreplace(literals)
    return replace(limit, condition=condition, exceptions=tuple(exceptions))


def _at_zeros(value: Expr, zeros: Sequence[Node]) -> Expr | None:
    """None if the expression is itself indeterminate there, and so promises nothing."""
    with suppress(TypeError, ValueError):
        found = value.xreplace({sympy.Symbol(count.value): S.Zero for count in zeros})
        if value is nan or not found.has(nan, sympy.zoo, sympy.AccumBounds):
            return found
    return None

"""Limits in counts and parameters, and the places where a binary formula is indeterminate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.general_position import as_claims, symbols
from simdsl.analysis.calculus.germs import Move
from simdsl.analysis.calculus.paths import along, behaviour, in_turn
from simdsl.analysis.calculus.piecewise import shortest
from simdsl.analysis.calculus.point_behaviour import Limit, Question, question, settled
from simdsl.analysis.calculus.satisfiable import satisfiable
from simdsl.analysis.calculus.slopes import neat, vanishes
from simdsl.analysis.calculus.solver_cases import SolverCase, cases
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting, as_written
from simdsl.errors import SimdslError
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.sympy_form import Expr, Leaves, is_leaf
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import NAN, ZERO, B, C, N, Node, number, substitute, uses_vectors, walk
from simdsl.limits.following import Follower
from simdsl.limits.limit_order import falling_order
from simdsl.limits.singular import singularity

Targets = Mapping[Node, Expr]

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
    valued, completed = _question(tree, targets, setting, sides=sides)
    yield valued
    if setting.domain == "binary" and valued.value is not None:
        extra = _exceptions(tree, targets, setting, valued)
        yield extra
        yield replace(completed(), condition=extra.condition, exceptions=extra.exceptions)
    else:
        yield completed()


def count_places(tree: Node, setting: Setting) -> list[Question]:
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
            valued, completed = _question(tree, targets, setting)
            found.append((valued, completed) if zeros else settled(replace(valued, where="every count > 0")))
            continue
        valued, _ = _question(tree, targets, setting, [further, *whole])
        if not any(fewer <= set(zeros) and rest == [further, valued.value] for fewer, *rest in seen):
            seen.append((set(zeros), further, valued.value))
            where = " and ".join(filter(None, (valued.where, format_expr(shortest(further, given)))))
            found.append(settled(replace(valued, where=where, meaning="")))
    return found


def _singularity(tree: Node, setting: Setting) -> Node:
    if uses_vectors(tree):
        written = setting.resolved(as_written(tree))
        return Node(Op.NE, written, written)
    parts = [tree, *(node.args[0] for node in walk(tree) if node.op is Op.IF)]
    return Node(Op.OR, ZERO, *(singularity(part, setting.facts) for part in parts))


def _counts_of(resolved: Node) -> list[Node]:
    return [count for count in CELLS if not resolved.reads.isdisjoint({count.value, "n"})]


def _subsets(counts: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
    return (subset for size in range(len(counts) + 1) for subset in combinations(counts, size))


def _question(
    tree: Node,
    targets: Targets,
    setting: Setting,
    further: Sequence[Expr] = (),
    sides: Mapping[Node, int] | None = None,
) -> Question:
    moves = {
        node: Move(target, (sides[node],) if sides and node in sides else _sides(node, target, setting))
        for node, target in targets.items()
        if node not in CELLS or target in (0, sympy.oo)
    }
    held = symbols(setting, {node: target for node, target in targets.items() if node not in moves})
    length = {N: Node(Op.ADD, *CELLS)} if setting.domain == "binary" else {}
    conditions = [substitute(own, length) for own in (*setting.conditions, *setting.pair_conditions)]
    guards = [own for own in conditions if not moves.keys().isdisjoint(walk(own))]
    given = [*further, *as_claims((own for own in conditions if own not in guards), held)]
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
            node for node in walk(tree, stop=is_leaf) if is_finite and node.op in COMPARISONS | {Op.SIGN}
        )
        truths = {node: there(closed.resolved(node)) for node in jumps}
        steady = substitute(tree, {node: number(int(u)) for node, u in truths.items() if u is not nan})
        return along(substitute(setting.resolved(steady), length), in_turn(unsettled), counted, case)

    zeros = "".join(count.value for count in CELLS if targets.get(count) == 0)
    meaning = _MEANINGS.get(zeros, "") if len(zeros) == len(targets) else ""
    reason, both_empty = _reason(tree, targets, finite, given), len(targets) == 3 and zeros == "abc"
    named = Limit(_where(targets), meaning=meaning, reason=reason, both_empty=both_empty)
    return question(named, value, lambda case: behaviour(guarded, moves, held, case), given)


def _sides(node: Node, target: Expr, setting: Setting) -> tuple[int, ...]:
    if target.is_infinite:
        return (int(sympy.sign(target)),)
    return (1,) if target == 0 and -1 not in setting.facts(node).signs else (1, -1)


def _where(targets: Targets) -> str:
    groups: dict[Expr, list[str]] = {}
    for node, target in targets.items():
        groups.setdefault(target, []).append(str(node))
    return ", ".join(" = ".join([*names, format_expr(target)]) for target, names in groups.items())


def _reason(tree: Node, targets: Targets, leaves: Leaves, given: Sequence[Expr]) -> str:
    if far := [str(node) for node, target in targets.items() if target.is_infinite]:
        last = "last, " if len(far) < len(targets) else ""
        return f"The value is the limit in {', then '.join(far)}, {last}with the rest held."
    if uses_vectors(tree) and not targets.keys().isdisjoint(CELLS):
        return "The value is the numeric formula's, on such 0/1 vectors."
    if not (fault := fault_of(tree, leaves, given)):
        return "The formula is defined there as written."
    if tree.op is Op.DEFINED:
        return f"{fault}, so undefined= decides." if tree.args[1] is not NAN else f"{fault}."
    zeros = frozenset(count for count in CELLS if targets.get(count) == 0)
    order = [*falling_order(zeros), *(node for node in targets if node not in CELLS)]
    whose = "identical" if {B, C} <= zeros else "different"
    rule = f", as is the rule for {whose} objects" if len(zeros) > 1 else ""
    return f"{fault}, so the value is its limit in {', then '.join(map(str, order))}{rule}."


def fault_of(tree: Node, leaves: Leaves, given: Sequence[Expr]) -> str:
    """The part that has no value as written, in the first case where there is one."""

    def fault(case: SolverCase) -> str:
        follower = Follower(leaves, case)
        follower(tree)
        return "{} is {}".format(*follower.fault) if follower.fault else ""

    return next((found for _, found in cases(fault, given) if found), "")


def _exceptions(tree: Node, targets: Targets, setting: Setting, limit: Limit) -> Limit:
    others = [count for count in _counts_of(setting.resolved(tree)) if count not in targets]
    names = [sympy.Symbol(count.value) for count in others]
    same, idle, exceptions = [], [], []
    for zeros in _subsets(others):
        row = [int(count not in zeros) for count in others]
        narrower = {**targets, **dict.fromkeys(zeros, S.Zero)}
        leaves = symbols(setting, dict.fromkeys(zeros, S.Zero))
        excluded = satisfiable(as_claims(setting.pair_conditions, leaves)) is False
        expected = _at_zeros(limit.value, zeros)
        if excluded or expected is None or all(narrower.get(count) == 0 for count in CELLS):
            idle.append(row)
            continue
        value = _question(tree, narrower, setting)[0].value
        if value == expected or (value is not None and vanishes(value - expected)):
            same.append(row)
        else:
            exceptions.append((_where(dict.fromkeys(zeros, S.Zero)), value))
    if not exceptions:
        return limit
    logic = sympy.SOPform(names, same, idle)
    condition = logic.xreplace(
        {~name: sympy.Eq(name, 0) for name in names} | {name: name > 0 for name in names}
    )
    return replace(limit, condition=condition, exceptions=tuple(exceptions))


def _at_zeros(value: Expr, zeros: Sequence[Node]) -> Expr | None:
    """None if the expression is itself indeterminate there, and so promises nothing."""
    with suppress(TypeError, ValueError):
        found = value.xreplace({sympy.Symbol(count.value): S.Zero for count in zeros})
        if value is nan or not found.has(nan, sympy.zoo, sympy.AccumBounds):
            return found
    return None

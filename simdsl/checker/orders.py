"""When two measures rank alike."""

from itertools import compress, product

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.values import Run, on_runs, values_in
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.logic import defined, eq, every, finite, gt, joined, lt, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, ZERO, A, B, C, D, N, uses_vectors
from simdsl.ir.tree import Node, substitute, variable

SHARED = {"ranks": "", "ranks for x": "x", "ranks for y": "y"}
"""The object that the two pairs have in common."""
TOTALS = {"": (), "x": (A + B, C + D), "y": (A + C, B + D)}


def ordered_alike(u1: Node, v1: Node, u2: Node, v2: Node) -> Node:
    return every(*(eq(order(u1, v1), order(u2, v2)) for order in (gt, lt)))


@rule(*SHARED)
def common_core(
    goal: Goal,
    core: Node,
    letters: list[Node],
    functions: list[Node],
    span: Node,
    ends: list[Node],
    slope: int,
) -> Premises:
    """Both are functions of {core}, and these order its values alike."""
    (s, t), shared = letters, SHARED[goal.kind]
    goal.require_new(s, core, *values_in(span, *functions))
    goal.require_new(t, core, s, span, *functions)
    for tree in (span, *functions):
        reads = substitute(tree, dict.fromkeys(TOTALS[shared], N)).reads
        require(
            reads <= {"n", shared} and not tree.is_vector, "A function reads what the pairs do not share."
        )
    require(not core.is_vector and set(ends) <= {INF, -INF}, "A core is one number, finite but for its ends.")

    def at(value: Node, trees: list[Node]) -> list[Node]:
        return [substitute(tree, {s: value}) for tree in trees]

    def compared(low: Node, high: Node) -> Goal:
        (f, g), (f2, g2) = at(low, functions), at(high, functions)
        claim = every(lt(f, f2), lt(g, g2)) if slope > 0 else every(lt(f2, f), lt(g2, g))
        claim = claim if slope else ordered_alike(f, f2, g, g2)
        return goal.holds(claim).assuming(*at(low, [span]), *at(high, [span]), lt(low, high))

    values = (eq(term, value) for term, value in zip(goal.terms, at(core, functions), strict=True))
    within = every(some(finite(core), *(eq(core, end) for end in ends)), *at(core, [span]))
    lows, highs = ([letter, end] if end in ends else [letter] for letter, end in ((s, -INF), (t, INF)))
    return [*map(goal.holds, (*values, within)), *(compared(*points) for points in product(lows, highs))]


@rule(*SHARED)
def two_tables(goal: Goal) -> Premises:
    """Let a, b, c, d be the counts of one pair, and a2, b2, c2, d2 those of another, of any length."""
    tables = (
        [Run(*cell, variable(f"{count}{mark}")) for count, cell in ENTRIES.items()] for mark in ("", "2")
    )
    return [_compared(goal, *tables)]


@rule(*SHARED)
def moved_positions(goal: Goal) -> Premises:
    """Make one table from the other, where b_c counts the positions that move from b to c, and so on.

    Between two tables of one length, each count falls or rises. So no position need leave a count that
    rises, or enter one that falls; and as the tables can be exchanged, a may be taken not to rise.
    """
    kept = ["xy".index(name) for name in SHARED[goal.kind]]
    moves = [
        (u, v) for u, v in product(ENTRIES, ENTRIES) if all(ENTRIES[u][i] is ENTRIES[v][i] for i in kept)
    ]
    fallings = ({A, *compress((B, C, D), falls)} for falls in product((True, False), repeat=3))
    ways = [
        [(u, v) for u, v in moves if u is v or (u in falling and v not in falling)] for falling in fallings
    ]
    for way in (way for way in ways if not any(set(way) < set(other) for other in ways)):
        times = {(u, v): variable(f"{u}_{v}") for u, v in way}
        yield _compared(goal, *(_table(times, side) for side in (0, 1)))


def _table(times: dict[tuple[Node, Node], Node], side: int) -> list[Run]:
    cells = (
        (cell, [times[move] for move in times if move[side] is count]) for count, cell in ENTRIES.items()
    )
    return [Run(*cell, joined(Op.ADD, parts, ZERO)) for cell, parts in cells]


def _compared(goal: Goal, first: list[Run], second: list[Run]) -> Goal:
    """The claim about the pairs with these two tables."""
    is_counted = not any(map(uses_vectors, values_in(*goal.trees))) and goal.domain == "binary"
    require(
        is_counted and all(u.reads <= set("abcdnxy") for u in goal.trees), "It is not about tables alone."
    )
    values = [on_runs(term, table) for term in goal.terms for table in (first, second)]
    given = (on_runs(u, table) for table in (first, second) for u in (gt(N, 0), *goal.given))
    return Goal("holds", (every(*map(defined, values), ordered_alike(*values)),), (), "binary").assuming(
        *given
    )

"""When two measures rank alike, and claims that read the pair through one quantity, its core."""

from itertools import compress, product

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.logic import same
from simdsl.checker.values import Run, on_runs, values_in
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.logic import defined, eq, every, finite, gt, joined, lt, some
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import INF, ZERO, A, B, C, D, N, uses_vectors
from simdsl.ir.tree import Node, substitute, variable

SHARED = {"ranks": "", "ranks for x": "x", "ranks for y": "y"}
"""The object that the two pairs have in common."""
TOTALS = {"": (), "x": (A + B, C + D), "y": (A + C, B + D)}


def ordered_alike(u1: Node, v1: Node, u2: Node, v2: Node) -> Node:
    return every(*(eq(order(u1, v1), order(u2, v2)) for order in (gt, lt)))


def within(goal: Goal, core: Node, letter: Node, span: Node, ends: list[Node]) -> Goal:
    """The core meets `span`, a claim about the letter. It is finite, or one of those infinities."""
    goal.require_new(letter, core, *values_in(span))
    require(not (core.is_vector or span.is_vector) and set(ends) <= {INF, -INF}, "A core is one number.")
    is_number = some(finite(core), *(eq(core, end) for end in ends))
    return goal.holds(every(is_number, substitute(span, {letter: core})))


@rule("holds")
def any_value(goal: Goal, core: Node, letter: Node, span: Node, ends: list[Node]) -> Premises:
    """It holds for any value {letter} that {core} may have."""
    yield within(goal, core, letter, span, ends)
    for value in (letter, *ends):
        claim = substitute(goal.term, {core: value}, lambda node: node.op in (Op.VALUE, *REDUCTIONS, *SCANS))
        yield goal.holds(claim).assuming(substitute(span, {letter: value}))


@rule(*SHARED)
def common_core(
    goal: Goal, core: Node, letters: list[Node], forms: list[Node], span: Node, ends: list[Node], slope: int
) -> Premises:
    """Both are functions of {core}, and these order its values alike."""
    (s, t), shared = letters, SHARED[goal.kind]
    goal.require_new(s, *values_in(*forms))
    goal.require_new(t, core, s, span, *forms)
    for tree in (span, *forms):
        reads = substitute(tree, dict.fromkeys(TOTALS[shared], N)).reads
        require(reads <= {"n", shared} and not tree.is_vector, "A function reads what the pairs differ in.")

    def at(value: Node, *trees: Node) -> list[Node]:
        return [substitute(tree, {s: value}) for tree in trees]

    for u, v in zip(goal.terms, at(core, *forms), strict=True):
        yield goal.holds(same(*u.args, *v.args) if u.op is v.op is Op.NEG else same(u, v))
    yield within(goal, core, s, span, ends)
    for value in (s, *ends):
        yield goal.holds(every(*map(defined, at(value, *forms)))).assuming(*at(value, span))
    for low, high in product([s, -INF] if -INF in ends else [s], [t, INF] if INF in ends else [t]):
        (f, g), (f2, g2) = at(low, *forms), at(high, *forms)
        claim = every(lt(f, f2), lt(g, g2)) if slope > 0 else every(lt(f2, f), lt(g2, g))
        claim = claim if slope else ordered_alike(f, f2, g, g2)
        yield goal.holds(claim).assuming(*at(low, span), *at(high, span), lt(low, high))


@rule(*SHARED)
def two_tables(goal: Goal) -> Premises:
    """Let a, b, c, d be the counts of one pair, and a2, b2, c2, d2 those of another, of any length."""
    tables = ([Run(*cell, variable(f"{u}{mark}")) for u, cell in ENTRIES.items()] for mark in ("", "2"))
    return [_compared(goal, *tables)]


@rule(*SHARED)
def moved_positions(goal: Goal) -> Premises:
    """Make one table from the other, where b_c counts the positions that move from b to c, and so on.

    Between two tables of one length, each count falls or rises. So no position need leave a count that
    rises, or enter one that falls; and as the tables can be exchanged, a may be taken not to rise.
    """
    blocks = [set(total.args) for total in TOTALS[SHARED[goal.kind]]] or [{A, B, C, D}]
    moves = [(u, v) for u, v in product(ENTRIES, ENTRIES) if any({u, v} <= block for block in blocks)]
    choices = ({A, *compress((B, C, D), flags)} for flags in product((True, False), repeat=3))
    ways = [[(u, v) for u, v in moves if u is v or (u in falls and v not in falls)] for falls in choices]
    for way in (way for way in ways if not any(set(way) < set(other) for other in ways)):
        yield _compared(goal, _table(way, 0), _table(way, 1))


def _table(moves: list[tuple[Node, Node]], side: int) -> list[Run]:
    times = ([variable(f"{u}_{v}") for u, v in moves if (u, v)[side] is count] for count in ENTRIES)
    return [Run(*cell, joined(Op.ADD, u, ZERO)) for cell, u in zip(ENTRIES.values(), times, strict=True)]


def _compared(goal: Goal, first: list[Run], second: list[Run]) -> Goal:
    """The claim about the pairs with these two tables."""
    is_counted = goal.domain == "binary" and not any(map(uses_vectors, values_in(*goal.trees)))
    require(is_counted and all(u.reads <= set("abcdnxy") for u in goal.trees), "It is not about tables.")
    values = [on_runs(term, table) for term in goal.terms for table in (first, second)]
    given = (on_runs(u, table) for table in (first, second) for u in (gt(N, 0), *goal.given))
    claim = every(*map(defined, values), ordered_alike(*values))
    return Goal("holds", (claim,), (), "binary").assuming(*given)

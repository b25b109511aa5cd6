"""Programs for sparse rows: without the zeros that both rows have, or on the positions that both hold."""

from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.logic import eq, every, ge, lt, ne, no, some
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.symbols import IDENTICAL, INF, NAN, ONE, ZERO, N, X, Y, at_entry
from simdsl.ir.tree import Node, fold, number, parameter, substitute, walk
from simdsl.lower.plan import Plan, count_plan, make_plan
from simdsl.lower.shapes import (
    NEUTRAL,
    eager_operands,
    is_count_program,
    is_paired,
    over,
    reachable,
    scalars_in,
    with_length,
)

IN_X, IN_Y = ne(X, ZERO), ne(Y, ZERO)
IN_BOTH, IN_EITHER = every(IN_X, IN_Y), some(IN_X, IN_Y)
X_COUNT, Y_COUNT, SHARED_COUNT = (over(positions, Op.SUM, ONE) for positions in (IN_X, IN_Y, IN_BOTH))
_STORED = {
    frozenset("x"): (IN_X, X_COUNT),
    frozenset("y"): (IN_Y, Y_COUNT),
    frozenset("xy"): (IN_EITHER, X_COUNT + Y_COUNT - SHARED_COUNT),
}
# Subtracting two totals of k terms errs by at most k/2^52 of their size. So a sum that is at least this
# share of that size is right to 1e-9.
_CANCELLED = (X_COUNT + Y_COUNT + 512) * number(Fraction(1, 2**22))


@lru_cache(maxsize=256)
def skipping_zeros(program: Node, *, nonnegative: bool = False) -> Node:
    """The same vector program, in which a reduction takes all shared zeros at once, and counts them from n.

    Given n, adding or removing positions with x = y = 0 then changes no bit of its value.
    """
    facts = Facts(dict.fromkeys((X, Y), NONNEGATIVE) if nonnegative else {})

    def step(node: Node, args: list[Node]) -> Node:
        return _zeros_as_one_entry(node, args[0], facts) if node.op in REDUCTIONS else node.with_args(*args)

    return fold(program, step)


def of_stored_entries(program: Node, n: int) -> Node:
    """A vector program for rows of length n, from which any of the zeros that they share are left out."""
    return with_length(skipping_zeros(program), number(n))


@lru_cache
def sparse_plan(program: Node) -> tuple[Node, Plan, bool]:
    """What a pair computes, its plan, and whether that reduces only over the shared positions."""
    if is_count_program(program):
        plan = count_plan(program)
        return plan.finish, plan, True
    whole = skipping_zeros(program)
    split = by_overlap(whole)
    return split or whole, make_plan(split or whole, False), split is not None


def _zeros_as_one_entry(node: Node, term: Node, facts: Facts) -> Node:
    """The reduction over the stored entries, joined with that of the zeros. `term` is rewritten already."""
    if not term.is_vector:
        return term * N if node.op is Op.SUM else term
    positions, count = _STORED[term.reads & {"x", "y"}]
    at_zero, zeros = _simplified(at_entry(term, ZERO, ZERO), facts), N - count
    stored, none_left = over(positions, node.op, term), eq(zeros, ZERO)
    if node.op is not Op.SUM:
        has_floor = node.op is Op.MAXIMUM and facts(node.args[0]).signs <= NONNEGATIVE
        absent = ZERO if has_floor else NEUTRAL[node.op]
        return Node(REDUCTIONS[node.op], stored, build(Op.IF, none_left, absent, at_zero, facts=facts))
    if at_zero is ZERO:
        return node.with_args(term)
    share = Node(Op.IF, none_left, ZERO, zeros * at_zero)
    is_seldom = where_defined(at_zero, facts) is ZERO
    return stored + (Node(Op.RARE, ne(at_zero, ZERO), share, ZERO) if is_seldom else share)


def _simplified(node: Node, facts: Facts) -> Node:
    """`simplify` takes x == x for true, but under skip_missing it tests for NaN."""
    hidden = {eq(v, v): eq(v, parameter("itself")) for v in (X, Y)}
    return substitute(simplify(substitute(node, hidden), facts), {new: old for old, new in hidden.items()})


@lru_cache(maxsize=256)
def needs_width(program: Node) -> bool:
    """Whether the value may depend on d or n. It takes a count program, or one from `skipping_zeros`."""
    return _reads_width(program) and _reads_width(where_defined(program, Facts()))


def where_defined(root: Node, facts: Facts) -> Node:
    """A simpler tree that has the same value wherever this one has any: 0/sum(x) is 0."""

    def step(node: Node, args: list[Node]) -> Node:
        if (node.op is Op.MUL and ZERO in args) or (node.op is Op.DIV and args[0] is ZERO):
            return ZERO
        if node.op in CHOICES and NAN in args[1:] and args[0].reads and not _reads_width(args[0]):
            return args[2] if args[1] is NAN else args[1]
        if node.op is Op.SUM and args[0] is ZERO:
            return ZERO
        return build(node.op, *args, facts=facts) if args else node

    return fold(root, step)


def _reads_width(node: Node) -> bool:
    return not node.reads.isdisjoint("dn")


class _OneSided(NamedTuple):
    """A term at the positions that only one row holds: a factor, times a part that reads only that row."""

    positions: Node
    factor: Node
    part: Node
    suspects: list[Node]
    """Tests for the pairs on which that product differs from the term."""


def by_overlap(program: Node) -> Node | None:
    """A program from `skipping_zeros`, with a pair's work only at the shared positions, if that can be.

    By inclusion and exclusion: where only x is stored, a term is f(x, 0), and its total there is that over
    the row, found once, less that over the shared positions. Where this cancels, it is not used.
    """
    forms = {}
    for reduction in _common_reductions(program):
        term = reduction.args[0]
        term = term.args[1] if term.op is Op.IF and term.args[0] is IN_EITHER else term
        if any(node.op in REDUCTIONS and is_paired(node) for node in walk(term)):
            return None
        x, y = _one_sided(at_entry(term, X, ZERO), IN_X), _one_sided(at_entry(term, ZERO, Y), IN_Y)
        if x is None or y is None or (reduction.op is not Op.SUM and {x.factor, y.factor} != {ONE}):
            return None
        split = _sum if reduction.op is Op.SUM else _extreme
        value, suspects = split(over(IN_BOTH, reduction.op, term), x, y)
        suspects += x.suspects + y.suspects
        forms[reduction] = Node(Op.RARE, Node(Op.OR, ZERO, *suspects), reduction, value)
    return substitute(program, forms)


def _common_reductions(program: Node) -> list[Node]:
    """The outermost ones that read both rows. The plan has a test of its own for identical rows."""
    nodes = reachable(program, lambda node: eager_operands(node) if _is_outer(node) else ())
    return [node for node in nodes if node.op in REDUCTIONS and is_paired(node) and node is not SHARED_COUNT]


def _is_outer(node: Node) -> bool:
    return is_paired(node) and node.op not in REDUCTIONS and node is not IDENTICAL


def _one_sided(term: Node, positions: Node) -> _OneSided | None:
    facts = Facts()
    vanishing = [node for node in scalars_in(term) if node.reads and where_defined(node, facts) is ZERO]
    suspects = [ne(node, ZERO) for node in vanishing]
    term = substitute(term, dict.fromkeys(vanishing, ZERO))
    if term.reads <= {"n", *positions.reads}:
        return _OneSided(positions, ONE, term, suspects)
    pieces = term.args if term.op is Op.MUL else (term,)
    factor, part = (
        reduce(Node.__mul__, [piece for piece in pieces if piece.is_vector == kind] or [ONE])
        for kind in (False, True)
    )
    return None if is_paired(part) else _OneSided(positions, factor, part, suspects)


def _sum(shared: Node, *sides: _OneSided) -> tuple[Node, list[Node]]:
    rests, sizes, suspects, facts = [], [], [], Facts()
    for positions, factor, part, _ in sides:
        # Most sparse data is positive, and then min(x, 0) needs no total. Other rows take the slow way.
        if where_defined(part, Facts({X: POSITIVE, Y: POSITIVE})) is ZERO and factor is ONE:
            suspects.append(ne(over(positions, Op.SUM, ne(part, ZERO)), ZERO))
            continue
        taken = over(IN_BOTH, Op.SUM, part)
        rests.append(factor * (over(positions, Op.SUM, part) - taken))
        size = taken if facts(part).signs <= NONNEGATIVE else over(positions, Op.SUM, abs(part))
        sizes.append(abs(factor) * size)
    if not rests:
        return shared, suspects
    # The two sides are added first, so that a symmetric term gives the same bits either way round.
    total = shared + reduce(Node.__add__, rests)
    floor, size = reduce(Node.__add__, sizes) * _CANCELLED, abs(total)
    return total, [*suspects, no(every(ge(size, floor), lt(size, INF)))]


def _extreme(shared: Node, *sides: _OneSided) -> tuple[Node, list[Node]]:
    """A row's extreme of f(x, 0) is a term of the pair's, unless it lies at a shared position."""
    op = shared.op
    total = Node(REDUCTIONS[op], shared, *(over(side.positions, op, side.part) for side in sides))
    taken = Node(REDUCTIONS[op], *(over(IN_BOTH, op, side.part) for side in sides))
    suspects = [every(eq(taken, total), ne(shared, total))]
    for positions, _, part, _ in sides:
        # A NaN would spoil the row's extreme, though the term itself has a value at a shared position.
        if Facts()(part).may_be_undefined:
            suspects.append(ne(over(positions, Op.SUM, ne(part, part)), ZERO))
    return total, suspects

"""Rewrites a program so that a pair takes work only at the positions that both rows hold.

By inclusion and exclusion: where only x is stored, a term is f(x, 0), and its total there is that over the
row, found once, less that over the shared positions. Where this cancels, a pair takes the term as written.
"""

from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.logic import eq, every, ge, lt, ne, no
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import IDENTICAL, INF, ONE, ZERO, Node, X, Y, at_entry, number, substitute, walk
from simdsl.lower.shapes import eager_operands, is_paired, over, reachable, scalars_in
from simdsl.lower.sparse_zeros import (
    IN_BOTH,
    IN_EITHER,
    IN_X,
    IN_Y,
    SHARED_COUNT,
    X_COUNT,
    Y_COUNT,
    where_defined,
)

# Subtracting two totals of k terms errs by at most k/2^52 of their size. So a sum that is at least this
# share of that size is right to 1e-9.
_CANCELLED = (X_COUNT + Y_COUNT + 512) * number(Fraction(1, 2**22))


class _Alone(NamedTuple):
    """A term at the positions that only one row holds: a factor, times a part that reads only that row."""

    positions: Node
    factor: Node
    part: Node
    doubts: list[Node]
    """True for the pairs on which that is not the term."""


@lru_cache(maxsize=256)
def by_overlap(program: Node) -> Node | None:
    """For a program from `skipping_zeros`. None unless every reduction that is not rare can be split."""
    forms = {}
    for reduction in _common_reductions(program):
        term = reduction.args[0]
        term = term.args[1] if term.op is Op.IF and term.args[0] is IN_EITHER else term
        if any(node.op in REDUCTIONS and is_paired(node) for node in walk(term)):
            return None
        x, y = _alone(at_entry(term, X, ZERO), IN_X), _alone(at_entry(term, ZERO, Y), IN_Y)
        if x is None or y is None or (reduction.op is not Op.SUM and {x.factor, y.factor} != {ONE}):
            return None
        split = _sum if reduction.op is Op.SUM else _extreme
        value, doubts = split(over(IN_BOTH, reduction.op, term), x, y)
        doubts += x.doubts + y.doubts
        forms[reduction] = Node(Op.RARE, Node(Op.OR, ZERO, *doubts), reduction, value)
    return substitute(program, forms)


def _common_reductions(program: Node) -> list[Node]:
    """The outermost ones that read both rows. The plan has a test of its own for identical rows."""
    nodes = reachable(program, lambda node: eager_operands(node) if _is_outer(node) else ())
    return [node for node in nodes if node.op in REDUCTIONS and is_paired(node) and node is not SHARED_COUNT]


def _is_outer(node: Node) -> bool:
    return is_paired(node) and node.op not in REDUCTIONS and node is not IDENTICAL


def _alone(term: Node, positions: Node) -> _Alone | None:
    facts = Facts()
    vanishing = [node for node in scalars_in(term) if node.reads and where_defined(node, facts) is ZERO]
    doubts = [ne(node, ZERO) for node in vanishing]
    term = substitute(term, dict.fromkeys(vanishing, ZERO))
    if term.reads <= {"n", *positions.reads}:
        return _Alone(positions, ONE, term, doubts)
    pieces = term.args if term.op is Op.MUL else (term,)
    factor, part = (
        reduce(Node.__mul__, [piece for piece in pieces if piece.is_vector == kind] or [ONE])
        for kind in (False, True)
    )
    return None if is_paired(part) else _Alone(positions, factor, part, doubts)


def _sum(shared: Node, *sides: _Alone) -> tuple[Node, list[Node]]:
    rests, sizes, doubts, facts = [], [], [], Facts()
    for positions, factor, part, _ in sides:
        # Most sparse data is positive, and then min(x, 0) needs no total. Other rows take the slow way.
        if where_defined(part, Facts({X: POSITIVE, Y: POSITIVE})) is ZERO and factor is ONE:
            doubts.append(ne(over(positions, Op.SUM, ne(part, ZERO)), ZERO))
            continue
        taken = over(IN_BOTH, Op.SUM, part)
        rests.append(factor * (over(positions, Op.SUM, part) - taken))
        size = taken if facts(part).signs <= NONNEGATIVE else over(positions, Op.SUM, abs(part))
        sizes.append(abs(factor) * size)
    if not rests:
        return shared, doubts
    # The two sides are added first, so that a symmetric term gives the same bits either way round.
    total = shared + reduce(Node.__add__, rests)
    floor, size = reduce(Node.__add__, sizes) * _CANCELLED, abs(total)
    return total, [*doubts, no(every(ge(size, floor), lt(size, INF)))]


def _extreme(shared: Node, *sides: _Alone) -> tuple[Node, list[Node]]:
    """A row's own extreme counts, unless it lies at a shared position."""
    op = shared.op
    total = Node(REDUCTIONS[op], shared, *(over(side.positions, op, side.part) for side in sides))
    taken = Node(REDUCTIONS[op], *(over(IN_BOTH, op, side.part) for side in sides))
    doubts = [every(eq(taken, total), ne(shared, total))]
    for positions, _, part, _ in sides:
        # A NaN would spoil the row's extreme, though the term itself has a value at a shared position.
        if Facts()(part).may_be_undefined:
            doubts.append(ne(over(positions, Op.SUM, ne(part, part)), ZERO))
    return total, doubts

"""Programs that can skip the positions where both rows are 0, and whether they need to know how many."""

from functools import lru_cache

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.tree import (
    INF,
    NAN,
    ONE,
    ZERO,
    N,
    Node,
    Operation,
    X,
    Y,
    at_entry,
    fold,
    parameter,
    substitute,
)

IN_X, IN_Y = Node(Op.NE, X, ZERO), Node(Op.NE, Y, ZERO)
IN_BOTH, IN_EITHER = Node(Op.AND, IN_X, IN_Y), Node(Op.OR, IN_X, IN_Y)
_NEUTRAL: dict[Operation, Node] = {Op.SUM: ZERO, Op.MAXIMUM: -INF, Op.MINIMUM: INF}


def over(positions: Node, op: Operation, term: Node) -> Node:
    """A reduction that takes only the positions that meet a condition."""
    return Node(op, Node(Op.IF, positions, term, _NEUTRAL[op]))


X_COUNT, Y_COUNT, SHARED_COUNT = (over(positions, Op.SUM, ONE) for positions in (IN_X, IN_Y, IN_BOTH))
_STORED = {
    frozenset("x"): (IN_X, X_COUNT),
    frozenset("y"): (IN_Y, Y_COUNT),
    frozenset("xy"): (IN_EITHER, X_COUNT + Y_COUNT - SHARED_COUNT),
}


@lru_cache(maxsize=256)
def skipping_zeros(program: Node, *, nonnegative: bool = False) -> Node:
    """The same vector program, with each reduction's zeros taken as one entry, counted from n.

    Given n, adding or removing positions with x = y = 0 then changes no bit of its value.
    """
    facts = Facts(dict.fromkeys((X, Y), NONNEGATIVE) if nonnegative else {})

    def step(node: Node, args: list[Node]) -> Node:
        if node.op not in REDUCTIONS:
            return node.with_args(*args)
        term = args[0]
        if not term.is_vector:
            return term * N if node.op is Op.SUM else term
        positions, count = _STORED[term.reads & {"x", "y"}]
        at_zero, zeros = _tidied(at_entry(term, ZERO, ZERO), facts), N - count
        stored, none_left = over(positions, node.op, term), Node(Op.EQ, zeros, ZERO)
        if node.op is not Op.SUM:
            has_floor = node.op is Op.MAXIMUM and facts(node.args[0]).signs <= NONNEGATIVE
            absent = ZERO if has_floor else _NEUTRAL[node.op]
            return Node(REDUCTIONS[node.op], stored, build(Op.IF, none_left, absent, at_zero, facts=facts))
        if at_zero is ZERO:
            return node.with_args(term)
        share = Node(Op.IF, none_left, ZERO, zeros * at_zero)
        is_seldom = where_defined(at_zero, facts) is ZERO
        return stored + (Node(Op.RARE, Node(Op.NE, at_zero, ZERO), share, ZERO) if is_seldom else share)

    return fold(program, step)


def _tidied(node: Node, facts: Facts) -> Node:
    """Tidying takes x == x for true, but under skip_missing it tests for NaN."""
    hidden = {Node(Op.EQ, v, v): Node(Op.EQ, v, parameter("itself")) for v in (X, Y)}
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

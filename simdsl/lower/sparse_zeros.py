"""Programs that can skip the positions where both rows are 0, and whether they need to know how many."""

from functools import lru_cache

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.logic import eq, every, ne, some
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.tree import (
    NAN,
    ONE,
    ZERO,
    N,
    Node,
    X,
    Y,
    at_entry,
    fold,
    parameter,
    substitute,
)
from simdsl.lower.shapes import NEUTRAL, over

IN_X, IN_Y = ne(X, ZERO), ne(Y, ZERO)
IN_BOTH, IN_EITHER = every(IN_X, IN_Y), some(IN_X, IN_Y)
X_COUNT, Y_COUNT, SHARED_COUNT = (over(positions, Op.SUM, ONE) for positions in (IN_X, IN_Y, IN_BOTH))
_STORED = {
    frozenset("x"): (IN_X, X_COUNT),
    frozenset("y"): (IN_Y, Y_COUNT),
    frozenset("xy"): (IN_EITHER, X_COUNT + Y_COUNT - SHARED_COUNT),
}


@lru_cache(maxsize=256)
def skipping_zeros(program: Node, *, nonnegative: bool = False) -> Node:
    """The same vector program, in which a reduction takes all shared zeros at once, and counts them from n.

    Given n, adding or removing positions with x = y = 0 then changes no bit of its value.
    """
    facts = Facts(dict.fromkeys((X, Y), NONNEGATIVE) if nonnegative else {})

    def step(node: Node, args: list[Node]) -> Node:
        return _zeros_as_one_entry(node, args[0], facts) if node.op in REDUCTIONS else node.with_args(*args)

    return fold(program, step)


def _zeros_as_one_entry(node: Node, term: Node, facts: Facts) -> Node:
    """`term` is the reduction's own, with the reductions inside it rewritten."""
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

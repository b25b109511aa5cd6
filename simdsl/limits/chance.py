"""`expected` and `adjusted` as plain formulas: closed forms where algebra finds them, and otherwise sums.

At fixed row totals a table moves along (1, -1, -1, 1). If the third derivative in that direction is 0, the
mean of a formula follows from the mean and the variance of a, by Taylor's theorem.
"""

from contextlib import suppress
from functools import lru_cache
from math import inf
from typing import NamedTuple

from simdsl.ir.facts import Facts, whole_exponent
from simdsl.ir.functions import Function
from simdsl.ir.logic import eq, every, ge, some
from simdsl.ir.means import ALIKE, ONE_TABLE, mean_node, means_in
from simdsl.ir.ops import CHANCES, Op
from simdsl.ir.polynomials import Term, TooHard
from simdsl.ir.rewriter import U, V, match, wildcard
from simdsl.ir.simplify import with_n_as_total
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import INF, NAN, NO_VALUE, ONE, ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.by_chance import make_chance
from simdsl.limits.faces import (
    INTERIOR,
    SEVERAL_TABLES,
    SINGLE_TABLES,
    AtFixedTotals,
    RationalForms,
    agree,
    is_nonzero,
    reads_only_totals,
    zero_tests,
)
from simdsl.limits.resolution import AHEAD, resolve
from simdsl.limits.symmetry import mirrors

_TEST = wildcard("test")
_WITH_EXCEPTIONS = Node(Op.IF, ONE_TABLE, U, Node(Op.IF, every(_TEST, wildcard("other")), ALIKE, V))


class _ClosedForm(NamedTuple):
    """A formula and its mean, wherever several tables have the totals."""

    forms: AtFixedTotals
    value: Term
    mean: Term
    is_affine: bool
    exceptions: Node
    """True for the totals at which a coefficient divides by zero."""


@lru_cache(maxsize=4096)
def without_chance(tree: Node, takes_limits: bool = True) -> Node:
    """With each `expected` and `adjusted` written out. Inside `defined`, their formulas take no limits."""
    if not _has_chance(tree):
        return tree
    make_room_for(tree.depth)
    if tree.op is Op.BODY:
        return Node(Op.BODY, value=tree.value._replace(tree=without_chance(tree.value.tree, takes_limits)))
    if tree.op is Op.DEFINED:
        return tree.with_args(without_chance(tree.args[0], False), without_chance(tree.args[1], takes_limits))
    args = tuple(without_chance(arg, takes_limits) for arg in tree.args)
    if tree.op not in CHANCES:
        return tree.with_args(*args)
    args = make_chance(tree.op, args[0]).args  # A property's claim gets its formula only now.
    formula = args[0] if takes_limits else Node(Op.DEFINED, args[0], NAN)
    found = _expected(formula) if tree.op is Op.EXPECTED else _adjusted(formula)
    # Without limits an empty row often has no value, and generated source takes such a sum for a failed one.
    return Node(Op.IF, ONE_TABLE, formula, found) if found.op is Op.MEAN and not takes_limits else found


def _has_chance(tree: Node) -> bool:
    return any(u.op in CHANCES or (u.op is Op.BODY and _has_chance(u.value.tree)) for u in walk(tree))


@lru_cache(maxsize=512)
def _on_counts(formula: Node) -> Node:
    make_room_for(2 * formula.depth)
    return with_n_as_total(resolve(formula, Facts(overflow=False), counts=True, effort=AHEAD))


@lru_cache(maxsize=512)
def _expected(formula: Node) -> Node:
    if not formula.reads or (means_in(formula) and reads_only_totals(_on_counts(formula))):
        return formula
    summed = mean_node(formula, is_symmetric=mirrors(formula))
    if (closed := _closed_form(formula)) is None:
        return _of_adjusted(formula, summed) or summed
    mean = closed.forms.tree(closed.mean)
    if not closed.is_affine:  # Counts that are not whole can have a smaller total, and then no variance.
        mean = Node(Op.IF, ge(N, 2), mean, NO_VALUE)
    if closed.exceptions is not ZERO:
        return Node(Op.IF, some(*ONE_TABLE.args, closed.exceptions), summed, mean)
    return _unless_one_table(formula, mean)


def _of_adjusted(formula: Node, summed: Node) -> Node | None:
    """For what `_adjusted` makes. Its quotient is linear in the score, so only the exceptions need a sum."""
    found = match(_WITH_EXCEPTIONS, formula)
    if found is None or not reads_only_totals(_on_counts(found[_TEST])):
        return None
    linear = match((U - V) / (ONE - V), found[V])
    is_linear = linear and linear[V] is _expected(linear[U])
    mean = (linear[V] - linear[V]) / (ONE - linear[V]) if linear and is_linear else _expected(found[V])
    return Node(Op.IF, ONE_TABLE, found[U], Node(Op.IF, found[_TEST], summed, mean))


@lru_cache(maxsize=512)
def _adjusted(formula: Node) -> Node:
    """Where only one table is possible, or the quotient is 0/0, it is 1 for identical rows that score 1."""
    mean, closed = _expected(formula), _closed_form(formula)
    alone, are_ones = every(eq(formula, 1), ALIKE), every(eq(mean, 1), eq(formula, 1))
    alone = next((u for u in (ALIKE, ZERO) if agree(_on_counts(alone), u, SINGLE_TABLES)), alone)
    quotient = (formula - mean) / (ONE - mean)
    if closed and closed.is_affine and closed.exceptions is ZERO:
        tree, gap = closed.forms.tree, -closed.mean + 1
        are_ones = every(*(eq(tree(Term(u.top)), 0) for u in (gap, closed.value - 1)))
        with suppress(TooHard):
            reduced = (closed.value - closed.mean) / gap
            if is_nonzero(tree(gap), SEVERAL_TABLES):
                return _unless_one_table(alone, tree(reduced))
            if is_nonzero(tree(Term(Term(gap.top, reduced.bottom).top)), SEVERAL_TABLES):
                quotient = tree(reduced)  # No zero of the divisor has cancelled.
    return Node(Op.IF, ONE_TABLE, alone, Node(Op.IF, are_ones, ALIKE, quotient))


def _unless_one_table(alone: Node, otherwise: Node) -> Node:
    """Without the test, if the rule for 0/0 gives the same."""
    is_same = agree(_on_counts(alone), _on_counts(otherwise), SINGLE_TABLES)
    return otherwise if is_same else Node(Op.IF, ONE_TABLE, alone, otherwise)


@lru_cache(maxsize=512)
def _closed_form(formula: Node) -> _ClosedForm | None:
    forms, resolved = AtFixedTotals(), _on_counts(formula)
    tests = list(filter(reads_only_totals, zero_tests(resolved)))
    resolved = substitute(resolved, dict.fromkeys(tests, ZERO))
    try:
        value = forms(forms.on_face(resolved))
        slope = forms.slope(value)
        bend = forms.slope(slope)
        # A table with a zero count may take a limit, or another branch.
        if forms.slope(bend).top or not agree(resolved, forms.tree(value), SEVERAL_TABLES):
            return None
        a, b, c, d = map(forms, (A, B, C, D))
        n = a + b + c + d
        shift = (b * c - a * d) / n
        variance = (a + b) * (a + c) * (b + d) * (c + d) / (n * n * (n - 1))
        mean = value + slope * shift + bend * (variance + shift * shift) / 2
    except TooHard:
        return None
    exceptions = some(*(test for test in tests if not is_nonzero(test.args[0], SEVERAL_TABLES)))
    return _ClosedForm(forms, value, mean, not bend.top, exceptions)


def in_powers_of_a(formula: Node) -> list[Node] | None:
    """The coefficients of 1, a and a^2 at fixed row totals, if it has a closed form."""
    if (closed := _closed_form(formula)) is None:
        return None
    forms, a = closed.forms, closed.forms(A)
    square = forms.slope(slope := forms.slope(closed.value)) / 2
    linear = slope - square * a * 2
    return [forms.tree(u) for u in (closed.value - (linear + square * a) * a, linear, square)]


@lru_cache(maxsize=512)
def is_regular_inside(formula: Node) -> bool:
    """Whether, at any row totals, it is shown to be finite on all tables without a zero count or on none."""
    forms, resolved = RationalForms(), _on_counts(formula)
    tests = {test: is_nonzero(test.args[0], [INTERIOR]) for test in zero_tests(resolved)}
    dropped = (test for test, never_holds in tests.items() if never_holds or reads_only_totals(test))
    inside = forms.on_face(substitute(resolved, dict.fromkeys(dropped, ZERO)))
    nodes = list(walk(inside, stop=reads_only_totals))
    if any(node.op in (Op.RARE, Op.DEFERRED) or node in (NAN, INF) for node in nodes):
        return False
    if any(node.op is Op.IF or node.op is Op.MEAN for node in nodes if not reads_only_totals(node)):
        return forms.facts(inside).is_finite  # A branch could hide a coefficient that has no value.
    calls = (node for node in nodes if node.op is Op.POW or isinstance(node.op, Function))
    return all(reads_only_totals(call) or _is_in_domain(call, forms.facts) for call in calls)


def _is_in_domain(call: Node, facts: Facts) -> bool:
    """Given that its operands are finite, and not at a pole."""
    if not isinstance(call.op, Function):
        return whole_exponent(call) is not None or -1 not in facts(call.args[0]).signs
    low, high = call.op.domain
    is_above = low == -inf or (low <= 0 and -1 not in facts(call.args[0]).signs)
    return is_above and high == inf and not call.op.inner_poles

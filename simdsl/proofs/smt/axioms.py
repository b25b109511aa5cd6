"""The axioms of what the encoding leaves uninterpreted: constants, functions and powers.

Those of a function are instances of its row's columns, and of two things derived from them: its landmarks,
where it has simple values, and a branch on which it is strictly monotone. Each axiom holds over the extended
reals, and where a value is undefined.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from simdsl.ir.function_trees import TREES, image_of, is_logarithm
from simdsl.ir.functions import EXP, FUNCTIONS, LOG, SQRT, Function
from simdsl.ir.logic import defined, eq, every, finite, implies, le, lt, ne, no, reductions_in, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, NAN, ONE, TWO, ZERO, X
from simdsl.ir.tree import Node, number, parameters_of, walk
from simdsl.proofs.common import exact
from simdsl.proofs.common.exact import Undecided, as_tree, ball
from simdsl.proofs.common.replay import evaluate

_GRAIN = 10**12


class Branch(NamedTuple):
    """An interval on which a function is strictly monotone."""

    low: Node
    high: Node
    slope: int
    inverse: Function | None = None
    """If this is a principal branch, as [0, pi] is of cos: the row that inverts the function there."""
    is_open: bool = False

    def contains(self, u: Node) -> Node:
        below = lt if self.is_open else le
        return every(below(self.low, u), below(u, self.high))


def domain_of(row: Function) -> tuple[Node, Node]:
    low, high = (exact.as_tree(end if math.isinf(end) else Fraction(end)) for end in row.domain)
    return low, high


@cache
def undoes(outer: Function, inner: Function) -> bool:
    """Whether outer(inner(u)) is u on the whole domain of `inner`."""
    spellings = (Node(outer, X), outer.definition and outer.definition(TREES, X))
    return bool(inner.slope and inner.inverse and inner.inverse(TREES, X) in spellings)


def range_of(row: Function) -> tuple[Node, Node] | None:
    """The infimum and supremum of a monotone function, if its row gives them. `image` is only a bound."""
    first, last = map(dict(landmarks(row)).get, domain_of(row))
    if not (row.slope and first and last):
        return None
    return (first, last) if row.slope > 0 else (last, first)


@cache
def branch_of(row: Function) -> Branch | None:
    """The whole domain if the row has a slope, and otherwise the image of a row that it undoes."""
    if row.slope:
        return Branch(*domain_of(row), row.slope)
    for inverse in (other for other in FUNCTIONS.values() if undoes(row, other)):
        if ends := range_of(inverse):
            return Branch(*ends, inverse.slope, inverse, is_open=bool(row.inner_poles))
    return None


@cache
def landmarks(row: Function) -> list[tuple[Node, Node]]:
    """Arguments, each with a value that is rational, infinite or a rational times pi."""
    if not row.slope and (branch := branch_of(row)) and branch.inverse:
        unattained = (INF, -INF) if branch.is_open else ()
        return [(value, u) for u, value in landmarks(branch.inverse) if u not in unattained]
    found = []
    for place in sorted({-1, 0, 1, *row.domain}):
        point = place if math.isinf(place) else Fraction(place)
        with suppress(exact.Undecided):
            value = exact.apply(row, point)
            tree = exact.multiple_of_pi(value) if isinstance(value, Node) else exact.as_tree(value)
            if tree and tree is not NAN:
                found.append((exact.as_tree(point), tree))
    return found


def axioms(node: Node, earlier: Sequence[Node], *, lean: bool) -> Iterator[Node]:
    """Ground instances for one unknown: alone, and paired with each earlier one.

    `lean` leaves out inverses and the strictness of bounds, which among many calls can cost Z3 minutes.
    """
    row = node.op
    if not (node.reads or parameters_of(node) or reductions_in(node)):
        yield from _enclosure(node)
    for power, other in (pair for seen in earlier for pair in ((node, seen), (seen, node))):
        if power.op is Op.POW:
            yield from _laws_of_exponents(power, other)
    if row is Op.POW:
        yield from _power(node, [other for other in earlier if other.op is Op.POW])
    elif isinstance(row, Function) and _is_scaled_log(row):
        yield _same(node, _unfolded(row, *node.args))
    elif isinstance(row, Function):
        yield from _call(node, lean)
        for other in earlier:
            if other.op is row:
                yield from _two_calls(node, other)
            elif isinstance(other.op, Function) and not _is_scaled_log(other.op):
                for pair in ((node, other), (other, node)):
                    yield from _two_functions(*pair, lean)


def _is_scaled_log(row: Function) -> bool:
    """Whether it is a logarithm to another base, which is defined away in terms of `log`."""
    return is_logarithm(row) and row is not LOG


def _unfolded(row: Function, u: Node) -> Node:
    return row.definition(TREES, u) if row.definition else u


def _same(u: Node, v: Node) -> Node:
    return some(eq(u, v), no(some(defined(u), defined(v))))


def _enclosure(constant: Node) -> Iterator[Node]:
    try:
        value = evaluate(constant, {})
    except Undecided:
        return
    if not isinstance(value, Node):
        yield _same(constant, as_tree(value))
    elif (scaled := ball(value, 256) * _GRAIN).is_finite() and abs(scaled) < 1e40:
        low, high = (int(end.unique_fmpz()) for end in (scaled.lower().floor(), scaled.upper().ceil()))
        yield every(le(Fraction(low, _GRAIN), constant), le(constant, Fraction(high, _GRAIN)))


def _same_order(u: Node, v: Node, fu: Node, fv: Node) -> Node:
    """fu and fv are ordered as u and v are."""
    return every(implies(lt(u, v), lt(fu, fv)), implies(eq(u, v), eq(fu, fv)), implies(lt(v, u), lt(fv, fu)))


def _call(node: Node, lean: bool) -> Iterator[Node]:
    """Domain, image, landmarks and bounds."""
    row, [u] = node.function, node.args
    (low, high), (least, most) = domain_of(row), image_of(row)
    inside = every(le(low, u), le(u, high))
    regular = inside if row.slope else every(inside, finite(u))
    branch = branch_of(row)
    if row.inner_poles:  # Only the principal branch is known to be free of them.
        regular = branch.contains(u) if branch else ZERO
    yield implies(regular, defined(node))
    yield implies(defined(node), every(inside, le(least or -INF, node), le(node, most or INF)))
    for v, fv in landmarks(row):
        yield from _against_known_value(node, v, fv)
    yield from _bounds(row, u, node, lean)
    if branch and branch.inverse:
        yield from (implies(branch.contains(u), bound) for bound in _bounds(branch.inverse, node, u, lean))


def _bounds(row: Function, u: Node, fu: Node, lean: bool) -> Iterator[Node]:
    if row.bounds:
        apart, below = (ONE, le) if lean or row.touches_at is None else (ne(u, row.touches_at), lt)
        pairs = row.bounds(u, fu)
        yield implies(every(finite(u), finite(fu), apart), every(*(below(*pair) for pair in pairs)))


def _against_known_value(node: Node, v: Node, fv: Node) -> Iterator[Node]:
    """Congruence and monotonicity, given that the function is fv at v."""
    row, [u] = node.function, node.args
    if not row.slope:
        yield implies(eq(u, v), _same(node, fv))
    if branch := branch_of(row):
        ordered = _same_order(u, v, *(node, fv)[:: branch.slope])
        yield implies(every(branch.contains(u), branch.contains(v)), ordered)


def _two_calls(node: Node, other: Node) -> Iterator[Node]:
    row, [u], [v] = node.function, node.args, other.args
    yield from _against_known_value(node, v, other)
    if row.parity:
        yield implies(eq(u, -v), _same(node, other if row.parity == "even" else -other))
    if row is EXP:
        yield implies(eq(u + v, 0), eq(node * other, 1))
    if row is LOG:
        yield implies(every(lt(0, u), eq(u * v, 1)), eq(node + other, 0))
        for call, fixed in ((node, other), (other, node)):
            if fixed.args[0].op is Op.NUMBER and fixed.args[0].value > 0:
                yield from _against_known_value(call, ONE / fixed.args[0], -fixed)


def _two_functions(node: Node, other: Node, lean: bool) -> Iterator[Node]:
    row, inner, [u], [v] = node.function, other.function, node.args, other.args
    # Where each undoes the other, one direction says it all.
    if not lean and undoes(row, inner) and not (undoes(inner, row) and row.name > inner.name):
        applies = defined(other) if row.slope else every(defined(other), finite(v))
        yield from (implies(applies, axiom) for axiom in _against_known_value(node, other, v))
    # A definition brings in more unknowns, so it is unfolded only where it links two functions.
    if _defined_by(row) & {inner, *_defined_by(inner)}:
        unfolded = _unfolded(row, u)
        yield implies(every(finite(u), finite(node), finite(unfolded)), eq(node, unfolded))


@cache
def _defined_by(row: Function) -> set[Function]:
    return {part.op for part in walk(_unfolded(row, X)) if isinstance(part.op, Function)} - {SQRT}


def _power(node: Node, earlier: Sequence[Node]) -> Iterator[Node]:
    """Of negative bases and infinite exponents, only congruence is stated."""
    u, p = node.args
    plain, inside = every(le(0, u), finite(p)), every(lt(0, u), lt(u, INF), finite(p))
    yield implies(inside, every(lt(0, node), lt(node, INF)))
    yield implies(every(plain, eq(p, 0)), eq(node, 1))
    yield implies(every(plain, lt(0, p), no(inside)), eq(node, u))
    yield implies(every(plain, lt(p, 0), no(inside)), eq(node, Node(Op.IF, u, ZERO, INF)))
    marks = [(ONE, p, ONE), (u, ONE, u)]
    if u.op is Op.NUMBER:
        marks += [(u, TWO, u * u), (u, number(Fraction(1, 2)), Node(SQRT, u))]
    for v, q, other in [(other.args[0], other.args[1], other) for other in earlier] + marks:
        both = every(plain, le(0, v), finite(q))
        yield implies(every(eq(u, v), eq(p, q)), _same(node, other))
        yield implies(every(both, eq(p, q), lt(ZERO, p)), _same_order(u, v, node, other))
        yield implies(every(both, eq(p, q), lt(p, 0)), _same_order(u, v, other, node))
        yield implies(every(both, inside, eq(u, v), lt(1, u)), _same_order(p, q, node, other))
        yield implies(every(both, inside, eq(u, v), lt(u, 1)), _same_order(p, q, other, node))
        if other.op is Op.POW:
            yield implies(every(both, lt(0, p), eq(p * q, 1)), _same_order(u, other, node, v))


def _laws_of_exponents(node: Node, other: Node) -> Iterator[Node]:
    """Each is stated only if the other side is at hand, as new unknowns slow Z3 down."""
    u, p = node.args
    if other.op is EXP and u.op is Op.NUMBER:
        yield implies(every(lt(0, u), finite(p), eq(p * Node(LOG, u), other.args[0])), eq(node, other))
    if other.op is not Op.POW or not parameters_of(p):
        return
    v, q = other.args
    is_regular = every(le(0, v), finite(v), lt(0, p), finite(p), finite(q))
    if q is TWO * p or v is Node(SQRT, u):
        yield implies(every(is_regular, eq(q, TWO * p), eq(u, v * v)), eq(node, other))
    if u is other:
        yield from (implies(every(is_regular, lt(0, v), eq(q * p, k)), eq(node, v**k)) for k in (1, -1))
    if u.op is Op.DIV and u.args[0] is v and q is p:
        yield implies(every(is_regular, lt(0, w := u.args[1]), finite(w)), eq(node, other / w**p))

"""True statements about the functions and powers that the solver treats as unknowns."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

import sympy

from simdsl.checker.exact import Undecided, as_tree, ball
from simdsl.checker.replay import evaluate
from simdsl.ir.function_trees import image_of
from simdsl.ir.functions import ASIN, ATAN, EXP, LOG, LOG2, LOG10, SQRT, TAN, TANH, Function
from simdsl.ir.logic import defined, eq, every, finite, implies, le, lt, no, reductions_in, some
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import from_sympy, to_sympy
from simdsl.ir.tree import INF, ONE, PI, TWO, ZERO, Node, number, parameters_of

_GRAIN = 10**12
_BASES = {LOG2: TWO, LOG10: number(10)}


def axioms(node: Node, earlier: Sequence[Node]) -> Iterator[Node]:
    """About one unknown, and how it stands to those met before."""
    if not (node.reads or parameters_of(node) or reductions_in(node)):
        yield from _enclosure(node)
    if node.op is Op.POW:
        yield from _power(node, [other for other in earlier if other.op is Op.POW])
    elif node.op in _BASES:
        yield _same(node, Node(LOG, *node.args) / Node(LOG, _BASES[node.op]))
    elif isinstance(node.op, Function):
        yield from _function(node, earlier)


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


def _in_step(u: Node, v: Node, fu: Node, fv: Node) -> Node:
    """fu and fv stand in the order of u and v."""
    return every(implies(lt(u, v), lt(fu, fv)), implies(eq(u, v), eq(fu, fv)), implies(lt(v, u), lt(fv, fu)))


@cache
def _landmarks(row: Function) -> list[tuple[Node, Node]]:
    """A function's values at the ends of its domain, and at 0 and 1 where they are simple."""
    ends = [end if math.isinf(end) else Fraction(end) for end in row.domain] if row.slope else []
    marks = []
    for point in map(as_tree, dict.fromkeys([*ends, Fraction(0), Fraction(1)])):
        value = row.apply(sympy, to_sympy(point))
        if value is sympy.zoo and row.pole_at_zero:
            marks.append((point, -INF))
        elif value.is_Rational or value in (sympy.oo, -sympy.oo) or (value / sympy.pi).is_Rational:
            marks.append((point, from_sympy(value, {})))
    return marks


def _function(node: Node, earlier: Sequence[Node]) -> Iterator[Node]:
    row, [u] = node.function, node.args
    known = [(other.args[0], other) for other in earlier if other.op == node.op] + _landmarks(row)
    low, high = (as_tree(end if math.isinf(end) else Fraction(end)) for end in row.domain)
    inside = every(le(low, u), le(u, high))
    if not row.slope:
        regular, (least, most) = every(finite(u), inside), image_of(row)
        yield from (implies(every(regular, eq(u, v)), eq(node, fv)) for v, fv in known)
        yield implies(regular, every(le(least or -INF, node), le(node, most or INF)))
        if node.op is TAN:
            yield implies(every(lt(0, u), lt(u, PI / 2)), lt(u, node))
        return
    yield every(implies(inside, defined(node)), implies(defined(node), inside))
    for v, fv in known:
        ordered = _in_step(u, v, node, fv) if row.slope > 0 else _in_step(u, v, fv, node)
        yield implies(every(inside, defined(fv)), ordered)
    yield from _tangents(node, u)
    for other in earlier:
        if {node.op, other.op} == {EXP, LOG}:
            grown, logged = (node, other) if node.op is EXP else (other, node)
            yield implies(defined(logged), _in_step(grown.args[0], logged, grown, logged.args[0]))
        elif node.op == other.op is EXP:
            yield implies(eq(u + other.args[0], 0), eq(node * other, 1))
        elif node.op == other.op is LOG:
            yield implies(every(lt(0, u), eq(u * other.args[0], 1)), eq(node + other, 0))
        elif node.op == other.op and node.op in (ATAN, TANH, ASIN):
            yield implies(every(inside, eq(u, -other.args[0])), eq(node, -other))


def _tangents(node: Node, u: Node) -> Iterator[Node]:
    if node.op is EXP:
        yield implies(every(finite(u), no(eq(u, 0))), every(lt(ONE + u, node), lt(node * (ONE - u), 1)))
    elif node.op is LOG:
        yield implies(every(lt(0, u), lt(u, INF), no(eq(u, 1))), every(lt(node, u - 1), lt(u - 1, u * node)))
    elif node.op in (ATAN, TANH):
        yield implies(lt(0, u), lt(node, u))


def _power(node: Node, earlier: Sequence[Node]) -> Iterator[Node]:
    """Nothing is said of negative bases or infinite exponents, but that equal arguments give one value."""
    u, p = node.args
    plain, inside = every(le(0, u), finite(p)), every(lt(0, u), lt(u, INF), finite(p))
    yield implies(inside, every(lt(0, node), lt(node, INF)))
    yield implies(every(plain, eq(p, 0)), eq(node, 1))
    yield implies(every(plain, lt(0, p), no(inside)), eq(node, u))
    yield implies(every(plain, lt(p, 0), no(inside)), eq(node, Node(Op.IF, u, ZERO, INF)))
    landmarks = [(ONE, p, ONE), (u, ONE, u)]
    if u.op is Op.NUMBER:
        landmarks += [(u, TWO, u * u), (u, number(Fraction(1, 2)), Node(SQRT, u))]
    for v, q, other in [(other.args[0], other.args[1], other) for other in earlier] + landmarks:
        both = every(plain, le(0, v), finite(q))
        yield implies(every(eq(u, v), eq(p, q)), _same(node, other))
        yield implies(every(both, eq(p, q), lt(ZERO, p)), _in_step(u, v, node, other))
        yield implies(every(both, eq(p, q), lt(p, 0)), _in_step(u, v, other, node))
        yield implies(every(both, inside, eq(u, v), lt(1, u)), _in_step(p, q, node, other))
        yield implies(every(both, inside, eq(u, v), lt(u, 1)), _in_step(p, q, other, node))
        if other.op is Op.POW:
            yield implies(every(both, lt(0, p), eq(p * q, 1)), _in_step(u, other, node, v))

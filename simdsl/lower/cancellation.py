"""Avoids catastrophic cancellation in sums of logarithms where x is near y, as in a divergence.

With x = m(1 + t) and y = m(1 - t), such a term is m^k times a power series in t that starts at t^2, while
its parts are of the order t. A sum that comes out tiny is taken again, by that series where t is small.
"""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from simdsl.ir import functions
from simdsl.ir.functions import LOG
from simdsl.ir.logic import lt, ne
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.tree import ONE, ZERO, Node, X, Y, number, substitute, walk
from simdsl.lower.shapes import is_paired

# Within |t| < 1/64, the powers that are left out are below 1e-17 of the first.
_NEAR, _ORDER = 64, 12
# Above this share of the rows' totals, the sum as written is right to about 1e-9.
_TINY = number(Fraction(1, 2**20))
_LARGEST_TERM = 64

Coefficients = list[Fraction]


class _Series(NamedTuple):
    """m^degree times a power series in t."""

    degree: Fraction
    coefficients: Coefficients
    is_zero_free: bool
    """Whether it is a product of powers of px + qy with p, q >= 0, and so has no zero within |t| < 1."""


class _NoSeries(Exception):
    pass


def avoid_cancellation(resolved: Node) -> Node:
    return Rules((Op.SUM, lambda node: _summed_with_care(node))).rewrite(resolved)


@lru_cache(maxsize=256)
def _summed_with_care(total: Node) -> Node:
    term = total.args[0]
    # The other arm holds limits, at entries that are 0 or that the series covers.
    generic = term.args[2] if term.op is Op.RARE else term
    parts = [node for node in walk(generic, stop=lambda node: not node.is_vector) if node.is_vector]
    if not is_paired(total) or not any(node.op is LOG for node in parts):
        return total
    # The two entries may be any one function of each row, such as x/sum(x).
    for u in (node for node in parts[:_LARGEST_TERM] if node.reads - {"n"} == {"x"}):
        v = substitute(u, {X: Y})
        if series := _series(generic, u, v):
            return _with_series(total, series, u, v)
    return total


def _with_series(total: Node, series: _Series, u: Node, v: Node) -> Node:
    t, near = (u - v) / (u + v), ZERO
    for coefficient in reversed(series.coefficients[2:]):
        near = number(coefficient) if near is ZERO else near * t + number(coefficient)
    near = near * t * t * ((u + v) / 2 if series.degree else ONE)
    careful = Node(Op.SUM, Node(Op.IF, lt(abs(u - v) * _NEAR, u + v), near, total.args[0]))
    sizes = (abs(u), abs(v)) if series.degree else (ne(X, ZERO), ne(Y, ZERO))
    first, second = (Node(Op.SUM, size) for size in sizes)
    return Node(Op.RARE, lt(abs(total), (first + second) * _TINY), careful, total)


def _series(term: Node, u: Node, v: Node) -> _Series | None:
    """None unless the term is homogeneous of degree 0 or 1 in u and v, and has a double zero at u = v."""
    term = substitute(term, {Node(LOG, u) - Node(LOG, v): Node(LOG, u / v)})
    known = {u: _polynomial(1, 1, 1), v: _polynomial(1, 1, -1)}
    nodes = list(walk(term, stop=known.__contains__))
    try:
        for node in (node for node in nodes[:_LARGEST_TERM] if node not in known):
            known[node] = _step(node, [known[arg] for arg in node.args])
    except _NoSeries:
        return None
    if (found := known.get(term)) is None or found.degree not in (0, 1):
        return None
    return found if not any(found.coefficients[:2]) and found.coefficients[2] else None


def _polynomial(degree: int, *coefficients: Fraction | int) -> _Series:
    padded = [*coefficients, *[0] * (_ORDER - len(coefficients))]
    return _Series(Fraction(degree), list(map(Fraction, padded)), coefficients[0] > 0)


def _step(node: Node, args: list[_Series]) -> _Series:
    match node.op, args:
        case Op.NUMBER, []:
            return _polynomial(0, node.value)
        case Op.NEG, [only]:
            return _Series(only.degree, [-c for c in only.coefficients], False)
        case Op.ADD, _ if len({arg.degree for arg in args}) == 1:
            sums = [sum(column, Fraction()) for column in zip(*(a.coefficients for a in args), strict=True)]
            is_linear = all(arg.is_zero_free and not any(arg.coefficients[2:]) for arg in args)
            return _Series(args[0].degree, sums, is_linear and sums[0] >= abs(sums[1]))
        case Op.MUL, [first, *others]:
            for other in others:
                first = _product(first, other)
            return first
        case Op.DIV, [top, bottom] if bottom.is_zero_free:
            scale = _polynomial(0, 1 / bottom.coefficients[0])
            return _product(_product(top, scale), _power(_product(bottom, scale), Fraction(-1)))
        case functions.SQRT, [only] if only.is_zero_free and only.coefficients[0] == 1:
            return _power(only, Fraction(1, 2))
        case functions.LOG, [only] if only.is_zero_free and only.coefficients[0] == 1 and not only.degree:
            slope = _polynomial(0, *(k * c for k, c in enumerate(only.coefficients) if k))
            ratio = _product(slope, _power(only, Fraction(-1))).coefficients
            return _polynomial(0, 0, *(c / k for k, c in enumerate(ratio[:-1], 1)))
    raise _NoSeries


def _product(first: _Series, second: _Series) -> _Series:
    p, q = first.coefficients, second.coefficients
    terms = [sum((p[j] * q[k - j] for j in range(k + 1)), Fraction()) for k in range(_ORDER)]
    return _Series(first.degree + second.degree, terms, first.is_zero_free and second.is_zero_free)


def _power(base: _Series, exponent: Fraction) -> _Series:
    """Of a series that starts with 1, by Miller's recurrence."""
    p, q = base.coefficients, [Fraction(1)]
    for k in range(1, _ORDER):
        q.append(sum(((exponent * j - (k - j)) * p[j] * q[k - j] for j in range(1, k + 1)), Fraction()) / k)
    return _Series(base.degree * exponent, q, True)

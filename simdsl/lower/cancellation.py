"""Avoids catastrophic cancellation in sums of logarithms where x is near y, as in a divergence.

With x = m(1 + t) and y = m(1 - t), such a term is m^k times a power series in t that starts at t^2, while
its parts are of the order t. A sum that comes out tiny is taken again, by that series where t is small.
"""

from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from sympy import QQ, ring
from sympy.polys.ring_series import rs_log, rs_mul, rs_nth_root, rs_series_inversion

from simdsl.ir import functions
from simdsl.ir.functions import LOG
from simdsl.ir.logic import lt, ne
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import ONE, ZERO, X, Y
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.lower.shapes import is_paired

# Within |t| < 1/64, the powers that are left out are below 1e-17 of the first.
_NEAR, _ORDER = 64, 12
# Above this share of the rows' totals, the sum as written is right to about 1e-9.
_TINY = number(Fraction(1, 2**20))
_LARGEST_TERM = 64
_RING, _T = ring("t", QQ)


class _Series(NamedTuple):
    """m^degree times a power series in t."""

    degree: Fraction
    terms: Any
    """The truncated series, in SymPy's ring of polynomials."""
    is_zero_free: bool
    """Whether it is a product of powers of px + qy with p, q >= 0, and so has no zero within |t| < 1."""


class _NoSeries(Exception):
    pass


def avoid_cancellation(resolved: Node) -> Node:
    return Rules((Op.SUM, lambda node: _stable_sum(node))).rewrite(resolved)


@lru_cache(maxsize=256)
def _stable_sum(total: Node) -> Node:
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
    for c in (series.terms.coeff(_T**power) for power in reversed(range(2, _ORDER))):
        coefficient = number(Fraction(int(c.numerator), int(c.denominator)))
        near = coefficient if near is ZERO else near * t + coefficient
    near = near * t * t * ((u + v) / 2 if series.degree else ONE)
    by_series = Node(Op.SUM, Node(Op.IF, lt(abs(u - v) * _NEAR, u + v), near, total.args[0]))
    sizes = (abs(u), abs(v)) if series.degree else (ne(X, ZERO), ne(Y, ZERO))
    first, second = (Node(Op.SUM, size) for size in sizes)
    return Node(Op.RARE, lt(abs(total), (first + second) * _TINY), by_series, total)


def _series(term: Node, u: Node, v: Node) -> _Series | None:
    """None unless the term is homogeneous of degree 0 or 1 in u and v, and has a double zero at u = v."""
    term = substitute(term, {Node(LOG, u) - Node(LOG, v): Node(LOG, u / v)})
    known = {u: _Series(Fraction(1), 1 + _T, True), v: _Series(Fraction(1), 1 - _T, True)}
    nodes = list(walk(term, stop=known.__contains__))
    try:
        for node in (node for node in nodes[:_LARGEST_TERM] if node not in known):
            known[node] = _step(node, [known[arg] for arg in node.args])
    except _NoSeries:
        return None
    if (found := known.get(term)) is None or found.degree not in (0, 1):
        return None
    return found if found.terms.tail_degree() == 2 else None


def _step(node: Node, args: list[_Series]) -> _Series:
    degrees, terms = [arg.degree for arg in args], [arg.terms for arg in args]
    is_zero_free = all(arg.is_zero_free for arg in args)
    match node.op:
        case Op.NUMBER:
            return _Series(Fraction(), _RING(QQ(*node.value.as_integer_ratio())), node.value > 0)
        case Op.NEG:
            return _Series(degrees[0], -terms[0], False)
        case Op.ADD if len(set(degrees)) == 1:
            total, is_linear = sum(terms, _RING.zero), is_zero_free and all(part.is_linear for part in terms)
            return _Series(degrees[0], total, is_linear and total.const() >= abs(total.coeff(_T)))
        case Op.MUL:
            product = reduce(lambda p, q: rs_mul(p, q, _T, _ORDER), terms)
            return _Series(sum(degrees, Fraction()), product, is_zero_free)
        case Op.DIV if args[1].is_zero_free:
            reciprocal = rs_series_inversion(terms[1], _T, _ORDER)
            return _Series(degrees[0] - degrees[1], rs_mul(terms[0], reciprocal, _T, _ORDER), is_zero_free)
        case functions.SQRT if is_zero_free and terms[0].const() == 1:
            return _Series(degrees[0] / 2, rs_nth_root(terms[0], 2, _T, _ORDER), True)
        case functions.LOG if is_zero_free and terms[0].const() == 1 and not degrees[0]:
            return _Series(Fraction(), rs_log(terms[0], _T, _ORDER), False)
    raise _NoSeries

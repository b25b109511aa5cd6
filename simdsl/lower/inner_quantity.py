"""The inner quantity of a formula: the deepest u for which it is f(u), with f strictly monotone.

In float64 such an f can send many values of u to one score, as exp(-u) sends all from 746 on to 0. The order
of u is then the formula's true order. The candidates for u are the tree's post-dominators, the nodes that lie
on every path to the data. Each layer between two of them is shown to rise or fall on the interval that the
layer below can reach: one operation by its rule, and anything else by the sign of its derivative.
"""

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import pairwise
from math import inf, isfinite, prod
from typing import Any, NamedTuple

import numpy as np
import sympy

from simdsl.ir.constants import approximate, bits
from simdsl.ir.degrees import degree
from simdsl.ir.facts import ANY, Facts
from simdsl.ir.float_arrays import FloatArrays
from simdsl.ir.functions import EXP, LOG, SIN, SQRT, Function
from simdsl.ir.ops import ARITHMETIC, JUMPS, REDUCTIONS, Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.symbols import COUNTS, INF, NAN, ONE, TWO, ZERO, N, X, Y, uses_vectors
from simdsl.ir.sympy_form import apply, is_small
from simdsl.ir.tree import Node, Operation, fold, number, parameter, substitute, variable, walk
from simdsl.language.views import PAIRINGS, REAL_COUNTS, view_names
from simdsl.limits.diagonal import Diagonal
from simdsl.lower.shapes import is_paired

Interval = tuple[float, float]

_INNER = parameter("u")
_CONTINUOUS = (ARITHMETIC - JUMPS) | {Op.NUMBER, Op.PI, Op.INF}
# Limits on what SymPy is given, which keep it quick.
_MOST_NODES, _MOST_POWER, _MOST_BITS = 40, 6, 128
_KEEP_WIDTH = {"presence", "standardized", "ranged", "rescale", *PAIRINGS, *REAL_COUNTS}
_ENDS = frozenset({*REDUCTIONS, Op.AT})
_INFINITY_BITS = 0x7FF << 52


class Inner(NamedTuple):
    tree: Node
    """u, under the formula's own views. Where `defined` fills in a value, u is what f would send there."""
    outer: Node
    slope: int
    """1 if f rises, and -1 if it falls."""
    has_absolute_error: bool
    """Whether u has both signs and ignores the scale of each object, as a cosine does, whose 0 is inexact."""

    def f(self, u: Any) -> Any:
        return _evaluated(self.outer, u)


class _Layer(NamedTuple):
    node: Node
    outer: Node
    """The node as a function of `_INNER`, the layer below."""
    slope: int


@lru_cache(maxsize=512)
def inner_quantity(tree: Node, width: int) -> Inner | None:
    """For rows of that width. None if there is none, or if f cannot lose the order."""
    if _is_one_fraction(tree):
        return None
    # Under a view that changes the number of positions, n is one more thing that varies.
    constants = {N: number(width)} if view_names(tree) <= _KEEP_WIDTH else {}
    chain = _post_dominators(_GATHERING.rewrite(tree), constants)
    has_fill = any(node.op is Op.DEFINED and node.args[1] is not NAN for node in chain)
    signed = dict.fromkeys(map(variable, COUNTS), ANY) if "quadratic" in view_names(tree) else {}
    facts = Facts(signed, overflow=False)
    layers: list[_Layer] = []
    inner, reach = chain[-1], _by_signs(chain[-1], facts)
    for below, node in pairwise(reversed(chain)):
        outer = _as_function(node, below, constants)
        slope, reach = _monotone(outer, reach, is_total=has_fill) if outer else (0, reach)
        if outer and not slope and _is_steep_and_even(outer):
            slope, reach = _monotone(outer, (0.0, inf), is_total=has_fill)
            inner, layers = abs(below), []
        if not (outer and slope):
            inner, reach, layers = node, _by_signs(node, facts), []
        elif not layers and _is_root(outer):
            inner = node  # A norm is computed without the overflow of its sum.
        else:
            layers.append(_Layer(node, outer, slope))
    if all(_keeps_precision(layer.outer) for layer in layers):
        return None
    return _joined(inner, layers, _by_signs(inner, facts))


def _joined(inner: Node, layers: list[_Layer], reach: Interval) -> Inner:
    is_signed, plain = reach[0] < 0 < reach[1] and uses_vectors(inner), _without_views(inner)
    found = Inner(inner, _INNER, 1, is_signed and all(degree(substitute(plain, {v: N})) == 0 for v in (X, Y)))
    if inner.op is Op.SUM and inner.args[0].op is Op.POW and inner.args[0].args[1] is TWO:
        found = found._replace(tree=Node(SQRT, inner), outer=_INNER**2)  # The norm has twice the range.
    for node, outer, slope in layers:
        tree = found.tree
        if node.op is Op.VIEW:
            tree = node.with_args(tree, *node.args[1:])
        elif node.op is Op.DEFINED:
            fill = approximate(node.args[1])
            tree = node.with_args(tree, NAN if fill is None else _preimage(found, fill, reach))
        found = found._replace(
            tree=tree, outer=substitute(outer, {_INNER: found.outer}), slope=found.slope * slope
        )
    return found


def _is_one_fraction(tree: Node) -> bool:
    """A small fraction of whole counts, or its root, is rounded only once, and so keeps its order."""

    def is_small_step(node: Node) -> bool:
        if node.op is Op.POW:
            return node.args[1].op is Op.NUMBER and abs(node.args[1].value) <= 2
        if node.op is Op.VIEW:
            return bool(node.value.name == "presence")
        if isinstance(node.op, Function):
            return node.op is SQRT
        return node.op is not Op.NUMBER or bits(node.value) <= 20

    return not any(node.is_vector for node in walk(tree)) and all(map(is_small_step, walk(tree)))


def _zero_if_always(node: Node) -> Node | None:
    """0 for a reduction that vanishes identically, as dist(x, x) does once `itself` is expanded."""
    cancels = not {X - X, Y - Y}.isdisjoint(walk(node))
    return ZERO if cancels and not is_paired(node) and Diagonal()(node) == 0 else None


def _gathered(node: Node) -> Node | None:
    """Regroup the operands that read the data into one, which then post-dominates the node."""
    varying = [arg for arg in node.args if arg.reads]
    if node.is_vector or len(set(varying)) < 2:
        return None
    if len(varying) < len(node.args):
        together = _GATHERING.apply(node.with_args(*varying))
        return node.with_args(*(arg for arg in node.args if not arg.reads), together)
    return Node(EXP, exponent) if (exponent := _logarithm(node)) else None


def _logistic(node: Node, u: Node, v: Node) -> Node | None:
    """exp(p)/(exp(p) + exp(q)) is 1/(1 + exp(q - p))."""
    exponent = _logarithm(v / u) if u.reads and v.reads and not node.is_vector else None
    return exponent and ONE / (ONE + Node(EXP, exponent))


_GATHERING = Rules(
    (REDUCTIONS, _zero_if_always),
    ((Op.ADD, Op.MUL, Op.DIV), _gathered),
    (U / (U + V), _logistic),
    (U / (V + U), _logistic),
)


def _logarithm(node: Node) -> Node | None:
    """The logarithm of a product of exponentials and positive constants, or else None."""
    if not node.reads:
        return Node(LOG, node) if (approximate(node) or 0) > 0 else None
    if node.op is EXP:
        return node.args[0]
    if node.op is Op.POW and (approximate(node.args[0]) or 0) > 0:
        return node.args[1] * Node(LOG, node.args[0])
    if not (node.op in (Op.MUL, Op.DIV, SQRT, Op.POW) or _is_plain_view(node)):
        return None
    if not (first := _logarithm(node.args[0])):
        return None
    if node.op is Op.VIEW:
        return node.with_args(first, *node.args[1:])
    if node.op in (SQRT, Op.POW):
        return first / 2 if node.op is SQRT else first * node.args[1]
    others = list(filter(None, map(_logarithm, node.args[1:])))
    if len(others) < len(node.args) - 1:
        return None
    return Node(Op.ADD, first, *others) if node.op is Op.MUL else first - others[0]


def _is_plain_view(node: Node) -> bool:
    """All but `rescale` change only the data, and so commute with f."""
    return node.op is Op.VIEW and node.value.name != "rescale"


def _post_dominators(root: Node, constants: dict[Node, Node]) -> list[Node]:
    """From the root down."""
    nearest: dict[Node, Node | None] = {}

    def chain(node: Node | None) -> Iterator[Node]:
        while node:
            yield node
            node = nearest[node]

    def common(u: Node | None, v: Node | None) -> Node | None:
        return next(filter(set(chain(u)).__contains__, chain(v)), None)

    for node in walk(root, stop=lambda node: node.op in _ENDS):
        varying: list[Node | None] = [arg for arg in node.args if arg in nearest]
        if node.op in _ENDS or (node.op is Op.VARIABLE and node not in constants):
            nearest[node] = None
        elif varying:
            nearest[node] = reduce(common, varying)
    return list(chain(root)) if root in nearest else [root]


def _as_function(node: Node, below: Node, constants: dict[Node, Node]) -> Node | None:
    if _is_plain_view(node) or (node.op is Op.DEFINED and not node.args[1].reads):
        return _INNER
    outer = substitute(node, {**constants, below: _INNER})
    return outer if all(part is _INNER or _may_be_in_f(part.op) for part in walk(outer)) else None


def _may_be_in_f(op: Operation) -> bool:
    if not isinstance(op, Function):
        return op in _CONTINUOUS
    return bool(op.slope or (op.parity == "even" and op.definition and all(op.tails) and not op.inner_poles))


def _without_views(tree: Node) -> Node:
    """`rescale(z)` becomes |sin(z)|, of which only the range [0, 1] is used."""

    def inside(node: Node) -> Node:
        return node.args[0] if _is_plain_view(node) else abs(Node(SIN, node.args[0]))

    return Rules((Op.VIEW, inside)).rewrite(tree)


def _by_signs(node: Node, facts: Facts) -> Interval:
    signs = facts(_without_views(node)).signs
    return -inf if -1 in signs else 0.0, inf if 1 in signs else 0.0


def _monotone(outer: Node, reach: Interval, *, is_total: bool) -> tuple[int, Interval]:
    """The slope, or 0 if none is shown, and the image. With `is_total`, it must have a value throughout."""
    if outer is _INNER:
        return 1, reach
    is_one_step = outer.args.count(_INNER) == sum(_INNER in walk(arg) for arg in outer.args) == 1
    if not is_one_step or (isinstance(outer.op, Function) and not outer.op.slope):
        return _by_derivative(outer, reach)
    others = [float(_evaluated(arg, 0)) for arg in outer.args if arg is not _INNER]
    low, high = outer.op.domain if isinstance(outer.op, Function) else (-inf, inf)
    if outer.op is Op.POW and outer.args[0] is _INNER and others[0] % 1:
        low = 0
    inside = max(low, reach[0]), min(high, reach[1])
    # A pole at 0 is approached from inside the interval.
    ends = _evaluated(outer, np.array([inside[0] or 0.0, inside[1] or -0.0]))
    poles = (0, *outer.op.poles) if isinstance(outer.op, Function) else (0,)
    has_pole = any(end in poles and not isfinite(value) for end, value in zip(inside, ends, strict=True))
    if (is_total and (has_pole or inside != reach)) or np.isnan(ends).any() or not all(map(isfinite, others)):
        return 0, reach
    return _slope(outer, others, *inside), (float(ends.min()), float(ends.max()))


def _slope(outer: Node, others: list[float], low: float, high: float) -> int:
    """1 or -1 if one operation with these constants is strictly monotone on the interval, else 0."""
    side, sign = (low >= 0) - (high <= 0), prod((other > 0) - (other < 0) for other in others)
    match outer.op:
        case Op.ADD:
            return 1
        case Op.NEG:
            return -1
        case Op.ABS:
            return side
        case Op.MIN:
            return int(high <= min(others))
        case Op.MAX:
            return int(low >= max(others))
        case Op.MUL | Op.DIV:
            return -sign * abs(side) if outer.op is Op.DIV and outer.args[1] is _INNER else sign
        case Op.POW if outer.args[1] is _INNER:
            return (others[0] > 1) - (0 < others[0] < 1)
        case Op.POW if others[0] % 2 == 1:
            return 1 if sign > 0 else -abs(side)
        case Op.POW:
            return sign * side
    return outer.function.slope


def _by_derivative(outer: Node, reach: Interval) -> tuple[int, Interval]:
    """SymPy calls an expression positive only if it is finite too, which rules out poles."""
    if outer.size > _MOST_NODES or not all(map(_suits_sympy, walk(outer))):
        return 0, reach
    if reach[0] < 0 < reach[1]:
        (left, lower), (right, upper) = (
            _by_derivative(outer, half) for half in ((reach[0], 0), (0, reach[1]))
        )
        is_continuous = all(isfinite(_evaluated(node, 0.0)) for node in walk(outer))
        return left if left == right and is_continuous else 0, (min(*lower, *upper), max(*lower, *upper))
    side, t = 1 if reach[0] >= 0 else -1, sympy.Dummy(positive=True)
    expr = fold(outer, lambda node, args: side * t if node is _INNER else apply(node, args))
    top, bottom = expr.diff(t).as_numer_denom()
    slope = sympy.factor_terms(sympy.expand(top) if is_small(top) else top) / bottom
    sign = side * (1 if slope.is_positive else -1 if slope.is_negative else 0)
    if not (sign and expr.is_rational_function(t)):
        return sign, (0.0 if expr.is_nonnegative else -inf, 0.0 if expr.is_nonpositive else inf)
    low, high = sorted(float(sympy.limit(expr, t, abs(end))) for end in reach)
    return sign, (low, high)


def _suits_sympy(node: Node) -> bool:
    if node.op is Op.NUMBER:
        return bits(node.value) <= _MOST_BITS
    if node.op is Op.POW:
        return node.args[1].op is Op.NUMBER and abs(node.args[1].value) <= _MOST_POWER
    return node.op not in (Op.MIN, Op.MAX, Op.INF, Op.ABS) or node is abs(_INNER)


def _is_root(outer: Node) -> bool:
    is_power = outer.op is Op.POW and outer.args[0] is _INNER
    return outer.op is SQRT or (is_power and 0 < abs(approximate(outer.args[1]) or 0) < 1)


def _is_steep_and_even(outer: Node) -> bool:
    """Whether it is a function of |u| that overflows long before u does, so that |u| ranks better."""
    if isinstance(outer.op, Function):
        return outer.op.parity == "even" and outer.args[0] is _INNER
    power = approximate(outer.args[1]) if outer.op is Op.POW and outer.args[0] is _INNER else None
    return power is not None and abs(power) > 2 and power % 2 == 0


def _keeps_precision(outer: Node) -> bool:
    """Whether it is well conditioned everywhere, so that only adjacent floats can get one value."""
    if outer.op in (Op.MUL, Op.DIV):
        return all(arg is _INNER or 1e-20 < abs(approximate(arg) or 0) < 1e20 for arg in outer.args)
    return outer is _INNER or outer is -_INNER or _is_root(outer)


def _preimage(inner: Inner, value: float, reach: Interval) -> Node:
    """The u that f sends to the value. It is infinite if f only tends there, or stays short of it."""
    start = float(inner.f(0.0))
    if value == start:
        return number(0)
    side = 1 if inner.slope * (value - start) > 0 else -1

    def beyond(size: float) -> float:
        return side * inner.slope * (float(inner.f(side * size)) - value)

    def as_float(pattern: int) -> float:
        return float(np.int64(pattern).view(np.float64))

    # Positive floats are in the order of their bit patterns.
    size = as_float(bisect_left(range(_INFINITY_BITS), True, key=lambda i: not beyond(as_float(i)) < 0))
    if reach[side > 0] and isfinite(size) and beyond(2 * size) > 0:
        return number(Fraction(side * size))
    return INF if side > 0 else -INF


def _evaluated(outer: Node, u: Any) -> Any:
    return FloatArrays({_INNER: u})(outer)

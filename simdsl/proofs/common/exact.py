"""Exact arithmetic. An irrational number stays a tree, and ball arithmetic at rising precision signs it.

It is the reference for every witness, so it has its own evaluator. SymPy only shows what is exactly 0.
"""

import math
import operator
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations
from typing import Any

import sympy
from flint import arb, ctx, fmpq, fmpz

from simdsl.ir.constants import bits
from simdsl.ir.function_trees import exactly
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.size_limits import MAX_CONSTANT_BITS
from simdsl.ir.symbols import INF, PI
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import Node, Operation, fold, number, walk

Value = Fraction | Node | float
"""A rational, a tree for a finite real number, or one of the floats inf, -inf and nan."""

_ZERO, _ONE = Fraction(0), Fraction(1)
_LARGEST_SIMPLIFIED = 400


class Undecided(Exception):
    """A number is too near 0 to sign and is not shown to be 0, or a function's row does not give it."""


def is_undefined(value: Value) -> bool:
    return isinstance(value, float) and value != value


def as_tree(value: Value) -> Node:
    if isinstance(value, float):
        return Node(Op.NAN) if value != value else INF if value > 0 else -INF
    return value if isinstance(value, Node) else number(value)


def as_float(value: Value) -> float:
    return value if isinstance(value, float) else float(ball(as_tree(value), 256))


@lru_cache(maxsize=256)
def multiple_of_pi(constant: Node) -> Node | None:
    """The number as a rational times pi, if SymPy evaluates it to one, as it does atan(1)."""
    ratio = to_sympy(constant) / sympy.pi
    return number(Fraction(ratio.p, ratio.q)) * PI if ratio.is_Rational else None


def format_apart(values: Iterable[Value]) -> list[str]:
    """With enough digits, up to 80, that unequal numbers look unequal."""
    listed = list(values)
    for digits in (10, 20, 40, 80):
        texts = [format_value(value, digits) for value in listed]
        alike = ((i, j) for i, j in combinations(range(len(texts)), 2) if texts[i] == texts[j])
        with suppress(Undecided):
            if not any(compare(listed[i], listed[j]) for i, j in alike):
                break
    return texts


def format_value(value: Value, digits: int = 10) -> str:
    """Short rationals exactly, and other numbers rounded."""
    if isinstance(value, Fraction) and bits(value) < 40:
        return str(value)
    if isinstance(value, float):
        return "undefined" if value != value else str(value)
    if digits > 15:
        return str(ball(as_tree(value), 1024).str(digits, radius=False))
    return f"{as_float(value):.{digits}g}"


def sign(value: Value) -> int:
    if not isinstance(value, Node):
        return (value > 0) - (value < 0)
    return _sign(value)


def compare(left: Value, right: Value) -> int:
    """The sign of left - right, where both have a value. An infinity equals itself."""
    return 0 if left == right else sign(apply(Op.ADD, left, apply(Op.NEG, right)))


@lru_cache(maxsize=4096)
def _sign(constant: Node) -> int:
    for precision in (96, 1024, 20_000):
        enclosure = ball(constant, precision)
        if enclosure > 0 or enclosure < 0:
            return 1 if enclosure > 0 else -1
        if precision == 1024 and (enclosure.is_zero() or _is_zero(constant)):
            return 0
    raise Undecided


def _is_zero(constant: Node) -> bool:
    """Every part is a real number inside its function's domain, so SymPy's identities hold for it."""
    if constant.size > _LARGEST_SIMPLIFIED:
        return False
    # SymPy signs parts in floats, and would never end on a sum with exp(-1e9) in it.
    if any(map(_is_astronomical, walk(constant))):
        return False
    expr = to_sympy(constant)
    if expr == 0 or sympy.expand(sympy.expand_log(expr.as_numer_denom()[0], factor=True)) == 0:
        return True
    with suppress(sympy.polys.polyerrors.BasePolynomialError, NotImplementedError):
        return bool(expr.is_algebraic and sympy.minimal_polynomial(expr).is_Symbol)
    return False


def _is_astronomical(part: Node) -> bool:
    """Whether its magnitude, or its distance from an exponential asymptote, has a huge exponent."""
    tails = part.op.tails if isinstance(part.op, Function) else ()
    is_exponential = any(tail and tail.pace == "exponential" for tail in tails)
    exponent = ball(part.args[0], 256) if is_exponential else abs(ball(part, 256)).log()
    return bool(abs(exponent) > MAX_CONSTANT_BITS)


def ball(constant: Node, precision: int) -> Any:
    """An interval that is sure to hold the number."""
    with ctx.workprec(precision):
        return fold(constant, _ball)


def _ball(node: Node, args: list[Any]) -> Any:
    match node.op:
        case Op.NUMBER:
            return arb(fmpq(node.value.numerator, node.value.denominator))
        case Op.PI:
            return arb.pi()
        case Op.ADD | Op.MUL:
            return reduce(getattr(operator, node.op), args)
        case Op.NEG:
            return -args[0]
        case Op.DIV:
            return args[0] / args[1]
        case Op.POW:
            return args[0] ** args[1]
    return node.function.apply(_Balls(), args[0])


class _Balls:
    """The module of functions, for a row's formulas, in which values are balls."""

    def __getattr__(self, name: str) -> Any:
        method = getattr(arb, name)
        return method() if name == "pi" else lambda u: method(arb(u))


def apply(op: Operation, *args: Value) -> Value:
    """One operation of a resolved tree. Infinities and nan behave as in IEEE 754."""
    if op in COMPARISONS:
        undefined = any(map(is_undefined, args))
        return Fraction(op is Op.NE if undefined else getattr(operator, op)(compare(*args), 0))
    if op in (Op.AND, Op.OR, Op.NOT):
        truths = [is_undefined(arg) or sign(arg) != 0 for arg in args]
        return Fraction(all(truths) if op is Op.AND else any(truths) if op is Op.OR else not truths[0])
    if any(map(is_undefined, args)):
        return math.nan
    match op:
        case Op.ADD | Op.MUL:
            return reduce(_add if op is Op.ADD else _multiply, args)
        case Op.NEG:
            return -args[0]
        case Op.ABS:
            return -args[0] if sign(args[0]) < 0 else args[0]
        case Op.SIGN:
            return Fraction(sign(args[0]))
        case Op.MIN | Op.MAX:
            return reduce(lambda u, v: u if (compare(u, v) < 0) == (op is Op.MIN) else v, args)
        case Op.DIV:
            return _divide(*args)
        case Op.POW:
            return _power(*args)
    assert isinstance(op, Function), op
    return _function(op, args[0])


def _add(u: Value, v: Value) -> Value:
    if isinstance(u, float) or isinstance(v, float):
        return sum(term for term in (u, v) if isinstance(term, float))
    if isinstance(u, Fraction) and isinstance(v, Fraction):
        return u + v
    return v if u == 0 else u if v == 0 else as_tree(u) + as_tree(v)


def _multiply(u: Value, v: Value) -> Value:
    if isinstance(u, float) or isinstance(v, float):
        return math.nan if is_undefined(u) or is_undefined(v) else sign(u) * sign(v) * math.inf
    if isinstance(u, Fraction) and isinstance(v, Fraction):
        return u * v
    return _ZERO if 0 in (u, v) else v if u == 1 else u if v == 1 else as_tree(u) * as_tree(v)


def _divide(u: Value, v: Value) -> Value:
    if isinstance(v, float):
        return math.nan if isinstance(u, float) else _ZERO
    if sign(v) == 0:
        return sign(u) * math.inf
    if isinstance(u, float) or isinstance(v, Fraction):
        return _multiply(u, 1 / v if isinstance(v, Fraction) else v)
    return _ZERO if u == 0 else _ONE if u is v else as_tree(u) / v


def _power(base: Value, exponent: Value) -> Value:
    if sign(exponent) == 0 or base == 1:
        return _ONE
    if isinstance(exponent, float):
        growth = compare(apply(Op.ABS, base), _ONE) * sign(exponent)
        return math.inf if growth > 0 else _ZERO if growth < 0 else _ONE
    is_whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if sign(base) < 0:
        if isinstance(exponent, Node) and ball(exponent, 256).contains_integer():
            raise Undecided
        if not (is_whole or isinstance(base, float)):
            return math.nan
        size = _power(-base, exponent)
        return -size if isinstance(exponent, Fraction) and exponent % 2 == 1 else size
    if isinstance(base, float) or sign(base) == 0:
        return math.inf if (sign(exponent) > 0) == isinstance(base, float) else _ZERO
    is_small = isinstance(exponent, Fraction) and exponent.denominator < 100
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and is_small:
        degree = exponent.denominator
        root = Fraction(*(int(fmpz(part).root(degree)) for part in base.as_integer_ratio()))
        if root**degree == base and bits(root) * abs(exponent.numerator) < MAX_CONSTANT_BITS:
            return root**exponent.numerator
    return as_tree(base) ** as_tree(exponent)


@lru_cache(maxsize=1024, typed=True)
def _function(row: Function, u: Value) -> Value:
    for end, inward in zip(row.domain, (1, -1), strict=True):
        place = compare(u, end if math.isinf(end) else Fraction(end))
        if place == -inward:
            return math.nan
        if place == 0 and math.isinf(end):
            return _at_infinity(row, end)
        if place == 0 and end in row.poles:
            if not row.slope:
                raise Undecided
            return -inward * row.slope * math.inf
        if place == 0:
            u = Fraction(end)
    if row is SQRT:
        return _power(u, Fraction(1, 2))
    if not (row.definition or hasattr(arb, row.name)):
        raise Undecided
    result = Node(row, as_tree(u))
    if u in (0, 1) and (whole := ball(result, 64)).is_integer():  # Only a ball of radius 0 is one.
        return Fraction(int(whole.unique_fmpz()))
    if row.inner_poles and not ball(result, 1024).is_finite():
        raise Undecided
    return result


def _at_infinity(row: Function, end: float) -> Value:
    if tail := row.tails[end > 0]:
        if math.isinf(tail.limit):
            return tail.limit
        if (limit := exactly(tail.limit, math.inf)) is exactly(tail.limit, -math.inf):
            return limit.value if limit.op is Op.NUMBER else limit
        raise Undecided
    try:
        with suppress(AttributeError):
            row.apply(math, end)
    except ValueError:  # As for sin(inf).
        return math.nan
    raise Undecided

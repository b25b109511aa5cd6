"""Arithmetic on the parts of a formula that read no data."""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

from simdsl.errors import FormulaError
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import ARITHMETIC, TRUTHS, Op
from simdsl.ir.size_limits import MAX_CONSTANT_BITS
from simdsl.ir.tree import Node, fold, number

_RATIONAL = (ARITHMETIC | TRUTHS) - {Op.POW}
"""The operations that keep rational numbers rational."""
_ROUNDING = (Op.ADD, Op.MUL, Op.DIV, Op.POW)

# The first part has 32 bits, so that its product with an exponent below 2^20 is exact.
LOG_2, LOG_2_REST = float.fromhex("0x1.62e42feep-1"), 1.9082149292705877e-10

_TOO_LARGE = (
    "This constant is too large or too fine to hold: the limits are 1e308, 1e-308 and "
    f"{MAX_CONSTANT_BITS:,} bits."
)


def literal(text: str) -> Node:
    mantissa, _, exponent = text.replace("−", "-").lower().partition("e")
    if len(exponent.lstrip("+-0")) > 4:
        raise FormulaError(_TOO_LARGE)
    return checked_number(Fraction(Decimal(f"{mantissa}e{exponent or 0}")))


def checked_number(value: Fraction) -> Node:
    """The number as a node, if float64 and exact arithmetic can both hold it."""
    if bits(value) > MAX_CONSTANT_BITS or (value and not 1e-308 <= abs(value) <= sys.float_info.max):
        raise FormulaError(_TOO_LARGE)
    return number(value)


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def rational_value(node: Node) -> Fraction | None:
    """The result of one operation on numbers, if it is rational and of a workable size."""
    if not node.args or any(arg.op is not Op.NUMBER for arg in node.args):
        return None
    values: list[Fraction] = [arg.value for arg in node.args]
    if node.op is Op.POW:
        base, exponent = values
        whole = exponent.denominator == 1 and (base != 0 or exponent >= 0)
        return base ** int(exponent) if whole and bits(base) * abs(exponent) <= MAX_CONSTANT_BITS else None
    if node.op in _RATIONAL and not (node.op is Op.DIV and values[1] == 0):
        return Fraction(by_meaning(node.op, values))
    return None


def to_float(value: Fraction) -> float:
    """Infinite beyond float64's range."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def approximate(root: Node) -> float | None:
    """The value in float64. None if it reads data or a parameter, meets a pole, or leaves the range."""
    return _FloatsInRange()(root)


class _Floats(Arithmetic[float | None]):
    """None stands for every value that it cannot vouch for."""

    def apply(self, node: Node, args: list[Any]) -> float | None:
        op = node.op
        if op is Op.NUMBER:
            return float(node.value)
        if op is Op.NAN or None in args or (isinstance(op, Op) and not op.meaning):
            return None
        try:
            if isinstance(op, Function):
                return float(op.apply(math, *args))
            return float(math.pow(*args) if op is Op.POW else by_meaning(op, args))
        except OverflowError:
            return math.inf  # Of either sign: callers only ask whether it overflowed.
        except (ValueError, ZeroDivisionError):
            return None


class _FloatsInRange(_Floats):
    def apply(self, node: Node, args: list[float | None]) -> float | None:
        value, op = super().apply(node, args), node.op
        if value is None or not (op.may_overflow if isinstance(op, Function) else op in _ROUNDING):
            return value
        is_lost = math.isinf(value) or (op is not Op.ADD and abs(value) < sys.float_info.min)
        is_explained = math.inf in map(abs, filter(None, args)) or (op is not Op.ADD and 0 in args)
        return None if is_lost and not is_explained else value


def refuse_huge_powers(root: Node) -> None:
    """Exact arithmetic would hang on (2a)^1e9 or exp(exp(1000))."""
    floats = _Floats()

    def step(node: Node, args: list[tuple[float, float | None]]) -> tuple[float, float | None]:
        sizes, values = [size for size, _ in args], [value for _, value in args]
        size = bits(node.value) if node.op is Op.NUMBER else max(sizes, default=1)
        if node.op in (Op.MUL, Op.DIV):
            size = sum(sizes) - len(sizes) + 1
        elif node.op is Op.POW:
            size = sizes[0] * max(1, abs(values[1] or 0))
        overflowed = isinstance(node.op, Function) and values[0] in (math.inf, -math.inf) and _is_finite(node)
        if size > MAX_CONSTANT_BITS or overflowed:
            raise FormulaError(_TOO_LARGE)
        return size, floats.apply(node, values)

    fold(root, step)


def _is_finite(constant: Node) -> bool:
    return fold(constant, lambda node, args: node.op is not Op.INF and all(args))

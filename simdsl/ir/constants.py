"""Arithmetic on the parts of a formula that read no data."""

import math
import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from simdsl.errors import FormulaError
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.size_limits import MAX_CONSTANT_BITS
from simdsl.ir.tree import COMPARISONS, Node, fold, number

EXACT_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda *terms: sum(terms[1:], terms[0]),
    "mul": lambda *factors: math.prod(factors[1:], start=factors[0]),
    "neg": operator.neg,
    "div": operator.truediv,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sign": lambda u: (u > 0) - (u < 0),
    "not": operator.not_,
    "and": lambda *claims: all(claims),
    "or": lambda *claims: any(claims),
    **{name: getattr(operator, name) for name in COMPARISONS},
}
"""The operations that keep rational numbers rational."""

NAMED = {"pi": math.pi, "inf": math.inf, "nan": math.nan}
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
    return held(Fraction(Decimal(f"{mantissa}e{exponent or 0}")))


def held(value: Fraction) -> Node:
    """The number as a node, if float64 and exact arithmetic can both hold it."""
    if bits(value) > MAX_CONSTANT_BITS or (value and not 1e-308 <= abs(value) <= sys.float_info.max):
        raise FormulaError(_TOO_LARGE)
    return number(value)


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def rational_value(node: Node) -> Fraction | None:
    """The result of one operation on numbers, if it is rational and of a workable size."""
    if not node.args or any(arg.op != "number" for arg in node.args):
        return None
    values: list[Fraction] = [arg.value for arg in node.args]
    if node.op == "pow":
        base, exponent = values
        whole = exponent.denominator == 1 and (base != 0 or exponent >= 0)
        return base ** int(exponent) if whole and bits(base) * abs(exponent) <= MAX_CONSTANT_BITS else None
    if node.op in EXACT_OPERATIONS and not (node.op == "div" and values[1] == 0):
        return Fraction(EXACT_OPERATIONS[node.op](*values))
    return None


def approximate(root: Node) -> float | None:
    """The value in float64. None if it reads data or a parameter, is undefined, or leaves the range."""

    def step(node: Node, args: list[float | None]) -> float | None:
        value = _approximate(node, args)
        if value is None or node.op not in ("add", "mul", "div", "pow", "exp"):
            return value
        is_lost = math.isinf(value) or (node.op != "add" and abs(value) < sys.float_info.min)
        is_explained = math.inf in map(abs, filter(None, args)) or (node.op != "add" and 0 in args)
        return None if is_lost and not is_explained else value

    return fold(root, step)


def _approximate(node: Node, args: list[float | None]) -> float | None:
    if node.op in ("number", "pi", "inf"):
        return float(node.value) if node.op == "number" else float(getattr(math, node.op))
    if not args or None in args:
        return None
    try:
        if node.op in FUNCTIONS:
            return float(FUNCTIONS[node.op].exact(math, *args))
        if node.op == "if":
            return args[1] if args[0] else args[2]
        operation = math.pow if node.op == "pow" else EXACT_OPERATIONS.get(node.op)
        return float(operation(*args)) if operation else None  # type: ignore[arg-type]
    except OverflowError:
        return math.inf
    except (ValueError, ZeroDivisionError):
        return None


def refuse_huge_powers(root: Node) -> None:
    """Exact arithmetic would hang on (2a)^1e9 or exp(exp(1000))."""

    def step(node: Node, args: list[tuple[float, float | None]]) -> tuple[float, float | None]:
        sizes, values = [size for size, _ in args], [value for _, value in args]
        size = bits(node.value) if node.op == "number" else max(sizes, default=1)
        if node.op in ("mul", "div"):
            size = sum(sizes) - len(sizes) + 1
        elif node.op == "pow":
            size = sizes[0] * max(1, abs(values[1] or 0))
        overflowed = node.op in FUNCTIONS and values[0] in (math.inf, -math.inf) and _is_finite(node)
        if size > MAX_CONSTANT_BITS or overflowed:
            raise FormulaError(_TOO_LARGE)
        return size, _approximate(node, values)

    fold(root, step)


def _is_finite(constant: Node) -> bool:
    return fold(constant, lambda node, args: node.op != "inf" and all(args))

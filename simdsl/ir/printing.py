"""A tree back to text, one node at a time."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import gcd
from typing import Any, Protocol

from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import COMPARISONS, Op

_IF, _OR, _AND, _NOT, _COMPARE, _ADD, _MUL, _NEG, _POW, _ATOM = range(10)
_NAMES: dict[object, str] = {Op.MAXIMUM: "max", Op.MINIMUM: "min", Op.NAN: "undefined"}
_ABBREVIATIONS = {(SQRT, "sum((x - y)^2)"): "dist", (Op.SUM, "x*y"): "dot"}

Printed = tuple[str, int]
"""Text, and how tightly it binds."""


class _Node(Protocol):
    """As `tree.Node`, which prints itself by this module."""

    op: Op | Function
    value: Any

    @property
    def args(self) -> Sequence["_Node"]: ...

    @property
    def keeps_brackets(self) -> bool: ...


def looks_like_fraction(exponent: Fraction, divisor: Fraction | None) -> bool:
    """Whether u^p/q could be meant as u^(p/q), given the number p and the value of q if it is a number.

    Nobody raises to the power 1, and nobody writes a fraction such as 2/2 or 2/4.
    """
    if abs(exponent) == 1:
        return True
    if divisor is None or exponent % 1 or divisor % 1:
        return False
    return divisor > 1 and gcd(int(exponent), int(divisor)) == 1


def _wrap(printed: Printed, least: int) -> str:
    return printed[0] if printed[1] >= least else f"({printed[0]})"


def _number(value: Fraction) -> Printed:
    tightness = _NEG if value < 0 else _ATOM
    if abs(value) < 1e300 and Fraction(Decimal(short := repr(float(value)))) == value:
        return short.removesuffix(".0"), tightness
    # Through Decimal, because str() refuses integers of some thousand digits.
    whole, divisor = Decimal(value.numerator), Decimal(value.denominator)
    return (f"{whole}", tightness) if divisor == 1 else (f"{whole}/{divisor}", _MUL)


def _quotient(top: str, bottom: str, divisor: _Node) -> str:
    exponent = re.search(r"\^([0-9.]+(e[-+]?[0-9]+)?)$", top)
    value = divisor.value if divisor.op is Op.NUMBER else None
    is_unclear = exponent and looks_like_fraction(Fraction(Decimal(exponent[1])), value)
    return f"({top})/{bottom}" if is_unclear else f"{top}/{bottom}"


def format_column(column: Any) -> str:
    if isinstance(column, tuple):
        return ":".join("" if end is None else format_column(end) for end in column)
    return str(column) if isinstance(column, int) else f"'{column}'" if '"' in column else f'"{column}"'


def printed(node: _Node, args: list[Printed]) -> Printed:
    if args and (abbreviation := _ABBREVIATIONS.get((node.op, args[0][0]))):
        return abbreviation, _ATOM
    match node.op:
        case Op.NUMBER:
            return _number(node.value)
        case Op.VARIABLE | Op.PARAMETER:
            return "φ" if node.value == "phi" else node.value, _ATOM
        case Op.PI | Op.INF | Op.NAN:
            return _NAMES.get(node.op, node.op), _ATOM
        case Op.ADD:
            terms = (_wrap(arg, _MUL) for arg in args[1:])
            signed = (f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in terms)
            return _wrap(args[0], _ADD + node.keeps_brackets) + "".join(signed), _ADD
        case Op.MUL:
            first = _wrap(args[0], _MUL + node.keeps_brackets)
            return "*".join([first, *(_wrap(arg, _POW) for arg in args[1:])]), _MUL
        case Op.DIV if node.args[0].op is Op.SUM and args[1][0] == "n" and args[0][0] != "dot":
            return "mean" + args[0][0].removeprefix("sum"), _ATOM
        case Op.DIV:
            return _quotient(_wrap(args[0], _MUL), _wrap(args[1], _POW), node.args[1]), _MUL
        case Op.NEG:
            operand = args[0][0] if args[0][1] == _MUL and args[0][0][0] != "-" else _wrap(args[0], _POW)
            return f"-{operand}", _MUL if args[0][1] == _MUL else _NEG
        case Op.POW:
            return f"{_wrap(args[0], _ATOM)}^{_wrap(args[1], _POW)}", _POW
        case Op.IF | Op.RARE:
            return f"{_wrap(args[1], _OR)} if {_wrap(args[0], _OR)} else {args[2][0]}", _IF
        case Op.AND | Op.OR:
            tightness = _AND if node.op is Op.AND else _OR
            return f" {node.op} ".join(_wrap(arg, tightness + 1) for arg in args), tightness
        case Op.NOT:
            return f"not {_wrap(args[0], _NOT)}", _NOT
        case Op() as op if op in COMPARISONS:
            return f"{_wrap(args[0], _ADD)} {op.infix} {_wrap(args[1], _ADD)}", _COMPARE
        case Op.ARRAY:
            return node.value.name, _ATOM
        case Op.VIEW:
            view = node.value
            extras = [view.array.name] if view.array else map(format_column, view.columns)
            if view.term:  # Its further arguments are only the free parameters of the term.
                args, extras = args[:1], [str(view.term)]
            elif view.changes:
                args, extras = args[:1], [f"{old}={new}" for old, new in view.changes if new is not old]
            return f"{view.name}({', '.join([*(text for text, _ in args), *extras])})", _ATOM
        case Op.AT | Op.MEAN:
            return node.args[0].value.format(node.args[1:]), _ATOM
        case Op.VALUE:
            return node.value.format(node.args), _ATOM
        case Op.CALL if not args:
            return node.value, _ATOM
        case Op.CALL:
            listed = ", ".join(text for text, _ in args)
            return f"{node.value}({listed})" if node.value else f"[{listed}]", _ATOM
        case Op.REQUIRES:
            return f'requires({args[0][0]}, "{node.value.domain}")', _ATOM
        case Op.DEFINED if node.args[1].op is Op.NAN:
            args = args[:1]
    return f"{_NAMES.get(node.op, node.op)}({', '.join(text for text, _ in args)})", _ATOM

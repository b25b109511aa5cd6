"""A tree back to text."""

import re
from decimal import Decimal
from fractions import Fraction

from simdsl.ir.powers import looks_like_fraction
from simdsl.ir.tree import DIST, DOT, NAN, N, Node, fold

_IF, _OR, _AND, _NOT, _COMPARE, _ADD, _MUL, _NEG, _POW, _ATOM = range(10)
_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_CALLS = {"maximum": "max", "minimum": "min"}

Printed = tuple[str, int]
"""Text, and how tightly it binds."""


def to_text(tree: Node) -> str:
    return fold(tree, _print)[0]


def _wrap(printed: Printed, least: int) -> str:
    return printed[0] if printed[1] >= least else f"({printed[0]})"


def _number(value: Fraction) -> Printed:
    tightness = _NEG if value < 0 else _ATOM
    if abs(value) < 1e300 and Fraction(Decimal(short := repr(float(value)))) == value:
        return short.removesuffix(".0"), tightness
    # Through Decimal, because str() refuses integers of some thousand digits.
    whole, divisor = Decimal(value.numerator), Decimal(value.denominator)
    return (f"{whole}", tightness) if divisor == 1 else (f"{whole}/{divisor}", _MUL)


def _quotient(top: str, bottom: str, divisor: Node) -> str:
    exponent = re.search(r"\^([0-9.]+(e[-+]?[0-9]+)?)$", top)
    value = divisor.value if divisor.op == "number" else None
    is_unclear = exponent and looks_like_fraction(Fraction(Decimal(exponent[1])), value)
    return f"({top})/{bottom}" if is_unclear else f"{top}/{bottom}"


def _column(column: str | int) -> str:
    return str(column) if isinstance(column, int) else f"'{column}'" if '"' in column else f'"{column}"'


def _print(node: Node, args: list[Printed]) -> Printed:
    if node in (DIST, DOT):
        return "dist" if node is DIST else "dot", _ATOM
    match node.op:
        case "number":
            return _number(node.value)
        case "variable" | "parameter":
            return "φ" if node.value == "phi" else node.value, _ATOM
        case "pi" | "inf" | "nan":
            return "undefined" if node is NAN else node.op, _ATOM
        case "add":
            terms = (_wrap(arg, _MUL) for arg in args[1:])
            signed = (f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in terms)
            return _wrap(args[0], _ADD) + "".join(signed), _ADD
        case "mul":
            return "*".join([_wrap(args[0], _MUL), *(_wrap(arg, _POW) for arg in args[1:])]), _MUL
        case "div" if node.args[0].op == "sum" and node.args[1] is N and node.args[0] is not DOT:
            return "mean" + args[0][0].removeprefix("sum"), _ATOM
        case "div":
            return _quotient(_wrap(args[0], _MUL), _wrap(args[1], _POW), node.args[1]), _MUL
        case "neg":
            operand = args[0][0] if args[0][1] == _MUL and args[0][0][0] != "-" else _wrap(args[0], _POW)
            return f"-{operand}", _MUL if args[0][1] == _MUL else _NEG
        case "pow":
            return f"{_wrap(args[0], _ATOM)}^{_wrap(args[1], _POW)}", _POW
        case "if" | "rare":
            return f"{_wrap(args[1], _OR)} if {_wrap(args[0], _OR)} else {args[2][0]}", _IF
        case "and" | "or":
            tightness = _AND if node.op == "and" else _OR
            return f" {node.op} ".join(_wrap(arg, tightness + 1) for arg in args), tightness
        case "not":
            return f"not {_wrap(args[0], _NOT)}", _NOT
        case op if op in _SIGNS:
            return f"{_wrap(args[0], _ADD)} {_SIGNS[op]} {_wrap(args[1], _ADD)}", _COMPARE
        case "array":
            return node.value.name, _ATOM
        case "view":
            view = node.value
            extras = [view.array.name] if view.array else map(_column, view.columns)
            return f"{view.name}({', '.join([*(text for text, _ in args), *extras])})", _ATOM
        case "requires":
            return f'requires({args[0][0]}, "{node.value.domain}")', _ATOM
        case "defined" if node.args[1] is NAN:
            args = args[:1]
    return f"{_CALLS.get(node.op, node.op)}({', '.join(text for text, _ in args)})", _ATOM

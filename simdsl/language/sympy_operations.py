"""SymPy's operations as trees of the language, which are made only to be printed."""

from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any, NoReturn

from simdsl.errors import FormulaError
from simdsl.ir.logic import joined
from simdsl.ir.ops import REDUCTIONS, TRUTHS, Op
from simdsl.ir.size_limits import MAX_CHARACTERS
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, Operation, parameter, substitute, walk
from simdsl.language.expansion import expand
from simdsl.language.words import (
    UNARY,
)

_OPERATIONS: dict[str, Operation] = {
    **UNARY,
    "Add": Op.ADD,
    "Abs": Op.ABS,
    "Min": Op.MIN,
    "Max": Op.MAX,
    "And": Op.AND,
    "Or": Op.OR,
    "Not": Op.NOT,
    "StrictLessThan": Op.LT,
    "LessThan": Op.LE,
    "StrictGreaterThan": Op.GT,
    "GreaterThan": Op.GE,
    "Equality": Op.EQ,
    "Unequality": Op.NE,
    "KroneckerDelta": Op.EQ,
    "ITE": Op.IF,
}
_DEFINITIONS = {
    **dict.fromkeys(("re", "conjugate", "UnevaluatedExpr"), "u"),
    "im": "0*u",
    "log": "log(u)/log(v)",
    "exp2": "2^u",
    "hypot": "sqrt(u^2 + v^2)",
    "erfc": "1 - erf(u)",
    "cot": "cos(u)/sin(u)",
    "sec": "1/cos(u)",
    "csc": "1/sin(u)",
    "sinc": "1 if u == 0 else sin(u)/u",
    "coth": "1/tanh(u)",
    "sech": "1/cosh(u)",
    "csch": "1/sinh(u)",
    "acot": "pi/2 if u == 0 else atan(1/u)",
    "asec": "acos(1/u)",
    "acsc": "asin(1/u)",
    "acoth": "atanh(1/u)",
    "asech": "acosh(1/u)",
    "acsch": "asinh(1/u)",
    "GoldenRatio": "(1 + sqrt(5))/2",
    "Implies": "not u or v",
    "Heaviside": "1 if u > 0 else 0 if u < 0 else v",
    "atan2": "atan(u/v) if v > 0 else sign(u)*pi/2 if v == 0 else atan(u/v) + (pi if u >= 0 else -pi)",
}
"""SymPy's other functions, of u and v."""
NAMES = frozenset({*_OPERATIONS, *_DEFINITIONS, "Xor", "Equivalent"})
"""Of the classes that `applied` knows."""


@dataclass(frozen=True)
class _NoNames:
    names: dict[str, Any] = field(default_factory=dict)
    ambiguous: dict[str, Any] = field(default_factory=dict)


NO_NAMES = _NoNames()


def text_within_limit(tree: Node) -> str:
    if len(text := str(tree)) > MAX_CHARACTERS:
        refuse(f"as text it has over {MAX_CHARACTERS:,} characters, which is the limit")
    return text


def refuse(cause: str, hint: str = "") -> NoReturn:
    raise FormulaError(f"This SymPy expression cannot be read: {cause}.{hint}")


def verbatim(text: str, *operands: Node) -> Node:
    """A name or a call. What it means is left to the reader of the text."""
    return Node(Op.PARAMETER, *operands, value=text)


@cache
def _definition(name: str) -> Node:
    return expand(_DEFINITIONS[name], NO_NAMES).tree


def _total(terms: list[Node]) -> Node:
    """SymPy holds x - y as -y + x. But reductions and calls stay in order, as they fall to 0 in it."""
    whole = Node(Op.ADD, *terms)
    if whole.is_vector or not any(u.op in REDUCTIONS or "(" in str(u.value) for u in walk(whole)):
        whole = whole.with_args(*sorted(terms, key=_is_negative))
    return grouped(whole)


def grouped(node: Node) -> Node:
    """A tree prints (u*v)*w without its brackets, which can matter beside an infinite part."""
    if node.op in (Op.ADD, Op.MUL) and node.args[0].op is node.op:
        return node.with_args(verbatim(f"({text_within_limit(node.args[0])})", node.args[0]), *node.args[1:])
    return node


def _is_negative(term: Node) -> bool:
    return term.op is Op.NEG or (term.op is Op.NUMBER and term.value < 0)


def applied(name: str, args: list[Node]) -> Node:
    if name == "Add":
        return _total(args)
    if name in ("Xor", "Equivalent"):
        args = [u if u.op in TRUTHS else Node(Op.NE, u, ZERO) for u in args]
    if name == "Xor":
        return reduce(lambda u, v: Node(Op.NE, u, v), args)
    if name == "Equivalent":
        return joined(Op.AND, [Node(Op.EQ, args[0], other) for other in args[1:]], ONE)
    if name == "KroneckerDelta":
        return Node(Op.EQ, *args[:2])
    if name in _OPERATIONS and (name != "log" or len(args) == 1):
        return Node(_OPERATIONS[name], *args)
    return substitute(_definition(name), dict(zip(map(parameter, "uv"), args, strict=False)))

"""One pair through a program with float64's precision but without its range, so that nothing overflows."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import mpmath

from simdsl.language.constants import EXACT_OPERATIONS
from simdsl.language.functions import FUNCTIONS
from simdsl.language.limits import make_room_for
from simdsl.language.tree import REDUCTIONS, Node

_mp = mpmath.MPContext()
_HUGE = 1e18
"""Beyond this an exponent or an angle counts as infinite, as its result would take too long."""

Pair = Mapping[str, float | Sequence[float]]
"""The values of the variables."""


def evaluate(program: Node, pair: Pair, entry: int = 0) -> float:
    """NaN if it is undefined. A term is taken at the given entry."""

    def value(node: Node, place: int) -> Any:
        return compute(node, place if node.is_vector else 0)

    @cache
    def compute(node: Node, place: int) -> Any:
        if node.op == "variable":
            given = pair[node.value]
            return _mp.mpf(given[place] if isinstance(given, Sequence) else given)
        if node.op in ("if", "rare"):
            return value(node.args[1 if value(node.args[0], place) != 0 else 2], place)
        if node.op in REDUCTIONS:
            terms = [value(node.args[0], i) for i in range(int(pair["n"]))]  # type: ignore[arg-type]
            return _apply(node, terms, {"sum": "add"}.get(node.op, node.op[:3]))
        return _apply(node, [value(arg, place) for arg in node.args], node.op)

    make_room_for(program.depth)
    return float(value(program, entry))


def _apply(node: Node, args: list[Any], op: str) -> Any:
    if op == "number":
        return _mp.mpf(mpmath.libmp.from_rational(node.value.numerator, node.value.denominator, 53, "n"))
    if not args:
        return +getattr(_mp, op)
    if op in ("min", "max", "sign", "pow", *FUNCTIONS) and any(map(_mp.isnan, args)):
        return _mp.nan
    try:
        if op == "pow":
            too_far = args[0] > 0 and abs(logarithm := args[1] * _mp.log(args[0])) > _HUGE
            result = _mp.exp(logarithm * _mp.inf) if too_far else args[0] ** args[1]
        elif op in FUNCTIONS:
            too_far = abs(args[0]) > _HUGE and FUNCTIONS[op].domain[0] == -_mp.inf
            result = FUNCTIONS[op].exact(_mp, args[0] * _mp.inf if too_far else args[0])
        else:
            result = EXACT_OPERATIONS[op](*args)
    except ZeroDivisionError:
        return _mp.nan
    return _mp.nan if isinstance(result, _mp.mpc) else _mp.mpf(result)

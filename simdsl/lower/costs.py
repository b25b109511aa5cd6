"""The cost model of native code, in simple instructions."""

from collections.abc import Collection
from fractions import Fraction

from simdsl.ir.constants import rational_value
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import Node, fold, number

_MAX_MULTIPLIED_POWER = 32


def steps(root: Node, known: Collection[Node] = ()) -> int:
    """Roughly how many simple instructions it takes, beside the known parts and without `rare` arms."""
    total, seen, stack = 0, set(), [root]
    while stack:
        node = stack.pop()
        if node not in seen and node not in known:
            seen.add(node)
            total += own_steps(node)
            stack.extend(node.args[::2] if node.op is Op.RARE else node.args)
    return total


def own_steps(node: Node) -> int:
    if node.op is Op.POW:
        if (exponent := multiplied_exponent(node)) is None:
            return 80
        return int(exponent).bit_length() + 12 * (exponent.denominator > 1 or exponent < 0)
    if node.op in (Op.DIV, SQRT):
        return 12
    if isinstance(node.op, Function) or node.op in REDUCTIONS:
        return 40
    return max(1, len(node.args) - 1) if node.args and node.op is not Op.NEG else 0


def multiplied_exponent(power: Node) -> Fraction | None:
    """The exponent, if it is small and in whole quarters, so that products and roots give the power."""
    exponent = power.args[1] if power.args[1].reads else fold(power.args[1], _worked_out)
    is_small = exponent.op is Op.NUMBER and abs(exponent.value) <= _MAX_MULTIPLIED_POWER
    return exponent.value if is_small and 4 % exponent.value.denominator == 0 else None


def _worked_out(node: Node, args: list[Node]) -> Node:
    value = rational_value(node.with_args(*args))
    return node if value is None else number(value)

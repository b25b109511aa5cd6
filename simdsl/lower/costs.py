"""Cost models: simple instructions for native code, and nanoseconds and memory for array code."""

from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache

from simdsl.ir.constants import rational_value
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import ARITHMETIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.tree import Node, number, walk
from simdsl.lower.shapes import eager_operands, lacks_numpy, reachable

_MAX_MULTIPLIED_POWER = 32
_ENTRIES_IN_ONE_ARRAY = 2**16
# A function that NumPy lacks is called from Python for each entry.
_PYTHON_CALL = 100
_CONSTANT_FOLDING = Rules(
    (ARITHMETIC | TRUTHS, lambda node: None if (value := rational_value(node)) is None else number(value))
)


def steps(root: Node, known: Collection[Node] = ()) -> int:
    """Roughly how many simple instructions it takes, beside the known parts and without `rare` arms."""
    nodes = reachable(root, lambda node: () if node in known else eager_operands(node))
    return sum(node_steps(node) for node in nodes if node not in known)


def node_steps(node: Node) -> int:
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
    exponent = power.args[1] if power.args[1].reads else _CONSTANT_FOLDING.rewrite(power.args[1])
    is_small = exponent.op is Op.NUMBER and abs(exponent.value) <= _MAX_MULTIPLIED_POWER
    return exponent.value if is_small and 4 % exponent.value.denominator == 0 else None


@lru_cache(maxsize=512)
def array_cost(program: Node, width: int) -> int:
    """Roughly the nanoseconds that array code takes for a pair. It holds no more entries than that."""
    costs = ((_PYTHON_CALL if lacks_numpy(node) else 1, node.is_vector) for node in walk(program))
    return sum(cost * (1 + width) if is_vector else cost for cost, is_vector in costs)


def pairs_at_once(program: Node, width: int, entries: int = 2**21) -> int:
    """Array code may hold an array for each node, and Ctrl-C waits for one operation on one."""
    return max(1, min(entries // array_cost(program, width), _ENTRIES_IN_ONE_ARRAY // max(1, width)))

"""What passes and engines ask about a program: its shape, and its cost."""

from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from functools import lru_cache

from simdsl.ir.constants import rational_value
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import ARITHMETIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import INF, TWO, ZERO, A, B, C, D, N, X
from simdsl.ir.tree import Node, Operation, number, substitute, walk

NEUTRAL: dict[Operation, Node] = {Op.SUM: ZERO, Op.MAXIMUM: -INF, Op.MINIMUM: INF}
"""The value of each reduction over no entries."""
_MAX_MULTIPLIED_POWER = 32
_ENTRIES_IN_ONE_ARRAY = 2**16
# A function that NumPy lacks is called from Python for each entry.
_PYTHON_CALL = 100
_ARRAY_COSTS: dict[object, int] = {Op.RANK: 20, Op.MEAN: 40}
_MEAN_STEPS = 3000
_CONSTANT_FOLDING = Rules(
    (ARITHMETIC | TRUTHS, lambda node: None if (value := rational_value(node)) is None else number(value))
)


def over(positions: Node, op: Operation, term: Node) -> Node:
    """A reduction that takes only the positions that meet a condition."""
    return Node(op, Node(Op.IF, positions, term, NEUTRAL[op]))


def is_paired(node: Node) -> bool:
    """Whether it reads both rows."""
    return "x" in node.reads and "y" in node.reads


def factors(term: Node) -> tuple[Node, Node] | None:
    """The two factors of a product or a square."""
    if term.op is Op.POW and term.args[1] is TWO:
        return term.args[0], term.args[0]
    return (term.args[0], term.args[1]) if term.op is Op.MUL and len(term.args) == 2 else None


def square_base(node: Node) -> Node | None:
    """u, if the node is sum(u^2)."""
    pair = factors(node.args[0]) if node.op is Op.SUM else None
    return pair[0] if pair and pair[0] is pair[1] else None


def without_abs(node: Node) -> Node:
    return node.args[0] if node.op is Op.ABS else node


def lacks_numpy(node: Node) -> bool:
    return isinstance(node.op, Function) and node.op.numpy is None


def may_raise(row: Function) -> bool:
    """Whether array code calls it in `math`, which may raise inside its domain. NaN stands in for that."""
    return row.numpy is None and bool(row.may_overflow or row.poles or row.inner_poles)


@lru_cache(maxsize=512)
def is_count_program(program: Node) -> bool:
    return program.reads.isdisjoint("xy") and not any(node.op in REDUCTIONS for node in walk(program))


@lru_cache(maxsize=512)
def with_length(program: Node, n: Node) -> Node:
    return substitute(program, {N: n})


def with_length_summed(program: Node) -> Node:
    """A count program that does not read n."""
    return with_length(program, Node(Op.ADD, A, B, C, D))


def reading_vectors(program: Node) -> Node:
    """The same value, as a vector program: engines tell the kind of a program by what it reads."""
    return program + Node(Op.SUM, X * ZERO)


def scalars_in(term: Node, known: Collection[Node] = ()) -> list[Node]:
    """The loop invariants of a term: its largest parts that are the same for every entry."""
    nodes = walk(term, stop=lambda node: not node.is_vector or node in known)
    return [node for node in nodes if not node.is_vector]


def eager_operands(node: Node) -> tuple[Node, ...]:
    """Those that every pair needs, which leaves out a rare arm."""
    return node.args[::2] if node.op is Op.RARE else node.args


def reachable(root: Node, operands: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found, stack = set(), [root]
    while stack:
        if (node := stack.pop()) not in found:
            found.add(node)
            stack.extend(operands(node))
    return found


def steps(root: Node, known: Collection[Node] = ()) -> int:
    """Roughly how many simple instructions it takes, beside the known parts and without `rare` arms."""
    nodes = reachable(root, lambda node: () if node in known else eager_operands(node))
    return sum(node_steps(node) for node in nodes if node not in known)


def node_steps(node: Node) -> int:
    if node.op is Op.MEAN:
        return _MEAN_STEPS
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
    """Roughly the nanoseconds that array code takes for a pair, and a bound on the floats that it holds."""
    costs = ((_entry_cost(node), node.is_vector) for node in walk(program))
    return sum(cost * (1 + width) if is_vector else cost for cost, is_vector in costs)


def _entry_cost(node: Node) -> int:
    return _PYTHON_CALL if lacks_numpy(node) else _ARRAY_COSTS.get(node.op, 1)


def pairs_at_once(program: Node, width: int, entries: int = 2**21) -> int:
    """Array code may hold an array for each node, and Ctrl-C waits for one operation on one."""
    return max(1, min(entries // array_cost(program, width), _ENTRIES_IN_ONE_ARRAY // max(1, width)))

"""The one interpreter. It decides what is evaluated, and an arithmetic says what the values are."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

from simdsl.ir.ops import CHOICES, MANY, Op
from simdsl.ir.tree import Node, Operation

T = TypeVar("T")

_SHORT_CIRCUITS: dict[object, bool] = {Op.AND: False, Op.OR: True}


class Arithmetic(Generic[T]):
    """A subclass is one kind of value: floats, intervals, machine code. Call an instance on a tree.

    Each node is evaluated once, after its operands and without recursion, and is kept in `values`.
    """

    def __init__(self, values: Mapping[Node, T] | None = None) -> None:
        self.values: dict[Node, T] = dict(values or {})

    def apply(self, node: Node, args: list[T]) -> T:
        """The node's value, given those of its operands. A leaf has none."""
        raise NotImplementedError

    def operands(self, node: Node) -> tuple[Node, ...]:
        """Override it to take a node as a leaf, or to evaluate other trees in place of its arguments."""
        return node.args

    def truth(self, value: T) -> bool | None:
        """If it is known, only the arm that a condition takes is evaluated, and `and` and `or` stop early."""
        return None

    def __call__(self, root: Node) -> T:
        values = self.values
        stack = [] if root in values else [self._evaluate(root)]
        while stack:
            for needed in stack[-1]:
                if needed not in values:
                    stack.append(self._evaluate(needed))
                    break
            else:
                stack.pop()
        return values[root]

    def _evaluate(self, node: Node) -> Iterator[Node]:
        """It yields each node whose value it needs, and stores its own."""
        values, operands = self.values, self.operands(node)
        if node.op in CHOICES and operands is node.args:
            yield operands[0]
            if (holds := self.truth(values[operands[0]])) is not None:
                yield (arm := operands[1 if holds else 2])
                values[node] = values[arm]
                return
        for place, operand in enumerate(operands):
            yield operand
            if node.op in _SHORT_CIRCUITS and self.truth(values[operand]) is _SHORT_CIRCUITS[node.op]:
                operands = operands[: place + 1]
                break
        values[node] = self.apply(node, [values[operand] for operand in operands])


def by_meaning(op: Operation, args: Sequence[Any]) -> Any:
    """The table's meaning of an operation, on values that have Python's operators."""
    assert isinstance(op, Op) and op.meaning, op
    is_folded = op.arity == MANY and (len(args) > 1 or op not in _SHORT_CIRCUITS)
    return reduce(op.meaning, args) if is_folded else op.meaning(*args)

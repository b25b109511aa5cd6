"""Comparisons, logic, `if`, abs, sign, min and max, for any arithmetic that can tell the sign of a value."""

from typing import Any, TypeVar

from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import COMPARISONS, LOGIC, Op
from simdsl.ir.tree import Node, Operation, number

T = TypeVar("T")

_BY_SIGNS = COMPARISONS | LOGIC | {Op.ABS, Op.SIGN, Op.MIN, Op.MAX}


class Ordered(Arithmetic[T]):
    """Each jump and kink takes the side that a sign oracle gives, so a value is one smooth piece of the tree.

    A subclass gives `sign` and `smooth`. An oracle that splits cases may override the other questions, so as
    to split only where it must.
    """

    def sign(self, value: T) -> int:
        raise NotImplementedError

    def smooth(self, node: Node, args: list[T]) -> T:
        """A leaf, or any operation that is not settled here. No operand is undefined."""
        raise NotImplementedError

    def is_undefined(self, value: T) -> bool:
        return False

    def is_zero(self, value: T) -> bool:
        return self.sign(value) == 0

    def compare(self, left: Any, right: Any) -> int:
        """The sign of left - right. For min and max alone, a tie may have either sign."""
        return self.sign(left - right)

    def holds(self, comparison: Operation, left: T, right: T) -> bool:
        return bool(by_meaning(comparison, [self.compare(left, right), 0]))

    def side(self, value: T) -> int:
        """Its weak sign, which is all that abs needs: 0 may count as either."""
        return self.sign(value)

    def constant(self, value: int) -> T:
        return self.smooth(number(int(value)), [])

    def truth(self, value: T) -> bool:
        """As in IEEE 754, what is undefined is not 0."""
        return self.is_undefined(value) or not self.is_zero(value)

    def apply(self, node: Node, args: list[T]) -> T:
        op = node.op
        if args and op in LOGIC:
            # `and` and `or` have stopped at the operand that decides.
            return self.constant(self.truth(args[-1]) != (op is Op.NOT))
        for arg in args:
            if self.is_undefined(arg):
                return self.constant(op is Op.NE) if op in COMPARISONS else arg
        if not args or op not in _BY_SIGNS:
            return self.smooth(node, args)
        if op in COMPARISONS:
            return self.constant(self.holds(op, *args))
        if op is Op.SIGN:
            return self.constant(self.sign(args[0]))
        if op is Op.ABS:
            side = self.side(args[0])
            return self.smooth(node.args[0] * side, [args[0], self.constant(side)])
        best, better = args[0], 1 if op is Op.MAX else -1
        for other in args[1:]:
            if self.compare(other, best) == better:
                best = other
        return best

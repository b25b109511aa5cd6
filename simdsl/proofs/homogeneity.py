"""Dimensional analysis: what a resolved tree becomes when its variables are multiplied by positive numbers.

It is an abstract interpretation, and reads the guards and limits of the rule for 0/0 like any other branch.
So a tree that it finds unchanged has the same value at every pair, or has none before and after.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy

from simdsl.ir.facts import Facts
from simdsl.ir.functions import EXP, SQRT, Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import eq
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, Op
from simdsl.ir.symbols import ONE, ZERO, N
from simdsl.ir.sympy_form import Expr, to_sympy
from simdsl.ir.tree import Node, walk

_NONE = sympy.S.Zero
_BASES = {"log": sympy.E, "log2": 2, "log10": 10}
LENGTH = sympy.Dummy("n")
"""That of the rows of the data."""


class Growth(NamedTuple):
    """A value u becomes exp(power)*u + shift. None means that any will do."""

    power: Expr | None = _NONE
    shift: Expr | None = _NONE

    @property
    def is_fixed(self) -> bool:
        return not (self.power or self.shift)


FIXED = Growth()


class Degrees(Arithmetic[Growth | None]):
    """None where no rule applies. Each of the `length` positions comes exp(`repeats`) times as often."""

    def __init__(
        self, leaves: Mapping[Node, Growth | None], facts: Facts, repeats: Expr = _NONE, length: Expr = LENGTH
    ) -> None:
        super().__init__(leaves)
        self._facts, self._repeats, self._length = facts, repeats, length

    def keeps(self, tree: Node) -> bool:
        growth = self(tree)
        return growth is not None and growth.is_fixed

    def operands(self, node: Node) -> tuple[Node, ...]:
        """A zero vector over its own norm is divided by 1. It is 0 there, so that 1 may have any degree."""
        if node.op is not Op.DIV or not node.is_vector or node.args[1].op not in CHOICES:
            return node.args
        top, bottom = node.args
        test, instead, otherwise = bottom.args
        if instead.op is Op.IF and instead.args[1] is ONE and self._is_zero_test(instead.args[0], top):
            return top, bottom.with_args(
                test, instead.with_args(instead.args[0], ZERO, instead.args[2]), otherwise
            )
        return node.args

    def _is_zero_test(self, test: Node, vector: Node) -> bool:
        """Whether it holds only if the vector, or a factor of it, is 0 at every position."""
        sizes = [abs(vector), vector] if -1 not in self._facts(vector).signs else [abs(vector)]
        if any(test is eq(Node(Op.MAXIMUM, size), ZERO) for size in sizes):
            return True
        factors = (
            vector.args if vector.op is Op.MUL else vector.args[:1] if vector.op in (Op.DIV, Op.NEG) else ()
        )
        return any(self._is_zero_test(test, factor) for factor in factors)

    def apply(self, node: Node, args: list[Growth | None]) -> Growth | None:
        known = [arg for arg in args if arg is not None]
        if len(known) < len(args):
            return None
        op = node.op
        if not args:
            return Growth(None, None) if op in (Op.INF, Op.NAN) else Growth(None) if node is ZERO else FIXED
        first = known[0]
        if isinstance(op, Function):
            return _of_function(op, first)
        if op in CHOICES:
            return None if first.shift else _common(known[1:])
        if op in COMPARISONS:
            return _common(known) and FIXED
        if op is Op.RANK:  # A rank less 1/2 counts positions.
            return Growth(self._repeats, sympy.cancel((1 - sympy.exp(self._repeats)) / 2))
        if op in (Op.MIN, Op.MAX, Op.MINIMUM, Op.MAXIMUM):
            return _common(known)
        if op in (Op.ADD, Op.NEG):
            shift = sympy.cancel(sympy.Add(*(arg.shift or 0 for arg in known)))
            alike = _common([Growth(arg.power) for arg in known])
            return alike and Growth(alike.power, shift if op is Op.ADD else -shift)
        if any(arg.shift for arg in known):
            return self._of_shifted(node, known)
        match op:
            case Op.MUL | Op.DIV if all(arg.power is not None for arg in known):
                powers = [arg.power or _NONE for arg in known]
                return _power(sum(powers) if op is Op.MUL else powers[0] - powers[1])
            case Op.MUL | Op.DIV:
                return Growth(None)  # It is 0, infinite or undefined, by the signs of the other operands.
            case Op.POW if known[1].is_fixed and first.is_fixed:
                return FIXED
            case Op.POW if self._is_constant(node.args[1]):
                return _power(first.power * to_sympy(node.args[1]))
            case Op.SUM:
                return first if first.power is None else _power(first.power + self._repeats)
        if op is Op.ABS or (op is Op.CUMSUM and not self._repeats):
            return Growth(first.power)
        return FIXED if op in LOGIC or op is Op.SIGN else None

    def _of_shifted(self, node: Node, args: Sequence[Growth]) -> Growth | None:
        """What is shifted, as a logarithm is, may be summed, and multiplied or divided by constants and n."""
        [place, *others] = (place for place, arg in enumerate(args) if arg.shift)
        power, shift = (part or _NONE for part in args[place])
        length = self._length * sympy.exp(self._repeats)
        if node.op is Op.SUM:
            return Growth(power + self._repeats, sympy.cancel(shift * length))
        if others or not (node.op is Op.MUL or (node.op is Op.DIV and place == 0)):
            return None
        for factor in (*node.args[:place], *node.args[place + 1 :]):
            if factor is N and self(N) == Growth(self._repeats):
                size, power = length, power + (self._repeats if node.op is Op.MUL else -self._repeats)
            elif self._is_constant(factor) and 0 not in self._facts(factor).signs:
                size = to_sympy(factor)
            else:
                return None
            shift = shift * size if node.op is Op.MUL else shift / size
        return Growth(power, sympy.cancel(shift))

    def _is_constant(self, node: Node) -> bool:
        is_number = not node.reads and all(part.op is not Op.PART for part in walk(node))
        return is_number and self._facts(node).is_finite


def _power(power: Expr) -> Growth:
    return Growth(sympy.cancel(power))


def _common(args: Sequence[Growth]) -> Growth | None:
    powers, shifts = ({part for part in parts if part is not None} for parts in zip(*args, strict=True))
    if len(powers) > 1 or len(shifts) > 1:
        return None
    return Growth(next(iter(powers), None), next(iter(shifts), None))


def _of_function(row: Function, arg: Growth) -> Growth | None:
    if arg.is_fixed:
        return FIXED
    if arg.shift:
        return Growth(arg.shift) if row is EXP and not arg.power else None
    power = arg.power or _NONE
    if row is SQRT:
        return _power(power / 2)
    return Growth(shift=sympy.cancel(power / sympy.log(_BASES[row.name]))) if row.name in _BASES else None

"""From a program to instructions: the one emitter that every kernel uses.

Each lane works on a row or a pair of its own, and every reduction takes the entries from first to last.
So no kernel adds across lanes, and all of them round alike on every processor.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from math import inf

from simdsl.backends.llvm import elementary
from simdsl.backends.llvm.code import BIT, FLOAT, Code, Value
from simdsl.backends.llvm.control import greater, lesser
from simdsl.ir.constants import NAMED
from simdsl.ir.functions import Function
from simdsl.ir.ops import CHOICES, LOGIC, REDUCTIONS, Op
from simdsl.ir.tree import A, B, C, D, N, Node, Operation, walk
from simdsl.lower.costs import multiplied_exponent, own_steps
from simdsl.lower.shapes import factors, scalars_in

Bindings = Mapping[Node, Value]

# A `rare` arm that takes no more steps than this costs less to compute than to branch round.
_CHEAP_ARM = 10
_FOLDS: dict[Operation, Callable[[Value, Value], Value]] = {
    Op.ADD: operator.add,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
    Op.MIN: lesser,
    Op.MAX: greater,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.EQ: Value.eq,
    Op.NE: Value.ne,
}
_REDUCERS: dict[Operation, tuple[Op, float]] = {
    Op.SUM: (Op.ADD, 0.0),
    Op.MAXIMUM: (Op.MAX, -inf),
    Op.MINIMUM: (Op.MIN, inf),
}


def start_of(reduction: Node) -> float:
    return _REDUCERS[reduction.op][1]


def _to_float(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return inf if number > 0 else -inf


class Emitter:
    """Emits each node once, given the values of some. `entries` binds x and y at an index below `width`.

    The reductions in `fused` add their products with one rounding.
    """

    def __init__(
        self,
        code: Code,
        lanes: int,
        known: Bindings,
        entries: tuple[Value, Callable[[Value], Bindings]] | None = None,
        fused: Collection[Node] = (),
    ) -> None:
        self.code, self.lanes, self.known, self.entries, self.fused = code, lanes, dict(known), entries, fused

    def within(self, known: Bindings) -> Emitter:
        """An emitter for a loop or a branch, whose values must not be used after it."""
        return Emitter(self.code, self.lanes, {**self.known, **known}, self.entries, self.fused)

    def number(self, node: Node) -> Value:
        value = self._value(node)
        return value.select(1, 0) if value.element == BIT else value

    def truth(self, node: Node) -> Value:
        value = self._value(node)
        return value if value.element == BIT else value.ne(0)

    def hoist(self, term: Node, known: Collection[Node] = ()) -> None:
        """Emit the parts of a term that are the same for every entry, ahead of the loop over them."""
        for scalar in scalars_in(term, known):
            self.number(scalar)

    def accumulate(self, reduction: Node, total: Value) -> Value:
        """Take one more entry into a reduction."""
        term = reduction.args[0]
        if reduction in self.fused and (pair := factors(term)):
            return self.number(pair[0]).times_plus(self.number(pair[1]), total)
        return _FOLDS[_REDUCERS[reduction.op][0]](total, self.number(term))

    def _value(self, root: Node) -> Value:
        stack = [root]  # Programs can be too deep for recursion.
        while stack:
            node = stack[-1]
            if node in self.known:
                stack.pop()
            elif missing := [part for part in self._needs(node) if part not in self.known]:
                stack.extend(reversed(missing))
            else:
                self.known[node] = self._emit(node)
        return self.known[root]

    def _needs(self, node: Node) -> Sequence[Node]:
        if node.op in REDUCTIONS:
            return scalars_in(node.args[0])
        return node.args[::2] if node.op is Op.RARE else node.args

    def _emit(self, node: Node) -> Value:
        op, args = node.op, node.args
        if op is Op.NUMBER or op in NAMED:
            constant = _to_float(node.value) if op is Op.NUMBER else NAMED[op]
            return self.code.constant(constant, FLOAT, self.lanes)
        if op in REDUCTIONS:
            return self._reduce(node)
        if op in CHOICES:
            return self._choose(node)
        if op in LOGIC:
            masks = [self.truth(arg) for arg in args]
            return (
                ~masks[0] if op is Op.NOT else reduce(operator.and_ if op is Op.AND else operator.or_, masks)
            )
        values = [self.number(arg) for arg in args]
        if op in _FOLDS:
            return reduce(_FOLDS[op], values)
        if op is Op.POW:
            if (exponent := multiplied_exponent(node)) is None:
                return elementary.power(*values)
            return elementary.multiplied_power(values[0], exponent)
        if isinstance(op, Function):
            return elementary.apply(op, values[0])
        if op is Op.NEG:
            return -values[0]
        if op is Op.ABS:
            return abs(values[0])
        if op is Op.SIGN:
            return (values[0] > 0).select(1, (values[0] < 0).select(-1, abs(values[0])))
        raise ValueError(f"A program cannot hold the {op} {node.value}.")

    def _choose(self, node: Node) -> Value:
        condition, then, otherwise = self.truth(node.args[0]), node.args[1], self.number(node.args[2])
        if node.op is Op.IF or self._is_cheap(then):
            return condition.select(self.number(then), otherwise)
        return self.code.seldom(condition, lambda: self.within({}).number(then), otherwise)

    def _is_cheap(self, arm: Node) -> bool:
        new = (node for node in walk(arm, stop=self.known.__contains__) if node not in self.known)
        return sum(map(own_steps, new)) <= _CHEAP_ARM

    def _reduce(self, reduction: Node) -> Value:
        assert self.entries is not None
        width, bind = self.entries
        total = [self.code.constant(start_of(reduction), FLOAT, self.lanes)]
        with self.code.loop(width, carry=total) as index:
            total[0] = self.within(bind(index)).accumulate(reduction, total[0])
        return total[0]


def score_from_totals(program: Node, a: Value, x_total: Value, y_total: Value, n: Value) -> Value:
    """A count program's value, given a and the number of 1s in each row."""
    c = y_total - a
    known = {A: a, B: x_total - a, C: c, D: n - x_total - c, N: n}
    return Emitter(a.code, a.lanes, known).number(program)

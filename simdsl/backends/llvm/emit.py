"""From a program to instructions: the one emitter that every kernel uses.

Each lane works on a row or a pair of its own, and every reduction takes the entries from first to last.
So no kernel adds across lanes, and all of them round alike on every processor.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from math import nan

from simdsl.backends.llvm import elementary, hypergeometric
from simdsl.backends.llvm.code import BIT, FLOAT, Code, Value
from simdsl.backends.llvm.control import greater, lesser
from simdsl.ir.constants import approximate, to_float
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.means import means_in, totals_of
from simdsl.ir.ops import CHOICES, LOGIC, REDUCTIONS, Op
from simdsl.ir.symbols import ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, Operation, walk
from simdsl.limits.faces import reads_only_totals
from simdsl.lower.mean_terms import terms_of
from simdsl.lower.plan import Plan
from simdsl.lower.shapes import NEUTRAL, eager_operands, factors, multiplied_exponent, node_steps, scalars_in

Bindings = Mapping[Node, Value]

# A `rare` arm that takes no more steps than this costs less to compute than to branch round.
_CHEAP_ARM = 10
# Where Python's operators on a `Value` do not give the table's meaning. The minimum or maximum of NaN and
# a number may be either, so `pass_nan_on` puts a test before any that may meet a NaN.
_OVERRIDES: dict[Operation, Callable[..., Value]] = {
    Op.MIN: lambda *values: reduce(lesser, values),
    Op.MAX: lambda *values: reduce(greater, values),
    Op.EQ: Value.eq,
    Op.NE: Value.ne,
    Op.SIGN: lambda u: (u > 0).select(1, (u < 0).select(-1, abs(u))),
    Op.AND: lambda *masks: reduce(operator.and_, masks),
    Op.OR: lambda *masks: reduce(operator.or_, masks),
    Op.NOT: operator.invert,
}


def start_of(reduction: Node) -> float:
    return approximate(NEUTRAL[reduction.op]) or 0.0


class Emitter(Arithmetic[Value]):
    """The arithmetic whose values are instructions. It starts from the `known` values.

    `entries` is a width, and what binds x and y at an index below it. The reductions in `fused` add their
    products with one rounding.
    """

    def __init__(
        self,
        code: Code,
        lanes: int,
        known: Bindings,
        entries: tuple[Value, Callable[[Value], Bindings]] | None = None,
        fused: Collection[Node] = (),
    ) -> None:
        super().__init__(known)
        self.code, self.lanes, self.entries, self.fused = code, lanes, entries, fused

    def within(self, known: Bindings) -> Emitter:
        """An emitter for a loop or a branch, whose values must not be used after it."""
        return Emitter(self.code, self.lanes, {**self.values, **known}, self.entries, self.fused)

    def number(self, node: Node) -> Value:
        return _as_number(self(node))

    def finish(self, plan: Plan) -> Value:
        """The value of a pair, given its reductions. NaN for a suspect one."""
        value = self.number(plan.finish)
        return value if plan.suspect is ZERO else _as_mask(self(plan.suspect)).select(nan, value)

    def hoist(self, term: Node, known: Collection[Node] = ()) -> None:
        """Emit the loop invariants of a term, ahead of the loop over the entries."""
        for scalar in scalars_in(term, known):
            self.number(scalar)

    def accumulate(self, reduction: Node, total: Value) -> Value:
        """Take one more entry into a reduction."""
        term = reduction.args[0]
        if reduction in self.fused and (pair := factors(term)):
            return self.number(pair[0]).times_plus(self.number(pair[1]), total)
        return _operate(REDUCTIONS[reduction.op], [total, self.number(term)])

    def operands(self, node: Node) -> tuple[Node, ...]:
        if node.op is Op.MEAN:
            return totals_of(node)
        return tuple(scalars_in(node.args[0])) if node.op in REDUCTIONS else eager_operands(node)

    def apply(self, node: Node, args: list[Value]) -> Value:
        op = node.op
        if not node.args:
            constant = to_float(node.value) if op is Op.NUMBER else by_meaning(op, [])
            return self.code.constant(constant, FLOAT, self.lanes)
        if op in REDUCTIONS:
            return self._reduce(node)
        if op in CHOICES:
            return self._choose(node, _as_mask(args[0]), _as_number(args[-1]))
        args = list(map(_as_mask if op in LOGIC else _as_number, args))
        if isinstance(op, Function):
            return elementary.apply(op, *args)
        if op is Op.MEAN:
            return self._mean(node, *args)
        if op is Op.LOOKUP:
            return hypergeometric.looked_up(node.value.header.ctypes.data, *args)
        if op is not Op.POW:
            return _operate(op, args)
        if (exponent := multiplied_exponent(node)) is None:
            return elementary.power(*args)
        return elementary.multiplied_power(args[0], exponent)

    def _mean(self, mean: Node, *totals: Value) -> Value:
        _, terms, bound = terms_of(mean)
        return hypergeometric.summed(at_totals(terms, *totals), bound, *totals)

    def _choose(self, node: Node, condition: Value, otherwise: Value) -> Value:
        then = node.args[1]
        if node.op is Op.IF or self._is_cheap(then):
            return condition.select(self.number(then), otherwise)
        return self.code.seldom(condition, lambda: self.within({}).number(then), otherwise)

    def _is_cheap(self, arm: Node) -> bool:
        new = (node for node in walk(arm, stop=self.values.__contains__) if node not in self.values)
        return sum(map(node_steps, new)) <= _CHEAP_ARM

    def _reduce(self, reduction: Node) -> Value:
        assert self.entries is not None
        width, bind = self.entries
        total = [self.code.constant(start_of(reduction), FLOAT, self.lanes)]
        with self.code.loop(width, carry=total) as index:
            total[0] = self.within(bind(index)).accumulate(reduction, total[0])
        return total[0]


def _operate(op: Operation, args: list[Value]) -> Value:
    return _OVERRIDES[op](*args) if op in _OVERRIDES else by_meaning(op, args)


def _as_number(value: Value) -> Value:
    return value.select(1, 0) if value.element == BIT else value


def _as_mask(value: Value) -> Value:
    return value if value.element == BIT else value.ne(0)


def score_from_totals(program: Node, a: Value, x_total: Value, y_total: Value, n: Value) -> Value:
    """A count program's value, given a and the number of 1s in each row."""
    return Emitter(a.code, a.lanes, _table(a, x_total, y_total, n)).number(program)


def at_totals(program: Node, x_total: Value, y_total: Value, n: Value) -> Callable[[Value], Value]:
    """The same as a function of a, for a loop. The means that do not change in it are summed here."""
    fixed: dict[Node, Value] = {}
    for mean in filter(reads_only_totals, means_in(program)):
        fixed[mean] = score_from_totals(mean, lesser(x_total, y_total), x_total, y_total, n)
    return lambda a: Emitter(a.code, a.lanes, fixed | _table(a, x_total, y_total, n)).number(program)


def _table(a: Value, x_total: Value, y_total: Value, n: Value) -> dict[Node, Value]:
    c = y_total - a
    return {A: a, B: x_total - a, C: c, D: n - x_total - c, N: n}

"""The sign of a constant, by interval arithmetic on decimals that rounds outward."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import reduce
from itertools import count

from simdsl.checker.budget import spend
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import Function
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, walk

Interval = tuple[Decimal, Decimal]


def sign_of(constant: Node) -> int | None:
    """None if it is 0, or too near 0 to tell. Each part of it must have a finite value."""
    for digits in (30, 120, 700):
        try:
            low, high = _Intervals(digits).of(constant)
        except ArithmeticError:
            continue
        if low > 0 or high < 0:
            return 1 if low > 0 else -1
    return None


class _Intervals:
    """It raises an ArithmeticError where it finds no bounds."""

    def __init__(self, digits: int) -> None:
        self._down, self._up = (Context(digits, u, MIN_EMIN, MAX_EMAX) for u in (ROUND_FLOOR, ROUND_CEILING))
        self._digits, self._values = digits, dict[Node, Interval]()

    def of(self, tree: Node) -> Interval:
        for node in walk(tree, self._values.__contains__):
            if node not in self._values:
                self._values[node] = self._apply(node, *(self._values[arg] for arg in node.args))
        return self._values[tree]

    def _apply(self, node: Node, *args: Interval) -> Interval:
        if node.op is Op.NUMBER:
            return self._number(node.value)
        if node.op in (Op.ADD, Op.MUL, Op.DIV):
            return reduce({Op.ADD: self._add, Op.MUL: self._times, Op.DIV: self._over}[node.op], args)
        if node.op is Op.NEG:
            return self._times(args[0], self._number(-1))
        if node.op is Op.PI:
            return self.of(4 * TREES.atan(1))
        if node.op is Op.POW:
            base, k = node.args
            if k.op is Op.NUMBER and k.value % 1 == 0 and k.value > 0:
                return reduce(self._times, (args[0] for _ in range(int(k.value))))
            return self.of(TREES.exp(k * TREES.log(base)))
        assert isinstance(node.op, Function), node.op
        [u], name = args, node.op.name
        spend(self._digits**2 // 5)
        if name in ("sqrt", "exp", "log"):  # They rise, and `decimal` rounds them to the nearest.
            low, high = map(getattr(self._up, "ln" if name == "log" else name), u)
            return self._up.next_minus(low), self._up.next_plus(high)
        if name == "atan":  # Halving the angle three times brings its tangent below 1/5.
            v = reduce(lambda v, _: v / (1 + TREES.sqrt(1 + v**2)), range(3), node.args[0])
            return self._times(self._number(8), self._series(self.of(v), 1, _atan))
        if name in ("cos", "sin"):
            odd = int(name == "sin")
            return self._series(u, odd, lambda k: Fraction(1, (2 * k + odd - 1) * (2 * k + odd)))
        if name == "erf":
            return self._times(self.of(2 / TREES.sqrt(TREES.pi)), self._series(u, 1, _erf))
        if not node.op.definition:
            raise ArithmeticError
        return self.of(node.op.definition(TREES, node.args[0]))

    def _series(self, u: Interval, start: int, ratio: Callable[[int], Fraction]) -> Interval:
        """u^start and further terms, the kth being -ratio(k)*u^2 times the one before.

        Once such terms fall, they do so for good. The error is then less than the next one.
        """
        square, term = self._times(u, u), u if start else self._number(1)
        total = term
        for k in count(1):
            factor = self._times(square, self._number(-ratio(k)))
            term = self._times(term, factor)
            size = max(end.copy_abs() for end in term)
            if factor[0] > -1 and size < Decimal(f"1e-{self._digits}"):
                break
            if k > 10 * self._digits:
                raise ArithmeticError
            total = self._add(total, term)
        return self._add(total, (size.copy_negate(), size))

    def _number(self, value: Fraction | int) -> Interval:
        return self._down.divide(*value.as_integer_ratio()), self._up.divide(*value.as_integer_ratio())

    def _add(self, u: Interval, v: Interval) -> Interval:
        return self._down.add(u[0], v[0]), self._up.add(u[1], v[1])

    def _times(self, u: Interval, v: Interval) -> Interval:
        spend(self._digits)
        ends = [(p, q) for p in u for q in v]
        return min(self._down.multiply(*e) for e in ends), max(self._up.multiply(*e) for e in ends)

    def _over(self, u: Interval, v: Interval) -> Interval:
        if v[0] <= 0 <= v[1]:
            raise ZeroDivisionError
        return self._times(u, (self._down.divide(1, v[1]), self._up.divide(1, v[0])))


def _atan(k: int) -> Fraction:
    return Fraction(2 * k - 1, 2 * k + 1)


def _erf(k: int) -> Fraction:
    return Fraction(2 * k - 1, k * (2 * k + 1))

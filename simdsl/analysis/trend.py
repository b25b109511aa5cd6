"""Which way a formula moves as two objects of fixed sizes become more alike, by abstract interpretation.

Over counts, the objects share one more feature: (a, b + 1, c + 1, d) becomes (a + 1, b, c, d + 1). Over
vectors, y is any permutation of x, and becomes x. The formula is taken as written, so pairs at 0/0 play no
part. Where the rules of monotone composition fail, algebra may show the sign of the difference.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from simdsl.ir.facts import NULL, Facts, whole_exponent
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import outer_reductions
from simdsl.ir.means import ALIKE, ONE_TABLE, summand
from simdsl.ir.ops import REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import match, wildcard
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import with_n_as_total
from simdsl.ir.symbols import ONE, A, B, C, D, X, Y, at_entry, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, parameter, substitute, walk
from simdsl.proofs.signs.inequality import Side, is_never_negative

Trend = Side
"""The side of the change: 1 if the value never falls, and -1 if it never rises."""

_MOST_QUESTIONS, _MOST_STEPS, _LARGEST_ASKED = 100, 60, 120
_U, _V = parameter("one entry"), parameter("another entry")


class Trends(Arithmetic[Trend]):
    """The facts give the signs of x, y and the parameters, and `known` the trends of some parts."""

    def __init__(self, facts: Facts, known: Mapping[Node, Trend] | None = None) -> None:
        super().__init__(known)
        self._facts = facts.given(dict.fromkeys((_U, _V), facts(X).signs))
        self._questions = iter(range(_MOST_QUESTIONS))
        self._side = cache(self._find_side)

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if _is_scanning(node) else node.args

    def apply(self, node: Node, args: list[Trend]) -> Trend:
        if _is_scanning(node):
            return None if "y" in node.reads else 0
        trend = self._by_rules(node, args)
        for method in (self._by_difference, self._as_fraction):
            trend = method(node) if trend is None and node.size <= _LARGEST_ASKED else trend
        return trend

    def _by_rules(self, node: Node, trends: list[Trend]) -> Trend:
        if not node.args:
            return {A: 1, B: -1, C: -1, D: 1, Y: None}.get(node, 0)
        if node.op in REDUCTIONS and not node.reads >= {"x", "y"} and not uses_counts(node):
            return 0
        if all(trend == 0 for trend in trends):
            return 0
        args, first = node.args, trends[0]
        match node.op:
            case Op.ADD | Op.MIN | Op.MAX | Op.SUM | Op.MINIMUM | Op.MAXIMUM | Op.SIGN:
                return _agreed(trends)
            case Op.DEFINED:
                return first
            case Op.NEG:
                return _product(first, -1)
            case Op.ABS:
                return self._scaled(first, args[0])
            case Op.MUL:
                return _agreed(self._scaled(t, *args[:i], *args[i + 1 :]) for i, t in enumerate(trends))
            case Op.DIV:
                by_divisor = self._scaled(trends[1], -args[0], args[1], args[1])
                return _agreed([self._scaled(first, args[1]), by_divisor])
            case Op.POW:
                return self._of_power(args[0], args[1], first, trends[1])
            case Op.GT | Op.GE | Op.LT | Op.LE:
                high, low = trends if node.op in (Op.GT, Op.GE) else trends[::-1]
                return _agreed([high, _product(low, -1)])
            case Op.AND | Op.OR | Op.NOT if all(arg.op in TRUTHS for arg in args):
                return _product(_agreed(trends), -1 if node.op is Op.NOT else 1)
            case Op.IF if (
                args[0] is ONE_TABLE
            ):  # No pair moves there. The next test of `adjusted` is for 0/0.
                return (
                    self.values[args[2].args[2]]
                    if args[2].op is Op.IF and ALIKE is args[2].args[1]
                    else trends[2]
                )
            case Op.IF if first == 0 or args[0].op in TRUTHS:
                return _agreed([self._scaled(first, args[1] - args[2]), *trends[1:]])
            case Function() as op:
                return _product(first, op.slope or None)
        return None

    def _of_power(self, base: Node, exponent: Node, by_base: Trend, by_exponent: Trend) -> Trend:
        if exponent.op is Op.NUMBER:
            if exponent.value % 2 == 1 and exponent.value > 0:
                return by_base
            if exponent.value.denominator == 1:
                return self._scaled(by_base, exponent, *[base] * (1 + exponent.value.numerator % 2))
            return self._scaled(by_base, exponent)  # It has no value for a negative base.
        if self._side(base) != 1:
            return None
        return _agreed([self._scaled(by_base, exponent), self._scaled(by_exponent, base - ONE)])

    def _by_difference(self, node: Node) -> Trend:
        if uses_counts(node) == uses_vectors(node):
            return None
        if uses_counts(node):
            tree = with_n_as_total(node)
            return self._side(substitute(tree, {A: A + 1, D: D + 1}) - substitute(tree, {B: B + 1, C: C + 1}))
        term = node.args[0] if node.op is Op.SUM else node
        inner = outer_reductions(term)
        if not term.is_vector or any(part.reads >= {"x", "y"} for part in inner):
            return None
        # A reduction of y is that of x, as their entries are the same.
        term = substitute(term, {part: swapped(part) for part in inner if "y" in part.reads})
        gain = at_entry(term, _U, _U) - at_entry(term, _U, _V)
        if node.op is Op.SUM:  # Each value occurs as often in y as in x.
            gain += at_entry(term, _V, _V) - at_entry(term, _U, _V)
        return self._side(gain)

    def _as_fraction(self, node: Node) -> Trend:
        """For a rational function of parts with known trends, such as u/(1 + u)."""
        before, after = {}, {}
        for place, part in enumerate(filter(_is_kernel, walk(node, _is_kernel))):
            if (trend := self.values.get(part)) is None:
                return None
            if trend:
                low = parameter(f"part {place}")
                low = abs(low) if self._side(part) == 1 else low
                before[part], after[part] = (low, low + abs(parameter(f"step {place}")))[::trend]
        return self._side(substitute(node, after, _is_kernel) - substitute(node, before, _is_kernel))

    def _scaled(self, trend: Trend, *factors: Node) -> Trend:
        """The trend times the signs of the factors."""
        if trend == 0:
            return 0
        for factor in factors:
            trend = _product(trend, self._side(factor))
        return trend

    def _find_side(self, tree: Node) -> Side:
        if len(signs := self._facts(tree).signs - NULL) < 2:
            return sum(signs)
        if (found := match(ONE - wildcard("mean", Op.MEAN), tree)) is not None:
            return self._side(ONE - summand(*found.values()))
        if tree.size > 4 * _LARGEST_ASKED or next(self._questions, None) is None:
            return None
        above, below = (is_never_negative(side, self._facts, _MOST_STEPS) for side in (tree, -tree))
        return above - below if above or below else None


def _is_scanning(node: Node) -> bool:
    """Whether it reduces a term that is no function of one entry of each row, as the rules assume."""
    return node.op in REDUCTIONS and has_scans(node)


def _is_kernel(node: Node) -> bool:
    """Whether it is a variable of the rational function around it."""
    return node.op not in (Op.ADD, Op.MUL, Op.DIV, Op.NEG) and whole_exponent(node) is None


def _product(first: Side, second: Side) -> Side:
    if 0 in (first, second):
        return 0
    return None if first is None or second is None else first * second


def _agreed(trends: Iterable[Trend]) -> Trend:
    moving = set(trends) - {0}
    return None if len(moving) > 1 else next(iter(moving), 0)

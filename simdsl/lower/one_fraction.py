"""A formula in the counts as one fraction of integers, or the root of one, so that it is rounded once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from typing import NamedTuple

from simdsl.ir import functions
from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import COMPARISONS, TRUTHS, Op
from simdsl.ir.simplify import build
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, Operation, number

_COUNT_BITS = 40
_MOST_BITS = 1000
"""Numerators and denominators must stay within float64's range."""


@dataclass(frozen=True)
class _Ratio:
    """A constant times whole powers of integer-valued trees."""

    constant: Fraction = Fraction(1)
    powers: Mapping[Node, int] = field(default_factory=dict)

    def __mul__(self, other: _Ratio) -> _Ratio:
        powers = {f: self.powers.get(f, 0) + other.powers.get(f, 0) for f in {**self.powers, **other.powers}}
        return _Ratio(self.constant * other.constant, {f: power for f, power in powers.items() if power})

    def __pow__(self, exponent: int) -> _Ratio:
        return _Ratio() * _Ratio(self.constant**exponent, {f: p * exponent for f, p in self.powers.items()})

    def numerator(self) -> Node:
        factors = [f if power == 1 else f**power for f, power in self.powers.items() if power > 0]
        size = abs(self.constant.numerator)
        if size != 1 or not factors:
            factors.insert(0, number(size))
        product = ZERO if size == 0 else Node(Op.MUL, *factors) if len(factors) > 1 else factors[0]
        return -product if self.constant < 0 else product

    def denominator(self) -> Node:
        return (_Ratio(Fraction(1, self.constant.denominator), self.powers) ** -1).numerator()

    def tree(self) -> Node:
        return self.numerator() if self.denominator() is ONE else self.numerator() / self.denominator()


@dataclass(frozen=True)
class _Surd:
    """outside * sqrt(inside), where inside is never negative."""

    outside: _Ratio
    inside: _Ratio = field(default_factory=_Ratio)

    @property
    def is_rational(self) -> bool:
        return self.inside == _Ratio()


def as_one_fraction(resolved: Node, facts: Facts) -> tuple[Node, bool]:
    """The rewritten tree, and whether it is rounded only at the end. Zero divisors are guarded already."""
    tree, _, rounded_once = _Fractions(facts)(resolved)
    return tree, rounded_once


class _Result(NamedTuple):
    tree: Node
    surd: _Surd | None
    """The same value, if it has that form."""
    is_rounded_once: bool


class _Fractions(Arithmetic[_Result]):
    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self._facts = facts
        self._bits: dict[Node, float] = {}
        """A bound on the length of each integer-valued tree."""

    def apply(self, node: Node, args: list[_Result]) -> _Result:
        trees, surds = [arg.tree for arg in args], [arg.surd for arg in args if arg.surd]
        exact, rounded_once = len(surds) == len(args), all(arg.is_rounded_once for arg in args)
        if node.op in TRUTHS:
            if exact and node.op in COMPARISONS and not all(surd.is_rational for surd in surds):
                squares = [self._signed_square(surd) for surd in surds]
                trees = [square.tree() for square in squares] if all(map(self._fits, squares)) else trees
            claim = node.with_args(*trees)
            return _Result(claim, _Surd(self._integer(claim, 1)), rounded_once)
        surd = self._combine(node, surds, trees) if exact or node.op is Op.IF else None
        if surd and self._fits(surd.outside if surd.is_rational else surd.outside**2 * surd.inside):
            return _Result(self._tree(surd), surd, True)
        selects = node.op in (Op.IF, Op.RARE, Op.NEG, Op.INF, Op.NAN)
        return _Result(node.with_args(*trees), None, selects and rounded_once)

    def _combine(self, node: Node, args: list[_Surd], trees: list[Node]) -> _Surd | None:
        ratios = [arg.outside for arg in args]
        rational = all(arg.is_rational for arg in args)
        match node.op:
            case Op.NUMBER:
                return _Surd(_Ratio(node.value))
            case Op.VARIABLE:
                return _Surd(self._integer(node, _COUNT_BITS))
            case Op.NEG:
                return _Surd(ratios[0] * _Ratio(Fraction(-1)), args[0].inside)
            case Op.MUL:
                return reduce(_times, args)
            case Op.DIV if ratios[1].constant:
                return _times(args[0], _power(args[1], -1))
            case Op.POW if (
                node.args[1].op is Op.NUMBER and abs(node.args[1].value) <= 32 and ratios[0].constant
            ):
                twice = 2 * node.args[1].value
                base = args[0] if twice % 2 == 0 else self._root(node.args[0], args[0])
                power = twice / 2 if twice % 2 == 0 else twice
                return _power(base, int(power)) if base and twice.denominator == 1 else None
            case functions.SQRT:
                return self._root(node.args[0], args[0])
            case Op.ABS:
                return _Surd(self._absolute(ratios[0]), args[0].inside)
            case Op.SIGN:
                return _Surd(self._integer(Node(Op.SIGN, trees[0]), 1))
            case Op.ADD if all(arg.inside == args[0].inside for arg in args):
                return _Surd(self._over_common_denominator(Op.ADD, ratios), args[0].inside)
            case Op.MIN | Op.MAX if rational:
                divisors = (f for ratio in ratios for f, power in ratio.powers.items() if power < 0)
                flips = any(map(self._may_be_negative, divisors))
                return None if flips else _Surd(self._over_common_denominator(node.op, ratios))
            case Op.IF if rational and len(args) == 3:
                return _Surd(self._selected(trees[0], *ratios[1:]))
        return None

    def _root(self, radicand: Node, surd: _Surd) -> _Surd | None:
        if self._may_be_negative(radicand) or not surd.is_rational or not surd.outside.constant:
            return None
        return _Surd(_Ratio(), surd.outside)

    def _over_common_denominator(self, op: Operation, ratios: list[_Ratio]) -> _Ratio:
        factors = dict.fromkeys(f for ratio in ratios for f in ratio.powers)
        lowest = {f: min(ratio.powers.get(f, 0) for ratio in ratios) for f in factors}
        shared = {f: p for f, p in lowest.items() if p < 0 or (p > 0 and op is Op.ADD)}
        top = gcd(*(ratio.constant.numerator for ratio in ratios)) or 1
        common = _Ratio(Fraction(top, lcm(*(ratio.constant.denominator for ratio in ratios))), shared)
        parts = [ratio * common**-1 for ratio in ratios]
        whole = build(op, *(part.numerator() for part in parts), facts=self._facts)
        return common * self._integer(whole, max(map(self._size, parts)) + len(parts).bit_length())

    def _selected(self, condition: Node, then: _Ratio, otherwise: _Ratio) -> _Ratio:
        bits = max(self._size(then), self._size(otherwise))
        top = build(Op.IF, condition, then.numerator(), otherwise.numerator(), facts=self._facts)
        bottom = build(Op.IF, condition, then.denominator(), otherwise.denominator(), facts=self._facts)
        return self._integer(top, bits) * self._integer(bottom, bits) ** (-1 if bottom is not ZERO else 1)

    def _integer(self, tree: Node, bits: float) -> _Ratio:
        if tree.op is Op.NUMBER:
            return _Ratio(tree.value)
        self._bits[tree] = bits
        return _Ratio(powers={tree: 1})

    def _may_be_negative(self, tree: Node) -> bool:
        return not self._facts(tree).signs <= NONNEGATIVE

    def _signed_factors(self, ratio: _Ratio) -> Iterable[Node]:
        return [f for f, power in ratio.powers.items() if power % 2 and self._may_be_negative(f)]

    def _absolute(self, ratio: _Ratio) -> _Ratio:
        result = _Ratio(abs(ratio.constant), ratio.powers)
        for f in self._signed_factors(ratio):
            result *= (self._integer(abs(f), self._bits[f]) * _Ratio(powers={f: -1})) ** ratio.powers[f]
        return result

    def _signed_square(self, surd: _Surd) -> _Ratio:
        return surd.outside * self._absolute(surd.outside) * surd.inside

    def _tree(self, surd: _Surd) -> Node:
        if surd.is_rational or not surd.outside.constant:
            return surd.outside.tree()
        root = Node(SQRT, (surd.outside**2 * surd.inside).tree())
        signs = [Node(Op.SIGN, f) for f in self._signed_factors(surd.outside)]
        signed = Node(Op.MUL, *signs, root) if signs else root
        return -signed if surd.outside.constant < 0 else signed

    def _size(self, ratio: _Ratio) -> float:
        sides = [abs(ratio.constant.numerator).bit_length(), ratio.constant.denominator.bit_length()]
        return max(
            bits + sum(self._bits[f] * power * side for f, power in ratio.powers.items() if power * side > 0)
            for bits, side in zip(sides, (1, -1), strict=True)
        )

    def _fits(self, ratio: _Ratio) -> bool:
        return self._size(ratio) <= _MOST_BITS


def _times(u: _Surd, v: _Surd) -> _Surd:
    if u.inside == v.inside:
        return _Surd(u.outside * v.outside * u.inside)
    return _Surd(u.outside * v.outside, u.inside * v.inside)


def _power(surd: _Surd, exponent: int) -> _Surd:
    if exponent % 2 == 0:
        return _Surd(surd.outside**exponent * surd.inside ** (exponent // 2))
    return _Surd(surd.outside**exponent, surd.inside**exponent)

"""A margin is not negative if it is not so at a point of contact, and its slope leads away from there.

The sign of the slope is shown in the same way, until no logarithm is left. Dividing by the coefficient of a
logarithm first lets the next derivative remove it. Samples choose the whole plan before any step is tried.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.checker import calculus, logic
from simdsl.checker.goals import Goal
from simdsl.ir.logic import eq, every, le, lt, no
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.symbols import X, Y
from simdsl.ir.sympy_form import Expr, is_small
from simdsl.ir.tree import Node, parameter, substitute, walk
from simdsl.proofs.inequalities.letters import Letters, by_calls, calls_in, collected, solutions
from simdsl.proofs.prover import Way, by, prove

_MOST_DERIVATIVES, _MOST_MARGINS, _FEWEST_POINTS, _LONGEST_ZERO = 4, 30, 8, 20


class Move(NamedTuple):
    """The margin over a positive factor, as a function of one of its letters."""

    function: Expr
    symbol: Expr
    slope: Expr


class Planner:
    """Each method gives a way to any goal that evidently says that its margin is not negative, or None."""

    def __init__(self, taken: set[str]) -> None:
        self._names = (name for k in count() if (name := f"t{k or ''}") not in taken)
        self._margins_left = _MOST_MARGINS

    def nonnegative(self, margin: Expr, letters: Letters, depth: int = 0) -> Way:
        if not letters.seems_nonnegative(margin):
            return None
        if _is_plain(margin):
            return prove
        self._margins_left -= 1
        if depth >= _MOST_DERIVATIVES or self._margins_left < 0:
            return None
        moves = _moves(margin)
        anchored = ((move, anchor) for move in moves for anchor in _anchors(move, letters))
        found = (self._around(*pair, letters, depth) for pair in anchored)
        peaked = (self._over_peak(move, letters, depth) for move in moves)
        ways = self._by_least(margin, letters, depth), found, self._by_order(margin, letters, depth), peaked
        return next(filter(None, chain(*ways)), None)

    def _by_order(self, margin: Expr, letters: Letters, depth: int) -> Iterator[Way]:
        """The two sides of x = y may need different steps."""
        if {X, Y} <= {node for node, symbol in letters.symbols.items() if margin.has(symbol)}:
            first, second = (letters.assuming(u) for u in (le(Y, X), no(le(Y, X))))
            if first.count and second.count and (way := self.nonnegative(margin, first, depth)):
                yield (other := self.nonnegative(margin, second, depth)) and by(
                    logic.cases, way, other, test=le(Y, X)
                )

    def _by_least(self, margin: Expr, letters: Letters, depth: int) -> Iterator[Way]:
        """A quadratic in a letter is least at its vertex, as in the proof of Cauchy-Schwarz."""
        for symbol in sorted(margin.free_symbols, key=str):
            if any(u.has(symbol) for u in calls_in(margin)) or (bend := margin.diff(symbol, 2)).has(symbol):
                continue
            if (bend := sympy.factor(bend)).is_positive and not calls_in(bend):
                least = collected(
                    bend * margin.subs(symbol, 0) - margin.diff(symbol).subs(symbol, 0) ** 2 / 2
                )
                if shown := self._lemma(least, letters, depth):
                    yield shown

    def _lemma(self, value: Expr, letters: Letters, depth: int) -> Way:
        """That the value is not negative, from the hypotheses about its own letters if those will do."""
        laws: list[Node] = []
        if (spread := collected(sympy.expand_log(value))).free_symbols < value.free_symbols:
            logs = (u for u in calls_in(value) if sympy.expand_log(u) != u)
            value, laws = spread, [eq(letters.tree(u), letters.tree(sympy.expand_log(u))) for u in logs]
        fewer = letters.only(value.free_symbols)
        way = self.nonnegative(value, fewer, depth) if fewer.count >= _FEWEST_POINTS else None
        way = (way and _narrowed(fewer.given, way)) or self.nonnegative(value, letters, depth)
        last = by(logic.lemma, _narrowed(letters.given, prove), claim=every(*laws)) if laws else None
        return way and by(logic.lemma, way, last, claim=le(0, letters.tree(value)))

    def _around(self, move: Move, anchor: Expr, letters: Letters, depth: int) -> Way:
        test = le(letters.tree(anchor), letters.tree(move.symbol))
        is_above = letters.where(test)
        if not letters.seems_nonnegative(move.slope, np.where(is_above, 1, -1)):
            return None
        if not (last := self._from_anchor(move, anchor, letters, depth)):
            return None
        if is_above.all() or not is_above.any():
            return self._away(move, anchor, 1 if is_above.all() else -1, letters, depth, last)
        up = self._away(move, anchor, 1, letters.assuming(test), depth, last)
        down = up and self._away(move, anchor, -1, letters.assuming(no(test)), depth, last)
        return down and by(logic.cases, up, down, test=test)

    def _from_anchor(self, move: Move, anchor: Expr, letters: Letters, depth: int) -> Way:
        value = move.function.xreplace({move.symbol: anchor})
        value = value.replace(sympy.log, lambda u: sympy.log(sympy.factor(u)))
        if (value := collected(value)) == 0:
            return prove
        if not by_calls(sympy.expand_log(value)):
            return by(
                logic.lemma,
                _narrowed(letters.only(value.free_symbols).given, prove),
                claim=le(0, letters.tree(value)),
            )
        return self._lemma(value, letters, depth + 1) if letters.seems_nonnegative(value) else None

    def _over_peak(self, move: Move, letters: Letters, depth: int) -> Way:
        """A margin that rises and then falls is reached from the end on its own side of the peak."""
        if calls_in(move.slope):
            return None
        test, ways = le(0, letters.tree(move.slope)), []
        for side, half in ((1, letters.assuming(test)), (-1, letters.assuming(no(test)))):
            anchors = _anchors(move, half) if half.count >= _FEWEST_POINTS else ()
            lasts = ((u, last) for u in anchors if (last := self._from_anchor(move, u, half, depth)))
            found = (self._away(move, u, side, half, depth, last) for u, last in lasts)
            ways.append(next(filter(None, found), None))
        return by(logic.cases, *ways, test=test) if all(ways) else None

    def _away(self, move: Move, anchor: Expr, side: int, letters: Letters, depth: int, last: Way) -> Way:
        """From the anchor up to the letter if the side is 1, and down to it if that is -1."""
        if letters.count < _FEWEST_POINTS or not letters.seems_nonnegative(move.symbol - anchor, side):
            return None
        moving = letters.tree(move.symbol)
        letter = parameter(next(self._names))
        low, high = (letters.tree(anchor), moving)[::side]
        between = _between(letters, move.symbol, anchor, letter, lt(low, letter), lt(letter, high))
        slope = side * move.slope.xreplace({move.symbol: between.symbols[letter]})
        if not (inside := self.nonnegative(slope, between, depth + 1)):
            return None
        if inside is not prove:
            inside = by(logic.lemma, _narrowed(between.given, inside), claim=le(0, between.tree(slope)))
        function = substitute(letters.tree(move.function), {moving: letter})
        ends = {"letter": letter, "low": low, "high": high, "strict": False}
        return by(
            calculus.mean_value,
            None,
            None,
            inside,
            last,
            function=function if side > 0 else -function,
            **ends,
        )


def _is_plain(margin: Expr) -> bool:
    """Whether it is algebraic, one product, or a multiple of the logarithm of a product."""
    if len(parts := by_calls(margin) if calls_in(margin) else {}) < 2:
        return True
    ratios = (sympy.cancel(k / next(iter(parts.values()))) for k in parts.values())
    return all(u.func is sympy.log for u in parts) and all(k.is_Rational for k in ratios)


@lru_cache(maxsize=256)
def _moves(margin: Expr) -> list[Move]:
    """Those that leave the fewest calls come first."""
    moves, parts = [], by_calls(margin)
    symbols = sorted(margin.free_symbols, key=str)
    for symbol in symbols:
        coefficients = (k.as_independent(symbol, as_Add=False)[1] for u, k in parts.items() if u.has(symbol))
        divisors = (u for u in (sympy.S.One, *coefficients, symbol) if u.is_positive)
        for divisor in dict.fromkeys(divisors):
            function = sympy.Add(*(sympy.factor(k / divisor) * u for u, k in parts.items()))
            if is_small(function) and function.has(symbol):
                moves.append(Move(function, symbol, collected(function.diff(symbol))))
    return sorted(moves, key=lambda move: (len(calls_in(move.slope)), sympy.count_ops(move.slope)))


def _anchors(move: Move, letters: Letters) -> Iterator[Expr]:
    """The other letters, 1, the zeros of the slope and of the function, and 0, if it gets no harder there."""
    function, symbol, zeros = move.function, move.symbol, _zeros(move)
    others = sorted(function.free_symbols - {symbol}, key=str)
    for anchor in dict.fromkeys([*others, sympy.S.One, *zeros, sympy.S.Zero]):
        value = function.xreplace({symbol: anchor})
        is_real = not sympy.Tuple(anchor, value).has(sympy.nan, sympy.zoo, sympy.oo, sympy.I)
        is_simpler = len(calls_in(value)) < len(calls_in(function)) + (anchor in zeros)
        if is_real and is_simpler and np.isfinite(letters(anchor)).mean() > 0.9:
            yield anchor


@lru_cache(maxsize=256)
def _zeros(move: Move) -> list[Expr]:
    function, symbol, slope = move
    factors = [u for form in (slope, function) for u in sympy.Mul.make_args(sympy.factor_terms(form))]
    bases = [u.base if u.is_Pow and u.exp.is_positive else u for u in factors]
    zeros = (zero for u in bases for zero in solutions(u.collect(symbol), sympy.S.Zero, symbol))
    return [sympy.factor(zero) for zero in zeros if sympy.count_ops(zero) <= _LONGEST_ZERO]


def _between(letters: Letters, old: Expr, anchor: Expr, letter: Node, *bounds: Node) -> Letters:
    """With a new letter in place of the old one. It lies between that and the anchor."""
    share = np.random.default_rng(len(letters.symbols)).beta(0.6, 0.6, letters.count).clip(1e-3, 1 - 1e-3)
    values = np.nan_to_num(letters(anchor)) * (1 - share) + letters(old) * share
    is_positive = old.is_nonnegative and not (values <= 0).any()
    new = sympy.Symbol(letter.value, **{"positive" if is_positive else "real": True})
    wider = replace(letters, symbols={**letters.symbols, letter: new}, points={**letters.points, new: values})
    moving = letters.tree(old)
    moved = [*([lt(0, letter)] if is_positive else []), *bounds]
    moved += [substitute(u, {moving: letter}) for u in letters.given]
    tests = (u for u in moved if moving not in walk(u) and wider.where(u).mean() > 0.999)
    return replace(wider, given=tuple({_sides(u): u for u in reversed(list(tests))}.values())[::-1])


def _sides(test: Node) -> frozenset[Node]:
    comparison = test.args[0] if test.op is Op.NOT else test
    return frozenset(comparison.args if comparison.op in COMPARISONS else [test])


def _narrowed(kept: tuple[Node, ...], then: Way) -> Way:
    """With only these hypotheses, so that the goals that follow have one letter less."""

    def way(goal: Goal) -> Way:
        new = [u for u in kept if u not in goal.given]
        rest = by(logic.forget, then, keep=list(kept))
        return by(logic.lemma, None, rest, claim=every(*new)) if new else rest

    return way

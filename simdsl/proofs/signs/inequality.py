"""Proofs by algebra alone that a formula is never negative.

The provers in proofs/ show more, but they stop on a clock. These steps are counted, so the answer is the
same on every machine under any load, and a formula may be chosen by it.

The formula becomes a fraction of polynomials. What is not rational becomes a new unknown, written so that it
stays within the bounds that are known for it. A polynomial then shows its sign by its coefficients, its
factors, squaring a root away, or the terms of its sums.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import chain
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from simdsl.ir import functions
from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.function_trees import image_of
from simdsl.ir.functions import LOG, SQRT, Function
from simdsl.ir.ops import REDUCTIONS, TRUTHS, Op
from simdsl.ir.simplify import build, simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import (
    NAN,
    ONE,
    PI,
    ZERO,
    A,
    B,
    C,
    D,
    N,
    Node,
    X,
    at_entry,
    number,
    parameter,
    substitute,
    uses_counts,
    walk,
)

Polynomial = Any
Ratio = tuple[Polynomial, Polynomial]
Bounds = tuple[Node | None, Node | None]

_MOST_STEPS, _MOST_UNKNOWNS, _MOST_TERMS, _HIGHEST_POWER = 2000, 64, 500, 8
_ENTRIES = [(parameter(f"x·{k}"), parameter(f"y·{k}")) for k in range(2)]


class _TooLarge(Exception):
    pass


def is_never_negative(tree: Node, facts: Facts, most_steps: int = _MOST_STEPS) -> bool:
    """Wherever a tree without views has a value as written, or as a limit over positive counts.

    False means "not shown". The facts give the signs of x, y and the parameters.
    """
    make_room_for(4 * tree.depth)
    tree = substitute(tree, {N: Node(Op.ADD, A, B, C, D)}) if uses_counts(tree) else tree
    entries = {entry: facts(X).signs for pair in _ENTRIES for entry in pair}
    try:
        return _Argument(facts.given(entries), iter(range(most_steps))).holds(tree)
    except _TooLarge:
        return False


def between(low: Node, high: Node, name: object) -> Node:
    """Any value from low to high, given that `share(name)` is any number that is not negative."""
    return (low + high * share(name)) / (ONE + share(name))


def share(name: object) -> Node:
    return Node(Op.ABS, Node(Op.PARAMETER, value=(name,)))


def _is_share(node: Node) -> bool:
    return isinstance(node.args[0].value, tuple)


class _Argument:
    def __init__(self, facts: Facts, steps: Iterator[int], is_at_entries: bool = False) -> None:
        self._facts, self._steps, self._is_at_entries = facts, steps, is_at_entries
        self._ring = fmpq_mpoly_ctx.get(("u", _MOST_UNKNOWNS), "lex")
        self._one = self._ring.constant(1)
        self._ratios: dict[Node, Ratio] = {}
        # Unknowns go by their places. Later ones take lower places, and so lead in a division.
        self._free_places = list(range(_MOST_UNKNOWNS))
        self._signed: set[int] = set()
        self._squares: dict[int, Polynomial] = {}
        self._terms: dict[int, Node] = {}

    def holds(self, tree: Node) -> bool:
        self._count_step()
        tree = simplify(tree, self._facts)
        if tree is NAN or self._facts(tree).signs <= NONNEGATIVE:
            return True
        for node in reversed(list(walk(tree, stop=lambda node: node.op in REDUCTIONS))):
            if node.op in (Op.IF, Op.RARE, Op.DEFINED):
                then, otherwise = (substitute(tree, {node: arm}) for arm in node.args[-2:])
                cases = [then] if node.op is Op.DEFINED else self._given(node.args[0], then)
                return all(self._afresh().holds(case) for case in chain([otherwise], cases))
        return _product(map(self._sign, self._ratio(tree))) in (0, 1)

    def _given(self, condition: Node, tree: Node) -> Iterator[Node]:
        """The tree in each way that the condition can hold, with 0 for the parts that this makes 0."""
        for way in condition.args if condition.op is Op.OR else [condition]:
            is_guard = way.op is Op.EQ and way.args[1] is ZERO and not uses_counts(tree)
            zeros = self._vanishing(way.args[0]) if is_guard else []
            yield substitute(tree, dict.fromkeys(zeros, ZERO))

    def _vanishing(self, node: Node) -> list[Node]:
        """What is 0, at every entry, if this is 0."""
        is_positive_power = node.op is Op.POW and self._facts(node.args[1]).signs == {1}
        if node.op in (SQRT, Op.ABS) or is_positive_power or (node.op, len({*node.args})) == (Op.MUL, 1):
            parts = [node.args[0]]
        elif node.op in (Op.ADD, Op.MAX, Op.SUM, Op.MAXIMUM) and all(map(self._holds_for_term, node.args)):
            parts = list(node.args)
        else:
            sums = [part for part in node.args if part.op is Op.SUM]
            parts = [part for part in sums if self.holds(part) and self.holds(node * 4 - part)]
        return [node, *(zero for part in parts for zero in self._vanishing(part))]

    def _holds_for_term(self, term: Node) -> bool:
        return self._afresh().holds(at_entry(term, *_ENTRIES[0]))

    def _count_step(self) -> None:
        if next(self._steps, None) is None:
            raise _TooLarge

    def _afresh(self, *, at_entries: bool = False) -> "_Argument":
        return _Argument(self._facts, self._steps, self._is_at_entries or at_entries)

    def _unknown(self, *, signed: bool = False) -> tuple[int, Polynomial]:
        if not self._free_places:
            raise _TooLarge
        place = self._free_places.pop()
        self._signed.update([place] * signed)
        return place, self._ring.gen(place)

    def _ratio(self, node: Node) -> Ratio:
        if node not in self._ratios:
            top, bottom = self._derive(node)
            if bottom.is_zero() or max(len(top), len(bottom)) > _MOST_TERMS:
                raise _TooLarge
            common = top.gcd(bottom)
            self._ratios[node] = top / common, bottom / common
        return self._ratios[node]

    def _derive(self, node: Node) -> Ratio:
        args = node.args
        match node.op:
            case Op.NUMBER:
                return self._one * fmpq(*node.value.as_integer_ratio()), self._one
            case Op.ADD | Op.MUL | Op.MIN | Op.MAX if len(args) > 2:
                return self._ratio(reduce(lambda u, v: Node(node.op, u, v), args))
            case Op.ADD | Op.MUL | Op.DIV:
                (p, q), (r, s) = map(self._ratio, args)
                if node.op is Op.ADD:
                    return p * s + r * q, q * s
                return (p * r, q * s) if node.op is Op.MUL else (p * s, q * r)
            case Op.NEG:
                return self._ratio(args[0] * -1)
            case Op.MIN | Op.MAX:
                gap = Node(Op.ABS, args[0] - args[1])
                return self._ratio((args[0] + args[1] + (gap if node.op is Op.MAX else -gap)) / 2)
            case Op.ABS if not _is_share(node):
                top, bottom = self._ratio(args[0])
                return self._size(top), self._size(bottom)
            case functions.SQRT:
                top, bottom = self._ratio(args[0])
                return self._root(top * bottom), self._size(bottom)
            case Op.POW if self._is_algebraic(*args):
                times, degree = args[1].value.as_integer_ratio()
                top, bottom = self._ratio(args[0] if degree == 1 else Node(SQRT, args[0]))
                if max(len(top), len(bottom)) ** min(abs(times), 3) > _MOST_TERMS * _HIGHEST_POWER:
                    raise _TooLarge
                return (top**times, bottom**times) if times >= 0 else (bottom**-times, top**-times)
        low, high = self._bounds(node)
        if high is not None:
            return self._ratio(high - share(node) if low is None else between(low, high, node))
        if low not in (None, ZERO):
            return self._ratio(low + share(node))
        place, unknown = self._unknown(signed=low is None)
        if node.op is Op.SUM or node is N:
            self._terms[place] = args[0] if args else ONE
        return unknown, self._one

    def _is_algebraic(self, base: Node, exponent: Node) -> bool:
        """Whether it is a small power of the base or its root. Unlike sqrt, a power takes -inf to inf."""
        if exponent.op is not Op.NUMBER or exponent.value * 2 not in range(-16, 17):
            return False
        return exponent.value % 1 == 0 or not self._facts(base).may_be_infinite or self.holds(base)

    def _size(self, polynomial: Polynomial) -> Polynomial:
        sign = self._sign(polynomial)
        return self._root(polynomial**2) if sign is None else sign * polynomial

    def _root(self, square: Polynomial) -> Polynomial:
        place = next((place for place, known in self._squares.items() if known == square), None)
        if place is None:
            self._squares[place := self._unknown()[0]] = square
        return self._ring.gen(place)

    def _bounds(self, node: Node) -> Bounds:
        if node.op in TRUTHS | {Op.SIGN}:
            return ZERO if -1 not in self._facts(node).signs else -ONE, ONE
        if node is PI:
            return number(3), number(4)
        if isinstance(node.op, Function) or node.op is Op.POW:
            return self._function_bounds(node)
        is_reduced = node.op in REDUCTIONS and self._holds_for_term(node.args[0])
        return ZERO if is_reduced or -1 not in self._facts(node).signs else None, None

    def _function_bounds(self, node: Node) -> Bounds:
        """A rising function lies between its values at other arguments: those met so far, and 0 and 1."""
        argument, *rest = node.args
        if node.op is Op.POW:
            rises = self._facts(rest[0]).signs == {1} and self.holds(argument)
            low, high = ZERO if rises or -1 not in self._facts(node).signs else None, None
        else:
            rises, (low, high) = node.function.slope == 1, image_of(node.function)
        if not rises:
            return low, high
        if node.op is LOG:
            low = ONE - ONE / argument
        alike = [met for met in self._ratios if (met.op, [*met.args[1:]]) == (node.op, rest)]
        # A power rises only from 0 up.
        marks = [(met.args[0], met) for met in alike if node.op is not Op.POW or self.holds(met.args[0])]
        for point in (ZERO, ONE):
            if (value := build(node.op, point, *rest, facts=self._facts)).op is Op.NUMBER:
                marks.append((point, value))
        return (
            next((value for point, value in marks if self.holds(argument - point)), low),
            next((value for point, value in marks if self.holds(point - argument)), high),
        )

    def _sign(self, polynomial: Polynomial) -> int | None:
        """1 if it is never negative, -1 if never positive, 0 if both, and None if neither is shown."""
        self._count_step()
        for place in sorted(self._squares):
            polynomial %= self._ring.gen(place) ** 2 - self._squares[place]
        if polynomial.is_zero():
            return 0
        if len(polynomial) > _MOST_TERMS:
            return None
        signs = {1 if coefficient > 0 else -1 for coefficient in polynomial.coeffs()}
        if len(signs) == 1 and not any(powers[k] % 2 for powers in polynomial.monoms() for k in self._signed):
            return signs.pop()
        constant, factors = polynomial.factor()
        if sum(times for _, times in factors) > 1:
            odd = (self._sign(factor) for factor, times in factors if times % 2)
            if (sign := _product(odd)) is not None:
                return sign if constant > 0 else -sign
        roots = [place for place in self._squares if polynomial.degrees()[place]]
        if roots:
            return self._sign_beside_root(polynomial, min(roots))
        return self._sign_of_sums(polynomial) or self._sign_of_parabola(polynomial)

    def _sign_of_parabola(self, polynomial: Polynomial) -> int | None:
        """A quadratic in two unknowns that never crosses 0."""
        places = [place for place, degree in enumerate(polynomial.degrees()) if degree]
        if len(places) != 2 or polynomial.total_degree() != 2:
            return None
        slope = polynomial.derivative(places[0])
        bend = slope.derivative(places[0])
        if bend.is_zero() or self._sign(slope**2 - 2 * bend * polynomial) != -1:
            return None
        return self._sign(bend)

    def _sign_beside_root(self, polynomial: Polynomial, place: int) -> int | None:
        """u + v*root has the sign of the larger term."""
        u, v = polynomial.subs({place: 0}), polynomial.derivative(place)
        first, second = self._sign(u), self._sign(v)
        if first == second:
            return first
        larger = self._sign(u**2 - v**2 * self._squares[place])
        return first if larger == 1 else second if larger == -1 else None

    def _sign_of_sums(self, polynomial: Polynomial) -> int | None:
        """A linear form in sums is one sum over the entries, and a quadratic form one over pairs of them."""
        monomials = [
            ([place for place, power in enumerate(powers) for _ in range(power)], coefficient)
            for powers, coefficient in polynomial.terms()
        ]
        degrees = {len(places) for places, _ in monomials}
        are_sums = all(place in self._terms for places, _ in monomials for place in places)
        if self._is_at_entries or not are_sums or degrees not in ({1}, {2}):
            return None
        term = ZERO
        for places, coefficient in monomials:
            for order in (places, places[::-1]):
                factors = (at_entry(self._terms[k], *at) for k, at in zip(order, _ENTRIES, strict=False))
                term += Node(Op.MUL, number(Fraction(int(coefficient.p), int(coefficient.q))), *factors)
        return next((sign for sign in (1, -1) if self._afresh(at_entries=True).holds(term * sign)), None)


def _product(signs: Iterator[int | None]) -> int | None:
    known = []
    for sign in signs:
        if sign is None:
            return None
        known.append(sign)
    return prod(known)

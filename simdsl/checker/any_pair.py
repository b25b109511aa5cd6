"""A formula on any pair of vectors, of whose sums and extremes only the signs are known."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from math import inf, nan
from typing import NamedTuple, TypeVar

from simdsl.checker.cases import Hints, Unclear
from simdsl.checker.formulas import Position, Reading
from simdsl.checker.goals import Goal
from simdsl.checker.infinitesimals import Infinitesimals
from simdsl.checker.numbers import Value, is_nan
from simdsl.checker.polynomials import Ratio
from simdsl.checker.signs import Terms, region_of
from simdsl.checker.values import is_plain
from simdsl.ir.degrees import degree
from simdsl.ir.logic import gt
from simdsl.ir.ops import CHANCES, REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import ONE, N, X, Y, uses_counts
from simdsl.ir.tree import Node, parameter, parameters_of, walk

T = TypeVar("T")
Entries = Callable[[Ratio, Ratio], tuple[Ratio, Ratio]]
"""x and y at a position, from any two positive numbers."""

ZEROS: list[Entries] = [lambda p, q: (p * 0, p * 0)]
EQUAL: list[Entries] = [lambda p, q: (p, p)]
APART: list[Entries] = [
    lambda p, q: (p, p + q),
    lambda p, q: (p + q, p),
    lambda p, q: (p, p * 0),
    lambda p, q: (p * 0, p),
]
OPPOSITE: list[Entries] = [lambda p, q: (p, -q)]

_LENGTH = Node(Op.SUM, ONE)


def or_negated(sorts: list[Entries]) -> list[Entries]:
    return [*sorts, *(lambda p, q, sort=sort: sort(-p, -q) for sort in sorts)]


class Total(NamedTuple):
    reduction: Node
    limits: bool | None
    """Whether its terms take their limits. None if it is a plain term."""


class AnyPair:
    """The pairs that have a position of the sorts `some`, and perhaps positions of the sorts `others`.

    `goal` names the parameters, and says which are positive.
    """

    def __init__(self, goal: Goal, some: list[Entries], others: list[Entries]) -> None:
        self.goal, self.some, self._sorts = goal, some, [*some, *others]
        self._region, self._distinct = region_of(goal), list[Total]()
        self.kinds, self.first_equal = cache(self._kinds), cache(self._first_equal)

    def cases(self, compute: Callable[..., T], *args: object) -> Iterator[T]:
        scripts: list[tuple[int, ...]] = [()]
        while scripts:
            case = OnePair(self, Infinitesimals(self._region, Hints(), scripts.pop()))
            yield compute(case, *args)
            scripts += case.numbers.others

    def _kinds(self, total: Total) -> list[float]:
        """Which of -inf, -1, 0, 1, inf and nan it can be like."""

        def kind(case: OnePair, sort: Entries) -> float:
            [u] = case.terms(sort, total)
            return case.numbers.sign(u) if isinstance(u, Ratio) else nan if is_nan(u) else u

        of_sorts = [set(self.cases(kind, sort)) for sort in self._sorts]
        kinds, sure = (set[float]().union(*u) for u in (of_sorts, of_sorts[: len(self.some)]))
        signs = {1 if u > 0 else -1 for u in kinds if u and u is not nan}
        if total.reduction.op is Op.SUM and len(signs) > 1:
            kinds |= {-1, 0, 1, *([nan] if {inf, -inf} <= kinds else [])}
        else:  # It is like its greatest term, or like its least.
            op = total.reduction.op
            side = sum(signs) if op is Op.SUM else 1 if op is Op.MAXIMUM else -1
            kinds = {u for u in kinds if u is nan or any(side * u >= side * v for v in sure)}
        return sorted(kinds, key=str)

    def ratio(self, first: Total, second: Total) -> Fraction | None:
        """The number other than 0 that the first is of the second, term by term."""
        found, op = set[Fraction | None](), first.reduction.op
        for sort in self._sorts if op is second.reduction.op else ():
            found |= set(self.cases(OnePair.ratio, sort, first, second)) - {Fraction(0)}
            if None in found or len(found) > 1:
                return None
        k = found.pop() if found else Fraction(op is second.reduction.op)
        return k if k and (k > 0 or op is Op.SUM) else None

    def _first_equal(self, total: Total) -> Total:
        if total.limits is not None and is_plain(total.reduction):
            return self.first_equal(Total(total.reduction, None))
        if not (found := next((u for u in self._distinct if self.ratio(total, u) == 1), None)):
            self.kinds(total)  # Those inside it come first, so that no comparison waits for itself.
            self._distinct.append(total)
        return found or total


class OnePair:
    """One case of the signs of the sums and extremes. Their sizes, and n, are any positive numbers."""

    def __init__(self, pairs: AnyPair, numbers: Infinitesimals) -> None:
        self._pairs, self.numbers, self._values = pairs, numbers, dict[Total, Value]()
        self._length, self._p, self._q = (numbers.positive() for _ in range(3))
        case = self

        class Abstract(Reading):
            def _reduced(self, node: Node) -> Value:
                return case.value(Total(node, self.limits))

        class Plain(Terms):
            def _value(self, node: Node) -> Value:
                return case.value(Total(node, None)) if node.op in REDUCTIONS else super()._value(node)

        # The one position only tells the rule for 0/0 whether the vectors are identical.
        position = Position(*pairs.some[0](self._p, self._q), self._length)
        self.reading, self._plain = Abstract(numbers, dict(numbers.region.values), [position]), Plain

    def plain(self, tree: Node, *entries: Ratio) -> Value:
        terms = self._plain(self._pairs.goal, self.numbers)
        terms.values |= {N: self._length} | dict(zip((X, Y), entries, strict=False))
        return terms(tree)

    def terms(self, sort: Entries, *totals: Total) -> list[Value]:
        x, y = sort(self._p, self._q)
        return [
            self.plain(node.args[0], x, y)
            if limits is None
            else self.reading.read(at=Position(x, y, self._length), limits=limits).value(*node.args)
            for node, limits in totals
        ]

    def ratio(self, sort: Entries, first: Total, second: Total) -> Fraction | None:
        """Of their terms. It is 0 if any would do."""
        numbers, (u, v) = self.numbers, self.terms(sort, first, second)
        if isinstance(u, float) or isinstance(v, float):
            return Fraction(1) if str(u) == str(v) else None
        if not numbers.sign(v):
            return None if numbers.sign(u) else Fraction(0)
        return (numbers.reduced(u * v**-1).constant or None) if numbers.reduced(u - v).scale else Fraction(1)

    def value(self, total: Total) -> Value:
        if (total := self._pairs.first_equal(total)) not in self._values:
            kind = self.numbers.any_of(self._pairs.kinds(total))
            self._values[total] = self.numbers.positive() * int(kind) if abs(kind) <= 1 else kind
        return self._values[total]


def reads_only_sums(formula: Node) -> bool:
    others = (Op.AT, Op.VIEW, Op.MEAN, *SCANS, *CHANCES)
    return not uses_counts(formula) and all(node.op not in others for node in walk(formula))


def on_diagonal(reading: Reading, totals: dict[Node, int], beside: Sequence[Node]) -> dict[Node, Value]:
    """At identical vectors, those that vanish for all x = y fall first. Then v approaches x in S(v, v).

    What depends on the direction of v is a new positive variable, which the limit must not read.
    """
    numbers, letters = reading.numbers, [parameter(name) for u in beside for name in parameters_of(u)]
    if not all(map(reads_only_sums, beside)):
        raise Unclear("A limit at identical vectors passes through more than sums.")
    at_zero = not any(numbers.sign(u.x) and numbers.sign(u.times) for u in reading.pair)
    positive = tuple(gt(u, 0) for u in letters if numbers.signum(reading.letters[u]) > 0)
    pairs = _identical(Goal("holds", tuple(letters), positive), at_zero)
    kinds = {u: set(pairs.kinds(Total(u, True))) - {nan} for u in (beside if at_zero else totals)}
    zeros = Reading(numbers, reading.letters, [Position(Ratio(0), Ratio(0), Ratio(1))])
    values = (at.value(u) for u, found in kinds.items() if found == {0} for at in (reading, zeros))
    if any(map(numbers.is_true, values)):
        raise Unclear("A sum jumps at the zero vector.")

    moving = [u for u in totals if kinds[u] != {0} and (at_zero or not numbers.is_true(reading.value(u)))]
    shapes = {_LENGTH: sum((u.times for u in reading.pair), Ratio(0))} if at_zero else {}
    sizes, orders = list[Ratio](), list[Fraction | None]()
    for u in moving:
        if parameters_of(u) or (at_zero and not (kinds[u] <= {0, 1} or kinds[u] <= {0, -1})):
            raise Unclear("It is not known how a sum approaches its value.")
        alike = ((v, k) for v in shapes if (k := pairs.ratio(Total(u, True), Total(v, True))))
        shape, times = next(alike, (u, Fraction(1)))
        if shape not in shapes:
            shapes[u] = numbers.positive() * (-1 if at_zero and -1 in kinds[u] else 1)
        sizes.append(shapes[shape] * times)
        orders.append(degree(shape) if at_zero else Fraction(1) if len(shapes) == 1 else None)
    # If an order is not known, the limit must be the same at any sizes.
    t = numbers.falling()
    powers = (numbers.apply(Op.POW, t, Ratio(0 if None in orders else k or 0)) for k in orders)
    path = {u: numbers.apply(Op.MUL, *factors) for u, *factors in zip(moving, sizes, powers, strict=True)}
    return path | reading.in_turn({u: turn for u, turn in totals.items() if kinds[u] == {0}})


Reading.on_diagonal = on_diagonal


@lru_cache(maxsize=32)
def _identical(letters: Goal, near_zero: bool) -> AnyPair:
    """Zero vectors are approached from above."""
    return AnyPair(letters, EQUAL, []) if near_zero else AnyPair(letters, or_negated(EQUAL), ZEROS)

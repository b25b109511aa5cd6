"""The claims that questions come down to, for counts and vectors alike.

A claim about one pair needs no method of its own. The subclasses mark those that have one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from simdsl.checker.claim import XY, XZ, YX, YZ, ZT, Claim, Fixed, Use
from simdsl.checker.example import CELLS
from simdsl.ir.logic import eq, every, gt, joined, le, lt
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, number


def symmetric(tree: Node) -> Claim:
    uses = xy, yx = Use(tree), Use(tree, YX)
    return Claim(uses, eq(xy.symbol, yx.symbol), "It is {0} at (x, y), but {1} at (y, x).")


@dataclass(frozen=True, kw_only=True)
class OneMore(Claim):
    """(z, t) is (x, y) with one more position, of the kind that `count` counts."""

    count: Node

    @classmethod
    def of(cls, tree: Node, count: Node, comparison: Op) -> Self:
        uses = xy, zt = Use(tree), Use(tree, ZT)
        relation = Node(comparison, zt.symbol, xy.symbol)
        story = f"It is {{0}} at (x, y), and {{1}} with one more position {CELLS[count]}."
        return cls(uses, relation, story, f"{relation}, where (z, t) has one more in {count}", count=count)


class Triangle(Claim):
    @classmethod
    def of(cls, tree: Node) -> Self:
        uses = xz, xy, yz = Use(tree, XZ), Use(tree), Use(tree, YZ)
        story = "It is {0} from x to z, but {1} from x to y and {2} from y to z."
        return cls(uses, le(xz.symbol, xy.symbol + yz.symbol), story)


class QuadraticForm(Claim):
    """That the kernel is psd. A proof covers all weights, and a search chooses those that refute it."""

    @classmethod
    def of(cls, tree: Node, weights: Sequence[int] = (1, -2, 1)) -> Self:
        places = range(len(weights))
        uses = tuple(Use(tree, pair) for pair in product(places, places))
        terms = [number(weights[use.pair[0]] * weights[use.pair[1]]) * use.symbol for use in uses]
        form = joined(Op.ADD, terms, ZERO)
        story = f"With the weights w = {list(weights)}, the sum of w_i*w_j*S(x_i, x_j) is {{{len(uses)}}}."
        return cls(uses, le(0, form), story, margins=(form,))


@dataclass(frozen=True, kw_only=True)
class SameOrder(Claim):
    """Two formulas order (x, y) and (z, t) alike, or with direction -1 oppositely."""

    fixed: Fixed
    direction: int

    @classmethod
    def of(cls, first: Node, second: Node, fixed: Fixed, direction: int = 1) -> Self:
        named = ((first, "S1"), (second, "S2"))
        uses = tuple(Use(tree, pair, name) for tree, name in named for pair in (XY, ZT))
        u1, v1, u2, v2 = (use.symbol for use in uses)
        relation = ordered_alike(u1, v1, *(u2, v2)[::direction])
        story = "On (x, y) and (z, t), the first measure is {0} and {1}, but the second is {2} and {3}."
        words = f"{u1 - v1} and {u2 - v2} have {'the same sign' if direction > 0 else 'opposite signs'}"
        return cls(uses, relation, story, words, (u1 - v1, u2 - v2), fixed=fixed, direction=direction)

    @property
    def measures(self) -> tuple[Node, Node]:
        return self.uses[0].tree, self.uses[2].tree


def ordered_alike(u1: Node, v1: Node, u2: Node, v2: Node) -> Node:
    return every(*(eq(order(u1, v1), order(u2, v2)) for order in (gt, lt)))

"""The claims that questions come down to, for counts and vectors alike.

A claim about one pair needs no method of its own. The subclasses mark those that have one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Self

from simdsl.checker.orders import ordered_alike
from simdsl.errors import listed
from simdsl.ir.logic import eq, every, finite, gt, joined, le, ne
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, X, Y
from simdsl.ir.tree import Node, number, substitute
from simdsl.proofs.common.claim import XX, XY, XZ, YX, YZ, ZT, Claim, Fixed, Use
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.replay import Counterexample, refutation
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.moves import STAY, Move, side_by_side


def symmetric(tree: Node) -> Claim:
    uses = xy, yx = Use(tree), Use(tree, YX)
    return Claim(uses, eq(xy.symbol, yx.symbol), story_of(uses))


def story_of(uses: Sequence[Use]) -> str:
    """As in "It is {0} at (x, y), but {1} at (y, x)."."""
    if any(use.name != "S" for use in uses):
        values = [f"{use.symbol} = {{{place}}}" for place, use in enumerate(uses)]
        return f"There, {listed(values)}."
    first, *others = (f"{{{place}}} at {str(use.symbol)[1:]}" for place, use in enumerate(uses))
    return f"It is {first}, but {listed(others)}." if others else f"It is {first}."


def _zero_on_diagonal(tree: Node) -> Claim:
    return Claim((xx := Use(tree, XX),), eq(xx.symbol, 0), story_of([xx]))


class Apart(Claim):
    """That a distance is positive between different objects."""


def metric_axioms(tree: Node) -> list[Claim]:
    xy, mismatches = Use(tree), Use(Node(Op.SUM, ne(X, Y)), name="mismatches")
    apart = Node(Op.IF, eq(mismatches.symbol, 0), ONE, gt(xy.symbol, 0))
    story = "It is {0} at (x, y), though x and y differ."
    return [
        symmetric(tree),
        _zero_on_diagonal(tree),
        Apart((xy, mismatches), apart, story, "S(x, y) > 0 unless x = y", (xy.symbol,)),
        Triangle.of(tree),
    ]


@dataclass(frozen=True, kw_only=True)
class Moved(Claim):
    """Some uses are the subject at a pair that is made from (x, y). Their trees are `at` nodes."""

    subject: Node
    moves: tuple[Move, ...]
    """One for each use."""
    is_literal: bool = False

    def bound(self, values: Mapping[Node, Node]) -> Self:
        return replace(super().bound(values), subject=substitute(self.subject, values))


def spelt_out(found: Counterexample, setting: Setting) -> Counterexample:
    """With each moved pair as vectors of its own, if it is a pair of the setting, and replay agrees."""
    claim, example = found.claim, found.example
    if not isinstance(claim, Moved) or claim.is_literal:
        return found
    changed = [move for move in claim.moves if move.changes]
    shown = changed if len(changed) == len(claim.moves) > 1 else [STAY, *changed]
    images = [move.image(example) if move.changes else list(example.entries(XY).items()) for move in shown]
    if not all(images):
        return found
    pairs = {move: (2 * place, 2 * place + 1) for place, move in enumerate(shown)}
    moved = zip(claim.uses, claim.moves, strict=True)
    uses = tuple(Use(claim.subject, pairs[move]) if move.changes else use for use, move in moved)
    relation = claim.about(claim.relation, [use.symbol for use in uses])
    wider = replace(
        side_by_side(example, list(filter(None, images))), pairs=tuple(dict.fromkeys(u.pair for u in uses))
    )
    plain = Claim(uses, relation, story_of(uses))
    return refutation(plain, wider, replace(setting, pair_conditions=())) or found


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


@dataclass(frozen=True, kw_only=True)
class Baseline(Claim):
    """The mean of the subject by chance is one number."""

    subject: Node


class Triangle(Claim):
    @classmethod
    def of(cls, tree: Node) -> Self:
        uses = xz, xy, yz = Use(tree, XZ), Use(tree), Use(tree, YZ)
        story = "It is {0} from x to z, but {1} from x to y and {2} from y to z."
        return cls(uses, le(xz.symbol, xy.symbol + yz.symbol), story)


class TwoMeans(Claim):
    """That a mean by chance is the same on two pairs, of any lengths."""


class QuadraticForm(Claim):
    """That the kernel is psd. A proof covers all weights, and a search chooses those that refute it."""

    @classmethod
    def of(cls, tree: Node, weights: Sequence[int] = (1, -2, 1)) -> Self:
        places = range(len(weights))
        uses = tuple(Use(tree, pair) for pair in product(places, places))
        terms = [number(weights[use.pair[0]] * weights[use.pair[1]]) * use.symbol for use in uses]
        form = joined(Op.ADD, terms, ZERO)
        story = f"With the weights w = {list(weights)}, the sum of w_i*w_j*S(x_i, x_j) is {{{len(uses)}}}."
        return cls(uses, le(0, form), story, margins=(form,), weights=tuple(weights))


class Embedding(Claim):
    """That the distance is Euclidean: it has the `preconditions`, and its square is cnd (Schoenberg).

    A proof covers all weights that add up to 0, and a search chooses those that refute it. The form leaves
    out the diagonal, so that assumptions need not admit identical objects.
    """

    @classmethod
    def of(cls, tree: Node, weights: Sequence[int] = (1, -2, 1)) -> Self:
        assert sum(weights) == 0, weights
        uses = tuple(Use(tree, pair) for pair in combinations(range(len(weights)), 2))
        terms = [number(weights[use.pair[0]] * weights[use.pair[1]]) * use.symbol**2 for use in uses]
        form = joined(Op.ADD, terms, ZERO)
        story = (
            f"The weights w = {list(weights)} add up to 0, and the sum of w_i*w_j*S(x_i, x_j)^2 over i < j "
            f"is {{{len(uses)}}}. For points in a Euclidean space it is never above 0."
        )
        return cls(uses, le(form, 0), story, margins=(form,), weights=tuple(weights))

    @property
    def preconditions(self) -> list[Claim]:
        """What the form of the squares cannot see."""
        xy, story = Use(self.trees[0]), "It is {0} at (x, y), and a distance is finite and never negative."
        return [_zero_on_diagonal(xy.tree), Claim((xy,), every(le(0, xy.symbol), finite(xy.symbol)), story)]


MATRIX_FORMS = QuadraticForm | Embedding
"""The claims about any number of vectors."""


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

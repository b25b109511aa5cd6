"""Where a claim takes its measure: at (x, y), with the objects paired otherwise, or at another pair."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from simdsl.ir.closures import TIMES
from simdsl.ir.facts import Facts
from simdsl.ir.ops import Op
from simdsl.ir.symbols import N, X, Y, uses_counts
from simdsl.ir.tree import Node, parameter
from simdsl.language.elsewhere import added_by, make_moved, move_of
from simdsl.language.views import PAIRINGS, View, gives_bits
from simdsl.proofs.common.claim import XY
from simdsl.proofs.common.exact import Undecided
from simdsl.proofs.common.example import CELLS, Example, Pair
from simdsl.proofs.common.replay import evaluate

Runs = list[tuple[tuple[Any, ...], int]]


class Move(NamedTuple):
    """`swap` and `itself` change the pair. `at` and `repeated` change the variables."""

    pair: Pair = XY
    changes: tuple[tuple[Node, Node], ...] = ()

    def of(self, tree: Node) -> Node:
        """The tree after the changes."""
        return make_moved(tree, dict(self.changes))

    @property
    def of_counts(self) -> bool:
        return any(old in CELLS or uses_counts(new) for old, new in self.changes)

    @property
    def of_entries(self) -> bool:
        return any(old in (X, Y) for old, _ in self.changes)

    @property
    def keeps_bits(self) -> bool:
        """Whether it makes 0/1 vectors of 0/1 vectors."""
        if not self.of_entries or all(gives_bits(new) for _, new in self.changes):
            return True
        runs = self.image(Example(tuple(zip(product((0, 1), repeat=2), (1, 2, 4, 8), strict=True))))
        return runs is not None and all(set(column) <= {0, 1} for column, _ in runs)

    @property
    def added(self) -> Node | None:
        """The count that it raises by 1, if it does nothing else."""
        return added_by(dict(self.changes))

    @property
    def is_stretch(self) -> bool:
        """Whether it only multiplies variables by constants, and then shifts x or y by one."""
        return bool(self.changes) and all(old is TIMES or _is_stretch(old, new) for old, new in self.changes)

    def keeps_signs(self, facts: Facts) -> bool:
        """Whether it is shown to make no entry negative."""
        return all(-1 not in facts(new).signs for old, new in self.changes if old in (X, Y))

    def image(self, example: Example) -> Runs | None:
        """The runs of the pair that it makes of the example's. None if there is no such rational pair."""
        changes, entries = dict(self.changes), example.entries(XY)
        leaves: dict[Node, Any] = {parameter(name): Fraction(u) for name, u in example.parameters.items()}
        leaves |= {count: Fraction(entries[cell]) for count, cell in CELLS.items()}
        leaves[N] = Fraction(entries.total())

        def new(old: Node, *column: Any) -> Any:
            point = dict(zip((X, Y), map(Fraction, column), strict=False))
            return evaluate(changes.get(old, old), leaves | point, tuple(entries.items()))

        runs: list[tuple[tuple[Any, ...], Any]] = []
        # A letter may have no value, or a part may not be plain.
        with suppress(Undecided, KeyError, ValueError):
            if TIMES in changes:
                runs = [(column, times * new(TIMES)) for column, times in entries.items()]
            elif self.of_entries:
                runs = [((new(X, *u), new(Y, *u)), Fraction(times)) for u, times in entries.items()]
            else:
                runs = [(cell, new(count)) for count, cell in CELLS.items()]
        is_rational = all(isinstance(u, int | Fraction) for column, times in runs for u in (*column, times))
        if not is_rational or any(times < 0 or times % 1 for _, times in runs):
            return None
        return [(column, int(times)) for column, times in runs if times] or None


STAY = Move()


def peeled(side: Node) -> tuple[Move, Node]:
    """The outermost move of a formula, and what it moves."""
    if move := move_of(side):
        return Move(XY, tuple(move[1].items())), move[0]
    views = []
    while side.op is Op.VIEW and side.value.name in PAIRINGS:
        views.append(side.value)
        side = side.args[0]
    return Move(pair_under(views)), side


def pair_under(views: Sequence[View]) -> Pair:
    """The objects that a formula sees under `swap` and `itself`, the outermost first."""
    x, y = XY
    for view in views:
        x, y = (y, x) if view.name == "swap" else (x, x)
    return x, y


def side_by_side(example: Example, pairs: list[Runs]) -> Example:
    """One example of these pairs, each at positions of its own."""
    runs = (
        ((None,) * 2 * place + column + (None,) * 2 * (len(pairs) - place - 1), times)
        for place, pair in enumerate(pairs)
        for column, times in pair
    )
    return replace(example, runs=tuple(runs))


def _is_stretch(old: Node, new: Node) -> bool:
    moving = [arg for arg in new.args if arg.reads]
    is_step = (
        new.op is Op.MUL
        or (new.op is Op.ADD and old.is_vector)
        or (new.op is Op.DIV and moving == [new.args[0]])
    )
    return new is old or (is_step and len(moving) == 1 and _is_stretch(old, moving[0]))

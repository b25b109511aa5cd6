"""A relation between values of formulas, claimed for all vectors of one layout."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import lcm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdsl.checker import exact, replay
from simdsl.checker.example import CELLS, NAMES, Example
from simdsl.checker.setting import Setting
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.tree import Node, number, parameter, substitute, variable
from simdsl.proofs.binary import points as search
from simdsl.proofs.binary.layouts import XY, Layout, Pair
from simdsl.proofs.binary.parameters import (
    LARGE,
    as_claim,
    parameter_unknowns,
    premise,
    premises,
    samples,
    where_true,
    with_large,
)
from simdsl.proofs.binary.points import Rows
from simdsl.proofs.showing import best, presentable
from simdsl.proofs.signs.proof import EFFORT, Point, attempt, implies
from simdsl.proofs.signs.region import Unknowns
from simdsl.proofs.signs.steps import Shown, describe

Parameters = Mapping[str, Fraction]
Outcome = list[str] | Example | None
"""The steps of a proof, a replayed counterexample, or neither."""

_WORTH_SHRINKING = 12


class Part(NamedTuple):
    """A formula on one pair of the vectors."""

    name: str
    tree: Node
    pair: Pair = XY

    @property
    def symbol(self) -> Node:
        """What stands for its value in a relation."""
        return variable(f"{self.name}({NAMES[self.pair[0]]}, {NAMES[self.pair[1]]})")


class Need(NamedTuple):
    """A condition on the parameters without which a statement fails, and the reason."""

    condition: Node
    reason: str


@dataclass(frozen=True)
class Statement:
    layout: Layout
    parts: tuple[Part, ...]
    relation: Node
    """Over the parts' symbols, the counts and the parameters. It is claimed where all parts have values."""
    goal: str
    """The relation in words."""
    shown: Shown = ()

    def find(self, setting: Setting) -> Example | None:
        """A counterexample, if a quick search has one.

        The best fails for all values of the parameters, and next best where no form needs resolving.
        """
        return best(self._counterexamples(setting))

    def _counterexamples(self, setting: Setting) -> Iterator[Example | None]:
        tried = samples(setting, self.parameters(setting))
        settings = dict.fromkeys((replace(setting, defined_only=True), setting))
        searches = [(setting, False, tried)] * (len(tried) > 1)
        searches += product(settings, (False, True), ([values] for values in tried))
        for narrow, large, (values, *others) in searches:
            points = self.candidates(narrow, values, large=large)
            for other in others:
                points = points[self._seems_false(points, other, narrow)]
            yield from (self.confirmed(counts, values, narrow) for counts in search.likeliest(points))

    def candidates(self, setting: Setting, values: Parameters, *, large: bool) -> Rows:
        """Counts at which it seems to fail, the best first."""
        cells = len(self.layout.counts)
        points = search.small_points(cells)
        if large:
            near = search.points_near_constants(self.claim(setting), cells)
            points = np.concatenate([search.large_points(cells), near])
        points = points[self._seems_false(points, values, setting) & points.any(axis=1)]
        return points[np.argsort(points.sum(axis=1), kind="stable")]

    def prove(self, setting: Setting) -> Outcome:
        return self.by_cases(setting)

    def by_cases(self, setting: Setting, effort: int = EFFORT) -> Outcome:
        result = attempt(
            self.claim(setting), self.unknowns(setting), lambda at: self.near(at, setting), effort
        )
        if not result.is_proof:
            return result.counterexample
        values = self.values(setting)
        shown = [(label, substitute(node, values)) for label, node in self.shown]
        return [" ".join([f"To show: {self.goal}.", *self.layout.legend]), *describe(result.leaves, shown)]

    def parameters(self, setting: Setting) -> Unknowns:
        return parameter_unknowns(setting, (part.tree for part in self.parts))

    def unknowns(self, setting: Setting) -> Unknowns:
        return replace(self.parameters(setting), counts=self.layout.counts, nonempty=self.layout.nonempty)

    def values(self, setting: Setting) -> dict[Node, Node]:
        table = self.layout.table
        return {part.symbol: substitute(setting.resolved(part.tree), table(part.pair)) for part in self.parts}

    @property
    def pairs(self) -> list[Pair]:
        """Those to which assumptions on the counts apply."""
        return list(dict.fromkeys([XY, *(part.pair for part in self.parts if part.pair[0] < part.pair[1])]))

    def premises(self, setting: Setting) -> list[Node]:
        assumed = (premise(condition, setting) for condition in setting.pair_conditions)
        return premises(setting) + [substitute(c, self.layout.table(p)) for c in assumed for p in self.pairs]

    def claim(self, setting: Setting) -> Node:
        """One resolved tree over the layout's counts."""
        values = self.values(setting)
        defined = [Node(Op.EQ, value, value) for value in values.values()]
        return implies([*self.premises(setting), *defined], substitute(self.relation, values))

    def near(self, point: Point, setting: Setting) -> Example | None:
        """A counterexample at whole counts near a real point, or near a multiple of it."""
        reals = [point[count] for count in self.layout.counts]
        exact_values = {unknown.value: point[unknown] for unknown in self.parameters(setting).all}
        plain_values = {name: value.limit_denominator(1000) for name, value in exact_values.items()}
        scales = (1, 10, 1000, lcm(*(real.denominator for real in reals)), 10**6, 10**12)
        for values in (plain_values, exact_values)[plain_values == exact_values :]:
            for counts in dict.fromkeys(tuple(round(real * scale) for real in reals) for scale in scales):
                if example := self.confirmed(counts, values, setting):
                    return example
        return None

    def confirmed(self, counts: Sequence[int] | Rows, values: Parameters, setting: Setting) -> Example | None:
        """These vectors, or shorter ones, if exact replay shows that the statement fails on them."""
        if not self.fails_on(example := self.layout.example(list(counts), values), setting):
            return None
        if _WORTH_SHRINKING < example.length < 2**62:
            fewer = search.shrunk(np.array(counts), lambda rows: self._seems_false(rows, values, setting))
            if self.fails_on(shorter := self.layout.example(list(fewer), values), setting):
                example = shorter
        uses = {part.symbol: (part.tree, part.pair) for part in self.parts}
        cells = dict(zip(self.layout.counts, map(number, self.layout.counts_in(example)), strict=True))
        return presentable(example, substitute(self.relation, cells), uses, setting)

    def fails_on(self, example: Example, setting: Setting) -> bool:
        with suppress(exact.Undecided):
            if replay.is_admitted(setting, example, *self.pairs):
                values = self.replayed(example, setting)
                defined = not any(map(exact.is_undefined, values.values()))
                values |= {parameter(name): Fraction(value) for name, value in example.parameters.items()}
                values |= dict(
                    zip(self.layout.counts, map(Fraction, self.layout.counts_in(example)), strict=True)
                )
                return defined and not replay.is_true(replay.evaluate(self.relation, values))
        return False

    def replayed(self, example: Example, setting: Setting) -> dict[Node, exact.Value]:
        return {part.symbol: replay.value(part.tree, setting, example, part.pair) for part in self.parts}

    def failure(self, example: Example, setting: Setting) -> list[str]:
        """What a counterexample shows."""
        given = ", ".join(f"{name} = {value}" for name, value in example.parameters.items())
        tables = []
        for first, second in self.pairs:
            entries = example.entries((first, second))
            counts = ", ".join(str(entries[kind]) for kind in CELLS.values())
            tables.append(f"({counts}) for ({NAMES[first]}, {NAMES[second]})")
        values = self.replayed(example, setting)
        shown = ", ".join(
            f"{name} = {text}" for name, text in zip(values, exact.format_apart(values.values()), strict=True)
        )
        return [
            f"Take {given + ', and ' if given else ''}the counts (a, b, c, d) = {' and '.join(tables)}.",
            f"Exact replay gives {shown}, against the claim that {self.goal}.",
        ]

    def needs(self, example: Example, setting: Setting, turn: int) -> Iterator[Need]:
        """What the parameters must meet, given that some fail on this example. Later turns try harder."""
        counts = dict(zip(self.layout.counts, self.layout.counts_in(example), strict=True))
        claim = self.claim(replace(setting, conditions=()))
        listed = ", ".join(f"{cell} = {times}" for cell, times in counts.items() if times)
        fixed = {cell: number(times) for cell, times in counts.items()}
        yield Need(substitute(claim, fixed), f"with {listed} and no other positions")
        present = [cell for cell, times in counts.items() if times]
        unknowns = with_large(self.parameters(setting))
        for growing in [present, *([cell] for cell in present)] * (turn > 0):
            with suppress(TooHard):
                cubes = where_true(
                    substitute(claim, fixed | {c: fixed[c] * LARGE for c in growing}), unknowns
                )
                yield Need(as_claim(cubes), f"from {listed}, as {' and '.join(map(str, growing))} grow(s)")

    def _seems_false(self, points: Rows, values: Parameters, setting: Setting) -> NDArray[np.bool_]:
        leaves = dict(zip(self.layout.counts, points.T, strict=True))
        given = {parameter(name): value for name, value in values.items()}
        return np.equal(search.approximate(self.claim(setting), {**leaves, **given}, len(points)), 0)

"""A claim about 0/1 vectors, as a problem in the whole counts of a layout."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, product
from math import lcm
from typing import Generic, TypeVar

import numpy as np

from simdsl.errors import FormulaError
from simdsl.ir.logic import every, implies
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.binary.layouts import PAIR, Layout
from simdsl.proofs.binary.parameters import premises, samples
from simdsl.proofs.claim_goals import goal_of
from simdsl.proofs.claims import OneMore
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.replay import Counterexample, refutation
from simdsl.proofs.common.setting import Setting, TooManyCases, sides
from simdsl.proofs.falsify import trials
from simdsl.proofs.falsify.counterexamples import best
from simdsl.proofs.falsify.sampler import FINE, Array, Sample
from simdsl.proofs.falsify.trials import Assignment, Rows, columns
from simdsl.proofs.prover import prove, prove_by
from simdsl.proofs.signs.computing import without_holes
from simdsl.proofs.signs.unknowns import (
    EFFORT,
    Point,
    Unknowns,
    doubtful_points,
    is_proved,
    parameter_unknowns,
)
from simdsl.proofs.verdict import Verdict

Form = TypeVar("Form", bound=Claim)
Finding = Verdict | Counterexample | None
"""A proof, a counterexample, or neither."""

_WORTH_SHRINKING = 12
_LONGEST_NAME = 60
_QUICK, _EVIDENT = 200, 150_000


@dataclass(frozen=True)
class CountProblem(Generic[Form]):
    """A subclass adds the methods that suit one form of claim."""

    claim: Form
    setting: Setting
    layout: Layout = PAIR

    @cached_property
    def parameters(self) -> Unknowns:
        return parameter_unknowns(self.setting, self.claim.trees)

    @property
    def samples(self) -> Sequence[Assignment]:
        return samples(self.setting, self.parameters)

    @property
    def unknowns(self) -> Unknowns:
        return replace(self.parameters, counts=self.layout.counts, nonempty=self.layout.nonempty)

    @cached_property
    def values(self) -> list[Node]:
        """The resolved formula of each use, in the layout's counts."""
        table, resolved = self.layout.table, self.setting.resolved_with_means
        return [substitute(resolved(use.tree), table(use.pair)) for use in self.claim.uses]

    @cached_property
    def formula(self) -> Node:
        """The claim as one resolved tree over the counts."""
        claim, setting = self.claim, self.setting
        on_pairs = [substitute(u, self.layout.table(p)) for u in setting.pair_premises for p in claim.pairs]
        given = every(premises(setting), *on_pairs, claim.about(claim.premise, self.values))
        return implies(given, claim.about(claim.relation, self.values))

    def prove(self) -> Finding:
        """A proof, or else a counterexample among the cases that Z3 cannot rule out."""
        if prove(goal_of(self.claim, self.setting)):
            return Verdict("proved")
        # A formula that takes no limit cannot fail a claim that holds wherever it is defined as written.
        written, trees = replace(self.setting, defined_only=True), self.claim.trees
        is_as_written = all(
            self.setting.resolved_with_means(u) is written.resolved_with_means(u) for u in trees
        )
        return None if is_as_written and prove(goal_of(self.claim, written)) else self.doubted()

    def is_evident(self) -> bool:
        """A short computation costs less than a search for counterexamples, which needs the limits too."""
        if self.claim.vector_count > 2 and not isinstance(self.claim, OneMore):
            return False
        return bool(prove_by(partial(without_holes, work=_EVIDENT), goal_of(self.claim, self.setting)))

    def doubted(self) -> Counterexample | None:
        points = doubtful_points(self.setting.summed_out(self.formula), self.unknowns)
        return best(islice(filter(None, map(self._rounded, points)), 1), self.setting)

    def is_proved(self, effort: int = EFFORT) -> bool:
        """Of the resolved forms, wherever they have values. It gives no certificate."""
        return is_proved(self.setting.summed_out(self.formula), self.unknowns, effort)

    def find(self) -> Counterexample | None:
        """A counterexample, if a quick search has one.

        The best fails for all values of the parameters, and the next best where no form needs resolving.
        """
        return best(self._counterexamples(), self.setting)

    def _counterexamples(self) -> Iterator[Counterexample | None]:
        written = replace(self, setting=replace(self.setting, defined_only=True))
        problems = [self] if self.setting.defined_only else [written, self]
        searches = [(self, False, self.samples)] if len(self.samples) > 1 else []
        searches += product(problems, (False, True), ([values] for values in self.samples))
        for problem, large, (values, *others) in searches:
            points = problem.candidates(values, large=large)
            for other in others:
                points = points[problem._seems_false(points, other)]
            yield from (problem.confirmed(counts, values) for counts in trials.likeliest(points))

    def candidates(self, values: Assignment, *, large: bool) -> Rows:
        """Counts at which it seems to fail, the best first."""
        cells = len(self.layout.counts)
        points = trials.small_points(cells)
        if large:
            near = trials.points_near_constants(self.formula, cells)
            points = np.concatenate([trials.large_points(cells), near])
        points = points[self._seems_false(points, values) & points.any(axis=1)]
        return points[np.argsort(points.sum(axis=1), kind="stable")]

    def _seems_false(self, points: Rows, values: Assignment) -> Array:
        known = dict(zip(self.layout.counts, points.T, strict=True)) | columns([values])
        return ~Sample.at(known, FINE).where(self.formula)

    def _rounded(self, point: Point) -> Counterexample | None:
        """A counterexample at whole counts near a real point, or near a multiple of it."""
        reals = [point[count] for count in self.layout.counts]
        exact = {unknown.value: point[unknown] for unknown in self.parameters.all}
        plain = {name: value.limit_denominator(1000) for name, value in exact.items()}
        scales = (1, 10, 1000, lcm(*(real.denominator for real in reals)), 10**6, 10**12)
        rounded = dict.fromkeys(tuple(round(real * scale) for real in reals) for scale in scales)
        tried = product([exact] if plain == exact else [plain, exact], rounded)
        return next(filter(None, (self.confirmed(counts, values) for values, counts in tried)), None)

    def confirmed(self, counts: Sequence[int] | Rows, values: Assignment) -> Counterexample | None:
        """The counterexample at these counts, shrunk, if exact replay confirms it."""
        found = self.refuted_by(self.layout.example(list(counts), values))
        if found and _WORTH_SHRINKING < found.example.length < 2**62:
            fewer = trials.shrunk(np.array(counts), lambda rows: self._seems_false(rows, values))
            return self.refuted_by(self.layout.example(list(fewer), values)) or found
        return found

    def refuted_by(self, example: Example) -> Counterexample | None:
        return refutation(self.claim, example, self.setting)


def comparison(claim: Node) -> Claim:
    """The sides of its comparisons are the uses, as each is resolved on its own."""
    formulas = sides(claim) or [claim]
    names = [f"S{place}" for place in range(1, len(formulas) + 1)] if len(formulas) > 1 else ["S"]
    uses = tuple(Use(side, name=name) for side, name in zip(formulas, names, strict=True))
    relation = substitute(claim, {use.tree: use.symbol for use in uses})
    if any(len(str(side)) > _LONGEST_NAME for side in formulas):
        return Claim(uses, relation, words=str(relation))
    meanings = " and ".join(f"{use.name} = {use.tree}" for use in uses)
    return Claim(uses, relation, words=f"{relation}, with {meanings}")


def require_possible(setting: Setting) -> None:
    """Contradictory assumptions would prove every claim."""
    counted = setting if setting.domain == "binary" else replace(setting, pair_conditions=())
    never = CountProblem(Claim((Use(ONE),), ZERO), counted)
    with suppress(TooManyCases):
        if (counted.conditions or counted.pair_conditions) and never.is_proved(_QUICK):
            raise FormulaError(f"Nothing meets all these assumptions: {setting}.")

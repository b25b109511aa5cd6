"""The strategy for vectors: search a grid of parameter values, and guess the condition from where it fails.

The claims are then proved under the guess, and under its opposite one family of vectors is proved to fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice

import numpy as np
import sympy

from simdsl.checker.claims import Claims
from simdsl.ir.logic import every, gt
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import Node, Operation, number, parameter, substitute
from simdsl.proofs import prover
from simdsl.proofs.claim_goals import goal_of
from simdsl.proofs.claims import Apart, Embedding, QuadraticForm, SameOrder, Triangle, spelt_out
from simdsl.proofs.common import replay
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.exact import format_value
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting, conjuncts
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.falsify.counterexamples import counterexample, suspects
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import Assignment, assignments, columns
from simdsl.proofs.linking import with_link
from simdsl.proofs.numeric import argument, common_core
from simdsl.proofs.numeric.families import families
from simdsl.proofs.verdict import FOR_ALL, Verdict, unknown
from simdsl.proofs.witnesses import breaks

_OPPOSITES: dict[Operation, Op] = {Op.GE: Op.LT, Op.LE: Op.GT, Op.EQ: Op.NE, Op.GT: Op.LE, Op.LT: Op.GE}
_KINDS = {Triangle: "three sides", QuadraticForm: "psd", Embedding: "euclidean"}
_PLAINEST = 5
_MOST_REFUTED = 3
_MOST_CONDITIONS = 2
_NO_RULE = unknown("No rule proves it, and a search of short vectors found no failure.")


class VectorStrategy:
    as_written = "Wherever the formulas are defined as written, the claim is proved: pass defined_only=True."

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims, self.trees = claims, dict.fromkeys(tree for claim in claims for tree in claim.trees)

    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        if (grid := assignments(setting, *self.trees)) == [{}]:
            found = counterexample(self.claims, {}, setting, thorough=True)
            return found or _prove(self.claims, setting) or _NO_RULE
        if not any(self._failing(grid[:_PLAINEST], setting)) and (proof := _prove(self.claims, setting)):
            return proof
        failing = islice(self._failing(grid, setting), _MOST_REFUTED)
        return next(filter(None, (counterexample(self.claims, row, setting) for row in failing)), _NO_RULE)

    def proof(self, setting: Setting) -> Verdict | None:
        plainest = assignments(setting, *self.trees)[:_PLAINEST]
        fails = any(counterexample(self.claims, row, setting) for row in plainest)
        return None if fails else _prove(self.claims, setting)

    def format_failure(self, found: Counterexample) -> tuple[str, ...]:
        claim, example, values = found
        margins = (replay.evaluate(margin, values) for margin in claim.margins)
        story = claim.story.format(*map(format_value, (*(values[u] for u in claim.symbols), *margins)))
        return (f"For {example.format_parameters()}: {story}" if example.parameters else story,)

    def may_hold_as_written(self, verdict: Verdict, setting: Setting) -> bool:
        written = {tree: replace(setting, defined_only=True).resolved(tree) for tree in self.trees}
        return any(
            setting.resolved_in_part(tree) is not value or setting.facts(value).may_be_undefined
            for tree, value in written.items()
        )

    def _failing(self, grid: Sequence[Assignment], setting: Setting) -> Iterator[Assignment]:
        return (row for row in grid if any(suspects(self.claims, row, setting)))

    def generalised(self, found: Counterexample, setting: Setting) -> Iterator[Verdict]:
        shown = spelt_out(found, setting)
        [story], example = self.format_failure(shown), shown.example
        yield Verdict("unknown", (story, "Whether it fails for all values was not settled."), example)
        grid = assignments(setting, *self.trees)
        failing = list(self._failing(grid, setting))
        if len(failing) == len(grid) and (family := self._family(setting, found)):
            yield Verdict("refuted", (story, FOR_ALL), example, witnesses=(family,))
            return
        for condition in islice(_thresholds(grid, failing), _MOST_CONDITIONS):
            parts = conjuncts(condition)
            if not _prove(self.claims, narrow := setting.assuming(*parts)):
                continue
            partly = f"It is proved for {condition}. Whether it fails for all other values was not settled."
            yield Verdict("unknown", (story, partly), example)
            if cases := self._converse(parts, setting, found):
                exact = sympy.And(*(sympy.Rel(*map(to_sympy, part.args), str(part.op)) for part in parts))
                yield (verdict := Verdict("conditional", (story,), example, exact, witnesses=cases))
                if isinstance(found.claim, SameOrder):
                    yield with_link(verdict, found.claim, narrow)
                return

    def _family(self, setting: Setting, found: Counterexample) -> Witness | None:
        """Vectors that are proved to fail for all parameters: those of some example, or else a family."""
        plainest = assignments(setting, *self.trees)[:_PLAINEST]
        others = (counterexample(self.claims, row, setting) for row in plainest[1:_MOST_REFUTED])
        for claim, example, _ in filter(None, chain([found], others)):
            shown, rows = (
                Witness.of(example, claim.weights),
                (replace(example, parameters=u) for u in plainest),
            )
            if all(replay.refutation(claim, u, setting) for u in rows) and breaks(shown, claim, setting):
                return shown
        claims, narrow = _solved(self.claims, setting)
        return next(
            (family for family, claim in families(claims, narrow) if breaks(family, claim, narrow)), None
        )

    def _converse(
        self, parts: Sequence[Node], setting: Setting, found: Counterexample
    ) -> tuple[Witness, ...]:
        """Families that fail wherever a comparison is false. Each may take the earlier equations as true."""
        cases: list[Witness] = []
        for part in sorted(parts, key=lambda part: part.op is not Op.EQ):
            opposite = [_OPPOSITES[part.op]]
            for orders in (opposite, [Op.LT, Op.GT]) if part.op is Op.EQ else (opposite,):
                each = [self._family(setting.assuming(Node(op, *part.args)), found) for op in orders]
                if all(each):
                    break
            else:
                return ()
            tests = [Node(Op.GE, *part.args), part][-len(orders) :]
            cases += [u._replace(unless=test) for u, test in zip(filter(None, each), tests, strict=True)]
            setting = setting.assuming(part) if part.op is Op.EQ else setting
        return tuple(cases)


def _solved(claims: Sequence[Claim], setting: Setting) -> tuple[Sequence[Claim], Setting]:
    """Without each parameter that a condition sets to a number or to another parameter."""
    for part in (part for part in setting.conditions if part.op is Op.EQ):
        name, value = part.args
        if name.op is Op.PARAMETER and value.op in (Op.PARAMETER, Op.NUMBER) and name is not value:
            sign = [gt(name, 0)] if name.value in setting.positive else []
            others = (substitute(u, {name: value}) for u in (*setting.conditions, *sign) if u is not part)
            narrow = replace(
                setting,
                positive=tuple(other for other in setting.positive if other != name.value),
                conditions=tuple(others),
                pair_conditions=tuple(substitute(u, {name: value}) for u in setting.pair_conditions),
            )
            return _solved([claim.bound({name: value}) for claim in claims], narrow)
    return claims, setting


def _prove(claims: Sequence[Claim], setting: Setting) -> Verdict | None:
    """Claims about more than a pair go first, as they fail most often."""
    ordered = sorted(claims, key=lambda claim: claim.vector_count <= 2)
    if not all(_is_proved(claim, setting) for claim in ordered):
        return None
    # One of several claims may be about no pair, if that is (x, x): the assumptions need not admit it.
    empty = [claim for claim in claims if argument.is_about_no_pair(claim, setting)]
    return None if len(empty) == len(claims) or any(u.vector_count > 1 for u in empty) else Verdict("proved")


def _is_proved(claim: Claim, setting: Setting) -> bool:
    if isinstance(claim, SameOrder):
        return bool(prover.prove(common_core.ranking_goal(claim, setting)))
    if kind := _KINDS.get(type(claim)):
        stated = Claims(setting)
        return bool(prover.prove(stated.goal(kind, stated.value(claim.trees[0]))))
    if isinstance(claim, Apart):
        return bool(prover.prove(goal_of(claim, setting)))
    return argument.is_proved(claim, setting)


def _thresholds(grid: list[Assignment], failing: list[Assignment]) -> Iterator[Node]:
    """One or two comparisons that are true just where nothing failed. Plain thresholds come first."""
    passing, sample = np.array([row not in failing for row in grid]), Sample.at(columns(grid))
    names = list(map(parameter, grid[0]))
    taken = {0, 1, *(u for row in grid for u in row.values())}
    values = sorted(taken, key=lambda u: (u.denominator, abs(u), u))
    sides = [*combinations(names, 2), *((name, number(value)) for value in values for name in names)]
    truths = {atom: sample.where(atom) for atom in (Node(op, *pair) for pair in sides for op in _OPPOSITES)}
    atoms = [atom for atom, truth in truths.items() if passing.any() and truth[passing].all()]
    for parts in (parts for size in (1, 2) for parts in combinations(atoms, size)):
        if np.array_equal(np.all([truths[part] for part in parts], axis=0), passing):
            yield every(*parts)

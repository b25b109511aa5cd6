"""The strategy for vectors: search a grid of parameter values, and guess the condition from where it fails.

The claims are then proved under the guess, and under its opposite one family of vectors is proved to fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import sympy

from simdsl.errors import listed
from simdsl.ir.logic import every, gt
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import Node, Operation, number, parameter, substitute
from simdsl.proofs import prover
from simdsl.proofs.claims import MATRIX_FORMS, Embedding, QuadraticForm, SameOrder, Triangle, spelt_out
from simdsl.proofs.common import replay
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.exact import format_value
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting, conjuncts
from simdsl.proofs.falsify.counterexamples import counterexample, suspects
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import Assignment, assignments, columns
from simdsl.proofs.numeric import argument, common_core
from simdsl.proofs.numeric.families import failing_family
from simdsl.proofs.psd import definite, embedding, triangle
from simdsl.proofs.verdict import Verdict, proved, unknown

_OPPOSITES: dict[Operation, Op] = {Op.GE: Op.LT, Op.LE: Op.GT, Op.EQ: Op.NE, Op.GT: Op.LE, Op.LT: Op.GE}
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
        if len(failing) == len(grid) and (family := failing_family(self.claims, setting)):
            yield Verdict("refuted", (story, f"For all values, {family}."), example)
            return
        for condition in islice(_thresholds(grid, failing), _MOST_CONDITIONS):
            parts = conjuncts(condition)
            if not (proof := _prove(self.claims, setting.assuming(*parts))):
                continue
            partly = f"It is proved for {condition}. Whether it fails for all other values was not settled."
            yield Verdict("unknown", (story, partly), example)
            if converse := self._converse(parts, setting):
                steps = (f"Suppose {condition}.", *proof.steps, *converse, story)
                exact = sympy.And(*(sympy.Rel(*map(to_sympy, part.args), str(part.op)) for part in parts))
                yield replace(proof, status="conditional", steps=steps, example=example, condition=exact)
                return

    def _converse(self, parts: Sequence[Node], setting: Setting) -> list[str] | None:
        """Families that fail wherever a comparison is false. Each may take the earlier equations as true."""
        steps: list[str] = []
        equations: list[Node] = []
        for part in sorted(parts, key=lambda part: part.op is not Op.EQ):
            opposite = [_OPPOSITES[part.op]]
            for orders in (opposite, [Op.LT, Op.GT]) if part.op is Op.EQ else (opposite,):
                cases = [(*equations, Node(order, *part.args)) for order in orders]
                families = [failing_family(*_solved(self.claims, setting.assuming(*case))) for case in cases]
                if all(families):
                    break
            else:
                return None
            steps += [f"Whenever {every(*case)}, {u}." for case, u in zip(cases, families, strict=True)]
            if part.op is Op.EQ:
                equations.append(part)
        return steps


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
    """Claims about more than a pair go first. If there are any, the steps of the others are left out."""
    claims, setting = _solved(claims, setting)
    hard = [claim for claim in claims if isinstance(claim, Triangle | MATRIX_FORMS)]
    others = [claim for claim in claims if claim not in hard]
    steps: list[str] = []
    for claim in (*hard, *others):
        match claim:
            case SameOrder():
                assert len(claims) == 1
                return proved(()) if prover.prove(common_core.ranking_goal(claim, setting)) else None
            case Triangle():
                found = triangle.prove(claim.trees[0], setting)
            case QuadraticForm():
                found = definite.prove(claim.trees[0], setting)
                found = found or embedding.prove_radial(claim.trees[0], setting)
            case Embedding():
                found = embedding.prove(claim, setting)
            case _:
                found = argument.prove(claim, setting)
        if found is None:
            return None
        steps += found if claim in hard or not hard else []
    if hard and others:
        steps.append(f"Z3 shows that {listed([claim.goal for claim in others])}.")
    return proved(dict.fromkeys(steps) or None)  # With no steps, they are true of no pair at all.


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

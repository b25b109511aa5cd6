"""From a way to prove a claim and a way to look for failures, to a verdict for all values of the parameters.

With free parameters, "refuted" needs one family of vectors that is proved to fail for every value. A
condition is guessed from where the search finds failures; the claim is then proved under it and refuted
under its opposite.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import sympy

from simdsl.checker.example import Example
from simdsl.checker.narrowing import floats_within, is_within
from simdsl.checker.setting import Setting, conjuncts, free_parameters
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import every, lt, no
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import ONE, Node, number, parameter, substitute, walk
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trial_parameters import Assignment, admitted, assignments, columns
from simdsl.proofs.numeric.laws import Failure, Hunt, breaks, on_vectors_of, replayed
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_parameter import T, for_small_t, limit
from simdsl.proofs.verdict import Offer, Verdict, unknown

_OPPOSITES: dict[Any, Op] = {Op.GE: Op.LT, Op.LE: Op.GT, Op.EQ: Op.NE, Op.GT: Op.LE, Op.LT: Op.GE}
_MOST_REPLAYS = 24
_MOST_FAMILIES = 4
_MOST_CONDITIONS = 2
_NO_RULE = unknown("No rule proves it, and a search of short vectors found no failure.")
AS_WRITTEN = "Wherever the formulas are defined as written, the claim is proved: pass defined_only=True."


class Question(NamedTuple):
    trees: Sequence[Node]
    prove: Callable[[Sequence[Node], Setting], Verdict | None]
    hunt: Callable[[Setting], Hunt]
    local: Failure | None = None
    """Vectors on which an inequality fails once they are small enough, if the formula is too flat at 0."""

    def seems_false(self, assignment: Assignment, setting: Setting) -> bool:
        return next(self.hunt(setting)(assignment, False), None) is not None

    def refuted(self, assignment: Assignment, setting: Setting, *, thorough: bool = False) -> Verdict | None:
        fallback = None
        for failure in islice(self.hunt(setting)(assignment, thorough), _MOST_REPLAYS):
            if found := replayed(failure, assignment, setting):
                verdict = Verdict("refuted", (found[1],), found[0])
                if found[0].shows_in_floats:
                    return verdict
                fallback = verdict if fallback is None else fallback
        return fallback


def proved(steps: Sequence[str] | None) -> Verdict | None:
    return None if steps is None else Verdict("proved", tuple(dict.fromkeys(steps)))


def decide(question: Question, setting: Setting, offer: Offer) -> Verdict:
    grid = assignments(setting, *question.trees)
    attempts = (
        _without_parameters(question, setting) if grid == [{}] else _with_parameters(question, grid, setting)
    )
    verdict = _NO_RULE
    for verdict in (verdict for verdict in attempts if verdict is not None):
        offer(verdict)
        if verdict.is_decided:
            break
    written = replace(setting, defined_only=True)
    has_forms = any(
        setting.resolved_in_part(tree) is not written.resolved(tree)
        or setting.facts(written.resolved(tree)).may_be_undefined
        for tree in question.trees
    )
    if verdict.status in ("proved", "conditional") or setting.defined_only or not has_forms:
        return verdict
    if (
        any(question.seems_false(row, written) for row in grid[:5])
        or question.prove(question.trees, written) is None
    ):
        return verdict
    return replace(verdict, steps=(*verdict.steps, AS_WRITTEN), only_at_resolved_forms=verdict.is_decided)


def _without_parameters(question: Question, setting: Setting) -> Iterator[Verdict | None]:
    yield question.refuted({}, setting, thorough=True)
    yield question.prove(question.trees, setting)


def _with_parameters(
    question: Question, grid: list[Assignment], setting: Setting
) -> Iterator[Verdict | None]:
    if not any(question.seems_false(row, setting) for row in grid[:5]):
        yield question.prove(question.trees, setting)
    failing = [row for row in grid if question.seems_false(row, setting)]
    refutations = (question.refuted(row, setting) for row in failing[:3])
    refutation = next((verdict for verdict in refutations if verdict is not None), None)
    if refutation is None or (example := refutation.example) is None:
        return
    story = (
        f"For {', '.join(f'{name} = {u}' for name, u in example.parameters.items())}: {refutation.steps[0]}"
    )
    yield Verdict("unknown", (story, "Whether it fails for all values was not settled."), example)
    if len(failing) == len(grid) and (family := _always_fails(question, setting)):
        yield Verdict("refuted", (story, f"For all values, {family}."), example)
    for condition in islice(_conditions(grid, failing), _MOST_CONDITIONS):
        if (verdict := _proved_when(question, condition, setting)) is None:
            continue
        unsettled = f"It is proved for {condition}. Whether it fails for all other values was not settled."
        yield Verdict("unknown", (story, unsettled), example)
        opposites = [Node(_OPPOSITES[part.op], *part.args) for part in conjuncts(condition)]
        families = {part: _always_fails(question, _assuming(setting, part)) for part in opposites}
        if all(families.values()):
            converse = (f"Whenever {part}, {family}." for part, family in families.items())
            steps = (f"Suppose {condition}.", *verdict.steps, *converse, story)
            yield replace(
                verdict, status="conditional", steps=steps, example=example, condition=_sympy(condition)
            )


def _assuming(setting: Setting, condition: Node) -> Setting:
    return replace(setting, conditions=(*setting.conditions, *conjuncts(condition)))


def _sympy(condition: Node) -> sympy.Basic:
    return sympy.And(
        *(getattr(sympy, str(u.op).title())(*map(to_sympy, u.args)) for u in conjuncts(condition))
    )


def _conditions(grid: list[Assignment], failing: list[Assignment]) -> Iterator[Node]:
    """One or two comparisons that are true just where nothing failed. Plain thresholds come first."""
    passing, sample = np.array([row not in failing for row in grid]), Sample.at(columns(grid))
    names = list(map(parameter, grid[0]))
    values = sorted(
        {0, 1, *(u for row in grid for u in row.values())}, key=lambda u: (u.denominator, abs(u), u)
    )
    sides = [*combinations(names, 2), *((name, number(value)) for value in values for name in names)]
    truths = {atom: sample.where(atom) for atom in (Node(op, *pair) for pair in sides for op in _OPPOSITES)}
    atoms = [atom for atom, truth in truths.items() if passing.any() and truth[passing].all()]
    for parts in (parts for size in (1, 2) for parts in combinations(atoms, size)):
        if np.array_equal(np.all([truths[part] for part in parts], axis=0), passing):
            yield every(*parts)


def _proved_when(question: Question, condition: Node, setting: Setting) -> Verdict | None:
    equal = {part.args[0]: part.args[1] for part in conjuncts(condition) if part.op is Op.EQ}
    trees = [substitute(tree, equal) for tree in question.trees]
    return question.prove(trees, _assuming(setting, condition))


def _always_fails(question: Question, setting: Setting) -> str | None:
    """Vectors, perhaps scaled by a parameter, that are proved to break the claim for all of the setting."""
    probes = _probes(setting, question.trees)
    spread = probes[:2] + probes[2 :: 1 + len(probes) // 6]
    found = [failure for row in spread for failure in islice(question.hunt(setting)(row, False), 0, 18, 3)]
    if setting.narrower:
        found = [f._replace(entries=floats_within(setting.narrower, f.entries, f.times[None])) for f in found]
        found = [failure for failure in found if is_within(setting.narrower, Example(failure.runs))]
    failures = {(failure.law.relation, failure.runs): failure for failure in found}.values()
    names = [parameter(name) for name in free_parameters(question.trees) if name in setting.positive]
    can_scale = not (setting.domain == "binary" or setting.narrower) and not any(
        np.isnan(failure.entries).any() for failure in failures
    )
    sizes = [size for name in names for size in (name, Node(SQRT, name)) if can_scale]
    known = columns(probes)

    def share(failure: Failure, scale: Node) -> float:
        factors = np.broadcast_to(Sample.at(known).column(scale), len(probes))
        entries, times = failure.entries * factors[:, None, None], np.tile(failure.times, (len(probes), 1))
        return float(breaks(failure.law, entries, times, known, setting, thorough=True).mean())

    local = question.local if can_scale else None
    if (
        local
        and share(local, number(Fraction(1, 1000))) > 0.5
        and (family := _fails_near_zero(local, setting))
    ):
        return family
    scales = (ONE, *sizes, *(ONE / size for size in sizes))
    rated = [(share(failure, scale), failure, scale) for scale in scales for failure in failures]
    for rate, failure, scale in sorted(rated, key=lambda row: -row[0])[:_MOST_FAMILIES]:
        values, applies = on_vectors_of(failure, scale, setting)
        if rate > 0.8 and LemmaProver(setting).holds(every(applies, no(failure.law.about(values)))):
            return f"Z3 shows that it fails at {_listed(failure)}" + f", each times {scale}" * (
                scale is not ONE
            )
    return None


def _fails_near_zero(failure: Failure, setting: Setting) -> str | None:
    """The inequality's margin, divided by something positive, has a negative limit as the vectors shrink."""
    values, applies = on_vectors_of(failure, T, setting)
    low, high = failure.law.about(values).args
    margin, unit = (for_small_t(u, setting, applies) for u in (high - low, values[1] - values[0]))
    ratio = margin and unit and limit(margin / Node(Op.ABS, unit), setting)
    if ratio is None or not LemmaProver(setting).holds(lt(ratio, 0)):
        return None
    return f"it fails at {_listed(failure)}, each times a small t: its relative margin tends to {ratio} < 0"


def _listed(failure: Failure) -> str:
    return ", ".join(Example(failure.runs).assignments())


def _probes(setting: Setting, trees: Sequence[Node]) -> list[Assignment]:
    """The usual values, those next to a threshold, and extreme ones."""
    grid = assignments(setting, *trees)
    limits = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    values = [limit + step for limit in limits for step in (Fraction(1, 500), Fraction(-1, 500))]
    values += [Fraction(1, 30), Fraction(30)]
    moved: list[Assignment] = [{**row, name: value} for row in grid[:3] for name in row for value in values]
    return grid[:1] + admitted(setting, moved) + grid[1:]

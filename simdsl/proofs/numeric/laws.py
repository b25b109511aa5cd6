"""Claims about a few vectors, and the search for vectors that break them.

Floats only point at a failure. It counts once it is replayed exactly.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from simdsl.checker import replay
from simdsl.checker.exact import Undecided, Value, format_value, is_undefined
from simdsl.checker.example import CELLS, Example
from simdsl.checker.narrowing import example_within
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, every, is_true, joined, no, unknown_number
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import ONE, ZERO, N, Node, at_entry, fold, number, substitute
from simdsl.proofs.falsify.sampler import Array, Sample
from simdsl.proofs.falsify.trial_parameters import Assignment, columns
from simdsl.proofs.falsify.trial_vectors import at_constants, searches
from simdsl.proofs.showing import presentable

Column = tuple[Node, Node, Node]
"""An entry of x, the entry of y, and how often they occur."""

_MOST_OFFERED = 6


class Law(NamedTuple):
    uses: tuple[tuple[Node, tuple[int, int]], ...]
    """Formulas as written, each on two of the vectors."""
    relation: Node
    """What must hold of their values, `slot(0)`, `slot(1)` and so on."""
    story: Callable[[Sequence[Value]], str]
    """How these values break it."""
    applies: Node = ONE
    """Where this is false of the values, the claim has no value, and so they are no counterexample."""

    def about(self, values: Sequence[Node]) -> Node:
        return substitute(self.relation, {slot(place): value for place, value in enumerate(values)})


class Failure(NamedTuple):
    law: Law
    entries: Array
    """A row for each vector, with nan where it lacks the position."""
    times: Array

    @property
    def runs(self) -> tuple[tuple[tuple[Any, ...], int], ...]:
        exact = [
            tuple(Fraction(f"{u:.12g}") if u == u else None for u in column) for column in self.entries.T
        ]
        each = [(column, int(times)) for column, times in zip(exact, self.times, strict=True) if times]
        return tuple(
            (column, sum(n for _, n in run)) for column, run in groupby(each, key=lambda run: run[0])
        )


Hunt = Callable[[Assignment, bool], Iterator[Failure]]
"""Likely failures at these parameters, the plainest first. If thorough, also where floats may mislead."""


def slot(place: int) -> Node:
    return unknown_number(f"value{place}")


def told(template: str) -> Callable[[Sequence[Value]], str]:
    return lambda values: template.format(*map(format_value, values))


def measured(tree: Node, sample: Sample, setting: Setting, *, thorough: bool) -> Array:
    """The values in floats, and nan for the pairs that are to be left out."""
    value = setting.resolved_in_part(tree)
    sample = sample.within(setting.narrower) if setting.narrower and setting.domain != "binary" else sample
    keep = sample.where(every(*map(setting.resolved, setting.pair_conditions)))
    return np.where(keep & (thorough or sample.is_reliable(value)), sample.column(value), np.nan)


def breaks(
    law: Law, entries: Array, times: Array, known: Mapping[Node, Any], setting: Setting, *, thorough: bool
) -> Array:
    """The rows in which the law seems to fail."""
    samples = {
        (i, j): Sample(entries[:, i], entries[:, j], times * ~np.isnan(entries[:, i]), known)
        for _, (i, j) in law.uses
    }
    values = [measured(tree, samples[pair], setting, thorough=thorough) for tree, pair in law.uses]
    found = Sample.at({slot(place): u for place, u in enumerate(values)})
    return np.asarray(found.where(law.applies) & ~found.where(law.relation) & ~np.isnan(values).any(axis=0))


def failures(
    law: Law, entries: Array, times: Array, assignment: Assignment, setting: Setting, *, thorough: bool
) -> list[Failure]:
    broken = breaks(law, entries, times, columns([assignment]), setting, thorough=thorough)
    return [Failure(law, entries[row], times[row]) for row in np.flatnonzero(broken)[:_MOST_OFFERED]]


def hunt_among_vectors(laws: Sequence[Law], setting: Setting) -> Hunt:
    def hunt(assignment: Assignment, thorough: bool) -> Iterator[Failure]:
        for law in laws:
            count = 1 + max(max(pair) for _, pair in law.uses)
            for entries, times, wild in searches(setting.domain, count, thorough):
                yield from failures(law, entries, times, assignment, setting, thorough=wild)
            if thorough and (found := at_constants([tree for tree, _ in law.uses], setting.domain, count)):
                yield from failures(law, *found, assignment, setting, thorough=False)

    return hunt


def replayed(failure: Failure, assignment: Assignment, setting: Setting) -> tuple[Example, str] | None:
    """The example and its story, if the failure is real."""
    law, example = failure.law, Example(failure.runs, assignment)
    example = example if setting.domain == "binary" else example_within(setting.narrower, example)
    with suppress(Undecided):
        if replay.is_admitted(setting, example, *(pair for _, pair in law.uses)):
            values = [replay.value(tree, setting, example, pair) for tree, pair in law.uses]
            leaves = {slot(place): value for place, value in enumerate(values)}
            fails = every(law.applies, no(law.relation))
            if not any(map(is_undefined, values)) and replay.is_true(replay.evaluate(fails, leaves)):
                uses = {slot(place): use for place, use in enumerate(law.uses)}
                return presentable(example, law.relation, uses, setting), law.story(values)
    return None


def on_vectors_of(failure: Failure, scale: Node, setting: Setting) -> tuple[list[Node], Node]:
    """The law's values on the failure's vectors times `scale`, and the claim that the law speaks of them."""

    def on(tree: Node, i: int, j: int) -> Node:
        runs = [(run[i], run[j], times) for run, times in failure.runs if run[i] is not None]
        entries = [(scale * number(x), scale * number(y), number(times)) for x, y, times in runs]
        return unrolled(setting.resolved(tree), entries, setting)

    values = [on(tree, *pair) for tree, pair in failure.law.uses]
    admitted = [is_true(on(part, *pair)) for part in setting.pair_conditions for _, pair in failure.law.uses]
    applies = substitute(failure.law.applies, {slot(place): value for place, value in enumerate(values)})
    return values, every(*map(defined, values), applies, *admitted)


def unrolled(resolved: Node, entries: Sequence[Column], setting: Setting) -> Node:
    """A resolved tree on one pair, whose entries may be formulas."""
    facts = setting.facts
    entries = [(simplify(x, facts), simplify(y, facts), times) for x, y, times in entries]
    leaves = {N: joined(Op.ADD, [times for *_, times in entries], ZERO)}
    for count, cell in CELLS.items():
        leaves[count] = joined(Op.ADD, [times for x, y, times in entries if (x.value, y.value) == cell], ZERO)

    def step(node: Node, args: list[Node]) -> Node:
        if node.op not in REDUCTIONS:
            return leaves.get(node) or node.with_args(*args)
        terms = [(at_entry(args[0], x, y), times) for x, y, times in entries]
        if node.op is Op.SUM:
            return joined(Op.ADD, [times * term for term, times in terms], ZERO)
        return joined(REDUCTIONS[node.op], [term for term, _ in terms], ZERO)

    return simplify(fold(resolved, step), facts)

"""Order equivalence, through a quantity that both measures are functions of.

SymPy only guesses the two functions. What is proved is that each measure equals its function of the core,
resolved forms included, and that the two functions order the core's range alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

from simdsl.checker.setting import Fixed, Setting
from simdsl.ir.logic import defined, eq, every, lt
from simdsl.ir.sympy_form import NoValue, from_sympy, is_small
from simdsl.ir.tree import Node
from simdsl.proofs.falsify.sampler import Array, Sample, close
from simdsl.proofs.falsify.trial_parameters import Assignment, columns
from simdsl.proofs.falsify.trial_vectors import searches
from simdsl.proofs.numeric.argument import shown
from simdsl.proofs.numeric.common_basis import Algebra
from simdsl.proofs.numeric.deciding import Question, decide
from simdsl.proofs.numeric.inverse import link_between
from simdsl.proofs.numeric.laws import Failure, Hunt, Law, measured, slot, told
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import (
    DATA,
    S,
    applied,
    cores,
    enclosure,
    extended,
    generic,
    outer,
    rank_alike,
)
from simdsl.proofs.verdict import Offer, Verdict

_SHARED_OBJECTS = 14
_MOST_OFFERED = 4


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer) -> Verdict:
    def question(second: Node) -> Question:
        prove = partial(_through_core, DATA - {fixed})
        return Question((first, second), prove, partial(_hunt, first, second, fixed))

    verdict, mirrored = decide(question(second), setting, offer), question(-second)
    if verdict.status != "refuted" or verdict.example is None:
        return verdict
    if mirrored.refuted(verdict.example.parameters, setting) is not None:
        return verdict
    if (opposite := mirrored.prove(mirrored.trees, setting)) is None:
        return verdict
    steps = (*verdict.steps, "With the second measure negated, they rank alike:", *opposite.steps)
    return replace(
        verdict, steps=steps, reversed=True, link=None if opposite.link is None else -opposite.link
    )


def _through_core(moving: frozenset[str], trees: Sequence[Node], setting: Setting) -> Verdict | None:
    values = [setting.resolved(tree) for tree in trees]
    pairs = LemmaProver.of(setting, *values)
    for core, (first, second) in _shared_cores(trees, moving, setting):
        if (first.reads | second.reads) & moving:
            continue  # A resolved form of the fixed object can depend on whether the other equals it.
        inner = setting.resolved(core)
        one, other = extended(first), extended(second)
        claims = [eq(values[0], applied(one, inner)), eq(values[1], applied(other, inner)), defined(inner)]
        if not (pairs.seems(every(*claims)) and all(map(pairs.holds, claims))):
            continue
        if rank_alike(one, other, interval := enclosure(pairs, inner), pairs):
            steps = (
                f"Let u = {shown(core)}, which lies in {interval}.",
                f"For every pair, the first is {shown(first)} and the second is {shown(second)}.",
                "On that interval, one of these rises from one point to another just when the other does.",
            )
            return Verdict("proved", steps, link=link_between(first, second, interval, pairs))
    return None


def _shared_cores(
    written: Sequence[Node], moving: frozenset[str], setting: Setting
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """A core, and the two measures as functions of it."""
    trees = [generic(tree, setting) for tree in written]
    chains = [cores(tree, moving) for tree in trees]
    if shared := next((core for core in chains[0] if core in chains[1]), None):
        yield shared, [outer(tree, shared, setting) for tree in trees]
    options = [(own, chains[own][-1], trees[own]) for own in (0, 1)]
    # A whole measure keeps the special cases that its generic form has lost.
    options += [(own, written[own], written[own]) for own in (0, 1)]
    for own, core, tree in dict.fromkeys(options):
        target = chains[1 - own][-1]
        if step := as_function_of(core, target, setting, moving):
            functions = [outer(tree, core, setting), applied(outer(trees[1 - own], target, setting), step)]
            yield core, functions[::-1] if own else functions


def as_function_of(
    source: Node, target: Node, setting: Setting, moving: frozenset[str] = DATA
) -> Node | None:
    """A guess at the algebraic function of S that gives the target from the source."""
    algebra = Algebra.guessing(setting)
    with suppress(NoValue):
        u, v = (algebra.with_minima(algebra(setting.resolved(tree))) for tree in (source, target))
        s = sympy.Dummy(positive=algebra.is_nonnegative(u) or None, real=True)
        varying = {symbol for symbol, node in algebra.nodes.items() if node.reads & moving}
        for equation in (sympy.numer(sympy.together(u**k - s**k)) for k in (1, 2)):
            for symbol in sorted(varying & equation.free_symbols, key=str):
                line = equation.as_poly(symbol) if is_small(equation) else None
                if line is not None and line.degree() == 1:
                    solved = v.subs(symbol, -line.nth(0) / line.nth(1))
                    result = sympy.factor(solved.replace(lambda e: e.is_Add, sympy.cancel), deep=True)
                    if not result.free_symbols & varying:
                        return from_sympy(result, {**algebra.nodes, s: S})
    return None


def _hunt(first: Node, second: Node, fixed: Fixed, setting: Setting) -> Hunt:
    """Sort pairs of one length by the first measure, and look at neighbours under the second."""
    u, v, w, z = map(slot, range(4))
    law = Law(
        ((first, (0, 1)), (first, (2, 3)), (second, (0, 1)), (second, (2, 3))),
        every(eq(lt(u, v), lt(w, z)), eq(lt(v, u), lt(z, w))),
        told("On (x, y) and (z, t), the first measure is {0} and {1}, but the second is {2} and {3}."),
    )

    def hunt(assignment: Assignment, thorough: bool) -> Iterator[Failure]:
        for pairs, times, wild in searches(setting.domain, 2, thorough):
            entries, groups = _grouped(pairs, times, fixed)
            sample = Sample(entries[:, 0], entries[:, 1], times, columns([assignment]))
            one, other = (measured(tree, sample, setting, thorough=wild) for tree in (first, second))
            usable = np.flatnonzero(~np.isnan(one) & ~np.isnan(other))
            for rows in (usable[:200], usable):
                order = rows[np.lexsort((one[rows], groups[rows]))]
                i, j = order[:-1], order[1:]
                clash = (groups[i] == groups[j]) & (_order(one[i], one[j]) != _order(other[i], other[j]))
                for place in np.flatnonzero(clash)[np.argsort((i + j)[clash], kind="stable")][:_MOST_OFFERED]:
                    yield Failure(law, np.vstack([entries[i[place]], entries[j[place]]]), times[i[place]])

    return hunt


def _order(u: Array, v: Array) -> Array:
    return np.where(close(u, v), 0, np.where(u < v, 1, -1))


def _grouped(entries: Array, times: Array, fixed: Fixed) -> tuple[Array, Array]:
    """The pairs, and a label that is the same for those that are to be compared."""
    groups = (times @ (times.max() + 1) ** np.arange(times.shape[1])).astype(np.int64)
    if fixed is None:
        return entries, groups
    entries, labels, held = entries.copy(), np.zeros(len(times), np.int64), "xy".index(fixed)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        leaders = members[(np.linspace(0, 1, _SHARED_OBJECTS) ** 3 * (len(members) - 1)).astype(int)]
        labels[members] = np.resize(leaders, len(members))
    entries[:, held] = entries[labels, held]
    return entries, labels

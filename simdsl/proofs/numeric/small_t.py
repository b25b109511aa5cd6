"""Pairs whose entries or lengths depend on a small number T, and the limits of formulas on them."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy

from simdsl.checker import witnesses
from simdsl.checker.goals import Goal
from simdsl.checker.values import Run, Runs, on_runs, values_in, written
from simdsl.ir.logic import defined, every, lt, no
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.chance import without_chance
from simdsl.limits.resolution import T, limit
from simdsl.proofs.common.exact import Undecided, as_tree
from simdsl.proofs.common.replay import evaluate
from simdsl.proofs.common.setting import Setting, TooManyCases, foreign_part, free_parameters
from simdsl.proofs.goals import setting_of
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import as_function, as_sympy
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.proofs.signs.computing import without_holes

SMALL = number(Fraction(1, 1000))


@tactic("eventually", cost=60)
def below_a_bound(goal: Goal) -> Iterator[Way]:
    yield by(witnesses.below, bound=SMALL)


def by_margin(unit: Node, goal: Goal) -> Way:
    """By leading terms, or else by the limit of the margin by which an inequality fails, in this unit."""
    if proof := without_holes(goal):
        return proof
    (claim, small), setting = goal.terms, setting_of(goal)
    if claim.op is Op.NOT and claim.args[0].op is Op.LE and not claim.reads:
        high, low = claim.args[0].args
        with suppress(TooManyCases):
            gap, size = (_for_guessing(substitute(u, {small: T}), setting) for u in (high - low, unit))
            end = gap and size and simplest_limit(gap / abs(size), setting)
            if end and (proof := carry_out(by(witnesses.margin, unit=unit, limit=end), goal)):
                return proof
    return prove(goal)


def _for_guessing(term: Node, setting: Setting) -> Node | None:
    forms = {}
    for value in values_in(term):
        formula, runs = written(value)
        if foreign_part([formula := without_chance(formula)]):
            return None
        forms[value] = unrolled(setting.resolved(formula), runs, setting)
    return for_small_t(substitute(term, forms), setting)


def unrolled(resolved: Node, runs: Runs, setting: Setting) -> Node:
    """The tree on one pair, with each reduction written out over these runs."""
    facts = setting.facts
    plain = on_runs(resolved, [Run(simplify(x, facts), simplify(y, facts), times) for x, y, times in runs])
    # No run is empty.
    return simplify(substitute(plain, {Node(Op.EQ, run.times, ZERO): ZERO for run in runs}), facts)


def for_small_t(value: Node, setting: Setting, *claims: Node) -> Node | None:
    """The branch that the value takes for all small T, if it is defined there and the claims hold."""
    near = LemmaProver(setting, [lt(0, T), lt(T, SMALL)])
    if not near.holds(every(*claims, defined(value))):
        return None
    value = simplify(value, near.facts)
    while test := next((node for node in walk(value) if node.op in TRUTHS), None):
        truth = next((truth for truth, claim in ((ZERO, no(test)), (ONE, test)) if near.holds(claim)), None)
        if truth is None:
            return None
        value = simplify(substitute(value, {test: truth}), near.facts)
    has_jumps = any(node.op in (Op.IF, Op.RARE, Op.SIGN) and T in walk(node) for node in walk(value))
    return None if has_jumps else value


def simplest_limit(value: Node, setting: Setting) -> Node | None:
    """The limit of a tree without conditions as T falls to 0, in its shortest form."""
    found = for_small_t(limit(value, {}, setting.facts), setting)
    if found is None:
        return None
    with suppress(Undecided, NoValue):
        if not free_parameters([found]):
            return as_tree(evaluate(found, {}))
        if is_small(expr := as_sympy(found, s := sympy.Dummy(), setting)):
            return as_function(min(sympy.expand(expr), expr, key=sympy.count_ops), s)
    return found

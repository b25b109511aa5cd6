"""Pairs whose entries or lengths depend on a small number T, and the limits of formulas on them."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import sympy

from simdsl.checker import logic, witnesses
from simdsl.checker.goals import Goal, Step
from simdsl.checker.values import Run, Runs, on_runs, values_in, written
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import conjuncts, defined, every, lt, no
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import NAN, ONE, ZERO
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, number, parameters_of, substitute, variable, walk
from simdsl.limits.chance import without_chance
from simdsl.limits.resolution import T, limit
from simdsl.proofs.common.exact import Undecided, as_tree
from simdsl.proofs.common.replay import evaluate
from simdsl.proofs.common.setting import Setting, TooManyCases, foreign_part, free_parameters
from simdsl.proofs.goals import setting_of
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.slopes import has_functions, often_fails
from simdsl.proofs.numeric.transforms import as_function, as_sympy
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.proofs.signs.computing import emptied, without_holes
from simdsl.proofs.signs.search import WORK, by_signs

SMALL = number(Fraction(1, 1000))


@tactic("eventually", cost=60)
def below_a_bound(goal: Goal) -> Iterator[Way]:
    yield by(witnesses.below, bound=SMALL)


def quickly(goal: Goal) -> Step | None:
    """Cuts that compare the bases of powers with each other may never end, so it also tries without any."""
    has_cases = goal.kind == "holds" and parameters_of(goal.term)
    return without_holes(goal) or (by_signs(goal, emptied, WORK // 20, may_cut=False) if has_cases else None)


def seems_false(goal: Goal) -> bool:
    """For a claim about parameters with functions in it, on which Z3 would spend seconds."""
    with suppress(TooManyCases):
        if parameters_of(goal.term) and not goal.term.reads:
            claim, *given = forms = [_in_forms(u, setting_of(goal)) for u in goal.trees]
            is_known = not any(NAN in walk(u) for u in forms)
            return is_known and has_functions(claim) and often_fails(Goal("holds", (claim,), tuple(given)))
    return False


def for_all_small(unit: Node, goal: Goal) -> Way:
    """By leading terms, or else one comparison at a time. A margin is measured in this unit."""
    if proof := without_holes(goal):
        return proof
    claim = goal.term
    if claim.op is not Op.NOT:  # That the vectors are admitted.
        return by(witnesses.below, _admitted, bound=SMALL)
    tests = [u for u in walk(claim, lambda u: u.op not in TRUTHS) if u.op in (Op.LT, Op.LE)]
    with suppress(TooManyCases):
        if tests and claim.reads:
            return _by_slope(tests[0].args[0], tests[0].args[1], goal)
        if tests and (proof := _by_margin(tests[0].args[1], tests[0].args[0], unit, goal)):
            return proof
    return prove(goal)


def _admitted(goal: Goal) -> Way:
    if goal.term.op is Op.AND:
        return by(logic.parts, *[_admitted] * len(conjuncts(goal.term)))
    return quickly(goal) or prove(goal)


def _by_margin(low: Node, high: Node, unit: Node, goal: Goal) -> Step | None:
    setting = setting_of(goal)
    forms = (_in_forms(substitute(u, {goal.terms[1]: T}), setting) for u in (high - low, unit))
    gap, size = (for_small_t(u, setting) for u in forms)
    end = gap and size and simplest_limit(gap / abs(size), setting)
    return carry_out(by(witnesses.margin, low=low, high=high, unit=unit, limit=end), goal) if end else None


def _by_slope(first: Node, second: Node, goal: Goal) -> Step | None:
    """A step of whole numbers from a large table is a small step from a plain one, if scaling keeps order."""
    small, setting, whole = goal.terms[1], setting_of(goal), map(variable, sorted(goal.term.reads))
    scaled = {ONE / small: ONE} | {letter: letter * small for letter in whole}
    facts = setting.facts.given(dict.fromkeys([small, *list(scaled)[1:]], POSITIVE))
    for low, high in ((first, second), (second, first)):
        function = simplify(substitute(_in_forms(high - low, setting), scaled), facts)
        rest = partial(for_all_small, ONE)
        plan = by(witnesses.first_order, _computed, _computed, rest, low=low, high=high, function=function)
        if proof := carry_out(plan, goal):
            return proof
    return None


def _computed(goal: Goal) -> Step | None:
    """An identity needs no cut, and one through its hypotheses would only make it longer."""
    return by_signs(goal, None, WORK // 20, may_cut=False) or by_signs(goal, emptied, WORK // 10)


def _in_forms(term: Node, setting: Setting) -> Node:
    """With the resolved forms of its formulas, for guessing. One with views is nan."""
    forms = {}
    for value in values_in(term):
        formula, runs = written(value)
        is_foreign = foreign_part([without_chance(formula)]) or has_scans(formula)
        forms[value] = NAN if is_foreign else unrolled(setting.resolved(formula), runs, setting)
    return substitute(term, forms)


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

"""An inequality at one position, in cases: zero entries first, and then each side of each kink."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import product

import numpy as np
import sympy

from simdsl.checker import logic
from simdsl.checker.goals import Goal
from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.logic import le, lt, no, reductions_in
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO, X, Y
from simdsl.ir.sympy_form import Expr, NoValue
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.inequalities.contact import Planner
from simdsl.proofs.inequalities.letters import Letters, calls_in, collected, form_in
from simdsl.proofs.prover import Way, by, prove


def symbol_for(leaf: Node, name: str, given: Collection[Node]) -> Expr:
    """With the sign that the hypotheses state."""
    tests = {"positive": (lt(0, leaf), Node(Op.GT, leaf, ZERO)), "nonnegative": (le(0, leaf),)}
    return sympy.Symbol(name, **{next((k for k, us in tests.items() if set(us) & set(given)), "real"): True})


def form_at(term: Node, symbols: Mapping[Node, Expr], *zeros: Node) -> Expr:
    """Where these entries are 0. The guards that the signs of the symbols decide are gone."""
    signs = {u: POSITIVE if v.is_positive else NONNEGATIVE for u, v in symbols.items() if v.is_nonnegative}
    at_zeros = substitute(term, dict.fromkeys(zeros, ZERO), lambda node: not node.is_vector)
    return form_in(simplify(at_zeros, Facts(signs, overflow=False)), symbols)


def seems_always(claim: Node, domain: str) -> bool:
    """At a few entries with zeros among them, and with 1 for each sum and parameter."""
    entries = (0, 0.5, 2) if domain != "real" else (-1, 0, 0.5, 2)
    x, y = np.transpose(list(product(entries, entries)))
    inner = dict.fromkeys((*reductions_in(claim), *map(parameter, parameters_of(claim))), 1)
    return bool(Sample.at({X: x, Y: y} | inner).where(claim).all())


def at_each_position(goal: Goal, sizes: list[Node], planner: Planner) -> Way:
    """For `low <= high` in the entries and some parameters, perhaps only where its terms have values.

    The entries in `sizes` are not negative there.
    """
    with suppress(NoValue):
        return _by_zeros(goal, [v for v in sizes if v.value in goal.term.reads], (), planner)
    return None


def _by_zeros(goal: Goal, entries: list[Node], zeros: tuple[Node, ...], planner: Planner) -> Way:
    if not entries:
        return _by_margin(goal, zeros, planner)
    test = lt(0, entries[0])
    positive = _by_zeros(goal.assuming(test), entries[1:], zeros, planner)
    zero = positive and _by_zeros(goal, entries[1:], (*zeros, entries[0]), planner)
    return zero and (prove if positive is zero is prove else by(logic.cases, positive, zero, test=test))


def _by_margin(goal: Goal, zeros: tuple[Node, ...], planner: Planner) -> Way:
    leaves = (u for tree in goal.trees for u in walk(tree) if u.op in (Op.VARIABLE, Op.PARAMETER))
    symbols = {u: symbol_for(u, u.value, goal.given) for u in leaves if u not in zeros}
    comparison = goal.term.args[-1] if goal.term.op is Op.OR else goal.term
    low, high = (form_at(side, symbols, *zeros) for side in comparison.args)
    if (high - low).has(sympy.oo, -sympy.oo, sympy.nan) or not calls_in(high - low):
        return prove
    return _by_kinks(high - low, Letters.random(symbols, goal.given), planner)


def _by_kinks(margin: Expr, letters: Letters, planner: Planner) -> Way:
    if not (kink := next(_kinks(margin), None)):
        margin = collected(margin)
        way = planner.nonnegative(margin, letters)
        return way if way in (None, prove) else by(logic.lemma, way, claim=le(0, letters.tree(margin)))
    inner = kink.args[0]
    falling, rising = sympy.sift(sympy.Add.make_args(inner), lambda u: u.could_extract_minus_sign(), True)
    test = le(letters.tree(-sympy.Add(*falling)), letters.tree(sympy.Add(*rising)))
    ways = []
    for side, half in ((inner, letters.assuming(test)), (-inner, letters.assuming(no(test)))):
        ways.append(_by_kinks(margin.xreplace({kink: side}), half, planner) if half.count else prove)
        if not ways[-1]:
            return None
    return by(logic.cases, *ways, test=test)


def _kinks(form: Expr) -> Iterator[Expr]:
    return (u for u in sympy.postorder_traversal(form) if u.func is sympy.Abs)

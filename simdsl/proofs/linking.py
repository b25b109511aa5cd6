"""The link of two measures that rank alike. It is guessed in SymPy, and shown only as it is then proved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import sympy

from simdsl.checker import calculus, logic, orders
from simdsl.checker.goals import Goal
from simdsl.checker.questions import SCORE, SIZE
from simdsl.checker.values import TABLE, on_runs
from simdsl.errors import CertificateError
from simdsl.ir.functions import ATAN, COS, Function
from simdsl.ir.logic import eq, every, finite, implies, le, lt
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.rewriter import Rules, U, V, match, wildcard
from simdsl.ir.symbols import N
from simdsl.ir.sympy_form import FORMS, Expr, NoValue, from_sympy, to_sympy
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, walk
from simdsl.proofs.binary.equivalence import linked_cores
from simdsl.proofs.binary.links import Linker
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.inversion import simplified, solutions, undone
from simdsl.proofs.numeric.common_core import (
    Core,
    Ranking,
    each_part,
    of_letters,
    ranking_goal,
    seems_of_letters,
)
from simdsl.proofs.numeric.slopes import new_letter
from simdsl.proofs.numeric.transforms import S, applied, as_sympy, cores
from simdsl.proofs.prover import Way, by, prove, tactic
from simdsl.proofs.signs.computing import truth_of, without_holes
from simdsl.proofs.smt.axioms import branch_of
from simdsl.proofs.verdict import Verdict

_MOST_GUESSES, _NEAR_POLE = 4, 1e8
_IN_GENERAL = Rules(*((Node(op, eq(S, wildcard("point")), U, V), V) for op in CHOICES))
"""Drops the cases for single scores."""


def with_link(verdict: Verdict, claim: SameOrder, setting: Setting) -> Verdict:
    goal = ranking_goal(SameOrder.of(*claim.measures, claim.fixed), setting)
    names = {name for tree in goal.trees for name in parameters_of(tree)}
    if names & {SCORE.value, SIZE.value} or not (ranking := Ranking.of(goal, 1)):
        return verdict  # A reader would take such a parameter for the link's variable.
    linker = Linker(*claim.measures, claim.fixed, setting)
    leaves = {name: parameter(name) for name in names} | {u.value: u for u in (SCORE, SIZE, N)}

    def tree_of(link: Expr) -> Node:
        known = {symbol: leaves[symbol.name] for symbol in link.free_symbols}
        return linker.on_table(from_sympy(link, known, with_cases=True))

    with suppress(TooManyCases):
        values = [setting.resolved_in_part(formula) for formula in claim.measures]
        for guess in islice(_guesses(ranking, linker), _MOST_GUESSES):
            with suppress(NoValue):
                # On most pairs, as an inverse may lose digits. Adding 1 hides the rounding of cos(pi/2).
                if ranking.share(_linked(tree_of(guess) + 1, values[0], values[1] + 1)) > 0.8:
                    link = _past_poles(guess, tree_of(guess), ranking, *values)
                    identity = goal.holds(_linked(tree_of(link), *goal.terms))
                    if not _fails_on_a_table(identity) and prove(identity):
                        return replace(verdict, link=link)
    return verdict


def _fails_on_a_table(goal: Goal) -> bool:
    """In exact arithmetic, as a guess may be right only in floats. Every tactic would be tried on it."""
    table = [run._replace(times=number(times)) for run, times in zip(TABLE, (2, 3, 5, 7), strict=True)]
    with suppress(CertificateError):
        return truth_of(Goal("holds", (on_runs(implies(every(*goal.given), goal.term), table),))) is False
    return False


def _linked(link: Node, first: Node, second: Node) -> Node:
    return implies(finite(first), eq(second, substitute(link, {SCORE: first})))


def _past_poles(link: Expr, tree: Node, ranking: Ranking, first: Node, second: Node) -> Expr:
    """With a case of its own for a score at which it has no value, as tan(pi/2) has none."""
    sample, rows = ranking.sample
    for node in walk(substitute(tree, {SCORE: first})):
        if isinstance(node.op, Function) and node.op.inner_poles:
            sizes = np.nan_to_num(np.abs(sample.column(node))) * rows
            if sizes[row := sizes.argmax()] > _NEAR_POLE:
                score, value = (
                    sympy.nsimplify(sample.column(u)[row], [sympy.pi], 1e-7) for u in (first, second)
                )
                return sympy.Piecewise((value, sympy.Eq(to_sympy(SCORE), score)), (link, True))
    return link


def _guesses(ranking: Ranking, linker: Linker) -> Iterator[Expr]:
    if any(u.op is Op.EQ for u in ranking.setting.conditions):  # They may then be one formula.
        yield to_sympy(SCORE)
    for link in linker.links() if ranking.is_counted else ():
        with suppress(NoValue):
            # Solving leaves products of exponentials, and exp(s*log(2)) for 2^s.
            expr = to_sympy(link)
            yield from _spellings(
                expr, simplified(sympy.powdenest(expr)) if expr.has(sympy.exp, sympy.tan) else expr
            )
    value = ranking.setting.resolved_in_part(ranking.formulas[0])
    signs = {"positive": lt(0, value), "nonnegative": le(0, value)}
    sign = next((sign for sign, claim in signs.items() if ranking.seems(claim)), "real")
    for first, second in (map(_IN_GENERAL.rewrite, core.forms) for core in _cores(ranking)):
        if (first.reads | second.reads) <= {"n", S.value}:
            layers = list(pairwise(cores(first, S.reads)))
            with suppress(NoValue):
                for inverse in _inverses(layers, sympy.Dummy("s", **{sign: True}), ranking.setting):
                    expr = as_sympy(second, inverse, ranking.setting)
                    plain = {symbol: sympy.Symbol(symbol.name) for symbol in expr.free_symbols}
                    yield from (link.xreplace(plain) for link in _spellings(expr, simplified(expr)))


def _spellings(link: Expr, shorter: Expr) -> Iterable[Expr]:
    """One with more calls has merged some, as in exp(u + v), and those would not be seen to cancel."""
    has_more_calls = len(shorter.atoms(sympy.Function)) > len(link.atoms(sympy.Function))
    return [link] if has_more_calls else dict.fromkeys([shorter, link])


def _cores(ranking: Ranking) -> Iterator[Core]:
    yield from ranking.shared_cores()
    yield from filter(ranking.fits, linked_cores(ranking, -1)) if ranking.is_counted else ()


def _inverses(layers: list[tuple[Node, Node]], value: Expr, setting: Setting) -> Iterator[Expr]:
    """The innermost part, where the outermost has this value. Each layer is undone in turn."""
    if not layers:
        yield value
        return
    (layer, inner), *rest = layers
    if isinstance(row := layer.op, Function) and row.inverse and layer.args[0] is inner:
        branch = branch_of(row)
        found = [branch.inverse.apply(FORMS, value) if branch and branch.inverse else undone(row, value)]
    else:
        s, t = sympy.Dummy(real=True), sympy.Dummy(real=True)
        found = [
            u.subs(t, value) for u in solutions(as_sympy(substitute(layer, {inner: S}), s, setting), t, s)
        ]
    for solution in found:
        yield from _inverses(rest, solution, setting)


@tactic("holds", cost=15)
def by_link(goal: Goal) -> Iterator[Way]:
    """With both measures as functions of a core, a link is an identity in one letter."""
    if not (terms := _measures_in(goal.term)) or not (ranking := Ranking.of(goal.that("ranks", *terms), 1)):
        return
    if ranking.is_counted:
        yield without_holes(goal)
    for core in _cores(ranking):
        yield from _through(core, ranking, goal)


def _through(core: Core, ranking: Ranking, goal: Goal) -> Iterator[Way]:
    term = ranking.term(core.formula)
    letter = new_letter(goal, term, *core.forms, name="u")
    # The longer is rewritten first, as the shorter may be a part of it.
    rewrites = sorted(zip(ranking.goal.terms, core.forms, strict=True), key=lambda pair: pair[0].size)
    identity = goal.holds(substitute(goal.term, {old: applied(form, letter) for old, form in rewrites}))
    for span, ends in ranking.spans(core.formula, letter, lambda u: seems_of_letters(identity.assuming(u))):
        way = by(
            orders.any_value, each_part, *[_identity] * 3, core=term, letter=letter, span=span, ends=ends
        )
        for old, form in rewrites:
            if (new := applied(form, term)) is not old:
                way = by(logic.equals, None, way, old=old, new=new)
        yield way


def _identity(goal: Goal) -> Way:
    for node in walk(goal.term):
        found = node.op is COS and match(2 * Node(ATAN, U), node.args[0])
        if found and parameters_of(found[U]):
            return by(calculus.double_angle, of_letters, tangent=found[U])
    return of_letters


def _measures_in(claim: Node) -> tuple[Node, Node] | None:
    found = match(implies(finite(U), eq(V, wildcard("link"))), claim)
    return (found[U], found[V]) if found and found[U].reads else None

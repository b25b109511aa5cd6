"""Order equivalence, through a core: a quantity that both measures are functions of.

SymPy only guesses the two functions. What is proved is that each measure equals its function of the core,
resolved forms included, and that the two functions order the core's range alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import sympy

from simdsl.ir.functions import Function
from simdsl.ir.logic import defined, eq, every, le, lt
from simdsl.ir.sympy_form import FORMS, Expr, NoValue, from_sympy, is_small, row_of
from simdsl.ir.tree import Node, parameters_of, substitute
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.inversion import simplified, solutions, undone
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.common_basis import CommonBasis
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import (
    DATA,
    Interval,
    S,
    applied,
    as_function,
    as_sympy,
    cores,
    enclosure,
    extended,
    generic,
    outer,
    rank_alike,
)
from simdsl.proofs.smt.axioms import branch_of
from simdsl.proofs.verdict import Verdict


def prove(claim: SameOrder, setting: Setting) -> Verdict | None:
    first, second = claim.measures
    trees = first, second if claim.direction > 0 else -second
    verdict = _through_core(trees, DATA - {claim.fixed}, setting)
    if verdict is None or claim.direction > 0:
        return verdict
    steps = ("With the second measure negated, they rank alike:", *verdict.steps)
    return replace(verdict, steps=steps, link=None if verdict.link is None else -verdict.link)


def _through_core(trees: Sequence[Node], moving: frozenset[str], setting: Setting) -> Verdict | None:
    values = [setting.resolved(tree) for tree in trees]
    pairs = LemmaProver.of(setting, *values)
    for core, (first, second) in _shared_cores(trees, moving, setting):
        if (first.reads | second.reads) & moving:
            continue  # A resolved form of the fixed object can depend on whether the other equals it.
        inner = setting.resolved(core)
        one, other = extended(first, setting), extended(second, setting)
        claims = [eq(values[0], applied(one, inner)), eq(values[1], applied(other, inner)), defined(inner)]
        if not (pairs.seems(every(*claims)) and all(map(pairs.holds, claims))):
            continue
        if rank_alike(one, other, interval := enclosure(pairs, inner), pairs):
            steps = (
                f"Let u = {format_tree(core)}, which lies in {interval}.",
                f"For every pair, the first is {format_tree(first)} and the second is {format_tree(second)}.",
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
    options = [(side, chains[side][-1], trees[side]) for side in (0, 1)]
    # A whole measure keeps the special cases that its generic form has lost.
    options += [(side, written[side], written[side]) for side in (0, 1)]
    for side, core, tree in dict.fromkeys(options):
        target = chains[1 - side][-1]
        if step := as_function_of(core, target, setting, moving):
            functions = [outer(tree, core, setting), applied(outer(trees[1 - side], target, setting), step)]
            yield core, functions[::-1] if side else functions


def as_function_of(
    source: Node, target: Node, setting: Setting, moving: frozenset[str] = DATA
) -> Node | None:
    """A guess at the algebraic function of S that gives the target from the source."""
    basis = CommonBasis.guessing(setting)
    with suppress(NoValue):
        u, v = (basis.with_minima(basis(setting.resolved(tree))) for tree in (source, target))
        s = sympy.Dummy(positive=basis.is_nonnegative(u) or None, real=True)
        varying = {symbol for symbol, node in basis.nodes.items() if node.reads & moving}
        for equation in (sympy.numer(sympy.together(u**k - s**k)) for k in (1, 2)):
            for symbol in sorted(varying & equation.free_symbols, key=str):
                line = equation.as_poly(symbol) if is_small(equation) else None
                if line is not None and line.degree() == 1:
                    solved = v.subs(symbol, -line.nth(0) / line.nth(1))
                    result = sympy.factor(solved.replace(lambda e: e.is_Add, sympy.cancel), deep=True)
                    if not result.free_symbols & varying:
                        return from_sympy(result, {**basis.nodes, s: S})
    return None


def link_between(first: Node, second: Node, interval: Interval, pairs: LemmaProver) -> Expr | None:
    """The second function after the inverse of the first, which is undone one layer at a time."""
    if (first.reads | second.reads) - {"n", S.value} or "s" in parameters_of(first + second):
        return None
    signs = {"positive": lt(0, first), "nonnegative": le(0, first)}
    sign = next((sign for sign, claim in signs.items() if interval.has_always(claim, pairs)), "real")
    inverse = sympy.Dummy("s", **{sign: True})
    for layer, inner in pairwise(cores(first, S.reads)):
        if (inverse := _inside(layer, inner, inverse, interval, pairs)) is None:
            return None
    link = simplified(as_sympy(second, inverse, pairs.setting))
    return link.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in link.free_symbols})


def _inside(layer: Node, inner: Node, value: Expr, interval: Interval, pairs: LemmaProver) -> Expr | None:
    """The inner part, where the layer around it has this value."""
    if isinstance(row := layer.op, Function) and row.inverse and layer.args[0] is inner:
        if row.slope:
            return undone(row, value)
        branch = branch_of(row)
        if branch and branch.inverse and interval.has_always(branch.contains(inner), pairs):
            return branch.inverse.apply(FORMS, value)
        return None
    s, t = sympy.Dummy(real=True), sympy.Dummy(real=True)
    step = as_sympy(substitute(layer, {inner: S}), s, pairs.setting)
    found = list(solutions(step, t, s))
    rows = (row_of(part) for part in step.atoms(sympy.Function) if part.has(s))
    if len(found) == 1 and all(row and row.slope for row in rows):
        return found[0].subs(t, value)
    # With several branches, the one that holds on the interval has to be proved.
    for solution in found:
        with suppress(NoValue):
            if interval.has_always(eq(applied(as_function(solution, t), layer), inner), pairs):
                return solution.subs(t, value)
    return None
